//! The clients of the fault harness.

use std::io::{ErrorKind, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use fastrand::Rng;
use tusk_client::blocking::{FileSystem, Writer};
use tusk_client::{CreateOptions, Error, FsPath};
use tusk_history::{Appending, Call, History, NAMES};
use tusk_protocol::proto::hdfs::GetFileInfoRequestProto;
use tusk_protocol::{class, rpc};

use crate::harness::noise;

/// The time between the steps of a client that need not hurry.
const PACE: Duration = Duration::from_millis(25);

#[derive(Default)]
pub struct Workload {
    pub history: History,
    pub steps: AtomicU64,
    pub is_over: AtomicBool,
}

pub struct Kept {
    pub path: FsPath,
    pub content: Vec<u8>,
    pub replication: u16,
}

/// Each byte follows from its place, so a file can be checked whoever wrote which part.
pub fn pattern(start: u64, len: u64) -> Vec<u8> {
    (start..start + len).map(|offset| (offset % 251) as u8).collect()
}

pub fn racing_path(fs: &FileSystem, name: usize) -> FsPath {
    fs.resolve(&format!("/race/{name}")).unwrap()
}

impl Workload {
    fn goes_on(&self) -> bool {
        std::thread::sleep(PACE);
        !self.is_over.load(Relaxed)
    }

    /// Creates, appends to, renames, deletes and looks at the same few names as the others do.
    pub fn race(&self, fs: FileSystem, mut random: Rng) {
        while self.goes_on() {
            let (name, writer, ticket) = (random.usize(..NAMES), random.u64(..), self.history.start());
            let (path, mut opened) = (racing_path(&fs, name), None::<Writer>);
            let is_busy = |error: &Error| matches!(error, Error::Remote(it) if it.is(class::ALREADY_BEING_CREATED));
            let call = match random.u8(..5) {
                0 => {
                    match fs.create(&path, &CreateOptions::default()) {
                        Ok(file) => opened = Some(file),
                        Err(error) => assert!(error.kind() == ErrorKind::AlreadyExists || is_busy(&error), "{error}"),
                    }
                    Call::Create { name, writer, is_done: opened.is_some() }
                }
                1 => {
                    let answer = match fs.append(&path) {
                        Ok(file) => Appending::At(opened.insert(file).position()),
                        Err(error) if error.kind() == ErrorKind::NotFound => Appending::Missing,
                        Err(error) if is_busy(&error) => Appending::Busy,
                        Err(error) => panic!("{error}"),
                    };
                    Call::Append { name, writer, answer }
                }
                2 => {
                    let to = (name + random.usize(1..NAMES)) % NAMES;
                    let failure = fs.rename(&path, &racing_path(&fs, to)).err().map(|error| (error.kind(), error));
                    assert!(
                        matches!(failure, None | Some((ErrorKind::NotFound | ErrorKind::AlreadyExists, _))),
                        "{failure:?}"
                    );
                    Call::Rename { from: name, to, is_done: failure.is_none() }
                }
                3 => Call::Delete { name, is_done: fs.delete(&path, false).unwrap() },
                _ => Call::Stat { name, len: fs.status(&path).unwrap().map(|status| status.len) },
            };
            self.history.end(ticket, call);
            if let Some(mut file) = opened {
                let (ticket, start, more) = (self.history.start(), file.position(), random.u64(1..30_000));
                let is_done = file.write_all(&pattern(start, more)).is_ok() && file.close().is_ok();
                self.history.end(ticket, Call::Close { writer, len: start + more, is_done });
            }
            self.steps.fetch_add(1, Relaxed);
        }
    }

    /// Asks one member only, as a client does that has not heard of a failover.
    pub fn watch(&self, fs: FileSystem, member: rpc::Client) {
        let member = member.with_timeout(Duration::from_secs(4));
        for name in (0..NAMES).cycle().take_while(|_| self.goes_on()) {
            let request = GetFileInfoRequestProto { src: racing_path(&fs, name).path().into() };
            let ticket = self.history.start();
            if let Ok(reply) = fs.block_on(member.call(&request)) {
                self.history.end(ticket, Call::Stat { name, len: reply.fs.map(|status| status.length) });
            }
        }
    }

    /// Writes files that are never deleted, and keeps each leader copying and deleting their replicas. With one replica
    /// wanted, two leaders that each delete a surplus one would lose the block.
    pub fn keep(&self, fs: FileSystem, mut random: Rng) -> Vec<Kept> {
        let mut kept = Vec::new();
        for step in (0..).take_while(|_| self.goes_on()) {
            if step % 20 == 0 {
                let (path, content) =
                    (fs.resolve(&format!("/kept/{step}")).unwrap(), noise(step, random.usize(1..100_000)));
                fs.write(&path, &content).unwrap();
                kept.push(Kept { path, content, replication: 3 });
            }
            let file = random.choice(&mut kept).unwrap();
            assert!(fs.read(&file.path).unwrap() == file.content, "{} has changed", file.path);
            file.replication = random.u16(1..=3);
            assert!(fs.set_replication(&file.path, file.replication).unwrap());
        }
        kept
    }
}

//! `tusk`, with disks that a test can break while it runs.
//!
//! `TUSK_DISK_FAULTS` names a file that is read before every operation. Each line is a fault and a folder:
//! `fail` fails everything under it, `full` fails what needs room, `nosync` fails syncs, and `hang` waits.
//!
//! It also has a Rust job that misbehaves, as `test-job fussy IN OUT`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, io, thread};

use tusk_daemon::disk::{Op, Watcher};
use tusk_mapred::{Config, Job, Lines, Program, Text, TextOutput, read};

struct Faults {
    list: PathBuf,
}

impl Watcher for Faults {
    fn around(&self, path: &Path, op: Op, perform: &mut dyn FnMut() -> io::Result<()>) -> io::Result<()> {
        loop {
            let list = fs::read_to_string(&self.list).unwrap_or_default();
            let fault = list.lines().filter_map(|line| line.split_once(' ')).find(|(_, dir)| path.starts_with(dir));
            match (fault.map(|(fault, _)| fault), op) {
                (Some("hang"), _) => thread::sleep(Duration::from_millis(10)),
                (Some("fail"), _) | (Some("nosync"), Op::Sync(_) | Op::SyncDir) => {
                    return Err(io::Error::other("Input/output error"));
                }
                (Some("full"), Op::Write { .. } | Op::Create(_) | Op::CreateDir) => {
                    return Err(io::ErrorKind::StorageFull.into());
                }
                _ => return perform(),
            }
        }
    }
}

/// Panics at the line that the variable `DISLIKED` holds.
fn fussy(_: Config) -> impl Job {
    read(Lines)
        .map::<Text, ()>(|line, out| {
            assert!(env::var("DISLIKED").unwrap_or_default().as_bytes() != line.bytes, "not that one");
            out.emit(line.bytes, ())
        })
        .write(TextOutput)
}

fn main() -> ExitCode {
    if env::args_os().nth(1).is_some_and(|word| word == "test-job") {
        return Program::new().job("fussy", fussy).built_in(&["test-job"]).run(env::args_os().skip(2));
    }
    if let Some(list) = env::var_os("TUSK_DISK_FAULTS") {
        tusk::watch_disks_with(Arc::new(Faults { list: list.into() }));
    }
    tusk::main()
}

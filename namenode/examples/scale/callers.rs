//! Clients whose calls are timed. They call on schedule whether or not earlier calls have been answered, so a stall
//! counts once for every call that it holds up.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::runtime::Handle;
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::{Instant, sleep_until};
use tusk_daemon::CancellationToken;
use tusk_namenode::Generated;
use tusk_protocol::proto::hdfs::*;
use tusk_protocol::rpc::Client;

use crate::namenode::Process;

const INTERVAL: Duration = Duration::from_millis(1);
const PROBE_INTERVAL: Duration = Duration::from_millis(25);
const CLIENTS: usize = 8;

pub struct Callers<'n> {
    namenode: &'n Process,
    runtime: &'n Handle,
    files: Generated,
    readable: Range<u64>,
}

impl<'n> Callers<'n> {
    /// They read files at random, but none in the first `doomed_parts`.
    pub fn new(namenode: &'n Process, runtime: &'n Handle, files: Generated, doomed_parts: u64) -> Self {
        Self { namenode, runtime, files, readable: doomed_parts * files.files / Generated::PARTS..files.files }
    }

    /// Makes calls for as long as `event` takes.
    pub async fn time(&self, name: &str, event: impl Future<Output = Result<()>>) -> Result<()> {
        let clients = (0..CLIENTS).map(|_| Arc::new(self.namenode.client(Generated::OWNER))).collect();
        let (start, over) = (Instant::now(), CancellationToken::new());
        let calls = call_until(over.clone(), clients, self.files, self.readable.clone());
        let (probe, is_over) = (tempfile::tempfile_in(&self.namenode.folder)?, over.clone());
        // From there, so that the new thread has the callers' priority.
        let syncs = self.runtime.spawn(async { spawn_blocking(move || longest_sync(&probe, &is_over)).await });
        let calls = self.runtime.spawn(calls);
        let outcome = event.await;
        over.cancel();
        println!("seconds for {name}: {:.1}", start.elapsed().as_secs_f64());
        let mut times = outcome.and(calls.await?)?;
        times.sort_unstable();
        let reads: Vec<_> = times.iter().copied().filter(|&(_, is_read)| is_read).collect();
        for (label, times, share) in [
            ("99% of calls", &times, 0.99),
            ("99.9% of calls", &times, 0.999),
            ("all calls", &times, 1.0),
            ("99.9% of reads", &reads, 0.999),
        ] {
            let (time, _) = times[(times.len() as f64 * share).ceil() as usize - 1];
            println!("ms that {label} stay under, during {name}: {:.1}", time.as_secs_f64() * 1000.0);
        }
        println!("ms for the slowest bare sync, during {name}: {:.1}", syncs.await???.as_secs_f64() * 1000.0);
        Ok(())
    }
}

/// What the disk itself does to an edit meanwhile.
fn longest_sync(file: &File, over: &CancellationToken) -> Result<Duration> {
    let mut longest = Duration::ZERO;
    while !over.is_cancelled() {
        let start = Instant::now();
        file.write_all_at(b"probe", 0).and_then(|()| file.sync_data())?;
        longest = longest.max(start.elapsed());
        thread::sleep(PROBE_INTERVAL);
    }
    Ok(longest)
}

/// Of every five calls, two are `getFileInfo`, two open a file, and one is an edit, which waits for a sync. Gives each
/// call's time, and whether it was a read.
async fn call_until(
    over: CancellationToken,
    clients: Vec<Arc<Client>>,
    files: Generated,
    readable: Range<u64>,
) -> Result<Vec<(Duration, bool)>> {
    let (mut calls, mut due) = (JoinSet::new(), Instant::now());
    for number in 0.. {
        let (client, src) = (clients[number % CLIENTS].clone(), files.path(fastrand::u64(readable.clone())));
        let start = Instant::now();
        calls.spawn(async move {
            match number % 5 {
                0 | 1 => ensure!(client.call(&GetFileInfoRequestProto { src }).await?.fs.is_some(), "a file is lost"),
                2 | 3 => {
                    let reply = client.call(&GetBlockLocationsRequestProto { src, offset: 0, length: 1 }).await?;
                    ensure!(reply.locations.is_some_and(|file| file.blocks[0].locs.len() == 3), "a replica is lost");
                }
                _ => mkdirs(&client, format!("/new/{}/{}", fastrand::u8(..), fastrand::u64(..))).await?,
            }
            Ok((start.elapsed(), number % 5 < 4))
        });
        due += INTERVAL;
        if over.run_until_cancelled(sleep_until(due)).await.is_none() {
            break;
        }
    }
    calls.join_all().await.into_iter().collect()
}

pub async fn mkdirs(client: &Client, src: String) -> Result<()> {
    let request =
        MkdirsRequestProto { src, masked: FsPermissionProto { perm: 0o755 }, create_parent: true, unmasked: None };
    Ok(client.call(&request).await.map(drop)?)
}

pub async fn check_health(namenode: &Process, files: u64) -> Result<()> {
    let client = namenode.client(Generated::OWNER);
    let stats = client.call(&GetFsStatusRequestProto {}).await?;
    ensure!(stats.missing_blocks + stats.under_replicated == 0, "blocks lack replicas: {stats:?}");
    let found = client.call(&GetContentSummaryRequestProto { path: "/".into() }).await?.summary.file_count;
    ensure!(found == files, "there are {found} files, not {files}");
    Ok(())
}

//! Holding a container to the memory that it was granted.

use std::time::Duration;

use rustix::process::Pid;
use tokio::task::spawn_blocking;
use tusk_client::ProcessTree;

/// Waits until a process and those below it use more than `limit_mb`, and returns how much.
pub async fn excess(leader: Pid, limit_mb: u64, interval: Duration) -> u64 {
    let mut was_over = false;
    loop {
        tokio::time::sleep(interval).await;
        let used_mb = spawn_blocking(move || ProcessTree::of(leader).memory_bytes(limit_mb) >> 20).await.unwrap_or(0);
        // Once is not enough: while a JVM starts a program, the child has all of its parent's memory.
        if was_over && used_mb > limit_mb {
            return used_mb;
        }
        was_over = used_mb > limit_mb;
    }
}

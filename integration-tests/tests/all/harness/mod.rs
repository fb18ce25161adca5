//! Starts clusters and runs commands against them. Whatever it starts ends when its handle is dropped.

mod apache;
mod cluster;
mod compute;
mod group;
mod network;
mod raw_writer;
mod site;
mod storage;

use std::fmt::Display;
use std::net::TcpListener;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::{Duration, Instant};

pub use apache::{Apache, apache_home, apache_script};
pub use cluster::{Cluster, Server};
pub use compute::{Compute, RESOURCE_MANAGER};
pub use group::{Group, MEMBERS, WORKERS};
pub use network::Network;
pub use raw_writer::RawWriter;
pub use site::{Outcome, Site, tusk_command};
pub use storage::{NAMENODE, Storage};
use tusk_config::Config;

/// Far above what anything takes, even a Java job on a busy machine.
const PATIENCE: Duration = Duration::from_secs(180);

/// Returns the first thing that `check` finds.
#[track_caller]
pub fn wait_for<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// A zombie counts as dead, since not every machine's first process reaps them.
pub fn is_alive(pid: impl Display) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

/// Applies lists of `key=value` words.
pub fn define_all(config: &mut Config, lists: &[&str]) {
    lists.iter().flat_map(|list| list.split_whitespace()).for_each(|setting| config.define(setting).unwrap());
}

/// Bytes that depend only on the seed.
pub fn noise(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// The first of twenty free ports, for servers that must come back on theirs. They are below those that the system
/// hands out, so no connection takes one meanwhile.
fn free_ports() -> u16 {
    const RUN: u16 = 20;
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| AtomicU16::new(20_000 + fastrand::u16(..400) * RUN));
    let is_free = |port| TcpListener::bind(("127.0.0.1", port)).is_ok();
    let runs = std::iter::repeat_with(|| NEXT.fetch_add(RUN, Ordering::Relaxed));
    runs.take(100).find(|&first| (first..first + RUN).all(is_free)).unwrap()
}

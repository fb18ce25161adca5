//! The memory and the CPU time of a worker's process and all that it has started, from Linux's `/proc`.
//!
//! Memory is anonymous memory: files that are mapped or cached can be given back.

use std::fs;

use rustix::process::{Pid, Signal, getpid, kill_process};

use crate::counters::{self, Counters};
use crate::ids::TaskKind;

/// Of the times in `/proc`.
const MILLIS_PER_TICK: u64 = 10;

/// What one attempt has used.
pub struct Usage {
    cpu_millis_before: u64,
    peak_bytes: u64,
}

impl Usage {
    pub fn start() -> Self {
        Self { cpu_millis_before: cpu_millis(), peak_bytes: 0 }
    }

    /// Takes a look, and returns the memory in use if it is over the limit.
    pub fn excess(&mut self, limit_mb: u64) -> Option<u64> {
        let family = family();
        let total = |file, field| family.iter().map(|&pid| bytes_in(pid, file, field)).sum::<Option<u64>>();
        let mut bytes = family.iter().filter_map(|&pid| bytes_in(pid, "status", "RssAnon:")).sum();
        if bytes >> 20 > limit_mb {
            // Forked processes share pages. Counting each of those once is slow, so it is only done in doubt.
            bytes = total("smaps_rollup", "Pss_Anon:").unwrap_or(bytes);
        }
        self.peak_bytes = self.peak_bytes.max(bytes);
        Some(bytes >> 20).filter(|&used_mb| used_mb > limit_mb)
    }

    pub fn count(self, kind: TaskKind, counters: &mut Counters) {
        let bytes = bytes_in(getpid(), "status", "RssAnon:").unwrap_or(0);
        counters.add(counters::CPU_MILLIS, cpu_millis().saturating_sub(self.cpu_millis_before));
        counters.add(counters::MEMORY_BYTES, bytes);
        let peak = if kind == TaskKind::Map { counters::PEAK_MAP_MEMORY } else { counters::PEAK_REDUCE_MEMORY };
        counters.add(peak, self.peak_bytes.max(bytes));
    }
}

/// The end of a container would do this too, but the resident worker's lasts as long as the master.
pub fn kill_descendants() {
    family().into_iter().skip(1).for_each(|pid| _ = kill_process(pid, Signal::KILL));
}

/// This process, then its descendants.
fn family() -> Vec<Pid> {
    let (mut family, mut next) = (vec![getpid()], 0);
    while let Some(parent) = family.get(next) {
        for thread in fs::read_dir(format!("/proc/{}/task", parent.as_raw_pid())).into_iter().flatten().flatten() {
            let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            family.extend(children.split_whitespace().filter_map(|child| Pid::from_raw(child.parse().ok()?)));
        }
        next += 1;
    }
    family
}

/// `None` only if the kernel lacks the field. A process that has ended has no memory.
fn bytes_in(pid: Pid, file: &str, field: &str) -> Option<u64> {
    let text = fs::read_to_string(format!("/proc/{}/{file}", pid.as_raw_pid())).unwrap_or_default();
    let kilobytes =
        text.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse::<u64>().ok());
    kilobytes.map(|kilobytes| kilobytes << 10).or(text.is_empty().then_some(0))
}

/// With that of the children that have ended.
fn cpu_millis() -> u64 {
    let stat = fs::read_to_string("/proc/self/stat").unwrap_or_default();
    let after_name = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    after_name.skip(11).take(4).filter_map(|ticks| ticks.parse::<u64>().ok()).sum::<u64>() * MILLIS_PER_TICK
}

//! The memory and the CPU time of a worker's process and all that it has started, from Linux's `/proc`.

use std::fs;

use rustix::process::{Signal, getpid, kill_process};
use tusk_client::ProcessTree;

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
        let bytes = ProcessTree::of(getpid()).memory_bytes(limit_mb);
        self.peak_bytes = self.peak_bytes.max(bytes);
        Some(bytes >> 20).filter(|&used_mb| used_mb > limit_mb)
    }

    pub fn count(self, kind: TaskKind, counters: &mut Counters) {
        let bytes = ProcessTree::own_memory_bytes(getpid());
        counters.add(counters::CPU_MILLIS, cpu_millis().saturating_sub(self.cpu_millis_before));
        counters.add(counters::MEMORY_BYTES, bytes);
        let peak = if kind == TaskKind::Map { counters::PEAK_MAP_MEMORY } else { counters::PEAK_REDUCE_MEMORY };
        counters.add(peak, self.peak_bytes.max(bytes));
    }
}

/// The end of a container would do this too, but the resident worker's lasts as long as the master.
pub fn kill_descendants() {
    ProcessTree::of(getpid()).descendants().iter().for_each(|&pid| _ = kill_process(pid, Signal::KILL));
}

/// With that of the children that have ended.
fn cpu_millis() -> u64 {
    let stat = fs::read_to_string("/proc/self/stat").unwrap_or_default();
    let after_name = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    after_name.skip(11).take(4).filter_map(|ticks| ticks.parse::<u64>().ok()).sum::<u64>() * MILLIS_PER_TICK
}

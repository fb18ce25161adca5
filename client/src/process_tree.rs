//! A process and all that it has started, from Linux's `/proc`.
//!
//! Memory is anonymous memory: files that are mapped or cached can be given back.

use std::fs;

use rustix::process::Pid;
use tusk_protocol::process;

pub struct ProcessTree(Vec<Pid>);

impl ProcessTree {
    pub fn of(root: Pid) -> Self {
        let (mut family, mut next) = (vec![root], 0);
        while let Some(parent) = family.get(next) {
            for thread in fs::read_dir(format!("/proc/{}/task", parent.as_raw_pid())).into_iter().flatten().flatten() {
                let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
                family.extend(children.split_whitespace().filter_map(|child| Pid::from_raw(child.parse().ok()?)));
            }
            next += 1;
        }
        Self(family)
    }

    pub fn descendants(&self) -> &[Pid] {
        &self.0[1..]
    }

    /// Forked processes share pages. Counting each of those once is slow, so it is only done above `limit_mb`.
    pub fn memory_bytes(&self, limit_mb: u64) -> u64 {
        let bytes = self.0.iter().map(|&pid| Self::own_memory_bytes(pid)).sum();
        let share = |pid: &Pid| process::memory_bytes(pid.as_raw_pid(), "smaps_rollup", "Pss_Anon");
        let exact = || self.0.iter().map(share).sum::<Option<u64>>();
        if bytes >> 20 > limit_mb { exact().unwrap_or(bytes) } else { bytes }
    }

    pub fn own_memory_bytes(pid: Pid) -> u64 {
        process::memory_bytes(pid.as_raw_pid(), "status", "RssAnon").unwrap_or(0)
    }
}

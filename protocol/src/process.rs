//! What a process has of the machine, for servers and clients alike.

use std::fmt::Display;
use std::{fs, io};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// The usual soft limit of 1,024 descriptors is a few hundred transfers, or a merge on each of ten cores.
pub fn allow_many_open_files() -> io::Result<()> {
    let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
    Ok(setrlimit(Resource::Nofile, Rlimit { current: maximum.map(|most| most.min(1 << 20)), maximum })?)
}

/// A size in Linux's `/proc/PID/FILE`. It is 0 for a process that has ended, and `None` if the kernel lacks the field.
pub fn memory_bytes(pid: impl Display, file: &str, field: &str) -> Option<u64> {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
    let size_in = |line: &str| line.strip_prefix(field)?.strip_prefix(':')?.split_whitespace().next()?.parse().ok();
    text.lines().find_map(size_in).map(|kilobytes: u64| kilobytes << 10).or(text.is_empty().then_some(0))
}

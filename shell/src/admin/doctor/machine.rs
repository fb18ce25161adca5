//! The limits and the disks of the machine that the command runs on.

use anyhow::Result;
use rustix::fs::{statfs, statvfs};
use rustix::process::{Resource, getrlimit};
use tusk_config::keys::DATA_ROOT;
use tusk_daemon::Listener;

use super::{Admin, Findings};

/// Fewer are under 1,400 clients.
const ENOUGH_OPEN_FILES: u64 = 8192;
const TMPFS_MAGIC: u64 = 0x0102_1994;

pub fn check(admin: &Admin, findings: &mut Findings) -> Result<()> {
    // Servers raise their own limit up to this one.
    if let Some(limit @ ..ENOUGH_OPEN_FILES) = getrlimit(Resource::Nofile).maximum {
        findings.warning(
            format!(
                "a process may open only {limit} files, so a server takes {} connections a port",
                limit / Listener::FILES_PER_CONNECTION
            ),
            "raise the hard limit to 65536 or more: `nofile` in /etc/security/limits.conf, or systemd's LimitNOFILE",
        );
    }
    let config = admin.fs.as_async().config();
    let config = config.for_own_namenode().unwrap_or_else(|_| config.clone());
    let dirs = [config.get(&tusk_namenode::keys::NAME_DIRS)?, tusk_datanode::data_dirs(&config)?].concat();
    for dir in dirs.iter().filter(|dir| dir.exists()) {
        let space = statvfs(dir)?;
        findings.check_room(dir.display(), space.f_bavail * space.f_frsize, space.f_blocks * space.f_frsize);
        if statfs(dir)?.f_type as u64 == TMPFS_MAGIC || dir.starts_with("/tmp") {
            let risk = format!("{} may be emptied when the machine restarts", dir.display());
            findings.warning(risk, format!("to keep its data, stop the servers, move it, and set {DATA_ROOT}"));
        }
    }
    Ok(())
}

//! A container's process group, which cannot outlive its NodeManager.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

use super::layout::ContainerPaths;

/// Dropping it kills whatever is left of the group.
pub struct Process {
    leader: Child,
    /// The leader's id too.
    pub group: Pid,
    _tether: Tether,
}

impl Process {
    /// Runs a container's [`script`](super::script).
    pub async fn spawn(
        paths: &ContainerPaths,
        variables: BTreeMap<String, OsString>,
        stdout: File,
        stderr: File,
    ) -> io::Result<Self> {
        let mut bash = Command::new("/bin/bash");
        bash.arg(paths.script()).current_dir(&paths.work).env_clear().envs(variables).process_group(0);
        let spawned = bash.stdin(Stdio::piped()).stdout(stdout).stderr(stderr).spawn();
        let mut leader = spawned.map_err(crate::folder::at("/bin/bash".as_ref()))?;
        let group = leader.id().and_then(|id| Pid::from_raw(id as i32)).expect("a new child has an id");
        let tether = Tether::new(group)?;
        leader.stdin.take().expect("it is piped").write_all(b"\n").await?;
        Ok(Self { leader, group, _tether: tether })
    }

    /// Waits for the leader. A signal reads as 128 plus its number, as in a shell.
    pub async fn exit_code(&mut self) -> io::Result<i32> {
        let status = self.leader.wait().await?;
        Ok(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default()))
    }

    /// Asks the group to end, and kills it once `delay` has passed.
    pub async fn stop(self, delay: Duration) {
        let Self { mut leader, group, _tether: tether } = self;
        let _ = kill_process_group(group, Signal::TERM);
        let all_gone = async {
            let _ = leader.wait().await;
            // The leader is often a shell, which dies at once while the program that it started tidies up.
            while test_kill_process_group(group).is_ok() {
                tokio::time::sleep(delay / 25).await;
            }
        };
        let _ = tokio::time::timeout(delay, all_gone).await;
        drop(tether);
        let _ = leader.wait().await;
    }
}

/// Has the kernel kill a process group when this is dropped, or when this process dies in any way.
///
/// It is a pipe whose ends each ask for SIGKILL to be sent to the group when the other end closes. Unlike a
/// parent-death signal, that reaches grandchildren; unlike a watchdog, it needs no process that could be killed too.
struct Tether {
    _ends: (PipeReader, PipeWriter),
}

impl Tether {
    /// Linux's, which `libc` lacks.
    const F_SETSIG: libc::c_int = 10;

    fn new(group: Pid) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let settings =
            [(libc::F_SETOWN, -group.as_raw_pid()), (Self::F_SETSIG, libc::SIGKILL), (libc::F_SETFL, libc::O_ASYNC)];
        for end in [reader.as_raw_fd(), writer.as_raw_fd()] {
            for (command, argument) in settings {
                // SAFETY: the descriptor is open, and each of these commands takes an integer.
                if unsafe { libc::fcntl(end, command, argument) } == -1 {
                    return Err(io::Error::last_os_error());
                }
            }
        }
        Ok(Self { _ends: (reader, writer) })
    }
}

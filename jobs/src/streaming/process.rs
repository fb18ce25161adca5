//! A running command. One thread serves its three pipes, so neither side can wait for the other for ever.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::{Child, Command, Stdio};

use rustix::event::{PollFd, PollFlags, poll};
use tusk_mapred::{Error, FsPath, Result, Split, Task};

use super::stderr::Stderr;

/// What a pipe holds.
const BUFFER_BYTES: usize = 64 << 10;

/// Dropping it kills the command.
pub struct Process {
    name: String,
    /// Each of its pipes is dropped when the command closes it.
    child: Child,
    unsent: Vec<u8>,
    stdout: LineBuffer,
    stderr: LineBuffer,
    log: Stderr,
    /// A mapper's input file, and the offset in it of the last record that it may have seen.
    fed: Option<(FsPath, u64)>,
}

impl Process {
    /// `name` is what errors call it.
    pub fn start(command: &mut Command, name: String, input: Option<&Split>) -> Result<Self> {
        #[cfg(target_os = "linux")]
        die_with_this_thread(command);
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let hint = "hint: tasks have only the scripts that -files names, and a script must start with a `#!` line that ends in LF";
        let child = child.map_err(|error| Error::job(format!("{name} could not start: {error}\n{hint}")))?;
        let (unsent, stdout, stderr, log) = Default::default();
        let fed = input.map(|split| (split.file.clone(), split.start));
        let process = Self { name, child, unsent, stdout, stderr, log, fed };
        let stdin = process.child.stdin.as_ref().expect("it is piped");
        rustix::io::ioctl_fionbio(stdin, true).map_err(|error| broken(error.into()))?;
        Ok(process)
    }

    /// Sends one line, given in parts, and passes on what the command has printed meanwhile.
    #[inline]
    pub fn send(&mut self, parts: &[&[u8]], task: &Task, mut each: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        parts.iter().for_each(|part| self.unsent.extend_from_slice(part));
        self.unsent.push(b'\n');
        if self.unsent.len() >= BUFFER_BYTES { self.flush(task, &mut each) } else { Ok(()) }
    }

    /// Ends the command's input, passes on the rest of what it prints, and waits for it.
    pub fn finish(
        mut self,
        exit_code_matters: bool,
        task: &Task,
        mut each: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        self.flush(task, &mut each)?;
        self.child.stdin = None;
        while self.child.stdout.is_some() || self.child.stderr.is_some() {
            self.receive(task, &mut each)?;
        }
        match self.child.wait().map_err(broken)? {
            status if status.success() || !exit_code_matters => Ok(()),
            status => {
                let message = format!("{} ended with {status}\n{}", self.name, self.log.tail());
                let place = self.fed.as_ref().map(|(file, offset)| format!("\n\tat or before byte {offset} of {file}"));
                Err(Error::job(format!("{}{}", message.trim_end(), place.unwrap_or_default())))
            }
        }
    }

    fn flush(&mut self, task: &Task, each: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut sent = 0;
        while sent < self.unsent.len() {
            let Some(stdin) = &mut self.child.stdin else { break };
            match stdin.write(&self.unsent[sent..]) {
                Ok(len) => {
                    sent += len;
                    self.fed.iter_mut().for_each(|(_, offset)| *offset = task.reached());
                    task.keep_alive();
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.receive(task, each)?,
                // A command such as `head` need not read everything. Its exit code says whether it failed.
                Err(error) if error.kind() == ErrorKind::BrokenPipe => self.child.stdin = None,
                Err(error) => return Err(broken(error)),
            }
        }
        self.unsent.clear();
        Ok(())
    }

    /// Waits until any pipe is ready, and takes what the command has printed.
    fn receive(&mut self, task: &Task, each: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let Child { stdin, stdout, stderr, .. } = &mut self.child;
        let [_, has_stdout, has_stderr] = wait_for_any([
            (stdin.as_ref().map(AsFd::as_fd), PollFlags::OUT),
            (stdout.as_ref().map(AsFd::as_fd), PollFlags::IN),
            (stderr.as_ref().map(AsFd::as_fd), PollFlags::IN),
        ])?;
        if has_stdout {
            task.keep_alive();
            self.stdout.read(stdout, each)?;
        }
        if has_stderr {
            self.stderr.read(stderr, &mut |line| {
                self.log.take(line, task);
                Ok(())
            })?;
        }
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both are harmless if it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A task that hangs or is no longer wanted ends with its process, and drops nothing.
#[cfg(target_os = "linux")]
fn die_with_this_thread(command: &mut Command) {
    use std::os::unix::process::CommandExt;

    use rustix::process::{Signal, set_parent_process_death_signal};

    // SAFETY: between fork and exec this makes one system call, and allocates nothing.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
}

/// Says which of the open pipes are ready.
fn wait_for_any(pipes: [(Option<BorrowedFd>, PollFlags); 3]) -> Result<[bool; 3]> {
    let mut open: Vec<_> =
        pipes.iter().filter_map(|&(pipe, flags)| Some(PollFd::from_borrowed_fd(pipe?, flags))).collect();
    rustix::io::retry_on_intr(|| poll(&mut open, None)).map_err(|error| broken(error.into()))?;
    let mut ready = open.iter().map(|pipe| !pipe.revents().is_empty());
    Ok(pipes.map(|(pipe, _)| pipe.is_some() && ready.next() == Some(true)))
}

fn broken(error: io::Error) -> Error {
    Error::job(format!("cannot talk to the command: {error}"))
}

/// Cuts what comes from a pipe into lines. As in Hadoop, they end with LF, CR or CRLF.
#[derive(Default)]
struct LineBuffer {
    bytes: Vec<u8>,
    /// How many of `bytes` are the start of a line that has not ended yet.
    held: usize,
    follows_cr: bool,
}

impl LineBuffer {
    /// Reads once, and drops the pipe at its end.
    fn read(&mut self, pipe: &mut Option<impl Read>, each: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let Some(open) = pipe else { return Ok(()) };
        self.bytes.resize(self.bytes.len().max(self.held + BUFFER_BYTES), 0);
        let filled = self.held + open.read(&mut self.bytes[self.held..]).map_err(broken)?;
        if filled == self.held {
            *pipe = None;
            return if filled > 0 { each(&self.bytes[..filled]) } else { Ok(()) };
        }
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', &self.bytes[self.held..filled]).map(|at| self.held + at) {
            if !(self.follows_cr && end == start && self.bytes[end] == b'\n') {
                each(&self.bytes[start..end])?;
            }
            self.follows_cr = self.bytes[end] == b'\r';
            start = end + 1;
        }
        if start > 0 {
            self.bytes.copy_within(start..filled, 0);
        }
        self.held = filled - start;
        Ok(())
    }
}

//! Jobs that go wrong or are watched: faults, `tusk job`, logs and history.

mod commands;
mod commit;
mod faults;
pub mod history;
mod queues;
mod under_fire;

use std::fs::{self, File};
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process};

use crate::harness::{Outcome, Site, is_alive, wait_for, wait_until};

/// Writes a script for Streaming. In it, `$A` is the end of its attempt's id, such as `m_000001_0`, and `hold NAME`
/// makes the file `NAME` in the site's folder and waits until [`release`] has been called for it.
pub fn script(site: &Site, name: &str, body: &str) {
    let head = "A=$(echo $mapreduce_task_attempt_id | cut -d_ -f4-)\n\
                hold() { echo $$ > $SITE/$1; until [ -e $SITE/$1.released ]; do sleep 0.05; done; }";
    site.write_local(name, format!("#!/bin/sh\nSITE={}\n{head}\n{body}\n", site.dir().display()));
}

/// Returns the id of the script's process.
pub fn wait_for_hold(site: &Site, name: &str) -> String {
    wait_for(name, || Some(fs::read_to_string(site.dir().join(name)).ok()?.strip_suffix('\n')?.to_owned()))
}

pub fn release(site: &Site, name: &str) {
    site.write_local(&format!("{name}.released"), "");
}

fn wait_for_exit(pid: &str) {
    wait_until("a process to end", || !is_alive(pid));
}

pub fn job_id(log: &str) -> Option<String> {
    Some(log.split_once("Running job: ")?.1.split_once('\n')?.0.to_owned())
}

/// A job's submitter, in the background. It is killed when this is dropped.
pub struct Submitter {
    process: Child,
    log: tempfile::TempPath,
}

impl Submitter {
    fn start(site: &Site, line: &str) -> Self {
        Self::spawn(site.command().args(line.split_whitespace()))
    }

    pub fn spawn(command: &mut Command) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let process = command.stderr(File::create(&log).unwrap()).spawn().unwrap();
        Self { process, log }
    }

    fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub fn job(&self) -> String {
        wait_for("the job's id", || job_id(&self.log()))
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    fn has_ended(&mut self) -> bool {
        self.process.try_wait().unwrap().is_some()
    }

    pub fn wait(mut self) -> Outcome {
        let status = wait_for("the job to end", || self.process.try_wait().unwrap());
        Outcome { code: status.code().unwrap_or(-1), stdout: String::new(), stderr: self.log() }
    }
}

impl Drop for Submitter {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.log());
        }
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

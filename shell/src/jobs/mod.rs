//! The commands that run a Java job, and that look at jobs and other applications, running or finished.

#[cfg(unix)]
pub mod jar;
mod job;
mod logs;

use std::process::ExitCode;

use tusk_protocol::yarn::ApplicationId;

use crate::admin::run;
use crate::options::UsageError;

pub fn job(words: Vec<String>) -> ExitCode {
    run("job", job::USAGE, words, job::run)
}

pub fn logs(words: Vec<String>) -> ExitCode {
    run("logs", logs::USAGE, words, logs::run)
}

/// A job's id and its application's differ only in their first word, so either will do.
pub fn parse_id(text: &str) -> Result<ApplicationId, UsageError> {
    let id = text.parse().or_else(|_| ApplicationId::parse_with_prefix(text, "job"));
    id.map_err(|_| UsageError(format!("{text:?} is not an id such as job_1700000000000_0001")))
}

//! `tusk doctor`: looks for what is wrong with a configuration, this machine and a running cluster.

mod jobs;
mod machine;
mod ports;
mod settings;
mod storage;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;

use super::Admin;
use crate::options::takes;

pub const USAGE: &str = "\
Usage: tusk doctor [generic options]
Checks the configuration, this machine and the cluster, and says what to do. It changes nothing.
It exits with 1 if it finds a problem; warnings alone leave it at 0.";

/// A check fails only if it cannot go on.
type Check = fn(&Admin, &mut Findings) -> Result<()>;

const CHECKS: [(&str, Check); 4] = [
    ("configuration", settings::check),
    ("this machine", machine::check),
    ("storage", storage::check),
    ("jobs", jobs::check),
];

pub fn run(admin: &Admin, words: Vec<String>) -> Result<ExitCode> {
    takes(&[], 0..=0).parse(words)?;
    let mut has_problems = false;
    for (subject, check) in CHECKS {
        let mut findings = Findings::default();
        if let Err(error) = check(admin, &mut findings) {
            findings.failure(error);
        }
        let verdict = if findings.text.is_empty() { " ok" } else { "" };
        write!(io::stdout(), "{subject}:{verdict}\n{}", findings.text)?;
        has_problems |= findings.has_problems;
    }
    Ok(ExitCode::from(u8::from(has_problems)))
}

#[derive(Default)]
struct Findings {
    text: String,
    has_problems: bool,
}

impl Findings {
    /// Something does not work now, or data is at risk.
    fn problem(&mut self, what: impl Display, hint: impl Display) {
        self.failure(format!("{what}\nhint: {hint}"));
    }

    /// A problem whose message has its own hint.
    fn failure(&mut self, error: impl Display) {
        self.has_problems = true;
        self.add(format!("problem: {error}"));
    }

    fn warning(&mut self, what: impl Display, hint: impl Display) {
        self.add(format!("warning: {what}\nhint: {hint}"));
    }

    fn add(&mut self, finding: String) {
        self.text += &format!("  {}\n", finding.replace('\n', "\n     "));
    }

    fn check_room(&mut self, place: impl Display, free_bytes: u64, total_bytes: u64) {
        if free_bytes < (total_bytes / 20).min(100 << 30) {
            let [free, total] = [free_bytes, total_bytes].map(|bytes| crate::text::human_size(bytes, 1));
            self.warning(
                format!("{place} has only {free} of {total} free"),
                "delete files and empty the trash (`tusk dfs -expunge -immediate`), or add disks",
            );
        }
    }
}

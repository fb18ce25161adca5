//! The shell and the client library, whole.

mod beyond_hadoop;
mod distcp;
mod formats;
mod library;
mod transcript;

use crate::harness::{Outcome, Site};

/// A command, and who gives it.
struct Line {
    user: String,
    words: Vec<String>,
}

impl Line {
    /// One of the superuser's.
    fn new(text: &str) -> Self {
        Self { user: tusk_config::account_name(), words: text.split(' ').map(String::from).collect() }
    }

    fn through_tusk(&self, site: &Site) -> Outcome {
        Outcome::of(site.command().env("HADOOP_USER_NAME", &self.user).env("TZ", "UTC").args(&self.words))
    }
}

/// Runs all the commands in one JVM.
fn through_apache(site: &Site, lines: &[Line]) -> Vec<Outcome> {
    site.apache_batch(lines.iter().map(|line| format!("{}\t{}", line.user, line.words.join("\t"))))
}

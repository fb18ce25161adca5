//! What a command says on its standard error: counters, signs of life, and its log.

use std::collections::VecDeque;
use std::io::{self, Write};

use tusk_mapred::Task;

/// How much of a failed command's log the user is shown.
const TAIL_BYTES: usize = 4 << 10;

#[derive(Default)]
pub struct Stderr {
    tail: VecDeque<u8>,
}

impl Stderr {
    pub fn take(&mut self, line: &[u8], task: &Task) {
        if let Some((group, name, amount)) = parse_counter(line) {
            return task.count(group, name, amount);
        }
        if let Some(status) = line.strip_prefix(b"reporter:status:") {
            task.set_status(String::from_utf8_lossy(status).trim());
        }
        let line = [line, b"\n"].concat();
        // This is the container's log, or in local mode the terminal. Neither is worth failing for.
        let _ = io::stderr().write_all(&line);
        self.tail.extend(line);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
    }

    pub fn tail(&mut self) -> String {
        String::from_utf8_lossy(self.tail.make_contiguous()).into_owned()
    }
}

/// `reporter:counter:GROUP,NAME,AMOUNT`. One that is malformed stays in the log, where its author will look.
fn parse_counter(line: &[u8]) -> Option<(&str, &str, u64)> {
    let (group, rest) = str::from_utf8(line.strip_prefix(b"reporter:counter:")?).ok()?.trim().split_once(',')?;
    let (name, amount) = rest.split_once(',')?;
    Some((group, name, amount.parse().ok()?))
}

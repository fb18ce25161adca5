//! As much of a log as a page shows: the end of one attempt's lines, or of all.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};

const MAX_BYTES: usize = 128 << 10;
/// tusk's workers run many attempts in one container, and write this and the attempt's id before each.
const MARK: &[u8] = b"Running attempt_";

#[derive(Default)]
pub struct Excerpt {
    tail: VecDeque<u8>,
    pub skipped_bytes: u64,
    /// Whether it is known to hold only the attempt's lines.
    pub is_the_attempts: bool,
}

impl Excerpt {
    /// `None` if the log is empty, or is that of other attempts.
    pub fn of(mut log: impl BufRead, attempt: Option<&str>) -> io::Result<Option<Self>> {
        let (mut excerpt, mut line) = (Some(Self::default()), Vec::new());
        while log.by_ref().take(MAX_BYTES as u64).read_until(b'\n', &mut line)? > 0 {
            // The attempt before may have left its last line open.
            let mark = attempt.zip(line.windows(MARK.len()).position(|bytes| bytes == MARK));
            match (mark, &mut excerpt) {
                (Some((_, at)), Some(own)) if own.is_the_attempts => {
                    own.push(&line[..at]);
                    break;
                }
                (Some((attempt, at)), _) => {
                    let is_the_attempts = line.trim_ascii_end().ends_with(attempt.as_bytes());
                    excerpt = is_the_attempts.then(|| Self { is_the_attempts, ..Self::default() });
                    excerpt.iter_mut().for_each(|excerpt| excerpt.push(&line[at..]));
                }
                (None, excerpt) => excerpt.iter_mut().for_each(|excerpt| excerpt.push(&line)),
            }
            line.clear();
        }
        Ok(excerpt.filter(|excerpt| !excerpt.tail.is_empty()))
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&Vec::from(self.tail.clone())).into_owned()
    }

    fn push(&mut self, bytes: &[u8]) {
        self.tail.extend(bytes);
        self.skipped_bytes += self.tail.drain(..self.tail.len().saturating_sub(MAX_BYTES)).len() as u64;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(log: &str, attempt: Option<&str>) -> Option<String> {
        Excerpt::of(log.as_bytes(), attempt).unwrap().map(|excerpt| excerpt.text())
    }

    #[test]
    fn an_attempt_gets_its_own_lines_where_the_log_tells_them_apart() {
        let log = "start\nRunning attempt_1\na\nopenRunning attempt_11\nb\n";
        assert_eq!(text(log, Some("attempt_1")).unwrap(), "Running attempt_1\na\nopen");
        assert_eq!(text(log, Some("attempt_11")).unwrap(), "Running attempt_11\nb\n");
        assert_eq!(text(log, Some("attempt_2")), None);
        assert_eq!(text(log, None).unwrap(), log);
        assert_eq!(text("a\nb", Some("attempt_1")).unwrap(), "a\nb");
        assert_eq!(text("", None), None);
    }

    #[test]
    fn only_the_end_of_a_long_log_is_kept() {
        let excerpt = Excerpt::of(("x".repeat(3 * MAX_BYTES) + "end").as_bytes(), None).unwrap().unwrap();
        assert!(excerpt.text().ends_with("xend") && excerpt.text().len() == MAX_BYTES);
        assert_eq!(excerpt.skipped_bytes, 2 * MAX_BYTES as u64 + 3);
    }
}

//! Values as text. Sizes, shares and times are written as Hadoop writes them.

use std::io::{self, Write};
use std::process::ExitCode;

use jiff::Timestamp;
use jiff::tz::TimeZone;
pub use tusk_protocol::mode::symbolic_mode;
pub use tusk_protocol::size::human_size;
use tusk_protocol::size::{human_bytes, round};

/// A size as the shell's `-h` flag has it printed, or not.
pub fn size(bytes: u64, is_human: bool) -> String {
    if is_human { human_size(bytes, 1) } else { bytes.to_string() }
}

/// `1536 (1.50 KB)`.
pub fn exact_size(bytes: u64) -> String {
    format!("{bytes} ({})", human_bytes(bytes, 2))
}

/// `12.50%`, or `if_none` where there is no whole.
pub fn percent(part: u64, whole: u64, if_none: f64) -> String {
    format!("{:.2}%", if whole == 0 { if_none } else { round(100.0 * part as f64 / whole as f64, 2) })
}

/// Milliseconds since 1970 in the local time zone, by a `strftime` format.
pub fn local_time(millis: u64, format: &str) -> String {
    time_in(TimeZone::system(), millis, format)
}

pub fn time_in(zone: TimeZone, millis: u64, format: &str) -> String {
    let time = Timestamp::from_millisecond(millis as i64).unwrap_or(Timestamp::UNIX_EPOCH);
    time.to_zoned_datetime(zone).strftime(format).to_string()
}

/// `text`, quoted if a shell would not take it as one word.
pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-=:".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Another user's text must not steer this terminal.
pub fn plain(text: &str) -> String {
    text.replace(|character: char| character.is_control() && !"\n\t".contains(character), " ")
}

/// Prints all that a command has to say, in one write, so that a reader of only the first line does not make it fail.
pub fn print_page(text: &str) -> ExitCode {
    io::stdout().write_all(format!("{text}\n").as_bytes()).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_read_as_in_hadoop() {
        let sizes = [0, 1023, 1024, 1280, (1 << 20) - 1, 3 << 30].map(|bytes| human_size(bytes, 1));
        assert_eq!(sizes, ["0", "1023", "1 K", "1.3 K", "1.0 M", "3 G"]);
        assert_eq!([exact_size(5), exact_size(1536)], ["5 (5 B)", "1536 (1.50 KB)"]);
    }
}

//! Numbers, sizes and times, for people.

use std::fmt::Display;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use maud::{Markup, html};
use tusk_protocol::size::human_bytes;

/// `1,234,567`.
pub fn count(number: impl Display) -> String {
    let mut text = number.to_string();
    let second_digit = 1 + usize::from(text.starts_with('-'));
    (second_digit..text.len()).rev().skip(2).step_by(3).for_each(|at| text.insert(at, ','));
    text
}

/// `1 node`, `2 nodes`.
pub fn plural(number: impl Display, noun: &str) -> String {
    let number = count(number);
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// `1.5 KB`.
pub fn size(bytes: u64) -> String {
    human_bytes(bytes, 1)
}

/// From 0 to 1, and 0 where there is no whole.
pub fn share(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { (part as f64 / whole as f64).min(1.0) }
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

pub fn duration(millis: u64) -> String {
    let seconds = millis / 1000;
    match seconds {
        0 => format!("{millis} ms"),
        1..60 => format!("{seconds}.{} s", millis % 1000 / 100),
        60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        _ => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

/// How long something took, or has taken so far. A time that has not come is zero.
pub fn elapsed_ms(started_ms: u64, finished_ms: u64) -> u64 {
    let end_ms = if finished_ms == 0 { crate::now_millis() } else { finished_ms };
    if started_ms == 0 { 0 } else { end_ms.saturating_sub(started_ms) }
}

pub fn elapsed(started_ms: u64, finished_ms: u64) -> String {
    if started_ms == 0 { String::new() } else { duration(elapsed_ms(started_ms, finished_ms)) }
}

/// In the server's zone, as the shell has it. Zero gives nothing.
pub fn time(millis: u64) -> Markup {
    let time = Timestamp::from_millisecond(millis as i64).ok().filter(|_| millis > 0);
    html! {
        @if let Some(time) = time {
            time datetime=(time) title=(time) { (time.to_zoned_datetime(TimeZone::system()).strftime("%F %T")) }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_well() {
        assert_eq!([0, -999, 1000, -123_456, 1_234_567].map(count), ["0", "-999", "1,000", "-123,456", "1,234,567"]);
        assert_eq!([5, 1536].map(size), ["5 B", "1.5 KB"]);
        assert_eq!([28, 59_999, 61_000, 7_260_000].map(duration), ["28 ms", "59.9 s", "1 min 1 s", "2 h 1 min"]);
    }
}

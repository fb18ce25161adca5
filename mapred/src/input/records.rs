//! Text that `lines` cannot borrow line by line: its records end with a delimiter of the user's choice or have a limit,
//! or its split ends at a place that is not known beforehand. Each record is copied.

use std::io::{self, BufRead};

use tusk_config::Config;

use super::line_scan::{Fault, UTF8_MARK, skip_lf};
use crate::{Line, Result, Split, keys};

pub struct Records {
    /// At least one byte. Without it, records are lines.
    delimiter: Option<Vec<u8>>,
    /// A record that is this long with its end is skipped.
    limit_bytes: Option<u64>,
}

impl Records {
    pub fn of(config: &Config) -> Result<Self> {
        let delimiter = config.lookup(keys::DELIMITER.name)?.filter(|text| !text.is_empty()).map(String::into_bytes);
        // Java's greatest `int` is Hadoop's way to say that there is no limit.
        let limit_bytes = config.get_opt(&keys::MAX_LINE_BYTES)?.filter(|&limit| limit != i32::MAX as u64);
        Ok(Self { delimiter, limit_bytes })
    }

    pub fn are_plain_lines(&self) -> bool {
        self.delimiter.is_none() && self.limit_bytes.is_none()
    }

    /// Whether two delimiters can share bytes, as with `\n\n`. Only a reader that starts at 0 knows which one counts.
    pub fn can_overlap(&self) -> bool {
        self.delimiter.as_ref().is_some_and(|end| (1..end.len()).any(|len| end.ends_with(&end[..len])))
    }

    /// How far before an offset a delimiter that ends after it may start.
    pub fn reach_bytes(&self) -> u64 {
        self.delimiter.as_ref().map_or(0, |delimiter| delimiter.len() as u64 - 1)
    }

    /// Passes on the records of `text`, which is at `offset`, up to the one that starts at `end()`. What comes before the
    /// first delimiter is left to the split before, if there is one.
    pub fn read(
        &self,
        text: &mut dyn BufRead,
        Split { file, start, .. }: &Split,
        mut offset: u64,
        end: &dyn Fn() -> u64,
        each: &mut dyn FnMut(Line) -> Result<()>,
    ) -> Result<(), Fault> {
        let (limit_bytes, mut record) = (self.limit_bytes.unwrap_or(u64::MAX), Vec::new());
        if *start > 0 {
            offset += self.take(text, &mut record, 0).map_err(Fault::Read)?;
        }
        // Filling the buffer may be what tells the end.
        while !text.fill_buf().map_err(Fault::Read)?.is_empty() && offset <= end() {
            let len = self.take(text, &mut record, limit_bytes).map_err(Fault::Read)?;
            let bytes = if offset == 0 { record.strip_prefix(UTF8_MARK).unwrap_or(&record) } else { &record };
            if len >= limit_bytes {
                eprintln!("Skipped a line of {len} bytes at byte {offset} of {file}, for {}", keys::MAX_LINE_BYTES);
            } else if !(offset == 0 && record == UTF8_MARK && len == record.len() as u64) {
                each(Line { bytes, offset, path: file.path() })
                    .map_err(|source| Fault::Line { offset, source: Box::new(source) })?;
            }
            offset += len;
        }
        Ok(())
    }

    /// Reads a record, and returns its length with its end. If that reaches `limit_bytes`, the record is not kept.
    fn take(&self, text: &mut dyn BufRead, record: &mut Vec<u8>, limit_bytes: u64) -> io::Result<u64> {
        let mut len = 0;
        record.clear();
        loop {
            let buffer = text.fill_buf()?;
            let last = match &self.delimiter {
                Some(delimiter) => memchr::memchr(delimiter[delimiter.len() - 1], buffer),
                None => memchr::memchr2(b'\n', b'\r', buffer),
            };
            let used = last.map_or(buffer.len(), |at| at + 1);
            record.extend_from_slice(&buffer[..used]);
            text.consume(used);
            len += used as u64;
            match &self.delimiter {
                _ if used == 0 => return Ok(len),
                Some(delimiter) if record.ends_with(delimiter) => {
                    record.truncate(record.len() - delimiter.len());
                    return Ok(len);
                }
                None if last.is_some() => return Ok(len + if record.pop() == Some(b'\r') { skip_lf(text)? } else { 0 }),
                // What stays may be the start of a delimiter.
                _ if len >= limit_bytes => {
                    drop(record.drain(..record.len().saturating_sub(self.reach_bytes() as usize)))
                }
                _ => {}
            }
        }
    }
}

/// For a reader that knows only plain lines.
pub fn refuse_settings(config: &Config) -> Result<()> {
    Ok(config.refuse_unsupported(&[(keys::DELIMITER.name, &[]), (keys::MAX_LINE_BYTES.name, &["2147483647"])])?)
}

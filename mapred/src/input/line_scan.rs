//! Finding the lines in a stream of bytes.

use std::io::{self, BufRead};

use tusk_client::FsPath;

use crate::{Error, Result, cpu};

pub(super) const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Debug)]
pub(super) enum Fault {
    Read(io::Error),
    Line { offset: u64, source: Box<Error> },
}

impl Fault {
    pub fn in_file(self, file: &FsPath) -> Error {
        match self {
            Self::Read(source) => Error::reading(file)(source),
            Self::Line { offset, source } => Error::in_record(file, offset)(*source),
        }
    }
}

/// Passes on the lines of `text`, which is at the offset `start`, up to the one that starts at `end`.
///
/// Unless `start` is 0 the first line is left out, since the split before reads it.
#[inline]
pub(super) fn read_lines(
    text: &mut dyn BufRead,
    start: u64,
    end: u64,
    each: impl FnMut(u64, &[u8]) -> Result<()>,
) -> Result<(), Fault> {
    let offset = if start == 0 { 0 } else { skip_line(text, start, end).map_err(Fault::Read)? };
    read_lines_from(text, offset, end, each)
}

/// The same from `offset`, where a line starts. Lines are borrowed from the reader's buffer, and only those that cross
/// its end are copied.
#[inline]
pub(super) fn read_lines_from(
    text: &mut dyn BufRead,
    mut offset: u64,
    end: u64,
    mut each: impl FnMut(u64, &[u8]) -> Result<()>,
) -> Result<(), Fault> {
    let mut carried = Vec::new();
    while offset <= end {
        let buffer = text.fill_buf().map_err(Fault::Read)?;
        let (mut rest, mut ends_in_cr, at_eof) = (buffer, false, buffer.is_empty());
        while offset <= end {
            let (mut line, ending_len) = match line_len(rest) {
                Some(len) => {
                    let ending_len = if rest[len..].starts_with(b"\r\n") { 2 } else { 1 };
                    ends_in_cr = &rest[len..] == b"\r";
                    let line = &rest[..len];
                    rest = &rest[len + ending_len..];
                    (line, ending_len)
                }
                None if at_eof && !carried.is_empty() && (offset > 0 || carried != UTF8_MARK) => (rest, 0),
                None if at_eof => return Ok(()),
                None => {
                    carried.extend_from_slice(std::mem::take(&mut rest));
                    break;
                }
            };
            if !carried.is_empty() {
                carried.extend_from_slice(line);
                line = &carried;
            }
            let shown = if offset == 0 { line.strip_prefix(UTF8_MARK).unwrap_or(line) } else { line };
            each(offset, shown).map_err(|source| Fault::Line { offset, source: Box::new(source) })?;
            offset += (line.len() + ending_len) as u64;
            carried.clear();
        }
        let used = buffer.len() - rest.len();
        text.consume(used);
        if ends_in_cr && offset <= end {
            offset += skip_lf(text).map_err(Fault::Read)?;
        }
    }
    Ok(())
}

/// The number of bytes before the first line end.
#[inline(always)]
fn line_len(text: &[u8]) -> Option<usize> {
    let mut start = 0;
    while start < text.len() {
        let ends = cpu::any_of(&text[start..], *b"\n\r");
        if ends != 0 {
            return Some(start + ends.trailing_zeros() as usize).filter(|&len| len < text.len());
        }
        start += 64;
    }
    None
}

/// Moves from `offset` to the start of the next line and returns its offset, or gives up past `end`.
fn skip_line(text: &mut dyn BufRead, mut offset: u64, end: u64) -> io::Result<u64> {
    while offset <= end {
        let buffer = text.fill_buf()?;
        let (used, last) = line_len(buffer).map_or((buffer.len(), None), |len| (len + 1, Some(buffer[len])));
        text.consume(used);
        offset += used as u64;
        match last {
            Some(b'\r') => return Ok(offset + skip_lf(text)?),
            None if used > 0 => {}
            _ => break,
        }
    }
    Ok(offset)
}

/// Skips the second half of a CRLF, if one follows, and returns its length.
pub(super) fn skip_lf(text: &mut dyn BufRead) -> io::Result<u64> {
    let len = usize::from(text.fill_buf()?.first() == Some(&b'\n'));
    text.consume(len);
    Ok(len as u64)
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use proptest::prelude::*;

    use super::*;

    fn lines_of(text: &[u8], split_bytes: usize, buffer_bytes: usize) -> Vec<(u64, Vec<u8>)> {
        let mut lines = Vec::new();
        for start in (0..text.len()).step_by(split_bytes) {
            let mut reader = BufReader::with_capacity(buffer_bytes, &text[start..]);
            let end = text.len().min(start + split_bytes);
            read_lines(&mut reader, start as u64, end as u64, |offset, line| {
                lines.push((offset, line.to_vec()));
                Ok(())
            })
            .unwrap();
        }
        lines
    }

    #[track_caller]
    fn assert_lines(text: &[u8], expected: &[(u64, &str)]) {
        let expected: Vec<_> = expected.iter().map(|(offset, line)| (*offset, line.as_bytes().to_vec())).collect();
        for split_bytes in 1..=text.len() {
            for buffer_bytes in 1..=text.len() {
                let lines = lines_of(text, split_bytes, buffer_bytes);
                assert_eq!(lines, expected, "splits of {split_bytes}, buffers of {buffer_bytes}");
            }
        }
    }

    #[test]
    fn each_line_belongs_to_one_split() {
        assert_lines(b"aa\nbb\n\ncc", &[(0, "aa"), (3, "bb"), (6, ""), (7, "cc")]);
    }

    #[test]
    fn cr_and_crlf_end_lines_too() {
        assert_lines(b"a\r\nb\rc\n", &[(0, "a"), (3, "b"), (5, "c")]);
        assert_lines(b"\r\r\n\n\r", &[(0, ""), (1, ""), (3, ""), (4, "")]);
    }

    #[test]
    fn only_a_leading_byte_order_mark_is_dropped() {
        assert_lines("\u{feff}a\n\u{feff}b".as_bytes(), &[(0, "a"), (5, "\u{feff}b")]);
        assert_lines(UTF8_MARK, &[]);
    }

    proptest! {
        #[test]
        fn splits_and_buffers_change_nothing(
            text in "((a{0,3}|a{60,140})(\n|\r|\r\n)){0,12}a?",
            split_bytes in 1..200usize,
            buffer_bytes in 1..200usize,
        ) {
            let (_, found): (Vec<_>, Vec<_>) = lines_of(text.as_bytes(), split_bytes, buffer_bytes).into_iter().unzip();
            let clean = text.replace("\r\n", "\n").replace('\r', "\n");
            prop_assert_eq!(found, clean.lines().map(str::as_bytes).collect::<Vec<_>>());
        }
    }
}

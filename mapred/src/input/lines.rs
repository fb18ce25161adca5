//! Text input.

use std::io::{self, BufRead};

use tusk_client::FsPath;
use tusk_client::blocking::FileSystem;
use tusk_client::codec::{Bzip2Blocks, Codec};
use tusk_config::Config;

use super::line_scan::read_lines;
use super::records::Records;
use super::{InputFormat, Split, encoding};
use crate::{Error, Result, Task};

/// Reads text files line by line, as Hadoop's `TextInputFormat` does.
///
/// A line ends with LF, CR or CRLF. A byte-order mark is dropped, and UTF-16 that has one becomes UTF-8; all other
/// bytes are passed on as they are. A file whose name has the suffix of one of Hadoop's codecs is decompressed, and
/// unless that is bzip2, read as one split.
/// `textinputformat.record.delimiter` takes the place of the line ends.
#[derive(Clone, Copy, Debug)]
pub struct Lines;

/// A record of [`Lines`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Line<'a> {
    /// The line, without its end.
    pub bytes: &'a [u8],
    /// Where it starts in the file's text. In a later split of a bzip2 file, it counts on from the split's start.
    pub offset: u64,
    /// The file's path, without scheme or host.
    pub path: &'a str,
}

impl InputFormat for Lines {
    type Record<'a> = Line<'a>;

    fn check(&self, file: &FsPath) -> Result<()> {
        encoding::check_name(file.path()).map_err(Error::reading(file))
    }

    fn is_splittable(&self, fs: &FileSystem, config: &Config, file: &FsPath) -> Result<bool> {
        if Records::of(config)?.can_overlap() {
            return Ok(false);
        }
        Ok(matches!(Codec::of_file(file.path()), None | Some(Codec::Bzip2)) && !is_utf16(fs, file)?)
    }

    fn read(&self, task: &Task, split: &Split, mut each: impl FnMut(Line<'_>) -> Result<()>) -> Result<()> {
        if split.len_bytes() == 0 {
            return Ok(());
        }
        let (file, path, records) = (&split.file, split.file.path(), Records::of(task.config())?);
        let end = if split.is_whole_file() { u64::MAX } else { split.end };
        let mut traced = |line: Line<'_>| {
            task.reach(line.offset);
            each(line)
        };
        let outcome = if Codec::of_file(path) == Some(Codec::Bzip2) && !split.is_whole_file() {
            let mut blocks = Bzip2Blocks::new(task.open(split)?, split.start..split.end);
            // The next split cannot see back into this one's blocks, so a delimiter belongs to where it starts.
            let own_bytes = blocks.own_bytes();
            let end = || own_bytes.get().saturating_add(split.start + records.reach_bytes());
            records.read(&mut blocks, split, split.start, &end, &mut traced)
        } else if records.are_plain_lines() {
            read_lines(&mut open(task, split)?, split.start, end, |offset, bytes| {
                task.reach(offset);
                each(Line { bytes, offset, path })
            })
        } else {
            let start = split.start.saturating_sub(records.reach_bytes());
            records.read(&mut open(task, &Split { start, ..split.clone() })?, split, start, &|| end, &mut traced)
        };
        outcome.map_err(|fault| fault.in_file(file))
    }
}

pub(super) fn is_utf16(fs: &FileSystem, file: &FsPath) -> Result<bool> {
    let mut reader = fs.open(file)?;
    if !encoding::is_compressed(file.path()) {
        reader.expect_end(encoding::SIGNATURE_BYTES);
    }
    Ok(encoding::decode(file.path(), reader).map_err(Error::reading(file))?.is_utf16)
}

pub(super) fn open<'a>(task: &'a Task, split: &Split) -> Result<Box<dyn BufRead + 'a>> {
    let (path, input) = (split.file.path(), task.open(split)?);
    let decoded = match split.start {
        0 => encoding::decode(path, input).map_err(Error::reading(&split.file))?,
        _ => encoding::Decoded { text: Box::new(input), is_utf16: false },
    };
    if split.is_whole_file() || !(decoded.is_utf16 || encoding::is_compressed(path)) {
        return Ok(decoded.text);
    }
    Err(Error::reading(&split.file)(io::Error::other("it was split, but can only be read whole")))
}

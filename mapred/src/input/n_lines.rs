//! Text in which a few lines are a whole task's work.

use std::io;

use tusk_client::FsPath;
use tusk_client::blocking::FileSystem;
use tusk_config::Config;

use super::line_scan::read_lines_from;
use super::lines::is_utf16;
use super::{InputFormat, Line, Lines, Split, encoding, records};
use crate::{Error, Result, Task, keys};

/// Gives each map task `mapreduce.input.lineinputformat.linespermap` lines of plain text, as Hadoop's
/// `NLineInputFormat` does. The submitter reads all of the input to find them.
#[derive(Clone, Copy, Debug)]
pub struct NLines;

impl InputFormat for NLines {
    type Record<'a> = Line<'a>;

    fn check(&self, file: &FsPath) -> Result<()> {
        Lines.check(file)
    }

    fn cuts(&self, fs: &FileSystem, config: &Config, file: &FsPath) -> Result<Option<Vec<u64>>> {
        records::refuse_settings(config)?;
        let lines_per_map = u64::from(config.get(&keys::LINES_PER_MAP)?);
        if lines_per_map == 0 {
            return Err(config.invalid(&keys::LINES_PER_MAP, "at least 1").into());
        }
        if encoding::is_compressed(file.path()) || is_utf16(fs, file)? {
            return Err(Error::reading(file)(io::Error::other("N-line input cannot be compressed or UTF-16")));
        }
        let (mut cuts, mut lines) = (Vec::new(), 0);
        let note = |offset, _: &[u8]| {
            if lines > 0 && lines % lines_per_map == 0 {
                cuts.push(offset);
            }
            lines += 1;
            Ok(())
        };
        read_lines_from(&mut fs.open(file)?, 0, u64::MAX, note).map_err(|fault| fault.in_file(file))?;
        Ok(Some(cuts))
    }

    fn read(&self, task: &Task, split: &Split, mut each: impl FnMut(Line<'_>) -> Result<()>) -> Result<()> {
        let Some(last) = split.end.checked_sub(1) else { return Ok(()) };
        let each = |offset, bytes: &[u8]| {
            task.reach(offset);
            each(Line { bytes, offset, path: split.file.path() })
        };
        read_lines_from(&mut task.open(split)?, split.start, last, each).map_err(|fault| fault.in_file(&split.file))
    }
}

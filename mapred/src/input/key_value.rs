//! Lines that hold a key and a value.

use std::io::{self, BufRead};

use tusk_client::FsPath;
use tusk_client::blocking::FileSystem;
use tusk_config::Config;

use super::line_scan::read_lines_from;
use super::{InputFormat, Lines, RecordReader, Split, lines, records};
use crate::{Error, Result, Task, Text, keys};

/// Reads [`Lines`] and cuts each at its first tab, as Hadoop's `KeyValueTextInputFormat` does. A line without one is
/// all key. `mapreduce.input.keyvaluelinerecordreader.key.value.separator` names another byte.
#[derive(Clone, Copy, Debug)]
pub struct KeyValueLines;

impl InputFormat for KeyValueLines {
    type Record<'a> = (&'a [u8], &'a [u8]);

    fn check(&self, file: &FsPath) -> Result<()> {
        Lines.check(file)
    }

    fn is_splittable(&self, fs: &FileSystem, config: &Config, file: &FsPath) -> Result<bool> {
        Lines.is_splittable(fs, config, file)
    }

    fn read(&self, task: &Task, split: &Split, mut each: impl FnMut(Self::Record<'_>) -> Result<()>) -> Result<()> {
        let separator = separator(task.config())?;
        Lines.read(task, split, |line| each(cut(line.bytes, separator)))
    }
}

impl KeyValueLines {
    /// Opens a split that is a whole file.
    pub fn open<'a>(&self, task: &'a Task, whole: &Split) -> Result<impl RecordReader<Text, Text> + use<'a>> {
        records::refuse_settings(task.config())?;
        if !whole.is_whole_file() {
            return Err(Error::reading(&whole.file)(io::Error::other("it was split, but must be read whole")));
        }
        let (text, separator) = (lines::open(task, whole)?, separator(task.config())?);
        Ok(Reader { text, file: whole.file.clone(), separator, lines: 0, line: Vec::new() })
    }
}

struct Reader<'a> {
    text: Box<dyn BufRead + 'a>,
    file: FsPath,
    separator: u8,
    lines: u64,
    line: Vec<u8>,
}

impl RecordReader<Text, Text> for Reader<'_> {
    fn next_record(&mut self) -> Result<Option<(&[u8], &[u8])>> {
        // The count stands in for the offset, of which it matters only whether it is 0.
        let before = self.lines;
        let keep = |_, line: &[u8]| {
            line.clone_into(&mut self.line);
            self.lines += 1;
            Ok(())
        };
        read_lines_from(&mut self.text, before, before, keep).map_err(|fault| fault.in_file(&self.file))?;
        Ok((self.lines > before).then(|| cut(&self.line, self.separator)))
    }
}

fn separator(config: &Config) -> Result<u8> {
    match config.lookup(keys::KEY_SEPARATOR.name)?.as_deref().map(str::as_bytes) {
        None => Ok(b'\t'),
        Some(&[byte]) => Ok(byte),
        Some(_) => Err(config.invalid(&keys::KEY_SEPARATOR, "one ASCII character").into()),
    }
}

#[inline]
fn cut(line: &[u8], separator: u8) -> (&[u8], &[u8]) {
    memchr::memchr(separator, line).map_or((line, &[]), |at| (&line[..at], &line[at + 1..]))
}

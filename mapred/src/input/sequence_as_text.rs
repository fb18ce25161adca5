//! SequenceFile input whose types the job need not know.

use tusk_client::FsPath;
use tusk_client::blocking::FileSystem;
use tusk_client::sequence::{Reader, TextReader};
use tusk_config::Config;

use super::{InputFormat, Split};
use crate::{Error, Result, Task};

/// Reads SequenceFiles of any of Hadoop's plain types, as its `SequenceFileAsTextInputFormat` does. Each key and value
/// comes as the text that Java shows for it.
#[derive(Clone, Copy, Debug)]
pub struct SequenceAsText;

impl InputFormat for SequenceAsText {
    type Record<'a> = (&'a [u8], &'a [u8]);

    fn is_splittable(&self, _: &FileSystem, _: &Config, _: &FsPath) -> Result<bool> {
        Ok(true)
    }

    fn read(&self, task: &Task, split: &Split, mut each: impl FnMut(Self::Record<'_>) -> Result<()>) -> Result<()> {
        if split.len_bytes() == 0 {
            return Ok(());
        }
        let (file, input) = (&split.file, task.open(&Split { start: 0, ..split.clone() })?);
        let reader = Reader::split(input, split.start..split.end).and_then(TextReader::new);
        let mut reader = reader.map_err(Error::reading(file))?;
        loop {
            let offset = reader.position();
            task.reach(offset);
            let Some(record) = reader.next_record().map_err(Error::reading(file))? else { return Ok(()) };
            each(record).map_err(Error::in_record(file, offset))?;
        }
    }
}

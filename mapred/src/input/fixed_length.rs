//! Records that all have the same length.

use std::io::{self, BufRead, Read};
use std::num::NonZero;

use tusk_client::FsPath;
use tusk_client::blocking::FileSystem;
use tusk_client::codec::Codec;
use tusk_config::Config;

use super::{InputFormat, Split, encoding};
use crate::{Error, Result, Task};

/// Reads records of this many bytes, as Hadoop's `FixedLengthInputFormat` does. A partial record is an error.
#[derive(Clone, Copy, Debug)]
pub struct FixedLength(pub NonZero<usize>);

impl InputFormat for FixedLength {
    type Record<'a> = &'a [u8];

    fn check(&self, file: &FsPath) -> Result<()> {
        encoding::check_name(file.path()).map_err(Error::reading(file))
    }

    fn is_splittable(&self, _: &FileSystem, _: &Config, file: &FsPath) -> Result<bool> {
        Ok(!encoding::is_compressed(file.path()))
    }

    fn read(&self, task: &Task, split: &Split, mut each: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let (file, len) = (&split.file, self.0.get());
        let start = split.start.next_multiple_of(len as u64);
        if start >= split.end {
            return Ok(());
        }
        let stored = task.open(&Split { start, ..split.clone() })?;
        let (mut input, end): (Box<dyn BufRead>, _) = match Codec::of_file(file.path()) {
            Some(codec) => (Box::new(codec.reader(stored).map_err(Error::reading(file))?), u64::MAX),
            None => (Box::new(stored), split.end),
        };
        let (mut carried, mut offsets) = (Vec::new(), (start..end).step_by(len));
        loop {
            let mut used = 0;
            for (record, offset) in input.fill_buf().map_err(Error::reading(file))?.chunks_exact(len).zip(&mut offsets)
            {
                task.reach(offset);
                each(record).map_err(Error::in_record(file, offset))?;
                used += len;
            }
            input.consume(used);
            let Some(offset) = offsets.next() else { break };
            task.reach(offset);
            carried.clear();
            match input.by_ref().take(len as u64).read_to_end(&mut carried).map_err(Error::reading(file))? {
                0 => break,
                read if read == len => each(&carried).map_err(Error::in_record(file, offset))?,
                read => {
                    let problem = format!("its last record has {read} bytes, not {len}");
                    return Err(Error::reading(file)(io::Error::other(problem)));
                }
            }
        }
        Ok(())
    }
}

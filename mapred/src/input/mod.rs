//! A job's input: which files it has, and how a split of one becomes records.

mod encoding;
mod fixed_length;
mod key_value;
mod line_scan;
mod lines;
mod listing;
mod n_lines;
mod records;
mod sequence;
mod sequence_as_text;

use serde::{Deserialize, Serialize};
use tusk_client::FsPath;
use tusk_client::blocking::FileSystem;
use tusk_config::Config;

pub use fixed_length::FixedLength;
pub use key_value::KeyValueLines;
pub use lines::{Line, Lines};
pub use listing::list_input;
pub(crate) use listing::{InputFile, list};
pub use n_lines::NLines;
pub use sequence::SequenceInput;
pub use sequence_as_text::SequenceAsText;

use crate::{Datum, Result, Task};

/// How to read records from files.
///
/// ```
/// use std::io::Read;
///
/// use tusk_mapred::{Error, InputFormat, Result, Split, Task};
///
/// /// Each file is one record.
/// struct WholeFiles;
///
/// impl InputFormat for WholeFiles {
///     type Record<'a> = &'a [u8];
///
///     fn read(&self, task: &Task, split: &Split, mut each: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
///         let mut bytes = Vec::new();
///         task.open(split)?.read_to_end(&mut bytes).map_err(Error::reading(&split.file))?;
///         each(&bytes).map_err(Error::in_record(&split.file, 0))
///     }
/// }
/// ```
pub trait InputFormat: Send + Sync + 'static {
    /// What the mapper gets. It may borrow from the reader's buffer.
    type Record<'a>;

    /// Refuses a file that cannot be read, judging by its name. It runs at submission.
    fn check(&self, _file: &FsPath) -> Result<()> {
        Ok(())
    }

    /// Whether [`read`](Self::read) can start anywhere in the file. It is asked only of files worth splitting.
    fn is_splittable(&self, _fs: &FileSystem, _config: &Config, _file: &FsPath) -> Result<bool> {
        Ok(false)
    }

    /// For a format that cuts files itself: the offsets, above 0 and in order, at which a new split starts. Each such
    /// split gets a map task of its own.
    fn cuts(&self, _fs: &FileSystem, _config: &Config, _file: &FsPath) -> Result<Option<Vec<u64>>> {
        Ok(None)
    }

    /// Passes on the split's records. However a file is split, each of its records must belong to just one split.
    fn read(&self, task: &Task, split: &Split, each: impl FnMut(Self::Record<'_>) -> Result<()>) -> Result<()>;
}

/// Keys `K` and values `V` that are read when asked for, so that a task can go through several files in step.
pub trait RecordReader<K: Datum, V: Datum> {
    /// The next record.
    fn next_record(&mut self) -> Result<Option<(K::Ref<'_>, V::Ref<'_>)>>;
}

/// A range of an input file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Split {
    /// The file.
    pub file: FsPath,
    /// The offset of the split's first byte.
    pub start: u64,
    /// The offset just past its last byte.
    pub end: u64,
    /// The length of the file when the job was submitted.
    pub file_len_bytes: u64,
    /// Which of the job's inputs named the file, from 0.
    pub input: usize,
}

impl Split {
    /// The split's length.
    pub fn len_bytes(&self) -> u64 {
        self.end - self.start
    }

    /// Whether the split is all of its file.
    pub fn is_whole_file(&self) -> bool {
        self.len_bytes() == self.file_len_bytes
    }
}

//! The formats of `-inputformat`.

use tusk_mapred::{
    Config, Error, FileSystem, FsPath, InputFormat, KeyValueLines, Lines, NLines, Result, SequenceAsText, Split, Task,
};

use super::keys;
use crate::options::class_name;

pub enum Input {
    Lines,
    KeyValueLines,
    NLines,
    Sequence,
}

impl Input {
    pub fn of(config: &Config) -> Result<Self> {
        match class_name(&config.get(&keys::INPUT_FORMAT)?) {
            "TextInputFormat" => Ok(Self::Lines),
            "KeyValueTextInputFormat" => Ok(Self::KeyValueLines),
            "NLineInputFormat" => Ok(Self::NLines),
            "SequenceFileInputFormat" | "SequenceFileAsTextInputFormat" => Ok(Self::Sequence),
            other => Err(Error::Unsupported(format!("-inputformat {other}"))),
        }
    }
}

impl InputFormat for Input {
    /// The key, if the mapper gets one, and the value.
    type Record<'a> = (Option<&'a [u8]>, &'a [u8]);

    fn check(&self, file: &FsPath) -> Result<()> {
        Lines.check(file)
    }

    fn is_splittable(&self, fs: &FileSystem, config: &Config, file: &FsPath) -> Result<bool> {
        match self {
            Self::Lines | Self::KeyValueLines => Lines.is_splittable(fs, config, file),
            Self::NLines => Ok(false),
            Self::Sequence => Ok(true),
        }
    }

    fn cuts(&self, fs: &FileSystem, config: &Config, file: &FsPath) -> Result<Option<Vec<u64>>> {
        if let Self::NLines = self { NLines.cuts(fs, config, file) } else { Ok(None) }
    }

    fn read(&self, task: &Task, split: &Split, mut each: impl FnMut(Self::Record<'_>) -> Result<()>) -> Result<()> {
        match self {
            Self::Lines => Lines.read(task, split, |line| each((None, line.bytes))),
            Self::KeyValueLines => KeyValueLines.read(task, split, |(key, value)| each((Some(key), value))),
            Self::NLines => {
                NLines.read(task, split, |line| each((Some(line.offset.to_string().as_bytes()), line.bytes)))
            }
            Self::Sequence => SequenceAsText.read(task, split, |(key, value)| each((Some(key), value))),
        }
    }
}

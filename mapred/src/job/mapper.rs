//! Mappers, and the loop that feeds one a split.

use std::marker::PhantomData;

use tusk_client::FsPath;
use tusk_client::blocking::FileSystem;
use tusk_config::Config;

use crate::counters::{MAP_INPUT_RECORDS, MAP_OUTPUT_RECORDS};
use crate::engine::Sink;
use crate::{Datum, Emitter, Error, InputFormat, Result, Split, Task};

/// Turns the records of one split into keys and values.
///
/// ```
/// use tusk_mapred::{Emitter, Line, Lines, Mapper, Result, Split, Text, TextOutput, read};
///
/// /// Emits each file's path and the length of its longest line.
/// #[derive(Clone, Default)]
/// struct Longest {
///     path: String,
///     len: u64,
/// }
///
/// impl Mapper<Lines> for Longest {
///     type Key = Text;
///     type Value = u64;
///
///     fn set_up(&mut self, split: &Split, _: &mut Emitter<Text, u64>) -> Result<()> {
///         self.path = split.file.path().to_owned();
///         Ok(())
///     }
///
///     fn map(&mut self, line: Line, _: &mut Emitter<Text, u64>) -> Result<()> {
///         self.len = self.len.max(line.bytes.len() as u64);
///         Ok(())
///     }
///
///     fn finish(&mut self, out: &mut Emitter<Text, u64>) -> Result<()> {
///         out.emit(self.path.as_bytes(), self.len)
///     }
/// }
///
/// let job = read(Lines).mapper(Longest::default()).combine(|most, len| *most = len.max(*most)).write(TextOutput);
/// ```
pub trait Mapper<I: InputFormat>: Clone + Send + Sync + 'static {
    /// The type of the keys that it emits.
    type Key: Datum;
    /// The type of the values that it emits.
    type Value: Datum;

    /// Runs before the split's first record.
    fn set_up(&mut self, _split: &Split, _out: &mut Emitter<Self::Key, Self::Value>) -> Result<()> {
        Ok(())
    }

    /// Runs for each record.
    fn map(&mut self, record: I::Record<'_>, out: &mut Emitter<Self::Key, Self::Value>) -> Result<()>;

    /// Runs after the split's last record.
    fn finish(&mut self, _out: &mut Emitter<Self::Key, Self::Value>) -> Result<()> {
        Ok(())
    }
}

pub(super) struct MapFn<F, K, V>(pub F, pub PhantomData<fn(K, V)>);

impl<F: Clone, K, V> Clone for MapFn<F, K, V> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<I: InputFormat, K: Datum, V: Datum, F> Mapper<I> for MapFn<F, K, V>
where
    F: FnMut(I::Record<'_>, &mut Emitter<K, V>) -> Result<()> + Clone + Send + Sync + 'static,
{
    type Key = K;
    type Value = V;

    #[inline(always)]
    fn map(&mut self, record: I::Record<'_>, out: &mut Emitter<K, V>) -> Result<()> {
        self.0(record, out)
    }
}

/// A [`Mapping`] of any types.
pub(crate) trait MapStage: Send + Sync {
    fn check(&self, file: &FsPath) -> Result<()>;
    fn is_splittable(&self, fs: &FileSystem, config: &Config, file: &FsPath) -> Result<bool>;
    fn cuts(&self, fs: &FileSystem, config: &Config, file: &FsPath) -> Result<Option<Vec<u64>>>;
    fn run(&self, task: &Task, split: &Split, sink: &mut dyn Sink) -> Result<()>;
}

/// A job's formats and mappers: one for all of its inputs, or one for each.
pub(crate) struct MapStages(pub(super) Vec<Box<dyn MapStage>>);

impl MapStages {
    pub fn check_inputs(&self, given: usize) -> Result<()> {
        match self.0.len() {
            mappers if mappers == 1 || mappers == given => Ok(()),
            mappers => {
                Err(Error::Usage(format!("the job has a mapper for each of {mappers} inputs, but was given {given}")))
            }
        }
    }

    pub fn of(&self, input: usize) -> &dyn MapStage {
        &*self.0[if self.0.len() == 1 { 0 } else { input }]
    }

    pub fn run(&self, task: &Task, split: &Split, sink: &mut dyn Sink) -> Result<()> {
        self.of(split.input).run(task, split, sink)
    }
}

pub(super) struct Mapping<I, M> {
    pub format: I,
    pub mapper: M,
}

impl<I: InputFormat, M: Mapper<I>> MapStage for Mapping<I, M> {
    fn check(&self, file: &FsPath) -> Result<()> {
        self.format.check(file)
    }

    fn is_splittable(&self, fs: &FileSystem, config: &Config, file: &FsPath) -> Result<bool> {
        self.format.is_splittable(fs, config, file)
    }

    fn cuts(&self, fs: &FileSystem, config: &Config, file: &FsPath) -> Result<Option<Vec<u64>>> {
        self.format.cuts(fs, config, file)
    }

    fn run(&self, task: &Task, split: &Split, sink: &mut dyn Sink) -> Result<()> {
        let (mut mapper, mut out, mut records) = (self.mapper.clone(), Emitter::new(task, sink), 0);
        mapper.set_up(split, &mut out)?;
        // Inlined into each of the format's loops, of which there may be several.
        self.format.read(
            task,
            split,
            #[inline(always)]
            |record| {
                records += 1;
                task.keep_alive();
                mapper.map(record, &mut out)
            },
        )?;
        mapper.finish(&mut out)?;
        task.add(MAP_INPUT_RECORDS, records);
        task.add(MAP_OUTPUT_RECORDS, out.finish()?);
        Ok(())
    }
}

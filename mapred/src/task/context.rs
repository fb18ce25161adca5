//! What a job's own code can see of the task that runs it.

use std::cell::RefCell;
use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use tusk_client::blocking::{FileSystem, Reader};
use tusk_config::Config;

use crate::counters::Counter;
use crate::ids::{AttemptId, JobId, TaskKind};
use crate::output::NamedOutputs;
use crate::progress::Progress;
use crate::{Counters, Datum, Error, OutputFormat, Result, Split};

/// The running task. Mappers and reducers get it from [`Emitter::task`](crate::Emitter::task).
pub struct Task {
    attempt: AttemptId,
    config: Config,
    fs: FileSystem,
    folder: PathBuf,
    counters: RefCell<Counters>,
    progress: Progress,
    /// A task that only samples the input has none.
    named: Option<RefCell<NamedOutputs>>,
}

impl Task {
    pub(crate) fn new(job: &JobId, attempt: AttemptId, mut config: Config, fs: FileSystem, folder: PathBuf) -> Self {
        config.extend([
            ("mapreduce.job.id", job.to_string()),
            ("mapreduce.task.id", job.task_name(attempt.task)),
            ("mapreduce.task.attempt.id", job.attempt_name(attempt)),
            ("mapreduce.task.ismap", (attempt.task.kind == TaskKind::Map).to_string()),
            ("mapreduce.task.partition", attempt.task.index.to_string()),
        ]);
        Self { attempt, config, fs, folder, counters: RefCell::default(), progress: Progress::default(), named: None }
    }

    pub(super) fn reporting_to(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    pub(super) fn writing_to(self, named: NamedOutputs) -> Self {
        Self { named: Some(named.into()), ..self }
    }

    /// The local folder in which the job's cached files and archives lie, under their names.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Says that the task is not hung. Reading a record, counting and emitting many records say so too. A task that
    /// does none of these for `mapreduce.task.timeout` fails.
    #[inline]
    pub fn keep_alive(&self) {
        self.progress.stir();
    }

    /// The job's configuration, with `mapreduce.task.attempt.id` and Hadoop's other settings that name the task.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The job's filesystem.
    pub fn fs(&self) -> &FileSystem {
        &self.fs
    }

    /// The task's number among the job's maps, or among its reduces.
    pub fn index(&self) -> u32 {
        self.attempt.task.index
    }

    /// Adds to a counter of the job's own. Only the attempt that succeeds counts.
    pub fn count(&self, group: &str, name: &str, amount: u64) {
        self.keep_alive();
        let mut counters = self.counters.borrow_mut();
        counters.add((group, name), amount);
        self.progress.offer_counters(&counters);
    }

    /// Says what the task is doing, in a line that `tusk job -status` and the history show.
    pub fn set_status(&self, status: &str) {
        self.progress.set_status(status);
    }

    /// For an [`InputFormat`](crate::InputFormat): says where in the open file the next record starts, so that a panic
    /// or a hang can be traced to it.
    #[inline]
    pub fn reach(&self, offset: u64) {
        self.progress.reach(offset);
    }

    /// Where the latest input record starts in its file.
    pub fn reached(&self) -> u64 {
        self.progress.reached()
    }

    /// Writes a record to a named output, as Hadoop's `MultipleOutputs` does. Each task that uses the name `rejects`
    /// gets a file such as `rejects-m-00000` in the output folder, and `2027/sales` gives `2027/sales-r-00000`.
    ///
    /// ```
    /// use tusk_mapred::{Lines, Text, TextOutput, read};
    ///
    /// let job = read(Lines).map::<Text, ()>(|line, out| match line.bytes.is_ascii() {
    ///     true => out.emit(line.bytes, ()),
    ///     false => out.task().write_to::<u64, Text>("rejects", TextOutput, line.offset, line.bytes),
    /// });
    /// ```
    pub fn write_to<K: Datum, V: Datum>(
        &self,
        name: &str,
        format: impl OutputFormat,
        key: K::Ref<'_>,
        value: V::Ref<'_>,
    ) -> Result<()> {
        self.keep_alive();
        self.named.as_ref().map_or(Ok(()), |named| named.borrow_mut().write::<_, K, V>(self, name, format, key, value))
    }

    /// Opens a split's file at the split's start. The reader goes on past its end, for a record that does, and what
    /// is consumed from it is the task's progress.
    pub fn open(&self, split: &Split) -> Result<impl BufRead + Seek + use<'_>> {
        let mut reader = self.fs.open(&split.file)?;
        self.progress.enter(&split.file, split.start);
        reader.expect_end(split.end);
        reader.seek(SeekFrom::Start(split.start)).map_err(Error::reading(&split.file))?;
        Ok(Counted { reader, progress: &self.progress })
    }

    pub(crate) fn add(&self, (group, name): Counter, amount: u64) {
        self.count(group, name, amount);
    }

    pub(super) fn counted(&self, (group, name): Counter) -> u64 {
        self.counters.borrow().get(group, name)
    }

    pub(crate) fn attempt(&self) -> AttemptId {
        self.attempt
    }

    pub(crate) fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Closes the named outputs, and returns their files' names.
    pub(super) fn close_named(&mut self) -> Result<Vec<String>> {
        self.named.take().map_or(Ok(Vec::new()), |named| named.into_inner().close(self))
    }

    pub(super) fn into_counters(self) -> Counters {
        self.counters.into_inner()
    }
}

struct Counted<'a> {
    reader: Reader,
    progress: &'a Progress,
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer).inspect(|&len| self.progress.advance(len as u64))
    }
}

impl Seek for Counted<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.reader.seek(to)
    }
}

impl BufRead for Counted<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.reader.fill_buf()
    }

    fn consume(&mut self, len: usize) {
        self.progress.advance(len as u64);
        self.reader.consume(len);
    }
}

//! What can go wrong with a job.

use std::io;

use tusk_config::ConfigError;

use crate::ids::AttemptId;
use crate::keys;

/// The result of a job, and of each of its steps.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job or one of its tasks failed. A job's own code makes one with [`Error::job`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("{0} is not supported, and would change the job's results\nhint: run the job without it")]
    Unsupported(String),

    #[error("Input path does not exist: {0}")]
    NoInput(String),
    #[error("Input path is hidden: {0}\nhint: jobs skip names that start with `_` or `.`, so rename it")]
    HiddenInput(String),
    #[error("the input has a folder inside it: {0}\nhint: to read that too, add -D {key}=true", key = keys::RECURSIVE)]
    NestedInput(String),
    #[error("Output directory {0} already exists\nhint: remove it, or name another")]
    OutputExists(String),
    #[error("cannot give {entry} to the tasks: {cause}")]
    Cache { entry: String, cause: &'static str },
    #[error("a SequenceFile holds only Hadoop's types, which {0} is not\nhint: `datum!` gives a struct a Java class")]
    NotWritable(&'static str),
    #[error("the cluster has no live NodeManager\nhint: start one, or run the job in this process with -jt local")]
    NoNodes,
    #[error(
        "no node has the {0} MB that a task asks for\nhint: lower {map} and {reduce}",
        map = keys::MAP_MEMORY_MB,
        reduce = keys::REDUCE_MEMORY_MB
    )]
    TaskTooLarge(u64),

    #[error(transparent)]
    Fs(#[from] tusk_client::Error),
    #[error(transparent)]
    Yarn(#[from] tusk_client::yarn::Error),
    #[error(transparent)]
    Jobs(#[from] tusk_client::jobs::Error),
    #[error("cannot talk to the job master: {0}")]
    Master(#[from] tusk_protocol::rpc::RpcError),
    #[error("this process is meant to be started by YARN: its container lacks {0}")]
    BadContainer(&'static str),
    #[error("cannot read {file}: {source}")]
    Read { file: String, source: io::Error },
    #[error("cannot write {file}: {source}")]
    Write { file: String, source: io::Error },
    #[error("cannot use the task's local disk: {0}")]
    Scratch(io::Error),
    #[error("cannot {action}: {source}")]
    System { action: &'static str, source: io::Error },

    #[error("{source}\n\tat byte {offset} of {file}")]
    Record { file: String, offset: u64, source: Box<Error> },
    #[error("a record is larger than the limit of {limit_bytes} bytes")]
    RecordTooLarge { limit_bytes: usize },
    #[error("cannot write to the output `{name}`: {cause}")]
    NamedOutput { name: String, cause: &'static str },
    #[error("the partitioner chose {chosen}, but there are only {partitions} reduce tasks")]
    BadPartition { chosen: u32, partitions: u32 },
    #[error("the output of map task {map} cannot be read: {cause}")]
    MapOutputLost { map: u32, cause: String },
    #[error("{0}")]
    Job(Box<dyn std::error::Error + Send + Sync>),

    #[error("the job's work folder is gone, or another master has taken it over")]
    Replaced,
    #[error("{job} failed: {cause}")]
    Failed { job: String, cause: String },
    #[error("{job} was killed")]
    Killed { job: String },
}

impl Error {
    /// An error of a job's own, from a message or from any other error. It fails the task, and the user sees it.
    ///
    /// ```
    /// use tusk_mapred::{Error, Lines, TextOutput, read};
    ///
    /// let job = read(Lines)
    ///     .map::<i64, ()>(|line, out| out.emit(String::from_utf8_lossy(line.bytes).parse().map_err(Error::job)?, ()))
    ///     .write(TextOutput);
    /// ```
    pub fn job(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Job(cause.into())
    }

    /// Makes an I/O error one that names the file: `input.read(buffer).map_err(Error::reading(&split.file))`.
    pub fn reading(file: &impl ToString) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Read { file: file.to_string(), source }
    }

    pub(crate) fn writing(file: &impl ToString) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Write { file: file.to_string(), source }
    }

    /// Adds to a mapper's error where its record is, as an [`InputFormat`](crate::InputFormat) should.
    pub fn in_record(file: &impl ToString, offset: u64) -> impl FnOnce(Self) -> Self {
        move |source| Self::Record { file: file.to_string(), offset, source: Box::new(source) }
    }

    pub(crate) fn losing(map: AttemptId) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::MapOutputLost { map: map.task.index, cause: cause.to_string() }
    }

    pub(crate) fn cannot(action: &'static str) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::System { action, source }
    }
}

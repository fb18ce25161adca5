//! Running attempts: a worker takes one at a time from the master, and runs it through the job's steps.

mod context;
mod fetch;
mod map;
mod messages;
mod reduce;
mod shuffle;
mod worker;

use std::path::PathBuf;

use tempfile::TempDir;
use tusk_client::blocking::FileSystem;
use tusk_config::Config;

pub use context::Task;
pub(crate) use messages::{Assignment, Failure, MapOutput, Product, Reply, Report, Server, Success, Work};
pub(crate) use shuffle::{Service, Shuffle};
pub(crate) use worker::work;

use crate::engine::Merger;
use crate::output::{NamedOutputs, PartFile};
use crate::plan::JobSpec;
use crate::progress::Progress;
use crate::{Error, Pipeline, Result};

/// An error may quote a record, which may be huge.
const MAX_MESSAGE_BYTES: usize = 8 << 10;

/// A job, ready to run attempts in this process.
pub(crate) struct Runner {
    pub job: JobSpec,
    pub pipeline: Pipeline,
    pub config: Config,
    pub fs: FileSystem,
    pub shuffle: Shuffle,
    /// Where the cached files are.
    pub folder: PathBuf,
}

/// One run of a task.
struct Attempt<'a> {
    runner: &'a Runner,
    task: Task,
    /// For spills and fetched map outputs. It goes when the attempt ends.
    scratch: TempDir,
}

impl Runner {
    fn run(&self, Assignment { attempt, work }: &Assignment, progress: Progress) -> Result<Success, Failure> {
        let run = || {
            let task = Task::new(&self.job.id, *attempt, self.config.clone(), self.fs.clone(), self.folder.clone());
            let scratch = TempDir::new_in(&self.shuffle.folder).map_err(Error::Scratch)?;
            let task = task.writing_to(NamedOutputs::new(&self.job, self.pipeline.names_task_kind));
            let mut attempt = Attempt { runner: self, task: task.reporting_to(progress), scratch };
            let product = match work {
                Work::Map(splits) => attempt.map(splits)?,
                Work::Reduce(outputs) => attempt.reduce(outputs)?,
            };
            Ok(Success { product, named_files: attempt.task.close_named()?, counters: attempt.task.into_counters() })
        };
        run().map_err(|error: Error| {
            let lost_output = match (&error, work) {
                (Error::MapOutputLost { map, .. }, Work::Reduce(outputs)) => Some(outputs[*map as usize].attempt),
                _ => None,
            };
            let mut message = error.to_string();
            message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
            Failure { message, lost_output }
        })
    }
}

impl Attempt<'_> {
    /// A merger that leaves values as they are.
    fn merger(&self) -> Merger<'_> {
        let limits = self.runner.job.limits;
        Merger { factor: limits.merge_factor, scratch: self.scratch.path(), combiner: None, codec: limits.codec }
    }

    /// Writes the attempt's part file, with the records that `fill` gives it.
    fn write_part(&self, fill: impl FnOnce(&mut PartFile) -> Result<()>) -> Result<Product> {
        let Runner { job, pipeline, config, fs, .. } = self.runner;
        let format = pipeline.output(job.reduces);
        let codec = format.file_codec(config)?;
        let stem = job.committer.part_name(self.task.attempt().task, pipeline.names_task_kind);
        let name = stem + codec.map_or("", |codec| codec.suffix());
        let path = job.committer.attempt_file(&job.id, self.task.attempt(), &name);
        let mut file = PartFile::create(fs, path, format.start(config)?, codec)?;
        fill(&mut file)?;
        self.task.add(crate::counters::BYTES_WRITTEN, file.close()?);
        Ok(Product::File(name))
    }
}

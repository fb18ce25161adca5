//! Running attempts: a worker takes one at a time from the master, and runs it through the job's steps.

mod context;
mod environment;
mod fetch;
mod map;
mod messages;
mod panics;
mod reduce;
mod shuffle;
mod usage;
mod worker;

use std::path::PathBuf;

use tempfile::TempDir;
use tusk_client::Meters;
use tusk_client::blocking::FileSystem;
use tusk_config::Config;

pub use context::Task;
pub(crate) use environment::check as check_variables;
pub use environment::task_variables;
pub(crate) use messages::{Assignment, Failure, MapOutput, Product, Pulse, Reply, Report, Server, Success, Work};
pub(crate) use shuffle::{Service, Shuffle};
pub(crate) use worker::work;

use crate::engine::Merger;
use crate::output::{NamedOutputs, PartFile};
use crate::plan::JobSpec;
use crate::progress::Progress;
use crate::{Error, Pipeline, Result, counters};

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
            let meters = Meters::default();
            let fs = self.fs.metered(&meters);
            let task = Task::new(&self.job.id, *attempt, self.config.clone(), fs, self.folder.clone());
            let scratch = TempDir::new_in(&self.shuffle.folder).map_err(Error::Scratch)?;
            let task = task.writing_to(NamedOutputs::new(&self.job, self.pipeline.names_task_kind));
            let mut attempt = Attempt { runner: self, task: task.reporting_to(progress.clone()), scratch };
            let product = match work {
                Work::Map(splits) => attempt.map(splits)?,
                Work::Reduce(outputs) => attempt.reduce(outputs)?,
            };
            let named_files = attempt.task.close_named()?;
            let mut counters = attempt.task.into_counters();
            counters.add_traffic(&meters);
            if let Work::Reduce(outputs) = work {
                counters.add(counters::MERGED_MAPS, outputs.len() as u64);
            }
            progress.set_counters(counters);
            Ok(Success { product, named_files })
        };
        run().map_err(|error: Error| {
            let lost_output = match (&error, work) {
                (Error::MapOutputLost { map, .. }, Work::Reduce(outputs)) => Some(outputs[*map as usize].attempt),
                _ => None,
            };
            Failure { message: shortened(error.to_string()), lost_output }
        })
    }

    /// Whether it is on a cluster. In local mode, the process is the user's.
    fn has_own_process(&self) -> bool {
        self.shuffle.service.is_some()
    }
}

/// Its end stays, since that says where the failure was.
fn shortened(mut message: String) -> String {
    if message.len() > MAX_MESSAGE_BYTES {
        let [start, end] = [MAX_MESSAGE_BYTES / 2, message.len() - MAX_MESSAGE_BYTES / 2];
        message.replace_range(message.floor_char_boundary(start)..message.ceil_char_boundary(end), " ... ");
    }
    message
}

impl Attempt<'_> {
    /// A merger that leaves values as they are.
    fn merger(&self) -> Merger<'_> {
        let limits = self.runner.job.limits;
        Merger {
            factor: limits.merge_factor,
            scratch: self.scratch.path(),
            combiner: None,
            codec: limits.codec,
            // Fetched outputs may fill the buffer meanwhile.
            memory_bytes: limits.buffer_bytes / 2,
            progress: self.task.progress(),
        }
    }

    /// Writes the attempt's part file, with the records that `fill` gives it.
    fn write_part(&self, fill: impl FnOnce(&mut PartFile) -> Result<()>) -> Result<Product> {
        let Runner { job, pipeline, config, .. } = self.runner;
        let format = pipeline.output(job.reduces);
        let codec = format.file_codec(config)?;
        let stem = job.committer.part_name(self.task.attempt().task, pipeline.names_task_kind);
        let name = stem + codec.map_or("", |codec| codec.suffix());
        let path = job.committer.attempt_file(&job.id, self.task.attempt(), &name);
        let mut file = PartFile::create(self.task.fs(), path, format.start(config)?, codec)?;
        fill(&mut file)?;
        if !(file.has_records() || pipeline.keeps_empty_parts) {
            return file.close().map(|_| Product::Nothing);
        }
        self.task.add(counters::BYTES_WRITTEN, file.close()?);
        Ok(Product::File(name))
    }
}

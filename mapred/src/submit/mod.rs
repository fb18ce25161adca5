//! The submitter: it checks a job, plans it, has it run here or on YARN, and reports.
//!
//! Nothing is changed anywhere until every check has passed.

mod console;
mod interrupts;
mod local;

use tusk_client::FsPath;
use tusk_client::blocking::FileSystem;
use tusk_client::yarn::Cluster;
use tusk_config::Config;

pub use console::Console;
pub use interrupts::Interrupts;

use crate::cache::{self, Cached};
use crate::ids::{AttemptId, JobId, TaskId};
use crate::input::{self, InputFile};
use crate::output::Committer;
use crate::plan::{JobSpec, Limits, MapPlan, Node, Plan, Supervision};
use crate::{Counters, Error, Pipeline, Program, Result, Task, keys, task, yarn};

/// A job that has passed its checks.
pub struct Request<'a> {
    pub name: &'a str,
    pub config: Config,
    pub pipeline: Pipeline,
    pub fs: FileSystem,
    pub console: Console,
    pub cached: Vec<Cached>,
    files: Vec<InputFile>,
    output: FsPath,
}

pub fn submit(program: &Program, name: &str, config: Config, inputs: &[&str], output: &str) -> Result<Counters> {
    config.refuse_unsupported(keys::UNSUPPORTED)?;
    let pipeline = program.pipeline(name, &config)?;
    let format = pipeline.output(keys::reduces(&config)?);
    format.start(&config).and(format.file_codec(&config))?;
    let fs = FileSystem::new(&config)?;
    let is_local = is_local(&config, &fs)?;
    // Streaming gives its commands the variables itself.
    task::check_variables(&config, is_local && program.built_in_prefix().is_none())?;
    pipeline.map.check_inputs(inputs.len())?;
    let files = fs.block_on(input::list(fs.as_async(), &config, inputs))?;
    files.iter().try_for_each(|file| pipeline.map.of(file.input).check(&file.path))?;
    let cached = cache::list(&fs, &config)?;
    let output = fs.resolve(output)?;
    if fs.status(&output)?.is_some() {
        return Err(Error::OutputExists(output.to_string()));
    }

    let console = program.console();
    let request = Request { name, config, pipeline, fs, console, cached, files, output: output.clone() };
    let (job, counters) =
        if is_local { local::run(request)? } else { yarn::submit(&request, program.built_in_prefix())? };
    console.log(format_args!("Job {job} completed successfully"));
    console.log(&counters);
    console.log(format_args!("Output directory: {output}"));
    Ok(counters)
}

/// How many nodes a job with this configuration could run on. In local mode, 1.
pub fn node_count(config: &Config) -> Result<u32> {
    let fs = FileSystem::new(config)?;
    if is_local(config, &fs)? {
        return Ok(1);
    }
    Ok(fs.block_on(Cluster::new(config)?.nodes())?.len().max(1) as u32)
}

fn is_local(config: &Config, fs: &FileSystem) -> Result<bool> {
    match config.get_opt(&keys::FRAMEWORK)?.as_deref() {
        Some("local") => Ok(true),
        Some("yarn") => Ok(false),
        Some(_) => Err(config.invalid(&keys::FRAMEWORK, "yarn or local").into()),
        None => Ok(fs.resolve("/")?.is_local()),
    }
}

impl Request<'_> {
    /// The plan for tasks of `memory_mb` on these nodes.
    pub fn plan(&self, id: JobId, nodes: Vec<Node>, memory_mb: u64) -> Result<Plan> {
        let job = JobSpec {
            name: self.name.to_owned(),
            settings: self.config.iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            reduces: keys::reduces(&self.config)?,
            committer: Committer::new(self.output.clone(), &id, &self.config)?,
            limits: Limits::new(&self.config, memory_mb)?,
            supervision: Supervision::new(&self.config, memory_mb)?,
            boundaries: Vec::new(),
            id,
        };
        let mut plan = Plan::new(job, &self.config, &self.files, nodes, &self.fs, &self.pipeline)?;
        if plan.job.reduces > 1 && self.pipeline.partitioner.needs_sample() {
            plan.job.boundaries = self.boundaries(&plan)?;
        }
        Ok(plan)
    }

    /// Has the partitioner sample the map's output, as a task in this process.
    fn boundaries(&self, Plan { job, maps, .. }: &Plan) -> Result<Vec<Vec<u8>>> {
        let folder = cache::copy_here(&self.fs, &self.cached)?;
        let attempt = AttemptId { task: TaskId::map(0), number: 0 };
        let task = Task::new(&job.id, attempt, self.config.clone(), self.fs.clone(), folder.path().to_owned());
        let splits: Vec<_> = maps.iter().flat_map(MapPlan::splits).collect();
        self.pipeline.partitioner.boundaries(&self.pipeline.map, &task, &splits, job.reduces)
    }
}

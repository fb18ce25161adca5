//! A binary's jobs, and its `main`.

mod arguments;
mod trial;

use std::ffi::OsString;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::ExitCode;

use tokio::runtime::Runtime;
use tusk_config::Config;

use crate::submit::Console;
use crate::{Counters, Error, Job, Pipeline, Result, submit, yarn};
use arguments::Command;
pub use trial::Trial;

type Definition = Box<dyn Fn(Config) -> Result<Pipeline> + Send + Sync>;
type Drive = Box<dyn Fn(&Program, Config, &[&str]) -> Result<()> + Send + Sync>;

/// What a user can ask a program to do.
struct Driver {
    name: String,
    operands: &'static str,
    drive: Drive,
}

/// The jobs of a binary, by name.
///
/// YARN starts the same binary as each job's master and workers, so `main` must hand over to [`Program::main`].
#[derive(Default)]
#[must_use]
pub struct Program {
    jobs: Vec<(String, Definition)>,
    drivers: Vec<Driver>,
    built_in: Option<Vec<String>>,
    console: Console,
}

impl Program {
    /// A program with no jobs yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a job. Every process of the job calls `define`, so it must depend on nothing but the configuration.
    pub fn job<J: Job>(self, name: &str, define: impl Fn(Config) -> J + Send + Sync + 'static) -> Self {
        let job = name.to_owned();
        self.step(name, define).driver(name, "IN... OUT", move |program, config, paths| match paths {
            [inputs @ .., output] if !inputs.is_empty() => program.submit(&job, config, inputs, output).map(drop),
            _ => Err(Error::Usage(format!("{job} needs an input and an output folder"))),
        })
    }

    /// Adds a command that runs only in the submitter, and [submits](Self::submit) any jobs: a chain, a loop, or one job
    /// with operands of its own. `operands` describes them for the usage text. Options that it names, as in
    /// `[-n COUNT] IN OUT`, are passed on among the operands.
    pub fn driver(
        mut self,
        name: &str,
        operands: &'static str,
        drive: impl Fn(&Self, Config, &[&str]) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.drivers.push(Driver { name: name.to_owned(), operands, drive: Box::new(drive) });
        self
    }

    /// Like [`job`](Self::job), for one that only a [`driver`](Self::driver) submits.
    pub fn step<J: Job>(mut self, name: &str, define: impl Fn(Config) -> J + Send + Sync + 'static) -> Self {
        self.jobs.push((name.to_owned(), Box::new(move |config| define(config).into_pipeline())));
        self
    }

    /// Says that the program is part of tusk's own binary, which reaches it through the arguments `prefix`.
    /// NodeManagers of the same release then run their own binary, and nothing is uploaded.
    pub fn built_in(self, prefix: &[&str]) -> Self {
        Self { built_in: Some(prefix.iter().map(|word| (*word).to_owned()).collect()), ..self }
    }

    /// Shows no progress and no counters, as suits a test.
    pub fn quiet(self) -> Self {
        Self { console: Console::Quiet, ..self }
    }

    /// Does what the process's arguments say: `JOB [OPTION]... OPERAND...`.
    pub fn main(&self) -> ExitCode {
        self.run(std::env::args_os().skip(1))
    }

    /// Like [`main`](Self::main), with these arguments. It must not be called from async code.
    pub fn run(&self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
        let Err(error) = Command::parse(arguments).and_then(|command| self.carry_out(command)) else {
            return ExitCode::SUCCESS;
        };
        let (hint, status) = match error {
            Error::Usage(_) => (format!("\n\n{}", self.usage()), 2),
            Error::Killed { .. } => (String::new(), 130),
            _ => (String::new(), 1),
        };
        let _ = writeln!(io::stderr(), "{}: {error}{hint}", self.name());
        ExitCode::from(status)
    }

    /// Runs a job to its end, showing its progress on standard error. `inputs` are files, folders or globs, and
    /// `output` is a folder that does not exist yet. It must not be called from async code.
    ///
    /// ```
    /// use tusk_mapred::{Config, Lines, Program, Text, TextOutput, read};
    ///
    /// let folder = tempfile::tempdir()?;
    /// let (input, output) = (folder.path().join("in"), folder.path().join("out"));
    /// std::fs::write(&input, "b\na\n")?;
    ///
    /// let sort = |_| read(Lines).map::<Text, ()>(|line, out| out.emit(line.bytes, ())).write(TextOutput);
    /// let config = Config::from_iter([("fs.defaultFS", "file:///")]);
    /// let program = Program::new().job("sort", sort).quiet();
    /// let counters = program.submit("sort", config, &[&input.to_string_lossy()], &output.to_string_lossy())?;
    ///
    /// assert_eq!(std::fs::read_to_string(output.join("part-r-00000"))?, "a\nb\n");
    /// assert_eq!(counters.get("Map-Reduce Framework", "Map input records"), 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn submit(&self, job: &str, config: Config, inputs: &[&str], output: &str) -> Result<Counters> {
        submit::submit(self, job, config, inputs, output)
    }

    pub(crate) fn pipeline(&self, job: &str, config: &Config) -> Result<Pipeline> {
        let (_, define) = self.jobs.iter().find(|(name, _)| name == job).ok_or_else(|| no_job(job))?;
        define(config.clone())
    }

    pub(crate) fn built_in_prefix(&self) -> Option<&[String]> {
        self.built_in.as_deref()
    }

    pub(crate) fn console(&self) -> Console {
        self.console
    }

    fn carry_out(&self, command: Command) -> Result<()> {
        match command {
            Command::Help => writeln!(io::stdout(), "{}", self.usage()).map_err(Error::cannot("print")),
            Command::Master => runtime()?.block_on(yarn::run_master()),
            Command::Worker { master, worker } => {
                // An attempt that the master no longer wants may use the runtime until the process ends.
                ManuallyDrop::new(runtime()?).block_on(yarn::run_worker(self, master, worker))
            }
            Command::Submit { job, options, operands } => {
                let driver = self.drivers.iter().find(|driver| driver.name == job).ok_or_else(|| no_job(&job))?;
                options.check(driver.operands)?;
                let operands: Vec<_> = operands.iter().map(String::as_str).collect();
                let config = arguments::configure(&options)?;
                let config = if self.built_in.is_some() { config.refuse_mistyped()? } else { config };
                (driver.drive)(self, config, &operands)
            }
        }
    }

    /// The command as the user typed it, up to the job's name.
    fn name(&self) -> String {
        let binary = std::env::args_os().next().unwrap_or_default();
        let binary = Path::new(&binary).file_name().unwrap_or_default().to_string_lossy();
        self.built_in.iter().flatten().fold(binary.into_owned(), |name, word| format!("{name} {word}"))
    }

    fn usage(&self) -> String {
        let line = |Driver { name, operands, .. }: &Driver| format!("  {name} {operands}\n");
        let jobs: String = self.drivers.iter().map(line).collect();
        format!("Usage: {} JOB [OPTION]... OPERAND...\n\nJobs:\n{jobs}\n{}", self.name(), arguments::HELP)
    }
}

fn no_job(name: &str) -> Error {
    Error::Usage(format!("there is no job called `{name}`"))
}

/// One thread is plenty for calls and timers. Attempts have threads of their own.
fn runtime() -> Result<Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::cannot("start a runtime"))
}

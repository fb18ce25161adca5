//! A program's command line. Its options are Hadoop's generic ones, whose single dashes clap does not parse.

use std::ffi::OsString;

use tusk_client::yarn::keys::RESOURCE_MANAGER_ADDRESS;
use tusk_config::keys::DEFAULT_FS;
use tusk_config::{Config, GenericOptions, HostPort};

use crate::ids::WorkerId;
use crate::yarn::{MASTER_WORD, WORKER_WORD};
use crate::{Error, Result, cache, keys};

pub const HELP: &str = "\
IN is a file, a folder, a glob, or a list of these between commas. OUT is a folder that does not exist yet.

Options:
  -D KEY=VALUE    Set a setting, such as mapreduce.job.reduces=4
  -conf FILE      Read settings from a file
  -files LIST     Give every task these files, each as PATH or PATH#NAME, between commas
  -archives LIST  The same for archives, which are unpacked
  -fs URI         Set the default filesystem; file:/// runs the job in this process, on local files
  -jt ADDRESS     Set the ResourceManager; `local` runs the job in this process";

pub enum Command {
    Help,
    Submit { job: String, options: Options, operands: Vec<String> },
    Master,
    Worker { master: HostPort, worker: WorkerId },
}

#[derive(Default)]
pub struct Options {
    generic: GenericOptions,
    files: Vec<String>,
    archives: Vec<String>,
    /// The words among the operands that look like options.
    others: Vec<String>,
}

impl Command {
    pub fn parse(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Self> {
        let words: Result<Vec<_>, _> = arguments.into_iter().map(|word| word.into().into_string()).collect();
        let words = words.map_err(|word| Error::Usage(format!("{} is not UTF-8", word.display())))?;
        match &words[..] {
            [word] if word == MASTER_WORD => Ok(Self::Master),
            [word, master, worker] if word == WORKER_WORD => match (master.parse(), worker.parse()) {
                (Ok(master), Ok(worker)) => Ok(Self::Worker { master, worker: WorkerId(worker) }),
                _ => Err(Error::BadContainer("its master's address")),
            },
            _ => Self::parse_submission(words.into_iter()),
        }
    }

    fn parse_submission(mut words: impl Iterator<Item = String>) -> Result<Self> {
        let (mut options, mut operands) = (Options::default(), Vec::new());
        while let Some(word) = words.next() {
            let mut value = || words.next().ok_or_else(|| Error::Usage(format!("{word} needs a value")));
            match word.as_str() {
                "-h" | "-help" | "--help" => return Ok(Self::Help),
                "--" => operands.extend(&mut words),
                "-jt" => options.generic.definitions.push(match &*value()? {
                    "local" => format!("{}=local", keys::FRAMEWORK),
                    address => format!("{RESOURCE_MANAGER_ADDRESS}={address}"),
                }),
                "-files" => options.files.push(value()?),
                "-archives" => options.archives.push(value()?),
                "-libjars" => return Err(Error::Unsupported(word)),
                _ if options.generic.take(&word, &mut words)? => {}
                _ if word.starts_with('-') => {
                    options.others.push(word.clone());
                    operands.push(word);
                }
                _ => operands.push(word),
            }
        }
        let mut operands = operands.into_iter();
        let job = operands.next().ok_or_else(|| Error::Usage("name the job to run".to_owned()))?;
        if job.starts_with('-') {
            options.check("")?;
        }
        Ok(Self::Submit { job, options, operands: operands.collect() })
    }
}

impl Options {
    /// Refuses an option that is neither generic nor in the job's `usage`.
    pub fn check(&self, usage: &str) -> Result<()> {
        let unknown = self.others.iter().find(|other| !usage.split([' ', '[', ']']).any(|word| word == *other));
        unknown.map_or(Ok(()), |word| Err(Error::Usage(format!("there is no option `{word}`"))))
    }
}

/// The user's configuration, with `options` on top.
pub fn configure(Options { generic, files, archives, .. }: &Options) -> Result<Config> {
    let mut config = Config::from_env()?;
    // A cluster's nodes would not see this machine's files, whatever the site's files say about where jobs run.
    if generic.definitions.iter().any(|definition| definition.starts_with(&format!("{DEFAULT_FS}=file:"))) {
        config.unset(&keys::FRAMEWORK);
    }
    let mut config = generic.apply(config)?;
    files.iter().try_for_each(|list| cache::add_typed(&mut config, &keys::CACHE_FILES, list))?;
    archives.iter().try_for_each(|list| cache::add_typed(&mut config, &keys::CACHE_ARCHIVES, list))?;
    Ok(config)
}

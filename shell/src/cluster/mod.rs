//! The commands that run servers, or work on their folders.

mod addresses;
mod balancer;
mod detach;
mod group;
mod heap;
mod home;
mod java;
mod log;
mod running;
mod serve;
mod up;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use tusk_client::hdfs::group::survey;
use tusk_config::{Config, ConfigError, account_name};
use tusk_daemon::Disk;
use tusk_daemon::disk::Watcher;
use tusk_protocol::rpc::RpcError;

use crate::report;

#[derive(Subcommand)]
pub enum Command {
    /// Run a whole cluster on this machine
    Up(up::Up),
    /// Stop the cluster that `tusk up` started
    Down(home::Location),
    /// Create a new, empty filesystem; never overwrites one
    Format {
        /// Create the filesystem that this image holds instead, or the name folder of a group's last member
        #[arg(long, value_name = "PATH")]
        restore: Option<PathBuf>,
        #[command(flatten)]
        settings: Definitions,
    },
    /// Run servers, as HADOOP_CONF_DIR configures them
    Serve(serve::Serve),
    /// Move replicas until the DataNodes are about equally full
    #[command(disable_help_flag = true)]
    Balancer(crate::Words),
    /// Print a NameNode's image, or a segment of its log, as lines of JSON
    Dump { file: PathBuf },
}

#[derive(Args)]
pub struct Definitions {
    /// Set a configuration key
    #[arg(short = 'D', value_name = "KEY=VALUE")]
    definitions: Vec<String>,
}

impl Definitions {
    fn apply(&self, mut config: Config) -> Result<Config, ConfigError> {
        self.definitions.iter().try_for_each(|definition| config.define(definition))?;
        config.refuse_mistyped()
    }
}

impl Command {
    pub fn run(self) -> ExitCode {
        heap::start_with_small_pages();
        match self {
            Self::Up(up) => report("up", up.run()),
            Self::Down(location) => report("down", detach::stop(&location)),
            Self::Format { restore, settings } => report("format", format(restore, &settings)),
            Self::Serve(serve) => report("serve", serve.run()),
            Self::Balancer(words) => balancer::run(words.words),
            Self::Dump { file } => report("dump", dump(&file)),
        }
    }
}

fn format(backup: Option<PathBuf>, settings: &Definitions) -> Result<ExitCode> {
    let config = settings.apply(Config::from_env()?)?.for_own_namenode()?;
    if config.own_nameservice()?.is_some() {
        refuse_to_split_group(&config)?;
    }
    match backup {
        Some(image) => tusk_namenode::restore(&config, &disk(), &image)?,
        None => tusk_namenode::format(&config, &disk())?,
    }
    for dir in config.get(&tusk_namenode::keys::NAME_DIRS)? {
        println!("Created a filesystem in {}", dir.display());
    }
    let secret = config.get(&tusk_daemon::keys::SECRET_FILE)?;
    println!("Servers on other machines need a copy of {}\nNext: tusk serve namenode", secret.display());
    Ok(ExitCode::SUCCESS)
}

/// A member opens its ports only once it has a filesystem, so any answer shows that it does.
fn refuse_to_split_group(config: &Config) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    for member in runtime.block_on(survey(config, &account_name(), false))? {
        let failure = member.status.as_ref().err();
        if failure
            .is_none_or(|error| matches!(error.get_ref().and_then(|it| it.downcast_ref()), Some(RpcError::Remote(_))))
        {
            bail!(
                "{}, at {}, already holds a filesystem\n\
                 hint: to join it, copy its secret here and run `tusk serve namenode` with empty folders",
                member.name,
                member.address
            );
        }
    }
    Ok(())
}

fn dump(file: &std::path::Path) -> Result<ExitCode> {
    let mut out = BufWriter::new(io::stdout());
    match tusk_namenode::dump(file, &mut out).and(out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(ExitCode::FAILURE),
        outcome => Ok(outcome.map(|()| ExitCode::SUCCESS)?),
    }
}

static DISK: OnceLock<Disk> = OnceLock::new();

/// Puts `watcher` between this process's servers and their disks, so that tests can make those fail. Call it once,
/// before [`main`](crate::main).
pub fn watch_disks_with(watcher: Arc<dyn Watcher>) {
    assert!(DISK.set(Disk::watched_by(watcher)).is_ok(), "the disks are watched already");
}

fn disk() -> Disk {
    DISK.get().cloned().unwrap_or_default()
}

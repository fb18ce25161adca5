//! The operator's commands that talk to a running NameNode.

mod dfsadmin;
#[cfg(target_os = "linux")]
mod doctor;
mod fsck;
mod getconf;
mod haadmin;
mod http;
mod report;
mod storage_policies;

use std::process::ExitCode;

use tusk_client::blocking::FileSystem;
use tusk_config::HostPort;
use tusk_protocol::rpc::{Call, Client, Identity};

use crate::options::{GENERIC_USAGE, USAGE_EXIT, UsageError, asks_for_help, take_config};
use crate::text::print_page;

pub fn dfsadmin(words: Vec<String>) -> ExitCode {
    run("dfsadmin", dfsadmin::USAGE, words, dfsadmin::run)
}

#[cfg(target_os = "linux")]
pub fn doctor(words: Vec<String>) -> ExitCode {
    run("doctor", doctor::USAGE, words, doctor::run)
}

pub fn fsck(words: Vec<String>) -> ExitCode {
    run("fsck", fsck::USAGE, words, fsck::run)
}

pub fn getconf(words: Vec<String>) -> ExitCode {
    run("getconf", getconf::USAGE, words, getconf::run)
}

pub fn haadmin(words: Vec<String>) -> ExitCode {
    run("haadmin", haadmin::USAGE, words, haadmin::run)
}

pub fn storage_policies(words: Vec<String>) -> ExitCode {
    run("storagepolicies", storage_policies::USAGE, words, storage_policies::run)
}

/// A connection to the NameNode of `fs.defaultFS`.
pub struct Admin {
    pub fs: FileSystem,
}

impl Admin {
    fn call<C: Call>(&self, request: C) -> tusk_client::Result<C::Reply> {
        self.fs.block_on(self.fs.as_async().hdfs(&self.fs.resolve("/")?)?.call(&request))
    }

    fn user(&self) -> &str {
        self.fs.as_async().user()
    }

    pub fn active_namenode(&self) -> tusk_client::Result<HostPort> {
        self.fs.block_on(self.fs.as_async().hdfs(&self.fs.resolve("/")?)?.active_namenode())
    }

    fn namenodes(&self) -> tusk_client::Result<Vec<HostPort>> {
        Ok(self.fs.as_async().hdfs(&self.fs.resolve("/")?)?.namenode_addresses())
    }

    /// For calls to one NameNode, whether or not it leads.
    pub fn client_of(&self, address: HostPort, protocol: &'static str) -> Client {
        Client::new(address, protocol, Identity::User(self.user().to_owned()))
    }
}

type Tool = fn(&Admin, Vec<String>) -> anyhow::Result<ExitCode>;

/// Runs one of these tools, with the usage message and the exit codes that they share.
pub fn run(name: &str, usage: &str, mut words: Vec<String>, tool: Tool) -> ExitCode {
    let usage = format!("{usage}\n\n{GENERIC_USAGE}");
    if asks_for_help(&words) {
        return print_page(&usage);
    }
    let connect = |words: &mut _| anyhow::Ok(Admin { fs: FileSystem::new(&take_config(words)?)? });
    connect(&mut words).and_then(|admin| tool(&admin, words)).unwrap_or_else(|error| {
        match error.downcast_ref::<std::io::Error>() {
            Some(error) if error.kind() == std::io::ErrorKind::BrokenPipe => {}
            _ if error.is::<UsageError>() => eprintln!("{name}: {error}\n{usage}"),
            _ => eprintln!("{name}: {error}"),
        }
        // Hadoop's exit with -1 whatever the failure.
        USAGE_EXIT.into()
    })
}

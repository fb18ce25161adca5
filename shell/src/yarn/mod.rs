//! The commands that look at YARN, with the words and the layout of Hadoop's `yarn`.

mod application;
mod node;
mod queue;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use tusk_client::yarn::Cluster;
use tusk_protocol::rpc::Call;

use crate::admin::{Admin, run};
use crate::options::{UsageError, takes};
use crate::text::{one_line, plain};

const RMADMIN_USAGE: &str = "\
Usage: tusk rmadmin [generic options] <command>
  -refreshQueues   read capacity-scheduler.xml or fair-scheduler.xml again";

pub fn application(words: Vec<String>) -> ExitCode {
    run("application", application::USAGE, words, |admin, words| print(application::run(admin, words)?))
}

pub fn node(words: Vec<String>) -> ExitCode {
    run("node", node::USAGE, words, |admin, words| print(node::run(admin, words)?))
}

pub fn queue(words: Vec<String>) -> ExitCode {
    run("queue", queue::USAGE, words, |admin, words| print(queue::run(admin, words)?))
}

pub fn rmadmin(words: Vec<String>) -> ExitCode {
    run("rmadmin", RMADMIN_USAGE, words, |admin, words| {
        if !takes(&["refreshQueues"], 0..=0).parse(words)?.has("refreshQueues") {
            bail!(no_command());
        }
        admin.fs.block_on(Cluster::refresh_queues(admin.fs.as_async().config()))?;
        Ok(ExitCode::SUCCESS)
    })
}

fn cluster(admin: &Admin) -> Result<Cluster> {
    Ok(Cluster::new(admin.fs.as_async().config())?)
}

fn call<C: Call>(admin: &Admin, request: C) -> Result<C::Reply> {
    Ok(admin.fs.block_on(cluster(admin)?.call(&request))?)
}

fn no_command() -> UsageError {
    UsageError("name one command".into())
}

fn print(page: String) -> Result<ExitCode> {
    io::stdout().write_all(plain(&page).as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

/// Cells between tabs, each at the right of its width.
fn row<const N: usize>(widths: [usize; N], cells: [&str; N]) -> String {
    Vec::from_iter(cells.iter().zip(widths).map(|(cell, width)| format!("{:>width$}", one_line(cell)))).join("\t")
        + "\n"
}

/// Indented `name : value` lines.
fn fields(fields: &[(&str, &dyn ToString)]) -> String {
    fields.iter().map(|(name, value)| format!("\t{name} : {}\n", value.to_string())).collect()
}

/// The items of an option's list.
fn items(list: Option<&str>) -> Vec<String> {
    list.unwrap_or_default().split(',').map(str::trim).filter(|item| !item.is_empty()).map(Into::into).collect()
}

/// A list of states, whose names on the wire start with `prefix`.
fn states<T>(list: Option<&str>, prefix: &str, parse: fn(&str) -> Option<T>) -> Result<Vec<T>, UsageError> {
    let state = |name: String| {
        parse(&format!("{prefix}{}", name.to_uppercase()))
            .ok_or_else(|| UsageError(format!("The state {name} is invalid.")))
    };
    items(list).into_iter().map(state).collect()
}

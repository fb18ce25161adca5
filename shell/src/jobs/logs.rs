//! `tusk logs`, with the words and the layout of `yarn logs`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Read, Seek, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use futures_util::{StreamExt, stream};
use tusk_client::jobs::Jobs;
use tusk_client::logs::{self, Layout, Log};
use tusk_protocol::yarn::{ApplicationId, ContainerId, NodeReport};

use super::parse_id;
use crate::admin::Admin;
use crate::options::{UsageError, takes};

pub const USAGE: &str = "\
Usage: tusk logs [generic options] -applicationId <id> [options]
  -applicationId <id>   print the logs of this application or job, running or finished
  -containerId <id>     only those of this container
  -log_files <names>    only those with these names, between commas, such as stderr
  -size <bytes>         only so much of the start of each, or if negative of the end
  -appOwner <user>      whose it is, if the ResourceManager has forgotten and it is not yours";

const NODES_AT_ONCE: usize = 32;

#[derive(Default)]
pub struct Selection {
    pub container: Option<String>,
    pub names: Option<String>,
    pub size_bytes: Option<i64>,
}

pub fn run(admin: &Admin, words: Vec<String>) -> Result<ExitCode> {
    let flags = &["applicationId", "containerId", "log_files", "size", "appOwner"];
    let args = takes(&[], 0..=0).and_valued(flags).parse(words)?;
    let application = match (args.value("applicationId"), args.value("containerId")) {
        (Some(id), _) => parse_id(id)?,
        (None, Some(id)) => id.parse::<ContainerId>()?.attempt.application,
        (None, None) => bail!(UsageError("name an application with -applicationId".into())),
    };
    let jobs = Jobs::new(admin.fs.as_async())?;
    // Gathered logs can be read while the ResourceManager is away too.
    let known_owner = || Some(admin.fs.block_on(jobs.report(application)).ok()??.user);
    let owner = args.value("appOwner").map(String::from).or_else(known_owner).unwrap_or(jobs.fs.user().into());
    let selection = Selection {
        container: args.value("containerId").map(String::from),
        names: args.value("log_files").filter(|names| *names != "ALL").map(String::from),
        size_bytes: args.number("size")?,
    };
    print(admin, &jobs, application, &owner, &selection).map(|()| ExitCode::SUCCESS)
}

pub fn print(admin: &Admin, jobs: &Jobs, application: ApplicationId, owner: &str, selection: &Selection) -> Result<()> {
    // The nodes first, since each keeps its logs until they have been gathered.
    let mut on_nodes = admin.fs.block_on(ask_nodes(jobs, application));
    let folder = Layout::new(&jobs.fs)?.folder(owner, application);
    let gathered = match admin.fs.list(&folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        listing => listing?,
    };
    let mut printer = Printer { out: BufWriter::new(io::stdout().lock()), selection, count: 0 };
    for file in gathered.iter().filter(|file| !file.path.name().ends_with(logs::PARTIAL_SUFFIX)) {
        on_nodes.remove(file.path.name());
        printer.print_file(admin.fs.open(&file.path)?, file.path.name(), "AGGREGATED")?;
    }
    let mut silent = Vec::new();
    for (node, answer) in on_nodes {
        match answer {
            Ok(Some(file)) => printer.print_file(BufReader::new(file), &node, "LOCAL")?,
            Ok(None) => {}
            Err(error) => silent.push(format!("{node}: {error}")),
        }
    }
    printer.out.flush()?;
    if let Some(first) = silent.first() {
        eprintln!("logs: {} of the nodes did not say whether they have more, such as {first}", silent.len());
    }
    if printer.count == 0 {
        bail!("Can not find any such logs of {application}, on the nodes or in {folder}");
    }
    Ok(())
}

/// What each node has, by the name that its file gets once it is gathered.
async fn ask_nodes(jobs: &Jobs, application: ApplicationId) -> BTreeMap<String, io::Result<Option<File>>> {
    let ask =
        async |node: NodeReport| (logs::file_name(&node.id), logs::download(&node.http_address, application).await);
    match jobs.cluster.nodes().await {
        Ok(nodes) => stream::iter(nodes).map(ask).buffer_unordered(NODES_AT_ONCE).collect().await,
        Err(error) => BTreeMap::from([("any".to_owned(), Err(io::Error::other(error)))]),
    }
}

struct Printer<'a, W> {
    out: W,
    selection: &'a Selection,
    count: usize,
}

impl<W: Write> Printer<'_, W> {
    fn print_file(&mut self, file: impl BufRead + Seek, node: &str, kind: &str) -> io::Result<()> {
        let printed = logs::read(file, |log, bytes| self.print_log(log, bytes, node, kind));
        printed.map_err(|error| io::Error::new(error.kind(), format!("the logs of {node}: {error}")))
    }

    fn print_log(&mut self, log: &Log, bytes: &mut dyn Read, node: &str, kind: &str) -> io::Result<()> {
        let (Log { container, name, .. }, selection) = (log, self.selection);
        if selection.container.as_ref().is_some_and(|wanted| wanted != container)
            || selection.names.as_ref().is_some_and(|names| !names.split(',').any(|wanted| wanted == name))
        {
            return Ok(());
        }
        self.count += 1;
        log.print(bytes, node, kind, selection.size_bytes, &mut self.out)
    }
}

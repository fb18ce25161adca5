//! A container's life: fetch its files, lay out its folder, run its command, and say how that ended.

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use futures_util::future::try_join_all;
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;
use tusk_protocol::proto::yarn::{ContainerLaunchContextProto, StartContainerRequestProto};
use tusk_protocol::shuffle;
use tusk_protocol::token::Token;
use tusk_protocol::yarn::shell::is_variable_name;
use tusk_protocol::yarn::{BadMessage, ContainerId, ContainerStatus, LaunchContext, env, exit_status, required};

use super::environment::Environment;
use super::layout::ContainerPaths;
use super::localizer::Lease;
use super::logs::Gatherer;
use super::process::Process;
use super::{Node, memory, script};
use crate::error::Refusal;
use crate::folder::{self, at};
use crate::tokens::Grant;

/// How much of its standard error a failed container's diagnostics carry.
const STDERR_TAIL_BYTES: u64 = 4096;
/// Bounds the depth to which variables can mention each other.
const MAX_VARIABLES: usize = 1000;

/// A launch context that is safe to act on.
pub struct Launch {
    context: LaunchContext,
    shuffle_key: Option<shuffle::Key>,
}

enum Ending {
    Exited(i32),
    Stopped(i32),
    OverMemory { used_mb: u64 },
    NotStarted(String),
}

impl Launch {
    pub fn new(context: Option<ContainerLaunchContextProto>) -> Result<Self, Refusal> {
        let context: LaunchContext = required(context, "launch context")?;
        Refusal::check_limit("environment variables", context.environment.len(), MAX_VARIABLES)?;
        let stays_inside = |link: &str| {
            !link.is_empty() && Path::new(link).components().all(|part| matches!(part, Component::Normal(_)))
        };
        if let Some(link) = context.resources.keys().find(|link| !stays_inside(link)) {
            return Err(BadMessage::invalid("name for a file in a container's folder", link).into());
        }
        if let Some(name) = context.environment.keys().find(|name| !is_variable_name(name)) {
            return Err(BadMessage::invalid("name for an environment variable", name).into());
        }
        if let Some(service) = context.service_data.keys().find(|service| *service != shuffle::SERVICE) {
            return Err(Refusal::UnknownService(service.clone()));
        }
        let shuffle_key = context.service_data.get(shuffle::SERVICE).map(|data| shuffle::Key::from_service_data(data));
        let shuffle_key = shuffle_key.transpose().map_err(|error| BadMessage::invalid("shuffle key", error.kind()))?;
        Ok(Self { context, shuffle_key })
    }
}

/// Nobody waits for an answer here, so a bad launch context makes a container that has failed.
pub fn start_master(node: &Arc<Node>, request: StartContainerRequestProto) {
    let grant = node.tokens.check_container(&request.container_token.map(Token::from).unwrap_or_default(), &node.id);
    if let Err(refusal) = grant.and_then(|grant| start(node, grant, Launch::new(request.container_launch_context))) {
        tracing::debug!(%refusal, "a master was not started");
    }
}

pub fn start(node: &Arc<Node>, grant: Grant, launch: Result<Launch, Refusal>) -> Result<(), Refusal> {
    let mut table = node.table.lock();
    let (application, stopped) = table.add(&grant)?;
    if let Ok(Launch { shuffle_key: Some(key), .. }) = &launch {
        application.shuffle_key = Some(key.clone());
    }
    application.tasks.spawn(supervise(node.clone(), grant, launch.map(|launch| launch.context), stopped));
    node.changed.notify_one();
    node.gatherer.iter().for_each(Gatherer::prepare);
    Ok(())
}

async fn supervise(
    node: Arc<Node>,
    grant: Grant,
    launch: Result<LaunchContext, Refusal>,
    stopped: oneshot::Receiver<i32>,
) {
    let (id, size, paths) = (grant.id, grant.size, Arc::new(node.layout.container(&grant.user, grant.id)));
    let ending = match launch {
        Ok(launch) => run(&node, grant, launch, &paths, stopped)
            .await
            .unwrap_or_else(|error| Ending::NotStarted(error.to_string())),
        Err(refusal) => Ending::NotStarted(refusal.to_string()),
    };
    let _ = spawn_blocking(move || {
        let (exit_status, diagnostics) = match ending {
            Ending::Exited(exit_status::SUCCESS) => (exit_status::SUCCESS, String::new()),
            Ending::Exited(code) => (code, explain_exit(id, code, &paths.logs)),
            Ending::Stopped(status) => (status, explain_stop(status).into()),
            Ending::OverMemory { used_mb } => (exit_status::OVER_MEMORY, explain_excess(used_mb, size.memory_mb)),
            Ending::NotStarted(reason) => (exit_status::NOT_STARTED, format!("It could not start: {reason}")),
        };
        node.table.lock().end(ContainerStatus { id, exit_status, diagnostics });
        node.changed.notify_one();
        folder::delete(&paths.work);
        node.localizer.trim();
    })
    .await;
}

async fn run(
    node: &Node,
    grant: Grant,
    launch: LaunchContext,
    paths: &Arc<ContainerPaths>,
    stopped: oneshot::Receiver<i32>,
) -> io::Result<Ending> {
    let mut stopped = std::pin::pin!(async { stopped.await.unwrap_or(exit_status::ABORTED) });
    let fetches = launch.resources.values().map(|resource| node.localizer.lease(&grant, resource));
    let leases = tokio::select! {
        leases = try_join_all(fetches) => Arc::new(leases?),
        status = &mut stopped => return Ok(Ending::Stopped(status)),
    };
    let environment = Environment::new(node, &grant, paths, &launch.environment);
    let script = script::script(&environment.exported, &launch.command, &paths.logs.to_string_lossy());
    let polices_itself = launch.environment.contains_key(env::POLICES_ITSELF);
    let (for_layout, links) = (paths.clone(), leases.clone());
    let [stdout, stderr] = spawn_blocking(move || lay_out(&for_layout, &launch, &links, &script)).await??;

    let mut process = Process::spawn(paths, environment.given, stdout, stderr).await?;
    let excess = memory::excess(process.group, grant.size.memory_mb, node.settings.memory_interval);
    let ending = tokio::select! {
        code = process.exit_code() => Ending::Exited(code?),
        status = stopped => Ending::Stopped(status),
        used_mb = excess, if node.settings.checks_memory && !polices_itself => Ending::OverMemory { used_mb },
    };
    if !matches!(ending, Ending::Exited(_)) {
        process.stop(node.settings.kill_delay).await;
    }
    Ok(ending)
}

/// Makes a container's folders and their content. Returns its standard output and error.
fn lay_out(paths: &ContainerPaths, launch: &LaunchContext, leases: &[Lease], script: &str) -> io::Result<[File; 2]> {
    let links = links(&paths.work, launch, leases)?;
    // Every folder comes before any link, so that nothing is ever made through a link.
    let folders = [paths.work.join("tmp"), paths.logs.clone()].into_iter().chain(paths.local_dirs.iter().cloned());
    folders.chain(links.keys().map(|link| link.with_file_name(""))).try_for_each(|path| folder::create(&path))?;
    create(&paths.tokens())?.write_all(&launch.credentials.encode())?;
    create(&paths.script())?.write_all(script.as_bytes())?;
    for (link, target) in &links {
        symlink(target, link).map_err(at(link))?;
    }
    Ok([create(&paths.logs.join("stdout"))?, create(&paths.logs.join("stderr"))?])
}

/// Each link, with what it leads to. A name such as `libjars/*` stands for a link to each file of a fetched folder.
fn links(work: &Path, launch: &LaunchContext, leases: &[Lease]) -> io::Result<BTreeMap<PathBuf, PathBuf>> {
    let mut links = BTreeMap::new();
    for (name, fetched) in launch.resources.keys().zip(leases.iter().map(Lease::path)) {
        if Path::new(name).ends_with("*") {
            for file in fs::read_dir(fetched).map_err(at(fetched))? {
                let file = file?;
                links.insert(work.join(file.file_name()), file.path());
            }
        } else {
            links.insert(work.join(name), fetched.to_owned());
        }
    }
    Ok(links)
}

/// Opened to append, since a command often redirects its own output to the same file.
fn create(path: &Path) -> io::Result<File> {
    OpenOptions::new().append(true).create(true).mode(0o600).open(path).map_err(at(path))
}

fn explain_exit(id: ContainerId, code: i32, logs: &Path) -> String {
    let mut diagnostics = format!("It exited with status {code}. `tusk logs -containerId {id}` shows its logs.");
    // Applications choose the name: distributed shell's master writes `AppMaster.stderr`.
    let files = fs::read_dir(logs).into_iter().flatten().flatten();
    for file in files.filter(|file| file.file_name().to_string_lossy().to_lowercase().contains("stderr")).take(4) {
        match tail(&file.path()) {
            Ok(text) if !text.is_empty() => {
                diagnostics += &format!("\nThe end of {}:\n{text}", file.file_name().display())
            }
            _ => {}
        }
    }
    diagnostics
}

fn explain_excess(used_mb: u64, limit_mb: u64) -> String {
    format!(
        "It used {used_mb} MB of memory, but was granted {limit_mb} MB.\n\
         hint: ask for more, as with mapreduce.map.memory.mb or spark.executor.memoryOverhead"
    )
}

fn explain_stop(status: i32) -> &'static str {
    match status {
        exit_status::STOPPED_BY_MASTER => "Container killed by the ApplicationMaster.",
        _ => "It was stopped by the cluster.",
    }
}

fn tail(path: &Path) -> io::Result<String> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(STDERR_TAIL_BYTES)))?;
    file.take(STDERR_TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).trim_end().to_owned())
}

//! Measures a NameNode that has many generated files and 1,000 simulated DataNodes. The NameNode is the real one, in
//! a process of its own, and everything reaches it over RPC. Each line of output is `figure: value`.

mod callers;
mod datanodes;
mod namenode;

use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use futures_util::FutureExt;
use tokio::runtime::{Builder, Runtime};
use tokio::time::sleep;
use tusk_daemon::Disk;
use tusk_namenode::Generated;
use tusk_protocol::proto::hdfs::{DeleteRequestProto, SaveNamespaceRequestProto};

use self::callers::Callers;
use self::datanodes::DataNodes;
use self::namenode::Process;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// So that the DataNodes, which run on the main thread, do not hold the callers up.
static CALLERS: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("a thread can start"));
const DATANODES_NICENESS: i32 = 10;
/// Long enough for the allocator to give back what the reports took.
const QUIET_SPELL: Duration = Duration::from_secs(15);
const USAGE: &str = "usage: scale load|stress NEW-FOLDER FILES NAME-BYTES";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["serve", folder] => namenode::serve(folder.as_ref()),
        ["format", folder, files, name_bytes] => {
            let files = generated(files, name_bytes)?;
            Ok(tusk_namenode::format_generated(&namenode::config(folder.as_ref()), &Disk::default(), files)?)
        }
        [last_stage @ ("load" | "stress"), folder, files, name_bytes] => {
            let generated = generated(files, name_bytes)?;
            fs::create_dir(folder).with_context(|| format!("cannot create {folder}"))?;
            // In a process of its own, which gives back all its memory.
            let format = namenode::this_program()?.args(["format", folder, files, name_bytes]).status().await?;
            let measured =
                if format.success() { measure(last_stage, folder.as_ref(), generated).await } else { Ok(()) };
            fs::remove_dir_all(folder)?;
            ensure!(format.success(), "generating the files ended with {format}");
            measured
        }
        _ => bail!(USAGE),
    }
}

fn generated(files: &str, name_bytes: &str) -> Result<Generated> {
    let (files, name_bytes) = (files.parse::<u64>().context(USAGE)?, name_bytes.parse().context(USAGE)?);
    ensure!(files > 0 && files.is_multiple_of(1000), "FILES must be a multiple of 1000");
    ensure!((10..=255).contains(&name_bytes), "NAME-BYTES must be from 10 to 255");
    Ok(Generated { files, name_bytes })
}

async fn measure(last_stage: &str, folder: &Path, files: Generated) -> Result<()> {
    let start = Instant::now();
    let namenode = Process::start(folder).await?;
    println!("ns per file to load: {:.0}", start.elapsed().as_nanos() as f64 / files.files as f64);
    if last_stage == "load" {
        return namenode.stop().await;
    }

    println!(
        "resident bytes per file, before any report: {:.1}",
        namenode.memory_bytes("VmRSS")? as f64 / files.files as f64
    );
    let nodes = DataNodes::register(&namenode, files).await?;
    nodes.report().await?;
    callers::mkdirs(&namenode.client(Generated::OWNER), "/first".into()).await?;
    println!(
        "seconds from the start until every report is in and a write is done: {:.1}",
        start.elapsed().as_secs_f64()
    );
    callers::check_health(&namenode, files.files).await?;
    stress(&namenode, &nodes, files).await?;
    println!("GiB resident at the peak: {:.2}", namenode.memory_bytes("VmHWM")? as f64 / f64::from(1 << 30));
    drop(nodes);
    namenode.stop().await
}

async fn stress(namenode: &Process, nodes: &DataNodes, files: Generated) -> Result<()> {
    let (operator, owner) = (namenode.client(&tusk_config::account_name()), namenode.client(Generated::OWNER));
    let checkpoint = async || anyhow::Ok(operator.call(&SaveNamespaceRequestProto::default()).await.map(drop)?);
    let delete = async |part| {
        let request = DeleteRequestProto { src: files.part_path(part), recursive: true };
        ensure!(owner.call(&request).await?.result, "{} is missing", request.src);
        nodes.have_deleted((part + 1) * files.files / Generated::PARTS).await
    };
    let all = async { tokio::try_join!(checkpoint(), nodes.report(), delete(1)).map(drop) };

    let callers = Callers::new(namenode, CALLERS.handle(), files, 2);
    // Real DataNodes would have cores of their own. The callers' thread has been started, and keeps its priority.
    rustix::process::nice(DATANODES_NICENESS)?;
    callers.time("a quiet spell", sleep(QUIET_SPELL).map(Ok)).await?;
    println!("resident bytes per file: {:.1}", namenode.memory_bytes("VmRSS")? as f64 / files.files as f64);
    callers.time("a checkpoint", checkpoint()).await?;
    callers.time("a storm of reports", nodes.report()).await?;
    callers.time("the delete of a tenth", delete(0)).await?;
    callers.time("all three at once", all).await?;
    callers::check_health(namenode, files.files - 2 * files.files / Generated::PARTS).await
}

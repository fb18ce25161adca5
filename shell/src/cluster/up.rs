//! `tusk up`: every role of a cluster in one process, but for the NameNodes of a group.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use tusk_client::FileSystem;
use tusk_config::{Config, account_name, user_name};
use tusk_daemon::pages::Owner;
use tusk_datanode::DataNode;
use tusk_protocol::proto::hdfs::{SafeModeActionProto, SetSafeModeRequestProto};

use super::detach::{self, PidFile};
use super::home::{Home, Location, MAX_WORKERS, Shape};
use super::running::server_process;
use super::serve::{Bound, Role};
use super::{Definitions, addresses, disk, group};
use crate::text::shell_word;

/// Once every DataNode has reported, safe mode ends at once or not by itself.
const SAFE_MODE_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Args)]
pub struct Up {
    #[command(flatten)]
    location: Location,
    /// How many workers, each a DataNode and a NodeManager [default: as last time, at first 1]
    #[arg(long, value_name = "N")]
    workers: Option<u16>,
    /// How many racks to deal them into [default: as last time, at first 1]
    #[arg(long, value_name = "R")]
    racks: Option<u16>,
    /// How many NameNodes; three or more outlive the loss of one [default: as last time, at first 1]
    #[arg(long, value_name = "N")]
    namenodes: Option<u16>,
    /// Take any free ports, not Hadoop's usual ones
    #[arg(long)]
    free_ports: bool,
    /// Go on in the background once the cluster takes writes and jobs
    #[arg(long)]
    detach: bool,
    #[command(flatten)]
    settings: Definitions,
}

impl Up {
    pub fn run(self) -> Result<ExitCode> {
        let home = Home::new(&self.location)?;
        PidFile::refuse_if_running(&home)?;
        if self.detach && !detach::is_background()? {
            return detach::start_background();
        }
        let before = home.stored_config()?;
        let mut config = before.clone();
        Shape::change(&mut config, self.workers, self.racks);
        config = self.settings.apply(config)?;
        home.complete(&mut config, &before)?;
        self.namenodes.map(|count| group::grow(&mut config, count)).transpose()?;
        if self.free_ports {
            addresses::free_ports(&mut config)?;
        }
        let formatted =
            group::member_configs(&config)?.iter().map(tusk_namenode::is_formatted).collect::<Result<Vec<_>, _>>()?;
        let (shape, is_new) = (Shape::of(&config)?, !formatted.contains(&true));
        refuse_to_lose_blocks(&config, shape, is_new)?;
        let [masters, workers] = bind(&home, &mut config, shape)?;

        // Nothing was changed up to here.
        let _pid_file = PidFile::create(&home)?;
        home.save(&disk(), &config, &before)?;
        if is_new {
            tusk_namenode::format(&group::member_configs(&config)?[0], &disk())?;
        }
        server_process(async |running| {
            if let Some(service) = config.own_nameservice()? {
                group::start(running, &home, &config, &service).await?;
            }
            // In turn, so that no worker finds its master missing and has to wait to try again.
            for servers in [masters, workers] {
                servers.into_iter().for_each(|(server, config)| server.start(running, &config));
                running.all_ready().await?;
            }
            running.meanwhile(open_for_writes(&config)).await?;
            self.announce(&home, &config, shape)?;
            if self.detach {
                detach::release_terminal(&home)?;
            }
            running.until_stopped().await
        })
    }

    /// Standard output gets only what a shell can `eval`.
    fn announce(&self, home: &Home, config: &Config, Shape { workers, racks }: Shape) -> Result<()> {
        let count = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let (workers, racks, namenode) = (count(workers, "worker"), count(racks, "rack"), config.own_authority()?);
        let group = config
            .own_nameservice()?
            .map(|it| count(it.members.len() as u16, "NameNode") + " and ")
            .unwrap_or_default();
        eprintln!(
            "tusk is up at hdfs://{namenode}, with {group}{workers} in {racks}. Its data is in {}.",
            home.dir.display()
        );
        eprintln!("Look at it on http://{}", Owner::NameNode.addresses(config)?[0]);
        if self.detach {
            let dir = self.location.dir.as_ref().map(|_| format!(" --dir {}", shell_word(&home.dir.to_string_lossy())));
            eprintln!("Stop it with `tusk down{}`.", dir.unwrap_or_default());
        }
        if self.location.dir.is_some() || std::env::var_os("HADOOP_CONF_DIR").is_some() {
            eprintln!("Point tusk's commands and other clients at it with:");
        } else {
            eprintln!("Try `tusk dfs -ls /`. Point other clients at it with:");
        }
        println!("export HADOOP_CONF_DIR={}", shell_word(&home.conf_dir().to_string_lossy()));
        Ok(())
    }
}

fn refuse_to_lose_blocks(config: &Config, shape: Shape, is_new: bool) -> Result<()> {
    let mut holders = Vec::new();
    for worker in 1..=MAX_WORKERS {
        let worker_config = addresses::worker_config(config, worker)?;
        match DataNode::is_formatted(&worker_config)? {
            false if worker > shape.workers => break,
            true if is_new => bail!(
                "worker {worker} has the blocks of a filesystem whose NameNode folder is gone\n\
                 hint: restore that with `tusk format --restore IMAGE`, or choose a new folder with --dir"
            ),
            _ if worker > shape.workers && DataNode::holds_blocks(&worker_config)? => holders.push(worker),
            _ => {}
        }
    }
    match holders.last() {
        Some(last) => bail!("worker {last} holds blocks, so it cannot be dropped\nhint: give --workers {last} or more"),
        None => Ok(()),
    }
}

/// Takes every port, and notes them in `config`. Returns the masters and the workers, each with its settings.
fn bind(home: &Home, config: &mut Config, shape: Shape) -> Result<[Vec<(Bound, Config)>; 2]> {
    let bind_all = |roles: &[Role], mut config: Config| -> Result<Vec<_>> {
        let servers: Vec<_> = roles.iter().map(|role| role.bind(&mut config)).collect::<Result<_>>()?;
        Ok(servers.into_iter().map(|server| (server, config.clone())).collect())
    };
    let (unsaved, mut roles) =
        (home.before_save(config)?, vec![Role::NameNode, Role::ResourceManager, Role::HistoryServer]);
    if config.own_nameservice()?.is_some() {
        // Only as a trial: their own processes take these ports.
        roles.retain(|role| *role != Role::NameNode);
        group::member_configs(&unsaved)?
            .into_iter()
            .try_for_each(|member| bind_all(&[Role::NameNode], member).map(drop))?;
    }
    let masters = bind_all(&roles, unsaved)?;
    let mut workers = Vec::new();
    for worker in 1..=shape.workers {
        workers
            .extend(bind_all(&[Role::DataNode, Role::NodeManager], addresses::worker_config(&masters[0].1, worker)?)?);
    }
    addresses::note_addresses(config, &masters[0].1, &workers[0].1)?;
    Ok([masters.into_iter().map(|(server, _)| (server, config.clone())).collect(), workers])
}

async fn open_for_writes(config: &Config) -> Result<()> {
    let fs = FileSystem::as_user(config, &account_name())?;
    let root = fs.resolve("/")?;
    let (hdfs, deadline) = (fs.hdfs(&root)?, tokio::time::Instant::now() + SAFE_MODE_PATIENCE);
    let ask = SetSafeModeRequestProto { action: SafeModeActionProto::SafemodeGet.into(), checked: Some(true) };
    while hdfs.call(&ask).await?.result {
        if tokio::time::Instant::now() > deadline {
            eprintln!("The NameNode stays in safe mode and takes no writes. `tusk dfsadmin -report` shows why.");
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    if fs.list(&root).await?.is_empty() {
        let user = user_name();
        let home = FileSystem::as_user(config, &user)?.home(&root);
        fs.mkdirs(&home).await?;
        if user != fs.user() {
            fs.set_owner(&home, Some(&user), None).await?;
        }
    }
    Ok(())
}

//! The NameNodes of `tusk up --namenodes 3`. Each is a process of its own, so that it can be killed to see a failover.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process, set_parent_process_death_signal};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;
use tokio::time::sleep;
use tusk_client::hdfs::group::survey;
use tusk_config::keys::{DEFAULT_FS, NAMENODE_HTTP_ADDRESS, NAMENODE_ID, NAMENODE_RPC_ADDRESS};
use tusk_config::{Config, HostPort, Nameservice, account_name};
use tusk_daemon::{CancellationToken, Ready};
use tusk_namenode::keys::NAME_DIRS;

use super::home::Home;
use super::running::{Rank, Running};

const SERVICE: &str = "tusk";
pub const MAX_NAMENODES: u16 = 9;
const PAUSE_BEFORE_RESTART: Duration = Duration::from_secs(3);

/// The settings of each NameNode, or just of the one.
pub fn member_configs(config: &Config) -> Result<Vec<Config>> {
    let Some(service) = config.own_nameservice()? else { return Ok(vec![config.clone()]) };
    let own = |name| {
        let mut config = config.clone();
        config.set(&NAMENODE_ID, name);
        config
    };
    Ok(service.members.into_iter().map(|member| own(member.name)).collect())
}

/// Adds members until there are `count`. The first keeps the ports and the folders of the lone NameNode.
pub fn grow(config: &mut Config, count: u16) -> Result<()> {
    let service = config.own_nameservice()?;
    let known = service.as_ref().map_or(1, |service| service.members.len() as u16);
    if count == 2 || !(1..=MAX_NAMENODES).contains(&count) {
        bail!(
            "a cluster has one NameNode or from 3 to {MAX_NAMENODES}, not {count}\nhint: three outlive the loss of one"
        );
    }
    if count < known {
        bail!("this cluster has {known} NameNodes, and `tusk up` drops none\nhint: choose a new folder with --dir");
    }
    if count == known {
        return Ok(());
    }
    let (name, mut names, first, first_new) = match service {
        Some(Nameservice { name, members }) => {
            let first = [members[0].rpc_address.clone(), members[0].http_address.clone()];
            (name, Vec::from_iter(members.into_iter().map(|member| member.name)), first, known)
        }
        None => (SERVICE.into(), Vec::new(), [config.namenode_address()?, config.get(&NAMENODE_HTTP_ADDRESS)?], 0),
    };
    for number in first_new..count {
        let member = format!("nn{}", number + 1);
        for (key, first) in [&NAMENODE_RPC_ADDRESS, &NAMENODE_HTTP_ADDRESS].into_iter().zip(&first) {
            config.set(format!("{key}.{name}.{member}"), HostPort::new(&first.host, first.port.saturating_add(number)));
        }
        let dirs = format!("{NAME_DIRS}.{name}.{member}");
        if number > 0 && !config.is_set(&dirs) {
            config.set(dirs, format!("file://${{hadoop.tmp.dir}}/dfs/name-{member}"));
        }
        names.push(member);
    }
    config.set(Nameservice::list_key(&name), names.join(","));
    config.set(&DEFAULT_FS, format!("hdfs://{name}"));
    let mut services = Vec::from_iter(config.lookup("dfs.nameservices")?.filter(|listed| !listed.trim().is_empty()));
    if !services.iter().flat_map(|listed| listed.split(',')).any(|listed| listed.trim() == name) {
        services.push(name.clone());
    }
    config.set("dfs.nameservices", services.join(","));
    // Apache's clients need telling how to look for the leader.
    let provider = "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider";
    config.set(format!("dfs.client.failover.proxy.provider.{name}"), provider);
    config.set("dfs.client.failover.sleep.base.millis", 20);
    Ok(())
}

/// Returns once there is a leader and every member has its vote.
pub async fn start(running: &mut Running, home: &Home, config: &Config, service: &Nameservice) -> Result<()> {
    for member in &service.members {
        let (home, name) = (home.clone(), member.name.clone());
        running.spawn(Rank::Master, move |shutdown, ready| keep_running(home, name, shutdown, ready));
    }
    running.all_ready().await?;
    let settled = async {
        loop {
            let members = survey(config, &account_name(), false).await?;
            let statuses = Vec::from_iter(members.iter().flat_map(|member| &member.status).filter(|it| it.votes));
            if statuses.len() >= service.members.len() && statuses.iter().any(|status| status.is_active) {
                return Ok(());
            }
            sleep(Duration::from_millis(5)).await;
        }
    };
    running.meanwhile(settled).await
}

/// Starts a member again if it ends, unless it never got going.
async fn keep_running(home: Home, name: String, shutdown: CancellationToken, ready: Ready) -> Result<()> {
    let pid_file = home.dir.join(format!("{name}.pid"));
    let mut has_served = false;
    while !shutdown.is_cancelled() {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["serve", "namenode", &format!("-D{NAMENODE_ID}={name}")]).env("HADOOP_CONF_DIR", home.conf_dir());
        // In a group of its own, so that Ctrl-C stops it only after the workers.
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).kill_on_drop(true);
        // SAFETY: this is one system call, which takes no lock and allocates nothing.
        unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
        let mut child = command.spawn()?;
        let pid = child.id().and_then(|id| Pid::from_raw(id as i32)).context("a new process has an id")?;
        std::fs::write(&pid_file, format!("{}\n", pid.as_raw_nonzero()))?;
        let mut output = BufReader::new(child.stdout.take().context("it is piped")?).lines();
        let mut log = BufReader::new(child.stderr.take().context("it is piped")?).lines();
        let mut is_stopping = false;
        loop {
            tokio::select! {
                Ok(Some(_)) = output.next_line() => {
                    has_served = true;
                    ready.signal();
                }
                line = log.next_line() => match line? {
                    Some(line) => eprintln!("{name}: {line}"),
                    None => break,
                },
                () = shutdown.cancelled(), if !is_stopping => {
                    is_stopping = true;
                    kill_process(pid, Signal::TERM)?;
                }
            }
        }
        let status = child.wait().await?;
        std::fs::remove_file(&pid_file)?;
        if !shutdown.is_cancelled() {
            if !has_served {
                bail!("{name} did not start");
            }
            eprintln!("{name} ended ({status}), and starts again in {PAUSE_BEFORE_RESTART:?}.");
            shutdown.run_until_cancelled(sleep(PAUSE_BEFORE_RESTART)).await;
        }
    }
    Ok(())
}

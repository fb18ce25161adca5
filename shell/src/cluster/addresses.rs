//! Where each server of `tusk up` listens, and what each worker has of the machine.

use std::net::TcpListener;
use std::path::Path;

use anyhow::{Context, Result};
use tusk_config::keys::{self as common_keys, NAMENODE_HTTP_ADDRESS, NAMENODE_RPC_ADDRESS};
use tusk_config::{Config, HostPort, Key, Nameservice};
use tusk_datanode::keys as datanode_keys;
use tusk_yarn::keys as yarn_keys;

use super::home::WORKERS;

tusk_config::keys! {
    /// Whether the workers after the first take any free ports, not the first one's.
    FREE_PORTS: bool = "tusk.up.free-ports", default "false";
}

/// What a Java master and its tasks need to fit on one worker, however many share the machine.
const MIN_WORKER_MB: u64 = 4096;

static MASTER_ADDRESSES: [&Key<HostPort>; 8] = [
    &NAMENODE_HTTP_ADDRESS,
    &yarn_keys::RESOURCE_MANAGER_ADDRESS,
    &yarn_keys::SCHEDULER_ADDRESS,
    &yarn_keys::TRACKER_ADDRESS,
    &yarn_keys::ADMIN_ADDRESS,
    &yarn_keys::RESOURCE_MANAGER_WEB_ADDRESS,
    &yarn_keys::HISTORY_ADDRESS,
    &yarn_keys::HISTORY_RPC_ADDRESS,
];
static WORKER_ADDRESSES: [&Key<HostPort>; 3] =
    [&datanode_keys::ADDRESS, &datanode_keys::IPC_ADDRESS, &datanode_keys::HTTP_ADDRESS];

/// Has every server take whatever port is free.
pub fn free_ports(config: &mut Config) -> Result<()> {
    config.set(&FREE_PORTS, true);
    if let Some(service) = config.own_nameservice()? {
        free_group_ports(config, &service)?;
    } else {
        let any_port = HostPort { port: 0, ..config.namenode_address()? };
        config.set(&common_keys::DEFAULT_FS, format!("hdfs://{any_port}"));
        if config.is_set(&NAMENODE_RPC_ADDRESS) {
            config.set(&NAMENODE_RPC_ADDRESS, any_port);
        }
    }
    config.set(&yarn_keys::SHUFFLE_PORT, 0);
    for key in MASTER_ADDRESSES.iter().chain(&WORKER_ADDRESSES) {
        config.set(key, HostPort { port: 0, ..config.get(key)? });
    }
    Ok(())
}

/// Gives each member ports that are free now. They are below the system's own range, so no connection takes one.
fn free_group_ports(config: &mut Config, service: &Nameservice) -> Result<()> {
    let mut taken = Vec::new();
    for member in &service.members {
        for (key, address) in
            [(&NAMENODE_RPC_ADDRESS, &member.rpc_address), (&NAMENODE_HTTP_ADDRESS, &member.http_address)]
        {
            let bind = |_| TcpListener::bind((address.host.as_str(), fastrand::u16(10_000..20_000))).ok();
            let socket = (0..100).find_map(bind).with_context(|| format!("{} has no free port", address.host))?;
            let free = HostPort::new(&address.host, socket.local_addr()?.port());
            config.set(format!("{key}.{}.{}", service.name, member.name), free);
            taken.push(socket);
        }
    }
    Ok(())
}

/// Copies the addresses that the masters and the first worker took, for clients and for the next run.
pub fn note_addresses(config: &mut Config, masters: &Config, first_worker: &Config) -> Result<()> {
    // An RPC address of its own would win over a later change of `fs.defaultFS`.
    if config.is_set(&NAMENODE_RPC_ADDRESS) {
        config.set(&NAMENODE_RPC_ADDRESS, masters.namenode_address()?);
    }
    config.set(&common_keys::DEFAULT_FS, masters.get(&common_keys::DEFAULT_FS)?);
    config.set(&yarn_keys::SHUFFLE_PORT, first_worker.get(&yarn_keys::SHUFFLE_PORT)?);
    for (keys, bound) in [(&MASTER_ADDRESSES[..], masters), (&WORKER_ADDRESSES, first_worker)] {
        keys.iter().try_for_each(|key| bound.get(key).map(|address| config.set(key, address)))?;
    }
    Ok(())
}

/// The settings of one worker, counted from 1: its own address, its own folders, and its share of the machine.
pub fn worker_config(cluster: &Config, worker: u16) -> Result<Config> {
    let mut config = cluster.clone();
    if worker > 1 {
        let host = format!("127.0.0.{worker}");
        let keeps_ports = !cluster.get(&FREE_PORTS)?;
        for key in WORKER_ADDRESSES {
            config.set(key, HostPort::new(&host, if keeps_ports { cluster.get(key)?.port } else { 0 }));
        }
        config.extend((!keeps_ports).then_some((&yarn_keys::SHUFFLE_PORT, 0)));
        config.set(&yarn_keys::NODE_ADDRESS, HostPort::new(&host, 0));
        config.extend([(datanode_keys::HOSTNAME.name, &host), (common_keys::NODE_MANAGER_HOST.name, &host)]);
    }
    let own = |dir: &Path| dir.join(format!("worker{worker}")).display().to_string();
    let data_dirs = cluster.get(&datanode_keys::DATA_DIRS)?;
    config.set(&datanode_keys::DATA_DIRS, Vec::from_iter(data_dirs.iter().map(|dir| own(dir.as_ref()))).join(","));
    for key in [&yarn_keys::LOCAL_DIRS, &yarn_keys::LOG_DIRS] {
        config.set(key, Vec::from_iter(cluster.get(key)?.iter().map(|dir| own(dir))).join(","));
    }

    let (machine, workers) = (tusk_yarn::machine_resources(), u64::from(cluster.get(&WORKERS)?));
    let memory_mb = (machine.memory_mb / workers).max(MIN_WORKER_MB.min(machine.memory_mb));
    let shares =
        [(&yarn_keys::NODE_MEMORY_MB, memory_mb), (&yarn_keys::NODE_VCORES, (machine.vcores / workers).max(1))];
    config.extend(shares.into_iter().filter(|(key, _)| !cluster.is_set(key)));
    Ok(config)
}

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tokio_util::task::TaskTracker;
use tusk_config::{Config, Key};
use tusk_daemon::{Listener, Secret};
use tusk_protocol::Latency;
use tusk_protocol::proto::hdfs::DatanodeIdProto;
use tusk_protocol::proto::tusk::Usage;

use crate::settings::Settings;
use crate::store::Store;
use crate::{Error, keys};

/// What all the parts of a running DataNode share.
pub struct Node {
    pub id: DatanodeIdProto,
    pub settings: Arc<Settings>,
    pub store: Arc<Store>,
    pub secret: Secret,
    /// The address that its own connections come from.
    pub source: Option<IpAddr>,
    pub runtime: tokio::runtime::Handle,
    /// Counts the threads that serve connections or send copies.
    pub threads: TaskTracker,
    pub counters: Counters,
}

#[derive(Default)]
pub struct Counters {
    pub bytes_read: AtomicU64,
    /// Of those, the bytes that went to another address than this node's.
    pub remote_bytes_read: AtomicU64,
    pub bytes_written: AtomicU64,
    pub reads: Latency,
    pub writes: Latency,
}

impl Counters {
    pub fn count_read(&self, bytes: u64, is_local: bool) {
        self.bytes_read.fetch_add(bytes, Relaxed);
        self.remote_bytes_read.fetch_add(if is_local { 0 } else { bytes }, Relaxed);
    }
}

impl Node {
    pub fn new(
        id: DatanodeIdProto,
        settings: Arc<Settings>,
        store: Arc<Store>,
        secret: Secret,
        source: Option<IpAddr>,
    ) -> Self {
        let (runtime, threads) = (tokio::runtime::Handle::current(), TaskTracker::new());
        Self { id, settings, store, secret, source, runtime, threads, counters: Counters::default() }
    }

    pub fn usage(&self) -> Usage {
        Usage { transfers: self.threads.len() as u32, ..self.store.usage() }
    }

    /// Runs a transfer on a thread of its own. The runtime's pool is for short work, and far smaller.
    pub fn spawn(self: &Arc<Self>, work: impl FnOnce(&Self) + Send + 'static) {
        let (node, running) = (self.clone(), self.threads.token());
        let thread = std::thread::Builder::new().name("transfer".into()).spawn(move || {
            work(&node);
            // In this order, so that a stop that waits for the threads finds the volumes unlocked.
            drop((node, running));
        });
        if let Err(error) = thread {
            tracing::warn!(%error, "cannot start a thread for a transfer");
        }
    }
}

/// How others reach this node, which need not be where it listens.
pub async fn advertised_id(
    config: &Config,
    store: &Store,
    [data, ipc, http]: [&Listener; 3],
) -> Result<DatanodeIdProto, Error> {
    let host_name = match config.get_opt(&keys::HOSTNAME)? {
        Some(name) => name,
        None if data.local_addr().ip().is_unspecified() => {
            nix::unistd::gethostname().unwrap_or_default().to_string_lossy().into_owned()
        }
        None => data.address().host.clone(),
    };
    let addresses = tokio::net::lookup_host((host_name.as_str(), 0)).await.ok();
    let address = addresses.and_then(|addresses| addresses.min_by_key(|address| address.is_ipv6()));
    let ip =
        address.ok_or_else(|| config.invalid(&keys::HOSTNAME, format!("a name that resolves, unlike {host_name}")))?;
    let port = |key: &Key<u16>, listener: &Listener| {
        config.get_opt(key).map(|port| u32::from(port.unwrap_or(listener.address().port)))
    };
    Ok(DatanodeIdProto {
        ip_addr: ip.ip().to_string(),
        host_name,
        datanode_uuid: store.identity().node_uuid.clone(),
        xfer_port: port(&keys::ADVERTISED_PORT, data)?,
        info_port: port(&keys::ADVERTISED_HTTP_PORT, http)?,
        ipc_port: port(&keys::ADVERTISED_IPC_PORT, ipc)?,
        info_secure_port: None,
    })
}

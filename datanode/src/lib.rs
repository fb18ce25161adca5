//! The DataNode: keeps checksummed replicas on its volumes, and does with them what clients and the NameNode say.
//!
//! Each data connection has a thread of its own and blocks freely. The async side only talks to the NameNode.

mod error;
mod http;
pub mod keys;
mod namenodes;
mod node;
mod readers;
mod recovery;
mod session;
mod settings;
mod store;
mod transfer;
mod upkeep;

use std::sync::Arc;
use std::time::Duration;

use tusk_config::Config;
use tusk_daemon::monitor::Monitor;
use tusk_daemon::{Context, Listener, Secret, Server, serve_http, serve_rpc};

pub use error::Error;
use namenodes::NameNodes;
use node::Node;
use settings::Settings;
#[doc(hidden)]
pub use settings::data_dirs;
use store::Store;
pub use store::salvageable_len;

/// How long a stop waits for transfers to notice it. Only a hung disk takes that long.
const STOP_TIME: Duration = Duration::from_secs(5);

pub struct DataNode {
    data: Listener,
    ipc: Listener,
    http: Listener,
}

impl DataNode {
    /// Whether the folders in `config` belong to a filesystem already.
    pub fn is_formatted(config: &Config) -> Result<bool, Error> {
        Ok(store::identity(&Settings::new(config)?)?.is_some())
    }

    /// Whether there is a replica in the folders in `config`.
    pub fn holds_blocks(config: &Config) -> Result<bool, Error> {
        Ok(Settings::new(config)?.data_dirs.iter().any(|dir| store::holds_replica(dir)))
    }
}

impl Server for DataNode {
    type Error = Error;

    fn bind(config: &mut Config) -> Result<Self, Error> {
        Self::is_formatted(config)?;
        Ok(Self {
            data: Listener::bind(config, &keys::ADDRESS, None)?,
            ipc: Listener::bind(config, &keys::IPC_ADDRESS, None)?,
            http: Listener::bind(config, &keys::HTTP_ADDRESS, None)?,
        })
    }

    async fn run(self, Context { config, disk, shutdown, ready }: Context) -> Result<(), Error> {
        let (settings, secret) = (Arc::new(Settings::new(&config)?), Secret::load(&config)?);
        let source = Some(self.data.local_addr().ip()).filter(|ip| !ip.is_unspecified());
        let namenodes = NameNodes::new(config.namenode_addresses()?, &secret, source);
        let Some(filesystem) = shutdown.run_until_cancelled(namenodes.identify()).await else { return Ok(()) };
        let store = blocking({
            let (settings, filesystem) = (settings.clone(), filesystem?);
            move || Store::open(&disk, settings, filesystem)
        })
        .await?;
        let id = node::advertised_id(&config, &store, [&self.data, &self.ipc, &self.http]).await?;
        let node = Arc::new(Node::new(id, settings, store, secret, source));

        let (watched, service) = (Arc::new(http::Watched { node: node.clone(), namenodes }), recovery::service(&node));
        let web = Monitor::new(watched.clone()).with_calls(&self.ipc, &service).beside(http::routes(&config, source)?);
        let stop = shutdown.child_token();
        let work = async {
            let _stop_serving = stop.drop_guard_ref();
            tokio::select! {
                error = watched.namenodes.serve(&node, &ready) => Err(error),
                () = upkeep::run(&node) => Ok(()),
                () = stop.cancelled() => Ok(()),
            }
        };
        let (outcome, ..) = tokio::join!(
            work,
            transfer::serve(self.data, &node, stop.clone()),
            serve_rpc(self.ipc, service, stop.clone()),
            serve_http(self.http, web, stop.clone()),
        );
        node.threads.close();
        if tokio::time::timeout(STOP_TIME, node.threads.wait()).await.is_err() {
            tracing::warn!("stopping while a transfer is stuck on a disk");
        }
        outcome
    }
}

/// Runs disk work off the async runtime.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is going away, and this task with it.
        Err(_) => std::future::pending().await,
    }
}

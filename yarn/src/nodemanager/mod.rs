//! The NodeManager: runs containers as processes, and serves the map outputs that they leave.
//!
//! It keeps nothing across a restart, since its containers die with it.

mod container;
mod environment;
mod heartbeat;
mod layout;
mod localizer;
mod logs;
mod memory;
mod metrics;
mod process;
mod rest;
mod script;
mod service;
mod settings;
mod shuffle;
mod table;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::task::spawn_blocking;
use tokio_util::task::TaskTracker;
use tusk_config::{Config, HostPort};
use tusk_daemon::monitor::Monitor;
use tusk_daemon::{CancellationToken, Context, Listener, Secret, Server, serve_http, serve_rpc};
use tusk_protocol::rpc::Client;
use tusk_protocol::yarn::{ApplicationId, NodeId, exit_status};

use self::layout::Layout;
use self::localizer::Localizer;
use self::logs::Gatherer;
use self::settings::Settings;
pub use self::settings::machine_resources;
use self::table::Table;
use crate::tokens::Tokens;
use crate::{Error, keys, tracker};

const LOG_SWEEP_INTERVAL: Duration = Duration::from_secs(600);

pub struct NodeManager {
    masters: Listener,
    reducers: Listener,
    settings: Settings,
}

/// What a NodeManager's parts share.
struct Node {
    id: NodeId,
    shuffle_port: u16,
    settings: Settings,
    tokens: Tokens,
    layout: Layout,
    localizer: Localizer,
    gatherer: Option<Gatherer>,
    table: Mutex<Table>,
    /// Whether the ResourceManager answered the last call.
    is_in_touch: AtomicBool,
    /// Notified when the ResourceManager should hear of a change at once.
    changed: Notify,
    /// The clean-ups of applications, which a shutdown waits for.
    clean_ups: TaskTracker,
    stop: CancellationToken,
}

impl Server for NodeManager {
    type Error = Error;

    fn bind(config: &mut Config) -> Result<Self, Error> {
        let settings = Settings::new(config)?;
        let masters = Listener::bind(config, &keys::NODE_ADDRESS, Some(&keys::NODE_BIND_HOST))?;
        let shuffle_address = HostPort::new(masters.local_addr().ip().to_string(), config.get(&keys::SHUFFLE_PORT)?);
        let reducers = Listener::bind_at(config, keys::SHUFFLE_PORT.name, shuffle_address)?;
        config.set(&keys::SHUFFLE_PORT, reducers.address().port);
        Ok(Self { masters, reducers, settings })
    }

    async fn run(self, Context { config, shutdown, ready, .. }: Context) -> Result<(), Error> {
        let secret = Secret::load(&config)?;
        let layout = Layout::claim(&config)?;
        let stop = shutdown.child_token();
        let node = Arc::new(Node {
            id: NodeId::new(&self.masters.address().host, self.masters.address().port),
            shuffle_port: self.reducers.address().port,
            tokens: Tokens::new(secret.clone()),
            localizer: Localizer::new(&config, layout.cache_dirs())?,
            gatherer: self.settings.gathers_logs.then(|| Gatherer::new(&config)).transpose()?,
            layout,
            settings: self.settings,
            table: Mutex::default(),
            is_in_touch: AtomicBool::new(false),
            changed: Notify::new(),
            clean_ups: TaskTracker::new(),
            stop: stop.clone(),
        });
        // The ResourceManager finds this node's rack by the address that it calls from.
        let source = Some(self.masters.local_addr().ip()).filter(|ip| !ip.is_unspecified());
        let tracker = Client::new(config.get(&keys::TRACKER_ADDRESS)?, tracker::PROTOCOL, secret.identity());
        let tracker = tracker.with_source(source);

        let service = service::routes(&node);
        let monitor = Monitor::new(node.clone()).with_calls(&self.masters, &service);
        let web = shuffle::routes(&node).merge(logs::routes(&node)).merge(rest::routes(&node));
        let stay_in_touch = async {
            let refused = stop.run_until_cancelled(heartbeat::run(&node, &tracker, &ready)).await;
            stop.cancel();
            refused
        };
        let (refused, ..) = tokio::join!(
            stay_in_touch,
            serve_rpc(self.masters, service, stop.clone()),
            serve_http(self.reducers, monitor.beside(web), stop.clone()),
            stop.run_until_cancelled(node.clone().sweep()),
        );
        heartbeat::leave(&node, &tracker).await;
        let applications = node.table.lock().application_ids();
        applications.into_iter().for_each(|application| node.clean_up(application));
        node.clean_ups.close();
        node.clean_ups.wait().await;
        refused.map_or(Ok(()), Err)
    }
}

impl Node {
    /// Forgets an application, stops what is left of its containers, deletes its files, and gathers its logs.
    fn clean_up(self: &Arc<Self>, id: ApplicationId) {
        let Some(application) = self.table.lock().remove_application(id, exit_status::ABORTED) else { return };
        let node = self.clone();
        self.clean_ups.spawn(async move {
            application.tasks.close();
            application.tasks.wait().await;
            let (on_node, user) = (node.clone(), application.user.clone());
            let delete = move || {
                on_node.localizer.forget(id);
                on_node.layout.delete_application(&user, id);
            };
            let _ = spawn_blocking(delete).await;
            // At a shutdown the filesystem may be stopping too. The logs are served from here after the next start.
            if let Some(gatherer) = &node.gatherer {
                node.stop.run_until_cancelled(gatherer.gather(&node, &application.user, id)).await;
            }
        });
    }

    /// Deletes what earlier runs left, and logs as they expire.
    async fn sweep(self: Arc<Self>) {
        loop {
            let (node, active) = (self.clone(), self.table.lock().application_ids());
            let _ = spawn_blocking(move || node.layout.sweep(node.settings.log_retention, &active)).await;
            tokio::time::sleep(LOG_SWEEP_INTERVAL).await;
        }
    }
}

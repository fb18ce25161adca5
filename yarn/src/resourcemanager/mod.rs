//! The ResourceManager: its ports and a clock around one [`State`].

mod overview;
mod pages;
mod reload;
mod service;
mod settings;
mod state;
mod store;
mod web;

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::watch;
use tusk_config::Config;
use tusk_daemon::monitor::Monitor;
use tusk_daemon::{Context, Groups, Listener, Ready, Secret, Server, Topology, now_millis, serve_http, serve_rpc};
use tusk_protocol::rpc::Caller;
use tusk_protocol::yarn::ApplicationId;

use self::settings::Settings;
use self::state::{Now, State};
use self::store::Store;
use crate::queues::{Layout, User};
use crate::tokens::Tokens;
use crate::{Error, keys};

/// How often expiries and waits for locality are looked at. Everything else happens when its cause does.
const TICK: Duration = Duration::from_millis(100);

pub struct ResourceManager {
    submitters: Listener,
    masters: Listener,
    nodes: Listener,
    operators: Listener,
    web: Listener,
    settings: Settings,
    layout: Layout,
}

/// What the services share.
struct Shared {
    state: Mutex<State>,
    store: Store,
    /// Signalled once the store's applications are in `state`.
    recovered: Ready,
    cluster_timestamp: u64,
    topology: Topology,
    groups: Groups,
    settings: Settings,
    config: Config,
}

impl Server for ResourceManager {
    type Error = Error;

    fn bind(config: &mut Config) -> Result<Self, Error> {
        let (settings, layout) = (Settings::new(config)?, Layout::load(config)?);
        let mut bind = |key| Listener::bind(config, key, Some(&keys::RESOURCE_MANAGER_BIND_HOST));
        Ok(Self {
            submitters: bind(&keys::RESOURCE_MANAGER_ADDRESS)?,
            masters: bind(&keys::SCHEDULER_ADDRESS)?,
            nodes: bind(&keys::TRACKER_ADDRESS)?,
            operators: bind(&keys::ADMIN_ADDRESS)?,
            web: bind(&keys::RESOURCE_MANAGER_WEB_ADDRESS)?,
            settings,
            layout,
        })
    }

    async fn run(self, Context { config, shutdown, ready, .. }: Context) -> Result<(), Error> {
        let (secret, topology) = (Secret::load(&config)?, Topology::load(&config)?);
        let tokens = Tokens::new(secret.clone());
        let (store, stored) = Store::open(&config)?;
        let now = now();
        let shared = Arc::new(Shared {
            state: Mutex::new(State::new(now, self.settings, self.layout, tokens.clone())),
            store,
            recovered: Ready::default(),
            cluster_timestamp: now.unix_ms,
            topology,
            groups: Groups::load(&config)?,
            settings: self.settings,
            config,
        });
        let keep_time = async {
            let records = stored.await;
            shared.update(|state, now| state.recover(now, records));
            shared.recovered.signal();
            while shutdown.run_until_cancelled(tokio::time::sleep(TICK)).await.is_some() {
                shared.update(State::expire);
            }
        };
        let ports = [
            (self.submitters, service::for_submitters(&shared)),
            (self.masters, service::for_masters(&shared, tokens.master_auth())),
            (self.nodes, service::for_nodes(&shared, secret.auth())),
            (self.operators, service::for_operators(&shared)),
        ];
        let monitor =
            ports.iter().fold(Monitor::new(shared.clone()), |monitor, (port, calls)| monitor.with_calls(port, calls));
        let serve_web = async {
            shared.recovered.wait().await;
            serve_http(self.web, monitor.beside(web::routes(&shared)), shutdown.clone()).await;
        };
        ready.signal();
        tokio::join!(
            join_all(ports.map(|(port, service)| serve_rpc(port, service, shutdown.clone()))),
            serve_web,
            shutdown.run_until_cancelled(shared.follow_fair_file()),
            keep_time,
        );
        shared.store.close().await;
        Ok(())
    }
}

impl Shared {
    /// Changes the state, grants what that made possible, and queues what must be stored.
    fn update<T>(&self, change: impl FnOnce(&mut State, Now) -> T) -> T {
        let mut state = self.state.lock();
        let now = now();
        let outcome = change(&mut state, now);
        state.schedule(now);
        state.take_unsaved().for_each(|(id, record)| self.store.put(id, record));
        outcome
    }

    async fn user(&self, name: &str) -> User {
        User { name: name.into(), groups: self.groups.of(name).await }
    }

    /// Waits until the state would know of this application. A new one never waits for the store to be read.
    async fn recall(&self, id: ApplicationId) {
        if id.cluster_timestamp != self.cluster_timestamp {
            self.recovered.wait().await;
        }
    }

    /// Holds a call for up to a heartbeat interval, while `unchanged` gives a signal to wait on.
    async fn hold(&self, caller: &Caller, mut unchanged: impl FnMut(&State) -> Option<watch::Receiver<()>>) {
        let mut look = || unchanged(&self.state.lock());
        let changed = async {
            while let Some(mut signal) = look()
                && signal.changed().await.is_ok()
            {}
        };
        tokio::select! {
            _ = tokio::time::timeout(self.settings.heartbeat_interval, changed) => {}
            () = caller.hung_up() => {}
        }
    }
}

fn now() -> Now {
    Now { instant: Instant::now(), unix_ms: now_millis() }
}

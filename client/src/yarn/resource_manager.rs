//! One port of a ResourceManager, or of whichever is active among several of Apache's.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use tusk_config::{Config, ConfigError, HostPort, Key};
use tusk_protocol::rpc::{Call, Client, Identity, RpcError};

use super::{Error, keys};

const RETRY_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct ResourceManager {
    protocol: &'static str,
    /// There is at least one.
    servers: Arc<[Client]>,
    active: Arc<AtomicUsize>,
    patience: Duration,
}

impl ResourceManager {
    pub fn new(
        config: &Config,
        port: &Key<HostPort>,
        protocol: &'static str,
        identity: Identity,
    ) -> Result<Self, Error> {
        let connect = |address| Client::new(address, protocol, identity.clone());
        let servers = addresses(config, port)?.into_iter().map(connect).collect();
        Ok(Self { protocol, servers, active: Arc::default(), patience: config.get(&keys::CONNECT_PATIENCE)?.0 })
    }

    pub fn set_identity(&mut self, identity: Identity) {
        let connect = |server: &Client| Client::new(server.address().clone(), self.protocol, identity.clone());
        self.servers = self.servers.iter().map(connect).collect();
    }

    /// A standby does not listen, so the one that takes a connection is the active one.
    pub async fn call<C: Call>(&self, request: &C) -> Result<C::Reply, Error> {
        let first = self.active.load(Ordering::Relaxed);
        let mut index = first;
        loop {
            let outcome = self.servers[index].call(request).await;
            let Err(RpcError::Connect { address, source }) = outcome else {
                self.active.store(index, Ordering::Relaxed);
                return Ok(outcome?);
            };
            index = (index + 1) % self.servers.len();
            if index == first {
                return Err(Error::Unreachable { address, source });
            }
        }
    }

    /// Rides out a restart or a failover. Every call that this is used for may be repeated.
    pub async fn call_patiently<C: Call>(&self, request: &C) -> Result<C::Reply, Error> {
        let mut first_failure = None;
        loop {
            match self.call(request).await {
                Err(Error::Unreachable { .. } | Error::Rpc(RpcError::Broken { .. }))
                    if first_failure.get_or_insert_with(Instant::now).elapsed() < self.patience =>
                {
                    tokio::time::sleep(RETRY_INTERVAL).await;
                }
                outcome => return outcome,
            }
        }
    }
}

/// Each of several has settings of its own, whose names end with its id.
fn addresses(config: &Config, port: &Key<HostPort>) -> Result<Vec<HostPort>, ConfigError> {
    if !config.get(&keys::HA_ENABLED)? {
        return Ok(vec![config.get(port)?]);
    }
    let address = |id: &String| {
        let mut own = Config::new();
        for name in ["yarn.resourcemanager.hostname", port.name] {
            own.extend(config.lookup(&format!("{name}.{id}"))?.map(|value| (name, value)));
        }
        own.get(port)
    };
    match config.get(&keys::HA_IDS)? {
        ids if ids.is_empty() => Err(ConfigError::Missing(keys::HA_IDS.name)),
        ids => ids.iter().map(address).collect(),
    }
}

#[test]
fn each_of_several_has_an_address_or_a_host() {
    let config = Config::from_iter([
        ("yarn.resourcemanager.ha.enabled", "true"),
        ("yarn.resourcemanager.ha.rm-ids", "a, b"),
        ("yarn.resourcemanager.hostname.a", "first"),
        ("yarn.resourcemanager.scheduler.address.b", "second:1"),
    ]);
    let expected = [HostPort::new("first", 8030), HostPort::new("second", 1)];
    assert_eq!(addresses(&config, &keys::SCHEDULER_ADDRESS).unwrap(), expected);
}

//! Finds the active NameNode, and rides out restarts and failovers.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use futures_util::future::select_all;
use tusk_config::keys::namenode_of_authority;
use tusk_config::{Config, HostPort};
use tusk_protocol::proto::common::HaServiceStateProto;
use tusk_protocol::proto::hdfs::HaServiceStateRequestProto;
use tusk_protocol::rpc::{Call, Client, Identity, RpcError};
use tusk_protocol::{RemoteError, class, protocols};

use super::{Backoff, Settings};
use crate::{Error, Result, keys};

/// A call that takes longer may have gone to a member that is frozen or cut off, so the others are asked who leads.
const DOUBT_AFTER: Duration = Duration::from_millis(250);

pub struct NameNode {
    pub members: Vec<Client>,
    active: AtomicUsize,
    /// Until one has, a failure more likely means a wrong address than a restart, and is reported at once.
    has_answered: AtomicBool,
    pub patience: Duration,
}

impl NameNode {
    pub fn new(config: &Config, authority: &str, settings: &Settings) -> Result<Self> {
        // Some callers add the default port to any name, and Hadoop lets them.
        let addresses: Vec<_> = match config.nameservice(authority.strip_suffix(":8020").unwrap_or(authority))? {
            Some(service) => service.members.into_iter().map(|member| member.rpc_address).collect(),
            None => vec![namenode_of_authority(authority).ok_or_else(|| {
                Error::Unsupported(format!("hdfs://{authority} names no NameNode: expected hdfs://HOST:PORT"))
            })?],
        };
        let identity = match (settings.user.clone(), settings.real_user.clone()) {
            (user, Some(real_user)) => Identity::Proxy { user, real_user },
            (user, None) => Identity::User(user),
        };
        let first =
            Client::new(addresses[0].clone(), protocols::CLIENT_NAMENODE, identity).with_source(settings.source);
        Ok(Self {
            members: addresses.into_iter().map(|address| first.sibling(address)).collect(),
            active: AtomicUsize::new(0),
            has_answered: AtomicBool::new(false),
            patience: config.get(&keys::RETRY_TIME)?.0,
        })
    }

    /// A repeat keeps the call's id, so a NameNode that carried it out answers from its retry cache.
    pub async fn call<C: Call>(&self, request: &C) -> Result<C::Reply> {
        let mut call = self.members[0].prepare(request);
        let mut backoff = Backoff::lasting(self.patience);
        let mut untried = self.members.len();
        loop {
            let active = self.active.load(Relaxed);
            let sent = tokio::select! {
                biased;
                sent = self.members[active].send(&mut call) => sent,
                successor = self.successor_of(active), if self.members.len() > 1 => {
                    self.active.store(successor, Relaxed);
                    self.members[active].hang_up();
                    continue;
                }
            };
            let error = match sent {
                Ok(reply) => {
                    self.has_answered.store(true, Relaxed);
                    return Ok(reply);
                }
                Err(RpcError::Remote(error)) if error.is(class::STANDBY) || is_passing(&error) => {
                    self.has_answered.store(true, Relaxed);
                    Error::Remote(error)
                }
                Err(RpcError::Remote(error)) => {
                    self.has_answered.store(true, Relaxed);
                    return Err(error.into());
                }
                Err(RpcError::Connect { address, source } | RpcError::Broken { address, source }) => {
                    Error::Unreachable { address, source }
                }
            };
            if !matches!(&error, Error::Remote(error) if is_passing(error)) {
                // Another call may have found the active one meanwhile.
                let _ = self.active.compare_exchange(active, (active + 1) % self.members.len(), Relaxed, Relaxed);
            }
            untried = untried.saturating_sub(1);
            if untried == 0 && !(self.has_answered.load(Relaxed) && backoff.wait().await) {
                return Err(error);
            }
        }
    }

    /// The member that last answered.
    pub fn active_address(&self) -> &HostPort {
        self.members[self.active.load(Relaxed)].address()
    }

    /// Completes once another member says that it is active.
    async fn successor_of(&self, doubted: usize) -> usize {
        let watch = async |other: usize| loop {
            tokio::time::sleep(DOUBT_AFTER).await;
            let answer = self.members[other].call(&HaServiceStateRequestProto {}).await;
            if answer.is_ok_and(|answer| answer.state() == HaServiceStateProto::Active) {
                return other;
            }
        };
        let others = (0..self.members.len()).filter(|&other| other != doubted);
        select_all(others.map(|other| Box::pin(watch(other)))).await.0
    }
}

/// Whether the active NameNode will take the same call soon.
fn is_passing(error: &RemoteError) -> bool {
    error.is(class::RETRIABLE)
        || error.is(class::NOT_REPLICATED_YET)
        || (error.is(class::SAFE_MODE) && error.message.contains("will be turned off automatically"))
}

//! Carries calls to the members, late and out of order, and loses those on links that are cut.

use std::collections::HashSet;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use fastrand::Rng;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;
use tusk_config::account_name;
use tusk_protocol::RemoteError;
use tusk_protocol::net::within;
use tusk_protocol::proto::tusk::PeerMessage;
use tusk_protocol::rpc::{Call, Caller, Service};

use super::LEASE;
use crate::journal::Link;

/// Hosts go by number, and the members are the first three.
pub const DATANODES: Range<usize> = 3..6;
pub const CLIENTS: usize = 6;

pub struct Network {
    pub listening: Mutex<[Option<(Service, Handle)>; 3]>,
    cuts: Mutex<HashSet<(usize, usize)>>,
    random: Mutex<Rng>,
    user: String,
}

impl Network {
    pub fn new(seed: u64) -> Self {
        let (listening, cuts) = Default::default();
        Self { listening, cuts, random: Rng::with_seed(seed).into(), user: account_name() }
    }

    /// Each link is cut in one direction.
    pub fn cut(&self, links: &[(usize, usize)]) {
        self.cuts.lock().extend(links);
    }

    pub fn heal(&self) {
        self.cuts.lock().clear();
    }

    pub fn caller(&self) -> Caller {
        Caller::new(&self.user, None, ([127, 0, 0, 1], 0).into())
    }

    /// The outer error is the network's.
    pub async fn call<C: Call>(
        &self,
        (from, to): (usize, usize),
        caller: Caller,
        request: C,
        patience: Duration,
    ) -> io::Result<Result<C::Reply, RemoteError>> {
        let exchange = async {
            self.travel(from, to).await;
            let (service, runtime) = self.listening.lock()[to].clone().ok_or(io::ErrorKind::ConnectionRefused)?;
            let served = runtime.spawn(async move { service.call(caller, &request).await });
            let reply = AbortOnDropHandle::new(served).await?;
            self.travel(to, from).await;
            Ok(reply)
        };
        within(patience, exchange).await
    }

    async fn travel(&self, from: usize, to: usize) {
        let luck = self.random.lock().u32(..1000);
        if luck < 200 {
            sleep(if luck < 3 { LEASE / 2 } else { Duration::from_millis(1) }).await;
        }
        if self.cuts.lock().contains(&(from, to)) {
            std::future::pending().await
        }
    }
}

/// A member's way onto the network. Addresses end in the number of their host.
pub struct Port(pub Arc<Network>, pub usize);

impl Link for Port {
    fn exchange(&self, address: &str, content: Bytes, patience: Duration) -> BoxFuture<'static, io::Result<Bytes>> {
        let (network, link) = (self.0.clone(), (self.1, address[address.len() - 1..].parse().unwrap()));
        Box::pin(async move {
            let reply = network.call(link, network.caller(), PeerMessage { content }, patience).await?;
            reply.map(|reply| reply.content).map_err(|error| io::Error::new(io::ErrorKind::PermissionDenied, error))
        })
    }
}

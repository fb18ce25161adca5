//! How bytes get to another NameNode. A simulation puts a network of its own here.

use std::io;
use std::time::Duration;

use bytes::Bytes;
use foldhash::HashMap;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tusk_daemon::Secret;
use tusk_protocol::net::{malformed, within};
use tusk_protocol::proto::tusk::PeerMessage;
use tusk_protocol::protocols;
use tusk_protocol::rpc::{Client, Identity, RpcError};

pub trait Link: Send + Sync {
    /// Fails with [`io::ErrorKind::ConnectionRefused`] if nothing listens at `address`.
    fn exchange(&self, address: &str, request: Bytes, patience: Duration) -> BoxFuture<'static, io::Result<Bytes>>;
}

pub struct RpcLink {
    identity: Identity,
    /// Calls of unlike patience get connections of their own, so that no heartbeat queues behind an image.
    clients: Mutex<HashMap<(String, Duration), Client>>,
}

impl RpcLink {
    pub fn new(secret: &Secret) -> Self {
        Self { identity: secret.identity(), clients: Mutex::default() }
    }

    fn client(&self, address: &str, patience: Duration) -> io::Result<Client> {
        let (mut clients, key) = (self.clients.lock(), (address.to_owned(), patience));
        if let Some(client) = clients.get(&key) {
            return Ok(client.clone());
        }
        let client = Client::new(address.parse().map_err(malformed)?, protocols::PEERS, self.identity.clone());
        Ok(clients.entry(key).or_insert(client.with_timeout(patience)).clone())
    }
}

impl Link for RpcLink {
    fn exchange(&self, address: &str, content: Bytes, patience: Duration) -> BoxFuture<'static, io::Result<Bytes>> {
        let client = self.client(address, patience);
        let call = async move {
            match client?.call(&PeerMessage { content }).await {
                Ok(reply) => Ok(reply.content),
                Err(RpcError::Connect { source, .. } | RpcError::Broken { source, .. }) => Err(source),
                Err(RpcError::Remote(error)) => Err(io::Error::new(io::ErrorKind::PermissionDenied, error)),
            }
        };
        // The client's own limit comes first, and drops a silent connection. This one is for making a connection.
        Box::pin(within(patience + patience / 4, call))
    }
}

//! The NameNodes that a DataNode reports to: those of its settings, and any others that they tell of.

use std::collections::HashSet;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::select_ok;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tusk_config::HostPort;
use tusk_daemon::{CancellationToken, Ready, Secret};
use tusk_protocol::net::Backoff;
use tusk_protocol::proto::tusk::*;
use tusk_protocol::rpc::{Client, RpcError};
use tusk_protocol::{class, protocols};

use crate::Error;
use crate::node::Node;
use crate::session::Session;

const PAUSE_BETWEEN_SESSIONS: Duration = Duration::from_millis(5);
/// A NameNode that is away for no longer is not worth a warning.
const QUIET_WAIT: Duration = Duration::from_secs(1);
/// Well above the time for which a NameNode holds a call.
const CALL_TIMEOUT: Duration = Duration::from_secs(60);
/// How long an address that is not in the settings is tried, and how long one that is of no use now is left alone.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct NameNodes {
    configured: Vec<Client>,
    /// Two sessions with one NameNode, under two of its names, would end each other for ever.
    in_session: Mutex<HashSet<u64>>,
    /// The newest term, and what ends when there is a newer one.
    fence: Mutex<(u64, CancellationToken)>,
}

impl NameNodes {
    pub fn new(addresses: Vec<HostPort>, secret: &Secret, source: Option<IpAddr>) -> Self {
        let client = |address| Client::new(address, protocols::DATANODES, secret.identity()).with_source(source);
        let configured = addresses.into_iter().map(|address| client(address).with_timeout(CALL_TIMEOUT)).collect();
        Self { configured, in_session: Mutex::default(), fence: Mutex::default() }
    }

    pub fn sessions(&self) -> usize {
        self.in_session.lock().len()
    }

    /// Waits for a NameNode, and asks which filesystem it has.
    pub async fn identify(&self) -> Result<IdentifyReply, Error> {
        let asks = self.configured.iter().map(|client| insist(client, || client.call(&IdentifyRequest {})).boxed());
        Ok(select_ok(asks).await?.0)
    }

    /// Returns only when the one NameNode that there is will not have this node.
    pub async fn serve(&self, node: &Arc<Node>, ready: &Ready) -> Error {
        let (tell, mut told_of) = mpsc::unbounded_channel();
        let report_to = async |client: Client, patience| {
            let ended = self.report_to(&client, patience, node, ready, &tell).await;
            (client, ended)
        };
        let mut known = HashSet::<HostPort>::from_iter(self.configured.iter().map(|it| it.address().clone()));
        let mut running = FuturesUnordered::new();
        self.configured.iter().for_each(|client| running.push(report_to(client.clone(), Duration::MAX)));
        loop {
            tokio::select! {
                Some(address) = told_of.recv() => if known.insert(address.clone()) {
                    running.push(report_to(self.configured[0].sibling(address), PATIENCE));
                },
                Some((client, ended)) = running.next() => match ended {
                    Err(error) => return error,
                    Ok(()) => drop(known.remove(client.address())),
                },
            }
        }
    }

    /// Starts over whenever a call fails, until the NameNode has been out of reach for longer than `patience`.
    async fn report_to(
        &self,
        client: &Client,
        patience: Duration,
        node: &Arc<Node>,
        ready: &Ready,
        tell: &mpsc::UnboundedSender<HostPort>,
    ) -> Result<(), Error> {
        loop {
            let (member, reply) = match timeout(patience, insist(client, || self.register(client, node))).await {
                Err(_) => return Ok(()),
                Ok(Err(error)) if self.configured.len() == 1 && patience > PATIENCE => return Err(error),
                Ok(Ok(Some(registered))) => registered,
                Ok(useless) => {
                    useless.err().inspect(|error| tracing::warn!("{error}"));
                    sleep(PATIENCE).await;
                    continue;
                }
            };
            let session = Session { client, node, id: reply.session, mandate: self.mandate(reply.term) };
            let error = session.run(ready, tell).await;
            self.in_session.lock().remove(&member);
            tracing::info!(namenode = %client.address(), %error, "registering again");
            sleep(PAUSE_BETWEEN_SESSIONS).await;
        }
    }

    /// `None` if there is a session with that NameNode already.
    async fn register(&self, client: &Client, node: &Node) -> Result<Option<(u64, RegisterReply)>, RpcError> {
        let member = client.call(&IdentifyRequest {}).await?.member_id;
        if self.in_session.lock().contains(&member) {
            return Ok(None);
        }
        let filesystem_id = node.store.identity().filesystem_id.clone();
        let reply = client.call(&RegisterRequest { id: node.id.clone(), filesystem_id, usage: node.usage() }).await?;
        Ok(self.in_session.lock().insert(member).then_some((member, reply)))
    }

    /// What lets a session's commands be carried out. A newer term ends it, even in the middle of a list of deletes.
    fn mandate(&self, term: Option<u64>) -> Option<CancellationToken> {
        let (term, mut fence) = (term?, self.fence.lock());
        if term > fence.0 {
            std::mem::replace(&mut *fence, (term, CancellationToken::new())).1.cancel();
        }
        (term == fence.0).then(|| fence.1.child_token())
    }
}

/// Repeats a call until the NameNode takes it, or gives an answer that waiting would not change.
async fn insist<T, F: Future<Output = Result<T, RpcError>>>(client: &Client, call: impl Fn() -> F) -> Result<T, Error> {
    let (mut backoff, mut has_complained) = (Backoff::endless(), false);
    loop {
        let rejected = |error, hint| Error::Rejected { address: client.address().clone(), error, hint };
        let error = match call().await {
            Ok(reply) => return Ok(reply),
            Err(RpcError::Remote(error)) if error.is(class::INVALID_TOKEN) => {
                return Err(rejected(error, "copy the namenode's tusk.secret.file to this machine"));
            }
            Err(RpcError::Remote(error)) if error.is(class::NO_SUCH_PROTOCOL) => {
                return Err(rejected(error, "a tusk DataNode needs a tusk namenode; check fs.defaultFS"));
            }
            Err(error) => error,
        };
        if backoff.waited() > QUIET_WAIT && !std::mem::replace(&mut has_complained, true) {
            tracing::warn!(%error, "waiting for the namenode");
        }
        backoff.wait().await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_newest_term_is_obeyed() {
        let namenodes = NameNodes { configured: Vec::new(), in_session: Mutex::default(), fence: Mutex::default() };
        let old = namenodes.mandate(Some(7)).unwrap();
        assert!(namenodes.mandate(None).is_none() && !old.is_cancelled(), "a follower changes nothing");
        let new = namenodes.mandate(Some(8)).unwrap();
        assert!(old.is_cancelled() && namenodes.mandate(Some(7)).is_none());
        new.cancel();
        assert!(!namenodes.mandate(Some(8)).unwrap().is_cancelled(), "the leader's next session is obeyed");
    }
}

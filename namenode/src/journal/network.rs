//! The other members, as the Raft library wants to see them.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use openraft::errors::{RPCError, ReplicationClosed, StreamingError, Unreachable};
use openraft::network::RPCOption;
use openraft::raft::{
    AppendEntriesRequest, AppendError, AppendResult, ConflictHint, SnapshotResponse, TransferLeaderRequest,
    TransferLeaderResponse, VoteRequest, VoteResponse,
};
use openraft::type_config::alias::{SnapshotOf, VoteOf};
use openraft::{RaftNetworkFactory, RaftNetworkV2};
use tokio::time::sleep;

use super::messages::{Appended, Ballot, Request};
use super::peers::{IMAGE_PATIENCE, Peers};
use super::types::{Types, image_meta, log_id, position, raft_vote, stored_entry, stored_vote};
use crate::storage::Seat;

/// Well below the limit on a request. One entry goes whatever its size.
const MAX_APPEND_BYTES: usize = 4 << 20;
/// A member that is sent an image and misses so many probes in a row is given up.
const MAX_MISSED_PROBES: usize = 5;

pub struct Network(pub Arc<Peers>);

pub struct Peer {
    peers: Arc<Peers>,
    member: u64,
}

type Answer<T> = Result<T, RPCError<Types>>;

impl RaftNetworkFactory<Types> for Network {
    type Network = Peer;

    async fn new_client(&mut self, member: u64, seat: &Seat) -> Peer {
        self.0.introduce(member, seat);
        Peer { peers: self.0.clone(), member }
    }
}

impl Peer {
    async fn canvass(&self, request: VoteRequest<Types>, is_trial: bool) -> Answer<VoteResponse<Types>> {
        let (vote, last) = (stored_vote(&request.vote), request.last_log_id.map(position));
        let on_behalf_of = request.leadership_transfer_from.as_ref().map(stored_vote);
        let ballot = self.peers.call(self.member, Request::Vote { vote, last, on_behalf_of, is_trial }).await;
        let Ballot { vote, last, is_granted } = ballot.map_err(unreachable)?;
        Ok(VoteResponse::new(raft_vote(vote), last.map(log_id), is_granted))
    }

    async fn silence(&self) -> io::Error {
        let mut missed = 0;
        while missed < MAX_MISSED_PROBES {
            sleep(self.peers.patience).await;
            missed = if self.peers.probe(self.member).await.is_ok() { 0 } else { missed + 1 };
        }
        io::ErrorKind::TimedOut.into()
    }
}

impl RaftNetworkV2<Types> for Peer {
    type SnapshotData = PathBuf;

    async fn append_entries(&mut self, rpc: AppendEntriesRequest<Types>, _: RPCOption) -> Answer<AppendResult<Types>> {
        if self.peers.is_muted.load(Relaxed) {
            return Err(unreachable(io::ErrorKind::WouldBlock.into()).into());
        }
        let (vote, previous, committed) =
            (stored_vote(&rpc.vote), rpc.prev_log_id.map(position), rpc.leader_commit.map(position));
        let mut count = rpc.entries.len();
        let sealed = loop {
            let entries = rpc.entries[..count].iter().cloned().map(stored_entry).collect();
            let sealed = self.peers.seal(Some(self.member), Request::Append { vote, previous, entries, committed });
            if sealed.len() <= MAX_APPEND_BYTES || count == 1 {
                break sealed;
            }
            count /= 2;
        };
        // Entries wait for the follower's disk, and a heartbeat does not.
        let patience = self.peers.patience * if count == 0 { 1 } else { 4 };
        let (appended, lease_ms) = self.peers.send(self.member, sealed, patience).await.map_err(unreachable)?;
        self.peers.shortest_lease_ms.fetch_min(lease_ms, Relaxed);
        Ok(match appended {
            Appended::UpTo(last) => Ok(last.map(log_id)),
            Appended::Conflict(at, samples) => {
                let hint = samples.map(|samples| ConflictHint::new(samples.into_iter().map(log_id).collect()));
                Err(AppendError::Conflict { log_id: log_id(at), hint })
            }
            Appended::HigherVote(vote) => Err(AppendError::HigherVote(raft_vote(vote))),
        })
    }

    async fn vote(&mut self, request: VoteRequest<Types>, _: RPCOption) -> Answer<VoteResponse<Types>> {
        self.canvass(request, false).await
    }

    async fn pre_vote(&mut self, request: VoteRequest<Types>, _: RPCOption) -> Answer<VoteResponse<Types>> {
        self.canvass(request, true).await
    }

    async fn full_snapshot(
        &mut self,
        vote: VoteOf<Types>,
        snapshot: SnapshotOf<Types, PathBuf>,
        cancel: impl Future<Output = ReplicationClosed> + Send + 'static,
        _: RPCOption,
    ) -> Result<SnapshotResponse<Types>, StreamingError<Types>> {
        let request = Request::Install { vote: stored_vote(&vote), meta: image_meta(&snapshot.meta) };
        let sealed = self.peers.seal(Some(self.member), request);
        let answer = tokio::select! {
            biased;
            closed = cancel => return Err(closed.into()),
            answer = self.peers.send(self.member, sealed, IMAGE_PATIENCE) => answer,
            error = self.silence() => Err(error),
        };
        Ok(SnapshotResponse::new(raft_vote(answer.map_err(unreachable)?)))
    }

    async fn transfer_leader(
        &mut self,
        request: TransferLeaderRequest<Types>,
        _: RPCOption,
    ) -> Answer<TransferLeaderResponse<Types>> {
        let (vote, last) = (stored_vote(request.from_leader()), request.last_log_id().copied().map(position));
        let request = Request::HandOver { vote, successor: *request.to_node_id(), last };
        Ok(Ok(self.peers.call(self.member, request).await.map_err(unreachable)?))
    }
}

fn unreachable(error: io::Error) -> Unreachable<Types> {
    Unreachable::new(&error)
}

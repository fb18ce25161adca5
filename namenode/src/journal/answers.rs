//! Answering the other members.

use std::error::Error;

use bytes::Bytes;
use openraft::Snapshot;
use openraft::raft::{AppendEntriesRequest, AppendError, TransferLeaderRequest, VoteRequest};
use tokio::task::spawn_blocking;

use super::Journal;
use super::messages::{Appended, Ballot, Envelope, Request, Sender, Standing, decode, encode};
use super::peers::fetch_image;
use super::types::{log_id, position, raft_entry, raft_vote, snapshot_meta, stored_vote};
use crate::storage::{ImageMeta, Vote};

type Answer<T> = Result<T, Box<dyn Error + Send + Sync>>;

impl Journal {
    pub async fn answer(&self, message: &[u8]) -> Answer<Bytes> {
        let Envelope { from, to, request } = decode(message)?;
        if from.as_ref().is_some_and(|sender| sender.group_id != self.peers.group_id) {
            return Err("it belongs to another group, which `tusk format` made at another time".into());
        }
        if to.is_some_and(|member| member != self.peers.member) {
            return Err("another NameNode has taken that member's place".into());
        }
        from.iter().for_each(|sender| self.peers.heard_from(sender));
        Ok(match (request, from) {
            (Request::Probe, _) => encode(&self.standing()),
            (Request::ReadImage { index, offset }, _) => {
                let folders = self.checkpoints.folders.clone();
                spawn_blocking(move || folders.read_image_piece(index, offset)).await??.into()
            }
            (_, None) => return Err("only a member may ask that".into()),
            (Request::Hello { known_as }, Some(sender)) => encode(&self.greeted(sender, known_as).await?),
            (Request::Append { vote, previous, entries, committed }, _) => {
                let request = AppendEntriesRequest {
                    vote: raft_vote(vote),
                    prev_log_id: previous.map(log_id),
                    entries: entries.iter().map(raft_entry).collect::<Result<_, _>>()?,
                    leader_commit: committed.map(log_id),
                };
                let appended = match self.raft.append_entries(request).await? {
                    Ok(last) => Appended::UpTo(last.map(position)),
                    Err(AppendError::Conflict { log_id, hint }) => {
                        let samples = hint.map(|hint| hint.log_ids.into_iter().map(position).collect());
                        Appended::Conflict(position(log_id), samples)
                    }
                    Err(AppendError::HigherVote(vote)) => Appended::HigherVote(stored_vote(&vote)),
                };
                encode(&(appended, self.group.lease.as_millis() as u64))
            }
            (Request::Vote { vote, last, on_behalf_of, is_trial }, _) => {
                let mut request = VoteRequest::new(raft_vote(vote), last.map(log_id));
                request.leadership_transfer_from = on_behalf_of.map(raft_vote);
                let ballot = if is_trial { self.raft.pre_vote(request).await } else { self.raft.vote(request).await }?;
                let (vote, last) = (stored_vote(&ballot.vote), ballot.last_log_id.map(position));
                encode(&Ballot { vote, last, is_granted: ballot.vote_granted })
            }
            (Request::Install { vote, meta }, Some(leader)) => encode(&self.install(leader, vote, meta).await?),
            (Request::HandOver { vote, successor, last }, _) => {
                let request = TransferLeaderRequest::new(raft_vote(vote), successor, last.map(log_id));
                encode(&self.raft.handle_transfer_leader(request).await??)
            }
        })
    }

    fn standing(&self) -> Standing {
        Standing {
            group_id: self.peers.group_id.clone(),
            filesystem_id: self.checkpoints.identity.filesystem_id.clone(),
            leads: self.leased_term().is_some(),
            has_several_voters: self.applied().members.voter_ids().len() > 1,
            newest_image: self.checkpoints.newest().map(|saved| saved.meta.index()),
        }
    }

    async fn install(&self, leader: Sender, vote: Vote, meta: ImageMeta) -> Answer<Vote> {
        let (_turn, folders) = (self.fetching.lock().await, &self.checkpoints.folders);
        let path = folders.incoming_image();
        tracing::info!(leader = leader.seat.name, index = meta.index(), "catching up from an image");
        let install = async {
            fetch_image(&*self.peers.link, &leader.seat.address, meta.index(), &folders.disk, &path).await?;
            // Raft stops for good if it is handed a bad one.
            let checker = folders.clone();
            spawn_blocking(move || checker.verify_incoming_image()).await??;
            let snapshot = Snapshot { meta: snapshot_meta(&meta)?, snapshot: path.clone() };
            Ok(stored_vote(&self.raft.install_full_snapshot(raft_vote(vote), snapshot).await?.vote))
        };
        let (installed, folders): (Answer<_>, _) = (install.await, folders.clone());
        spawn_blocking(move || folders.remove_incoming_image()).await?;
        installed.inspect_err(|error| tracing::warn!("cannot catch up from the leader's image: {error}"))
    }
}

//! The one way that the namespace changes: an edit is proposed to Raft, and applied once a majority has it on disk.
//! A lone NameNode is a majority by itself.
//!
//! The Raft library's types stay inside this module.

mod answers;
mod checkpoints;
mod joining;
mod leadership;
mod link;
mod log_store;
mod log_writer;
mod machine;
mod membership;
mod messages;
mod network;
mod peers;
mod types;

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use openraft::async_runtime::WatchReceiver;
use openraft::errors::{ClientWriteError, RaftError};
use openraft::raft::ClientWriteResponse;
use openraft::{Raft, SnapshotPolicy};
use parking_lot::Mutex;
use tokio::sync::{Notify, SetOnce};
use tokio::time::Instant;
use tusk_daemon::{StorageDir, now_millis};

use self::checkpoints::Checkpoints;
pub use self::joining::{join, refuse_rivals};
pub use self::link::{Link, RpcLink};
use self::log_store::LogStore;
use self::machine::Machine;
use self::network::Network;
use self::peers::Peers;
use self::types::Types;
use crate::Error;
use crate::namespace::{Edit, Namespace, Outcome};
use crate::refusal::Refusal;
use crate::settings::{Group, Settings};
use crate::shared::Shared;
use crate::storage::{ImageMeta, Recovered, Seat, SharedEdit, Vote};

pub struct Journal {
    raft: Raft<Types, Machine>,
    checkpoints: Arc<Checkpoints>,
    peers: Arc<Peers>,
    group: Group,
    /// Set once the log's writer has ended: to its error, if it had one.
    writer_end: Arc<SetOnce<Option<String>>>,
    locks: Mutex<Vec<StorageDir>>,
    /// Signalled when edits that wait for a majority should wait no longer.
    deposed: Notify,
    /// When the leader was last asked whether it leads, and what it said.
    last_probe: tokio::sync::Mutex<Option<(Instant, bool)>>,
    /// The NameNodes that have asked this leader for a seat.
    applicants: Mutex<BTreeMap<u64, Seat>>,
    applied_for: Notify,
    /// Held while an image is fetched.
    fetching: tokio::sync::Mutex<()>,
}

impl Journal {
    /// The state starts as the image. A sole voter has applied its whole log on return, and any other waits for a
    /// leader to say how much of its log counts.
    pub async fn start(
        recovered: Recovered,
        settings: &Settings,
        link: Arc<dyn Link>,
    ) -> Result<(Self, Arc<Shared>), Error> {
        let is_alone = recovered.is_sole_voter();
        let Recovered { locks, folders, image, image_path, log, last_entry, mut vote, member, members } = recovered;
        let (group, applied) = (settings.group.clone(), image.meta.applied);
        let peers = Arc::new(Peers::new(link, &group, image.identity.node_uuid.clone(), member, &members));
        let shared = Arc::new(Shared::new(image.namespace, settings));
        let checkpoints =
            Checkpoints::new(folders.clone(), image.identity, image.meta, Some(image_path), shared.clone());
        if is_alone {
            // DataNodes ignore older terms, so not even a NameNode that is restored from a backup may go back to one.
            vote = Some(Vote { term: vote.map_or(0, |vote| vote.term + 1).max(now_millis()), member, is_won: false });
        }
        let (mut log_store, writer_end) =
            LogStore::start(log, folders, checkpoints.clone(), applied, last_entry, vote)?;
        log_store.committed = last_entry.filter(|_| is_alone);

        let (config, machine) = (raft_config(settings).into(), Machine::new(checkpoints.clone()));
        let raft = Raft::new(member, config, Network(peers.clone()), log_store, machine).await.map_err(failed)?;
        // Until then it would seem to know no members.
        raft.wait(None)
            .metrics(|it| it.membership_config.log_id().is_some(), "it has started")
            .await
            .map_err(failed)?;
        let (deposed, last_probe, applicants, applied_for, fetching) = Default::default();
        let locks = locks.into();
        let journal = Self {
            raft,
            checkpoints,
            peers,
            group,
            writer_end,
            locks,
            deposed,
            last_probe,
            applicants,
            applied_for,
            fetching,
        };
        Ok((journal, shared))
    }

    /// Logs an edit and applies it. Edits that are proposed together share a sync.
    pub async fn propose(&self, edit: Edit) -> Result<Outcome, Refusal> {
        // A caller that is sent on to the next leader repeats its call, and this one may yet take effect.
        let is_repeatable = edit.call.is_some() || !edit.operation.needs_retry_cache();
        let written = tokio::select! {
            biased;
            written = self.write(SharedEdit(edit.into())) => Some(written),
            () = self.deposed.notified() => None,
        };
        match written {
            Some(Ok(response)) => response.data,
            Some(Err(RaftError::APIError(ClientWriteError::ForwardToLeader(_)))) => Err(Refusal::Standby),
            Some(Err(RaftError::Fatal(error))) if self.is_alone() => {
                Err(Refusal::Failed(format!("The NameNode cannot log edits: {error}")))
            }
            _ if is_repeatable => Err(Refusal::Standby),
            _ => Err(Refusal::Failed("The NameNode lost the lead. The call may or may not take effect.".into())),
        }
    }

    /// A leader whose followers are late refuses edits, though they will most likely answer in a moment.
    async fn write(
        &self,
        edit: SharedEdit,
    ) -> Result<ClientWriteResponse<Types>, RaftError<Types, ClientWriteError<Types>>> {
        let mut waited = Duration::ZERO;
        loop {
            match self.raft.client_write(edit.clone()).await {
                Err(RaftError::APIError(ClientWriteError::ForwardToLeader(_)))
                    if waited < self.group.lease && self.raft.is_leader() =>
                {
                    tokio::time::sleep(self.group.beat() / 10).await;
                    waited += self.group.beat() / 10;
                }
                written => return written,
            }
        }
    }

    /// The edits since the newest image, and the time since it was written or loaded.
    pub fn unsaved(&self) -> (u64, Duration) {
        self.checkpoints.unsaved()
    }

    /// Writes an image with every edit so far, while edits go on, and returns its path.
    pub async fn checkpoint(&self) -> Result<PathBuf, Error> {
        let path = self.checkpoints.save_for_raft().await?;
        self.raft.trigger().snapshot().await.map_err(failed)?;
        Ok(path)
    }

    pub fn is_writing_image(&self) -> bool {
        self.checkpoints.is_writing()
    }

    pub fn newest_image(&self) -> Option<PathBuf> {
        self.checkpoints.newest().map(|saved| saved.path)
    }

    /// Where in the log the state stands.
    pub fn applied(&self) -> ImageMeta {
        self.checkpoints.applied()
    }

    /// The namespace, and where in the log it stands.
    pub fn freeze(&self) -> (ImageMeta, Namespace) {
        self.checkpoints.freeze()
    }

    /// Completes if the log can take no more edits.
    pub async fn broken(&self) {
        let raft_failed = async {
            while self.raft.metrics().borrow_watched().running_state.is_ok() {
                tokio::time::sleep(self.group.lease).await;
            }
        };
        tokio::select! {
            _ = self.writer_end.wait() => {}
            () = raft_failed => {}
        }
    }

    /// Returns once nothing more is written, and another server may have the folders.
    pub async fn stop(&self) -> Result<(), Error> {
        self.checkpoints.stop().await;
        let was_running = self.raft.metrics().borrow_watched().running_state.clone().map_err(failed);
        let stopped = was_running.and(self.raft.shutdown().await.map_err(failed));
        let failure = self.writer_end.wait().await.clone();
        self.locks.lock().clear();
        failure.map_or(stopped, |failure| Err(Error::LogFailed(failure)))
    }
}

fn raft_config(settings: &Settings) -> openraft::Config {
    let (lease, beat) = (settings.group.lease.as_millis() as u64, settings.group.beat().as_millis() as u64);
    openraft::Config {
        heartbeat_interval: beat,
        // The longest is also the lease, and a follower stands for election once both that and a timeout have passed.
        election_timeout_min: lease / 2,
        election_timeout_max: lease,
        enable_pre_vote: Some(true),
        enable_local_lease_read: Some(true),
        backoff: Some(format!("{beat}ms {beat}ms")),
        max_payload_entries: 2000,
        install_snapshot_timeout: peers::IMAGE_PATIENCE.as_millis() as u64,
        snapshot_policy: SnapshotPolicy::Never,
        // So that a checkpoint does not send a follower that is a little behind for a whole image.
        max_in_snapshot_log_to_keep: if settings.group.others.is_empty() { 0 } else { settings.checkpoint_edits / 10 },
        // A member that knows it lost entries comes back as a new one. This is for one that was put back from a copy.
        allow_log_reversion: Some(true),
        ..Default::default()
    }
}

fn failed(error: impl ToString) -> Error {
    Error::LogFailed(error.to_string())
}

//! The replicas on this node's volumes.
//!
//! Whoever changes a replica's files holds its [`Claim`]; the store's own lock is never held over I/O. A change is
//! made on disk first, then in the map and the report queues in one step, so reports have the order of the changes.

mod claim;
mod files;
mod flusher;
mod layout;
mod mount;
mod replica;
mod salvage;
mod scan;
#[cfg(test)]
mod tests;
mod view;
mod volume;
mod writer;

use std::collections::HashMap;
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::{Condvar, Mutex};
use tokio::sync::mpsc;
use tusk_daemon::Identity;
use tusk_protocol::BlockId;
use tusk_protocol::proto::tusk::{self as wire, ReplicaState, Usage};

pub use claim::Claim;
pub use layout::holds_replica;
pub use mount::identity;
use replica::Phase;
pub use replica::Replica;
pub use salvage::salvageable_len;
pub use view::View;
use volume::Reservation;
pub use volume::Volume;
pub use writer::Writer;

use crate::error::ReplicaError;
use crate::settings::Settings;

const ROLE: &str = "datanode";

type Result<T, E = ReplicaError> = std::result::Result<T, E>;

pub struct Store {
    identity: Identity,
    settings: Arc<Settings>,
    volumes: Vec<Arc<Volume>>,
    next_volume: AtomicUsize,
    state: Mutex<State>,
    /// Signalled when a replica moves or a claim ends.
    changed: Condvar,
}

#[derive(Default)]
struct State {
    replicas: HashMap<BlockId, Replica>,
    /// Each claim, with the connection to shut down to make its holder let go.
    claims: HashMap<BlockId, Option<Arc<TcpStream>>>,
    /// Second replicas of a block, which a node has when it was sent one while the volume with the first was out.
    twins: Vec<Replica>,
    subscribers: Vec<mpsc::UnboundedSender<Change>>,
    last_version: u64,
}

/// What the NameNode is told.
#[derive(Clone)]
pub enum Change {
    Replica(wire::Replica),
    FailedCopy(wire::FailedCopy),
}

impl Store {
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    pub fn volumes(&self) -> &[Arc<Volume>] {
        &self.volumes
    }

    pub fn usage(&self) -> Usage {
        let mut usage = Usage::default();
        for volume in &self.volumes {
            volume.add_usage(&mut usage);
        }
        usage
    }

    pub fn replica(&self, id: BlockId) -> Result<Replica> {
        self.state.lock().replicas.get(&id).cloned().ok_or(ReplicaError::NotFound(id))
    }

    /// `None` only if the replica is surely not here. Callers take that for an empty block, and it may be on a volume
    /// that is out.
    pub fn replica_or_doubt(&self, id: BlockId) -> Result<Option<Replica>> {
        let state = self.state.lock();
        match (state.replicas.get(&id), self.volumes.iter().find(|volume| !volume.is_up())) {
            (None, Some(volume)) => {
                Err(ReplicaError::Disk(std::io::Error::other(format!("{} is out of service", volume.dir().display()))))
            }
            (replica, _) => Ok(replica.cloned()),
        }
    }

    pub fn ids_on(&self, volume: &Arc<Volume>) -> Vec<BlockId> {
        self.state.lock().ids_on(volume)
    }

    /// Every replica now, and each change from now on.
    pub fn subscribe(&self) -> (Vec<wire::Replica>, mpsc::UnboundedReceiver<Change>) {
        let (subscriber, changes) = mpsc::unbounded_channel();
        let mut state = self.state.lock();
        state.subscribers.push(subscriber);
        (state.replicas.values().map(Replica::to_wire).collect(), changes)
    }

    pub fn announce(&self, change: Change) {
        self.state.lock().announce(change);
    }

    /// Notes that the pipeline has acknowledged this much, which new readers may then see.
    pub fn acknowledge(&self, id: BlockId, len: u64) {
        if let Some(Replica { phase: Phase::BeingWritten { acked_bytes, .. }, .. }) =
            self.state.lock().replicas.get_mut(&id)
        {
            *acked_bytes = len.max(*acked_bytes);
        }
    }

    /// Passes on the failure of an operation on `replica`, and acts on what it says about the replica or its volume.
    fn note_failure(&self, replica: &Replica, error: ReplicaError) -> ReplicaError {
        match &error {
            ReplicaError::Disk(error) => replica.volume.suspect(error),
            ReplicaError::Corrupt { .. } => {
                let mut state = self.state.lock();
                let current = state.replicas.get(&replica.block.id).filter(|it| it.version == replica.version);
                if let Some(current) = current.filter(|it| !it.is_corrupt).cloned() {
                    tracing::warn!(volume = %replica.volume.dir().display(), "{error}");
                    state.put(Replica { is_corrupt: true, ..current });
                }
            }
            _ => {}
        }
        error
    }

    /// Room for a new replica, from each volume in turn.
    fn reserve(&self, bytes: u64) -> Result<Reservation> {
        let first = self.next_volume.fetch_add(1, Relaxed);
        let mut volumes = self.volumes.iter().cycle().skip(first % self.volumes.len()).take(self.volumes.len());
        volumes.find_map(|volume| volume.reserve(bytes)).ok_or(ReplicaError::NoSpace(bytes))
    }
}

impl State {
    /// Makes the holder of a claim let go soon, if it serves a connection.
    fn interrupt(&self, id: BlockId) {
        if let Some(Some(connection)) = self.claims.get(&id) {
            // It may be shut down already.
            let _ = connection.shutdown(Shutdown::Both);
        }
    }

    fn put(&mut self, replica: Replica) {
        self.last_version += 1;
        self.announce(Change::Replica(replica.to_wire()));
        replica.volume.add_used(replica.block.len_bytes as i64);
        if let Some(old) = self.replicas.insert(replica.block.id, Replica { version: self.last_version, ..replica }) {
            old.volume.add_used(-(old.block.len_bytes as i64));
        }
    }

    /// Also announces a replica that was never here, so that the NameNode stops expecting it.
    fn remove(&mut self, id: BlockId) -> Option<Replica> {
        let old = self.replicas.remove(&id);
        old.iter().for_each(|old| old.volume.add_used(-(old.block.len_bytes as i64)));
        let gone = old.as_ref().map_or(wire::Replica { block_id: id.0, ..Default::default() }, Replica::to_wire);
        self.announce(Change::Replica(wire::Replica { state: ReplicaState::Gone.into(), ..gone }));
        old
    }

    fn announce(&mut self, change: Change) {
        self.subscribers.retain(|subscriber| subscriber.send(change.clone()).is_ok());
    }

    fn ids_on(&self, volume: &Arc<Volume>) -> Vec<BlockId> {
        self.replicas.values().filter(|it| Arc::ptr_eq(&it.volume, volume)).map(|it| it.block.id).collect()
    }
}

//! What the store knows of one replica.

use std::sync::Arc;

use tusk_protocol::proto::tusk::{self as wire, ReplicaState};
use tusk_protocol::{Block, GenStamp};

use super::{Result, Volume, layout};
use crate::error::ReplicaError;

#[derive(Clone)]
pub struct Replica {
    /// The length is what is on disk.
    pub block: Block,
    pub(super) volume: Arc<Volume>,
    pub(super) phase: Phase,
    pub(super) is_corrupt: bool,
    /// Up to here a bad checksum means damage, not a write that a crash tore. A `.synced` file says so, unless it is 0.
    pub(super) floor_bytes: u64,
    /// The stamp of the newest recovery that has frozen it. Nothing older may change it.
    pub(super) frozen_at: GenStamp,
    /// Differs whenever its files may have moved or been rewritten. Bytes added at the end leave it alone.
    pub(super) version: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Finalized,
    /// The checksum of a partial last chunk keeps changing on disk, so readers take it from here, with the length.
    BeingWritten {
        acked_bytes: u64,
        last_sum: [u8; 4],
    },
    /// Left open by a crash or a failed write, so what can be read of it is not known to be on disk.
    AwaitingRecovery {
        last_sum: [u8; 4],
    },
}

impl Replica {
    pub(super) fn new(block: Block, volume: &Arc<Volume>, phase: Phase) -> Self {
        Self {
            block,
            volume: volume.clone(),
            phase,
            is_corrupt: false,
            floor_bytes: 0,
            frozen_at: GenStamp(0),
            version: 0,
        }
    }

    pub fn volume_dir(&self) -> &std::path::Path {
        self.volume.dir()
    }

    pub fn is_corrupt(&self) -> bool {
        self.is_corrupt
    }

    pub fn is_finalized(&self) -> bool {
        self.phase == Phase::Finalized
    }

    /// The length that every node further down its pipeline has too.
    pub fn visible_len(&self) -> u64 {
        match self.phase {
            Phase::BeingWritten { acked_bytes, .. } => acked_bytes,
            Phase::Finalized | Phase::AwaitingRecovery { .. } => self.block.len_bytes,
        }
    }

    /// Refuses a replica that missed a recovery which the caller knows of.
    pub fn at_least(self, wanted: GenStamp) -> Result<Self> {
        let Block { id, gen_stamp: found, .. } = self.block;
        if found < wanted { Err(ReplicaError::Stamp { id, found, wanted }) } else { Ok(self) }
    }

    pub fn to_wire(&self) -> wire::Replica {
        let state = match self.phase {
            _ if self.is_corrupt => ReplicaState::Corrupt,
            Phase::Finalized => ReplicaState::Finalized,
            Phase::BeingWritten { .. } => ReplicaState::BeingWritten,
            Phase::AwaitingRecovery { .. } => ReplicaState::AwaitingRecovery,
        };
        let Block { id, gen_stamp, len_bytes } = self.block;
        wire::Replica { block_id: id.0, gen_stamp: gen_stamp.0, len_bytes, state: state.into() }
    }

    /// Replaces its `.synced` file. The caller syncs the folder, if it matters.
    pub(super) fn set_floor(&self, len: u64) -> std::io::Result<()> {
        let Volume { disk, layout, .. } = &*self.volume;
        let [old, new] = [self.floor_bytes, len].map(|len| layout.floor(self.block.id, len));
        match (self.floor_bytes, len) {
            _ if old == new => Ok(()),
            (0, _) => disk.create(&new).map(drop),
            (_, 0) => disk.remove(&old),
            _ => disk.rename(&old, &new),
        }
    }

    pub fn paths(&self) -> layout::Paths {
        let area = if self.is_finalized() { layout::Area::Finalized } else { layout::Area::BeingWritten };
        self.volume.layout.paths(area, self.block)
    }
}

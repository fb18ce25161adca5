//! Adds packets to an open replica, and finalizes it.

use std::io;

use tusk_protocol::Block;
use tusk_protocol::checksum::{Checksum, meta};

use super::files::{self, Files};
use super::flusher::Flusher;
use super::layout::{Area, Paths};
use super::volume::Reservation;
use super::{Claim, Phase, Replica, Result};
use crate::error::ReplicaError;

pub struct Writer {
    claim: Claim,
    reservation: Reservation,
    files: Files,
    area: Area,
    block: Block,
    /// The bytes of a partial last chunk, whose checksum has to be computed again as it grows.
    partial: Vec<u8>,
    last_sum: [u8; 4],
    /// How much of the data, and how much of the whole replica, would survive a power cut.
    synced_data_len: u64,
    durable_len: u64,
    floor_bytes: u64,
    is_name_durable: bool,
    flusher: Flusher,
}

impl Writer {
    /// What the replica has so far is durable, and ends with `last_chunk`.
    pub(super) fn new(
        claim: Claim,
        reservation: Reservation,
        files: Files,
        area: Area,
        block: Block,
        last_chunk: &[u8],
        floor_bytes: u64,
    ) -> Self {
        let len = block.len_bytes;
        let writer = Self {
            claim,
            reservation,
            area,
            block,
            partial: if last_chunk.len() < files.checksum.chunk_bytes() { last_chunk.to_vec() } else { Vec::new() },
            last_sum: files.checksum.kind().crc(last_chunk).to_be_bytes(),
            files,
            synced_data_len: len,
            durable_len: len,
            floor_bytes,
            is_name_durable: len > 0,
            flusher: Flusher::default(),
        };
        if area == Area::BeingWritten {
            writer.claim.publish(writer.replica());
        }
        writer
    }

    pub fn block(&self) -> Block {
        self.block
    }

    /// Takes verified data that starts at `offset`, with its checksums of kind `theirs`. Bytes that are here already,
    /// which a writer sends again after a flush or a recovery, are skipped.
    pub fn write(&mut self, offset: u64, data: &[u8], sums: &[u8], theirs: Checksum) -> Result<()> {
        let (len, ours) = (self.block.len_bytes, self.files.checksum);
        let Some(held) = len.checked_sub(offset) else {
            return Err(ReplicaError::Length { block: self.block, wanted: format!("a packet starts at {offset}") });
        };
        let Some(new) = data.get(held as usize..).filter(|new| !new.is_empty()) else { return Ok(()) };

        let mut computed = Vec::new();
        let (into_partial, aligned) = match self.partial.len() {
            0 => (&[][..], new),
            partial => new.split_at(new.len().min(ours.chunk_bytes() - partial)),
        };
        let sums = if theirs == ours && held == 0 && self.partial.is_empty() {
            sums
        } else {
            self.partial.extend_from_slice(into_partial);
            ours.compute(&self.partial, &mut computed);
            ours.compute(aligned, &mut computed);
            &computed
        };
        self.store(new, sums).map_err(|error| self.failed(error))?;

        if !aligned.is_empty() || self.partial.len() == ours.chunk_bytes() {
            self.partial.clear();
            self.partial.extend_from_slice(&aligned[ours.chunk_start(aligned.len() as u64) as usize..]);
        }
        self.last_sum = sums.last_chunk().copied().unwrap_or_default();
        self.block.len_bytes += new.len() as u64;
        self.reservation.spend(new.len() as u64);
        self.show_progress();
        Ok(())
    }

    fn store(&mut self, data: &[u8], sums: &[u8]) -> io::Result<()> {
        let (start, checksum) = (self.block.len_bytes, self.files.checksum);
        let end = start + data.len() as u64;
        self.files.data.write_at(start, data)?;
        // This overwrites the checksum of acknowledged bytes. If it reached the disk before the data that it covers,
        // a power cut would leave nothing to vouch for them.
        if checksum.chunk_start(start) < self.durable_len {
            self.sync_data()?;
            self.synced_data_len = end;
        }
        self.files.meta.write_at(meta::sum_offset(checksum, start), sums)?;
        if self.claim.store.settings.sync_on_close {
            self.flusher.grew(&self.files.data, data.len() as u64)?;
        }
        Ok(())
    }

    /// Makes all that was written durable, under its present name.
    pub fn sync(&mut self) -> Result<()> {
        let mut sync = || {
            self.sync_files()?;
            if !std::mem::replace(&mut self.is_name_durable, true) {
                self.reservation.volume.disk.sync_dir(self.paths().dir())?;
            }
            Ok(())
        };
        sync().map_err(|error| self.failed(error))
    }

    fn sync_data(&mut self) -> io::Result<()> {
        self.flusher.wait()?;
        self.files.data.sync()
    }

    fn sync_files(&mut self) -> io::Result<()> {
        let len = self.block.len_bytes;
        if self.synced_data_len < len {
            // With both on their way, the second sync finds its work done by the first.
            self.files.meta.start_writeback(0, 0);
            self.sync_data()?;
        }
        if self.durable_len < len || len == 0 {
            self.files.meta.sync()?;
        }
        (self.synced_data_len, self.durable_len) = (len, len);
        Ok(())
    }

    /// Moves it among the finalized replicas and reports it. With `sync`, it first survives a power cut there.
    pub fn finalize(self, sync: bool) -> Result<()> {
        let sync = sync || self.claim.store.settings.sync_on_close;
        self.move_to(Area::Finalized, sync)
    }

    /// Keeps a copy that has fully arrived, as a finalized replica or as an open one.
    pub fn install(self, is_finalized: bool) -> Result<()> {
        self.move_to(if is_finalized { Area::Finalized } else { Area::BeingWritten }, true)
    }

    fn move_to(mut self, area: Area, sync: bool) -> Result<()> {
        let volume = self.reservation.volume.clone();
        let (from, to) = (self.paths(), volume.layout.paths(area, self.block));
        let mut prepare = || {
            self.flusher.wait()?;
            if sync {
                self.sync_files()?;
            }
            volume.make_durable(to.dir())
        };
        prepare().map_err(|error| self.failed(error))?;
        if let (Area::Temporary, Ok(old)) = (self.area, self.claim.store.replica(self.block.id)) {
            let gone = self.claim.store.state.lock().remove(self.block.id);
            self.claim.store.remove_files(gone)?;
            // Or a power cut could bring one of its files back, beside one of the new ones.
            old.volume.disk.sync_dir(old.paths().dir()).map_err(ReplicaError::Disk)?;
        }
        self.area = area;
        let moved = files::rename(&volume.disk, &from, &to)
            .and_then(|()| if sync { volume.disk.sync_dir(to.dir()) } else { Ok(()) });
        moved.map_err(|error| self.claim.lose_track(&self.replica(), error))?;
        // A finalized replica's length needs no such proof. A file that stays is removed by the next scan.
        let _ = self.replica().set_floor(0);
        self.floor_bytes = 0;
        if self.claim.publish(self.replica()) { Ok(()) } else { Err(ReplicaError::NotFound(self.block.id)) }
    }

    fn paths(&self) -> Paths {
        self.reservation.volume.layout.paths(self.area, self.block)
    }

    fn replica(&self) -> Replica {
        let open = Phase::BeingWritten { acked_bytes: self.block.len_bytes, last_sum: self.last_sum };
        let phase = if self.area == Area::Finalized { Phase::Finalized } else { open };
        Replica { floor_bytes: self.floor_bytes, ..Replica::new(self.block, &self.reservation.volume, phase) }
    }

    /// Lets readers have the new length and last checksum, together.
    fn show_progress(&self) {
        let mut state = self.claim.store.state.lock();
        let replica = state.replicas.get_mut(&self.block.id).filter(|_| self.area == Area::BeingWritten);
        if let Some(Replica { block, volume, phase: Phase::BeingWritten { last_sum, .. }, .. }) = replica {
            volume.add_used((self.block.len_bytes - block.len_bytes) as i64);
            (*block, *last_sum) = (self.block, self.last_sum);
        }
    }

    /// The writer must not be used again: a sync that has failed once would succeed the next time, without the data.
    fn failed(&self, error: io::Error) -> ReplicaError {
        self.reservation.volume.suspect(&error);
        if self.area == Area::BeingWritten {
            self.claim.await_recovery();
        }
        ReplicaError::Disk(error)
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if let Err(error) = self.flusher.wait() {
            self.failed(error);
        }
        if self.area == Area::Temporary {
            // What cannot be removed now is at the next start.
            let _ = files::remove(&self.reservation.volume.disk, &self.paths());
        }
    }
}

//! One folder of replicas, on one disk: its lock, its space and its health.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering::Relaxed};

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;
use tusk_daemon::{Disk, Identity, StorageDir};
use tusk_protocol::proto::tusk::Usage;

use super::ROLE;
use super::layout::{Area, Layout};

#[derive(Default)]
pub struct Volume {
    dir: PathBuf,
    pub(super) disk: Disk,
    pub(super) layout: Layout,
    lock: Mutex<Option<StorageDir>>,
    mounting: Mutex<()>,
    /// Each reservation has a clone.
    writers: Arc<()>,
    pub(super) scanned_folders: AtomicU64,
    /// The folders of finalized replicas that are known to be durable themselves.
    durable_dirs: Mutex<HashSet<PathBuf>>,
    is_up: AtomicBool,
    /// Set by a write that found no room, until a check finds some.
    is_full: AtomicBool,
    /// Whether it was used since its last check.
    was_used: AtomicBool,
    /// Asks for a check now.
    pub failed: Notify,
    for_others_bytes: u64,
    capacity_bytes: AtomicU64,
    free_bytes: AtomicU64,
    used_bytes: AtomicI64,
    promised_bytes: AtomicU64,
}

/// Room that is promised to one writer. What it has not used is released when it is dropped.
pub struct Reservation {
    pub volume: Arc<Volume>,
    bytes: u64,
    _writing: Arc<()>,
}

impl Volume {
    pub fn new(disk: &Disk, dir: &Path, block_pool_id: &str, for_others_bytes: u64) -> Self {
        Self {
            dir: dir.into(),
            disk: disk.clone(),
            layout: Layout::new(dir, block_pool_id),
            for_others_bytes,
            ..Self::default()
        }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn is_up(&self) -> bool {
        self.is_up.load(Relaxed)
    }

    pub(super) fn set_up(&self, is_up: bool) {
        self.is_up.store(is_up, Relaxed);
    }

    pub(super) fn scanned_folders(&self) -> u64 {
        self.scanned_folders.load(Relaxed)
    }

    /// `None` while another thread is at it, or a writer from before the volume was taken out may still move files.
    pub(super) fn begin_mount(&self) -> Option<MutexGuard<'_, ()>> {
        self.mounting.try_lock().filter(|_| Arc::strong_count(&self.writers) == 1)
    }

    /// Locks the folder and makes it ready for replicas.
    pub(super) fn prepare(&self, identity: &Identity, may_format: bool) -> Result<(), tusk_daemon::Error> {
        let foreign =
            |problem: &str| tusk_daemon::Error::ForeignStorage { dir: self.dir.clone(), problem: problem.into() };
        let is_new = match StorageDir::inspect(&self.dir, ROLE)? {
            Some(found) if found == *identity => false,
            Some(_) => return Err(foreign("is another DataNode's")),
            None if may_format => true,
            None => return Err(foreign("has no VERSION file")),
        };
        let mut lock = self.lock.lock();
        // The folder may be another one than was locked before, if its disk was mounted again.
        *lock = None;
        let storage = lock.insert(StorageDir::lock(&self.disk, &self.dir)?);
        if is_new {
            storage.write_identity(&self.disk, identity)?;
        }
        self.durable_dirs.lock().clear();
        for area in [Area::Finalized, Area::BeingWritten, Area::Temporary] {
            self.disk.create_dir_all(&self.layout.dir(area))?;
        }
        Ok(self.measure()?)
    }

    /// Makes sure that a folder of finalized replicas, and the way to it, would survive a power cut.
    pub(super) fn make_durable(&self, dir: &Path) -> io::Result<()> {
        if !self.durable_dirs.lock().contains(dir) {
            self.disk.create_dir_all(dir)?;
            // Another thread, or a process that crashed, may have made them and not synced them yet.
            let mut parents = dir.ancestors().skip(1).take_while(|parent| parent.starts_with(&self.dir));
            parents.try_for_each(|parent| self.disk.sync_dir(parent))?;
            self.durable_dirs.lock().insert(dir.into());
        }
        Ok(())
    }

    pub(super) fn note_use(&self) {
        self.was_used.store(true, Relaxed);
    }

    /// Takes note of a failed operation. A full disk is not a failed one: reads and deletes go on.
    pub(super) fn suspect(&self, error: &io::Error) {
        self.is_full.fetch_or(is_out_of_room(error), Relaxed);
        self.note_use();
        self.failed.notify_one();
    }

    /// Whether the folder is still there, as opposed to one file in it.
    pub(super) fn is_present(&self) -> io::Result<()> {
        self.disk.read(&self.dir.join("current/VERSION")).map(drop)
    }

    /// Tries the disk. Only a sync really reaches it, and an idle volume is spared that.
    pub fn check(&self) -> io::Result<()> {
        self.is_present()?;
        if self.was_used.swap(false, Relaxed) || self.is_full.load(Relaxed) || !self.is_up() {
            let probe = self.disk.create(&self.dir.join("current/probe"));
            match probe.and_then(|file| file.write_at(0, b"tusk checks this disk\n").and_then(|()| file.sync())) {
                Err(error) if !is_out_of_room(&error) => return Err(error),
                outcome => self.is_full.store(outcome.is_err(), Relaxed),
            }
        }
        self.measure()
    }

    fn measure(&self) -> io::Result<()> {
        let space = rustix::fs::statvfs(&self.dir)?;
        self.capacity_bytes.store((space.f_blocks * space.f_frsize).saturating_sub(self.for_others_bytes), Relaxed);
        self.free_bytes.store((space.f_bavail * space.f_frsize).saturating_sub(self.for_others_bytes), Relaxed);
        Ok(())
    }

    pub(super) fn reserve(self: &Arc<Self>, bytes: u64) -> Option<Reservation> {
        if !self.is_up() || self.is_full.load(Relaxed) {
            return None;
        }
        self.note_use();
        self.measure().inspect_err(|error| self.suspect(error)).ok()?;
        let free = self.free_bytes.load(Relaxed);
        let promise = |promised: u64| promised.checked_add(bytes).filter(|&total| total <= free);
        self.promised_bytes.fetch_update(Relaxed, Relaxed, promise).ok()?;
        Some(Reservation { volume: self.clone(), bytes, _writing: self.writers.clone() })
    }

    pub(super) fn add_used(&self, bytes: i64) {
        self.used_bytes.fetch_add(bytes, Relaxed);
    }

    pub fn add_usage(&self, usage: &mut Usage) {
        if !self.is_up() {
            usage.failed_volumes += 1;
            return;
        }
        usage.capacity_bytes += self.capacity_bytes.load(Relaxed);
        usage.used_bytes += self.used_bytes.load(Relaxed) as u64;
        if !self.is_full.load(Relaxed) {
            usage.remaining_bytes += self.free_bytes.load(Relaxed).saturating_sub(self.promised_bytes.load(Relaxed));
        }
    }
}

fn is_out_of_room(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
}

impl Reservation {
    /// For a change that adds nothing, and so must work on a full disk.
    pub fn nothing_on(volume: &Arc<Volume>) -> Self {
        Self { volume: volume.clone(), bytes: 0, _writing: volume.writers.clone() }
    }

    pub fn is_empty(&self) -> bool {
        self.bytes == 0
    }

    pub fn spend(&mut self, bytes: u64) {
        let bytes = bytes.min(self.bytes);
        self.bytes -= bytes;
        self.volume.promised_bytes.fetch_sub(bytes, Relaxed);
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.spend(self.bytes);
    }
}

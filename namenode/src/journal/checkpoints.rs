//! How far the state has come, and writing that out as images.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::task::spawn_blocking;
use tusk_daemon::{CancellationToken, Identity};

use crate::namespace::{Namespace, Operation, Outcome};
use crate::refusal::Refusal;
use crate::shared::Shared;
use crate::storage::{Entry, Folders, Image, ImageMeta, Payload, read_image, verify_image};

/// On a core that a call wants too, writing an image gets a tenth of the time.
const NICENESS: i32 = 10;

pub struct Checkpoints {
    pub folders: Folders,
    pub identity: Identity,
    shared: Arc<Shared>,
    /// Locked before the state, and while it changes, so that the two always agree.
    progress: Mutex<Progress>,
    images: Mutex<Images>,
    /// Held by whoever writes an image.
    turn: Arc<tokio::sync::Mutex<()>>,
    stop: CancellationToken,
}

struct Progress {
    meta: ImageMeta,
    /// Since this process started.
    edit_count: u64,
}

struct Images {
    newest: Option<Saved>,
    /// A start falls back on this one if the newest is unreadable, so the log is kept from here on.
    older_index: u64,
    is_self_paced: bool,
    edit_count: u64,
    written: Instant,
}

#[derive(Clone)]
pub struct Saved {
    pub meta: ImageMeta,
    pub path: PathBuf,
}

impl Checkpoints {
    /// For a state that stands at `meta`, as the image at `path` does.
    pub fn new(
        folders: Folders,
        identity: Identity,
        meta: ImageMeta,
        path: Option<PathBuf>,
        shared: Arc<Shared>,
    ) -> Arc<Self> {
        let newest = path.map(|path| Saved { meta: meta.clone(), path });
        let images =
            Images { newest, older_index: 0, is_self_paced: false, edit_count: 0, written: Instant::now() }.into();
        let (progress, turn, stop) =
            (Progress { meta, edit_count: 0 }.into(), Arc::default(), CancellationToken::new());
        Arc::new(Self { folders, identity, shared, progress, images, turn, stop })
    }

    pub fn apply(&self, entries: Vec<Entry>) -> Vec<Result<Outcome, Refusal>> {
        let mut progress = self.progress.lock();
        self.shared.update(|state, now| {
            let apply = |Entry { position, payload }| {
                progress.meta.applied = Some(position);
                match payload {
                    Payload::Blank => {}
                    Payload::Members(members) => {
                        (progress.meta.members, progress.meta.members_since) = (members, Some(position));
                    }
                    Payload::Edit(edit) => {
                        // Every start logs this one, which alone is not worth an image.
                        progress.edit_count += u64::from(!matches!(edit.0.operation, Operation::OpenRange(_)));
                        return state.apply(&edit.0, now);
                    }
                }
                Ok(Outcome::Done)
            };
            entries.into_iter().map(apply).collect()
        })
    }

    pub fn applied(&self) -> ImageMeta {
        self.progress.lock().meta.clone()
    }

    pub fn freeze(&self) -> (ImageMeta, Namespace) {
        let progress = self.progress.lock();
        (progress.meta.clone(), self.shared.read().namespace.clone())
    }

    pub fn unsaved(&self) -> (u64, Duration) {
        let (saved_count, written) = {
            let images = self.images.lock();
            (images.edit_count, images.written)
        };
        (self.progress.lock().edit_count - saved_count, written.elapsed())
    }

    pub fn newest(&self) -> Option<Saved> {
        self.images.lock().newest.clone()
    }

    pub fn is_writing(&self) -> bool {
        self.turn.try_lock().is_err()
    }

    pub fn older_index(&self) -> u64 {
        self.images.lock().older_index
    }

    /// Raft stops for good if a snapshot fails, as one may on a full disk. So from the first call of this on, images
    /// are written only here, and Raft is handed the newest whenever it asks for a snapshot.
    pub async fn save_for_raft(self: &Arc<Self>) -> io::Result<PathBuf> {
        let saved = self.save().await?;
        self.images.lock().is_self_paced = true;
        Ok(saved.path)
    }

    pub async fn snapshot(self: &Arc<Self>) -> io::Result<Saved> {
        let is_self_paced = self.images.lock().is_self_paced;
        match self.newest().filter(|_| is_self_paced) {
            Some(newest) => Ok(newest),
            None => self.save().await,
        }
    }

    async fn save(self: &Arc<Self>) -> io::Result<Saved> {
        self.in_turn(|this| {
            let current = this.newest().filter(|newest| newest.meta == this.applied());
            if let Some(sound) = current.filter(|newest| verify_image(&this.folders.disk, &newest.path).is_ok()) {
                return Ok(sound);
            }
            let progress = this.progress.lock();
            let (namespace, edit_count) = (this.shared.read().namespace.clone(), progress.edit_count);
            let image = Image { identity: this.identity.clone(), meta: progress.meta.clone(), namespace };
            drop(progress);
            this.write(&image, edit_count)
        })
        .await
    }

    /// Replaces the state with another member's image.
    pub async fn install(self: &Arc<Self>, path: &Path) -> io::Result<()> {
        let path = path.to_owned();
        self.in_turn(move |this| {
            let image = read_image(&this.folders.disk, &path)?;
            let edit_count = this.progress.lock().edit_count;
            this.write(&image, edit_count)?;
            let mut progress = this.progress.lock();
            progress.meta = image.meta;
            this.shared.replace(image.namespace);
            Ok(())
        })
        .await
    }

    /// Cuts short an image that is being written, and waits for that.
    pub async fn stop(&self) {
        self.stop.cancel();
        drop(self.turn.lock().await);
    }

    async fn in_turn<T>(self: &Arc<Self>, work: impl FnOnce(&Self) -> io::Result<T> + Send + 'static) -> io::Result<T>
    where
        T: Send + 'static,
    {
        let (turn, this) = (self.turn.clone().lock_owned().await, self.clone());
        if self.stop.is_cancelled() {
            return Err(io::Error::other("the NameNode is stopping"));
        }
        spawn_blocking(move || {
            let _turn = turn;
            work(&this)
        })
        .await?
    }

    fn write(&self, image: &Image, edit_count: u64) -> io::Result<Saved> {
        let saved = Saved { meta: image.meta.clone(), path: giving_way(|| image.write(&self.folders, &self.stop))? };
        let mut images = self.images.lock();
        let older_index = images.newest.replace(saved.clone()).map_or(0, |older| older.meta.index());
        (images.older_index, images.edit_count, images.written) = (older_index, edit_count, Instant::now());
        drop(images);
        self.folders.remove_images_except([older_index, saved.meta.index()]);
        Ok(saved)
    }
}

/// Does `work` at a low priority. That takes a thread of its own, since only root may raise a priority again.
fn giving_way<T: Send>(work: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    let work = || {
        let _ = rustix::process::nice(NICENESS);
        work()
    };
    thread::scope(|scope| thread::Builder::new().spawn_scoped(scope, work)?.join().expect("it does not panic"))
}

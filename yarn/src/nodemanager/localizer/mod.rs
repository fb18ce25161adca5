//! Fetches the files that containers need, once each, and keeps them in a cache of bounded size.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use tokio::io::AsyncWriteExt;
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;
use tusk_client::{FileStatus, FileSystem, archive};
use tusk_config::{Config, ConfigError};
use tusk_protocol::yarn::{ApplicationId, LocalResource, Visibility};

use crate::tokens::Grant;
use crate::{folder, keys};

const WRITE_BUFFER_BYTES: usize = 1 << 20;

pub struct Localizer {
    config: Config,
    dirs: Vec<PathBuf>,
    limit_bytes: u64,
    slots: Mutex<HashMap<Key, Slot>>,
    /// Numbers folders, and orders uses.
    counter: AtomicU64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    /// None for a copy that all users share.
    user: Option<String>,
    application: Option<ApplicationId>,
    resource: LocalResource,
}

#[derive(Default)]
struct Slot {
    lease: Lease,
    last_use: u64,
}

/// Keeps a fetched file from being deleted.
#[derive(Clone, Default)]
pub struct Lease(Arc<OnceCell<Fetched>>);

/// Its folder is deleted with it, whether it was evicted or never finished.
struct Fetched {
    dir: PathBuf,
    path: PathBuf,
    len_bytes: u64,
}

impl Localizer {
    pub fn new(config: &Config, dirs: Vec<PathBuf>) -> Result<Self, ConfigError> {
        let limit_bytes = config.get(&keys::CACHE_MB)?.saturating_mul(1 << 20);
        Ok(Self { config: config.clone(), dirs, limit_bytes, slots: Mutex::default(), counter: AtomicU64::new(0) })
    }

    /// Containers that want the same file share one fetch. If that fails or is dropped, the next of them tries.
    pub async fn lease(&self, grant: &Grant, resource: &LocalResource) -> io::Result<Lease> {
        let application = (resource.visibility == Visibility::Application).then_some(grant.id.attempt.application);
        let is_shared = resource.visibility == Visibility::Public && self.is_public(&grant.user, resource).await;
        let key = Key { user: (!is_shared).then(|| grant.user.clone()), application, resource: resource.clone() };
        let lease = {
            let mut slots = self.slots.lock();
            let slot = slots.entry(key).or_default();
            slot.last_use = self.next_number();
            slot.lease.clone()
        };
        match lease.0.get_or_try_init(|| self.fetch(&grant.user, resource)).await {
            Ok(_) => Ok(lease),
            Err(error) => Err(io::Error::other(format!("cannot fetch {}: {error}", resource.url))),
        }
    }

    /// Deletes the files that only this application could use.
    pub fn forget(&self, application: ApplicationId) {
        let forgotten: Vec<_> = self.slots.lock().extract_if(|key, _| key.application == Some(application)).collect();
        drop(forgotten);
    }

    /// Deletes files that no container uses, the longest unused first, until the cache is within its limit.
    pub fn trim(&self) {
        let mut slots = self.slots.lock();
        slots.retain(|_, slot| slot.lease.0.initialized() || slot.lease.is_held());
        let mut total_bytes: u64 = slots.values().map(|slot| slot.lease.len_bytes()).sum();
        let mut unused: Vec<_> = slots.values().filter(|slot| !slot.lease.is_held()).collect();
        unused.sort_by_key(|slot| slot.last_use);
        let mut keep_from = 0;
        for slot in unused {
            if total_bytes > self.limit_bytes {
                total_bytes -= slot.lease.len_bytes();
                keep_from = slot.last_use + 1;
            }
        }
        let evicted: Vec<_> = slots.extract_if(|_, slot| slot.last_use < keep_from && !slot.lease.is_held()).collect();
        // Deleting takes time, so it comes after the lock is released.
        drop((slots, evicted));
    }

    /// A container's word is not enough, or it could get a copy of bytes that its user may not read.
    async fn is_public(&self, user: &str, resource: &LocalResource) -> bool {
        let Ok(fs) = FileSystem::as_user(&self.config, user) else { return false };
        let Ok(file) = fs.resolve(&resource.url.to_string()) else { return false };
        fs.is_public(&file).await.unwrap_or(false)
    }

    async fn fetch(&self, user: &str, resource: &LocalResource) -> io::Result<Fetched> {
        let fs = FileSystem::as_user(&self.config, user).map_err(io::Error::other)?;
        let source = fs.resolve(&resource.url.to_string()).map_err(io::Error::other)?;
        let status =
            fs.status(&source).await.map_err(io::Error::other)?.ok_or_else(|| io::Error::other("it does not exist"))?;
        if status.modified_ms != resource.modified_ms {
            let (expected, found) = (resource.modified_ms, status.modified_ms);
            return Err(io::Error::other(format!(
                "it has changed since the submission (its time is {found}, not {expected})"
            )));
        }
        let number = self.next_number();
        let dir = self.dirs[number as usize % self.dirs.len()].join(number.to_string());
        let mut copy = Fetched { path: dir.join(source.name()), dir, len_bytes: 0 };
        folder::create(&copy.dir)?;
        download(&fs, status, &copy.path).await?;
        let kind = resource.kind.clone();
        let finish = move || {
            archive::unpack_in_place(&copy.path, &kind)?;
            copy.len_bytes = folder::seal(&copy.dir)?;
            Ok(copy)
        };
        spawn_blocking(finish).await?
    }

    fn next_number(&self) -> u64 {
        self.counter.fetch_add(1, Ordering::Relaxed)
    }
}

impl Lease {
    pub fn path(&self) -> &Path {
        &self.0.get().expect("a lease is handed out once its file is there").path
    }

    fn len_bytes(&self) -> u64 {
        self.0.get().map_or(0, |copy| copy.len_bytes)
    }

    /// Whether anyone but the cache has it.
    fn is_held(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

impl Drop for Fetched {
    fn drop(&mut self) {
        folder::delete(&self.dir);
    }
}

/// Copies a file, or a whole folder.
async fn download(fs: &FileSystem, source: FileStatus, target: &Path) -> io::Result<()> {
    let mut pending = vec![(target.to_owned(), source)];
    while let Some((target, source)) = pending.pop() {
        if source.is_dir {
            folder::create(&target)?;
            let entries = fs.list(&source.path).await.map_err(io::Error::other)?;
            pending.extend(entries.into_iter().map(|entry| (target.join(entry.path.name()), entry)));
            continue;
        }
        let mut reader = fs.open(&source.path).await.map_err(io::Error::other)?;
        let capacity = WRITE_BUFFER_BYTES.min(source.len as usize);
        let mut writer = tokio::io::BufWriter::with_capacity(capacity, tokio::fs::File::create(&target).await?);
        while let chunk @ [_, ..] = reader.fill_buf().await.map_err(io::Error::other)? {
            writer.write_all(chunk).await?;
            let len = chunk.len();
            reader.consume(len);
        }
        writer.flush().await?;
    }
    Ok(())
}

//! The one layer that durable writes go through, so that tests can make it fail, hang or forget.
//!
//! Nothing is durable until it is synced: a file's bytes by [`DiskFile::sync`], and its name by [`Disk::sync_dir`] on
//! its folder. Every call blocks. What is created is its owner's alone, and errors name their path. A lack of
//! descriptors, which says nothing about the disk, has the kind [`io::ErrorKind::OutOfMemory`].

mod file;
mod recorder;

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

pub use file::{DiskFile, FileId};
pub use recorder::{Loss, Recorder};

const FREED_AT_ONCE_BYTES: u64 = 4 << 20;
const FREEING_PAUSE: Duration = Duration::from_millis(20);

/// What is done to a path.
#[derive(Clone, Copy, Debug)]
pub enum Op<'a> {
    CreateDir,
    SyncDir,
    /// Makes the file, or empties it.
    Create(FileId),
    Open(FileId),
    Rename {
        to: &'a Path,
    },
    Remove,
    Read,
    Write {
        file: FileId,
        offset: u64,
        data: &'a [u8],
    },
    SetLen {
        file: FileId,
        len: u64,
    },
    Sync(FileId),
}

/// Stands between a server and its disk.
pub trait Watcher: Send + Sync {
    /// Calls `perform`, or fails in its place.
    fn around(&self, path: &Path, op: Op, perform: &mut dyn FnMut() -> io::Result<()>) -> io::Result<()>;
}

/// The default is the real disk, unwatched.
#[derive(Clone, Default)]
pub struct Disk {
    watcher: Option<Arc<dyn Watcher>>,
}

impl Disk {
    pub fn watched_by(watcher: Arc<dyn Watcher>) -> Self {
        Self { watcher: Some(watcher) }
    }

    /// Creates a folder and its missing parents, and syncs each new name.
    pub fn create_dir_all(&self, dir: &Path) -> io::Result<()> {
        if dir.as_os_str().is_empty() || dir.is_dir() {
            return Ok(());
        }
        self.create_dir_all(parent(dir))?;
        match self.run(dir, Op::CreateDir, || DirBuilder::new().mode(0o700).create(dir)) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists && dir.is_dir() => {}
            created => created?,
        }
        self.sync_dir(parent(dir))
    }

    pub fn sync_dir(&self, dir: &Path) -> io::Result<()> {
        self.run(dir, Op::SyncDir, || File::open(dir)?.sync_all())
    }

    /// Opens an empty file at `path`, for reading and writing.
    pub fn create(&self, path: &Path) -> io::Result<DiskFile> {
        self.open_with(
            path,
            Op::Create,
            OpenOptions::new().read(true).write(true).create(true).truncate(true).mode(0o600),
        )
    }

    /// Opens a file that exists, for reading and writing.
    pub fn open(&self, path: &Path) -> io::Result<DiskFile> {
        self.open_with(path, Op::Open, OpenOptions::new().read(true).write(true))
    }

    pub fn open_read_only(&self, path: &Path) -> io::Result<DiskFile> {
        self.open_with(path, Op::Open, OpenOptions::new().read(true))
    }

    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.run(path, Op::Read, || fs::read(path))
    }

    /// The paths in a folder, in no order.
    pub fn list(&self, dir: &Path) -> io::Result<Vec<PathBuf>> {
        self.run(dir, Op::Read, || fs::read_dir(dir)?.map(|entry| Ok(entry?.path())).collect())
    }

    pub fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.run(from, Op::Rename { to }, || fs::rename(from, to))
    }

    /// Removes a file.
    pub fn remove(&self, path: &Path) -> io::Result<()> {
        self.run(path, Op::Remove, || fs::remove_file(path))
    }

    /// Removes a file's name at once, and frees a large one's room bit by bit. A filesystem that discards gigabytes in
    /// one go holds up every sync meanwhile. Whoever is still reading the file must hold a lock on it.
    pub fn remove_gently(&self, path: &Path) -> io::Result<()> {
        let file = File::options().write(true).open(path);
        self.remove(path)?;
        let Ok((about, file)) = file.and_then(|file| Ok((file.metadata()?, file))) else { return Ok(()) };
        // Another name of it may be someone's backup.
        if about.nlink() == 0 && about.len() > FREED_AT_ONCE_BYTES {
            let shrink = move || {
                file.lock()?;
                (0..about.len() / FREED_AT_ONCE_BYTES).rev().try_for_each(|steps| {
                    thread::sleep(FREEING_PAUSE);
                    file.set_len(steps * FREED_AT_ONCE_BYTES)
                })
            };
            // If that fails, closing the file frees the rest.
            let _ = thread::Builder::new().spawn(shrink);
        }
        Ok(())
    }

    /// Durably gives `path` this content. A crash leaves the old content or the new.
    pub fn replace(&self, path: &Path, content: &[u8]) -> io::Result<()> {
        let temporary = path.with_added_extension("new");
        let file = self.create(&temporary)?;
        file.write_at(0, content)?;
        file.sync()?;
        self.rename(&temporary, path)?;
        self.sync_dir(parent(path))
    }

    fn open_with(&self, path: &Path, op: fn(FileId) -> Op<'static>, options: &OpenOptions) -> io::Result<DiskFile> {
        let id = FileId::next();
        let file = self.run(path, op(id), || options.open(path))?;
        Ok(DiskFile { file, id, path: path.into(), disk: self.clone() })
    }

    fn run<T>(&self, path: &Path, op: Op, mut action: impl FnMut() -> io::Result<T>) -> io::Result<T> {
        let outcome = match &self.watcher {
            None => action(),
            Some(watcher) => {
                let mut value = None;
                let outcome = watcher.around(path, op, &mut || action().map(|done| value = Some(done)));
                outcome.map(|()| value.expect("a watcher performs an operation or fails it"))
            }
        };
        outcome.map_err(|error| {
            let is_starved = matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE));
            let kind = if is_starved { io::ErrorKind::OutOfMemory } else { error.kind() };
            io::Error::new(kind, format!("cannot {} {}: {error}", op.verb(), path.display()))
        })
    }
}

impl Op<'_> {
    fn verb(self) -> &'static str {
        match self {
            Self::CreateDir | Self::Create(_) => "create",
            Self::SyncDir | Self::Sync(_) => "sync",
            Self::Open(_) => "open",
            Self::Rename { .. } => "rename",
            Self::Remove => "remove",
            Self::Read => "read",
            Self::Write { .. } | Self::SetLen { .. } => "write",
        }
    }
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[test]
fn a_gentle_removal_spares_a_file_that_has_another_name_or_a_lock() {
    let dir = tempfile::tempdir().unwrap();
    let paths = ["linked", "locked", "lone"].map(|name| dir.path().join(name));
    let (files, len) = (paths.each_ref().map(|path| File::create(path).unwrap()), 3 * FREED_AT_ONCE_BYTES);
    files.iter().for_each(|file| file.set_len(len).unwrap());
    fs::hard_link(&paths[0], dir.path().join("backup")).unwrap();
    files[1].lock_shared().unwrap();
    paths.iter().for_each(|path| Disk::default().remove_gently(path).unwrap());
    assert!(!paths.iter().any(|path| path.exists()));
    let lens = || files.each_ref().map(|file| file.metadata().unwrap().len());
    while lens()[2] > 0 {
        thread::yield_now();
    }
    assert_eq!(lens(), [len, len, 0]);
}

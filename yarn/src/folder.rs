//! Folders that only their owner may enter. Nothing here is synced: YARN keeps nothing that must outlive the machine.

use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tusk_daemon::{Error, FolderLock};
pub use tusk_protocol::net::at;

const OWNER_ONLY: u32 = 0o700;
const READ_AND_RUN: u32 = 0o500;

/// A folder that no other server uses while this exists.
pub struct Claim {
    pub path: PathBuf,
    _lock: FolderLock,
}

impl Claim {
    pub fn new(path: &Path) -> Result<Self, Error> {
        create(path)?;
        let lock = FolderLock::new(path)?;
        // Containers run in other folders.
        Ok(Self { path: std::path::absolute(path)?, _lock: lock })
    }
}

/// Creates a folder and its missing parents.
pub fn create(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(OWNER_ONLY).create(path).map_err(at(path))
}

/// Deletes a folder if it exists. A failure is only logged, since it costs nothing but space.
pub fn delete(path: &Path) {
    let deleted = fs::remove_dir_all(path).or_else(|error| match error.kind() {
        io::ErrorKind::NotFound => Ok(()),
        // A container has left a read-only folder.
        _ => seal(path).and_then(|_| fs::remove_dir_all(path)),
    });
    if let Err(error) = deleted {
        tracing::warn!(path = %path.display(), %error, "cannot delete a folder");
    }
}

/// Makes a tree's files read-only and executable, and its folders writable. Returns the files' total size.
pub fn seal(root: &Path) -> io::Result<u64> {
    let (mut pending, mut total_bytes) = (vec![root.to_owned()], 0);
    while let Some(path) = pending.pop() {
        let metadata = fs::symlink_metadata(&path)?;
        if metadata.is_dir() {
            fs::set_permissions(&path, Permissions::from_mode(OWNER_ONLY))?;
            for entry in fs::read_dir(&path)? {
                pending.push(entry?.path());
            }
        } else if metadata.is_file() {
            fs::set_permissions(&path, Permissions::from_mode(READ_AND_RUN))?;
            total_bytes += metadata.len();
        }
    }
    Ok(total_bytes)
}

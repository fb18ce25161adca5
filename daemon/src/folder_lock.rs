use std::fs::{File, Permissions, TryLockError};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tusk_protocol::net::at;

use crate::Error;

/// Keeps other servers out of a folder while it exists.
#[derive(Debug)]
pub struct FolderLock(File);

impl FolderLock {
    /// It also makes the folder its owner's alone.
    pub fn new(path: &Path) -> Result<Self, Error> {
        let folder = File::open(path).map_err(at(path))?;
        folder.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::Locked(path.into()),
            TryLockError::Error(error) => at(path)(error).into(),
        })?;
        folder.set_permissions(Permissions::from_mode(0o700)).map_err(at(path))?;
        Ok(Self(folder))
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being started still shares the descriptor.
        let _ = self.0.unlock();
    }
}

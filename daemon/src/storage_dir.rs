//! A folder that one server owns, marked by `current/VERSION` as part of one filesystem.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Disk, Error, FolderLock};

const FORMAT: u32 = 1;

/// What a storage folder belongs to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    /// `namenode` or `datanode`.
    pub role: String,
    pub filesystem_id: String,
    pub block_pool_id: String,
    /// The same in all the folders of one server.
    pub node_uuid: String,
}

#[derive(Serialize, Deserialize)]
struct VersionFile {
    format: u32,
    #[serde(flatten)]
    identity: Identity,
}

/// Holds the folder's lock until it is dropped or the process ends.
#[derive(Debug)]
pub struct StorageDir {
    path: PathBuf,
    _lock: FolderLock,
}

impl StorageDir {
    /// Reads a folder's identity without changing it. `None` if it is missing or has no `VERSION` yet.
    pub fn inspect(dir: &Path, role: &str) -> Result<Option<Identity>, Error> {
        let file = dir.join("current/VERSION");
        let text = match Disk::default().read(&file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            text => text?,
        };
        let foreign = |problem: String| Error::ForeignStorage { dir: dir.into(), problem };
        match serde_json::from_slice(&text) {
            Ok(VersionFile { format: FORMAT, identity }) if identity.role == role => Ok(Some(identity)),
            Ok(VersionFile { format: FORMAT, identity }) => Err(foreign(format!("is a {}'s", identity.role))),
            Ok(VersionFile { format, .. }) => Err(foreign(format!("has format {format}, which needs a newer tusk"))),
            Err(_) if String::from_utf8_lossy(&text).contains("layoutVersion=") => {
                Err(foreign("is Apache Hadoop's (`tusk distcp` copies data out of a running one)".into()))
            }
            Err(error) => Err(Error::DamagedVersion { file, problem: error.to_string() }),
        }
    }

    /// Creates the folder if need be, locks it, and makes it its owner's alone. [`inspect`](Self::inspect) it first.
    pub fn lock(disk: &Disk, dir: &Path) -> Result<Self, Error> {
        disk.create_dir_all(dir)?;
        let lock = FolderLock::new(dir)?;
        disk.create_dir_all(&dir.join("current"))?;
        Ok(Self { path: dir.into(), _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where the server keeps its files.
    pub fn current(&self) -> PathBuf {
        self.path.join("current")
    }

    pub fn write_identity(&self, disk: &Disk, identity: &Identity) -> io::Result<()> {
        let text = serde_json::to_string_pretty(&VersionFile { format: FORMAT, identity: identity.clone() })?;
        disk.replace(&self.current().join("VERSION"), (text + "\n").as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_has_one_owner_and_one_role() {
        let (dir, disk) = (tempfile::tempdir().unwrap(), Disk::default());
        assert_eq!(StorageDir::inspect(dir.path(), "datanode").unwrap(), None);
        let storage = StorageDir::lock(&disk, dir.path()).unwrap();
        assert!(matches!(StorageDir::lock(&disk, dir.path()), Err(Error::Locked(_))));

        let [role, filesystem_id, block_pool_id, node_uuid] = ["datanode", "f", "b", "n"].map(String::from);
        let identity = Identity { role, filesystem_id, block_pool_id, node_uuid };
        storage.write_identity(&disk, &identity).unwrap();
        assert_eq!(StorageDir::inspect(dir.path(), "datanode").unwrap(), Some(identity));
        assert!(StorageDir::inspect(dir.path(), "namenode").unwrap_err().to_string().contains("is a datanode's"));

        std::fs::write(storage.current().join("VERSION"), "storageType=DATA_NODE\nlayoutVersion=-57\n").unwrap();
        assert!(StorageDir::inspect(dir.path(), "datanode").unwrap_err().to_string().contains("Apache"));
    }
}

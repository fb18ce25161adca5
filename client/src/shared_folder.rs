//! Private files in a folder that all users add to, such as that of logs or of history.

use std::io::ErrorKind;

use crate::{CreateOptions, FileSystem, FsPath, Result, Writer};

/// Anyone may add to it, and only take away their own.
const SHARED_MODE: u16 = 0o1777;

/// Hadoop's tools pass over a file with this ending.
pub const PARTIAL_SUFFIX: &str = ".tmp";

/// A file that appears under its name only once it is whole.
pub struct Upload<'a> {
    pub writer: Writer,
    fs: &'a FileSystem,
    partial: FsPath,
    path: FsPath,
}

impl<'a> Upload<'a> {
    /// `path` lies below `shared`, which is made if it is missing.
    pub async fn start(fs: &'a FileSystem, shared: &FsPath, path: FsPath) -> Result<Self> {
        make_shared(fs, shared).await?;
        let folder = path.parent().expect("it is below another");
        // Folders that `create` made would be open to all, as their parent is.
        fs.mkdirs_with_mode(&folder, 0o755).await?;
        let partial = folder.join(&format!("{}{PARTIAL_SUFFIX}", path.name()));
        let options = CreateOptions { overwrite: true, mode: Some(0o600), ..CreateOptions::default() };
        Ok(Self { writer: fs.create(&partial, &options).await?, fs, partial, path })
    }

    pub async fn finish(self) -> Result<()> {
        self.writer.close().await?;
        self.fs.rename_over(&self.partial, &self.path).await
    }
}

/// Makes a folder and its missing parents, each open to all users as `/tmp` is.
pub async fn make_shared(fs: &FileSystem, folder: &FsPath) -> Result<()> {
    let mut missing = Vec::new();
    for path in std::iter::successors(Some(folder.clone()), FsPath::parent) {
        if fs.status(&path).await?.is_some() {
            break;
        }
        missing.push(path);
    }
    for path in missing.iter().rev() {
        fs.mkdirs(path).await?;
        match fs.set_permission(path, SHARED_MODE).await {
            // Another user made it just now.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {}
            outcome => outcome?,
        }
    }
    Ok(())
}

/// A user's name is whatever the submitter said, so it must not lead out of a folder.
pub fn folder_of_user(user: &str) -> String {
    let name = user.replace(['/', ':'], "_");
    if name.trim_matches('.').is_empty() { format!("_{name}") } else { name }
}

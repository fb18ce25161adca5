//! Files that a driver needs only while it runs.

use tusk_mapred::{Config, Error, FileSystem, FsPath, Result};

/// An unused path. Whatever is there goes when this is dropped.
pub struct Scratch {
    pub fs: FileSystem,
    pub path: FsPath,
}

impl Scratch {
    /// Fails if `output` exists, since finding that out in the last job would waste the others.
    pub fn beside(output: &str, config: &Config) -> Result<Self> {
        let fs = FileSystem::new(config)?;
        let output = fs.resolve(output)?;
        let parent = output.parent().filter(|_| !matches!(fs.status(&output), Ok(Some(_))));
        let parent = parent.ok_or_else(|| Error::OutputExists(output.to_string()))?;
        Ok(Self::within(&parent, fs))
    }

    /// In the user's home folder, or with local files in the current one.
    pub fn at_home(config: &Config) -> Result<Self> {
        let fs = FileSystem::new(config)?;
        Ok(Self::within(&fs.resolve(".")?, fs))
    }

    fn within(folder: &FsPath, fs: FileSystem) -> Self {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self { path: folder.join(&format!("temp-{}-{}", std::process::id(), now.as_nanos())), fs }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Err(error) = self.fs.delete(&self.path, true) {
            eprintln!("could not remove {}: {error}", self.path);
        }
    }
}

//! The distributed cache: files and archives that every task finds in [its folder](crate::Task::folder).

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use tempfile::TempDir;
use tusk_client::blocking::FileSystem;
use tusk_client::{FileStatus, archive};
use tusk_config::{Config, Key};
use tusk_protocol::yarn::ResourceKind;

use crate::{Error, Result, keys};

/// Gives every task the file at `path`, on any filesystem. `PATH#NAME` gives it another name.
pub fn add_cached_file(config: &mut Config, path: &str) -> Result<()> {
    append(config, &keys::CACHE_FILES, path)
}

/// Like [`add_cached_file`], for a zip, jar or tar archive, which tasks find unpacked into a folder of that name.
pub fn add_cached_archive(config: &mut Config, path: &str) -> Result<()> {
    append(config, &keys::CACHE_ARCHIVES, path)
}

fn append(config: &mut Config, key: &Key<Vec<String>>, path: &str) -> Result<()> {
    let mut paths = config.get_opt(key)?.unwrap_or_default();
    paths.push(path.to_owned());
    config.set(key, paths.join(","));
    Ok(())
}

/// Takes the list of `-files` or `-archives`, whose paths are local unless they name a filesystem.
pub(crate) fn add_typed(config: &mut Config, key: &Key<Vec<String>>, list: &str) -> Result<()> {
    list.split(',').try_for_each(|path| match path.contains(":/") {
        true => append(config, key, path),
        false => {
            let absolute = std::path::absolute(path).map_err(Error::reading(&path))?;
            append(config, key, &format!("file://{}", absolute.display()))
        }
    })
}

pub(crate) struct Cached {
    pub name: String,
    pub file: FileStatus,
    pub is_archive: bool,
}

/// What the configuration asks for. Each entry exists and has a name of its own.
pub(crate) fn list(fs: &FileSystem, config: &Config) -> Result<Vec<Cached>> {
    let mut all: Vec<Cached> = Vec::new();
    for (key, is_archive) in [(&keys::CACHE_FILES, false), (&keys::CACHE_ARCHIVES, true)] {
        for entry in config.get_opt(key)?.unwrap_or_default() {
            let refusal = |cause| Error::Cache { entry: entry.clone(), cause };
            let (path, name) = entry.rsplit_once('#').map_or((&*entry, None), |(path, name)| (path, Some(name)));
            let file = fs.status(&fs.resolve(path)?)?.ok_or_else(|| refusal("it does not exist"))?;
            let name = name.unwrap_or(file.path.name()).to_owned();
            if file.is_dir {
                return Err(refusal("it is a folder\nhint: pack it, and give it with -archives"));
            }
            if matches!(&*name, "" | "." | "..") || name.contains('/') {
                return Err(refusal("what follows `#` must be a plain file name"));
            }
            match all.iter().find(|other| other.name == name) {
                None => all.push(Cached { name, file, is_archive }),
                Some(other) if other.file.path == file.path && other.is_archive == is_archive => {}
                Some(_) => return Err(refusal("another file has that name\nhint: rename one with PATH#NAME")),
            }
        }
    }
    Ok(all)
}

/// Copies the files into a new folder, for tasks that run in this process.
pub(crate) fn copy_here(fs: &FileSystem, cached: &[Cached]) -> Result<TempDir> {
    let folder = TempDir::with_prefix("tusk-").map_err(Error::Scratch)?;
    for Cached { name, file, is_archive } in cached {
        // An archive's own name says how to unpack it.
        let inbox = TempDir::new_in(&folder).map_err(Error::Scratch)?;
        let copy = inbox.path().join(file.path.name());
        let mut written = create_executable(&copy).map_err(Error::Scratch)?;
        io::copy(&mut fs.open(&file.path)?, &mut written).map_err(Error::reading(&file.path))?;
        if *is_archive {
            archive::unpack_in_place(&copy, &ResourceKind::Archive).map_err(Error::reading(&file.path))?;
        }
        fs::rename(copy, folder.path().join(name)).map_err(Error::Scratch)?;
    }
    Ok(folder)
}

/// NodeManagers make what they fetch executable too.
fn create_executable(path: &Path) -> io::Result<File> {
    fs::OpenOptions::new().write(true).create_new(true).mode(0o700).open(path)
}

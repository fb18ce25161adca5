//! The name folders as a set.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tusk_config::Config;
use tusk_daemon::{Disk, StorageDir};

use super::{SegmentId, image};
use crate::Error;
use crate::settings::name_dirs;

const PIECE_BYTES: u64 = 1 << 20;
pub(super) const ROLE: &str = "namenode";

/// The folders that hold the copies. Work goes on while one of them does.
#[derive(Clone)]
pub struct Folders {
    pub disk: Disk,
    pub(super) dirs: Arc<[PathBuf]>,
}

impl Folders {
    pub fn new(disk: &Disk, roots: &[PathBuf]) -> Self {
        Self { disk: disk.clone(), dirs: roots.iter().map(|root| root.join("current")).collect() }
    }

    /// The results from the folders where `action` works. It fails only if there are none.
    pub(super) fn in_each<T>(&self, action: impl Fn(&Path) -> io::Result<T>) -> io::Result<Vec<T>> {
        let mut results = Vec::new();
        Self::retain_working(&mut self.dirs.to_vec(), |dir| action(dir).map(|result| results.push(result)))?;
        Ok(results)
    }

    /// The result from the first folder where `action` works.
    pub(super) fn in_any<T>(&self, action: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
        let (last, others) = self.dirs.split_last().expect("there is a name folder");
        let sound = others.iter().find_map(|dir| action(dir).inspect_err(|error| tracing::warn!("{error}")).ok());
        sound.map_or_else(|| action(last), Ok)
    }

    /// Drops the copies that `action` fails on. It fails only if none is left.
    pub(super) fn retain_working<T>(
        copies: &mut Vec<T>,
        mut action: impl FnMut(&T) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut errors = Vec::new();
        copies.retain(|copy| action(copy).map_err(|error| errors.push(error)).is_ok());
        if copies.is_empty() {
            return Err(errors.pop().unwrap_or_else(|| io::Error::other("every name folder has failed")));
        }
        errors.iter().for_each(|error| tracing::error!("{error}; going on without that copy"));
        Ok(())
    }

    /// What `parse` makes of the names of the files in any folder.
    pub(super) fn list<T: Ord>(&self, parse: impl Fn(&str) -> Option<T>) -> io::Result<BTreeSet<T>> {
        let mut found = BTreeSet::new();
        for dir in self.dirs.iter().filter(|dir| dir.exists()) {
            found.extend(self.disk.list(dir)?.iter().filter_map(|path| parse(path.file_name()?.to_str()?)));
        }
        Ok(found)
    }

    /// A file that cannot be removed only takes up room, so that is no error.
    pub(super) fn remove_where(&self, is_unwanted: impl Fn(&str) -> bool) {
        self.remove_with(Disk::remove, is_unwanted);
    }

    fn remove_with(&self, remove: fn(&Disk, &Path) -> io::Result<()>, is_unwanted: impl Fn(&str) -> bool) {
        let is_unwanted = |path: &&PathBuf| path.file_name().and_then(|name| name.to_str()).is_some_and(&is_unwanted);
        for dir in self.dirs.iter() {
            let remove = |paths: Vec<_>| paths.iter().filter(is_unwanted).try_for_each(|path| remove(&self.disk, path));
            self.disk.list(dir).and_then(remove).unwrap_or_else(|error| tracing::warn!("{error}"));
        }
    }

    pub fn remove_images_except(&self, kept: [u64; 2]) {
        self.remove_with(Disk::remove_gently, |name| image::index_of(name).is_some_and(|index| !kept.contains(&index)));
    }

    /// For another member. It is empty at the image's end.
    pub fn read_image_piece(&self, index: u64, offset: u64) -> io::Result<Vec<u8>> {
        self.in_any(|dir| {
            let (file, mut piece) = (self.disk.open_read_only(&dir.join(image::file_name(index)))?, Vec::new());
            file.cursor(offset).take(PIECE_BYTES).read_to_end(&mut piece)?;
            Ok(piece)
        })
    }

    /// Where another member's image is kept until it is loaded.
    pub fn incoming_image(&self) -> PathBuf {
        self.dirs[0].with_file_name("incoming_fsimage")
    }

    pub fn verify_incoming_image(&self) -> io::Result<()> {
        image::verify(&self.disk, &self.incoming_image())
    }

    pub fn remove_incoming_image(&self) {
        self.disk.remove(&self.incoming_image()).unwrap_or_else(|error| tracing::warn!("{error}"));
    }
}

/// Whether the name folders hold a filesystem, or what is left of one.
pub fn is_formatted(config: &Config) -> Result<bool, Error> {
    Ok(first_in_use(&name_dirs(config)?)?.is_some())
}

pub(super) fn first_in_use(roots: &[PathBuf]) -> Result<Option<&PathBuf>, Error> {
    // A first segment alone is what a crash during `format` leaves.
    let is_evidence = |name: &str| {
        image::index_of(name).is_some() || SegmentId::from_file_name(name).is_some_and(|segment| segment.number > 0)
    };
    for root in roots {
        let names = Folders::new(&Disk::default(), std::slice::from_ref(root)).list(|name| Some(name.to_owned()))?;
        if names.iter().any(|name| is_evidence(name)) || StorageDir::inspect(root, ROLE)?.is_some() {
            return Ok(Some(root));
        }
    }
    Ok(None)
}

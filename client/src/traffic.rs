//! How much has gone through a [blocking filesystem](crate::blocking::FileSystem::metered).

use std::sync::Arc;

use parking_lot::Mutex;

use crate::FsPath;

/// A file counts once it is closed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub bytes_read: u64,
    pub bytes_written: u64,
    pub files_read: u64,
    pub files_written: u64,
}

/// The traffic of `hdfs:` and of `file:` paths. Clones share it.
#[derive(Clone, Default)]
pub struct Meters(Arc<Mutex<[Traffic; 2]>>);

/// One open file's count, which takes no lock until it is dropped.
pub(crate) struct Meter {
    pub bytes: u64,
    target: Option<(Meters, bool)>,
    is_writing: bool,
}

impl Meters {
    pub fn hdfs(&self) -> Traffic {
        self.0.lock()[0]
    }

    pub fn local(&self) -> Traffic {
        self.0.lock()[1]
    }
}

impl Meter {
    pub fn reading(target: Option<(&Meters, &FsPath)>) -> Self {
        Self { bytes: 0, target: target.map(|(meters, path)| (meters.clone(), path.is_local())), is_writing: false }
    }

    pub fn writing(target: Option<(&Meters, &FsPath)>) -> Self {
        let mut meter = Self::reading(target);
        meter.is_writing = true;
        meter
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        let Some((meters, is_local)) = &self.target else { return };
        let traffic = &mut meters.0.lock()[usize::from(*is_local)];
        let (bytes, files) = match self.is_writing {
            true => (&mut traffic.bytes_written, &mut traffic.files_written),
            false => (&mut traffic.bytes_read, &mut traffic.files_read),
        };
        (*bytes, *files) = (*bytes + self.bytes, *files + 1);
    }
}

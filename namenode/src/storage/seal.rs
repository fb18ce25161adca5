//! Evidence of how far the log was durable.
//!
//! Each sync covers exactly one frame, and the next is written only afterwards. So a sound frame proves that all before
//! it was durable. The last frame gets that proof from the *seal*, which is rewritten after each sync. It is a file of
//! its own, so that whatever takes away the end of the log leaves it. It is never synced: a stale one only proves less.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use tusk_daemon::{Disk, DiskFile};

use super::frames::{self, Format, Frame};
use super::{Folders, SegmentId};

pub(super) const FILE_NAME: &str = "seal";
const FORMAT: Format = Format { magic: b"tuskseal", version: 1 };

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Seal {
    pub segment: SegmentId,
    pub durable_len: u64,
}

impl Seal {
    pub fn create_file(disk: &Disk, dir: &Path) -> io::Result<DiskFile> {
        disk.create(&dir.join(FILE_NAME))
    }

    pub fn bytes(self) -> Vec<u8> {
        let mut frame = Frame::new();
        frame.push(&self);
        [FORMAT.preamble(), frame.finish(Format::LEN as u64)].concat()
    }

    /// The furthest that can be read in any folder.
    pub fn furthest(folders: &Folders) -> Option<Self> {
        let read = |dir: &Path| {
            let bytes = folders.disk.read(&dir.join(FILE_NAME)).ok()?;
            FORMAT.check(&bytes).ok()?;
            frames::records(&bytes[frames::payload_at(&bytes, Format::LEN)?]).next()?.ok()
        };
        folders.dirs.iter().filter_map(|dir| read(dir)).max()
    }
}

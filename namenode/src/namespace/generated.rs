//! A namespace of made-up files, for measuring a NameNode at sizes that would take days to write.

use std::borrow::Cow;
use std::ops::Range;

use tusk_protocol::{Block, BlockId, GenStamp, InodeId};

use super::image::{Loader, Record};
use super::tree::ROOT_ID;
use super::{Mode, Namespace, Profile, Serials, Timestamp};

const FOLDER_PROFILE: usize = 0;
const FILE_PROFILE: usize = 1;

/// Numbered files of one block with three replicas, in numbered folders, in ten top folders.
#[derive(Clone, Copy)]
pub struct Generated {
    /// A multiple of 1,000.
    pub files: u64,
    /// At least 10.
    pub name_bytes: usize,
}

impl Generated {
    pub const OWNER: &str = "alice";
    pub const PARTS: u64 = 10;
    const FILES_PER_FOLDER: u64 = 100;

    pub fn path(self, file: u64) -> String {
        let (part, folder) = (file / (self.files / Self::PARTS), file / Self::FILES_PER_FOLDER);
        format!("{}/{}/{}", self.part_path(part), self.name(folder), self.name(file))
    }

    pub fn part_path(self, part: u64) -> String {
        format!("/{}", self.name(part))
    }

    /// Its id is the file's number.
    pub fn block(file: u64) -> Block {
        Block { id: BlockId(file.cast_signed()), gen_stamp: GenStamp(file), len_bytes: 100 << 20 }
    }

    fn name(self, number: u64) -> String {
        format!("{number:0width$}", width = self.name_bytes)
    }

    pub(crate) fn namespace(self, time: Timestamp) -> Result<Namespace, &'static str> {
        let (mut loader, mut ids) = (Loader::default(), (ROOT_ID.0..).map(InodeId));
        let mut inode = |loader: &mut Loader, name: &str, profile, children: u64| {
            let (id, children) = (ids.next().expect("ids do not run out"), children as usize);
            loader.add(Record::Inode { id, name, profile, modified: time, accessed: time, children })
        };
        let folder = Profile::directory(Self::OWNER, Self::OWNER, Mode::new(0o755));
        loader.add(Record::Counters { serials: Cow::Owned(Serials::issued(self.files)), highest_inode_id: 0 })?;
        loader.add(Record::Profile(folder))?;
        loader.add(Record::Profile(Profile {
            mode: Mode::new(0o644),
            replication: 3,
            block_size: 128 << 20,
            ..folder
        }))?;
        inode(&mut loader, "", FOLDER_PROFILE, Self::PARTS)?;
        let folders_per_part = self.files / Self::PARTS / Self::FILES_PER_FOLDER;
        for part in 0..Self::PARTS {
            inode(&mut loader, &self.name(part), FOLDER_PROFILE, folders_per_part)?;
            for folder in share(part, folders_per_part) {
                inode(&mut loader, &self.name(folder), FOLDER_PROFILE, Self::FILES_PER_FOLDER)?;
                for file in share(folder, Self::FILES_PER_FOLDER) {
                    inode(&mut loader, &self.name(file), FILE_PROFILE, 0)?;
                    loader.add(Record::Block(Self::block(file)))?;
                }
            }
        }
        loader.finish()
    }
}

fn share(number: u64, len: u64) -> Range<u64> {
    number * len..(number + 1) * len
}

//! Rebuilding a namespace from an image's records.
//!
//! Rows are only appended as they come. A folder's list and totals are made once its last child is there, and the
//! indexes by id at the end, so nothing is searched or moved.

use std::sync::Arc;

use super::image::Record;
use super::retry_cache::RetryCache;
use super::tree::{Directory, InodeSlot, NewInode, ROOT_ID, StoredProfile, name_order};
use super::{Inode, Namespace, Serials, Summary, Tree};
use crate::tables::{IdIndex, Slot, SortedRuns};

/// Refuses records that do not add up to a namespace.
#[derive(Default)]
pub struct Loader {
    tree: Tree,
    serials: Serials,
    retries: RetryCache,
    profiles: Vec<Slot<StoredProfile>>,
    /// The folders above the last inode, from the root down.
    unfinished: Vec<Unfinished>,
    /// The inode that extras would belong to.
    last: Option<InodeSlot>,
    /// The file that blocks and a lease would belong to.
    file: Option<InodeSlot>,
}

struct Unfinished {
    folder: InodeSlot,
    children: Vec<InodeSlot>,
    expected: usize,
}

impl Loader {
    pub fn add(&mut self, record: Record) -> Result<(), &'static str> {
        match record {
            Record::Counters { serials, highest_inode_id } => {
                self.serials = serials.into_owned();
                self.tree.highest_inode_id = self.tree.highest_inode_id.max(highest_inode_id);
            }
            Record::Profile(profile) => self.profiles.push(self.tree.intern(profile)),
            Record::Inode { id, name, profile, modified, accessed, children } => {
                let profile = *self.profiles.get(profile).ok_or("an inode has an unknown profile")?;
                self.add_inode(NewInode { id, name, profile, modified, accessed }, children)?;
            }
            Record::Block(block) => {
                let file = self.file.ok_or("a block belongs to no file")?;
                self.tree.push_block_row(file, block, false);
            }
            Record::Lease(lease) => {
                let file = Inode::new(&self.tree, self.file.take().ok_or("a lease belongs to no file")?);
                let (id, last) = (file.id(), file.last_block().map(|last| last.slot()));
                if lease.pipeline.is_some() {
                    self.tree.blocks[last.ok_or("a pipeline belongs to no block")?].is_open = true;
                }
                self.tree.open_files.insert(id, Arc::new(lease.into_owned()));
            }
            Record::Retry { call, time, outcome } => self.retries.insert(call, time, outcome),
            Record::Extra(extra) => self.tree.set_extra(self.last.ok_or("an attribute belongs to no inode")?, extra),
        }
        Ok(())
    }

    fn add_inode(&mut self, inode: NewInode, children: usize) -> Result<(), &'static str> {
        self.finish_full_folders();
        let is_directory = self.tree.profiles[inode.profile].is_directory();
        let parent = self.unfinished.last_mut();
        let fits = match &parent {
            Some(parent) => {
                let previous = parent.children.last().map(|&previous| Inode::new(&self.tree, previous).name());
                name_order(previous.unwrap_or_default().as_bytes(), inode.name.as_bytes()).is_lt()
            }
            None => self.last.is_none() && inode.id == ROOT_ID && is_directory,
        };
        if !fits || children > 0 && !is_directory {
            return Err("an inode is out of place");
        }
        let slot = self.tree.add_row(parent.as_ref().map(|parent| parent.folder), inode);
        (self.last, self.file) = (Some(slot), (!is_directory).then_some(slot));
        if let Some(parent) = parent {
            parent.children.push(slot);
        }
        if children > 0 {
            self.unfinished.push(Unfinished { folder: slot, children: Vec::new(), expected: children });
        }
        Ok(())
    }

    fn finish_full_folders(&mut self) {
        while let Some(full) = self.unfinished.pop_if(|folder| folder.children.len() == folder.expected) {
            let children = || full.children.iter().map(|&child| Inode::new(&self.tree, child));
            let directory = Directory {
                children: SortedRuns::from_sorted(&full.children),
                subdirectory_count: children().filter(|child| child.is_directory()).count(),
                contents: children().fold(Summary::default(), |sum, child| sum + child.summary()),
            };
            let slot = self.tree.inodes[full.folder].directory();
            self.tree.directories[slot] = directory;
        }
    }

    pub fn finish(mut self) -> Result<Namespace, &'static str> {
        self.finish_full_folders();
        if !self.unfinished.is_empty() || self.last.is_none() {
            return Err("inodes are missing");
        }
        let Self { mut tree, serials, retries, .. } = self;
        let inodes = tree.inodes.iter().map(|(slot, row)| (row.id.0, slot));
        let blocks = tree.blocks.iter().map(|(slot, row)| (row.block.id.0.cast_unsigned(), slot));
        tree.inodes_by_id = IdIndex::build(inodes).ok_or("two inodes have one id")?;
        tree.blocks_by_id = IdIndex::build(blocks).ok_or("two blocks have one id")?;
        Ok(Namespace { tree, serials, retries })
    }
}

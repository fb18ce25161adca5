//! The tables behind the namespace, and the changes that keep them consistent with each other.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use tusk_protocol::InodeId;

use super::extras::ExtrasRow;
use super::file_blocks::BlockRow;
use super::{Acl, BlockEvent, BlockSlot, Inode, OpenFile, Profile, Summary, Timestamp};
use crate::tables::{IdIndex, Interner, NameRef, Names, Slab, Slot, SortedRuns};

/// Hadoop's, which clients may assume.
pub(super) const ROOT_ID: InodeId = InodeId(16385);

pub(super) type InodeSlot = Slot<InodeRow>;
pub(super) type StoredProfile = Profile<Slot<String>>;

/// Files, folders and blocks. Read it through [`Inode`] and [`StoredBlock`].
#[derive(Clone, Default)]
pub struct Tree {
    pub(super) inodes: Slab<InodeRow>,
    pub(super) names: Names,
    pub(super) directories: Slab<Directory>,
    pub(super) blocks: Slab<BlockRow>,
    pub(super) block_lists: Slab<Arc<Vec<BlockSlot>>>,
    pub(super) profiles: Interner<StoredProfile>,
    pub(super) principals: Interner<String>,
    pub(super) extras: Slab<ExtrasRow>,
    pub(super) acls: Interner<Acl>,
    pub(super) open_files: BTreeMap<InodeId, Arc<OpenFile>>,
    pub(super) highest_inode_id: u64,
    pub(super) inodes_by_id: IdIndex<InodeSlot>,
    pub(super) blocks_by_id: IdIndex<BlockSlot>,
    /// Deleted inodes that are yet to be freed. A folder stays below what it holds, so parents outlive children.
    doomed: Vec<InodeSlot>,
    pub(super) block_events: Vec<BlockEvent>,
}

#[derive(Clone)]
pub(super) struct InodeRow {
    pub id: InodeId,
    pub modified: Timestamp,
    pub accessed: Timestamp,
    /// None for the root, and for the top of a deleted subtree.
    pub parent: Option<InodeSlot>,
    pub name: NameRef,
    pub profile: Slot<StoredProfile>,
    pub content: Content,
    pub extras: Option<Slot<ExtrasRow>>,
}

#[derive(Clone, Copy)]
pub(super) enum Content {
    Directory(Slot<Directory>),
    NoBlocks,
    OneBlock(BlockSlot),
    ManyBlocks(Slot<Arc<Vec<BlockSlot>>>),
}

#[derive(Clone, Default)]
pub(super) struct Directory {
    /// In [`name_order`].
    pub children: SortedRuns<InodeSlot>,
    pub subdirectory_count: usize,
    /// Of everything below it.
    pub contents: Summary,
}

// Memory is what limits a namespace.
const _: () = assert!(size_of::<InodeRow>() == 48);

pub(super) struct NewInode<'a> {
    pub id: InodeId,
    pub name: &'a str,
    pub profile: Slot<StoredProfile>,
    pub modified: Timestamp,
    pub accessed: Timestamp,
}

/// The order of Java's signed bytes, which listings are in.
pub(super) fn name_order(a: &[u8], b: &[u8]) -> Ordering {
    // Neighbours' names mostly start alike, so that part is skipped a word at a time.
    let alike = 8 * a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0).take_while(|(a, b)| a == b).count();
    a[alike..].iter().map(|&byte| byte.cast_signed()).cmp(b[alike..].iter().map(|&byte| byte.cast_signed()))
}

impl Tree {
    pub(super) fn new(root: Profile<&str>, time: Timestamp) -> Self {
        let mut tree = Self::default();
        let profile = tree.intern(root);
        tree.add(None, NewInode { id: ROOT_ID, name: "", profile, modified: time, accessed: Timestamp(0) });
        tree
    }

    pub fn root(&self) -> Inode<'_> {
        Inode::new(self, Slot::at(0))
    }

    /// None from the moment that the inode, or a folder above it, is deleted.
    pub fn inode(&self, id: InodeId) -> Option<Inode<'_>> {
        let inode = Inode::new(self, self.inodes_by_id.get(id.0)?);
        let is_live = self.doomed.is_empty() || inode.ancestry().any(|above| above.id() == ROOT_ID);
        is_live.then_some(inode)
    }

    pub fn open_files(&self) -> impl Iterator<Item = (InodeId, &OpenFile)> {
        self.open_files.iter().filter(|(id, _)| self.inode(**id).is_some()).map(|(id, open)| (*id, &**open))
    }

    pub(super) fn next_inode_id(&self) -> InodeId {
        InodeId(self.highest_inode_id + 1)
    }

    pub(super) fn slot_of(&self, id: InodeId) -> InodeSlot {
        self.inodes_by_id.get(id.0).expect("a change names only inodes that exist")
    }

    pub(super) fn row_mut(&mut self, id: InodeId) -> &mut InodeRow {
        let slot = self.slot_of(id);
        &mut self.inodes[slot]
    }

    pub(super) fn intern(&mut self, profile: Profile<&str>) -> Slot<StoredProfile> {
        self.profiles.intern(&profile.map(|principal| self.principals.intern(principal)))
    }

    pub(super) fn add(&mut self, parent: Option<InodeSlot>, inode: NewInode) -> InodeSlot {
        let id = inode.id;
        let slot = self.add_row(parent, inode);
        self.inodes_by_id.insert(id.0, slot);
        if let Some(parent) = parent {
            self.link(slot, parent);
        }
        slot
    }

    /// Nothing leads to the row yet: not its id, and not its parent.
    pub(super) fn add_row(&mut self, parent: Option<InodeSlot>, inode: NewInode) -> InodeSlot {
        let NewInode { id, name, profile, modified, accessed } = inode;
        let content = match self.profiles[profile].is_directory() {
            true => Content::Directory(self.directories.insert(Directory::default())),
            false => Content::NoBlocks,
        };
        let name = self.names.insert(name);
        self.highest_inode_id = self.highest_inode_id.max(id.0);
        self.inodes.insert(InodeRow { id, modified, accessed, parent, name, profile, content, extras: None })
    }

    pub(super) fn relocate(&mut self, inode: InodeSlot, parent: InodeSlot, name: &str) {
        self.unlink(inode);
        self.names.remove(self.inodes[inode].name);
        self.inodes[inode].name = self.names.insert(name);
        self.link(inode, parent);
    }

    pub(super) fn delete(&mut self, inode: InodeSlot) {
        self.unlink(inode);
        self.doomed.push(inode);
    }

    fn link(&mut self, inode: InodeSlot, parent: InodeSlot) {
        self.inodes[inode].parent = Some(parent);
        let (inodes, names) = (&self.inodes, &self.names);
        let name_of = |slot: InodeSlot| names[inodes[slot].name].as_bytes();
        let (directory, name) = (&mut self.directories[inodes[parent].directory()], name_of(inode));
        directory.children.insert(inode, |other| name_order(name_of(other), name));
        directory.subdirectory_count += usize::from(matches!(inodes[inode].content, Content::Directory(_)));
    }

    fn unlink(&mut self, inode: InodeSlot) {
        let parent = self.inodes[inode].parent.take().expect("the root stays where it is");
        let (inodes, names) = (&self.inodes, &self.names);
        let name_of = |slot: InodeSlot| names[inodes[slot].name].as_bytes();
        let (directory, name) = (&mut self.directories[inodes[parent].directory()], name_of(inode));
        directory.children.remove(|other| name_order(name_of(other), name));
        directory.subdirectory_count -= usize::from(matches!(inodes[inode].content, Content::Directory(_)));
    }

    pub(super) fn reclaim(&mut self, limit: usize) -> bool {
        for _ in 0..limit {
            let Some(&slot) = self.doomed.last() else { break };
            if let Content::Directory(directory) = self.inodes[slot].content {
                if let Some(child) = self.directories[directory].children.pop() {
                    self.doomed.push(child);
                    continue;
                }
                self.directories.remove(directory);
            } else {
                self.release_blocks(slot, 0);
            }
            self.doomed.pop();
            let row = self.inodes.remove(slot);
            self.names.remove(row.name);
            row.extras.map(|extras| self.extras.remove(extras));
            self.inodes_by_id.remove(row.id.0);
            self.open_files.remove(&row.id);
        }
        !self.doomed.is_empty()
    }

    pub(super) fn set_profile(&mut self, inode: InodeSlot, profile: StoredProfile) {
        let profile_slot = self.profiles.intern(&profile);
        let old = mem::replace(&mut self.inodes[inode].profile, profile_slot);
        if self.profiles[old].replication != profile.replication {
            let blocks = self.block_slots(&self.inodes[inode].content).to_vec();
            blocks.into_iter().for_each(|block| self.update_replication(block));
        }
    }
}

impl InodeRow {
    pub fn directory(&self) -> Slot<Directory> {
        let Content::Directory(directory) = self.content else { panic!("only a folder has children") };
        directory
    }
}

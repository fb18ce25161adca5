//! Views of the tree's rows, for everything that reads it.

use std::iter;

use serde::{Deserialize, Serialize};
use tusk_protocol::{Block, InodeId};

use super::file_blocks::BlockRow;
use super::tree::{Content, Directory, InodeRow, InodeSlot, name_order};
use super::{BlockSlot, Mode, OpenFile, Pipeline, Timestamp, Tree};

/// A file or a folder.
#[derive(Clone, Copy)]
pub struct Inode<'t> {
    pub(super) tree: &'t Tree,
    pub(super) row: &'t InodeRow,
}

/// What many inodes have in common, and so is stored once. `P` stands for the name of a user or a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Profile<P> {
    pub owner: P,
    pub group: P,
    pub mode: Mode,
    /// Zero for a folder, and only for a folder.
    pub replication: u16,
    pub block_size: u64,
}

impl<'t> Inode<'t> {
    pub(super) fn new(tree: &'t Tree, slot: InodeSlot) -> Self {
        Self { tree, row: &tree.inodes[slot] }
    }

    pub fn id(self) -> InodeId {
        self.row.id
    }

    pub fn name(self) -> &'t str {
        &self.tree.names[self.row.name]
    }

    pub fn modified(self) -> Timestamp {
        self.row.modified
    }

    pub fn accessed(self) -> Timestamp {
        self.row.accessed
    }

    pub fn profile(self) -> Profile<&'t str> {
        self.tree.profiles[self.row.profile].map(|principal| self.tree.principals[principal].as_str())
    }

    pub fn parent(self) -> Option<Self> {
        Some(Self::new(self.tree, self.row.parent?))
    }

    /// This inode, then each folder above it.
    pub fn ancestry(self) -> impl Iterator<Item = Self> {
        iter::successors(Some(self), |inode| inode.parent())
    }

    pub fn path(self) -> String {
        let names: Vec<_> = self.ancestry().filter(|inode| inode.row.parent.is_some()).map(Self::name).collect();
        if names.is_empty() { "/".into() } else { names.into_iter().rev().flat_map(|name| ["/", name]).collect() }
    }

    pub fn is_directory(self) -> bool {
        matches!(self.row.content, Content::Directory(_))
    }

    pub(super) fn directory(self) -> Option<&'t Directory> {
        let Content::Directory(slot) = self.row.content else { return None };
        Some(&self.tree.directories[slot])
    }

    pub fn child_count(self) -> usize {
        self.directory().map_or(0, |directory| directory.children.len())
    }

    pub fn child(self, name: &str) -> Option<Self> {
        let at = |slot| Self::new(self.tree, slot);
        self.directory()?.children.find(|child| name_order(at(child).name().as_bytes(), name.as_bytes())).map(at)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let slots = self.directory().into_iter().flat_map(|directory| directory.children.iter());
        slots.map(move |slot| Self::new(self.tree, slot))
    }

    /// The children whose names sort after `name`, and how many they are. None for a file.
    pub fn children_after(self, name: &[u8]) -> Option<(impl Iterator<Item = Self> + use<'t>, usize)> {
        let at = move |slot| Self::new(self.tree, slot);
        let (slots, count) = self.directory()?.children.after(&|child| name_order(at(child).name().as_bytes(), name));
        Some((slots.map(at), count))
    }

    pub fn subdirectories(self) -> impl Iterator<Item = Self> {
        let count = self.directory().map_or(0, |directory| directory.subdirectory_count);
        self.children().filter(|child| child.is_directory()).take(count)
    }

    /// This inode and all below it, each folder before what it holds.
    pub fn walk(self) -> impl Iterator<Item = Self> {
        let (mut top, mut levels) = (Some(self), Vec::new());
        iter::from_fn(move || {
            let inode = loop {
                if let Some(inode) = top.take().or_else(|| levels.last_mut().and_then(Iterator::next)) {
                    break inode;
                }
                drop(levels.pop()?);
            };
            if inode.is_directory() {
                levels.push(inode.children());
            }
            Some(inode)
        })
    }

    pub fn blocks(self) -> impl DoubleEndedIterator<Item = StoredBlock<'t>> + ExactSizeIterator {
        let slots = self.tree.block_slots(&self.row.content).iter();
        slots.map(move |&slot| StoredBlock::new(self.tree, slot, &self.tree.blocks[slot]))
    }

    /// The blocks that hold the first `len_bytes` of the file.
    pub fn blocks_up_to(self, len_bytes: u64) -> impl Iterator<Item = StoredBlock<'t>> {
        let mut end = 0u64;
        self.blocks().take_while(move |stored| {
            let start = end;
            end = end.saturating_add(stored.block().len_bytes);
            start < len_bytes
        })
    }

    pub fn last_block(self) -> Option<StoredBlock<'t>> {
        self.blocks().next_back()
    }

    /// An open block counts for as much as its writer has told of.
    pub fn len_bytes(self) -> u64 {
        self.blocks().map(|stored| stored.block().len_bytes).fold(0, u64::saturating_add)
    }

    pub fn lease(self) -> Option<&'t OpenFile> {
        self.tree.open_files.get(&self.id()).map(|open| &**open)
    }
}

impl<P> Profile<P> {
    pub fn directory(owner: P, group: P, mode: Mode) -> Self {
        Self { owner, group, mode, replication: 0, block_size: 0 }
    }

    pub fn is_directory(&self) -> bool {
        self.replication == 0
    }

    pub(super) fn map<Q>(self, mut convert: impl FnMut(P) -> Q) -> Profile<Q> {
        let Self { owner, group, mode, replication, block_size } = self;
        Profile { owner: convert(owner), group: convert(group), mode, replication, block_size }
    }
}

/// A block of some file.
#[derive(Clone, Copy)]
pub struct StoredBlock<'t> {
    tree: &'t Tree,
    row: &'t BlockRow,
    slot: BlockSlot,
}

impl<'t> StoredBlock<'t> {
    pub(super) fn new(tree: &'t Tree, slot: BlockSlot, row: &'t BlockRow) -> Self {
        Self { tree, row, slot }
    }

    pub fn slot(self) -> BlockSlot {
        self.slot
    }

    pub fn block(self) -> Block {
        self.row.block
    }

    pub fn file(self) -> Inode<'t> {
        Inode::new(self.tree, self.row.file)
    }

    /// The file, unless it has been deleted.
    pub fn live_file(self) -> Option<Inode<'t>> {
        self.tree.inode(self.file().id())
    }

    pub fn wanted_replicas(self) -> usize {
        self.row.replication.into()
    }

    /// Whether it is being written or recovered. Otherwise it is complete, and never changes.
    pub fn is_open(self) -> bool {
        self.row.is_open
    }

    pub fn pipeline(self) -> Option<&'t Pipeline> {
        if self.is_open() { self.file().lease()?.pipeline.as_ref() } else { None }
    }
}

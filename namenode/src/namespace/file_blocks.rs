//! The tree's table of blocks, and the changes to a file's blocks.

use std::hint::black_box;
use std::sync::Arc;
use std::{mem, slice};

use tusk_protocol::{Block, BlockId, InodeId};

use super::tree::{Content, InodeRow, InodeSlot};
use super::{OpenFile, Pipeline, StoredBlock, Tree};
use crate::tables::Slot;

pub type BlockSlot = Slot<BlockRow>;

#[derive(Clone)]
pub struct BlockRow {
    pub(super) block: Block,
    pub(super) file: InodeSlot,
    /// Its file's, repeated in room that is there anyway, so that judging a block takes no look at the file.
    pub(super) replication: u16,
    /// Whether its file's [`OpenFile::pipeline`] is this block's.
    pub(super) is_open: bool,
}

const _: () = assert!(size_of::<BlockRow>() == 32);

/// What the block manager must learn of an edit.
#[derive(Clone, Debug)]
pub enum BlockEvent {
    /// A complete block is being written again.
    Reopened {
        slot: BlockSlot,
        was: Block,
    },
    Completed {
        slot: BlockSlot,
        pipeline: Vec<String>,
    },
    /// A new attempt to recover the block is on record.
    RecoveryDue(BlockSlot),
    ReplicationChanged(BlockSlot),
    /// The slot is free, and the block's replicas are garbage.
    Released {
        slot: BlockSlot,
        block: Block,
        pipeline: Vec<String>,
    },
}

impl Tree {
    /// A deleted file's blocks are still found, until their [`BlockEvent::Released`].
    pub fn block(&self, id: BlockId) -> Option<StoredBlock<'_>> {
        self.block_at(self.blocks_by_id.get(id.0.cast_unsigned())?)
    }

    pub fn block_at(&self, slot: BlockSlot) -> Option<StoredBlock<'_>> {
        Some(StoredBlock::new(self, slot, self.blocks.get(slot)?))
    }

    /// Brings blocks' rows into the processor's cache. Each lookup is a chain of cache misses, and taking many
    /// lookups one link at a time lets their misses overlap.
    pub fn warm_blocks(&self, ids: impl Iterator<Item = BlockId>) -> Vec<BlockSlot> {
        let slots = self.blocks_by_id.get_many(ids.map(|id| id.0.cast_unsigned()));
        black_box(slots.iter().map(|&slot| self.blocks[slot].block.len_bytes).max());
        slots
    }

    /// One more than the highest index of a block's slot.
    pub fn block_slot_count(&self) -> usize {
        self.blocks.slot_count()
    }

    pub(super) fn block_slots<'t>(&'t self, content: &'t Content) -> &'t [BlockSlot] {
        match content {
            Content::Directory(_) | Content::NoBlocks => &[],
            Content::OneBlock(block) => slice::from_ref(block),
            Content::ManyBlocks(list) => &self.block_lists[*list],
        }
    }

    pub(super) fn push_block(&mut self, file: InodeSlot, block: Block, is_open: bool) {
        let slot = self.push_block_row(file, block, is_open);
        self.blocks_by_id.insert(block.id.0.cast_unsigned(), slot);
    }

    /// Its id does not lead to the row yet.
    pub(super) fn push_block_row(&mut self, file: InodeSlot, block: Block, is_open: bool) -> BlockSlot {
        let replication = self.profiles[self.inodes[file].profile].replication;
        let slot = self.blocks.insert(BlockRow { block, file, replication, is_open });
        self.list_block(file, slot);
        slot
    }

    /// Gives a block the replication of its file.
    pub(super) fn update_replication(&mut self, slot: BlockSlot) {
        let row = &mut self.blocks[slot];
        row.replication = self.profiles[self.inodes[row.file].profile].replication;
        self.block_events.push(BlockEvent::ReplicationChanged(slot));
    }

    /// Puts all of one closed file's blocks at the end of another.
    pub(super) fn move_blocks(&mut self, from: InodeSlot, to: InodeSlot) {
        let content = mem::replace(&mut self.inodes[from].content, Content::NoBlocks);
        for slot in self.block_slots(&content).to_vec() {
            self.blocks[slot].file = to;
            self.list_block(to, slot);
            self.update_replication(slot);
        }
        if let Content::ManyBlocks(list) = content {
            self.block_lists.remove(list);
        }
    }

    fn list_block(&mut self, file: InodeSlot, slot: BlockSlot) {
        let content = &mut self.inodes[file].content;
        match *content {
            Content::NoBlocks => *content = Content::OneBlock(slot),
            Content::OneBlock(first) => {
                *content = Content::ManyBlocks(self.block_lists.insert(vec![first, slot].into()))
            }
            Content::ManyBlocks(list) => Arc::make_mut(&mut self.block_lists[list]).push(slot),
            Content::Directory(_) => panic!("a folder has no blocks"),
        }
    }

    /// Drops a file's blocks, all but the first `keep`. No block leaves the namespace in any other way.
    pub(super) fn release_blocks(&mut self, file: InodeSlot, keep: usize) {
        let InodeRow { id: file_id, content, .. } = self.inodes[file];
        for index in keep..self.block_slots(&content).len() {
            let slot = self.block_slots(&content)[index];
            let BlockRow { block, is_open, .. } = self.blocks.remove(slot);
            self.blocks_by_id.remove(block.id.0.cast_unsigned());
            let pipeline = if is_open { self.take_pipeline(file_id) } else { Vec::new() };
            self.block_events.push(BlockEvent::Released { slot, block, pipeline });
        }
        match content {
            Content::ManyBlocks(list) if keep > 0 => Arc::make_mut(&mut self.block_lists[list]).truncate(keep),
            Content::ManyBlocks(list) => drop(self.block_lists.remove(list)),
            _ => {}
        }
        if keep == 0 {
            self.inodes[file].content = Content::NoBlocks;
        }
    }

    /// Changes the stamp and length of an open file's last block, which stays open only if it is given a pipeline.
    pub(super) fn update_last_block(&mut self, file: InodeId, block: Block, pipeline: Option<Pipeline>) {
        let content = self.inodes[self.slot_of(file)].content;
        let slot = *self.block_slots(&content).last().expect("the file has a block");
        let row = &mut self.blocks[slot];
        assert!(block.id == row.block.id && block.gen_stamp >= row.block.gen_stamp, "stamps only grow");
        let was = mem::replace(&mut row.block, block);
        let was_open = mem::replace(&mut row.is_open, pipeline.is_some());
        if pipeline.is_none() {
            let pipeline = self.take_pipeline(file);
            self.block_events.push(BlockEvent::Completed { slot, pipeline });
        } else if !was_open {
            self.block_events.push(BlockEvent::Reopened { slot, was });
        }
        if pipeline.as_ref().is_some_and(|pipeline| pipeline.recovery.is_some()) {
            self.block_events.push(BlockEvent::RecoveryDue(slot));
        }
        self.open_file_mut(file).pipeline = pipeline;
    }

    pub(super) fn open_file_mut(&mut self, file: InodeId) -> &mut OpenFile {
        Arc::make_mut(self.open_files.get_mut(&file).expect("the file is open"))
    }

    fn take_pipeline(&mut self, file: InodeId) -> Vec<String> {
        self.open_file_mut(file).pipeline.take().expect("an open block has a pipeline").nodes
    }

    pub(super) fn take_block_events(&mut self) -> Vec<BlockEvent> {
        mem::take(&mut self.block_events)
    }
}

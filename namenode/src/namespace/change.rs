//! The few steps that every edit is made of. Taking them cannot fail: the edit's check has seen to that.

use std::borrow::Cow;
use std::ops::Add;
use std::sync::Arc;

use tusk_protocol::{Block, InodeId};

use super::tree::{InodeSlot, NewInode, StoredProfile};
use super::{Extra, Mode, Namespace, OpenFile, Outcome, Pipeline, Profile, Summary, Timestamp};

/// What an edit will do, and what it will answer.
pub struct Change<'e> {
    steps: Vec<Step<'e>>,
    pub outcome: Outcome,
}

pub(super) enum Step<'e> {
    /// Adds an inode with the next id, in its parent's group.
    Add {
        parent: InodeId,
        name: Cow<'e, str>,
        owner: &'e str,
        mode: Mode,
        replication: u16,
        block_size: u64,
    },
    Move {
        inode: InodeId,
        parent: InodeId,
        name: String,
    },
    Delete(InodeId),
    SetOwner {
        inode: InodeId,
        owner: Option<&'e str>,
        group: Option<&'e str>,
    },
    SetMode(InodeId, Mode),
    SetExtra(InodeId, Extra),
    SetReplication(InodeId, u16),
    SetModified(InodeId, Timestamp),
    SetAccessed(InodeId, Timestamp),
    /// Opens a file, or hands its lease over.
    Lease {
        file: InodeId,
        holder: &'e str,
        machine: &'e str,
    },
    Close(InodeId),
    AddBlock {
        file: InodeId,
        block: Block,
        pipeline: Pipeline,
    },
    /// With no pipeline, this completes the block.
    UpdateLastBlock {
        file: InodeId,
        block: Block,
        pipeline: Option<Pipeline>,
    },
    ReleaseBlocks {
        file: InodeId,
        keep: usize,
    },
    MoveBlocks {
        from: InodeId,
        to: InodeId,
    },
    /// Uses up the serial that the check drew a block id or a stamp from.
    UseSerial,
    OpenRange,
    JoinRanges,
}

impl<'e> Change<'e> {
    pub(super) fn none(outcome: Outcome) -> Self {
        Self { steps: Vec::new(), outcome }
    }

    pub(super) fn of(steps: impl IntoIterator<Item = Step<'e>>) -> Self {
        Self { steps: steps.into_iter().collect(), outcome: Outcome::Done }
    }

    pub(super) fn answering(self, outcome: Outcome) -> Self {
        Self { outcome, ..self }
    }

    /// Whether the edit changes nothing, and so need not be logged.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }
}

impl Namespace {
    pub(super) fn commit(&mut self, change: Change, time: Timestamp) {
        for step in change.steps {
            self.take(step, time);
        }
    }

    fn take(&mut self, step: Step, time: Timestamp) {
        let tree = &mut self.tree;
        match step {
            Step::Add { parent, name, owner, mode, replication, block_size } => {
                let parent = tree.slot_of(parent);
                let (owner, group) = (tree.principals.intern(owner), tree.profiles[tree.inodes[parent].profile].group);
                let profile = Profile { owner, group, mode, replication, block_size };
                let accessed = if profile.is_directory() { Timestamp(0) } else { time };
                let profile = tree.profiles.intern(&profile);
                let inode = NewInode { id: tree.next_inode_id(), name: &name, profile, modified: time, accessed };
                let inode = tree.add(Some(parent), inode);
                tree.count_above(inode, Summary::add);
                self.touch_parent(inode, time);
            }
            Step::Move { inode, parent, name } => {
                let (inode, parent) = (tree.slot_of(inode), tree.slot_of(parent));
                self.touch_parent(inode, time);
                self.tree.recounting(inode, |tree| tree.relocate(inode, parent, &name));
                self.touch_parent(inode, time);
            }
            Step::Delete(inode) => {
                let inode = tree.slot_of(inode);
                self.touch_parent(inode, time);
                self.tree.recounting(inode, |tree| tree.delete(inode));
            }
            Step::SetOwner { inode, owner, group } => {
                let [owner, group] = [owner, group].map(|name| name.map(|name| tree.principals.intern(name)));
                self.edit_profile(inode, |profile| {
                    profile.owner = owner.unwrap_or(profile.owner);
                    profile.group = group.unwrap_or(profile.group);
                });
            }
            Step::SetMode(inode, mode) => self.edit_profile(inode, |profile| profile.mode = mode),
            Step::SetExtra(inode, extra) => tree.set_extra(tree.slot_of(inode), extra),
            Step::SetReplication(file, count) => self.edit_profile(file, |profile| profile.replication = count),
            Step::SetModified(inode, time) => tree.row_mut(inode).modified = time,
            Step::SetAccessed(inode, time) => tree.row_mut(inode).accessed = time,
            Step::Lease { file, holder, machine } => {
                let pipeline = tree.open_files.get(&file).and_then(|open| open.pipeline.clone());
                let open = OpenFile { holder: holder.into(), machine: machine.into(), pipeline };
                tree.open_files.insert(file, Arc::new(open));
            }
            Step::Close(file) => {
                let open = tree.open_files.remove(&file);
                assert!(open.is_some_and(|open| open.pipeline.is_none()), "a file closes after its last block");
                tree.row_mut(file).modified = time;
            }
            Step::AddBlock { file, block, pipeline } => {
                let slot = tree.slot_of(file);
                tree.recounting(slot, |tree| tree.push_block(slot, block, true));
                assert!(tree.open_file_mut(file).pipeline.replace(pipeline).is_none(), "one block is open at a time");
            }
            Step::UpdateLastBlock { file, block, pipeline } => {
                tree.recounting(tree.slot_of(file), |tree| tree.update_last_block(file, block, pipeline));
            }
            Step::ReleaseBlocks { file, keep } => {
                let file = tree.slot_of(file);
                tree.recounting(file, |tree| tree.release_blocks(file, keep));
            }
            Step::MoveBlocks { from, to } => {
                let (from, to) = (tree.slot_of(from), tree.slot_of(to));
                tree.recounting(from, |tree| tree.recounting(to, |tree| tree.move_blocks(from, to)));
            }
            Step::UseSerial => self.serials.advance(),
            Step::OpenRange => self.serials.open_range(time),
            Step::JoinRanges => self.serials.join_ranges(),
        }
    }

    fn touch_parent(&mut self, inode: InodeSlot, time: Timestamp) {
        let parent = self.tree.inodes[inode].parent.expect("the root stays where it is");
        self.tree.inodes[parent].modified = time;
    }

    fn edit_profile(&mut self, inode: InodeId, edit: impl FnOnce(&mut StoredProfile)) {
        let inode = self.tree.slot_of(inode);
        let mut profile = self.tree.profiles[self.tree.inodes[inode].profile];
        edit(&mut profile);
        self.tree.recounting(inode, |tree| tree.set_profile(inode, profile));
    }
}

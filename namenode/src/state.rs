//! All that a NameNode knows, in one place with no I/O, so that a simulation can drive the real thing.

use std::time::Instant;

use tusk_protocol::{BlockId, InodeId};

use crate::blocks::{self, BlockManager};
use crate::namespace::{Edit, Inode, Namespace, Operation, Outcome};
use crate::refusal::Refusal;
use crate::safe_mode::{self, SafeMode};

/// Each takes well under a millisecond, which is how long other calls then wait.
const RECLAIM_SLICE: usize = 500;
const SURVEY_SLICE: usize = 15_000;

pub struct State {
    pub namespace: Namespace,
    pub blocks: BlockManager,
    pub safe_mode: SafeMode,
    has_garbage: bool,
}

impl State {
    pub fn new(
        namespace: Namespace,
        blocks: blocks::Policy,
        safe_mode: safe_mode::Policy,
        seed: u64,
        now: Instant,
    ) -> Self {
        let blocks = BlockManager::new(blocks, namespace.tree(), seed, now);
        Self { namespace, blocks, safe_mode: SafeMode::new(safe_mode), has_garbage: false }
    }

    pub fn apply(&mut self, edit: &Edit, now: Instant) -> Result<Outcome, Refusal> {
        let outcome = self.namespace.apply(edit);
        // A small delete is over at once. What is left of a large one is a chore, which no edit should wait for.
        self.reclaim(if self.has_garbage { 0 } else { RECLAIM_SLICE }, now);
        if outcome.is_ok() && matches!(edit.operation, Operation::JoinRanges(_)) {
            self.blocks.give_up_foreign_blocks(self.namespace.tree(), now);
        }
        self.blocks.hear_early_reports(&self.namespace, now);
        outcome
    }

    /// For a leader that has applied the whole log.
    pub fn take_office(&mut self, term: u64) {
        self.blocks.change_office(Some(term));
        self.safe_mode.await_reports();
    }

    pub fn leave_office(&mut self) {
        self.blocks.change_office(None);
    }

    pub fn is_in_safe_mode(&self) -> bool {
        self.safe_mode.is_on(&self.blocks)
    }

    /// Whether a file that is being recovered should get a new attempt.
    pub fn is_recovery_due(&self, file: InodeId, now: Instant) -> bool {
        let last = self.namespace.tree().inode(file).and_then(Inode::last_block);
        last.is_some_and(|last| self.blocks.is_recovery_due(last, now))
    }

    /// Whether to drop a block that a recovery found no byte of.
    pub fn may_drop(&self, block: BlockId) -> bool {
        self.namespace.tree().block(block).is_some_and(|stored| self.blocks.may_drop(stored))
    }

    /// Whether DataNodes' reports are all that safe mode waits for.
    pub fn is_awaiting_reports(&self) -> bool {
        self.safe_mode.will_end_by_itself(&self.blocks)
    }

    /// Draws the consequences of a batch of edits or events.
    pub fn settle(&mut self, now: Instant) {
        self.safe_mode.advance(&self.blocks, now);
        self.blocks.restrain(self.safe_mode.restraint(&self.blocks));
        self.blocks.start_copies(self.namespace.tree(), now);
    }

    /// Whether what a large delete left is still being freed.
    pub fn is_reclaiming(&self) -> bool {
        self.has_garbage
    }

    /// Whether there is work that is too long to do at once.
    pub fn has_chores(&self) -> bool {
        self.has_garbage || self.blocks.has_survey_work()
    }

    /// Does a slice of it.
    pub fn do_chores(&mut self, now: Instant) {
        self.reclaim(RECLAIM_SLICE, now);
        self.blocks.survey(self.namespace.tree(), SURVEY_SLICE, now);
    }

    fn reclaim(&mut self, limit: usize, now: Instant) {
        self.pass_on_block_events(now);
        self.has_garbage = self.namespace.reclaim(limit);
        self.pass_on_block_events(now);
    }

    fn pass_on_block_events(&mut self, now: Instant) {
        for event in self.namespace.take_block_events() {
            self.blocks.follow(self.namespace.tree(), event, now);
        }
    }
}

//! Going through all blocks, a slice at a time.
//!
//! There is no list of each node's blocks, which would double what a replica costs. When nodes die or leave, one pass
//! over the replica map serves them all. The same pass gives each unhealthy block another chance.

use std::mem;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::nodes::Listing;
use super::{BlockManager, Duty, Node, NodeId, Restraint};
use crate::namespace::{BlockSlot, Tree};

/// For what no event announces, such as a little more room on a full disk.
const PERIOD: Duration = Duration::from_secs(30);
/// What looking into a block costs, in skipped ones.
const VISIT_COST: usize = 32;

pub(super) struct Surveys {
    running: Option<Survey>,
    is_requested: bool,
    is_full_requested: bool,
    last_start: Instant,
}

struct Survey {
    slots: Range<usize>,
    /// Whether healthy blocks on ordinary nodes are judged again too.
    is_full: bool,
    /// The nodes that are decommissioned at its end, unless a block turns out to need them.
    unneeded: Vec<NodeId>,
}

impl Surveys {
    pub fn new(now: Instant) -> Self {
        Self { running: None, is_requested: false, is_full_requested: false, last_start: now }
    }

    pub fn request(&mut self) {
        self.is_requested = true;
    }

    pub fn request_full(&mut self) {
        (self.is_requested, self.is_full_requested) = (true, true);
    }
}

impl BlockManager {
    pub fn has_survey_work(&self) -> bool {
        self.surveys.is_requested || self.surveys.running.is_some()
    }

    /// Does about as much as skipping `budget` blocks.
    pub fn survey(&mut self, tree: &Tree, mut budget: usize, now: Instant) {
        let Some(mut survey) = self.surveys.running.take().or_else(|| self.start_survey(tree, now)) else { return };
        let is_notable = |node: &Node| node.listing == Listing::Sweeping || node.duty == Duty::Decommissioning;
        let has_notable = self.nodes.iter().any(is_notable);
        while budget > 0
            && let Some(slot) = survey.slots.next().map(BlockSlot::at)
        {
            let is_due = survey.is_full || self.replicas.health(slot).needs_attention();
            if is_due || has_notable && self.replicas.all_holders(slot).any(|id| is_notable(&self.nodes[id])) {
                self.visit(tree, slot, &mut survey, now);
                budget = budget.saturating_sub(VISIT_COST);
            }
            budget = budget.saturating_sub(1);
        }
        if survey.slots.is_empty() {
            self.finish_survey(tree, survey);
        } else {
            self.surveys.running = Some(survey);
        }
    }

    pub(super) fn plan_surveys(&mut self, now: Instant) {
        let is_leaving = self.nodes.iter().any(|node| node.duty == Duty::Decommissioning);
        if now - self.surveys.last_start > PERIOD || is_leaving && self.arrivals.is_empty() {
            self.surveys.request();
        }
    }

    fn start_survey(&mut self, tree: &Tree, now: Instant) -> Option<Survey> {
        if !mem::take(&mut self.surveys.is_requested) {
            return None;
        }
        self.surveys.last_start = now;
        let mut has_sweeps = false;
        for id in self.nodes.ids() {
            if self.nodes[id].listing == Listing::Outdated {
                (self.nodes[id].listing, has_sweeps) = (Listing::Sweeping, true);
            }
        }
        // In safe mode nothing could be done about a block, and leaving it asks for another survey.
        let may_act = self.restraint != Restraint::Frozen;
        let is_full = may_act && mem::take(&mut self.surveys.is_full_requested);
        let unneeded = if may_act { self.ready_to_leave() } else { Vec::new() };
        let has_work = has_sweeps || is_full || !unneeded.is_empty() || may_act && self.unhealthy_count() > 0;
        has_work.then(|| Survey { slots: 0..tree.block_slot_count(), is_full, unneeded })
    }

    fn visit(&mut self, tree: &Tree, slot: BlockSlot, survey: &mut Survey, now: Instant) {
        let Some(stored) = tree.block_at(slot) else { return };
        let is_gone = |&id: &NodeId| {
            let node = &self.nodes[id];
            node.listing == Listing::Sweeping && node.confirmed.as_ref().is_some_and(|heard| !heard.contains(&slot))
        };
        for node in self.replicas.all_holders(slot).filter(is_gone).collect::<Vec<_>>() {
            self.replicas.forget(&mut self.nodes, slot, stored.block(), node);
        }
        self.review(tree, slot, now);
        if !stored.is_open() && !survey.unneeded.is_empty() {
            let needed = self.needed_leavers(stored);
            survey.unneeded.retain(|node| !needed.contains(node));
        }
    }

    fn finish_survey(&mut self, tree: &Tree, survey: Survey) {
        for id in self.nodes.ids() {
            let node = &mut self.nodes[id];
            if node.listing == Listing::Sweeping {
                (node.listing, node.confirmed) = (Listing::Exact, None);
                // Deletes may have waited for this node's list to be exact.
                self.surveys.is_requested |= node.is_live();
            }
        }
        self.finish_decommissioning(tree, &survey.unneeded);
    }
}

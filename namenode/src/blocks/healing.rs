//! Copying the blocks that are short of replicas.
//!
//! Each block waits in the backlog of one node that has it. A node has a window of copies in flight, and the report
//! of one that arrived starts the next. So healing goes as fast as the disks and the network do, with nothing to tune.

use std::mem;
use std::time::{Duration, Instant};

use tusk_protocol::{Block, BlockId};

use super::{BlockManager, Census, NodeId, Restraint, Wish};
use crate::namespace::{BlockSlot, StoredBlock, Tree};

/// For blocks with at most one replica left, with two, and with more.
pub(super) const PRIORITIES: usize = 3;
/// Enough small blocks to share a disk's syncs, and few enough large ones to leave clients their share.
const WINDOW: Load = Load { copies: 64, bytes: 256 << 20 };
/// How long after a block completes the rest of its pipeline may take to report it.
const REPORT_GRACE: Duration = Duration::from_secs(3);
/// Keeps a copy that fails at once from being tried in a tight loop.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(500);

/// A replica that a node is expected to report.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub target: NodeId,
    /// None if the target was in the block's pipeline.
    source: Option<NodeId>,
    /// Whether the source's replica goes once this one is there.
    pub is_move: bool,
    len_bytes: u64,
    deadline: Instant,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    copies: usize,
    bytes: u64,
}

impl Load {
    pub fn has_room(self) -> bool {
        self.copies < WINDOW.copies && self.bytes < WINDOW.bytes
    }
}

enum Progress {
    /// A copy has begun, or none can.
    Done,
    TargetBusy,
}

impl BlockManager {
    pub(super) fn queue_for_copying(&mut self, slot: BlockSlot, census: &Census) {
        let priority = census.serving.len().clamp(1, PRIORITIES) - 1;
        let is_queued = self.replicas.queued(slot).is_some_and(|queued| queued <= priority);
        let is_everywhere = census.serving.len() >= self.nodes.serving().len();
        if is_queued || is_everywhere || !self.needs_copy(slot, census) {
            return;
        }
        let sources: Vec<_> = census.good().filter(|&node| self.nodes[node].is_responsive()).collect();
        let Some(source) = self.random.choice(sources) else { return };
        self.replicas.set_queued(slot, Some(priority));
        self.nodes[source].backlog[priority].push_back(slot);
        if self.nodes[source].sending.has_room() && !self.ready_sources.contains(&source) {
            self.ready_sources.push(source);
        }
    }

    /// Starts the copies that there is room for. Call it after each batch of events.
    pub fn start_copies(&mut self, tree: &Tree, now: Instant) {
        // A survey may yet find blocks in greater danger, but they will jump the queue.
        while self.restraint == Restraint::Free
            && let Some(source) = self.ready_sources.pop()
        {
            while self.nodes[source].sending.has_room()
                && let Some(priority) = self.nodes[source].backlog.iter().position(|queue| !queue.is_empty())
                && let Some(slot) = self.nodes[source].backlog[priority].pop_front()
            {
                if let Progress::TargetBusy = self.try_copy(tree, slot, source, now) {
                    self.replicas.set_queued(slot, Some(priority));
                    self.nodes[source].backlog[priority].push_front(slot);
                    if !self.blocked_sources.contains(&source) {
                        self.blocked_sources.push_back(source);
                    }
                    break;
                }
            }
        }
    }

    /// The block may have changed in any way since it was queued, and its slot may be another's by now.
    fn try_copy(&mut self, tree: &Tree, slot: BlockSlot, source: NodeId, now: Instant) -> Progress {
        self.replicas.set_queued(slot, None);
        let Some(stored) = tree.block_at(slot).filter(|stored| !stored.is_open()) else { return Progress::Done };
        let census = self.census(stored);
        if !self.needs_copy(slot, &census) {
            return Progress::Done;
        }
        if self.nodes[source].is_responsive() && census.good().any(|holder| holder == source) {
            match self.choose_target(stored, &census) {
                Some(target) if !self.nodes[target].receiving.has_room() => return Progress::TargetBusy,
                Some(target) => self.order_copy(slot, stored.block(), source, target, false, now),
                None => {
                    self.make_room(stored, &census, now);
                    return Progress::Done;
                }
            }
        }
        self.queue_for_copying(slot, &census);
        Progress::Done
    }

    fn needs_copy(&self, slot: BlockSlot, census: &Census) -> bool {
        let expected = self.expected_holders(slot, census);
        expected.len() < census.wanted || self.nodes.racks_among(&expected) < self.nodes.racks_needed(census.wanted)
    }

    fn expected_holders(&self, slot: BlockSlot, census: &Census) -> Vec<NodeId> {
        census.serving.iter().copied().chain(self.arrivals_of(slot).iter().map(|arrival| arrival.target)).collect()
    }

    /// A node with no replica or, failing that, one whose damaged replica the copy will replace once it is whole.
    fn choose_target(&mut self, stored: StoredBlock, census: &Census) -> Option<NodeId> {
        let mut excluded: Vec<_> = self.replicas.all_holders(stored.slot()).collect();
        self.choose_target_except(&excluded, stored, census).or_else(|| {
            let sightings = self.replicas.sightings(stored.slot()).iter();
            let damaged = Vec::from_iter(sightings.filter(|it| it.is_damaged(stored.block())).map(|it| it.node));
            excluded.retain(|node| !damaged.contains(node));
            self.choose_target_except(&excluded, stored, census)
        })
    }

    fn choose_target_except(&mut self, excluded: &[NodeId], stored: StoredBlock, census: &Census) -> Option<NodeId> {
        let existing = self.expected_holders(stored.slot(), census);
        let len_bytes = stored.block().len_bytes;
        let wish = Wish { count: 1, len_bytes, existing: &existing, excluded, ..Wish::default() };
        let target = self.nodes.choose(&wish, &mut self.random).pop()?;
        // When only a rack is lacking, a further replica on the same one would just be deleted again.
        let adds_rack = existing.iter().all(|&holder| self.nodes[holder].rack != self.nodes[target].rack);
        (self.nodes[target].is_responsive() && (adds_rack || existing.len() < census.wanted)).then_some(target)
    }

    pub(super) fn order_copy(
        &mut self,
        slot: BlockSlot,
        block: Block,
        source: NodeId,
        target: NodeId,
        is_move: bool,
        now: Instant,
    ) {
        self.commands_of(source).copies.push((block, target));
        let (len_bytes, deadline) = (block.len_bytes, now + self.policy.command_timeout);
        let arrival = Arrival { target, source: Some(source), is_move, len_bytes, deadline };
        self.arrivals.entry(slot).or_default().push(arrival);
        self.adjust_loads(source, target, |load| Load { copies: load.copies + 1, bytes: load.bytes + len_bytes });
    }

    pub(super) fn expect_from_pipeline(&mut self, slot: BlockSlot, pipeline: &[String], now: Instant) {
        for target in self.nodes.live_ids(pipeline) {
            if self.nodes[target].is_responsive() && self.replicas.holders(slot).all(|holder| holder != target) {
                let arrival =
                    Arrival { target, source: None, is_move: false, len_bytes: 0, deadline: now + REPORT_GRACE };
                self.arrivals.entry(slot).or_default().push(arrival);
            }
        }
    }

    pub(super) fn arrivals_of(&self, slot: BlockSlot) -> &[Arrival] {
        self.arrivals.get(&slot).map_or(&[], Vec::as_slice)
    }

    /// A node has reported a good replica.
    pub(super) fn arrived(&mut self, stored: StoredBlock, node: NodeId, now: Instant) {
        let ended = self.cancel_arrivals(stored.slot(), |arrival| arrival.target == node);
        if let Some(moved) = ended.iter().find(|arrival| arrival.is_move) {
            self.trim(stored, &self.census(stored), moved.source, now);
        }
    }

    pub fn copy_failed(&mut self, tree: &Tree, block: BlockId, target_uuid: &str, now: Instant) {
        let target = self.nodes.by_uuid(target_uuid).map(|node| node.id);
        let arrivals = tree.block(block).and_then(|stored| self.arrivals.get_mut(&stored.slot()));
        for arrival in arrivals.into_iter().flatten().filter(|arrival| Some(arrival.target) == target) {
            arrival.deadline = now + PAUSE_AFTER_FAILURE;
        }
    }

    /// A node that registers again has forgotten what it was told.
    pub(super) fn abandon_copies_from(&mut self, source: NodeId, now: Instant) {
        if self.nodes[source].sending.copies > 0 {
            let own = self.arrivals.values_mut().flatten().filter(|arrival| arrival.source == Some(source));
            own.for_each(|arrival| arrival.deadline = now);
        }
    }

    pub(super) fn expire_arrivals(&mut self, tree: &Tree, now: Instant) {
        let mut lost = Vec::new();
        for (&slot, arrivals) in &self.arrivals {
            for &Arrival { target, source, deadline, .. } in arrivals {
                if deadline <= now || source.into_iter().chain([target]).any(|node| !self.nodes[node].is_responsive()) {
                    lost.push((slot, target));
                }
            }
        }
        // A map's order differs from run to run, and a simulation must repeat.
        lost.sort_unstable_by_key(|&(slot, target)| (slot.index(), target));
        for (slot, target) in lost {
            self.cancel_arrivals(slot, |arrival| arrival.target == target);
            self.review(tree, slot, now);
        }
    }

    pub(super) fn cancel_arrivals(&mut self, slot: BlockSlot, which: impl Fn(&Arrival) -> bool) -> Vec<Arrival> {
        let Some(arrivals) = self.arrivals.get_mut(&slot) else { return Vec::new() };
        let ended: Vec<_> = arrivals.extract_if(.., |arrival| which(arrival)).collect();
        if arrivals.is_empty() {
            self.arrivals.remove(&slot);
        }
        for &Arrival { source, target, len_bytes, .. } in &ended {
            let Some(source) = source else { continue };
            self.adjust_loads(source, target, |load| Load { copies: load.copies - 1, bytes: load.bytes - len_bytes });
            self.ready_sources.push(source);
            self.ready_sources.extend(self.blocked_sources.pop_front());
        }
        ended
    }

    fn adjust_loads(&mut self, source: NodeId, target: NodeId, adjust: impl Fn(Load) -> Load) {
        self.nodes[source].sending = adjust(self.nodes[source].sending);
        self.nodes[target].receiving = adjust(self.nodes[target].receiving);
    }

    /// Lets blocked sources try again, and takes their backlog from those that have stopped answering.
    pub(super) fn resume_sources(&mut self) {
        self.ready_sources.extend(self.blocked_sources.drain(..));
        for id in self.nodes.ids() {
            if !self.nodes[id].is_responsive() {
                for slot in mem::take(&mut self.nodes[id].backlog).into_iter().flatten() {
                    self.replicas.set_queued(slot, None);
                    self.surveys.request();
                }
            }
        }
    }
}

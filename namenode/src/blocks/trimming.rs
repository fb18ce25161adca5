//! Deleting replicas of blocks that are still in use. Each delete rests on replicas that are certain to be there.

use std::time::Instant;

use super::replicas::Sighting;
use super::{BlockManager, Census, NodeId, Replica, ReplicaState};
use crate::namespace::StoredBlock;

impl BlockManager {
    /// Deletes surplus replicas, that of `preferred` first, and flawed ones once the block can do without them.
    pub(super) fn trim(&mut self, stored: StoredBlock, census: &Census, preferred: Option<NodeId>, now: Instant) {
        self.notice_lost_deletes(stored, now);
        let mut certain = self.certain_holders(census);
        if certain.len() < census.wanted {
            return;
        }
        for flawed in self.flawed(stored) {
            self.condemn(stored, flawed, now);
        }
        while certain.len() > census.wanted {
            let node = certain.swap_remove(self.most_expendable(&certain, census.wanted, preferred));
            let replica = Replica { block: stored.block(), state: ReplicaState::Finalized };
            self.condemn(stored, Sighting { node, replica, delete_ordered: None }, now);
        }
    }

    /// A block needs a copy and every node that could take one has a replica of another version, so one of those must
    /// go first. A damaged replica of this version stays: the source may be damaged too, and it may have those bytes.
    pub(super) fn make_room(&mut self, stored: StoredBlock, census: &Census, now: Instant) {
        let has_source = census.good().any(|node| self.nodes[node].is_responsive() && self.nodes[node].has_reported);
        let can_go = |flawed: &Sighting| self.nodes[flawed.node].is_dependable() && !flawed.is_damaged(stored.block());
        let flawed = self.flawed(stored).into_iter().find(can_go);
        let is_making_room = self.replicas.sightings(stored.slot()).iter().any(|other| other.delete_ordered.is_some());
        // Until a copy has arrived, nothing shows that the source's own bytes are sound.
        let is_copying = !self.arrivals_of(stored.slot()).is_empty();
        if let Some(flawed) = flawed.filter(|_| has_source && !is_making_room && !is_copying) {
            self.condemn(stored, flawed, now);
        }
    }

    fn certain_holders(&self, census: &Census) -> Vec<NodeId> {
        census.serving.iter().copied().filter(|&node| self.nodes[node].is_dependable()).collect()
    }

    /// Leaves out a node whose newer report is expected, since what it last said may be overtaken already.
    fn flawed(&self, stored: StoredBlock) -> Vec<Sighting> {
        let is_expected = |node| self.arrivals_of(stored.slot()).iter().any(|arrival| arrival.target == node);
        let sightings = self.replicas.sightings(stored.slot()).iter().filter(|sighting| {
            let node = &self.nodes[sighting.node];
            sighting.delete_ordered.is_none() && node.is_live() && node.has_reported && !is_expected(node.id)
        });
        sightings.copied().collect()
    }

    /// The index of the holder to do without: not one whose rack is needed, and otherwise the fullest.
    fn most_expendable(&self, holders: &[NodeId], wanted: usize, preferred: Option<NodeId>) -> usize {
        let has_spare_rack = self.nodes.racks_among(holders) > self.nodes.racks_needed(wanted);
        let worth = |&at: &usize| {
            let node = &self.nodes[holders[at]];
            let is_alone_in_rack = holders.iter().filter(|&&other| self.nodes[other].rack == node.rack).count() == 1;
            (
                is_alone_in_rack && !has_spare_rack,
                Some(node.id) != preferred,
                is_alone_in_rack,
                node.usage.remaining_bytes,
            )
        };
        (0..holders.len()).min_by_key(worth).expect("there is a surplus")
    }

    /// The replica stops counting at once, and stays on record until its node reports it gone.
    fn condemn(&mut self, stored: StoredBlock, sighting: Sighting, now: Instant) {
        let condemned = Sighting { delete_ordered: Some(now), ..sighting };
        self.replicas.put_sighting(&mut self.nodes, stored.slot(), stored.block(), condemned);
        self.order_delete(sighting.node, stored.block().id, sighting.replica.block.gen_stamp);
    }

    /// A lost delete is not simply sent again, since what justified it may no longer hold.
    fn notice_lost_deletes(&mut self, stored: StoredBlock, now: Instant) {
        let is_overdue = |ordered| now - ordered > self.policy.command_timeout;
        let sightings = self.replicas.sightings(stored.slot()).iter();
        let lost = sightings.filter(|sighting| sighting.delete_ordered.is_some_and(is_overdue));
        if let Some(node) = lost.map(|sighting| sighting.node).find(|&node| self.nodes[node].is_dependable()) {
            self.end_session(node);
        }
    }
}

//! Counting a block's replicas, and judging its health by them.

use std::time::Instant;

use super::{BlockManager, Duty, NodeId, ReplicaState, Restraint};
use crate::namespace::{BlockSlot, StoredBlock, Tree};

/// A complete block's replicas on live nodes.
#[derive(Debug, Default)]
pub struct Census {
    pub wanted: usize,
    /// Good ones that count.
    pub serving: Vec<NodeId>,
    /// Good ones on nodes that are being, or have been, decommissioned.
    pub leaving: Vec<NodeId>,
    /// The right version, with wrong bytes.
    pub corrupt: Vec<NodeId>,
    /// How many more racks should have one.
    pub racks_short: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Health {
    /// An open block, or a free slot.
    #[default]
    Untracked,
    Missing,
    /// Missing, from a file that asked for a single replica.
    MissingOnlyReplica,
    /// One more loss may be the last.
    Endangered,
    Low,
    Misplaced,
    /// It has replicas that must go.
    Untidy,
    Healthy,
}

/// The cluster's blocks, as an operator wants them counted.
#[derive(Debug, Default)]
pub struct Totals {
    pub missing_only_replica: u64,
    pub endangered: u64,
    pub with_corrupt_replica: u64,
    pub deletes_pending: u64,
}

impl Health {
    pub const COUNT: usize = Self::Healthy as usize + 1;
    const MISSING: [Self; 2] = [Self::Missing, Self::MissingOnlyReplica];
    const SHORT: [Self; 3] = [Self::Endangered, Self::Low, Self::Misplaced];

    pub fn missing(wanted_replicas: usize) -> Self {
        if wanted_replicas == 1 { Self::MissingOnlyReplica } else { Self::Missing }
    }

    fn of(wanted: usize, serving: usize, leaving: usize, racks_short: usize, has_sightings: bool) -> Self {
        match serving {
            0 if leaving == 0 => Self::missing(wanted),
            count if count < wanted.min(2) => Self::Endangered,
            count if count < wanted => Self::Low,
            _ if racks_short > 0 => Self::Misplaced,
            count if count > wanted || has_sightings => Self::Untidy,
            _ => Self::Healthy,
        }
    }

    pub fn needs_attention(self) -> bool {
        !matches!(self, Self::Untracked | Self::Healthy)
    }
}

impl Census {
    pub fn good(&self) -> impl Iterator<Item = NodeId> {
        self.serving.iter().chain(&self.leaving).copied()
    }

    pub fn good_count(&self) -> usize {
        self.serving.len() + self.leaving.len()
    }
}

impl BlockManager {
    pub fn census(&self, stored: StoredBlock) -> Census {
        let mut census = Census { wanted: stored.wanted_replicas(), ..Census::default() };
        for node in self.replicas.holders(stored.slot()).map(|id| &self.nodes[id]).filter(|node| node.is_live()) {
            if node.duty == Duty::InService { &mut census.serving } else { &mut census.leaving }.push(node.id);
        }
        census.corrupt.extend(self.corrupt_holders(stored));
        let racks = self.nodes.racks_among(&census.serving);
        census.racks_short = self.nodes.racks_needed(census.wanted).saturating_sub(racks);
        census
    }

    pub(super) fn corrupt_holders(&self, stored: StoredBlock) -> impl Iterator<Item = NodeId> {
        let gen_stamp = stored.block().gen_stamp;
        let corrupt = self.replicas.sightings(stored.slot()).iter().filter(move |sighting| {
            sighting.replica.state == ReplicaState::Corrupt && sighting.replica.block.gen_stamp == gen_stamp
        });
        corrupt.map(|sighting| sighting.node).filter(|&node| self.nodes[node].is_live())
    }

    /// Judges a block afresh, and sets about whatever is wrong with it. It does no harm to call this too often.
    pub(super) fn review(&mut self, tree: &Tree, slot: BlockSlot, now: Instant) {
        let Some(stored) = tree.block_at(slot).filter(|stored| !stored.is_open()) else { return };
        let calls_for_nothing = |health: &Health| match health {
            Health::Healthy => true,
            Health::Endangered | Health::Low => self.restraint != Restraint::Free,
            _ => self.restraint == Restraint::Frozen,
        };
        if let Some(health) = self.plain_health(stored).filter(calls_for_nothing) {
            return self.replicas.set_health(slot, health);
        }
        let census = self.census(stored);
        let Census { wanted, serving, leaving, racks_short, .. } = &census;
        let has_sightings = !self.replicas.sightings(slot).is_empty();
        let health = Health::of(*wanted, serving.len(), leaving.len(), *racks_short, has_sightings);
        self.replicas.set_health(slot, health);
        if health == Health::Healthy || self.restraint == Restraint::Frozen {
            return;
        }
        self.trim(stored, &census, None, now);
        if Health::SHORT.contains(&health) && self.restraint == Restraint::Free {
            self.queue_for_copying(slot, &census);
        }
    }

    /// The health of a block that has only a few good replicas on serving nodes, which takes no census. Nearly all
    /// blocks are like that, and each is judged once for every replica in every full report.
    fn plain_health(&self, stored: StoredBlock) -> Option<Health> {
        let (mut serving, mut racks, mut last_rack) = (0, 0, None);
        for node in self.replicas.plain_holders(stored.slot())?.into_iter().flatten() {
            let rack = self.nodes.serving_rack(node)?;
            serving += 1;
            // This may count a rack twice, but only when there are two, and no block needs more.
            racks += usize::from(last_rack.replace(rack) != Some(rack));
        }
        let wanted = stored.wanted_replicas();
        Some(Health::of(wanted, serving, 0, self.nodes.racks_needed(wanted).saturating_sub(racks), false))
    }

    pub fn complete_count(&self) -> u64 {
        self.replicas.complete_count()
    }

    pub fn missing_count(&self) -> u64 {
        self.replicas.count(&Health::MISSING)
    }

    /// The blocks that are short of replicas or of racks, but not missing.
    pub fn short_count(&self) -> u64 {
        self.replicas.count(&Health::SHORT)
    }

    pub(super) fn unhealthy_count(&self) -> u64 {
        self.complete_count() - self.replicas.count(&[Health::Healthy])
    }

    pub fn is_missing(&self, slot: BlockSlot) -> bool {
        Health::MISSING.contains(&self.replicas.health(slot))
    }

    pub fn totals(&self, tree: &Tree) -> Totals {
        let sighted = self.replicas.sighted_slots().filter_map(|slot| tree.block_at(slot));
        Totals {
            missing_only_replica: self.replicas.count(&[Health::MissingOnlyReplica]),
            endangered: self.replicas.count(&[Health::Endangered]),
            with_corrupt_replica: sighted.filter(|&block| self.corrupt_holders(block).next().is_some()).count() as u64,
            deletes_pending: self.nodes.iter().map(|node| node.commands.deletes.len() as u64).sum(),
        }
    }
}

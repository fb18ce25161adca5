//! The replicas that nodes have reported, by block.

use std::time::Instant;

use foldhash::HashMap;
use tusk_protocol::Block;

use super::census::Health;
use super::{NodeId, Nodes};
use crate::namespace::{BlockSlot, Tree};

const CHUNK_LEN: usize = 2048;

/// A replica, as its node describes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Replica {
    pub block: Block,
    pub state: ReplicaState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplicaState {
    Finalized,
    Unfinished,
    Corrupt,
    Gone,
}

/// A replica is either good, which is to say finalized and just like its complete block, or a [`Sighting`].
pub(super) struct ReplicaMap {
    /// By the block's slot.
    entries: Vec<Box<[Entry]>>,
    /// The good replicas that do not fit in an entry.
    overflow: HashMap<BlockSlot, Vec<NodeId>>,
    sightings: HashMap<BlockSlot, Vec<Sighting>>,
    counts: [u64; Health::COUNT],
}

#[derive(Clone, Copy, Default)]
struct Entry {
    holders: [Option<NodeId>; 3],
    health: Health,
    /// One more than the priority at which the block waits in some node's backlog, or zero.
    queued: u8,
}

const _: () = assert!(size_of::<Entry>() == 8);

/// A replica of an open block, or one that is outdated, corrupt or being deleted.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sighting {
    pub node: NodeId,
    pub replica: Replica,
    pub delete_ordered: Option<Instant>,
}

impl ReplicaMap {
    /// A map in which every complete block is missing.
    pub fn unreported(tree: &Tree) -> Self {
        let (entries, overflow, sightings, counts) = Default::default();
        let mut map = Self { entries, overflow, sightings, counts };
        let blocks = (0..tree.block_slot_count()).filter_map(|index| tree.block_at(BlockSlot::at(index)));
        for stored in blocks.filter(|stored| !stored.is_open()) {
            map.set_health(stored.slot(), Health::missing(stored.wanted_replicas()));
        }
        map
    }

    /// The nodes with a good replica, dead ones included until a survey has dropped them.
    pub fn holders(&self, slot: BlockSlot) -> impl Iterator<Item = NodeId> {
        let overflow = self.overflow.get(&slot).into_iter().flatten().copied();
        self.entry(slot).holders.into_iter().flatten().chain(overflow)
    }

    /// All of a block's replicas, if they are few and good.
    pub fn plain_holders(&self, slot: BlockSlot) -> Option<[Option<NodeId>; 3]> {
        (!self.overflow.contains_key(&slot) && !self.sightings.contains_key(&slot)).then(|| self.entry(slot).holders)
    }

    pub fn sightings(&self, slot: BlockSlot) -> &[Sighting] {
        self.sightings.get(&slot).map_or(&[], Vec::as_slice)
    }

    pub fn sighted_slots(&self) -> impl Iterator<Item = BlockSlot> {
        self.sightings.keys().copied()
    }

    /// Every node that has a replica of any kind.
    pub fn all_holders(&self, slot: BlockSlot) -> impl Iterator<Item = NodeId> {
        self.holders(slot).chain(self.sightings(slot).iter().map(|sighting| sighting.node))
    }

    /// Records a good replica, in place of whatever the node had.
    pub fn put_good(&mut self, nodes: &mut Nodes, slot: BlockSlot, block: Block, node: NodeId) {
        self.remove(nodes, slot, block, node);
        match self.entry_mut(slot).holders.iter_mut().find(|holder| holder.is_none()) {
            Some(vacancy) => *vacancy = Some(node),
            None => self.overflow.entry(slot).or_default().push(node),
        }
        nodes[node].replica_count += 1;
        nodes[node].stored_bytes += block.len_bytes;
    }

    /// Records a sighting, in place of whatever its node had.
    pub fn put_sighting(&mut self, nodes: &mut Nodes, slot: BlockSlot, block: Block, sighting: Sighting) {
        self.remove(nodes, slot, block, sighting.node);
        self.sightings.entry(slot).or_default().push(sighting);
        nodes[sighting.node].replica_count += 1;
    }

    /// Forgets a node's replica. A node is confirmed to have only what is on record, so that counts can be compared.
    pub fn forget(&mut self, nodes: &mut Nodes, slot: BlockSlot, block: Block, node: NodeId) {
        self.remove(nodes, slot, block, node);
        if let Some(confirmed) = &mut nodes[node].confirmed {
            confirmed.remove(&slot);
        }
    }

    fn remove(&mut self, nodes: &mut Nodes, slot: BlockSlot, block: Block, node: NodeId) {
        let inline = self.entry_mut(slot).holders.iter_mut().find(|holder| **holder == Some(node));
        if inline.and_then(Option::take).is_some() || take_from(&mut self.overflow, slot, |&holder| holder == node) {
            nodes[node].replica_count -= 1;
            nodes[node].stored_bytes -= block.len_bytes;
        } else if take_from(&mut self.sightings, slot, |sighting| sighting.node == node) {
            nodes[node].replica_count -= 1;
        }
    }

    pub fn reopen(&mut self, nodes: &mut Nodes, slot: BlockSlot, was: Block) {
        let replica = Replica { block: was, state: ReplicaState::Finalized };
        for node in self.holders(slot).collect::<Vec<_>>() {
            self.put_sighting(nodes, slot, was, Sighting { node, replica, delete_ordered: None });
        }
        self.set_health(slot, Health::Untracked);
    }

    pub fn complete(&mut self, nodes: &mut Nodes, slot: BlockSlot, block: Block) {
        for sighting in self.sightings(slot).to_vec() {
            if sighting.vouches_for(block) {
                self.put_good(nodes, slot, block, sighting.node);
            }
        }
    }

    /// Empties a slot, and returns the nodes that had a replica.
    pub fn release(&mut self, nodes: &mut Nodes, slot: BlockSlot, block: Block) -> Vec<NodeId> {
        let holders: Vec<_> = self.all_holders(slot).collect();
        holders.iter().for_each(|&node| self.forget(nodes, slot, block, node));
        self.set_health(slot, Health::Untracked);
        self.set_queued(slot, None);
        holders
    }

    pub fn health(&self, slot: BlockSlot) -> Health {
        self.entry(slot).health
    }

    pub fn set_health(&mut self, slot: BlockSlot, health: Health) {
        let old = std::mem::replace(&mut self.entry_mut(slot).health, health);
        self.counts[old as usize] -= u64::from(old != Health::Untracked);
        self.counts[health as usize] += u64::from(health != Health::Untracked);
    }

    pub fn count(&self, healths: &[Health]) -> u64 {
        healths.iter().map(|&health| self.counts[health as usize]).sum()
    }

    pub fn complete_count(&self) -> u64 {
        self.counts.iter().sum()
    }

    pub fn queued(&self, slot: BlockSlot) -> Option<usize> {
        usize::from(self.entry(slot).queued).checked_sub(1)
    }

    pub fn set_queued(&mut self, slot: BlockSlot, priority: Option<usize>) {
        self.entry_mut(slot).queued = priority.map_or(0, |priority| priority as u8 + 1);
    }

    fn entry(&self, slot: BlockSlot) -> Entry {
        self.entries.get(slot.index() / CHUNK_LEN).map_or_else(Entry::default, |chunk| chunk[slot.index() % CHUNK_LEN])
    }

    fn entry_mut(&mut self, slot: BlockSlot) -> &mut Entry {
        while self.entries.len() <= slot.index() / CHUNK_LEN {
            self.entries.push(vec![Entry::default(); CHUNK_LEN].into());
        }
        &mut self.entries[slot.index() / CHUNK_LEN][slot.index() % CHUNK_LEN]
    }
}

impl Sighting {
    /// Whether it may hold bytes of this version of `block`, and is not on its way out.
    pub fn is_damaged(&self, block: Block) -> bool {
        let held = self.replica.block;
        self.delete_ordered.is_none() && held.gen_stamp == block.gen_stamp && held.len_bytes <= block.len_bytes
    }

    pub fn vouches_for(&self, block: Block) -> bool {
        self.replica == Replica { block, state: ReplicaState::Finalized } && self.delete_ordered.is_none()
    }
}

/// Removes one item from a block's list, and the list once it is empty. Says whether there was such an item.
fn take_from<T>(lists: &mut HashMap<BlockSlot, Vec<T>>, slot: BlockSlot, is_it: impl Fn(&T) -> bool) -> bool {
    let Some(list) = lists.get_mut(&slot) else { return false };
    let Some(at) = list.iter().position(is_it) else { return false };
    list.remove(at);
    if list.is_empty() {
        lists.remove(&slot);
    }
    true
}

//! The nodes, what they hold, and which of them have room.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::ops::Index;

use foldhash::HashMap;
use tusk_protocol::yarn::{AttemptId, ContainerId, NodeId, Resource};

use super::node_set::{Load, NodeSet};
use super::{Allocation, is_master};

/// A node's slot, which it keeps when it is lost and comes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeKey(usize);

/// A host or a rack, by a hash of its name: asks name millions, which need not have a node yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PlaceId(u64);

impl PlaceId {
    pub fn of(name: &str) -> Self {
        Self(foldhash::quality::FixedState::default().hash_one(name))
    }
}

#[derive(Debug)]
pub struct Node {
    pub id: NodeId,
    pub rack: String,
    pub capacity: Resource,
    pub used: Resource,
    pub containers: BTreeSet<ContainerId>,
    pub is_live: bool,
    pub(super) host_id: PlaceId,
    pub(super) rack_id: PlaceId,
    /// The only attempt that may have its free memory.
    pub(super) kept_for: Option<AttemptId>,
    masters: Resource,
}

impl Node {
    /// Containers that were running before a restart can overfill a node that has since shrunk.
    pub fn free_mb(&self) -> u64 {
        if self.is_live { self.capacity.memory_mb.saturating_sub(self.used.memory_mb) } else { 0 }
    }

    /// What it would have free once its tasks had ended.
    pub(super) fn mb_for_tasks(&self) -> u64 {
        if self.is_live { self.capacity.memory_mb.saturating_sub(self.masters.memory_mb) } else { 0 }
    }
}

pub struct Nodes {
    min_container_mb: u64,
    /// The part of the cluster's memory, and of each node's, that masters may hold. The first is exempt.
    pub(super) master_share: f64,
    table: Vec<Node>,
    by_host: HashMap<PlaceId, Vec<NodeKey>>,
    live_by_rack: HashMap<PlaceId, usize>,
    open: NodeSet,
    /// The part of `open` that has gained room since the last round of scheduling.
    freed: NodeSet,
    /// Nodes that are kept for an attempt are in its set, and in neither of those.
    kept: HashMap<AttemptId, NodeSet>,
    totals: Totals,
}

/// Sums over the live nodes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub nodes: usize,
    pub capacity: Resource,
    pub used: Resource,
    masters_mb: u64,
}

impl Totals {
    pub fn free(&self) -> Resource {
        self.capacity - self.used
    }
}

impl Nodes {
    pub(super) fn new(min_container_mb: u64, master_share: f64) -> Self {
        Self {
            min_container_mb,
            master_share,
            table: Vec::new(),
            by_host: HashMap::default(),
            live_by_rack: HashMap::default(),
            open: NodeSet::default(),
            freed: NodeSet::default(),
            kept: HashMap::default(),
            totals: Totals::default(),
        }
    }

    /// Every node that has ever joined.
    pub fn iter(&self) -> impl Iterator<Item = (NodeKey, &Node)> {
        self.table.iter().enumerate().map(|(slot, node)| (NodeKey(slot), node))
    }

    pub fn find(&self, id: &NodeId) -> Option<NodeKey> {
        self.on_host(PlaceId::of(&id.host)).find(|key| self[*key].id == *id)
    }

    pub fn totals(&self) -> Totals {
        self.totals
    }

    pub(super) fn on_host(&self, host: PlaceId) -> impl Iterator<Item = NodeKey> {
        self.by_host.get(&host).into_iter().flatten().copied()
    }

    pub(super) fn has_rack(&self, rack: PlaceId) -> bool {
        self.live_by_rack.get(&rack).is_some_and(|nodes| *nodes > 0)
    }

    pub(super) fn open(&self) -> &NodeSet {
        &self.open
    }

    pub(super) fn freed(&self) -> &NodeSet {
        &self.freed
    }

    pub(super) fn kept_for(&self, attempt: AttemptId) -> Option<&NodeSet> {
        self.kept.get(&attempt)
    }

    pub(super) fn forget_freed(&mut self) {
        self.freed.clear();
    }

    pub(super) fn load(&self, key: NodeKey) -> Load {
        let Node { used, masters, capacity, .. } = self[key];
        Load {
            cores_permille: (used - masters).vcores * 1000 / capacity.vcores.max(1),
            memory_permille: used.memory_mb * 1000 / capacity.memory_mb.max(1),
            node: key,
        }
    }

    /// Whether masters would stay within their share of the cluster with one more.
    pub(super) fn admits_master(&self, size_mb: u64) -> bool {
        self.is_within_share(self.totals.masters_mb, size_mb, self.totals.capacity)
    }

    /// The same, and of this node.
    pub(super) fn admits_master_on(&self, node: &Node, size_mb: u64) -> bool {
        self.admits_master(size_mb) && self.is_within_share(node.masters.memory_mb, size_mb, node.capacity)
    }

    pub(super) fn keep(&mut self, key: NodeKey, attempt: Option<AttemptId>) {
        self.edit(key, attempt.is_none(), |node| node.kept_for = attempt);
    }

    pub(super) fn add(&mut self, id: NodeId, rack: String, capacity: Resource) -> NodeKey {
        let key = self.find(&id).unwrap_or(NodeKey(self.table.len()));
        let (used, masters, kept_for) = Default::default();
        let (host_id, rack_id) = (PlaceId::of(&id.host), PlaceId::of(&rack));
        *self.live_by_rack.entry(rack_id).or_default() += 1;
        let node = Node {
            id,
            rack,
            host_id,
            rack_id,
            capacity,
            used,
            masters,
            kept_for,
            containers: BTreeSet::new(),
            is_live: true,
        };
        match self.table.get_mut(key.0) {
            Some(slot) => {
                assert!(!slot.is_live, "{} was added twice", slot.id);
                *slot = node;
            }
            None => {
                self.by_host.entry(host_id).or_default().push(key);
                self.table.push(node);
            }
        }
        self.totals.nodes += 1;
        self.totals.capacity += capacity;
        self.edit(key, true, |_| {});
        key
    }

    pub(super) fn remove(&mut self, key: NodeKey) {
        let node = &self.table[key.0];
        assert!(node.is_live && node.containers.is_empty(), "{} is gone, or still holds containers", node.id);
        *self.live_by_rack.get_mut(&node.rack_id).expect("a live node's rack is counted") -= 1;
        self.totals.nodes -= 1;
        self.totals.capacity -= node.capacity;
        self.edit(key, false, |node| (node.is_live, node.kept_for) = (false, None));
    }

    pub(super) fn occupy(&mut self, &Allocation { id, node, size, .. }: &Allocation) {
        let as_master = if is_master(id) { size } else { Resource::default() };
        self.totals.used += size;
        self.totals.masters_mb += as_master.memory_mb;
        self.edit(node, false, |node| {
            assert!(node.containers.insert(id), "{id} was placed twice");
            node.used += size;
            node.masters += as_master;
        });
    }

    pub(super) fn release(&mut self, &Allocation { id, node, size, .. }: &Allocation) {
        let as_master = if is_master(id) { size } else { Resource::default() };
        self.totals.used -= size;
        self.totals.masters_mb -= as_master.memory_mb;
        self.edit(node, true, |node| {
            node.containers.remove(&id);
            node.used -= size;
            node.masters -= as_master;
        });
    }

    fn is_within_share(&self, masters_mb: u64, more_mb: u64, capacity: Resource) -> bool {
        masters_mb == 0 || masters_mb.saturating_add(more_mb) as f64 <= capacity.memory_mb as f64 * self.master_share
    }

    /// Changes a node, and moves it to its new place in the sets.
    fn edit(&mut self, key: NodeKey, gains_room: bool, change: impl FnOnce(&mut Node)) {
        let (free_mb, load) = (self[key].free_mb(), self.load(key));
        let was_freed = self.open.remove(free_mb, load) && self.freed.remove(free_mb, load);
        if let Some(Entry::Occupied(mut set)) = self[key].kept_for.map(|attempt| self.kept.entry(attempt))
            && set.get_mut().remove(free_mb, load)
            && set.get().is_empty()
        {
            set.remove();
        }
        change(&mut self.table[key.0]);
        let (free_mb, load) = (self[key].free_mb(), self.load(key));
        match self[key].kept_for {
            _ if free_mb < self.min_container_mb => {}
            Some(attempt) => self.kept.entry(attempt).or_default().insert(free_mb, load),
            None => {
                self.open.insert(free_mb, load);
                if gains_room || was_freed {
                    self.freed.insert(free_mb, load);
                }
            }
        }
    }
}

impl Index<NodeKey> for Nodes {
    type Output = Node;

    fn index(&self, key: NodeKey) -> &Node {
        &self.table[key.0]
    }
}

//! What one attempt holds and what it wants.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use foldhash::HashSet;
use tusk_protocol::yarn::{Ask, AskKey, AttemptId, ContainerId, Place, Resource};

use super::demand::{Demand, Offer};
use super::nodes::{Node, NodeKey, Nodes, PlaceId};
use super::queue::Usage;
use super::tier::{Placement, Tier};
use super::tree::{QueueKey, Queues};
use super::{Allocation, MASTER_NUMBER, Policy, is_master};

/// How many of its hosts an attempt looks at for each node to keep.
const CHOICES_PER_NODE: usize = 8;

pub struct Attempt {
    pub user: Arc<str>,
    pub queue: QueueKey,
    pub is_admitted: bool,
    pub next_container: ContainerId,
    pub master_mb: u64,
    pub held: Resource,
    pub containers: BTreeMap<ContainerId, Allocation>,
    /// Bounds on the sizes that it has asked for since it last wanted nothing.
    pub smallest_mb: u64,
    pub largest: Resource,
    /// By priority. Each wants at least one container.
    tiers: BTreeMap<i32, Tier>,
    /// Hosts and racks.
    avoided: HashSet<PlaceId>,
}

/// What the rest of the scheduler keeps count of.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Standing {
    pub usage: Usage,
    /// The least that it would take, if it is in line.
    pub smallest_mb: Option<u64>,
}

impl Attempt {
    /// It has yet to be seated in a queue. One whose master was placed before needs no admission.
    pub fn new(attempt: AttemptId, epoch: u32, user: &str, has_master: bool) -> Self {
        Self {
            user: user.into(),
            queue: Queues::ROOT,
            is_admitted: has_master,
            next_container: ContainerId { attempt, epoch, number: MASTER_NUMBER + u64::from(has_master) },
            master_mb: 0,
            held: Resource::default(),
            containers: BTreeMap::new(),
            smallest_mb: u64::MAX,
            largest: Resource::default(),
            tiers: BTreeMap::new(),
            avoided: HashSet::default(),
        }
    }

    pub fn standing(&self) -> Standing {
        let is_waiting = self.is_admitted && !self.tiers.is_empty();
        let usage = Usage {
            held: self.held,
            attempts: 1,
            admitted: self.is_admitted.into(),
            masters_mb: if self.is_admitted { self.master_mb } else { 0 },
            waiting: is_waiting.into(),
        };
        Standing { usage, smallest_mb: is_waiting.then_some(self.smallest_mb) }
    }

    /// The sum and the number of the containers that it waits for.
    pub fn wanted(&self) -> (Resource, u64) {
        let tiers = self.tiers.values().map(|tier| tier.wanted);
        tiers.fold(Default::default(), |(mut sum, number), (more, count)| {
            sum += more;
            (sum, number + count)
        })
    }

    /// Whether some demand has no host to wait for.
    pub fn has_homeless(&self) -> bool {
        self.tiers.values().any(Tier::has_homeless)
    }

    pub fn wants_host(&self, host: PlaceId) -> bool {
        self.tiers.values().any(|tier| tier.wants_host(host))
    }

    pub fn needs_master(&self) -> bool {
        self.next_container.number == MASTER_NUMBER
    }

    pub fn master(&self) -> Option<&Allocation> {
        self.containers.values().next().filter(|first| is_master(first.id))
    }

    pub fn ask(&mut self, asks: &[Ask], policy: &Policy, nodes: &Nodes) {
        if self.tiers.is_empty() {
            (self.smallest_mb, self.largest) = (u64::MAX, Resource::default());
        }
        for ask in asks {
            self.tiers.entry(ask.key.priority).or_default().update(ask, policy);
            if ask.place == Place::Anywhere && ask.count > 0 {
                let size = policy.round_up(ask.size);
                (self.smallest_mb, self.largest) = (self.smallest_mb.min(size.memory_mb), self.largest.most(size));
            }
        }
        if self.needs_master() {
            self.master_mb = self.largest.memory_mb;
        }
        asks.chunk_by(|a, b| a.key == b.key).for_each(|alike| self.tidy(alike[0].key, nodes));
    }

    pub fn withdraw_asks(&mut self) {
        self.tiers.clear();
    }

    pub fn set_avoided(&mut self, place: PlaceId, avoided: bool) {
        if avoided {
            self.avoided.insert(place);
        } else {
            self.avoided.remove(&place);
        }
    }

    /// The placement of the first tier that accepts an offered node. One that waits for a nearer node does not hold up
    /// the others.
    pub fn choose(&mut self, offer: &Offer, mut on_wait: impl FnMut(Instant)) -> Option<Placement> {
        let (id, avoided) = (self.next_container, &self.avoided);
        let admits = |node: &Node, size: Resource| {
            size.memory_mb <= node.free_mb() && may_use(id, avoided, offer.nodes, node, size)
        };
        self.tiers.iter_mut().find_map(|(priority, tier)| tier.choose(*priority, offer, &admits, &mut on_wait))
    }

    /// The nodes that would soonest have room for the first containers that it wants above `above_mb` and within
    /// `room`. With the `kept` that it has, they are as many as those of that size in `owed_mb`.
    pub fn nodes_to_await(
        &self,
        nodes: &Nodes,
        above_mb: u64,
        room: Resource,
        owed_mb: u64,
        kept: usize,
    ) -> Vec<NodeKey> {
        let mut firsts = self.tiers.values().filter_map(|tier| Some((tier, tier.first()?)));
        let found = firsts.find(|(_, demand)| demand.size.memory_mb > above_mb && demand.size.fits_in(room));
        let Some((tier, demand @ &Demand { size, .. })) = found else { return Vec::new() };
        let count = (owed_mb.div_ceil(size.memory_mb).min(tier.wanted.1) as usize).saturating_sub(kept);
        let is_usable = |key: &NodeKey| {
            let node = &nodes[*key];
            node.kept_for.is_none()
                && size.memory_mb <= node.mb_for_tasks()
                && may_use(self.next_container, &self.avoided, nodes, node, size)
        };
        let mut choices = Vec::from_iter(tier.near_nodes(nodes).filter(is_usable).take(count * CHOICES_PER_NODE));
        if choices.is_empty() && count > 0 && demand.takes_any_node() {
            choices.extend(nodes.iter().map(|(key, _)| key).filter(is_usable));
        }
        choices.sort_by_key(|key| Reverse(nodes[*key].free_mb()));
        choices.truncate(count);
        choices
    }

    /// Turns what was chosen into a container.
    pub fn take(&mut self, now: Instant, placement: Placement, nodes: &Nodes) -> Allocation {
        let Placement { ask, size, .. } = placement;
        let allocation = Allocation { id: self.next_container, node: placement.node, size, ask, since: now };
        self.tiers.get_mut(&ask.priority).expect("a placement comes from a tier").take(placement, nodes);
        self.tidy(ask, nodes);
        if self.needs_master() {
            self.withdraw_asks();
        }
        self.next_container.number += 1;
        self.occupy(allocation);
        allocation
    }

    pub fn occupy(&mut self, allocation: Allocation) {
        if is_master(allocation.id) {
            self.master_mb = allocation.size.memory_mb;
        }
        self.held += allocation.size;
        self.containers.insert(allocation.id, allocation);
    }

    pub fn release(&mut self, id: ContainerId) -> Option<Allocation> {
        self.containers.remove(&id).inspect(|allocation| self.held -= allocation.size)
    }

    fn tidy(&mut self, ask: AskKey, nodes: &Nodes) {
        if let Some(tier) = self.tiers.get_mut(&ask.priority) {
            tier.tidy(ask.request_id, nodes);
            if tier.is_met() {
                self.tiers.remove(&ask.priority);
            }
        }
    }
}

/// Whether a container could go on a node, if that had room.
fn may_use(id: ContainerId, avoided: &HashSet<PlaceId>, nodes: &Nodes, node: &Node, size: Resource) -> bool {
    node.kept_for.is_none_or(|attempt| attempt == id.attempt)
        && !avoided.contains(&node.host_id)
        && !avoided.contains(&node.rack_id)
        && (!is_master(id) || nodes.admits_master_on(node, size.memory_mb))
}

//! The asks under one priority and request id: how many containers are wanted, and where.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use tusk_protocol::yarn::{Ask, Place, Resource};

use super::Policy;
use super::node_set::NodeSet;
use super::nodes::{Node, NodeKey, Nodes, PlaceId};

#[derive(Default)]
pub struct Demand {
    pub size: Resource,
    /// Only this count is demand. The others say where it is wanted.
    anywhere: Count,
    racks: HashMap<PlaceId, Count>,
    hosts: HashMap<PlaceId, Count>,
}

#[derive(Clone, Copy, Default)]
struct Count {
    containers: u32,
    /// Whether a grant may be as loose as this level. If not, it only adds up the levels below.
    is_acceptable: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Locality {
    Host,
    Rack,
    Anywhere,
}

/// The nodes that an attempt may choose from.
pub struct Offer<'a> {
    pub now: Instant,
    pub policy: &'a Policy,
    pub nodes: &'a Nodes,
    pub offered: &'a NodeSet,
    /// The largest container that its queue and user may take.
    pub room: Resource,
}

/// Whether an attempt can have a container of this size on a node now.
pub type Admits<'a> = &'a dyn Fn(&Node, Resource) -> bool;

impl Demand {
    pub fn is_met(&self) -> bool {
        self.anywhere.containers == 0
    }

    pub fn count(&self) -> u64 {
        self.anywhere.containers.into()
    }

    pub fn takes_any_node(&self) -> bool {
        self.anywhere.is_acceptable
    }

    pub fn hosts(&self) -> impl Iterator<Item = PlaceId> {
        self.hosts.keys().copied()
    }

    pub fn wants_host(&self, host: PlaceId) -> bool {
        self.hosts.contains_key(&host)
    }

    /// Whether some node that it names could ever hold it.
    pub fn hopes_for_host(&self, nodes: &Nodes) -> bool {
        self.host_nodes(nodes).any(|key| nodes[key].is_live && self.size.memory_mb <= nodes[key].capacity.memory_mb)
    }

    pub fn update(&mut self, ask: &Ask, policy: &Policy) {
        let count = Count { containers: ask.count, is_acceptable: ask.relax_locality };
        match &ask.place {
            Place::Anywhere => (self.anywhere, self.size) = (count, policy.round_up(ask.size)),
            Place::Rack(rack) => set(&mut self.racks, PlaceId::of(rack), count),
            Place::Host(host) => set(&mut self.hosts, PlaceId::of(host), count),
        }
    }

    /// Lowers the counts that a grant on `node` serves.
    pub fn take(&mut self, node: &Node) {
        self.anywhere.containers -= 1;
        for (counts, place) in [(&mut self.hosts, node.host_id), (&mut self.racks, node.rack_id)] {
            if let Some(&count) = counts.get(&place) {
                set(counts, place, Count { containers: count.containers - 1, ..count });
            }
        }
    }

    /// The least loaded node that has room and is this near.
    pub fn best_node(&self, locality: Locality, offer: &Offer, admits: Admits) -> Option<NodeKey> {
        let has_room = |key: &NodeKey| admits(&offer.nodes[*key], self.size);
        let first_offered = |is_near: &dyn Fn(&Node) -> bool| {
            offer.offered.least_loaded(self.size.memory_mb, |key| is_near(&offer.nodes[key]) && has_room(&key))
        };
        match locality {
            _ if !self.size.fits_in(offer.room) => None,
            // A few hosts are quick to look up, and a walk through the offer soon meets one of many.
            Locality::Host if self.hosts.len().pow(2) <= offer.offered.count(self.size.memory_mb) => {
                self.host_nodes(offer.nodes).filter(has_room).min_by_key(|key| offer.nodes.load(*key))
            }
            Locality::Host => first_offered(&|node| self.hosts.contains_key(&node.host_id)),
            Locality::Rack if self.racks.is_empty() => None,
            Locality::Rack => {
                first_offered(&|node| self.racks.get(&node.rack_id).is_some_and(|rack| rack.is_acceptable))
            }
            Locality::Anywhere => self.anywhere.is_acceptable.then(|| first_offered(&|_| true))?,
        }
    }

    /// How long to hope for a nearer node before taking one like this. Nobody waits for what cannot come.
    pub fn delay(&self, locality: Locality, &Offer { nodes, policy, .. }: &Offer) -> Duration {
        let hopes_for_host = self.hopes_for_host(nodes);
        let hopes_for_rack = locality == Locality::Anywhere && self.racks.keys().any(|rack| nodes.has_rack(*rack));
        policy.host_delay * hopes_for_host.into() + policy.rack_delay * hopes_for_rack.into()
    }

    fn host_nodes(&self, nodes: &Nodes) -> impl Iterator<Item = NodeKey> {
        self.hosts().flat_map(|host| nodes.on_host(host))
    }
}

fn set(counts: &mut HashMap<PlaceId, Count>, place: PlaceId, count: Count) {
    if count.containers == 0 {
        counts.remove(&place);
    } else {
        counts.insert(place, count);
    }
}

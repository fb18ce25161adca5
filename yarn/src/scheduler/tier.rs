//! An attempt's demands of one priority, and their shared wait for nodes near their data.
//!
//! This is delay scheduling. The wait begins when a node with room is first passed up, not when the asks are made, so
//! a job that queued for a full cluster still gets its turn at local nodes. A grant on a wanted host ends it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use foldhash::HashMap;
use tusk_protocol::yarn::{Ask, AskKey, Place, Resource};

use super::Policy;
use super::demand::{Admits, Demand, Locality, Offer};
use super::nodes::{NodeKey, Nodes, PlaceId};

#[derive(Default)]
pub struct Tier {
    /// By request id.
    demands: BTreeMap<i64, Demand>,
    /// The demands that want each host, since a master may make one for each of thousands of tasks.
    by_host: HashMap<PlaceId, Vec<i64>>,
    /// The demands that had no host to hope for when they last changed.
    homeless: BTreeSet<i64>,
    /// The sum and the number of the containers that it wants.
    pub wanted: (Resource, u64),
    /// No demand is smaller.
    smallest_mb: Option<u64>,
    waiting_since: Option<Instant>,
    /// The last deadline that the scheduler was told of.
    announced: Option<Instant>,
}

/// A node that a demand would take.
#[derive(Clone, Copy)]
pub struct Placement {
    pub ask: AskKey,
    pub node: NodeKey,
    pub size: Resource,
    locality: Locality,
}

/// A request id, and where it is served.
type Match = (i64, NodeKey, Locality);

impl Tier {
    pub fn is_met(&self) -> bool {
        self.demands.is_empty()
    }

    pub fn has_homeless(&self) -> bool {
        !self.homeless.is_empty()
    }

    pub fn first(&self) -> Option<&Demand> {
        self.demands.values().next()
    }

    pub fn wants_host(&self, host: PlaceId) -> bool {
        self.by_host.contains_key(&host)
    }

    /// The nodes that some demand names.
    pub fn near_nodes(&self, nodes: &Nodes) -> impl Iterator<Item = NodeKey> {
        self.by_host.keys().flat_map(|host| nodes.on_host(*host))
    }

    /// Call [`Self::tidy`] once all of a demand's asks are in.
    pub fn update(&mut self, ask: &Ask, policy: &Policy) {
        let (id, demand) = (ask.key.request_id, self.demands.entry(ask.key.request_id).or_default());
        if let Place::Host(name) = &ask.place {
            let host = PlaceId::of(name);
            match (demand.wants_host(host), ask.count > 0) {
                (true, false) => unlist(&mut self.by_host, host, id),
                (false, true) => self.by_host.entry(host).or_default().push(id),
                _ => {}
            }
        }
        recount(&mut self.wanted, demand, |demand| demand.update(ask, policy));
    }

    /// Drops a demand that is met, or notes what has changed in one that is not.
    pub fn tidy(&mut self, id: i64, nodes: &Nodes) {
        let Some(demand) = self.demands.get(&id) else { return };
        self.homeless.remove(&id);
        if demand.is_met() {
            demand.hosts().for_each(|host| unlist(&mut self.by_host, host, id));
            self.demands.remove(&id);
        } else {
            self.smallest_mb = Some(demand.size.memory_mb.min(self.smallest_mb.unwrap_or(u64::MAX)));
            self.homeless.extend((!demand.hopes_for_host(nodes)).then_some(id));
        }
    }

    /// The nearest placement that any demand has. If one is passed up, `on_wait` is told when to ask again.
    pub fn choose(
        &mut self,
        priority: i32,
        offer: &Offer,
        admits: Admits,
        on_wait: &mut impl FnMut(Instant),
    ) -> Option<Placement> {
        let smallest = Some(Resource::new(self.smallest_mb?, 1)).filter(|size| size.fits_in(offer.room))?;
        offer.offered.least_loaded(smallest.memory_mb, |key| admits(&offer.nodes[key], smallest))?;
        let found = self.on_host(smallest, offer, admits).map_or_else(|| self.further_off(offer, admits), Ok);
        match found {
            Ok((request_id, node, locality)) => {
                let (ask, size) = (AskKey { priority, request_id }, self.demands[&request_id].size);
                return Some(Placement { ask, node, size, locality });
            }
            // An earlier look that is still to come will tell of this one.
            Err(Some(deadline)) if self.announced.is_none_or(|look| look <= offer.now || deadline < look) => {
                on_wait(*self.announced.insert(deadline));
            }
            Err(_) => {}
        }
        None
    }

    pub fn take(&mut self, placement: Placement, nodes: &Nodes) {
        let (id, node) = (placement.ask.request_id, &nodes[placement.node]);
        let demand = self.demands.get_mut(&id).expect("a placement comes from a demand");
        recount(&mut self.wanted, demand, |demand| demand.take(node));
        if !demand.wants_host(node.host_id) {
            unlist(&mut self.by_host, node.host_id, id);
        }
        if placement.locality == Locality::Host {
            self.waiting_since = None;
        }
    }

    /// Starts from the demands or from the nodes, whichever are fewer.
    fn on_host(&self, smallest: Resource, offer: &Offer, admits: Admits) -> Option<Match> {
        if self.demands.len() < offer.offered.count(smallest.memory_mb) {
            let found = |(id, demand): (&i64, &Demand)| Some((*id, demand.best_node(Locality::Host, offer, admits)?));
            return self.demands.iter().find_map(found).map(|(id, node)| (id, node, Locality::Host));
        }
        let wanting = |key: NodeKey| {
            let fits = |size: Resource| size.fits_in(offer.room) && admits(&offer.nodes[key], size);
            self.by_host.get(&offer.nodes[key].host_id)?.iter().copied().find(|id| fits(self.demands[id].size))
        };
        let node = offer.offered.least_loaded(smallest.memory_mb, |key| wanting(key).is_some())?;
        Some((wanting(node)?, node, Locality::Host))
    }

    /// A rack or any node, for a demand that has waited long enough. The error is when one next will have.
    fn further_off(&mut self, offer: &Offer, admits: Admits) -> Result<Match, Option<Instant>> {
        let since = self.waiting_since.unwrap_or(offer.now);
        let has_hope = self.homeless.len() < self.demands.len();
        let mut next = Some(since + offer.policy.host_delay).filter(|deadline| has_hope && offer.now < *deadline);
        let are_patient = next.is_some();
        for locality in [Locality::Rack, Locality::Anywhere] {
            let ids: &mut dyn Iterator<Item = &i64> =
                if are_patient { &mut self.homeless.iter() } else { &mut self.demands.keys() };
            for (id, demand) in ids.map(|id| (*id, &self.demands[id])) {
                let Some(node) = demand.best_node(locality, offer, admits) else { continue };
                match since + demand.delay(locality, offer) {
                    deadline if deadline <= offer.now => return Ok((id, node, locality)),
                    deadline => next = Some(next.map_or(deadline, |next| next.min(deadline))),
                }
            }
        }
        self.waiting_since = self.waiting_since.or(next.and(Some(since)));
        Err(next)
    }
}

fn recount((sum, number): &mut (Resource, u64), demand: &mut Demand, change: impl FnOnce(&mut Demand)) {
    *sum -= demand.size.times(demand.count());
    *number -= demand.count();
    change(demand);
    *sum += demand.size.times(demand.count());
    *number += demand.count();
}

fn unlist(by_host: &mut HashMap<PlaceId, Vec<i64>>, host: PlaceId, id: i64) {
    if let Some(ids) = by_host.get_mut(&host) {
        ids.retain(|other| *other != id);
        if ids.is_empty() {
            by_host.remove(&host);
        }
    }
}

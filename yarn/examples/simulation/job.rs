//! A job's master. Half of them ask as Java's MapReduce does, with counts for hosts and racks, and half with a request
//! for each map.

use std::collections::BTreeSet;
use std::time::Instant;

use foldhash::HashMap;
use tusk_protocol::yarn::{ApplicationId, Ask, AskKey, AttemptId, ContainerId, ContainerRequest, Place, Resource};

const NODES_IN_RACK: usize = 40;
const PRIORITY: i32 = 20;

pub struct Job {
    pub id: AttemptId,
    /// Since when it has had no map running.
    pub idle_since: Option<Instant>,
    size: Resource,
    asks_by_count: bool,
    /// The nodes that have each map's block.
    replicas: Vec<[usize; 3]>,
    pending: BTreeSet<usize>,
    /// The pending maps of each node, and their number in each rack.
    by_node: HashMap<usize, Vec<usize>>,
    by_rack: HashMap<usize, u32>,
    running: HashMap<ContainerId, usize>,
}

pub fn host(node: usize) -> String {
    format!("node{node}.example")
}

pub fn rack(node: usize) -> String {
    format!("/rack{}", node / NODES_IN_RACK)
}

impl Job {
    /// It has from 1 to 250 maps for each of the `nodes_per_job`.
    pub fn new(index: usize, nodes: usize, nodes_per_job: usize, random: &mut fastrand::Rng) -> Self {
        let maps = nodes_per_job.max(1) * random.usize(1..=250);
        let mut block = |_| {
            let (first, second) = (random.usize(..nodes), random.usize(1..nodes - 1));
            [first, (first + second) % nodes, (first + second + 1) % nodes]
        };
        let replicas = (0..maps).map(&mut block).collect();
        let (idle_since, pending, by_node, by_rack, running) = Default::default();
        let id = AttemptId { application: ApplicationId { cluster_timestamp: 1, number: index as u32 }, number: 1 };
        let (size, asks_by_count) = (Resource::new([1024, 1536, 2048, 4096][random.usize(..4)], 1), random.bool());
        Self { id, idle_since, size, asks_by_count, replicas, pending, by_node, by_rack, running }
    }

    pub fn first_asks(&mut self) -> Vec<Ask> {
        (0..self.replicas.len()).flat_map(|map| self.set_pending(map, true)).collect()
    }

    /// Gives a container a map. Returns whether that is local, and the asks that follow.
    pub fn assign(&mut self, container: ContainerId, request_id: i64, node: usize) -> (bool, Vec<Ask>) {
        let local = self.by_node.get(&node).and_then(|maps| maps.first());
        let map = match self.asks_by_count {
            true => *local.or(self.pending.first()).expect("it gets no more than it asks for"),
            false => request_id as usize,
        };
        self.running.insert(container, map);
        (self.replicas[map].contains(&node), self.set_pending(map, false))
    }

    pub fn end(&mut self, container: ContainerId, now: Instant) -> usize {
        let map = self.running.remove(&container).expect("no master is preempted");
        self.idle_since = self.running.is_empty().then_some(now);
        map
    }

    pub fn lose(&mut self, container: ContainerId, now: Instant) -> Vec<Ask> {
        let map = self.end(container, now);
        self.set_pending(map, true)
    }

    pub fn is_done(&self) -> bool {
        self.pending.is_empty() && self.running.is_empty()
    }

    /// Returns the asks that tell the scheduler so.
    fn set_pending(&mut self, map: usize, is_pending: bool) -> Vec<Ask> {
        let nodes = self.replicas[map];
        assert!(if is_pending { self.pending.insert(map) } else { self.pending.remove(&map) }, "a map runs twice");
        if !self.asks_by_count {
            let request = || ContainerRequest {
                priority: PRIORITY,
                size: self.size,
                hosts: nodes.map(host).into(),
                racks: nodes.map(rack).into(),
            };
            return if is_pending { request().asks(map as i64) } else { Vec::new() };
        }
        let mut counts = Vec::new();
        for node in nodes {
            let (maps, in_rack) =
                (self.by_node.entry(node).or_default(), self.by_rack.entry(node / NODES_IN_RACK).or_default());
            if is_pending {
                maps.push(map)
            } else {
                maps.retain(|other| *other != map)
            }
            *in_rack = if is_pending { *in_rack + 1 } else { *in_rack - 1 };
            counts.extend([(Place::Host(host(node)), maps.len() as u32), (Place::Rack(rack(node)), *in_rack)]);
        }
        counts.push((Place::Anywhere, self.pending.len() as u32));
        let key = AskKey { priority: PRIORITY, request_id: -1 };
        counts
            .into_iter()
            .map(|(place, count)| Ask { key, place, size: self.size, count, relax_locality: true })
            .collect()
    }
}

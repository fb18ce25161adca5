//! The real state, with simulated DataNodes and a simulated clock.

mod failover;
mod faults;
mod scale;

use std::collections::{BTreeMap, BTreeSet};
use std::net::{Ipv4Addr, SocketAddr};

use tusk_protocol::Block;

use super::*;
use crate::namespace::operations::{AddBlock, Attribute, Complete, OpenRange, SetAttribute};
use crate::namespace::tests::{START, create, edit, empty, path, writer};
use crate::namespace::{Edit, Operation, Timestamp};
use crate::safe_mode;
use crate::state::State;

const POLICY: Policy = Policy {
    stale_after: Duration::from_secs(30),
    dead_after: Duration::from_secs(630),
    command_timeout: Duration::from_secs(300),
    recovery_timeout: Duration::from_secs(9),
    min_replicas: 1,
    default_replicas: 3,
};
const SAFE_MODE: safe_mode::Policy =
    safe_mode::Policy { threshold: 0.999, min_nodes: 0, extension: Duration::from_secs(30) };
const CAPACITY: u64 = 1 << 20;
const BLOCK_BYTES: u64 = 999;

struct Cluster {
    state: State,
    nodes: Vec<FakeNode>,
    started: Instant,
    now: Instant,
    random: fastrand::Rng,
    copies_made: usize,
}

struct FakeNode {
    contact: Contact,
    rack: String,
    disk: BTreeMap<BlockId, Replica>,
    /// The blocks whose bytes are wrong here, which the node finds out when it next copies one.
    rotten: BTreeSet<BlockId>,
    session: Option<Session>,
    is_up: bool,
    is_excluded: bool,
}

impl Cluster {
    /// Node `n` stands in rack `n % rack_count`.
    fn new(node_count: usize, rack_count: usize, seed: u64) -> Self {
        let now = Instant::now();
        let (state, random) = (State::new(empty(), POLICY, SAFE_MODE, seed, now), fastrand::Rng::with_seed(seed));
        let mut cluster = Self { state, nodes: Vec::new(), started: now, now, random, copies_made: 0 };
        cluster.restart_namenode();
        (0..node_count).for_each(|number| cluster.add_node(number % rack_count));
        cluster.run(1);
        cluster
    }

    fn add_node(&mut self, rack: usize) {
        let number = self.nodes.len();
        let transfer_address = SocketAddr::new(Ipv4Addr::from_bits(0x0a00_0000 + number as u32).into(), 9866);
        let contact =
            Contact { uuid: number.to_string(), host_name: String::new(), transfer_address, http_port: 0, ipc_port: 0 };
        let (disk, rotten) = Default::default();
        self.nodes.push(FakeNode {
            contact,
            rack: format!("/r{rack}"),
            disk,
            rotten,
            session: None,
            is_up: true,
            is_excluded: false,
        });
    }

    fn restart_namenode(&mut self) {
        self.state = State::new(self.state.namespace.clone(), POLICY, SAFE_MODE, self.random.u64(..), self.now);
        self.apply(OpenRange);
        self.state.take_office(1);
    }

    fn apply(&mut self, operation: impl Into<Operation>) {
        let time = Timestamp(START.0 + (self.now - self.started).as_millis() as u64);
        self.state.apply(&Edit { time, ..edit(operation) }, self.now).unwrap();
        self.state.settle(self.now);
    }

    /// Leaves a file open, with one block that the nodes of its pipeline have finalized.
    fn begin(&mut self, name: &str, replication: u16, from: usize) -> Block {
        self.apply(create(name, replication));
        let writer_ip = Some(self.nodes[from].contact.transfer_address.ip());
        let wish = Wish { count: replication.into(), len_bytes: BLOCK_BYTES, writer: writer_ip, ..Wish::default() };
        let chosen = self.state.blocks.nodes.choose(&wish, &mut self.random);
        let pipeline: Vec<_> = chosen.into_iter().map(|id| self.number(id)).collect();
        self.apply(AddBlock {
            writer: writer(name),
            previous: None,
            pipeline: pipeline.iter().map(usize::to_string).collect(),
        });
        let block = Block {
            len_bytes: BLOCK_BYTES,
            ..self.state.namespace.tree().at(&path(name)).unwrap().last_block().unwrap().block()
        };
        pipeline.into_iter().for_each(|node| self.store(node, block, ReplicaState::Finalized));
        block
    }

    fn put(&mut self, name: &str, replication: u16, from: usize) -> Block {
        let block = self.begin(name, replication, from);
        self.apply(Complete { writer: writer(name), last: Some(block) });
        block
    }

    fn set_replication(&mut self, name: &str, count: u16) {
        self.apply(SetAttribute { path: path(name), attribute: Attribute::Replication(count) });
    }

    fn exclude(&mut self, node: usize) {
        self.nodes[node].is_excluded = true;
        self.state
            .blocks
            .refresh_nodes(|_| true, |contact| self.nodes[contact.uuid.parse::<usize>().unwrap()].is_excluded);
    }

    /// Changes a node's disk, and reports it.
    fn store(&mut self, node: usize, block: Block, state: ReplicaState) {
        let (replica, fake) = (Replica { block, state }, &mut self.nodes[node]);
        fake.disk.insert(block.id, replica);
        if state == ReplicaState::Gone {
            fake.disk.remove(&block.id);
            fake.rotten.remove(&block.id);
        }
        self.send(node, Report { replicas: &[replica], ..Report::default() });
    }

    fn send(&mut self, node: usize, report: Report) {
        let Some(session) = self.nodes[node].session else { return };
        if self.state.blocks.report(&self.state.namespace, session, report, self.now).is_err() {
            self.nodes[node].session = None;
        }
        self.state.settle(self.now);
    }

    fn register(&mut self, node: usize) {
        let FakeNode { contact, rack, is_excluded, .. } = &self.nodes[node];
        let session =
            self.state.blocks.register(contact.clone(), rack.as_str().into(), self.usage(node), *is_excluded, self.now);
        self.nodes[node].session = Some(session.unwrap());
    }

    fn send_full_report(&mut self, node: usize) {
        let replicas: Vec<_> = self.nodes[node].disk.values().copied().collect();
        self.send(node, Report { replicas: &replicas, starts_full: true, ends_full: true });
    }

    fn usage(&self, node: usize) -> Usage {
        let used_bytes = self.nodes[node].disk.len() as u64 * BLOCK_BYTES;
        Usage { capacity_bytes: CAPACITY, used_bytes, remaining_bytes: CAPACITY - used_bytes, transfers: 0 }
    }

    /// Lets so many heartbeats pass, ten seconds apart.
    fn run(&mut self, beats: usize) {
        for _ in 0..beats {
            self.now += Duration::from_secs(10);
            for node in 0..self.nodes.len() {
                self.beat(node);
            }
            self.think();
            for node in 0..self.nodes.len() {
                let commands = self.take_commands(node);
                self.obey(node, commands);
            }
        }
    }

    fn run_until_silent_nodes_are_dead(&mut self) {
        self.run(POLICY.dead_after.as_secs() as usize / 10 + 1);
    }

    fn beat(&mut self, node: usize) {
        let (usage, FakeNode { session, is_up, .. }) = (self.usage(node), &self.nodes[node]);
        if *is_up && session.is_none_or(|session| self.state.blocks.heartbeat(session, usage, self.now).is_err()) {
            self.register(node);
            self.send_full_report(node);
        }
    }

    /// The NameNode's own share of a heartbeat's time.
    fn think(&mut self) {
        self.state.blocks.tick(self.state.namespace.tree(), self.now);
        self.state.settle(self.now);
        while self.state.has_chores() {
            self.state.do_chores(self.now);
            self.state.settle(self.now);
        }
        self.state.blocks.take_woken();
    }

    fn take_commands(&mut self, node: usize) -> Commands {
        let session = self.nodes[node].session.filter(|_| self.nodes[node].is_up);
        session
            .and_then(|session| self.state.blocks.take_commands(self.state.namespace.tree(), session).ok())
            .unwrap_or_default()
    }

    fn obey(&mut self, node: usize, commands: Commands) {
        for (id, gen_stamp) in commands.deletes {
            let held = self.nodes[node].disk.get(&id).map_or(Block { id, ..Block::default() }, |replica| replica.block);
            if held.gen_stamp <= gen_stamp {
                self.store(node, held, ReplicaState::Gone);
            }
        }
        for (block, target) in commands.copies {
            let target = self.number(target);
            if self.nodes[node].rotten.contains(&block.id) {
                self.store(node, block, ReplicaState::Corrupt);
            }
            if self.nodes[target].is_up && self.holders(block).contains(&node) {
                self.copies_made += 1;
                if let Some(replaced) = self.nodes[target].disk.get(&block.id) {
                    self.store(target, replaced.block, ReplicaState::Gone);
                }
                self.store(target, block, ReplicaState::Finalized);
            } else {
                self.state.blocks.copy_failed(self.state.namespace.tree(), block.id, &target.to_string(), self.now);
            }
        }
    }

    fn number(&self, id: NodeId) -> usize {
        self.state.blocks.nodes[id].contact.uuid.parse().unwrap()
    }

    fn view(&self, node: usize) -> &Node {
        self.state.blocks.nodes.by_uuid(&node.to_string()).unwrap()
    }

    /// The nodes that truly have a sound replica, up or down.
    fn holders(&self, block: Block) -> Vec<usize> {
        let is_holder = |fake: &FakeNode| {
            fake.disk.get(&block.id) == Some(&Replica { block, state: ReplicaState::Finalized })
                && !fake.rotten.contains(&block.id)
        };
        (0..self.nodes.len()).filter(|&node| is_holder(&self.nodes[node])).collect()
    }

    /// The racks of each block's replicas, on the nodes that are up.
    fn placement(&self) -> BTreeMap<BlockId, Vec<&str>> {
        let mut racks = BTreeMap::<_, Vec<_>>::new();
        for fake in self.nodes.iter().filter(|fake| fake.is_up) {
            fake.disk.keys().for_each(|&block| racks.entry(block).or_default().push(fake.rack.as_str()));
        }
        racks
    }

    #[track_caller]
    fn assert_three_replicas_on_several_racks(&self, block_count: usize) {
        let placement = self.placement();
        assert_eq!(placement.len(), block_count);
        for (block, racks) in placement {
            assert!(racks.len() == 3 && racks.iter().any(|rack| *rack != racks[0]), "{block} is on {racks:?}");
        }
        assert_eq!(self.state.blocks.unhealthy_count(), 0);
    }
}

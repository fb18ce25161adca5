//! What is known about each DataNode, and about the racks that they stand in.

use std::collections::{BTreeMap, VecDeque};
use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU16;
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::time::Instant;

use foldhash::{HashMap, HashSet};
use tusk_protocol::BlockId;

use super::healing::{Load, PRIORITIES};
use super::{Commands, Replica};
use crate::namespace::BlockSlot;
use crate::refusal::Refusal;

/// Every node that has registered since this NameNode started.
#[derive(Default)]
pub struct Nodes {
    all: Vec<Node>,
    by_uuid: HashMap<String, NodeId>,
    /// What follows covers only the nodes that are live and in service.
    serving: Vec<NodeId>,
    serving_by_ip: HashMap<IpAddr, Vec<NodeId>>,
    serving_by_rack: BTreeMap<Arc<str>, Vec<NodeId>>,
    /// By node: a number for its rack.
    serving_racks: Vec<Option<u16>>,
}

/// Two bytes, since there is one per replica.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(NonZeroU16);

/// One registration of one node. The node's id is in its lowest bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Session(pub u64);

pub struct Node {
    pub id: NodeId,
    pub contact: Contact,
    pub rack: Arc<str>,
    pub usage: Usage,
    pub duty: Duty,
    pub liveness: Liveness,
    pub last_heard: Instant,
    pub last_full_report: Option<Instant>,
    /// Good or not.
    pub replica_count: usize,
    /// Of its good replicas. Unlike its usage, this does not lag by a heartbeat.
    pub stored_bytes: u64,
    /// None when it must register again.
    pub(super) session: Option<Session>,
    /// Whether the connection that it waits for commands on is open.
    pub is_connected: bool,
    pub(super) listing: Listing,
    /// Whether it has finished a full report in this session.
    pub(super) has_reported: bool,
    /// While a full report is judged: the replicas that it has been heard to have since that report began.
    pub(super) confirmed: Option<HashSet<BlockSlot>>,
    /// Replicas with an id or a stamp that this namespace never issued.
    pub(super) foreign: HashMap<BlockId, Replica>,
    pub(super) commands: Commands,
    /// The blocks that it is to send copies of, the most endangered first.
    pub(super) backlog: [VecDeque<BlockSlot>; PRIORITIES],
    pub(super) sending: Load,
    pub(super) receiving: Load,
}

/// How others reach a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contact {
    pub uuid: String,
    pub host_name: String,
    pub transfer_address: SocketAddr,
    pub http_port: u16,
    pub ipc_port: u16,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub capacity_bytes: u64,
    pub used_bytes: u64,
    pub remaining_bytes: u64,
    pub transfers: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    InService,
    /// It still serves, but its replicas do not count, so they are made again elsewhere.
    Decommissioning,
    Decommissioned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Liveness {
    Heard,
    Stale,
    Dead,
}

/// How far the replicas on record for a node are known to be the ones that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Listing {
    /// Its full report is yet to end.
    Awaited,
    /// The unconfirmed ones are gone, and the next survey drops them.
    Outdated,
    /// The running survey is dropping them.
    Sweeping,
    Exact,
}

impl Node {
    pub fn is_live(&self) -> bool {
        self.liveness != Liveness::Dead
    }

    /// Whether it is worth sending a client or a command to.
    pub fn is_responsive(&self) -> bool {
        self.liveness == Liveness::Heard && self.is_connected
    }

    pub(super) fn is_serving(&self) -> bool {
        self.is_live() && self.duty == Duty::InService
    }

    /// Whether its replicas are certain enough to justify deleting another.
    pub(super) fn is_dependable(&self) -> bool {
        self.is_responsive() && self.duty == Duty::InService && self.listing == Listing::Exact
    }

    pub(super) fn confirm(&mut self, slot: BlockSlot) {
        if let Some(confirmed) = &mut self.confirmed {
            confirmed.insert(slot);
        }
    }
}

impl Nodes {
    pub fn iter(&self) -> impl Iterator<Item = &Node> {
        self.all.iter()
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (1..=self.all.len() as u16).filter_map(NonZeroU16::new).map(NodeId)
    }

    pub fn by_uuid(&self, uuid: &str) -> Option<&Node> {
        self.by_uuid.get(uuid).map(|&id| &self[id])
    }

    pub fn live_ids(&self, uuids: &[String]) -> impl Iterator<Item = NodeId> {
        uuids.iter().filter_map(|uuid| self.by_uuid(uuid)).filter(|node| node.is_live()).map(|node| node.id)
    }

    pub fn of_session(&self, session: Session) -> Result<NodeId, Refusal> {
        let node = usize::from(session.0 as u16).checked_sub(1).and_then(|index| self.all.get(index));
        node.filter(|node| node.session == Some(session)).map(|node| node.id).ok_or(Refusal::Unregistered)
    }

    pub fn live_count(&self) -> usize {
        self.iter().filter(|node| node.is_live()).count()
    }

    pub fn rack_count(&self) -> usize {
        self.serving_by_rack.len()
    }

    /// The fewest racks that a block's replicas should stand in.
    pub fn racks_needed(&self, wanted_replicas: usize) -> usize {
        wanted_replicas.min(self.rack_count()).min(2)
    }

    pub(super) fn racks_among(&self, nodes: &[NodeId]) -> usize {
        let is_first_of_rack = |at: usize| nodes[..at].iter().all(|&other| self[other].rack != self[nodes[at]].rack);
        (0..nodes.len()).filter(|&at| is_first_of_rack(at)).count()
    }

    pub(super) fn serving(&self) -> &[NodeId] {
        &self.serving
    }

    /// None unless the node is live and in service.
    pub(super) fn serving_rack(&self, id: NodeId) -> Option<u16> {
        *self.serving_racks.get(id.index())?
    }

    pub(super) fn serving_at(&self, ip: IpAddr) -> &[NodeId] {
        self.serving_by_ip.get(&ip).map_or(&[], Vec::as_slice)
    }

    pub(super) fn serving_in(&self, rack: &str) -> &[NodeId] {
        self.serving_by_rack.get(rack).map_or(&[], Vec::as_slice)
    }

    /// The node with this contact's uuid. A new one starts out dead.
    pub(super) fn enlist(&mut self, contact: Contact, rack: Arc<str>, now: Instant) -> Result<NodeId, Refusal> {
        if let Some(&id) = self.by_uuid.get(&contact.uuid) {
            (self[id].contact, self[id].rack) = (contact, rack);
            return Ok(id);
        }
        let number = u16::try_from(self.all.len() + 1).ok().and_then(NonZeroU16::new);
        let id = NodeId(number.ok_or(Refusal::TooManyNodes)?);
        self.by_uuid.insert(contact.uuid.clone(), id);
        self.all.push(Node {
            id,
            contact,
            rack,
            usage: Usage::default(),
            duty: Duty::InService,
            liveness: Liveness::Dead,
            last_heard: now,
            last_full_report: None,
            replica_count: 0,
            stored_bytes: 0,
            session: None,
            is_connected: false,
            listing: Listing::Awaited,
            has_reported: false,
            confirmed: None,
            foreign: HashMap::default(),
            commands: Commands::default(),
            backlog: Default::default(),
            sending: Load::default(),
            receiving: Load::default(),
        });
        Ok(id)
    }

    /// Call it when a node's address, rack or duty changes, or it dies or returns.
    pub(super) fn index_serving(&mut self) {
        self.serving = self.iter().filter(|node| node.is_serving()).map(|node| node.id).collect();
        self.serving_by_ip.clear();
        self.serving_by_rack.clear();
        for node in self.all.iter().filter(|node| node.is_serving()) {
            self.serving_by_ip.entry(node.contact.transfer_address.ip()).or_default().push(node.id);
            self.serving_by_rack.entry(node.rack.clone()).or_default().push(node.id);
        }
        self.serving_racks = vec![None; self.all.len()];
        for (members, number) in self.serving_by_rack.values().zip(0..=u16::MAX) {
            members.iter().for_each(|id| self.serving_racks[id.index()] = Some(number));
        }
    }
}

impl NodeId {
    pub fn index(self) -> usize {
        usize::from(self.0.get()) - 1
    }
}

impl Session {
    pub(super) fn new(node: NodeId, random: u64) -> Self {
        Self(random << u16::BITS | u64::from(node.0.get()))
    }
}

impl Index<NodeId> for Nodes {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.all[id.index()]
    }
}

impl IndexMut<NodeId> for Nodes {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.all[id.index()]
    }
}

//! The block manager: which DataNode has which replica, and what to do about those that are missing or unwanted.
//!
//! It does no I/O and reads no clock. Events and the time go in; commands collect per node until they are taken.
//! Nothing here is stored: DataNodes report it again after a restart.

mod balance;
mod census;
mod commands;
mod decommission;
mod healing;
mod membership;
mod nodes;
mod office;
mod placement;
mod recovery;
mod replicas;
mod reports;
mod survey;
mod trimming;

#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

pub use census::Census;
pub use commands::Commands;
use foldhash::HashMap;
pub use nodes::{Contact, Duty, Liveness, Node, NodeId, Nodes, Session, Usage};
pub use placement::{Site, Wish};
pub use replicas::{Replica, ReplicaState};
pub use reports::{Confirmation, Report};
use tusk_protocol::{BlockId, GenStamp};

use self::healing::Arrival;
use self::office::EarlyReport;
use self::recovery::Attempt;
use self::replicas::ReplicaMap;
use self::survey::Surveys;
use crate::namespace::{BlockEvent, BlockSlot, Tree};

pub struct BlockManager {
    policy: Policy,
    /// Set while this NameNode leads.
    term: Option<u64>,
    restraint: Restraint,
    nodes: Nodes,
    replicas: ReplicaMap,
    /// Replicas that are on their way.
    arrivals: HashMap<BlockSlot, Vec<Arrival>>,
    /// Nodes that may be able to start a copy.
    ready_sources: Vec<NodeId>,
    /// Nodes whose next copy waits for a busy target.
    blocked_sources: VecDeque<NodeId>,
    recoveries: HashMap<BlockId, Attempt>,
    surveys: Surveys,
    /// Nodes that have news for their open call for commands.
    woken: Vec<NodeId>,
    /// Whether some node came back with replicas that this namespace never issued.
    is_behind_its_nodes: bool,
    /// The same, for replicas newer than all that it did issue. That counts only while this NameNode leads.
    is_overtaken: bool,
    early_reports: BTreeSet<EarlyReport>,
    last_tick: Instant,
    random: fastrand::Rng,
}

#[derive(Clone, Debug)]
pub struct Policy {
    /// A node that is silent for this long is avoided.
    pub stale_after: Duration,
    /// A node that is silent for this long no longer counts as holding anything.
    pub dead_after: Duration,
    /// A copy or a delete that takes longer is taken for lost.
    pub command_timeout: Duration,
    /// The time that a block's first recovery gets. Each later one gets twice as much.
    pub recovery_timeout: Duration,
    pub min_replicas: usize,
    pub default_replicas: usize,
}

/// What the block manager must leave undone for now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restraint {
    /// In safe mode, and on a follower: nothing is copied or deleted.
    Frozen,
    /// Nodes may still be coming back after a start, so a missing replica is no reason to copy yet.
    NoCopies,
    Free,
}

impl BlockManager {
    pub fn new(policy: Policy, tree: &Tree, seed: u64, now: Instant) -> Self {
        Self {
            policy,
            term: None,
            restraint: Restraint::Frozen,
            nodes: Nodes::default(),
            replicas: ReplicaMap::unreported(tree),
            arrivals: HashMap::default(),
            ready_sources: Vec::new(),
            blocked_sources: VecDeque::new(),
            recoveries: HashMap::default(),
            surveys: Surveys::new(now),
            woken: Vec::new(),
            is_behind_its_nodes: false,
            is_overtaken: false,
            early_reports: BTreeSet::new(),
            last_tick: now,
            random: fastrand::Rng::with_seed(seed),
        }
    }

    pub fn nodes(&self) -> &Nodes {
        &self.nodes
    }

    pub fn restrain(&mut self, restraint: Restraint) {
        let restraint = if self.term.is_some() { restraint } else { Restraint::Frozen };
        if std::mem::replace(&mut self.restraint, restraint) != restraint {
            self.surveys.request();
            self.woken.extend(self.nodes.iter().map(|node| node.id));
        }
    }

    /// Follows the namespace. Each edit's events must come here before the next edit is applied.
    pub fn follow(&mut self, tree: &Tree, event: BlockEvent, now: Instant) {
        match event {
            BlockEvent::Reopened { slot, was } => {
                self.cancel_arrivals(slot, |_| true);
                self.replicas.reopen(&mut self.nodes, slot, was);
            }
            BlockEvent::Completed { slot, pipeline } => {
                let block = tree.block_at(slot).expect("a block outlives the edit that completes it").block();
                self.recoveries.remove(&block.id);
                self.replicas.complete(&mut self.nodes, slot, block);
                self.expect_from_pipeline(slot, &pipeline, now);
                self.review(tree, slot, now);
            }
            BlockEvent::RecoveryDue(slot) if self.term.is_some() => self.start_recovery(tree, slot, now),
            BlockEvent::RecoveryDue(_) => {}
            BlockEvent::ReplicationChanged(slot) => self.review(tree, slot, now),
            BlockEvent::Released { slot, block, pipeline } => {
                self.recoveries.remove(&block.id);
                self.cancel_arrivals(slot, |_| true);
                let mut holders = self.replicas.release(&mut self.nodes, slot, block);
                holders.extend(self.nodes.live_ids(&pipeline));
                holders.sort_unstable();
                holders.dedup();
                holders.into_iter().for_each(|node| self.order_delete(node, block.id, GenStamp(u64::MAX)));
            }
        }
    }

    /// Acts on what has timed out. Call it about once per heartbeat.
    pub fn tick(&mut self, tree: &Tree, now: Instant) {
        self.notice_silence(now);
        self.expire_arrivals(tree, now);
        self.resume_sources();
        self.plan_surveys(now);
    }
}

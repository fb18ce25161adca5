//! Snapshots of the cluster, which the calls, the REST API, the pages and the metrics all read.

use std::ops::AddAssign;

use tusk_protocol::yarn::{ApplicationId, ApplicationReport, AttemptId, ContainerId, NodeId, NodeReport, Resource};

use super::{Shared, now};
pub use crate::queues::{Dialect, Order};

#[derive(Clone, Debug)]
pub struct ClusterView {
    pub started_ms: u64,
    pub dialect: Dialect,
    /// Of the live nodes.
    pub capacity: Resource,
    pub live_nodes: usize,
    pub lost_nodes: usize,
    /// Applications since the start.
    pub tally: Tally,
    /// Its load is the whole cluster's.
    pub root: QueueView,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub submitted: u64,
    /// Those whose master finished in good order, whatever became of their work.
    pub completed: u64,
    pub failed: u64,
    pub killed: u64,
    pub preempted_containers: u64,
}

/// A queue. Its figures include those of the queues below it.
#[derive(Clone, Debug)]
pub struct QueueView {
    /// Such as `root.research.night`.
    pub path: String,
    pub is_leaf: bool,
    pub is_stopped: bool,
    pub is_preemptable: bool,
    pub order: Order,
    pub weight: f64,
    pub minimum_mb: u64,
    /// What it gets when every queue is busy, as a part of the cluster from 0 to 1.
    pub guaranteed: f64,
    /// What it gets when the queues that have applications are busy, likewise.
    pub entitled: f64,
    /// The most that it may hold, likewise.
    pub maximum: f64,
    /// What it holds, likewise.
    pub used: f64,
    pub max_running: Option<usize>,
    pub load: Load,
    /// Applications whose master has not registered.
    pub pending_applications: usize,
    pub running_applications: usize,
    pub children: Vec<QueueView>,
}

/// What an application or a queue holds, and what it waits for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    pub held: Resource,
    pub containers: u64,
    pub wanted: Resource,
    pub wanted_containers: u64,
}

#[derive(Clone, Debug)]
pub struct ApplicationView {
    /// Its `queue` is a path.
    pub report: ApplicationReport,
    pub load: Load,
    /// Its parts of the cluster's memory and of its queue's guarantee, where 1 is all of it.
    pub cluster_share: f64,
    pub queue_share: f64,
    /// MB-seconds and core-seconds, of all its containers so far.
    pub spent: Resource,
    /// The same, of those that were preempted.
    pub wasted: Resource,
    pub preempted_containers: u64,
    /// The container of each attempt's master, oldest first.
    pub masters: Vec<ContainerView>,
}

#[derive(Clone, Debug)]
pub struct ContainerView {
    pub id: ContainerId,
    pub node: NodeId,
    /// `HOST:PORT` of its NodeManager, which serves its logs.
    pub http_address: String,
    pub size: Resource,
    pub priority: i32,
    pub started_ms: u64,
    /// Zero while it runs.
    pub finished_ms: u64,
    /// Why it failed, if it did.
    pub diagnostics: String,
}

#[derive(Clone, Debug)]
pub struct NodeView {
    pub report: NodeReport,
    pub heard_ms: u64,
    pub build: String,
}

impl Shared {
    pub(super) fn cluster(&self) -> ClusterView {
        self.state.lock().cluster_view()
    }

    /// All that are remembered, oldest first.
    pub(super) fn applications(&self) -> Vec<ApplicationView> {
        self.state.lock().application_views(now()).collect()
    }

    pub(super) fn application(&self, id: ApplicationId) -> Option<ApplicationView> {
        self.state.lock().application_view(now(), id).ok()
    }

    /// An application's running containers.
    pub(super) fn containers(&self, id: ApplicationId) -> Vec<ContainerView> {
        self.state.lock().container_views(now(), id).collect()
    }

    /// Live and lost, in the order in which they first joined.
    pub(super) fn nodes(&self) -> Vec<NodeView> {
        self.state.lock().node_views().collect()
    }
}

impl QueueView {
    /// The last part of its path.
    pub fn name(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or_default()
    }

    /// This queue and all below it, each before its children.
    pub fn flatten(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::flatten)).collect()
    }
}

impl ClusterView {
    /// A part of the cluster's memory and cores.
    pub fn part(&self, part: f64) -> Resource {
        let of = |whole: u64| (whole as f64 * part).round() as u64;
        Resource::new(of(self.capacity.memory_mb), of(self.capacity.vcores))
    }
}

impl ApplicationView {
    /// Those that had a master, and the latest.
    pub fn attempts(&self) -> impl Iterator<Item = AttemptId> {
        let latest = self.report.attempt.filter(|id| self.master_of(*id).is_none());
        self.masters.iter().map(|master| master.id.attempt).chain(latest)
    }

    pub fn master_of(&self, attempt: AttemptId) -> Option<&ContainerView> {
        self.masters.iter().find(|master| master.id.attempt == attempt)
    }
}

impl ContainerView {
    pub fn log_url(&self) -> String {
        format!("http://{}/ws/v1/node/containers/{}/logs", self.http_address, self.id)
    }
}

impl AddAssign for Load {
    fn add_assign(&mut self, other: Self) {
        self.held += other.held;
        self.containers += other.containers;
        self.wanted += other.wanted;
        self.wanted_containers += other.wanted_containers;
    }
}

/// `part / whole`, where nothing of nothing is zero.
pub fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

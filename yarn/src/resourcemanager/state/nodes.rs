//! Nodes joining, reporting and getting lost.

use std::collections::BTreeMap;
use std::time::Instant;

use tokio::sync::watch;
use tusk_protocol::yarn::{AskKey, ContainerId, ContainerStatus, NodeReport, Resource, exit_status};

use super::{Now, Signal, State};
use crate::error::Refusal;
use crate::resourcemanager::overview::NodeView;
use crate::scheduler::{Allocation, NodeKey, is_master};
use crate::tracker::{Orders, Session, Status};

pub struct NodeDetails {
    pub rack: String,
    pub capacity: Resource,
    pub http_address: String,
    pub build: String,
}

pub(super) struct NodeLink {
    pub session: Session,
    pub details: NodeDetails,
    /// Containers that the node has not yet reported, each with the time at which it is taken back.
    pub unstarted: BTreeMap<ContainerId, Instant>,
    /// Raised when there may be orders.
    pub signal: Signal,
    heard_ms: u64,
    lost_at: Instant,
}

impl State {
    /// Admits a node. The containers that it still runs go on, and any others that it had are lost.
    pub fn register_node(&mut self, now: Now, status: &Status, details: NodeDetails) -> Result<Orders, Refusal> {
        let running = status.running.iter().map(|container| (container.id, container.size));
        let held = running.chain(status.ended.iter().map(|ended| (ended.id, Resource::default())));
        let survivors: Vec<_> = match self.scheduler.nodes().find(&status.node) {
            None => held.filter(|(id, _)| self.predates_restart(*id)).collect(),
            Some(known) => {
                let survivors = held.filter(|(id, _)| self.release(now, *id).is_some()).collect();
                self.lose_node(now, known, "restarted");
                survivors
            }
        };
        let node = self.scheduler.add_node(status.node.clone(), details.rack.clone(), details.capacity);
        let (unstarted, signal, heard_ms) = Default::default();
        self.links.insert(
            node,
            NodeLink { session: status.session, details, unstarted, signal, heard_ms, lost_at: now.instant },
        );
        for (id, size) in survivors {
            self.scheduler.occupy(Allocation { id, node, size, ask: AskKey::default(), since: now.instant });
        }
        self.expire_masters(now);
        self.heartbeat(now, status)?;
        self.orders(status)
    }

    /// Takes in what a node reports. Returns what to wait on for its next orders.
    pub fn heartbeat(&mut self, now: Now, status: &Status) -> Result<watch::Receiver<()>, Refusal> {
        let (node, lost_at) = (self.live_node(status)?, now.instant + self.settings.node_expiry);
        let link = self.link(node);
        (link.heard_ms, link.lost_at) = (now.unix_ms, lost_at);
        status.running.iter().for_each(|container| _ = link.unstarted.remove(&container.id));
        status.ended.iter().for_each(|ended| self.end_container(now, ended.clone()));
        self.schedule(now);
        Ok(self.link(node).signal.subscribe())
    }

    /// What a node must do to hold what it should.
    pub fn orders(&self, status: &Status) -> Result<Orders, Refusal> {
        let unstarted = self.links[&self.live_node(status)?].unstarted.keys().copied();
        let running = status.running.iter().filter(|container| !container.is_stopping).map(|container| container.id);
        let applications = status.applications.iter().copied();
        Ok(Orders {
            start: unstarted.filter(|id| is_master(*id)).filter_map(|id| self.master_launch(id)).collect(),
            stop: running.filter(|id| self.scheduler.allocation(*id).is_none()).map(Into::into).collect(),
            clean_up: applications.filter(|id| !self.attempts.contains_key(id)).map(Into::into).collect(),
        })
    }

    /// A node whose connection has ended is most likely dead, so it gets only a short time to call again.
    pub fn node_hung_up(&mut self, now: Now, status: &Status) {
        if let Ok(node) = self.live_node(status) {
            let deadline = now.instant + self.settings.rejoin_wait;
            let link = self.link(node);
            link.lost_at = link.lost_at.min(deadline);
        }
    }

    pub fn node_left(&mut self, now: Now, status: &Status) -> Result<(), Refusal> {
        self.heartbeat(now, status)?;
        self.lose_node(now, self.live_node(status)?, "was shut down");
        Ok(())
    }

    pub fn node_views(&self) -> impl Iterator<Item = NodeView> {
        self.scheduler.nodes().iter().map(|(key, _)| {
            let link = &self.links[&key];
            NodeView { report: self.node_report(key), heard_ms: link.heard_ms, build: link.details.build.clone() }
        })
    }

    fn node_report(&self, key: NodeKey) -> NodeReport {
        let node = &self.scheduler.nodes()[key];
        NodeReport {
            id: node.id.clone(),
            http_address: self.links[&key].details.http_address.clone(),
            rack: node.rack.clone(),
            capacity: node.capacity,
            used: node.used,
            containers: node.containers.len() as u32,
            is_live: node.is_live,
        }
    }

    pub fn runs_build(&self, build: &str) -> bool {
        let mut live = self.scheduler.nodes().iter().filter(|(_, node)| node.is_live).peekable();
        live.peek().is_some() && live.all(|(key, _)| self.links[&key].details.build == build)
    }

    pub(super) fn expire_nodes(&mut self, now: Now) {
        let (mut silent, mut unused) = (Vec::new(), Vec::new());
        for (key, link) in self.links.iter().filter(|(key, _)| self.scheduler.nodes()[**key].is_live) {
            silent.extend((link.lost_at <= now.instant).then_some(*key));
            unused.extend(link.unstarted.iter().filter(|(_, expiry)| **expiry <= now.instant).map(|(id, _)| *id));
        }
        for node in silent {
            tracing::warn!(node = %self.scheduler.nodes()[node].id, "a NodeManager has stopped answering");
            self.lose_node(now, node, "stopped answering");
        }
        unused.into_iter().for_each(|id| self.abort(now, id, "It was granted, but never started.".into()));
    }

    fn lose_node(&mut self, now: Now, key: NodeKey, cause: &str) {
        let node = &self.scheduler.nodes()[key];
        if node.is_live {
            let diagnostics = format!("Its NodeManager, {}, {cause}.", node.id);
            node.containers.clone().into_iter().for_each(|id| self.abort(now, id, diagnostics.clone()));
            self.scheduler.remove_node(key);
            self.node_lost(&self.node_report(key));
        }
    }

    fn abort(&mut self, now: Now, id: ContainerId, diagnostics: String) {
        self.end_container(now, ContainerStatus { id, exit_status: exit_status::ABORTED, diagnostics });
    }

    fn live_node(&self, Status { node, session, .. }: &Status) -> Result<NodeKey, Refusal> {
        let nodes = self.scheduler.nodes();
        let key = nodes.find(node).filter(|key| nodes[*key].is_live && self.links[key].session == *session);
        key.ok_or_else(|| Refusal::UnknownNode(node.clone()))
    }

    /// Whether an earlier run granted this container, and no node has claimed it since.
    fn predates_restart(&self, id: ContainerId) -> bool {
        let epoch = self.applications.get(&id.attempt.application).map_or(0, |application| application.record.epoch);
        id.epoch < epoch && self.scheduler.allocation(id).is_none()
    }
}

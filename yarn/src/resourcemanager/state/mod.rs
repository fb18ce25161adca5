//! All that the ResourceManager knows. It does no I/O and reads no clock.
//!
//! An application has an [`Attempt`] from its submission until it is over and its last master has ended. A container
//! exists for as long as the scheduler has it: a node is told to stop any other.

mod applications;
mod attempts;
mod masters;
mod nodes;
mod sharing;
mod views;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;
use std::time::Instant;

use foldhash::HashMap;
use tokio::sync::watch;
use tusk_protocol::yarn::{ApplicationId, Container, ContainerId, ContainerStatus};

use self::applications::Application;
pub use self::applications::{Ledger, Record};
use self::attempts::Attempt;
pub use self::masters::{Answer, Question};
pub use self::nodes::NodeDetails;
use self::nodes::NodeLink;
use super::overview::Tally;
use super::settings::Settings;
use crate::queues::Layout;
use crate::scheduler::{Allocation, NodeKey, Scheduler, is_master};
use crate::tokens::{Grant, Tokens};

/// The time, for deadlines and for reports.
#[derive(Clone, Copy)]
pub struct Now {
    pub instant: Instant,
    pub unix_ms: u64,
}

pub struct State {
    settings: Settings,
    tokens: Tokens,
    started: Now,
    /// Nodes cannot rejoin before this, however long the store took to read.
    recovered: Instant,
    scheduler: Scheduler,
    /// One for each of the scheduler's nodes, live or lost.
    links: HashMap<NodeKey, NodeLink>,
    applications: BTreeMap<ApplicationId, Application>,
    attempts: BTreeMap<ApplicationId, Attempt>,
    /// Applications with no attempt left, in the order in which they are forgotten.
    retired: VecDeque<ApplicationId>,
    unsaved: BTreeSet<ApplicationId>,
    last_number: u32,
    reviewed: Instant,
    tally: Tally,
}

/// Wakes the calls that are held for a change.
#[derive(Default)]
struct Signal(watch::Sender<()>);

impl State {
    pub fn new(started: Now, settings: Settings, layout: Layout, tokens: Tokens) -> Self {
        Self {
            settings,
            tokens,
            started,
            recovered: started.instant,
            scheduler: Scheduler::new(settings.policy, layout),
            links: HashMap::default(),
            applications: BTreeMap::new(),
            attempts: BTreeMap::new(),
            retired: VecDeque::new(),
            unsaved: BTreeSet::new(),
            last_number: 0,
            reviewed: started.instant,
            tally: Tally::default(),
        }
    }

    pub fn scheduler(&self) -> &Scheduler {
        &self.scheduler
    }

    /// Grants what can be granted: a master to its node, and any other container to its master.
    pub fn schedule(&mut self, now: Now) {
        self.scheduler.schedule(now.instant).into_iter().for_each(|allocation| self.granted(now, allocation));
    }

    /// Gives up on the nodes, containers and masters whose time has run out, and preempts for those who are owed.
    pub fn expire(&mut self, now: Now) {
        self.expire_nodes(now);
        self.expire_masters(now);
        self.review(now);
    }

    /// The applications that have changed, each with its record unless it has been forgotten.
    pub fn take_unsaved(&mut self) -> impl Iterator<Item = (ApplicationId, Option<Record>)> {
        let record = |id| self.applications.get(&id).map(|application| application.record.clone());
        mem::take(&mut self.unsaved).into_iter().map(move |id| (id, record(id)))
    }

    /// An allocation with the token that starts it.
    fn container(&self, Allocation { id, node, size, ask, .. }: Allocation) -> Container {
        let (link, node) = (&self.links[&node], self.scheduler.nodes()[node].id.clone());
        let user = self.applications[&id.attempt.application].record.report.user.clone();
        let token = self.tokens.for_container(Grant { id, user, size, session: link.session }, &node);
        Container { id, node, http_address: link.details.http_address.clone(), size, ask, token }
    }

    fn granted(&mut self, now: Now, allocation: Allocation) {
        let expiry = now.instant + self.settings.allocation_expiry;
        self.link(allocation.node).unstarted.insert(allocation.id, expiry);
        if is_master(allocation.id) { self.master_placed(now, allocation) } else { self.task_placed(allocation) }
    }

    /// Frees a container, and tells whoever needs to know. The end of one that is already free is no news.
    fn end_container(&mut self, now: Now, status: ContainerStatus) {
        if self.release(now, status.id).is_some() {
            self.announce_end(now, status);
        }
    }

    fn announce_end(&mut self, now: Now, status: ContainerStatus) {
        if is_master(status.id) { self.master_ended(now, &status) } else { self.task_ended(status) }
    }

    fn release(&mut self, now: Now, id: ContainerId) -> Option<Allocation> {
        self.scheduler.release(id).inspect(|allocation| self.released(now, allocation))
    }

    /// Charges for a container that the scheduler has let go. Its node then stops it if it still runs.
    fn released(&mut self, now: Now, allocation: &Allocation) {
        self.application(allocation.id.attempt.application).record.ledger.spent += allocation.cost(now.instant);
        let link = self.link(allocation.node);
        link.unstarted.remove(&allocation.id);
        link.signal.raise();
    }

    fn link(&mut self, node: NodeKey) -> &mut NodeLink {
        self.links.get_mut(&node).expect("every node has a link")
    }

    fn application(&mut self, id: ApplicationId) -> &mut Application {
        self.applications.get_mut(&id).expect("an application outlives its attempts")
    }

    /// Whether nodes that ran containers before this start may still be on their way back.
    fn is_settling(&self, now: Now) -> bool {
        now.instant < self.recovered + self.settings.rejoin_wait
    }
}

impl Signal {
    fn raise(&self) {
        self.0.send_replace(());
    }

    fn subscribe(&self) -> watch::Receiver<()> {
        self.0.subscribe()
    }
}

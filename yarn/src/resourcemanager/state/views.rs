//! Makes the snapshots of the overview.

use tusk_protocol::yarn::{ApplicationId, ApplicationState, AttemptId, Resource};

use super::{Now, State};
use crate::error::Refusal;
use crate::queues::{Amount, Dialect};
use crate::resourcemanager::overview::{ApplicationView, ClusterView, ContainerView, Load, QueueView, ratio};
use crate::scheduler::{Allocation, QueueKey, Queues};

impl State {
    pub fn cluster_view(&self) -> ClusterView {
        let (nodes, layout) = (self.scheduler.nodes(), self.scheduler.layout());
        ClusterView {
            started_ms: self.started.unix_ms,
            dialect: layout.dialect,
            capacity: nodes.totals().capacity,
            live_nodes: nodes.totals().nodes,
            lost_nodes: nodes.iter().count() - nodes.totals().nodes,
            tally: self.tally,
            root: self.queue_view(Queues::ROOT, 1.0, layout.preempts()),
        }
    }

    pub fn application_views(&self, now: Now) -> impl Iterator<Item = ApplicationView> {
        self.applications.keys().filter_map(move |id| self.application_view(now, *id).ok())
    }

    pub fn application_view(&self, now: Now, id: ApplicationId) -> Result<ApplicationView, Refusal> {
        let (report, queues) = (self.report(id)?, self.scheduler.queues());
        let ledger = &self.applications[&id].record.ledger;
        let (load, mut spent) = (report.attempt.map(|attempt| self.load(attempt)).unwrap_or_default(), ledger.spent);
        self.allocations(id).for_each(|allocation| spent += allocation.cost(now.instant));
        let seconds = |cost: Resource| Resource::new(cost.memory_mb / 1000, cost.vcores / 1000);
        let share_of = |whole_mb: u64| ratio(load.held.memory_mb as f64, whole_mb as f64);
        Ok(ApplicationView {
            load,
            cluster_share: share_of(self.scheduler.nodes().totals().capacity.memory_mb),
            queue_share: share_of(queues.find(&report.queue).map_or(0, |key| queues[key].guaranteed_mb)),
            spent: seconds(spent),
            wasted: seconds(ledger.wasted),
            preempted_containers: ledger.preempted_containers,
            masters: ledger.masters.clone(),
            report,
        })
    }

    pub fn container_views(&self, now: Now, id: ApplicationId) -> impl Iterator<Item = ContainerView> {
        self.allocations(id).map(move |allocation| self.container_view(now, allocation))
    }

    pub(super) fn container_view(&self, now: Now, allocation: &Allocation) -> ContainerView {
        ContainerView {
            id: allocation.id,
            node: self.scheduler.nodes()[allocation.node].id.clone(),
            http_address: self.links[&allocation.node].details.http_address.clone(),
            size: allocation.size,
            priority: allocation.ask.priority,
            started_ms: now.unix_ms.saturating_sub((now.instant - allocation.since).as_millis() as u64),
            finished_ms: 0,
            diagnostics: String::new(),
        }
    }

    fn allocations(&self, id: ApplicationId) -> impl Iterator<Item = &Allocation> {
        self.attempts.get(&id).into_iter().flat_map(|attempt| self.scheduler.allocations(attempt.id))
    }

    fn load(&self, attempt: AttemptId) -> Load {
        let ((held, containers), (wanted, wanted_containers)) =
            (self.scheduler.held(attempt), self.scheduler.wanted(attempt));
        Load { held, containers, wanted, wanted_containers }
    }

    fn queue_view(&self, key: QueueKey, parents_maximum: f64, anyone_preempts: bool) -> QueueView {
        let (queue, cluster) = (&self.scheduler.queues()[key], self.scheduler.nodes().totals().capacity);
        // A part that was configured is given as it is, unrounded and whatever the number of nodes.
        let part = |amount| match amount {
            Amount::Part(part) => part,
            Amount::Fixed(mb) => ratio(mb as f64, cluster.memory_mb.max(1) as f64),
        };
        let is_capacity = self.scheduler.layout().dialect == Dialect::Capacity;
        let maximum = part(queue.rules.max_memory).min(parents_maximum);
        let children = queue.children.iter().map(|child| self.queue_view(*child, maximum, anyone_preempts));
        let children = Vec::from_iter(children);
        let mut load = Load::default();
        children
            .iter()
            .map(|it| it.load)
            .chain(queue.attempts.iter().map(|id| self.load(*id)))
            .for_each(|it| load += it);
        let count = |state: ApplicationState, below: fn(&QueueView) -> usize| {
            let own =
                queue.attempts.iter().filter(|id| self.applications[&id.application].record.report.state == state);
            own.count() + children.iter().map(below).sum::<usize>()
        };
        QueueView {
            path: queue.path.clone(),
            is_leaf: queue.is_leaf(),
            is_stopped: queue.rules.is_stopped,
            is_preemptable: queue.rules.is_preemptable && anyone_preempts,
            order: queue.rules.order,
            weight: queue.rules.weight,
            minimum_mb: queue.minimum_mb,
            guaranteed: part(if is_capacity { queue.rules.minimum } else { Amount::Fixed(queue.guaranteed_mb) }),
            entitled: part(Amount::Fixed(queue.active_mb)),
            maximum,
            used: part(Amount::Fixed(load.held.memory_mb)),
            max_running: queue.rules.max_running,
            load,
            pending_applications: count(ApplicationState::Accepted, |child| child.pending_applications),
            running_applications: count(ApplicationState::Running, |child| child.running_applications),
            children,
        }
    }
}

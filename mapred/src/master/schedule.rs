//! Which attempt runs on which worker. Events and the time go in; orders for workers, the containers to ask for and
//! the job's outcome are read off. There is no I/O and no clock here, so local mode and YARN share it.
//!
//! Reduce tasks start once every map has succeeded, on the workers that the maps leave behind.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::penalties::Penalties;
use super::queue::{MapQueue, Patience};
use super::tally::Tally;
use crate::Counters;
use crate::ids::{AttemptId, TaskId, TaskKind, WorkerId};
use crate::plan::{Node, Plan};
use crate::task::{Assignment, Failure, MapOutput, Product, Success, Work};

/// How long an idle worker leaves a map to a node that holds its input and should have room for it.
const LOCALITY_WAIT: Duration = Duration::from_secs(3);

pub enum Event {
    /// `node` indexes the plan's nodes. A resident worker shares the master's container, so it is never dismissed.
    WorkerAdded {
        worker: WorkerId,
        node: Option<usize>,
        resident: bool,
    },
    WorkerLost {
        worker: WorkerId,
        cause: String,
    },
    Progressed {
        worker: WorkerId,
        attempt: AttemptId,
        fraction: f32,
    },
    Ended {
        worker: WorkerId,
        attempt: AttemptId,
        result: Result<Success, Failure>,
    },
    /// The [`deadline`](Schedule::deadline) has come.
    Tick,
}

pub enum Order {
    Run(AttemptId),
    Wait,
    Exit,
}

pub struct Schedule {
    plan: Arc<Plan>,
    maps: Tasks,
    reduces: Tasks,
    waiting_maps: MapQueue,
    waiting_reduces: VecDeque<u32>,
    workers: BTreeMap<WorkerId, Worker>,
    /// Until then, maps wait for their homes.
    patient_until: Option<Instant>,
    /// Counts the maps that were run again with another result. A reduce attempt from an earlier epoch is void.
    epoch: u32,
    penalties: Penalties,
    tally: Tally,
    failures: Vec<(AttemptId, String)>,
    fatal: Option<String>,
}

struct Tasks {
    all: Vec<Task>,
    done: usize,
}

#[derive(Default)]
struct Task {
    attempts: u32,
    failures: u32,
    success: Option<(AttemptId, Success)>,
    /// The digest of a map output that was lost, which reducers may have read.
    lost_digest: Option<u32>,
}

struct Worker {
    node: Option<usize>,
    resident: bool,
    running: Option<Running>,
}

struct Running {
    attempt: AttemptId,
    node: Option<usize>,
    fraction: f32,
    epoch: u32,
}

impl Schedule {
    pub fn new(plan: Arc<Plan>, now: Instant) -> Self {
        let tasks = |count| Tasks { all: (0..count).map(|_| Task::default()).collect(), done: 0 };
        Self {
            maps: tasks(plan.maps.len()),
            reduces: tasks(plan.job.reduces as usize),
            waiting_maps: MapQueue::new(plan.clone()),
            waiting_reduces: (0..plan.job.reduces).collect(),
            workers: BTreeMap::new(),
            patient_until: Some(now + LOCALITY_WAIT),
            epoch: 0,
            penalties: Penalties::default(),
            tally: Tally::default(),
            failures: Vec::new(),
            fatal: None,
            plan,
        }
    }

    pub fn handle(&mut self, now: Instant, event: Event) {
        self.patient_until.take_if(|deadline| *deadline <= now);
        self.penalties.expire(now);
        match event {
            Event::WorkerAdded { worker, node, resident } => {
                self.workers.insert(worker, Worker { node, resident, running: None });
                if !resident && !self.penalties.is_resting(node) {
                    // The ResourceManager has done the waiting already, if it placed the container elsewhere.
                    self.assign(worker, Patience::None);
                }
            }
            Event::WorkerLost { worker, cause } => {
                if let Some(running) = self.workers.remove(&worker).and_then(|worker| worker.running) {
                    self.failed(now, running, Failure { message: cause, lost_output: None });
                }
            }
            Event::Progressed { worker, attempt, fraction } => {
                let running = self.workers.get_mut(&worker).and_then(|worker| worker.running.as_mut());
                if let Some(running) = running.filter(|running| running.attempt == attempt) {
                    running.fraction = fraction;
                }
                return;
            }
            Event::Ended { worker, attempt, result } => {
                let worker = self.workers.get_mut(&worker);
                match (worker.and_then(|worker| worker.running.take_if(|running| running.attempt == attempt)), result) {
                    (Some(running), Ok(success)) => self.succeeded(running, success),
                    (Some(running), Err(failure)) => self.failed(now, running, failure),
                    (None, _) => {}
                }
            }
            Event::Tick => {}
        }
        self.dispatch();
    }

    /// When to send a [`Event::Tick`].
    pub fn deadline(&self) -> Option<Instant> {
        self.patient_until.into_iter().chain(self.penalties.deadline()).min()
    }

    pub fn order(&self, worker: WorkerId) -> Order {
        match self.workers.get(&worker).filter(|_| !self.is_over()) {
            Some(Worker { running: Some(running), .. }) => Order::Run(running.attempt),
            Some(_) => Order::Wait,
            None => Order::Exit,
        }
    }

    /// What a worker needs for an attempt, or `None` while a map output that it needs is being made again.
    pub fn assignment(&self, attempt: AttemptId) -> Option<Assignment> {
        let work = match attempt.task.kind {
            TaskKind::Map => Work::Map(self.plan.maps[attempt.task.index as usize].splits()),
            TaskKind::Reduce => Work::Reduce(self.maps.all.iter().map(Task::output).collect::<Option<_>>()?),
        };
        Some(Assignment { attempt, work })
    }

    /// The nodes on which to start more workers, one entry for each. Together they never exceed a node's slots.
    pub fn wanted_workers(&self) -> Vec<usize> {
        if self.plan.in_master || self.is_over() {
            return Vec::new();
        }
        let reduces = if self.maps.is_done() { self.waiting_reduces.len() } else { 0 };
        self.waiting_maps.wanted_workers(self.free_slots(), reduces)
    }

    pub fn is_over(&self) -> bool {
        self.fatal.is_some() || self.maps.is_done() && self.reduces.is_done()
    }

    /// Once the job [is over](Self::is_over): the files that make up its output, or why it failed.
    pub fn outcome(&self) -> Result<Vec<(AttemptId, String)>, String> {
        let files =
            self.successes().flat_map(|(attempt, success)| success.files().map(|name| (*attempt, name.clone())));
        self.fatal.clone().map_or_else(|| Ok(files.collect()), Err)
    }

    /// The share of the work of one kind that is done.
    pub fn progress(&self, kind: TaskKind) -> f32 {
        let tasks = if kind == TaskKind::Map { &self.maps } else { &self.reduces };
        let running = self.workers.values().filter_map(|worker| worker.running.as_ref());
        let partly: f32 =
            running.filter(|running| running.attempt.task.kind == kind).map(|running| running.fraction).sum();
        (tasks.done as f32 + partly) / tasks.all.len().max(1) as f32
    }

    pub fn failures(&self) -> &[(AttemptId, String)] {
        &self.failures
    }

    /// The master's own counters, and those of the one successful attempt of each task.
    pub fn counters(&self) -> Counters {
        let mut counters = self.tally.counters.clone();
        self.successes().for_each(|(_, success)| counters.add_all(&success.counters));
        counters
    }

    fn successes(&self) -> impl Iterator<Item = &(AttemptId, Success)> {
        self.maps.all.iter().chain(&self.reduces.all).filter_map(|task| task.success.as_ref())
    }

    fn free_slots(&self) -> Vec<usize> {
        let slots =
            |(index, node): (_, &Node)| if self.penalties.is_resting(Some(index)) { 0 } else { node.slots as usize };
        let mut free: Vec<_> = self.plan.nodes.iter().enumerate().map(slots).collect();
        for node in self.workers.values().filter_map(|worker| worker.node) {
            free[node] = free[node].saturating_sub(1);
        }
        free
    }

    fn idle_workers(&self) -> Vec<WorkerId> {
        let is_idle = |worker: &Worker| worker.running.is_none() && !self.penalties.is_resting(worker.node);
        self.workers.iter().filter(|(_, worker)| is_idle(worker)).map(|(id, _)| *id).collect()
    }

    /// Gives idle workers what they may take, and dismisses those that no task is left for.
    fn dispatch(&mut self) {
        let patience = if self.patient_until.is_some() { Patience::WhileHomeHasRoom } else { Patience::None };
        for patience in [Patience::HomeOnly, patience] {
            self.idle_workers().into_iter().for_each(|worker| self.assign(worker, patience));
        }
        let mut idle = self.idle_workers();
        idle.sort_by_key(|worker| !self.workers[worker].resident);
        for worker in idle.into_iter().skip(self.waiting_maps.len() + self.waiting_reduces.len()) {
            if !self.workers[&worker].resident {
                self.workers.remove(&worker);
            }
        }
    }

    fn assign(&mut self, worker: WorkerId, patience: Patience) {
        let node = self.workers[&worker].node;
        let task = if self.maps.is_done() {
            self.waiting_reduces.pop_front().map(TaskId::reduce)
        } else {
            let free_slots = self.free_slots();
            self.waiting_maps.take(node, patience, &free_slots).map(TaskId::map)
        };
        let Some(task) = task else { return };
        let attempt = AttemptId { task, number: self.plan.first_attempt + self.task(task).attempts };
        self.task(task).attempts += 1;
        self.tally.launched(&self.plan, task, node);
        let running = Running { attempt, node, fraction: 0.0, epoch: self.epoch };
        self.workers.entry(worker).and_modify(|worker| worker.running = Some(running));
    }

    fn succeeded(&mut self, Running { attempt, node, epoch, .. }: Running, success: Success) {
        if let Some(node) = node {
            self.penalties.succeeded(node);
        }
        if attempt.task.kind == TaskKind::Reduce && epoch != self.epoch {
            return self.requeue(attempt.task);
        }
        if self.task(attempt.task).lost_digest.take().is_some_and(|lost| Some(lost) != success.product.digest()) {
            // The map is not deterministic, so mixing its two outputs could lose or double records.
            self.epoch += 1;
            for task in (0..self.plan.job.reduces).map(TaskId::reduce) {
                if self.revoke(task).is_some() {
                    self.requeue(task);
                }
            }
        }
        self.task(attempt.task).success = Some((attempt, success));
        self.tasks(attempt.task.kind).done += 1;
    }

    fn failed(&mut self, now: Instant, Running { attempt, node, .. }: Running, failure: Failure) {
        let Some(lost) = failure.lost_output else {
            // A job that runs in its master has nowhere else to go.
            if let Some(node) = node.filter(|_| !self.plan.in_master) {
                self.penalties.failed(node, self.plan.nodes.len(), now);
            }
            return self.blame(attempt, failure.message);
        };
        self.requeue(attempt.task);
        if self.task(lost.task).success.as_ref().is_some_and(|(current, _)| *current == lost) {
            self.task(lost.task).lost_digest = self.revoke(lost.task).and_then(|success| success.product.digest());
            self.blame(lost, failure.message);
        }
    }

    fn blame(&mut self, attempt: AttemptId, message: String) {
        let limit = if attempt.task.kind == TaskKind::Map { self.plan.map_attempts } else { self.plan.reduce_attempts };
        self.tally.failed(attempt.task);
        self.task(attempt.task).failures += 1;
        match self.task(attempt.task).failures {
            failures if failures < limit => {
                self.requeue(attempt.task);
                self.failures.push((attempt, message));
            }
            1 => _ = self.fatal.get_or_insert(format!("{} failed: {message}", attempt.task)),
            failures => _ = self.fatal.get_or_insert(format!("{} failed {failures} times: {message}", attempt.task)),
        }
    }

    fn revoke(&mut self, task: TaskId) -> Option<Success> {
        let (_, success) = self.task(task).success.take()?;
        self.tasks(task.kind).done -= 1;
        Some(success)
    }

    fn requeue(&mut self, task: TaskId) {
        match task.kind {
            TaskKind::Map => self.waiting_maps.push_front(task.index),
            TaskKind::Reduce => self.waiting_reduces.push_front(task.index),
        }
    }

    fn tasks(&mut self, kind: TaskKind) -> &mut Tasks {
        match kind {
            TaskKind::Map => &mut self.maps,
            TaskKind::Reduce => &mut self.reduces,
        }
    }

    fn task(&mut self, task: TaskId) -> &mut Task {
        &mut self.tasks(task.kind).all[task.index as usize]
    }
}

impl Tasks {
    fn is_done(&self) -> bool {
        self.done == self.all.len()
    }
}

impl Task {
    fn output(&self) -> Option<MapOutput> {
        match self.success.as_ref()? {
            (attempt, Success { product: Product::MapOutput { server, files, .. }, .. }) => {
                Some(MapOutput { attempt: *attempt, server: server.clone(), files: *files })
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests;

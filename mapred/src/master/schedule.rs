//! Which attempt runs on which worker. Events and the time go in; orders for workers, the containers to ask for and
//! the job's outcome are read off. There is no I/O and no clock here, so local mode and YARN share it.
//!
//! Reduce tasks start once every map has succeeded, on the workers that the maps leave behind.

mod endings;
mod placement;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tusk_client::jobs::{Phase, State};

use super::attempts::{self, Attempt};
use super::detours::Detours;
use super::pace::Pace;
use super::penalties::Penalties;
use super::queue::MapQueue;
use crate::counters::{self, Counters};
use crate::ids::{AttemptId, TaskId, TaskKind, WorkerId};
use crate::plan::Plan;
use crate::task::{Assignment, Failure, MapOutput, Product, Pulse, Success, Work};

/// How long an idle worker leaves a map to a node that holds its input and should have room for it.
const LOCALITY_WAIT: Duration = Duration::from_secs(3);

pub enum Event {
    /// `node` indexes the plan's nodes. A resident worker shares the master's container, so it is never dismissed.
    WorkerAdded {
        worker: WorkerId,
        node: Option<usize>,
        resident: bool,
    },
    /// A worker that the cluster took away, as with its node, is not at fault.
    WorkerLost {
        worker: WorkerId,
        cause: String,
        is_at_fault: bool,
    },
    Progressed {
        worker: WorkerId,
        attempt: AttemptId,
        pulse: Pulse,
    },
    Ended {
        worker: WorkerId,
        attempt: AttemptId,
        pulse: Pulse,
        result: Result<Success, Failure>,
    },
    /// The user wants the job stopped.
    Killed,
    /// Time has passed. It is due about twice a second.
    Tick,
}

pub enum Order {
    Run(AttemptId),
    Wait,
    Exit,
}

/// Why a job has no output.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Defeat {
    Failed(String),
    Killed,
}

pub struct Schedule {
    plan: Arc<Plan>,
    /// Of the last event.
    now: Instant,
    maps: Tasks,
    reduces: Tasks,
    /// In the order in which they started. Tasks and workers name theirs by index.
    attempts: Vec<Attempt>,
    waiting_maps: MapQueue,
    waiting_reduces: VecDeque<u32>,
    detours: Detours,
    workers: BTreeMap<WorkerId, Worker>,
    /// Until then, maps wait for their homes.
    patient_until: Instant,
    /// Counts the maps that were run again with another result. A reduce attempt from an earlier epoch is void.
    epoch: u32,
    penalties: Penalties,
    /// How many map outputs each node has failed to serve.
    lost_outputs: BTreeMap<usize, u32>,
    failed_shuffles: u64,
    failures: Vec<(AttemptId, String)>,
    defeat: Option<Defeat>,
}

struct Tasks {
    all: Vec<Task>,
    done: usize,
    pace: Pace,
}

#[derive(Default)]
struct Task {
    attempts: Vec<usize>,
    failures: u32,
    success: Option<(usize, Success)>,
    /// The digest of a map output that was lost, which reducers may have read.
    lost_digest: Option<u32>,
}

struct Worker {
    node: Option<usize>,
    resident: bool,
    running: Option<usize>,
}

impl Schedule {
    pub fn new(plan: Arc<Plan>, now: Instant) -> Self {
        let tasks =
            |count| Tasks { all: (0..count).map(|_| Task::default()).collect(), done: 0, pace: Pace::default() };
        Self {
            now,
            maps: tasks(plan.maps.len()),
            reduces: tasks(plan.job.reduces as usize),
            attempts: Vec::new(),
            waiting_maps: MapQueue::new(plan.clone()),
            waiting_reduces: (0..plan.job.reduces).collect(),
            detours: Detours::default(),
            workers: BTreeMap::new(),
            patient_until: now + LOCALITY_WAIT,
            epoch: 0,
            penalties: Penalties::default(),
            lost_outputs: BTreeMap::new(),
            failed_shuffles: 0,
            failures: Vec::new(),
            defeat: None,
            plan,
        }
    }

    pub fn handle(&mut self, now: Instant, event: Event) {
        if self.is_over() {
            return;
        }
        self.now = now;
        match event {
            Event::WorkerAdded { worker, node, resident } => self.add(worker, Worker { node, resident, running: None }),
            Event::WorkerLost { worker, cause, is_at_fault } => self.lose(worker, cause, is_at_fault),
            Event::Progressed { worker, attempt, pulse } => {
                self.hear(worker, attempt, pulse);
                return;
            }
            Event::Ended { worker, attempt, pulse, result } => {
                let Some(index) = self.hear(worker, attempt, pulse) else { return };
                self.workers.entry(worker).and_modify(|worker| worker.running = None);
                match result {
                    Ok(success) => self.succeeded(index, success),
                    Err(failure) => self.failed(index, failure),
                }
            }
            Event::Killed => self.give_up(Defeat::Killed),
            Event::Tick => {
                self.penalties.expire(now);
                self.detours.expire(now).into_iter().for_each(|task| self.enqueue(task));
                self.drop_silent_workers();
                self.ask_for_twins();
            }
        }
        self.dispatch();
    }

    pub fn order(&self, worker: WorkerId) -> Order {
        match self.workers.get(&worker).filter(|_| !self.is_over()) {
            Some(Worker { running: Some(index), .. }) => Order::Run(self.attempts[*index].id),
            Some(_) => Order::Wait,
            None => Order::Exit,
        }
    }

    /// What a worker needs for an attempt, or `None` while a map output that it needs is being made again.
    pub fn assignment(&self, attempt: AttemptId) -> Option<Assignment> {
        let work = match attempt.task.kind {
            TaskKind::Map => Work::Map(self.plan.maps[attempt.task.index as usize].splits()),
            TaskKind::Reduce => Work::Reduce(self.maps.all.iter().map(|map| self.output(map)).collect::<Option<_>>()?),
        };
        Some(Assignment { attempt, work })
    }

    pub fn is_over(&self) -> bool {
        self.defeat.is_some() || self.maps.is_done() && self.reduces.is_done()
    }

    /// Once the job [is over](Self::is_over): the files that make up its output, or why it has none.
    pub fn outcome(&self) -> Result<Vec<(AttemptId, String)>, Defeat> {
        let successes = self.maps.all.iter().chain(&self.reduces.all).filter_map(|task| task.success.as_ref());
        let files = successes.flat_map(|(index, it)| it.files().map(|name| (self.attempts[*index].id, name.clone())));
        self.defeat.clone().map_or_else(|| Ok(files.collect()), Err)
    }

    /// How far the tasks of one kind have come.
    pub fn phase(&self, kind: TaskKind) -> Phase {
        let tasks = if kind == TaskKind::Map { &self.maps } else { &self.reduces };
        let partly: f32 = self.leading().filter(|it| it.id.task.kind == kind).map(|it| it.pulse.fraction).sum();
        let progress = (tasks.done as f32 + partly) / tasks.all.len().max(1) as f32;
        Phase { total: tasks.all.len() as u32, completed: tasks.done as u32, progress }
    }

    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    pub fn failures(&self) -> &[(AttemptId, String)] {
        &self.failures
    }

    /// The master's own counters, and those of one attempt of each task: the one that succeeded, or that leads.
    pub fn counters(&self) -> Counters {
        let mut counters = attempts::job_counters(&self.plan, &self.attempts, self.now);
        if self.plan.job.reduces > 0 {
            counters::SHUFFLE_ERRORS.into_iter().for_each(|counter| counters.add(counter, 0));
            counters.add(counters::FAILED_SHUFFLES, self.failed_shuffles);
            counters.add(counters::SHUFFLE_IO_ERRORS, self.failed_shuffles);
        }
        let successes = self.attempts.iter().filter(|attempt| attempt.state == State::Succeeded);
        successes.chain(self.leading()).for_each(|attempt| counters.add_all(&attempt.pulse.counters));
        counters
    }

    /// The running attempts, with their indexes.
    fn running(&self) -> impl Iterator<Item = (usize, &Attempt)> {
        self.workers.values().filter_map(|worker| worker.running).map(|index| (index, &self.attempts[index]))
    }

    /// The running attempt of each task that has come furthest.
    fn leading(&self) -> impl Iterator<Item = &Attempt> {
        let further =
            |a: &usize, b: &usize| self.attempts[*a].pulse.fraction.total_cmp(&self.attempts[*b].pulse.fraction);
        let leads = move |(index, it): &(usize, &Attempt)| self.running_of(it.id.task).max_by(further) == Some(*index);
        self.running().filter(leads).map(|(_, attempt)| attempt)
    }

    fn running_of(&self, task: TaskId) -> impl Iterator<Item = usize> {
        self.task(task).attempts.iter().copied().filter(|&index| self.attempts[index].state == State::Running)
    }

    /// Returns the attempt's index, unless the report is a late or a repeated one.
    fn hear(&mut self, worker: WorkerId, attempt: AttemptId, pulse: Pulse) -> Option<usize> {
        let index = self.workers.get(&worker)?.running.filter(|&index| self.attempts[index].id == attempt)?;
        self.attempts[index].hear(self.now, pulse);
        Some(index)
    }

    fn output(&self, map: &Task) -> Option<MapOutput> {
        match map.success.as_ref()? {
            (index, Success { product: Product::MapOutput { server, files, .. }, .. }) => {
                Some(MapOutput { attempt: self.attempts[*index].id, server: server.clone(), files: *files })
            }
            _ => None,
        }
    }

    fn tasks(&mut self, kind: TaskKind) -> &mut Tasks {
        if kind == TaskKind::Map { &mut self.maps } else { &mut self.reduces }
    }

    fn task(&self, TaskId { kind, index }: TaskId) -> &Task {
        &if kind == TaskKind::Map { &self.maps } else { &self.reduces }.all[index as usize]
    }

    fn task_mut(&mut self, task: TaskId) -> &mut Task {
        &mut self.tasks(task.kind).all[task.index as usize]
    }
}

impl Tasks {
    fn is_done(&self) -> bool {
        self.done == self.all.len()
    }
}

#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;

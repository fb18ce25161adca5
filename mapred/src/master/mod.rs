//! The job master: it hands attempts to workers, tells the submitter how the job is going, and commits it.
//!
//! [`Coordinator`] is the same in local mode, where workers and the submitter call it directly, and on YARN, where
//! they reach it by RPC.

mod attempts;
mod detours;
mod pace;
mod penalties;
mod queue;
mod schedule;

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tokio::time::timeout;
use tusk_client::FileSystem;

use schedule::Order;
pub use schedule::{Defeat, Event, Schedule};

use crate::ids::{AttemptId, JobId, TaskKind, WorkerId};
use crate::plan::Plan;
use crate::task::{Reply, Report};
use crate::{Counters, Error};

/// How long a call is held while there is nothing to tell. Well below the callers' timeout.
const HOLD: Duration = Duration::from_secs(30);

const TICK_INTERVAL: Duration = Duration::from_millis(500);

pub struct Coordinator {
    pub plan: Arc<Plan>,
    /// Everyone who waits, waits for a change of this.
    state: watch::Sender<State>,
}

struct State {
    schedule: Schedule,
    ending: Option<(Verdict, Instant)>,
}

/// The job's counters once its output is committed, or why it has none.
pub type Verdict = Result<Counters, Defeat>;

/// How much of a job's progress the submitter has shown.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Shown {
    pub map_percent: u8,
    pub reduce_percent: u8,
    pub failures: usize,
}

/// What there is to show beyond a [`Shown`].
#[derive(Serialize, Deserialize)]
pub struct News {
    pub now: Shown,
    pub new_failures: Vec<(AttemptId, String)>,
    pub verdict: Option<Verdict>,
}

impl Coordinator {
    pub fn new(plan: Plan) -> Self {
        let plan = Arc::new(plan);
        let state = State { schedule: Schedule::new(plan.clone(), Instant::now()), ending: None };
        Self { plan, state: watch::Sender::new(state) }
    }

    pub fn handle(&self, event: Event) {
        self.state.send_modify(|state| state.schedule.handle(Instant::now(), event));
    }

    /// Takes a worker's report, and answers it. An idle worker's call is held until there is work for it.
    pub async fn exchange(&self, worker: WorkerId, report: Report) -> Reply {
        match report {
            Report::Idle => {}
            Report::Ended { attempt, pulse, result } => self.handle(Event::Ended { worker, attempt, pulse, result }),
            Report::Leaving { cause } => self.handle(Event::WorkerLost { worker, cause, is_at_fault: true }),
            Report::Running { attempt, pulse } => {
                self.handle(Event::Progressed { worker, attempt, pulse });
                let is_wanted = matches!(self.state.borrow().schedule.order(worker), Order::Run(_));
                return if is_wanted { Reply::GoOn } else { Reply::Exit };
            }
        }
        let next = self.wait_for(|State { schedule, .. }| match schedule.order(worker) {
            Order::Run(attempt) => schedule.assignment(attempt).map(Reply::Run),
            Order::Wait => None,
            Order::Exit => Some(Reply::Exit),
        });
        timeout(HOLD, next).await.unwrap_or(Reply::GoOn)
    }

    /// Answers once there is more to show than `shown`.
    pub async fn news(&self, shown: Shown) -> News {
        let changed = self.wait_for(|state| (state.ending.is_some() || state.shown() != shown).then_some(()));
        // After the hold, no news is an answer too.
        let _ = timeout(HOLD, changed).await;
        let state = self.state.borrow();
        let new_failures = state.schedule.failures().iter().skip(shown.failures).cloned().collect();
        News { now: state.shown(), new_failures, verdict: state.ending.clone().map(|(verdict, _)| verdict) }
    }

    /// Answers once the nodes that should get more workers are not `known`. Both lists are sorted.
    pub async fn wanted_workers(&self, known: &[usize]) -> Vec<usize> {
        self.wait_for(|state| Some(state.schedule.wanted_workers()).filter(|wanted| wanted != known)).await
    }

    pub fn is_over(&self) -> bool {
        self.state.borrow().schedule.is_over()
    }

    /// The share of the whole job that is done.
    pub fn progress(&self) -> f32 {
        let progress = |kind| self.state.borrow().schedule.phase(kind).progress;
        match self.plan.job.reduces {
            0 => progress(TaskKind::Map),
            _ => progress(TaskKind::Map).midpoint(progress(TaskKind::Reduce)),
        }
    }

    /// Waits for the tasks to end, then commits the job's output. Cleaning up is left to the caller.
    pub async fn conclude(&self, fs: &FileSystem) -> Verdict {
        while timeout(TICK_INTERVAL, self.wait_for(|state| state.schedule.is_over().then_some(()))).await.is_err() {
            self.handle(Event::Tick);
        }
        let files = self.state.borrow().schedule.outcome()?;
        let job = &self.plan.job;
        job.committer.commit(fs, &job.id, &files).await.map_err(|error| Defeat::Failed(error.to_string()))?;
        Ok(self.state.borrow().schedule.counters())
    }

    /// Makes the verdict part of the [`news`](Self::news).
    pub fn announce(&self, verdict: Verdict) {
        self.state.send_modify(|state| state.ending = Some((verdict, Instant::now())));
    }

    /// Lets `look` see the schedule, and the verdict with its time.
    pub fn inspect<T>(&self, look: impl FnOnce(&Schedule, Option<&(Verdict, Instant)>) -> T) -> T {
        let state = self.state.borrow();
        look(&state.schedule, state.ending.as_ref())
    }

    async fn wait_for<T>(&self, find: impl Fn(&State) -> Option<T>) -> T {
        let mut changes = self.state.subscribe();
        loop {
            if let Some(found) = find(&changes.borrow_and_update()) {
                return found;
            }
            changes.changed().await.expect("the sender is `self`");
        }
    }
}

impl Defeat {
    pub fn of(self, job: &JobId) -> Error {
        match self {
            Self::Failed(cause) => Error::Failed { job: job.to_string(), cause },
            Self::Killed => Error::Killed { job: job.to_string() },
        }
    }
}

impl State {
    fn shown(&self) -> Shown {
        let percent = |kind| (self.schedule.phase(kind).progress * 100.0) as u8;
        let failures = self.schedule.failures().len();
        Shown { map_percent: percent(TaskKind::Map), reduce_percent: percent(TaskKind::Reduce), failures }
    }
}

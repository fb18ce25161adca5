//! The master's account of its job, for `tusk job` while it runs and for the history afterwards.

use std::collections::BTreeMap;
use std::time::Instant;

use parking_lot::Mutex;
use tusk_client::jobs::{
    Attempt, CounterNames, Counts, Details, JobRecord, MasterRun, Sensitive, Site, State, Summary,
};

use crate::ids::{TaskKind, WorkerId};
use crate::master::{Coordinator, Defeat};
use crate::{Counters, Result};

pub struct Chronicle {
    /// What the submitter knew.
    submitted: Summary,
    master: MasterRun,
    /// One moment, by both clocks.
    start: (Instant, u64),
    sites: Mutex<BTreeMap<WorkerId, Site>>,
}

impl Chronicle {
    pub fn new(submitted: Summary, master: MasterRun) -> Self {
        Self { submitted, master, start: (Instant::now(), tusk_protocol::now_millis()), sites: Mutex::default() }
    }

    pub fn master_site(&self) -> Site {
        self.master.site.clone()
    }

    pub fn place(&self, worker: WorkerId, site: Site) {
        self.sites.lock().insert(worker, site);
    }

    pub fn record(&self, coordinator: &Coordinator) -> Result<JobRecord> {
        let (plan, sites) = (&coordinator.plan, self.sites.lock());
        let mut settings = plan.job.settings.clone();
        Sensitive::new(&plan.job.config())?.hide(&mut settings);
        let ms = |time: Instant| self.start.1 + (time - self.start.0).as_millis() as u64;
        Ok(coordinator.inspect(|schedule, ending| {
            let (state, diagnostics) = match ending.map(|(verdict, _)| verdict) {
                None => (State::Running, String::new()),
                Some(Ok(_)) => (State::Succeeded, String::new()),
                Some(Err(Defeat::Failed(cause))) => (State::Failed, cause.clone()),
                Some(Err(Defeat::Killed)) => (State::Killed, String::new()),
            };
            let summary = Summary {
                state,
                diagnostics,
                started_ms: self.start.1,
                finished_ms: ending.map_or(0, |(_, time)| ms(*time)),
                maps: schedule.phase(TaskKind::Map),
                reduces: schedule.phase(TaskKind::Reduce),
                is_uber: plan.in_master,
                ..self.submitted.clone()
            };
            let mut names = CounterNames::default();
            let totals = counts(&mut names, &schedule.counters());
            let attempts = schedule.attempts().iter().map(|attempt| Attempt {
                kind: attempt.id.task.kind,
                task: attempt.id.task.index,
                number: attempt.id.number,
                state: attempt.state,
                started_ms: ms(attempt.started),
                finished_ms: attempt.ended.map_or(0, ms),
                progress: attempt.pulse.fraction,
                site: sites.get(&attempt.worker).cloned().unwrap_or_default(),
                locality: attempt.locality(plan),
                is_speculative: attempt.is_twin,
                status: attempt.pulse.status.clone(),
                diagnostics: attempt.diagnostics.clone(),
                counts: counts(&mut names, &attempt.pulse.counters),
            });
            let (attempts, master) = (attempts.collect(), Some(self.master.clone()));
            let details = Details { master, settings, counter_names: names.into(), counts: totals, attempts };
            JobRecord { summary, details }
        }))
    }
}

fn counts(names: &mut CounterNames, counters: &Counters) -> Counts {
    counters.named().map(|(name, value)| (names.index(name), value)).collect()
}

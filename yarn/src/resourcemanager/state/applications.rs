//! An application's life, from its submission until it is forgotten.

use std::sync::Arc;

use tokio::sync::watch;
use tusk_protocol::yarn::{
    ApplicationId, ApplicationReport, ApplicationState, AttemptId, BadMessage, FinalStatus, NodeId, Place, Resource,
    Submission,
};

use super::{Now, Signal, State};
use crate::error::Refusal;
use crate::queues::User;
use crate::resourcemanager::overview::ContainerView;

/// Bounds what stays in memory after an application ends. It is Hadoop's limit on diagnostics too.
const MAX_TEXT_BYTES: usize = 64 << 10;

pub(super) struct Application {
    pub record: Record,
    /// Raised when the report changes, or there is news for the master.
    pub signal: Signal,
}

/// The part of an application that outlives a restart.
#[derive(Clone)]
pub struct Record {
    pub report: ApplicationReport,
    /// Dropped when the application is over, since it holds secrets.
    pub submission: Option<Arc<Submission>>,
    /// Masters that have failed by their own fault.
    pub failures: u32,
    /// The restarts that it has lived through.
    pub epoch: u32,
    /// Where the current attempt's master was placed.
    pub master_node: Option<NodeId>,
    pub ledger: Ledger,
}

/// What an application has had.
#[derive(Clone, Default)]
pub struct Ledger {
    /// The [costs](crate::scheduler::Allocation::cost) of its containers that have ended.
    pub spent: Resource,
    /// Of those that were preempted.
    pub wasted: Resource,
    pub preempted_containers: u64,
    pub masters: Vec<ContainerView>,
}

impl Ledger {
    pub(super) fn master(&mut self, attempt: AttemptId) -> Option<&mut ContainerView> {
        self.masters.last_mut().filter(|master| master.id.attempt == attempt)
    }
}

impl State {
    pub fn new_application(&mut self) -> ApplicationId {
        self.last_number += 1;
        ApplicationId { cluster_timestamp: self.started.unix_ms, number: self.last_number }
    }

    /// A repeat changes nothing, so a submitter that missed the answer can try again.
    pub fn submit(&mut self, now: Now, user: &User, submission: Submission) -> Result<(), Refusal> {
        let id = submission.id;
        if self.applications.contains_key(&id) {
            return Ok(());
        }
        let labels = [&submission.name, &submission.kind].into_iter().chain(&submission.tags);
        Refusal::check_limit("the bytes of a name, type and tags", labels.map(String::len).sum(), MAX_TEXT_BYTES)?;
        let what = "unfinished applications (yarn.scheduler.capacity.maximum-applications)";
        Refusal::check_limit(what, self.attempts.len() + 1, self.scheduler.layout().max_applications)?;
        let queue = self.scheduler.layout().route(user, &submission.queue)?;
        self.check_entry(user, &queue)?;
        self.check_master_fits(&submission)?;
        let report = ApplicationReport {
            id,
            user: user.name.clone(),
            name: submission.name.clone(),
            kind: submission.kind.clone(),
            queue,
            tags: submission.tags.clone(),
            state: ApplicationState::Accepted,
            final_status: FinalStatus::Undefined,
            progress: 0.0,
            diagnostics: String::new(),
            attempt: None,
            master: None,
            tracking_url: None,
            started_ms: now.unix_ms,
            finished_ms: 0,
        };
        self.insert(Record {
            report,
            submission: Some(Arc::new(submission)),
            failures: 0,
            epoch: 0,
            master_node: None,
            ledger: Ledger::default(),
        });
        self.tally.submitted += 1;
        self.start_attempt(now, id);
        Ok(())
    }

    /// Takes up the applications of an earlier run.
    pub fn recover(&mut self, now: Now, mut records: Vec<Record>) {
        self.recovered = now.instant;
        records.sort_by_key(|record| record.report.finished_ms);
        for record in records {
            let (id, is_over, was_placed) =
                (record.report.id, record.submission.is_none(), record.master_node.is_some());
            let no_queue = self.scheduler.queues().nearest(&record.report.queue).err();
            self.insert(record);
            match no_queue {
                _ if is_over => self.retire(id),
                Some(error) => {
                    self.conclude(now, id, ApplicationState::Killed, FinalStatus::Killed, error.to_string());
                    self.retire(id);
                }
                None if was_placed => self.resume_attempt(now, id),
                None => self.start_attempt(now, id),
            }
        }
        self.expire_masters(now);
    }

    pub fn kill(&mut self, now: Now, user: &User, id: ApplicationId, reason: &str) -> Result<(), Refusal> {
        if !self.managed_by(user, id, "kill")?.state.is_over() {
            let diagnostics = format!("Killed by {}. {reason}", user.name).trim_end().to_owned();
            self.conclude(now, id, ApplicationState::Killed, FinalStatus::Killed, diagnostics);
            self.close_attempt(now, id);
        }
        Ok(())
    }

    pub fn report(&self, id: ApplicationId) -> Result<ApplicationReport, Refusal> {
        let mut report = self.applications.get(&id).ok_or(Refusal::UnknownApplication(id))?.record.report.clone();
        if let Some(obstacle) = report.attempt.and_then(|attempt| self.scheduler.obstacle(attempt)) {
            report.diagnostics.insert_str(0, &format!("{obstacle} "));
        }
        Ok(report)
    }

    /// Something to wait on, if the application goes on and its report is still `seen`.
    pub fn watch_report(&self, seen: &ApplicationReport) -> Option<watch::Receiver<()>> {
        let is_unchanged = !seen.state.is_over() && self.report(seen.id).ok()? == *seen;
        is_unchanged.then(|| self.applications[&seen.id].signal.subscribe())
    }

    pub(super) fn check_master_fits(&self, submission: &Submission) -> Result<(), Refusal> {
        let ask = submission.master_asks.iter().find(|ask| ask.place == Place::Anywhere && ask.count > 0);
        Ok(self.scheduler.check_size(None, ask.ok_or(BadMessage::Missing("master's ask for \"*\""))?.size)?)
    }

    /// Gives an application its outcome.
    pub(super) fn conclude(
        &mut self,
        now: Now,
        id: ApplicationId,
        state: ApplicationState,
        final_status: FinalStatus,
        mut diagnostics: String,
    ) {
        // The end of a message usually says what went wrong.
        diagnostics.drain(..diagnostics.ceil_char_boundary(diagnostics.len().saturating_sub(MAX_TEXT_BYTES)));
        *match state {
            ApplicationState::Failed => &mut self.tally.failed,
            ApplicationState::Killed => &mut self.tally.killed,
            _ => &mut self.tally.completed,
        } += 1;
        self.edit_record(id, |record| {
            record.submission = None;
            let report = &mut record.report;
            (report.state, report.final_status, report.diagnostics) = (state, final_status, diagnostics);
            (report.progress, report.finished_ms) = (1.0, now.unix_ms);
        });
    }

    /// Changes a record in a way that must be stored.
    pub(super) fn edit_record<T>(&mut self, id: ApplicationId, change: impl FnOnce(&mut Record) -> T) -> T {
        self.unsaved.insert(id);
        let application = self.application(id);
        application.signal.raise();
        change(&mut application.record)
    }

    pub(super) fn retire(&mut self, id: ApplicationId) {
        self.retired.push_back(id);
        for oldest in self.retired.drain(..self.retired.len().saturating_sub(self.settings.max_completed)) {
            self.applications.remove(&oldest);
            self.unsaved.insert(oldest);
        }
    }

    fn insert(&mut self, record: Record) {
        self.applications.insert(record.report.id, Application { record, signal: Signal::default() });
    }
}

//! Starting an application's master, and starting another when it fails.

use std::time::Instant;

use tusk_protocol::proto::yarn::StartContainerRequestProto;
use tusk_protocol::yarn::{
    ApplicationId, ApplicationState, AttemptId, ContainerId, ContainerStatus, FinalStatus, exit_status,
};

use super::masters::Mailbox;
use super::{Now, State};
use crate::error::Refusal;
use crate::queues::User;
use crate::scheduler::{Allocation, Seat, is_master};

/// A master that is lost with its node, or preempted, costs no attempt, so nothing else bounds their number.
const MASTERS_REMEMBERED: usize = 32;

pub(super) struct Attempt {
    pub id: AttemptId,
    /// When it began, its master was placed, or that last called.
    pub heard: Instant,
    pub mailbox: Mailbox,
}

impl State {
    pub(super) fn start_attempt(&mut self, now: Now, application: ApplicationId) {
        let (id, epoch, submission) = self.edit_record(application, |record| {
            let report = &mut record.report;
            let id = AttemptId { application, number: report.attempt.map_or(1, |last| last.number + 1) };
            (report.attempt, report.state, report.progress) = (Some(id), ApplicationState::Accepted, 0.0);
            (report.master, report.tracking_url, record.master_node) = (None, None, None);
            (id, record.epoch, record.submission.clone().expect("an application that goes on has its submission"))
        });
        let report = &self.applications[&application].record.report;
        self.scheduler.add_attempt(
            id,
            epoch,
            Seat { user: &report.user, queue: &report.queue },
            &submission.master_asks,
        );
        self.attempts.insert(application, Attempt { id, heard: now.instant, mailbox: Mailbox::default() });
    }

    /// Goes on with an attempt from before a restart. Its containers come back with their nodes.
    pub(super) fn resume_attempt(&mut self, now: Now, application: ApplicationId) {
        let record = &self.applications[&application].record;
        let Some(id) = record.report.attempt else { return self.start_attempt(now, application) };
        self.scheduler.resume_attempt(
            id,
            record.epoch,
            Seat { user: &record.report.user, queue: &record.report.queue },
        );
        self.attempts.insert(application, Attempt { id, heard: now.instant, mailbox: Mailbox::default() });
    }

    pub(super) fn master_placed(&mut self, now: Now, allocation @ Allocation { id, node, .. }: Allocation) {
        let master = self.container_view(now, &allocation);
        self.edit_record(id.attempt.application, |record| {
            record.master_node = Some(master.node.clone());
            let masters = &mut record.ledger.masters;
            masters.drain(..masters.len().saturating_sub(MASTERS_REMEMBERED - 1));
            masters.push(master);
        });
        self.attempt(id.attempt).heard = now.instant;
        self.link(node).signal.raise();
    }

    /// What a node needs to start a master, unless that is no longer wanted.
    pub(super) fn master_launch(&self, id: ContainerId) -> Option<StartContainerRequestProto> {
        let record = &self.applications.get(&id.attempt.application)?.record;
        let mut launch = record.submission.as_ref()?.master.clone();
        launch.credentials.tokens.push((String::new(), self.tokens.for_master(id.attempt)));
        launch.environment.extend([
            ("APP_SUBMIT_TIME_ENV".into(), record.report.started_ms.to_string()),
            ("APPLICATION_WEB_PROXY_BASE".into(), format!("/proxy/{}", record.report.id)),
        ]);
        let token = self.container(*self.scheduler.allocation(id)?).token;
        Some(StartContainerRequestProto {
            container_launch_context: Some(launch.into()),
            container_token: Some(token.into()),
        })
    }

    pub(super) fn master_ended(&mut self, now: Now, status: &ContainerStatus) {
        let reason = match status.exit_status {
            exit_status::SUCCESS => "It exited without telling the ResourceManager that it had finished.",
            _ => &status.diagnostics,
        };
        let is_at_fault = ![exit_status::ABORTED, exit_status::PREEMPTED].contains(&status.exit_status);
        self.fail_attempt(now, status.id.attempt, is_at_fault, reason);
    }

    /// Stops an attempt's master as if it had failed. An attempt that has ended stays as it is.
    pub fn fail_master(&mut self, now: Now, user: &User, id: AttemptId) -> Result<(), Refusal> {
        let report = self.managed_by(user, id.application, "fail an attempt of")?;
        if report.attempt.is_none_or(|latest| latest < id) {
            return Err(Refusal::UnknownAttempt(id));
        } else if report.attempt == Some(id) && !report.state.is_over() {
            self.fail_attempt(now, id, true, &format!("It was failed by {}.", user.name));
        }
        Ok(())
    }

    /// Gives up on masters that are silent, that did not come back after a restart, or that no node can hold.
    pub(super) fn expire_masters(&mut self, now: Now) {
        let attempts: Vec<_> =
            self.attempts.values().map(|attempt| (attempt.id, now.instant - attempt.heard)).collect();
        for (id, silence) in attempts {
            let record = &self.applications[&id.application].record;
            let nodes = self.scheduler.nodes();
            if self.scheduler.allocations(id).any(|allocation| is_master(allocation.id)) {
                if silence >= self.settings.master_expiry {
                    self.fail_attempt(now, id, true, &format!("It was silent for {} s.", silence.as_secs()));
                }
            } else if let Some(node) = &record.master_node {
                if nodes.find(node).is_some() || !self.is_settling(now) {
                    self.fail_attempt(now, id, false, "It did not outlive a restart of the ResourceManager.");
                }
            } else if silence >= self.settings.rejoin_wait
                && let Some(Err(refusal)) =
                    record.submission.as_ref().map(|submission| self.check_master_fits(submission))
            {
                self.conclude(now, id.application, ApplicationState::Failed, FinalStatus::Failed, refusal.to_string());
                self.close_attempt(now, id.application);
            }
        }
    }

    /// Stops all of an attempt's containers, and retires its application if that is over.
    pub(super) fn close_attempt(&mut self, now: Now, application: ApplicationId) {
        let Attempt { id, .. } = self.attempts.remove(&application).expect("an attempt is closed once");
        self.release_all(now, id, |_| true);
        self.edit_record(application, |record| record.ledger.master(id).map(|master| master.finished_ms = now.unix_ms));
        self.scheduler.remove_attempt(id);
        if self.applications[&application].record.report.state.is_over() {
            self.retire(application);
        }
    }

    pub(super) fn release_all(&mut self, now: Now, attempt: AttemptId, which: fn(&ContainerId) -> bool) {
        let held: Vec<_> = self.scheduler.allocations(attempt).map(|allocation| allocation.id).filter(which).collect();
        held.into_iter().for_each(|container| _ = self.release(now, container));
    }

    pub(super) fn attempt(&mut self, id: AttemptId) -> &mut Attempt {
        self.attempts.get_mut(&id.application).expect("the scheduler knows only current attempts")
    }

    /// Ends an attempt whose master is gone. Unless that had finished, another takes over or the application fails.
    fn fail_attempt(
        &mut self,
        now: Now,
        AttemptId { application, number }: AttemptId,
        is_at_fault: bool,
        reason: &str,
    ) {
        let Some(submission) = self.application(application).record.submission.clone() else {
            return self.close_attempt(now, application);
        };
        tracing::info!(%application, attempt = number, reason, "a master has failed");
        let limit = submission.max_attempts.unwrap_or(u32::MAX).min(self.settings.max_attempts);
        let diagnostics = format!("The master of {application} failed on attempt {number}. {reason}");
        let record = &mut self.application(application).record;
        if let Some(master) = record.ledger.master(AttemptId { application, number }) {
            master.diagnostics = reason.into();
        }
        record.failures += u32::from(is_at_fault);
        if record.failures < limit {
            record.report.diagnostics = diagnostics;
            self.close_attempt(now, application);
            self.start_attempt(now, application);
        } else {
            self.conclude(now, application, ApplicationState::Failed, FinalStatus::Failed, diagnostics);
            self.close_attempt(now, application);
        }
    }
}

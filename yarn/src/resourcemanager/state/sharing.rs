//! Who may enter a queue or manage what is in it, and what follows when queues change or preempt.

use tusk_protocol::yarn::{ApplicationId, ApplicationReport, ContainerStatus, exit_status};

use super::{Now, State};
use crate::error::Refusal;
use crate::queues::{Layout, NoQueue, Right, User};
use crate::scheduler::{REVIEW_INTERVAL, Review};

impl State {
    pub fn rearrange(&mut self, layout: Layout) -> Result<(), Refusal> {
        // It may be misnamed, or being replaced. To go on would drop every limit and ACL.
        if let (Some(file), None) = (&self.scheduler.layout().file, &layout.file) {
            return Err(Refusal::BadQueues(format!("{} is gone. Put it back, or restart without it", file.display())));
        }
        self.scheduler.rearrange(layout).map_err(|error| Refusal::BadQueues(format!("{error}, but it still has some")))
    }

    pub fn move_application(&mut self, user: &User, id: ApplicationId, name: &str) -> Result<(), Refusal> {
        let report = self.managed_by(user, id, "move")?;
        let attempt = report.attempt.filter(|_| !report.state.is_over()).ok_or(Refusal::AlreadyOver(id))?;
        let queue = self.scheduler.layout().path_of(name);
        if queue != report.queue {
            self.scheduler.queues().find(&queue).ok_or_else(|| NoQueue::Unknown(name.into()))?;
            self.check_entry(user, &queue)?;
            self.scheduler.move_attempt(attempt, &queue);
            self.edit_record(id, |record| record.report.queue = queue);
        }
        Ok(())
    }

    /// Refuses a queue that cannot take another application from this user.
    pub(super) fn check_entry(&self, user: &User, path: &str) -> Result<(), Refusal> {
        let queues = self.scheduler.queues();
        let nearest = queues.nearest(path)?;
        if !self.scheduler.layout().allows(user, Right::Submit, path) {
            return Err(Refusal::Forbidden { user: user.name.clone(), action: format!("submit to {path}") });
        }
        queues.lineage(nearest).map(|key| &queues[key]).try_for_each(|queue| match queue.rules.max_applications {
            _ if queue.rules.is_stopped => Err(Refusal::QueueStopped(queue.path.clone())),
            Some(limit) if queue.usage.attempts >= limit => {
                Err(Refusal::QueueFull { queue: queue.path.clone(), limit })
            }
            _ => Ok(()),
        })
    }

    /// An application's report, if it is this user's own or in a queue that they administer.
    pub(super) fn managed_by(&self, user: &User, id: ApplicationId, verb: &str) -> Result<ApplicationReport, Refusal> {
        let report = self.report(id)?;
        let may = report.user == user.name || self.scheduler.layout().allows(user, Right::Administer, &report.queue);
        may.then_some(report)
            .ok_or_else(|| Refusal::Forbidden { user: user.name.clone(), action: format!("{verb} {id}") })
    }

    pub(super) fn review(&mut self, now: Now) {
        // After a restart, shares mean nothing until the nodes are back.
        let is_recovering = self.is_settling(now) && self.applications.values().any(|it| it.record.epoch > 0);
        if now.instant < self.reviewed + REVIEW_INTERVAL || is_recovering {
            return;
        }
        self.reviewed = now.instant;
        let Review { preempted, granted } = self.scheduler.review(now.instant);
        granted.into_iter().for_each(|allocation| self.granted(now, allocation));
        // An attempt's master is taken last, so each is still open when its turn comes.
        for allocation in preempted {
            tracing::info!(container = %allocation.id, "preempting");
            self.released(now, &allocation);
            self.tally.preempted_containers += 1;
            let ledger = &mut self.application(allocation.id.attempt.application).record.ledger;
            ledger.wasted += allocation.cost(now.instant);
            ledger.preempted_containers += 1;
            let diagnostics = "It was preempted to make room for another application.".into();
            self.announce_end(
                now,
                ContainerStatus { id: allocation.id, exit_status: exit_status::PREEMPTED, diagnostics },
            );
        }
    }
}

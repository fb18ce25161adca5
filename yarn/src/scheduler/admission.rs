//! Which attempts may have a master. The others wait out of line, the oldest first, and cost a round nothing.

use foldhash::HashMap;
use tusk_protocol::yarn::{AttemptId, Resource};

use super::Scheduler;
use super::attempt::Attempt;

/// Why an attempt has no master yet.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("Waiting for a NodeManager to join the cluster.")]
    NoNode,
    #[error("Waiting, as {0} runs as many applications as it may.")]
    MaxRunning(String),
    #[error("Waiting, as the masters in {0} hold as much memory as they may.")]
    MasterShare(String),
    #[error("Waiting, as its master would take {0} past its maximum.")]
    Maximum(String),
    #[error("Waiting for other applications to free memory for this one's master.")]
    NoRoom,
}

impl Scheduler {
    pub fn obstacle(&self, id: AttemptId) -> Option<Obstacle> {
        let attempt = self.attempts.get(&id).filter(|attempt| attempt.needs_master())?;
        let (leaf, size) = (&self.queues[attempt.queue], Resource::new(attempt.master_mb, 1));
        Some(match self.queue_obstacle(attempt) {
            _ if self.nodes.totals().nodes == 0 => Obstacle::NoNode,
            _ if !size.fits_in(self.queues.room(attempt.queue)) => Obstacle::Maximum(leaf.path.clone()),
            _ if attempt.is_admitted => Obstacle::NoRoom,
            obstacle => obstacle.unwrap_or_else(|| Obstacle::MaxRunning(attempt.user.to_string())),
        })
    }

    /// Brings shares up to date after nodes or attempts came or went, and admits those that now have a place.
    pub(super) fn settle(&mut self) {
        if !std::mem::take(&mut self.is_unsettled) {
            return;
        }
        self.queues.resize(self.nodes.totals().capacity);
        let (mut running, mut unadmitted) = (HashMap::<_, usize>::default(), Vec::new());
        for (id, attempt) in &self.attempts {
            *running.entry(attempt.user.clone()).or_default() += usize::from(attempt.is_admitted);
            unadmitted.extend((!attempt.is_admitted).then_some(*id));
            // The masters' share of the cluster may have grown.
            self.changed.extend((attempt.is_admitted && attempt.needs_master()).then_some(*id));
        }
        unadmitted.sort_unstable();
        for id in unadmitted {
            let attempt = &self.attempts[&id];
            let count = running.get_mut(&attempt.user).expect("every user was counted");
            let user_may = self.layout.max_running(&attempt.user).is_none_or(|limit| *count < limit);
            if user_may && self.queue_obstacle(attempt).is_none() {
                *count += 1;
                self.edit(id, |attempt| attempt.is_admitted = true);
                self.changed.insert(id);
            }
        }
    }

    fn queue_obstacle(&self, attempt: &Attempt) -> Option<Obstacle> {
        let mut lineage = self.queues.lineage(attempt.queue).map(|key| &self.queues[key]);
        if let Some(full) = lineage.find(|it| it.rules.max_running.is_some_and(|limit| it.usage.admitted >= limit)) {
            return Some(Obstacle::MaxRunning(full.path.clone()));
        }
        let leaf = &self.queues[attempt.queue];
        let masters_mb = leaf.usage.masters_mb + attempt.master_mb;
        let is_within =
            leaf.usage.admitted == 0 || masters_mb as f64 <= leaf.active_mb as f64 * leaf.rules.master_share;
        (!is_within).then(|| Obstacle::MasterShare(leaf.path.clone()))
    }
}

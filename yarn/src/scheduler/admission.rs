//! Which attempts may have a master. The others wait out of line, the oldest first, and cost a round nothing.

use foldhash::HashMap;
use tusk_protocol::yarn::{ApplicationId, AttemptId, Resource};

use super::attempt::Attempt;
use super::{Queue, Scheduler};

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
    #[error("Waiting for {0} to end, as no task of either fits beside both masters.")]
    GivingWay(ApplicationId),
    #[error("Waiting behind an older application, whose master is larger.")]
    BehindLarger,
}

impl Scheduler {
    pub fn obstacle(&self, id: AttemptId) -> Option<Obstacle> {
        let attempt = self.attempts.get(&id).filter(|attempt| attempt.needs_master())?;
        let (leaf, size) = (&self.queues[attempt.queue], Resource::new(attempt.master_mb, 1));
        Some(match self.queue_obstacle(attempt) {
            _ if self.nodes.totals().nodes == 0 => Obstacle::NoNode,
            _ if !size.fits_in(self.queues.room(attempt.queue)) => Obstacle::Maximum(leaf.path.clone()),
            _ if attempt.is_admitted => Obstacle::NoRoom,
            Some(obstacle) => obstacle,
            None if self.layout.max_running(&attempt.user).is_some() => Obstacle::MaxRunning(attempt.user.to_string()),
            None => Obstacle::BehindLarger,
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
        // For each leaf in which one has found the masters' part full, whether that stops those behind it.
        let mut is_closed = HashMap::default();
        for id in unadmitted {
            let attempt = &self.attempts[&id];
            let count = running.get_mut(&attempt.user).expect("every user was counted");
            let user_may = self.layout.max_running(&attempt.user).is_none_or(|limit| *count < limit);
            match self.queue_obstacle(attempt) {
                _ if !user_may || is_closed.get(&attempt.queue) == Some(&true) => {}
                Some(Obstacle::MasterShare(_)) => {
                    is_closed.entry(attempt.queue).or_insert_with(|| self.is_overtaken(id));
                }
                Some(_) => {}
                None => {
                    *count += 1;
                    self.edit(id, |attempt| attempt.is_admitted = true);
                    self.changed.insert(id);
                }
            }
        }
    }

    /// Whether only younger masters are in its way. Until then they may pass it, since an older one may never end.
    fn is_overtaken(&self, id: AttemptId) -> bool {
        let (attempt, leaf) = (&self.attempts[&id], &self.queues[self.attempts[&id].queue]);
        let elders = leaf.attempts.iter().filter(|other| **other < id);
        leaf.admits_master(elders.map(|it| self.attempts[it].standing().usage.masters_mb).sum(), attempt.master_mb)
    }

    fn queue_obstacle(&self, attempt: &Attempt) -> Option<Obstacle> {
        if let Some(awaited) = self.giving_way.get(&attempt.next_container.attempt.application) {
            return Some(Obstacle::GivingWay(awaited.application));
        }
        let mut lineage = self.queues.lineage(attempt.queue).map(|key| &self.queues[key]);
        if let Some(full) = lineage.find(|it| it.rules.max_running.is_some_and(|limit| it.usage.admitted >= limit)) {
            return Some(Obstacle::MaxRunning(full.path.clone()));
        }
        let leaf = &self.queues[attempt.queue];
        let is_within = leaf.admits_master(leaf.usage.masters_mb, attempt.master_mb);
        (!is_within).then(|| Obstacle::MasterShare(leaf.path.clone()))
    }
}

impl Queue {
    /// The first is exempt.
    fn admits_master(&self, others_mb: u64, master_mb: u64) -> bool {
        others_mb == 0 || (others_mb + master_mb) as f64 <= self.active_mb as f64 * self.rules.master_share
    }
}

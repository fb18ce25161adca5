//! A round of scheduling: down the tree to the most deserving attempt that can use a node, once for each grant.

use std::time::Instant;

use tusk_protocol::yarn::{AttemptId, Resource};

use super::demand::Offer;
use super::queue::{Member, Rank};
use super::tier::Placement;
use super::tree::{QueueKey, Queues};
use super::{Allocation, Policy, Scheduler};

/// Which nodes an attempt is offered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// Those that have gained room since the last round.
    Freed,
    Open,
    /// Those that are kept for it.
    Kept,
}

impl Scheduler {
    /// Grants all that can be granted.
    pub fn schedule(&mut self, now: Instant) -> Vec<Allocation> {
        while let Some(&(deadline, id)) = self.deadlines.first()
            && deadline <= now
        {
            self.deadlines.pop_first();
            self.changed.insert(id);
        }
        self.settle();
        let mut grants = Vec::new();
        for id in Vec::from_iter(self.changed.iter().copied().filter(|id| self.nodes.kept_for(*id).is_some())) {
            while let Some(placement) = self.choose(now, id, Reach::Kept, self.policy) {
                grants.push(self.grant(now, id, placement));
            }
        }
        for attempt in self.changed.iter().filter_map(|id| self.attempts.get(id)) {
            self.queues.stir(attempt.queue);
        }
        grants.extend(std::iter::from_fn(|| self.serve(now, Queues::ROOT, false)));
        self.changed.clear();
        self.nodes.forget_freed();
        self.queues.end_round();
        grants
    }

    /// The place that an attempt would take, within its queue's limits.
    pub(super) fn choose(&mut self, now: Instant, id: AttemptId, reach: Reach, policy: Policy) -> Option<Placement> {
        let offered = match reach {
            Reach::Freed => self.nodes.freed(),
            Reach::Open => self.nodes.open(),
            Reach::Kept => self.nodes.kept_for(id).filter(|_| self.attempts.contains_key(&id))?,
        };
        let room = self.room(id);
        let attempt = self.attempts.get_mut(&id).expect("an attempt in line exists");
        let offer = Offer { now, policy: &policy, nodes: &self.nodes, offered, room };
        let placement = attempt.choose(&offer, |deadline| _ = self.deadlines.insert((deadline, id)));
        if placement.is_none() && !attempt.largest.fits_in(room) {
            self.queues.note_limit(attempt.queue);
        }
        placement
    }

    pub(super) fn grant(&mut self, now: Instant, id: AttemptId, placement: Placement) -> Allocation {
        let attempt = self.attempts.get_mut(&id).expect("an attempt in line exists");
        let before = attempt.standing();
        let allocation = attempt.take(now, placement, &self.nodes);
        self.follow(id, before);
        self.nodes.occupy(&allocation);
        if self.nodes[allocation.node].kept_for.is_some() {
            self.nodes.keep(allocation.node, None);
        }
        // It may have lost its reason to pass up other nodes.
        if let Some(attempt) = self.attempts.get(&id).filter(|attempt| attempt.has_homeless()) {
            self.changed.insert(id);
            self.queues.stir(attempt.queue);
        }
        allocation
    }

    /// The largest container that an attempt's queue and user may take.
    pub(super) fn room(&self, id: AttemptId) -> Resource {
        let attempt = &self.attempts[&id];
        match self.queues[attempt.queue].is_user_at_limit(&attempt.user, self.nodes.totals().free().memory_mb) {
            true => Resource::default(),
            false => self.queues.room(attempt.queue),
        }
    }

    /// Grants one container below this queue.
    fn serve(&mut self, now: Instant, key: QueueKey, is_widened: bool) -> Option<Allocation> {
        let smallest_mb = self.smallest_wanted_mb().filter(|mb| self.nodes.open().sizes().may_hold(*mb))?;
        if !Resource::new(smallest_mb, 1).fits_in(self.queues[key].room()) {
            self.queues.note_limit(key);
            return None;
        }
        let is_widened = is_widened || self.queues[key].search.is_widened;
        let offered = if is_widened { self.nodes.open() } else { self.nodes.freed() }.sizes();
        loop {
            let (open, is_stirred) = (self.nodes.open().sizes(), self.queues[key].search.is_stirred);
            let is_worth_asking = |rank: &Rank| {
                let size_mb = rank.smallest_mb.max(smallest_mb);
                offered.may_hold(size_mb) || is_stirred && open.may_hold(size_mb) && self.is_stirred(rank.member)
            };
            let rank = self.queues[key].unasked().find(is_worth_asking)?;
            let grant = match rank.member {
                Member::Queue(child) => self.serve(now, child, is_widened),
                Member::Attempt(id) => {
                    let reach = if is_widened || self.changed.contains(&id) { Reach::Open } else { Reach::Freed };
                    self.choose(now, id, reach, self.policy).map(|placement| self.grant(now, id, placement))
                }
            };
            if grant.is_some() {
                return grant;
            }
            self.queues.pass(key, rank);
        }
    }

    fn is_stirred(&self, member: Member) -> bool {
        match member {
            Member::Queue(key) => self.queues[key].search.is_stirred,
            Member::Attempt(id) => self.changed.contains(&id),
        }
    }
}

//! The look at the whole cluster, once a second: what everyone is due, and who has gone without for too long.

use std::time::Instant;

use foldhash::HashMap;
use tusk_protocol::yarn::AttemptId;

use super::queue::Member;
use super::shares::{Bid, divide};
use super::tree::{QueueKey, Queues};
use super::{Allocation, Scheduler};
use crate::queues::Order;

#[derive(Default)]
pub struct Review {
    /// These are already released.
    pub preempted: Vec<Allocation>,
    /// What took their place.
    pub granted: Vec<Allocation>,
}

/// The memory that a queue or an attempt is due.
#[derive(Clone, Copy, Default)]
pub(super) struct Due {
    /// What it holds and could use.
    pub demand: u64,
    /// Its share, given everyone's demand.
    pub fair: u64,
    /// Its share if all that have applications wanted everything.
    pub even: u64,
}

pub(super) type Dues = HashMap<Member, Due>;

impl Scheduler {
    /// Preempts for those that are owed, and reserves nodes for those whose containers never find a gap.
    pub fn review(&mut self, now: Instant) -> Review {
        self.settle();
        // A user's limit moves with the free memory of the whole cluster, which no round follows.
        self.queues.widen_limiting();
        let dues = if self.queues[Queues::ROOT].usage.waiting > 0 { self.dues() } else { Dues::default() };
        let mut review = self.preempt(now, &dues);
        self.reserve(now, &dues);
        review.preempted.extend(self.break_gridlock());
        review
    }

    pub(super) fn held_mb(&self, member: Member) -> u64 {
        match member {
            Member::Queue(key) => self.queues[key].usage.held.memory_mb,
            Member::Attempt(id) => self.attempts[&id].held.memory_mb,
        }
    }

    /// Each attempt's part of `total`, in its leaf's order.
    pub(super) fn split(&self, leaf: QueueKey, mut total: u64, dues: &Dues) -> Vec<(AttemptId, u64)> {
        let queue = &self.queues[leaf];
        let demands = queue.attempts.iter().map(|id| dues[&Member::Attempt(*id)].demand);
        let parts = match queue.rules.order {
            Order::Fair => divide(total, &Vec::from_iter(demands.map(|most| Bid { weight: 1.0, minimum: 0, most }))),
            Order::Fifo => demands.map(|demand| take_up_to(&mut total, demand)).collect(),
        };
        queue.attempts.iter().copied().zip(parts).collect()
    }

    fn dues(&self) -> Dues {
        let mut dues = self.demands();
        let total = self.nodes.totals().capacity.memory_mb;
        for (key, fair) in self.queues.divide(total, |key| dues[&Member::Queue(key)].demand) {
            let queue = &self.queues[key];
            let even_part = queue.active_mb.max(fair) / queue.usage.admitted.max(1) as u64;
            let attempts =
                self.split(key, fair, &dues).into_iter().map(|(id, it)| (Member::Attempt(id), it, even_part));
            for (member, fair, even) in attempts.chain([(Member::Queue(key), fair, queue.active_mb)]) {
                dues.entry(member).and_modify(|due| *due = Due { fair, even, ..*due });
            }
        }
        dues
    }

    /// What a limit would refuse is no demand.
    fn demands(&self) -> Dues {
        let (mut dues, free_mb) = (Dues::default(), self.nodes.totals().free().memory_mb);
        for (key, queue) in self.queues.iter().rev() {
            let mut total: u64 = queue.children.iter().map(|child| dues[&Member::Queue(*child)].demand).sum();
            let mut user_rooms = HashMap::default();
            for id in &queue.attempts {
                let attempt = &self.attempts[id];
                let may_grow =
                    attempt.is_admitted && (!attempt.needs_master() || self.nodes.admits_master(attempt.master_mb));
                let wanted_mb = if may_grow { attempt.wanted().0.memory_mb } else { 0 };
                let room =
                    user_rooms.entry(&attempt.user).or_insert_with(|| queue.user_room_mb(&attempt.user, free_mb));
                let demand =
                    attempt.held.memory_mb + take_up_to(room, wanted_mb.min(self.nodes.totals().capacity.memory_mb));
                dues.insert(Member::Attempt(*id), Due { demand, ..Due::default() });
                total += demand;
            }
            dues.insert(Member::Queue(key), Due { demand: total.min(queue.maximum.memory_mb), ..Due::default() });
        }
        dues
    }
}

fn take_up_to(stock: &mut u64, most: u64) -> u64 {
    let taken = most.min(*stock);
    *stock -= taken;
    taken
}

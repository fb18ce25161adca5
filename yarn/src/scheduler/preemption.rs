//! Takes containers from those above their share for those that have long been below theirs.
//!
//! Nothing is taken unless that makes room for a container, which is granted in the same step. A victim keeps its
//! share and a taker is below its own, so nothing is taken back and forth.

use std::cmp::Reverse;
use std::time::Instant;

use foldhash::{HashMap, HashSet};
use tusk_protocol::yarn::AttemptId;

use super::nodes::NodeKey;
use super::queue::{Member, Queue};
use super::review::{Due, Dues, Review};
use super::round::Reach;
use super::tier::Placement;
use super::tree::QueueKey;
use super::{Allocation, Scheduler, is_master};
use crate::queues::{Dialect, Order};

/// The grounds on which an attempt may preempt.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Ground {
    Minimum,
    FairShare,
}

/// The memory that an attempt is owed, and that its queue is.
#[derive(Clone, Copy)]
struct Claim {
    id: AttemptId,
    leaf: QueueKey,
    owed_mb: u64,
    leaf_owed_mb: u64,
}

impl Scheduler {
    pub(super) fn preempt(&mut self, now: Instant, dues: &Dues) -> Review {
        let (claims, totals, mut review) = (self.ripe_claims(now, dues), self.nodes.totals(), Review::default());
        if claims.is_empty()
            || (totals.used.memory_mb as f64) < totals.capacity.memory_mb as f64 * self.layout.preempt_above
        {
            return review;
        }
        let rich = self.attempts.iter().filter(|(id, _)| self.has_surplus(**id, dues));
        let mut victims = Vec::from_iter(rich.flat_map(|(_, attempt)| attempt.containers.values().copied()));
        victims.sort_unstable_by_key(victim_order);
        // Where one attempt of a leaf cannot be satisfied, nor would the others that want the same size.
        let (mut hopeless, mut victims) = (HashSet::default(), &victims[..]);
        for claim in claims {
            let kind = (claim.leaf, self.attempts[&claim.id].smallest_mb);
            if !hopeless.contains(&kind) {
                self.enforce(now, claim, victims, dues, &mut review);
                hopeless.extend(self.is_short(claim).then_some(kind));
                victims = &victims[victims.iter().take_while(|it| !self.is_surplus(it, dues)).count()..];
            }
        }
        review
    }

    /// The claims that have been unmet for as long as their queue's patience, the least served first.
    fn ripe_claims(&mut self, now: Instant, dues: &Dues) -> Vec<Claim> {
        let (mut ripe, mut short_since) = (Vec::new(), HashMap::default());
        for (leaf, queue) in self.queues.iter().filter(|(_, queue)| queue.is_leaf() && queue.usage.waiting > 0) {
            let (Due { fair, even, .. }, rules) = (dues[&Member::Queue(leaf)], &queue.rules);
            let grounds = [
                (Ground::Minimum, rules.minimum_patience, queue.minimum_mb),
                (Ground::FairShare, rules.share_patience, (fair.max(even) as f64 * rules.share_threshold) as u64),
            ];
            for (ground, patience, amount) in grounds {
                let (Some(patience), leaf_owed_mb) = (patience, amount.min(fair)) else { continue };
                let parts = self.split(leaf, leaf_owed_mb, dues).into_iter();
                let claims = parts.map(|(id, owed_mb)| Claim { id, leaf, owed_mb, leaf_owed_mb });
                for claim in claims.filter(|claim| self.is_short(*claim)) {
                    let since = self.short_since.get(&(claim.id, ground)).copied().unwrap_or(now);
                    short_since.insert((claim.id, ground), since);
                    ripe.extend((now - since >= patience).then_some(claim));
                }
            }
        }
        self.short_since = short_since;
        ripe.sort_by_key(|claim| self.held_mb(Member::Attempt(claim.id)) * 1000 / claim.owed_mb);
        ripe
    }

    fn is_short(&self, Claim { id, leaf, owed_mb, leaf_owed_mb }: Claim) -> bool {
        let (usage, queue) = (self.attempts[&id].standing().usage, &self.queues[leaf]);
        let is_queue_short = queue.usage.held.memory_mb < leaf_owed_mb;
        usage.waiting > 0 && usage.held.memory_mb < owed_mb && (is_queue_short || self.preempts_within(queue))
    }

    fn enforce(&mut self, now: Instant, claim: Claim, victims: &[Allocation], dues: &Dues, review: &mut Review) {
        let (mut near, mut any, mut in_vain) = (victims.iter(), victims.iter(), HashSet::default());
        while self.is_short(claim) {
            if let Some(placement) = self.choose_at_once(now, claim.id) {
                review.granted.push(self.grant(now, claim.id, placement));
                continue;
            }
            let is_worth_trying = |it: &&Allocation| !in_vain.contains(&it.node) && self.may_take(claim.id, it, dues);
            let taker = &self.attempts[&claim.id];
            let nearest = near.find(|it| taker.wants_host(self.nodes[it.node].host_id) && is_worth_trying(it));
            let Some(victim) = nearest.or_else(|| any.find(is_worth_trying)) else { return };
            let taken = self.make_room(now, claim.id, victim.node, dues);
            in_vain.extend(taken.is_empty().then_some(victim.node));
            review.preempted.extend(taken);
        }
    }

    /// Without waiting for nearer nodes.
    fn choose_at_once(&mut self, now: Instant, id: AttemptId) -> Option<Placement> {
        let policy = self.policy.without_delays();
        [Reach::Kept, Reach::Open].into_iter().find_map(|reach| self.choose(now, id, reach, policy))
    }

    /// Releases as few of a node's containers as let the taker in, or none if that cannot be done.
    fn make_room(&mut self, now: Instant, taker: AttemptId, node: NodeKey, dues: &Dues) -> Vec<Allocation> {
        let mut candidates =
            Vec::from_iter(self.nodes[node].containers.iter().filter_map(|id| self.allocation(*id).copied()));
        candidates.sort_unstable_by_key(victim_order);
        let fits = |scheduler: &mut Self| scheduler.choose_at_once(now, taker).is_some();
        let (mut taken, mut is_enough) = (Vec::new(), false);
        for candidate in candidates {
            if !is_enough && self.may_take(taker, &candidate, dues) {
                taken.extend(self.release(candidate.id));
                is_enough = fits(self);
            }
        }
        if is_enough && taken.len() == 1 {
            return taken;
        }
        // A later, larger victim may have made an earlier one needless.
        taken.retain(|victim| {
            self.occupy(*victim);
            is_enough && !fits(self) && self.release(victim.id).is_some()
        });
        taken
    }

    /// Whether somebody might take one of an attempt's containers.
    fn has_surplus(&self, id: AttemptId, dues: &Dues) -> bool {
        let attempt = &self.attempts[&id];
        let (leaf, Due { fair, even, .. }) = (&self.queues[attempt.queue], dues[&Member::Queue(attempt.queue)]);
        leaf.rules.is_preemptable
            && (leaf.usage.held.memory_mb > fair.min(even) || self.preempts_within(leaf))
            && attempt.held.memory_mb > dues[&Member::Attempt(id)].fair
    }

    fn is_surplus(&self, container: &Allocation, dues: &Dues) -> bool {
        self.has_surplus(container.id.attempt, dues) && self.allocation(container.id).is_some()
    }

    fn may_take(&self, taker: AttemptId, victim: &Allocation, dues: &Dues) -> bool {
        let loser = victim.id.attempt;
        let (to, from) = (self.attempts[&taker].queue, self.attempts[&loser].queue);
        let is_last = self.attempts[&loser].containers.len() == 1;
        if !self.has_surplus(loser, dues) || is_master(victim.id) && !is_last {
            return false;
        }
        // The rivals are the two attempts in one leaf, or else the queues above each as far as they differ.
        let side = |id, own: QueueKey, other: QueueKey| {
            let queues =
                self.queues.lineage(own).take_while(move |key| self.queues.lineage(other).all(|it| it != *key));
            queues.map(Member::Queue).chain((own == other).then_some(Member::Attempt(id)))
        };
        // By demand alone, a taker that wants less than the victim's size would never get it.
        let measures: [fn(&Due) -> u64; 2] = [|due| due.fair, |due| due.even];
        let is_just = |share: fn(&Due) -> u64| {
            side(taker, to, from).all(|it| self.held_mb(it) < share(&dues[&it]))
                && side(loser, from, to).all(|it| self.held_mb(it) >= share(&dues[&it]) + victim.size.memory_mb)
        };
        (to != from || self.preempts_within(&self.queues[to]))
            && measures.into_iter().any(is_just)
            && self.allocation(victim.id).is_some()
    }

    fn preempts_within(&self, leaf: &Queue) -> bool {
        self.layout.dialect == Dialect::Fair && leaf.rules.order == Order::Fair
    }
}

/// The newest first, as they have the least work to lose, and masters last.
fn victim_order(container: &Allocation) -> impl Ord + use<> {
    (is_master(container.id), Reverse((container.since, container.id)))
}

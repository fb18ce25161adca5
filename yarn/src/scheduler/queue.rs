//! One queue: what it holds, what it may hold, and whose turn it is.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Unbounded};

use foldhash::HashMap;
use tusk_protocol::yarn::{AttemptId, Resource};

use super::attempt::Standing;
use super::shares::LEAST_WEIGHT;
use super::tree::QueueKey;
use crate::queues::{Order, QueueSpec, Rules, UserLimit};

pub struct Queue {
    pub path: String,
    pub rules: Rules,
    pub parent: Option<QueueKey>,
    pub children: Vec<QueueKey>,
    /// Only a leaf has any.
    pub attempts: BTreeSet<AttemptId>,
    pub usage: Usage,
    pub minimum_mb: u64,
    pub maximum: Resource,
    /// Its share if every queue wanted all that it could get.
    pub guaranteed_mb: u64,
    /// The same, among only the queues that have applications.
    pub active_mb: u64,
    pub(super) template: Option<Rules>,
    pub(super) is_declared: bool,
    /// Its members that want something.
    pub(super) line: BTreeSet<Rank>,
    /// Whether its maximum or its limit on users has held back an attempt since that last eased.
    pub(super) is_limiting: bool,
    pub(super) search: Search,
    /// Kept only where users are limited.
    users: HashMap<String, Usage>,
    waiting_users: u64,
}

/// A sum over attempts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub held: Resource,
    pub attempts: usize,
    /// Those that may have a master, and their masters' memory, placed or not.
    pub admitted: usize,
    pub masters_mb: u64,
    /// Those that are admitted and want a container.
    pub waiting: usize,
}

/// A place in line. A grant only ever moves a member back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    served: u64,
    pub member: Member,
    /// It wants nothing smaller, so a round skips it for a smaller gap at little cost.
    pub smallest_mb: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Member {
    Queue(QueueKey),
    Attempt(AttemptId),
}

/// How far one round of scheduling has come in a queue.
#[derive(Default, PartialEq, Eq)]
pub struct Search {
    /// Room only shrinks during a round, so the members up to this one, which found none, are not asked again.
    pub passed: Option<Rank>,
    /// Something below it may accept a node that it did not before.
    pub is_stirred: bool,
    /// Everything below it may.
    pub is_widened: bool,
}

impl Queue {
    pub(super) fn new(path: String, parent: Option<QueueKey>, spec: &QueueSpec, is_declared: bool) -> Self {
        Self {
            path,
            rules: spec.rules.clone(),
            parent,
            children: Vec::new(),
            attempts: BTreeSet::new(),
            usage: Usage::default(),
            minimum_mb: 0,
            maximum: Resource::UNLIMITED,
            guaranteed_mb: 0,
            active_mb: 0,
            template: spec.template.clone(),
            is_declared,
            line: BTreeSet::new(),
            is_limiting: false,
            search: Search::default(),
            users: HashMap::default(),
            waiting_users: 0,
        }
    }

    pub fn is_leaf(&self) -> bool {
        self.template.is_none()
    }

    pub(super) fn room(&self) -> Resource {
        self.maximum - self.usage.held
    }

    /// The members that this round has yet to ask, the most deserving first.
    pub(super) fn unasked(&self) -> impl Iterator<Item = Rank> {
        self.line.range((self.search.passed.map_or(Unbounded, Excluded), Unbounded)).copied()
    }

    /// Queues below their minimum come first, the furthest below it leading. The rest go by memory for each weight.
    pub(super) fn rank(&self, key: QueueKey) -> Option<Rank> {
        let held = self.usage.held.memory_mb;
        let served = match held < self.minimum_mb {
            true => held as f64 / self.minimum_mb as f64,
            false => 1.0 + (held + 1) as f64 / self.rules.weight.max(LEAST_WEIGHT),
        };
        // The bits of positive floats are in the order of their values.
        (self.usage.waiting > 0).then_some(Rank {
            served: served.to_bits(),
            member: Member::Queue(key),
            smallest_mb: 0,
        })
    }

    pub(super) fn rank_of(&self, id: AttemptId, Standing { usage, smallest_mb }: Standing) -> Option<Rank> {
        let served = if self.rules.order == Order::Fair { usage.held.memory_mb } else { 0 };
        smallest_mb.map(|smallest_mb| Rank { served, member: Member::Attempt(id), smallest_mb })
    }

    /// How much more memory a user may take here, while the cluster has `free_mb`. Their last container may pass this.
    pub(super) fn user_room_mb(&self, user: &str, free_mb: u64) -> u64 {
        let limit = self.user_limit_mb(free_mb);
        let Usage { held, masters_mb, .. } = self.users.get(user).copied().unwrap_or_default();
        // However small the limit, masters alone never use it up, or none of them would finish.
        limit.max(masters_mb + 1).saturating_sub(held.memory_mb)
    }

    pub(super) fn is_user_at_limit(&self, user: &str, free_mb: u64) -> bool {
        self.usage.held.memory_mb >= self.user_limit_mb(free_mb) && self.user_room_mb(user, free_mb) == 0
    }

    fn user_limit_mb(&self, free_mb: u64) -> u64 {
        let Some(UserLimit { least_part, factor }) = self.rules.user_limit else { return u64::MAX };
        let within_reach = (self.usage.held.memory_mb + free_mb).max(self.guaranteed_mb).min(self.maximum.memory_mb);
        let even = within_reach as f64 * least_part.max(1.0 / self.waiting_users.max(1) as f64);
        // `min` skips the NaN of no guarantee times no limit.
        even.min(self.guaranteed_mb as f64 * factor) as u64
    }

    /// Returns whether fewer users now want more.
    pub(super) fn count_user(&mut self, user: &str, before: Usage, after: Usage) -> bool {
        if self.rules.user_limit.is_none() {
            return false;
        }
        if before.attempts == 0 {
            self.users.entry(user.into()).or_default();
        }
        let usage = self.users.get_mut(user).expect("a user is counted from their first attempt on");
        let was_waiting = usage.waiting > 0;
        usage.replace(before, after);
        let is_waiting = usage.waiting > 0;
        if usage.attempts == 0 {
            self.users.remove(user);
        }
        self.waiting_users = self.waiting_users + u64::from(is_waiting) - u64::from(was_waiting);
        was_waiting && !is_waiting
    }
}

impl Usage {
    pub(super) fn replace(&mut self, before: Self, after: Self) {
        self.held += after.held;
        self.held -= before.held;
        self.attempts = self.attempts + after.attempts - before.attempts;
        self.admitted = self.admitted + after.admitted - before.admitted;
        self.masters_mb = self.masters_mb + after.masters_mb - before.masters_mb;
        self.waiting = self.waiting + after.waiting - before.waiting;
    }
}

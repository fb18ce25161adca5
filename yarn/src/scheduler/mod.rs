//! Decides which application gets which node's memory. It does no I/O and reads no clock.
//!
//! Callers report what changed, then call [`Scheduler::schedule`]. After that call no waiting ask fits on any node
//! that it would accept, so the next one need only look at the nodes that gained room and the attempts whose asks
//! changed.
//!
//! Only memory limits placement, as in Hadoop's default. Cores choose among the nodes that have room.

mod admission;
mod attempt;
mod demand;
mod gridlock;
mod node_set;
mod nodes;
mod preemption;
mod queue;
mod reservation;
mod review;
mod round;
mod shares;
#[cfg(test)]
mod tests;
mod tier;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use tusk_protocol::yarn::{ApplicationId, Ask, AskKey, AttemptId, ContainerId, NodeId, Resource};

pub use self::admission::Obstacle;
use self::attempt::{Attempt, Standing};
use self::nodes::PlaceId;
pub use self::nodes::{Node, NodeKey, Nodes};
use self::preemption::Ground;
pub use self::queue::Queue;
use self::reservation::Waits;
pub use self::review::Review;
pub use self::tree::{QueueKey, Queues};
use crate::queues::{Layout, NoQueue};

/// How often [`Scheduler::review`] is to be called.
pub const REVIEW_INTERVAL: Duration = Duration::from_secs(1);

/// The number of each attempt's first container, which holds its master.
const MASTER_NUMBER: u64 = 1;

pub fn is_master(container: ContainerId) -> bool {
    container.number == MASTER_NUMBER
}

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// Sizes are rounded up to a multiple of this.
    pub min_container_mb: u64,
    pub max_container_mb: u64,
    /// How long an ask passes up other nodes for one of its hosts.
    pub host_delay: Duration,
    /// How much longer it passes them up for one of its racks.
    pub rack_delay: Duration,
}

/// Memory on a node that belongs to a container.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    pub id: ContainerId,
    pub node: NodeKey,
    pub size: Resource,
    pub ask: AskKey,
    pub since: Instant,
}

/// Whose an attempt is, and the path of its queue.
#[derive(Clone, Copy)]
pub struct Seat<'a> {
    pub user: &'a str,
    pub queue: &'a str,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "a container of {asked_mb} MB can never start, as the most that this application can get is {most_mb} MB: \
     ask for less, or raise yarn.nodemanager.resource.memory-mb (and yarn.scheduler.maximum-allocation-mb, if set)"
)]
pub struct NeverFits {
    pub asked_mb: u64,
    pub most_mb: u64,
}

pub struct Scheduler {
    policy: Policy,
    layout: Layout,
    nodes: Nodes,
    queues: Queues,
    attempts: HashMap<AttemptId, Attempt>,
    /// How many attempts in line have each size as their smallest.
    smallest_sizes: BTreeMap<u64, usize>,
    /// Whether nodes or attempts have come or gone since shares were worked out.
    is_unsettled: bool,
    /// Attempts that may now accept a node that they did not before.
    changed: HashSet<AttemptId>,
    /// When an attempt's wait for locality runs out. An entry that no longer applies costs one needless look.
    deadlines: BTreeSet<(Instant, AttemptId)>,
    short_since: HashMap<(AttemptId, Ground), Instant>,
    waits: Waits,
    /// Applications that get no master until that attempt has ended.
    giving_way: HashMap<ApplicationId, AttemptId>,
}

impl Scheduler {
    pub fn new(policy: Policy, layout: Layout) -> Self {
        Self {
            policy,
            nodes: Nodes::new(policy.min_container_mb, layout.master_share()),
            queues: Queues::new(&layout.root),
            layout,
            attempts: HashMap::default(),
            smallest_sizes: BTreeMap::new(),
            is_unsettled: true,
            changed: HashSet::default(),
            deadlines: BTreeSet::new(),
            short_since: HashMap::default(),
            waits: Waits::default(),
            giving_way: HashMap::default(),
        }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn nodes(&self) -> &Nodes {
        &self.nodes
    }

    pub fn queues(&self) -> &Queues {
        &self.queues
    }

    /// Takes up another layout, unless some attempt's queue could not be a leaf in it.
    pub fn rearrange(&mut self, layout: Layout) -> Result<(), NoQueue> {
        let mut queues = Queues::new(&layout.root);
        let seats = self.attempts.iter().map(|(id, attempt)| {
            queues.enter(&self.queues[attempt.queue].path, *id, &attempt.user, attempt.standing())
        });
        let seats: Vec<_> = seats.collect::<Result<_, _>>()?;
        self.attempts.values_mut().zip(seats).for_each(|(attempt, queue)| attempt.queue = queue);
        self.changed.extend(self.attempts.keys());
        (self.nodes.master_share, self.is_unsettled) = (layout.master_share(), true);
        (self.queues, self.layout) = (queues, layout);
        Ok(())
    }

    /// Adds a node, or brings back one that was removed.
    pub fn add_node(&mut self, id: NodeId, rack: String, capacity: Resource) -> NodeKey {
        self.is_unsettled = true;
        self.nodes.add(id, rack, capacity)
    }

    /// Removes a node whose containers have all been released.
    pub fn remove_node(&mut self, node: NodeKey) {
        self.is_unsettled = true;
        self.nodes.remove(node);
    }

    /// Starts an attempt, whose first container will be its master. Its containers' ids carry `epoch`.
    pub fn add_attempt(&mut self, id: AttemptId, epoch: u32, seat: Seat, master_asks: &[Ask]) {
        self.seat(id, Attempt::new(id, epoch, seat.user, false), seat.queue);
        self.ask(id, master_asks);
    }

    /// Takes up an attempt whose master was placed before a restart.
    pub fn resume_attempt(&mut self, id: AttemptId, epoch: u32, seat: Seat) {
        self.seat(id, Attempt::new(id, epoch, seat.user, true), seat.queue);
    }

    /// Moves an attempt, with all that it holds, to another queue.
    pub fn move_attempt(&mut self, id: AttemptId, queue: &str) {
        if let Some(attempt) = self.unseat(id) {
            self.seat(id, attempt, queue);
        }
    }

    /// Removes an attempt whose containers have all been released.
    pub fn remove_attempt(&mut self, id: AttemptId) {
        self.withdraw_asks(id);
        self.giving_way.retain(|_, awaited| *awaited != id);
        assert!(self.unseat(id).is_none_or(|attempt| attempt.containers.is_empty()), "{id} still holds containers");
    }

    /// Refuses a size that would not fit even if nothing ran but the master of `asker`.
    pub fn check_size(&self, asker: Option<AttemptId>, size: Resource) -> Result<(), NeverFits> {
        let master = asker.and_then(|id| self.attempts.get(&id)?.master());
        let beside_master = |(key, node): (NodeKey, &Node)| {
            let taken = master.filter(|master| master.node == key).map_or(0, |master| master.size.memory_mb);
            node.capacity.memory_mb.saturating_sub(taken).min(self.policy.max_container_mb)
        };
        // Lost nodes count, since they may come back. With no node yet, only the setting can tell.
        let limits = || self.nodes.iter().map(beside_master);
        let asked_mb = self.policy.round_up(size).memory_mb;
        if limits().any(|limit| asked_mb <= limit) {
            return Ok(());
        }
        let most_mb = limits().max().unwrap_or(self.policy.max_container_mb);
        if asked_mb <= most_mb { Ok(()) } else { Err(NeverFits { asked_mb, most_mb }) }
    }

    /// The largest container that some node could hold. With no node yet, only the setting limits it.
    pub fn largest_container(&self) -> Resource {
        let capacities = self.nodes.iter().map(|(_, node)| node.capacity);
        let largest = capacities.reduce(Resource::most);
        let Resource { memory_mb, vcores } = largest.unwrap_or(Resource::UNLIMITED);
        Resource::new(memory_mb.min(self.policy.max_container_mb), vcores)
    }

    /// Replaces the counts that these asks name.
    pub fn ask(&mut self, id: AttemptId, asks: &[Ask]) {
        if let Some(attempt) = self.attempts.get_mut(&id).filter(|_| !asks.is_empty()) {
            let before = attempt.standing();
            attempt.ask(asks, &self.policy, &self.nodes);
            self.follow(id, before);
            self.changed.insert(id);
        }
    }

    pub fn withdraw_asks(&mut self, id: AttemptId) {
        self.edit(id, Attempt::withdraw_asks);
    }

    /// Keeps an attempt off a host or a rack, or lets it back.
    pub fn set_avoided(&mut self, id: AttemptId, place: String, avoided: bool) {
        self.edit(id, |attempt| attempt.set_avoided(PlaceId::of(&place), avoided));
        self.changed.insert(id);
    }

    /// Records a container as running, whether it was granted just now or before a restart.
    pub fn occupy(&mut self, allocation: Allocation) {
        if self.edit(allocation.id.attempt, |attempt| attempt.occupy(allocation)).is_some() {
            self.nodes.occupy(&allocation);
        }
    }

    pub fn release(&mut self, id: ContainerId) -> Option<Allocation> {
        let allocation = self.edit(id.attempt, |attempt| attempt.release(id))??;
        self.nodes.release(&allocation);
        self.changed.extend(self.nodes[allocation.node].kept_for);
        self.is_unsettled |= is_master(id);
        Some(allocation)
    }

    pub fn allocation(&self, id: ContainerId) -> Option<&Allocation> {
        self.attempts.get(&id.attempt)?.containers.get(&id)
    }

    pub fn allocations(&self, id: AttemptId) -> impl Iterator<Item = &Allocation> {
        self.attempts.get(&id).into_iter().flat_map(|attempt| attempt.containers.values())
    }

    /// The sum and the number of an attempt's containers.
    pub fn held(&self, id: AttemptId) -> (Resource, u64) {
        self.attempts.get(&id).map(|attempt| (attempt.held, attempt.containers.len() as u64)).unwrap_or_default()
    }

    /// The sum and the number of the containers that an attempt waits for.
    pub fn wanted(&self, id: AttemptId) -> (Resource, u64) {
        self.attempts.get(&id).map(Attempt::wanted).unwrap_or_default()
    }

    /// What more an attempt could get without preempting.
    pub fn headroom(&self, id: AttemptId) -> Resource {
        let (attempt, free) = (&self.attempts[&id], self.nodes.totals().free());
        let user_mb = self.queues[attempt.queue].user_room_mb(&attempt.user, free.memory_mb);
        // A user who is below their limit may take one more container of any size.
        let user_mb = if user_mb > 0 { user_mb.max(attempt.largest.memory_mb) } else { 0 };
        free.least(self.queues.room(attempt.queue)).least(Resource::new(user_mb, u64::MAX))
    }

    fn smallest_wanted_mb(&self) -> Option<u64> {
        self.smallest_sizes.keys().next().copied()
    }

    fn seat(&mut self, id: AttemptId, mut attempt: Attempt, queue: &str) {
        let seated = self.queues.enter(queue, id, &attempt.user, attempt.standing());
        attempt.queue = seated.expect("a queue is checked before an attempt is put in it");
        self.attempts.insert(id, attempt);
        self.changed.insert(id);
        self.is_unsettled = true;
    }

    fn unseat(&mut self, id: AttemptId) -> Option<Attempt> {
        let attempt = self.attempts.remove(&id)?;
        self.queues.leave(attempt.queue, id, &attempt.user, attempt.standing());
        self.is_unsettled = true;
        Some(attempt)
    }

    fn edit<T>(&mut self, id: AttemptId, change: impl FnOnce(&mut Attempt) -> T) -> Option<T> {
        let attempt = self.attempts.get_mut(&id)?;
        let before = attempt.standing();
        let outcome = change(attempt);
        self.follow(id, before);
        Some(outcome)
    }

    /// Brings the counts up to date with a change in an attempt.
    fn follow(&mut self, id: AttemptId, before: Standing) {
        let attempt = &self.attempts[&id];
        let after = attempt.standing();
        if after != before {
            self.queues.update(attempt.queue, id, &attempt.user, before, after);
        }
        if after.smallest_mb != before.smallest_mb {
            before.smallest_mb.inspect(|mb| _ = self.smallest_sizes.entry(*mb).and_modify(|count| *count -= 1));
            after.smallest_mb.inspect(|mb| *self.smallest_sizes.entry(*mb).or_default() += 1);
            self.smallest_sizes.retain(|_, count| *count > 0);
        }
    }
}

impl Allocation {
    /// Its size times its milliseconds so far.
    pub fn cost(&self, now: Instant) -> Resource {
        self.size.times((now - self.since).as_millis() as u64)
    }
}

impl Policy {
    /// Java's masters keep sizes in an `int`.
    pub const NO_LIMIT_MB: u64 = i32::MAX as u64;

    fn without_delays(self) -> Self {
        Self { host_delay: Duration::ZERO, rack_delay: Duration::ZERO, ..self }
    }

    fn round_up(&self, size: Resource) -> Resource {
        let memory_mb = size.memory_mb.max(1).checked_next_multiple_of(self.min_container_mb).unwrap_or(u64::MAX);
        Resource::new(memory_mb, size.vcores.max(1))
    }
}

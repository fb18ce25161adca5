//! Keeps nodes for an attempt whose containers are larger than the gaps that others fill as soon as they open.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use tusk_protocol::yarn::{AttemptId, ContainerId};

use super::Scheduler;
use super::nodes::NodeKey;
use super::queue::Member;
use super::review::Dues;

/// How long an attempt stays below its share before nodes are kept for it.
const PATIENCE: Duration = Duration::from_secs(2);
/// When it lets go and starts over, in case what runs there waits for the room that it keeps.
const LIFETIME: Duration = Duration::from_secs(60);

pub(super) struct Wait {
    since: Instant,
    /// The attempt's next container at the last review.
    next: ContainerId,
    kept: Vec<NodeKey>,
}

pub(super) type Waits = HashMap<AttemptId, Wait>;

impl Scheduler {
    pub(super) fn reserve(&mut self, now: Instant, dues: &Dues) {
        let mut waits = std::mem::take(&mut self.waits);
        waits.retain(|id, wait| self.go_on_waiting(now, *id, wait, dues));
        let mut short =
            Vec::from_iter(self.attempts.keys().map(|id| (*id, self.owed_mb(*id, dues))).filter(|it| it.1 > 0));
        short.sort_unstable();
        for (id, owed_mb) in short {
            let (attempt, smallest_mb) = (&self.attempts[&id], self.smallest_wanted_mb().unwrap_or_default());
            let wait = waits.entry(id).or_insert(Wait { since: now, next: attempt.next_container, kept: Vec::new() });
            wait.next = attempt.next_container;
            if now - wait.since >= PATIENCE {
                for node in attempt.nodes_to_await(&self.nodes, smallest_mb, self.room(id), owed_mb, wait.kept.len()) {
                    self.nodes.keep(node, Some(id));
                    self.changed.insert(id);
                    wait.kept.push(node);
                }
            }
        }
        self.waits = waits;
    }

    /// Opens the nodes that an attempt no longer needs. A grant has opened its node already.
    fn go_on_waiting(&mut self, now: Instant, id: AttemptId, wait: &mut Wait, dues: &Dues) -> bool {
        let goes_on = self.owed_mb(id, dues) > 0 && now - wait.since < LIFETIME;
        wait.kept.retain(|node| self.nodes[*node].kept_for == Some(id));
        // One that finds nearer nodes meanwhile never gets round to a node that it has passed up.
        let served = self.attempts.get(&id).filter(|attempt| attempt.next_container != wait.next);
        let is_passed_up = |node: NodeKey| served.is_some_and(|it| it.largest.memory_mb <= self.nodes[node].free_mb());
        for node in Vec::from_iter(wait.kept.extract_if(.., |node| !goes_on || is_passed_up(*node))) {
            self.nodes.keep(node, None);
        }
        goes_on
    }

    fn owed_mb(&self, id: AttemptId, dues: &Dues) -> u64 {
        let waiting = self.attempts.get(&id).filter(|attempt| attempt.standing().usage.waiting > 0);
        waiting.map_or(0, |attempt| dues[&Member::Attempt(id)].fair.saturating_sub(attempt.held.memory_mb))
    }
}

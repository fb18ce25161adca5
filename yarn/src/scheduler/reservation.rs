//! Keeps a node for an attempt whose container is larger than the gaps that others fill as soon as they open.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use tusk_protocol::yarn::{AttemptId, ContainerId};

use super::Scheduler;
use super::nodes::NodeKey;
use super::queue::Member;
use super::review::Dues;

/// How long an attempt below its share goes without a grant before a node is kept for it.
const PATIENCE: Duration = Duration::from_secs(3);
/// When it lets go and starts over, in case what runs there waits for the room that it keeps.
const LIFETIME: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub(super) struct Wait {
    since: Instant,
    node: Option<NodeKey>,
}

/// By the id of the container that is waited for, so that a grant ends the wait.
pub(super) type Waits = HashMap<ContainerId, Wait>;

impl Scheduler {
    pub(super) fn reserve(&mut self, now: Instant, dues: &Dues) {
        let is_short = |id: AttemptId| {
            dues.get(&Member::Attempt(id)).is_some_and(|due| self.held_mb(Member::Attempt(id)) < due.fair)
        };
        let short = self.attempts.iter().filter(|(id, attempt)| attempt.standing().usage.waiting > 0 && is_short(**id));
        let mut wanted = Vec::from_iter(short.map(|(_, attempt)| attempt.next_container));
        wanted.sort_unstable();

        let is_over = |container: &ContainerId, wait: &mut Wait| {
            let is_lost = wait.node.is_some_and(|node| self.nodes[node].kept_for != Some(container.attempt));
            is_lost || now - wait.since >= LIFETIME || wanted.binary_search(container).is_err()
        };
        for (container, wait) in Vec::from_iter(self.waits.extract_if(is_over)) {
            if let Some(node) = wait.node.filter(|node| self.nodes[*node].kept_for == Some(container.attempt)) {
                self.nodes.keep(node, None);
            }
        }
        for container in wanted {
            let Wait { since, node } = *self.waits.entry(container).or_insert(Wait { since: now, node: None });
            if node.is_none() && now - since >= PATIENCE {
                let (id, smallest_mb) = (container.attempt, self.smallest_wanted_mb().unwrap_or_default());
                let node = self.attempts[&id].node_to_await(&self.nodes, smallest_mb, self.room(id));
                node.inspect(|node| self.nodes.keep(*node, Some(id)));
                self.waits.insert(container, Wait { since, node });
            }
        }
    }
}

//! Frees jobs whose masters are in each other's way: each could run alone, but no task fits beside all the masters.

use tusk_protocol::yarn::AttemptId;

use super::attempt::Attempt;
use super::nodes::{Node, NodeKey};
use super::{Allocation, Scheduler};

impl Scheduler {
    /// Takes the youngest's master, whatever the queues say of preemption. It then waits for the oldest to end.
    pub(super) fn break_gridlock(&mut self) -> Option<Allocation> {
        let running = self.attempts.iter().filter(|(_, attempt)| !attempt.containers.is_empty());
        let stuck: Option<Vec<AttemptId>> =
            running.map(|(id, attempt)| self.is_shut_out(attempt).then_some(*id)).collect();
        let (oldest, youngest) = (*stuck.as_ref()?.iter().min()?, *stuck.as_ref()?.iter().max()?);
        self.giving_way.insert(youngest.application, oldest);
        self.release(self.attempts[&youngest].master()?.id)
    }

    /// Whether it has only its master, and what it waits for would fit but for other masters.
    fn is_shut_out(&self, attempt: &Attempt) -> bool {
        let (Some(master), Some(wanted_mb), 1) =
            (attempt.master(), attempt.standing().smallest_mb, attempt.containers.len())
        else {
            return false;
        };
        let fits_alone = |(key, node): (NodeKey, &Node)| {
            let own_mb = if key == master.node { master.size.memory_mb } else { 0 };
            node.is_live && wanted_mb.saturating_add(own_mb) <= node.capacity.memory_mb
        };
        self.nodes.iter().all(|(_, node)| node.mb_for_tasks() < wanted_mb) && self.nodes.iter().any(fits_alone)
    }
}

//! Nodes on which attempts keep failing. Without a rest, one with a full disk would use up a task's attempts at once.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// The rest after a second failure in a row. Each further one doubles it.
const FIRST_REST: Duration = Duration::from_secs(5);
const MAX_DOUBLINGS: u32 = 7;

#[derive(Default)]
pub struct Penalties {
    failures_in_a_row: BTreeMap<usize, u32>,
    /// A rest always ends, since the other nodes may be full or gone.
    resting_until: BTreeMap<usize, Instant>,
}

impl Penalties {
    /// At most half of `nodes` rest at a time: if more fail, the fault is the job's.
    pub fn failed(&mut self, node: usize, nodes: usize, now: Instant) {
        let failures = self.failures_in_a_row.entry(node).or_default();
        *failures += 1;
        if *failures >= 2 && self.resting_until.len() < nodes / 2 {
            self.resting_until.insert(node, now + FIRST_REST * (1 << (*failures - 2).min(MAX_DOUBLINGS)));
        }
    }

    pub fn succeeded(&mut self, node: usize) {
        self.failures_in_a_row.remove(&node);
    }

    pub fn expire(&mut self, now: Instant) {
        self.resting_until.retain(|_, until| *until > now);
    }

    pub fn is_resting(&self, node: Option<usize>) -> bool {
        node.is_some_and(|node| self.resting_until.contains_key(&node))
    }
}

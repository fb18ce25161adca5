//! Tasks that wait for a worker on any node but one: retries of attempts that failed there, and twins of slow ones.

use std::time::{Duration, Instant};

use crate::ids::{TaskId, TaskKind};

/// How long a retry waits for another node before any will do.
const RETRY_WAIT: Duration = Duration::from_secs(3);

pub struct Detour {
    pub task: TaskId,
    shunned: Option<usize>,
    /// `None` for a twin, which waits as long as it is wanted.
    until: Option<Instant>,
}

#[derive(Default)]
pub struct Detours(Vec<Detour>);

impl Detour {
    pub fn is_twin(&self) -> bool {
        self.until.is_none()
    }

    fn is_ready(&self, maps_are_done: bool) -> bool {
        maps_are_done || self.task.kind == TaskKind::Map
    }
}

impl Detours {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn twins(&self) -> usize {
        self.0.iter().filter(|detour| detour.is_twin()).count()
    }

    pub fn add_retry(&mut self, task: TaskId, shunned: usize, now: Instant) {
        self.0.push(Detour { task, shunned: Some(shunned), until: Some(now + RETRY_WAIT) });
    }

    pub fn add_twin(&mut self, task: TaskId, shunned: Option<usize>) {
        self.0.push(Detour { task, shunned, until: None });
    }

    pub fn cancel(&mut self, task: TaskId) {
        self.0.retain(|detour| detour.task != task);
    }

    /// Takes out the retries that have waited long enough.
    pub fn expire(&mut self, now: Instant) -> Vec<TaskId> {
        self.0.extract_if(.., |detour| detour.until.is_some_and(|until| until <= now)).map(|it| it.task).collect()
    }

    /// One for a worker on `node`. `None` for a worker that may take any.
    pub fn take(&mut self, node: Option<usize>, maps_are_done: bool) -> Option<Detour> {
        let suits = |detour: &mut Detour| detour.is_ready(maps_are_done) && (node.is_none() || detour.shunned != node);
        self.0.extract_if(.., suits).next()
    }

    /// A node for each, as far as there is room: the emptiest.
    pub fn wanted_workers(&self, mut free_slots: Vec<usize>, maps_are_done: bool) -> Vec<usize> {
        let place = |detour: &Detour| {
            let others = (0..free_slots.len()).filter(|&node| Some(node) != detour.shunned && free_slots[node] > 0);
            others.rev().max_by_key(|&node| free_slots[node]).inspect(|&node| free_slots[node] -= 1)
        };
        self.0.iter().filter(|detour| detour.is_ready(maps_are_done)).filter_map(place).collect()
    }
}

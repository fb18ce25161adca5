//! Giving waiting tasks to workers, and asking for more workers.

use super::{Schedule, Worker};
use crate::ids::{AttemptId, TaskId, TaskKind, WorkerId};
use crate::master::attempts::Attempt;
use crate::master::queue::Patience;
use crate::plan::Node;

/// As in Hadoop, so many twins may run at once, or one for every ten attempts if that is more.
const TWINS_AT_ONCE: usize = 10;

impl Schedule {
    /// The nodes on which to start more workers, one entry for each. Together they never exceed a node's slots.
    pub fn wanted_workers(&self) -> Vec<usize> {
        if self.plan.in_master || self.is_over() {
            return Vec::new();
        }
        let mut free_slots = self.free_slots();
        let mut wanted = self.detours.wanted_workers(free_slots.clone(), self.maps.is_done());
        wanted.iter().for_each(|&node| free_slots[node] -= 1);
        let reduces = if self.maps.is_done() { self.waiting_reduces.len() } else { 0 };
        wanted.extend(self.waiting_maps.wanted_workers(free_slots, reduces));
        wanted.truncate(self.room().saturating_sub(self.idle_workers().len()));
        wanted.sort_unstable();
        wanted
    }

    pub(super) fn add(&mut self, id: WorkerId, worker: Worker) {
        let takes_anything = !worker.resident && !self.penalties.is_resting(worker.node);
        self.workers.insert(id, worker);
        if takes_anything {
            // The ResourceManager has done the waiting already, if it placed the container elsewhere.
            self.assign(id, Patience::None);
        }
        if takes_anything && self.workers[&id].running.is_none() && self.room() > 0 {
            self.take_detour(id, None);
        }
    }

    /// Gives idle workers what they may take, and dismisses those that no task is left for.
    pub(super) fn dispatch(&mut self) {
        if self.is_over() {
            return;
        }
        let patience = if self.now < self.patient_until { Patience::WhileHomeHasRoom } else { Patience::None };
        for patience in [Patience::HomeOnly, patience] {
            self.idle_workers().into_iter().for_each(|worker| self.assign(worker, patience));
        }
        let mut idle = self.idle_workers();
        idle.sort_by_key(|worker| !self.workers[worker].resident);
        for worker in idle.into_iter().skip(self.waiting_maps.len() + self.waiting_reduces.len() + self.detours.len()) {
            if !self.workers[&worker].resident {
                self.workers.remove(&worker);
            }
        }
    }

    pub(super) fn enqueue(&mut self, task: TaskId) {
        match task.kind {
            TaskKind::Map => self.waiting_maps.push_front(task.index),
            TaskKind::Reduce => self.waiting_reduces.push_front(task.index),
        }
    }

    /// Whether a task can get away from the node that it ran on.
    pub(super) fn has_other_nodes(&self) -> bool {
        !self.plan.in_master && self.plan.nodes.len() > 1
    }

    /// Twins take only the room that no other task wants.
    pub(super) fn ask_for_twins(&mut self) {
        let (kind, tasks, waiting) = match self.maps.is_done() {
            false => (TaskKind::Map, &self.maps, self.waiting_maps.len()),
            true => (TaskKind::Reduce, &self.reduces, self.waiting_reduces.len()),
        };
        if waiting > 0 || self.plan.in_master || !self.plan.job.supervision.allows_twins(kind) {
            return;
        }
        let twins = self.detours.twins() + self.running().filter(|(_, attempt)| attempt.is_twin).count();
        let allowed = TWINS_AT_ONCE.max(self.running().count() / 10).saturating_sub(twins);
        // In local mode there are no nodes, and the thread of an attempt that lost could not be stopped.
        let may_have_twin = |it: &Attempt| {
            it.id.task.kind == kind && it.node.is_some() && !it.has_twin && self.running_of(it.id.task).count() == 1
        };
        let stragglers = self.running().filter(|(_, it)| may_have_twin(it) && tasks.pace.is_straggler(it, self.now));
        for index in Vec::from_iter(stragglers.map(|(index, _)| index).take(allowed)) {
            let shunned = self.attempts[index].node.filter(|_| self.has_other_nodes());
            self.attempts[index].has_twin = true;
            self.detours.add_twin(self.attempts[index].id.task, shunned);
        }
    }

    fn assign(&mut self, worker: WorkerId, patience: Patience) {
        let node = self.workers[&worker].node;
        if self.room() == 0 || self.take_detour(worker, node) {
            return;
        }
        let task = if self.maps.is_done() {
            self.waiting_reduces.pop_front().map(TaskId::reduce)
        } else {
            let free_slots = self.free_slots();
            self.waiting_maps.take(node, patience, &free_slots).map(TaskId::map)
        };
        task.into_iter().for_each(|task| self.start(worker, task, false));
    }

    fn take_detour(&mut self, worker: WorkerId, node: Option<usize>) -> bool {
        let detour = self.detours.take(node, self.maps.is_done());
        detour.map(|detour| self.start(worker, detour.task, detour.is_twin())).is_some()
    }

    fn start(&mut self, worker: WorkerId, task: TaskId, is_twin: bool) {
        let id = AttemptId { task, number: self.plan.first_attempt + self.task(task).attempts.len() as u32 };
        let (index, attempt) = (self.attempts.len(), Attempt::new(id, worker, self.workers[&worker].node, self.now));
        self.attempts.push(Attempt { is_twin, epoch: self.epoch, ..attempt });
        self.task_mut(task).attempts.push(index);
        self.workers.entry(worker).and_modify(|worker| worker.running = Some(index));
    }

    /// How many more attempts the job's own limit lets run.
    fn room(&self) -> usize {
        let kind = if self.maps.is_done() { TaskKind::Reduce } else { TaskKind::Map };
        let running = || self.running().filter(|(_, attempt)| attempt.id.task.kind == kind).count();
        self.plan.job.supervision.most_running(kind).map_or(usize::MAX, |most| most.saturating_sub(running()))
    }

    fn free_slots(&self) -> Vec<usize> {
        let slots =
            |(index, node): (_, &Node)| if self.penalties.is_resting(Some(index)) { 0 } else { node.slots as usize };
        let mut free: Vec<_> = self.plan.nodes.iter().enumerate().map(slots).collect();
        for node in self.workers.values().filter_map(|worker| worker.node) {
            free[node] = free[node].saturating_sub(1);
        }
        free
    }

    fn idle_workers(&self) -> Vec<WorkerId> {
        let is_idle = |worker: &Worker| worker.running.is_none() && !self.penalties.is_resting(worker.node);
        self.workers.iter().filter(|(_, worker)| is_idle(worker)).map(|(id, _)| *id).collect()
    }
}

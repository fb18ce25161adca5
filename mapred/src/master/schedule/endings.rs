//! What follows when an attempt ends. One that *failed* counts against its task, and one that was *killed* does not.

use std::time::Duration;

use tusk_client::jobs::State;

use super::{Defeat, Schedule};
use crate::ids::{AttemptId, TaskId, TaskKind, WorkerId};
use crate::master::attempts::Attempt;
use crate::task::{Failure, Success};

/// A worker stops its own hung attempts. One that is this much later with any word is itself stuck, or cut off.
const SILENCE_MARGIN: Duration = Duration::from_secs(10);
/// The same before its first word, while its container may be fetching files.
const STARTING_MARGIN: Duration = Duration::from_secs(600);

impl Schedule {
    pub(super) fn succeeded(&mut self, index: usize, success: Success) {
        let Attempt { id: AttemptId { task, .. }, node, epoch, .. } = self.attempts[index];
        node.inspect(|&node| self.penalties.succeeded(node));
        if task.kind == TaskKind::Reduce && epoch != self.epoch {
            return self.kill(index, "A map that it read has run again, with another result.");
        }
        if self.task_mut(task).lost_digest.take().is_some_and(|lost| Some(lost) != success.product.digest()) {
            // The map is not deterministic, so mixing its two outputs could lose or double records.
            self.epoch += 1;
            for task in (0..self.plan.job.reduces).map(TaskId::reduce) {
                self.revoke(task)
                    .inspect(|&it| self.kill(it, "A map that it read has run again, with another result."));
            }
        }
        self.attempts[index].end(self.now, State::Succeeded, "");
        self.attempts[index].pulse.fraction = 1.0;
        self.task_mut(task).success = Some((index, success));
        let tasks = if task.kind == TaskKind::Map { &mut self.maps } else { &mut self.reduces };
        tasks.done += 1;
        tasks.pace.add(&self.attempts[index], self.now);

        self.detours.cancel(task);
        for loser in Vec::from_iter(self.running_of(task)) {
            // Only the end of its worker's process stops it.
            self.lose(self.attempts[loser].worker, "Another attempt of the task succeeded first.".into(), false);
        }
    }

    pub(super) fn failed(&mut self, index: usize, Failure { message, lost_output }: Failure) {
        match lost_output {
            Some(lost) => {
                self.failed_shuffles += 1;
                self.kill(index, &message);
                self.output_lost(lost, message);
            }
            None => {
                // A job that runs in its master has nowhere else to go.
                if let Some(node) = self.attempts[index].node.filter(|_| self.has_other_nodes()) {
                    self.penalties.failed(node, self.plan.nodes.len(), self.now);
                }
                self.blame(index, message);
            }
        }
    }

    pub(super) fn lose(&mut self, worker: WorkerId, cause: String, is_at_fault: bool) {
        match self.workers.remove(&worker).and_then(|worker| worker.running) {
            Some(index) if is_at_fault => self.failed(index, Failure { message: cause, lost_output: None }),
            Some(index) => self.kill(index, &cause),
            None => {}
        }
    }

    pub(super) fn drop_silent_workers(&mut self) {
        let limit = self.plan.job.limits.silence;
        let is_silent = |attempt: &Attempt| match attempt.heard {
            Some(heard) => self.now - heard > limit + SILENCE_MARGIN,
            None => attempt.age(self.now) > limit + STARTING_MARGIN,
        };
        for worker in Vec::from_iter(self.running().filter(|(_, it)| is_silent(it)).map(|(_, it)| it.worker)) {
            self.lose(worker, format!("its process has not been heard from for over {limit:?}"), true);
        }
    }

    pub(super) fn give_up(&mut self, defeat: Defeat) {
        self.defeat.get_or_insert(defeat);
        for index in std::mem::take(&mut self.workers).into_values().filter_map(|worker| worker.running) {
            self.attempts[index].end(self.now, State::Killed, "The job was over.");
        }
    }

    fn output_lost(&mut self, lost: AttemptId, message: String) {
        let is_current = |(index, _): &(usize, _)| self.attempts[*index].id == lost;
        if !self.task(lost.task).success.as_ref().is_some_and(is_current) {
            return;
        }
        let index = self.revoke(lost.task).expect("it has just been seen");
        self.blame(index, message);
        let Some(node) = self.attempts[index].node else { return };
        let losses = self.lost_outputs.entry(node).or_default();
        *losses += 1;
        if *losses < 2 {
            return;
        }
        // The node is gone. Finding that out for each of its outputs would take a round of reduce attempts each.
        let is_there = |it: &&Attempt| it.node == Some(node) && it.state == State::Succeeded;
        let tasks = Vec::from_iter(self.attempts.iter().filter(is_there).map(|attempt| attempt.id.task));
        for map in tasks.into_iter().filter(|task| task.kind == TaskKind::Map) {
            self.revoke(map).inspect(|&index| self.kill(index, "Its node no longer serves map outputs."));
        }
        self.lost_outputs.remove(&node);
    }

    fn kill(&mut self, index: usize, cause: &str) {
        self.attempts[index].end(self.now, State::Killed, cause);
        self.retry(self.attempts[index].id.task, None);
    }

    fn blame(&mut self, index: usize, message: String) {
        self.attempts[index].end(self.now, State::Failed, &message);
        let Attempt { id, node, .. } = self.attempts[index];
        let limit = if id.task.kind == TaskKind::Map { self.plan.map_attempts } else { self.plan.reduce_attempts };
        self.task_mut(id.task).failures += 1;
        match self.task(id.task).failures {
            // Its twin may yet succeed.
            failures if failures < limit || self.running_of(id.task).next().is_some() => {
                self.retry(id.task, node);
                self.failures.push((id, message));
            }
            1 => self.give_up(Defeat::Failed(format!("{} failed: {message}", id.task))),
            failures => self.give_up(Defeat::Failed(format!("{} failed {failures} times: {message}", id.task))),
        }
    }

    /// Has a task run again, unless it has succeeded or another of its attempts is running.
    fn retry(&mut self, task: TaskId, shunned: Option<usize>) {
        if self.task(task).success.is_some() || self.running_of(task).next().is_some() {
            return;
        }
        self.detours.cancel(task);
        match shunned.filter(|_| self.has_other_nodes()) {
            Some(node) => self.detours.add_retry(task, node, self.now),
            None => self.enqueue(task),
        }
    }

    /// Takes back a task's success, and returns the attempt that had it.
    fn revoke(&mut self, task: TaskId) -> Option<usize> {
        let (index, success) = self.task_mut(task).success.take()?;
        self.task_mut(task).lost_digest = success.product.digest();
        self.tasks(task.kind).done -= 1;
        Some(index)
    }
}

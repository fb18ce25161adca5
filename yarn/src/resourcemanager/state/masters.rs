//! The conversation with a running master: register, allocate, finish.

use std::collections::BTreeSet;
use std::mem;

use tokio::sync::watch;
use tusk_config::HostPort;
use tusk_protocol::token::Token;
use tusk_protocol::yarn::{
    ApplicationState, Ask, AttemptId, Container, ContainerId, ContainerStatus, FinalStatus, NodeId, NodeReport,
    Resource, exit_status,
};

use super::attempts::Attempt;
use super::{Now, State};
use crate::error::Refusal;
use crate::scheduler::{Allocation, NodeKey, is_master};

/// An `allocate` call.
pub struct Question {
    /// That of the last answer that the master saw.
    pub response_id: i32,
    pub progress: f32,
    pub asks: Vec<Ask>,
    pub releases: Vec<ContainerId>,
    /// Hosts and racks, each with whether to keep off it from now on.
    pub avoidances: Vec<(String, bool)>,
}

#[derive(Clone, Default)]
pub struct Answer {
    pub response_id: i32,
    pub granted: Vec<Container>,
    pub node_tokens: Vec<(NodeId, Token)>,
    pub completed: Vec<ContainerStatus>,
    /// Java's master runs the maps again whose output lay there.
    pub lost_nodes: Vec<NodeReport>,
    pub headroom: Resource,
    pub node_count: usize,
}

/// What a master has yet to be told.
#[derive(Default)]
pub(super) struct Mailbox {
    news: Answer,
    /// Kept in case the master missed it. `None` until it registers.
    last_answer: Option<Answer>,
    /// A node's token is sent once, with the first container there.
    nodes_with_token: BTreeSet<NodeKey>,
}

impl State {
    /// A repeat starts the count of answers afresh.
    pub fn register_master(
        &mut self,
        now: Now,
        id: AttemptId,
        address: Option<HostPort>,
        tracking_url: Option<String>,
    ) -> Result<(), Refusal> {
        self.hear(now, id)?.mailbox.last_answer = Some(Answer::default());
        let application = self.application(id.application);
        let report = &mut application.record.report;
        if !report.state.is_over() {
            (report.state, report.master, report.tracking_url) = (ApplicationState::Running, address, tracking_url);
            report.diagnostics.clear();
            application.signal.raise();
        }
        Ok(())
    }

    /// Schedules inside the call, so an ask that fits is granted by its own answer.
    pub fn allocate(&mut self, now: Now, id: AttemptId, question: Question) -> Result<Answer, Refusal> {
        let last = self.hear(now, id)?.mailbox.last_answer.as_ref().ok_or(Refusal::NotRegistered(id))?;
        let response_id = question.response_id.wrapping_add(1) & i32::MAX;
        if response_id == last.response_id {
            return Ok(last.clone());
        } else if question.response_id != last.response_id {
            return Err(Refusal::WrongResponseId { got: question.response_id, last: last.response_id });
        }
        if !self.application(id.application).record.report.state.is_over() {
            self.apply(now, id, question)?;
            self.schedule(now);
        }
        let (headroom, node_count) = (self.scheduler.headroom(id), self.scheduler.nodes().totals().nodes);
        let mailbox = &mut self.attempt(id).mailbox;
        let news = mem::take(&mut mailbox.news);
        let answer = Answer { response_id, headroom, node_count, ..news };
        Ok(mailbox.last_answer.insert(answer).clone())
    }

    /// Ends the application, but leaves the master running: it may still have to tell its client.
    pub fn finish_master(
        &mut self,
        now: Now,
        id: AttemptId,
        status: FinalStatus,
        diagnostics: String,
        history_url: Option<String>,
    ) -> Result<(), Refusal> {
        let record = self.applications.get(&id.application).map(|application| &application.record);
        if record.is_some_and(|record| {
            record.report.state == ApplicationState::Finished && record.report.attempt == Some(id)
        }) {
            return Ok(());
        }
        self.hear(now, id)?.mailbox.last_answer.as_ref().ok_or(Refusal::NotRegistered(id))?;
        self.application(id.application).record.report.tracking_url = history_url;
        self.conclude(now, id.application, ApplicationState::Finished, status, diagnostics);
        self.scheduler.withdraw_asks(id);
        self.release_all(now, id, |container| !is_master(*container));
        Ok(())
    }

    /// Something to wait on, if `allocate` would have nothing to tell this master.
    pub fn watch_mailbox(&self, id: AttemptId) -> Option<watch::Receiver<()>> {
        let mailbox = &self.attempts.get(&id.application).filter(|attempt| attempt.id == id)?.mailbox;
        let is_empty =
            mailbox.last_answer.is_some() && mailbox.news.granted.is_empty() && mailbox.news.completed.is_empty();
        is_empty.then(|| self.applications[&id.application].signal.subscribe())
    }

    pub(super) fn task_placed(&mut self, allocation: Allocation) {
        let (id, container) = (allocation.id.attempt, self.container(allocation));
        if self.attempt(id).mailbox.nodes_with_token.insert(allocation.node) {
            let token = self.tokens.for_node(id, &container.node);
            self.news_for(id).node_tokens.push((container.node.clone(), token));
        }
        self.news_for(id).granted.push(container);
    }

    pub(super) fn task_ended(&mut self, status: ContainerStatus) {
        self.news_for(status.id.attempt).completed.push(status);
    }

    pub(super) fn node_lost(&mut self, node: &NodeReport) {
        self.attempts.values_mut().for_each(|attempt| attempt.mailbox.news.lost_nodes.push(node.clone()));
    }

    fn apply(&mut self, now: Now, id: AttemptId, question: Question) -> Result<(), Refusal> {
        // Just after a restart, the node that an ask fits on may not be back yet.
        if self.application(id.application).record.epoch == 0 || !self.is_settling(now) {
            let mut wanted = question.asks.iter().filter(|ask| ask.count > 0);
            wanted.try_for_each(|ask| self.scheduler.check_size(Some(id), ask.size))?;
        }
        self.scheduler.ask(id, &question.asks);
        for (place, is_avoided) in question.avoidances {
            self.scheduler.set_avoided(id, place, is_avoided);
        }
        for container in
            question.releases.into_iter().filter(|container| container.attempt == id && !is_master(*container))
        {
            let diagnostics = "Container released by application".into();
            self.end_container(now, ContainerStatus { id: container, exit_status: exit_status::ABORTED, diagnostics });
        }
        let application = self.application(id.application);
        let progress = if question.progress.is_nan() { 0.0 } else { question.progress.clamp(0.0, 1.0) };
        if mem::replace(&mut application.record.report.progress, progress) != progress {
            application.signal.raise();
        }
        Ok(())
    }

    /// Notes a sign of life. This is what fences a master that has been replaced.
    fn hear(&mut self, now: Now, id: AttemptId) -> Result<&mut Attempt, Refusal> {
        let attempt = self.attempts.get_mut(&id.application).filter(|attempt| attempt.id == id);
        let attempt = attempt.ok_or(Refusal::StaleAttempt(id))?;
        attempt.heard = now.instant;
        Ok(attempt)
    }

    fn news_for(&mut self, id: AttemptId) -> &mut Answer {
        self.application(id.application).signal.raise();
        &mut self.attempt(id).mailbox.news
    }
}

//! The applications and containers on a node.

use std::collections::{BTreeMap, BTreeSet};

use tokio::sync::oneshot;
use tokio_util::task::TaskTracker;
use tusk_protocol::shuffle;
use tusk_protocol::yarn::{ApplicationId, ContainerId, ContainerStatus, NodeId, Resource};

use super::metrics::Endings;
use crate::error::Refusal;
use crate::tokens::Grant;
use crate::tracker::{Running, Session, Status};

#[derive(Default)]
pub struct Table {
    session: Session,
    applications: BTreeMap<ApplicationId, Application>,
    running: BTreeMap<ContainerId, Process>,
    /// Containers whose end the ResourceManager has not acknowledged.
    unreported: BTreeSet<ContainerId>,
    pub endings: Endings,
}

pub struct Application {
    pub user: String,
    pub shuffle_key: Option<shuffle::Key>,
    /// One for each container, until its folder has been deleted.
    pub tasks: TaskTracker,
    /// Kept so that no token works twice, and to tell a ResourceManager that has restarted.
    ended: BTreeMap<ContainerId, ContainerStatus>,
}

struct Process {
    size: Resource,
    /// Takes the exit status to report.
    stop: Option<oneshot::Sender<i32>>,
}

impl Table {
    /// Records a container as running. The receiver says when to stop it.
    pub fn add(&mut self, grant: &Grant) -> Result<(&mut Application, oneshot::Receiver<i32>), Refusal> {
        if self.is_running(grant.id) || self.ended(grant.id).is_some() {
            return Err(Refusal::AlreadyStarted(grant.id));
        } else if grant.session != self.session {
            return Err(Refusal::BadToken("the container was granted before a restart, and has been taken back"));
        }
        let (stop, stopped) = oneshot::channel();
        self.running.insert(grant.id, Process { size: grant.size, stop: Some(stop) });
        let application = self.applications.entry(grant.id.attempt.application).or_insert_with(|| Application {
            user: grant.user.clone(),
            shuffle_key: None,
            tasks: TaskTracker::new(),
            ended: BTreeMap::new(),
        });
        Ok((application, stopped))
    }

    pub fn stop(&mut self, id: ContainerId, exit_status: i32) {
        if let Some(stop) = self.running.get_mut(&id).and_then(|process| process.stop.take()) {
            // It may be ending by itself just now.
            let _ = stop.send(exit_status);
        }
    }

    pub fn end(&mut self, status: ContainerStatus) {
        self.running.remove(&status.id);
        self.endings.count(status.exit_status);
        if let Some(application) = self.applications.get_mut(&status.id.attempt.application) {
            self.unreported.insert(status.id);
            application.ended.insert(status.id, status);
        }
    }

    pub fn is_running(&self, id: ContainerId) -> bool {
        self.running.contains_key(&id)
    }

    pub fn ended(&self, id: ContainerId) -> Option<&ContainerStatus> {
        self.applications.get(&id.attempt.application)?.ended.get(&id)
    }

    pub fn application(&self, id: ApplicationId) -> Option<&Application> {
        self.applications.get(&id)
    }

    pub fn application_ids(&self) -> Vec<ApplicationId> {
        self.applications.keys().copied().collect()
    }

    /// Stops its containers too.
    pub fn remove_application(&mut self, id: ApplicationId, exit_status: i32) -> Option<Application> {
        let is_its = |container: &ContainerId| container.attempt.application == id;
        let running: Vec<_> = self.running.keys().copied().filter(is_its).collect();
        running.into_iter().for_each(|container| self.stop(container, exit_status));
        self.unreported.retain(|container| !is_its(container));
        self.applications.remove(&id)
    }

    /// Prepares to register. From now on no earlier grant starts, so the next status is all that the node will hold.
    pub fn begin_session(&mut self) {
        self.session = Session(fastrand::i64(..));
        self.unreported =
            self.applications.values().flat_map(|application| application.ended.keys().copied()).collect();
    }

    pub fn status(&self, node: &NodeId) -> Status {
        let running = |(id, process): (&ContainerId, &Process)| Running {
            id: *id,
            size: process.size,
            is_stopping: process.stop.is_none(),
        };
        Status {
            node: node.clone(),
            session: self.session,
            running: self.running.iter().map(running).collect(),
            ended: self.unreported.iter().filter_map(|id| self.ended(*id).cloned()).collect(),
            applications: self.application_ids(),
        }
    }

    pub fn acknowledged(&mut self, status: &Status) {
        status.ended.iter().for_each(|ended| _ = self.unreported.remove(&ended.id));
    }
}

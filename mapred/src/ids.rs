//! The names of jobs, tasks and attempts, as Hadoop writes them.

use std::fmt;

use serde::{Deserialize, Serialize};
pub(crate) use tusk_client::jobs::TaskKind;
use tusk_protocol::yarn::ApplicationId;

/// `job_1700000000000_0001`, or `job_local123_0001`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct JobId(String);

impl JobId {
    pub fn on_cluster(ApplicationId { cluster_timestamp, number }: ApplicationId) -> Self {
        Self(format!("{cluster_timestamp}_{number:04}"))
    }

    pub fn local() -> Self {
        Self(format!("local{}_0001", u32::from_le_bytes(tusk_protocol::random_bytes())))
    }

    /// `attempt_1700000000000_0001_m_000002_0`. It names the job since Apache's shuffle service needs names that are
    /// unique across jobs.
    pub fn attempt_name(&self, attempt: AttemptId) -> String {
        format!("{}_{}", attempt.task.kind.name("attempt", &self.0, attempt.task.index), attempt.number)
    }

    pub fn task_name(&self, task: TaskId) -> String {
        task.kind.name("task", &self.0, task.index)
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "job_{}", self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TaskId {
    pub kind: TaskKind,
    pub index: u32,
}

impl TaskId {
    pub fn map(index: u32) -> Self {
        Self { kind: TaskKind::Map, index }
    }

    pub fn reduce(index: u32) -> Self {
        Self { kind: TaskKind::Reduce, index }
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.kind {
            TaskKind::Map => write!(f, "map task {}", self.index),
            TaskKind::Reduce => write!(f, "reduce task {}", self.index),
        }
    }
}

/// One try at a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct AttemptId {
    pub task: TaskId,
    pub number: u32,
}

/// A process or a thread that runs a job's attempts, one after the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct WorkerId(pub u32);

use std::io;

use tusk_config::{ConfigError, HostPort};
use tusk_protocol::RemoteError;
use tusk_protocol::yarn::{ApplicationId, AttemptId, BadMessage, ContainerId, NodeId, class};

use crate::queues::NoQueue;
use crate::scheduler::NeverFits;
use crate::tracker;

/// Why a server cannot run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Daemon(#[from] tusk_daemon::Error),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Jobs(#[from] tusk_client::jobs::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(
        "the resourcemanager at {address} refused this nodemanager: {source}\n\
         hint: check that both have the same secret in tusk.secret.file"
    )]
    NotAdmitted { address: HostPort, source: RemoteError },
}

/// Why a call is refused.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    BadMessage(#[from] BadMessage),
    #[error(transparent)]
    NeverFits(#[from] NeverFits),
    #[error(transparent)]
    NoQueue(#[from] NoQueue),
    #[error("the queues stay as they were: {0}")]
    BadQueues(String),
    #[error("{0} is stopped, and takes no new applications")]
    QueueStopped(String),
    #[error("{queue} has {limit} unfinished applications, its maximum-applications")]
    QueueFull { queue: String, limit: usize },
    #[error("{user} may not {action}")]
    Forbidden { user: String, action: String },
    #[error("{0} has already finished")]
    AlreadyOver(ApplicationId),
    #[error("ApplicationAttempt with id '{0}' doesn't exist in RM.")]
    UnknownAttempt(AttemptId),
    #[error("Container with id '{0}' doesn't exist in RM.")]
    EndedContainer(ContainerId),
    #[error("the limit on {what} is {limit}")]
    OverLimit { what: &'static str, limit: usize },
    #[error("Application with id '{0}' doesn't exist in RM.")]
    UnknownApplication(ApplicationId),
    #[error("{0} has been killed or replaced")]
    StaleAttempt(AttemptId),
    #[error("the master of {0} has not registered")]
    NotRegistered(AttemptId),
    #[error("allocate was called with response id {got}, but the last was {last}")]
    WrongResponseId { got: i32, last: i32 },
    #[error("{0} must register again")]
    UnknownNode(NodeId),
    #[error(transparent)]
    NoRack(tusk_daemon::Error),
    #[error("the token does not allow this: {0}")]
    BadToken(&'static str),
    #[error("{0} has been started before")]
    AlreadyStarted(ContainerId),
    #[error("{0} is not on this node")]
    UnknownContainer(ContainerId),
    #[error("this node has no service named {0}")]
    UnknownService(String),
}

impl Refusal {
    pub fn check_limit(what: &'static str, amount: usize, limit: usize) -> Result<(), Self> {
        if amount <= limit { Ok(()) } else { Err(Self::OverLimit { what, limit }) }
    }
}

impl From<Refusal> for RemoteError {
    fn from(refusal: Refusal) -> Self {
        let class = match refusal {
            Refusal::NeverFits(_) => class::INVALID_RESOURCE_REQUEST,
            Refusal::UnknownApplication(_) => class::APPLICATION_NOT_FOUND,
            Refusal::StaleAttempt(_) | Refusal::UnknownAttempt(_) => class::ATTEMPT_NOT_FOUND,
            Refusal::EndedContainer(_) => class::CONTAINER_NOT_FOUND,
            Refusal::NotRegistered(_) => class::MASTER_NOT_REGISTERED,
            Refusal::WrongResponseId { .. } => class::INVALID_MASTER_REQUEST,
            Refusal::UnknownNode(_) => tracker::UNKNOWN_NODE,
            Refusal::BadMessage(_)
            | Refusal::OverLimit { .. }
            | Refusal::NoQueue(_)
            | Refusal::BadQueues(_)
            | Refusal::QueueStopped(_)
            | Refusal::QueueFull { .. }
            | Refusal::Forbidden { .. }
            | Refusal::AlreadyOver(_)
            | Refusal::NoRack(_)
            | Refusal::BadToken(_)
            | Refusal::AlreadyStarted(_)
            | Refusal::UnknownContainer(_)
            | Refusal::UnknownService(_) => class::YARN,
        };
        Self::new(class, refusal)
    }
}

//! YARN's nouns, and their conversions to and from Hadoop's messages.

mod application;
mod container;
pub mod extension;
mod ids;
mod launch;
pub mod shell;

pub use application::{ApplicationReport, ApplicationState, FinalStatus, NodeReport, Submission};
pub use container::{Ask, AskKey, Container, ContainerRequest, ContainerStatus, Place, Resource, exit_status};
pub use ids::{ApplicationId, AttemptId, ContainerId, NodeId};
pub use launch::{LaunchContext, LocalResource, ResourceKind, ResourceUrl, Visibility, env};

pub const SUBMITTER_PROTOCOL: &str = "org.apache.hadoop.yarn.api.ApplicationClientProtocolPB";
pub const ADMIN_PROTOCOL: &str = "org.apache.hadoop.yarn.server.api.ResourceManagerAdministrationProtocolPB";
pub const MASTER_PROTOCOL: &str = "org.apache.hadoop.yarn.api.ApplicationMasterProtocolPB";
pub const CONTAINERS_PROTOCOL: &str = "org.apache.hadoop.yarn.api.ContainerManagementProtocolPB";

/// The kinds of YARN's tokens.
pub mod token_kind {
    /// Names a master to the ResourceManager.
    pub const MASTER: &str = "YARN_AM_RM_TOKEN";
    /// Names a master to one NodeManager.
    pub const NODE: &str = "NMToken";
    /// Allows one container to be started.
    pub const CONTAINER: &str = "ContainerToken";
}

/// The Java classes of YARN's errors. Java's clients retry a plain `IOException` for ever, and none of these.
pub mod class {
    pub use crate::class::YARN;

    pub const APPLICATION_NOT_FOUND: &str = "org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException";
    pub const ATTEMPT_NOT_FOUND: &str = "org.apache.hadoop.yarn.exceptions.ApplicationAttemptNotFoundException";
    pub const CONTAINER_NOT_FOUND: &str = "org.apache.hadoop.yarn.exceptions.ContainerNotFoundException";
    pub const MASTER_NOT_REGISTERED: &str = "org.apache.hadoop.yarn.exceptions.ApplicationMasterNotRegisteredException";
    pub const INVALID_MASTER_REQUEST: &str =
        "org.apache.hadoop.yarn.exceptions.InvalidApplicationMasterRequestException";
    pub const INVALID_RESOURCE_REQUEST: &str = "org.apache.hadoop.yarn.exceptions.InvalidResourceRequestException";
    pub const FEATURE_NOT_ENABLED: &str = "org.apache.hadoop.yarn.exceptions.YARNFeatureNotEnabledException";
}

/// A message or an id that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadMessage {
    #[error("the {0} is missing")]
    Missing(&'static str),
    #[error("{value} is not a valid {what}")]
    Invalid { what: &'static str, value: String },
    #[error("tusk does not support {0}")]
    Unsupported(&'static str),
}

impl BadMessage {
    pub fn invalid(what: &'static str, value: impl std::fmt::Debug) -> Self {
        Self::Invalid { what, value: format!("{value:?}") }
    }
}

/// Converts a field that must be there, though YARN's schemas call every field optional.
pub fn required<P, T: TryFrom<P, Error = BadMessage>>(field: Option<P>, what: &'static str) -> Result<T, BadMessage> {
    field.ok_or(BadMessage::Missing(what))?.try_into()
}

/// Converts a repeated field.
pub fn convert_all<P, T: TryFrom<P, Error = BadMessage>>(field: Vec<P>) -> Result<Vec<T>, BadMessage> {
    field.into_iter().map(TryInto::try_into).collect()
}

/// Converts an integer or an enum's number to a type that takes only its valid values.
fn checked<P: Copy + std::fmt::Debug, T: TryFrom<P>>(value: P, what: &'static str) -> Result<T, BadMessage> {
    T::try_from(value).map_err(|_| BadMessage::invalid(what, value))
}

/// Refuses the first of these features that is asked for.
pub fn refuse(features: impl IntoIterator<Item = (bool, &'static str)>) -> Result<(), BadMessage> {
    features.into_iter().find(|(is_asked, _)| *is_asked).map_or(Ok(()), |(_, name)| Err(BadMessage::Unsupported(name)))
}

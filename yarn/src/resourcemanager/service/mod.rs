//! The ResourceManager's calls. They convert messages, and leave every decision to the state.

mod applications;
mod attempts;
mod cluster;
mod masters;
mod nodes;

use std::sync::Arc;

pub use applications::{kill_as, select};
pub use attempts::attempt_report;
pub use masters::routes as for_masters;
pub use nodes::routes as for_nodes;
use tusk_protocol::RemoteError;
use tusk_protocol::proto::yarn::{ResourceTypeInfoProto, ResourceTypesProto};
use tusk_protocol::rpc::{Auth, Router, Service};
use tusk_protocol::yarn::{ADMIN_PROTOCOL, BadMessage, SUBMITTER_PROTOCOL, class};

use super::Shared;
use crate::error::Refusal;

type Reply<T> = Result<T, Refusal>;

/// The calls of submitters, and of the commands that look at the cluster.
pub fn for_submitters(shared: &Arc<Shared>) -> Service {
    let unsupported = |what| Refusal::from(BadMessage::Unsupported(what)).into();
    let router = Router::new(shared.clone()).protocol(SUBMITTER_PROTOCOL, Auth::Simple);
    cluster::routes(attempts::routes(applications::routes(router)))
        .refuse("getResourceProfiles", RemoteError::new(class::FEATURE_NOT_ENABLED, "tusk has no resource profiles"))
        .refuse("signalToContainer", unsupported("signals to containers"))
        .refuse("updateApplicationPriority", unsupported("priorities of applications"))
        .refuse("updateApplicationTimeouts", unsupported("application timeouts"))
        .build()
}

pub fn for_operators(shared: &Arc<Shared>) -> Service {
    Router::new(shared.clone()).protocol(ADMIN_PROTOCOL, Auth::Simple).route(cluster::refresh_queues).build()
}

/// Java's clients replace their own list with this one.
fn resource_types() -> Vec<ResourceTypeInfoProto> {
    let countable = |(name, units): (&str, &str)| ResourceTypeInfoProto {
        name: name.into(),
        units: Some(units.into()),
        r#type: Some(ResourceTypesProto::Countable.into()),
    };
    [("memory-mb", "Mi"), ("vcores", "")].map(countable).into()
}

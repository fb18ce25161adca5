//! Asking for containers, getting them, and learning how they ended.

use std::ops::{AddAssign, Sub, SubAssign};

use super::{BadMessage, ContainerId, NodeId, checked, refuse, required};
use crate::proto::yarn::{
    ContainerProto, ContainerStateProto, ContainerStatusProto, ExecutionTypeProto, PriorityProto, ResourceProto,
    ResourceRequestProto,
};
use crate::token::Token;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resource {
    pub memory_mb: u64,
    pub vcores: u64,
}

/// A wish for one container, best on one of `hosts`, else on one of `racks`, else anywhere.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ContainerRequest {
    /// Lower numbers are served first.
    pub priority: i32,
    pub size: Resource,
    pub hosts: Vec<String>,
    /// Apache's scheduler serves a host only if its rack is here too.
    pub racks: Vec<String>,
}

/// How many containers are wanted at a place. It replaces the last count under its key for that place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ask {
    pub key: AskKey,
    pub place: Place,
    pub size: Resource,
    pub count: u32,
    /// Whether a grant may be as loose as `place`.
    pub relax_locality: bool,
}

/// What a master tells its asks apart by, and so what a grant echoes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct AskKey {
    pub priority: i32,
    pub request_id: i64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Host(String),
    Rack(String),
    Anywhere,
}

/// A grant.
#[derive(Clone, Debug)]
pub struct Container {
    pub id: ContainerId,
    pub node: NodeId,
    /// `HOST:PORT`. Java's reducers fetch map outputs from this host.
    pub http_address: String,
    pub size: Resource,
    pub ask: AskKey,
    pub token: Token,
}

/// How a container ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ContainerStatus {
    pub id: ContainerId,
    /// The command's exit code, 128 plus a signal's number, or one of [`exit_status`].
    pub exit_status: i32,
    pub diagnostics: String,
}

pub mod exit_status {
    pub const SUCCESS: i32 = 0;
    /// Released, or lost with its node: no fault of the command's.
    pub const ABORTED: i32 = -100;
    pub const PREEMPTED: i32 = -102;
    pub const OVER_MEMORY: i32 = -104;
    pub const STOPPED_BY_MASTER: i32 = -105;
    pub const STOPPED_BY_RESOURCE_MANAGER: i32 = -106;
    /// The command never ran, as when its files could not be fetched.
    pub const NOT_STARTED: i32 = -1000;
}

impl Resource {
    pub const UNLIMITED: Self = Self::new(u64::MAX, u64::MAX);

    pub const fn new(memory_mb: u64, vcores: u64) -> Self {
        Self { memory_mb, vcores }
    }

    #[inline]
    pub fn fits_in(self, other: Self) -> bool {
        self.memory_mb <= other.memory_mb && self.vcores <= other.vcores
    }

    /// The less of each part.
    #[inline]
    pub fn least(self, other: Self) -> Self {
        Self::new(self.memory_mb.min(other.memory_mb), self.vcores.min(other.vcores))
    }

    /// The more of each part.
    pub fn most(self, other: Self) -> Self {
        Self::new(self.memory_mb.max(other.memory_mb), self.vcores.max(other.vcores))
    }

    pub fn times(self, count: u64) -> Self {
        Self::new(self.memory_mb.saturating_mul(count), self.vcores.saturating_mul(count))
    }
}

impl AddAssign for Resource {
    fn add_assign(&mut self, other: Self) {
        *self = Self::new(self.memory_mb.saturating_add(other.memory_mb), self.vcores.saturating_add(other.vcores));
    }
}

impl Sub for Resource {
    type Output = Self;

    /// Stops at zero: a node's cores are often overbooked.
    fn sub(self, other: Self) -> Self {
        Self::new(self.memory_mb.saturating_sub(other.memory_mb), self.vcores.saturating_sub(other.vcores))
    }
}

impl SubAssign for Resource {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl ContainerRequest {
    /// A container of this size, anywhere.
    pub fn new(size: Resource) -> Self {
        Self { size, ..Self::default() }
    }

    pub fn asks(&self, request_id: i64) -> Vec<Ask> {
        let key = AskKey { priority: self.priority, request_id };
        let near = self.hosts.iter().cloned().map(Place::Host).chain(self.racks.iter().cloned().map(Place::Rack));
        let places = near.chain([Place::Anywhere]);
        places.map(|place| Ask { key, place, size: self.size, count: 1, relax_locality: true }).collect()
    }
}

impl From<Resource> for ResourceProto {
    fn from(size: Resource) -> Self {
        Self {
            memory: Some(size.memory_mb.try_into().unwrap_or(i64::MAX)),
            virtual_cores: Some(size.vcores.try_into().unwrap_or(i32::MAX)),
            resource_value_map: Vec::new(),
        }
    }
}

impl TryFrom<ResourceProto> for Resource {
    type Error = BadMessage;

    fn try_from(size: ResourceProto) -> Result<Self, BadMessage> {
        Ok(Self::new(checked(size.memory(), "amount of memory")?, checked(size.virtual_cores(), "number of cores")?))
    }
}

impl From<Ask> for ResourceRequestProto {
    fn from(ask: Ask) -> Self {
        Self {
            priority: Some(PriorityProto { priority: Some(ask.key.priority) }),
            resource_name: Some(match ask.place {
                Place::Host(name) | Place::Rack(name) => name,
                Place::Anywhere => "*".into(),
            }),
            capability: Some(ask.size.into()),
            num_containers: Some(ask.count as i32),
            relax_locality: Some(ask.relax_locality),
            allocation_request_id: Some(ask.key.request_id),
            ..Self::default()
        }
    }
}

impl TryFrom<ResourceRequestProto> for Ask {
    type Error = BadMessage;

    fn try_from(ask: ResourceRequestProto) -> Result<Self, BadMessage> {
        let mut amounts = ask.capability.iter().flat_map(|size| &size.resource_value_map);
        let is_other = |name: &str| !["memory-mb", "vcores"].contains(&name);
        let execution = ask.execution_type_request.unwrap_or_default();
        refuse([
            (!ask.node_label_expression().is_empty(), "node labels"),
            (amounts.any(|amount| is_other(&amount.key) && amount.value() > 0), "resources but memory and cores"),
            (
                execution.enforce_execution_type() && execution.execution_type() != ExecutionTypeProto::Guaranteed,
                "opportunistic containers",
            ),
        ])?;
        Ok(Self {
            key: AskKey {
                priority: ask.priority.unwrap_or_default().priority(),
                request_id: ask.allocation_request_id(),
            },
            place: match ask.resource_name() {
                "" => return Err(BadMessage::Missing("resource name")),
                "*" => Place::Anywhere,
                rack if rack.starts_with('/') => Place::Rack(rack.into()),
                host => Place::Host(host.into()),
            },
            count: ask.num_containers().max(0) as u32,
            relax_locality: ask.relax_locality(),
            size: required(ask.capability, "container's size")?,
        })
    }
}

impl From<Container> for ContainerProto {
    fn from(container: Container) -> Self {
        Self {
            id: Some(container.id.into()),
            node_id: Some(container.node.into()),
            node_http_address: Some(container.http_address),
            resource: Some(container.size.into()),
            priority: Some(PriorityProto { priority: Some(container.ask.priority) }),
            container_token: Some(container.token.into()),
            allocation_request_id: Some(container.ask.request_id),
            ..Self::default()
        }
    }
}

impl TryFrom<ContainerProto> for Container {
    type Error = BadMessage;

    fn try_from(container: ContainerProto) -> Result<Self, BadMessage> {
        let priority = container.priority.unwrap_or_default().priority();
        Ok(Self {
            ask: AskKey { priority, request_id: container.allocation_request_id() },
            id: required(container.id, "container id")?,
            node: required(container.node_id, "container's node")?,
            http_address: container.node_http_address.unwrap_or_default(),
            size: required(container.resource, "container's size")?,
            token: container.container_token.ok_or(BadMessage::Missing("container token"))?.into(),
        })
    }
}

impl From<ContainerStatus> for ContainerStatusProto {
    fn from(status: ContainerStatus) -> Self {
        Self {
            container_id: Some(status.id.into()),
            state: Some(ContainerStateProto::CComplete.into()),
            diagnostics: Some(status.diagnostics),
            exit_status: Some(status.exit_status),
            ..Self::default()
        }
    }
}

impl TryFrom<ContainerStatusProto> for ContainerStatus {
    type Error = BadMessage;

    fn try_from(status: ContainerStatusProto) -> Result<Self, BadMessage> {
        Ok(Self {
            id: required(status.container_id, "container id")?,
            exit_status: status.exit_status(),
            diagnostics: status.diagnostics.unwrap_or_default(),
        })
    }
}

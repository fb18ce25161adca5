//! What a NodeManager needs to start a container.

use std::collections::BTreeMap;
use std::fmt;

use bytes::Bytes;

use super::{BadMessage, checked, refuse, required};
use crate::proto::yarn::{
    ContainerLaunchContextProto, ContainerRetryPolicyProto, LocalResourceProto, LocalResourceTypeProto,
    LocalResourceVisibilityProto, StringBytesMapProto, StringLocalResourceMapProto, StringStringMapProto, UrlProto,
};
use crate::token::Credentials;

/// The variables that a NodeManager sets in every container.
pub mod env {
    pub const CONTAINER_ID: &str = "CONTAINER_ID";
    pub const NODE_HOST: &str = "NM_HOST";
    pub const NODE_PORT: &str = "NM_PORT";
    pub const NODE_HTTP_PORT: &str = "NM_HTTP_PORT";
    /// The application's folders on this node, between commas.
    pub const LOCAL_DIRS: &str = "LOCAL_DIRS";
    pub const LOG_DIRS: &str = "LOG_DIRS";
    /// The submitter's name.
    pub const USER: &str = "USER";
    /// The file that holds the launch context's credentials, and a master's token.
    pub const TOKEN_FILE: &str = "HADOOP_TOKEN_FILE_LOCATION";
    /// Only on tusk: the NodeManager's own executable.
    pub const TUSK_BINARY: &str = "TUSK_BINARY";
    /// Only on tusk: that executable's [`BUILD`](crate::BUILD).
    pub const TUSK_BUILD: &str = "TUSK_BUILD";
    /// The one that an application sets: it tells tusk's NodeManager that the container keeps to its memory by itself.
    pub const POLICES_ITSELF: &str = "TUSK_POLICES_ITSELF";
}

#[derive(Clone, Default)]
pub struct LaunchContext {
    /// A line of bash that is expanded twice. Build its words with [`shell`](super::shell).
    pub command: String,
    /// The shell expands each value once, as if between double quotes.
    pub environment: BTreeMap<String, String>,
    /// Files to fetch, by the name of their link in the container's folder.
    pub resources: BTreeMap<String, LocalResource>,
    pub credentials: Credentials,
    /// What to tell the NodeManager's services, such as the [`shuffle`](crate::shuffle).
    pub service_data: BTreeMap<String, Bytes>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LocalResource {
    pub url: ResourceUrl,
    pub len_bytes: u64,
    /// The container fails if the file's time is another.
    pub modified_ms: u64,
    pub kind: ResourceKind,
    pub visibility: Visibility,
}

/// A file's address in parts, none of them escaped.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ResourceUrl {
    pub scheme: Option<String>,
    pub host: Option<String>,
    pub port: Option<u16>,
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ResourceKind {
    /// A file or folder, copied as it is.
    File,
    /// Unpacked, if its name ends as an archive's does.
    Archive,
    /// A folder with a jar, and those of its entries that match this regular expression.
    Pattern(String),
}

/// Who else may use the NodeManager's copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Visibility {
    Public,
    /// The same user's applications.
    Private,
    Application,
}

impl fmt::Display for ResourceUrl {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(scheme) = &self.scheme {
            let port = self.port.map(|port| format!(":{port}")).unwrap_or_default();
            write!(f, "{scheme}://{}{port}", self.host.as_deref().unwrap_or_default())?;
        }
        f.write_str(&self.path)
    }
}

impl From<LaunchContext> for ContainerLaunchContextProto {
    fn from(launch: LaunchContext) -> Self {
        let resource = |(key, value): (_, LocalResource)| StringLocalResourceMapProto {
            key: Some(key),
            value: Some(value.into()),
        };
        let variable = |(key, value)| StringStringMapProto { key: Some(key), value: Some(value) };
        let service = |(key, value)| StringBytesMapProto { key: Some(key), value: Some(value) };
        Self {
            local_resources: launch.resources.into_iter().map(resource).collect(),
            tokens: Some(launch.credentials.encode().into()),
            service_data: launch.service_data.into_iter().map(service).collect(),
            environment: launch.environment.into_iter().map(variable).collect(),
            command: vec![launch.command],
            ..Self::default()
        }
    }
}

impl TryFrom<ContainerLaunchContextProto> for LaunchContext {
    type Error = BadMessage;

    fn try_from(launch: ContainerLaunchContextProto) -> Result<Self, BadMessage> {
        let retry = launch.container_retry_context.unwrap_or_default().retry_policy();
        refuse([(retry != ContainerRetryPolicyProto::NeverRetry, "restarting a container in place")])?;
        let resource = |entry: StringLocalResourceMapProto| {
            Ok((entry.key.unwrap_or_default(), required(entry.value, "local resource")?))
        };
        let variable = |entry: StringStringMapProto| (entry.key.unwrap_or_default(), entry.value.unwrap_or_default());
        let service = |entry: StringBytesMapProto| (entry.key.unwrap_or_default(), entry.value.unwrap_or_default());
        let credentials = launch.tokens.filter(|tokens| !tokens.is_empty()).map(|tokens| Credentials::decode(&tokens));
        Ok(Self {
            command: launch.command.join(" "),
            environment: launch.environment.into_iter().map(variable).collect(),
            resources: launch.local_resources.into_iter().map(resource).collect::<Result<_, BadMessage>>()?,
            credentials: credentials
                .transpose()
                .map_err(|_| BadMessage::invalid("token file", "tokens"))?
                .unwrap_or_default(),
            service_data: launch.service_data.into_iter().map(service).collect(),
        })
    }
}

impl From<LocalResource> for LocalResourceProto {
    fn from(resource: LocalResource) -> Self {
        let ResourceUrl { scheme, host, port, path } = resource.url;
        let (kind, pattern) = match resource.kind {
            ResourceKind::File => (LocalResourceTypeProto::File, None),
            ResourceKind::Archive => (LocalResourceTypeProto::Archive, None),
            ResourceKind::Pattern(pattern) => (LocalResourceTypeProto::Pattern, Some(pattern)),
        };
        let visibility = match resource.visibility {
            Visibility::Public => LocalResourceVisibilityProto::Public,
            Visibility::Private => LocalResourceVisibilityProto::Private,
            Visibility::Application => LocalResourceVisibilityProto::Application,
        };
        Self {
            resource: Some(UrlProto {
                scheme,
                host,
                port: Some(port.map_or(-1, i32::from)),
                file: Some(path),
                user_info: None,
            }),
            size: Some(resource.len_bytes as i64),
            timestamp: Some(resource.modified_ms as i64),
            r#type: Some(kind.into()),
            visibility: Some(visibility.into()),
            pattern,
            should_be_uploaded_to_shared_cache: None,
        }
    }
}

impl TryFrom<LocalResourceProto> for LocalResource {
    type Error = BadMessage;

    fn try_from(resource: LocalResourceProto) -> Result<Self, BadMessage> {
        let (len_bytes, modified_ms) = (resource.size().max(0) as u64, checked(resource.timestamp(), "timestamp")?);
        let url = resource.resource.ok_or(BadMessage::Missing("local resource's URL"))?;
        Ok(Self {
            url: ResourceUrl {
                port: url.port().try_into().ok().filter(|port| *port > 0),
                scheme: url.scheme,
                host: url.host,
                path: url.file.ok_or(BadMessage::Missing("local resource's path"))?,
            },
            len_bytes,
            modified_ms,
            kind: match checked(resource.r#type.unwrap_or_default(), "local resource type")? {
                LocalResourceTypeProto::File => ResourceKind::File,
                LocalResourceTypeProto::Archive => ResourceKind::Archive,
                LocalResourceTypeProto::Pattern => ResourceKind::Pattern(resource.pattern.unwrap_or(".*".into())),
            },
            visibility: match checked(resource.visibility.unwrap_or_default(), "local resource visibility")? {
                LocalResourceVisibilityProto::Public => Visibility::Public,
                LocalResourceVisibilityProto::Private => Visibility::Private,
                LocalResourceVisibilityProto::Application => Visibility::Application,
            },
        })
    }
}

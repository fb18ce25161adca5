//! How a container starts the job's binary.

use serde::{Deserialize, Serialize};
use tusk_client::{FileStatus, FsPath};
use tusk_config::HostPort;
use tusk_config::keys::namenode_of_authority;
use tusk_protocol::shuffle::{self, Key};
use tusk_protocol::token::Credentials;
use tusk_protocol::yarn::{
    ContainerRequest, LaunchContext, LocalResource, Resource, ResourceKind, ResourceUrl, Visibility, env, shell,
};

use crate::ids::WorkerId;
use crate::plan::Node;

/// The arguments that make the binary a master or a worker. Neither is a job's name.
pub const MASTER_WORD: &str = "--master";
pub const WORKER_WORD: &str = "--worker";

/// Hadoop's name for the job's secret among a container's credentials.
pub const SECRET_ALIAS: &str = "MapReduceShuffleToken";

const BINARY_LINK: &str = ".tusk-job";

/// What all of a job's containers have in common, the master's too.
#[derive(Clone, Serialize, Deserialize)]
pub struct Launch {
    /// `None` for the NodeManagers' own.
    pub binary: Option<StagedFile>,
    /// The distributed cache.
    pub cached: Vec<Link>,
    /// The arguments that lead the binary to its [`Program`](crate::Program).
    pub prefix: Vec<String>,
    pub user: String,
    pub memory_mb: u64,
    pub vcores: u64,
}

/// A file or an archive that each container finds in its folder.
#[derive(Clone, Serialize, Deserialize)]
pub struct Link {
    pub name: String,
    pub file: StagedFile,
    pub is_archive: bool,
    /// Whether the file goes when the job ends, so that there is no point in a node keeping it.
    pub is_copy: bool,
    /// Whether everyone may read it, so that a node needs one copy for all users.
    pub is_public: bool,
}

/// A file for NodeManagers to fetch.
#[derive(Clone, Serialize, Deserialize)]
pub struct StagedFile {
    path: FsPath,
    len_bytes: u64,
    modified_ms: u64,
}

impl Launch {
    pub fn request(&self, near: Option<&Node>) -> ContainerRequest {
        let (hosts, racks) = near.iter().map(|node| (node.place.host.clone(), node.place.rack.clone())).unzip();
        ContainerRequest { hosts, racks, ..ContainerRequest::new(Resource::new(self.memory_mb, self.vcores)) }
    }

    pub fn worker_arguments(&self, master: &HostPort, worker: WorkerId) -> Vec<String> {
        self.arguments([WORKER_WORD.to_owned(), master.to_string(), worker.0.to_string()])
    }

    pub fn master_arguments(&self) -> Vec<String> {
        self.arguments([MASTER_WORD.to_owned()])
    }

    pub fn context(&self, arguments: &[String], secret: &Key) -> LaunchContext {
        let program = match self.binary {
            Some(_) => format!("./{BINARY_LINK}"),
            None => shell::variable(env::TUSK_BINARY),
        };
        let arguments = arguments.iter().map(|word| shell::literal(word)).collect::<Vec<_>>().join(" ");
        // Private files are cached for the user's later jobs.
        let binary = self.binary.iter().map(|file| (BINARY_LINK.to_owned(), file.resource(Visibility::Private)));
        let environment = [
            ("HADOOP_USER_NAME", self.user.as_str()),
            // The allocator would reserve a gigabyte of address space, which Apache counts against the container.
            ("MIMALLOC_ARENA_RESERVE", "32MiB"),
            (env::POLICES_ITSELF, "1"),
        ];
        LaunchContext {
            command: format!("exec {program} {arguments} 1><LOG_DIR>/stdout 2><LOG_DIR>/stderr"),
            environment: environment.map(|(name, value)| (name.to_owned(), shell::escape_for_quotes(value))).into(),
            resources: binary.chain(self.cached.iter().map(Link::resource)).collect(),
            credentials: Credentials { tokens: Vec::new(), secrets: vec![(SECRET_ALIAS.to_owned(), secret.0.clone())] },
            service_data: [(shuffle::SERVICE.to_owned(), secret.to_service_data())].into(),
        }
    }

    fn arguments(&self, words: impl IntoIterator<Item = String>) -> Vec<String> {
        self.prefix.iter().cloned().chain(words).collect()
    }
}

impl Link {
    fn resource(&self) -> (String, LocalResource) {
        let visibility = match (self.is_copy, self.is_public) {
            (true, _) => Visibility::Application,
            (false, true) => Visibility::Public,
            (false, false) => Visibility::Private,
        };
        let kind = if self.is_archive { ResourceKind::Archive } else { ResourceKind::File };
        (self.name.clone(), LocalResource { kind, ..self.file.resource(visibility) })
    }
}

impl StagedFile {
    pub fn resource(&self, visibility: Visibility) -> LocalResource {
        let server = self.path.authority().and_then(namenode_of_authority);
        let url = ResourceUrl {
            scheme: Some(if self.path.is_local() { "file" } else { "hdfs" }.to_owned()),
            host: server.as_ref().map(|server| server.host.clone()),
            port: server.map(|server| server.port),
            path: self.path.path().to_owned(),
        };
        LocalResource {
            url,
            len_bytes: self.len_bytes,
            modified_ms: self.modified_ms,
            kind: ResourceKind::File,
            visibility,
        }
    }
}

impl From<FileStatus> for StagedFile {
    fn from(status: FileStatus) -> Self {
        Self { path: status.path, len_bytes: status.len, modified_ms: status.modified_ms }
    }
}

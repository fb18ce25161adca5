//! The client of one HDFS. [`FileSystem`](crate::FileSystem) has the calls that local files have too.

mod acl;
mod checksum;
mod datanode;
pub mod group;
mod lease;
mod local_replica;
mod namenode;
mod namespace;
mod pipeline;
mod quota;
mod reader;
mod replica_stream;
mod storage_policy;
mod streamer;
mod writer;
mod xattr;
mod xattr_text;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use tusk_config::{Config, HostPort, keys as common_keys};
use tusk_protocol::checksum::Checksum;
use tusk_protocol::net::Backoff;
use tusk_protocol::proto::hdfs::GetServerDefaultsRequestProto;
use tusk_protocol::rpc::Call;
use tusk_protocol::transfer::MAX_PACKET_BYTES;
use tusk_protocol::{hex, random_bytes};

pub use acl::{Access, AclEntry, AclSubject};
pub use checksum::{ChecksumMode, FileChecksum};
use pipeline::Replacement;
pub use quota::{Quota, QuotaUsage};
pub(crate) use reader::Reader;
pub use storage_policy::{StoragePolicy, StorageType};
pub(crate) use writer::Writer;
pub use xattr::xattr_named;
pub use xattr_text::XAttrEncoding;

use crate::{Result, keys};

/// Going on would give less protection than was asked for.
const UNSUPPORTED: &[(&str, &[&str])] = &[
    ("dfs.data.transfer.protection", &[]),
    ("dfs.encrypt.data.transfer", &["false"]),
    ("hadoop.security.authentication", &["simple"]),
];

/// Get one from [`FileSystem::hdfs`](crate::FileSystem::hdfs). Clones share their connections.
#[derive(Clone)]
pub struct Hdfs(Arc<Shared>);

struct Shared {
    settings: Settings,
    /// What servers know it as.
    name: String,
    namenode: namenode::NameNode,
    datanodes: datanode::DataNodes,
    local_nodes: local_replica::LocalNodes,
}

struct Settings {
    user: String,
    /// Who acts on behalf of `user`, if another does.
    real_user: Option<String>,
    source: Option<IpAddr>,
    timeout: Duration,
    use_host_names: bool,
    reads_local_files: bool,
    replication: u16,
    block_bytes: u64,
    packet_bytes: usize,
    checksum: Checksum,
    replacement: Replacement,
    min_pipeline: usize,
    /// How long a reader keeps asking for other locations once every known replica has failed.
    relocation_time: Duration,
}

impl Hdfs {
    pub(crate) fn new(config: &Config, authority: &str, user: &str, real_user: Option<&str>) -> Result<Self> {
        config.refuse_unsupported(UNSUPPORTED)?;
        let settings = Settings {
            user: user.to_owned(),
            real_user: real_user.map(str::to_owned),
            source: config.get_opt(&common_keys::CLIENT_SOURCE_ADDRESS)?,
            timeout: config.get(&common_keys::SOCKET_TIMEOUT)?.0,
            use_host_names: config.get(&keys::USE_DATANODE_HOSTNAME)?,
            reads_local_files: config.get(&keys::READ_LOCAL_FILES)?,
            replication: config.get(&common_keys::REPLICATION)?,
            block_bytes: config.get(&common_keys::BLOCK_SIZE)?.0,
            // Leaves room for the checksums of the smallest chunks.
            packet_bytes: (config.get(&common_keys::WRITE_PACKET_SIZE)?.0 as usize).min(MAX_PACKET_BYTES / 8),
            checksum: Checksum::from_config(config)?,
            replacement: Replacement::from_config(config)?,
            min_pipeline: config.get(&keys::MIN_PIPELINE)?,
            relocation_time: 5 * config.get(&keys::READ_RETRY_WINDOW)?.0,
        };
        Ok(Self(Arc::new(Shared {
            name: format!("DFSClient_tusk_{}", hex(&random_bytes::<8>())),
            namenode: namenode::NameNode::new(config, authority, &settings)?,
            datanodes: datanode::DataNodes::default(),
            local_nodes: local_replica::LocalNodes::default(),
            settings,
        })))
    }

    /// The NameNode, or each of those of its nameservice.
    pub fn namenode_addresses(&self) -> Vec<HostPort> {
        self.0.namenode.members.iter().map(|member| member.address().clone()).collect()
    }

    /// The one of them that leads now.
    pub async fn active_namenode(&self) -> Result<HostPort> {
        if self.0.namenode.members.len() > 1 {
            self.call(&GetServerDefaultsRequestProto {}).await?;
        }
        Ok(self.0.namenode.active_address().clone())
    }

    /// Makes any call of the NameNode's client protocol, and repeats it while the NameNode restarts or fails over.
    pub async fn call<C: Call>(&self, request: &C) -> Result<C::Reply> {
        self.0.namenode.call(request).await
    }
}

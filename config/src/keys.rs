//! The keys that several crates read. Each crate declares the rest of its own in a `keys` module.

use std::path::PathBuf;

use crate::{ByteSize, HostPort, Seconds, TimeLimit, account_name, default_cluster_dir};

crate::keys! {
    /// The filesystem of paths that name none.
    pub DEFAULT_FS: String = "fs.defaultFS", default "hdfs://localhost:8020";
    /// What the default of `hadoop.tmp.dir` builds on. By default, `tusk` in the user's data folder.
    HOME: PathBuf = "tusk.home";
    /// The folder that servers keep their data under. By default, `tusk/data` in the user's data folder.
    pub DATA_ROOT: PathBuf = "hadoop.tmp.dir", default "${tusk.home}/data";
    /// The permission bits that new files and folders do not get, in octal.
    pub UMASK: String = "fs.permissions.umask-mode", default "022";
    /// Replicas of each block of a new file.
    pub REPLICATION: u16 = "dfs.replication", default "3";
    /// The block size of a new file.
    pub BLOCK_SIZE: ByteSize = "dfs.blocksize", default "128m";
    /// The checksum of a new file: `CRC32C`, `CRC32` or `NULL`.
    pub CHECKSUM_TYPE: String = "dfs.checksum.type", default "CRC32C";
    /// The bytes that one checksum covers.
    pub BYTES_PER_CHECKSUM: u32 = "dfs.bytes-per-checksum", default "512";
    /// The data in one packet of a write.
    pub WRITE_PACKET_SIZE: ByteSize = "dfs.client-write-packet-size", default "512k";
    /// How long a DataNode may stay silent before a reader, a writer or the node before it in a pipeline gives it up.
    pub SOCKET_TIMEOUT: TimeLimit = "dfs.client.socket-timeout", default "60000";
    /// The folder that users' home folders are in.
    pub HOME_PREFIX: String = "dfs.user.home.dir.prefix", default "/user";
    /// The NameNode's RPC address. By default, that of `fs.defaultFS`.
    pub NAMENODE_RPC_ADDRESS: HostPort = "dfs.namenode.rpc-address";
    /// The NameNode's HTTP address.
    pub NAMENODE_HTTP_ADDRESS: HostPort = "dfs.namenode.http-address", default "localhost:9870";
    /// The ResourceManager's host, in each of its addresses that is not set.
    RESOURCE_MANAGER_HOST: String = "yarn.resourcemanager.hostname", default "localhost";
    /// The name by which other machines reach this NodeManager.
    pub NODE_MANAGER_HOST: String = "yarn.nodemanager.hostname", default "localhost";
    /// Where the ResourceManager serves its pages and its REST API.
    pub RESOURCE_MANAGER_WEB_ADDRESS: HostPort = "yarn.resourcemanager.webapp.address", default "${yarn.resourcemanager.hostname}:8088";
    /// Where the history server serves its pages and its REST API.
    pub HISTORY_ADDRESS: HostPort = "mapreduce.jobhistory.webapp.address", default "localhost:19888";
    /// The nameservice that servers belong to. By default, that of `fs.defaultFS`.
    pub NAMESERVICE_ID: String = "dfs.nameservice.id";
    /// Which of its NameNodes this is. By default, the one whose address is this machine's.
    pub NAMENODE_ID: String = "dfs.ha.namenode.id";
    /// The time between a DataNode's heartbeats.
    pub HEARTBEAT_INTERVAL: Seconds = "dfs.heartbeat.interval", default "3";
    /// The file that gives each host's rack: a host name or address, white space and a rack, per line.
    pub TOPOLOGY_TABLE: PathBuf = "net.topology.table.file.name";
    /// The program that prints the rack of each host among its arguments.
    pub TOPOLOGY_SCRIPT: PathBuf = "net.topology.script.file.name";
    /// The address that a client's connections come from, which tells a NameNode which replicas are local.
    pub CLIENT_SOURCE_ADDRESS: std::net::IpAddr = "tusk.client.source.address";
}

const NAMENODE_RPC_PORT: u16 = 8020;

impl crate::Config {
    /// Where a lone NameNode is found, and where one listens.
    pub fn namenode_address(&self) -> Result<HostPort, crate::ConfigError> {
        if let Some(address) = self.get_opt(&NAMENODE_RPC_ADDRESS)? {
            return Ok(address);
        }
        let uri = self.get(&DEFAULT_FS)?;
        let authority = uri.strip_prefix("hdfs://").and_then(|rest| rest.split('/').next());
        authority.and_then(namenode_of_authority).ok_or_else(|| self.invalid(&DEFAULT_FS, "hdfs://HOST:PORT"))
    }
}

/// The NameNode of `hdfs://AUTHORITY/`, where the port may be left out.
pub fn namenode_of_authority(authority: &str) -> Option<HostPort> {
    authority.parse().or_else(|_| format!("{authority}:{NAMENODE_RPC_PORT}").parse()).ok()
}

/// What `${name}` means where nothing sets `name`: Java's system properties, and keys that other defaults build on.
pub(crate) fn variable_default(name: &str) -> Option<String> {
    match name {
        "user.name" => Some(account_name()),
        "user.home" => Some(std::env::home_dir()?.display().to_string()),
        "user.dir" => Some(std::env::current_dir().ok()?.display().to_string()),
        "java.io.tmpdir" => Some(std::env::temp_dir().display().to_string()),
        _ if name == HOME.name => Some(default_cluster_dir().display().to_string()),
        _ if name == DATA_ROOT.name => DATA_ROOT.default.map(str::to_owned),
        _ => [&DEFAULT_FS, &RESOURCE_MANAGER_HOST, &NODE_MANAGER_HOST]
            .iter()
            .find(|key| key.name == name)?
            .default
            .map(str::to_owned),
    }
}

/// The settings that ask for protection which tusk cannot give, with their harmless values. Servers refuse them,
/// rather than go on without it.
pub const UNSUPPORTED_SECURITY: &[(&str, &[&str])] = &[
    ("dfs.block.access.token.enable", &["false"]),
    ("dfs.data.transfer.protection", &[]),
    ("dfs.encrypt.data.transfer", &["false"]),
    ("dfs.http.policy", &["HTTP_ONLY"]),
    ("hadoop.rpc.protection", &["authentication"]),
    ("hadoop.security.authentication", &["simple"]),
    ("hadoop.security.authorization", &["false"]),
];

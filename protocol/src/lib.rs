//! Hadoop's wire protocols, as server and as client. This crate knows no server's logic and stores nothing.

pub mod checksum;
pub mod class;
pub mod ids;
mod latency;
pub mod mode;
pub mod net;
mod path;
pub mod process;
mod remote_error;
pub mod rpc;
pub mod shuffle;
pub mod size;
pub mod token;
pub mod transfer;
pub mod trash;
pub mod writable;
pub mod yarn;

pub use ids::{Block, BlockId, GenStamp, InodeId};
pub use latency::Latency;
pub use path::{DfsPath, InvalidPath};
pub use prost;
pub use remote_error::RemoteError;
pub use tusk_messages as proto;

/// The release of tusk. Two binaries with the same one can run each other's built-in jobs.
pub const BUILD: &str = env!("CARGO_PKG_VERSION");
/// The release of Hadoop that tusk works like.
pub const HADOOP_VERSION: &str = "3.4.2";

/// The names that HDFS's RPC calls are dispatched on.
pub mod protocols {
    pub const CLIENT_NAMENODE: &str = "org.apache.hadoop.hdfs.protocol.ClientProtocol";
    pub const CLIENT_DATANODE: &str = "org.apache.hadoop.hdfs.protocol.ClientDatanodeProtocol";
    pub const HA_SERVICE: &str = "org.apache.hadoop.ha.HAServiceProtocol";
    /// An operator to a group of NameNodes.
    pub const GROUP: &str = "tusk.Group";
    /// NameNode to NameNode.
    pub const PEERS: &str = "tusk.Peers";
    /// DataNode to NameNode.
    pub const DATANODES: &str = "tusk.Datanodes";
    /// DataNode to DataNode.
    pub const RECOVERY: &str = "tusk.Recovery";
}

/// Milliseconds since 1970, as Hadoop's protocols give times.
pub fn now_millis() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64)
}

/// Bytes that nobody can guess.
pub fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system provides random bytes");
    bytes
}

/// A random UUID, in its usual spelling.
pub fn random_uuid() -> String {
    let mut bytes = random_bytes::<16>();
    (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
    [&bytes[..4], &bytes[4..6], &bytes[6..8], &bytes[8..10], &bytes[10..]].map(hex).join("-")
}

/// Lower-case hexadecimal.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

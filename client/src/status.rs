use tusk_protocol::proto::hdfs::hdfs_file_status_proto::{FileType, Flags};
use tusk_protocol::proto::hdfs::{HdfsFileStatusProto, LocatedBlocksProto};

use crate::{FsPath, Quota, QuotaUsage};

/// What is known about a file or a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileStatus {
    pub path: FsPath,
    pub is_dir: bool,
    /// In bytes. For a file that is being written, it may leave out the last block.
    pub len: u64,
    pub replication: u16,
    pub block_size: u64,
    /// Milliseconds since 1970.
    pub modified_ms: u64,
    pub accessed_ms: u64,
    /// The permission bits, with the sticky bit.
    pub mode: u16,
    pub owner: String,
    pub group: String,
    pub has_acl: bool,
    /// The inode's number.
    pub id: u64,
    /// The [`StoragePolicy::id`](crate::StoragePolicy::id) that it or a folder above it was given.
    pub storage_policy_id: Option<u32>,
}

impl FileStatus {
    pub fn from_proto(path: FsPath, status: HdfsFileStatusProto) -> Self {
        // Servers older than the flags set this bit of the permission.
        const ACL_BIT: u32 = 1 << 12;
        Self {
            path,
            is_dir: status.file_type == FileType::IsDir as i32,
            len: status.length,
            replication: status.block_replication() as u16,
            block_size: status.blocksize(),
            modified_ms: status.modification_time,
            accessed_ms: status.access_time,
            mode: (status.permission.perm & 0o1777) as u16,
            has_acl: status.flags() & Flags::HasAcl as u32 != 0 || status.permission.perm & ACL_BIT != 0,
            id: status.file_id(),
            storage_policy_id: status.storage_policy.filter(|&id| id != 0),
            owner: status.owner,
            group: status.group,
        }
    }
}

/// Where one block of a file lies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockLocation {
    pub offset: u64,
    pub len: u64,
    /// The nearest first. A local file's blocks have none.
    pub replicas: Vec<Replica>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replica {
    pub host: String,
    pub ip: String,
    pub port: u16,
    pub rack: String,
}

impl BlockLocation {
    pub(crate) fn from_proto(blocks: LocatedBlocksProto) -> Vec<Self> {
        let locate = |block: tusk_protocol::proto::hdfs::LocatedBlockProto| Self {
            offset: block.offset,
            len: block.b.num_bytes(),
            replicas: Vec::from_iter(block.locs.into_iter().map(|node| Replica {
                rack: node.location.unwrap_or_default(),
                host: node.id.host_name,
                ip: node.id.ip_addr,
                port: node.id.xfer_port as u16,
            })),
        };
        blocks.blocks.into_iter().map(locate).collect()
    }
}

/// The totals of a tree.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ContentSummary {
    pub len: u64,
    pub files: u64,
    /// Counts the top folder too.
    pub folders: u64,
    /// The length of all replicas.
    pub space_consumed: u64,
    pub name_quota: Option<u64>,
    pub space_quota: Option<u64>,
    /// `Replicated` for a plain file, and empty for a plain folder.
    pub erasure_coding_policy: Option<String>,
    /// The part of the totals that only snapshots hold. tusk has none.
    pub only_in_snapshots: SnapshotUsage,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SnapshotUsage {
    pub len: u64,
    pub files: u64,
    pub folders: u64,
    pub space_consumed: u64,
}

impl ContentSummary {
    pub fn quota_usage(&self) -> QuotaUsage {
        QuotaUsage {
            names: Quota { limit: self.name_quota, used: self.files + self.folders },
            space: Quota { limit: self.space_quota, used: self.space_consumed },
            ..QuotaUsage::default()
        }
    }
}

/// The bytes of a whole filesystem.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Space {
    pub capacity: u64,
    pub used: u64,
    pub remaining: u64,
}

//! Why a call is refused. Clients go by the class and often by the wording, so both are Hadoop's.

use std::fmt;
use std::net::IpAddr;

use tusk_protocol::size::human_bytes;
use tusk_protocol::{Block, BlockId, DfsPath, InodeId, InvalidPath, RemoteError, class};

use crate::namespace::operations::{Applicant, Writer};
use crate::namespace::{Access, InvalidAcl, OpenFile};

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("Operation category READ or WRITE is not supported in state standby. This NameNode does not lead.")]
    Standby,
    #[error(transparent)]
    InvalidPath(#[from] InvalidPath),
    #[error("Pathname too long. Limit {max_chars} characters, {max_depth} levels.")]
    PathTooLong { max_chars: usize, max_depth: usize },
    #[error("The maximum path component name limit of {name} in directory {parent} is exceeded: limit={limit} length={}", name.len())]
    NameTooLong { name: String, parent: String, limit: usize },
    #[error("The directory item limit of {path} is exceeded: limit={limit} items={items}")]
    DirectoryFull { path: String, limit: usize, items: usize },
    #[error(
        "File {path} has reached the limit on maximum number of blocks (dfs.namenode.fs-limits.max-blocks-per-file): {limit}"
    )]
    TooManyBlocks { path: String, limit: usize },
    #[error("{0}")]
    BadArgument(String),
    /// Like `BadArgument`, where Hadoop has the class of Java itself.
    #[error("{0}")]
    BadValue(String),
    #[error(transparent)]
    UnknownValue(#[from] prost::UnknownEnumValue),
    /// A request that the NameNode's settings rule out.
    #[error("{0}")]
    OutOfBounds(String),
    #[error("tusk does not support {0}")]
    Unsupported(&'static str),
    #[error("The operation has been rejected. Support for it has been disabled by setting {key} to false.")]
    Disabled { key: &'static str, class: &'static str },

    #[error("File/Directory {0} does not exist.")]
    NotFound(DfsPath),
    #[error("File does not exist: {0}")]
    FileNotFound(DfsPath),
    #[error("Directory does not exist: {0}")]
    DirectoryNotFound(DfsPath),
    #[error("File for given inode path does not exist: {0}")]
    NoSuchInode(DfsPath),
    #[error("Path is not a file: {0}")]
    NotAFile(DfsPath),
    #[error("Parent directory doesn't exist: {0}")]
    ParentNotFound(DfsPath),
    #[error("Can't overwrite non-existent {0}")]
    NothingToOverwrite(DfsPath),
    #[error("Failed to append to non-existent file {path} for client {machine}")]
    NothingToAppendTo { path: DfsPath, machine: String },
    #[error("Path is not a directory: {0}")]
    NotADirectory(DfsPath),
    #[error("{0} already exists as a directory")]
    IsADirectory(DfsPath),
    #[error("Cannot append to directory {0}; already exists as a directory.")]
    AppendToDirectory(DfsPath),
    #[error("{path} for client {machine} already exists")]
    FileExists { path: DfsPath, machine: String },
    #[error("{0} (is not a directory)")]
    ParentNotDirectory(String),
    #[error("{0} (is not a directory)")]
    BelowFile(String),
    #[error("`{0} is non empty': Directory is not empty")]
    NotEmpty(DfsPath),
    #[error(transparent)]
    Rename(#[from] RenameProblem),

    #[error("Invalid ACL: {problem}. Path: {path}")]
    InvalidAcl { problem: InvalidAcl, path: DfsPath },
    #[error(transparent)]
    XAttr(#[from] XAttrProblem),
    #[error("At least one of the attributes provided was not found.")]
    XAttrNotFound,
    #[error("`{0}': Is not a directory")]
    QuotaOnFile(DfsPath),
    #[error(
        "The NameSpace quota (directories and files) of directory {path} is exceeded: quota={quota} file count={needed}"
    )]
    NameQuota { path: String, quota: u64, needed: u64 },
    #[error(
        "The DiskSpace quota of {path} is exceeded: quota = {} but diskspace consumed = {}",
        in_bytes(*quota),
        in_bytes(*needed)
    )]
    SpaceQuota { path: String, quota: u64, needed: u64 },

    #[error("Permission denied: user={user}, access={access}, inode={inode}")]
    PermissionDenied { user: String, access: Access, inode: String },
    #[error("Permission denied by sticky bit: user={user}, path={inode}, parent={parent}")]
    StickyBit { user: String, inode: String, parent: String },
    #[error("Permission denied. user={user} is not the owner of inode={path}")]
    NotOwner { user: String, path: String },
    #[error("Access denied for user {0}. Superuser privilege is required")]
    NotSuperuser(String),
    #[error("User {0} is not a super user (non-super user cannot change owner).")]
    CannotGiveAway(String),
    #[error("User {user} does not belong to {group}")]
    NotInGroup { user: String, group: String },
    #[error("User: {real_user} is not allowed to impersonate {user}")]
    Impersonation { real_user: String, user: String },
    #[error("Unauthorized connection for super-user: {real_user} from IP {from}")]
    ProxyHost { real_user: String, from: IpAddr },
    #[error("User doesn't have permission for xattr: {0}")]
    HiddenXAttr(String),
    #[error("Cannot delete/rename {what} {path}")]
    Protected { what: &'static str, path: String },

    #[error("{0}")]
    Leased(Box<LeaseConflict>),
    #[error("File does not exist: {0}")]
    OpenFileGone(Writer),
    #[error("File is not open for writing: {0}")]
    NotOpen(Writer),
    #[error("Client (={}) is not the lease owner (={owner}: {writer}", writer.holder)]
    NotLeaseHolder { writer: Writer, owner: String },
    #[error("Lease mismatch: {block} is accessed by a non lease holder {holder}")]
    LeaseMismatch { block: BlockId, holder: String },

    #[error("{0} does not exist.")]
    BlockNotFound(BlockId),
    #[error("{0} does not exist or is not under construction")]
    BlockNotOpen(BlockId),
    #[error(
        "The block passed for {path}, {}, does not match actual last block in file, {}",
        sized(claimed),
        sized(actual)
    )]
    WrongLastBlock { path: String, claimed: Option<Block>, actual: Option<Block> },
    #[error("{0} is longer on its DataNodes than the {len} bytes that its writer claims", len = .0.len_bytes)]
    LongerThanClaimed(Block),
    #[error("Update {old} (len={}) to an older state: {new} (len={})", old.len_bytes, new.len_bytes)]
    OlderBlockState { old: Block, new: Block },
    #[error("{0} cannot be abandoned: {len} of its bytes are flushed", len = .0.len_bytes)]
    AbandonsData(Block),
    #[error("{0} is not the outcome of the recovery that is under way")]
    WrongRecovery(Block),
    #[error("Not replicated yet: {0}")]
    NotReplicatedYet(DfsPath),
    #[error("lastBlock={block} of src={path} is not sufficiently replicated yet.")]
    NoHolders { path: String, block: Block },
    #[error(
        "File {path} could only be written to {found} of the {needed} minReplication nodes. There are {live} \
         datanode(s) running and {excluded} node(s) are excluded in this operation."
    )]
    NoTargets { path: DfsPath, found: usize, needed: usize, live: usize, excluded: usize },

    #[error("{what}. Name node is in safe mode.\n{why}")]
    SafeMode { what: String, why: String },
    #[error("The NameNode does not know this DataNode's session")]
    Unregistered,
    #[error("This DataNode may not join: {0}")]
    NodeRefused(String),
    #[error("65535 DataNodes have registered since the NameNode started, which is the limit")]
    TooManyNodes,
    /// The NameNode's own trouble. An edit that ends in this may or may not have taken effect.
    #[error("{0}")]
    Failed(String),
}

/// What Hadoop's `rename` answers with `false`, and its `rename2` with an error.
#[derive(Debug, thiserror::Error)]
pub enum RenameProblem {
    #[error("rename source {0} is not found.")]
    NoSource(DfsPath),
    #[error("rename source cannot be the root")]
    SourceIsRoot,
    #[error("rename destination cannot be the root")]
    TargetIsRoot,
    #[error("The source {0} and destination {0} are the same")]
    Same(DfsPath),
    #[error("Rename destination {to} is a directory or file under source {from}")]
    IntoItself { from: DfsPath, to: DfsPath },
    #[error("Source {from} and destination {to} must both be directories")]
    KindsDiffer { from: DfsPath, to: DfsPath },
    #[error("rename destination {0} already exists")]
    TargetExists(DfsPath),
    #[error("rename destination directory is not empty: {0}")]
    TargetNotEmpty(DfsPath),
    #[error("rename destination parent {0} not found.")]
    NoTargetParent(DfsPath),
}

#[derive(Debug, thiserror::Error)]
pub enum XAttrProblem {
    #[error("XAttr: {0} already exists. The REPLACE flag must be specified.")]
    Exists(String),
    #[error("XAttr: {0} does not exist. The CREATE flag must be specified.")]
    Missing(String),
    #[error("No matching attributes found for remove operation")]
    NothingToRemove,
    #[error("Cannot add additional XAttr to inode, would exceed limit of {0}")]
    TooMany(usize),
}

/// A file that someone wants is open.
#[derive(Debug)]
pub struct LeaseConflict {
    pub action: &'static str,
    pub file: InodeId,
    pub path: String,
    pub applicant: Applicant,
    pub lease: OpenFile,
}

impl From<Refusal> for RemoteError {
    fn from(refusal: Refusal) -> Self {
        Self::new(refusal.class(), refusal)
    }
}

impl Refusal {
    /// The Java class that clients know it by.
    pub fn class(&self) -> &'static str {
        use Refusal::*;
        use RenameProblem::*;
        match self {
            InvalidPath(_) => class::INVALID_PATH,
            NameTooLong { .. } => class::PATH_COMPONENT_TOO_LONG,
            DirectoryFull { .. } => class::MAX_DIRECTORY_ITEMS,
            BadArgument(_) => class::ILLEGAL_ARGUMENT,
            BadValue(_) | UnknownValue(_) => class::BAD_VALUE,
            Unsupported(_) => class::UNSUPPORTED,
            Disabled { class, .. } => class,
            InvalidAcl { .. } => class::ACL,
            XAttrNotFound => class::XATTR_NOT_FOUND,
            QuotaOnFile(_) => class::NOT_A_DIRECTORY,
            NameQuota { .. } => class::NAME_QUOTA,
            SpaceQuota { .. } => class::SPACE_QUOTA,
            NotFound(_) | FileNotFound(_) | NotAFile(_) | ParentNotFound(_) | OpenFileGone(_) => class::FILE_NOT_FOUND,
            DirectoryNotFound(_) | NoSuchInode(_) | NothingToOverwrite(_) | NothingToAppendTo { .. } => {
                class::FILE_NOT_FOUND
            }
            Rename(NoSource(_) | NoTargetParent(_)) => class::FILE_NOT_FOUND,
            NotADirectory(_) | IsADirectory(_) | AppendToDirectory(_) | FileExists { .. } => class::FILE_ALREADY_EXISTS,
            Rename(Same(_) | TargetExists(_)) => class::FILE_ALREADY_EXISTS,
            ParentNotDirectory(_) => class::PARENT_NOT_DIRECTORY,
            NotEmpty(_) => class::NOT_EMPTY_DIRECTORY,
            BelowFile(_) | PermissionDenied { .. } | StickyBit { .. } | NotOwner { .. } => class::ACCESS_CONTROL,
            NotSuperuser(_) | CannotGiveAway(_) | NotInGroup { .. } => class::ACCESS_CONTROL,
            HiddenXAttr(_) | Protected { .. } => class::ACCESS_CONTROL,
            Impersonation { .. } | ProxyHost { .. } => class::AUTHORIZATION,
            Leased(conflict) if conflict.lease.recovery().is_some() => class::RECOVERY_IN_PROGRESS,
            Leased(_) => class::ALREADY_BEING_CREATED,
            NotOpen(_) | NotLeaseHolder { .. } | LeaseMismatch { .. } => class::LEASE_EXPIRED,
            NotReplicatedYet(_) => class::NOT_REPLICATED_YET,
            Standby => class::STANDBY,
            SafeMode { .. } => class::SAFE_MODE,
            Unregistered => class::UNREGISTERED_NODE,
            Rename(SourceIsRoot | TargetIsRoot | IntoItself { .. } | KindsDiffer { .. } | TargetNotEmpty(_)) => {
                class::IO
            }
            PathTooLong { .. } | TooManyBlocks { .. } | OutOfBounds(_) | XAttr(_) => class::IO,
            BlockNotFound(_) | BlockNotOpen(_) | WrongLastBlock { .. } | LongerThanClaimed(_) => class::IO,
            OlderBlockState { .. } | AbandonsData(_) | WrongRecovery(_) | NoHolders { .. } => class::IO,
            NoTargets { .. } | NodeRefused(_) | TooManyNodes | Failed(_) => class::IO,
        }
    }
}

impl fmt::Display for LeaseConflict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { action, path, applicant: Applicant { holder, machine }, lease, .. } = self;
        write!(f, "Failed to {action} {path} for {holder} on {machine} because ")?;
        if lease.recovery().is_some() {
            write!(f, "lease recovery is in progress. Try again later.")
        } else if lease.holder == *holder {
            write!(f, "{holder} is already the current lease holder.")
        } else {
            write!(f, "this file lease is currently owned by {} on {}", lease.holder, lease.machine)
        }
    }
}

impl fmt::Display for Writer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} (inode {}) Holder {}", self.path, self.file.unwrap_or_default(), self.holder)
    }
}

fn sized(block: &Option<Block>) -> String {
    block.map_or("none".into(), |block| format!("{block} of {} bytes", block.len_bytes))
}

/// `1536 B = 1.50 KB`
fn in_bytes(bytes: u64) -> String {
    format!("{bytes} B = {}", human_bytes(bytes, 2))
}

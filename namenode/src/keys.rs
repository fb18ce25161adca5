//! The settings that only a NameNode reads.

use std::path::PathBuf;

use tusk_config::{ByteSize, Millis, Seconds};

tusk_config::keys! {
    /// The folders for the images and the EditLog. Each holds a full copy.
    pub NAME_DIRS: Vec<PathBuf> = "dfs.namenode.name.dir", default "file://${hadoop.tmp.dir}/dfs/name";
    /// Folders for the EditLog alone are not supported: this may only repeat `dfs.namenode.name.dir`.
    pub EDITS_DIRS: Vec<PathBuf> = "dfs.namenode.edits.dir";
    /// The interface to take RPC calls on, if not the one of the RPC address.
    pub RPC_BIND_HOST: String = "dfs.namenode.rpc-bind-host";
    /// The interface to take HTTP requests on, if not the one of the HTTP address.
    pub HTTP_BIND_HOST: String = "dfs.namenode.http-bind-host";
    /// A new image is written after this many edits.
    pub CHECKPOINT_EDITS: u64 = "dfs.namenode.checkpoint.txns", default "1000000";
    /// A new image is written this long after the last, if there were edits since.
    pub CHECKPOINT_PERIOD: Seconds = "dfs.namenode.checkpoint.period", default "3600";
    /// How long a leader's followers wait for it before they may elect another. The same on every member.
    pub ELECTION_TIMEOUT: Millis = "tusk.namenode.election.timeout", default "600";

    /// Whether permissions are checked.
    pub PERMISSIONS_ENABLED: bool = "dfs.permissions.enabled", default "true";
    /// The group whose members pass every check, as the NameNode's own account does.
    pub SUPERGROUP: String = "dfs.permissions.superusergroup", default "supergroup";
    /// How long a user's groups are remembered.
    pub GROUP_CACHE_TIME: Seconds = "hadoop.security.groups.cache.secs", default "300";
    /// Folders that cannot be deleted or renamed while they hold anything.
    pub PROTECTED_DIRECTORIES: Vec<String> = "fs.protected.directories";
    /// Whether all folders below those of `fs.protected.directories` are protected too.
    pub PROTECT_SUBDIRECTORIES: bool = "dfs.protected.subdirectories.enable", default "false";
    /// Whether ACLs can be set and read.
    pub ACLS_ENABLED: bool = "dfs.namenode.acls.enabled", default "true";
    /// Whether a default ACL takes the place of the umask, instead of being limited by it.
    pub POSIX_ACL_INHERITANCE: bool = "dfs.namenode.posix.acl.inheritance.enabled", default "true";
    /// Whether extended attributes can be set and read.
    pub XATTRS_ENABLED: bool = "dfs.namenode.xattrs.enabled", default "true";
    /// Whether storage policies can be set.
    pub STORAGE_POLICIES_ENABLED: bool = "dfs.storage.policy.enabled", default "true";
    /// A read updates a file's access time once that is this old. Zero turns access times off.
    pub ACCESS_TIME_PRECISION: Millis = "dfs.namenode.accesstime.precision", default "3600000";
    /// The minutes that the shell's removed files stay in the trash. Zero turns the trash off. Unless it is set,
    /// local files are deleted at once, and so are those of a NameNode of Apache's that has no trash.
    pub TRASH_MINUTES: f64 = "fs.trash.interval", default "1440";
    /// The minutes between the trash's checkpoints. Zero means `fs.trash.interval`.
    pub TRASH_CHECKPOINT_MINUTES: f64 = "fs.trash.checkpoint.interval", default "0";

    /// The bytes in the name of a file or a folder. Zero leaves only the limit on a whole path.
    pub MAX_NAME_BYTES: usize = "dfs.namenode.fs-limits.max-component-length", default "255";
    /// The entries in one folder.
    pub MAX_DIRECTORY_ITEMS: usize = "dfs.namenode.fs-limits.max-directory-items", default "1048576";
    /// The blocks in one file.
    pub MAX_FILE_BLOCKS: usize = "dfs.namenode.fs-limits.max-blocks-per-file", default "10000";
    /// The extended attributes of one file or folder.
    pub MAX_XATTRS: usize = "dfs.namenode.fs-limits.max-xattrs-per-inode", default "32";
    /// The bytes in an extended attribute's name and value together.
    pub MAX_XATTR_BYTES: usize = "dfs.namenode.fs-limits.max-xattr-size", default "16384";
    /// The smallest block size that a file may ask for.
    pub MIN_BLOCK_SIZE: ByteSize = "dfs.namenode.fs-limits.min-block-size", default "1m";
    /// The most replicas that a file may ask for.
    pub MAX_REPLICATION: u16 = "dfs.replication.max", default "512";
    /// The replicas that a block needs before its writer may go on.
    pub MIN_REPLICATION: u16 = "dfs.namenode.replication.min", default "1";
    /// The entries in one page of a listing.
    pub LISTING_PAGE: usize = "dfs.ls.limit", default "1000";
    /// The buffer size that clients are told to use.
    pub FILE_BUFFER_SIZE: u32 = "io.file.buffer.size", default "4096";

    /// A DataNode that is silent for this long is avoided.
    pub STALE_INTERVAL: Millis = "dfs.namenode.stale.datanode.interval", default "30000";
    /// A DataNode is dead once it is silent for twice this, plus ten heartbeats.
    pub RECHECK_INTERVAL: Millis = "dfs.namenode.heartbeat.recheck-interval", default "300000";
    /// A copy or a delete that takes longer is decided again.
    pub COMMAND_TIMEOUT: Seconds = "dfs.namenode.reconstruction.pending.timeout-sec", default "300";
    /// A file is taken from a writer that is silent for this long.
    pub LEASE_HARD_LIMIT: Seconds = "dfs.namenode.lease-hard-limit-sec", default "1200";
    /// The file that lists the only DataNodes that may join. An empty one admits all.
    pub INCLUDED_HOSTS: PathBuf = "dfs.hosts";
    /// The file that lists the DataNodes to decommission.
    pub EXCLUDED_HOSTS: PathBuf = "dfs.hosts.exclude";

    /// The share of blocks that must be reported before safe mode ends.
    pub SAFE_MODE_THRESHOLD: f64 = "dfs.namenode.safemode.threshold-pct", default "0.999";
    /// The DataNodes that must be live before safe mode ends.
    pub SAFE_MODE_NODES: usize = "dfs.namenode.safemode.min.datanodes", default "0";
    /// Once the threshold is reached: how long safe mode waits for the remaining blocks, and copying for the remaining
    /// replicas. Each wait ends as soon as they are all reported.
    pub SAFE_MODE_EXTENSION: Millis = "dfs.namenode.safemode.extension", default "30000";

    /// The folder of the NameNode's audit log.
    pub AUDIT_DIR: PathBuf = "tusk.audit.dir", default "${hadoop.tmp.dir}/logs";
    /// The most that the audit log keeps on disk, in two files. 0 turns it off.
    pub AUDIT_SIZE: ByteSize = "tusk.audit.max.size", default "512m";
}

/// Settings for what tusk lacks, each with the values that ask for none of it. To ignore one would be unsafe.
pub const UNSUPPORTED: &[(&str, &[&str])] = &[
    ("dfs.block.replicator.classname", &["BlockPlacementPolicyDefault"]),
    ("dfs.namenode.hosts.provider.classname", &["HostFileManager"]),
    ("dfs.namenode.inode.attributes.provider.class", &[]),
    ("dfs.namenode.max.objects", &["0"]),
    ("dfs.namenode.shared.edits.dir", &[]),
    ("dfs.permissions.allow.owner.set.quota", &["false"]),
    ("dfs.storage.default.policy", &["HOT"]),
    ("hadoop.security.impersonation.provider.class", &["DefaultImpersonationProvider"]),
];

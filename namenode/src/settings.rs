//! The configuration, read and checked once.

use std::path::PathBuf;
use std::time::Duration;

use tusk_config::{Config, ConfigError, Key, Member, Nameservice, keys as shared};
use tusk_protocol::checksum::Checksum;
use tusk_protocol::proto::hdfs::FsServerDefaultsProto;
use tusk_protocol::{DfsPath, class};

use crate::namespace::{Limits, Protection};
use crate::refusal::Refusal;
use crate::service::HOT;
use crate::storage::Seat;
use crate::{blocks, keys, safe_mode};

pub struct Settings {
    pub name_dirs: Vec<PathBuf>,
    pub group: Group,
    pub checkpoint_edits: u64,
    pub checkpoint_period: Duration,
    pub limits: Limits,
    pub protection: Protection,
    pub acls: Feature,
    pub xattrs: Feature,
    pub storage_policies: Feature,
    pub posix_acl_inheritance: bool,
    pub max_xattr_bytes: usize,
    pub min_block_size: u64,
    pub min_replication: u16,
    pub max_replication: u16,
    pub listing_page: usize,
    pub access_time_precision: Duration,
    pub lease_hard_limit: Duration,
    /// How often timeouts are looked for.
    pub tick: Duration,
    pub blocks: blocks::Policy,
    pub safe_mode: safe_mode::Policy,
    pub trash: Option<TrashSettings>,
    pub server_defaults: FsServerDefaultsProto,
}

/// The NameNodes that the settings name. The log says which of them are members.
#[derive(Clone)]
pub struct Group {
    pub own: Option<Seat>,
    pub others: Vec<Seat>,
    pub lease: Duration,
}

pub struct TrashSettings {
    pub retention: Duration,
    pub checkpoint_period: Duration,
    pub homes: DfsPath,
}

/// Something that an operator can turn off.
pub struct Feature {
    is_on: bool,
    key: &'static str,
    /// Of the error that its calls then get.
    class: &'static str,
}

impl Settings {
    pub fn load(config: &Config) -> Result<Self, ConfigError> {
        config.refuse_unsupported(keys::UNSUPPORTED)?;
        let heartbeat = config.get(&shared::HEARTBEAT_INTERVAL)?.0;
        let dead_after = 2 * config.get(&keys::RECHECK_INTERVAL)?.0 + 10 * heartbeat;
        let (min_replication, replication) =
            (positive(config, &keys::MIN_REPLICATION)?, config.get(&shared::REPLICATION)?);
        let trash = TrashSettings::load(config)?;
        let checksum = Checksum::from_config(config)?;
        Ok(Self {
            name_dirs: name_dirs(config)?,
            group: Group::load(config)?,
            checkpoint_edits: positive(config, &keys::CHECKPOINT_EDITS)?,
            checkpoint_period: config.get(&keys::CHECKPOINT_PERIOD)?.0,
            limits: Limits {
                name_bytes: Some(config.get(&keys::MAX_NAME_BYTES)?).filter(|&max| max > 0).unwrap_or(usize::MAX),
                directory_items: positive(config, &keys::MAX_DIRECTORY_ITEMS)?,
                file_blocks: positive(config, &keys::MAX_FILE_BLOCKS)?,
                inode_xattrs: config.get(&keys::MAX_XATTRS)?,
            },
            protection: protection(config)?,
            acls: Feature::load(config, &keys::ACLS_ENABLED, class::ACL)?,
            xattrs: Feature::load(config, &keys::XATTRS_ENABLED, class::IO)?,
            storage_policies: Feature::load(config, &keys::STORAGE_POLICIES_ENABLED, class::IO)?,
            posix_acl_inheritance: config.get(&keys::POSIX_ACL_INHERITANCE)?,
            max_xattr_bytes: positive(config, &keys::MAX_XATTR_BYTES)?,
            min_block_size: config.get(&keys::MIN_BLOCK_SIZE)?.0.max(1),
            min_replication,
            max_replication: positive(config, &keys::MAX_REPLICATION)?,
            listing_page: positive(config, &keys::LISTING_PAGE)?,
            access_time_precision: config.get(&keys::ACCESS_TIME_PRECISION)?.0,
            lease_hard_limit: config.get(&keys::LEASE_HARD_LIMIT)?.0,
            tick: heartbeat.clamp(Duration::from_millis(10), Duration::from_millis(500)),
            blocks: blocks::Policy {
                // Any sooner, and a node would go stale between two heartbeats.
                stale_after: config.get(&keys::STALE_INTERVAL)?.0.max(3 * heartbeat),
                dead_after,
                command_timeout: config.get(&keys::COMMAND_TIMEOUT)?.0,
                recovery_timeout: (3 * heartbeat).max(Duration::from_secs(2)),
                min_replicas: min_replication.into(),
                default_replicas: replication.max(1).into(),
            },
            safe_mode: safe_mode::Policy {
                threshold: config.get(&keys::SAFE_MODE_THRESHOLD)?,
                min_nodes: config.get(&keys::SAFE_MODE_NODES)?,
                extension: config.get(&keys::SAFE_MODE_EXTENSION)?.0,
            },
            server_defaults: FsServerDefaultsProto {
                block_size: config.get(&shared::BLOCK_SIZE)?.0,
                bytes_per_checksum: checksum.chunk_bytes() as u32,
                checksum_type: Some(checksum.kind() as i32),
                write_packet_size: config.get(&tusk_config::keys::WRITE_PACKET_SIZE)?.0.try_into().unwrap_or(u32::MAX),
                replication: replication.into(),
                file_buffer_size: config.get(&keys::FILE_BUFFER_SIZE)?,
                trash_interval: Some(trash.as_ref().map_or(0, |trash| trash.retention.as_secs().div_ceil(60).max(1))),
                policy_id: Some(HOT.0.into()),
                ..Default::default()
            },
            trash,
        })
    }
}

impl Group {
    fn load(config: &Config) -> Result<Self, ConfigError> {
        let lease = config.get(&keys::ELECTION_TIMEOUT)?.0;
        if !(Duration::from_millis(60)..=Duration::from_secs(20)).contains(&lease) {
            return Err(config.invalid(&keys::ELECTION_TIMEOUT, "a time from 60ms to 20s"));
        }
        let Some(service) = config.own_nameservice()? else { return Ok(Self { own: None, others: Vec::new(), lease }) };
        config.refuse_unsupported(&[("dfs.ha.automatic-failover.enabled", &["true"])])?;
        if service.members.len() == 2 {
            let expected = "one NameNode, or three or more, since neither of two could go on without the other";
            return Err(config.invalid(Nameservice::list_key(&service.name), expected));
        }
        let seat = |member: &Member| Seat { name: member.name.clone(), address: member.rpc_address.to_string() };
        let own = seat(service.own_member(config)?);
        let others = service.members.iter().map(seat).filter(|other| *other != own).collect();
        Ok(Self { own: Some(own), others, lease })
    }

    /// The time between a leader's heartbeats.
    pub fn beat(&self) -> Duration {
        self.lease / 6
    }
}

impl TrashSettings {
    fn load(config: &Config) -> Result<Option<Self>, ConfigError> {
        let minutes = |key: &Key<f64>| {
            let time = Duration::try_from_secs_f64(config.get(key)? * 60.0);
            time.map_err(|_| config.invalid(key, "a number of minutes, not negative"))
        };
        let (retention, period) = (minutes(&keys::TRASH_MINUTES)?, minutes(&keys::TRASH_CHECKPOINT_MINUTES)?);
        let checkpoint_period = if period.is_zero() { retention } else { period.min(retention) };
        let homes = DfsPath::parse(config.get(&tusk_config::keys::HOME_PREFIX)?);
        let homes = homes.map_err(|_| config.invalid(&tusk_config::keys::HOME_PREFIX, "an absolute path"))?;
        Ok((!retention.is_zero()).then_some(Self { retention, checkpoint_period, homes }))
    }
}

impl Feature {
    fn load(config: &Config, key: &'static Key<bool>, class: &'static str) -> Result<Self, ConfigError> {
        Ok(Self { is_on: config.get(key)?, key: key.as_ref(), class })
    }

    pub fn check(&self) -> Result<(), Refusal> {
        if self.is_on { Ok(()) } else { Err(Refusal::Disabled { key: self.key, class: self.class }) }
    }
}

fn protection(config: &Config) -> Result<Protection, ConfigError> {
    let listed = config.get_opt(&keys::PROTECTED_DIRECTORIES)?.unwrap_or_default();
    let folders = listed.into_iter().map(DfsPath::parse).collect::<Result<_, _>>();
    let folders =
        folders.map_err(|_| config.invalid(&keys::PROTECTED_DIRECTORIES, "absolute paths, with no scheme"))?;
    Ok(Protection { folders, covers_subfolders: config.get(&keys::PROTECT_SUBDIRECTORIES)? })
}

pub fn name_dirs(config: &Config) -> Result<Vec<PathBuf>, ConfigError> {
    let config = &config.for_own_namenode()?;
    let dirs = config.get(&keys::NAME_DIRS)?;
    if dirs.is_empty() || (1..dirs.len()).any(|at| dirs[..at].contains(&dirs[at])) {
        return Err(config.invalid(&keys::NAME_DIRS, "one or more folders, each named once"));
    }
    if config.get_opt(&keys::EDITS_DIRS)?.is_some_and(|edits_dirs| edits_dirs != dirs) {
        return Err(config.invalid(&keys::EDITS_DIRS, "the folders of dfs.namenode.name.dir, which hold the edits too"));
    }
    Ok(dirs)
}

fn positive<T: tusk_config::Value + Default + PartialEq>(config: &Config, key: &Key<T>) -> Result<T, ConfigError> {
    Some(config.get(key)?).filter(|value| *value != T::default()).ok_or_else(|| config.invalid(key, "at least 1"))
}

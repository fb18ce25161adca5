use std::time::Duration;

use tusk_config::{Config, ConfigError};

use crate::keys;
use crate::scheduler::Policy;

/// The ResourceManager's [`keys`], checked.
#[derive(Clone, Copy)]
pub struct Settings {
    pub policy: Policy,
    pub max_attempts: u32,
    pub max_completed: usize,
    pub heartbeat_interval: Duration,
    pub rejoin_wait: Duration,
    pub node_expiry: Duration,
    pub master_expiry: Duration,
    pub allocation_expiry: Duration,
}

impl Settings {
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        config.refuse_unsupported(keys::UNSUPPORTED)?;
        let policy = Policy {
            min_container_mb: config.get(&keys::MIN_CONTAINER_MB)?,
            max_container_mb: config.get_opt(&keys::MAX_CONTAINER_MB)?.unwrap_or(Policy::NO_LIMIT_MB),
            host_delay: config.get(&keys::HOST_DELAY)?.0,
            rack_delay: config.get(&keys::RACK_DELAY)?.0,
        };
        let settings = Self {
            policy,
            max_attempts: config.get(&keys::MAX_ATTEMPTS)?,
            max_completed: config.get(&keys::MAX_COMPLETED)?,
            heartbeat_interval: config.get(&keys::HEARTBEAT_INTERVAL)?.0,
            rejoin_wait: config.get(&keys::REJOIN_WAIT)?.0,
            node_expiry: config.get(&keys::NODE_EXPIRY)?.0,
            master_expiry: config.get(&keys::MASTER_EXPIRY)?.0,
            allocation_expiry: config.get(&keys::ALLOCATION_EXPIRY)?.0,
        };
        let beat = settings.heartbeat_interval;
        let checks = [
            (policy.min_container_mb > 0, keys::MIN_CONTAINER_MB.name, "at least 1"),
            (policy.max_container_mb >= policy.min_container_mb, keys::MAX_CONTAINER_MB.name, "at least the minimum"),
            (settings.max_attempts > 0, keys::MAX_ATTEMPTS.name, "at least 1"),
            (settings.max_completed > 0, keys::MAX_COMPLETED.name, "at least 1"),
            (!beat.is_zero() && beat.as_secs() < 60, keys::HEARTBEAT_INTERVAL.name, "from 1 ms to under a minute"),
            (settings.node_expiry > beat, keys::NODE_EXPIRY.name, "more than the heartbeat interval"),
            (settings.master_expiry > beat, keys::MASTER_EXPIRY.name, "more than the heartbeat interval"),
        ];
        match checks.into_iter().find(|(holds, ..)| !holds) {
            Some((_, key, expected)) => Err(config.invalid(key, expected)),
            None => Ok(settings),
        }
    }
}

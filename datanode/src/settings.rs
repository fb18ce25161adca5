use std::path::PathBuf;
use std::time::Duration;

use tusk_config::{Config, ConfigError, Value, keys as common_keys};

use crate::keys;

/// The configuration, read and checked once.
pub struct Settings {
    pub data_dirs: Vec<PathBuf>,
    pub reserved_bytes: u64,
    pub default_block_bytes: u64,
    pub sync_on_close: bool,
    pub socket_timeout: Duration,
    pub idle_timeout: Duration,
    pub heartbeat_interval: Duration,
    pub full_report_interval: Duration,
    pub disk_check_timeout: Duration,
    pub scan: Option<Scan>,
}

#[derive(Clone, Copy)]
pub struct Scan {
    pub bytes_per_second: u64,
    pub period: Duration,
}

impl Settings {
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        config.refuse_unsupported(keys::UNSUPPORTED)?;
        let heartbeat_interval = config.get(&common_keys::HEARTBEAT_INTERVAL)?.0;
        if heartbeat_interval.is_zero() {
            return Err(config.invalid(&common_keys::HEARTBEAT_INTERVAL, "a time above zero"));
        }
        let bytes_per_second = config.get(&keys::SCAN_BYTES_PER_SECOND)?.0;
        let hours = Some(config.get(&keys::SCAN_PERIOD_HOURS)?).filter(|&hours| hours != 0.0).unwrap_or(504.0);
        let period = Duration::try_from_secs_f64(hours * 3600.0).ok().filter(|_| bytes_per_second > 0);
        Ok(Self {
            data_dirs: data_dirs(config)?,
            reserved_bytes: config.get(&keys::RESERVED)?.0,
            default_block_bytes: config.get(&common_keys::BLOCK_SIZE)?.0,
            sync_on_close: config.get(&keys::SYNC_ON_CLOSE)?,
            socket_timeout: config.get(&common_keys::SOCKET_TIMEOUT)?.0,
            idle_timeout: config.get(&keys::IDLE_TIMEOUT)?.0,
            heartbeat_interval,
            full_report_interval: config.get(&keys::FULL_REPORT_INTERVAL)?.0,
            disk_check_timeout: config.get(&keys::DISK_CHECK_TIMEOUT)?.0,
            scan: period.map(|period| Scan { bytes_per_second, period }),
        })
    }
}

/// The folders of a DataNode's volumes.
pub fn data_dirs(config: &Config) -> Result<Vec<PathBuf>, ConfigError> {
    match config.get(&keys::DATA_DIRS)?.iter().map(|dir| data_dir(dir)).collect::<Result<Vec<_>, _>>() {
        Ok(dirs) if dirs.is_empty() => Err(config.invalid(&keys::DATA_DIRS, "at least one folder")),
        dirs => dirs.map_err(|expected| config.invalid(&keys::DATA_DIRS, expected)),
    }
}

/// A folder, after an optional storage type. There is only the one type, so another would be a promise not kept.
fn data_dir(text: &str) -> Result<PathBuf, String> {
    match text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((kind, dir)) if kind.eq_ignore_ascii_case("DISK") => PathBuf::parse(dir.trim()),
        Some((kind, _)) => Err(format!("no storage type but [DISK]: tusk does not support [{kind}]")),
        None => PathBuf::parse(text),
    }
}

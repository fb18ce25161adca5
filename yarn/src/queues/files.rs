//! Which file describes the queues.

use std::path::PathBuf;

use tusk_config::{Config, ConfigError};

use super::{Layout, capacity, fair};
use crate::keys;

const CAPACITY_FILE: &str = "capacity-scheduler.xml";

impl Layout {
    /// Reads the files as they are now.
    pub fn load(config: &Config) -> Result<Self, ConfigError> {
        let capacity_file = config.dir().map(|dir| dir.join(CAPACITY_FILE)).filter(|file| file.exists());
        let has_capacity = capacity_file.is_some() || config.is_set(&keys::ROOT_QUEUES);
        let fair_file = fair_file(config)?.filter(|file| file.exists() || config.is_set(&keys::FAIR_FILE));
        let class = config.get_opt(&keys::SCHEDULER_CLASS)?;
        let refuse = |expected| Err(config.invalid(&keys::SCHEDULER_CLASS, expected));
        match (class.as_deref().and_then(|class| class.rsplit('.').next()), has_capacity, fair_file) {
            (Some("FairScheduler"), _, file) | (None, false, file @ Some(_)) => {
                fair::read(config, file.as_deref()).map(|layout| Self { file, ..layout })
            }
            (Some("CapacityScheduler"), true, _) | (None, true, None) => {
                let mut config = config.clone();
                capacity_file.as_ref().map(|file| config.load_file(file)).transpose()?;
                Ok(Self { file: capacity_file, ..capacity::read(&config)? })
            }
            (Some("CapacityScheduler") | None, false, _) => fair::one_queue(config),
            (None, true, Some(_)) => refuse("CapacityScheduler or FairScheduler, as there are queues for both"),
            (Some(_), ..) => refuse("CapacityScheduler or FairScheduler"),
        }
    }
}

/// Where the Fair scheduler's file is looked for.
pub fn fair_file(config: &Config) -> Result<Option<PathBuf>, ConfigError> {
    let file = config.get(&keys::FAIR_FILE)?;
    Ok(config.dir().map(|dir| dir.join(&file)).or(config.is_set(&keys::FAIR_FILE).then_some(file)))
}

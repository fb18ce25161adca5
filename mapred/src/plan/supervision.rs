//! How closely a job's attempts are watched.

use serde::{Deserialize, Serialize};
use tusk_config::Config;

use crate::ids::TaskKind;
use crate::{Result, keys};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Supervision {
    /// Of each container.
    pub memory_mb: u64,
    pub vcores: u64,
    pub checks_memory: bool,
    map_twins: bool,
    reduce_twins: bool,
    running_maps: i32,
    running_reduces: i32,
}

impl Supervision {
    pub fn new(config: &Config, memory_mb: u64) -> Result<Self> {
        Ok(Self {
            memory_mb,
            vcores: keys::task_vcores(config)?,
            checks_memory: config.get(&keys::CHECK_MEMORY)?,
            map_twins: config.get(&keys::SPECULATE_MAPS)?,
            reduce_twins: config.get(&keys::SPECULATE_REDUCES)?,
            running_maps: config.get(&keys::RUNNING_MAPS)?,
            running_reduces: config.get(&keys::RUNNING_REDUCES)?,
        })
    }

    pub fn most_running(self, kind: TaskKind) -> Option<usize> {
        let limit = if kind == TaskKind::Map { self.running_maps } else { self.running_reduces };
        (limit > 0).then_some(limit as usize)
    }

    pub fn allows_twins(self, kind: TaskKind) -> bool {
        if kind == TaskKind::Map { self.map_twins } else { self.reduce_twins }
    }
}

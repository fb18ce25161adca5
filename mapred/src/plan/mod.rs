//! The plan of a job: its map tasks and where each should run. The submitter makes it, and the master carries it out.

mod grouping;
mod splitting;
mod supervision;

use std::ops::RangeInclusive;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tusk_client::blocking::FileSystem;
use tusk_client::codec::Codec;
pub use tusk_client::jobs::Locality;
use tusk_config::Config;

pub use supervision::Supervision;

use self::grouping::Deal;
use crate::ids::JobId;
use crate::input::InputFile;
use crate::job::Pipeline;
use crate::output::Committer;
use crate::{Result, Split, keys};

/// With this, all maps' spills fit one merge until each map has spilled some gigabytes.
const GROWTH_PER_MAP: usize = 4;

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub job: JobSpec,
    /// The nodes that were live at submission.
    pub nodes: Vec<Node>,
    pub maps: Vec<MapPlan>,
    /// Whether the job is too small to be worth a container beside the master's.
    pub in_master: bool,
    /// The number of each task's first attempt. Under a later master it is higher, so that no name is used twice.
    pub first_attempt: u32,
    pub map_attempts: u32,
    pub reduce_attempts: u32,
}

/// What every task of a job needs to know.
#[derive(Clone, Serialize, Deserialize)]
pub struct JobSpec {
    pub id: JobId,
    /// Which of the program's jobs it is.
    pub name: String,
    pub settings: Vec<(String, String)>,
    pub reduces: u32,
    pub committer: Committer,
    pub limits: Limits,
    pub supervision: Supervision,
    /// In a totally ordered job, the least encoded key of each partition but the first.
    pub boundaries: Vec<Vec<u8>>,
}

/// What a task may use.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    /// For combining and sorting, or for fetched map outputs.
    pub buffer_bytes: usize,
    /// How much of that a map fills before it spills.
    pub spill_bytes: usize,
    /// See [`Memory::growth`](crate::engine::Memory::growth). The more maps a job has, the fewer spills each may make.
    pub spill_growth: f64,
    /// What spills and map outputs are compressed with.
    pub codec: Option<Codec>,
    pub merge_factor: usize,
    pub parallel_fetches: usize,
    /// How long it may show no sign of life.
    pub silence: Duration,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Node {
    pub place: Place,
    /// How many of this job's tasks its cores and memory can run at once. At least 1.
    pub slots: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub host: String,
    pub rack: String,
}

#[derive(Serialize, Deserialize)]
pub struct MapPlan {
    pub pieces: Vec<Piece>,
    /// The node that it is meant for, which holds all its input.
    pub home: Option<usize>,
}

/// A split, and where it is stored.
#[derive(Clone, Serialize, Deserialize)]
pub struct Piece {
    pub split: Split,
    pub replicas: Vec<Place>,
}

impl Plan {
    pub fn new(
        mut job: JobSpec,
        config: &Config,
        files: &[InputFile],
        nodes: Vec<Node>,
        fs: &FileSystem,
        pipeline: &Pipeline,
    ) -> Result<Self> {
        let formats = &pipeline.map;
        let is_splittable = |split: &Split| formats.of(split.input).is_splittable(fs, config, &split.file);
        let mut splitter = splitting::Splitter::new(config, job.reduces == 0, is_splittable)?;
        // The first get a task each.
        let (mut lone, mut shared) = (Vec::new(), Vec::new());
        for file in files {
            match formats.of(file.input).cuts(fs, config, &file.path)? {
                Some(cuts) => lone.extend(splitting::at_cuts(file, &cuts)),
                None if job.reduces == 0 => lone.extend(splitter.split(file)?),
                None => shared.extend(splitter.split(file)?),
            }
        }
        let in_master = is_small(config, files, lone.len() + shared.len())?;
        let spread_over = if in_master { &[] } else { &nodes[..] };
        let mut maps = grouping::one_each(lone, spread_over);
        // A combiner takes values in any order.
        let deal = if pipeline.combiner.is_some() { Deal::InTurn } else { Deal::InOrder };
        maps.extend(grouping::combined(shared, spread_over, deal, |split| splitter.is_splittable(split))?);
        job.limits.spill_growth = (maps.len() * GROWTH_PER_MAP) as f64 / job.limits.merge_factor as f64;
        let (map_attempts, reduce_attempts) = (config.get(&keys::MAP_ATTEMPTS)?, config.get(&keys::REDUCE_ATTEMPTS)?);
        Ok(Self { job, nodes, maps, in_master, first_attempt: 0, map_attempts, reduce_attempts })
    }

    pub fn node_of(&self, host: &str) -> Option<usize> {
        self.nodes.iter().position(|node| node.place.host == host)
    }

    /// Empty for a node that joined after the job was planned.
    pub fn rack_of(&self, host: &str) -> String {
        self.node_of(host).map(|node| self.nodes[node].place.rack.clone()).unwrap_or_default()
    }

    /// The best node for the master, which runs a map itself.
    pub fn master_node(&self) -> Option<usize> {
        let first = self.maps.first()?;
        first.home.or_else(|| self.nodes.iter().position(|node| first.locality(&node.place) == Locality::Node))
    }
}

fn is_small(config: &Config, files: &[InputFile], splits: usize) -> Result<bool> {
    let block_bytes = files.iter().map(|file| file.block_bytes).min().unwrap_or(0);
    let len_bytes: u64 = files.iter().map(|file| file.len_bytes).sum();
    Ok(config.get(&keys::SMALL_JOBS_IN_MASTER)?
        && len_bytes <= config.get(&keys::SMALL_JOB_BYTES)?.0.min(block_bytes)
        && splits <= config.get(&keys::SMALL_JOB_SPLITS)? as usize)
}

impl JobSpec {
    pub fn config(&self) -> Config {
        self.settings.iter().map(|(name, value)| (name, value)).collect()
    }
}

impl Limits {
    const MAX_BUFFER_MB: u32 = 2047;

    /// The limits for a container of `memory_mb`. What the buffer leaves is for the job's own code and for I/O.
    pub fn new(config: &Config, memory_mb: u64) -> Result<Self> {
        let within = |key, range: RangeInclusive<u32>| match config.get(key)? {
            value if range.contains(&value) => Ok(value as usize),
            _ => Err(config.invalid(key, format!("a number from {} to {}", range.start(), range.end()))),
        };
        let buffer_mb = match config.get_opt(&keys::SORT_MB)? {
            Some(_) => within(&keys::SORT_MB, 1..=Self::MAX_BUFFER_MB)?,
            None => (memory_mb * 6 / 10).clamp(1, Self::MAX_BUFFER_MB.into()) as usize,
        };
        let share = config.get(&keys::SPILL_SHARE)?;
        if !(share > 0.0 && share <= 1.0) {
            return Err(config.invalid(&keys::SPILL_SHARE, "a number above 0, up to 1").into());
        }
        Ok(Self {
            buffer_bytes: buffer_mb << 20,
            spill_bytes: ((buffer_mb << 20) as f64 * share) as usize,
            spill_growth: f64::INFINITY,
            codec: config.get(&keys::COMPRESS_MAP_OUTPUT)?.then(|| config.get(&keys::MAP_OUTPUT_CODEC)).transpose()?,
            merge_factor: within(&keys::SORT_FACTOR, 2..=10_000)?,
            parallel_fetches: within(&keys::PARALLEL_COPIES, 1..=10_000)?,
            silence: config.get(&keys::TASK_TIMEOUT)?.0,
        })
    }
}

impl MapPlan {
    pub fn splits(&self) -> Vec<Split> {
        self.pieces.iter().map(|piece| piece.split.clone()).collect()
    }

    pub fn len_bytes(&self) -> u64 {
        self.pieces.iter().map(|piece| piece.split.len_bytes()).sum()
    }

    /// A map is only as near as its farthest split.
    pub fn locality(&self, place: &Place) -> Locality {
        self.pieces.iter().map(|piece| piece.locality(place)).max().unwrap_or(Locality::Node)
    }

    pub fn bytes_on(&self, place: &Place) -> u64 {
        let local = self.pieces.iter().filter(|piece| piece.locality(place) == Locality::Node);
        local.map(|piece| piece.split.len_bytes()).sum()
    }
}

impl Piece {
    fn locality(&self, place: &Place) -> Locality {
        if self.split.len_bytes() == 0 || self.replicas.iter().any(|replica| replica.host == place.host) {
            Locality::Node
        } else if self.replicas.iter().any(|replica| replica.rack == place.rack) {
            Locality::Rack
        } else {
            Locality::Remote
        }
    }
}

#[cfg(test)]
pub mod fixtures;

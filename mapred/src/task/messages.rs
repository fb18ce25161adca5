//! What a worker and the master tell each other.

use serde::{Deserialize, Serialize};

use crate::ids::AttemptId;
use crate::{Counters, Split};

/// From a worker. Sending one twice does no harm.
#[derive(Serialize, Deserialize)]
pub enum Report {
    Idle,
    Running {
        attempt: AttemptId,
        pulse: Pulse,
    },
    Ended {
        attempt: AttemptId,
        pulse: Pulse,
        result: Result<Success, Failure>,
    },
    /// Its attempt has failed in a way that only the end of the process puts right.
    Leaving {
        cause: String,
    },
}

/// How an attempt is doing.
#[derive(Default, Serialize, Deserialize)]
pub struct Pulse {
    /// The share of `input_bytes` that it has been through.
    pub fraction: f32,
    pub input_bytes: u64,
    pub status: String,
    pub counters: Counters,
}

/// From the master.
#[derive(Serialize, Deserialize)]
pub enum Reply {
    Run(Assignment),
    /// Keep running, or keep waiting.
    GoOn,
    Exit,
}

#[derive(Serialize, Deserialize)]
pub struct Assignment {
    pub attempt: AttemptId,
    pub work: Work,
}

#[derive(Serialize, Deserialize)]
pub enum Work {
    Map(Vec<Split>),
    /// The output of every map, in their order.
    Reduce(Vec<MapOutput>),
}

#[derive(Serialize, Deserialize)]
pub struct MapOutput {
    pub attempt: AttemptId,
    pub server: Option<Server>,
    pub files: Files,
}

/// What a map's output consists of.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Files {
    pub count: u32,
    pub largest_record_bytes: usize,
}

/// A node's shuffle service. Local mode has none.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Server {
    pub host: String,
    pub port: u16,
}

#[derive(Serialize, Deserialize)]
pub struct Success {
    pub product: Product,
    /// The files of its named outputs, by their paths in the output folder.
    pub named_files: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub enum Product {
    /// Sorted runs for the reducers, and a checksum by which to tell whether a second attempt made the same.
    MapOutput { server: Option<Server>, files: Files, digest: u32 },
    /// A part file, by the name that it gets in the output folder.
    File(String),
    /// The job wants no empty part file.
    Nothing,
}

#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    /// The map attempt whose output could not be read. That attempt is then the one at fault.
    pub lost_output: Option<AttemptId>,
}

impl Success {
    /// What it adds to the output folder.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        let part = if let Product::File(name) = &self.product { Some(name) } else { None };
        self.named_files.iter().chain(part)
    }
}

impl Product {
    pub fn digest(&self) -> Option<u32> {
        match self {
            Self::MapOutput { digest, .. } => Some(*digest),
            Self::File(_) | Self::Nothing => None,
        }
    }
}

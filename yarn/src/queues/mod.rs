//! How a cluster is to be shared: one model, which both of Hadoop's scheduler files are read into.

mod access;
mod capacity;
mod fair;
mod files;
mod routing;
#[cfg(test)]
pub(crate) mod tests;

use std::path::PathBuf;
use std::time::Duration;

use foldhash::HashMap;
use tusk_config::{Config, ConfigError};

use self::access::Access;
pub use self::access::{Acl, Right, User};
pub use self::files::fair_file;
pub use self::routing::NoQueue;
use self::routing::Route;
use crate::keys;

pub const ROOT: &str = "root";
/// What a submitter asks for when its user named no queue.
const DEFAULT: &str = "default";
/// Deeper than any real tree. It bounds the queues that one submission can make.
const MAX_DEPTH: usize = 16;
const MAX_NAME_BYTES: usize = 255;
const MAX_WEIGHT: f64 = 1e6;

#[derive(Clone, Debug)]
pub struct Layout {
    /// What it was read from, besides the site files.
    pub file: Option<PathBuf>,
    pub dialect: Dialect,
    pub root: QueueSpec,
    /// How many applications may be unfinished.
    pub max_applications: usize,
    /// The part of the cluster that must be in use before anything is preempted.
    pub preempt_above: f64,
    access: Access,
    routes: Vec<Route>,
    max_running_by_user: HashMap<String, usize>,
    max_running_per_user: Option<usize>,
}

/// Which of Hadoop's schedulers the queues are described for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Capacity,
    Fair,
}

#[derive(Clone, Debug)]
pub struct QueueSpec {
    pub name: String,
    pub rules: Rules,
    /// The rules of queues below it that no file declares. Only a parent has them.
    pub template: Option<Rules>,
    pub children: Vec<QueueSpec>,
}

#[derive(Clone, Debug)]
pub struct Rules {
    /// Siblings that have their minimums share the rest in proportion to this.
    pub weight: f64,
    pub minimum: Amount,
    pub max_memory: Amount,
    pub max_cores: Amount,
    pub order: Order,
    /// The part of its share that masters may hold, apart from the first.
    pub master_share: f64,
    pub max_running: Option<usize>,
    pub max_applications: Option<usize>,
    pub user_limit: Option<UserLimit>,
    pub is_stopped: bool,
    pub submitters: Acl,
    pub administrators: Acl,
    pub is_preemptable: bool,
    /// How long it may stay below its minimum before it preempts.
    pub minimum_patience: Option<Duration>,
    /// Likewise, below `share_threshold` of its fair share.
    pub share_patience: Option<Duration>,
    pub share_threshold: f64,
}

/// Of memory in MB, or of cores.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Amount {
    Fixed(u64),
    /// Of the cluster.
    Part(f64),
}

/// Which of a queue's applications is served first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The one that holds the least memory.
    Fair,
    /// The oldest.
    Fifo,
}

/// What one user may hold of a queue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UserLimit {
    /// Users who want more split the queue evenly, but each may have this part of it.
    pub least_part: f64,
    /// None may have more than this many times the queue's guarantee.
    pub factor: f64,
}

impl Layout {
    pub fn max_running(&self, user: &str) -> Option<usize> {
        self.max_running_by_user.get(user).copied().or(self.max_running_per_user)
    }

    /// The part of the cluster, and of each node, that all masters may hold: half, unless some queue allows more.
    pub fn master_share(&self) -> f64 {
        let queues = self.root.flatten().into_iter();
        queues.map(|(_, queue)| queue.template.as_ref().unwrap_or(&queue.rules).master_share).fold(0.5, f64::max)
    }

    /// Whether any queue ever preempts.
    pub fn preempts(&self) -> bool {
        self.root
            .flatten()
            .iter()
            .any(|(_, queue)| queue.rules.minimum_patience.or(queue.rules.share_patience).is_some())
    }

    /// The declared queues on the way to `path`, from the root down.
    fn lineage<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a QueueSpec> {
        let mut names = path.split('.').skip(1);
        std::iter::successors(Some(&self.root), move |queue| {
            let name = names.next()?;
            queue.children.iter().find(|child| child.name == name)
        })
    }
}

impl QueueSpec {
    /// This queue and all below it, each with its path from here.
    fn flatten(&self) -> Vec<(String, &Self)> {
        let below = self.children.iter().flat_map(Self::flatten);
        let below = below.map(|(path, queue)| (format!("{}.{path}", self.name), queue));
        [(self.name.clone(), self)].into_iter().chain(below).collect()
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            weight: 1.0,
            minimum: Amount::Fixed(0),
            max_memory: Amount::UNLIMITED,
            max_cores: Amount::UNLIMITED,
            order: Order::Fair,
            master_share: 0.5,
            max_running: None,
            max_applications: None,
            user_limit: None,
            is_stopped: false,
            submitters: Acl::default(),
            administrators: Acl::default(),
            is_preemptable: true,
            minimum_patience: None,
            share_patience: None,
            share_threshold: 0.5,
        }
    }
}

impl Amount {
    const UNLIMITED: Self = Self::Fixed(u64::MAX);

    pub fn of(self, cluster: u64) -> u64 {
        match self {
            Self::Fixed(amount) => amount,
            Self::Part(part) => (part * cluster as f64).round() as u64,
        }
    }

    /// As a maximum, the whole cluster is no limit: cores may be overbooked.
    fn as_limit(self) -> Self {
        if matches!(self, Self::Part(1.0..)) { Self::UNLIMITED } else { self }
    }
}

impl Order {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fair => "fair",
            Self::Fifo => "fifo",
        }
    }

    fn parse(text: &str) -> Result<Self, String> {
        let found = [Self::Fair, Self::Fifo].into_iter().find(|order| order.name().eq_ignore_ascii_case(text));
        found.ok_or_else(|| "fair or fifo, since tusk shares by memory alone".into())
    }
}

fn usual_master_share(config: &Config) -> Result<f64, ConfigError> {
    let share = Some(config.get(&keys::MASTER_SHARE)?).filter(|share| (0.0..=1.0).contains(share));
    share.ok_or_else(|| config.invalid(&keys::MASTER_SHARE, "a number from 0 to 1"))
}

/// Whether this can be one part of a queue's path.
fn is_name(text: &str) -> bool {
    let is_odd = |c: char| c == '.' || c.is_whitespace() || c.is_control();
    (1..=MAX_NAME_BYTES).contains(&text.len()) && !text.contains(is_odd)
}

/// A number from `least` to `most`. The error completes "expected ...".
fn number_within(text: &str, least: f64, most: f64) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| format!("a number from {least} to {most}"))
}

//! What is known of a MapReduce job, running or finished. Nothing here is particular to tusk's own masters.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use serde::{Deserialize, Serialize};
use tusk_protocol::yarn::{ApplicationReport, ApplicationState, FinalStatus};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JobRecord {
    pub summary: Summary,
    /// Empty if no master told of the job.
    pub details: Details,
}

/// As much as a list of jobs shows. Times are milliseconds since 1970, and zero until they have come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub id: String,
    pub name: String,
    pub user: String,
    pub queue: String,
    pub state: State,
    pub submitted_ms: u64,
    pub started_ms: u64,
    pub finished_ms: u64,
    pub maps: Phase,
    pub reduces: Phase,
    /// Whether all its tasks ran in the master's container.
    pub is_uber: bool,
    /// What it waits for, or why it failed.
    pub diagnostics: String,
}

/// The tasks of one kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Phase {
    pub total: u32,
    pub completed: u32,
    /// From 0 to 1.
    pub progress: f32,
}

/// Of a job, a task or an attempt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    #[default]
    Waiting,
    Running,
    Succeeded,
    Failed,
    Killed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Details {
    /// The master that made this record. Earlier ones took their attempts with them.
    pub master: Option<MasterRun>,
    /// With sensitive values hidden.
    pub settings: Vec<(String, String)>,
    pub counter_names: Vec<CounterName>,
    pub counts: Counts,
    /// In the order in which they started.
    pub attempts: Vec<Attempt>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MasterRun {
    /// Counted from 1.
    pub number: u32,
    pub site: Site,
}

/// Where something ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub container: String,
    pub host: String,
    pub port: u16,
    pub http_address: String,
    pub rack: String,
}

/// Hadoop knows a counter by names, such as `MAP_INPUT_RECORDS`, and shows it under titles.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CounterName {
    pub group: String,
    pub group_title: String,
    pub name: String,
    pub title: String,
}

/// Builds [`Details::counter_names`], which has each name once.
#[derive(Default)]
pub struct CounterNames(HashMap<CounterName, usize>);

/// Values, each after its index in [`Details::counter_names`], in the order in which they are shown. Java's may be
/// negative, so a value is shown as an `i64`.
pub type Counts = Vec<(usize, u64)>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub kind: TaskKind,
    pub task: u32,
    pub number: u32,
    pub state: State,
    pub started_ms: u64,
    pub finished_ms: u64,
    pub progress: f32,
    pub site: Site,
    /// Only a map has one.
    pub locality: Option<Locality>,
    /// Whether it was started beside a slow one.
    pub is_speculative: bool,
    /// What the job's own code last said of it.
    pub status: String,
    pub diagnostics: String,
    pub counts: Counts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TaskKind {
    Map,
    Reduce,
}

/// How near a map runs to its input, nearest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Locality {
    Node,
    Rack,
    Remote,
}

/// A task, as its attempts show it.
pub struct Task<'a> {
    pub kind: TaskKind,
    pub index: u32,
    pub attempts: Vec<&'a Attempt>,
}

impl JobRecord {
    /// The maps and then the reduces, those that never started included.
    pub fn tasks(&self) -> Vec<Task<'_>> {
        let mut attempts: HashMap<_, Vec<_>> = HashMap::new();
        self.details.attempts.iter().for_each(|it| attempts.entry((it.kind, it.task)).or_default().push(it));
        let of_kind = |kind, phase: Phase| (0..phase.total).map(move |index| (kind, index));
        let all = of_kind(TaskKind::Map, self.summary.maps).chain(of_kind(TaskKind::Reduce, self.summary.reduces));
        all.map(|(kind, index)| Task { kind, index, attempts: attempts.remove(&(kind, index)).unwrap_or_default() })
            .collect()
    }

    pub fn task_id(&self, kind: TaskKind, index: u32) -> String {
        kind.name("task", self.summary.id.trim_start_matches("job_"), index)
    }

    pub fn attempt_id(&self, attempt: &Attempt) -> String {
        let job = self.summary.id.trim_start_matches("job_");
        format!("{}_{}", attempt.kind.name("attempt", job, attempt.task), attempt.number)
    }

    pub fn counters<'a>(&'a self, counts: &'a Counts) -> impl Iterator<Item = (&'a CounterName, u64)> {
        counts.iter().filter_map(|&(index, value)| Some((self.details.counter_names.get(index)?, value)))
    }

    /// None of them is empty.
    pub fn counter_groups<'a>(&'a self, counts: &'a Counts) -> Vec<Vec<(&'a CounterName, u64)>> {
        Vec::from_iter(self.counters(counts)).chunk_by(|a, b| a.0.group == b.0.group).map(Vec::from).collect()
    }

    /// Until its job is over, a task whose attempts have all failed waits for another.
    pub fn state_of(&self, task: &Task) -> State {
        match task.leading_attempt().map(|attempt| attempt.state) {
            Some(state @ (State::Succeeded | State::Running)) => state,
            _ if !self.summary.state.is_over() => State::Waiting,
            state => state.unwrap_or(State::Killed),
        }
    }
}

impl<'a> Task<'a> {
    /// The attempt that stands for the task: the one that succeeded, else one that runs, else the last.
    pub fn leading_attempt(&self) -> Option<&'a Attempt> {
        self.attempts.iter().copied().max_by_key(|it| (it.state == State::Succeeded, it.state == State::Running))
    }

    pub fn started_ms(&self) -> u64 {
        self.attempts.first().map_or(0, |attempt| attempt.started_ms)
    }

    pub fn finished_ms(&self) -> u64 {
        self.leading_attempt().map_or(0, |attempt| attempt.finished_ms)
    }
}

impl CounterNames {
    pub fn index(&mut self, name: CounterName) -> usize {
        let next = self.0.len();
        *self.0.entry(name).or_insert(next)
    }
}

impl From<CounterNames> for Vec<CounterName> {
    fn from(names: CounterNames) -> Self {
        BTreeMap::from_iter(names.0.into_iter().map(|(name, index)| (index, name))).into_values().collect()
    }
}

impl TaskKind {
    /// `task_1700000000000_0001_m_000002`, with the job's id less its own prefix.
    pub fn name(self, prefix: &str, job: &str, index: u32) -> String {
        format!("{prefix}_{job}_{}_{index:06}", self.letter())
    }

    pub fn letter(self) -> char {
        match self {
            Self::Map => 'm',
            Self::Reduce => 'r',
        }
    }
}

impl State {
    pub fn is_over(self) -> bool {
        !matches!(self, Self::Waiting | Self::Running)
    }
}

/// Hadoop's names.
impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Waiting => "PREP",
            Self::Running => "RUNNING",
            Self::Succeeded => "SUCCEEDED",
            Self::Failed => "FAILED",
            Self::Killed => "KILLED",
        })
    }
}

/// As much as the ResourceManager knows.
impl From<&ApplicationReport> for Summary {
    fn from(report: &ApplicationReport) -> Self {
        let state = match (report.state, report.final_status) {
            (ApplicationState::Accepted, _) => State::Waiting,
            (ApplicationState::Running, _) => State::Running,
            (_, FinalStatus::Succeeded) => State::Succeeded,
            (_, FinalStatus::Killed) => State::Killed,
            _ => State::Failed,
        };
        Self {
            id: report.id.with_prefix("job"),
            name: report.name.clone(),
            user: report.user.clone(),
            queue: report.queue.clone(),
            state,
            submitted_ms: report.started_ms,
            started_ms: report.started_ms,
            finished_ms: report.finished_ms,
            diagnostics: report.diagnostics.trim().to_owned(),
            ..Self::default()
        }
    }
}

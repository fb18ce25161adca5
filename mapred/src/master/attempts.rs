//! Every attempt that a master has started, and the counters that follow from them.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use tusk_client::jobs::State;

use crate::counters::{self, Counters};
use crate::ids::{AttemptId, TaskKind, WorkerId};
use crate::plan::{Locality, Plan};
use crate::task::Pulse;

pub struct Attempt {
    pub id: AttemptId,
    pub worker: WorkerId,
    pub node: Option<usize>,
    pub state: State,
    pub started: Instant,
    pub ended: Option<Instant>,
    /// When its worker last told of it, if ever.
    pub heard: Option<Instant>,
    /// When it was last seen to get further.
    pub moved: Instant,
    pub pulse: Pulse,
    /// Why it failed or was killed.
    pub diagnostics: String,
    pub is_twin: bool,
    /// Whether a twin was asked for, which happens once.
    pub has_twin: bool,
    /// The schedule's, when it started.
    pub epoch: u32,
}

impl Attempt {
    pub fn new(id: AttemptId, worker: WorkerId, node: Option<usize>, now: Instant) -> Self {
        let (state, started, moved) = (State::Running, now, now);
        let (ended, heard, pulse, diagnostics, is_twin, has_twin, epoch) = Default::default();
        Self { id, worker, node, state, started, ended, heard, moved, pulse, diagnostics, is_twin, has_twin, epoch }
    }

    pub fn hear(&mut self, now: Instant, pulse: Pulse) {
        if pulse.fraction > self.pulse.fraction {
            self.moved = now;
        }
        (self.heard, self.pulse) = (Some(now), pulse);
    }

    /// A success may be ended once more, if its output is lost.
    pub fn end(&mut self, now: Instant, state: State, diagnostics: &str) {
        self.ended.get_or_insert(now);
        (self.state, self.diagnostics) = (state, diagnostics.to_owned());
    }

    pub fn age(&self, now: Instant) -> Duration {
        self.ended.unwrap_or(now) - self.started
    }

    pub fn locality(&self, plan: &Plan) -> Option<Locality> {
        let node = self.node.filter(|_| self.id.task.kind == TaskKind::Map)?;
        Some(plan.maps[self.id.task.index as usize].locality(&plan.nodes[node].place))
    }
}

/// Hadoop's "Job Counters": how the attempts fared, and how near the maps ran to their input.
pub fn job_counters(plan: &Plan, attempts: &[Attempt], now: Instant) -> Counters {
    let (mut counters, mut map_nodes) = (Counters::default(), BTreeSet::new());
    for attempt in attempts {
        let [launched, failed, killed, time, vcore_time, memory_time] = match attempt.id.task.kind {
            TaskKind::Map => counters::OF_MAP_ATTEMPTS,
            TaskKind::Reduce => counters::OF_REDUCE_ATTEMPTS,
        };
        counters.add(launched, 1);
        match attempt.state {
            State::Failed => counters.add(failed, 1),
            State::Killed => counters.add(killed, 1),
            _ => {}
        }
        let millis = attempt.age(now).as_millis() as u64;
        counters.add(time, millis);
        counters.add(vcore_time, millis * plan.job.supervision.vcores);
        counters.add(memory_time, millis * plan.job.supervision.memory_mb);

        let Some((node, locality)) = attempt.node.zip(attempt.locality(plan)) else { continue };
        // Unlike Hadoop we show this one even when it is zero, which is when it matters most.
        counters.add(counters::DATA_LOCAL_MAPS, (locality == Locality::Node).into());
        match locality {
            Locality::Node => {}
            Locality::Rack => counters.add(counters::RACK_LOCAL_MAPS, 1),
            Locality::Remote => counters.add(counters::OTHER_LOCAL_MAPS, 1),
        }
        let map = &plan.maps[attempt.id.task.index as usize];
        counters.add(counters::MAP_HOSTS, map_nodes.insert(node).into());
        counters.add(counters::SPLIT_BYTES, map.len_bytes());
        counters.add(counters::DATA_LOCAL_BYTES, map.bytes_on(&plan.nodes[node].place));
    }
    counters
}

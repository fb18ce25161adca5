//! Safe mode: no edits, copies or deletes, until the DataNodes have reported or while an operator says so.

use std::time::{Duration, Instant};

use crate::blocks::{BlockManager, Restraint};

pub struct SafeMode {
    policy: Policy,
    phase: Phase,
}

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// The share of blocks that must have been reported.
    pub threshold: f64,
    pub min_nodes: usize,
    /// How long to wait for stragglers, which is cut short when none can be left.
    pub extension: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    /// The log is being replayed, so not all blocks are known.
    Loading,
    AwaitingReports,
    /// Enough blocks are reported, but not all.
    Extension {
        until: Instant,
    },
    /// Safe mode is off, but some blocks lack replicas that are probably on nodes yet to report.
    Settling {
        until: Instant,
    },
    Off,
    Manual,
}

impl SafeMode {
    pub fn new(policy: Policy) -> Self {
        Self { policy, phase: Phase::Loading }
    }

    pub fn is_on(&self, blocks: &BlockManager) -> bool {
        self.restraint(blocks) == Restraint::Frozen
    }

    /// Whether it is on only for want of reports.
    pub fn will_end_by_itself(&self, blocks: &BlockManager) -> bool {
        self.is_on(blocks) && self.phase != Phase::Manual && !blocks.is_behind_its_nodes()
    }

    pub fn restraint(&self, blocks: &BlockManager) -> Restraint {
        match self.phase {
            _ if blocks.is_behind_its_nodes() => Restraint::Frozen,
            Phase::Loading | Phase::AwaitingReports | Phase::Extension { .. } | Phase::Manual => Restraint::Frozen,
            Phase::Settling { .. } => Restraint::NoCopies,
            Phase::Off => Restraint::Free,
        }
    }

    pub fn is_loading(&self) -> bool {
        self.phase == Phase::Loading
    }

    /// Says that all blocks are known. A member does not go back into safe mode because it is elected.
    pub fn await_reports(&mut self) {
        if self.is_loading() {
            self.phase = Phase::AwaitingReports;
        }
    }

    pub fn enter(&mut self) {
        self.phase = Phase::Manual;
    }

    /// It stays on all the same while the block manager is behind its nodes.
    pub fn leave(&mut self) {
        self.phase = Phase::Off;
    }

    /// Moves on as far as the reports allow.
    pub fn advance(&mut self, blocks: &BlockManager, now: Instant) {
        if self.phase == Phase::AwaitingReports && self.blocks_short(blocks) == 0 && self.nodes_short(blocks) == 0 {
            self.phase = Phase::Extension { until: now + self.policy.extension };
        }
        // With a threshold of zero, the operator has asked not to wait for any block.
        if let Phase::Extension { until } = self.phase
            && (blocks.missing_count() == 0 || self.policy.threshold <= 0.0 || until <= now)
        {
            self.phase = Phase::Settling { until };
        }
        if let Phase::Settling { until } = self.phase
            && (blocks.missing_count() + blocks.short_count() == 0 || until <= now)
        {
            self.phase = Phase::Off;
        }
    }

    /// Why it is on, and what ends it.
    pub fn explain(&self, blocks: &BlockManager, now: Instant) -> String {
        if blocks.is_behind_its_nodes() {
            let foreign = blocks.foreign_blocks();
            return format!(
                "DataNodes hold {} block(s) that this NameNode never issued, as happens when it is restored from a \
                 backup. Exiting safe mode will cause loss of {} byte(s). Restart it with its newest metadata, or use \
                 \"tusk dfsadmin -safemode forceExit\" to delete those blocks.",
                foreign.len(),
                foreign.values().sum::<u64>()
            );
        }
        let (total, threshold) = (blocks.complete_count(), self.policy.threshold);
        let reported = format!("The reported blocks {}", total - blocks.missing_count());
        let goal = format!("the threshold {threshold:.4} of total blocks {total}");
        let promise = "Safe mode will be turned off automatically";
        match (self.phase, self.blocks_short(blocks), self.nodes_short(blocks)) {
            (Phase::Manual, ..) => {
                "It was turned on manually. Use \"tusk dfsadmin -safemode leave\" to turn safe mode off.".into()
            }
            (Phase::Extension { until }, ..) => {
                format!("{reported} has reached {goal}. {promise} in {} seconds.", (until - now).as_secs())
            }
            (_, 0, nodes) => format!("{reported} has reached {goal}. {promise} once {nodes} more DataNodes are live."),
            (_, short, _) => format!(
                "{reported} needs additional {short} blocks to reach {goal}. {promise} once the thresholds have been \
                 reached."
            ),
        }
    }

    fn blocks_short(&self, blocks: &BlockManager) -> u64 {
        let total = blocks.complete_count();
        // Hadoop's way to say "never leave" is a threshold above 1.
        let needed = (total as f64 * self.policy.threshold) as u64 + u64::from(self.policy.threshold > 1.0);
        needed.saturating_sub(total - blocks.missing_count())
    }

    fn nodes_short(&self, blocks: &BlockManager) -> usize {
        self.policy.min_nodes.saturating_sub(blocks.nodes().live_count())
    }
}

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Timestamp;

/// Far more than a NameNode can issue, so that the numbers never overtake the clock.
const PER_MILLISECOND: u64 = 1000;

/// The one sequence that block ids and generation stamps are drawn from.
///
/// Each NameNode that takes office jumps ahead to the clock. So one that is restored from a backup issues no number
/// twice, and knows a replica from the lost time by its number, which lies in a gap.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Serials {
    /// Ascending, and all before `current`.
    past: Vec<Range<u64>>,
    current: Range<u64>,
}

impl Serials {
    pub(super) fn issued(count: u64) -> Self {
        Self { past: Vec::new(), current: 0..count }
    }

    pub fn next(&self) -> u64 {
        self.current.end
    }

    pub fn was_issued(&self, serial: u64) -> bool {
        let candidate = self.past.partition_point(|range| range.end <= serial);
        self.past.get(candidate).unwrap_or(&self.current).contains(&serial)
    }

    pub(super) fn advance(&mut self) {
        self.current.end += 1;
    }

    pub(super) fn open_range(&mut self, now: Timestamp) {
        let start = self.next().max(now.0 * PER_MILLISECOND);
        let closed = std::mem::replace(&mut self.current, start..start);
        if !closed.is_empty() {
            self.past.push(closed);
        }
    }

    /// Counts every gap as issued.
    pub(super) fn join_ranges(&mut self) {
        self.past.clear();
        self.current.start = 0;
    }
}

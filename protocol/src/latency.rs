//! A histogram of times that takes no lock, so that every call can afford it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Where the buckets end, but for the last.
const BOUNDS_NANOS: [u64; 12] = [
    25_000,
    100_000,
    250_000,
    1_000_000,
    2_500_000,
    10_000_000,
    25_000_000,
    100_000_000,
    250_000_000,
    1_000_000_000,
    2_500_000_000,
    10_000_000_000,
];

#[derive(Default)]
pub struct Latency {
    total_nanos: AtomicU64,
    counts: [AtomicU64; BOUNDS_NANOS.len() + 1],
}

impl Latency {
    pub fn record_since(&self, start: Instant) {
        let nanos = start.elapsed().as_nanos() as u64;
        self.total_nanos.fetch_add(nanos, Relaxed);
        self.counts[BOUNDS_NANOS.iter().take_while(|bound| nanos > **bound).count()].fetch_add(1, Relaxed);
    }

    pub fn time<T>(&self, work: impl FnOnce() -> T) -> T {
        let (start, outcome) = (Instant::now(), work());
        self.record_since(start);
        outcome
    }

    pub fn count(&self) -> u64 {
        self.buckets().map(|(_, count)| count).sum()
    }

    pub fn total(&self) -> Duration {
        Duration::from_nanos(self.total_nanos.load(Relaxed))
    }

    /// Each bucket's end in seconds, and how many times fell in that one.
    pub fn buckets(&self) -> impl Iterator<Item = (f64, u64)> {
        let ends = BOUNDS_NANOS.iter().map(|nanos| *nanos as f64 / 1e9).chain([f64::INFINITY]);
        ends.zip(self.counts.iter().map(|count| count.load(Relaxed)))
    }
}

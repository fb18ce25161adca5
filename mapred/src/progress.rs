//! How far a task has come, where it is and whether it still moves: its own thread tells, and another reports.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use tusk_client::FsPath;

use crate::Counters;
use crate::task::Pulse;

/// Hadoop's limit too.
const MAX_STATUS_BYTES: usize = 512;

#[derive(Clone, Default)]
pub(crate) struct Progress(Arc<State>);

#[derive(Default)]
struct State {
    done: AtomicU64,
    expected: AtomicU64,
    has_stirred: AtomicBool,
    is_excused: AtomicBool,
    /// Where the last input record starts in `file`.
    offset: AtomicU64,
    file: Mutex<Option<FsPath>>,
    status: Mutex<String>,
    /// A copy of the task's own, so that counting takes no lock.
    counters: Mutex<Counters>,
    are_counters_fresh: AtomicBool,
}

impl Progress {
    pub fn expect(&self, bytes: u64) {
        self.0.expected.fetch_add(bytes, Relaxed);
    }

    pub fn advance(&self, bytes: u64) {
        self.0.done.fetch_add(bytes, Relaxed);
        self.stir();
    }

    #[inline]
    pub fn stir(&self) {
        self.0.has_stirred.store(true, Relaxed);
    }

    /// Runs work of the engine's own, which may be long and silent, and has its own limits where it waits.
    pub fn excused<T>(&self, work: impl FnOnce() -> T) -> T {
        self.0.is_excused.store(true, Relaxed);
        let result = work();
        self.stir();
        self.0.is_excused.store(false, Relaxed);
        result
    }

    /// Whether the task has shown any sign of life since this was last asked.
    pub fn is_alive(&self) -> bool {
        self.0.has_stirred.swap(false, Relaxed) || self.0.is_excused.load(Relaxed)
    }

    pub fn done_bytes(&self) -> u64 {
        self.0.done.load(Relaxed)
    }

    pub fn enter(&self, file: &FsPath, offset: u64) {
        *self.0.file.lock() = Some(file.clone());
        self.reach(offset);
    }

    #[inline]
    pub fn reach(&self, offset: u64) {
        self.0.offset.store(offset, Relaxed);
    }

    pub fn reached(&self) -> u64 {
        self.0.offset.load(Relaxed)
    }

    /// A line to add to a message, or nothing if the task has opened no input.
    pub fn whereabouts(&self) -> String {
        let offset = self.reached();
        self.0.file.lock().as_ref().map(|file| format!("\n\tat byte {offset} of {file}")).unwrap_or_default()
    }

    pub fn set_status(&self, status: &str) {
        status[..status.floor_char_boundary(MAX_STATUS_BYTES)].clone_into(&mut self.0.status.lock());
        self.stir();
    }

    /// Copies them once for each [`pulse`](Self::pulse).
    #[inline]
    pub fn offer_counters(&self, counters: &Counters) {
        if !self.0.are_counters_fresh.load(Relaxed) {
            self.0.are_counters_fresh.store(true, Relaxed);
            self.set_counters(counters.clone());
        }
    }

    pub fn set_counters(&self, counters: Counters) {
        *self.0.counters.lock() = counters;
    }

    pub fn pulse(&self) -> Pulse {
        self.0.are_counters_fresh.store(false, Relaxed);
        let input_bytes = self.0.expected.load(Relaxed);
        // Only success makes a task complete.
        let fraction = (self.done_bytes() as f32 / input_bytes.max(1) as f32).min(0.99);
        Pulse { fraction, input_bytes, status: self.0.status.lock().clone(), counters: self.0.counters.lock().clone() }
    }
}

//! Telling a straggler, which a speculative twin would overtake, from an attempt that only has more to do.

use std::time::{Duration, Instant};

use super::attempts::Attempt;

/// A twin costs a container, so no attempt gets one sooner than this.
const LEAST_AGE: Duration = Duration::from_secs(5);
/// The same for one whose container may still be starting.
const LEAST_AGE_UNHEARD: Duration = Duration::from_secs(20);

/// How many times the usual time an attempt must have had.
const SLOWNESS: f64 = 1.5;

/// How long the tasks of one kind have taken.
#[derive(Default)]
pub struct Pace {
    successes: u32,
    time: Duration,
    input_bytes: u64,
}

impl Pace {
    pub fn add(&mut self, success: &Attempt, now: Instant) {
        self.successes += 1;
        self.time += success.age(now);
        self.input_bytes += success.pulse.input_bytes;
    }

    /// Whether it is overdue, and a twin that went at the usual pace would end first.
    pub fn is_straggler(&self, attempt: &Attempt, now: Instant) -> bool {
        let age = attempt.age(now);
        if self.successes == 0 || age < if attempt.heard.is_some() { LEAST_AGE } else { LEAST_AGE_UNHEARD } {
            return false;
        }
        let share_of_all = attempt.pulse.input_bytes as f64 / self.input_bytes.max(1) as f64;
        // A small task is given the mean, since part of any task's time is fixed.
        let usual = self.time.as_secs_f64() * share_of_all.max(1.0 / f64::from(self.successes));
        let (age, done) = (age.as_secs_f64(), f64::from(attempt.pulse.fraction));
        let remaining = (age * (1.0 - done) / done).max((now - attempt.moved).as_secs_f64());
        age > SLOWNESS * usual && remaining > usual
    }
}

//! Two ways to compute pi, which keep cores busy and hardly touch a disk.

pub mod bbp;
pub mod estimate;
mod report;

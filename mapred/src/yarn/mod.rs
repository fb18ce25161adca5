//! A job as a YARN application, on tusk's YARN or on Apache's.
//!
//! The submitter stages one file and starts the job's binary as the master. The master starts that binary again as
//! workers: one beside itself, so that its container's core is not wasted and a small job needs no other, and more in
//! containers of their own. Each worker runs attempts until none is left for it.

mod chronicle;
mod container;
mod fleet;
mod launch;
mod master;
mod resident;
mod rpc;
mod staging;
mod submitter;
mod worker;

pub use launch::{MASTER_WORD, WORKER_WORD};
pub use master::run_master;
pub use submitter::submit;
pub use worker::run_worker;

//! Tests of whole clusters, through real processes and real clients.
//!
//! Those that need Java are ignored by default, and make up the interop suite: `cargo test --workspace -- --ignored`.

mod apache_shell;
mod clients;
mod contract;
mod dfs;
mod differential;
mod doctor;
mod failover;
mod guides;
mod harness;
mod java;
mod jobs;
mod jobs_like_apaches;
mod life_cycle;
mod on_apache;
mod operating;
mod pages;
mod running_jobs;
mod schema;
mod shell;
mod storage;
mod webhdfs;
mod yarn;

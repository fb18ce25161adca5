//! The NameNode: the namespace, its EditLog and images, and the map of which DataNode holds which block.
//!
//! From the inside out:
//! - `tables`, `namespace`, `blocks` and `safe_mode` make up the `state`, and do no I/O.
//! - `storage` is the files, and `journal` the Raft log through which every edit passes.
//! - `service` and `http` answer calls, `office` decides whether they may, and `background` acts when time passes.

mod audit;
mod background;
mod blocks;
mod error;
mod hosts;
mod http;
mod journal;
pub mod keys;
mod leases;
mod namespace;
mod office;
mod proxies;
mod refusal;
mod safe_mode;
mod server;
mod service;
mod settings;
mod shared;
#[cfg(test)]
mod simulation;
mod state;
mod storage;
mod tables;
mod trash;
mod users;

pub use error::Error;
pub use server::NameNode;
pub use service::balancer;
pub use storage::{dump, format, is_formatted, restore};
#[doc(hidden)]
pub use {
    namespace::Generated,
    storage::{format_generated, parse_image, parse_log},
};

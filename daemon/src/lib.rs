//! What every tusk server shares: its life cycle, who may connect to it, and how it writes durably.

mod admission;
pub mod disk;
mod error;
mod groups;
mod http;
pub mod keys;
mod listener;
pub mod monitor;
pub mod pages;
mod secret;
mod server;
mod storage_dir;
mod topology;
pub mod webhdfs;

pub use disk::{Disk, DiskFile};
pub use error::Error;
pub use groups::Groups;
pub use http::{Peer, is_from_browser, serve_http, used_host};
pub use listener::{Listener, serve_rpc};
pub use secret::Secret;
pub use server::{Context, Ready, Server};
pub use storage_dir::{Identity, StorageDir};
pub use tokio_util::sync::CancellationToken;
pub use topology::{DEFAULT_RACK, Topology, list_lines};

/// Milliseconds since 1970, as Hadoop's protocols give times.
pub fn now_millis() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64)
}

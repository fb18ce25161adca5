//! What every tusk server shares: its life cycle, who may connect to it, and how it writes durably.

mod admission;
pub mod disk;
mod error;
mod folder_lock;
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
pub use folder_lock::FolderLock;
pub use groups::Groups;
pub use http::{Peer, is_from_browser, serve_http, used_host};
pub use listener::{Listener, serve_rpc};
pub use secret::Secret;
pub use server::{Context, Ready, Server};
pub use storage_dir::{Identity, StorageDir};
pub use tokio_util::sync::CancellationToken;
pub use topology::{DEFAULT_RACK, Topology, list_lines};
pub use tusk_protocol::now_millis;

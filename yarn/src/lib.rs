//! YARN's servers: the [`ResourceManager`], which shares out the cluster's memory, the [`NodeManager`], which runs
//! containers and serves their map outputs and logs, and the [`HistoryServer`].

mod error;
mod folder;
mod history;
pub mod keys;
mod nodemanager;
mod pages;
pub mod queues;
mod resourcemanager;
mod rest;
pub mod scheduler;
mod tokens;
mod tracker;

pub use error::Error;
pub use history::HistoryServer;
pub use nodemanager::{NodeManager, machine_resources};
pub use resourcemanager::ResourceManager;

/// Before each of its requests, Apache's REST client asks with `OPTIONS` how to log in. A plain success says not to.
async fn no_login() {}

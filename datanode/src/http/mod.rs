//! The DataNode's web port.

mod metrics;
mod webhdfs;

pub use metrics::Watched;
pub use webhdfs::routes;

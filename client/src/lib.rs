//! Clients for HDFS and YARN. They work against tusk and against Apache Hadoop.
//!
//! [`FileSystem`] is one async handle for `hdfs:` and `file:` paths, and [`blocking::FileSystem`] is the same for
//! ordinary threads.
//!
//! ```
//! use std::io::{BufRead, Write};
//!
//! use tusk_client::{Config, CreateOptions, blocking::FileSystem};
//!
//! # let dir = tempfile::tempdir()?;
//! # let url = format!("file:{}/greeting", dir.path().display());
//! let fs = FileSystem::new(&Config::new())?; // Or `Config::from_env()?`, which reads HADOOP_CONF_DIR.
//! let path = fs.resolve(&url)?; // Such as "hdfs://localhost:8020/greeting", or "/greeting".
//!
//! let mut file = fs.create(&path, &CreateOptions::default())?;
//! writeln!(file, "hello")?;
//! file.close()?; // Only now is the file durable.
//!
//! assert_eq!(fs.open(&path)?.lines().next().transpose()?.as_deref(), Some("hello"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Async: a log that grows, then concat, checksums and truncate
//!
//! These two examples need a cluster. After `tusk up`, run them with `cargo run -p tusk-client --example NAME`.
//!
//! ```no_run
#![doc = include_str!("../examples/log_file.rs")]
//! ```
//!
//! # Blocking: ACLs, extended attributes, storage policies and quotas
//!
//! ```no_run
#![doc = include_str!("../examples/attributes.rs")]
//! ```
//!
//! # Also
//!
//! - [`Error::kind`] tells failures apart, in the same way for every filesystem.
//! - [`FileSystem::on_behalf_of`] acts as another user, and [`CreateOptions`] sets replicas, blocks and favoured nodes.
//! - [`codec`] and [`sequence`] read and write Hadoop's compressed files and SequenceFiles.
//! - Apache's encrypted and erasure-coded files, and clusters with Kerberos, are refused by name.

pub mod archive;
mod binary;
pub mod blocking;
pub mod codec;
mod error;
mod filesystem;
mod glob;
pub mod hdfs;
pub mod http;
pub mod jobs;
pub mod keys;
mod local;
pub mod logs;
mod mode;
mod path;
mod pattern;
mod process_tree;
mod reader;
pub mod sequence;
mod shared_folder;
mod status;
mod traffic;
mod writer;
pub mod yarn;

pub use error::{Error, Result};
pub use filesystem::FileSystem;
pub use hdfs::{
    Access, AclEntry, AclSubject, ChecksumMode, FileChecksum, Quota, QuotaUsage, StoragePolicy, StorageType,
    XAttrEncoding,
};
pub use path::FsPath;
pub use pattern::Pattern;
pub use process_tree::ProcessTree;
pub use reader::Reader;
pub use status::{BlockLocation, ContentSummary, FileStatus, Replica, SnapshotUsage, Space};
pub use traffic::{Meters, Traffic};
pub use tusk_config::Config;
pub use writer::{CreateOptions, Writer};

//! The audit log on disk: the file that is being written, and the one before it.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::PathBuf;

use tusk_config::keys::NAMENODE_ID;
use tusk_config::{Config, ConfigError};

use crate::keys;

pub struct AuditFile {
    path: PathBuf,
    max_file_bytes: u64,
}

impl AuditFile {
    pub fn new(config: &Config) -> Result<Option<Self>, ConfigError> {
        let member = config.get_opt(&NAMENODE_ID)?.map(|id| format!("-{id}")).unwrap_or_default();
        let path = config.get(&keys::AUDIT_DIR)?.join(format!("hdfs-audit{member}.log"));
        let max_file_bytes = config.get(&keys::AUDIT_SIZE)?.0 / 2;
        Ok((max_file_bytes > 0).then_some(Self { path, max_file_bytes }))
    }

    /// It is opened each time, so that an operator may move it away.
    pub fn append(&self, mut lines: &str) -> io::Result<()> {
        while !lines.is_empty() {
            DirBuilder::new().recursive(true).mode(0o700).create(self.path.with_file_name(""))?;
            let mut file = OpenOptions::new().append(true).create(true).mode(0o600).open(&self.path)?;
            let len = file.metadata()?.len();
            let room = lines.floor_char_boundary(self.max_file_bytes.saturating_sub(len) as usize);
            // An empty file takes one line of any length.
            let last_end = lines[..room].rfind('\n').or_else(|| lines.find('\n').filter(|_| len == 0));
            let (fitting, rest) = lines.split_at(last_end.map_or(0, |at| at + 1));
            file.write_all(fitting.as_bytes())?;
            if !rest.is_empty() {
                fs::rename(&self.path, self.path.with_added_extension("1"))?;
            }
            lines = rest;
        }
        Ok(())
    }
}

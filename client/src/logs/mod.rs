//! Containers' logs, gathered as Hadoop gathers them: one file for each application and node.
//!
//! ```text
//! /tmp/logs/USER/bucket-logs-tfile/0001/application_1700000000000_0001/HOST_PORT
//! ```
//!
//! The file is a TFile. After three entries about the application, each has a container's id as its key. Its value is
//! each log's name, length in decimal, and bytes. Text has a two-byte length before it.

mod node;
mod tfile;

use std::fs::File;
use std::io::{self, BufRead, Read, Seek, Write};
use std::path::PathBuf;

use tusk_protocol::net::malformed;
use tusk_protocol::yarn::{ApplicationId, NodeId};

pub use self::node::{NODE_PATH, download};
use crate::binary::read_array;
pub use crate::shared_folder::{PARTIAL_SUFFIX, Upload, make_shared};
use crate::{FileSystem, FsPath, Result, shared_folder};

tusk_config::keys! {
    /// The folder that finished applications' logs are gathered in.
    pub ROOT_DIR: String = "yarn.nodemanager.remote-app-log-dir", default "/tmp/logs";
    /// Part of the name of each user's folder in it.
    pub DIR_SUFFIX: String = "yarn.nodemanager.remote-app-log-dir-suffix", default "logs";
}

const FORMAT_VERSION: u32 = 1;
const CONTAINER_PREFIX: &str = "container_";

pub struct Layout {
    pub root: FsPath,
    suffix: String,
}

/// A container's id, and its log files.
pub type ContainerLogs = (String, Vec<PathBuf>);

/// The head of one log.
pub struct Log<'a> {
    pub container: &'a str,
    pub name: String,
    pub len_bytes: u64,
}

impl Layout {
    pub fn new(fs: &FileSystem) -> Result<Self> {
        Ok(Self { root: fs.resolve(&fs.config().get(&ROOT_DIR)?)?, suffix: fs.config().get(&DIR_SUFFIX)? })
    }

    pub fn folder(&self, user: &str, application: ApplicationId) -> FsPath {
        let (user, bucket) = (shared_folder::folder_of_user(user), application.number % 10_000);
        self.root.join(&format!("{user}/bucket-{}-tfile/{bucket:04}/{application}", self.suffix))
    }

    /// A glob for the folders of all applications.
    pub fn all_folders(&self) -> FsPath {
        self.root.join(&format!("*/bucket-{}-tfile/*/application_*", self.suffix))
    }
}

impl Log<'_> {
    /// Prints it as `yarn logs` does. `size_bytes` limits that to its start or, if negative, to its end.
    pub fn print(
        &self,
        bytes: &mut dyn Read,
        node: &str,
        kind: &str,
        size_bytes: Option<i64>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let Self { container, name, len_bytes } = self;
        let (title, end) = (format!("Container: {container} on {node}"), format!("End of LogType:{name}"));
        writeln!(out, "{title}\nLogAggregationType: {kind}\n{}", "=".repeat(title.len()))?;
        writeln!(out, "LogType:{name}\nLogLength:{len_bytes}\nLogContents:")?;
        let shown_bytes = size_bytes.map_or(u64::MAX, i64::unsigned_abs).min(*len_bytes);
        if size_bytes.is_some_and(i64::is_negative) {
            io::copy(&mut bytes.take(len_bytes - shown_bytes), &mut io::sink())?;
        }
        io::copy(&mut bytes.take(shown_bytes), out)?;
        writeln!(out, "\n{end}\n{}\n", "*".repeat(end.len() + 50))
    }
}

pub fn file_name(node: &NodeId) -> String {
    node.to_string().replace(':', "_")
}

/// Writes one node's file. A log that is still growing is taken as it is now.
pub fn write(out: impl Write, user: &str, containers: &[ContainerLogs]) -> io::Result<()> {
    let mut file = tfile::Writer::new(out)?;
    file.append(&text("VERSION"), |value| value.write_all(&FORMAT_VERSION.to_be_bytes()))?;
    file.append(&text("APPLICATION_ACL"), |_| Ok(()))?;
    file.append(&text("APPLICATION_OWNER"), |value| value.write_all(&text(user)))?;
    for (container, logs) in containers {
        file.append(&text(container), |value| logs.iter().try_for_each(|path| write_log(path, value)))?;
    }
    file.finish()
}

fn write_log(path: &std::path::Path, out: &mut dyn Write) -> io::Result<()> {
    let log = File::open(path)?;
    let (name, len_bytes) = (path.file_name().unwrap_or_default().to_string_lossy(), log.metadata()?.len());
    out.write_all(&[text(&name), text(&len_bytes.to_string())].concat())?;
    // One that is cut short meanwhile is filled up, since its length has been written.
    io::copy(&mut log.chain(io::repeat(b'\n')).take(len_bytes), out).map(drop)
}

/// Gives `each` the logs in one node's file, with their bytes, which it need not read.
pub fn read(input: impl BufRead + Seek, mut each: impl FnMut(&Log, &mut dyn Read) -> io::Result<()>) -> io::Result<()> {
    tfile::read(input, |mut key, value| {
        let container = read_text(&mut key)?;
        let mut value = io::BufReader::new(value);
        while container.starts_with(CONTAINER_PREFIX) && !value.fill_buf()?.is_empty() {
            let (name, len_bytes) = (read_text(&mut value)?, read_text(&mut value)?.parse().map_err(malformed)?);
            let mut bytes = value.by_ref().take(len_bytes);
            each(&Log { container: &container, name, len_bytes }, &mut bytes)?;
            io::copy(&mut bytes, &mut io::sink())?;
        }
        Ok(())
    })
}

fn text(text: &str) -> Vec<u8> {
    let text = &text[..text.floor_char_boundary(u16::MAX.into())];
    [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat()
}

fn read_text(input: &mut impl Read) -> io::Result<String> {
    let mut bytes = vec![0; u16::from_be_bytes(read_array(input)?).into()];
    input.read_exact(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logs_of_any_size_come_back_and_a_cut_file_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let logs = [0, 127, 128, 70_000].map(|len| (format!("log{len}"), vec![b'x'; len]));
        logs.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
        let paths = logs.iter().map(|(name, _)| folder.path().join(name)).collect();
        let mut file = Vec::new();
        write(&mut file, "me", &[("container_1".into(), Vec::new()), ("container_2".into(), paths)]).unwrap();

        let mut found = Vec::new();
        let keep = |log: &Log, bytes: &mut dyn Read| {
            assert_eq!(log.container, "container_2");
            found.push((log.name.clone(), io::read_to_string(bytes)?.into_bytes()));
            Ok(())
        };
        read(io::Cursor::new(&file), keep).unwrap();
        assert!(found == logs);
        for len in [0, 20, file.len() - 1] {
            assert!(read(io::Cursor::new(&file[..len]), |_, _| Ok(())).is_err());
        }
    }
}

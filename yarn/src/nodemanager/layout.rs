//! Where a NodeManager keeps things.
//!
//! ```text
//! LOCAL_DIR/tusk/RUN/tusk                                       a link to this executable
//! LOCAL_DIR/tusk/RUN/filecache/N/NAME                           a fetched file
//! LOCAL_DIR/tusk/RUN/usercache/USER/appcache/APPLICATION/       one of a container's LOCAL_DIRS
//! LOCAL_DIR/tusk/RUN/usercache/USER/appcache/APPLICATION/CONTAINER/   its working folder
//! LOG_DIR/APPLICATION/CONTAINER/                                its logs
//! ```
//!
//! Each start has a new RUN, so it begins empty without waiting for the last one's files to be deleted.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{io, process};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tusk_client::logs::ContainerLogs;
use tusk_config::Config;
use tusk_protocol::yarn::{ApplicationId, ContainerId};

use crate::folder::{self, Claim, at};
use crate::{Error, keys};

/// A user's name is whatever the submitter said, so it is escaped before it names a folder.
const ESCAPED_IN_USER: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

pub struct Layout {
    claims: Vec<Claim>,
    runs: Vec<PathBuf>,
    log_dirs: Vec<PathBuf>,
}

pub struct ContainerPaths {
    pub local_dirs: Vec<PathBuf>,
    pub work: PathBuf,
    pub logs: PathBuf,
}

impl Layout {
    pub fn claim(config: &Config) -> Result<Self, Error> {
        let claims = config.get(&keys::LOCAL_DIRS)?.into_iter().map(|dir| Claim::new(&dir.join("tusk")));
        let claims = claims.collect::<Result<Vec<_>, _>>()?;
        let run = format!("{:08x}", fastrand::u32(..));
        let runs: Vec<_> = claims.iter().map(|claim| claim.path.join(&run)).collect();
        let log_dirs =
            config.get(&keys::LOG_DIRS)?.into_iter().map(std::path::absolute).collect::<io::Result<Vec<_>>>()?;
        runs.iter().chain(&log_dirs).try_for_each(|dir| folder::create(dir))?;
        let layout = Self { claims, runs, log_dirs };
        // Through /proc, this stays the running build even after an upgrade replaces its file.
        symlink(format!("/proc/{}/exe", process::id()), layout.binary()).map_err(at(&layout.binary()))?;
        Ok(layout)
    }

    pub fn binary(&self) -> PathBuf {
        self.runs[0].join("tusk")
    }

    pub fn cache_dirs(&self) -> Vec<PathBuf> {
        self.runs.iter().map(|run| run.join("filecache")).collect()
    }

    pub fn local_dirs(&self, user: &str, application: ApplicationId) -> Vec<PathBuf> {
        let below = format!("usercache/{}/appcache/{application}", utf8_percent_encode(user, ESCAPED_IN_USER));
        self.runs.iter().map(|run| run.join(&below)).collect()
    }

    /// Containers take turns at the disks.
    pub fn container(&self, user: &str, id: ContainerId) -> ContainerPaths {
        let (application, name) = (id.attempt.application, id.to_string());
        let in_turn = |dirs: &[PathBuf]| dirs[id.number as usize % dirs.len()].clone();
        let local_dirs = self.local_dirs(user, application);
        let logs = in_turn(&self.log_dirs).join(application.to_string()).join(&name);
        ContainerPaths { work: in_turn(&local_dirs).join(&name), logs, local_dirs }
    }

    pub fn delete_application(&self, user: &str, application: ApplicationId) {
        self.local_dirs(user, application).iter().for_each(|dir| folder::delete(dir));
        // Logs age from now. Not every disk has some.
        for logs in self.log_dirs.iter().filter_map(|dir| File::open(dir.join(application.to_string())).ok()) {
            let _ = logs.set_modified(SystemTime::now());
        }
    }

    /// The log files of each of an application's containers, in order.
    pub fn logs(&self, application: ApplicationId) -> Vec<ContainerLogs> {
        let container = |folder: PathBuf| {
            let mut files = Vec::from_iter(entries(&folder).filter(|path| path.is_file()));
            files.sort();
            (folder.file_name().unwrap_or_default().to_string_lossy().into_owned(), files)
        };
        let folders = self.log_dirs.iter().flat_map(|dir| entries(&dir.join(application.to_string())));
        let mut containers = Vec::from_iter(folders.map(container));
        containers.sort();
        containers
    }

    pub fn delete_logs(&self, application: ApplicationId) {
        self.log_dirs.iter().for_each(|dir| folder::delete(&dir.join(application.to_string())));
    }

    /// Deletes earlier runs, and the expired logs of applications that are not `active`.
    pub fn sweep(&self, retention: Duration, active: &[ApplicationId]) {
        let earlier_runs =
            self.claims.iter().flat_map(|claim| entries(&claim.path)).filter(|run| !self.runs.contains(run));
        let is_expired = |logs: &PathBuf| {
            let application = logs.file_name().and_then(|name| name.to_str()?.parse().ok());
            let age =
                fs::metadata(logs).and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
            application.is_some_and(|id| !active.contains(&id)) && age.is_some_and(|age| age > retention)
        };
        let expired_logs = self.log_dirs.iter().flat_map(|dir| entries(dir)).filter(is_expired);
        earlier_runs.chain(expired_logs).for_each(|path| folder::delete(&path));
    }
}

impl ContainerPaths {
    pub fn script(&self) -> PathBuf {
        self.work.join("launch_container.sh")
    }

    pub fn tokens(&self) -> PathBuf {
        self.work.join("container_tokens")
    }
}

fn entries(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}

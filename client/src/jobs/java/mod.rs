//! The files that Apache's job master leaves as a job's history.
//!
//! ```text
//! job_1700000000000_1234-SUBMITTED-USER-....jhist   its events, which come last
//! job_1700000000000_1234_conf.xml                   its settings
//! job_1700000000000_1234.summary                    a line for an audit log
//! ```

mod avro;
mod events;

use std::io::{self, ErrorKind};

use tusk_config::Config;
use tusk_protocol::net::malformed;
use tusk_protocol::yarn::ApplicationId;

use super::{Error, JobRecord, Sensitive};
use crate::{FileSystem, FsPath};

/// Far above the files of a job with 100,000 tasks.
const MAX_FILE_BYTES: u64 = 1 << 30;

pub struct JavaFiles {
    pub job: ApplicationId,
    pub events: FsPath,
    pub settings: FsPath,
    summary: FsPath,
}

impl JavaFiles {
    /// Those in the folders that a glob matches, of one job or of all.
    pub async fn find(fs: &FileSystem, folders: &FsPath, job: Option<ApplicationId>) -> crate::Result<Vec<Self>> {
        let name = job.map_or("job_*".into(), |job| job.with_prefix("job")) + "-*.jhist";
        let files = |events: FsPath| {
            let job = ApplicationId::parse_with_prefix(events.name().split('-').next()?, "job").ok()?;
            Some(Self { events: events.clone(), ..Self::in_folder(&events.parent()?, job) })
        };
        Ok(fs.glob(&folders.join(&name)).await?.into_iter().filter_map(|file| files(file.path)).collect())
    }

    /// With the plain name that the events get once they have been collected.
    pub fn in_folder(folder: &FsPath, job: ApplicationId) -> Self {
        let [events, settings, summary] =
            [".jhist", "_conf.xml", ".summary"].map(|suffix| folder.join(&(job.with_prefix("job") + suffix)));
        Self { job, events, settings, summary }
    }

    /// `None` if they have been moved.
    pub async fn read(&self, fs: &FileSystem) -> Result<Option<JobRecord>, Error> {
        // In the opposite order to that in which they move.
        let settings = read(fs, &self.settings).await?;
        let Some(events) = read(fs, &self.events).await? else { return Ok(None) };
        let replayed = tokio::task::spawn_blocking(move || events::replay(&events)).await;
        let mut record = replayed.map_err(io::Error::from).flatten().map_err(unreadable(&self.events))?;
        if let Some(xml) = settings {
            let config = Config::from_xml(&String::from_utf8_lossy(&xml), self.settings.name().as_ref());
            let config = config.map_err(malformed).map_err(unreadable(&self.settings))?;
            record.details.settings = shown_settings(fs.config(), &config);
        }
        Ok(Some(record))
    }

    /// Keeps those that `mapred job -history` and `-config` read.
    pub async fn move_to(&self, fs: &FileSystem, folder: &FsPath) -> crate::Result<()> {
        let kept = Self::in_folder(folder, self.job);
        fs.mkdirs(folder).await?;
        for (from, to) in [(&self.events, &kept.events), (&self.settings, &kept.settings)] {
            if fs.status(from).await?.is_some() {
                fs.rename_over(from, to).await?;
            }
        }
        fs.delete(&self.summary, false).await.map(drop)
    }
}

/// A job may hide more than the cluster does. Where a pattern is one that only Java reads, all is hidden.
fn shown_settings(cluster: &Config, job: &Config) -> Vec<(String, String)> {
    let [Ok(ours), Ok(theirs)] = [cluster, job].map(Sensitive::new) else { return Vec::new() };
    let mut settings = Vec::from_iter(job.iter().map(|(name, value)| (name.into(), value.into())));
    [ours, theirs].iter().for_each(|sensitive| sensitive.hide(&mut settings));
    settings
}

async fn read(fs: &FileSystem, file: &FsPath) -> Result<Option<Vec<u8>>, Error> {
    if fs.status(file).await?.is_some_and(|status| status.len > MAX_FILE_BYTES) {
        return Err(unreadable(file)(malformed("it is larger than 1 GiB")));
    }
    match fs.read(file).await {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => Ok(Some(bytes?)),
    }
}

fn unreadable(file: &FsPath) -> impl FnOnce(io::Error) -> Error {
    |source| Error::Unreadable { file: file.clone(), source }
}

#[test]
fn a_setting_is_shown_only_if_neither_the_cluster_nor_the_job_might_hide_it() {
    let shown = |patterns| {
        let job = [(super::keys::SENSITIVE_KEYS.name, patterns), ("db.password", "a"), ("pin", "b"), ("name", "c")];
        let settings = shown_settings(&Config::new(), &Config::from_iter(job));
        String::from_iter(settings.into_iter().map(|(_, value)| value).filter(|value| value.len() == 1))
    };
    assert_eq!([shown("pin"), shown("(?<=p)in")], ["c", ""]);
}

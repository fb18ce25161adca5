//! The done folder: what goes into it, what is in it, and what has expired.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use tusk_client::jobs::{Error, JobRecord, Jobs, Summary};
use tusk_client::{FileStatus, FileSystem, logs};
use tusk_config::{Config, ConfigError, HostPort, account_name};
use tusk_daemon::now_millis;
use tusk_protocol::yarn::{ApplicationId, ApplicationReport};

use crate::keys;

const READS_AT_ONCE: usize = 16;

pub struct Settings {
    collect_interval: Duration,
    clean_interval: Duration,
    max_age: Option<Duration>,
    max_log_age: Option<Duration>,
    max_listed: usize,
}

pub struct Archive {
    pub jobs: Jobs,
    settings: Settings,
    pub started_ms: u64,
    pub web_address: HostPort,
    /// Each with the time of its file. Whoever holds the lock may change the folders.
    summaries: tokio::sync::Mutex<BTreeMap<ApplicationId, (u64, Summary)>>,
    /// Tools ask about one job's tasks one by one.
    last_read: Mutex<Option<Arc<JobRecord>>>,
}

impl Settings {
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        Ok(Self {
            collect_interval: config.get(&keys::HISTORY_MOVE_INTERVAL)?.0,
            clean_interval: config.get(&keys::HISTORY_CLEAN_INTERVAL)?.0,
            max_age: config.get(&keys::HISTORY_EXPIRES)?.then_some(config.get(&keys::HISTORY_MAX_AGE)?.0),
            max_log_age: config.get(&keys::GATHERED_LOG_RETENTION)?.try_into().ok().map(Duration::from_secs),
            max_listed: config.get(&keys::HISTORY_LISTED)?,
        })
    }
}

impl Archive {
    pub fn new(config: &Config, settings: Settings) -> Result<Self, Error> {
        let jobs = Jobs::new(&FileSystem::as_user(config, &account_name())?)?;
        let (summaries, last_read) = Default::default();
        let web_address = config.get(&keys::HISTORY_ADDRESS).map_err(tusk_client::Error::from)?;
        Ok(Self { jobs, settings, started_ms: now_millis(), web_address, summaries, last_read })
    }

    pub async fn keep_tidy(&self) {
        let mut cleaned_at = None::<Instant>;
        loop {
            tokio::time::sleep(self.settings.collect_interval).await;
            let _summaries = self.summaries.lock().await;
            let tidy = async {
                let files = self.collect().await?;
                if cleaned_at.is_none_or(|time| time.elapsed() >= self.settings.clean_interval) {
                    self.delete_expired(files).await?;
                    cleaned_at = Some(Instant::now());
                }
                Ok::<_, Error>(())
            };
            if let Err(error) = tidy.await {
                tracing::warn!(%error, "cannot look after the jobs' history");
            }
        }
    }

    /// The latest finished jobs, oldest first.
    pub async fn list(&self) -> Result<Vec<Summary>, Error> {
        let mut summaries = self.summaries.lock().await;
        let mut files = self.collect().await?;
        files.retain(|_, file| !is_older(file.modified_ms, self.settings.max_age));
        let files = BTreeMap::from_iter(files.into_iter().rev().take(self.settings.max_listed));
        summaries.retain(|job, (time, _)| files.get(job).is_some_and(|file| file.modified_ms == *time));

        let unread = files.into_iter().filter(|(job, _)| !summaries.contains_key(job));
        let reads = Vec::from_iter(unread.map(|(job, file)| self.read_summary(job, file)));
        let read: Vec<_> = stream::iter(reads).buffer_unordered(READS_AT_ONCE).collect().await;
        summaries.extend(read.into_iter().flatten());
        Ok(summaries.values().map(|(_, summary)| summary.clone()).collect())
    }

    /// A running job is found too.
    pub async fn find(&self, job: ApplicationId) -> Result<Option<Arc<JobRecord>>, Error> {
        let mut record = self.last_read.lock().clone().filter(|last| last.summary.id == job.with_prefix("job"));
        if record.is_none() {
            // Only the ResourceManager could say in whose folder it lies, and may have forgotten.
            let summaries = self.summaries.lock().await;
            self.jobs.history.collect().await?;
            drop(summaries);
            record = self.jobs.find(job).await?.map(Arc::new);
            let is_final = |record: &Arc<JobRecord>| record.summary.state.is_over() && record.details.master.is_some();
            *self.last_read.lock() = record.clone().filter(is_final);
        }
        let has_expired = |it: &Summary| it.state.is_over() && is_older(it.finished_ms, self.settings.max_age);
        Ok(record.filter(|record| !has_expired(&record.summary)))
    }

    async fn read_summary(&self, job: ApplicationId, file: FileStatus) -> Option<(ApplicationId, (u64, Summary))> {
        let summary = self.jobs.history.read_summary(&file.path).await;
        let summary = summary.inspect_err(|error| tracing::warn!(%error, "a job is left out of the history")).ok()?;
        Some((job, (file.modified_ms, summary)))
    }

    /// Brings the done folder up to date, and returns its files.
    async fn collect(&self) -> Result<BTreeMap<ApplicationId, FileStatus>, Error> {
        // The history is served while the ResourceManager is away too.
        let reports = self.jobs.reports().await.unwrap_or_default();
        let history = &self.jobs.history;
        if !reports.is_empty() {
            history.prepare().await?;
        }
        history.collect().await?;
        let files = BTreeMap::from_iter(history.collected().await?);
        let is_missing = |report: &ApplicationReport| {
            let is_recent = !is_older(report.finished_ms, self.settings.max_age);
            is_recent && report.state.is_over() && !files.contains_key(&report.id)
        };
        let missing = Vec::from_iter(reports.into_iter().filter(is_missing));
        if missing.is_empty() {
            return Ok(files);
        }
        for report in missing {
            // One user's full or closed folder must not end the history for all.
            if let Err(error) = self.record_outcome(&report).await {
                tracing::warn!(job = %report.id, %error, "a job is left out of the history");
            }
        }
        history.collect().await?;
        Ok(BTreeMap::from_iter(history.collected().await?))
    }

    /// If a job's master died or never started, what the ResourceManager knows is all there is to keep.
    async fn record_outcome(&self, report: &ApplicationReport) -> Result<(), Error> {
        if let Some(record) = self.jobs.find(report.id).await?.filter(|record| record.details.master.is_none()) {
            self.jobs.history.publish_for_user(report.id, &record).await?;
        }
        Ok(())
    }

    async fn delete_expired(&self, files: BTreeMap<ApplicationId, FileStatus>) -> Result<(), Error> {
        for (job, file) in files {
            if is_older(file.modified_ms, self.settings.max_age) {
                self.jobs.history.delete(job).await?;
            }
        }
        if self.settings.max_log_age.is_some() {
            for folder in self.jobs.fs.glob(&logs::Layout::new(&self.jobs.fs)?.all_folders()).await? {
                if is_older(folder.modified_ms, self.settings.max_log_age) {
                    self.jobs.fs.delete(&folder.path, true).await?;
                }
            }
        }
        Ok(())
    }
}

fn is_older(time_ms: u64, max_age: Option<Duration>) -> bool {
    max_age.is_some_and(|age| Duration::from_millis(now_millis().saturating_sub(time_ms)) > age)
}

//! Looking at MapReduce jobs: at a running one through its master, and at a finished one in the [`History`].

mod history;
mod java;
pub mod keys;
pub mod master;
mod record;
mod sensitive;

use std::time::Duration;

pub use history::History;
pub use java::JavaFiles;
pub use record::{
    Attempt, CounterName, CounterNames, Counts, Details, JobRecord, Locality, MasterRun, Phase, Site, State, Summary,
    Task, TaskKind,
};
pub use sensitive::Sensitive;
use tokio::time::{sleep, timeout};
use tusk_protocol::rpc::Client;
use tusk_protocol::yarn::{ApplicationId, ApplicationReport, ApplicationState, class};

use self::master::JobFile;
use crate::{FileSystem, FsPath, yarn};

/// Not `MAPREDUCE`, or Apache's `mapred job` would make calls that our master does not serve.
pub const APPLICATION_TYPE: &str = "TUSK";
pub const JAVAS_APPLICATION_TYPE: &str = "MAPREDUCE";

/// A master writes its record once it has told everyone of the job's end, and is given this long for it.
const RECORDING_TIME: Duration = Duration::from_secs(15);
const RECORD_POLL_INTERVAL: Duration = Duration::from_millis(5);

/// How long a master has to answer, or to end a job that is killed.
const MASTER_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Fs(#[from] crate::Error),
    #[error(transparent)]
    Yarn(#[from] yarn::Error),
    #[error("{file} is damaged, or from a later release: {source}")]
    Unreadable { file: FsPath, source: std::io::Error },
}

pub struct Jobs {
    pub fs: FileSystem,
    pub cluster: yarn::Cluster,
    pub history: History,
}

impl Jobs {
    pub fn new(fs: &FileSystem) -> Result<Self, Error> {
        Ok(Self { fs: fs.clone(), cluster: yarn::Cluster::new(fs.config())?, history: History::new(fs)? })
    }

    /// The jobs that the ResourceManager remembers, oldest first.
    pub async fn reports(&self) -> Result<Vec<ApplicationReport>, Error> {
        Ok(self.cluster.applications(&[APPLICATION_TYPE, JAVAS_APPLICATION_TYPE]).await?)
    }

    /// `None` if the ResourceManager does not know the application.
    pub async fn report(&self, job: ApplicationId) -> Result<Option<ApplicationReport>, Error> {
        match self.cluster.report_at_once(job).await {
            Err(error) if error.is(class::APPLICATION_NOT_FOUND) => Ok(None),
            report => Ok(Some(report?)),
        }
    }

    /// All that is known of a job. Where neither its master nor the history tells, that is only a summary.
    pub async fn find(&self, job: ApplicationId) -> Result<Option<JobRecord>, Error> {
        let mut report = match self.report(job).await {
            Ok(Some(report)) => report,
            unknown => {
                return self.history.read(job, self.fs.user()).await?.map_or(unknown.map(|_| None), |it| Ok(Some(it)));
            }
        };
        if !report.state.is_over() {
            if let Ok(Some(record)) = timeout(MASTER_PATIENCE, self.ask_master(&report)).await {
                return Ok(Some(record));
            }
            // It may have ended just now.
            report = self.cluster.report(job).await?;
        }
        loop {
            let is_last_look = !is_being_recorded(&report);
            match self.history.read(job, &report.user).await? {
                None if is_last_look => return Ok(Some(JobRecord { summary: (&report).into(), ..Default::default() })),
                None => sleep(RECORD_POLL_INTERVAL).await,
                record => return Ok(record),
            }
        }
    }

    /// Returns once the job is over.
    pub async fn kill(&self, job: ApplicationId) -> Result<(), Error> {
        // Its master can tidy up and leave a record. The ResourceManager only stops the processes.
        let by_master = async {
            let mut report = self.report(job).await.ok()??;
            // A master that does as it is told may be gone before it has answered.
            let answer = self.master(&report).await?.call(&master::Kill {}).await;
            while answer.is_ok() && !report.state.is_over() {
                report = self.cluster.watch(&report).await.ok()?;
            }
            Some(())
        };
        let _ = timeout(MASTER_PATIENCE, by_master).await;
        self.cluster.kill(job, &format!("It was killed by {}.", self.fs.user())).await?;

        let report = self.cluster.report(job).await?;
        if let Some(JobFile::Version1 { staged, work_folder, .. }) = JobFile::read(&self.fs, &report).await {
            // The file is the word of the job's user, who may be someone else.
            let is_the_jobs = |path: &&FsPath| path.name().contains(&job.with_prefix("job"));
            for path in [&work_folder].into_iter().chain(&staged).filter(is_the_jobs) {
                self.fs.delete(path, true).await?;
            }
        }
        Ok(())
    }

    async fn ask_master(&self, report: &ApplicationReport) -> Option<JobRecord> {
        serde_json::from_slice(&self.master(report).await?.call(&master::GetRecord {}).await.ok()?.json).ok()
    }

    async fn master(&self, report: &ApplicationReport) -> Option<Client> {
        let address = report.master.clone().filter(|_| report.kind == APPLICATION_TYPE && !report.state.is_over())?;
        let JobFile::Version1 { secret, .. } = JobFile::read(&self.fs, report).await?;
        Some(master::connect(address, &secret))
    }
}

/// Whether the job's master has ended it so lately that its record may still be on the way.
fn is_being_recorded(report: &ApplicationReport) -> bool {
    let since_end = Duration::from_millis(tusk_protocol::now_millis().abs_diff(report.finished_ms));
    report.kind == APPLICATION_TYPE && report.state == ApplicationState::Finished && since_end < RECORDING_TIME
}

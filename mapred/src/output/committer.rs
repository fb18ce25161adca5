//! Making a job's output appear all at once, and only if the job has succeeded.
//!
//! ```text
//! /data/_job_1_0001/attempt_1_0001_r_000000_0.part-r-00000   each attempt writes a file of its own
//! /data/_job_1_0001/output-1/part-r-00000                    the master renames each task's winner to here
//! /data/out                                                  and then `output-1` to here
//! ```
//!
//! Only the master renames, so two attempts of a task never both commit. Attempts do not create folders, so one that
//! outlives its job cannot bring the work folder back.
//!
//! `output-N` is also the right of master N to commit, and the record of whether it has. A later master takes the
//! right by renaming the folder. It moves only once, so either the old master commits and the new one sees that, or the
//! old one never can.

use std::collections::BTreeSet;
use std::iter::successors;

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use tusk_client::{CreateOptions, FileStatus, FileSystem, FsPath};
use tusk_config::Config;

use crate::ids::{AttemptId, JobId, TaskId};
use crate::submit::Console;
use crate::{Error, Result, keys};

/// Enough for a NameNode to make many renames durable with one sync.
const PARALLEL_RENAMES: usize = 64;

const ASSEMBLED: &str = "output-";

#[derive(Clone, Serialize, Deserialize)]
pub struct Committer {
    output: FsPath,
    /// Beside the output, so that a rename reaches it, and hidden from jobs that read the parent.
    work: FsPath,
    /// Which of the job's masters this is, from 1.
    master: u32,
    basename: String,
    marks_success: bool,
}

/// What a master finds that the one before it left.
#[derive(Debug, PartialEq)]
pub enum Legacy {
    Unfinished,
    Committed,
}

impl Committer {
    pub fn new(output: FsPath, job: &JobId, config: &Config) -> Result<Self> {
        let parent = output.parent().ok_or_else(|| Error::OutputExists(output.to_string()))?;
        let basename = config.get(&keys::BASENAME)?;
        if basename.contains(['/', ':']) {
            return Err(config.invalid(&keys::BASENAME, "a name without `/` or `:`").into());
        }
        Ok(Self {
            output,
            work: parent.join(&format!("_{job}")),
            master: 1,
            basename,
            marks_success: config.get(&keys::MARK_SUCCESS)?,
        })
    }

    /// The name of a task's file in the output folder.
    pub fn part_name(&self, task: TaskId, with_kind: bool) -> String {
        file_name(&self.basename, task, with_kind)
    }

    /// Where an attempt writes the file that is to be called `name`, which may lead through folders.
    pub fn attempt_file(&self, job: &JobId, attempt: AttemptId, name: &str) -> FsPath {
        self.work.join(&format!("{}.{}", job.attempt_name(attempt), name.replace('/', "%")))
    }

    pub fn work_folder(&self) -> &FsPath {
        &self.work
    }

    pub async fn prepare(&self, fs: &FileSystem) -> Result<()> {
        Ok(fs.mkdirs(&self.assembled()).await?)
    }

    /// Makes `master` the only one that can commit.
    pub async fn take_over(&mut self, fs: &FileSystem, master: u32) -> Result<Legacy> {
        let earlier: Vec<_> = (1..master).map(|master| Self { master, ..self.clone() }.assembled()).collect();
        self.master = master;
        for folder in earlier {
            match fs.rename(&folder, &self.assembled()).await {
                Ok(()) => {
                    // It stays while it is emptied, since its absence would say that the job has committed.
                    for stale in fs.list(&self.assembled()).await? {
                        fs.delete(&stale.path, true).await?;
                    }
                    return Ok(Legacy::Unfinished);
                }
                Err(error) if fs.status(&folder).await?.is_some() => return Err(error.into()),
                Err(_) => {}
            }
        }
        fs.status(&self.output).await?.map(|_| Legacy::Committed).ok_or(Error::Replaced)
    }

    /// Whether a later master has taken over. What is in the work folder is then that one's.
    pub async fn is_replaced(&self, fs: &FileSystem) -> bool {
        let master_of = |entry: &FileStatus| entry.path.name().strip_prefix(ASSEMBLED)?.parse::<u32>().ok();
        fs.list(&self.work).await.is_ok_and(|entries| entries.iter().filter_map(master_of).any(|it| it > self.master))
    }

    pub async fn commit(&self, fs: &FileSystem, job: &JobId, files: &[(AttemptId, String)]) -> Result<()> {
        let assembled = self.assembled();
        let within = |name: &str| name.split('/').fold(assembled.clone(), |folder, part| folder.join(part));
        let folders: BTreeSet<_> = files.iter().filter_map(|(_, name)| Some(name.rsplit_once('/')?.0)).collect();
        for folder in folders {
            self.make_folder(fs, &within(folder)).await?;
        }
        let rename = async |(attempt, name): &(AttemptId, String)| {
            fs.rename(&self.attempt_file(job, *attempt, name), &within(name)).await
        };
        let renames = stream::iter(files).map(rename).buffer_unordered(PARALLEL_RENAMES).try_collect::<()>();
        let mark = async { if self.marks_success { mark_success(fs, &assembled).await } else { Ok(()) } };
        let (renamed, marked) = tokio::join!(renames, mark);
        renamed.and(marked)?;
        Ok(fs.rename(&assembled, &self.output).await?)
    }

    /// Removes whatever was not committed. The job's outcome stands either way, so a failure is only mentioned.
    pub async fn clean_up(&self, fs: &FileSystem) {
        if let Err(error) = fs.delete(&self.work, true).await {
            Console::StandardError.log(format_args!("Could not remove {}: {error}", self.work));
        }
    }

    /// Makes a folder inside the output. `mkdirs` would bring back an output folder that a later master has taken, so
    /// each level is made outside and renamed in.
    async fn make_folder(&self, fs: &FileSystem, folder: &FsPath) -> Result<()> {
        let assembled = self.assembled();
        let levels = successors(Some(folder.clone()), FsPath::parent).take_while(|level| *level != assembled);
        for level in levels.collect::<Vec<_>>().iter().rev() {
            if fs.status(level).await?.is_none() {
                let fresh = self.work.join(&format!("folder-{}", self.master));
                fs.mkdirs(&fresh).await?;
                fs.rename(&fresh, level).await?;
            }
        }
        Ok(())
    }

    fn assembled(&self) -> FsPath {
        self.work.join(&format!("{ASSEMBLED}{}", self.master))
    }
}

pub fn file_name(base: &str, task: TaskId, with_kind: bool) -> String {
    let kind = if with_kind { format!("-{}", task.kind.letter()) } else { String::new() };
    format!("{base}{kind}-{:05}", task.index)
}

async fn mark_success(fs: &FileSystem, folder: &FsPath) -> Result<(), tusk_client::Error> {
    let options = CreateOptions { needs_parent: true, ..CreateOptions::default() };
    fs.create(&folder.join("_SUCCESS"), &options).await?.close().await
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn prepared(folder: &tempfile::TempDir) -> (FileSystem, JobId, Committer) {
        let (config, job) = (Config::from_iter([("fs.defaultFS", "file:///")]), JobId::local());
        let fs = FileSystem::new(&config).unwrap();
        let output = fs.resolve(&folder.path().join("out").to_string_lossy()).unwrap();
        let committer = Committer::new(output, &job, &config).unwrap();
        committer.prepare(&fs).await.unwrap();
        (fs, job, committer)
    }

    #[tokio::test]
    async fn a_replaced_master_cannot_commit_and_what_it_began_is_dropped() {
        let folder = tempfile::tempdir().unwrap();
        let (fs, job, first) = prepared(&folder).await;
        fs.write(&first.assembled().join("part-r-00000"), b"stale").await.unwrap();
        let mut third = first.clone();
        assert_eq!(third.take_over(&fs, 3).await.unwrap(), Legacy::Unfinished);
        assert!(first.commit(&fs, &job, &[]).await.is_err() && first.is_replaced(&fs).await);
        assert!(first.clone().take_over(&fs, 2).await.is_err());
        third.commit(&fs, &job, &[]).await.unwrap();
        assert_eq!(fs.list(&third.output).await.unwrap().len(), 1);
    }

    #[tokio::test]
    async fn a_job_that_has_committed_is_not_run_again() {
        let folder = tempfile::tempdir().unwrap();
        let (fs, job, first) = prepared(&folder).await;
        first.commit(&fs, &job, &[]).await.unwrap();
        assert_eq!(first.clone().take_over(&fs, 2).await.unwrap(), Legacy::Committed);
    }
}

//! The files that NodeManagers fetch for a job, in the user's `.staging` folder: one job file, the job's binary, and
//! copies of its local cached files.

use std::io::Read;
use std::{env, fs, io};

use crc_fast::CrcAlgorithm;
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use tusk_client::jobs::{Summary, master};
use tusk_client::{CreateOptions, FileSystem, FsPath, Writer};

use super::launch::{Launch, Link, StagedFile};
use crate::cache::Cached;
use crate::ids::JobId;
use crate::plan::Plan;
use crate::{Error, Result};

/// All that a master is told.
#[derive(Serialize, Deserialize)]
pub struct JobFile {
    /// `tusk job` reads this and the next two, and nothing else.
    pub secret: Vec<u8>,
    /// The folder of the job's local cached files if it has any, and then this file, which leads to the rest.
    pub staged: Vec<FsPath>,
    pub work_folder: FsPath,
    pub summary: Summary,
    pub launch: Launch,
    pub plan: Plan,
}

/// A NodeManager's own binary may have been upgraded since the job was submitted.
#[derive(Serialize, Deserialize)]
enum Versioned<T> {
    Version1(T),
}

impl JobFile {
    /// Its name in the master's container.
    pub const LINK: &str = ".tusk-job.json";

    pub fn read_localized() -> Result<Self> {
        let read = || Ok::<_, io::Error>(serde_json::from_slice(&fs::read(Self::LINK)?)?);
        let Versioned::Version1(file) = read().map_err(Error::reading(&Self::LINK))?;
        Ok(file)
    }
}

pub struct Staging {
    fs: FileSystem,
    folder: FsPath,
}

impl Staging {
    pub fn new(fs: &FileSystem) -> Result<Self> {
        Ok(Self { fs: fs.clone(), folder: master::staging_folder(fs, fs.user())? })
    }

    pub fn job_file(&self, job: &JobId) -> FsPath {
        master::job_file(&self.folder, &job.to_string())
    }

    /// Removes all that was staged for a job alone. What stays behind is no reason to fail.
    pub async fn clean_up(&self, job: &JobId) {
        let (paths, fs) = ([self.job_file(job), self.copies(job), self.partial_binary(job)], &self.fs);
        join_all(paths.iter().map(|path| fs.delete(path, true))).await;
    }

    fn partial_binary(&self, job: &JobId) -> FsPath {
        self.folder.join(&format!("{job}.binary"))
    }

    /// Where a job's local cached files are copied.
    pub fn copies(&self, job: &JobId) -> FsPath {
        self.folder.join(&job.to_string())
    }

    /// Makes each cached file reachable from the nodes.
    pub async fn share(&self, job: &JobId, cached: &[Cached]) -> Result<Vec<Link>> {
        let mut links = Vec::new();
        for (index, Cached { name, file, is_archive }) in cached.iter().enumerate() {
            let is_copy = file.path.is_local();
            let is_public = !is_copy && self.fs.is_public(&file.path).await?;
            // The copy keeps its name, which says how to unpack it.
            let copy = self.copies(job).join(&format!("{index}-{}", file.path.name().replace(':', "_")));
            let file = if is_copy { self.upload(&file.path, &copy).await? } else { file.clone().into() };
            links.push(Link { name: name.clone(), file, is_archive: *is_archive, is_copy, is_public });
        }
        Ok(links)
    }

    async fn upload(&self, from: &FsPath, to: &FsPath) -> Result<StagedFile> {
        let mut source = fs::File::open(from.path()).map_err(Error::reading(from))?;
        let (mut writer, mut buffer) = (self.create_private(to).await?, vec![0; 1 << 20]);
        while let len @ 1.. = source.read(&mut buffer).map_err(Error::reading(from))? {
            writer.write(&buffer[..len]).await?;
        }
        writer.close().await?;
        self.staged(to).await
    }

    pub async fn write(&self, file: &JobFile) -> Result<StagedFile> {
        let json = serde_json::to_vec(&Versioned::Version1(file)).expect("a job file is plain data");
        let path = self.job_file(&file.plan.job.id);
        self.write_private(&path, &json).await?;
        self.staged(&path).await
    }

    /// Stages this process's binary under a name made of its content, unless an earlier job has.
    pub async fn upload_binary(&self, job: &JobId) -> Result<StagedFile> {
        let binary = env::current_exe().and_then(fs::read).map_err(Error::cannot("read the job's own binary"))?;
        let name = format!("binary-{}-{:016x}", binary.len(), crc_fast::checksum(CrcAlgorithm::Crc64Nvme, &binary));
        let path = self.folder.join(&name);
        if let Some(status) = self.fs.status(&path).await? {
            return Ok(status.into());
        }
        let partial = self.partial_binary(job);
        self.write_private(&partial, &binary).await?;
        // This fails if another submitter was quicker, whose copy is as good.
        if self.fs.rename(&partial, &path).await.is_err() {
            self.fs.delete(&partial, false).await?;
        }
        self.staged(&path).await
    }

    /// A job's configuration and files may hold passwords.
    async fn create_private(&self, path: &FsPath) -> Result<Writer> {
        Ok(self.fs.create(path, &CreateOptions { mode: Some(0o600), ..CreateOptions::default() }).await?)
    }

    async fn write_private(&self, path: &FsPath, bytes: &[u8]) -> Result<()> {
        let mut writer = self.create_private(path).await?;
        writer.write(bytes).await?;
        Ok(writer.close().await?)
    }

    async fn staged(&self, path: &FsPath) -> Result<StagedFile> {
        let status = self.fs.status(path).await?;
        Ok(status.ok_or_else(|| Error::writing(path)(io::ErrorKind::NotFound.into()))?.into())
    }
}

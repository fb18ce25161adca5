//! Finished jobs' records, as files.
//!
//! ```text
//! INTERMEDIATE_DIR/USER/job_1700000000000_1234.json         where a master leaves one
//! DONE_DIR/1700000000000/000001/job_1700000000000_1234.json where the history server keeps it, a thousand to a folder
//! ```
//!
//! A file is two lines of JSON, so that a list of jobs reads only the first: `{"Version1": SUMMARY}`, then the details.
//!
//! Apache's master leaves [files of its own](JavaFiles), which are made into a record and then kept beside it.

use std::io::ErrorKind;

use serde::{Deserialize, Serialize};
use tusk_protocol::yarn::ApplicationId;

use super::{Error, JavaFiles, JobRecord, Summary, keys};
use crate::shared_folder::{Upload, folder_of_user, make_shared};
use crate::{FileStatus, FileSystem, FsPath, Pattern};

const SUFFIX: &str = ".json";
const HADOOPS_STAGING_DIR: &str = "/tmp/hadoop-yarn/staging";

#[derive(Serialize, Deserialize)]
enum Versioned<T> {
    Version1(T),
}

#[derive(Clone)]
pub struct History {
    fs: FileSystem,
    intermediate: FsPath,
    done: FsPath,
}

impl History {
    pub fn new(fs: &FileSystem) -> crate::Result<Self> {
        let staging = fs.config().get_opt(&keys::STAGING_DIR)?.unwrap_or(HADOOPS_STAGING_DIR.into());
        let folder = |key, name| fs.resolve(&fs.config().get_opt(key)?.unwrap_or(format!("{staging}/history/{name}")));
        let (intermediate, done) =
            (folder(&keys::INTERMEDIATE_DIR, "done_intermediate")?, folder(&keys::DONE_DIR, "done")?);
        Ok(Self { fs: fs.clone(), intermediate, done })
    }

    /// Makes the folder that masters write to, for users who could not.
    pub async fn prepare(&self) -> crate::Result<()> {
        make_shared(&self.fs, &self.intermediate).await
    }

    /// Leaves a record for the history server. Only the job's user and superusers may read it.
    pub async fn publish(&self, job: ApplicationId, JobRecord { summary, details }: &JobRecord) -> crate::Result<()> {
        let lines = [serde_json::to_string(&Versioned::Version1(summary)), serde_json::to_string(details)];
        let text = lines.map(|line| line.expect("a record is plain data") + "\n").concat();
        let path = self.arrival_folder(&summary.user).join(&file_name(job));
        let mut upload = Upload::start(&self.fs, &self.intermediate, path).await?;
        upload.writer.write(text.as_bytes()).await?;
        upload.finish().await
    }

    /// The same, on behalf of the job's user.
    pub async fn publish_for_user(&self, job: ApplicationId, record: &JobRecord) -> crate::Result<()> {
        let fs = FileSystem::as_user(self.fs.config(), &record.summary.user)?;
        Self { fs, ..self.clone() }.publish(job, record).await
    }

    /// A record that has not been [collected](Self::collect) yet is found only under its `user`.
    pub async fn read(&self, job: ApplicationId, user: &str) -> Result<Option<JobRecord>, Error> {
        // In the order in which it moves.
        let of_user = self.intermediate.join(&Pattern::escape(&folder_of_user(user)));
        for files in JavaFiles::find(&self.fs, &of_user, Some(job)).await? {
            if let Some(record) = files.read(&self.fs).await? {
                return Ok(Some(record));
            }
        }
        for path in [self.arrival_folder(user), self.done_folder(job)].map(|folder| folder.join(&file_name(job))) {
            let bytes = match self.fs.read(&path).await {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                bytes => bytes?,
            };
            let (head, rest) = bytes.split_at(memchr::memchr(b'\n', &bytes).unwrap_or(bytes.len()));
            let Versioned::Version1(summary) = parse(&path, head)?;
            return Ok(Some(JobRecord { summary, details: parse(&path, rest)? }));
        }
        Ok(None)
    }

    /// Those of a collected job, if it was Java's.
    pub async fn java_files(&self, job: ApplicationId) -> Result<Option<JavaFiles>, Error> {
        let files = JavaFiles::in_folder(&self.done_folder(job), job);
        Ok(self.fs.status(&files.events).await?.map(|_| files))
    }

    pub async fn read_summary(&self, path: &FsPath) -> Result<Summary, Error> {
        let (mut reader, mut head) = (self.fs.open(path).await?, Vec::new());
        reader.expect_end(reader.len().min(1 << 10));
        loop {
            let buffer = reader.fill_buf().await?;
            let len = memchr::memchr(b'\n', buffer).unwrap_or(buffer.len());
            if len == 0 {
                return parse(path, &head).map(|Versioned::Version1(summary)| summary);
            }
            head.extend_from_slice(&buffer[..len]);
            reader.consume(len);
        }
    }

    /// Moves what masters have left into the done folder.
    pub async fn collect(&self) -> crate::Result<()> {
        for files in JavaFiles::find(&self.fs, &self.intermediate.join("*"), None).await? {
            // One user's full or closed folder must not end the history for all.
            if let Err(error) = self.adopt(&files).await {
                tracing::warn!(job = %files.job, %error, "a job is left out of the history");
            }
        }
        for (job, file) in self.records_in(&self.intermediate, 1).await? {
            let folder = self.done_folder(job);
            self.fs.mkdirs(&folder).await?;
            self.fs.rename_over(&file.path, &folder.join(&file_name(job))).await?;
        }
        Ok(())
    }

    /// Files that cannot be understood are moved too, so that they are tried only once.
    async fn adopt(&self, files: &JavaFiles) -> Result<(), Error> {
        let read = files.read(&self.fs).await;
        if let Ok(Some(record)) = &read {
            self.publish_for_user(files.job, record).await?;
        }
        if !matches!(read, Err(Error::Fs(_))) {
            files.move_to(&self.fs, &self.done_folder(files.job)).await?;
        }
        read.map(drop)
    }

    /// The records in the done folder.
    pub async fn collected(&self) -> crate::Result<Vec<(ApplicationId, FileStatus)>> {
        self.records_in(&self.done, 2).await
    }

    /// Deletes a collected record, and the folders that held nothing else.
    pub async fn delete(&self, job: ApplicationId) -> crate::Result<()> {
        let folder = self.done_folder(job);
        let JavaFiles { events, settings, .. } = JavaFiles::in_folder(&folder, job);
        let record_and_folders = std::iter::successors(Some(folder.join(&file_name(job))), FsPath::parent).take(3);
        for path in [events, settings].into_iter().chain(record_and_folders) {
            match self.fs.delete(&path, false).await {
                Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => break,
                deleted => _ = deleted?,
            }
        }
        Ok(())
    }

    async fn records_in(&self, root: &FsPath, depth: usize) -> crate::Result<Vec<(ApplicationId, FileStatus)>> {
        let job_of = |name: &str| ApplicationId::parse_with_prefix(name.strip_suffix(SUFFIX)?, "job").ok();
        let files = self.fs.glob(&root.join(&"*/".repeat(depth)).join(&format!("job_*{SUFFIX}"))).await?;
        Ok(files.into_iter().filter_map(|file| Some((job_of(file.path.name())?, file))).collect())
    }

    fn arrival_folder(&self, user: &str) -> FsPath {
        self.intermediate.join(&folder_of_user(user))
    }

    fn done_folder(&self, job: ApplicationId) -> FsPath {
        self.done.join(&format!("{}/{:06}", job.cluster_timestamp, job.number / 1000))
    }
}

fn file_name(job: ApplicationId) -> String {
    job.with_prefix("job") + SUFFIX
}

fn parse<'a, T: Deserialize<'a>>(file: &FsPath, json: &'a [u8]) -> Result<T, Error> {
    serde_json::from_slice(json).map_err(|error| Error::Unreadable { file: file.clone(), source: error.into() })
}

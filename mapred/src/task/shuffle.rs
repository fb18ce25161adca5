//! Where map outputs lie, and how a reduce task gathers its share of them.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::runtime::Handle;
use tusk_protocol::net::malformed;
use tusk_protocol::shuffle::{DATA_FILE, INDEX_FILE, IndexEntry, Key, decode_index, encode_index, output_dir};
use tusk_protocol::yarn::ApplicationId;

use super::fetch::Fetcher;
use super::{MapOutput, Server};
use crate::engine::{Run, SortedFile};
use crate::ids::{AttemptId, JobId};
use crate::plan::Limits;
use crate::progress::Progress;
use crate::{Error, Result};

/// One worker's access to a job's map outputs.
pub struct Shuffle {
    pub job: JobId,
    /// The job's folder on this node. It outlives the worker.
    pub folder: PathBuf,
    /// `None` in local mode, where all outputs are in `folder`.
    pub service: Option<Service>,
}

/// The shuffle service of this node, and what it takes to call that of any node.
pub struct Service {
    pub server: Server,
    pub application: ApplicationId,
    pub key: Key,
    /// All of the job's folders on this node. Other containers may have chosen another as theirs.
    pub folders: Vec<PathBuf>,
    pub runtime: Handle,
}

/// One file of a map's output. The shuffle service takes each for the output of a map of its own.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub attempt: AttemptId,
    file: u32,
}

impl Part {
    pub fn name(self, job: &JobId) -> String {
        format!("{}_{}", job.attempt_name(self.attempt), self.file)
    }
}

impl Shuffle {
    pub(super) fn server(&self) -> Option<&Server> {
        self.service.as_ref().map(|service| &service.server)
    }

    /// Moves a map's files to where the service looks, each with the index by which it finds a partition.
    pub(super) fn publish(&self, attempt: AttemptId, files: Vec<SortedFile>) -> io::Result<()> {
        for (file, SortedFile { path, runs, .. }) in (0..).zip(files) {
            let folder = output_dir(&self.folder, &Part { attempt, file }.name(&self.job));
            // Not the job's own folder: an attempt that outlives its job must not bring that back.
            let _ = fs::create_dir(folder.parent().expect("it is in the job's folder"));
            fs::create_dir(&folder)?;
            path.persist(folder.join(DATA_FILE))?;
            let lengths = runs.iter().map(|run| (run.start, run.end - run.start));
            let index = lengths.map(|(offset, len)| IndexEntry { offset, raw_len: len, stored_len: len });
            fs::write(folder.join(INDEX_FILE), encode_index(&Vec::from_iter(index)))?;
        }
        Ok(())
    }

    /// One partition of every output. Those of this node are read where they lie, and the others are fetched.
    pub(super) fn gather(
        &self,
        outputs: &[MapOutput],
        partition: u32,
        limits: Limits,
        scratch: &Path,
        progress: &Progress,
    ) -> Result<Vec<Run>> {
        let mut runs = Vec::new();
        let mut remote: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for &MapOutput { attempt, ref server, files } in outputs {
            for part in (0..files.count).map(|file| Part { attempt, file }) {
                match server.as_ref().filter(|&server| Some(server) != self.server()) {
                    Some(server) => remote.entry(server).or_default().push(part),
                    None => runs.push(self.local_run(part, partition).map_err(Error::losing(attempt))?),
                }
            }
        }
        if let Some(service) = &self.service {
            let fetcher = Fetcher::new(&self.job, service, partition, limits.buffer_bytes, scratch, progress);
            // Each reducer starts at another node, so that they do not all ask the same one at once.
            let mut remote = Vec::from_iter(remote);
            let first = partition as usize % remote.len().max(1);
            remote.rotate_left(first);
            let fetches = stream::iter(&remote).map(|(server, parts)| fetcher.fetch_all(server, parts));
            runs.extend(service.runtime.block_on(fetches.buffered(limits.parallel_fetches).try_concat())?);
        }
        // So that a key's values come in the same order wherever the tasks ran.
        runs.sort_by_key(Run::map);
        Ok(runs)
    }

    fn local_run(&self, part: Part, partition: u32) -> io::Result<Run> {
        let name = part.name(&self.job);
        let others = self.service.iter().flat_map(|service| &service.folders);
        let folder = others.map(|folder| output_dir(folder, &name)).find(|folder| folder.exists());
        let folder = folder.unwrap_or_else(|| output_dir(&self.folder, &name));
        let index = decode_index(&fs::read(folder.join(INDEX_FILE))?)?;
        let entry = index.get(partition as usize).ok_or_else(|| malformed("the index is too short"))?;
        let range = entry.offset..entry.offset + entry.stored_len;
        Ok(Run::in_file(Arc::new(folder.join(DATA_FILE)), range).made_by(part.attempt.task.index))
    }
}

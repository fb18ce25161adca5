//! Reads a file, moving to another replica whenever one fails.

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tusk_protocol::class;
use tusk_protocol::proto::hdfs::{
    DatanodeInfoProto, GetReplicaVisibleLengthRequestProto, LocatedBlockProto, ReportBadBlocksRequestProto,
};

use super::local_replica::{LocalReplica, Window};
use super::namespace::refuse_special;
use super::replica_stream::{Fault, ReplicaStream};
use super::{Backoff, Hdfs};
use crate::{Error, FsPath, Result};

/// How long the other nodes of an open block get to give its length, once one has.
const SECOND_OPINION_TIME: Duration = Duration::from_millis(500);
/// The first request past the expected end. Each later one is as long as all before it.
const OVERRUN_BYTES: u64 = 512;
/// The least and the most to read from local files at once. It doubles while the reads are in sequence.
const LOCAL_READ_BYTES: Range<u64> = 16 << 10..256 << 10;

/// The blocks are fixed at open, so a file that is replaced meanwhile never reads as a mix of both.
struct OpenFile {
    hdfs: Hdfs,
    path: FsPath,
    len: u64,
    blocks: Mutex<Vec<Arc<LocatedBlockProto>>>,
    /// By the block's offset. `None` if it was tried in vain.
    local_replicas: Mutex<HashMap<u64, Option<Arc<LocalReplica>>>>,
}

pub struct Reader {
    file: Arc<OpenFile>,
    position: u64,
    expected_end: u64,
    pub is_checked: bool,
    source: Option<Source>,
    local: Window,
}

struct Source {
    block: Arc<LocatedBlockProto>,
    node: usize,
    stream: ReplicaStream,
}

/// The replicas that failed one read.
#[derive(Default)]
struct Failures {
    uuids: Vec<String>,
    corrupt: Vec<DatanodeInfoProto>,
    /// How many of those the NameNode has been told of. Told again, it would doubt the copy that has replaced one.
    reported: usize,
    causes: Vec<String>,
}

impl Hdfs {
    pub(crate) async fn open(&self, path: &FsPath) -> Result<Reader> {
        let mut backoff = Backoff::lasting(self.0.settings.relocation_time);
        let blocks = loop {
            match self.readable_blocks(path).await {
                Err(Error::MissingBlock { .. }) if backoff.wait().await => {}
                blocks => break blocks?,
            }
        };
        let len = blocks.last().map_or(0, |last| last.offset + last.b.num_bytes());
        let blocks = Mutex::new(blocks.into_iter().map(Arc::new).collect());
        let file = Arc::new(OpenFile {
            hdfs: self.clone(),
            path: path.clone(),
            len,
            blocks,
            local_replicas: Mutex::default(),
        });
        Ok(Reader { file, position: 0, expected_end: len, is_checked: true, source: None, local: Window::default() })
    }

    /// The file's blocks, with an unfinished last one at the length that its DataNodes have acknowledged.
    async fn readable_blocks(&self, path: &FsPath) -> Result<Vec<LocatedBlockProto>> {
        let located = self.blocks(path).await?;
        refuse_special(path, located.file_encryption_info.is_some(), located.ec_policy.is_some())?;
        let mut blocks = located.blocks;
        if let Some(mut last) = located.last_block.filter(|_| !located.is_last_block_complete) {
            blocks.retain(|block| block.b.block_id != last.b.block_id);
            last.b.num_bytes = Some(self.visible_len(path, &last).await?);
            blocks.push(last);
        }
        Ok(blocks)
    }

    /// Each node's answer was acknowledged, but one that has been through a power cut may have lost some of it.
    async fn visible_len(&self, path: &FsPath, block: &LocatedBlockProto) -> Result<u64> {
        let mut answers = JoinSet::from_iter(block.locs.iter().map(|node| {
            let (client, block) = (self.rpc_client(node), block.b.clone());
            async move { client.call(&GetReplicaVisibleLengthRequestProto { block }).await }
        }));
        let (mut longest, mut causes, mut patience) = (None, Vec::new(), Duration::MAX);
        while let Ok(Some(Ok(answer))) = timeout(patience, answers.join_next()).await {
            match answer {
                Ok(reply) if reply.length < block.b.num_bytes() => {
                    causes.push(format!("one has only {} bytes", reply.length))
                }
                Ok(reply) => (longest, patience) = (longest.max(Some(reply.length)), SECOND_OPINION_TIME),
                Err(error) if error.is(class::REPLICA_NOT_FOUND) => {}
                Err(error) => causes.push(error.to_string()),
            }
        }
        if let Some(len) = longest {
            return Ok(len);
        }
        // The writer has not reached its pipeline yet.
        if causes.is_empty() && !block.locs.is_empty() && block.b.num_bytes() == 0 {
            return Ok(0);
        }
        Err(missing(path, block, &causes))
    }
}

pub(super) fn missing(path: &FsPath, block: &LocatedBlockProto, causes: &[String]) -> Error {
    let causes = if causes.is_empty() { "no live DataNode has it".to_owned() } else { causes.join("; ") };
    Error::MissingBlock { path: path.clone(), block: (&block.b).into(), causes }
}

impl Reader {
    pub fn len(&self) -> u64 {
        self.file.len
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn seek(&mut self, position: u64) {
        self.position = position;
    }

    pub fn expect_end(&mut self, offset: u64) {
        self.expected_end = offset;
    }

    pub fn buffer(&self) -> &[u8] {
        let Some(Source { block, stream, .. }) = &self.source else {
            return self.local.data_from(self.position).unwrap_or_default();
        };
        self.position.checked_sub(block.offset).map_or(&[], |offset| stream.data_from(offset))
    }

    pub async fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<usize> {
        let expected_end = offset.saturating_add(out.len() as u64);
        let (file, local) = (self.file.clone(), Window::default());
        let mut range = Self { file, position: offset, expected_end, source: None, local, ..*self };
        let mut done = 0;
        while done < out.len() && range.position < range.len() {
            range.fill().await?;
            let count = range.buffer().len().min(out.len() - done);
            out[done..][..count].copy_from_slice(&range.buffer()[..count]);
            range.position += count as u64;
            done += count;
        }
        Ok(done)
    }

    /// Makes [`Self::buffer`] non-empty, unless the file has ended.
    pub async fn fill(&mut self) -> Result<()> {
        let mut failures = Failures::default();
        let mut backoff = None;
        let outcome = loop {
            if self.position >= self.len() || !self.buffer().is_empty() {
                break Ok(());
            }
            let position = self.position;
            let reaches = |source: &Source| {
                position.checked_sub(source.block.offset).is_some_and(|offset| source.stream.will_reach(offset))
            };
            self.source.take_if(|source| !reaches(source));
            if let Some(source) = &mut self.source {
                if let Err(fault) = source.stream.next_packet(self.is_checked).await {
                    failures.add(&self.file.hdfs, &source.block.locs[source.node], fault);
                    self.source = None;
                }
            } else if self.read_locally().await.is_none() && !self.try_replicas(&mut failures).await {
                let backoff =
                    backoff.get_or_insert_with(|| Backoff::lasting(self.file.hdfs.0.settings.relocation_time));
                // Once all are known to be corrupt, the NameNode offers all again, and one may have these bytes.
                self.file.report_corrupt(position, &mut failures).await;
                if let Err(error) = self.file.relocate(position, &mut failures, backoff).await {
                    break Err(error);
                }
            }
        };
        self.file.report_corrupt(self.position, &mut failures).await;
        outcome
    }

    /// The block at the position, and the part of it to ask for.
    fn wanted(&self) -> (Arc<LocatedBlockProto>, Range<u64>) {
        let block = self.file.block_at(self.position);
        let end = match self.position.checked_sub(self.expected_end) {
            None => self.expected_end,
            Some(overrun) => self.position + overrun.max(OVERRUN_BYTES),
        };
        let range = self.position - block.offset..block.b.num_bytes().min(end - block.offset);
        (block, range)
    }

    async fn read_locally(&mut self) -> Option<()> {
        let ((block, range), before) = (self.wanted(), &self.local.range);
        let is_in_sequence = before.end == self.position && !before.is_empty();
        let len = if is_in_sequence { 2 * (before.end - before.start) } else { 0 };
        let end = range.end.min(range.start + len.clamp(LOCAL_READ_BYTES.start, LOCAL_READ_BYTES.end));
        let replica = self.file.local_replica(&block).await?;
        if is_in_sequence && end == block.b.num_bytes() {
            self.file.local_replicas.lock().remove(&block.offset);
        }
        replica.read(block.offset, range.start..end, &mut self.local)
    }

    /// Returns whether a replica that has not failed yet took the request.
    async fn try_replicas(&mut self, failures: &mut Failures) -> bool {
        let (hdfs, (block, range)) = (&self.file.hdfs, self.wanted());
        let mut nodes: Vec<_> = block.locs.iter().enumerate().filter(|(_, node)| !failures.includes(node)).collect();
        nodes.sort_by_key(|(_, node)| hdfs.0.datanodes.is_suspect(node));
        for (index, node) in nodes {
            match ReplicaStream::open(hdfs, &block, node, range.clone()).await {
                Ok(stream) => {
                    self.source = Some(Source { block: block.clone(), node: index, stream });
                    return true;
                }
                Err(fault) => failures.add(hdfs, node, fault),
            }
        }
        false
    }
}

impl OpenFile {
    fn index_at(blocks: &[Arc<LocatedBlockProto>], position: u64) -> usize {
        blocks.partition_point(|block| block.offset + block.b.num_bytes() <= position)
    }

    fn block_at(&self, position: u64) -> Arc<LocatedBlockProto> {
        let blocks = self.blocks.lock();
        blocks[Self::index_at(&blocks, position)].clone()
    }

    async fn local_replica(&self, block: &LocatedBlockProto) -> Option<Arc<LocalReplica>> {
        if let Some(known) = self.local_replicas.lock().get(&block.offset) {
            return known.clone();
        }
        let opened = self.hdfs.open_local(block).await.map(Arc::new);
        self.local_replicas.lock().insert(block.offset, opened.clone());
        opened
    }

    /// Asks where the block is now, and gives the replicas that are not corrupt another chance.
    async fn relocate(&self, position: u64, failures: &mut Failures, backoff: &mut Backoff) -> Result<()> {
        let old = self.block_at(position);
        let fresh = self.hdfs.blocks(&self.path).await?.blocks.into_iter().find(|it| it.b.block_id == old.b.block_id);
        let gone = || missing(&self.path, &old, &["the file was replaced or truncated after it was opened".into()]);
        let mut fresh = fresh.ok_or_else(gone)?;
        failures.uuids = failures.corrupt.iter().map(|node| node.id.datanode_uuid.clone()).collect();
        let is_hopeless = !fresh.locs.is_empty() && fresh.locs.iter().all(|node| failures.includes(node));
        if is_hopeless || !backoff.wait().await {
            return Err(missing(&self.path, &old, &failures.causes));
        }
        (fresh.offset, fresh.b.num_bytes) = (old.offset, old.b.num_bytes);
        let mut blocks = self.blocks.lock();
        let index = Self::index_at(&blocks, position);
        blocks[index] = Arc::new(fresh);
        Ok(())
    }

    async fn report_corrupt(&self, position: u64, failures: &mut Failures) {
        let locs = failures.corrupt[failures.reported..].to_vec();
        if locs.is_empty() {
            return;
        }
        failures.reported = failures.corrupt.len();
        let LocatedBlockProto { b, offset, .. } = (*self.block_at(position)).clone();
        let blocks = vec![LocatedBlockProto { b, offset, locs, ..Default::default() }];
        // The DataNode's scanner finds it too, so the read need not fail over this.
        if let Err(error) = self.hdfs.call(&ReportBadBlocksRequestProto { blocks }).await {
            tracing::debug!(%error, "cannot report a corrupt replica");
        }
    }
}

impl Failures {
    fn includes(&self, node: &DatanodeInfoProto) -> bool {
        self.uuids.contains(&node.id.datanode_uuid)
    }

    fn add(&mut self, hdfs: &Hdfs, node: &DatanodeInfoProto, fault: Fault) {
        let error = match fault {
            Fault::Refused(error) => error,
            Fault::Corrupt(offset) => {
                self.corrupt.push(node.clone());
                io::Error::other(format!("checksum error at offset {offset} of the block"))
            }
            Fault::Node(error) => {
                hdfs.0.datanodes.suspect(node);
                error
            }
        };
        self.uuids.push(node.id.datanode_uuid.clone());
        let cause = hdfs.blame(node, &error);
        if !self.causes.contains(&cause) {
            self.causes.push(cause);
        }
    }
}

//! The task behind a writer: gets blocks from the NameNode, feeds their pipelines, and completes the file.

use std::io;

use bytes::Bytes;
use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;
use tusk_protocol::class;
use tusk_protocol::proto::hdfs::{
    AbandonBlockRequestProto, AddBlockRequestProto, CompleteRequestProto, DatanodeInfoProto, ExtendedBlockProto,
    FsyncRequestProto, HdfsFileStatusProto,
};

use super::pipeline::{Pipeline, Target};
use super::writer::LastBlock;
use super::{Backoff, Hdfs};
use crate::{Error, FsPath, Result};

/// New pipelines to try for one block.
const MAX_PIPELINES: usize = 6;

pub enum Command {
    Data { sums: Vec<u8>, data: Bytes, ends_block: bool, _room: OwnedSemaphorePermit },
    Flush { sync: bool, done: oneshot::Sender<()> },
    Close,
}

pub struct Streamer {
    target: Target,
    /// The latest block that has no pipeline, because it is finished or because the first append has not come yet.
    previous: Option<ExtendedBlockProto>,
    unfinished: Option<LastBlock>,
    pipeline: Option<Pipeline>,
    /// Whether the NameNode has been told that the open block holds flushed data.
    is_announced: bool,
    /// Whether the writer has asked for a sync. Blocks then end with one, whatever the DataNodes' own setting.
    is_synced: bool,
    favored_nodes: Vec<String>,
    _lease: AbortOnDropHandle<()>,
}

impl Streamer {
    pub fn new(
        hdfs: &Hdfs,
        path: &FsPath,
        holder: String,
        status: &HdfsFileStatusProto,
        last: Option<LastBlock>,
    ) -> Result<Self> {
        let target = Target {
            hdfs: hdfs.clone(),
            path: path.clone(),
            src: path.src()?,
            holder: holder.clone(),
            file_id: status.file_id,
            block_bytes: status.blocksize(),
            replication: status.block_replication() as usize,
        };
        Ok(Self {
            target,
            previous: last.as_ref().map(|last| last.block.b.clone()),
            unfinished: last.filter(|last| !last.is_finished),
            pipeline: None,
            is_announced: false,
            is_synced: false,
            favored_nodes: Vec::new(),
            _lease: hdfs.keep_lease(&holder),
        })
    }

    pub fn favoring(self, nodes: &[String]) -> Self {
        Self { favored_nodes: nodes.to_vec(), ..self }
    }

    pub async fn run(mut self, mut commands: mpsc::Receiver<Command>) -> Result<()> {
        loop {
            let command = match &mut self.pipeline {
                Some(pipeline) => pipeline.tend_until_command(&mut commands).await?,
                None => commands.recv().await,
            };
            match command {
                Some(Command::Data { sums, data, ends_block, _room }) => {
                    self.pipeline().await?.send_data(&sums, data).await?;
                    if ends_block {
                        self.end_block().await?;
                    }
                }
                Some(Command::Flush { sync, done }) => {
                    self.flush(sync).await?;
                    // The caller may have stopped waiting.
                    let _ = done.send(());
                }
                Some(Command::Close) => return self.close().await,
                None => return Ok(()),
            }
        }
    }

    async fn pipeline(&mut self) -> Result<&mut Pipeline> {
        let pipeline = match (self.pipeline.take(), self.unfinished.take()) {
            (Some(pipeline), _) => pipeline,
            (None, Some(last)) => Pipeline::append(&self.target, last.block).await?,
            (None, None) => self.new_block().await?,
        };
        Ok(self.pipeline.insert(pipeline))
    }

    async fn new_block(&mut self) -> Result<Pipeline> {
        let Target { hdfs, holder, path, src, file_id, .. } = &self.target;
        let mut failed: Vec<DatanodeInfoProto> = Vec::new();
        let mut suspects = hdfs.0.datanodes.suspects();
        let mut causes = Vec::new();
        while failed.len() < MAX_PIPELINES {
            let request = AddBlockRequestProto {
                src: src.clone(),
                client_name: holder.clone(),
                previous: self.previous.clone(),
                exclude_nodes: [&failed[..], &suspects].concat(),
                file_id: *file_id,
                favored_nodes: self.favored_nodes.clone(),
                ..Default::default()
            };
            let block = match hdfs.call(&request).await {
                Ok(reply) => reply.block,
                // A node that failed earlier is better than none.
                Err(error) if error.is(class::IO) && !std::mem::take(&mut suspects).is_empty() => continue,
                // No node is left, and why the others failed says more.
                Err(error) if error.is(class::IO) && !causes.is_empty() => break,
                Err(error) => return Err(error),
            };
            let (b, holder) = (block.b.clone(), request.client_name);
            match Pipeline::create(&self.target, block).await {
                Ok(pipeline) => return Ok(pipeline),
                Err((node, error)) => {
                    hdfs.call(&AbandonBlockRequestProto { b, src: src.clone(), holder, file_id: *file_id }).await?;
                    hdfs.0.datanodes.suspect(&node);
                    causes.push(hdfs.blame(&node, &error));
                    failed.push(*node);
                }
            }
        }
        Err(Error::Pipeline { path: path.clone(), causes: causes.join("; ") })
    }

    async fn end_block(&mut self) -> Result<()> {
        if let Some(pipeline) = self.pipeline.take() {
            self.previous = Some(pipeline.finish(self.is_synced).await?);
            self.is_announced = false;
        }
        Ok(())
    }

    async fn flush(&mut self, sync: bool) -> Result<()> {
        self.is_synced |= sync;
        let Some(pipeline) = &mut self.pipeline else { return Ok(()) };
        let len = pipeline.flush(sync).await?;
        if !std::mem::replace(&mut self.is_announced, true) {
            let Target { hdfs, holder, src, file_id, .. } = &self.target;
            let (src, client, last_block_length) = (src.clone(), holder.clone(), Some(len as i64));
            hdfs.call(&FsyncRequestProto { src, client, last_block_length, file_id: *file_id }).await?;
        }
        Ok(())
    }

    async fn close(mut self) -> Result<()> {
        self.end_block().await?;
        let Target { hdfs, holder, path, src, file_id, .. } = self.target;
        let request = CompleteRequestProto { src, client_name: holder.clone(), last: self.previous, file_id };
        // Apache answers false until a DataNode has reported the last block.
        let mut backoff = Backoff::lasting(hdfs.0.namenode.patience);
        while !hdfs.call(&request).await?.result {
            if !backoff.wait().await {
                let problem = "cannot close the file: no DataNode has reported its last block to the NameNode";
                return Err(Error::at(&path)(io::Error::new(io::ErrorKind::TimedOut, problem)));
            }
        }
        Ok(())
    }
}

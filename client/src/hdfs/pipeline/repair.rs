//! Rebuilds a pipeline without the node that failed, with another in its place if there is one.

use tokio::time::Instant;
use tusk_protocol::proto::hdfs::op_write_block_proto::BlockConstructionStage as Stage;
use tusk_protocol::proto::hdfs::*;
use tusk_protocol::transfer::{Request, accepted, operation_header};

use super::{Fault, Pipeline, Sent, Target};
use crate::{Config, Error, Result, keys};

/// Whether to look for a node to take the place of one that failed.
#[derive(Clone, Copy, PartialEq)]
pub enum Replacement {
    Never,
    IfPossible,
    Required,
}

impl Replacement {
    pub fn from_config(config: &Config) -> Result<Self> {
        Ok(match config.get(&keys::REPLACEMENT_POLICY)?.to_ascii_uppercase().as_str() {
            _ if !config.get(&keys::REPLACE_FAILED_DATANODE)? => Self::Never,
            "NEVER" | "DISABLE" => Self::Never,
            "ALWAYS" if !config.get(&keys::REPLACEMENT_IS_OPTIONAL)? => Self::Required,
            "ALWAYS" | "DEFAULT" => Self::IfPossible,
            _ => return Err(config.invalid(&keys::REPLACEMENT_POLICY, "NEVER, DEFAULT or ALWAYS").into()),
        })
    }
}

impl Pipeline {
    pub(super) async fn recover_from(&mut self, step: Result<(), Fault>) -> Result<()> {
        let Err(fault) = step else { return Ok(()) };
        if self.unacked.back().is_some_and(|packet| packet.header.is_last) {
            // This kind of recovery finalizes the block itself.
            self.rebuild(fault, Stage::PipelineCloseRecovery).await?;
            self.unacked.clear();
            return Ok(());
        }
        self.rebuild(fault, Stage::PipelineSetupStreamingRecovery).await
    }

    /// Drops the node at fault, and any that fail next, until the rest have taken a new stamp.
    pub(super) async fn rebuild(&mut self, mut fault: Fault, stage: Stage) -> Result<()> {
        loop {
            self.link = None;
            self.drop_node(fault);
            if stage != Stage::PipelineCloseRecovery {
                self.replace_node().await?;
            }
            match self.restamp(stage).await? {
                Ok(()) => return Ok(()),
                Err(next) => fault = next,
            }
        }
    }

    fn drop_node(&mut self, (index, error): Fault) {
        let LocatedBlockProto { locs, storage_i_ds, storage_types, .. } = &mut self.block;
        let (hdfs, node) = (&self.target.hdfs, locs.remove(index));
        if index < storage_i_ds.len() {
            storage_i_ds.remove(index);
        }
        if index < storage_types.len() {
            storage_types.remove(index);
        }
        tracing::debug!(path = %self.target.path, cause = hdfs.blame(&node, &error), "rebuilding a pipeline");
        hdfs.0.datanodes.suspect(&node);
        self.causes.push(hdfs.blame(&node, &error));
        self.failed.push(node);
    }

    /// Adds a node to a pipeline that is short of one. If there is none, the NameNode restores the missing replica
    /// once the block is finished.
    pub(super) async fn replace_node(&mut self) -> Result<()> {
        let hdfs = self.target.hdfs.clone();
        let (settings, before) = (&hdfs.0.settings, self.block.locs.len());
        if before == 0 || before >= self.target.replication {
            return Ok(());
        }
        let is_added = settings.replacement != Replacement::Never && self.add_node().await.is_some();
        let needed = if settings.min_pipeline == 0 && settings.replacement == Replacement::Required {
            before + 1
        } else {
            settings.min_pipeline
        };
        if before + usize::from(is_added) < needed {
            self.causes
                .push("none can take its place, as dfs.client.block.write.replace-datanode-on-failure demands".into());
            return Err(self.broken());
        }
        Ok(())
    }

    fn broken(&self) -> Error {
        Error::Pipeline { path: self.target.path.clone(), causes: self.causes.join("; ") }
    }

    /// Asks for a node, and has one of the pipeline fill it.
    async fn add_node(&mut self) -> Option<()> {
        let Target { hdfs, src, file_id, .. } = &self.target;
        let request = GetAdditionalDatanodeRequestProto {
            src: src.clone(),
            blk: self.block.b.clone(),
            existings: self.block.locs.clone(),
            excludes: self.failed.clone(),
            num_additional_nodes: 1,
            client_name: self.target.holder.clone(),
            existing_storage_uuids: self.block.storage_i_ds.clone(),
            file_id: *file_id,
        };
        let wider = hdfs.call(&request).await.ok()?.block;
        let is_new = |node: &DatanodeInfoProto| self.block.locs.iter().all(|old| old.id != node.id);
        let index = wider.locs.iter().position(is_new)?;
        let (node, storage_id) = (wider.locs[index].clone(), wider.storage_i_ds.get(index).cloned());
        let storage_type = wider.storage_types.get(index).copied().unwrap_or(StorageTypeProto::Disk as i32);
        let transfer = Request::Transfer(OpTransferBlockProto {
            header: operation_header(self.block.b.clone(), wider.block_token.into(), &self.target.holder),
            targets: vec![node.clone()],
            target_storage_types: vec![storage_type],
            target_storage_ids: Vec::from_iter(storage_id.clone()),
        });
        let copy = async { accepted(hdfs.ask(&self.block.locs[0], &transfer, 2 * self.timeout()).await?.1) };
        if copy.await.is_err() {
            self.failed.push(node);
            return None;
        }
        self.block.locs.push(node);
        self.block.storage_i_ds.extend(storage_id);
        self.block.storage_types.push(storage_type);
        Some(())
    }

    /// Connects under a new stamp, which makes the replicas that are left out stale, and tells the NameNode.
    pub(super) async fn restamp(&mut self, stage: Stage) -> Result<Result<(), Fault>> {
        let hdfs = self.target.hdfs.clone();
        if self.block.locs.is_empty() {
            return Err(self.broken());
        }
        let (old_block, client_name) = (self.block.b.clone(), self.target.holder.clone());
        let request = UpdateBlockForPipelineRequestProto { block: old_block.clone(), client_name: client_name.clone() };
        let issued = hdfs.call(&request).await?.block;
        self.block.block_token = issued.block_token;
        if let Err(fault) = self.connect(stage, issued.b.generation_stamp).await {
            return Ok(Err(fault));
        }
        self.block.b.generation_stamp = issued.b.generation_stamp;
        hdfs.call(&UpdatePipelineRequestProto {
            client_name,
            old_block,
            new_block: self.block.b.clone(),
            new_nodes: self.block.locs.iter().map(|node| node.id.clone()).collect(),
            storage_i_ds: self.block.storage_i_ds.clone(),
        })
        .await?;
        (self.sent, self.last_progress) = (Sent::default(), Instant::now());
        Ok(Ok(()))
    }
}

//! The DataNodes that one block is being written to. A packet is kept until all of them have acknowledged it, so that
//! the pipeline can be rebuilt without one that fails.

mod repair;

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use bytes::{Buf, Bytes};
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};
use tusk_protocol::net::malformed;
use tusk_protocol::proto::hdfs::op_write_block_proto::BlockConstructionStage as Stage;
use tusk_protocol::proto::hdfs::*;
use tusk_protocol::transfer::{
    Delimited, HEARTBEAT_SEQNO, PacketHeader, Request, accepted, operation_header, pipeline_timeout,
};

pub use repair::Replacement;

use super::Hdfs;
use super::datanode::Connection;
use super::streamer::Command;
use crate::{FsPath, Result};

/// How much may be on its way. It is Hadoop's too.
const WINDOW_BYTES: u64 = 5 << 20;
/// Half of the silence that Apache's DataNode puts up with.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(30);

/// The file that is being written.
#[derive(Clone)]
pub struct Target {
    pub hdfs: Hdfs,
    pub path: FsPath,
    pub src: String,
    /// The name that its lease is under.
    pub holder: String,
    pub file_id: Option<u64>,
    pub block_bytes: u64,
    pub replication: usize,
}

pub struct Pipeline {
    target: Target,
    /// Its locations are the pipeline, and its length is what they have all acknowledged.
    block: LocatedBlockProto,
    link: Option<Connection>,
    unacked: VecDeque<Packet>,
    sent: Sent,
    queued_bytes: u64,
    next_seqno: i64,
    last_progress: Instant,
    failed: Vec<DatanodeInfoProto>,
    causes: Vec<String>,
}

/// How much of the unacknowledged packets the link has been given.
#[derive(Default)]
struct Sent {
    packets: usize,
    bytes_of_next: usize,
}

struct Packet {
    header: PacketHeader,
    /// All that comes before the data.
    head: Vec<u8>,
    data: Bytes,
}

/// Which node of the pipeline failed, and how.
type Fault = (usize, io::Error);

impl Pipeline {
    fn new(target: &Target, block: LocatedBlockProto) -> Self {
        let (unacked, sent, failed, causes) = Default::default();
        let (target, queued_bytes, last_progress) = (target.clone(), block.b.num_bytes(), Instant::now());
        Self { target, block, link: None, unacked, sent, queued_bytes, next_seqno: 0, last_progress, failed, causes }
    }

    pub async fn create(
        target: &Target,
        block: LocatedBlockProto,
    ) -> Result<Self, (Box<DatanodeInfoProto>, io::Error)> {
        let mut pipeline = Self::new(target, block);
        match pipeline.connect(Stage::PipelineSetupCreate, 0).await {
            Ok(()) => Ok(pipeline),
            Err((node, error)) => Err((Box::new(pipeline.block.locs.get(node).cloned().unwrap_or_default()), error)),
        }
    }

    pub async fn append(target: &Target, block: LocatedBlockProto) -> Result<Self> {
        let mut pipeline = Self::new(target, block);
        pipeline.replace_node().await?;
        if let Err(fault) = pipeline.restamp(Stage::PipelineSetupAppend).await? {
            pipeline.rebuild(fault, Stage::PipelineSetupAppendRecovery).await?;
        }
        Ok(pipeline)
    }

    pub async fn send_data(&mut self, sums: &[u8], data: Bytes) -> Result<()> {
        self.queue(PacketHeader::default(), sums, data);
        self.run_until(|pipeline| pipeline.queued_bytes - pipeline.block.b.num_bytes() < WINDOW_BYTES).await
    }

    /// Waits for every ack, and returns the block's length.
    pub async fn flush(&mut self, sync: bool) -> Result<u64> {
        if sync {
            self.queue(PacketHeader { sync, ..PacketHeader::default() }, &[], Bytes::new());
        }
        self.run_until(|pipeline| pipeline.unacked.is_empty()).await?;
        Ok(self.queued_bytes)
    }

    pub async fn finish(mut self, sync: bool) -> Result<ExtendedBlockProto> {
        // With the data acknowledged first, no node can finalize the block while another lacks part of it.
        self.flush(false).await?;
        self.queue(PacketHeader { is_last: true, sync, ..PacketHeader::default() }, &[], Bytes::new());
        self.flush(false).await?;
        if let (Some(link), Some(first)) = (self.link, self.block.locs.first()) {
            self.target.hdfs.0.datanodes.put_idle(first.id.datanode_uuid.clone(), link);
        }
        Ok(self.block.b)
    }

    /// Sends, takes acks and keeps the pipeline alive while the caller has nothing new.
    pub async fn tend_until_command(&mut self, commands: &mut mpsc::Receiver<Command>) -> Result<Option<Command>> {
        loop {
            tokio::select! {
                biased;
                step = self.step() => self.recover_from(step).await?,
                command = commands.recv() => return Ok(command),
            }
        }
    }

    fn queue(&mut self, header: PacketHeader, sums: &[u8], data: Bytes) {
        let header = match header.seqno {
            HEARTBEAT_SEQNO => header,
            _ => PacketHeader { offset: self.queued_bytes, seqno: self.next_seqno, ..header },
        };
        self.next_seqno += i64::from(header.seqno != HEARTBEAT_SEQNO);
        self.queued_bytes += data.len() as u64;
        if self.unacked.is_empty() {
            self.last_progress = Instant::now();
        }
        let mut head = Vec::with_capacity(40 + sums.len());
        header.put(sums.len(), data.len(), &mut head);
        head.extend_from_slice(sums);
        self.unacked.push_back(Packet { header, head, data });
    }

    async fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) -> Result<()> {
        while !is_done(self) {
            let step = self.step().await;
            self.recover_from(step).await?;
        }
        Ok(())
    }

    /// Sends some bytes, takes one ack, or notices that time has passed. It can be dropped without loss.
    async fn step(&mut self) -> Result<(), Fault> {
        let patience = if self.unacked.is_empty() { HEARTBEAT_INTERVAL } else { self.timeout() };
        let Connection { stream, inbox, .. } = self.link.as_mut().expect("a pipeline in use is connected");
        let (mut acks, mut packets) = stream.split();
        let next = self.unacked.get(self.sent.packets);
        let mut unsent = next.map_or([].chain(&[][..]), |packet| packet.head.chain(&packet.data[..]));
        unsent.advance(self.sent.bytes_of_next);
        tokio::select! {
            // Acks first: one may name the real culprit behind a write that would only say that the link broke.
            biased;
            ack = inbox.read::<Delimited<PipelineAckProto>>(&mut acks) => self.take_ack(ack.map_err(|error| (0, error))?)?,
            written = packets.write_buf(&mut unsent), if next.is_some() => {
                let written = written.map_err(|error| (0, error))?;
                self.sent.bytes_of_next += written;
                if !unsent.has_remaining() {
                    self.sent = Sent { packets: self.sent.packets + 1, bytes_of_next: 0 };
                }
            }
            () = sleep_until(self.last_progress + patience) => {
                if !self.unacked.is_empty() {
                    return Err((0, io::Error::new(io::ErrorKind::TimedOut, format!("no ack in {patience:?}"))));
                }
                self.queue(PacketHeader { seqno: HEARTBEAT_SEQNO, ..PacketHeader::default() }, &[], Bytes::new());
            }
        }
        Ok(())
    }

    fn take_ack(&mut self, ack: PipelineAckProto) -> Result<(), Fault> {
        let nodes = self.block.locs.len();
        if let Some(node) = (0..nodes).find(|&node| ack.reply.get(node) != Some(&(Status::Success as i32))) {
            let status = ack.reply.get(node).and_then(|&status| Status::try_from(status).ok()).unwrap_or(Status::Error);
            return Err((node, io::Error::other(format!("it answered a packet with {}", status.as_str_name()))));
        }
        let acked = self.unacked.pop_front_if(|packet| self.sent.packets > 0 && packet.header.seqno == ack.seqno);
        let acked = acked.ok_or_else(|| (0, malformed(format!("the ack of packet {} is out of turn", ack.seqno))))?;
        self.block.b.num_bytes = Some(self.block.b.num_bytes() + acked.data.len() as u64);
        self.sent.packets -= 1;
        self.last_progress = Instant::now();
        Ok(())
    }

    fn timeout(&self) -> Duration {
        pipeline_timeout(self.target.hdfs.0.settings.timeout, self.block.locs.len())
    }

    async fn connect(&mut self, stage: Stage, new_stamp: u64) -> Result<(), Fault> {
        let (hdfs, block) = (&self.target.hdfs, &self.block);
        let (first, rest) = block.locs.split_first().ok_or_else(|| (0, malformed("a block came with no DataNodes")))?;
        // As Java does, so that the nodes can reserve room for all of it.
        let sized = ExtendedBlockProto { num_bytes: Some(self.target.block_bytes), ..block.b.clone() };
        let request = Request::Write(Box::new(OpWriteBlockProto {
            header: operation_header(sized, block.block_token.clone().into(), &self.target.holder),
            targets: rest.to_vec(),
            stage: stage.into(),
            pipeline_size: block.locs.len() as u32,
            min_bytes_rcvd: block.b.num_bytes(),
            max_bytes_rcvd: self.queued_bytes,
            latest_generation_stamp: new_stamp,
            requested_checksum: hdfs.0.settings.checksum.into(),
            storage_type: block.storage_types.first().copied(),
            target_storage_types: block.storage_types.iter().skip(1).copied().collect(),
            storage_id: block.storage_i_ds.first().cloned(),
            target_storage_ids: block.storage_i_ds.iter().skip(1).cloned().collect(),
            ..Default::default()
        }));
        let (link, response) = hdfs.ask(first, &request, self.timeout()).await.map_err(|error| (0, error))?;
        let is_named = |node: &DatanodeInfoProto| {
            format!("{}:{}", node.id.ip_addr, node.id.xfer_port) == response.first_bad_link()
        };
        let culprit = block.locs.iter().position(is_named).unwrap_or(0);
        accepted(response).map_err(|error| (culprit, error))?;
        self.link = Some(link);
        Ok(())
    }
}

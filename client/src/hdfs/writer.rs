//! Cuts what the caller writes into checksummed packets, for the [streamer](super::streamer) to send.

use std::io;
use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;
use tusk_protocol::checksum::Checksum;
use tusk_protocol::proto::hdfs::{
    AppendRequestProto, CreateFlagProto, CreateRequestProto, HdfsFileStatusProto, LocatedBlockProto,
};

use super::Hdfs;
use super::namespace::{permission, refuse_special};
use super::streamer::{Command, Streamer};
use crate::mode::Mode;
use crate::{CreateOptions, Error, FsPath, Result};

/// Packets that may wait for each streamer, and for all of a process's streamers beyond that. With those, a writer
/// carries on while the end of a block is being synced.
const OWN_PACKETS: usize = 2;
const SPARE_PACKETS: usize = 64;
static SPARE_ROOM: LazyLock<Arc<Semaphore>> = LazyLock::new(|| Arc::new(Semaphore::new(SPARE_PACKETS)));

pub struct Writer {
    path: FsPath,
    checksum: Checksum,
    block_bytes: u64,
    packet_bytes: u64,
    /// The bytes of the next packet, and where they start in the file and in their block.
    gathered: Vec<u8>,
    file_offset: u64,
    block_offset: u64,
    commands: mpsc::Sender<Command>,
    own_room: Arc<Semaphore>,
    /// Absent once its result has been told.
    streamer: Option<AbortOnDropHandle<Result<()>>>,
}

impl Hdfs {
    pub(crate) async fn create(&self, path: &FsPath, options: &CreateOptions, mode: Mode) -> Result<Writer> {
        let settings = &self.0.settings;
        let block_size = options.block_size.unwrap_or(settings.block_bytes);
        let chunk = settings.checksum.chunk_bytes();
        if block_size == 0 || !block_size.is_multiple_of(chunk as u64) {
            let problem =
                format!("the block size ({block_size}) must be a multiple of dfs.bytes-per-checksum ({chunk})");
            return Err(Error::at(path)(io::Error::new(io::ErrorKind::InvalidInput, problem)));
        }
        let overwrite = if options.overwrite { CreateFlagProto::Overwrite as u32 } else { 0 };
        let request = CreateRequestProto {
            src: path.src()?,
            masked: permission(mode.masked),
            unmasked: Some(permission(mode.unmasked)),
            client_name: self.new_holder(),
            // Even in a folder of Apache's that is erasure-coded.
            create_flag: CreateFlagProto::Create as u32 | CreateFlagProto::ShouldReplicate as u32 | overwrite,
            create_parent: !options.needs_parent,
            replication: options.replication.unwrap_or(settings.replication).into(),
            block_size,
            ..Default::default()
        };
        let status = self.call(&request).await?.fs;
        self.start_writer(path, request.client_name, status, None, &options.favored_nodes).await
    }

    /// Opens a file to write on from its end: in its last block, or with `new_block` in a new one.
    pub async fn append_to(&self, path: &FsPath, new_block: bool) -> Result<crate::Writer> {
        let flag = CreateFlagProto::Append as u32 | if new_block { CreateFlagProto::NewBlock as u32 } else { 0 };
        let request = AppendRequestProto { src: path.src()?, client_name: self.new_holder(), flag: Some(flag) };
        let reply = self.call(&request).await?;
        let last = reply.block.map(|block| LastBlock { is_finished: new_block, block });
        self.start_writer(path, request.client_name, reply.stat, last, &[]).await.map(Into::into)
    }

    async fn start_writer(
        &self,
        path: &FsPath,
        holder: String,
        status: Option<HdfsFileStatusProto>,
        last: Option<LastBlock>,
        favored_nodes: &[String],
    ) -> Result<Writer> {
        let status = status.ok_or_else(|| Error::not_found(path))?;
        let last = last.map(|last| LastBlock {
            is_finished: last.is_finished || last.block.b.num_bytes() >= status.blocksize(),
            ..last
        });
        let block_offset = last.as_ref().filter(|last| !last.is_finished).map_or(0, |last| last.block.b.num_bytes());
        let (commands, inbox) = mpsc::channel(OWN_PACKETS + SPARE_PACKETS);
        let streamer = Streamer::new(self, path, holder, &status, last)?.favoring(favored_nodes);
        let checksum = self.0.settings.checksum;
        let writer = Writer {
            path: path.clone(),
            checksum,
            block_bytes: status.blocksize(),
            packet_bytes: checksum.chunk_start(self.0.settings.packet_bytes.max(checksum.chunk_bytes()) as u64),
            gathered: Vec::new(),
            file_offset: status.length,
            block_offset,
            commands,
            own_room: Arc::new(Semaphore::new(OWN_PACKETS)),
            streamer: Some(AbortOnDropHandle::new(tokio::spawn(streamer.run(inbox)))),
        };
        match refuse_special(path, status.file_encryption_info.is_some(), status.ec_policy.is_some()) {
            Ok(()) => Ok(writer),
            Err(refusal) => writer.close().await.and(Err(refusal)),
        }
    }
}

/// The block that a file ends with when it is opened for append.
pub struct LastBlock {
    pub block: LocatedBlockProto,
    pub is_finished: bool,
}

impl Writer {
    pub fn position(&self) -> u64 {
        self.file_offset + self.gathered.len() as u64
    }

    /// What the next packet can still take. One that starts inside a chunk must end with that chunk.
    fn room(&self) -> usize {
        let chunk_start = self.checksum.chunk_start(self.block_offset);
        let size =
            if chunk_start == self.block_offset { self.packet_bytes } else { self.checksum.chunk_bytes() as u64 };
        ((chunk_start + size).min(self.block_bytes) - self.block_offset) as usize - self.gathered.len()
    }

    /// Takes `data` if it does not fill the packet.
    pub fn try_gather(&mut self, data: &[u8]) -> bool {
        let fits = data.len() < self.room();
        if fits {
            self.gathered.extend_from_slice(data);
        }
        fits
    }

    pub async fn write(&mut self, mut data: &[u8]) -> Result<()> {
        while !self.try_gather(data) {
            let (now, later) = data.split_at(self.room());
            self.gathered.extend_from_slice(now);
            self.send_gathered().await?;
            self.gathered.reserve_exact(self.room());
            data = later;
        }
        Ok(())
    }

    pub async fn flush(&mut self, sync: bool) -> Result<()> {
        self.send_gathered().await?;
        let (done, flushed) = oneshot::channel();
        let is_flushed = self.commands.send(Command::Flush { sync, done }).await.is_ok() && flushed.await.is_ok();
        if is_flushed { Ok(()) } else { self.outcome().await }
    }

    pub async fn close(mut self) -> Result<()> {
        self.send_gathered().await?;
        // If the streamer has stopped, its outcome says why.
        let _ = self.commands.send(Command::Close).await;
        self.outcome().await
    }

    async fn send_gathered(&mut self) -> Result<()> {
        if self.gathered.is_empty() {
            return Ok(());
        }
        let room = tokio::select! {
            biased;
            room = self.own_room.clone().acquire_owned() => room,
            room = SPARE_ROOM.clone().acquire_owned() => room,
        };
        let Ok(slot) = self.commands.reserve().await else { return Self::join(&self.path, &mut self.streamer).await };
        let data = Bytes::from(std::mem::take(&mut self.gathered));
        let mut sums = Vec::with_capacity(self.checksum.sums_len(data.len() as u64) as usize);
        self.checksum.compute(&data, &mut sums);
        self.file_offset += data.len() as u64;
        self.block_offset = (self.block_offset + data.len() as u64) % self.block_bytes;
        slot.send(Command::Data {
            sums,
            data,
            ends_block: self.block_offset == 0,
            _room: room.expect("it is never closed"),
        });
        Ok(())
    }

    async fn outcome(&mut self) -> Result<()> {
        Self::join(&self.path, &mut self.streamer).await
    }

    /// Waits for the streamer, which ends well only after [`Command::Close`].
    async fn join(path: &FsPath, streamer: &mut Option<AbortOnDropHandle<Result<()>>>) -> Result<()> {
        let failed = |problem: String| Error::at(path)(io::Error::other(problem));
        match streamer.take() {
            Some(streamer) => streamer.await.map_err(|error| failed(error.to_string()))?,
            None => Err(failed("an earlier write failed".into())),
        }
    }
}

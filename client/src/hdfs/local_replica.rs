//! Reads a replica on this machine straight from its files, which spares the DataNode and the socket.
//!
//! It is only ever a shortcut. If the files cannot be opened, are not in the page cache or fail a checksum, the read
//! goes to the DataNode as any other does, and that judges what is wrong.

use std::collections::HashMap;
use std::fs::File;
use std::io::ErrorKind;
use std::net::{IpAddr, UdpSocket};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;
use tusk_protocol::checksum::{Checksum, meta};
use tusk_protocol::proto::hdfs::{DatanodeInfoProto, GetBlockLocalPathInfoRequestProto, LocatedBlockProto};
use tusk_protocol::{Block, class, rpc};

use super::Hdfs;

/// A smaller block comes sooner over a socket than its files are found and opened.
const MIN_BLOCK_BYTES: u64 = 256 << 10;

/// A DataNode that is slower to say where its files are is asked for their bytes instead.
const PATIENCE: Duration = Duration::from_secs(1);
const RETRY_TIME: Duration = Duration::from_secs(60);

/// Each takes two of the process's file descriptors.
static OPEN_REPLICAS: Semaphore = Semaphore::const_new(128);

/// By uuid, the way to ask each DataNode where its files are, or when that was found to be of no use.
#[derive(Default)]
pub struct LocalNodes(Mutex<HashMap<String, Result<Arc<rpc::Client>, Instant>>>);

pub struct LocalReplica {
    data: File,
    meta: File,
    checksum: Checksum,
    len_bytes: u64,
    _place: SemaphorePermit<'static>,
}

/// Verified bytes of a file.
#[derive(Default)]
pub struct Window {
    /// Where they lie in the file. `data` may be longer.
    pub range: Range<u64>,
    data: Vec<u8>,
    sums: Vec<u8>,
}

impl Hdfs {
    pub(super) async fn open_local(&self, block: &LocatedBlockProto) -> Option<LocalReplica> {
        if !self.0.settings.reads_local_files || block.b.num_bytes() < MIN_BLOCK_BYTES {
            return None;
        }
        let (node, client) = block.locs.iter().find_map(|node| Some((node, self.local_node(node)?)))?;
        let place = OPEN_REPLICAS.try_acquire().ok()?;
        let request = GetBlockLocalPathInfoRequestProto { block: block.b.clone(), token: block.block_token.clone() };
        let give_up = || _ = self.0.local_nodes.0.lock().insert(node.id.datanode_uuid.clone(), Err(Instant::now()));
        let paths = match timeout(PATIENCE, client.call(&request)).await {
            Ok(Ok(paths)) => paths,
            Ok(Err(error)) if error.is(class::REPLICA_NOT_FOUND) => return None,
            _ => {
                give_up();
                return None;
            }
        };
        // A DataNode must not be able to pass off just any file of this machine as its replica.
        if !Path::new(&paths.local_path).ends_with(Block::from(&block.b).id.to_string()) {
            return None;
        }
        let (data, meta) = match (File::open(&paths.local_path), File::open(&paths.local_meta_path)) {
            (Err(error), _) if error.kind() == ErrorKind::PermissionDenied => {
                give_up();
                return None;
            }
            (data, meta) => (data.ok()?, meta.ok()?),
        };
        let mut header = [0; meta::HEADER_BYTES];
        read_cached(&meta, 0, &mut header)?;
        let checksum = meta::parse_header(header).ok()?;
        Some(LocalReplica { data, meta, checksum, len_bytes: block.b.num_bytes(), _place: place })
    }

    fn local_node(&self, node: &DatanodeInfoProto) -> Option<Arc<rpc::Client>> {
        let connect = || {
            let address: IpAddr = node.id.ip_addr.parse().ok()?;
            // Workers that share a machine each have an address, and are as far apart as any others.
            let is_ours =
                self.0.settings.source.map_or_else(|| UdpSocket::bind((address, 0)).is_ok(), |it| it == address);
            is_ours.then(|| Arc::new(self.rpc_client(node)))
        };
        let (mut nodes, connect) = (self.0.local_nodes.0.lock(), || connect().ok_or_else(Instant::now));
        let client = nodes.entry(node.id.datanode_uuid.clone()).or_insert_with(connect);
        if client.as_ref().is_err_and(|since| since.elapsed() > RETRY_TIME) {
            *client = connect();
        }
        client.clone().ok()
    }
}

impl LocalReplica {
    /// Fills `window` with at least `range` of the block, which starts at `block_offset` in its file.
    pub fn read(&self, block_offset: u64, range: Range<u64>, window: &mut Window) -> Option<()> {
        let checksum = self.checksum;
        let start = checksum.chunk_start(range.start);
        let end = range.end.next_multiple_of(checksum.chunk_bytes() as u64).min(self.len_bytes);
        let len = (end - start) as usize;
        window.range = 0..0;
        window.data.resize(window.data.len().max(len), 0);
        window.sums.resize(checksum.sums_len(end - start) as usize, 0);
        read_cached(&self.data, start, &mut window.data[..len])?;
        read_cached(&self.meta, meta::sum_offset(checksum, start), &mut window.sums)?;
        checksum.verify(&window.data[..len], &window.sums).ok()?;
        window.range = block_offset + start..block_offset + end;
        Some(())
    }
}

impl Window {
    pub fn data_from(&self, position: u64) -> Option<&[u8]> {
        let Range { start, end } = self.range;
        self.range.contains(&position).then(|| &self.data[(position - start) as usize..(end - start) as usize])
    }
}

/// Fills `out` if that takes no wait for the disk, so it may run on any thread.
#[cfg(target_os = "linux")]
fn read_cached(file: &File, offset: u64, out: &mut [u8]) -> Option<()> {
    let (len, flags) = (out.len(), rustix::io::ReadWriteFlags::NOWAIT);
    (rustix::io::preadv2(file, &mut [std::io::IoSliceMut::new(out)], offset, flags) == Ok(len)).then_some(())
}

#[cfg(not(target_os = "linux"))]
fn read_cached(_: &File, _: u64, _: &mut [u8]) -> Option<()> {
    None
}

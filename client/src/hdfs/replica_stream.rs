//! Receives one range of one replica, and checks it.

use std::io;
use std::ops::Range;

use tusk_protocol::checksum::{Checksum, Mismatch};
use tusk_protocol::net::{malformed, within};
use tusk_protocol::proto::hdfs::{DatanodeInfoProto, LocatedBlockProto, OpReadBlockProto};
use tusk_protocol::transfer::{Packets, Request, accepted, operation_header};

use super::Hdfs;
use super::datanode::Connection;

pub enum Fault {
    /// The replica's bytes do not match its checksums, from this offset in the block.
    Corrupt(u64),
    /// The node works, but does not serve this replica.
    Refused(io::Error),
    Node(io::Error),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Node(error)
    }
}

pub struct ReplicaStream {
    hdfs: Hdfs,
    node_uuid: String,
    /// Only absent while it is being dropped.
    connection: Option<Connection>,
    checksum: Checksum,
    /// The part of the block that the latest packet holds. Its data ends the inbox's last item.
    received: Range<u64>,
    end: u64,
    /// Where a chunk fails its checksum, if one of the latest packet's does.
    bad_from: u64,
}

impl ReplicaStream {
    pub async fn open(
        hdfs: &Hdfs,
        block: &LocatedBlockProto,
        node: &DatanodeInfoProto,
        range: Range<u64>,
    ) -> Result<Self, Fault> {
        let request = Request::Read(OpReadBlockProto {
            header: operation_header(block.b.clone(), block.block_token.clone().into(), &hdfs.0.name),
            offset: range.start,
            len: range.end - range.start,
            send_checksums: Some(true),
        });
        let (connection, response) = hdfs.ask(node, &request, hdfs.0.settings.timeout).await?;
        let info = accepted(response).map_err(Fault::Refused)?.read_op_checksum_info;
        let info =
            info.filter(|info| info.chunk_offset <= range.start).ok_or_else(|| malformed("a bad read header"))?;
        Ok(Self {
            hdfs: hdfs.clone(),
            node_uuid: node.id.datanode_uuid.clone(),
            connection: Some(Connection { is_reading: true, ..connection }),
            checksum: info.checksum.try_into()?,
            received: info.chunk_offset..info.chunk_offset,
            end: range.end,
            bad_from: u64::MAX,
        })
    }

    /// The checked bytes that it holds from `offset` in the block, within the range that was asked for.
    pub fn data_from(&self, offset: u64) -> &[u8] {
        let end = self.received.end.min(self.end).min(self.bad_from);
        match &self.connection {
            Some(connection) if (self.received.start..end).contains(&offset) => {
                let packet = connection.inbox.last();
                &packet[packet.len() - (self.received.end - offset) as usize..][..(end - offset) as usize]
            }
            _ => &[],
        }
    }

    /// Whether `offset` is here, or so little ahead that reading on beats a new request.
    pub fn will_reach(&self, offset: u64) -> bool {
        const SKIP_BYTES: u64 = 256 << 10;
        (self.received.start..self.end.min(self.received.end + SKIP_BYTES).min(self.bad_from)).contains(&offset)
    }

    pub async fn next_packet(&mut self, is_checked: bool) -> Result<(), Fault> {
        let Connection { stream, inbox, .. } = self.connection.as_mut().expect("the stream is in use");
        // From here on the inbox no longer holds the previous packet, even if this future is dropped.
        let offset = self.received.end;
        self.received.start = offset;
        let packet = within(self.hdfs.0.settings.timeout, inbox.read::<Packets>(stream)).await?;
        if packet.header.offset != offset || packet.data.is_empty() {
            return Err(Fault::Refused(malformed(format!("the replica ends or skips at offset {offset}"))));
        }
        match is_checked.then(|| self.checksum.verify(packet.data, packet.sums)) {
            Some(Err(Mismatch { offset: 0 })) => return Err(Fault::Corrupt(offset)),
            // The chunks before it may be bad on every other replica. The next request starts with the bad one.
            Some(Err(bad)) => self.bad_from = offset + bad.offset as u64,
            _ => {}
        }
        self.received.end += packet.data.len() as u64;
        Ok(())
    }
}

impl Drop for ReplicaStream {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take().filter(|_| self.received.end >= self.end) {
            self.hdfs.0.datanodes.put_idle(std::mem::take(&mut self.node_uuid), connection);
        }
    }
}

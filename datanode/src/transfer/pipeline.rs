//! One node's part in a write pipeline. Packets are verified, passed on, then stored; an ack goes back once this node
//! and all after it have the packet.

use std::io::{self, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;

use tusk_protocol::checksum::Checksum;
use tusk_protocol::net::malformed;
use tusk_protocol::prost::Message;
use tusk_protocol::proto::hdfs::op_write_block_proto::BlockConstructionStage as Stage;
use tusk_protocol::proto::hdfs::{BlockOpResponseProto, OpWriteBlockProto, PipelineAckProto, Status};
use tusk_protocol::transfer::{self, Delimited, FAILURE_SEQNO, HEARTBEAT_SEQNO, Packet, Packets, Request};
use tusk_protocol::{BlockId, GenStamp};

use super::{Link, Result, block_of};
use crate::error::ReplicaError;
use crate::node::Node;
use crate::store::Writer;

/// Hadoop's limit on replication.
const MAX_PIPELINE_NODES: usize = 512;
/// Past this many packets without an ack from the next node, no more are read.
const MAX_UNACKED_PACKETS: usize = 4096;

/// What this node did with a packet.
enum Outcome {
    Stored {
        seqno: i64,
        len: u64,
    },
    /// The next node would not take it, and may have said why.
    NotPassedOn,
    Failed(Status),
}

pub fn receive(node: &Node, upstream: &mut Link, request: OpWriteBlockProto) -> Result<()> {
    let (writer, checksum) = open_replica(node, upstream, &request).or_else(|error| upstream.refuse(error))?;
    let is_close_recovery = request.stage == Stage::PipelineCloseRecovery as i32;
    let (downstream, response) = extend(node, request);
    if response.status != Status::Success as i32 {
        return upstream.answer(Ok(response));
    }
    if is_close_recovery {
        return upstream.answer(writer.finalize(false).map(|()| response));
    }
    upstream.answer(Ok(response))?;
    // Far longer than anyone waits for an ack, so a node that starves behind a stalled one is not taken for the culprit.
    upstream.set_timeouts(node.settings.idle_timeout, node.settings.idle_timeout)?;

    let (id, acks) = (writer.block().id, upstream.socket.clone());
    let outcome = match downstream {
        None => take_packets(node, upstream, None, writer, checksum, |outcome| ack(node, id, &acks, None, outcome)),
        Some(mut downstream) => std::thread::scope(|scope| {
            let (outcomes, pending) = mpsc::sync_channel(MAX_UNACKED_PACKETS);
            let next = downstream.socket.clone();
            let respond = move || {
                pending.into_iter().all(|outcome| ack(node, id, &acks, Some(&mut downstream), outcome));
                // Frees the receiving thread if it is stuck passing a packet on.
                let _ = downstream.socket.shutdown(Shutdown::Both);
            };
            std::thread::Builder::new().spawn_scoped(scope, respond).map_err(ReplicaError::Peer)?;
            take_packets(node, upstream, Some(&next), writer, checksum, move |it| outcomes.send(it).is_ok())
        }),
    };
    if outcome.is_err() {
        upstream.linger();
    }
    outcome
}

fn open_replica(node: &Node, upstream: &Link, request: &OpWriteBlockProto) -> Result<(Writer, Checksum)> {
    let block = block_of(node, &request.header.base_header.block)?;
    let checksum = Checksum::try_from(request.requested_checksum).map_err(ReplicaError::Peer)?;
    let (min, max) = (request.min_bytes_rcvd, request.max_bytes_rcvd);
    // Java gives the block size as the length. Other clients give the length so far.
    let block_bytes = if block.len_bytes > min { block.len_bytes } else { node.settings.default_block_bytes };
    let room = block_bytes.saturating_sub(min);
    let (allowed_len, room) = match Stage::try_from(request.stage) {
        _ if request.targets.len() >= MAX_PIPELINE_NODES => Err(format!("over {MAX_PIPELINE_NODES} nodes")),
        Ok(Stage::PipelineSetupCreate) => Ok((None, room)),
        Ok(Stage::PipelineSetupAppend | Stage::PipelineSetupAppendRecovery) => Ok((Some(min..=min), room)),
        Ok(Stage::PipelineSetupStreamingRecovery) => Ok((Some(min..=max), room)),
        Ok(Stage::PipelineCloseRecovery) => Ok((Some(min..=min), 0)),
        _ => Err(format!("stage {}", request.stage)),
    }
    .map_err(|problem| ReplicaError::Peer(malformed(format!("a pipeline cannot be set up with {problem}"))))?;

    // Clients that append under the old stamp send it, or nothing, as the new one.
    let new_stamp = GenStamp(request.latest_generation_stamp).max(block.gen_stamp);
    node.store.refuse_if_outdated(block.id, new_stamp)?;
    if allowed_len.is_none() {
        node.store.refuse_if_better(None, block.id)?;
    }
    let claim = node.store.claim(block.id, Some(&upstream.socket))?;
    let writer = match allowed_len {
        None => claim.create(block.gen_stamp, checksum, room)?,
        // The pipeline broke before it reached this node.
        Some(_) if min == 0 && node.store.replica(block.id).is_err() => claim.create(new_stamp, checksum, room)?,
        Some(allowed_len) => claim.reopen(block.gen_stamp, new_stamp, allowed_len, room)?,
    };
    Ok((writer, checksum))
}

/// Passes the request to the next node, if there is one. Returns the answer to give upstream.
fn extend(node: &Node, mut request: OpWriteBlockProto) -> (Option<Link>, BlockOpResponseProto) {
    let all_good = BlockOpResponseProto { first_bad_link: Some(String::new()), ..transfer::success() };
    if request.targets.is_empty() {
        return (None, all_good);
    }
    let timeout = transfer::pipeline_timeout(node.settings.socket_timeout, request.targets.len());
    let next = request.targets.remove(0).id;
    let ask = Link::connect(node, &next, timeout).and_then(|mut link| {
        link.send(&Request::Write(Box::new(request)).encode())?;
        Ok((link.response()?, link))
    });
    let mut failure = match ask {
        Ok((response, link)) if response.status == Status::Success as i32 => return (Some(link), all_good),
        Ok((response, _)) => response,
        Err(error) => transfer::failure(Status::Error, error),
    };
    if failure.first_bad_link().is_empty() {
        failure.first_bad_link = Some(format!("{}:{}", next.ip_addr, next.xfer_port));
    }
    (None, failure)
}

/// Runs until the last packet, or until `report` says that the pipeline is broken.
fn take_packets(
    node: &Node,
    upstream: &mut Link,
    mut next: Option<&TcpStream>,
    mut writer: Writer,
    checksum: Checksum,
    mut report: impl FnMut(Outcome) -> bool,
) -> Result<()> {
    let broken = || ReplicaError::Peer(io::ErrorKind::BrokenPipe.into());
    let id = writer.block().id;
    let last = loop {
        let packet = upstream.receive::<Packets>()?;
        verify(id, &packet, checksum).inspect_err(|error| _ = report(Outcome::Failed(error.status())))?;
        if let Some(next) = &mut next
            && let Err(error) = next.write_all(packet.wire)
        {
            // So that the wait for its ack ends as soon as what it has already said is read.
            let _ = next.shutdown(Shutdown::Both);
            report(Outcome::NotPassedOn);
            return Err(ReplicaError::Peer(error));
        }
        store(node, &mut writer, &packet, checksum).inspect_err(|error| _ = report(Outcome::Failed(error.status())))?;
        if packet.header.is_last {
            break packet.header;
        }
        if !report(Outcome::Stored { seqno: packet.header.seqno, len: packet.header.offset + packet.data.len() as u64 })
        {
            return Err(broken());
        }
    };
    let len = writer.block().len_bytes;
    let outcome = writer.finalize(last.sync);
    report(outcome.as_ref().map_or(Outcome::Failed(Status::Error), |()| Outcome::Stored { seqno: last.seqno, len }));
    outcome
}

pub fn verify(id: BlockId, packet: &Packet, checksum: Checksum) -> Result<()> {
    let bad = |at: usize| ReplicaError::BadPacket { id, offset: packet.header.offset + at as u64 };
    checksum.verify(packet.data, packet.sums).map_err(|mismatch| bad(mismatch.offset))
}

pub fn store(node: &Node, writer: &mut Writer, packet: &Packet, checksum: Checksum) -> Result<()> {
    if packet.header.seqno == HEARTBEAT_SEQNO {
        return Ok(());
    }
    writer.write(packet.header.offset, packet.data, packet.sums, checksum)?;
    node.counters.bytes_written.fetch_add(packet.data.len() as u64, Relaxed);
    if packet.header.sync && !packet.header.is_last { writer.sync() } else { Ok(()) }
}

/// Tells upstream what became of a packet here and further down. Returns whether the pipeline is still whole.
fn ack(node: &Node, id: BlockId, mut upstream: &TcpStream, downstream: Option<&mut Link>, outcome: Outcome) -> bool {
    const SUCCESS: i32 = Status::Success as i32;
    let mut reply = vec![if let Outcome::Failed(status) = outcome { status as i32 } else { SUCCESS }];
    if let Some(downstream) = downstream.filter(|_| !matches!(outcome, Outcome::Failed(_))) {
        match (downstream.receive::<Delimited<PipelineAckProto>>(), &outcome) {
            (Ok(ack), Outcome::Stored { seqno, .. }) if ack.seqno == *seqno && !ack.reply.is_empty() => {
                reply.extend(ack.reply)
            }
            (Ok(ack), _) if ack.reply.iter().any(|&status| status != SUCCESS) => reply.extend(ack.reply),
            _ => reply.push(Status::Error.into()),
        }
    }
    let seqno = match outcome {
        Outcome::Stored { seqno, len } if reply.iter().all(|&status| status == SUCCESS) => {
            node.store.acknowledge(id, if seqno == HEARTBEAT_SEQNO { 0 } else { len });
            seqno
        }
        _ => FAILURE_SEQNO,
    };
    let ack = PipelineAckProto { seqno, reply, ..Default::default() };
    upstream.write_all(&ack.encode_length_delimited_to_vec()).is_ok() && seqno != FAILURE_SEQNO
}

//! The data port: one thread for each connection, which takes requests until the client has no more.

mod block_checksum;
mod copy;
mod pipeline;
mod read;

use std::io::{self, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use tusk_config::HostPort;
use tusk_daemon::{CancellationToken, Listener};
use tusk_protocol::prost::Message;
use tusk_protocol::proto::hdfs::op_write_block_proto::BlockConstructionStage as Stage;
use tusk_protocol::proto::hdfs::{BlockOpResponseProto, DatanodeIdProto, ExtendedBlockProto, Status};
use tusk_protocol::transfer::{self, Delimited, Framing, Inbox, Request};
use tusk_protocol::{Block, net};

pub use copy::send_copy;

use crate::error::ReplicaError;
use crate::node::Node;
use crate::store::View;

/// How long a connection may sit between requests. Java keeps one for three seconds.
const KEEP_ALIVE: Duration = Duration::from_secs(4);

type Result<T, E = ReplicaError> = std::result::Result<T, E>;

pub async fn serve(listener: Listener, node: &Arc<Node>, shutdown: CancellationToken) {
    /// Ends a connection whose thread may be blocked on it.
    struct Closer(Arc<TcpStream>);

    impl Drop for Closer {
        fn drop(&mut self) {
            // The peer may have closed it first.
            let _ = self.0.shutdown(Shutdown::Both);
        }
    }

    let refusal = |reason: &str| transfer::failure(Status::Error, reason).encode_length_delimited_to_vec();
    let handle = |stream, _| {
        let (running, ended) = oneshot::channel::<()>();
        let closer = Link::new(stream).map(|link| {
            let closer = Closer(link.socket.clone());
            node.spawn(move |node| {
                if let Err(error) = take_requests(node, link) {
                    tracing::debug!(%error, "a transfer failed");
                }
                drop(running);
            });
            closer
        });
        async move { drop((ended.await, closer)) }
    };
    listener.serve(shutdown, refusal, handle).await;
}

fn take_requests(node: &Node, mut link: Link) -> Result<()> {
    link.set_timeouts(node.settings.socket_timeout, node.settings.idle_timeout)?;
    let mut reads = read::Reads::new(&link)?;
    loop {
        let request = match link.receive::<Request>() {
            Ok(request) => request,
            Err(ReplicaError::Peer(error)) if error.kind() == io::ErrorKind::InvalidData => {
                return link.refuse(ReplicaError::Peer(error));
            }
            Err(_) => return Ok(()),
        };
        match request {
            Request::Read(request) => node.counters.reads.time(|| reads.serve(node, &mut link, &request))?,
            Request::Checksum(request) => return link.answer(block_checksum::compute(node, &request)),
            Request::Transfer(request) => return link.answer(copy::fill_newcomer(node, &request)),
            Request::Write(request) => match Stage::try_from(request.stage) {
                Ok(Stage::TransferRbw | Stage::TransferFinalized) => return copy::receive(node, link, &request),
                _ => {
                    node.counters.writes.time(|| pipeline::receive(node, &mut link, *request))?;
                    link.set_timeouts(KEEP_ALIVE, node.settings.idle_timeout)?;
                }
            },
        }
    }
}

/// A blocking connection to a client or to another DataNode.
pub struct Link {
    socket: Arc<TcpStream>,
    inbox: Inbox,
}

impl Link {
    fn new(stream: tokio::net::TcpStream) -> io::Result<Self> {
        let socket = stream.into_std()?;
        socket.set_nonblocking(false)?;
        Ok(Self { socket: Arc::new(socket), inbox: Inbox::default() })
    }

    fn connect(node: &Node, peer: &DatanodeIdProto, timeout: Duration) -> Result<Self> {
        let address = HostPort::new(&peer.ip_addr, peer.xfer_port as u16);
        let stream = node.runtime.block_on(async { net::within(timeout, net::connect(&address, node.source)).await });
        let link = stream.and_then(Self::new).map_err(ReplicaError::Peer)?;
        link.set_timeouts(timeout, timeout)?;
        Ok(link)
    }

    fn set_timeouts(&self, read: Duration, write: Duration) -> Result<()> {
        let set = self.socket.set_read_timeout(Some(read)).and_then(|()| self.socket.set_write_timeout(Some(write)));
        set.map_err(ReplicaError::Peer)
    }

    fn receive<F: Framing>(&mut self) -> Result<F::Item<'_>> {
        self.inbox.read_blocking::<F>(&mut &*self.socket).map_err(ReplicaError::Peer)
    }

    fn response(&mut self) -> Result<BlockOpResponseProto> {
        self.receive::<Delimited<BlockOpResponseProto>>()
    }

    fn send(&self, bytes: &[u8]) -> Result<()> {
        (&*self.socket).write_all(bytes).map_err(ReplicaError::Peer)
    }

    fn answer(&self, outcome: Result<BlockOpResponseProto>) -> Result<()> {
        match outcome {
            Ok(response) => self.send(&response.encode_length_delimited_to_vec()),
            Err(error) => self.refuse(error),
        }
    }

    /// Tells the peer why, and fails with the same error.
    fn refuse<T>(&self, error: ReplicaError) -> Result<T> {
        self.send(&transfer::failure(error.status(), &error).encode_length_delimited_to_vec())?;
        self.linger();
        Err(error)
    }

    /// Discards what the peer still sends. Closing with bytes unread would reset the connection, and the peer might
    /// never see what it was told last.
    fn linger(&self) {
        let _ = self.socket.shutdown(Shutdown::Write);
        let _ = self.socket.set_read_timeout(Some(KEEP_ALIVE));
        let _ = io::copy(&mut io::Read::take(&*self.socket, 256 << 20), &mut io::sink());
    }
}

/// The block that a request names, if it is of this filesystem.
fn block_of(node: &Node, block: &ExtendedBlockProto) -> Result<Block> {
    let (pool, block) = (&block.pool_id, Block::from(block));
    if *pool == node.store.identity().block_pool_id {
        return Ok(block);
    }
    Err(ReplicaError::Peer(net::malformed(format!("{block} is of block pool {pool:?}, which is not this DataNode's"))))
}

/// A view of the replica that a request names, if it is no older than the request's stamp.
fn view_of(node: &Node, block: &ExtendedBlockProto) -> Result<View> {
    let block = block_of(node, block)?;
    let view = node.store.view(block.id)?;
    view.replica.clone().at_least(block.gen_stamp)?;
    Ok(view)
}

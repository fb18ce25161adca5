//! Connections to DataNodes, and what the client remembers about them.

use std::collections::HashMap;
use std::io;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tusk_config::HostPort;
use tusk_protocol::net::{self, malformed, within};
use tusk_protocol::prost::Message;
use tusk_protocol::proto::hdfs::{BlockOpResponseProto, ClientReadStatusProto, DatanodeInfoProto, Status};
use tusk_protocol::protocols;
use tusk_protocol::rpc::{self, Identity};
use tusk_protocol::transfer::{Delimited, Inbox, Packets, Request};

use super::Hdfs;
use crate::error::describe;
use crate::keys;

/// Apache's DataNode closes an idle connection after four seconds.
const IDLE_TIME: Duration = Duration::from_secs(3);
const MAX_IDLE_CONNECTIONS: usize = 64;
/// How long a node that failed is tried last, and left out of new pipelines.
const SUSPICION_TIME: Duration = Duration::from_secs(60);

pub struct Connection {
    pub stream: TcpStream,
    pub inbox: Inbox,
    /// Whether it still owes the end of a read. Doing that with the next request saves a round trip.
    pub is_reading: bool,
}

impl Connection {
    async fn ask(&mut self, request: &Request) -> io::Result<BlockOpResponseProto> {
        let status = ClientReadStatusProto { status: Status::ChecksumOk.into() };
        let end_of_read = if self.is_reading { status.encode_length_delimited_to_vec() } else { Vec::new() };
        self.stream.write_all(&[end_of_read, request.encode()].concat()).await?;
        if std::mem::take(&mut self.is_reading) && !self.inbox.read::<Packets>(&mut self.stream).await?.header.is_last {
            return Err(malformed("data came past the end of a read"));
        }
        self.inbox.read::<Delimited<BlockOpResponseProto>>(&mut self.stream).await
    }
}

#[derive(Default)]
pub struct DataNodes {
    idle: Mutex<Vec<(String, Connection, Instant)>>,
    suspects: Mutex<HashMap<String, (DatanodeInfoProto, Instant)>>,
}

impl DataNodes {
    fn take_idle(&self, node: &DatanodeInfoProto) -> Option<Connection> {
        let mut idle = self.idle.lock();
        idle.retain(|(.., since)| since.elapsed() < IDLE_TIME);
        let index = idle.iter().rposition(|(uuid, ..)| *uuid == node.id.datanode_uuid)?;
        Some(idle.remove(index).1)
    }

    pub fn put_idle(&self, uuid: String, connection: Connection) {
        let mut idle = self.idle.lock();
        if idle.len() == MAX_IDLE_CONNECTIONS {
            idle.remove(0);
        }
        idle.push((uuid, connection, Instant::now()));
    }

    pub fn suspect(&self, node: &DatanodeInfoProto) {
        self.suspects.lock().insert(node.id.datanode_uuid.clone(), (node.clone(), Instant::now()));
    }

    pub fn suspects(&self) -> Vec<DatanodeInfoProto> {
        let mut suspects = self.suspects.lock();
        suspects.retain(|_, (_, since)| since.elapsed() < SUSPICION_TIME);
        suspects.values().map(|(node, _)| node.clone()).collect()
    }

    pub fn is_suspect(&self, node: &DatanodeInfoProto) -> bool {
        self.suspects.lock().get(&node.id.datanode_uuid).is_some_and(|(_, since)| since.elapsed() < SUSPICION_TIME)
    }
}

impl Hdfs {
    pub(super) fn address_of(&self, node: &DatanodeInfoProto, port: u32) -> HostPort {
        let host = if self.0.settings.use_host_names { &node.id.host_name } else { &node.id.ip_addr };
        HostPort::new(host, port as u16)
    }

    pub(super) fn rpc_client(&self, node: &DatanodeInfoProto) -> rpc::Client {
        let (address, user) = (self.address_of(node, node.id.ipc_port), self.0.settings.user.clone());
        rpc::Client::new(address, protocols::CLIENT_DATANODE, Identity::User(user))
            .with_timeout(self.0.settings.timeout)
    }

    /// Sends `request` on an idle connection to the node, or else on a new one.
    pub(super) async fn ask(
        &self,
        node: &DatanodeInfoProto,
        request: &Request,
        timeout: Duration,
    ) -> io::Result<(Connection, BlockOpResponseProto)> {
        if let Some(mut idle) = self.0.datanodes.take_idle(node) {
            match within(timeout, idle.ask(request)).await {
                Ok(response) => return Ok((idle, response)),
                Err(error) if error.kind() == io::ErrorKind::TimedOut => return Err(error),
                // The node may just have closed it.
                Err(_) => {}
            }
        }
        let mut connection = self.connect(node).await?;
        within(timeout, connection.ask(request)).await.map(|response| (connection, response))
    }

    async fn connect(&self, node: &DatanodeInfoProto) -> io::Result<Connection> {
        let address = self.address_of(node, node.id.xfer_port);
        match within(self.0.settings.timeout, net::connect(&address, self.0.settings.source)).await {
            Ok(stream) => Ok(Connection { stream, inbox: Inbox::default(), is_reading: false }),
            Err(error) => {
                let advice = format!("check its dfs.datanode.hostname, and {} here", keys::USE_DATANODE_HOSTNAME);
                let message = format!("{} (if it is running, {advice})", describe(&error));
                Err(io::Error::new(error.kind(), message))
            }
        }
    }

    /// One entry in a list of what went wrong where.
    pub(super) fn blame(&self, node: &DatanodeInfoProto, error: &io::Error) -> String {
        format!("{}: {}", self.address_of(node, node.id.xfer_port), describe(error))
    }
}

//! Connections to DataNodes, and what the client remembers about them.

use std::collections::HashMap;
use std::io;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tusk_config::HostPort;
use tusk_protocol::net::{self, within};
use tusk_protocol::proto::hdfs::{BlockOpResponseProto, DatanodeInfoProto};
use tusk_protocol::protocols;
use tusk_protocol::rpc::{self, Identity};
use tusk_protocol::transfer::{Delimited, Inbox, Request};

use super::Hdfs;
use crate::error::describe;
use crate::keys;

/// Apache's DataNode closes an idle connection after four seconds.
const IDLE_TIME: Duration = Duration::from_secs(3);
const MAX_IDLE_CONNECTIONS: usize = 16;
/// How long a node that failed is tried last, and left out of new pipelines.
const SUSPICION_TIME: Duration = Duration::from_secs(60);

pub struct Connection {
    pub stream: TcpStream,
    pub inbox: Inbox,
}

impl Connection {
    pub async fn ask(&mut self, request: &Request, timeout: Duration) -> io::Result<BlockOpResponseProto> {
        within(timeout, async {
            self.stream.write_all(&request.encode()).await?;
            self.response().await
        })
        .await
    }

    pub async fn response(&mut self) -> io::Result<BlockOpResponseProto> {
        self.inbox.read::<Delimited<BlockOpResponseProto>>(&mut self.stream).await
    }
}

#[derive(Default)]
pub struct DataNodes {
    idle: Mutex<Vec<(String, Connection, Instant)>>,
    suspects: Mutex<HashMap<String, (DatanodeInfoProto, Instant)>>,
}

impl DataNodes {
    pub fn take_idle(&self, node: &DatanodeInfoProto) -> Option<Connection> {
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

    pub(super) async fn connect(&self, node: &DatanodeInfoProto) -> io::Result<Connection> {
        let address = self.address_of(node, node.id.xfer_port);
        match within(self.0.settings.timeout, net::connect(&address, self.0.settings.source)).await {
            Ok(stream) => Ok(Connection { stream, inbox: Inbox::default() }),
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

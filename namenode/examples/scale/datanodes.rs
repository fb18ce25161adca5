//! DataNodes that have no disks. Each has a connection of its own, sends heartbeats and reports, and obeys deletes.
//!
//! Files are dealt out in rows of one per node, so each node has three replicas from every row and can work out which.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tusk_daemon::Secret;
use tusk_namenode::Generated;
use tusk_protocol::proto::hdfs::DatanodeIdProto;
use tusk_protocol::proto::tusk::*;
use tusk_protocol::rpc::Client;
use tusk_protocol::{Block, protocols};

use crate::namenode::Process;

const NODES: u64 = 1000;
const RACKS: u64 = 50;
const REPLICAS: u64 = 3;
/// As a real DataNode's.
const REPORT_SLICE: usize = 5000;
const HEARTBEAT: Duration = Duration::from_secs(3);
const USAGE: Usage =
    Usage { capacity_bytes: 1 << 48, used_bytes: 0, remaining_bytes: 1 << 47, transfers: 0, failed_volumes: 0 };

pub fn topology() -> String {
    (0..NODES).map(|number| format!("node{number} /rack{}\n", number % RACKS)).collect()
}

pub struct DataNodes {
    nodes: Vec<Arc<Node>>,
    /// How many replicas all have deleted.
    deleted: watch::Receiver<u64>,
    _routines: JoinSet<()>,
}

struct Node {
    number: u64,
    rpc: Client,
    session: u64,
    /// By row, then by replica.
    is_deleted: Mutex<Vec<bool>>,
    /// A node sends one report at a time.
    reporting: tokio::sync::Mutex<()>,
}

impl DataNodes {
    pub async fn register(namenode: &Process, files: Generated) -> Result<Self> {
        let (secret, (count, deleted)) = (Secret::load(&namenode.config)?, watch::channel(0));
        let (mut nodes, mut routines) = (Vec::new(), JoinSet::new());
        for number in 0..NODES {
            let rpc = Client::new(namenode.address.clone(), protocols::DATANODES, secret.identity());
            let (node, count) = (Arc::new(Node::register(number, rpc, files).await?), count.clone());
            nodes.push(node.clone());
            routines.spawn(async move {
                if let Err(error) = tokio::try_join!(node.beat(), node.obey(&count)) {
                    let is_first = count.send_replace(u64::MAX) != u64::MAX;
                    is_first.then(|| eprintln!("DataNode {number} has stopped: {error}"));
                }
            });
        }
        Ok(Self { nodes, deleted, _routines: routines })
    }

    /// All send a full report at once.
    pub async fn report(&self) -> Result<()> {
        let mut reports = JoinSet::from_iter(self.nodes.iter().cloned().map(|node| async move { node.report().await }));
        while let Some(report) = reports.join_next().await {
            report??;
        }
        Ok(())
    }

    pub async fn have_deleted(&self, files: u64) -> Result<()> {
        let deleted = *self.deleted.clone().wait_for(|&count| count >= REPLICAS * files).await?;
        ensure!(deleted == REPLICAS * files, "a DataNode has stopped, or was told to delete too much");
        Ok(())
    }
}

impl Node {
    async fn register(number: u64, rpc: Client, files: Generated) -> Result<Self> {
        let filesystem_id = rpc.call(&IdentifyRequest {}).await?.filesystem_id;
        let (ip_addr, name) = (format!("127.1.{}.{}", number / 250, number % 250 + 1), format!("node{number}"));
        let id = DatanodeIdProto { ip_addr, host_name: name.clone(), datanode_uuid: name, ..Default::default() };
        let session = rpc.call(&RegisterRequest { id, filesystem_id, usage: USAGE }).await?.session;
        let is_deleted = vec![false; (files.files / NODES * REPLICAS) as usize].into();
        Ok(Self { number, rpc, session, is_deleted, reporting: Default::default() })
    }

    /// The file of one of its replicas. Each file is on one node of a rack, and two of another.
    fn file(&self, place: u64) -> u64 {
        let row = place / REPLICAS;
        let second = 1 + row % (RACKS - 1);
        let third = second + RACKS * (1 + row % (NODES / RACKS - 1));
        row * NODES + (self.number + [0, second, third][(place % REPLICAS) as usize]) % NODES
    }

    /// The newest first, as a real DataNode does.
    async fn report(&self) -> Result<()> {
        let count = self.is_deleted.lock().len() as u64;
        let mut places = (0..count).rev().peekable();
        let mut starts_full_report = true;
        while places.peek().is_some() {
            let _turn = self.reporting.lock().await;
            let replicas = {
                let is_deleted = self.is_deleted.lock();
                let kept = places.by_ref().filter(|&place| !is_deleted[place as usize]).take(REPORT_SLICE);
                kept.map(|place| replica(self.file(place), ReplicaState::Finalized)).collect()
            };
            let (session, ends_full_report) = (self.session, places.peek().is_none());
            let failed_copies = Vec::new();
            self.rpc
                .call(&ReportRequest { session, replicas, starts_full_report, ends_full_report, failed_copies })
                .await?;
            starts_full_report = false;
        }
        Ok(())
    }

    async fn beat(&self) -> Result<()> {
        sleep(HEARTBEAT.mul_f64(self.number as f64 / NODES as f64)).await;
        loop {
            self.rpc.call(&HeartbeatRequest { session: self.session, usage: USAGE }).await?;
            sleep(HEARTBEAT).await;
        }
    }

    async fn obey(&self, deleted: &watch::Sender<u64>) -> Result<()> {
        loop {
            let commands = self.rpc.call(&CommandsRequest { session: self.session }).await?;
            if commands.deletes.is_empty() {
                continue;
            }
            let _turn = self.reporting.lock().await;
            let (mut replicas, mut count) = (Vec::new(), 0);
            for file in commands.deletes.iter().map(|delete| delete.block_id.cast_unsigned()) {
                let first = file / NODES * REPLICAS;
                let place = (first..first + REPLICAS).find(|&place| self.file(place) == file);
                let place = place.context("it was told to delete another's replica")? as usize;
                count += u64::from(!std::mem::replace(&mut self.is_deleted.lock()[place], true));
                replicas.push(replica(file, ReplicaState::Gone));
            }
            self.rpc.call(&ReportRequest { session: self.session, replicas, ..Default::default() }).await?;
            deleted.send_modify(|deleted| *deleted = deleted.saturating_add(count));
        }
    }
}

fn replica(file: u64, state: ReplicaState) -> Replica {
    let Block { id, gen_stamp, len_bytes } = Generated::block(file);
    Replica { block_id: id.0, gen_stamp: gen_stamp.0, len_bytes, state: state.into() }
}

//! DataNodes that hold replicas without their bytes. They report to every member, and obey only the newest term.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tusk_protocol::Block;
use tusk_protocol::proto::hdfs::DatanodeIdProto;
use tusk_protocol::proto::tusk::*;
use tusk_protocol::rpc::Call;

use super::network::{DATANODES, Network};
use super::{LEASE, MEMBERS};

const USAGE: Usage =
    Usage { capacity_bytes: 1 << 40, used_bytes: 0, remaining_bytes: 1 << 40, transfers: 0, failed_volumes: 0 };

pub struct DataNodes {
    network: Arc<Network>,
    disks: Mutex<BTreeMap<usize, Disk>>,
}

#[derive(Default)]
struct Disk {
    replicas: BTreeMap<i64, Replica>,
    listeners: Vec<mpsc::UnboundedSender<Replica>>,
    term: u64,
}

impl Disk {
    fn change(&mut self, replica: Replica) {
        match replica.state() {
            ReplicaState::Gone => self.replicas.remove(&replica.block_id),
            _ => self.replicas.insert(replica.block_id, replica),
        };
        self.listeners.retain(|listener| listener.send(replica).is_ok());
    }
}

impl DataNodes {
    pub fn start(network: &Arc<Network>) -> Arc<Self> {
        let disks = Mutex::new(DATANODES.map(|node| (node, Disk::default())).collect());
        let nodes = Arc::new(Self { network: network.clone(), disks });
        for link in DATANODES.flat_map(|node| MEMBERS.map(|member| (node, member))) {
            let nodes = nodes.clone();
            tokio::spawn(async move {
                while nodes.session(link).await.is_none() {
                    sleep(LEASE / 20).await;
                }
            });
        }
        nodes
    }

    pub fn store(&self, node: &DatanodeIdProto, block: Block) {
        let Block { id, gen_stamp, len_bytes } = block;
        let replica =
            Replica { block_id: id.0, gen_stamp: gen_stamp.0, len_bytes, state: ReplicaState::Finalized.into() };
        self.disks.lock().get_mut(&node.datanode_uuid.parse().unwrap()).unwrap().change(replica);
    }

    pub fn replica_count(&self, block: Block) -> usize {
        self.disks.lock().values().filter(|disk| disk.replicas.contains_key(&block.id.0)).count()
    }

    async fn call<C: Call>(&self, link: (usize, usize), request: C) -> Option<C::Reply> {
        self.network.call(link, self.network.caller(), request, 4 * LEASE).await.ok()?.ok()
    }

    async fn session(&self, link @ (node, _): (usize, usize)) -> Option<Infallible> {
        let filesystem_id = self.call(link, IdentifyRequest {}).await?.filesystem_id;
        let id = DatanodeIdProto {
            ip_addr: format!("10.0.0.{node}"),
            host_name: format!("host{node}"),
            datanode_uuid: node.to_string(),
            ..Default::default()
        };
        let RegisterReply { session, term } =
            self.call(link, RegisterRequest { id, filesystem_id, usage: USAGE }).await?;
        let (listener, mut changes) = mpsc::unbounded_channel();
        let replicas = {
            let mut disks = self.disks.lock();
            let disk = disks.get_mut(&node).unwrap();
            disk.term = disk.term.max(term.unwrap_or(0));
            disk.listeners.push(listener);
            disk.replicas.values().copied().collect()
        };
        let report = async {
            let report = ReportRequest { session, ..Default::default() };
            self.call(
                link,
                ReportRequest { replicas, starts_full_report: true, ends_full_report: true, ..report.clone() },
            )
            .await?;
            loop {
                let mut replicas = Vec::new();
                match timeout(LEASE, changes.recv_many(&mut replicas, 100)).await {
                    Ok(_) => drop(self.call(link, ReportRequest { replicas, ..report.clone() }).await?),
                    Err(_) => drop(self.call(link, HeartbeatRequest { session, usage: USAGE }).await?),
                }
            }
        };
        let obey = async {
            loop {
                let commands =
                    self.network.call(link, self.network.caller(), CommandsRequest { session }, 1000 * LEASE);
                self.obey(node, term, commands.await.ok()?.ok()?);
            }
        };
        tokio::select! {
            ended = report => ended,
            ended = obey => ended,
        }
    }

    fn obey(&self, node: usize, term: Option<u64>, CommandsReply { deletes, copies, .. }: CommandsReply) {
        let mut disks = self.disks.lock();
        let disk = disks.get_mut(&node).unwrap();
        if term != Some(disk.term) {
            return;
        }
        for DeleteCommand { block_id, gen_stamp } in deletes {
            disk.change(Replica { block_id, gen_stamp, len_bytes: 0, state: ReplicaState::Gone.into() });
        }
        let copies = copies.into_iter().filter(|copy| disk.replicas.contains_key(&Block::from(&copy.block).id.0));
        let copies = Vec::from_iter(copies);
        drop(disks);
        copies.into_iter().for_each(|copy| self.store(&copy.target, Block::from(&copy.block)));
    }
}

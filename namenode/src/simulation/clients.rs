//! Clients that race on a few names and note what they are told, and one that keeps the leader deleting replicas.

use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use tokio::time::sleep;
use tusk_history::{Appending, Call, History, NAMES};
use tusk_protocol::proto::hdfs::*;
use tusk_protocol::{Block, RemoteError, class, random_bytes, rpc};

use super::datanodes::DataNodes;
use super::network::{CLIENTS, Network};
use super::{LEASE, MEMBERS, wait_for};

const KEPT_FILES: usize = 8;

pub struct Clients {
    world: Arc<World>,
    tasks: Vec<JoinHandle<()>>,
    runtime: Runtime,
}

struct World {
    network: Arc<Network>,
    datanodes: Arc<DataNodes>,
    history: History,
    steps: AtomicU64,
    leader: AtomicUsize,
    is_over: AtomicBool,
}

impl Clients {
    pub fn start(network: &Arc<Network>, seed: u64) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_time().build().unwrap();
        let datanodes = runtime.block_on(async { DataNodes::start(network) });
        let (history, steps, leader, is_over) = Default::default();
        let world = Arc::new(World { network: network.clone(), datanodes, history, steps, leader, is_over });
        let random = |number: u64| Rng::with_seed(seed << 8 | number);
        let mut tasks = vec![runtime.spawn(world.clone().change_replication(random(0)))];
        tasks.extend((1..4).map(|number| runtime.spawn(world.clone().race(random(number)))));
        tasks.extend(MEMBERS.map(|member| runtime.spawn(world.clone().watch(member))));
        Self { world, tasks, runtime }
    }

    pub fn await_progress(&self) {
        let goal = self.world.steps.load(Relaxed) + 30;
        wait_for("the clients to get on", || {
            assert!(!self.tasks.iter().any(JoinHandle::is_finished), "a client has failed");
            (self.world.steps.load(Relaxed) >= goal).then_some(())
        });
    }

    /// Checks the history and the blocks, and returns the number of calls.
    pub fn finish(self) -> usize {
        self.world.is_over.store(true, Relaxed);
        self.tasks.into_iter().for_each(|task| self.runtime.block_on(task).unwrap());
        for name in 0..NAMES {
            let request = GetBlockLocationsRequestProto { src: format!("/{name}"), offset: 0, length: 1 << 40 };
            let located = self.runtime.block_on(self.world.call(request)).ok().and_then(|reply| reply.locations);
            let blocks = located.into_iter().flat_map(|located| located.blocks);
            blocks.for_each(|block| assert_ne!(self.world.datanodes.replica_count(Block::from(&block.b)), 0));
        }
        self.world.history.check().unwrap_or_else(|failure| panic!("{failure}"))
    }
}

impl World {
    /// Repeats the call, under one id, until a leader answers.
    async fn call<C: rpc::Call + Clone>(&self, request: C) -> Result<C::Reply, RemoteError> {
        let mut caller = self.network.caller();
        caller.client_id = Some(random_bytes());
        let mut patience = 2 * LEASE;
        for member in (self.leader.load(Relaxed)..).map(|member| member % 3) {
            match self.network.call((CLIENTS, member), caller.clone(), request.clone(), patience).await {
                Ok(Err(error)) if [class::STANDBY, class::SAFE_MODE].contains(&&*error.class) => {}
                Ok(answer) => {
                    self.leader.store(member, Relaxed);
                    return answer;
                }
                // So that a slow machine gets there too.
                Err(error) if error.kind() == ErrorKind::TimedOut => patience += LEASE / 2,
                Err(_) => {}
            }
            sleep(LEASE / 50).await;
        }
        unreachable!("the members come round for ever")
    }

    /// Asks one member only, as a client does that has not heard of a failover.
    async fn watch(self: Arc<Self>, member: usize) {
        for name in (0..NAMES).cycle().take_while(|_| !self.is_over.load(Relaxed)) {
            let (ticket, request) = (self.history.start(), GetFileInfoRequestProto { src: format!("/{name}") });
            if let Ok(Ok(reply)) = self.network.call((CLIENTS, member), self.network.caller(), request, 9 * LEASE).await
            {
                self.history.end(ticket, Call::Stat { name, len: reply.fs.map(|status| status.length) });
            }
            sleep(LEASE / 20).await;
        }
    }

    async fn race(self: Arc<Self>, mut random: Rng) {
        while !self.is_over.load(Relaxed) {
            let (name, writer, ticket) = (random.usize(..NAMES), random.u64(..), self.history.start());
            let (src, mut opened) = (format!("/{name}"), None);
            let call = match random.u8(..5) {
                0 => {
                    opened = self.create(src, writer).await.map(|file| (file, None));
                    Call::Create { name, writer, is_done: opened.is_some() }
                }
                1 => {
                    let flag = Some(CreateFlagProto::Append as u32 | CreateFlagProto::NewBlock as u32);
                    let answer =
                        match self.call(AppendRequestProto { src, client_name: writer.to_string(), flag }).await {
                            Ok(reply) => Appending::At(opened.insert((reply.stat.unwrap(), reply.block)).0.length),
                            Err(error) if error.is(class::FILE_NOT_FOUND) => Appending::Missing,
                            Err(error) if error.is(class::ALREADY_BEING_CREATED) => Appending::Busy,
                            Err(error) => panic!("{error}"),
                        };
                    Call::Append { name, writer, answer }
                }
                2 => {
                    let to = (name + random.usize(1..NAMES)) % NAMES;
                    let is_done = self.call(RenameRequestProto { src, dst: format!("/{to}") }).await.unwrap().result;
                    Call::Rename { from: name, to, is_done }
                }
                3 => Call::Delete {
                    name,
                    is_done: self.call(DeleteRequestProto { src, recursive: false }).await.unwrap().result,
                },
                _ => Call::Stat {
                    name,
                    len: self.call(GetFileInfoRequestProto { src }).await.unwrap().fs.map(|it| it.length),
                },
            };
            self.history.end(ticket, call);
            if let Some((file, last)) = opened {
                let (ticket, more) = (self.history.start(), random.u64(1..1000));
                let is_done = self.write(&file, last, writer, more).await.is_some();
                self.history.end(ticket, Call::Close { writer, len: file.length + more, is_done });
            }
            self.steps.fetch_add(1, Relaxed);
        }
    }

    async fn create(&self, src: String, writer: u64) -> Option<HdfsFileStatusProto> {
        let (client_name, create_flag) = (writer.to_string(), CreateFlagProto::Create as u32);
        let request = CreateRequestProto {
            src,
            client_name,
            create_flag,
            replication: 2,
            block_size: 1 << 20,
            ..Default::default()
        };
        self.call(request).await.ok()?.fs
    }

    /// Adds a block, and closes the file.
    async fn write(
        &self,
        file: &HdfsFileStatusProto,
        last: Option<LocatedBlockProto>,
        writer: u64,
        len_bytes: u64,
    ) -> Option<Block> {
        let (src, client_name, file_id) = (String::from("/"), writer.to_string(), file.file_id);
        let add =
            AddBlockRequestProto { src, client_name, file_id, previous: last.map(|last| last.b), ..Default::default() };
        let located = self.call(add.clone()).await.ok()?.block;
        let block = Block { len_bytes, ..Block::from(&located.b) };
        located.locs.iter().for_each(|node| self.datanodes.store(&node.id, block));
        let complete = CompleteRequestProto {
            src: add.src,
            client_name: add.client_name,
            file_id,
            last: Some(block.to_proto("")),
        };
        self.call(complete).await.ok()?.result.then_some(block)
    }

    /// With one replica wanted, two leaders that each delete a surplus one would lose the block.
    async fn change_replication(self: Arc<Self>, mut random: Rng) {
        let mut kept = Vec::new();
        for src in (0..KEPT_FILES).map(|number| format!("/kept{number}")) {
            let file = self.create(src.clone(), 0).await.unwrap();
            kept.push((src, self.write(&file, None, 0, 1).await.unwrap()));
        }
        while !self.is_over.load(Relaxed) {
            let (src, replication) = (random.choice(&kept).unwrap().0.clone(), random.u32(1..=2));
            assert!(self.call(SetReplicationRequestProto { src, replication }).await.unwrap().result);
            kept.iter().for_each(|(src, block)| assert_ne!(self.datanodes.replica_count(*block), 0, "{src} is lost"));
            sleep(LEASE / 20).await;
        }
    }
}

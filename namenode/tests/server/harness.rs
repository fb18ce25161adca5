//! A real NameNode on free ports, with clients and DataNodes that the test plays by hand.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::task::JoinHandle;
use tusk_config::{Config, account_name, keys};
use tusk_daemon::{CancellationToken, Context, Disk, Secret, Server};
use tusk_namenode::{Error, NameNode};
use tusk_protocol::proto::hdfs::*;
use tusk_protocol::proto::tusk::*;
use tusk_protocol::rpc::{Client, Identity, RpcError};
use tusk_protocol::{Block, RemoteError, protocols};

pub const BLOCK_SIZE: u64 = 1 << 20;
pub const USAGE: Usage =
    Usage { capacity_bytes: 1 << 30, used_bytes: 0, remaining_bytes: 1 << 30, transfers: 0, failed_volumes: 0 };

/// A data folder and its settings.
#[derive(Clone)]
pub struct Home {
    pub config: Config,
    dir: Arc<TempDir>,
}

impl Home {
    pub fn unformatted(settings: &[(&str, &str)]) -> Self {
        let (dir, mut config) = (Arc::new(tempfile::tempdir().unwrap()), Config::new());
        config.set("hadoop.tmp.dir", dir.path().display());
        config.set("fs.defaultFS", "hdfs://127.0.0.1:0");
        config.set("dfs.namenode.http-address", "127.0.0.1:0");
        config.set("dfs.heartbeat.interval", "10ms");
        settings.iter().for_each(|(key, value)| config.set(key, value));
        Self { config, dir }
    }

    pub fn new(settings: &[(&str, &str)]) -> Self {
        let home = Self::unformatted(settings);
        tusk_namenode::format(&home.config, &Disk::default()).unwrap();
        home
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// The files in a name folder whose names start with `prefix`, oldest first.
    pub fn files(&self, name_dir: &str, prefix: &str) -> Vec<PathBuf> {
        let mut files = Disk::default().list(&self.path().join(name_dir).join("current")).unwrap();
        files.retain(|file| {
            file.file_name().unwrap().to_str().unwrap().starts_with(prefix) && file.extension().is_none()
        });
        files.sort();
        files
    }

    pub async fn start(&self) -> Running {
        self.try_start(Disk::default()).await.unwrap()
    }

    pub async fn try_start(&self, disk: Disk) -> Result<Running, Error> {
        let mut config = self.config.clone();
        let server = NameNode::bind(&mut config)?;
        let context = Context { disk, ..Context::new(config.clone()) };
        let (shutdown, ready) = (context.shutdown.clone(), context.ready.clone());
        let mut task = tokio::spawn(server.run(context));
        tokio::select! {
            () = ready.wait() => Ok(Running { config, shutdown, task, _home: self.clone() }),
            ended = &mut task => Err(ended.unwrap().expect_err("it ended before it was ready")),
        }
    }
}

pub struct Running {
    pub config: Config,
    shutdown: CancellationToken,
    task: JoinHandle<Result<(), Error>>,
    _home: Home,
}

impl Running {
    pub async fn stop(self) -> Result<(), Error> {
        self.shutdown.cancel();
        self.task.await.unwrap()
    }

    pub fn client_of(&self, protocol: &'static str, identity: Identity) -> Client {
        Client::new(self.config.namenode_address().unwrap(), protocol, identity)
    }

    pub fn user(&self, name: &str) -> User {
        User {
            rpc: self.client_of(protocols::CLIENT_NAMENODE, Identity::User(name.into())),
            lease: format!("client-{name}"),
        }
    }

    pub fn superuser(&self) -> User {
        self.user(&account_name())
    }

    /// Registers DataNode `number`, at `127.0.0.number`, and sends its full report.
    pub async fn join(&self, number: u8, blocks: &[Block]) -> Node {
        self.try_join(number, blocks).await.unwrap()
    }

    pub async fn try_join(&self, number: u8, blocks: &[Block]) -> Result<Node, RpcError> {
        let rpc = self.client_of(protocols::DATANODES, Secret::load(&self.config).unwrap().identity());
        let filesystem_id = rpc.call(&IdentifyRequest {}).await?.filesystem_id;
        let (ip_addr, host_name, datanode_uuid) =
            (format!("127.0.0.{number}"), format!("host{number}"), format!("dn{number}"));
        let id = DatanodeIdProto { ip_addr, host_name, datanode_uuid, xfer_port: 9866, ..Default::default() };
        let RegisterReply { session, term } =
            rpc.call(&RegisterRequest { id: id.clone(), filesystem_id, usage: USAGE }).await?;
        let replicas = blocks.iter().map(|&block| replica(block, ReplicaState::Finalized)).collect();
        let report = ReportRequest {
            session,
            replicas,
            starts_full_report: true,
            ends_full_report: true,
            failed_copies: vec![],
        };
        rpc.call(&report).await?;
        Ok(Node { rpc, session, term: term.unwrap(), id })
    }

    /// The status line's code, and the body.
    pub async fn http_get(&self, target: &str, headers: &str) -> (u16, Vec<u8>) {
        let address = self.config.get(&keys::NAMENODE_HTTP_ADDRESS).unwrap();
        let mut stream = tusk_protocol::net::connect(&address, None).await.unwrap();
        stream
            .write_all(format!("GET {target} HTTP/1.0\r\nHost: {address}\r\n{headers}\r\n").as_bytes())
            .await
            .unwrap();
        let mut reply = Vec::new();
        stream.read_to_end(&mut reply).await.unwrap();
        let body = reply.split_off(reply.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap() + 4);
        (str::from_utf8(&reply[9..12]).unwrap().parse().unwrap(), body)
    }

    pub async fn fsck(&self, query: &str) -> String {
        String::from_utf8(self.http_get(&format!("/fsck?ugi={}&{query}", account_name()), "").await.1).unwrap()
    }
}

pub struct User {
    pub rpc: Client,
    pub lease: String,
}

impl User {
    pub async fn mkdirs(&self, src: &str, perm: u32) -> Result<bool, RpcError> {
        let request = MkdirsRequestProto {
            src: src.into(),
            masked: FsPermissionProto { perm },
            create_parent: true,
            unmasked: None,
        };
        Ok(self.rpc.call(&request).await?.result)
    }

    pub fn create_request(&self, src: &str, replication: u32) -> CreateRequestProto {
        CreateRequestProto {
            src: src.into(),
            masked: FsPermissionProto { perm: 0o644 },
            client_name: self.lease.clone(),
            create_flag: CreateFlagProto::Create as u32,
            create_parent: true,
            replication,
            block_size: BLOCK_SIZE,
            ..Default::default()
        }
    }

    pub async fn create(&self, src: &str, replication: u32) -> Result<HdfsFileStatusProto, RpcError> {
        Ok(self.rpc.call(&self.create_request(src, replication)).await?.fs.unwrap())
    }

    pub async fn add_block(&self, src: &str, previous: Option<Block>) -> Result<LocatedBlockProto, RpcError> {
        let previous = previous.map(|block| block.to_proto(""));
        let request =
            AddBlockRequestProto { src: src.into(), client_name: self.lease.clone(), previous, ..Default::default() };
        Ok(self.rpc.call(&request).await?.block)
    }

    pub async fn complete(&self, src: &str, last: Option<Block>) -> Result<bool, RpcError> {
        let last = last.map(|block| block.to_proto(""));
        let request = CompleteRequestProto { src: src.into(), client_name: self.lease.clone(), last, file_id: None };
        Ok(self.rpc.call(&request).await?.result)
    }

    /// Leaves a file open, with an open block that is said to have `len_bytes`.
    pub async fn begin(&self, src: &str, replication: usize, len_bytes: u64) -> Block {
        self.create(src, replication as u32).await.unwrap();
        Block { len_bytes, ..Block::from(&self.add_block(src, None).await.unwrap().b) }
    }

    /// Writes a file of one block, which all of `nodes` report.
    pub async fn put(&self, src: &str, len_bytes: u64, nodes: &[&Node]) -> Block {
        let block = self.begin(src, nodes.len(), len_bytes).await;
        for node in nodes {
            node.report(block, ReplicaState::Finalized).await;
        }
        assert!(self.complete(src, Some(block)).await.unwrap());
        block
    }

    pub async fn status(&self, src: &str) -> Option<HdfsFileStatusProto> {
        self.rpc.call(&GetFileInfoRequestProto { src: src.into() }).await.unwrap().fs
    }

    pub async fn locate(&self, src: &str) -> Result<LocatedBlocksProto, RpcError> {
        let request = GetBlockLocationsRequestProto { src: src.into(), offset: 0, length: i64::MAX as u64 };
        Ok(self.rpc.call(&request).await?.locations.unwrap())
    }

    pub async fn delete(&self, src: &str) -> Result<bool, RpcError> {
        Ok(self.rpc.call(&DeleteRequestProto { src: src.into(), recursive: true }).await?.result)
    }

    pub async fn safe_mode(&self, action: SafeModeActionProto) -> Result<bool, RpcError> {
        Ok(self.rpc.call(&SetSafeModeRequestProto { action: action.into(), checked: None }).await?.result)
    }

    pub async fn save_namespace(&self) {
        self.rpc.call(&SaveNamespaceRequestProto::default()).await.unwrap();
    }
}

pub struct Node {
    pub rpc: Client,
    pub session: u64,
    pub term: u64,
    pub id: DatanodeIdProto,
}

impl Node {
    pub async fn report(&self, block: Block, state: ReplicaState) {
        let request =
            ReportRequest { session: self.session, replicas: vec![replica(block, state)], ..Default::default() };
        self.rpc.call(&request).await.unwrap();
    }

    /// Waits until there are some.
    pub async fn commands(&self) -> CommandsReply {
        let reply = self.rpc.call(&CommandsRequest { session: self.session }).await.unwrap();
        assert_ne!(reply, CommandsReply::default(), "no command came");
        reply
    }
}

fn replica(block: Block, state: ReplicaState) -> Replica {
    Replica { block_id: block.id.0, gen_stamp: block.gen_stamp.0, len_bytes: block.len_bytes, state: state.into() }
}

pub fn uuids(block: &LocatedBlockProto) -> Vec<&str> {
    block.locs.iter().map(|node| node.id.datanode_uuid.as_str()).collect()
}

#[track_caller]
pub fn refused<T: std::fmt::Debug>(result: Result<T, RpcError>) -> RemoteError {
    match result {
        Err(RpcError::Remote(error)) => error,
        other => panic!("expected a refusal, not {other:?}"),
    }
}

pub async fn eventually(what: &str, is_so: impl AsyncFn() -> bool) {
    for _ in 0..3000 {
        if is_so().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("it never came about that {what}");
}

//! A NameNode and DataNodes, each in a process of its own, so that each can be killed, paused or given a bad disk.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Deref;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};
use tusk_client::{Config, FsPath};
use tusk_protocol::proto::hdfs::{GetBlockLocationsRequestProto, LocatedBlockProto, LocatedBlocksProto};
use tusk_protocol::rpc::Call;

use super::cluster::Server;
use super::{Site, define_all, free_ports, wait_until};

/// Servers go by number. DataNode N is at 127.0.0.N+1, so none is local to the client, and odd ones are in `/rack1`.
pub const NAMENODE: usize = 0;

/// Times short enough to wait for.
const SETTINGS: &str = "dfs.blocksize=64k dfs.namenode.fs-limits.min-block-size=0 dfs.client-write-packet-size=16384
    dfs.heartbeat.interval=100ms dfs.namenode.stale.datanode.interval=1000 dfs.namenode.heartbeat.recheck-interval=500
    dfs.client.socket-timeout=3000 dfs.datanode.disk.check.timeout=2s dfs.namenode.safemode.extension=1000
    dfs.namenode.reconstruction.pending.timeout-sec=10 dfs.block.scanner.volume.bytes.per.second=0
    dfs.client.retry.window.base=400";

pub struct Storage {
    servers: Vec<Option<Server>>,
    first_port: u16,
    disk_faults: BTreeMap<PathBuf, &'static str>,
    site: Site,
}

impl Storage {
    /// `settings` are `key=value` words. The NameNode has two folders, and each DataNode two volumes.
    pub fn start(datanodes: usize, settings: &str) -> Self {
        let (site, first_port) = (Site::new(), free_ports());
        let dir = site.cluster_dir().display().to_string();
        let own = format!(
            "fs.defaultFS=hdfs://localhost:{first_port} dfs.namenode.http-address=localhost:{} hadoop.tmp.dir={dir}
            dfs.namenode.name.dir={dir}/0a,{dir}/0b dfs.hosts.exclude={dir}/conf/exclude
            net.topology.table.file.name={dir}/conf/racks",
            first_port + 1
        );
        let mut config = Config::new();
        define_all(&mut config, &[SETTINGS, &own, settings]);
        site.write_local("cluster/conf/core-site.xml", config.to_xml());
        site.write_local("cluster/conf/exclude", "");
        let racks = (1..100).map(|node| format!("{} /rack{}\n", Self::host(node), 2 - node % 2));
        site.write_local("cluster/conf/racks", String::from_iter(racks));
        site.tusk("format").ok();

        let mut storage = Self { servers: Vec::new(), first_port, disk_faults: BTreeMap::new(), site };
        (0..=datanodes).for_each(|server| storage.restart(server));
        storage
    }

    pub fn host(node: usize) -> String {
        format!("127.0.0.{}", node + 1)
    }

    pub fn data_address(&self, node: usize) -> String {
        format!("{}:{}", Self::host(node), self.first_port + 2)
    }

    /// One where nothing listens.
    pub fn closed_port(&self) -> u16 {
        self.first_port + 10
    }

    /// The two folders of a server.
    pub fn dirs(&self, server: usize) -> [PathBuf; 2] {
        ["a", "b"].map(|disk| self.cluster_dir().join(format!("{server}{disk}")))
    }

    pub fn serve_command(&self, server: usize) -> Command {
        let mut command = self.command();
        command.env("TUSK_DISK_FAULTS", self.dir().join("faults"));
        if server == NAMENODE {
            command.args(["serve", "namenode"]);
            return command;
        }
        let [a, b] = self.dirs(server).map(|dir| dir.display().to_string());
        command.args(["serve", "datanode", "-D", &format!("dfs.datanode.data.dir={a},{b}")]);
        for (port, kind) in (self.first_port + 2..).zip(["", "ipc.", "http."]) {
            command.arg(format!("-Ddfs.datanode.{kind}address={}:{port}", Self::host(server)));
        }
        command
    }

    /// Starts a server, after a kill if it is running, and waits until it serves.
    pub fn restart(&mut self, server: usize) {
        self.restart_with(server, &[]);
    }

    pub fn restart_with(&mut self, server: usize, options: &[&str]) {
        self.kill(server);
        self.servers[server] = Some(Server::start(self.serve_command(server).args(options)).expect("it did not start"));
    }

    /// Starts a server if it is not running, without waiting for it.
    pub fn revive(&mut self, server: usize) {
        if self.servers[server].as_mut().is_none_or(|running| running.0.try_wait().unwrap().is_some()) {
            self.servers[server] = Some(Server::spawn(&mut self.serve_command(server)));
        }
    }

    /// `kill -9`.
    pub fn kill(&mut self, server: usize) {
        self.servers.resize_with(self.servers.len().max(server + 1), || None);
        self.servers[server] = None;
    }

    pub fn signal(&mut self, server: usize, signal: Signal) {
        if let Some(Server(process)) = &mut self.servers[server]
            && process.try_wait().unwrap().is_none()
        {
            kill_process(Pid::from_child(process), signal).unwrap();
        }
    }

    /// Gives a folder one of the faults in `src/main.rs`, or mends it.
    pub fn set_disk(&mut self, dir: &Path, fault: Option<&'static str>) {
        self.disk_faults.remove(dir);
        self.disk_faults.extend(fault.map(|fault| (dir.to_owned(), fault)));
        let lines = self.disk_faults.iter().map(|(dir, fault)| format!("{fault} {}\n", dir.display()));
        self.write_local("faults.new", String::from_iter(lines));
        fs::rename(self.dir().join("faults.new"), self.dir().join("faults")).unwrap();
    }

    pub fn call<C: Call>(&self, request: &C) -> tusk_client::Result<C::Reply> {
        let fs = self.fs();
        fs.block_on(fs.as_async().hdfs(&self.path("/"))?.call(request))
    }

    pub fn locations(&self, path: &FsPath) -> LocatedBlocksProto {
        let request = GetBlockLocationsRequestProto { src: path.path().into(), offset: 0, length: 1 << 40 };
        self.call(&request).unwrap().locations.unwrap()
    }

    pub fn blocks(&self, path: &FsPath) -> Vec<LocatedBlockProto> {
        self.locations(path).blocks
    }

    /// The nodes that the NameNode gives for a block, in its order.
    pub fn holders(block: &LocatedBlockProto) -> Vec<usize> {
        let node = |ip: &str| ip.rsplit('.').next().unwrap().parse::<usize>().unwrap() - 1;
        block.locs.iter().map(|location| node(&location.id.ip_addr)).collect()
    }

    /// What is really on the disks: the data files of each block, with their nodes.
    pub fn replica_files(&self) -> BTreeMap<u64, Vec<(usize, PathBuf)>> {
        let mut files: BTreeMap<u64, Vec<_>> = BTreeMap::new();
        let mut pending =
            Vec::from_iter((1..self.servers.len()).flat_map(|node| self.dirs(node).map(|dir| (node, dir))));
        while let Some((node, path)) = pending.pop() {
            let name = path.file_name().unwrap().to_str().unwrap();
            match name.strip_prefix("blk_").map(str::parse) {
                Some(id) => id.into_iter().for_each(|id| files.entry(id).or_default().push((node, path.clone()))),
                None => pending.extend(fs::read_dir(path).into_iter().flatten().flatten().map(|it| (node, it.path()))),
            }
        }
        files
    }

    pub fn replica_file(&self, block: &LocatedBlockProto, node: usize) -> PathBuf {
        self.replica_files().remove(&block.b.block_id).unwrap().into_iter().find(|(it, _)| *it == node).unwrap().1
    }

    pub fn meta_file(&self, block: &LocatedBlockProto, node: usize) -> PathBuf {
        self.replica_file(block, node).with_file_name(format!("{}.meta", tusk_protocol::Block::from(&block.b)))
    }

    /// Whether each block of the file has exactly `replicas` replicas, on both racks if it can, by the NameNode's word
    /// and on the disks of the running nodes, and each holds the right bytes.
    pub fn is_whole(&self, path: &FsPath, content: &[u8], replicas: usize) -> bool {
        let files = self.replica_files();
        let blocks = self.blocks(path);
        let is_whole = |block: &LocatedBlockProto| {
            let expected = content.get(block.offset as usize..(block.offset + block.b.num_bytes()) as usize);
            let stored =
                files.get(&block.b.block_id).into_iter().flatten().filter(|(node, _)| self.servers[*node].is_some());
            let (mut holders, mut on_disk) =
                (Self::holders(block), Vec::from_iter(stored.clone().map(|(node, _)| *node)));
            holders.sort();
            on_disk.sort();
            let spans_racks = replicas == 1 || holders.iter().any(|node| node % 2 != holders[0] % 2);
            (holders.len() == replicas && holders == on_disk && spans_racks)
                && stored.into_iter().all(|(_, file)| fs::read(file).ok().as_deref() == expected)
        };
        blocks.iter().all(is_whole) && blocks.iter().map(|it| it.b.num_bytes()).sum::<u64>() == content.len() as u64
    }

    #[track_caller]
    pub fn wait_until_whole(&self, path: &FsPath, content: &[u8], replicas: usize) {
        wait_until(&format!("{replicas} right replicas of {path}"), || self.is_whole(path, content, replicas));
    }

    /// Inverts one byte of a file. It is no error if the file has just gone.
    pub fn flip(file: &Path, offset: u64) {
        if let Ok(file) = fs::File::options().read(true).write(true).open(file) {
            let mut byte = [0];
            file.read_exact_at(&mut byte, offset).unwrap();
            file.write_all_at(&[!byte[0]], offset).unwrap();
        }
    }
}

impl Deref for Storage {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.site
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.signal(NAMENODE, Signal::CONT);
            eprintln!("{}", self.tusk("fsck / -files -blocks -locations -openforwrite").stdout);
            for (_, data) in self.replica_files().values().flatten() {
                eprintln!("{} has {:?} bytes", data.display(), data.metadata().map(|it| it.len()).ok());
            }
        }
    }
}

//! A whole cluster whose ResourceManager and workers are processes of their own, so that each can be killed.

use std::fs;
use std::ops::Deref;

use rustix::process::Pid;
use tusk_client::{Config, ProcessTree};

use super::cluster::Server;
use super::{Site, define_all, free_ports};

/// Servers go by number. Worker N, a DataNode and a NodeManager with one core, is at 127.0.0.N+1.
pub const RESOURCE_MANAGER: usize = 0;

const SETTINGS: &str = "dfs.blocksize=32k dfs.namenode.fs-limits.min-block-size=0 dfs.heartbeat.interval=100ms
    dfs.client.retry.window.base=400 yarn.nodemanager.resource.cpu-vcores=1 yarn.nodemanager.resource.memory-mb=4096
    yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms=1s yarn.log-aggregation-enable=true";

pub struct Compute {
    servers: Vec<Option<Server>>,
    _namenode: Server,
    first_port: u16,
    site: Site,
}

impl Compute {
    /// `settings` are `key=value` words.
    pub fn start(workers: usize, settings: &str) -> Self {
        let (site, first_port) = (Site::new(), free_ports());
        let mut config = Config::new();
        config.set("fs.defaultFS", format!("hdfs://localhost:{first_port}"));
        config.set("hadoop.tmp.dir", site.cluster_dir().display());
        let manager = ["", "scheduler.", "resource-tracker."].map(|port| format!("yarn.resourcemanager.{port}address"));
        for (port, key) in (first_port + 1..).zip(manager.into_iter().chain(["dfs.namenode.http-address".into()])) {
            config.set(key, format!("localhost:{port}"));
        }
        for (port, kind) in (first_port + 13..).zip(["admin", "webapp"]) {
            config.set(format!("yarn.resourcemanager.{kind}.address"), format!("localhost:{port}"));
        }
        for (port, key) in (first_port + 15..).zip(["address", "webapp.address"]) {
            config.set(format!("mapreduce.jobhistory.{key}"), format!("localhost:{port}"));
        }
        define_all(&mut config, &[SETTINGS, settings]);
        // Each in the file in which Java looks for it.
        fs::create_dir_all(site.conf_dir()).unwrap();
        config.edits_to(&site.conf_dir()).unwrap().iter().for_each(|(file, text)| fs::write(file, text).unwrap());
        site.tusk("format").ok();

        let namenode = Server::start(site.command().args(["serve", "namenode"])).expect("it did not start");
        let servers = (0..=workers).map(|_| None).collect();
        let mut cluster = Self { servers, _namenode: namenode, first_port, site };
        (0..=workers).for_each(|server| cluster.restart(server));
        cluster
    }

    /// `kill -9`.
    pub fn kill(&mut self, server: usize) {
        self.servers[server] = None;
    }

    /// Starts a server, after a kill if it is running, and waits until it serves.
    pub fn restart(&mut self, server: usize) {
        self.kill(server);
        let mut command = self.command();
        if server == RESOURCE_MANAGER {
            command.args(["serve", "resourcemanager"]);
        } else {
            let (host, dir) = (format!("127.0.0.{}", server + 1), self.cluster_dir().join(format!("worker{server}")));
            command.args(["serve", "datanode", "nodemanager", &format!("-Dyarn.nodemanager.hostname={host}")]);
            command.arg(format!("-Dmapreduce.shuffle.port={}", self.first_port + 5));
            for (port, kind) in (self.first_port + 6..).zip(["", "ipc.", "http."]) {
                command.arg(format!("-Ddfs.datanode.{kind}address={host}:{port}"));
            }
            for key in ["dfs.datanode.data.dir", "yarn.nodemanager.local-dirs", "yarn.nodemanager.log-dirs"] {
                command.arg(format!("-D{key}={}", dir.join(key).display()));
            }
        }
        self.servers[server] = Some(Server::start(&mut command).expect("it did not start"));
    }

    /// The processes in this cluster's containers that have `word` among their arguments.
    pub fn processes(&self, word: &str) -> Vec<Pid> {
        let trees = self.servers.iter().flatten().map(|server| ProcessTree::of(Pid::from_child(&server.0)));
        let has_word = |pid: &Pid| {
            let arguments = fs::read_to_string(format!("/proc/{}/cmdline", pid.as_raw_pid())).unwrap_or_default();
            arguments.split('\0').any(|argument| argument == word)
        };
        trees.flat_map(|tree| tree.descendants().to_vec()).filter(has_word).collect()
    }
}

impl Deref for Compute {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.site
    }
}

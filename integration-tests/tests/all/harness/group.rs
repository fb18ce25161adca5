//! A group of NameNodes and its DataNodes, each in a process of its own, on loopback addresses or on a [`Network`].

use std::fs;
use std::ops::{Deref, Range};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tokio::runtime::{Builder, Runtime};
use tusk_client::blocking::FileSystem;
use tusk_config::{Config, HostPort, account_name};
use tusk_protocol::net::within;
use tusk_protocol::proto::tusk::{GroupStatus, GroupStatusRequest};
use tusk_protocol::protocols;
use tusk_protocol::rpc::{Client, Identity};

use super::cluster::Server;
use super::{Network, Outcome, Site, define_all, free_ports, wait_for};

/// Servers go by number. NameNode N is called `nnN`, and number 3 is a spare.
pub const MEMBERS: [usize; 3] = [0, 1, 2];
/// The odd ones are in `/rack1`.
pub const WORKERS: Range<usize> = 4..8;

const SETTINGS: &str = "dfs.blocksize=64k dfs.namenode.fs-limits.min-block-size=0 dfs.heartbeat.interval=200ms
    dfs.namenode.safemode.extension=1000 dfs.client.socket-timeout=5000 dfs.block.scanner.volume.bytes.per.second=0
    dfs.namenode.reconstruction.pending.timeout-sec=10 dfs.client.retry.window.base=400";

pub struct Group {
    servers: [Option<Server>; WORKERS.end],
    pub runtime: Runtime,
    pub network: Option<Network>,
    first_port: u16,
    settings: String,
    site: Site,
}

impl Group {
    /// Three members, of which number 0 leads. `settings` are `key=value` words.
    pub fn start(network: Option<Network>, settings: &str) -> Self {
        let mut group = Self::start_with(network, settings, &MEMBERS);
        group.settled();
        WORKERS.for_each(|worker| group.restart(worker));
        group
    }

    /// Formats the first member, and starts the members only.
    pub fn start_with(network: Option<Network>, settings: &str, members: &[usize]) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let (servers, first_port, settings, site) = (Default::default(), free_ports(), settings.into(), Site::new());
        let mut group = Self { servers, runtime, network, first_port, settings, site };
        group.configure(members);
        group.on(members[0], "format").ok();
        members.iter().for_each(|&member| group.restart(member));
        group
    }

    /// Writes the settings that servers get when they next start. One member makes no nameservice.
    pub fn configure(&self, members: &[usize]) {
        let dir = self.cluster_dir().display().to_string();
        let mut own = format!("hadoop.tmp.dir={dir} net.topology.table.file.name={dir}/conf/racks ");
        if let &[lone] = members {
            own += &format!(
                "fs.defaultFS=hdfs://{} dfs.namenode.http-address={}",
                self.rpc_address(lone),
                self.http_address(lone)
            );
        } else {
            let names = Vec::from_iter(members.iter().map(|member| format!("nn{member}"))).join(",");
            let provider = "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider";
            own += &format!("fs.defaultFS=hdfs://ns dfs.nameservices=ns dfs.ha.namenodes.ns={names} ");
            own += &format!("dfs.client.failover.proxy.provider.ns={provider} ");
            for &member in members {
                own += &format!("dfs.namenode.rpc-address.ns.nn{member}={} ", self.rpc_address(member));
                own += &format!("dfs.namenode.http-address.ns.nn{member}={} ", self.http_address(member));
            }
        }
        let mut config = Config::new();
        config.extend(self.network.as_ref().map(|_| ("tusk.trusted.networks", "10.0.0.0/24")));
        define_all(&mut config, &[SETTINGS, &own, &self.settings]);
        self.write_local("cluster/conf/core-site.xml", config.to_xml());
        let racks = WORKERS.map(|worker| format!("{} /rack{}\n", self.host(worker), 2 - worker % 2));
        self.write_local("cluster/conf/racks", String::from_iter(racks));
    }

    pub fn host(&self, server: usize) -> String {
        if self.network.is_some() { Network::address(server) } else { format!("127.0.0.{}", server + 2) }
    }

    pub fn rpc_address(&self, member: usize) -> HostPort {
        HostPort::new(self.host(member), self.first_port)
    }

    pub fn http_address(&self, member: usize) -> HostPort {
        HostPort::new(self.host(member), self.first_port + 1)
    }

    pub fn data_dir(&self, server: usize) -> PathBuf {
        self.cluster_dir().join(server.to_string())
    }

    /// `tusk` with the words of `line`, on a server's machine and with its own settings.
    pub fn command_on(&self, server: usize, line: &str) -> Command {
        let (mut command, dir) = (self.command(), self.data_dir(server).display().to_string());
        command.args(line.split_whitespace());
        if WORKERS.contains(&server) {
            command.arg(format!("-Ddfs.datanode.data.dir={dir}"));
            for (port, kind) in (self.first_port + 2..).zip(["", "ipc.", "http."]) {
                command.arg(format!("-Ddfs.datanode.{kind}address={}:{port}", self.host(server)));
            }
        } else {
            command.args([format!("-Ddfs.ha.namenode.id=nn{server}"), format!("-Ddfs.namenode.name.dir={dir}")]);
        }
        self.network.iter().for_each(|network| network.place(server, &mut command));
        command
    }

    pub fn on(&self, server: usize, line: &str) -> Outcome {
        Outcome::of(&mut self.command_on(server, line))
    }

    fn serve_command(&self, server: usize) -> Command {
        self.command_on(server, if WORKERS.contains(&server) { "serve datanode" } else { "serve namenode" })
    }

    /// Starts a server, after a kill if it is running, and waits until it serves.
    pub fn restart(&mut self, server: usize) {
        self.kill(server);
        self.servers[server] = Some(Server::start(&mut self.serve_command(server)).expect("it did not start"));
    }

    /// Starts a server that was killed, without waiting for it.
    pub fn revive(&mut self, server: usize) {
        match &mut self.servers[server] {
            Some(Server(process)) => assert_eq!(process.try_wait().unwrap(), None, "{server} has stopped by itself"),
            None => self.servers[server] = Some(Server::spawn(&mut self.serve_command(server))),
        }
    }

    /// `kill -9`.
    pub fn kill(&mut self, server: usize) {
        self.servers[server] = None;
    }

    /// Stops a server as an operator would.
    pub fn stop(&mut self, server: usize) {
        self.signal(server, Signal::TERM);
        assert!(self.servers[server].take().unwrap().0.wait().unwrap().success());
    }

    pub fn wipe(&mut self, server: usize) {
        self.kill(server);
        fs::remove_dir_all(self.data_dir(server)).unwrap();
    }

    pub fn signal(&self, server: usize, signal: Signal) {
        kill_process(Pid::from_child(&self.servers[server].as_ref().unwrap().0), signal).unwrap();
    }

    /// A client whose connections all come from this thread's machine.
    pub fn fs(&self) -> FileSystem {
        FileSystem::on_runtime(tusk_client::FileSystem::new(&self.config()).unwrap(), self.runtime.handle().clone())
    }

    pub fn client_of(&self, member: usize, protocol: &'static str) -> Client {
        Client::new(self.rpc_address(member), protocol, Identity::User(account_name()))
    }

    pub fn status(&self, member: usize, with_digest: bool) -> Option<GroupStatus> {
        let client = self.client_of(member, protocols::GROUP);
        let call = async { Ok(client.call(&GroupStatusRequest { with_digest }).await.ok()) };
        self.runtime.block_on(async { within(Duration::from_secs(2), call).await.ok()? })
    }

    /// Whether any DataNode's disk has one.
    pub fn has_replica(&self, block_id: u64) -> bool {
        let mut find = Command::new("find");
        !Outcome::of(find.arg(self.cluster_dir()).args(["-name", &format!("blk_{block_id}")])).stdout.is_empty()
    }

    fn running_members(&self) -> Vec<usize> {
        (0..WORKERS.start).filter(|&member| self.servers[member].is_some()).collect()
    }

    /// Waits until one of these is active, and returns it with its term.
    #[track_caller]
    pub fn leader_among(&self, members: &[usize]) -> (usize, u64) {
        let active = |&member: &usize| self.status(member, false).filter(|it| it.is_active).map(|it| (member, it.term));
        wait_for("a leader", || members.iter().find_map(active))
    }

    /// Waits until each running member has its vote and is out of safe mode, and returns the leader with its term.
    #[track_caller]
    pub fn settled(&self) -> (usize, u64) {
        let members = self.running_members();
        let is_fit = |&member: &usize| self.status(member, false).is_some_and(|it| it.votes && !it.is_in_safe_mode);
        wait_for("every member to be fit to lead", || members.iter().all(is_fit).then_some(()));
        self.leader_among(&members)
    }

    /// Waits until the running members have applied the same entries, and asserts that they came to the same state.
    #[track_caller]
    pub fn assert_agreement(&self) {
        let statuses = wait_for("every member to catch up", || {
            let all: Vec<_> = self.running_members().iter().map(|&it| self.status(it, true)).collect::<Option<_>>()?;
            let is_level = all.iter().all(|status| status.applied_index == all[0].applied_index);
            (is_level && all.iter().any(|status| status.is_active)).then_some(all)
        });
        assert!(statuses.iter().all(|it| it.digest.is_some() && it.digest == statuses[0].digest), "{statuses:#?}");
    }
}

impl Deref for Group {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.site
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.tusk("haadmin").stdout);
        }
    }
}

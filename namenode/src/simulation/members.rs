//! The NameNodes. Each has a runtime with one thread, which a pause blocks and a kill drops.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use tusk_config::Config;
use tusk_daemon::{CancellationToken, Disk, Ready, Secret};
use tusk_protocol::proto::tusk::{GroupStatus, GroupStatusRequest};

use super::network::{Network, Port};
use super::{LEASE, MEMBERS};
use crate::journal::Link;
use crate::{server, service};

pub struct Members {
    running: [Option<Running>; 3],
    network: Arc<Network>,
    dir: TempDir,
}

struct Running {
    runtime: Runtime,
    task: JoinHandle<()>,
    killed: CancellationToken,
}

impl Members {
    pub fn start(network: &Arc<Network>) -> Self {
        // In memory, since a real sync may take longer than these short leases.
        let dir = TempDir::new_in("/dev/shm").unwrap();
        let mut members = Self { running: Default::default(), network: network.clone(), dir };
        crate::format(&members.config(0), &Disk::default()).unwrap();
        MEMBERS.into_iter().for_each(|member| members.revive(member));
        members
    }

    fn config(&self, member: usize) -> Config {
        let settings = format!(
            "fs.defaultFS=hdfs://sim dfs.ha.namenodes.sim=0,1,2 dfs.ha.namenode.id={member} hadoop.tmp.dir={0}
            dfs.namenode.name.dir={0}/{member} tusk.namenode.election.timeout={1} dfs.namenode.checkpoint.txns=200
            dfs.heartbeat.interval=50ms dfs.namenode.safemode.extension=100 dfs.namenode.rpc-address.sim.0=sim:10
            dfs.namenode.rpc-address.sim.1=sim:11 dfs.namenode.rpc-address.sim.2=sim:12",
            self.dir.path().display(),
            LEASE.as_millis()
        );
        settings.split_whitespace().map(|setting| setting.split_once('=').unwrap()).collect()
    }

    pub fn revive(&mut self, member: usize) {
        if self.running[member].is_some() {
            return;
        }
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_time().build().unwrap();
        let (config, network, killed) = (self.config(member), self.network.clone(), CancellationToken::new());
        let task = runtime.spawn(run(config, network, member, killed.clone()));
        self.running[member] = Some(Running { runtime, task, killed });
    }

    pub fn kill(&mut self, member: usize) {
        self.network.listening.lock()[member] = None;
        if let Some(Running { runtime, task, killed }) = self.running[member].take() {
            killed.cancel();
            runtime.block_on(task).unwrap();
        }
    }

    pub fn wipe(&self, member: usize) {
        fs::remove_dir_all(self.dir.path().join(member.to_string())).unwrap();
    }

    pub fn pause(&self, member: usize, time: Duration) {
        self.running[member].as_ref().unwrap().runtime.spawn(async move { std::thread::sleep(time) });
    }

    /// Of those that serve, whatever links are cut.
    pub fn statuses(&self, with_digest: bool) -> impl Iterator<Item = (usize, GroupStatus)> {
        MEMBERS.into_iter().filter_map(move |member| {
            let running = self.running[member].as_ref()?;
            assert!(!running.task.is_finished(), "member {member} has stopped by itself");
            let (service, _) = self.network.listening.lock()[member].clone()?;
            let request = GroupStatusRequest { with_digest };
            Some((member, running.runtime.block_on(service.call(self.network.caller(), &request)).unwrap()))
        })
    }
}

async fn run(config: Config, network: Arc<Network>, member: usize, killed: CancellationToken) {
    let (disk, link) = (Disk::default(), Arc::new(Port(network.clone(), member)) as Arc<dyn Link>);
    let Some(core) = server::open(&config, &disk, || Ok(link), &killed).boxed().await.unwrap() else { return };
    let service = service::routes(core.clone(), &Secret::load(&config).unwrap()).build();
    network.listening.lock()[member] = Some((service, tokio::runtime::Handle::current()));
    killed
        .run_until_cancelled(server::work(&core, &Ready::default(), &CancellationToken::new()).boxed())
        .await
        .transpose()
        .unwrap();
    network.listening.lock()[member] = None;
    core.journal.stop().await.unwrap();
}

impl Drop for Members {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            MEMBERS.into_iter().for_each(|member| self.kill(member));
        }
    }
}

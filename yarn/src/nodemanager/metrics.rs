//! What monitors are told of a NodeManager.

use std::sync::atomic::Ordering::Relaxed;

use tusk_daemon::monitor::{Monitored, Report};
use tusk_protocol::yarn::{Resource, exit_status};

use super::Node;

const BEAN: &[&str] = &["NodeManagerMetrics"];

/// How containers have ended since the start.
#[derive(Clone, Copy, Default)]
pub struct Endings {
    completed: u64,
    failed: u64,
    killed: u64,
}

impl Endings {
    pub fn count(&mut self, status: i32) {
        *match status {
            exit_status::SUCCESS => &mut self.completed,
            exit_status::ABORTED | exit_status::STOPPED_BY_MASTER | exit_status::STOPPED_BY_RESOURCE_MANAGER => {
                &mut self.killed
            }
            _ => &mut self.failed,
        } += 1;
    }
}

impl Monitored for Node {
    const SERVICE: &str = "NodeManager";

    fn report(&self, report: &mut Report) {
        let (status, Endings { completed, failed, killed }) = {
            let table = self.table.lock();
            (table.status(&self.id), table.endings)
        };
        let (capacity, running, mut held) = (self.settings.capacity, status.running.len() as u64, Resource::default());
        status.running.iter().for_each(|container| held += container.size);
        let containers = report.gauge("containers", running, "Containers that are starting or running");
        containers.jmx(BEAN, "ContainersRunning").jmx(BEAN, "AllocatedContainers");
        for (name, count, help, attribute) in [
            ("containers_started", running + completed + failed + killed, "All containers", "ContainersLaunched"),
            ("containers_completed", completed, "Those that exited with 0", "ContainersCompleted"),
            ("containers_failed", failed, "Those that failed by themselves", "ContainersFailed"),
            ("containers_killed", killed, "Those that were stopped", "ContainersKilled"),
        ] {
            report.counter(name, count, help).jmx(BEAN, attribute);
        }
        report.gauge("capacity_megabytes", capacity.memory_mb, "The memory that it offers");
        report.gauge("capacity_cores", capacity.vcores, "The cores that it offers");
        report.gauge("held_megabytes", held.memory_mb, "Its containers' memory");
        report.gauge("held_cores", held.vcores, "Its containers' cores").jmx(BEAN, "AllocatedVCores");
        report.fact(held.memory_mb.div_ceil(1024)).jmx(BEAN, "AllocatedGB");
        report.fact((capacity - held).memory_mb / 1024).jmx(BEAN, "AvailableGB");
        report.fact((capacity - held).vcores).jmx(BEAN, "AvailableVCores");
    }

    async fn hindrance(&self) -> Option<String> {
        (!self.is_in_touch.load(Relaxed)).then(|| "Out of touch with the ResourceManager.".into())
    }
}

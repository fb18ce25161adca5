//! What monitors are told of the ResourceManager.

use tusk_daemon::monitor::{Monitored, Report};

use crate::resourcemanager::Shared;
use crate::resourcemanager::overview::{ClusterView, QueueView};

const CLUSTER: &str = "ClusterMetrics";
const ROOT: &str = "QueueMetrics,q0=root";

impl Monitored for Shared {
    const SERVICE: &str = "ResourceManager";

    fn report(&self, report: &mut Report) {
        let cluster @ ClusterView { capacity, tally, root, .. } = &self.cluster();
        for (state, count, attribute) in
            [("live", cluster.live_nodes, "NumActiveNMs"), ("lost", cluster.lost_nodes, "NumLostNMs")]
        {
            report.labelled("state", state, |report| {
                _ = report.gauge("nodes", count, "NodeManagers").jmx(&[CLUSTER], attribute)
            });
        }
        report
            .gauge("capacity_megabytes", capacity.memory_mb, "The live nodes' memory")
            .jmx(&[CLUSTER], "CapabilityMB");
        report
            .gauge("capacity_cores", capacity.vcores, "The live nodes' cores")
            .jmx(&[CLUSTER], "CapabilityVirtualCores");
        let free = *capacity - root.load.held;
        report.fact(free.memory_mb).jmx(&[ROOT], "AvailableMB");
        report.fact(free.vcores).jmx(&[ROOT], "AvailableVCores");
        for (name, count, help, attribute) in [
            ("applications_submitted", tally.submitted, "Applications that were accepted", "AppsSubmitted"),
            ("applications_completed", tally.completed, "Those whose master finished in good order", "AppsCompleted"),
            ("applications_failed", tally.failed, "Those whose masters failed", "AppsFailed"),
            ("applications_killed", tally.killed, "Those that were killed", "AppsKilled"),
            (
                "containers_preempted",
                tally.preempted_containers,
                "Containers taken back",
                "AggregateContainersPreempted",
            ),
        ] {
            report.counter(name, count, help).jmx(&[ROOT], attribute);
        }
        for queue in root.flatten() {
            report.labelled("queue", &queue.path, |report| report_queue(report, cluster, queue));
        }
    }
}

fn report_queue(report: &mut Report, cluster: &ClusterView, queue @ QueueView { load, .. }: &QueueView) {
    let levels = queue.path.split('.').enumerate().map(|(depth, name)| format!(",q{depth}={name}"));
    let (bean, megabytes) = (format!("QueueMetrics{}", String::from_iter(levels)), |part| cluster.part(part).memory_mb);
    let figures = [
        ("queue_held_megabytes", load.held.memory_mb, "Its containers' memory", "AllocatedMB"),
        ("queue_held_cores", load.held.vcores, "Its containers' cores", "AllocatedVCores"),
        ("queue_containers", load.containers, "Its containers", "AllocatedContainers"),
        ("queue_wanted_megabytes", load.wanted.memory_mb, "The memory that it waits for", "PendingMB"),
        ("queue_wanted_cores", load.wanted.vcores, "The cores that it waits for", "PendingVCores"),
        ("queue_wanted_containers", load.wanted_containers, "The containers that it waits for", "PendingContainers"),
        ("queue_guaranteed_megabytes", megabytes(queue.guaranteed), "Its share when all are busy", "GuaranteedMB"),
        ("queue_maximum_megabytes", megabytes(queue.maximum), "The most that it may hold", "MaxCapacityMB"),
        ("queue_running_applications", queue.running_applications as u64, "Those with a master", "AppsRunning"),
        ("queue_pending_applications", queue.pending_applications as u64, "Those without one yet", "AppsPending"),
    ];
    for (name, value, help, attribute) in figures {
        report.gauge(name, value, help).jmx(&[&bean], attribute);
    }
    report.fact(&*queue.path).jmx(&[&bean], "tag.Queue");
}

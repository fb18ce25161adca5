//! What monitors are told of a DataNode.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::{Map, Value, json};
use tusk_daemon::monitor::{Monitored, Report};
use tusk_protocol::proto::tusk::Usage;
use tusk_protocol::{BUILD, HADOOP_VERSION};

use crate::namenodes::NameNodes;
use crate::node::Node;
use crate::store::Volume;

const INFO: &str = "DataNodeInfo";
const DATASET: &str = "FSDatasetState";

pub struct Watched {
    pub node: Arc<Node>,
    pub namenodes: NameNodes,
}

impl Monitored for Watched {
    const SERVICE: &str = "DataNode";

    fn report(&self, report: &mut Report) {
        let (Node { id, store, counters, .. }, usage) = (&*self.node, self.node.usage());
        report.gauge("capacity_bytes", usage.capacity_bytes, "The size of its disks").jmx(&[DATASET], "Capacity");
        report.gauge("used_bytes", usage.used_bytes, "What replicas take of them").jmx(&[DATASET], "DfsUsed");
        report.gauge("remaining_bytes", usage.remaining_bytes, "What is free on them").jmx(&[DATASET], "Remaining");
        report.gauge("failed_volumes", usage.failed_volumes, "Volumes out of use").jmx(&[DATASET], "NumFailedVolumes");
        report.gauge("transfers", usage.transfers, "Open connections and copies").jmx(&[INFO], "XceiverCount");
        report.gauge("namenodes", self.namenodes.sessions(), "The NameNodes that it reports to");

        let activity = format!("DataNodeActivity-{}-{}", id.host_name, id.xfer_port);
        for (name, bytes, help, attribute) in [
            ("read_bytes", &counters.bytes_read, "Sent to readers", "BytesRead"),
            ("remote_read_bytes", &counters.remote_bytes_read, "Sent to readers elsewhere", "RemoteBytesRead"),
            ("written_bytes", &counters.bytes_written, "Received for replicas", "BytesWritten"),
        ] {
            report.counter(name, bytes.load(Relaxed), help).jmx(&[&activity], attribute);
        }
        report
            .latency("read_seconds", &counters.reads, "The whole of one read of a block")
            .jmx(&[&activity], "ReadBlockOp");
        report.latency("write_seconds", &counters.writes, "The whole of one write").jmx(&[&activity], "WriteBlockOp");

        report.fact(format!("{HADOOP_VERSION}, tusk {BUILD}")).jmx(&[INFO], "Version");
        report.fact(HADOOP_VERSION).jmx(&[INFO], "SoftwareVersion");
        report.fact(&*store.identity().filesystem_id).jmx(&[INFO], "ClusterId");
        report.fact(&*id.host_name).jmx(&[INFO], "DatanodeHostname");
        report.fact(id.xfer_port).jmx(&[INFO], "DataPort");
        report.fact(id.ipc_port.to_string()).jmx(&[INFO], "RpcPort");
        report.fact(id.info_port.to_string()).jmx(&[INFO], "HttpPort");
        let (up, failed): (Vec<_>, Vec<_>) = store.volumes().iter().map(|it| &**it).partition(|volume| volume.is_up());
        // Hadoop gives JSON inside a string.
        report.fact(Value::from(Map::from_iter(up.into_iter().map(describe))).to_string()).jmx(&[INFO], "VolumeInfo");
        report
            .fact(Vec::from_iter(failed.into_iter().map(|it| describe(it).0)))
            .jmx(&[DATASET], "FailedStorageLocations");
    }

    async fn hindrance(&self) -> Option<String> {
        if !self.node.store.volumes().iter().any(|volume| volume.is_up()) {
            return Some("Every volume has failed.".into());
        }
        (self.namenodes.sessions() == 0).then(|| "Out of touch with the NameNode.".into())
    }
}

fn describe(volume: &Volume) -> (String, Value) {
    let mut usage = Usage::default();
    volume.add_usage(&mut usage);
    let details = json!({"usedSpace": usage.used_bytes, "freeSpace": usage.remaining_bytes, "storageType": "DISK"});
    (volume.dir().display().to_string(), details)
}

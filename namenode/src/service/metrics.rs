//! What monitors are told of the NameNode.

use std::time::Instant;

use serde_json::{Map, Value, json};
use tusk_daemon::monitor::{Monitored, Report};
use tusk_daemon::now_millis;
use tusk_protocol::{BUILD, HADOOP_VERSION};

use super::Core;
use super::admin::fs_stats;
use crate::blocks::{Duty, Liveness, Node};
use crate::state::State;

const FS: &str = "FSNamesystem";
const STATE: &str = "FSNamesystemState";
const INFO: &str = "NameNodeInfo";
const STATUS: &str = "NameNodeStatus";

impl Monitored for Core {
    const SERVICE: &str = "NameNode";

    fn report(&self, report: &mut Report) {
        self.report_office(report);
        self.report_storage(report);
        let (hosts, state) = (self.hosts.read(), self.shared.read());
        report_namespace(report, &state);
        report_nodes(report, &Vec::from_iter(state.blocks.nodes().iter().filter(|node| hosts.admits(&node.contact))));
    }

    /// A standby is ready while it follows a leader.
    async fn hindrance(&self) -> Option<String> {
        if !self.is_active() && !self.journal.is_led_by_another().await {
            return Some("No NameNode leads.".into());
        }
        safe_mode(&self.shared.read()).map(|why| format!("In safe mode. {why}"))
    }
}

impl Core {
    fn report_office(&self, report: &mut Report) {
        let (is_active, (unsaved, image_age)) = (self.is_active(), self.journal.unsaved());
        report.gauge("active", u8::from(is_active), "1 if this NameNode leads");
        report.fact(if is_active { "active" } else { "standby" }).jmx(&[STATUS], "State").jmx(&[FS], "tag.HAState");
        report.fact("NameNode").jmx(&[STATUS], "NNRole");
        report.fact(false).jmx(&[STATUS], "SecurityEnabled");
        report.fact(self.config.namenode_address().ok().map(|it| it.to_string())).jmx(&[STATUS], "HostAndPort");
        report.fact(format!("{HADOOP_VERSION}, tusk {BUILD}")).jmx(&[INFO], "Version");
        report.fact(HADOOP_VERSION).jmx(&[INFO], "SoftwareVersion");
        report.fact(&*self.identity.filesystem_id).jmx(&[INFO], "ClusterId");
        report.fact(&*self.identity.block_pool_id).jmx(&[INFO], "BlockPoolId");

        let applied = self.journal.applied().index();
        report.counter("edits", applied, "The log's entries that are applied").jmx(&[FS], "LastWrittenTransactionId");
        report
            .gauge("unsaved_edits", unsaved, "Edits since the newest image")
            .jmx(&[FS], "TransactionsSinceLastCheckpoint");
        report.gauge("image_age_seconds", image_age.as_secs(), "The time since an image was written or loaded");
        report.fact(now_millis() - image_age.as_millis() as u64).jmx(&[FS], "LastCheckpointTime");
        report.counter("audit_lines_lost", self.audit.lost_lines(), "Lines that the audit log's disk did not take");
    }

    fn report_storage(&self, report: &mut Report) {
        let stats = fs_stats(self);
        let bytes = [
            ("capacity_bytes", stats.capacity, "The size of the serving DataNodes' disks", "CapacityTotal", "Total"),
            ("used_bytes", stats.used, "What replicas take of them", "CapacityUsed", "Used"),
            ("remaining_bytes", stats.remaining, "What is free on them", "CapacityRemaining", "Free"),
        ];
        for (name, value, help, attribute, in_info) in bytes {
            report.gauge(name, value, help).jmx(&[FS, STATE], attribute).jmx(&[INFO], in_info);
        }
        let others = stats.capacity.saturating_sub(stats.used + stats.remaining);
        report.fact(others).jmx(&[FS], "CapacityUsedNonDFS").jmx(&[INFO], "NonDfsUsedSpace");
        for (part, attribute) in [(stats.used, "PercentUsed"), (stats.remaining, "PercentRemaining")] {
            report.fact(100.0 * part as f64 / stats.capacity.max(1) as f64).jmx(&[INFO], attribute);
        }
        let missing = report.gauge("missing_blocks", stats.missing_blocks, "Blocks with no good replica");
        missing.jmx(&[FS], "MissingBlocks").jmx(&[INFO], "NumberOfMissingBlocks");
        report.fact(stats.missing_repl_one_blocks()).jmx(&[FS], "MissingReplOneBlocks");
        let short =
            report.gauge("under_replicated_blocks", stats.under_replicated, "Blocks short of replicas or racks");
        short.jmx(&[FS, STATE], "UnderReplicatedBlocks").jmx(&[FS, STATE], "LowRedundancyBlocks");
        report
            .gauge("corrupt_blocks", stats.corrupt_blocks, "Blocks with a corrupt replica")
            .jmx(&[FS], "CorruptBlocks");
        let doomed = report.gauge("pending_deletions", stats.pending_deletion_blocks(), "Replicas yet to be deleted");
        doomed.jmx(&[FS, STATE], "PendingDeletionBlocks");
    }
}

fn safe_mode(state: &State) -> Option<String> {
    state.is_in_safe_mode().then(|| state.safe_mode.explain(&state.blocks, Instant::now()))
}

fn report_namespace(report: &mut Report, state: &State) {
    let (tree, why) = (state.namespace.tree(), safe_mode(state));
    report.gauge("inodes", tree.root().summary().names(), "Files and folders").jmx(&[FS, STATE], "FilesTotal");
    let blocks = report.gauge("blocks", state.blocks.complete_count(), "Blocks that are not being written");
    blocks.jmx(&[FS, STATE], "BlocksTotal").jmx(&[INFO], "TotalBlocks");
    let open = report.gauge("open_files", tree.open_files().count(), "Files that are being written");
    open.jmx(&[FS], "NumFilesUnderConstruction");
    report.gauge("safe_mode", u8::from(why.is_some()), "1 in safe mode");
    report.fact(if why.is_some() { "safeMode" } else { "Operational" }).jmx(&[STATE], "FSState");
    report.fact(why.map(|why| format!("Safe mode is ON. {why}")).unwrap_or_default()).jmx(&[INFO], "Safemode");
}

fn report_nodes(report: &mut Report, nodes: &[&Node]) {
    type Test = fn(&Node) -> bool;
    let kinds: [(&str, Test, &str, Option<&str>); 6] = [
        ("live", Node::is_live, "NumLiveDataNodes", Some("LiveNodes")),
        ("dead", |node| !node.is_live(), "NumDeadDataNodes", Some("DeadNodes")),
        ("stale", |node| node.liveness == Liveness::Stale, "NumStaleDataNodes", None),
        (
            "decommissioning",
            |node| node.duty == Duty::Decommissioning,
            "NumDecommissioningDataNodes",
            Some("DecomNodes"),
        ),
        (
            "decommissioned_live",
            |node| node.duty == Duty::Decommissioned && node.is_live(),
            "NumDecomLiveDataNodes",
            None,
        ),
        (
            "decommissioned_dead",
            |node| node.duty == Duty::Decommissioned && !node.is_live(),
            "NumDecomDeadDataNodes",
            None,
        ),
    ];
    for (kind, is_of_kind, count, list) in kinds {
        let chosen = || nodes.iter().copied().filter(|node| is_of_kind(node));
        report.labelled("state", kind, |report| {
            report
                .gauge("datanodes", chosen().count(), "DataNodes, which may be in several states")
                .jmx(&[FS, STATE], count);
        });
        if let Some(attribute) = list {
            // Hadoop gives JSON inside a string.
            report.fact(Value::from(Map::from_iter(chosen().map(describe))).to_string()).jmx(&[INFO], attribute);
        }
    }
    let transfers: u32 = nodes.iter().filter(|node| node.is_live()).map(|node| node.usage.transfers).sum();
    report.gauge("transfers", transfers, "Reads and writes on all DataNodes").jmx(&[FS, STATE], "TotalLoad");
}

fn describe(Node { contact, usage, duty, rack, last_heard, replica_count, .. }: &Node) -> (String, Value) {
    let details = json!({
        "xferaddr": contact.transfer_address.to_string(),
        "infoAddr": std::net::SocketAddr::new(contact.transfer_address.ip(), contact.http_port).to_string(),
        "uuid": contact.uuid,
        "location": &**rack,
        "lastContact": last_heard.elapsed().as_secs(),
        "adminState": match duty {
            Duty::InService => "In Service",
            Duty::Decommissioning => "Decommission In Progress",
            Duty::Decommissioned => "Decommissioned",
        },
        "decommissioned": *duty == Duty::Decommissioned,
        "capacity": usage.capacity_bytes,
        "used": usage.used_bytes,
        "usedSpace": usage.used_bytes,
        "remaining": usage.remaining_bytes,
        "numBlocks": replica_count,
    });
    (format!("{}:{}", contact.host_name, contact.transfer_address.port()), details)
}

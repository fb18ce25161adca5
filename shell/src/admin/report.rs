//! The text of `dfsadmin -report`. Monitoring scripts parse it, so the labels are Hadoop's.

use std::fmt::Write;

use anyhow::Result;
use tusk_protocol::proto::hdfs::datanode_info_proto::AdminState;
use tusk_protocol::proto::hdfs::*;

use super::Admin;
use crate::options::Args;
use crate::text::{exact_size, local_time, percent};

pub const FLAGS: [&str; 5] = ["live", "dead", "decommissioning", "enteringmaintenance", "inmaintenance"];
const SECTIONS: [(&str, DatanodeReportTypeProto); 5] = [
    ("Live", DatanodeReportTypeProto::Live),
    ("Dead", DatanodeReportTypeProto::Dead),
    ("Decommissioning", DatanodeReportTypeProto::Decommissioning),
    ("Entering maintenance", DatanodeReportTypeProto::EnteringMaintenance),
    ("In maintenance", DatanodeReportTypeProto::InMaintenance),
];

pub fn text(admin: &Admin, args: &Args) -> Result<String> {
    let mut text = summary(admin)?;
    let wants_all = !FLAGS.iter().any(|flag| args.has(flag));
    for (flag, (title, kind)) in FLAGS.into_iter().zip(SECTIONS).filter(|(flag, _)| wants_all || args.has(flag)) {
        let nodes = admin.datanodes(kind)?;
        if !nodes.is_empty() || args.has(flag) {
            writeln!(text, "{title} datanodes ({}):\n", nodes.len())?;
        }
        text.extend(nodes.iter().map(datanode));
    }
    Ok(text)
}

fn summary(admin: &Admin) -> Result<String> {
    let GetFsStatsResponseProto { capacity, used, remaining, .. } = admin.call(GetFsStatusRequestProto {})?;
    let blocks = admin.call(GetFsReplicatedBlockStatsRequestProto {})?;
    let groups = admin.call(GetFsEcBlockGroupStatsRequestProto {})?;
    let safe_mode = match (admin.is_in_safe_mode()?, blocks.blocks_in_future) {
        (false, _) => String::new(),
        (true, 0) => "Safe mode is ON\n".into(),
        (true, bytes) => format!(
            "Safe mode is ON\n\nWARNING: DataNodes hold {bytes} bytes in blocks that this NameNode has no record of.\n\
             Start it on its newest metadata, or give those blocks up with '-safemode forceExit'.\n\n"
        ),
    };
    Ok(format!(
        "{safe_mode}\
Configured Capacity: {}
Present Capacity: {}
DFS Remaining: {}
DFS Used: {}
DFS Used%: {}
Replicated Blocks:
\tUnder replicated blocks: {}
\tBlocks with corrupt replicas: {}
\tMissing blocks: {}
\tMissing blocks (with replication factor 1): {}
\tLow redundancy blocks with highest priority to recover: {}
\tPending deletion blocks: {}
Erasure Coded Block Groups: \n\tLow redundancy block groups: {}
\tBlock groups with corrupt internal blocks: {}
\tMissing block groups: {}
\tLow redundancy blocks with highest priority to recover: {}
\tPending deletion blocks: {}

-------------------------------------------------
",
        exact_size(capacity),
        exact_size(used + remaining),
        exact_size(remaining),
        exact_size(used),
        percent(used, used + remaining, 0.0),
        blocks.low_redundancy,
        blocks.corrupt_blocks,
        blocks.missing_blocks,
        blocks.missing_repl_one_blocks,
        blocks.highest_prio_low_redundancy_blocks(),
        blocks.pending_deletion_blocks,
        groups.low_redundancy,
        groups.corrupt_blocks,
        groups.missing_blocks,
        groups.highest_prio_low_redundancy_blocks(),
        groups.pending_deletion_blocks,
    ))
}

fn datanode(node: &DatanodeInfoProto) -> String {
    let time = |millis| if millis == 0 { "Never".into() } else { local_time(millis, "%a %b %d %H:%M:%S %Z %Y") };
    let (cache, cached) = (node.cache_capacity(), node.cache_used());
    let fields = [
        ("Name", name(node)),
        ("Hostname", node.id.host_name.clone()),
        ("Rack", node.location().to_owned()),
        ("Decommission Status ", state_names(node)[0].to_owned()),
        ("Configured Capacity", exact_size(node.capacity())),
        ("DFS Used", exact_size(node.dfs_used())),
        ("Non DFS Used", exact_size(node.non_dfs_used())),
        ("DFS Remaining", exact_size(node.remaining())),
        ("DFS Used%", percent(node.dfs_used(), node.capacity(), 100.0)),
        ("DFS Remaining%", percent(node.remaining(), node.capacity(), 0.0)),
        ("Configured Cache Capacity", exact_size(cache)),
        ("Cache Used", exact_size(cached)),
        ("Cache Remaining", exact_size(cache.saturating_sub(cached))),
        ("Cache Used%", percent(cached, cache, 100.0)),
        ("Cache Remaining%", percent(cache.saturating_sub(cached), cache, 0.0)),
        ("Xceivers", node.xceiver_count().to_string()),
        ("Last contact", time(node.last_update())),
        ("Last Block Report", time(node.last_block_report_time())),
        ("Num of Blocks", node.num_blocks().to_string()),
    ];
    let shown = fields.iter().filter(|(label, value)| (*label, value.as_str()) != ("Rack", tusk_daemon::DEFAULT_RACK));
    shown.map(|(label, value)| format!("{label}: {value}\n")).collect::<String>() + "\n\n"
}

/// `10.0.0.5:9866 (worker5)`.
pub fn name(node: &DatanodeInfoProto) -> String {
    let DatanodeIdProto { ip_addr, host_name, xfer_port, .. } = &node.id;
    if host_name == ip_addr { format!("{ip_addr}:{xfer_port}") } else { format!("{ip_addr}:{xfer_port} ({host_name})") }
}

/// As `-report` and as `-printTopology` spell it.
pub fn state_names(node: &DatanodeInfoProto) -> [&'static str; 2] {
    match node.admin_state() {
        AdminState::Normal => ["Normal", "In Service"],
        AdminState::DecommissionInprogress => ["Decommission in progress", "Decommission In Progress"],
        AdminState::Decommissioned => ["Decommissioned", "Decommissioned"],
        AdminState::EnteringMaintenance => ["Entering maintenance", "Entering Maintenance"],
        AdminState::InMaintenance => ["In maintenance", "In Maintenance"],
    }
}

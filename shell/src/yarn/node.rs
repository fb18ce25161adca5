//! `tusk node`.

use anyhow::{Context, Result, bail};
use tusk_protocol::proto::yarn::{GetClusterNodesRequestProto, NodeReportProto, NodeStateProto, ResourceProto};

use super::{call, fields, no_command, row, states};
use crate::admin::Admin;
use crate::options::takes;
use crate::text::local_time;

pub const USAGE: &str = "\
Usage: tusk node [generic options] <command>
  -list                         list the running NodeManagers
    [-all | -states <states>]   or all, or those in these states: RUNNING, LOST
    [-showDetails]              with their memory and cores
  -status <host:port>           show one";

const WIDTHS: [usize; 4] = [16, 15, 17, 28];

pub fn run(admin: &Admin, words: Vec<String>) -> Result<String> {
    let args = takes(&["list", "all", "showDetails"], 0..=0).and_valued(&["status", "states"]).parse(words)?;
    let nodes = |states: Vec<NodeStateProto>| {
        let node_states = states.into_iter().map(Into::into).collect();
        call(admin, GetClusterNodesRequestProto { node_states }).map(|reply| reply.node_reports)
    };
    match (args.has("list"), args.value("status")) {
        (true, None) => {
            let named = args.value("states").or(Some("RUNNING")).filter(|_| !args.has("all"));
            Ok(list(&nodes(states(named, "NS_", NodeStateProto::from_str_name)?)?, args.has("showDetails")))
        }
        (false, Some(wanted)) => {
            let node = nodes(Vec::new())?.into_iter().find(|node| id(node) == wanted);
            Ok(status(&node.with_context(|| format!("Could not find the node report for node id : {wanted}"))?))
        }
        _ => bail!(no_command()),
    }
}

fn list(nodes: &[NodeReportProto], shows_details: bool) -> String {
    let mut page = format!("Total Nodes:{}\n", nodes.len());
    page += &row(WIDTHS, ["Node-Id", "Node-State", "Node-Http-Address", "Number-of-Running-Containers"]);
    for node in nodes {
        page += &row(WIDTHS, [&id(node), state(node), node.http_address(), &node.num_containers().to_string()]);
        if shows_details {
            let [capacity, used] =
                sizes(node).map(|it| format!("<memory:{}, vCores:{}>", it.memory(), it.virtual_cores()));
            page += "Detailed Node Information :\n";
            page += &fields(&[("Configured Resources", &capacity), ("Allocated Resources", &used)]);
        }
    }
    page
}

fn status(node: &NodeReportProto) -> String {
    let [capacity, used] = sizes(node);
    let lines = fields(&[
        ("Node-Id", &id(node)),
        ("Rack", &node.rack_name()),
        ("Node-State", &state(node)),
        ("Node-Http-Address", &node.http_address()),
        ("Last-Health-Update", &local_time(node.last_health_report_time() as u64, "%a %d/%b/%y %I:%M:%S:%3f%Z")),
        ("Health-Report", &node.health_report()),
        ("Containers", &node.num_containers()),
        ("Memory-Used", &format!("{}MB", used.memory())),
        ("Memory-Capacity", &format!("{}MB", capacity.memory())),
        ("CPU-Used", &format!("{} vcores", used.virtual_cores())),
        ("CPU-Capacity", &format!("{} vcores", capacity.virtual_cores())),
        ("Node-Labels", &node.node_labels.join(",")),
    ]);
    format!("Node Report : \n{lines}\n")
}

fn id(node: &NodeReportProto) -> String {
    node.node_id.as_ref().map(|id| format!("{}:{}", id.host(), id.port())).unwrap_or_default()
}

fn state(node: &NodeReportProto) -> &'static str {
    node.node_state().as_str_name().trim_start_matches("NS_")
}

/// Its capacity, and what of that is used.
fn sizes(node: &NodeReportProto) -> [ResourceProto; 2] {
    [&node.capability, &node.used].map(|size| size.clone().unwrap_or_default())
}

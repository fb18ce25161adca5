//! The ResourceManager, the NodeManagers and the history server.

use anyhow::Result;
use tusk_client::yarn::Cluster;
use tusk_config::HostPort;
use tusk_protocol::yarn::NodeReport;
use tusk_yarn::keys::HISTORY_ADDRESS;

use super::ports::{self, Port};
use super::{Admin, Findings};

pub fn check(admin: &Admin, findings: &mut Findings) -> Result<()> {
    let config = admin.fs.as_async().config();
    let nodes = admin.fs.block_on(async { Cluster::new(config)?.nodes().await })?;
    if nodes.is_empty() {
        findings.problem("no NodeManager is live, so no job can run", "run `tusk serve nodemanager`");
    }
    let node_port = |node: &NodeReport| Port {
        role: "a NodeManager",
        address: HostPort::new(&node.id.host, node.id.port),
        is_http: false,
        hint: "set its yarn.nodemanager.hostname to a name by which every other machine can reach it",
    };
    let history = Port {
        role: "the history server",
        address: config.get(&HISTORY_ADDRESS)?,
        is_http: true,
        hint: "run `tusk serve historyserver`, or check mapreduce.jobhistory.webapp.address",
    };
    ports::check(admin, nodes.iter().map(node_port).chain([history]), findings);
    Ok(())
}

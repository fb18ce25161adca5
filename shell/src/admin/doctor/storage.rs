//! The NameNodes, the DataNodes and the blocks.

use anyhow::Result;
use tusk_config::HostPort;
use tusk_config::keys::REPLICATION;
use tusk_protocol::proto::hdfs::{DatanodeInfoProto, DatanodeReportTypeProto, GetFsReplicatedBlockStatsRequestProto};

use super::ports::{self, Port};
use super::{Admin, Findings};
use crate::admin::report::name;

const START_NAMENODE: &str = "start it with `tusk up` or `tusk serve namenode`, or correct its address in the settings";
const ADVERTISE_DATANODE: &str = "start it, or have it listen where clients can reach it (dfs.datanode.address). \
    Behind NAT or in a container, set dfs.datanode.hostname and the tusk.datanode.advertised ports";

pub fn check(admin: &Admin, findings: &mut Findings) -> Result<()> {
    let namenodes = admin.namenodes()?.into_iter();
    let port = |address| Port { role: "a NameNode", address, is_http: false, hint: START_NAMENODE };
    // Without a majority there is nobody to ask the rest.
    if 2 * ports::check(admin, namenodes.clone().map(port), findings) <= namenodes.len() {
        return Ok(());
    }
    let (address, hint) = (admin.http_address()?, "check dfs.namenode.http-address");
    let namenode = Port { role: "the NameNode's web port", address, is_http: true, hint };
    let live = admin.datanodes(DatanodeReportTypeProto::Live)?;
    let by_name = admin.fs.as_async().config().get(&tusk_client::keys::USE_DATANODE_HOSTNAME)?;
    ports::check(admin, live.iter().flat_map(|node| ports_of(node, by_name)).chain([namenode]), findings);

    for node in admin.datanodes(DatanodeReportTypeProto::Dead)? {
        findings
            .warning(format!("DataNode {} is dead", name(&node)), "start it again, or list it in dfs.hosts.exclude");
    }
    for node in &live {
        findings.check_room(format!("DataNode {}", name(node)), node.remaining(), node.capacity());
    }
    match (usize::from(admin.fs.as_async().config().get(&REPLICATION)?), live.len()) {
        (_, 0) => findings.problem("no DataNode is live, so no file can be written", "run `tusk serve datanode`"),
        (wanted, nodes) if wanted > nodes => findings.warning(
            format!("{REPLICATION} is {wanted}, but only {nodes} can be placed, one on each live DataNode"),
            format!("add DataNodes, or set {REPLICATION} to {nodes} and run `tusk dfs -setrep {nodes} /`"),
        ),
        _ => {}
    }
    if admin.is_in_safe_mode()? {
        findings.problem("the NameNode is in safe mode, and takes no writes", "`tusk dfsadmin -report` shows why");
    }
    if let missing @ 1.. = admin.call(GetFsReplicatedBlockStatsRequestProto {})?.missing_blocks {
        let hint = "bring their DataNodes back; `tusk fsck / -list-corruptfileblocks` names the files";
        findings.problem(format!("blocks with no sound replica: {missing}"), hint);
    }
    Ok(())
}

/// As a client would dial them.
fn ports_of(node: &DatanodeInfoProto, by_name: bool) -> [Port; 2] {
    let (id, hint) = (&node.id, ADVERTISE_DATANODE);
    let data = HostPort::new(if by_name { &id.host_name } else { &id.ip_addr }, id.xfer_port as u16);
    let web = HostPort::new(&id.host_name, id.info_port as u16);
    [
        Port { role: "a DataNode", address: data, is_http: false, hint },
        Port { role: "a DataNode's web port", address: web, is_http: true, hint },
    ]
}

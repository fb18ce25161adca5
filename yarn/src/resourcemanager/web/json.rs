//! The cluster, its applications and its nodes, with the names that Hadoop's REST API gives them.

use serde_json::{Value, json};
use tusk_daemon::now_millis;
use tusk_protocol::HADOOP_VERSION;
use tusk_protocol::proto::yarn::{FinalApplicationStatusProto, YarnApplicationStateProto};
use tusk_protocol::yarn::Resource;

use crate::resourcemanager::overview::{ApplicationView, ClusterView, ContainerView, NodeView};
use crate::resourcemanager::service::attempt_report;

pub fn info(started_ms: u64) -> Value {
    let build = format!("tusk {}", tusk_protocol::BUILD);
    json!({
        "id": started_ms,
        "startedOn": started_ms,
        "state": "STARTED",
        "haState": "ACTIVE",
        "resourceManagerVersion": HADOOP_VERSION,
        "resourceManagerBuildVersion": build,
        "hadoopVersion": HADOOP_VERSION,
        "hadoopBuildVersion": build,
    })
}

pub fn metrics(ClusterView { capacity, live_nodes, lost_nodes, tally, root, .. }: &ClusterView) -> Value {
    let (load, free) = (root.load, *capacity - root.load.held);
    json!({
        "appsSubmitted": tally.submitted,
        "appsCompleted": tally.completed,
        "appsPending": root.pending_applications,
        "appsRunning": root.running_applications,
        "appsFailed": tally.failed,
        "appsKilled": tally.killed,
        "totalMB": capacity.memory_mb,
        "allocatedMB": load.held.memory_mb,
        "availableMB": free.memory_mb,
        "pendingMB": load.wanted.memory_mb,
        "reservedMB": 0,
        "totalVirtualCores": capacity.vcores,
        "allocatedVirtualCores": load.held.vcores,
        "availableVirtualCores": free.vcores,
        "pendingVirtualCores": load.wanted.vcores,
        "reservedVirtualCores": 0,
        "containersAllocated": load.containers,
        "containersPending": load.wanted_containers,
        "containersReserved": 0,
        "totalNodes": live_nodes + lost_nodes,
        "activeNodes": live_nodes,
        "lostNodes": lost_nodes,
        "unhealthyNodes": 0,
        "decommissioningNodes": 0,
        "decommissionedNodes": 0,
        "rebootedNodes": 0,
        "shutdownNodes": 0,
    })
}

pub fn state(application: &ApplicationView) -> &'static str {
    YarnApplicationStateProto::from(application.report.state).as_str_name()
}

pub fn application(view @ ApplicationView { report, load, spent, wasted, masters, .. }: &ApplicationView) -> Value {
    let (master, is_over) = (masters.last(), report.state.is_over());
    let ui = if is_over { "History" } else { "ApplicationMaster" };
    let mut application = json!({
        "id": report.id.to_string(),
        "user": report.user,
        "name": report.name,
        "queue": report.queue,
        "state": state(view),
        "finalStatus": FinalApplicationStatusProto::from(report.final_status).as_str_name().trim_start_matches("APP_"),
        "progress": 100.0 * report.progress,
        "trackingUI": if report.tracking_url.is_some() { ui } else { "UNASSIGNED" },
        "trackingUrl": report.tracking_url,
        "diagnostics": report.diagnostics,
        "clusterId": report.id.cluster_timestamp,
        "applicationType": report.kind,
        "applicationTags": report.tags.join(","),
        "priority": 0,
        "startedTime": report.started_ms,
        "launchTime": masters.first().map_or(0, |master| master.started_ms),
        "finishedTime": report.finished_ms,
        "elapsedTime": if is_over { report.finished_ms } else { now_millis() }.saturating_sub(report.started_ms),
        "amContainerLogs": master.map(ContainerView::log_url),
        "amHostHttpAddress": master.map(|master| &master.http_address),
        "amRPCAddress": report.master.as_ref().map(ToString::to_string),
        "masterNodeId": master.map(|master| master.node.to_string()),
        "allocatedMB": load.held.memory_mb,
        "allocatedVCores": load.held.vcores,
        "runningContainers": load.containers,
        "memorySeconds": spent.memory_mb,
        "vcoreSeconds": spent.vcores,
        "queueUsagePercentage": 100.0 * view.queue_share,
        "clusterUsagePercentage": 100.0 * view.cluster_share,
        "preemptedMemorySeconds": wasted.memory_mb,
        "preemptedVcoreSeconds": wasted.vcores,
        "numNonAMContainerPreempted": view.preempted_containers,
        "unmanagedApplication": false,
    });
    // Hadoop leaves out what it does not know yet.
    application.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    application
}

pub fn attempts(application: &ApplicationView) -> Vec<Value> {
    let attempt = |id| {
        let (master, report) = (application.master_of(id), attempt_report(application, id));
        let text = |field: fn(&ContainerView) -> String| master.map(field).unwrap_or_default();
        json!({
            "id": id.number,
            "appAttemptId": id.to_string(),
            "appAttemptState": report.yarn_application_attempt_state().as_str_name().trim_start_matches("APP_ATTEMPT_"),
            "startTime": report.start_time(),
            "finishedTime": report.finish_time(),
            "containerId": text(|master| master.id.to_string()),
            "nodeId": text(|master| master.node.to_string()),
            "nodeHttpAddress": text(|master| master.http_address.clone()),
            "logsLink": text(ContainerView::log_url),
        })
    };
    application.attempts().map(attempt).collect()
}

pub fn node(NodeView { report, heard_ms, build }: &NodeView) -> Value {
    let free = if report.is_live { report.capacity - report.used } else { Resource::default() };
    json!({
        "id": report.id.to_string(),
        "rack": report.rack,
        "state": report.state().as_str_name().trim_start_matches("NS_"),
        "nodeHostName": report.id.host,
        "nodeHTTPAddress": report.http_address,
        "lastHealthUpdate": heard_ms,
        "version": format!("tusk {build}"),
        "healthReport": "",
        "numContainers": report.containers,
        "usedMemoryMB": report.used.memory_mb,
        "availMemoryMB": free.memory_mb,
        "usedVirtualCores": report.used.vcores,
        "availableVirtualCores": free.vcores,
        "usedResource": resource(report.used),
        "availableResource": resource(free),
        "totalResource": resource(report.capacity),
    })
}

pub fn resource(Resource { memory_mb, vcores }: Resource) -> Value {
    json!({"memory": memory_mb, "vCores": vcores})
}

//! The calls about nodes and queues.

use std::sync::Arc;

use tusk_protocol::proto::yarn::*;
use tusk_protocol::rpc::{Caller, Router};
use tusk_protocol::yarn::extension::RunsBuild;

use super::Reply;
use crate::error::Refusal;
use crate::queues::{NoQueue, Right};
use crate::resourcemanager::Shared;
use crate::resourcemanager::overview::{ClusterView, Dialect, NodeView, QueueView, ratio};

pub fn routes(router: Router<Shared>) -> Router<Shared> {
    router.route(nodes).route(metrics).route(runs_build).route(resource_types).route(queue_info).route(queue_acls)
}

async fn nodes(
    shared: Arc<Shared>,
    _: Caller,
    request: GetClusterNodesRequestProto,
) -> Reply<GetClusterNodesResponseProto> {
    let is_wanted = |node: &NodeReportProto| {
        request.node_states.is_empty() || request.node_states.contains(&node.node_state().into())
    };
    let report =
        |it: NodeView| NodeReportProto { last_health_report_time: Some(it.heard_ms as i64), ..it.report.into() };
    let node_reports = shared.nodes().into_iter().map(report).filter(is_wanted).collect();
    Ok(GetClusterNodesResponseProto { node_reports })
}

async fn metrics(
    shared: Arc<Shared>,
    _: Caller,
    _: GetClusterMetricsRequestProto,
) -> Reply<GetClusterMetricsResponseProto> {
    let ClusterView { live_nodes, lost_nodes, .. } = shared.cluster();
    let metrics = YarnClusterMetricsProto {
        num_node_managers: Some(live_nodes as i32),
        num_active_nms: Some(live_nodes as i32),
        num_lost_nms: Some(lost_nodes as i32),
        ..YarnClusterMetricsProto::default()
    };
    Ok(GetClusterMetricsResponseProto { cluster_metrics: Some(metrics) })
}

async fn runs_build(shared: Arc<Shared>, _: Caller, request: RunsBuild) -> Reply<bool> {
    Ok(shared.state.lock().runs_build(&request.build))
}

async fn resource_types(
    _: Arc<Shared>,
    _: Caller,
    _: GetAllResourceTypeInfoRequestProto,
) -> Reply<GetAllResourceTypeInfoResponseProto> {
    Ok(GetAllResourceTypeInfoResponseProto { resource_type_info: super::resource_types() })
}

async fn queue_info(
    shared: Arc<Shared>,
    _: Caller,
    request: GetQueueInfoRequestProto,
) -> Reply<GetQueueInfoResponseProto> {
    let (cluster, path) = (shared.cluster(), shared.state.lock().scheduler().layout().path_of(request.queue_name()));
    let find = |path: &str| cluster.root.flatten().into_iter().find(|queue| queue.path == path);
    let queue = find(&path).ok_or_else(|| NoQueue::Unknown(request.queue_name().into()))?;
    let parent = path.rsplit_once('.').and_then(|(parent, _)| find(parent)).unwrap_or(queue);
    let depth = match (request.include_child_queues(), request.recursive()) {
        (true, true) => usize::MAX,
        (has_children, _) => has_children.into(),
    };
    let mut info = describe(&cluster, parent, queue, depth);
    if request.include_applications() {
        let is_below =
            |other: &str| other.strip_prefix(&path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let inside =
            shared.applications().into_iter().filter(|it| !it.report.state.is_over() && is_below(&it.report.queue));
        info.applications = inside.map(Into::into).collect();
    }
    Ok(GetQueueInfoResponseProto { queue_info: Some(info) })
}

/// A queue, and `depth` levels below it. Hadoop gives capacities as parts of the parent's.
fn describe(cluster: &ClusterView, parent: &QueueView, queue: &QueueView, depth: usize) -> QueueInfoProto {
    let (name, scheduler) = match cluster.dialect {
        Dialect::Capacity => (queue.name(), "CapacityScheduler"),
        Dialect::Fair => (&*queue.path, "FairScheduler"),
    };
    let (maximum, guaranteed) = (cluster.part(queue.maximum), cluster.part(queue.guaranteed));
    let max_running = Some(queue.max_running.and_then(|limit| limit.try_into().ok()).unwrap_or(i32::MAX));
    let children = queue.children.iter().filter(|_| depth > 0);
    QueueInfoProto {
        queue_name: Some(name.into()),
        queue_path: Some(queue.path.clone()),
        scheduler_type: Some(scheduler.into()),
        state: Some(if queue.is_stopped { QueueStateProto::QStopped } else { QueueStateProto::QRunning }.into()),
        capacity: Some(ratio(queue.guaranteed, parent.guaranteed) as f32),
        maximum_capacity: Some(ratio(queue.maximum, parent.maximum) as f32),
        current_capacity: Some(ratio(queue.used, queue.guaranteed) as f32),
        weight: Some(queue.weight as f32),
        preemption_disabled: Some(!queue.is_preemptable),
        max_parallel_apps: max_running,
        max_running_app: max_running,
        min_resource_memory: Some(queue.minimum_mb as i64),
        max_resource_memory: Some(maximum.memory_mb as i64),
        max_resource_v_core: Some(maximum.vcores as i32),
        steady_fair_share_memory: Some(guaranteed.memory_mb as i64),
        child_queues: children.map(|child| describe(cluster, queue, child, depth - 1)).collect(),
        ..QueueInfoProto::default()
    }
}

async fn queue_acls(
    shared: Arc<Shared>,
    caller: Caller,
    _: GetQueueUserAclsInfoRequestProto,
) -> Reply<GetQueueUserAclsInfoResponseProto> {
    let user = shared.user(caller.user()).await;
    let state = shared.state.lock();
    let rights = [
        (Right::Submit, QueueAclProto::QaclSubmitApplications),
        (Right::Administer, QueueAclProto::QaclAdministerQueue),
    ];
    let acls = state.scheduler().queues().iter().map(|(_, queue)| {
        let held = rights.iter().filter(|(right, _)| state.scheduler().layout().allows(&user, *right, &queue.path));
        QueueUserAclInfoProto { queue_name: Some(queue.path.clone()), user_acls: held.map(|it| it.1.into()).collect() }
    });
    Ok(GetQueueUserAclsInfoResponseProto { queue_user_acls: acls.collect() })
}

pub async fn refresh_queues(
    shared: Arc<Shared>,
    caller: Caller,
    _: RefreshQueuesRequestProto,
) -> Reply<RefreshQueuesResponseProto> {
    let user = shared.user(caller.user()).await;
    if !shared.state.lock().scheduler().layout().is_administrator(&user) {
        return Err(Refusal::Forbidden { user: user.name, action: "reload the queues".into() });
    }
    shared.reload_queues().await?;
    Ok(RefreshQueuesResponseProto {})
}

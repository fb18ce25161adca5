//! The queues in the REST API, whose shape depends on the scheduler that they are described for.

use serde_json::{Value, json};
use tusk_protocol::yarn::Resource;

use super::json::resource;
use crate::resourcemanager::overview::{ClusterView, Dialect, QueueView, ratio};

pub fn scheduler(cluster: &ClusterView) -> Value {
    let info = match cluster.dialect {
        Dialect::Capacity => {
            let mut root = capacity_queue(&cluster.root, &cluster.root);
            root["type"] = "capacityScheduler".into();
            root
        }
        Dialect::Fair => json!({"type": "fairScheduler", "rootQueue": fair_queue(cluster, &cluster.root)}),
    };
    json!({"scheduler": {"schedulerInfo": info}})
}

fn capacity_queue(parent: &QueueView, queue: &QueueView) -> Value {
    let percent = |part, whole| (100.0 * ratio(part, whole) * 1e4).round() / 1e4;
    let mut value = json!({
        "queueName": queue.name(),
        "queuePath": queue.path,
        "state": if queue.is_stopped { "STOPPED" } else { "RUNNING" },
        "capacity": percent(queue.guaranteed, parent.guaranteed),
        "maxCapacity": percent(queue.maximum, parent.maximum),
        "usedCapacity": percent(queue.used, queue.guaranteed),
        "absoluteCapacity": percent(queue.guaranteed, 1.0),
        "absoluteMaxCapacity": percent(queue.maximum, 1.0),
        "absoluteUsedCapacity": percent(queue.used, 1.0),
        "maxParallelApps": max_running(queue),
        "resourcesUsed": resource(queue.load.held),
        "allocatedContainers": queue.load.containers,
        "pendingContainers": queue.load.wanted_containers,
        "numApplications": queue.running_applications + queue.pending_applications,
        "numActiveApplications": queue.running_applications,
        "numPendingApplications": queue.pending_applications,
        "numContainers": queue.load.containers,
        "preemptionDisabled": !queue.is_preemptable,
    });
    if queue.is_leaf {
        (value["type"], value["orderingPolicyInfo"]) =
            ("capacitySchedulerLeafQueueInfo".into(), queue.order.name().into());
    } else {
        value["queues"] =
            json!({"queue": Vec::from_iter(queue.children.iter().map(|child| capacity_queue(queue, child)))});
    }
    value
}

fn fair_queue(cluster: &ClusterView, queue: &QueueView) -> Value {
    let mut demand = queue.load.held;
    demand += queue.load.wanted;
    let mut value = json!({
        "queueName": queue.path,
        "schedulingPolicy": queue.order.name(),
        "preemptable": queue.is_preemptable,
        "maxApps": max_running(queue),
        "minResources": resource(Resource::new(queue.minimum_mb, 0)),
        "maxResources": resource(cluster.part(queue.maximum)),
        "steadyFairResources": resource(cluster.part(queue.guaranteed)),
        "fairResources": resource(cluster.part(queue.entitled)),
        "usedResources": resource(queue.load.held),
        "demandResources": resource(demand),
        "clusterResources": resource(cluster.capacity),
        "allocatedContainers": queue.load.containers,
        "pendingContainers": queue.load.wanted_containers,
        "numActiveApps": queue.running_applications,
        "numPendingApps": queue.pending_applications,
    });
    if queue.is_leaf {
        value["type"] = "fairSchedulerLeafQueueInfo".into();
    } else {
        value["childQueues"] =
            json!({"queue": Vec::from_iter(queue.children.iter().map(|child| fair_queue(cluster, child)))});
    }
    value
}

fn max_running(queue: &QueueView) -> usize {
    queue.max_running.unwrap_or(i32::MAX as usize)
}

//! The calls of NodeManagers.

use std::sync::Arc;

use futures_util::FutureExt;
use tusk_protocol::rpc::{Auth, Caller, Router, Service};
use tusk_protocol::yarn::required;

use crate::error::Refusal;
use crate::resourcemanager::Shared;
use crate::resourcemanager::state::NodeDetails;
use crate::tracker::{Heartbeat, Leave, Orders, PROTOCOL, Register, Status};

pub fn routes(shared: &Arc<Shared>, auth: Auth) -> Service {
    Router::new(shared.clone()).protocol(PROTOCOL, auth).route(register).route(heartbeat).route(leave).build()
}

async fn register(shared: Arc<Shared>, caller: Caller, request: Register) -> Result<Orders, Refusal> {
    let status: Status = required(request.status, "node's status")?;
    for application in &status.applications {
        shared.recall(*application).await;
    }
    let rack = shared.topology.rack(caller.peer().ip(), Some(&status.node.host)).await.map_err(Refusal::NoRack)?;
    let details = NodeDetails {
        rack: rack.to_string(),
        capacity: required(request.capacity, "node's capacity")?,
        http_address: request.http_address,
        build: request.build,
    };
    let orders = shared.update(|state, now| state.register_node(now, &status, details))?;
    // A node may die between two heartbeats, when no held call would notice.
    let shared = Arc::downgrade(&shared);
    tokio::spawn(async move {
        caller.hung_up().await;
        shared.upgrade().map(|shared| shared.update(|state, now| state.node_hung_up(now, &status)))
    });
    Ok(orders)
}

async fn heartbeat(shared: Arc<Shared>, caller: Caller, request: Heartbeat) -> Result<Orders, Refusal> {
    let status = Status::try_from(request)?;
    let (signal, orders) = shared.update(|state, now| (state.heartbeat(now, &status), state.orders(&status)));
    let (mut signal, orders) = (Some(signal?), orders?);
    // The node repeats what has ended until it gets a reply.
    if !orders.is_empty() || !status.ended.is_empty() {
        return Ok(orders);
    }
    shared.hold(&caller, |_| signal.take()).await;
    if caller.hung_up().now_or_never().is_some() {
        shared.update(|state, now| state.node_hung_up(now, &status));
    }
    shared.state.lock().orders(&status)
}

async fn leave(shared: Arc<Shared>, _: Caller, request: Leave) -> Result<(), Refusal> {
    let status = required(request.status, "node's status")?;
    shared.update(|state, now| state.node_left(now, &status))
}

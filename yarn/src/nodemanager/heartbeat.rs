//! A node's side of the [`tracker`](crate::tracker) protocol.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tusk_daemon::Ready;
use tusk_protocol::rpc::{Client, RpcError};
use tusk_protocol::yarn::exit_status;
use tusk_protocol::{BUILD, class};

use super::{Node, container};
use crate::Error;
use crate::tracker::{Heartbeat, Leave, Orders, Register, UNKNOWN_NODE};

const RETRY_INTERVAL: Duration = Duration::from_millis(100);
const LEAVE_TIMEOUT: Duration = Duration::from_secs(1);

/// Keeps the node registered. Its containers run on while the ResourceManager is away. Returns only if it is refused.
pub async fn run(node: &Arc<Node>, tracker: &Client, ready: &Ready) -> Error {
    let (mut is_registered, mut has_warned) = (false, false);
    loop {
        let outcome = if is_registered { beat(node, tracker).await } else { register(node, tracker).await };
        node.is_in_touch.store(outcome.is_ok(), Relaxed);
        match outcome {
            Ok(()) => {
                (is_registered, has_warned) = (true, false);
                ready.signal();
            }
            Err(error) if error.is(UNKNOWN_NODE) => is_registered = false,
            Err(RpcError::Remote(source)) if source.is(class::INVALID_TOKEN) || source.is(class::ACCESS_CONTROL) => {
                return Error::NotAdmitted { address: tracker.address().clone(), source };
            }
            Err(error) => {
                // The pause comes first, so that a whole cluster stops in silence.
                tokio::time::sleep(RETRY_INTERVAL).await;
                if !std::mem::replace(&mut has_warned, true) {
                    tracing::warn!(node = %node.id, %error, "out of touch with the ResourceManager; still trying");
                }
            }
        }
    }
}

/// Saves the ResourceManager from waiting for this node, if it is there to hear.
pub async fn leave(node: &Node, tracker: &Client) {
    let request = Leave { status: Some(node.table.lock().status(&node.id).into()) };
    let _ = tokio::time::timeout(LEAVE_TIMEOUT, tracker.call(&request)).await;
}

async fn register(node: &Arc<Node>, tracker: &Client) -> Result<(), RpcError> {
    let status = {
        let mut table = node.table.lock();
        table.begin_session();
        table.status(&node.id)
    };
    let request = Register {
        status: Some(status.clone().into()),
        capacity: Some(node.settings.capacity.into()),
        http_address: tusk_config::HostPort::new(&node.id.host, node.shuffle_port).to_string(),
        build: BUILD.into(),
    };
    let orders = tracker.call(&request).await?;
    node.table.lock().acknowledged(&status);
    obey(node, orders);
    Ok(())
}

async fn beat(node: &Arc<Node>, tracker: &Client) -> Result<(), RpcError> {
    let status = node.table.lock().status(&node.id);
    let request = Heartbeat::from(status.clone());
    tokio::select! {
        biased;
        orders = tracker.call(&request) => {
            let orders = orders?;
            node.table.lock().acknowledged(&status);
            obey(node, orders);
        }
        // Only a heartbeat with no ends is held, and so only such a one needs replacing.
        () = node.changed.notified(), if status.ended.is_empty() => {}
    }
    Ok(())
}

fn obey(node: &Arc<Node>, Orders { start, stop, clean_up }: Orders) {
    for id in stop.into_iter().filter_map(|id| id.try_into().ok()) {
        node.table.lock().stop(id, exit_status::STOPPED_BY_RESOURCE_MANAGER);
    }
    for id in clean_up.into_iter().filter_map(|id| id.try_into().ok()) {
        node.clean_up(id);
    }
    for request in start {
        container::start_master(node, request);
    }
}

//! Block recovery, which closes the last block of a writer that is gone, and the other calls of the IPC port.

use std::sync::Arc;

use tokio::task::JoinSet;
use tusk_config::HostPort;
use tusk_protocol::proto::tusk::*;
use tusk_protocol::rpc::{Auth, Call, Caller, Client, Router, RpcError, Service};
use tusk_protocol::{Block, BlockId, GenStamp, protocols};

use crate::error::ReplicaError;
use crate::node::Node;
use crate::{blocking, readers};

pub fn service(node: &Arc<Node>) -> Service {
    Router::new(node.clone())
        .protocol(protocols::CLIENT_DATANODE, Auth::Simple)
        .route(readers::visible_length)
        .route(readers::local_paths)
        .protocol(protocols::RECOVERY, node.secret.auth())
        .route(freeze)
        .route(settle)
        .build()
}

async fn freeze(node: Arc<Node>, _: Caller, request: FreezeReplicaRequest) -> Result<FreezeReplicaReply, ReplicaError> {
    let (block, new_stamp) = (Block::from(&request.block), GenStamp(request.new_gen_stamp));
    node.store.refuse_if_outdated(block.id, new_stamp)?;
    let replica = blocking(move || node.store.claim(block.id, None)?.freeze(block.gen_stamp, new_stamp)).await?;
    Ok(FreezeReplicaReply { replica: replica.map(|replica| replica.to_wire()) })
}

async fn settle(node: Arc<Node>, _: Caller, request: SettleReplicaRequest) -> Result<SettleReplicaReply, ReplicaError> {
    let (id, new_stamp) = (BlockId(request.block_id), GenStamp(request.new_gen_stamp));
    node.store.refuse_if_outdated(id, new_stamp)?;
    blocking(move || node.store.claim(id, None)?.settle(new_stamp, request.len_bytes)).await?;
    Ok(SettleReplicaReply {})
}

/// A node that may have a replica.
#[derive(Clone)]
struct Holder {
    uuid: String,
    client: Client,
}

/// Leads one recovery. If it fails, the NameNode starts another.
pub async fn lead(node: Arc<Node>, namenode: Client, command: RecoverCommand) {
    let block = Block::from(&command.block);
    if let Err(problem) = recover(&node, &namenode, command).await {
        tracing::warn!(%block, problem, "cannot recover a block");
    }
}

async fn recover(node: &Node, namenode: &Client, command: RecoverCommand) -> Result<(), String> {
    let RecoverCommand { block, new_gen_stamp, holders, truncate_to_bytes } = command;
    let block_id = Block::from(&block).id.0;
    let holders = holders.into_iter().map(|id| {
        let client =
            Client::new(HostPort::new(id.ip_addr, id.ipc_port as u16), protocols::RECOVERY, node.secret.identity());
        Holder {
            uuid: id.datanode_uuid,
            client: client.with_source(node.source).with_timeout(node.settings.socket_timeout),
        }
    });
    let (frozen, silent) = ask_all(holders, FreezeReplicaRequest { block, new_gen_stamp }).await;
    let frozen: Vec<_> = frozen.into_iter().filter_map(|(holder, reply)| Some((holder, reply.replica?))).collect();
    let replicas: Vec<_> = frozen.iter().map(|(_, replica)| *replica).collect();
    let len_bytes = truncate_to_bytes.unwrap_or_else(|| agreed_len(&replicas));

    let is_witness =
        |replica: &Replica| matches!(replica.state(), ReplicaState::BeingWritten | ReplicaState::Finalized);
    if !silent.is_empty() && truncate_to_bytes.is_none() && !replicas.iter().any(is_witness) {
        return Err(format!("a node that does not answer may have more of it than those that do: {silent:?}"));
    }
    let holder_uuids = if len_bytes > 0 {
        let is_sound = |replica: &Replica| replica.state() != ReplicaState::Corrupt;
        let has_sound = replicas.iter().any(|replica| is_sound(replica) && replica.len_bytes >= len_bytes);
        let takes_part = |replica: &Replica| replica.len_bytes >= len_bytes && (is_sound(replica) || !has_sound);
        let chosen = frozen.into_iter().filter(|(_, replica)| takes_part(replica)).map(|(holder, _)| holder);
        let (settled, failures) = ask_all(chosen, SettleReplicaRequest { block_id, new_gen_stamp, len_bytes }).await;
        if settled.is_empty() {
            return Err(format!("no replica could be settled at {len_bytes} bytes: {failures:?}"));
        }
        settled.into_iter().map(|(holder, _)| holder.uuid).collect()
    } else {
        Vec::new()
    };
    let finish = FinishRecoveryRequest { block_id, new_gen_stamp, len_bytes, holder_uuids };
    namenode.call(&finish).await.map(drop).map_err(|error| error.to_string())
}

/// Calls all the holders at once. Returns the answers, and why the others gave none.
async fn ask_all<C: Call + Clone>(
    holders: impl Iterator<Item = Holder>,
    request: C,
) -> (Vec<(Holder, C::Reply)>, Vec<String>) {
    let calls = JoinSet::from_iter(holders.map(|holder| {
        let request = request.clone();
        async move { Ok::<_, RpcError>((holder.client.call(&request).await?, holder)) }
    }));
    let (mut answers, mut failures) = (Vec::new(), Vec::new());
    for outcome in calls.join_all().await {
        match outcome {
            Ok((reply, holder)) => answers.push((holder, reply)),
            Err(error) => failures.push(error.to_string()),
        }
    }
    (answers, failures)
}

/// A length that keeps every acknowledged byte, on as many replicas as can be vouched for.
///
/// Every replica is a start of what the writer sent. One whose node has been up throughout has all that was
/// acknowledged, so the shortest of those will do. One that has been through a crash may have lost its end, so without
/// the former only the longest is safe.
fn agreed_len(replicas: &[Replica]) -> u64 {
    let lens = |state| replicas.iter().filter(move |replica| replica.state() == state).map(|replica| replica.len_bytes);
    let open = lens(ReplicaState::BeingWritten).min().or_else(|| lens(ReplicaState::AwaitingRecovery).max());
    let sound = open.max(lens(ReplicaState::Finalized).max());
    sound.filter(|&len| len > 0).or_else(|| lens(ReplicaState::Corrupt).max()).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use ReplicaState::*;

    use super::*;

    #[test]
    fn the_agreed_length_loses_nothing_acknowledged() {
        let agreed = |replicas: &[(ReplicaState, u64)]| {
            let replica = |&(state, len_bytes): &(ReplicaState, u64)| Replica {
                state: state.into(),
                len_bytes,
                ..Default::default()
            };
            agreed_len(&Vec::from_iter(replicas.iter().map(replica)))
        };
        assert_eq!(agreed(&[(BeingWritten, 700), (BeingWritten, 1500), (AwaitingRecovery, 512)]), 700);
        assert_eq!(agreed(&[(AwaitingRecovery, 512), (AwaitingRecovery, 700)]), 700);
        assert_eq!(agreed(&[(Finalized, 900), (BeingWritten, 700)]), 900);
        // This finalized replica missed an append that kept the stamp.
        assert_eq!(agreed(&[(Finalized, 100), (BeingWritten, 700)]), 700);
        assert_eq!(agreed(&[(Corrupt, 900), (BeingWritten, 700)]), 700);
        assert_eq!(agreed(&[(Corrupt, 900)]), 900);
        assert_eq!(agreed(&[]), 0);
    }
}

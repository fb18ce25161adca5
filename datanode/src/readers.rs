//! What readers ask on the RPC port.

use std::sync::Arc;

use tusk_protocol::Block;
use tusk_protocol::proto::hdfs::{
    GetBlockLocalPathInfoRequestProto, GetBlockLocalPathInfoResponseProto, GetReplicaVisibleLengthRequestProto,
    GetReplicaVisibleLengthResponseProto,
};
use tusk_protocol::rpc::Caller;

use crate::error::ReplicaError;
use crate::node::Node;

pub async fn visible_length(
    node: Arc<Node>,
    _: Caller,
    request: GetReplicaVisibleLengthRequestProto,
) -> Result<GetReplicaVisibleLengthResponseProto, ReplicaError> {
    let block = Block::from(&request.block);
    let replica = node.store.replica_or_doubt(block.id)?.ok_or(ReplicaError::NotFound(block.id))?;
    if replica.is_corrupt() {
        return Err(ReplicaError::Corrupt { id: block.id, problem: "its length is not known".into() });
    }
    Ok(GetReplicaVisibleLengthResponseProto { length: replica.at_least(block.gen_stamp)?.visible_len() })
}
/// Where a finalized replica's files are. Only the account that runs the DataNode, and root, can open them.
pub async fn local_paths(
    node: Arc<Node>,
    _: Caller,
    request: GetBlockLocalPathInfoRequestProto,
) -> Result<GetBlockLocalPathInfoResponseProto, ReplicaError> {
    let block = Block::from(&request.block);
    let replica = node.store.replica(block.id)?.at_least(block.gen_stamp).ok();
    let is_ours = request.block.pool_id == node.store.identity().block_pool_id;
    let replica = replica.filter(|replica| is_ours && replica.is_finalized() && !replica.is_corrupt());
    let paths = replica.ok_or(ReplicaError::NotFound(block.id))?.paths();
    let [local_path, local_meta_path] = [paths.data, paths.meta].map(|path| path.display().to_string());
    Ok(GetBlockLocalPathInfoResponseProto { block: request.block, local_path, local_meta_path })
}

//! The calls that open, fill and close a file.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use tusk_protocol::proto::hdfs::hdfs_file_status_proto::FileType;
use tusk_protocol::proto::hdfs::*;
use tusk_protocol::rpc::{Caller, Router};
use tusk_protocol::{Block, DfsPath};

use super::from_proto::{known_nodes, path};
use super::to_proto::status;
use super::{Core, Reply};
use crate::blocks::{Confirmation, Node, NodeId, Nodes, Wish};
use crate::namespace::operations::*;
use crate::namespace::{Edit, Outcome};
use crate::refusal::Refusal;
use crate::shared::wait_for;
use crate::state::State;

/// How long a writer's call is held for the report of its block. Clients give a call a minute or more.
const REPORT_PATIENCE: Duration = Duration::from_secs(10);
/// How much longer it is held for the rest of the pipeline, so that a closed file shows all its replicas at once.
const STRAGGLER_PATIENCE: Duration = Duration::from_millis(250);

pub fn routes(router: Router<Core>) -> Router<Core> {
    router
        .route(create)
        .route(append)
        .route(truncate)
        .route(add_block)
        .route(abandon_block)
        .route(fsync)
        .route(complete)
}

async fn create(core: Arc<Core>, caller: Caller, request: CreateRequestProto) -> Reply<CreateResponseProto> {
    if !matches!(request.ec_policy_name(), "" | "replication") {
        return Err(Refusal::Unsupported("erasure coding"));
    }
    let storage_policy = request.storage_policy.as_deref().filter(|name| !name.is_empty());
    let storage_policy = storage_policy.map(|name| core.storage_policy(name)).transpose()?;
    let (block_size, min) = (request.block_size, core.settings.min_block_size);
    if block_size.cast_signed() < min.cast_signed() {
        let limit = format!("configured minimum value {}={min}", crate::keys::MIN_BLOCK_SIZE);
        return Err(Refusal::OutOfBounds(format!("Specified block size {block_size} is less than {limit}")));
    }
    let has_flag = |flag: CreateFlagProto| request.create_flag & flag as u32 != 0;
    let (path, mode) = (path(request.src)?, core.new_mode(request.masked, request.unmasked));
    let replication = core.replication(request.replication, &path)?;
    let create = Create {
        path,
        mode,
        replication,
        block_size,
        with_parents: request.create_parent,
        may_create: has_flag(CreateFlagProto::Create),
        may_overwrite: has_flag(CreateFlagProto::Overwrite),
        storage_policy,
        applicant: core.applicant(&caller, request.client_name)?,
    };
    let Outcome::Opened(id) = core.take_lease(&caller, || create.clone()).await? else { return Err(reused_call_id()) };
    let fs = core.shared.read().namespace.tree().inode(id).map(|file| status(file, ""));
    // The file was made even if it is already deleted, which its writer finds out when it next calls.
    let fs = fs.unwrap_or_else(|| HdfsFileStatusProto {
        file_type: FileType::IsFile.into(),
        permission: request.masked,
        block_replication: Some(replication.into()),
        blocksize: Some(block_size),
        file_id: Some(id.0),
        ..Default::default()
    });
    Ok(CreateResponseProto { fs: Some(fs) })
}

async fn append(core: Arc<Core>, caller: Caller, request: AppendRequestProto) -> Reply<AppendResponseProto> {
    let in_new_block = request.flag() & CreateFlagProto::NewBlock as u32 != 0;
    let (path, applicant) = (path(request.src)?, core.applicant(&caller, request.client_name)?);
    core.await_last_block(&path).await;
    let append = || {
        let holders = holders(&core.shared.read(), &path, u64::MAX);
        Append { path: path.clone(), applicant: applicant.clone(), in_new_block, holders }
    };
    let Outcome::Opened(id) = core.take_lease(&caller, append).await? else { return Err(reused_call_id()) };
    let state = core.shared.read();
    let file = state.namespace.tree().inode(id).ok_or(Refusal::FileNotFound(path))?;
    // A last block that is full is left out, and the writer then asks for a new one with no `previous`.
    let has_block = in_new_block || file.last_block().is_some_and(|last| last.is_open());
    let block = core.locator(&state).for_writer(file).filter(|_| has_block);
    Ok(AppendResponseProto { block, stat: Some(status(file, "")) })
}

async fn truncate(core: Arc<Core>, caller: Caller, request: TruncateRequestProto) -> Reply<TruncateResponseProto> {
    let len_bytes = request.new_length;
    if let signed @ ..0 = len_bytes.cast_signed() {
        return Err(Refusal::BadArgument(format!("Cannot truncate to a negative file size: {signed}.")));
    }
    let (path, applicant) = (path(request.src)?, core.applicant(&caller, request.client_name)?);
    let truncate = || {
        let holders = holders(&core.shared.read(), &path, len_bytes);
        Truncate { path: path.clone(), len_bytes, applicant: applicant.clone(), holders }
    };
    Ok(TruncateResponseProto { result: core.take_lease(&caller, truncate).await? == Outcome::Done })
}

/// Where the block is that would be last if a file were at most `len_bytes` long.
fn holders(state: &State, path: &DfsPath, len_bytes: u64) -> Holders {
    let last = state.namespace.tree().at(path).and_then(|file| file.blocks_up_to(len_bytes).last());
    let Some(stored) = last else { return Holders::default() };
    let good: Vec<&Node> = state.blocks.census(stored).good().map(|id| &state.blocks.nodes()[id]).collect();
    let has_responsive = good.iter().any(|node| node.is_responsive());
    let chosen = good.into_iter().filter(|node| node.is_responsive() || !has_responsive);
    Holders { block: Some(stored.block()), nodes: chosen.map(|node| node.contact.uuid.clone()).collect() }
}

fn reused_call_id() -> Refusal {
    Refusal::BadArgument("This client has used the call's id for another call.".into())
}

async fn add_block(core: Arc<Core>, caller: Caller, request: AddBlockRequestProto) -> Reply<AddBlockResponseProto> {
    let writer = core.writer(request.src.clone(), request.file_id(), request.client_name.clone())?;
    let previous = request.previous.as_ref().map(Block::from);
    let edit = core.edit(&caller, AddBlock { writer: writer.clone(), previous, pipeline: Vec::new() }).await?;
    if core.check(&edit).await?.is_none() {
        if !is_borne_out(&core, previous).await? {
            return Err(Refusal::NotReplicatedYet(writer.path));
        }
        core.await_start(|state| state.blocks.nodes().iter().any(Node::is_responsive)).await;
        let pipeline = choose_pipeline(&core, &caller, &writer, &request)?;
        let operation = AddBlock { writer: writer.clone(), previous, pipeline }.into();
        core.journal.propose(Edit { operation, ..edit }).await?;
    }
    core.await_start(|state| {
        let pipeline = writer.leased(&state.namespace).ok().and_then(|file| file.lease()?.pipeline.as_ref());
        pipeline.is_none_or(|pipeline| state.blocks.nodes().live_ids(&pipeline.nodes).count() == pipeline.nodes.len())
    })
    .await;
    let state = core.shared.read();
    let block = core.locator(&state).for_writer(writer.leased(&state.namespace)?);
    Ok(AddBlockResponseProto { block: block.ok_or(Refusal::NotOpen(writer))? })
}

fn choose_pipeline(
    core: &Core,
    caller: &Caller,
    writer: &Writer,
    request: &AddBlockRequestProto,
) -> Reply<Vec<String>> {
    let state = core.shared.read();
    let (nodes, profile) = (state.blocks.nodes(), writer.leased(&state.namespace)?.profile());
    let has_flag = |flag: AddBlockFlagProto| request.flags.contains(&flag.into());
    let (ip, excluded) = (caller.peer().ip(), known_nodes(nodes, &request.exclude_nodes));
    let favored: Vec<_> = request.favored_nodes.iter().filter_map(|name| favored_node(nodes, name)).collect();
    let wish = Wish {
        count: profile.replication.into(),
        len_bytes: profile.block_size,
        writer: (!has_flag(AddBlockFlagProto::IgnoreClientLocality)).then_some(ip),
        avoids_writer: has_flag(AddBlockFlagProto::NoLocalWrite),
        excluded: &excluded,
        favored: &favored,
        existing: &[],
    };
    let (chosen, needed) = (nodes.choose(&wish, &mut Rng::new()), core.settings.min_replication.into());
    if chosen.len() < needed {
        let (found, live, excluded) = (chosen.len(), nodes.live_count(), excluded.len());
        return Err(Refusal::NoTargets { path: writer.path.clone(), found, needed, live, excluded });
    }
    Ok(chosen.into_iter().map(|id| nodes[id].contact.uuid.clone()).collect())
}

/// The node at `host:port`, or else any on that host: HBase gives the ports of its own servers.
fn favored_node(nodes: &Nodes, name: &str) -> Option<NodeId> {
    let (host, port) = name.rsplit_once(':').unwrap_or((name, ""));
    let (ip, port) = (host.trim_matches(['[', ']']).parse().ok(), port.parse().ok());
    let is_on_host = |node: &&Node| node.contact.host_name == host || Some(node.contact.transfer_address.ip()) == ip;
    let best = nodes.iter().filter(is_on_host).max_by_key(|node| Some(node.contact.transfer_address.port()) == port);
    best.map(|node| node.id)
}

async fn abandon_block(
    core: Arc<Core>,
    caller: Caller,
    request: AbandonBlockRequestProto,
) -> Reply<AbandonBlockResponseProto> {
    let (block, file_id) = (Block::from(&request.b).id, request.file_id());
    core.perform(&caller, AbandonBlock { writer: core.writer(request.src, file_id, request.holder)?, block }).await?;
    Ok(AbandonBlockResponseProto {})
}

async fn fsync(core: Arc<Core>, caller: Caller, request: FsyncRequestProto) -> Reply<FsyncResponseProto> {
    let (last_block_bytes, file_id) = (request.last_block_length().try_into().unwrap_or(0), request.file_id());
    core.perform(&caller, Fsync { writer: core.writer(request.src, file_id, request.client)?, last_block_bytes })
        .await?;
    Ok(FsyncResponseProto {})
}

async fn complete(core: Arc<Core>, caller: Caller, request: CompleteRequestProto) -> Reply<CompleteResponseProto> {
    let (last, file_id) = (request.last.as_ref().map(Block::from), request.file_id());
    let writer = core.writer(request.src, file_id, request.client_name)?;
    let edit = core.edit(&caller, Complete { writer, last }).await?;
    if core.check(&edit).await?.is_none() {
        if !is_borne_out(&core, last).await? {
            return Ok(CompleteResponseProto { result: false });
        }
        core.journal.propose(edit).await?;
    }
    Ok(CompleteResponseProto { result: true })
}

/// Whether enough DataNodes report a block just as its writer claims it to be.
async fn is_borne_out(core: &Core, claimed: Option<Block>) -> Reply<bool> {
    let Some(block) = claimed else { return Ok(true) };
    match core.await_replicas(block, REPORT_PATIENCE).await {
        Confirmation::Pending => Ok(false),
        Confirmation::Enough | Confirmation::Full => Ok(true),
        Confirmation::Contradicted => Err(Refusal::LongerThanClaimed(block)),
    }
}

impl Core {
    pub(super) async fn await_replicas(&self, block: Block, patience: Duration) -> Confirmation {
        let wait_beyond = async |stage, limit| {
            let probe = || {
                let state = self.shared.read();
                Some(state.blocks.confirmation(state.namespace.tree(), block)).filter(|&now| now != stage)
            };
            wait_for(self.shared.reports_of(block.id), limit, probe).await.unwrap_or(stage)
        };
        match wait_beyond(Confirmation::Pending, patience).await {
            Confirmation::Enough => wait_beyond(Confirmation::Enough, STRAGGLER_PATIENCE).await,
            settled => settled,
        }
    }
}

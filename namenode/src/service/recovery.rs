//! The calls for when a pipeline breaks, a writer is gone or a replica is bad.

use std::sync::Arc;
use std::time::Instant;

use fastrand::Rng;
use tusk_protocol::Block;
use tusk_protocol::proto::hdfs::*;
use tusk_protocol::rpc::{Caller, Router};

use super::from_proto::{known_nodes, label, path};
use super::{Core, Reply};
use crate::blocks::Wish;
use crate::leases::SOFT_LIMIT;
use crate::namespace::operations::{IssueStamp, RecoverLease, UpdatePipeline};
use crate::namespace::{Access, Operation, Outcome};
use crate::refusal::Refusal;
use crate::state::State;

/// The offset of a block that is located without its file.
const NO_OFFSET: u64 = u64::MAX;
/// How often an edit looks where a last block lies, before it counts as having no replica.
const MAX_LOOKS: usize = 8;

pub fn routes(router: Router<Core>) -> Router<Core> {
    router
        .route(get_additional_datanode)
        .route(update_block_for_pipeline)
        .route(update_pipeline)
        .route(renew_lease)
        .route(recover_lease)
        .route(is_file_closed)
        .route(report_bad_blocks)
}

impl Core {
    /// Performs an operation that needs a closed file, taking the file from a writer that is past its soft limit.
    pub(super) async fn take_lease<O: Into<Operation>>(
        &self,
        caller: &Caller,
        operation: impl Fn() -> O,
    ) -> Reply<Outcome> {
        // The operation notes where replicas are, which is not known until safe mode is over.
        self.await_first_reports().await;
        let conflict = match self.perform_afresh(caller, &operation).await {
            Err(Refusal::Leased(conflict)) if conflict.lease.recovery().is_none() => conflict,
            outcome => return outcome,
        };
        if self.leases.lock().silence(&conflict.lease.holder, Instant::now()) <= SOFT_LIMIT {
            return Err(Refusal::Leased(conflict));
        }
        self.recover(RecoverLease::new(conflict.file, &conflict.lease)).await?;
        self.perform_afresh(caller, &operation).await
    }

    /// Another edit may give the path another last block while this one waits its turn, so it then looks again.
    async fn perform_afresh<O: Into<Operation>>(&self, caller: &Caller, operation: impl Fn() -> O) -> Reply<Outcome> {
        for _ in 1..MAX_LOOKS {
            match self.perform(caller, operation()).await {
                Err(Refusal::NoHolders { path: file, .. }) => self.await_last_block(&path(file)?).await,
                outcome => return outcome,
            }
        }
        self.perform(caller, operation()).await
    }

    /// Says whether the file is closed.
    pub async fn recover(&self, recover: RecoverLease) -> Reply<bool> {
        Ok(self.submit(self.own_edit(recover)).await? == Outcome::Done)
    }
}

async fn get_additional_datanode(
    core: Arc<Core>,
    caller: Caller,
    request: GetAdditionalDatanodeRequestProto,
) -> Reply<GetAdditionalDatanodeResponseProto> {
    core.user(&caller).await?;
    let file_id = request.file_id();
    let writer = core.writer(request.src, file_id, request.client_name)?;
    let is_known =
        |state: &State| known_nodes(state.blocks.nodes(), &request.existings).len() == request.existings.len();
    core.await_start(is_known).await;

    let state = core.shared.read();
    let (nodes, profile) = (state.blocks.nodes(), writer.leased(&state.namespace)?.profile());
    let (existing, excluded) = (known_nodes(nodes, &request.existings), known_nodes(nodes, &request.excludes));
    let count = request.num_additional_nodes.min(profile.replication.into()) as usize;
    let wish =
        Wish { count, len_bytes: profile.block_size, existing: &existing, excluded: &excluded, ..Wish::default() };
    // The survivors keep their order, and the newcomers go last.
    let survivors = request.existings.iter().filter_map(|info| Some(nodes.by_uuid(&info.id.datanode_uuid)?.id));
    let pipeline: Vec<_> = survivors.take(existing.len()).chain(nodes.choose(&wish, &mut Rng::new())).collect();
    Ok(GetAdditionalDatanodeResponseProto {
        block: core.locator(&state).block((&request.blk).into(), NO_OFFSET, &pipeline),
    })
}

async fn update_block_for_pipeline(
    core: Arc<Core>,
    caller: Caller,
    request: UpdateBlockForPipelineRequestProto,
) -> Reply<UpdateBlockForPipelineResponseProto> {
    let (block, holder) = (Block::from(&request.block), core.holder(request.client_name)?);
    let Outcome::Stamp(gen_stamp) = core.perform(&caller, IssueStamp { block: block.id, holder }).await? else {
        unreachable!("this edit is never answered from the retry cache");
    };
    let block = core.locator(&core.shared.read()).block(Block { gen_stamp, ..block }, NO_OFFSET, &[]);
    Ok(UpdateBlockForPipelineResponseProto { block })
}

async fn update_pipeline(
    core: Arc<Core>,
    caller: Caller,
    request: UpdatePipelineRequestProto,
) -> Reply<UpdatePipelineResponseProto> {
    let (block, most) = (Block::from(&request.new_block), core.settings.max_replication.into());
    if block.id != Block::from(&request.old_block).id || !(1..=most).contains(&request.new_nodes.len()) {
        return Err(Refusal::BadArgument(format!("A pipeline keeps its block, and has 1 to {most} nodes.")));
    }
    let pipeline = request.new_nodes.into_iter().map(|node| label(node.datanode_uuid)).collect::<Reply<_>>()?;
    core.perform(&caller, UpdatePipeline { block, holder: core.holder(request.client_name)?, pipeline }).await?;
    Ok(UpdatePipelineResponseProto {})
}

async fn renew_lease(core: Arc<Core>, _: Caller, request: RenewLeaseRequestProto) -> Reply<RenewLeaseResponseProto> {
    core.holder(request.client_name).map(|_| RenewLeaseResponseProto {})
}

async fn recover_lease(
    core: Arc<Core>,
    caller: Caller,
    request: RecoverLeaseRequestProto,
) -> Reply<RecoverLeaseResponseProto> {
    let (user, path) = (core.user(&caller).await?, path(request.src)?);
    let recover = {
        let state = core.shared.read();
        let file = state.namespace.tree().get_file(&user, &path)?;
        let Some(lease) = file.lease() else { return Ok(RecoverLeaseResponseProto { result: true }) };
        user.check(file, Access::WRITE)?;
        // Callers ask again and again, and must not cancel the attempt that they are waiting for.
        lease.recovery().is_none().then(|| RecoverLease::new(file.id(), lease))
    };
    let Some(recover) = recover else { return Ok(RecoverLeaseResponseProto { result: false }) };
    Ok(RecoverLeaseResponseProto { result: core.recover(recover).await? })
}

async fn is_file_closed(
    core: Arc<Core>,
    caller: Caller,
    request: IsFileClosedRequestProto,
) -> Reply<IsFileClosedResponseProto> {
    let (user, path) = (core.user(&caller).await?, path(request.src)?);
    let result = core.shared.read().namespace.tree().get_file(&user, &path)?.lease().is_none();
    Ok(IsFileClosedResponseProto { result })
}

async fn report_bad_blocks(
    core: Arc<Core>,
    _: Caller,
    request: ReportBadBlocksRequestProto,
) -> Reply<ReportBadBlocksResponseProto> {
    for located in request.blocks.iter().filter(|located| located.b.pool_id == core.identity.block_pool_id) {
        // All at once, or one would be copied over the other.
        core.shared.update(|state, now| {
            for uuid in located.locs.iter().map(|node| &node.id.datanode_uuid) {
                state.blocks.report_corrupt(state.namespace.tree(), Block::from(&located.b), uuid, now);
            }
        });
    }
    Ok(ReportBadBlocksResponseProto {})
}

//! An operator's calls.

use std::sync::Arc;

use tokio::task::spawn_blocking;
use tusk_protocol::proto::hdfs::*;
use tusk_protocol::rpc::{Caller, Router};

use super::core::safe_mode_refusal;
use super::to_proto::{node_report, storage_report};
use super::{Core, Reply};
use crate::blocks::{Duty, Node};
use crate::hosts::Hosts;
use crate::keys::{EXCLUDED_HOSTS, INCLUDED_HOSTS};
use crate::namespace::operations::JoinRanges;
use crate::refusal::Refusal;

pub fn routes(router: Router<Core>) -> Router<Core> {
    router
        .route(get_fs_stats)
        .route(get_replicated_block_stats)
        .route(get_block_group_stats)
        .route(get_datanode_report)
        .route(get_datanode_storage_report)
}

/// Each NameNode of a group answers these for itself.
pub fn routes_of_every_member(router: Router<Core>) -> Router<Core> {
    router.route(get_ha_service_state).route(set_safe_mode).route(save_namespace).route(refresh_nodes)
}

fn block_stats(core: &Core) -> GetFsReplicatedBlockStatsResponseProto {
    let state = core.shared.read();
    let totals = state.blocks.totals(state.namespace.tree());
    GetFsReplicatedBlockStatsResponseProto {
        low_redundancy: state.blocks.short_count(),
        corrupt_blocks: totals.with_corrupt_replica,
        missing_blocks: state.blocks.missing_count(),
        missing_repl_one_blocks: totals.missing_only_replica,
        blocks_in_future: state.blocks.foreign_blocks().values().sum(), // Hadoop counts bytes here too.
        pending_deletion_blocks: totals.deletes_pending,
        highest_prio_low_redundancy_blocks: Some(totals.endangered),
    }
}

async fn get_replicated_block_stats(
    core: Arc<Core>,
    _: Caller,
    _: GetFsReplicatedBlockStatsRequestProto,
) -> Reply<GetFsReplicatedBlockStatsResponseProto> {
    Ok(block_stats(&core))
}

async fn get_block_group_stats(
    _: Arc<Core>,
    _: Caller,
    _: GetFsEcBlockGroupStatsRequestProto,
) -> Reply<GetFsEcBlockGroupStatsResponseProto> {
    Ok(GetFsEcBlockGroupStatsResponseProto { highest_prio_low_redundancy_blocks: Some(0), ..Default::default() })
}

async fn get_fs_stats(core: Arc<Core>, _: Caller, _: GetFsStatusRequestProto) -> Reply<GetFsStatsResponseProto> {
    Ok(fs_stats(&core))
}

pub fn fs_stats(core: &Core) -> GetFsStatsResponseProto {
    let blocks = block_stats(core);
    let mut stats = GetFsStatsResponseProto {
        under_replicated: blocks.low_redundancy,
        corrupt_blocks: blocks.corrupt_blocks,
        missing_blocks: blocks.missing_blocks,
        missing_repl_one_blocks: Some(blocks.missing_repl_one_blocks),
        blocks_in_future: Some(blocks.blocks_in_future),
        pending_deletion_blocks: Some(blocks.pending_deletion_blocks),
        ..Default::default()
    };
    for node in core.shared.read().blocks.nodes().iter().filter(|node| node.is_live() && node.duty == Duty::InService) {
        stats.capacity += node.usage.capacity_bytes;
        stats.used += node.usage.used_bytes;
        stats.remaining += node.usage.remaining_bytes;
    }
    stats
}

async fn get_datanode_report(
    core: Arc<Core>,
    caller: Caller,
    request: GetDatanodeReportRequestProto,
) -> Reply<GetDatanodeReportResponseProto> {
    Ok(GetDatanodeReportResponseProto { di: report(&core, &caller, request.r#type, node_report).await? })
}

async fn get_datanode_storage_report(
    core: Arc<Core>,
    caller: Caller,
    request: GetDatanodeStorageReportRequestProto,
) -> Reply<GetDatanodeStorageReportResponseProto> {
    let datanode_storage_reports = report(&core, &caller, request.r#type, storage_report).await?;
    Ok(GetDatanodeStorageReportResponseProto { datanode_storage_reports })
}

async fn report<T>(core: &Core, caller: &Caller, kind: i32, describe: fn(&Node) -> T) -> Reply<Vec<T>> {
    use DatanodeReportTypeProto as Kind;
    core.user(caller).await?.check_superuser()?;
    let kind = Kind::try_from(kind)?;
    let is_of_kind = |node: &&Node| match kind {
        Kind::All => true,
        Kind::Live => node.is_live(),
        Kind::Dead => !node.is_live(),
        Kind::Decommissioning => node.duty == Duty::Decommissioning,
        Kind::EnteringMaintenance | Kind::InMaintenance => false,
    };
    let (hosts, state) = (core.hosts.read(), core.shared.read());
    let mut nodes: Vec<_> =
        state.blocks.nodes().iter().filter(is_of_kind).filter(|node| hosts.admits(&node.contact)).collect();
    nodes.sort_by_key(|node| node.contact.transfer_address);
    Ok(nodes.into_iter().map(describe).collect())
}

async fn get_ha_service_state(
    core: Arc<Core>,
    _: Caller,
    _: HaServiceStateRequestProto,
) -> Reply<HaServiceStateResponseProto> {
    Ok(HaServiceStateResponseProto { state: core.ha_state() })
}

async fn set_safe_mode(
    core: Arc<Core>,
    caller: Caller,
    request: SetSafeModeRequestProto,
) -> Reply<SetSafeModeResponseProto> {
    use SafeModeActionProto as Action;
    let action = Action::try_from(request.action)?;
    if request.checked() {
        core.admit(&caller).await?;
    }
    if action != Action::SafemodeGet {
        core.user(&caller).await?.check_superuser()?;
    }
    match action {
        Action::SafemodeGet => {}
        Action::SafemodeEnter => core.shared.update(|state, _| state.safe_mode.enter()),
        Action::SafemodeLeave => core.shared.update(|state, _| {
            if state.blocks.is_behind_its_nodes() {
                return Err(safe_mode_refusal(state, "Cannot leave safe mode".into()));
            }
            state.safe_mode.leave();
            Ok(())
        })?,
        Action::SafemodeForceExit => {
            // Logged, so that followers do the same, and a node which returns much later cannot bring safe mode back.
            if core.admit(&caller).await.is_ok() {
                core.journal.propose(core.edit(&caller, JoinRanges).await?).await?;
            }
            core.shared.update(|state, _| state.safe_mode.leave());
        }
    }
    Ok(SetSafeModeResponseProto { result: core.shared.read().is_in_safe_mode() })
}

/// Unlike Hadoop's, it needs no safe mode.
async fn save_namespace(
    core: Arc<Core>,
    caller: Caller,
    request: SaveNamespaceRequestProto,
) -> Reply<SaveNamespaceResponseProto> {
    core.user(&caller).await?.check_superuser()?;
    let (edits, age) = core.journal.unsaved();
    let is_recent = age.as_secs() < request.time_window() && edits < request.tx_gap();
    if !is_recent {
        core.journal.checkpoint().await.map_err(|error| Refusal::Failed(error.to_string()))?;
    }
    Ok(SaveNamespaceResponseProto { saved: Some(!is_recent) })
}

async fn refresh_nodes(
    core: Arc<Core>,
    caller: Caller,
    _: RefreshNodesRequestProto,
) -> Reply<RefreshNodesResponseProto> {
    core.user(&caller).await?.check_superuser()?;
    if !core.config.is_set(&INCLUDED_HOSTS) && !core.config.is_set(&EXCLUDED_HOSTS) {
        let problem = format!("Neither {INCLUDED_HOSTS} nor {EXCLUDED_HOSTS} was set when the NameNode started.");
        return Err(Refusal::OutOfBounds(format!("{problem} Set one, and restart it.")));
    }
    let config = core.config.clone();
    let loaded =
        spawn_blocking(move || Hosts::load(&config)).await.map_err(|error| Refusal::Failed(error.to_string()))?;
    let loaded = loaded.map_err(|error| Refusal::Failed(error.to_string()))?;
    let mut hosts = core.hosts.write();
    *hosts = loaded;
    core.shared.update(|state, _| state.blocks.refresh_nodes(|node| hosts.admits(node), |node| hosts.excludes(node)));
    Ok(RefreshNodesResponseProto {})
}

//! The calls that DataNodes make.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use tokio::task::yield_now;
use tokio::time::timeout;
use tusk_protocol::proto::tusk::{self as wire, *};
use tusk_protocol::rpc::{Caller, Router};
use tusk_protocol::{Block, BlockId, GenStamp};

use super::from_proto::label;
use super::to_proto::node_id;
use super::{Core, Reply};
use crate::blocks::{self, Commands, Contact, Report, Session};
use crate::namespace::operations::FinishRecovery;
use crate::refusal::Refusal;

/// How long a call for commands is held when there are none.
const POLL_TIME: Duration = Duration::from_secs(20);
/// How long a recovered file stays open for the reports of its replicas.
const RECOVERY_PATIENCE: Duration = Duration::from_secs(1);
const REPLICAS_PER_SLICE: usize = 1000;
/// A writer may be waiting for a small report.
const MAX_REPLICAS_OUT_OF_TURN: usize = 200;

pub fn routes(router: Router<Core>) -> Router<Core> {
    router
        .route(identify)
        .route(register)
        .route(heartbeat)
        .route(report)
        .route(commands)
        .guard(super::if_active)
        .route(finish_recovery)
}

async fn identify(core: Arc<Core>, _: Caller, _: IdentifyRequest) -> Reply<IdentifyReply> {
    let (identity, (member_id, _)) = (core.identity.clone(), core.journal.seat());
    Ok(IdentifyReply { filesystem_id: identity.filesystem_id, block_pool_id: identity.block_pool_id, member_id })
}

async fn register(core: Arc<Core>, caller: Caller, request: RegisterRequest) -> Reply<RegisterReply> {
    if request.filesystem_id != core.identity.filesystem_id {
        let (theirs, ours) = (&request.filesystem_id, &core.identity.filesystem_id);
        return Err(Refusal::NodeRefused(format!("its folders belong to filesystem {theirs}, and this is {ours}")));
    }
    let id = request.id;
    let port = |port: u32| u16::try_from(port).map_err(|_| Refusal::NodeRefused(format!("{port} is not a port")));
    let ip = id.ip_addr.parse().ok().filter(|ip: &IpAddr| !ip.is_unspecified()).unwrap_or(caller.peer().ip());
    let contact = Contact {
        uuid: label(id.datanode_uuid)?,
        host_name: label(id.host_name)?,
        transfer_address: SocketAddr::new(ip, port(id.xfer_port)?),
        http_port: port(id.info_port)?,
        ipc_port: port(id.ipc_port)?,
    };
    // A guess at the rack would put all of a block's replicas in one.
    let rack = core.topology.rack(ip, Some(&contact.host_name)).await;
    let rack = rack.map_err(|error| Refusal::NodeRefused(error.to_string()))?;
    let hosts = core.hosts.read();
    if !hosts.admits(&contact) {
        return Err(Refusal::NodeRefused(format!("{} is not listed in dfs.hosts", contact.transfer_address)));
    }
    let (is_excluded, usage) = (hosts.excludes(&contact), usage(&request.usage));
    let (session, term) = core.shared.update(|state, now| {
        state.blocks.register(contact, rack, usage, is_excluded, now).map(|session| (session, state.blocks.term()))
    })?;
    watch_connection(&core, caller, session);
    Ok(RegisterReply { session: session.0, term })
}

/// A DataNode that is killed closes its connection long before it misses a heartbeat.
fn watch_connection(core: &Arc<Core>, caller: Caller, session: Session) {
    let core = core.clone();
    tokio::spawn(async move {
        if core.stop.run_until_cancelled(caller.hung_up()).await.is_some() {
            // An error means that the session is over already.
            let _ = core.shared.update(|state, _| state.blocks.set_connected(session, false));
        }
    });
}

async fn heartbeat(core: Arc<Core>, _: Caller, request: HeartbeatRequest) -> Reply<HeartbeatReply> {
    core.shared.update(|state, now| state.blocks.heartbeat(Session(request.session), usage(&request.usage), now))?;
    let (mut seats, (own, _)) = (core.journal.applied().members.seats, core.journal.seat());
    seats.remove(&own);
    Ok(HeartbeatReply { namenodes: seats.into_values().map(|seat| seat.address).collect() })
}

async fn report(core: Arc<Core>, _: Caller, request: ReportRequest) -> Reply<ReportReply> {
    let replicas: Vec<_> = request.replicas.into_iter().map(replica).collect::<Reply<_>>()?;
    let is_large = replicas.len() > MAX_REPLICAS_OUT_OF_TURN;
    let _turn = if is_large { Some(core.shared.report_turns.lock().await) } else { None };
    let (mut rest, mut starts_full) = (&replicas[..], request.starts_full_report);
    loop {
        let replicas = rest.split_off(..rest.len().min(REPLICAS_PER_SLICE)).unwrap_or_default();
        let slice = Report { replicas, starts_full, ends_full: request.ends_full_report && rest.is_empty() };
        core.shared.update(|state, now| state.blocks.report(&state.namespace, Session(request.session), slice, now))?;
        if rest.is_empty() {
            break;
        }
        starts_full = false;
        yield_now().await;
    }
    core.shared.announce_reports(replicas.iter().map(|replica| replica.block.id));
    for FailedCopy { block_id, target_uuid } in request.failed_copies {
        core.shared.update(|state, now| {
            state.blocks.copy_failed(state.namespace.tree(), BlockId(block_id), &target_uuid, now)
        });
    }
    Ok(ReportReply {})
}

async fn commands(core: Arc<Core>, caller: Caller, request: CommandsRequest) -> Reply<CommandsReply> {
    let session = Session(request.session);
    if core.shared.update(|state, _| state.blocks.set_connected(session, true))? {
        watch_connection(&core, caller.clone(), session);
    }
    let node = core.shared.read().blocks.nodes().of_session(session)?;
    let take = async {
        loop {
            let signalled = core.shared.commands_for(node).notified();
            let turn = core.shared.command_turns.lock().await;
            // Holding the turn meanwhile is what makes the other nodes queue for it, and not ahead of clients.
            core.shared.give_way().await;
            let taken =
                core.shared.update(|state, _| match state.blocks.take_commands(state.namespace.tree(), session) {
                    Ok(commands) if commands.is_empty() && state.blocks.nodes()[node].is_connected => None,
                    taken => Some(taken),
                });
            drop(turn);
            match taken {
                Some(taken) => break taken,
                None => signalled.await,
            }
        }
    };
    let commands = tokio::select! {
        biased;
        () = caller.hung_up() => None,
        taken = timeout(POLL_TIME, take) => taken.ok(),
    };
    let commands = commands.transpose()?.unwrap_or_default();
    if !commands.is_empty() {
        // A DataNode that has restarted does not remember the newest term.
        core.admit(&caller).await?;
    }
    Ok(commands_reply(&core, commands))
}

fn commands_reply(core: &Core, commands: Commands) -> CommandsReply {
    let state = core.shared.read();
    let (node, pool_id) = (|id| node_id(&state.blocks.nodes()[id]), &core.identity.block_pool_id);
    let deletes = commands.deletes.into_iter().map(|(id, stamp)| DeleteCommand { block_id: id.0, gen_stamp: stamp.0 });
    let copies = commands
        .copies
        .into_iter()
        .map(|(block, target)| CopyCommand { block: block.to_proto(pool_id), target: node(target) });
    let recoveries = commands.recoveries.into_iter().map(|order| RecoverCommand {
        block: order.block.to_proto(pool_id),
        new_gen_stamp: order.recovery.gen_stamp.0,
        holders: order.holders.into_iter().map(node).collect(),
        truncate_to_bytes: order.recovery.truncates.then_some(order.block.len_bytes),
    });
    CommandsReply { deletes: deletes.collect(), copies: copies.collect(), recoveries: recoveries.collect() }
}

async fn finish_recovery(core: Arc<Core>, _: Caller, request: FinishRecoveryRequest) -> Reply<FinishRecoveryReply> {
    let FinishRecoveryRequest { block_id, new_gen_stamp, len_bytes, .. } = request;
    let block = Block { id: BlockId(block_id), gen_stamp: GenStamp(new_gen_stamp), len_bytes };
    let edit = core.own_edit(FinishRecovery { block });
    if core.check(&edit).await?.is_none() {
        if len_bytes > 0 {
            // A recovery must end even if its only replicas are corrupt, so the file closes with or without a report.
            core.await_replicas(block, RECOVERY_PATIENCE).await;
        } else if !core.shared.read().may_drop(block.id) {
            return Err(Refusal::WrongRecovery(block));
        }
        core.journal.propose(edit).await?;
    }
    Ok(FinishRecoveryReply {})
}

fn usage(usage: &wire::Usage) -> blocks::Usage {
    let wire::Usage { capacity_bytes, used_bytes, remaining_bytes, transfers, .. } = *usage;
    blocks::Usage { capacity_bytes, used_bytes, remaining_bytes, transfers }
}

fn replica(replica: wire::Replica) -> Reply<blocks::Replica> {
    let state = match ReplicaState::try_from(replica.state).map_err(|error| Refusal::BadArgument(error.to_string()))? {
        ReplicaState::Finalized => blocks::ReplicaState::Finalized,
        ReplicaState::BeingWritten | ReplicaState::AwaitingRecovery => blocks::ReplicaState::Unfinished,
        ReplicaState::Corrupt => blocks::ReplicaState::Corrupt,
        ReplicaState::Gone => blocks::ReplicaState::Gone,
    };
    let block =
        Block { id: BlockId(replica.block_id), gen_stamp: GenStamp(replica.gen_stamp), len_bytes: replica.len_bytes };
    Ok(blocks::Replica { block, state })
}

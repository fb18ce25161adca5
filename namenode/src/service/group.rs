//! Calls about the group, from its operator and from its other members.

use std::convert::Infallible;
use std::sync::Arc;

use tokio::task::spawn_blocking;
use tusk_daemon::Secret;
use tusk_protocol::proto::common::*;
use tusk_protocol::proto::tusk::*;
use tusk_protocol::rpc::{Auth, Caller, Router};
use tusk_protocol::{RemoteError, class, protocols};

use super::{Core, Reply};
use crate::namespace::Namespace;
use crate::refusal::Refusal;

pub fn routes(router: Router<Core>, secret: &Secret) -> Router<Core> {
    let elected = "tusk's NameNodes elect their leader. Use `tusk haadmin -failover` to choose one.";
    let router = router.protocol(protocols::HA_SERVICE, Auth::Simple).route(get_service_status).route(monitor_health);
    ["transitionToActive", "transitionToStandby", "transitionToObserver"]
        .into_iter()
        .fold(router, |router, method| router.refuse(method, RemoteError::new(class::UNSUPPORTED, elected)))
        .protocol(protocols::PEERS, secret.auth())
        .route(tell_peer)
        .protocol(protocols::GROUP, Auth::Simple)
        .route(status)
        .guard(super::if_active)
        .route(hand_over)
        .route(remove_member)
}

impl Core {
    pub(super) fn ha_state(&self) -> i32 {
        if self.is_active() { HaServiceStateProto::Active } else { HaServiceStateProto::Standby }.into()
    }
}

async fn get_service_status(
    core: Arc<Core>,
    _: Caller,
    _: GetServiceStatusRequestProto,
) -> Reply<GetServiceStatusResponseProto> {
    Ok(GetServiceStatusResponseProto { state: core.ha_state(), ready_to_become_active: None })
}

/// A NameNode whose log fails stops, so one that answers is healthy.
async fn monitor_health(_: Arc<Core>, _: Caller, _: MonitorHealthRequestProto) -> Reply<MonitorHealthResponseProto> {
    Ok(MonitorHealthResponseProto {})
}

async fn tell_peer(core: Arc<Core>, _: Caller, message: PeerMessage) -> Reply<PeerMessage> {
    let answer = core.journal.answer(&message.content).await;
    Ok(PeerMessage { content: answer.map_err(|error| Refusal::Failed(error.to_string()))? })
}

async fn status(core: Arc<Core>, caller: Caller, request: GroupStatusRequest) -> Reply<GroupStatus> {
    let (meta, digest) = if request.with_digest {
        core.user(&caller).await?.check_superuser()?;
        let (meta, namespace) = core.journal.freeze();
        let digest = spawn_blocking(move || digest(&namespace)).await;
        (meta, Some(digest.map_err(|error| Refusal::Failed(error.to_string()))?))
    } else {
        (core.journal.applied(), None)
    };
    // While the group changes, only those that are on both sides of the change are sure of their votes.
    let votes = |id| meta.members.voters.iter().all(|voters| voters.contains(&id));
    let members = meta.members.seats.iter().map(|(&id, seat)| GroupMember {
        name: seat.name.clone(),
        address: seat.address.clone(),
        votes: votes(id),
    });
    let ((id, seat), is_active, term) = (core.journal.seat(), core.is_active(), core.journal.term());
    let state = core.shared.read();
    Ok(GroupStatus {
        group_id: core.identity.node_uuid.clone(),
        name: seat.name,
        is_active,
        term,
        applied_index: meta.index(),
        members: members.collect(),
        live_datanodes: state.blocks.nodes().live_count() as u32,
        is_in_safe_mode: state.is_in_safe_mode(),
        digest,
        votes: votes(id),
    })
}

/// Of what an image would hold.
fn digest(namespace: &Namespace) -> u32 {
    let (mut hasher, mut buffer) = (crc32fast::Hasher::new(), Vec::new());
    let Ok(()) = namespace.save(|record| {
        buffer.clear();
        buffer = postcard::to_extend(record, std::mem::take(&mut buffer)).expect("every record can be serialized");
        hasher.update(&buffer);
        Ok::<_, Infallible>(())
    });
    hasher.finalize()
}

async fn hand_over(core: Arc<Core>, caller: Caller, request: HandOverRequest) -> Reply<HandOverReply> {
    core.user(&caller).await?.check_superuser()?;
    core.journal.hand_over(Some(&request.successor)).await.map(|()| HandOverReply {})
}

async fn remove_member(core: Arc<Core>, caller: Caller, request: RemoveMemberRequest) -> Reply<RemoveMemberReply> {
    core.user(&caller).await?.check_superuser()?;
    core.journal.remove_member(&request.name).await.map(|()| RemoveMemberReply {})
}

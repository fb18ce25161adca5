//! The calls of application masters, whose token is all that names them.

use std::sync::Arc;

use tusk_config::HostPort;
use tusk_protocol::proto::yarn::{
    AllocateRequestProto, AllocateResponseProto, FinishApplicationMasterRequestProto,
    FinishApplicationMasterResponseProto, NmTokenProto, PriorityProto, RegisterApplicationMasterRequestProto,
    RegisterApplicationMasterResponseProto, SchedulerResourceTypes,
};
use tusk_protocol::rpc::{Auth, Caller, Router, Service};
use tusk_protocol::token::Token;
use tusk_protocol::yarn::extension::WatchContainers;
use tusk_protocol::yarn::{AttemptId, BadMessage, MASTER_PROTOCOL, NodeId, convert_all, refuse};

use crate::error::Refusal;
use crate::resourcemanager::Shared;
use crate::resourcemanager::state::{Answer, Question};
use crate::tokens;

pub fn routes(shared: &Arc<Shared>, auth: Auth) -> Service {
    let router = Router::new(shared.clone()).protocol(MASTER_PROTOCOL, auth);
    router.route(register).route(allocate).route(watch).route(finish).build()
}

async fn attempt_of(shared: &Shared, caller: &Caller) -> Result<AttemptId, Refusal> {
    let id = tokens::master_of(caller)?;
    shared.recall(id.application).await;
    Ok(id)
}

async fn register(
    shared: Arc<Shared>,
    caller: Caller,
    request: RegisterApplicationMasterRequestProto,
) -> Result<RegisterApplicationMasterResponseProto, Refusal> {
    let id = attempt_of(&shared, &caller).await?;
    let port = u16::try_from(request.rpc_port()).ok().filter(|port| *port > 0);
    let address = request.host.filter(|host| !host.is_empty()).zip(port).map(|(host, port)| HostPort::new(host, port));
    let tracking_url = given_url(request.tracking_url);
    shared.update(|state, now| state.register_master(now, id, address, tracking_url))?;
    let state = shared.state.lock();
    Ok(RegisterApplicationMasterResponseProto {
        maximum_capability: Some(state.scheduler().largest_container().into()),
        queue: Some(state.report(id.application)?.queue),
        scheduler_resource_types: vec![SchedulerResourceTypes::Memory.into()],
        resource_types: super::resource_types(),
        ..RegisterApplicationMasterResponseProto::default()
    })
}

/// Never held: a Java master has one call in flight, and its next asks would wait behind it.
async fn allocate(
    shared: Arc<Shared>,
    caller: Caller,
    request: AllocateRequestProto,
) -> Result<AllocateResponseProto, Refusal> {
    let (id, question) = (attempt_of(&shared, &caller).await?, request.try_into()?);
    Ok(shared.update(|state, now| state.allocate(now, id, question))?.into())
}

async fn watch(shared: Arc<Shared>, caller: Caller, _: WatchContainers) -> Result<(), Refusal> {
    let id = attempt_of(&shared, &caller).await?;
    shared.hold(&caller, |state| state.watch_mailbox(id)).await;
    Ok(())
}

async fn finish(
    shared: Arc<Shared>,
    caller: Caller,
    request: FinishApplicationMasterRequestProto,
) -> Result<FinishApplicationMasterResponseProto, Refusal> {
    let id = attempt_of(&shared, &caller).await?;
    let status = request.final_application_status().into();
    let (diagnostics, history_url) = (request.diagnostics.unwrap_or_default(), given_url(request.tracking_url));
    shared.update(|state, now| state.finish_master(now, id, status, diagnostics, history_url))?;
    shared.store.flushed().await;
    Ok(FinishApplicationMasterResponseProto { is_unregistered: Some(true) })
}

fn given_url(url: Option<String>) -> Option<String> {
    url.filter(|url| !["", "N/A"].contains(&url.as_str()))
}

impl TryFrom<AllocateRequestProto> for Question {
    type Error = BadMessage;

    fn try_from(request: AllocateRequestProto) -> Result<Self, BadMessage> {
        refuse([
            (!request.update_requests.is_empty(), "resizing a container"),
            (!request.scheduling_requests.is_empty(), "placement constraints"),
        ])?;
        let (response_id, progress) = (request.response_id(), request.progress());
        let blacklist = request.blacklist_request.unwrap_or_default();
        let additions = blacklist.blacklist_additions.into_iter().map(|place| (place, true));
        Ok(Self {
            response_id,
            progress,
            asks: convert_all(request.ask)?,
            releases: convert_all(request.release)?,
            avoidances: additions.chain(blacklist.blacklist_removals.into_iter().map(|place| (place, false))).collect(),
        })
    }
}

impl From<Answer> for AllocateResponseProto {
    fn from(answer: Answer) -> Self {
        let node_token =
            |(node, token): (NodeId, Token)| NmTokenProto { node_id: Some(node.into()), token: Some(token.into()) };
        Self {
            response_id: Some(answer.response_id),
            allocated_containers: answer.granted.into_iter().map(Into::into).collect(),
            nm_tokens: answer.node_tokens.into_iter().map(node_token).collect(),
            completed_container_statuses: answer.completed.into_iter().map(Into::into).collect(),
            updated_nodes: answer.lost_nodes.into_iter().map(Into::into).collect(),
            limit: Some(answer.headroom.into()),
            num_cluster_nodes: Some(answer.node_count as i32),
            application_priority: Some(PriorityProto { priority: Some(0) }),
            ..Self::default()
        }
    }
}

//! The calls about an application's attempts and containers.

use std::sync::Arc;

use tusk_protocol::proto::yarn::*;
use tusk_protocol::rpc::{Caller, Router};
use tusk_protocol::yarn::{ApplicationState, AttemptId, BadMessage, ContainerId, required};

use super::Reply;
use super::applications::view;
use crate::error::Refusal;
use crate::resourcemanager::Shared;
use crate::resourcemanager::overview::{ApplicationView, ContainerView};

pub fn routes(router: Router<Shared>) -> Router<Shared> {
    router.route(attempts).route(attempt).route(fail).route(containers).route(container)
}

async fn attempts(
    shared: Arc<Shared>,
    _: Caller,
    request: GetApplicationAttemptsRequestProto,
) -> Reply<GetApplicationAttemptsResponseProto> {
    let application = view(&shared, required(request.application_id, "application id")?).await?;
    let application_attempts = application.attempts().map(|id| attempt_report(&application, id)).collect();
    Ok(GetApplicationAttemptsResponseProto { application_attempts })
}

async fn attempt(
    shared: Arc<Shared>,
    _: Caller,
    request: GetApplicationAttemptReportRequestProto,
) -> Reply<GetApplicationAttemptReportResponseProto> {
    let id = required(request.application_attempt_id, "attempt id")?;
    let report = attempt_report(&application_of(&shared, id).await?, id);
    Ok(GetApplicationAttemptReportResponseProto { application_attempt_report: Some(report) })
}

async fn fail(
    shared: Arc<Shared>,
    caller: Caller,
    request: FailApplicationAttemptRequestProto,
) -> Reply<FailApplicationAttemptResponseProto> {
    let id: AttemptId = required(request.application_attempt_id, "attempt id")?;
    let user = shared.user(caller.user()).await;
    shared.recall(id.application).await;
    shared.update(|state, now| state.fail_master(now, &user, id))?;
    Ok(FailApplicationAttemptResponseProto {})
}

async fn containers(
    shared: Arc<Shared>,
    _: Caller,
    request: GetContainersRequestProto,
) -> Reply<GetContainersResponseProto> {
    let id = required(request.application_attempt_id, "attempt id")?;
    application_of(&shared, id).await?;
    let containers = shared.containers(id.application).into_iter().filter(|container| container.id.attempt == id);
    Ok(GetContainersResponseProto { containers: containers.map(Into::into).collect() })
}

async fn container(
    shared: Arc<Shared>,
    _: Caller,
    request: GetContainerReportRequestProto,
) -> Reply<GetContainerReportResponseProto> {
    let id: ContainerId = required(request.container_id, "container id")?;
    let masters = application_of(&shared, id.attempt).await?.masters;
    let found = masters.into_iter().chain(shared.containers(id.attempt.application)).find(|it| it.id == id);
    Ok(GetContainerReportResponseProto { container_report: Some(found.ok_or(Refusal::EndedContainer(id))?.into()) })
}

async fn application_of(shared: &Shared, id: AttemptId) -> Reply<ApplicationView> {
    let application = view(shared, id.application).await?;
    let is_known = application.attempts().any(|known| known == id);
    is_known.then_some(application).ok_or(Refusal::UnknownAttempt(id))
}

pub fn attempt_report(application: &ApplicationView, id: AttemptId) -> ApplicationAttemptReportProto {
    use YarnApplicationAttemptStateProto as State;
    let (master, mut report) = (application.master_of(id), application.report.clone());
    if report.attempt != Some(id) {
        (report.state, report.master, report.tracking_url) = (ApplicationState::Failed, None, None);
        report.diagnostics = master.map(|master| master.diagnostics.clone()).unwrap_or_default();
    }
    let state = match report.state {
        ApplicationState::Accepted if master.is_none() => State::AppAttemptScheduled,
        ApplicationState::Accepted => State::AppAttemptLaunched,
        ApplicationState::Running => State::AppAttemptRunning,
        ApplicationState::Finished => State::AppAttemptFinished,
        ApplicationState::Failed => State::AppAttemptFailed,
        ApplicationState::Killed => State::AppAttemptKilled,
    };
    let ApplicationReportProto { host, rpc_port, tracking_url, original_tracking_url, diagnostics, .. } = report.into();
    ApplicationAttemptReportProto {
        application_attempt_id: Some(id.into()),
        host,
        rpc_port,
        tracking_url,
        original_tracking_url,
        diagnostics,
        yarn_application_attempt_state: Some(state.into()),
        am_container_id: master.map(|master| master.id.into()),
        start_time: master.map(|master| master.started_ms as i64),
        finish_time: master.map(|master| master.finished_ms as i64),
    }
}

impl From<ContainerView> for ContainerReportProto {
    fn from(view: ContainerView) -> Self {
        let state = if view.finished_ms == 0 { ContainerStateProto::CRunning } else { ContainerStateProto::CComplete };
        Self {
            log_url: Some(view.log_url()),
            container_id: Some(view.id.into()),
            resource: Some(view.size.into()),
            node_id: Some(view.node.into()),
            priority: Some(PriorityProto { priority: Some(view.priority) }),
            creation_time: Some(view.started_ms as i64),
            finish_time: Some(view.finished_ms as i64),
            diagnostics_info: Some(view.diagnostics),
            container_state: Some(state.into()),
            node_http_address: Some(format!("http://{}", view.http_address)),
            execution_type: Some(ExecutionTypeProto::Guaranteed.into()),
        }
    }
}

impl TryFrom<ContainerReportProto> for ContainerView {
    type Error = BadMessage;

    fn try_from(report: ContainerReportProto) -> Result<Self, BadMessage> {
        Ok(Self {
            http_address: report.node_http_address().trim_start_matches("http://").into(),
            priority: report.priority.unwrap_or_default().priority(),
            started_ms: report.creation_time() as u64,
            finished_ms: report.finish_time() as u64,
            id: required(report.container_id, "container id")?,
            node: required(report.node_id, "container's node")?,
            size: required(report.resource, "container's size")?,
            diagnostics: report.diagnostics_info.unwrap_or_default(),
        })
    }
}

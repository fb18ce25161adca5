//! Submitting, following, listing, moving and killing applications.

use std::sync::Arc;

use tusk_protocol::proto::yarn::*;
use tusk_protocol::rpc::{Caller, Router};
use tusk_protocol::yarn::extension::WatchApplication;
use tusk_protocol::yarn::{ApplicationId, ApplicationReport, Resource, Submission, required};

use super::Reply;
use crate::resourcemanager::overview::ApplicationView;
use crate::resourcemanager::{Shared, now};

pub fn routes(router: Router<Shared>) -> Router<Shared> {
    router.route(new_application).route(submit).route(report).route(watch).route(list).route(move_to_queue).route(kill)
}

async fn new_application(
    shared: Arc<Shared>,
    _: Caller,
    _: GetNewApplicationRequestProto,
) -> Reply<GetNewApplicationResponseProto> {
    let mut state = shared.state.lock();
    Ok(GetNewApplicationResponseProto {
        application_id: Some(state.new_application().into()),
        maximum_capability: Some(state.scheduler().largest_container().into()),
    })
}

async fn submit(
    shared: Arc<Shared>,
    caller: Caller,
    request: SubmitApplicationRequestProto,
) -> Reply<SubmitApplicationResponseProto> {
    let submission: Submission = required(request.application_submission_context, "submission")?;
    shared.recall(submission.id).await;
    let user = shared.user(caller.user()).await;
    shared.update(|state, now| state.submit(now, &user, submission))?;
    // The master is already starting, so this wait is not the job's.
    shared.store.flushed().await;
    Ok(SubmitApplicationResponseProto {})
}

async fn report(
    shared: Arc<Shared>,
    _: Caller,
    request: GetApplicationReportRequestProto,
) -> Reply<GetApplicationReportResponseProto> {
    current_report(&shared, required(request.application_id, "application id")?).await
}

async fn watch(
    shared: Arc<Shared>,
    caller: Caller,
    request: WatchApplication,
) -> Reply<GetApplicationReportResponseProto> {
    let seen: ApplicationReport = required(request.seen, "report")?;
    shared.recall(seen.id).await;
    shared.hold(&caller, |state| state.watch_report(&seen)).await;
    current_report(&shared, seen.id).await
}

async fn current_report(shared: &Shared, id: ApplicationId) -> Reply<GetApplicationReportResponseProto> {
    Ok(GetApplicationReportResponseProto { application_report: Some(view(shared, id).await?.into()) })
}

pub(super) async fn view(shared: &Shared, id: ApplicationId) -> Reply<ApplicationView> {
    shared.recall(id).await;
    shared.state.lock().application_view(now(), id)
}

async fn move_to_queue(
    shared: Arc<Shared>,
    caller: Caller,
    request: MoveApplicationAcrossQueuesRequestProto,
) -> Reply<MoveApplicationAcrossQueuesResponseProto> {
    let (id, user) = (request.application_id.try_into()?, shared.user(caller.user()).await);
    shared.recall(id).await;
    shared.update(|state, _| state.move_application(&user, id, &request.target_queue))?;
    shared.store.flushed().await;
    Ok(MoveApplicationAcrossQueuesResponseProto {})
}

async fn kill(
    shared: Arc<Shared>,
    caller: Caller,
    request: KillApplicationRequestProto,
) -> Reply<KillApplicationResponseProto> {
    kill_as(&shared, caller.user(), required(request.application_id, "application id")?, request.diagnostics()).await?;
    Ok(KillApplicationResponseProto { is_kill_completed: Some(true) })
}

pub async fn kill_as(shared: &Shared, user: &str, id: ApplicationId, reason: &str) -> Reply<()> {
    let user = shared.user(user).await;
    shared.recall(id).await;
    shared.update(|state, now| state.kill(now, &user, id, reason))?;
    shared.store.flushed().await;
    Ok(())
}

async fn list(
    shared: Arc<Shared>,
    caller: Caller,
    request: GetApplicationsRequestProto,
) -> Reply<GetApplicationsResponseProto> {
    let limit = request.limit.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX);
    let is_in_scope = |it: &ApplicationView| {
        request.scope() != ApplicationsRequestScopeProto::Own || it.report.user == **caller.user()
    };
    shared.recovered.wait().await;
    let applications = select(&shared, &request).filter(is_in_scope).take(limit).map(Into::into).collect();
    Ok(GetApplicationsResponseProto { applications })
}

/// The applications that pass a request's filters, but for its scope and its limit.
pub fn select(shared: &Shared, request: &GetApplicationsRequestProto) -> impl Iterator<Item = ApplicationView> {
    let queues =
        Vec::from_iter(request.queues.iter().map(|name| shared.state.lock().scheduler().layout().path_of(name)));
    let allows = |wanted: &[String], value: &str| wanted.is_empty() || wanted.iter().any(|one| one == value);
    let any_alike = |wanted: &[String], values: &[String]| {
        wanted.is_empty() || wanted.iter().any(|one| values.iter().any(|value| one.eq_ignore_ascii_case(value)))
    };
    let is_within = |from: Option<i64>, to: Option<i64>, ms: u64| {
        (from.unwrap_or(0)..=to.unwrap_or(i64::MAX)).contains(&(ms as i64))
    };
    shared.applications().into_iter().filter(move |ApplicationView { report, .. }| {
        let state = YarnApplicationStateProto::from(report.state).into();
        (request.application_states.is_empty() || request.application_states.contains(&state))
            && request.name.as_ref().is_none_or(|name| *name == report.name)
            && allows(&queues, &report.queue)
            && allows(&request.users, &report.user)
            && any_alike(&request.application_types, std::slice::from_ref(&report.kind))
            && any_alike(&request.application_tags, &report.tags)
            && is_within(request.start_begin, request.start_end, report.started_ms)
            && is_within(request.finish_begin, request.finish_end, report.finished_ms)
    })
}

/// Java's commands read the usage without checking for null.
impl From<ApplicationView> for ApplicationReportProto {
    fn from(view: ApplicationView) -> Self {
        let ApplicationView { load, spent, wasted, .. } = view;
        let by_name = |Resource { memory_mb, vcores }| {
            let entry = |(key, value): (&str, u64)| StringLongMapProto { key: key.into(), value: value as i64 };
            [("memory-mb", memory_mb), ("vcores", vcores)].map(entry).into()
        };
        let usage = ApplicationResourceUsageReportProto {
            num_used_containers: Some(load.containers as i32),
            num_reserved_containers: Some(0),
            used_resources: Some(load.held.into()),
            needed_resources: Some(load.held.into()),
            reserved_resources: Some(Resource::default().into()),
            memory_seconds: Some(spent.memory_mb as i64),
            vcore_seconds: Some(spent.vcores as i64),
            queue_usage_percentage: Some(100.0 * view.queue_share as f32),
            cluster_usage_percentage: Some(100.0 * view.cluster_share as f32),
            preempted_memory_seconds: Some(wasted.memory_mb as i64),
            preempted_vcore_seconds: Some(wasted.vcores as i64),
            application_resource_usage_map: by_name(spent),
            application_preempted_resource_usage_map: by_name(wasted),
        };
        let launch_time = view.masters.first().map(|master| master.started_ms as i64);
        Self { app_resource_usage: Some(usage), launch_time, ..view.report.into() }
    }
}

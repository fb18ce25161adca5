//! The calls that Apache's job client makes about a job whose master has gone.

use std::sync::Arc;

use tusk_client::jobs::{self, Attempt, JobRecord, TaskKind};
use tusk_protocol::proto::mapreduce::*;
use tusk_protocol::rpc::{Auth, Caller, Router, Service};
use tusk_protocol::yarn::{ApplicationId, BadMessage, required};
use tusk_protocol::{RemoteError, class};

use super::archive::Archive;
use super::reports::Reports;

const PROTOCOL: &str = "org.apache.hadoop.mapreduce.v2.api.HSClientProtocolPB";

type Reply<T> = Result<T, Refusal>;

#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error(transparent)]
    BadMessage(#[from] BadMessage),
    #[error(transparent)]
    Failed(#[from] jobs::Error),
    #[error("Unknown Job {}", .0.with_prefix("job"))]
    UnknownJob(ApplicationId),
    #[error("{0} has no such attempt")]
    UnknownAttempt(String),
}

pub fn routes(archive: Arc<Archive>) -> Service {
    let router = Router::new(archive).protocol(PROTOCOL, Auth::Simple);
    let router = router.route(job).route(counters).route(tasks).route(attempt).route(events).route(diagnostics);
    let too_late = RemoteError::new(class::IO, "Invalid operation on completed job");
    let changes = ["killJob", "killTask", "killTaskAttempt", "failTaskAttempt"];
    changes.into_iter().fold(router, |router, method| router.refuse(method, too_late.clone())).build()
}

async fn find(archive: &Archive, job: Option<JobIdProto>) -> Reply<(ApplicationId, Arc<JobRecord>)> {
    let id = required(job.and_then(|job| job.app_id), "job id")?;
    Ok((id, archive.find(id).await?.ok_or(Refusal::UnknownJob(id))?))
}

async fn with_attempt<T>(
    archive: &Archive,
    id: Option<TaskAttemptIdProto>,
    answer: impl FnOnce(Reports, &Attempt) -> T,
) -> Reply<T> {
    let id = id.unwrap_or_default();
    let task = id.task_id.unwrap_or_default();
    let (application, job) = find(archive, task.job_id).await?;
    let wanted = (kind_of(task.task_type()), task.id() as u32, id.id() as u32);
    let attempt = job.details.attempts.iter().find(|it| (it.kind, it.task, it.number) == wanted);
    let attempt = attempt.ok_or_else(|| Refusal::UnknownAttempt(job.summary.id.clone()))?;
    Ok(answer(Reports { application, job: &job }, attempt))
}

/// The client takes a reply with no report to mean that there is no such job.
async fn job(archive: Arc<Archive>, _: Caller, request: GetJobReportRequestProto) -> Reply<GetJobReportResponseProto> {
    let (application, job) = match find(&archive, request.job_id).await {
        Err(Refusal::UnknownJob(_)) => return Ok(GetJobReportResponseProto::default()),
        found => found?,
    };
    let mut report = Reports { application, job: &job }.job();
    if let Some(files) = archive.jobs.history.java_files(application).await? {
        (report.job_file, report.history_file) = (Some(files.settings.to_string()), Some(files.events.to_string()));
    }
    report.tracking_url = Some(format!("http://{}/jobhistory/job/{}", archive.web_address, job.summary.id));
    Ok(GetJobReportResponseProto { job_report: Some(report) })
}

async fn counters(
    archive: Arc<Archive>,
    _: Caller,
    request: GetCountersRequestProto,
) -> Reply<GetCountersResponseProto> {
    let (application, job) = find(&archive, request.job_id).await?;
    let counters =
        job.details.master.is_some().then(|| Reports { application, job: &job }.counters(&job.details.counts));
    Ok(GetCountersResponseProto { counters })
}

async fn tasks(
    archive: Arc<Archive>,
    _: Caller,
    request: GetTaskReportsRequestProto,
) -> Reply<GetTaskReportsResponseProto> {
    let (application, job) = find(&archive, request.job_id).await?;
    let tasks = job.tasks().into_iter().filter(|task| task.kind == kind_of(request.task_type()));
    let reports = Reports { application, job: &job };
    Ok(GetTaskReportsResponseProto { task_reports: tasks.map(|task| reports.task(&task)).collect() })
}

async fn attempt(
    archive: Arc<Archive>,
    _: Caller,
    request: GetTaskAttemptReportRequestProto,
) -> Reply<GetTaskAttemptReportResponseProto> {
    let report = with_attempt(&archive, request.task_attempt_id, |reports, attempt| reports.attempt(attempt)).await?;
    Ok(GetTaskAttemptReportResponseProto { task_attempt_report: Some(report) })
}

async fn events(
    archive: Arc<Archive>,
    _: Caller,
    request: GetTaskAttemptCompletionEventsRequestProto,
) -> Reply<GetTaskAttemptCompletionEventsResponseProto> {
    let (application, job) = find(&archive, request.job_id).await?;
    let [first, count] = [request.from_event_id(), request.max_events()].map(|number| number.max(0) as usize);
    let completion_events = Reports { application, job: &job }.endings().skip(first).take(count).collect();
    Ok(GetTaskAttemptCompletionEventsResponseProto { completion_events })
}

async fn diagnostics(
    archive: Arc<Archive>,
    _: Caller,
    request: GetDiagnosticsRequestProto,
) -> Reply<GetDiagnosticsResponseProto> {
    let text = with_attempt(&archive, request.task_attempt_id, |_, attempt| attempt.diagnostics.clone()).await?;
    Ok(GetDiagnosticsResponseProto { diagnostics: Vec::from_iter(Some(text).filter(|text| !text.is_empty())) })
}

fn kind_of(kind: TaskTypeProto) -> TaskKind {
    if kind == TaskTypeProto::Map { TaskKind::Map } else { TaskKind::Reduce }
}

impl From<Refusal> for RemoteError {
    fn from(refusal: Refusal) -> Self {
        Self::new(class::IO, refusal)
    }
}

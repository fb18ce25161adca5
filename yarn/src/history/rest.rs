//! The paths of Hadoop's History Server REST API.

use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::routing::get;
use serde_json::{Value, json};
use tusk_client::jobs::{self, JobRecord, Summary, Task};
use tusk_protocol::yarn::ApplicationId;

use super::archive::Archive;
use super::json;
use crate::rest::{self, Answer, Json, Parameters, Refusal};

const JOB_STATES: [&str; 8] = ["NEW", "INITED", "RUNNING", "SUCCEEDED", "FAILED", "KILL_WAIT", "KILLED", "ERROR"];

pub fn routes(archive: Arc<Archive>) -> axum::Router {
    let router = axum::Router::new().route("/ws/v1/history", get(info)).route("/ws/v1/history/info", get(info));
    let router = router.route("/ws/v1/history/mapreduce/jobs", get(list));
    let router = router.route("/ws/v1/history/mapreduce/jobs/", get(list));
    router.route("/ws/v1/history/mapreduce/jobs/{*path}", get(job)).with_state(archive)
}

async fn info(State(archive): State<Arc<Archive>>) -> Json {
    let build = format!("tusk {}", tusk_protocol::BUILD);
    Json(
        json!({"historyInfo": {"startedOn": archive.started_ms, "hadoopVersion": tusk_protocol::HADOOP_VERSION, "hadoopBuildVersion": build}}),
    )
}

async fn list(State(archive): State<Arc<Archive>>, Query(parameters): Query<Parameters>) -> Answer {
    let (text, limit) = (|name| rest::text(&parameters, name), rest::limit(&parameters)?);
    let (started, finished) = (rest::range(&parameters, "startedTime")?, rest::range(&parameters, "finishedTime")?);
    if text("state").is_some_and(|state| !JOB_STATES.contains(&state)) {
        return Err(Refusal::BadRequest(format!("state must be one of {}", JOB_STATES.join(", "))));
    }
    let is_wanted = |job: &&Summary| {
        let facts = [("user", &job.user), ("queue", &job.queue), ("state", &job.state.to_string())];
        facts.iter().all(|(name, fact)| text(*name).is_none_or(|wanted| wanted == *fact))
            && started.contains(&job.started_ms)
            && finished.contains(&job.finished_ms)
    };
    let jobs = Vec::from_iter(archive.list().await?.iter().filter(is_wanted).take(limit).map(json::summary));
    Ok(Json(json!({"jobs": {"job": jobs}})))
}

async fn job(State(archive): State<Arc<Archive>>, Path(path): Path<String>, Query(query): Query<Parameters>) -> Answer {
    let (id, rest) = path.split_once('/').unwrap_or((&path, ""));
    let not_found = || Refusal::NotFound(format!("job, {id}, is not found"));
    let job = archive.find(ApplicationId::parse_with_prefix(id, "job").map_err(|_| not_found())?).await?;
    let job = job.ok_or_else(not_found)?;
    Ok(Json(match rest.split_terminator('/').collect::<Vec<_>>()[..] {
        [] => json!({"job": json::job(&job)}),
        ["jobattempts"] => json!({"jobAttempts": {"jobAttempt": json::masters(&job)}}),
        ["counters"] => json!({"jobCounters": {"id": id, "counterGroup": json::job_counters(&job)}}),
        ["conf"] => json!({"conf": {"path": "", "property": json::settings(&job)}}),
        ["tasks"] => {
            let letter = query.get("type").filter(|letter| !letter.is_empty());
            if letter.is_some_and(|letter| letter != "m" && letter != "r") {
                return Err(Refusal::BadRequest("tasktype must be either m or r".into()));
            }
            let tasks =
                job.tasks().into_iter().filter(|task| letter.is_none_or(|it| it.starts_with(task.kind.letter())));
            json!({"tasks": {"task": Vec::from_iter(tasks.map(|task| json::task(&job, &task)))}})
        }
        ["tasks", id, ref rest @ ..] => {
            let found = job.tasks().into_iter().find(|task| job.task_id(task.kind, task.index) == id);
            task(&job, &found.ok_or_else(|| Refusal::NotFound(format!("task not found with id {id}")))?, rest)?
        }
        _ => return Err(no_such_path()),
    }))
}

fn task(job: &JobRecord, task: &Task, path: &[&str]) -> Result<Value, Refusal> {
    let attempt = |id: &str| {
        let found = task.attempts.iter().find(|attempt| job.attempt_id(attempt) == id);
        found.ok_or_else(|| Refusal::NotFound(format!("Error getting info on task attempt id {id}")))
    };
    Ok(match *path {
        [] => json!({"task": json::task(job, task)}),
        ["counters"] => {
            let groups = task.leading_attempt().map(|attempt| json::counters(job, attempt)).unwrap_or_default();
            json!({"jobTaskCounters": {"id": job.task_id(task.kind, task.index), "taskCounterGroup": groups}})
        }
        ["attempts"] => {
            json!({"taskAttempts": {"taskAttempt": Vec::from_iter(task.attempts.iter().map(|it| json::attempt(job, it)))}})
        }
        ["attempts", id] => json!({"taskAttempt": json::attempt(job, attempt(id)?)}),
        ["attempts", id, "counters"] => {
            json!({"jobTaskAttemptCounters": {"id": id, "taskAttemptCounterGroup": json::counters(job, attempt(id)?)}})
        }
        _ => return Err(no_such_path()),
    })
}

fn no_such_path() -> Refusal {
    Refusal::NotFound("there is nothing at this path".into())
}

impl From<jobs::Error> for Refusal {
    fn from(error: jobs::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

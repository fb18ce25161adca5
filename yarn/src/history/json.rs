//! A job's record, in the shapes of Hadoop's REST API.

use std::collections::HashMap;

use serde_json::{Value, json};
use tusk_client::jobs::{Attempt, CounterName, Counts, JobRecord, State, Summary, Task, TaskKind};
use tusk_config::HostPort;
use tusk_daemon::pages::text::elapsed_ms;

pub fn summary(job: &Summary) -> Value {
    json!({
        "id": job.id, "name": job.name, "user": job.user, "queue": job.queue, "state": job.state.to_string(),
        "submitTime": job.submitted_ms, "startTime": job.started_ms, "finishTime": job.finished_ms,
        "mapsTotal": job.maps.total, "mapsCompleted": job.maps.completed,
        "reducesTotal": job.reduces.total, "reducesCompleted": job.reduces.completed,
    })
}

pub fn job(job: &JobRecord) -> Value {
    let mut value = summary(&job.summary);
    value["uberized"] = job.summary.is_uber.into();
    value["diagnostics"] = job.summary.diagnostics.as_str().into();
    for (kind, word) in [(TaskKind::Map, "Map"), (TaskKind::Reduce, "Reduce")] {
        let ended = |state| job.details.attempts.iter().filter(move |it| (it.kind, it.state) == (kind, state));
        for (state, start) in [(State::Succeeded, "successful"), (State::Failed, "failed"), (State::Killed, "killed")] {
            value[format!("{start}{word}Attempts")] = ended(state).count().into();
        }
        let total_ms: u64 = ended(State::Succeeded).map(|it| elapsed_ms(it.started_ms, it.finished_ms)).sum();
        value[format!("avg{word}Time")] =
            total_ms.checked_div(ended(State::Succeeded).count() as u64).unwrap_or(0).into();
    }
    value
}

pub fn masters(job: &JobRecord) -> Vec<Value> {
    let masters = job.details.master.iter().map(|master| {
        json!({
            "id": master.number, "startTime": job.summary.started_ms, "containerId": master.site.container,
            "nodeId": HostPort::new(&master.site.host, master.site.port).to_string(),
            "nodeHttpAddress": master.site.http_address,
        })
    });
    masters.collect()
}

pub fn settings(job: &JobRecord) -> Vec<Value> {
    job.details.settings.iter().map(|(name, value)| json!({"name": name, "value": value, "source": []})).collect()
}

pub fn task(job: &JobRecord, task: &Task) -> Value {
    let leading = task.leading_attempt();
    let state = Some(job.state_of(task)).filter(|state| *state != State::Waiting);
    let state = state.map_or("SCHEDULED".to_owned(), |state| state.to_string());
    let (started_ms, finished_ms) = (task.started_ms(), task.finished_ms());
    let successful = leading.filter(|attempt| attempt.state == State::Succeeded);
    json!({
        "id": job.task_id(task.kind, task.index), "type": kind_name(task.kind), "state": state,
        "startTime": started_ms, "finishTime": finished_ms, "elapsedTime": elapsed_ms(started_ms, finished_ms),
        "progress": leading.map_or(0.0, |attempt| attempt.progress * 100.0),
        "successfulAttempt": successful.map(|attempt| job.attempt_id(attempt)).unwrap_or_default(),
        "status": leading.map_or("", |attempt| &attempt.status),
    })
}

pub fn attempt(job: &JobRecord, attempt: &Attempt) -> Value {
    let Attempt { started_ms, finished_ms, site, .. } = attempt;
    json!({
        "id": job.attempt_id(attempt), "type": kind_name(attempt.kind), "state": attempt.state.to_string(),
        "startTime": started_ms, "finishTime": finished_ms, "elapsedTime": elapsed_ms(*started_ms, *finished_ms),
        "progress": attempt.progress * 100.0, "status": attempt.status, "diagnostics": attempt.diagnostics,
        "rack": site.rack, "nodeHttpAddress": site.http_address, "assignedContainerId": site.container,
    })
}

pub fn job_counters(job: &JobRecord) -> Vec<Value> {
    let mut shares: HashMap<_, i64> = HashMap::new();
    for attempt in job.tasks().iter().filter_map(Task::leading_attempt) {
        for (counter, value) in job.counters(&attempt.counts) {
            let (share, value) = (shares.entry((attempt.kind, counter)).or_default(), value.cast_signed());
            *share = if counter.name.ends_with("_BYTES_MAX") { value.max(*share) } else { share.wrapping_add(value) };
        }
    }
    groups(job, &job.details.counts, |counter, total| {
        let [map, reduce] = [TaskKind::Map, TaskKind::Reduce].map(|kind| *shares.get(&(kind, counter)).unwrap_or(&0));
        json!({"name": counter.name, "totalCounterValue": total, "mapCounterValue": map, "reduceCounterValue": reduce})
    })
}

pub fn counters(job: &JobRecord, attempt: &Attempt) -> Vec<Value> {
    groups(job, &attempt.counts, |counter, value| json!({"name": counter.name, "value": value}))
}

fn groups<'a>(job: &'a JobRecord, counts: &'a Counts, show: impl Fn(&'a CounterName, i64) -> Value) -> Vec<Value> {
    let group = |members: Vec<(&'a CounterName, u64)>| {
        let shown = Vec::from_iter(members.iter().map(|&(counter, value)| show(counter, value.cast_signed())));
        json!({"counterGroupName": members[0].0.group, "counter": shown})
    };
    job.counter_groups(counts).into_iter().map(group).collect()
}

fn kind_name(kind: TaskKind) -> &'static str {
    if kind == TaskKind::Map { "MAP" } else { "REDUCE" }
}

//! A job's record, put together from the events that Apache's master logged.

use std::collections::HashMap;
use std::io;

use serde::Deserialize;
use tusk_config::HostPort;
use tusk_protocol::net::malformed;
use tusk_protocol::yarn::AttemptId;

use super::avro;
use crate::jobs::{
    Attempt, CounterName, CounterNames, Counts, JobRecord, Locality, MasterRun, Phase, Site, State, TaskKind,
};

#[derive(Deserialize)]
struct Event {
    #[serde(rename = "type")]
    kind: String,
    event: Fields,
}

/// Those of all kinds of event. Numbers are -1 where the master did not know.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    jobid: String,
    job_name: String,
    user_name: String,
    job_queue_name: String,
    submit_time: i64,
    launch_time: i64,
    start_time: i64,
    finish_time: i64,
    total_maps: i64,
    total_reduces: i64,
    finished_maps: i64,
    finished_reduces: i64,
    uberized: bool,
    diagnostics: Option<String>,
    total_counters: Option<Counters>,

    application_attempt_id: String,
    container_id: String,
    #[serde(alias = "trackerName", alias = "nodeManagerHost")]
    hostname: String,
    #[serde(alias = "nodeManagerPort")]
    port: i64,
    #[serde(alias = "nodeManagerHttpPort")]
    http_port: i64,
    rackname: String,

    attempt_id: String,
    locality: Option<String>,
    avataar: Option<String>,
    state: String,
    error: String,
    counters: Option<Counters>,
}

#[derive(Deserialize)]
struct Counters {
    groups: Vec<Counter>,
}

/// A group, which has `counts`, or one of those, which has a `value`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Counter {
    name: String,
    display_name: String,
    counts: Vec<Counter>,
    value: i64,
}

/// All but the job's settings, which are in a file of their own.
pub fn replay(file: &[u8]) -> io::Result<JobRecord> {
    let mut replay = Replay::default();
    avro::read(file, |event| replay.apply(serde_json::from_value(event)?))?;
    let Replay { mut job, names, .. } = replay;
    if !job.summary.state.is_over() {
        return Err(malformed("it ends before its job does"));
    }
    job.details.counter_names = names.into();
    job.details.attempts.iter_mut().filter(|it| !it.state.is_over()).for_each(|it| it.state = State::Killed);
    Ok(job)
}

#[derive(Default)]
struct Replay {
    job: JobRecord,
    names: CounterNames,
    /// Where each attempt is among the job's.
    positions: HashMap<String, usize>,
}

impl Replay {
    fn apply(&mut self, Event { kind, event }: Event) -> io::Result<()> {
        let summary = &mut self.job.summary;
        match kind.split_once('_').unwrap_or_default() {
            ("JOB", "SUBMITTED") => {
                (summary.id, summary.name, summary.user) = (event.jobid, event.job_name, event.user_name);
                (summary.queue, summary.submitted_ms) = (event.job_queue_name, known(event.submit_time));
            }
            ("JOB", "QUEUE_CHANGED") => summary.queue = event.job_queue_name,
            ("JOB", "INITED") => {
                (summary.maps.total, summary.reduces.total) = (known(event.total_maps), known(event.total_reduces));
                (summary.started_ms, summary.is_uber) = (known(event.launch_time), event.uberized);
            }
            ("JOB", ending @ ("FINISHED" | "FAILED" | "KILLED" | "ERROR")) => {
                (summary.state, summary.finished_ms) = (state_after(ending), known(event.finish_time));
                summary.diagnostics = event.diagnostics.unwrap_or_default().trim().to_owned();
                complete(&mut summary.maps, known(event.finished_maps));
                complete(&mut summary.reduces, known(event.finished_reduces));
                self.job.details.counts = self.counts(event.total_counters);
            }
            ("AM", "STARTED") => {
                let AttemptId { number, .. } = event.application_attempt_id.parse().map_err(malformed)?;
                self.job.details.master = Some(MasterRun { number, site: site(&event) });
            }
            ("MAP" | "REDUCE", "ATTEMPT_STARTED") => self.start_attempt(event)?,
            ("MAP" | "REDUCE", ending) => self.end_attempt(state_after(ending.trim_start_matches("ATTEMPT_")), event),
            _ => {}
        }
        Ok(())
    }

    fn start_attempt(&mut self, event: Fields) -> io::Result<()> {
        let (kind, task, number) = parse_attempt(&event.attempt_id).ok_or_else(|| malformed("an attempt has no id"))?;
        let locality = match event.locality.as_deref() {
            Some("NODE_LOCAL") => Locality::Node,
            Some("RACK_LOCAL") => Locality::Rack,
            _ => Locality::Remote,
        };
        self.job.details.attempts.push(Attempt {
            kind,
            task,
            number,
            state: State::Running,
            started_ms: known(event.start_time),
            finished_ms: 0,
            progress: 0.0,
            site: site(&event),
            locality: (kind == TaskKind::Map).then_some(locality),
            is_speculative: event.avataar.as_deref() == Some("SPECULATIVE"),
            status: String::new(),
            diagnostics: String::new(),
            counts: Counts::new(),
        });
        self.positions.insert(event.attempt_id, self.job.details.attempts.len() - 1);
        Ok(())
    }

    /// An attempt ends twice if it succeeds and its output is then lost. One that never started is left out.
    fn end_attempt(&mut self, state: State, event: Fields) {
        let Some(&position) = self.positions.get(&event.attempt_id) else { return };
        let counts = self.counts(event.counters);
        let attempt = &mut self.job.details.attempts[position];
        (attempt.state, attempt.finished_ms, attempt.counts) = (state, known(event.finish_time), counts);
        (attempt.status, attempt.diagnostics) = (event.state, event.error.trim().to_owned());
        (attempt.site.port, attempt.site.rack) = (known(event.port), event.rackname);
        if state == State::Succeeded {
            attempt.progress = 1.0;
        }
    }

    fn counts(&mut self, counters: Option<Counters>) -> Counts {
        let mut counts = Counts::new();
        for group in counters.into_iter().flat_map(|counters| counters.groups) {
            for Counter { name, display_name: title, value, .. } in group.counts {
                let name =
                    CounterName { group: group.name.clone(), group_title: group.display_name.clone(), name, title };
                counts.push((self.names.index(name), value.cast_unsigned()));
            }
        }
        counts
    }
}

fn site(event: &Fields) -> Site {
    Site {
        container: event.container_id.clone(),
        host: event.hostname.clone(),
        port: known(event.port),
        http_address: HostPort::new(&event.hostname, known(event.http_port)).to_string(),
        rack: String::new(),
    }
}

fn state_after(ending: &str) -> State {
    match ending {
        "FINISHED" => State::Succeeded,
        "KILLED" => State::Killed,
        _ => State::Failed,
    }
}

fn complete(phase: &mut Phase, completed: u32) {
    phase.completed = completed;
    phase.progress = if phase.total == 0 { 1.0 } else { completed as f32 / phase.total as f32 };
}

fn parse_attempt(id: &str) -> Option<(TaskKind, u32, u32)> {
    let ["attempt", _, _, letter, task, number] = Vec::from_iter(id.split('_'))[..] else { return None };
    Some((if letter == "m" { TaskKind::Map } else { TaskKind::Reduce }, task.parse().ok()?, number.parse().ok()?))
}

fn known<T: TryFrom<i64> + Default>(number: i64) -> T {
    number.try_into().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn file(events: &[(&str, Value)]) -> String {
        let lines = events.iter().map(|(kind, event)| format!("{}\n", json!({"type": kind, "event": event})));
        String::from_iter(["Avro-Json\n{}\n".to_owned()].into_iter().chain(lines))
    }

    #[test]
    fn an_attempts_last_ending_counts_and_none_outlives_its_job() {
        let attempt = |number: u32| json!({"attemptId": format!("attempt_1_0001_m_000001_{number}"), "port": -1});
        let events = [
            ("JOB_INITED", json!({"totalMaps": 2})),
            ("MAP_ATTEMPT_STARTED", attempt(0)),
            ("MAP_ATTEMPT_FINISHED", attempt(0)),
            ("MAP_ATTEMPT_FAILED", attempt(0)),
            ("MAP_ATTEMPT_KILLED", attempt(1)),
            ("MAP_ATTEMPT_STARTED", attempt(2)),
            ("JOB_ERROR", json!({"finishedMaps": 1, "diagnostics": {"string": "out of cheese\n"}})),
        ];
        let JobRecord { summary, details } = replay(file(&events).as_bytes()).unwrap();
        assert_eq!(
            (summary.state, &*summary.diagnostics, summary.maps.progress),
            (State::Failed, "out of cheese", 0.5)
        );
        let attempts = Vec::from_iter(details.attempts.iter().map(|it| (it.task, it.number, it.state)));
        assert_eq!(attempts, [(1, 0, State::Failed), (1, 2, State::Killed)]);
        assert!(replay(file(&events[..6]).as_bytes()).is_err());
    }
}

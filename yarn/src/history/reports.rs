//! A job's record, in the messages of Apache's job client.

use tusk_client::jobs::{Attempt, CounterName, Counts, JobRecord, MasterRun, Site, State, Task, TaskKind};
use tusk_config::HostPort;
use tusk_protocol::proto::mapreduce::*;
use tusk_protocol::proto::yarn::ContainerIdProto;
use tusk_protocol::yarn::{ApplicationId, AttemptId, ContainerId};

#[derive(Clone, Copy)]
pub struct Reports<'a> {
    pub application: ApplicationId,
    pub job: &'a JobRecord,
}

impl Reports<'_> {
    pub fn job(self) -> JobReportProto {
        let summary = self.job.summary.clone();
        let state = match summary.state {
            State::Waiting => JobStateProto::JNew,
            State::Running => JobStateProto::JRunning,
            State::Succeeded => JobStateProto::JSucceeded,
            State::Failed => JobStateProto::JFailed,
            State::Killed => JobStateProto::JKilled,
        };
        JobReportProto {
            job_id: Some(self.job_id()),
            job_state: Some(state.into()),
            map_progress: Some(summary.maps.progress),
            reduce_progress: Some(summary.reduces.progress),
            submit_time: Some(summary.submitted_ms as i64),
            start_time: Some(summary.started_ms as i64),
            finish_time: Some(summary.finished_ms as i64),
            user: Some(summary.user),
            job_name: Some(summary.name),
            diagnostics: Some(summary.diagnostics),
            is_uber: Some(summary.is_uber),
            am_infos: self.job.details.master.iter().map(|master| self.master(master)).collect(),
            ..JobReportProto::default()
        }
    }

    pub fn task(self, task: &Task) -> TaskReportProto {
        let state = match self.job.state_of(task) {
            State::Waiting => TaskStateProto::TsScheduled,
            State::Running => TaskStateProto::TsRunning,
            State::Succeeded => TaskStateProto::TsSucceeded,
            State::Failed => TaskStateProto::TsFailed,
            State::Killed => TaskStateProto::TsKilled,
        };
        let leading = task.leading_attempt();
        let ids = |state| task.attempts.iter().filter(move |it| it.state == state).map(|it| self.attempt_id(it));
        TaskReportProto {
            task_id: Some(self.task_id(task.kind, task.index)),
            task_state: Some(state.into()),
            progress: leading.map(|attempt| attempt.progress),
            start_time: Some(task.started_ms() as i64),
            finish_time: Some(task.finished_ms() as i64),
            counters: Some(leading.map(|attempt| self.counters(&attempt.counts)).unwrap_or_default()),
            running_attempts: ids(State::Running).collect(),
            successful_attempt: ids(State::Succeeded).next(),
            diagnostics: task.attempts.iter().map(|it| it.diagnostics.clone()).filter(|it| !it.is_empty()).collect(),
        }
    }

    pub fn attempt(self, attempt: &Attempt) -> TaskAttemptReportProto {
        let state = match attempt.state {
            State::Waiting => TaskAttemptStateProto::TaNew,
            State::Running => TaskAttemptStateProto::TaRunning,
            State::Succeeded => TaskAttemptStateProto::TaSucceeded,
            State::Failed => TaskAttemptStateProto::TaFailed,
            State::Killed => TaskAttemptStateProto::TaKilled,
        };
        TaskAttemptReportProto {
            task_attempt_id: Some(self.attempt_id(attempt)),
            task_attempt_state: Some(state.into()),
            progress: Some(attempt.progress),
            start_time: Some(attempt.started_ms as i64),
            finish_time: Some(attempt.finished_ms as i64),
            counters: Some(self.counters(&attempt.counts)),
            diagnostic_info: Some(attempt.diagnostics.clone()),
            state_string: Some(attempt.status.clone()),
            container_id: container_id(&attempt.site),
            node_manager_host: Some(attempt.site.host.clone()),
            node_manager_port: Some(attempt.site.port.into()),
            node_manager_http_port: http_port(&attempt.site),
        }
    }

    /// The attempts that have ended, in the order in which they did.
    pub fn endings(self) -> impl Iterator<Item = TaskAttemptCompletionEventProto> {
        let mut ended = Vec::from_iter(self.job.details.attempts.iter().filter(|attempt| attempt.state.is_over()));
        ended.sort_by_key(|attempt| attempt.finished_ms);
        ended.into_iter().zip(0..).map(move |(attempt, number)| {
            let status = match attempt.state {
                State::Succeeded => TaskAttemptCompletionEventStatusProto::TaceSucceeded,
                State::Failed => TaskAttemptCompletionEventStatusProto::TaceFailed,
                _ => TaskAttemptCompletionEventStatusProto::TaceKilled,
            };
            TaskAttemptCompletionEventProto {
                event_id: Some(number),
                attempt_id: Some(self.attempt_id(attempt)),
                status: Some(status.into()),
                map_output_server_address: Some(attempt.site.http_address.clone()),
                attempt_run_time: attempt.finished_ms.saturating_sub(attempt.started_ms).try_into().ok(),
            }
        })
    }

    pub fn counters(self, counts: &Counts) -> CountersProto {
        let counter = |&(CounterName { name, title, .. }, value): &(&CounterName, u64)| StringCounterMapProto {
            key: Some(name.clone()),
            value: Some(CounterProto {
                name: Some(name.clone()),
                display_name: Some(title.clone()),
                value: Some(value.cast_signed()),
            }),
        };
        let group = |members: Vec<(&CounterName, u64)>| {
            let CounterName { group, group_title, .. } = members[0].0.clone();
            let counters = members.iter().map(counter).collect();
            let value = CounterGroupProto { name: Some(group.clone()), display_name: Some(group_title), counters };
            StringCounterGroupMapProto { key: Some(group), value: Some(value) }
        };
        CountersProto { counter_groups: self.job.counter_groups(counts).into_iter().map(group).collect() }
    }

    fn master(self, MasterRun { number, site }: &MasterRun) -> AmInfoProto {
        AmInfoProto {
            application_attempt_id: Some(AttemptId { application: self.application, number: *number }.into()),
            start_time: Some(self.job.summary.started_ms as i64),
            container_id: container_id(site),
            node_manager_host: Some(site.host.clone()),
            node_manager_port: Some(site.port.into()),
            node_manager_http_port: http_port(site),
        }
    }

    fn job_id(self) -> JobIdProto {
        JobIdProto { app_id: Some(self.application.into()), id: Some(self.application.number as i32) }
    }

    fn task_id(self, kind: TaskKind, index: u32) -> TaskIdProto {
        let kind = if kind == TaskKind::Map { TaskTypeProto::Map } else { TaskTypeProto::Reduce };
        TaskIdProto { job_id: Some(self.job_id()), task_type: Some(kind.into()), id: Some(index as i32) }
    }

    fn attempt_id(self, attempt: &Attempt) -> TaskAttemptIdProto {
        TaskAttemptIdProto { task_id: Some(self.task_id(attempt.kind, attempt.task)), id: Some(attempt.number as i32) }
    }
}

fn container_id(site: &Site) -> Option<ContainerIdProto> {
    site.container.parse::<ContainerId>().ok().map(Into::into)
}

fn http_port(site: &Site) -> Option<i32> {
    site.http_address.parse::<HostPort>().ok().map(|address| address.port.into())
}

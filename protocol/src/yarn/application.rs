//! What a submitter hands in, and what it is told.

use tusk_config::HostPort;

use super::{
    ApplicationId, Ask, AttemptId, BadMessage, ContainerRequest, LaunchContext, NodeId, Resource, checked, convert_all,
    refuse, required,
};
use crate::proto::yarn::{
    ApplicationReportProto, ApplicationSubmissionContextProto, FinalApplicationStatusProto, NodeReportProto,
    NodeStateProto, PriorityProto, YarnApplicationStateProto,
};

/// What Java's clients expect in place of a host or URL that is not known yet.
const UNKNOWN: &str = "N/A";

#[derive(Clone)]
pub struct Submission {
    pub id: ApplicationId,
    pub name: String,
    /// The application type, such as `MAPREDUCE` or `SPARK`.
    pub kind: String,
    pub queue: String,
    pub tags: Vec<String>,
    /// How many masters may fail. The ResourceManager's limit is the default, and the most.
    pub max_attempts: Option<u32>,
    pub master_asks: Vec<Ask>,
    pub master: LaunchContext,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ApplicationReport {
    pub id: ApplicationId,
    pub user: String,
    pub name: String,
    pub kind: String,
    pub queue: String,
    pub tags: Vec<String>,
    pub state: ApplicationState,
    pub final_status: FinalStatus,
    /// From 0 to 1.
    pub progress: f32,
    /// What the application waits for, why it failed, or its master's last words.
    pub diagnostics: String,
    pub attempt: Option<AttemptId>,
    /// Where the master said that it listens.
    pub master: Option<HostPort>,
    pub tracking_url: Option<String>,
    pub started_ms: u64,
    /// Zero until it is over.
    pub finished_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ApplicationState {
    /// It has no registered master.
    Accepted,
    Running,
    /// Its master finished in good order. The final status says whether the work succeeded.
    Finished,
    Failed,
    Killed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FinalStatus {
    Undefined,
    Succeeded,
    Failed,
    Killed,
    Ended,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeReport {
    pub id: NodeId,
    pub http_address: String,
    pub rack: String,
    pub capacity: Resource,
    pub used: Resource,
    pub containers: u32,
    pub is_live: bool,
}

impl Submission {
    /// An application for the default queue.
    pub fn new(id: ApplicationId, name: &str, kind: &str, container: &ContainerRequest, master: LaunchContext) -> Self {
        let (name, kind, queue) = (name.into(), kind.into(), "default".into());
        Self { id, name, kind, queue, tags: Vec::new(), max_attempts: None, master_asks: container.asks(-1), master }
    }
}

impl NodeReport {
    pub fn state(&self) -> NodeStateProto {
        if self.is_live { NodeStateProto::NsRunning } else { NodeStateProto::NsLost }
    }
}

impl ApplicationState {
    pub fn is_over(self) -> bool {
        !matches!(self, Self::Accepted | Self::Running)
    }
}

impl From<Submission> for ApplicationSubmissionContextProto {
    fn from(submission: Submission) -> Self {
        Self {
            application_id: Some(submission.id.into()),
            application_name: Some(submission.name),
            application_type: Some(submission.kind),
            queue: Some(submission.queue),
            application_tags: submission.tags,
            max_app_attempts: submission.max_attempts.map(|attempts| attempts.try_into().unwrap_or(i32::MAX)),
            am_container_resource_request: submission.master_asks.into_iter().map(Into::into).collect(),
            am_container_spec: Some(submission.master.into()),
            ..Self::default()
        }
    }
}

impl TryFrom<ApplicationSubmissionContextProto> for Submission {
    type Error = BadMessage;

    fn try_from(context: ApplicationSubmissionContextProto) -> Result<Self, BadMessage> {
        refuse([
            (context.unmanaged_am(), "unmanaged masters"),
            (context.keep_containers_across_application_attempts(), "keeping containers across attempts"),
            (context.attempt_failures_validity_interval() > 0, "a validity interval for failed attempts"),
            (!context.node_label_expression().is_empty(), "node labels"),
            (context.reservation_id.is_some(), "reservations"),
            (context.application_timeouts.iter().any(|timeout| timeout.timeout() > 0), "application timeouts"),
        ])?;
        Ok(Self {
            id: required(context.application_id, "application id")?,
            name: context.application_name().into(),
            kind: context.application_type().into(),
            queue: context.queue().into(),
            max_attempts: context.max_app_attempts().try_into().ok().filter(|attempts| *attempts > 0),
            // Spark sizes its master in one field, and MapReduce in the other.
            master_asks: match context.am_container_resource_request {
                asks if asks.is_empty() => ContainerRequest::new(required(context.resource, "master's size")?).asks(-1),
                asks => convert_all(asks)?,
            },
            master: required(context.am_container_spec, "master's launch context")?,
            tags: context.application_tags,
        })
    }
}

impl From<ApplicationReport> for ApplicationReportProto {
    fn from(report: ApplicationReport) -> Self {
        let tracking_url = report.tracking_url.unwrap_or(UNKNOWN.into());
        Self {
            application_id: Some(report.id.into()),
            user: Some(report.user),
            name: Some(report.name),
            application_type: Some(report.kind),
            queue: Some(report.queue),
            application_tags: report.tags,
            yarn_application_state: Some(YarnApplicationStateProto::from(report.state).into()),
            final_application_status: Some(FinalApplicationStatusProto::from(report.final_status).into()),
            progress: Some(report.progress),
            diagnostics: Some(report.diagnostics),
            current_application_attempt_id: report.attempt.map(Into::into),
            rpc_port: Some(report.master.as_ref().map_or(-1, |master| master.port.into())),
            host: Some(report.master.map_or(UNKNOWN.into(), |master| master.host)),
            original_tracking_url: Some(tracking_url.clone()),
            tracking_url: Some(tracking_url),
            submit_time: Some(report.started_ms as i64),
            start_time: Some(report.started_ms as i64),
            finish_time: Some(report.finished_ms as i64),
            priority: Some(PriorityProto { priority: Some(0) }),
            ..Self::default()
        }
    }
}

impl TryFrom<ApplicationReportProto> for ApplicationReport {
    type Error = BadMessage;

    fn try_from(report: ApplicationReportProto) -> Result<Self, BadMessage> {
        let known = |text: &str| (!["", UNKNOWN].contains(&text)).then(|| text.to_owned());
        let port = report.rpc_port().try_into().ok().filter(|port| *port > 0);
        let state: YarnApplicationStateProto = checked(report.yarn_application_state.unwrap_or_default(), "state")?;
        Ok(Self {
            id: required(report.application_id, "application id")?,
            user: report.user().into(),
            name: report.name().into(),
            kind: report.application_type().into(),
            queue: report.queue().into(),
            state: state.into(),
            final_status: report.final_application_status().into(),
            progress: report.progress(),
            attempt: report.current_application_attempt_id.and_then(|attempt| attempt.try_into().ok()),
            master: known(report.host()).zip(port).map(|(host, port)| HostPort::new(host, port)),
            tracking_url: known(report.tracking_url()),
            started_ms: report.start_time().max(0) as u64,
            finished_ms: report.finish_time().max(0) as u64,
            diagnostics: report.diagnostics.unwrap_or_default(),
            tags: report.application_tags,
        })
    }
}

impl From<ApplicationState> for YarnApplicationStateProto {
    fn from(state: ApplicationState) -> Self {
        match state {
            ApplicationState::Accepted => Self::Accepted,
            ApplicationState::Running => Self::Running,
            ApplicationState::Finished => Self::Finished,
            ApplicationState::Failed => Self::Failed,
            ApplicationState::Killed => Self::Killed,
        }
    }
}

impl From<YarnApplicationStateProto> for ApplicationState {
    fn from(state: YarnApplicationStateProto) -> Self {
        use YarnApplicationStateProto as Wire;
        match state {
            Wire::New | Wire::NewSaving | Wire::Submitted | Wire::Accepted => Self::Accepted,
            Wire::Running => Self::Running,
            Wire::Finished => Self::Finished,
            Wire::Failed => Self::Failed,
            Wire::Killed => Self::Killed,
        }
    }
}

impl From<FinalStatus> for FinalApplicationStatusProto {
    fn from(status: FinalStatus) -> Self {
        match status {
            FinalStatus::Undefined => Self::AppUndefined,
            FinalStatus::Succeeded => Self::AppSucceeded,
            FinalStatus::Failed => Self::AppFailed,
            FinalStatus::Killed => Self::AppKilled,
            FinalStatus::Ended => Self::AppEnded,
        }
    }
}

impl From<FinalApplicationStatusProto> for FinalStatus {
    fn from(status: FinalApplicationStatusProto) -> Self {
        match status {
            FinalApplicationStatusProto::AppUndefined => Self::Undefined,
            FinalApplicationStatusProto::AppSucceeded => Self::Succeeded,
            FinalApplicationStatusProto::AppFailed => Self::Failed,
            FinalApplicationStatusProto::AppKilled => Self::Killed,
            FinalApplicationStatusProto::AppEnded => Self::Ended,
        }
    }
}

impl From<NodeReport> for NodeReportProto {
    fn from(node: NodeReport) -> Self {
        let state = node.state();
        Self {
            node_id: Some(node.id.into()),
            http_address: Some(node.http_address),
            rack_name: Some(node.rack),
            capability: Some(node.capacity.into()),
            used: Some(node.used.into()),
            num_containers: Some(node.containers as i32),
            node_state: Some(state.into()),
            health_report: Some(String::new()),
            ..Self::default()
        }
    }
}

impl TryFrom<NodeReportProto> for NodeReport {
    type Error = BadMessage;

    fn try_from(node: NodeReportProto) -> Result<Self, BadMessage> {
        Ok(Self {
            is_live: node.node_state() == NodeStateProto::NsRunning,
            containers: checked(node.num_containers(), "number of containers")?,
            id: required(node.node_id, "node id")?,
            http_address: node.http_address.unwrap_or_default(),
            rack: node.rack_name.unwrap_or_default(),
            capacity: required(node.capability, "node's capacity")?,
            used: node.used.unwrap_or_default().try_into()?,
        })
    }
}

//! A submitter's side of YARN.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tusk_config::{Config, user_name};
use tusk_protocol::proto::yarn::{
    GetApplicationReportRequestProto, GetApplicationsRequestProto, GetClusterNodesRequestProto,
    GetNewApplicationRequestProto, KillApplicationRequestProto, NodeStateProto, RefreshQueuesRequestProto,
    SubmitApplicationRequestProto,
};
use tusk_protocol::rpc::{Call, Identity};
use tusk_protocol::yarn::extension::{RunsBuild, WatchApplication};
use tusk_protocol::yarn::{
    ADMIN_PROTOCOL, ApplicationId, ApplicationReport, NodeReport, SUBMITTER_PROTOCOL, Submission, convert_all, required,
};
use tusk_protocol::{BUILD, class};

use super::{Error, ResourceManager, keys};

/// Submits and follows applications. Clones share one connection.
///
/// Calls that come before a submission fail at once if the ResourceManager is down. Later ones ride out a restart.
#[derive(Clone)]
pub struct Cluster {
    server: ResourceManager,
    poll_interval: Duration,
    lacks_watch: Arc<AtomicBool>,
}

impl Cluster {
    pub fn new(config: &Config) -> Result<Self, Error> {
        let user = Identity::User(user_name());
        Ok(Self {
            server: ResourceManager::new(config, &keys::RESOURCE_MANAGER_ADDRESS, SUBMITTER_PROTOCOL, user)?,
            poll_interval: config.get(&keys::POLL_INTERVAL)?.0,
            lacks_watch: Arc::default(),
        })
    }

    /// Has the ResourceManager read its queues' file again.
    pub async fn refresh_queues(config: &Config) -> Result<(), Error> {
        let admin = ResourceManager::new(config, &keys::ADMIN_ADDRESS, ADMIN_PROTOCOL, Identity::User(user_name()))?;
        admin.call(&RefreshQueuesRequestProto {}).await.map(drop)
    }

    /// Any call of the submitters' protocol.
    pub async fn call<C: Call>(&self, request: &C) -> Result<C::Reply, Error> {
        self.server.call(request).await
    }

    /// The nodes that take containers.
    pub async fn nodes(&self) -> Result<Vec<NodeReport>, Error> {
        let request = GetClusterNodesRequestProto { node_states: vec![NodeStateProto::NsRunning.into()] };
        let nodes = self.server.call(&request).await?.node_reports;
        Ok(convert_all(nodes)?)
    }

    /// Whether every NodeManager is this build of tusk, so that a container can run `$TUSK_BINARY`.
    pub async fn runs_this_build(&self) -> Result<bool, Error> {
        match self.server.call(&RunsBuild { build: BUILD.into() }).await {
            Err(error) if error.is(class::NO_SUCH_METHOD) => Ok(false),
            answer => answer,
        }
    }

    pub async fn new_application(&self) -> Result<ApplicationId, Error> {
        Ok(required(self.server.call(&GetNewApplicationRequestProto {}).await?.application_id, "application id")?)
    }

    pub async fn submit(&self, submission: &Submission) -> Result<(), Error> {
        let request = SubmitApplicationRequestProto { application_submission_context: Some(submission.clone().into()) };
        self.server.call_patiently(&request).await.map(drop)
    }

    pub async fn report(&self, id: ApplicationId) -> Result<ApplicationReport, Error> {
        let request = GetApplicationReportRequestProto { application_id: Some(id.into()) };
        Ok(required(self.server.call_patiently(&request).await?.application_report, "report")?)
    }

    /// Like [`report`](Self::report), without waiting for a ResourceManager that is down.
    pub async fn report_at_once(&self, id: ApplicationId) -> Result<ApplicationReport, Error> {
        let request = GetApplicationReportRequestProto { application_id: Some(id.into()) };
        Ok(required(self.server.call(&request).await?.application_report, "report")?)
    }

    /// The applications of these types, or of all if none is named, oldest first.
    pub async fn applications(&self, kinds: &[&str]) -> Result<Vec<ApplicationReport>, Error> {
        let application_types = kinds.iter().map(|kind| kind.to_string()).collect();
        let request = GetApplicationsRequestProto { application_types, ..GetApplicationsRequestProto::default() };
        let mut reports: Vec<ApplicationReport> = convert_all(self.server.call(&request).await?.applications)?;
        reports.sort_by_key(|report| report.id);
        Ok(reports)
    }

    /// The first report that differs from `seen`, or that is final.
    pub async fn watch(&self, seen: &ApplicationReport) -> Result<ApplicationReport, Error> {
        loop {
            let report = self.later_report(seen).await?;
            if report != *seen || report.state.is_over() {
                return Ok(report);
            }
        }
    }

    /// Returns once the application is over.
    pub async fn kill(&self, id: ApplicationId, reason: &str) -> Result<(), Error> {
        let request = KillApplicationRequestProto { application_id: Some(id.into()), diagnostics: Some(reason.into()) };
        while !self.server.call(&request).await?.is_kill_completed() {
            tokio::time::sleep(self.poll_interval).await;
        }
        Ok(())
    }

    async fn later_report(&self, seen: &ApplicationReport) -> Result<ApplicationReport, Error> {
        if !self.lacks_watch.load(Ordering::Relaxed) {
            match self.server.call_patiently(&WatchApplication { seen: Some(seen.clone().into()) }).await {
                Err(error) if error.is(class::NO_SUCH_METHOD) => self.lacks_watch.store(true, Ordering::Relaxed),
                reply => return Ok(required(reply?.application_report, "report")?),
            }
        }
        tokio::time::sleep(self.poll_interval).await;
        self.report(seen.id).await
    }
}

//! The pages of jobs, running and finished, and of containers' logs.

mod attempts;
mod excerpt;
mod job;
mod list;
mod logs;
mod skew;
mod timeline;

use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use tusk_client::jobs::JobRecord;
use tusk_config::Config;
use tusk_daemon::pages::{self, Owner, Problem, Section};
use tusk_protocol::yarn::ApplicationId;

use super::archive::Archive;

pub fn routes(archive: Arc<Archive>, config: &Config) -> Router {
    let router = Router::new()
        .route("/", get(list::show))
        .route("/job/{job}", get(job::overview))
        .route("/job/{job}/attempts", get(attempts::list))
        .route("/job/{job}/attempts/{attempt}", get(attempts::show))
        .route("/job/{job}/counters", get(job::counters))
        .route("/job/{job}/configuration", get(job::configuration))
        .route("/logs/{node}/{container}", get(logs::show));
    pages::routes(Owner::HistoryServer, config).nest(Section::Jobs.path(), router.with_state(archive))
}

async fn find(archive: &Archive, job: &str) -> Result<Arc<JobRecord>, Problem> {
    let unknown = || Section::Jobs.not_found(format!("There is no job {job}, or its record has expired."));
    let id = ApplicationId::parse_with_prefix(job, "job").map_err(|_| unknown())?;
    archive.find(id).await.map_err(|error| Section::Jobs.failed(error))?.ok_or_else(unknown)
}

//! The cluster's page, and the file browser.

mod browser;
mod file;
mod folder;
mod overview;
mod racks;
mod upload;

use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use tusk_daemon::pages::{self, Owner, Section};

use crate::service::Core;

pub fn routes(core: Arc<Core>) -> Router {
    let files = ["", "/", "/{*path}"].map(|rest| format!("{}{rest}", Section::Files.path()));
    let router = Router::new().route(Section::Cluster.path(), get(overview::show));
    let router = files.iter().fold(router, |router, path| router.route(path, get(browser::show).put(upload::store)));
    pages::routes(Owner::NameNode, &core.config).merge(router.with_state(core))
}

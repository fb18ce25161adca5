//! The ResourceManager's web port.

mod json;
mod metrics;
mod queues;
mod rest;

use std::sync::Arc;

use super::{Shared, pages};

pub fn routes(shared: &Arc<Shared>) -> axum::Router {
    rest::routes().with_state(shared.clone()).merge(pages::routes(shared))
}

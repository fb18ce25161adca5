//! The NameNode's web port.

mod fsck;
mod fsck_file;
mod fsck_summary;
mod image;
mod pages;
mod webhdfs;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};
use tusk_daemon::Peer;
use tusk_protocol::rpc::{Caller, Service};

use crate::service::Core;

pub fn routes(core: Arc<Core>, service: Service) -> Router {
    let webhdfs = webhdfs::routes(core.clone(), service);
    Router::new()
        .route("/fsck", get(fsck::fsck))
        .route("/imagetransfer", get(image::download))
        .route_layer(middleware::from_fn_with_state(core.clone(), if_active))
        .route("/isActive", get(is_active))
        .with_state(core.clone())
        .merge(pages::routes(core))
        .merge(webhdfs)
}

/// What load balancers ask of Hadoop's NameNodes.
async fn is_active(State(core): State<Arc<Core>>) -> (StatusCode, &'static str) {
    if core.is_active() {
        (StatusCode::OK, "I am Active!")
    } else {
        (StatusCode::METHOD_NOT_ALLOWED, "I am not Active!")
    }
}

async fn if_active(
    State(core): State<Arc<Core>>,
    Extension(Peer(peer)): Extension<Peer>,
    request: Request,
    next: Next,
) -> Response {
    match core.admit(&Caller::new("", None, peer)).await {
        Ok(()) => next.run(request).await,
        Err(refusal) => (StatusCode::FORBIDDEN, format!("{refusal}\n")).into_response(),
    }
}

//! The paths of Hadoop's NodeManager REST API from which Apache's `yarn logs` reads a running application's logs.

use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use serde_json::json;
use tokio::task::spawn_blocking;
use tusk_client::logs::Log;
use tusk_protocol::yarn::ContainerId;

use super::Node;
use super::logs::stream_body;
use crate::no_login;
use crate::rest::Json;

const PATH: &str = "/ws/v1/node/containers/{container}/logs";
/// Hadoop's word for logs that have not been gathered.
const KIND: &str = "LOCAL";

struct LogFile {
    path: PathBuf,
    name: String,
    len_bytes: u64,
}

pub fn routes(node: &Arc<Node>) -> axum::Router {
    let router = axum::Router::new().route(PATH, get(list).options(no_login));
    router.route(&format!("{PATH}/{{name}}"), get(show).options(no_login)).with_state(node.clone())
}

async fn list(State(node): State<Arc<Node>>, Path(container): Path<String>) -> Result<impl IntoResponse, StatusCode> {
    let files = files(&node, &container).await?.into_iter();
    let files =
        Vec::from_iter(files.map(|file| json!({"fileName": file.name, "fileSize": file.len_bytes.to_string()})));
    let logs = json!({
        "containerId": container, "nodeId": node.id.to_string(), "logAggregationType": KIND, "containerLogInfo": files,
    });
    Ok(Json(json!({"containerLogsInfo": [logs]})))
}

async fn show(
    State(node): State<Arc<Node>>,
    Path((container, name)): Path<(String, String)>,
    Query(query): Query<HashMap<String, String>>,
) -> Result<impl IntoResponse, StatusCode> {
    let size_bytes = query.get("size").map(|size| size.parse()).transpose().map_err(|_| StatusCode::BAD_REQUEST)?;
    let file = files(&node, &container).await?.into_iter().find(|file| file.name == name);
    let LogFile { path, name, len_bytes } = file.ok_or(StatusCode::NOT_FOUND)?;
    let body = stream_body(move |out| {
        let log = Log { container: &container, name, len_bytes };
        log.print(&mut File::open(path)?, &node.id.to_string(), KIND, size_bytes, out)
    });
    Ok(([(header::CONTENT_TYPE, "text/plain; charset=utf-8"), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")], body))
}

async fn files(node: &Arc<Node>, container: &str) -> Result<Vec<LogFile>, StatusCode> {
    let (node, id) = (node.clone(), container.parse::<ContainerId>().map_err(|_| StatusCode::BAD_REQUEST)?);
    let describe = |path: PathBuf| {
        let (name, len_bytes) = (path.file_name()?.to_str()?.to_owned(), path.metadata().ok()?.len());
        Some(LogFile { path, name, len_bytes })
    };
    let find = move || {
        let (_, paths) = node.layout.logs(id.attempt.application).into_iter().find(|it| it.0 == id.to_string())?;
        Some(paths.into_iter().filter_map(describe).collect())
    };
    spawn_blocking(find).await.ok().flatten().ok_or(StatusCode::NOT_FOUND)
}

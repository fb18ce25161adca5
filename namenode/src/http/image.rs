//! `GET /imagetransfer?getimage=1&txid=latest`, which `dfsadmin -fetchImage` makes backups with.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use bytes::BytesMut;
use futures_util::stream;
use tokio::fs::File;
use tokio::io::AsyncReadExt;
use tusk_daemon::is_from_browser;

use crate::Error;
use crate::service::Core;

const CHUNK_BYTES: usize = 1 << 20;

pub async fn download(
    State(core): State<Arc<Core>>,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
) -> Response {
    if !query.contains_key("getimage") || query.get("txid").is_some_and(|txid| txid != "latest") {
        return (StatusCode::BAD_REQUEST, "Only ?getimage=1&txid=latest is served.\n").into_response();
    }
    let sent = send_image(&core, is_from_browser(&headers)).await;
    sent.unwrap_or_else(|error| (StatusCode::INTERNAL_SERVER_ERROR, format!("{error}\n")).into_response())
}

async fn send_image(core: &Core, is_browser: bool) -> Result<Response, Error> {
    // A backup should hold every edit so far, but a browser's GET starts nothing.
    let path = match core.journal.newest_image().filter(|_| is_browser) {
        Some(path) => path,
        None => core.journal.checkpoint().await?,
    };
    let file = File::open(&path).await?.into_std().await;
    // Or later checkpoints would free it under a slow download.
    file.try_lock_shared().map_err(io::Error::from)?;
    let file = File::from_std(file);
    let name = path.file_name().unwrap_or_default().display().to_string();
    let headers = [
        (header::CONTENT_TYPE.as_str(), "application/octet-stream".to_owned()),
        (header::CONTENT_LENGTH.as_str(), file.metadata().await?.len().to_string()),
        (header::CONTENT_DISPOSITION.as_str(), format!("attachment; filename={name}")),
        ("x-image-edits-name", name),
    ];
    let chunks = stream::try_unfold(file, async |mut file| {
        let mut chunk = BytesMut::with_capacity(CHUNK_BYTES);
        io::Result::Ok((file.read_buf(&mut chunk).await? > 0).then(|| (chunk.freeze(), file)))
    });
    Ok((headers, Body::from_stream(chunks)).into_response())
}

//! An upload passes through the NameNode, since DataNodes refuse the calls of a page from another port.

use std::io;
use std::sync::Arc;

use axum::body::{Body, BodyDataStream};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use futures_util::{StreamExt, TryStreamExt};
use tusk_client::{CreateOptions, Error};
use tusk_daemon::pages::Params;

use super::browser::{Browser, refusal};
use crate::service::Core;

pub async fn store(
    State(core): State<Arc<Core>>,
    path: Option<Path<String>>,
    params: Params,
    body: Body,
) -> (StatusCode, String) {
    // A task of its own outlives a browser that hangs up, and so still tidies up.
    let stored = tokio::spawn(async move {
        let mut chunks = body.into_data_stream();
        let stored = async { write(&Browser::new(core, path, params)?, &mut chunks).await }.await;
        // A browser that is still sending would see a broken connection instead of the answer.
        while let Some(Ok(_)) = chunks.next().await {}
        stored
    });
    match stored.await {
        Ok(Ok(())) => (StatusCode::CREATED, String::new()),
        Ok(Err(error)) => refusal(error),
        Err(error) => (StatusCode::SERVICE_UNAVAILABLE, error.to_string()),
    }
}

/// The file appears whole or not at all, and replaces none.
async fn write(Browser { fs, path, .. }: &Browser, chunks: &mut BodyDataStream) -> Result<(), Error> {
    let failure = |source| Error::Io { path: path.clone(), source };
    if fs.status(path).await?.is_some() {
        return Err(failure(io::Error::new(io::ErrorKind::AlreadyExists, "File exists")));
    }
    // Jobs pass over a name that starts with a dot.
    let partial = path.join(&format!("../.upload-{}._COPYING_", tusk_protocol::random_uuid()));
    let mut writer = fs.create(&partial, &CreateOptions { needs_parent: true, ..CreateOptions::default() }).await?;
    let finish = async {
        while let Some(chunk) = chunks.try_next().await.map_err(|error| failure(io::Error::other(error)))? {
            writer.write(&chunk).await?;
        }
        writer.close().await?;
        fs.rename(&partial, path).await
    };
    let outcome = finish.await;
    if outcome.is_err() {
        fs.delete(&partial, false).await?;
    }
    outcome
}

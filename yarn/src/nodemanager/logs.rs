//! Containers' logs: served while they are on the node, and gathered into the filesystem once their application ends.

use std::io::{self, BufWriter, Write};
use std::sync::{Arc, Once};

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use futures_util::stream;
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use tusk_client::FileSystem;
use tusk_client::logs::{self, Upload, make_shared};
use tusk_config::{Config, account_name};
use tusk_protocol::yarn::ApplicationId;

use super::Node;

const CHUNK_BYTES: usize = 64 << 10;

pub struct Gatherer {
    /// As the NodeManager's own account.
    fs: FileSystem,
    layout: logs::Layout,
    prepared: Once,
}

pub fn routes(node: &Arc<Node>) -> axum::Router {
    axum::Router::new().route(&format!("{}/{{application}}", logs::NODE_PATH), get(serve)).with_state(node.clone())
}

async fn serve(State(node): State<Arc<Node>>, Path(application): Path<String>) -> Result<Response, StatusCode> {
    let application = application.parse().map_err(|_| StatusCode::BAD_REQUEST)?;
    let containers = spawn_blocking(move || node.layout.logs(application)).await.unwrap_or_default();
    if containers.is_empty() {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    let body = stream_body(move |out| logs::write(out, "", &containers));
    Ok(([(header::CONTENT_TYPE, "application/octet-stream")], body).into_response())
}

impl Gatherer {
    pub fn new(config: &Config) -> io::Result<Self> {
        let fs = FileSystem::as_user(config, &account_name())?;
        Ok(Self { layout: logs::Layout::new(&fs)?, fs, prepared: Once::new() })
    }

    /// Makes `/tmp/logs` when the first container starts, so that `/tmp` is there for a user who could not make it.
    pub fn prepare(&self) {
        self.prepared.call_once(|| {
            let (fs, root) = (self.fs.clone(), self.layout.root.clone());
            // `gather` tries again, and reports.
            tokio::spawn(async move { make_shared(&fs, &root).await });
        });
    }

    /// Logs that cannot be gathered stay on the node, as if gathering were off.
    pub async fn gather(&self, node: &Arc<Node>, user: &str, application: ApplicationId) {
        let on_node = node.clone();
        let containers = spawn_blocking(move || on_node.layout.logs(application)).await.unwrap_or_default();
        let upload = async {
            make_shared(&self.fs, &self.layout.root).await?;
            let fs = FileSystem::as_user(self.fs.config(), user)?;
            let path = self.layout.folder(user, application).join(&logs::file_name(&node.id));
            let mut upload = Upload::start(&fs, &self.layout.root, path).await?;
            let user = user.to_owned();
            let mut chunks = chunks_of(move |out| logs::write(out, &user, &containers));
            while let Some(chunk) = chunks.recv().await {
                upload.writer.write(&chunk?).await?;
            }
            io::Result::Ok(upload.finish().await?)
        };
        let node = node.clone();
        match upload.await {
            Ok(()) => _ = spawn_blocking(move || node.layout.delete_logs(application)).await,
            Err(error) => tracing::warn!(%application, %error, "cannot gather an application's logs"),
        }
    }
}

pub fn stream_body(write: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static) -> Body {
    let mut chunks = chunks_of(write);
    Body::from_stream(stream::poll_fn(move |context| chunks.poll_recv(context)))
}

/// The bytes that `write` makes, on a thread that may block.
fn chunks_of(
    write: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
) -> mpsc::Receiver<io::Result<Vec<u8>>> {
    let (sender, chunks) = mpsc::channel(2);
    spawn_blocking(move || {
        let mut out = BufWriter::with_capacity(CHUNK_BYTES, Chunks(&sender));
        if let Err(error) = write(&mut out).and_then(|()| out.flush()) {
            let _ = sender.blocking_send(Err(error));
        }
    });
    chunks
}

struct Chunks<'a>(&'a mpsc::Sender<io::Result<Vec<u8>>>);

impl Write for Chunks<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.blocking_send(Ok(bytes.to_vec())).map(|()| bytes.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

//! The second step of WebHDFS's reads and writes. The DataNode does them as a client of its own cluster.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::net::IpAddr;
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use futures_util::{StreamExt, TryStreamExt, stream};
use http_body_util::BodyDataStream;
use parking_lot::Mutex;
use serde_json::json;
use tokio::runtime::Handle;
use tokio::task::{JoinHandle, spawn_blocking};
use tusk_client::{ChecksumMode, CreateOptions, FileSystem, FsPath, Reader, Writer};
use tusk_config::{Config, ConfigError, keys};
use tusk_daemon::webhdfs::{self, Call, Result, invalid};
use tusk_protocol::{RemoteError, class, hex};

/// Large enough for few changes of thread, and small enough to stay in the cache from the check to the send.
const CHUNK_BYTES: usize = 1 << 20;
/// Callers choose their names, so the cache starts over when it has this many.
const MAX_CLIENTS: usize = 64;

struct Gateway {
    config: Config,
    /// By user and umask. They are kept for their connections.
    clients: Mutex<HashMap<(String, u16), FileSystem>>,
}

/// Connections come from `source`, so that this node's replicas are the first choice.
pub fn routes(config: &Config, source: Option<IpAddr>) -> std::result::Result<Router, ConfigError> {
    let mut config = config.clone();
    config.set(&keys::DEFAULT_FS, format!("hdfs://{}", config.own_authority()?));
    if let Some(source) = source {
        config.set(&keys::CLIENT_SOURCE_ADDRESS, source);
    }
    Ok(webhdfs::routes(any(handle)).with_state(Arc::new(Gateway { config, clients: Mutex::default() })))
}

async fn handle(State(gateway): State<Arc<Gateway>>, request: Request) -> Response {
    // A task of its own outlives a client that hangs up, and so still closes the file.
    let served = tokio::spawn(webhdfs::serve(request, async move |call, body| gateway.answer(call, body).await));
    served.await.unwrap_or_else(|_| StatusCode::SERVICE_UNAVAILABLE.into_response())
}

impl Gateway {
    async fn answer(&self, call: Call, body: &mut Body) -> Result<Response> {
        if call.text("doas").is_some() {
            return Err(invalid("doas", "only the NameNode can judge it; follow its redirect"));
        }
        let masked = call.mode("permission")?.unwrap_or(0o644);
        let unmasked = call.mode("unmaskedpermission")?.unwrap_or_default() | masked;
        let fs = self.client(call.user(), unmasked & !masked & 0o777).map_err(remote)?;
        let path = fs.resolve("/").map_err(remote)?.join(call.path.as_str());
        match (call.head.method.as_str(), call.op.as_str()) {
            ("GET", "OPEN") => download(&call, fs.open(&path).await.map_err(remote)?).await,
            ("GET", "GETFILECHECKSUM") => checksum(&fs, &path).await,
            ("PUT", "CREATE") => {
                let writer = fs.create(&path, &create_options(&call, unmasked)?).await.map_err(remote)?;
                upload(body, writer).await?;
                let encoded_path = call.head.uri.path().trim_start_matches(webhdfs::PREFIX);
                let location = format!("hdfs://{}{encoded_path}", path.authority().unwrap_or_default());
                Ok((StatusCode::CREATED, [(header::LOCATION, location)]).into_response())
            }
            ("POST", "APPEND") => {
                upload(body, fs.append(&path).await.map_err(remote)?).await.map(IntoResponse::into_response)
            }
            _ => Err(call.unknown()),
        }
    }

    fn client(&self, user: &str, umask: u16) -> tusk_client::Result<FileSystem> {
        let (mut clients, key) = (self.clients.lock(), (user.to_owned(), umask));
        if let Some(client) = clients.get(&key) {
            return Ok(client.clone());
        }
        if clients.len() >= MAX_CLIENTS {
            clients.clear();
        }
        let mut config = self.config.clone();
        config.set(&keys::UMASK, format!("{umask:03o}"));
        Ok(clients.entry(key).or_insert(FileSystem::as_user(&config, user)?).clone())
    }
}

fn create_options(call: &Call, mode: u16) -> Result<CreateOptions> {
    // Every block is synced and replicated anyway, and none is kept in memory.
    let [overwrite, ..] =
        call.choices("createflag", ["OVERWRITE", "CREATE", "SYNC_BLOCK", "SHOULD_REPLICATE", "LAZY_PERSIST"])?;
    Ok(CreateOptions {
        overwrite: overwrite || call.flag("overwrite")? == Some(true),
        needs_parent: call.flag("createparent")? == Some(false),
        mode: Some(mode),
        replication: call.get("replication")?,
        block_size: call.get("blocksize")?,
        ..CreateOptions::default()
    })
}

/// As in Hadoop, an upload that breaks off leaves what has arrived, in a closed file.
async fn upload(body: &mut Body, mut writer: Writer) -> Result<()> {
    let mut chunks = BodyDataStream::new(body);
    let received = loop {
        match chunks.try_next().await {
            Ok(Some(chunk)) => writer.write(&chunk).await.map_err(remote)?,
            end => break end,
        }
    };
    writer.close().await.map_err(remote)?;
    received.map(drop).map_err(|error| RemoteError::new(class::IO, format!("The upload broke off: {error}")))
}

async fn download(call: &Call, mut reader: Reader) -> Result<Response> {
    let (offset, len) = (call.get("offset")?.unwrap_or(0), reader.len());
    let rest =
        len.checked_sub(offset).ok_or_else(|| RemoteError::new("java.io.EOFException", "Cannot seek after EOF"))?;
    let count = call.get("length")?.unwrap_or(rest).min(rest);
    reader.seek(offset).map_err(remote)?;
    reader.expect_end(offset + count);
    // Once the head is sent, a failure can only cut the body short of its stated length.
    let (first, reader) = next_chunk(reader, count).await.map_err(remote)?;
    let left = count - first.len() as u64;
    let later = stream::try_unfold((read_ahead(reader, left), left), async |(ahead, left)| {
        let Some(ahead) = ahead else { return io::Result::Ok(None) };
        let (chunk, reader) = ahead.await?.inspect_err(|error| tracing::warn!("a download fails: {error}"))?;
        let left = left - chunk.len() as u64;
        Ok(Some((chunk, (read_ahead(reader, left), left))))
    });
    // Whatever a stored file holds, a browser must not take it for a page of this server.
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream"),
        (header::CONTENT_DISPOSITION, "attachment"),
        (header::CONTENT_SECURITY_POLICY, "sandbox"),
        (header::CONTENT_LENGTH, &count.to_string()),
    ];
    Ok((headers, Body::from_stream(stream::iter([Ok(first)]).chain(later))).into_response())
}

/// Reads and checks on another thread while this one sends. A task would be left to wait for the same thread.
fn read_ahead(reader: Reader, left: u64) -> Option<JoinHandle<tusk_client::Result<(Bytes, Reader)>>> {
    (left > 0).then(|| spawn_blocking(move || Handle::current().block_on(next_chunk(reader, left))))
}

async fn next_chunk(mut reader: Reader, left: u64) -> tusk_client::Result<(Bytes, Reader)> {
    let wanted = left.min(CHUNK_BYTES as u64) as usize;
    let mut chunk = Vec::with_capacity(wanted);
    while chunk.len() < wanted {
        let fetched = reader.fill_buf().await?;
        let count = fetched.len().min(wanted - chunk.len());
        if count == 0 {
            break;
        }
        chunk.extend_from_slice(&fetched[..count]);
        reader.consume(count);
    }
    Ok((chunk.into(), reader))
}

async fn checksum(fs: &FileSystem, path: &FsPath) -> Result<Response> {
    let checksum = fs.checksum(path, ChecksumMode::Md5OfCrcs).await.map_err(remote)?;
    // Hadoop sends four more bytes than it states, and clients compare the text.
    let (length, bytes) = (checksum.bytes.len(), hex(&checksum.bytes) + "00000000");
    Ok(webhdfs::json(json!({ "FileChecksum": { "algorithm": checksum.algorithm, "bytes": bytes, "length": length } })))
}

fn remote(error: tusk_client::Error) -> RemoteError {
    match (error.kind(), error) {
        (_, tusk_client::Error::Remote(error)) => error,
        (ErrorKind::NotFound, error) => RemoteError::new(class::FILE_NOT_FOUND, error),
        (ErrorKind::InvalidInput, error) => RemoteError::new(class::ILLEGAL_ARGUMENT, error),
        (_, error) => RemoteError::new(class::IO, error),
    }
}

//! `GET /fsck`. The text is Hadoop's: both shells print it as it comes, and take their exit code from its last line.

use std::collections::HashMap;
use std::convert::Infallible;
use std::mem;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::Extension;
use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use tokio::sync::mpsc;
use tokio::task::yield_now;
use tusk_daemon::webhdfs::ANONYMOUS;
use tusk_daemon::{Peer, is_from_browser};
use tusk_protocol::DfsPath;

use super::fsck_file::{Detail, FileCheck};
use super::fsck_summary::Summary;
use crate::namespace::operations::{Delete, Mkdirs, Rename, RenameStyle};
use crate::namespace::{Access, Inode, Mode, Operation, User};
use crate::refusal::Refusal;
use crate::service::{self, Core};

const LOST_AND_FOUND: &str = "/lost+found";
const CHUNK_BYTES: usize = 64 << 10;
const INODES_PER_SLICE: usize = 256;
const UNSUPPORTED: [&str; 5] = ["blockId", "replicate", "storagepolicies", "upgradedomains", "replicadetails"];

pub async fn fsck(
    State(core): State<Arc<Core>>,
    Extension(Peer(peer)): Extension<Peer>,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
) -> Response {
    if (query.contains_key("move") || query.contains_key("delete")) && is_from_browser(&headers) {
        return (StatusCode::FORBIDDEN, "A browser may not move or delete files. Use `tusk fsck`.\n").into_response();
    }
    let name = query.get("ugi").or(query.get("user.name")).and_then(|ugi| ugi.split(',').next()).unwrap_or(ANONYMOUS);
    let user = core.users.get(name).await;
    let (chunks, mut receiver) = mpsc::channel(2);
    let stop = core.stop.clone();
    let check = Fsck { core, user, query, text: String::new(), chunks };
    tokio::spawn(stop.run_until_cancelled_owned(check.run(peer.ip())));
    let body = stream::poll_fn(move |context| receiver.poll_recv(context).map(|chunk| chunk.map(Ok::<_, Infallible>)));
    ([(header::CONTENT_TYPE, "text/plain; charset=utf-8")], Body::from_stream(body)).into_response()
}

struct Fsck {
    core: Arc<Core>,
    user: Arc<User>,
    query: HashMap<String, String>,
    /// Written, but not yet sent.
    text: String,
    chunks: mpsc::Sender<String>,
}

impl Fsck {
    async fn run(mut self, from: IpAddr) {
        let (path, started) = (self.query.get("path").map_or("/", String::as_str).to_owned(), Instant::now());
        let (user, shown) = (printable(&self.user.name), printable(&path));
        self.text +=
            &format!("FSCK started by {user} (auth:SIMPLE) from /{from} for path {shown} at {}\n", java_date());
        let ended = || format!("FSCK ended at {} in {} milliseconds\n", java_date(), started.elapsed().as_millis());
        let ending = match self.check(path).await {
            Ok(Verdict::Missing) => format!("\n\nPath '{shown}' does not exist"),
            Ok(Verdict::Listed(count)) => {
                format!("\n\nThe filesystem under path '{shown}' has {count} CORRUPT files\n\n")
            }
            Ok(Verdict::Walked(summary)) => {
                format!("{summary}{}\n\nThe filesystem under path '{shown}' is {}", ended(), summary.status())
            }
            Err(refusal) => format!("{}{refusal}\n\n\nFsck on path '{shown}' FAILED", ended()),
        };
        // If this fails the client has gone.
        let _ = self.chunks.send(self.text + &ending).await;
    }

    async fn check(&mut self, path: String) -> Result<Verdict, Refusal> {
        if UNSUPPORTED.iter().any(|option| self.has(option)) {
            return Err(Refusal::Unsupported(
                "fsck's -blockId, -replicate, -storagepolicies, -upgradedomains or -replicaDetails",
            ));
        }
        let (core, path) = (self.core.clone(), service::path(path)?);
        core.await_first_reports().await;
        // The walk is over a clone, so that it needs no lock. Each file is then judged as it is by now.
        let tree = core.shared.read().namespace.tree().clone();
        let Some(top) = tree.find(&self.user, &path)? else { return Ok(Verdict::Missing) };
        if self.has("listcorruptfileblocks") {
            return self.list_missing_blocks(&path).await;
        }
        let detail = Detail::of(|option| self.has(option));
        let mut summary = Summary::new(&core.settings, core.shared.read().blocks.nodes());
        for (count, inode) in top.walk().enumerate() {
            if count % 1000 == 0 {
                self.text.push('\n');
            }
            if inode.is_directory() {
                self.user.check(inode, Access::LIST)?;
                summary.directories += 1;
                if detail.files {
                    self.text += &format!("{} <dir>\n", printable(&inode.path()));
                }
            } else {
                self.user.check(inode, Access::READ)?;
                self.check_file(inode, detail, &mut summary).await?;
            }
            if self.text.len() >= CHUNK_BYTES || self.chunks.is_closed() {
                let sent = self.chunks.send(mem::take(&mut self.text)).await;
                sent.map_err(|_| Refusal::Failed("The client has gone.".into()))?;
            } else if count % INODES_PER_SLICE == 0 {
                yield_now().await;
            }
        }
        Ok(Verdict::Walked(summary.into()))
    }

    async fn check_file(&mut self, walked: Inode<'_>, detail: Detail, summary: &mut Summary) -> Result<(), Refusal> {
        let path = {
            let state = self.core.shared.read();
            let Some(file) = state.namespace.tree().inode(walked.id()) else { return Ok(()) };
            let (path, pool_id) = (file.path(), &self.core.identity.block_pool_id);
            let check = FileCheck { blocks: &state.blocks, pool_id, detail, path: &printable(&path), file };
            if !check.run(summary, &mut self.text) || file.lease().is_some() {
                return Ok(());
            }
            DfsPath::parse(path)?
        };
        if self.has("move") {
            self.move_aside(path).await
        } else if self.has("delete") {
            self.perform(Delete { path, recursive: false, only: Some(walked.id()) }).await
        } else {
            Ok(())
        }
    }

    /// Hadoop copies out what is left of the file. A rename keeps all of it, and it is whole again if its nodes return.
    async fn move_aside(&self, from: DfsPath) -> Result<(), Refusal> {
        let to = DfsPath::parse(format!("{LOST_AND_FOUND}{from}"))?;
        let Some(parent) = to.parent().filter(|_| !from.as_str().starts_with(&format!("{LOST_AND_FOUND}/"))) else {
            return Ok(());
        };
        // The folders that it came from may have been what kept others out.
        self.perform(Mkdirs { path: parent, mode: Mode::new(0o700).into(), with_parents: true }).await?;
        self.perform(Rename { from, to, style: RenameStyle::Strict { overwrite: false, to_trash: false } }).await
    }

    async fn perform(&self, operation: impl Into<Operation>) -> Result<(), Refusal> {
        self.core.submit(self.core.edit_by(User::clone(&self.user), operation)).await.map(drop)
    }

    async fn list_missing_blocks(&mut self, top: &DfsPath) -> Result<Verdict, Refusal> {
        self.user.check_superuser()?;
        let after = self.query.get("startblockafter").and_then(|cookie| cookie.parse().ok()).unwrap_or(0);
        let (blocks, cookie) = service::missing_blocks(&self.core, top, after).await;
        self.text += &format!("Cookie:\t{cookie}\n");
        self.text.extend(blocks.iter().map(|(block, path)| format!("{block}\t{}\n", printable(path))));
        Ok(Verdict::Listed(match (blocks.len(), after) {
            (0, 0) => "no".into(),
            (0, _) => "no more".into(),
            (count, _) => count.to_string(),
        }))
    }

    fn has(&self, option: &str) -> bool {
        self.query.contains_key(option)
    }
}

enum Verdict {
    Missing,
    /// How many blocks, in words where there are none.
    Listed(String),
    Walked(Box<Summary>),
}

/// Keeps a name from passing for a line of the report, or from steering a terminal.
fn printable(name: &str) -> String {
    name.replace(char::is_control, "?")
}

fn java_date() -> String {
    jiff::ZonedDateTime::now().strftime("%a %b %d %H:%M:%S %Z %Y").to_string()
}

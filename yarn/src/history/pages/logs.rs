//! A container's logs, from its node or from where they were gathered.

use std::io::{self, BufRead, BufReader, ErrorKind, Seek};
use std::sync::Arc;

use axum::extract::{Path, State};
use maud::{Markup, html};
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;
use tusk_client::jobs::Jobs;
use tusk_client::{blocking, logs};
use tusk_config::HostPort;
use tusk_daemon::pages::text::size;
use tusk_daemon::pages::{Page, Params, Problem, Section, Tone, card, facts, link, notice};
use tusk_protocol::yarn::{ContainerId, NodeId};

use super::Archive;
use super::excerpt::Excerpt;
use crate::pages::application_address;

trait Source: BufRead + Seek + Send {}
impl<T: BufRead + Seek + Send> Source for T {}

pub async fn show(
    State(archive): State<Arc<Archive>>,
    Path((node, container)): Path<(String, String)>,
    params: Params,
) -> Result<Page, Problem> {
    let HostPort { host, port } = node.parse().map_err(|error| Section::Jobs.not_found(error))?;
    let id: ContainerId = container.parse().map_err(|error| Section::Jobs.not_found(error))?;
    let (user, application) = (params.get("user").unwrap_or_default(), id.attempt.application.to_string());
    let logs = cards(&archive.jobs, user, &NodeId::new(host, port), &container, None).await;
    let application = link(&application_address(&application), &application);
    let content = html! {
        h1 { "Container " (id.number) }
        (facts(&[("Application", &application), ("Container", &container), ("Node", &node), ("User", &user)]))
        (logs)
    };
    Ok(Page::new(Section::Jobs, container, content))
}

/// A card for each of a container's logs. Where a log tells attempts apart, only the lines of `attempt` are shown.
pub async fn cards(jobs: &Jobs, user: &str, node: &NodeId, container: &str, attempt: Option<String>) -> Markup {
    let excerpts = match read(jobs, user, node, container, attempt).await {
        Ok(excerpts) => excerpts,
        Err(error) => return notice(Tone::Warn, format!("Cannot read the logs: {error}")),
    };
    html! {
        @for (name, excerpt) in &excerpts {
            (card(html! { (name) @if !excerpt.is_the_attempts { " " small { "of the whole container" } } }, html! {
                @if excerpt.skipped_bytes > 0 {
                    p.muted {
                        (size(excerpt.skipped_bytes)) " come before this. "
                        code { "tusk logs -containerId " (container) } " prints all."
                    }
                }
                pre.log { (excerpt.text().trim_end()) }
            }))
        }
        @if excerpts.is_empty() { p.card.empty { "Nothing has been logged." } }
    }
}

async fn read(
    jobs: &Jobs,
    user: &str,
    node: &NodeId,
    container: &str,
    attempt: Option<String>,
) -> io::Result<Vec<(String, Excerpt)>> {
    let source = open(jobs, user, node, container.parse().map_err(io::Error::other)?).await?;
    let (container, mut excerpts) = (container.to_owned(), Vec::new());
    let read = move || {
        logs::read(source, |log, bytes| {
            if log.container == container {
                excerpts
                    .extend(Excerpt::of(BufReader::new(bytes), attempt.as_deref())?.map(|it| (log.name.clone(), it)));
            }
            Ok(())
        })?;
        excerpts.sort_by_key(|(_, excerpt)| !excerpt.is_the_attempts);
        Ok(excerpts)
    };
    spawn_blocking(read).await?
}

async fn open(jobs: &Jobs, user: &str, node: &NodeId, container: ContainerId) -> io::Result<Box<dyn Source>> {
    let application = container.attempt.application;
    let path = logs::Layout::new(&jobs.fs)?.folder(user, application).join(&logs::file_name(node));
    if jobs.fs.status(&path).await?.is_none() {
        // Only the ResourceManager's word says where to connect. A node that has restarted may have another port.
        let nodes = jobs.cluster.nodes().await.map_err(io::Error::other)?;
        let found = nodes.iter().filter(|it| it.id.host == node.host).max_by_key(|it| it.id == *node);
        if let Some(found) = found
            && let Some(file) = logs::download(&found.http_address, application).await?
        {
            return Ok(Box::new(BufReader::new(file)));
        }
    }
    // They may have been gathered just now.
    match jobs.fs.open(&path).await {
        Ok(reader) => Ok(Box::new(blocking::FileSystem::on_runtime(jobs.fs.clone(), Handle::current()).reader(reader))),
        Err(error) if error.kind() == ErrorKind::NotFound => Err(io::Error::other(format!(
            "they are neither on {node} nor in {}, so they may have expired",
            path.path()
        ))),
        Err(error) => Err(error.into()),
    }
}

//! A job's attempts, and one of them with its log.

use std::sync::Arc;

use axum::extract::{Path, State};
use maud::{Markup, html};
use tusk_client::jobs::{self, Attempt, JobRecord, Locality, TaskKind};
use tusk_daemon::pages::text::{elapsed, time};
use tusk_daemon::pages::{Page, Params, Problem, Section, Table, Tone, badge, facts, link};
use tusk_protocol::yarn::NodeId;

use super::{Archive, find, job, logs};
use crate::pages::{diagnostics, heading, job_address, log_address, progress, standing};

const NOTE_CHARS: usize = 160;

pub async fn list(
    State(archive): State<Arc<Archive>>,
    Path(id): Path<String>,
    params: Params,
) -> Result<Page, Problem> {
    let job = find(&archive, &id).await?;
    let mut attempts = Vec::from_iter(&job.details.attempts);
    let kinds = params.filter("kind", &mut attempts, |attempt| kind(attempt));
    let states = params.filter("state", &mut attempts, |attempt| standing(attempt.state).0);
    let (shown, pager) = params.page(&attempts);
    let content = html! { section.card { div.row { (kinds) (states) } (table(&job, shown)) (pager) } };
    Ok(job::page(&job, "Attempts", content))
}

pub async fn show(
    State(archive): State<Arc<Archive>>,
    Path((job, id)): Path<(String, String)>,
) -> Result<Page, Problem> {
    let job = find(&archive, &job).await?;
    let attempt = job.details.attempts.iter().find(|attempt| job.attempt_id(attempt) == id);
    let attempt = attempt.ok_or_else(|| Section::Jobs.not_found(format!("This job has no attempt {id}.")))?;
    let (user, site) = (&job.summary.user, &attempt.site);
    let node = NodeId::new(&site.host, site.port);
    let logs = logs::cards(&archive.jobs, user, &node, &site.container, Some(id.clone())).await;
    let actions = html! { a.button href=(log_address(user, &node, &site.container)) { "Container's logs" } };
    let content = html! {
        (heading(&title(attempt), attempt.state, actions))
        (facts(&[
            ("Job", &link(&job_address(&job.summary.id), &job.summary.name)),
            ("Attempt", &id),
            ("Node", &html! { (site.host) " " span.muted { (site.rack) } }),
            ("Input", &attempt.locality.map_or("", |locality| nearness(locality).0)),
            ("Started", &time(attempt.started_ms)),
            ("Time", &elapsed(attempt.started_ms, attempt.finished_ms)),
            ("Status", &attempt.status),
        ]))
        (diagnostics(attempt.state, &attempt.diagnostics, html! {}))
        (logs)
        @if !attempt.counts.is_empty() { (job::counter_cards(&job, &attempt.counts)) }
    };
    Ok(Page::new(Section::Jobs, id, content).live(!attempt.state.is_over()))
}

pub fn table(job: &JobRecord, attempts: &[&Attempt]) -> Markup {
    let name = |attempt: &&Attempt| {
        let note = if attempt.diagnostics.is_empty() { &attempt.status } else { &attempt.diagnostics };
        html! { span.name { (title(attempt)) small { (String::from_iter(note.chars().take(NOTE_CHARS))) } } }
    };
    let state = |attempt: &&Attempt| match attempt.state {
        jobs::State::Running => progress(attempt.state, attempt.progress),
        state => badge(standing(state)),
    };
    let table = Table::new(attempts, "No attempts to show.")
        .column("Attempt", name)
        .column("State", state)
        .column("Node", |attempt| &attempt.site.host)
        .minor()
        .column("Input", |attempt| html! { @if let Some(locality) = attempt.locality { (badge(nearness(locality))) } })
        .minor()
        .number("Time", |attempt| elapsed(attempt.started_ms, attempt.finished_ms))
        .minor()
        .number("", |attempt| link(&address(job, attempt), "Log"));
    html! { (table) }
}

pub fn address(job: &JobRecord, attempt: &Attempt) -> String {
    format!("{}/attempts/{}", job_address(&job.summary.id), job.attempt_id(attempt))
}

/// `Map 7`, then `Map 7, attempt 1`. The numbers are those in its id.
pub fn title(attempt: &Attempt) -> String {
    let number = if attempt.number > 0 { format!(", attempt {}", attempt.number) } else { String::new() };
    format!("{} {}{number}{}", kind(attempt), attempt.task, if attempt.is_speculative { " (twin)" } else { "" })
}

pub fn nearness(locality: Locality) -> (&'static str, Tone) {
    match locality {
        Locality::Node => ("Data-local", Tone::Good),
        Locality::Rack => ("Rack-local", Tone::Warn),
        Locality::Remote => ("Off-rack", Tone::Other),
    }
}

fn kind(attempt: &Attempt) -> &'static str {
    match attempt.kind {
        TaskKind::Map => "Map",
        TaskKind::Reduce => "Reduce",
    }
}

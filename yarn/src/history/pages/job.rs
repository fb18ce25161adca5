//! One job: what heads each of its pages, and its overview, counters and configuration.

use std::sync::Arc;

use axum::extract::{Path, State};
use maud::{Markup, html};
use tusk_client::jobs::{self, Counts, JobRecord, Locality, Phase};
use tusk_daemon::pages::text::{count, elapsed, percent, plural, share, time};
use tusk_daemon::pages::{Page, Problem, Section, Table, card, facts, figure, link, switch};
use tusk_protocol::yarn::NodeId;

use super::{Archive, attempts, find, skew, timeline};
use crate::pages::{application_address, diagnostics, heading, job_address, log_address, progress};

const TABS: [(&str, &str); 4] =
    [("Overview", ""), ("Attempts", "/attempts"), ("Counters", "/counters"), ("Configuration", "/configuration")];
const FAILURES_SHOWN: usize = 10;

pub async fn overview(State(archive): State<Arc<Archive>>, Path(id): Path<String>) -> Result<Page, Problem> {
    let job = find(&archive, &id).await?;
    let (summary, all) = (&job.summary, &job.details.attempts);
    let failed = Vec::from_iter(all.iter().rev().filter(|attempt| attempt.state == jobs::State::Failed));
    let placed = Vec::from_iter(all.iter().filter_map(|attempt| attempt.locality));
    let local = placed.iter().filter(|&&locality| locality == Locality::Node).count();
    let phase = |title, Phase { total, completed, progress: fraction }| {
        figure(title, html! { (count(completed)) small { " of " (count(total)) } }, progress(summary.state, fraction))
    };
    let local_share = if placed.is_empty() { "–".into() } else { percent(share(local as u64, placed.len() as u64)) };
    let last_log = html! {
        @if let Some(last) = failed.first() { "\n" (link(&attempts::address(&job, last), "Log of the last failure")) }
    };
    let content = html! {
        (diagnostics(summary.state, &summary.diagnostics, last_log))
        @if job.details.master.is_some() {
            div.figures {
                (phase("Maps", summary.maps))
                (phase("Reduces", summary.reduces))
                (figure("Maps beside their data", local_share, html! {
                    (count(local)) " of " (plural(placed.len(), "attempt"))
                }))
                (figure("Time", elapsed(summary.submitted_ms, summary.finished_ms), html! {
                    (plural(failed.len(), "failed attempt"))
                }))
            }
        } @else {
            p.card.empty { "No master has told of this job's tasks." }
        }
        @if !all.is_empty() { (card("Attempts on each node", timeline::chart(&job))) }
        @if let Some(chart) = skew::chart(&job) { (card("Records for each reducer", chart)) }
        @if !failed.is_empty() {
            (card("Latest failures", attempts::table(&job, &failed[..failed.len().min(FAILURES_SHOWN)])))
        }
    };
    Ok(page(&job, "Overview", content))
}

pub async fn counters(State(archive): State<Arc<Archive>>, Path(id): Path<String>) -> Result<Page, Problem> {
    let job = find(&archive, &id).await?;
    Ok(page(&job, "Counters", counter_cards(&job, &job.details.counts)))
}

pub async fn configuration(State(archive): State<Arc<Archive>>, Path(id): Path<String>) -> Result<Page, Problem> {
    let job = find(&archive, &id).await?;
    let table = Table::new(&job.details.settings, "No settings were recorded.")
        .column("Key", |(key, _)| html! { code.name { (key) } })
        .column("Value", |(_, value)| html! { code.name { (value) } });
    Ok(page(&job, "Configuration", html! { section.card { (table) } }))
}

pub fn counter_cards(job: &JobRecord, counts: &Counts) -> Markup {
    html! {
        div.columns {
            @for group in &job.counter_groups(counts) {
                @let table = Table::new(group, "").column("Counter", |(name, _)| &name.title);
                (card(&group[0].0.group_title, table.number("Value", |(_, value)| count(value.cast_signed()))))
            }
            @if counts.is_empty() { p.card.empty { "Nothing has been counted." } }
        }
    }
}

/// `tab` is the title of one of [`TABS`].
pub fn page(job: &JobRecord, tab: &str, content: Markup) -> Page {
    let (summary, address) = (&job.summary, job_address(&job.summary.id));
    let application = application_address(&summary.id.replacen("job", "application", 1));
    let actions = html! {
        @if let Some(site) = job.details.master.as_ref().map(|master| &master.site) {
            @let node = NodeId::new(&site.host, site.port);
            a.button href=(log_address(&summary.user, &node, &site.container)) { "Master's log" }
        }
        a.button href=(application) { "Application" }
    };
    let content = html! {
        (heading(&summary.name, summary.state, actions))
        (facts(&[
            ("Job", &summary.id),
            ("User", &summary.user),
            ("Queue", &summary.queue),
            ("Submitted", &time(summary.submitted_ms)),
            ("Finished", &time(summary.finished_ms)),
        ]))
        (switch(TABS.map(|(title, path)| (title, format!("{address}{path}"), title == tab))))
        (content)
    };
    Page::new(Section::Jobs, &summary.name, content).live(!summary.state.is_over())
}

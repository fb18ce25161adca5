//! All applications, and one with its containers.

use std::sync::Arc;

use axum::extract::{Path, State};
use maud::{Markup, html};
use tusk_client::jobs::{self, APPLICATION_TYPE, JAVAS_APPLICATION_TYPE, Summary};
use tusk_daemon::pages::text::{count, elapsed, percent, plural, time};
use tusk_daemon::pages::{Page, Params, Problem, Section, Table, badge, card, facts, figure, link};
use tusk_protocol::yarn::{ApplicationId, ApplicationReport};

use super::{Shared, figures, memory};
use crate::pages::{application_address, diagnostics, heading, job_address, log_address, named, progress, standing};
use crate::resourcemanager::overview::{ApplicationView, ContainerView};

pub async fn list(State(shared): State<Arc<Shared>>, params: Params) -> Page {
    let mut applications = shared.applications();
    applications.sort_by_key(|it| (!it.report.state.is_over(), it.report.id));
    applications.reverse();
    let queue = params.get("queue");
    if let Some(queue) = queue {
        applications.retain(|it| format!("{}.", it.report.queue).starts_with(&format!("{queue}.")));
    }
    let states = params.filter("state", &mut applications, |it| standing(state(&it.report)).0);
    let (shown, pager) = params.page(&applications);
    let name = |ApplicationView { report, .. }: &ApplicationView| {
        let id = report.id.to_string();
        named(&job_page(report).unwrap_or(application_address(&id)), &report.name, &id)
    };
    let table = Table::new(shown, "No applications to show. Try `tusk example pi 4 1000`.")
        .column("Application", name)
        .column("State", |it| badge(standing(state(&it.report))))
        .column("Progress", |it| progress(state(&it.report), it.report.progress))
        .minor()
        .column("User", |it| &it.report.user)
        .minor()
        .column("Queue", |it| &it.report.queue)
        .minor()
        .number("Memory", |it| html! { @if it.load.containers > 0 { (memory(it.load.held.memory_mb)) } })
        .minor()
        .number("Submitted", |it| time(it.report.started_ms))
        .minor()
        .number("Time", |it| elapsed(it.report.started_ms, it.report.finished_ms))
        .minor();
    let content = html! {
        h1 { "Applications" @if let Some(queue) = queue { " in " (queue) } }
        (figures(&shared.cluster()))
        (states)
        section.card { (table) (pager) }
    };
    Page::new(Section::Applications, "Applications", content).live(true)
}

pub async fn show(State(shared): State<Arc<Shared>>, Path(id): Path<String>, params: Params) -> Result<Page, Problem> {
    let unknown = || Section::Applications.not_found(format!("The ResourceManager does not remember {id}."));
    let application: ApplicationId = id.parse().map_err(|_| unknown())?;
    shared.recall(application).await;
    let view = shared.application(application).ok_or_else(unknown)?;
    let (report, state, running) = (&view.report, state(&view.report), shared.containers(application));
    let (shown, pager) = params.page(&running);
    let actions = html! {
        @if let Some(address) = job_page(report) { a.button.main href=(address) { "Job" } }
        @else if let Some(address) = own_page(report) { a.button.main href=(address) { "Its own page" } }
    };
    let content = html! {
        (heading(&report.name, state, actions))
        (facts(&[
            ("Application", &id),
            ("Type", &report.kind),
            ("User", &report.user),
            ("Queue", &report.queue),
            ("Tags", &report.tags.join(", ")),
            ("Submitted", &time(report.started_ms)),
            ("Finished", &time(report.finished_ms)),
        ]))
        (diagnostics(state, &report.diagnostics, html! {}))
        div.figures {
            (figure("Progress", percent(report.progress.into()), progress(state, report.progress)))
            (figure("Memory", memory(view.load.held.memory_mb), percent(view.cluster_share) + " of the cluster"))
            (figure("Containers", count(view.load.containers), count(view.preempted_containers) + " preempted"))
            (figure("Time", elapsed(report.started_ms, report.finished_ms), html! {
                (plural(view.spent.vcores, "core-second"))
            }))
        }
        (card("Masters", containers(report, &view.masters)))
        @if !running.is_empty() { (card("Running containers", html! { (containers(report, shown)) (pager) })) }
    };
    Ok(Page::new(Section::Applications, &report.name, content).live(!state.is_over()))
}

fn containers(report: &ApplicationReport, containers: &[ContainerView]) -> Markup {
    let table = Table::new(containers, "None has started.")
        .column(
            "Container",
            |it| html! { span.name { (it.id) small { (it.diagnostics.lines().next().unwrap_or_default()) } } },
        )
        .column("Node", |it| &it.node.host)
        .number("Memory", |it| memory(it.size.memory_mb))
        .minor()
        .number("Started", |it| time(it.started_ms))
        .minor()
        .number("Time", |it| elapsed(it.started_ms, it.finished_ms))
        .minor()
        .number("", |it| link(&log_address(&report.user, &it.node, &it.id.to_string()), "Log"));
    html! { (table) }
}

fn state(report: &ApplicationReport) -> jobs::State {
    Summary::from(report).state
}

fn job_page(report: &ApplicationReport) -> Option<String> {
    let is_job = [APPLICATION_TYPE, JAVAS_APPLICATION_TYPE].contains(&report.kind.as_str());
    is_job.then(|| job_address(&report.id.with_prefix("job")))
}

/// Its master chose the text, which must not become a link of another scheme, such as `javascript:`.
fn own_page(report: &ApplicationReport) -> Option<String> {
    let address = report.tracking_url.as_deref()?;
    let has_scheme = ["http://", "https://"].iter().any(|scheme| address.starts_with(scheme));
    Some(if has_scheme { address.into() } else { format!("http://{address}") })
}

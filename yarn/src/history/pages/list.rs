//! All jobs: those that are not over, then the finished ones, newest first.

use std::collections::HashSet;
use std::sync::Arc;

use axum::extract::State;
use maud::html;
use tusk_client::jobs::{Phase, Summary};
use tusk_daemon::pages::text::{count, elapsed, time};
use tusk_daemon::pages::{Page, Params, Problem, Section, Table, Tone, badge, notice};

use super::Archive;
use crate::pages::{job_address, named, standing};

pub async fn show(State(archive): State<Arc<Archive>>, params: Params) -> Result<Page, Problem> {
    // In this order, so that a job which ends meanwhile is in one of the two.
    let reports = archive.jobs.reports().await;
    let finished = archive.list().await.map_err(|error| Section::Jobs.failed(error))?;
    let recorded: HashSet<_> = finished.iter().map(|job| job.id.clone()).collect();
    let unfinished = reports.iter().flatten().filter(|report| !report.state.is_over()).map(Summary::from);
    let mut jobs =
        Vec::from_iter(finished.into_iter().chain(unfinished.filter(|job| !recorded.contains(&job.id))).rev());

    let states = params.filter("state", &mut jobs, |job| standing(job.state).0);
    let (shown, pager) = params.page(&jobs);
    let tasks = |phase: Phase| html! { @if phase.total > 0 { (count(phase.total)) } };
    let table = Table::new(shown, "No jobs to show. Try `tusk example pi 4 1000`.")
        .column("Job", |job| named(&job_address(&job.id), &job.name, &job.id))
        .column("State", |job| badge(standing(job.state)))
        .column("User", |job| &job.user)
        .minor()
        .column("Queue", |job| &job.queue)
        .minor()
        .number("Maps", |job| tasks(job.maps))
        .minor()
        .number("Reduces", |job| tasks(job.reduces))
        .minor()
        .number("Submitted", |job| time(job.submitted_ms))
        .minor()
        .number("Time", |job| elapsed(job.submitted_ms, job.finished_ms))
        .minor();
    let content = html! {
        h1 { "Jobs" }
        @if let Err(error) = &reports { (notice(Tone::Warn, format!("Running jobs are left out: {error}"))) }
        (states)
        section.card { (table) (pager) }
    };
    Ok(Page::new(Section::Jobs, "Jobs", content).live(true))
}

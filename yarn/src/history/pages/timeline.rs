//! When and where each attempt ran.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::net::IpAddr;

use maud::{Markup, html};
use tusk_client::jobs::{Attempt, JobRecord, State, TaskKind};
use tusk_daemon::now_millis;
use tusk_daemon::pages::Tone;
use tusk_daemon::pages::charts::{MAX_LINKS, Mark, axis, legend, plot};
use tusk_daemon::pages::text::{count, duration, elapsed, share};

use super::attempts::{address, nearness, title};

const MAX_NODES: usize = 50;
const LANE_PX: usize = 16;
const MAX_NODE_PX: usize = 128;
/// Shares of the whole time: what keeps the shortest attempt in sight, and what parts two that follow each other.
const MIN_WIDTH: f64 = 0.002;
const GAP: f64 = 0.002;

/// The attempts must not be empty.
pub fn chart(job: &JobRecord) -> Markup {
    let (attempts, now) = (&job.details.attempts, now_millis());
    let end_of = |attempt: &Attempt| match (attempt.finished_ms, job.summary.finished_ms) {
        (0, 0) => now,
        (0, end) | (end, _) => end,
    };
    let start = attempts.iter().map(|attempt| attempt.started_ms).min().unwrap_or(now);
    let span = attempts.iter().map(end_of).max().unwrap_or(now).saturating_sub(start).max(1);
    let failures = attempts.iter().filter(|attempt| attempt.state == State::Failed).count();
    let is_linked = |it: &Attempt| attempts.len() <= MAX_LINKS || it.state == State::Failed && failures <= MAX_LINKS;

    let row = |attempts: &[&Attempt]| {
        let (lanes, lane_count) = lanes(attempts.iter().map(|it| (it.started_ms, end_of(it))));
        let marks = attempts.iter().zip(lanes).map(|(&attempt, lane)| {
            let [from, to] = [attempt.started_ms, end_of(attempt)].map(|ms| share(ms.saturating_sub(start), span));
            let ((kind, tone), time) = (colour(attempt), || elapsed(attempt.started_ms, attempt.finished_ms));
            Mark {
                x: from.min(1.0 - MIN_WIDTH),
                y: (lane as f64 + 0.08) / lane_count as f64,
                width: (to - from - GAP).max(MIN_WIDTH),
                height: 0.84 / lane_count as f64,
                tone,
                link: is_linked(attempt)
                    .then(|| (address(job, attempt), format!("{} · {kind} · {}", title(attempt), time()))),
            }
        });
        plot("Attempts over time", (LANE_PX * lane_count).min(MAX_NODE_PX), &Vec::from_iter(marks))
    };
    let (nodes, node_count) = by_node(attempts);
    html! {
        div.chart {
            @for attempts in &nodes {
                div { (attempts[0].site.host) small { (attempts[0].site.rack) } }
                (row(attempts))
            }
            div {}
            (axis(|at| duration((at * span as f64) as u64)))
        }
        (legend(attempts.iter().map(colour)))
        @if nodes.len() < node_count {
            p.muted { "Of " (count(node_count)) " nodes, the " (nodes.len()) " with the most failures or attempts." }
        }
    }
}

fn colour(attempt: &Attempt) -> (&'static str, Tone) {
    match (attempt.state, attempt.kind) {
        (State::Failed, _) => ("Failed", Tone::Bad),
        (State::Killed, _) => ("Killed", Tone::Quiet),
        (_, TaskKind::Reduce) => ("Reduce", Tone::Busy),
        (_, TaskKind::Map) => attempt.locality.map_or(("Map", Tone::Other), nearness),
    }
}

/// The attempts of each node that is shown, rack by rack, and how many nodes there are.
fn by_node(attempts: &[Attempt]) -> (Vec<Vec<&Attempt>>, usize) {
    let mut nodes = BTreeMap::<_, Vec<_>>::new();
    attempts.iter().for_each(|attempt| nodes.entry(&attempt.site.host).or_default().push(attempt));
    let (count, mut nodes) = (nodes.len(), Vec::from_iter(nodes.into_values()));
    nodes.sort_by_cached_key(|all| Reverse((all.iter().filter(|it| it.state == State::Failed).count(), all.len())));
    nodes.truncate(MAX_NODES);
    nodes.sort_by_key(|all| (&all[0].site.rack, all[0].site.host.parse::<IpAddr>().ok(), &all[0].site.host));
    (nodes, count)
}

/// Gives each span, in the order of their starts, the first lane that is free. Also says how many lanes that takes.
fn lanes(spans: impl Iterator<Item = (u64, u64)>) -> (Vec<usize>, usize) {
    let mut ends = Vec::new();
    let lanes = Vec::from_iter(spans.map(|(start, end)| {
        let lane = ends.iter().position(|&busy_until| busy_until <= start).unwrap_or(ends.len());
        ends.resize(ends.len().max(lane + 1), 0);
        ends[lane] = end;
        lane
    }));
    (lanes, ends.len())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_attempts_that_overlap_take_more_lanes() {
        assert_eq!(super::lanes([(0, 5), (1, 3), (3, 9), (4, 6), (5, 6)].into_iter()), (vec![0, 1, 1, 2, 0], 3));
    }
}

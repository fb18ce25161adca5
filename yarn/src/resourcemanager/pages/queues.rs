//! The queues with their shares, and the nodes that they share.

use std::sync::Arc;

use axum::extract::State;
use maud::{Markup, html};
use tusk_daemon::pages::charts::{Mark, axis, legend, meter, plot};
use tusk_daemon::pages::text::{count, percent, share};
use tusk_daemon::pages::{Page, Params, Section, Table, Tone, badge, card, link};

use super::{Shared, figures, memory};
use crate::resourcemanager::overview::{NodeView, QueueView};

const BAR_PX: usize = 28;
const IN_USE: (&str, Tone) = ("In use", Tone::Busy);
const BORROWED: (&str, Tone) = ("Borrowed from idle queues", Tone::Warn);
const GUARANTEED: (&str, Tone) = ("Guaranteed", Tone::Good);
const ALLOWED: (&str, Tone) = ("May grow to", Tone::Quiet);

pub async fn show(State(shared): State<Arc<Shared>>, params: Params) -> Page {
    let (cluster, nodes) = (shared.cluster(), shared.nodes());
    let (queues, (shown, pager)) = (cluster.root.flatten(), params.page(&nodes));
    let content = html! {
        h1 { "Queues" }
        (figures(&cluster))
        (card("Shares of the cluster", chart(&queues)))
        section.card { (table(&queues)) }
        (card("NodeManagers", html! { (node_table(shown)) (pager) }))
    };
    Page::new(Section::Queues, "Queues", content).live(true)
}

fn chart(queues: &[&QueueView]) -> Markup {
    let bar = |(_, tone), from: f64, to: f64, y, height| Mark {
        x: from,
        y,
        width: (to.min(1.0) - from).max(0.0),
        height,
        tone,
        link: None,
    };
    let bars = |&QueueView { used, guaranteed, maximum, .. }: &QueueView| {
        [
            bar(IN_USE, 0.0, used.min(guaranteed), 0.05, 0.6),
            bar(BORROWED, guaranteed, used, 0.05, 0.6),
            bar(GUARANTEED, 0.0, guaranteed, 0.75, 0.16),
            bar(ALLOWED, guaranteed, maximum, 0.8, 0.06),
        ]
    };
    html! {
        div.chart {
            @for queue in queues {
                div { ("\u{2003}".repeat(queue.path.matches('.').count())) (queue.name()) }
                (plot(&format!("{} in use", percent(queue.used)), BAR_PX, &bars(queue)))
            }
            div {}
            (axis(percent))
        }
        (legend([IN_USE, BORROWED, GUARANTEED, ALLOWED]))
    }
}

fn table(queues: &[&QueueView]) -> Markup {
    let name = |queue: &&QueueView| {
        let applications = format!("{}{}", Section::Applications.path(), Params::default().with("queue", &queue.path));
        let stopped = html! { @if queue.is_stopped { " " (badge(("Stopped", Tone::Warn))) } };
        html! { span.name { (link(&applications, &queue.path)) (stopped) } }
    };
    let table = Table::new(queues, "")
        .column("Queue", name)
        .number("In use", |queue| percent(queue.used))
        .number("Guaranteed", |queue| percent(queue.guaranteed))
        .number("At most", |queue| percent(queue.maximum))
        .minor()
        .number("Memory", |queue| memory(queue.load.held.memory_mb))
        .minor()
        .number("Running", |queue| count(queue.running_applications))
        .number("Waiting", |queue| count(queue.pending_applications))
        .minor();
    html! { (table) }
}

fn node_table(nodes: &[NodeView]) -> Markup {
    let table = Table::new(nodes, "Start one with `tusk serve nodemanager`.")
        .column("NodeManager", |it| html! { (it.report.id.host) span.muted { ":" (it.report.id.port) } })
        .column("Rack", |it| &it.report.rack)
        .minor()
        .column("State", |it| badge(if it.report.is_live { ("Live", Tone::Good) } else { ("Lost", Tone::Bad) }))
        .column("Load", |it| meter(&[(share(it.report.used.memory_mb, it.report.capacity.memory_mb), Tone::Busy)]))
        .number("Memory", |it| [it.report.used, it.report.capacity].map(|size| memory(size.memory_mb)).join(" of "))
        .minor()
        .number("Containers", |it| count(it.report.containers))
        .minor();
    html! { (table) }
}

//! The cluster: its capacity, its health, its NameNodes and its DataNodes.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::State;
use maud::{Markup, html};
use tusk_client::hdfs::group::{self, Member};
use tusk_config::Config;
use tusk_daemon::pages::charts::meter;
use tusk_daemon::pages::text::{count, duration, plural, size};
use tusk_daemon::pages::{Page, Params, Problem, Section, Table, Tone, badge, card, figure, link, notice};
use tusk_protocol::proto::hdfs::GetFsStatsResponseProto as Stats;

use super::racks::{self, DataNode, usage_shares};
use crate::service::{Core, fs_stats};

pub async fn show(State(core): State<Arc<Core>>, params: Params) -> Result<Page, Problem> {
    let failed = |error| Section::Cluster.failed(error);
    let members = group::survey(&core.config, &core.users.own_name, false).await.map_err(failed)?;
    let (stats, nodes) = (fs_stats(&core), DataNode::all(&core));
    let (totals, blocks, safe_mode) = {
        let state = core.shared.read();
        let safe_mode = state.is_in_safe_mode().then(|| state.safe_mode.explain(&state.blocks, Instant::now()));
        (state.namespace.tree().root().summary(), state.blocks.complete_count(), safe_mode)
    };
    let troubles = troubles(&stats, &nodes, &members, safe_mode);
    let health = match troubles.iter().map(|(tone, _)| *tone).max() {
        None => ("Healthy", Tone::Good),
        Some(Tone::Bad) => ("Needs repair", Tone::Bad),
        Some(tone) => ("Needs attention", tone),
    };
    let live = nodes.iter().filter(|node| node.is_live).count();
    let (shown, pager) = params.page(&nodes);
    let content = html! {
        div.row { h1 { "hdfs://" (core.config.own_authority().map_err(failed)?) } (badge(health)) }
        @for (tone, text) in troubles { (notice(tone, text)) }
        div.figures {
            (figure("Stored, with replicas", size(stats.used), html! {
                (meter(&usage_shares(stats.used, stats.remaining, stats.capacity)))
                (size(stats.remaining)) " free of " (size(stats.capacity))
            }))
            (figure("Files", count(totals.files), html! {
                (size(totals.len_bytes)) " in " (plural(totals.directories, "folder"))
            }))
            (figure("Blocks", count(blocks), html! {
                (count(stats.missing_blocks)) " missing, " (count(stats.under_replicated)) " short of replicas"
            }))
            (figure("Live DataNodes", html! { (count(live)) small { " of " (count(nodes.len())) } }, html! {
                "in " (plural(nodes.chunk_by(|a, b| a.rack == b.rack).count(), "rack"))
            }))
        }
        @if !nodes.is_empty() { (card("Racks", racks::picture(&nodes))) }
        (card("NameNodes", namenodes(&core.config, &members)))
        (card("DataNodes", html! { (datanodes(shown)) (pager) }))
    };
    Ok(Page::new(Section::Cluster, "Cluster", content).live(true))
}

/// What is wrong, and what to do about it.
fn troubles(stats: &Stats, nodes: &[DataNode], members: &[Member], safe_mode: Option<String>) -> Vec<(Tone, String)> {
    let troubled = nodes.iter().filter(|node| node.is_troubled).count() as u64;
    let down = members.iter().filter(|member| member.status.is_err()).count() as u64;
    let counted = [
        (Tone::Bad, stats.missing_blocks, "block", "with no good replica. `tusk fsck /` names the files."),
        (Tone::Warn, stats.under_replicated, "block", "short of replicas, which are made as DataNodes allow."),
        (Tone::Warn, stats.corrupt_blocks, "block", "with a damaged replica."),
        (Tone::Warn, troubled, "DataNode", "out of touch."),
        (Tone::Warn, down, "NameNode", "down."),
    ];
    let counted = counted.into_iter().filter(|(_, number, ..)| *number > 0);
    let counted = counted.map(|(tone, number, noun, rest)| (tone, format!("{} {rest}", plural(number, noun))));
    let stated = [
        group::leader(members).is_none().then(|| (Tone::Bad, "No NameNode is active. A majority must run.".into())),
        nodes.is_empty().then(|| (Tone::Warn, "No DataNode has joined, so no data can be written.".into())),
        safe_mode.map(|why| (Tone::Warn, format!("Safe mode is on, so nothing can be changed. {why}"))),
    ];
    stated.into_iter().flatten().chain(counted).collect()
}

fn namenodes(config: &Config, members: &[Member]) -> Markup {
    let address = |member: &Member| match config.namenode_http_address(&member.address) {
        Ok(web) if members.len() > 1 => {
            link(&format!("http://{web}/"), html! { (member.name) " at " (member.address) })
        }
        _ => html! { (member.address) },
    };
    let state = |member: &Member| match member.state(members) {
        "active" => ("Active", Tone::Good),
        "standby" => ("Standby", Tone::Busy),
        "down" => ("Down", Tone::Bad),
        other => (other, Tone::Warn),
    };
    let table = Table::new(members, "")
        .column("NameNode", address)
        .column("State", |member| badge(state(member)))
        .number("Edits", |member| html! { @if let Ok(status) = &member.status { (count(status.applied_index)) } })
        .minor()
        .number("Behind by", |member| member.lag(members).map(count).unwrap_or_default());
    html! { (table) }
}

fn datanodes(nodes: &[DataNode]) -> Markup {
    let table = Table::new(nodes, "Start one with `tusk serve datanode`.")
        .column("DataNode", |node| html! { (node.host) span.muted { ":" (node.port) } })
        .column("Rack", |node| &*node.rack)
        .minor()
        .column("State", |node| badge(node.state))
        .number("Replicas", |node| count(node.replicas))
        .minor()
        .number("Stored", |node| size(node.usage.used_bytes))
        .number("Free", |node| size(node.usage.remaining_bytes))
        .minor()
        .number("Last heard", |node| duration(node.silence.as_millis() as u64) + " ago")
        .minor();
    html! { (table) }
}

//! What the ResourceManager's pages and the history server's share.

use maud::{Markup, html};
use tusk_client::jobs::State;
use tusk_daemon::pages::charts::meter;
use tusk_daemon::pages::{Section, Tone, badge, escape_path, link, notice};
use tusk_protocol::yarn::NodeId;

pub fn standing(state: State) -> (&'static str, Tone) {
    match state {
        State::Waiting => ("Waiting", Tone::Warn),
        State::Running => ("Running", Tone::Busy),
        State::Succeeded => ("Succeeded", Tone::Good),
        State::Failed => ("Failed", Tone::Bad),
        State::Killed => ("Killed", Tone::Quiet),
    }
}

pub fn heading(name: &str, state: State, actions: Markup) -> Markup {
    html! { div.row { h1 { (name) } (badge(standing(state))) div.row.end { (actions) } } }
}

/// What something waits for, or why it ended as it did.
pub fn diagnostics(state: State, text: &str, more: Markup) -> Markup {
    let (first, rest) = text.trim().split_once('\n').unwrap_or((text.trim(), ""));
    let content = html! { (first) (more) @if !rest.is_empty() { pre.log { (rest) } } };
    html! { @if !first.is_empty() { (notice(standing(state).1, content)) } }
}

pub fn progress(state: State, fraction: f32) -> Markup {
    meter(&[(fraction.into(), standing(state).1)])
}

/// A name that a user chose, as a link, over its id.
pub fn named(target: &str, name: &str, id: &str) -> Markup {
    html! { span.name { (link(target, if name.trim().is_empty() { id } else { name })) small { (id) } } }
}

pub fn application_address(application: &str) -> String {
    format!("{}/app/{}", Section::Applications.path(), escape_path(application))
}

pub fn job_address(job: &str) -> String {
    format!("{}/job/{}", Section::Jobs.path(), escape_path(job))
}

pub fn log_address(user: &str, node: &NodeId, container: &str) -> String {
    let [user, node, container] = [user, &node.to_string(), container].map(escape_path);
    format!("{}/logs/{node}/{container}?user={user}", Section::Jobs.path())
}

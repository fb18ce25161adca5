//! The pages of applications and of queues.

mod applications;
mod queues;

use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use maud::{Markup, html};
use tusk_daemon::pages::charts::meter;
use tusk_daemon::pages::text::{count, share, size};
use tusk_daemon::pages::{self, Owner, Section, Tone, figure};

use super::Shared;
use super::overview::ClusterView;

pub fn routes(shared: &Arc<Shared>) -> Router {
    let router = Router::new()
        .route("/", get(applications::list))
        .route("/app/{application}", get(applications::show))
        .route("/scheduler", get(queues::show));
    pages::routes(Owner::ResourceManager, &shared.config)
        .nest(Section::Applications.path(), router.with_state(shared.clone()))
}

fn figures(ClusterView { capacity, root, live_nodes, lost_nodes, .. }: &ClusterView) -> Markup {
    let (held_mb, all_mb) = (root.load.held.memory_mb, capacity.memory_mb);
    let held = html! { (memory(held_mb)) small { " of " (memory(all_mb)) } };
    html! {
        div.figures {
            (figure("Running applications", count(root.running_applications), html! {
                (count(root.pending_applications)) " waiting"
            }))
            (figure("Memory in use", held, meter(&[(share(held_mb, all_mb), Tone::Busy)])))
            (figure("Containers", count(root.load.containers), count(root.load.wanted_containers) + " more wanted"))
            (figure("Live NodeManagers", count(live_nodes), count(lost_nodes) + " lost"))
        }
    }
}

fn memory(mb: u64) -> String {
    size(mb.saturating_mul(1 << 20))
}

//! The picture of racks and their nodes.

use std::sync::Arc;
use std::time::Duration;

use maud::{Markup, html};
use tusk_daemon::pages::Tone;
use tusk_daemon::pages::charts::{legend, length};
use tusk_daemon::pages::text::{plural, share, size};

use crate::blocks::{Duty, Liveness, Node, Usage};
use crate::service::Core;

const HEAD_PX: usize = 32;
const SLOT_PX: usize = 46;
/// Longer names would run into the size beside them.
const NAME_CHARS: usize = 18;

/// What is shown of a node, copied so that nothing is drawn under the lock.
pub struct DataNode {
    pub host: String,
    pub port: u16,
    pub rack: Arc<str>,
    pub state: (&'static str, Tone),
    pub is_live: bool,
    /// Whether it is out of touch, though it is needed.
    pub is_troubled: bool,
    pub usage: Usage,
    pub replicas: usize,
    pub silence: Duration,
}

impl DataNode {
    /// Rack by rack.
    pub fn all(core: &Core) -> Vec<Self> {
        let (hosts, state) = (core.hosts.read(), core.shared.read());
        let mut nodes = Vec::from_iter(state.blocks.nodes().iter().filter(|node| hosts.admits(&node.contact)));
        nodes.sort_by_key(|&node| (&node.rack, node.contact.transfer_address));
        nodes.into_iter().map(Self::of).collect()
    }

    fn of(node: &Node) -> Self {
        Self {
            host: node.contact.host_name.clone(),
            port: node.contact.transfer_address.port(),
            rack: node.rack.clone(),
            state: match (node.duty, node.liveness) {
                (Duty::Decommissioned, _) => ("Decommissioned", Tone::Quiet),
                (_, Liveness::Dead) => ("Dead", Tone::Bad),
                _ if !node.is_responsive() => ("Silent", Tone::Warn),
                (Duty::Decommissioning, _) => ("Decommissioning", Tone::Other),
                (Duty::InService, _) => ("Live", Tone::Good),
            },
            is_live: node.is_live(),
            is_troubled: !node.is_responsive() && node.duty != Duty::Decommissioned,
            usage: node.usage,
            replicas: node.replica_count,
            silence: node.last_heard.elapsed(),
        }
    }
}

/// The shares of the disks that blocks take, and that other files do.
pub fn usage_shares(used: u64, remaining: u64, capacity: u64) -> [(f64, Tone); 2] {
    [(share(used, capacity), Tone::Busy), (share(capacity.saturating_sub(used + remaining), capacity), Tone::Quiet)]
}

pub fn picture(nodes: &[DataNode]) -> Markup {
    html! {
        div.racks {
            @for rack in nodes.chunk_by(|a, b| a.rack == b.rack) {
                svg.rack height=(HEAD_PX + SLOT_PX * rack.len() + 2) {
                    rect.case width="100%" height="100%" rx="8" {}
                    text x="4%" y="21" font-weight="600" { (rack[0].rack) }
                    text.muted x="96%" y="21" text-anchor="end" { (plural(rack.len(), "node")) }
                    @for (index, node) in rack.iter().enumerate() {
                        svg x="3%" y=(HEAD_PX + SLOT_PX * index) width="94%" height=(SLOT_PX - 6) { (slot(node)) }
                    }
                }
            }
        }
        (legend([("Blocks", Tone::Busy), ("Other files on the same disks", Tone::Quiet)]))
    }
}

fn slot(node: &DataNode) -> Markup {
    let (Usage { used_bytes, remaining_bytes, capacity_bytes, .. }, (state, tone)) = (node.usage, node.state);
    let [(blocks, block_tone), (other, other_tone)] = usage_shares(used_bytes, remaining_bytes, capacity_bytes);
    html! {
        title { (node.host) ":" (node.port) " · " (state) " · " (plural(node.replicas, "replica")) }
        rect.slot width="100%" height="100%" rx="5" {}
        circle.(tone) cx="14" cy="15" r="4" {}
        text x="25" y="19" { (String::from_iter(node.host.chars().take(NAME_CHARS))) }
        text.muted x="96%" y="19" text-anchor="end" { @if tone == Tone::Good { (size(used_bytes)) } @else { (state) } }
        svg x="4%" y="27" width="92%" height="5" {
            rect.case width="100%" height="100%" {}
            rect.(other_tone) width=(length(blocks + other)) height="100%" {}
            rect.(block_tone) width=(length(blocks)) height="100%" {}
        }
    }
}

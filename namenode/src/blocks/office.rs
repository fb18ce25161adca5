//! Leading or following. A follower hears the same reports as the leader, so that it can take over at once, but it
//! orders nothing.

use std::time::Instant;

use tusk_protocol::BlockId;

use super::nodes::Listing;
use super::{BlockManager, Commands, NodeId};
use crate::namespace::Namespace;

/// A report that is ahead of the log. The replica itself waits among its node's foreign ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct EarlyReport {
    /// The later of its id and its stamp.
    pub serial: u64,
    pub node: NodeId,
    pub block: BlockId,
    pub is_in_first_report: bool,
}

impl BlockManager {
    /// The term in which this NameNode leads, if it does.
    pub fn term(&self) -> Option<u64> {
        self.term
    }

    /// Another leader may have ordered deletes that are not yet reported. So every node registers again, which has it
    /// drop the commands of older terms, and justifies no delete until it has reported afresh.
    pub fn change_office(&mut self, term: Option<u64>) {
        self.term = term;
        self.is_overtaken = term.is_some() && self.early_reports.iter().any(|early| early.is_in_first_report);
        for id in self.nodes.ids() {
            let node = &mut self.nodes[id];
            if node.is_live() {
                (node.listing, node.has_reported, node.confirmed) = (Listing::Awaited, false, None);
            }
            node.commands = Commands::default();
            self.end_session(id);
        }
    }

    /// Takes up the reports that the log has caught up with.
    pub fn hear_early_reports(&mut self, namespace: &Namespace, now: Instant) {
        while let Some(&early) = self.early_reports.first()
            && early.serial < namespace.serials().next()
        {
            self.early_reports.remove(&early);
            // Only the node's last word on the block counts.
            if let Some(&replica) = self.nodes[early.node].foreign.get(&early.block) {
                self.hear(namespace, early.node, replica, early.is_in_first_report, now);
            }
        }
    }
}

//! What nodes are told to do.

use std::mem;

use tusk_protocol::{Block, BlockId, GenStamp};

use super::{BlockManager, NodeId, Restraint, Session};
use crate::namespace::{Recovery, Tree};
use crate::refusal::Refusal;

const DELETES_PER_REPLY: usize = 10_000;

/// Each is sent once. One that is lost is decided again, after a time limit or in the node's next session.
#[derive(Debug, Default)]
pub struct Commands {
    /// A replica with a newer stamp than this stays.
    pub deletes: Vec<(BlockId, GenStamp)>,
    /// Each block, with the node to send it to.
    pub copies: Vec<(Block, NodeId)>,
    pub recoveries: Vec<RecoveryOrder>,
}

#[derive(Debug)]
pub struct RecoveryOrder {
    pub block: Block,
    pub recovery: Recovery,
    pub holders: Vec<NodeId>,
}

impl Commands {
    pub fn is_empty(&self) -> bool {
        self.deletes.is_empty() && self.copies.is_empty() && self.recoveries.is_empty()
    }
}

impl BlockManager {
    pub fn take_commands(&mut self, tree: &Tree, session: Session) -> Result<Commands, Refusal> {
        let id = self.nodes.of_session(session)?;
        let node = &mut self.nodes[id];
        let mut deletes = Vec::new();
        if node.has_reported && self.restraint != Restraint::Frozen {
            deletes = node.commands.deletes.split_off(node.commands.deletes.len().saturating_sub(DELETES_PER_REPLY));
        }
        // The replicas that justified a delete may have gone while it waited. Then all is decided again.
        if deletes.iter().any(|&(block, _)| self.is_last_hope(tree, block)) {
            self.end_session(id);
            return Err(Refusal::Unregistered);
        }
        let Commands { copies, recoveries, .. } = &mut self.nodes[id].commands;
        Ok(Commands { deletes, copies: mem::take(copies), recoveries: mem::take(recoveries) })
    }

    /// The nodes whose open call for commands should look again.
    pub fn take_woken(&mut self) -> Vec<NodeId> {
        mem::take(&mut self.woken)
    }

    pub(super) fn order_delete(&mut self, node: NodeId, block: BlockId, gen_stamp: GenStamp) {
        if self.term.is_some() && self.nodes[node].is_live() {
            self.commands_of(node).deletes.push((block, gen_stamp));
        }
    }

    pub(super) fn commands_of(&mut self, node: NodeId) -> &mut Commands {
        if self.woken.last() != Some(&node) {
            self.woken.push(node);
        }
        &mut self.nodes[node].commands
    }

    fn is_last_hope(&self, tree: &Tree, block: BlockId) -> bool {
        tree.block(block).is_some_and(|stored| !stored.is_open() && self.census(stored).good_count() == 0)
    }
}

//! What DataNodes and readers say about replicas.

use std::hint::black_box;
use std::mem;
use std::time::Instant;

use foldhash::{HashSet, HashSetExt};
use tusk_protocol::{Block, BlockId};

use super::nodes::Listing;
use super::office::EarlyReport;
use super::replicas::Sighting;
use super::{BlockManager, NodeId, Replica, ReplicaState, Session};
use crate::namespace::{Namespace, StoredBlock, Tree};
use crate::refusal::Refusal;

/// A node's replicas are scattered over gigabytes of tables, so waiting for memory is most of a report's cost.
const WARMED_AT_ONCE: usize = 128;

/// Changes on a node's disks, or a slice of all that is on them. A node's reports come in order, so the last word on
/// a replica is the true one.
#[derive(Default)]
pub struct Report<'a> {
    pub replicas: &'a [Replica],
    pub starts_full: bool,
    pub ends_full: bool,
}

/// How far reports bear out what a writer says its block came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confirmation {
    Pending,
    /// Enough nodes have it, though some of the pipeline are yet to say so.
    Enough,
    /// All of the pipeline that can answer has it. Also the answer for a block that is not open.
    Full,
    /// A replica is longer.
    Contradicted,
}

impl BlockManager {
    pub fn report(
        &mut self,
        namespace: &Namespace,
        session: Session,
        report: Report,
        now: Instant,
    ) -> Result<(), Refusal> {
        let id = self.nodes.of_session(session)?;
        let node = &mut self.nodes[id];
        if report.starts_full {
            node.listing = Listing::Awaited;
            // With nothing on record, as after a start, there is nothing for the report to disprove.
            node.confirmed = (node.replica_count > 0).then(|| HashSet::with_capacity(node.replica_count));
        }
        let is_first = node.last_full_report.is_none();
        for batch in report.replicas.chunks(WARMED_AT_ONCE) {
            let slots = namespace.tree().warm_blocks(batch.iter().map(|replica| replica.block.id));
            black_box(slots.into_iter().filter_map(|slot| self.replicas.queued(slot)).max());
            batch.iter().for_each(|&replica| self.hear(namespace, id, replica, is_first, now));
        }
        if report.ends_full && self.nodes[id].listing == Listing::Awaited {
            self.end_full_report(id, now);
        }
        Ok(())
    }

    fn end_full_report(&mut self, id: NodeId, now: Instant) {
        let node = &mut self.nodes[id];
        node.confirmed.take_if(|confirmed| confirmed.len() == node.replica_count);
        node.listing = if node.confirmed.is_some() { Listing::Outdated } else { Listing::Exact };
        (node.has_reported, node.last_full_report) = (true, Some(now));
        self.woken.push(id);
        self.surveys.request();
    }

    pub(super) fn hear(
        &mut self,
        namespace: &Namespace,
        id: NodeId,
        replica: Replica,
        is_in_first_report: bool,
        now: Instant,
    ) {
        let (serials, Block { id: block_id, gen_stamp, .. }) = (namespace.serials(), replica.block);
        let node = &mut self.nodes[id];
        // A replica that has lost its `.meta` file has no stamp.
        let is_ours = serials.was_issued(block_id.0.cast_unsigned())
            && (serials.was_issued(gen_stamp.0) || replica.state == ReplicaState::Corrupt);
        if is_ours || replica.state == ReplicaState::Gone {
            node.foreign.remove(&block_id);
            return self.record(namespace.tree(), id, replica, now);
        }
        let is_news = node.foreign.insert(block_id, replica).is_none() && node.foreign.len() == 1;
        let serial = block_id.0.cast_unsigned().max(gen_stamp.0);
        if serial >= serials.next() {
            // Even a leader may be behind, if it has been deposed and has yet to hear of it.
            self.early_reports.insert(EarlyReport { serial, node: id, block: block_id, is_in_first_report });
            self.is_overtaken |= is_in_first_report && self.term.is_some();
            return;
        }
        if is_news {
            let node = node.contact.transfer_address;
            tracing::warn!(%node, block = %replica.block, "a DataNode has replicas that this NameNode never issued");
        }
        self.is_behind_its_nodes |= is_in_first_report;
    }

    fn record(&mut self, tree: &Tree, node: NodeId, replica: Replica, now: Instant) {
        let Some(stored) = tree.block(replica.block.id) else {
            if replica.state != ReplicaState::Gone {
                self.order_delete(node, replica.block.id, replica.block.gen_stamp);
            }
            return;
        };
        let (slot, block) = (stored.slot(), stored.block());
        if replica.state == ReplicaState::Gone {
            self.replicas.forget(&mut self.nodes, slot, block, node);
            return self.review(tree, slot, now);
        }
        self.nodes[node].confirm(slot);
        if self.is_verdict_standing(stored, node, replica) {
            return;
        }
        let sighting = Sighting { node, replica, delete_ordered: None };
        if !stored.is_open() && sighting.vouches_for(block) {
            self.replicas.put_good(&mut self.nodes, slot, block, node);
            self.arrived(stored, node, now);
        } else {
            self.replicas.put_sighting(&mut self.nodes, slot, block, sighting);
        }
        self.review(tree, slot, now);
    }

    /// A node may list a replica that a reader found corrupt, or whose delete is on its way. That does not clear it.
    /// A new session does: the node may have been repaired, or have forgotten the delete.
    fn is_verdict_standing(&self, stored: StoredBlock, node: NodeId, replica: Replica) -> bool {
        let earlier = self.replicas.sightings(stored.slot()).iter().find(|sighting| sighting.node == node);
        earlier.is_some_and(|earlier| {
            let is_condemned = earlier.delete_ordered.is_some() || earlier.replica.state == ReplicaState::Corrupt;
            let is_same = earlier.replica.block.gen_stamp == replica.block.gen_stamp;
            is_condemned && is_same && self.nodes[node].has_reported
        })
    }

    /// Takes a reader's word that a replica fails its checksums, unless the block has changed since it was read.
    pub fn report_corrupt(&mut self, tree: &Tree, block: Block, uuid: &str, now: Instant) {
        let stored = tree.block(block.id).filter(|stored| stored.block().gen_stamp == block.gen_stamp);
        let Some((stored, node)) = stored.zip(self.nodes.by_uuid(uuid).map(|node| node.id)) else { return };
        if self.replicas.holders(stored.slot()).any(|holder| holder == node) {
            tracing::warn!(%block, node = %self.nodes[node].contact.transfer_address, "a reader found a corrupt replica");
            self.record(tree, node, Replica { block: stored.block(), state: ReplicaState::Corrupt }, now);
        }
    }

    pub fn confirmation(&self, tree: &Tree, block: Block) -> Confirmation {
        let stored = tree.block(block.id);
        let Some((stored, pipeline)) = stored.zip(stored.and_then(StoredBlock::pipeline)) else {
            return Confirmation::Full;
        };
        let sightings = self.replicas.sightings(stored.slot());
        let vouchers = || sightings.iter().filter(|sighting| sighting.vouches_for(block));
        let is_longer = |Sighting { replica, .. }: &Sighting| {
            let is_same_version =
                replica.state == ReplicaState::Finalized && replica.block.gen_stamp == block.gen_stamp;
            is_same_version && replica.block.len_bytes > block.len_bytes
        };
        let is_awaited = |node| self.nodes[node].is_responsive() && vouchers().all(|voucher| voucher.node != node);
        if sightings.iter().any(is_longer) {
            Confirmation::Contradicted
        } else if vouchers().count() < self.policy.min_replicas {
            Confirmation::Pending
        } else if self.nodes.live_ids(&pipeline.nodes).any(is_awaited) {
            Confirmation::Enough
        } else {
            Confirmation::Full
        }
    }

    /// Whether the namespace looks older than the DataNodes, as it does when it is restored from a backup.
    pub fn is_behind_its_nodes(&self) -> bool {
        self.is_behind_its_nodes || self.is_overtaken
    }

    /// The length of each block that nodes have but this namespace never issued.
    pub fn foreign_blocks(&self) -> foldhash::HashMap<BlockId, u64> {
        let replicas = self.nodes.iter().flat_map(|node| node.foreign.values());
        replicas.map(|replica| (replica.block.id, replica.block.len_bytes)).collect()
    }

    /// Treats those replicas like any others that the namespace has no use for.
    pub fn give_up_foreign_blocks(&mut self, tree: &Tree, now: Instant) {
        (self.is_behind_its_nodes, self.is_overtaken) = (false, false);
        self.early_reports.clear();
        for node in self.nodes.ids() {
            let replicas = mem::take(&mut self.nodes[node].foreign);
            replicas.into_values().for_each(|replica| self.record(tree, node, replica, now));
        }
    }
}

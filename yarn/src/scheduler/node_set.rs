//! A set of nodes with room, in which a search for a large container does not wade through small gaps.

use std::collections::BTreeSet;

use super::nodes::NodeKey;

const CLASS_MB: u64 = 512;
/// The last is of every node with more free memory than the others cover.
const CLASSES: usize = 17;

/// Orders nodes by how busy tasks keep their cores, then by how full their memory is. Masters mostly sleep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Load {
    pub cores_permille: u64,
    pub memory_permille: u64,
    pub node: NodeKey,
}

#[derive(Default)]
pub struct NodeSet {
    /// By free memory.
    classes: [BTreeSet<Load>; CLASSES],
    /// A bit for each class that has nodes.
    occupied: u32,
    len: usize,
}

impl NodeSet {
    pub fn len(&self) -> usize {
        self.len
    }

    /// False only if no node has this much free.
    pub fn may_hold(&self, size_mb: u64) -> bool {
        self.occupied >> class(size_mb) != 0
    }

    /// The least loaded that is accepted, of the nodes that may have this much free.
    pub fn least_loaded(&self, size_mb: u64, accepts: impl Fn(NodeKey) -> bool) -> Option<NodeKey> {
        let (mut best, mut rest) = (None, self.occupied >> class(size_mb) << class(size_mb));
        while rest != 0 {
            let loads = self.classes[rest.trailing_zeros() as usize].iter();
            best =
                loads.take_while(|load| best.is_none_or(|best| *load < best)).find(|load| accepts(load.node)).or(best);
            rest &= rest - 1;
        }
        best.map(|load| load.node)
    }

    pub fn insert(&mut self, free_mb: u64, load: Load) {
        self.len += usize::from(self.classes[class(free_mb)].insert(load));
        self.occupied |= 1 << class(free_mb);
    }

    /// Returns whether it was there.
    pub fn remove(&mut self, free_mb: u64, load: Load) -> bool {
        let nodes = &mut self.classes[class(free_mb)];
        let was_there = nodes.remove(&load);
        self.len -= usize::from(was_there);
        self.occupied &= !(u32::from(nodes.is_empty()) << class(free_mb));
        was_there
    }

    pub fn clear(&mut self) {
        if self.len > 0 {
            *self = Self::default();
        }
    }
}

fn class(free_mb: u64) -> usize {
    (free_mb / CLASS_MB).min(CLASSES as u64 - 1) as usize
}

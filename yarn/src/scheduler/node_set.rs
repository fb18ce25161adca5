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
}

/// Roughly how much the nodes of a set have free.
#[derive(Clone, Copy)]
pub struct Sizes(u32);

impl Sizes {
    /// False only if no node has this much free.
    pub fn may_hold(self, size_mb: u64) -> bool {
        self.0 >> class(size_mb) != 0
    }
}

impl NodeSet {
    pub fn is_empty(&self) -> bool {
        self.occupied == 0
    }

    /// How many may have this much free.
    pub fn count(&self, size_mb: u64) -> usize {
        self.classes_for(size_mb).map(BTreeSet::len).sum()
    }

    pub fn sizes(&self) -> Sizes {
        Sizes(self.occupied)
    }

    /// The least loaded that is accepted, of the nodes that may have this much free.
    pub fn least_loaded(&self, size_mb: u64, accepts: impl Fn(NodeKey) -> bool) -> Option<NodeKey> {
        let best = self.classes_for(size_mb).fold(None, |best, class| {
            let better = |load: &&Load| best.is_none_or(|best| *load < best);
            class.iter().take_while(better).find(|load| accepts(load.node)).or(best)
        });
        best.map(|load| load.node)
    }

    pub fn insert(&mut self, free_mb: u64, load: Load) {
        self.classes[class(free_mb)].insert(load);
        self.occupied |= 1 << class(free_mb);
    }

    /// Returns whether it was there.
    pub fn remove(&mut self, free_mb: u64, load: Load) -> bool {
        let nodes = &mut self.classes[class(free_mb)];
        let was_there = nodes.remove(&load);
        self.occupied &= !(u32::from(nodes.is_empty()) << class(free_mb));
        was_there
    }

    pub fn clear(&mut self) {
        while let Some(index) = take_lowest(&mut self.occupied) {
            self.classes[index].clear();
        }
    }

    fn classes_for(&self, size_mb: u64) -> impl Iterator<Item = &BTreeSet<Load>> {
        let mut rest = self.occupied >> class(size_mb) << class(size_mb);
        std::iter::from_fn(move || take_lowest(&mut rest)).map(|index| &self.classes[index])
    }
}

fn take_lowest(bits: &mut u32) -> Option<usize> {
    let index = (*bits != 0).then(|| bits.trailing_zeros() as usize)?;
    *bits &= *bits - 1;
    Some(index)
}

fn class(free_mb: u64) -> usize {
    (free_mb / CLASS_MB).min(CLASSES as u64 - 1) as usize
}

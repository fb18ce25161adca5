//! The queues that exist now: those that are declared, and any other for as long as it has applications.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use tusk_protocol::yarn::{AttemptId, Resource};

use super::attempt::Standing;
use super::queue::{Queue, Rank, Search, Usage};
use super::shares::{Bid, divide};
use crate::queues::{NoQueue, QueueSpec};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct QueueKey(usize);

pub struct Queues {
    table: Vec<Queue>,
    vacant: Vec<QueueKey>,
    by_path: BTreeMap<String, QueueKey>,
    /// Those whose `search` must be cleared when the round ends.
    searched: Vec<QueueKey>,
}

impl Queues {
    pub const ROOT: QueueKey = QueueKey(0);

    pub(super) fn new(root: &QueueSpec) -> Self {
        let mut queues = Self { table: Vec::new(), vacant: Vec::new(), by_path: BTreeMap::new(), searched: Vec::new() };
        queues.insert(None, root, true);
        queues
    }

    pub fn find(&self, path: &str) -> Option<QueueKey> {
        self.by_path.get(path).copied()
    }

    /// Each before its children.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (QueueKey, &Queue)> {
        self.by_path.values().map(|key| (*key, &self[*key]))
    }

    /// A queue and those above it.
    pub fn lineage(&self, key: QueueKey) -> impl Iterator<Item = QueueKey> + Clone {
        std::iter::successors(Some(key), |key| self[*key].parent)
    }

    /// The queue at `path` if it is a leaf, or the parent in which such a leaf would be made.
    pub fn nearest(&self, path: &str) -> Result<QueueKey, NoQueue> {
        let mut prefixes = std::iter::successors(Some(path), |path| Some(path.rsplit_once('.')?.0));
        let found = prefixes.find_map(|prefix| self.find(prefix));
        found
            .filter(|key| self[*key].is_leaf() == (self[*key].path == path))
            .ok_or_else(|| NoQueue::NotALeaf(path.into()))
    }

    /// Seats an attempt in the leaf at `path`, which is made if need be.
    pub(super) fn enter(
        &mut self,
        path: &str,
        id: AttemptId,
        user: &str,
        standing: Standing,
    ) -> Result<QueueKey, NoQueue> {
        let mut key = self.nearest(path)?;
        let mut names = path.split('.').skip(self.lineage(key).count()).peekable();
        while let Some(name) = names.next() {
            let rules = self[key].template.clone().expect("a queue is made in a parent");
            let template = names.peek().map(|_| rules.clone());
            key =
                self.insert(Some(key), &QueueSpec { name: name.into(), rules, template, children: Vec::new() }, false);
        }
        self[key].attempts.insert(id);
        self.update(key, id, user, Standing::default(), standing);
        Ok(key)
    }

    pub(super) fn leave(&mut self, mut key: QueueKey, id: AttemptId, user: &str, standing: Standing) {
        self.update(key, id, user, standing, Standing::default());
        self[key].attempts.remove(&id);
        while let Queue { is_declared: false, usage: Usage { attempts: 0, .. }, parent: Some(parent), .. } = self[key] {
            self.by_path.remove(&self.table[key.0].path);
            self[parent].children.retain(|child| *child != key);
            self.vacant.push(key);
            key = parent;
        }
    }

    /// Follows a change in an attempt, which moves it and each queue above it to a new place in line.
    pub(super) fn update(&mut self, leaf: QueueKey, id: AttemptId, user: &str, before: Standing, after: Standing) {
        let mut ranks = [before, after].map(|standing| self[leaf].rank_of(id, standing));
        let (before, after) = (before.usage, after.usage);
        let has_fewer_rivals = self[leaf].count_user(user, before, after);
        let has_shrunk = after.held.memory_mb < before.held.memory_mb;
        let mut next = Some(leaf);
        while let Some(key) = next {
            let queue = &mut self[key];
            let old_rank = queue.rank(key);
            queue.usage.replace(before, after);
            if ranks[0] != ranks[1] {
                ranks[0].map(|rank| queue.line.remove(&rank));
                queue.line.extend(ranks[1]);
            }
            (ranks, next) = ([old_rank, queue.rank(key)], queue.parent);
            if queue.is_limiting && (has_shrunk || has_fewer_rivals && key == leaf) {
                self.widen(key);
            }
        }
    }

    /// Works out each queue's shares and limits in a cluster of this size.
    pub(super) fn resize(&mut self, cluster: Resource) {
        for queue in &mut self.table {
            queue.minimum_mb = queue.rules.minimum.of(cluster.memory_mb);
            queue.maximum =
                Resource::new(queue.rules.max_memory.of(cluster.memory_mb), queue.rules.max_cores.of(cluster.vcores));
        }
        let guaranteed = self.divide(cluster.memory_mb, |_| u64::MAX);
        let active = self.divide(cluster.memory_mb, |key| if self[key].usage.attempts > 0 { u64::MAX } else { 0 });
        for ((key, guaranteed_mb), (_, active_mb)) in guaranteed.into_iter().zip(active) {
            (self[key].guaranteed_mb, self[key].active_mb) = (guaranteed_mb, active_mb);
            if !self[key].is_leaf() {
                self[key].line = self[key].children.iter().filter_map(|child| self[*child].rank(*child)).collect();
            }
        }
        self.widen_limiting();
    }

    /// Each queue's share of `total`, if none takes more than its demand.
    pub(super) fn divide(&self, total: u64, demand: impl Fn(QueueKey) -> u64) -> Vec<(QueueKey, u64)> {
        let mut shares = vec![(Self::ROOT, total.min(self[Self::ROOT].maximum.memory_mb))];
        let mut done = 0;
        while let Some(&(parent, share)) = shares.get(done) {
            let bid = |&key: &QueueKey| {
                let Queue { ref rules, minimum_mb, maximum, .. } = self[key];
                Bid { weight: rules.weight, minimum: minimum_mb, most: demand(key).min(maximum.memory_mb) }
            };
            let children = &self[parent].children;
            shares.extend(children.iter().copied().zip(divide(share, &Vec::from_iter(children.iter().map(bid)))));
            done += 1;
        }
        shares
    }

    /// How much more a leaf may hold, by its maximum and those above it.
    pub(super) fn room(&self, leaf: QueueKey) -> Resource {
        self.lineage(leaf).map(|key| self[key].room()).reduce(Resource::least).unwrap_or_default()
    }

    /// Notes that a limit held back an attempt in this leaf.
    pub(super) fn note_limit(&mut self, leaf: QueueKey) {
        let mut next = Some(leaf);
        while let Some(key) = next {
            let queue = &mut self[key];
            queue.is_limiting |= key == leaf || queue.maximum != Resource::UNLIMITED;
            next = queue.parent;
        }
    }

    pub(super) fn widen_limiting(&mut self) {
        let limiting = Vec::from_iter(self.iter().filter(|(_, queue)| queue.is_limiting).map(|(key, _)| key));
        limiting.into_iter().for_each(|key| self.widen(key));
    }

    /// Has the round come to this queue even if no node has gained room.
    pub(super) fn stir(&mut self, key: QueueKey) {
        let mut next = Some(key);
        while let Some(key) = next.filter(|key| !self[*key].search.is_stirred) {
            self.search(key).is_stirred = true;
            next = self[key].parent;
        }
    }

    pub(super) fn pass(&mut self, key: QueueKey, rank: Rank) {
        self.search(key).passed = Some(rank);
    }

    pub(super) fn end_round(&mut self) {
        self.searched.drain(..).for_each(|key| self.table[key.0].search = Search::default());
    }

    /// A limit has eased, so the attempts below this queue get another look at every node.
    fn widen(&mut self, key: QueueKey) {
        self[key].is_limiting = false;
        self.search(key).is_widened = true;
        let mut next = Some(key);
        while let Some(key) = next {
            let search = self.search(key);
            (search.is_stirred, search.passed) = (true, None);
            next = self[key].parent;
        }
    }

    fn search(&mut self, key: QueueKey) -> &mut Search {
        if self[key].search == Search::default() {
            self.searched.push(key);
        }
        &mut self[key].search
    }

    fn insert(&mut self, parent: Option<QueueKey>, spec: &QueueSpec, is_declared: bool) -> QueueKey {
        let path = parent.map_or(spec.name.clone(), |parent| format!("{}.{}", self[parent].path, spec.name));
        let key = self.vacant.pop().unwrap_or(QueueKey(self.table.len()));
        self.by_path.insert(path.clone(), key);
        let queue = Queue::new(path, parent, spec, is_declared);
        match self.table.get_mut(key.0) {
            Some(slot) => *slot = queue,
            None => self.table.push(queue),
        }
        if let Some(parent) = parent {
            self[parent].children.push(key);
        }
        spec.children.iter().for_each(|child| _ = self.insert(Some(key), child, true));
        key
    }
}

impl Index<QueueKey> for Queues {
    type Output = Queue;

    fn index(&self, key: QueueKey) -> &Queue {
        &self.table[key.0]
    }
}

impl IndexMut<QueueKey> for Queues {
    fn index_mut(&mut self, key: QueueKey) -> &mut Queue {
        &mut self.table[key.0]
    }
}

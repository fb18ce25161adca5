use std::cmp::Ordering;
use std::sync::Arc;

const MAX_RUN_LEN: usize = 512;

/// A sorted list kept as short runs, so that a change to a list of millions moves little.
///
/// The order lives outside: each method takes `probe`, which compares an item with the one that is sought.
#[derive(Clone)]
pub struct SortedRuns<T> {
    /// None is empty.
    runs: Vec<Arc<Vec<T>>>,
    len: usize,
}

impl<T: Copy> SortedRuns<T> {
    pub fn from_sorted(items: &[T]) -> Self {
        Self { runs: items.chunks(MAX_RUN_LEN).map(|run| Arc::new(run.to_vec())).collect(), len: items.len() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn find(&self, probe: impl Fn(T) -> Ordering) -> Option<T> {
        let (run, Ok(at)) = self.search(probe) else { return None };
        Some(self.runs[run][at])
    }

    /// The item must not be present.
    pub fn insert(&mut self, item: T, probe: impl Fn(T) -> Ordering) {
        if self.last().is_none_or(|last| probe(last).is_lt()) {
            return self.push(item);
        }
        let (index, at) = self.search(probe);
        let at = at.expect_err("items are distinct");
        let run = Arc::make_mut(&mut self.runs[index]);
        if run.len() < MAX_RUN_LEN {
            run.insert(at, item);
        } else {
            let mut upper = run.split_off(MAX_RUN_LEN / 2);
            match at.checked_sub(run.len()) {
                Some(at) => upper.insert(at, item),
                None => run.insert(at, item),
            }
            self.runs.insert(index + 1, Arc::new(upper));
        }
        self.len += 1;
    }

    /// The item must be present.
    pub fn remove(&mut self, probe: impl Fn(T) -> Ordering) {
        let (run, at) = self.search(probe);
        self.take(run, at.expect("the item is present"));
    }

    pub fn pop(&mut self) -> Option<T> {
        let run = self.runs.len().checked_sub(1)?;
        Some(self.take(run, self.runs[run].len() - 1))
    }

    pub fn iter(&self) -> impl Iterator<Item = T> + use<'_, T> {
        self.runs.iter().flat_map(|run| run.iter().copied())
    }

    /// The items that come strictly after the one sought, and how many they are.
    pub fn after(&self, probe: &dyn Fn(T) -> Ordering) -> (impl Iterator<Item = T> + use<'_, T>, usize) {
        let (run, at) = self.search(probe);
        let skipped = at.map_or_else(|at| at, |at| at + 1);
        let count = self.runs[run..].iter().map(|run| run.len()).sum::<usize>() - skipped;
        (self.runs[run..].iter().flat_map(|run| run.iter().copied()).skip(skipped), count)
    }

    fn last(&self) -> Option<T> {
        self.runs.last()?.last().copied()
    }

    /// Items that arrive in order leave every run full.
    fn push(&mut self, item: T) {
        match self.runs.last_mut() {
            Some(run) if run.len() < MAX_RUN_LEN => Arc::make_mut(run).push(item),
            _ => self.runs.push(Arc::new(vec![item])),
        }
        self.len += 1;
    }

    fn take(&mut self, run: usize, at: usize) -> T {
        let item = Arc::make_mut(&mut self.runs[run]).remove(at);
        if self.runs[run].is_empty() {
            self.runs.remove(run);
        }
        self.len -= 1;
        item
    }

    fn search(&self, probe: impl Fn(T) -> Ordering) -> (usize, Result<usize, usize>) {
        let Some(later_runs) = self.runs.get(1..) else { return (0, Err(0)) };
        let run = later_runs.partition_point(|run| probe(run[0]).is_le());
        // Probes cost a cache miss or two, so unlike the standard search this one stops at a hit.
        let items = &self.runs[run][..];
        let (mut low, mut high) = (0, items.len());
        while low < high {
            let middle = low.midpoint(high);
            match probe(items[middle]) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return (run, Ok(middle)),
                Ordering::Greater => high = middle,
            }
        }
        (run, Err(low))
    }
}

impl<T> Default for SortedRuns<T> {
    fn default() -> Self {
        Self { runs: Vec::new(), len: 0 }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn agrees_with_a_sorted_set() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut runs, mut set) = (SortedRuns::<u32>::default(), BTreeSet::new());
        for round in 0..20_000 {
            let key = random.u32(..4000);
            let probe = |item: u32| item.cmp(&key);
            assert_eq!(runs.find(probe), set.get(&key).copied());
            if set.insert(key) {
                runs.insert(key, probe);
            } else if random.bool() {
                set.remove(&key);
                runs.remove(probe);
            }
            if round % 100 == 0 {
                let (later, count) = runs.after(&|item| item.cmp(&key));
                assert!(later.eq(set.range(key + 1..).copied()));
                assert_eq!(count, set.range(key + 1..).count());
            }
        }
        assert!(std::iter::from_fn(|| runs.pop()).eq(set.into_iter().rev()));
    }
}

use std::sync::Arc;

use foldhash::HashMap;

const CHUNK_LEN: usize = 4096;
const WORD_BITS: usize = u64::BITS as usize;
const WORDS: usize = CHUNK_LEN / WORD_BITS;

/// A map for ids that are issued in order. Neighbours share a page, in which an id takes one bit.
#[derive(Clone)]
pub struct IdIndex<V> {
    pages: HashMap<u64, Arc<Page<V>>>,
}

#[derive(Clone)]
struct Page<V> {
    present: [u64; WORDS],
    /// How many ids the words before each one have.
    ranks: [u16; WORDS],
    /// In the order of their ids.
    values: Vec<V>,
}

impl<V: Copy> IdIndex<V> {
    /// Takes entries in any order, and moves none of them twice. None if an id comes twice.
    pub fn build(entries: impl Iterator<Item = (u64, V)> + Clone) -> Option<Self> {
        let mut pages = HashMap::<u64, Page<V>>::default();
        for ((number, offset), _) in entries.clone().map(|(id, value)| (split(id), value)) {
            let page = pages.entry(number).or_default();
            if page.has(offset) {
                return None;
            }
            page.flip(offset);
        }
        for ((number, offset), value) in entries.map(|(id, value)| (split(id), value)) {
            let page = pages.get_mut(&number)?;
            if page.values.is_empty() {
                page.values = vec![value; page.recount()];
            }
            let at = page.rank(offset);
            page.values[at] = value;
        }
        Some(Self { pages: pages.into_iter().map(|(number, page)| (number, Arc::new(page))).collect() })
    }

    pub fn get(&self, id: u64) -> Option<V> {
        self.place_of(id).copied()
    }

    /// The values of the ids that are present. All are found before any is read, so that the cache misses overlap.
    pub fn get_many(&self, ids: impl Iterator<Item = u64>) -> Vec<V> {
        let places: Vec<_> = ids.filter_map(|id| self.place_of(id)).collect();
        places.into_iter().copied().collect()
    }

    fn place_of(&self, id: u64) -> Option<&V> {
        let (number, offset) = split(id);
        let page = self.pages.get(&number)?;
        page.has(offset).then(|| &page.values[page.rank(offset)])
    }

    /// The id must not be present.
    pub fn insert(&mut self, id: u64, value: V) {
        let (number, offset) = split(id);
        let page = Arc::make_mut(self.pages.entry(number).or_default());
        assert!(!page.has(offset), "ids are never reused");
        page.values.insert(page.rank(offset), value);
        page.flip(offset);
        page.ranks[offset / WORD_BITS + 1..].iter_mut().for_each(|rank| *rank += 1);
    }

    /// The id must be present.
    pub fn remove(&mut self, id: u64) {
        let (number, offset) = split(id);
        let page = Arc::make_mut(self.pages.get_mut(&number).filter(|page| page.has(offset)).expect("it is indexed"));
        page.values.remove(page.rank(offset));
        page.flip(offset);
        page.ranks[offset / WORD_BITS + 1..].iter_mut().for_each(|rank| *rank -= 1);
        if page.values.is_empty() {
            self.pages.remove(&number);
        } else if page.values.len() < page.values.capacity() / 4 {
            // Old ids are not issued again, so this room would never be used.
            page.values.shrink_to_fit();
        }
    }
}

impl<V> Page<V> {
    fn has(&self, offset: usize) -> bool {
        self.present[offset / WORD_BITS] & bit(offset) != 0
    }

    fn flip(&mut self, offset: usize) {
        self.present[offset / WORD_BITS] ^= bit(offset);
    }

    /// How many of its ids come before that one.
    fn rank(&self, offset: usize) -> usize {
        let word = offset / WORD_BITS;
        usize::from(self.ranks[word]) + (self.present[word] & (bit(offset) - 1)).count_ones() as usize
    }

    /// Works out the ranks, and returns how many ids there are.
    fn recount(&mut self) -> usize {
        self.ranks.iter_mut().zip(self.present).fold(0, |count, (rank, word)| {
            *rank = count as u16;
            count + word.count_ones() as usize
        })
    }
}

impl<V> Default for IdIndex<V> {
    fn default() -> Self {
        Self { pages: HashMap::default() }
    }
}

impl<V> Default for Page<V> {
    fn default() -> Self {
        Self { present: [0; WORDS], ranks: [0; WORDS], values: Vec::new() }
    }
}

fn split(id: u64) -> (u64, usize) {
    (id / CHUNK_LEN as u64, (id % CHUNK_LEN as u64) as usize)
}

fn bit(offset: usize) -> u64 {
    1 << (offset % WORD_BITS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_map_whether_built_or_grown() {
        const IDS: u64 = 3 * CHUNK_LEN as u64;
        let mut random = fastrand::Rng::with_seed(1);
        let (mut grown, mut map) = (IdIndex::default(), HashMap::default());
        for value in 0..30_000 {
            let id = random.u64(..IDS);
            if map.remove(&id).is_some() {
                grown.remove(id);
            } else {
                map.insert(id, value);
                grown.insert(id, value);
            }
        }
        let built = IdIndex::build(map.iter().map(|(&id, &value)| (id, value))).unwrap();
        for id in 0..=IDS {
            assert_eq!([grown.get(id), built.get(id)], [map.get(&id).copied(); 2]);
        }
        assert!(IdIndex::build([(7, 'a'), (8, 'b'), (7, 'c')].into_iter()).is_none());
    }
}

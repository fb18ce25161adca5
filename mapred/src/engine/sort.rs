//! Records in memory, sorted by moving only fixed-width prefixes of their keys.

use super::{record, reserve};
use crate::{Result, cpu};

/// How many records ahead to prefetch when following prefixes back to their records.
const LOOKAHEAD: usize = 12;

pub struct SortBuffer {
    records: Vec<u8>,
    partitions: Vec<Vec<Prefix>>,
    count: usize,
    limit_bytes: usize,
}

impl SortBuffer {
    pub fn new(partitions: u32, limit_bytes: usize) -> Self {
        Self { records: Vec::new(), partitions: vec![Vec::new(); partitions as usize], count: 0, limit_bytes }
    }

    #[inline]
    pub fn push(&mut self, partition: u32, key: &[u8], value: &[u8]) {
        reserve(&mut self.records, self.limit_bytes);
        let offset = u32::try_from(self.records.len()).expect("a full buffer is spilled");
        self.partitions[partition as usize].push(Prefix::new(key, offset));
        record::append(&mut self.records, key, value);
        self.count += 1;
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn is_full(&self) -> bool {
        // Prefixes count double, since their vectors grow by doubling.
        self.records.len() + 2 * self.count * size_of::<Prefix>() >= self.limit_bytes
    }

    /// Passes on one partition's records in the order of their keys, and forgets them.
    pub fn drain(&mut self, partition: usize, mut each: impl FnMut(&[u8], &[u8]) -> Result<()>) -> Result<()> {
        let mut prefixes = std::mem::take(&mut self.partitions[partition]);
        sort(&mut prefixes, &self.records);
        for (index, prefix) in prefixes.iter().enumerate() {
            prefetch(prefixes.get(index + LOOKAHEAD), &self.records);
            let (key, value) = record::locate(&self.records, prefix.offset() as usize);
            each(&self.records[key], &self.records[value])?;
        }
        self.count -= prefixes.len();
        if self.count == 0 {
            self.records.clear();
        }
        Ok(())
    }
}

/// From the top: 11 bytes of a key filled up with zeros, their number (12 if more follow), and the record's offset.
#[derive(Clone, Copy)]
struct Prefix(u128);

impl Prefix {
    const KEY_BYTES: usize = 11;

    #[inline]
    fn new(key: &[u8], offset: u32) -> Self {
        let kept = !(u128::MAX >> (8 * key.len().min(Self::KEY_BYTES)));
        let len = key.len().min(Self::KEY_BYTES + 1) as u128;
        Self(u128::from_be_bytes(cpu::window(key)) & kept | len << 32 | u128::from(offset))
    }

    #[inline]
    fn rank(&self) -> u128 {
        self.0 & !u128::from(u32::MAX)
    }

    #[inline]
    fn key_goes_on(self) -> bool {
        usize::from((self.0 >> 32) as u8) > Self::KEY_BYTES
    }

    #[inline]
    fn offset(self) -> u32 {
        self.0 as u32
    }

    #[inline]
    fn key(self, records: &[u8]) -> &[u8] {
        &records[record::locate(records, self.offset() as usize).0]
    }
}

/// Sorts by prefix, then gives each group of ties the next bytes in which its keys differ, and sorts that. A record
/// is thus visited once per level instead of once per comparison, however long a start the keys share.
fn sort(prefixes: &mut [Prefix], records: &[u8]) {
    let mut unsorted = vec![(prefixes, 0)];
    while let Some((group, mut depth)) = unsorted.pop() {
        if depth > 0 {
            depth += shared_len(group, records, depth);
            for index in 0..group.len() {
                prefetch(group.get(index + LOOKAHEAD), records);
                group[index] = Prefix::new(&group[index].key(records)[depth..], group[index].offset());
            }
        }
        group.sort_unstable_by_key(Prefix::rank);
        for ties in group.chunk_by_mut(|a, b| a.rank() == b.rank()) {
            if ties.len() > 1 && ties[0].key_goes_on() {
                unsorted.push((ties, depth + Prefix::KEY_BYTES));
            }
        }
    }
}

/// How many bytes from `depth` on are the same in all the group's keys, or 0 if too few to be worth skipping.
fn shared_len(group: &[Prefix], records: &[u8], depth: usize) -> usize {
    group.iter().take(LOOKAHEAD).for_each(|prefix| prefetch(Some(prefix), records));
    let mut shared = &group[0].key(records)[depth..];
    for (index, prefix) in group.iter().enumerate().skip(1) {
        if shared.len() < Prefix::KEY_BYTES {
            return 0;
        }
        prefetch(group.get(index + LOOKAHEAD), records);
        let key = &prefix.key(records)[depth..];
        if !key.starts_with(shared) {
            shared = &shared[..shared.iter().zip(key).take_while(|(a, b)| a == b).count()];
        }
    }
    shared.len()
}

#[inline]
fn prefetch(prefix: Option<&Prefix>, records: &[u8]) {
    if let Some(prefix) = prefix {
        let record = records.as_ptr().wrapping_add(prefix.offset() as usize);
        cpu::prefetch(record);
        cpu::prefetch(record.wrapping_add(63));
    }
}

//! Records in memory, sorted by moving only fixed-width prefixes of their keys. Equal keys keep their order.

use super::order::{COLUMN_BYTES, first_difference};
use super::{radix, reserve, varint};
use crate::{Result, cpu};

/// How many records ahead to prefetch when following prefixes back to their records.
const LOOKAHEAD: usize = 12;

/// From the top: 11 bytes of a key filled up with zeros, their number (12 if more follow), and the record's offset.
type Prefix = u128;
const PREFIX_BYTES: usize = 11;

pub struct SortBuffer {
    /// Each is the lengths of its key and its value, then both.
    records: Vec<u8>,
    partitions: Vec<Vec<Prefix>>,
    spare: Vec<Prefix>,
    count: usize,
    limit_bytes: usize,
}

impl SortBuffer {
    pub fn new(partitions: u32, limit_bytes: usize) -> Self {
        let partitions = vec![Vec::new(); partitions as usize];
        Self { records: Vec::new(), partitions, spare: Vec::new(), count: 0, limit_bytes }
    }

    #[inline]
    pub fn extend<'a>(&mut self, records: impl Iterator<Item = (u32, (&'a [u8], &'a [u8]))>) {
        reserve(&mut self.records, self.limit_bytes);
        for (partition, (key, value)) in records {
            let offset = u32::try_from(self.records.len()).expect("a full buffer is spilled");
            self.partitions[partition as usize].push(prefix(key, offset));
            varint::append(&mut self.records, key.len());
            varint::append(&mut self.records, value.len());
            cpu::append(&mut self.records, key);
            cpu::append(&mut self.records, value);
            self.count += 1;
        }
    }

    /// The memory that its records take. Prefixes count thrice: their vectors grow by doubling, and the sort copies them.
    pub fn len_bytes(&self) -> usize {
        self.records.len() + 3 * self.count * size_of::<Prefix>()
    }

    pub fn is_full(&self) -> bool {
        self.len_bytes() >= self.limit_bytes
    }

    /// Passes on one partition's records in the order of their keys, and forgets them.
    pub fn drain(&mut self, partition: usize, mut each: impl FnMut(&[u8], &[u8]) -> Result<()>) -> Result<()> {
        let mut prefixes = std::mem::take(&mut self.partitions[partition]);
        self.spare.resize(prefixes.len(), 0);
        sort(&mut prefixes, &mut self.spare, &self.records);
        let reach = (self.records.len() / self.count.max(1)).min(128);
        for (index, &prefix) in prefixes.iter().enumerate() {
            prefetch(prefixes.get(index + LOOKAHEAD), &self.records, [0, reach / 2, reach]);
            let (key, value) = record(prefix, &self.records);
            each(key, value)?;
        }
        self.count -= prefixes.len();
        if self.count == 0 {
            self.records.clear();
        }
        Ok(())
    }
}

#[inline(always)]
fn prefix(key: &[u8], offset: u32) -> Prefix {
    let kept = !(u128::MAX >> (8 * key.len().min(PREFIX_BYTES)));
    let len = key.len().min(PREFIX_BYTES + 1) as u128;
    u128::from_be_bytes(cpu::window(key)) & kept | len << 32 | u128::from(offset)
}

#[inline(always)]
fn record(prefix: Prefix, records: &[u8]) -> (&[u8], &[u8]) {
    let mut start = prefix as u32 as usize;
    let (key_len, value_len) = (varint::take(records, &mut start), varint::take(records, &mut start));
    records[start..][..key_len + value_len].split_at(key_len)
}

/// Sorts by prefix, then gives each group of ties the next bytes in which its keys differ, and sorts that. A record
/// is thus visited once per level instead of once per comparison, however long a start the keys share.
fn sort(prefixes: &mut [Prefix], spare: &mut [Prefix], records: &[u8]) {
    let mut unsorted = vec![(prefixes, 0)];
    while let Some((group, mut depth)) = unsorted.pop() {
        if depth > 0 {
            if let Some((next, _)) = unsorted.last() {
                next.iter().take(LOOKAHEAD).for_each(|prefix| prefetch(Some(prefix), records, [0, depth + 16]));
            }
            let Some(shared) = shared_len(group, records, depth) else { continue };
            depth += shared;
            for index in 0..group.len() {
                prefetch(group.get(index + LOOKAHEAD), records, [0, depth + 16]);
                group[index] = prefix(&record(group[index], records).0[depth..], group[index] as u32);
            }
        }
        radix::sort(group, &mut spare[..group.len()]);
        for ties in group.chunk_by_mut(|a, b| a >> 32 == b >> 32) {
            if ties.len() > 1 && usize::from((ties[0] >> 32) as u8) > PREFIX_BYTES {
                unsorted.push((ties, depth + PREFIX_BYTES));
            }
        }
    }
}

/// About how many bytes from `depth` on are the same in all the group's keys. `None` if the keys are equal.
fn shared_len(group: &[Prefix], records: &[u8], depth: usize) -> Option<usize> {
    let (first, mut least) = (&record(group[0], records).0[depth..], usize::MAX);
    for (index, &prefix) in group.iter().enumerate().skip(1) {
        prefetch(group.get(index + LOOKAHEAD), records, [0, depth + 32]);
        least = least.min(first_difference(first, &record(prefix, records).0[depth..]).unwrap_or(usize::MAX));
        if least == 0 {
            break;
        }
    }
    least.checked_mul(COLUMN_BYTES)
}

#[inline(always)]
fn prefetch<const N: usize>(prefix: Option<&Prefix>, records: &[u8], offsets: [usize; N]) {
    if let Some(&prefix) = prefix {
        for offset in offsets {
            cpu::prefetch(records.as_ptr().wrapping_add(prefix as u32 as usize + offset));
        }
    }
}

//! The hash table in which a map task combines values as they are emitted.
//!
//! It is our own because its time goes into misses of the cache and of the TLB, and it is laid out to avoid them. The
//! hashed part is a small [`Index`]. Rows lie apart from it, in the order in which their keys first came, so frequent
//! keys share pages and cache lines, and a short key lies in its row. A batch goes through in passes, each of which
//! prefetches for the next, so that the remaining misses overlap.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;

use super::batch::{BATCH_RECORDS, Batch, Collector, Entry};
use super::head::{Head, LONG};
use super::index::Index;
use super::reserve;
use crate::datum::{Datum, Position, Scratch};
use crate::{Result, cpu};

/// A [`HashTable`] of any value and fold.
pub trait Table {
    /// Folds a whole batch in, or none of it if it might not fit.
    fn try_absorb(&mut self, batch: &Batch) -> bool;

    /// Moves every key and its value out, in no order.
    fn drain(&mut self, out: &mut Collector) -> Result<()>;
}

pub struct HashTable<'a, V: Datum, F> {
    fold: &'a F,
    index: Index,
    rows: Vec<Row<V>>,
    long_keys: Vec<u8>,
    value_heap_bytes: usize,
    limit_bytes: usize,
    hasher: RandomState,
    scratch: Scratch,
}

struct Row<V: Datum> {
    /// A short key's head, or a [`LongKey`].
    key: Head,
    value: V::Owned,
}

/// Stands in a row for a key that lies in `long_keys`: offset (4 bytes), length (4), hash (4), zeros, [`LONG`].
struct LongKey {
    offset: u32,
    len: u32,
    hash: u32,
}

impl LongKey {
    #[inline]
    fn pack(&self) -> Head {
        let [offset, len, hash] = [self.offset, self.len, self.hash].map(u128::from);
        Head::from_bits(offset | len << 32 | hash << 64 | u128::from(LONG) << 120)
    }

    #[inline]
    fn unpack(head: Head) -> Self {
        let [offset, len, hash] = [0, 32, 64].map(|shift| (head.bits() >> shift) as u32);
        Self { offset, len, hash }
    }

    #[inline]
    fn bytes<'a>(&self, long_keys: &'a [u8]) -> &'a [u8] {
        &long_keys[self.offset as usize..][..self.len as usize]
    }
}

impl<'a, V: Datum, F: Fn(&mut V::Owned, V::Ref<'_>)> HashTable<'a, V, F> {
    pub fn new(fold: &'a F, limit_bytes: usize) -> Self {
        Self {
            fold,
            index: Index::default(),
            rows: Vec::new(),
            long_keys: Vec::new(),
            value_heap_bytes: 0,
            limit_bytes,
            hasher: RandomState::default(),
            scratch: Scratch::default(),
        }
    }

    #[inline(always)]
    fn hash_short(&self, key: Head) -> u32 {
        (self.hasher.hash_one(key.bits()) >> 32) as u32
    }

    #[inline]
    fn hash_long(&self, key: &[u8]) -> u32 {
        (self.hasher.hash_one(key) >> 32) as u32
    }

    fn make_room(&mut self, batch: &Batch) -> bool {
        let rows = self.rows.len() + batch.entries().len();
        let index_bytes = Index::bytes_for(rows).max(self.index.len_bytes());
        let key_bytes = self.long_keys.len() + batch.byte_len();
        if index_bytes + rows * size_of::<Row<V>>() + key_bytes + self.value_heap_bytes > self.limit_bytes {
            return false;
        }
        if index_bytes > self.index.len_bytes() {
            self.index = Index::default();
            let hash = |&Row { key, .. }: &Row<V>| {
                if key.is_long() { LongKey::unpack(key).hash } else { self.hash_short(key) }
            };
            self.index = Index::of(self.rows.iter().map(hash), rows);
        }
        reserve(&mut self.rows, self.limit_bytes);
        reserve(&mut self.long_keys, self.limit_bytes);
        true
    }

    /// Handles all but the common case, which is a short key whose row is the first that the index suggests.
    #[inline(never)]
    fn absorb_slowly(&mut self, batch: &Batch, entry: &Entry, hash: u32) {
        let (key, value) = (batch.key(entry), batch.value(entry));
        let found = self.index.find(hash, |row| match self.rows[row].key {
            head if head.is_long() => LongKey::unpack(head).bytes(&self.long_keys) == key,
            head => head == entry.head,
        });
        match found {
            Ok(row) => self.fold_into(row, value),
            Err(vacancy) => {
                let mut row = Row { key: entry.head, value: V::own(self.scratch.decode::<V>(value)) };
                if entry.head.is_long() {
                    row.key = LongKey { offset: self.long_keys.len() as u32, len: key.len() as u32, hash }.pack();
                    self.long_keys.extend_from_slice(key);
                }
                self.value_heap_bytes += V::heap_bytes(&row.value);
                self.index.insert(vacancy, hash, self.rows.len());
                self.rows.push(row);
            }
        }
    }

    #[inline(always)]
    fn fold_into(&mut self, row: usize, value: &[u8]) {
        let total = &mut self.rows[row].value;
        self.value_heap_bytes -= V::heap_bytes(total);
        (self.fold)(total, self.scratch.decode::<V>(value));
        self.value_heap_bytes += V::heap_bytes(total);
    }
}

impl<V: Datum, F: Fn(&mut V::Owned, V::Ref<'_>)> Table for HashTable<'_, V, F> {
    fn try_absorb(&mut self, batch: &Batch) -> bool {
        if !self.make_room(batch) {
            return false;
        }
        let entries = batch.entries();
        let hashes = &mut [0; BATCH_RECORDS][..entries.len()];
        for (hash, entry) in hashes.iter_mut().zip(entries) {
            *hash = if entry.head.is_long() { self.hash_long(batch.key(entry)) } else { self.hash_short(entry.head) };
            self.index.prefetch(*hash);
        }

        let guesses = &mut [0; BATCH_RECORDS][..entries.len()];
        for (guess, &hash) in guesses.iter_mut().zip(&*hashes) {
            *guess = self.index.guess(hash);
            cpu::prefetch(self.rows.as_ptr().wrapping_add(*guess));
        }

        for end in guesses.iter().filter_map(|&guess| V::heap_end(&self.rows.get(guess)?.value)) {
            cpu::prefetch(end.wrapping_sub(32));
            cpu::prefetch(end);
        }

        // The order of folding is free, so the slow cases can wait while their long keys arrive.
        let (mut put_off, mut count) = ([0; BATCH_RECORDS], 0);
        for (position, (entry, &guess)) in entries.iter().zip(&*guesses).enumerate() {
            match self.rows.get(guess).map(|row| row.key) {
                Some(key) if key.is_long() => {
                    let key = LongKey::unpack(key).bytes(&self.long_keys).as_ptr_range();
                    cpu::prefetch(key.start);
                    cpu::prefetch(key.end.wrapping_sub(1));
                }
                Some(key) if key == entry.head => {
                    self.fold_into(guess, batch.value(entry));
                    continue;
                }
                _ => {}
            }
            put_off[count] = position;
            count += 1;
        }
        put_off[..count].iter().for_each(|&position| self.absorb_slowly(batch, &entries[position], hashes[position]));
        true
    }

    fn drain(&mut self, out: &mut Collector) -> Result<()> {
        let mut encoded = Vec::new();
        for Row { key, value } in self.rows.drain(..) {
            let key = key.whole().unwrap_or_else(|| LongKey::unpack(key).bytes(&self.long_keys));
            encoded.clear();
            V::encode(V::borrow(&value), Position::Last, &mut encoded);
            out.push_encoded(key, &encoded)?;
        }
        self.index.clear();
        self.long_keys.clear();
        self.value_heap_bytes = 0;
        Ok(())
    }
}

//! Emitted records, gathered in batches that fit the processor's cache.

use super::head::{Head, INLINE_BYTES};
use crate::datum::{Datum, Position};
use crate::progress::Progress;
use crate::{Error, Result};

/// Enough to hide the latency of memory behind prefetches, and few enough that what they fetch stays in the cache.
pub const BATCH_RECORDS: usize = 256;
const BATCH_BYTES: usize = 32 << 10;

/// Keeps every offset within a batch, a sort buffer or a block below 2^32.
const MAX_RECORD_BYTES: usize = 1 << 30;

/// Where batches go.
pub trait Sink {
    fn accept(&mut self, batch: &Batch) -> Result<()>;
}

/// Encoded records, in the order of their arrival.
#[derive(Default)]
pub struct Batch {
    entries: Vec<Entry>,
    /// Every value, and the keys that their heads do not hold.
    bytes: Vec<u8>,
    /// Of the keys that only their heads hold.
    short_key_bytes: usize,
}

/// One record of a batch.
pub struct Entry {
    pub head: Head,
    key_start: u32,
    value_start: u32,
    end: u32,
}

impl Batch {
    #[inline]
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    #[inline]
    pub fn key<'a>(&'a self, entry: &'a Entry) -> &'a [u8] {
        entry.head.whole().unwrap_or_else(|| &self.bytes[entry.key_start as usize..entry.value_start as usize])
    }

    #[inline]
    pub fn value(&self, entry: &Entry) -> &[u8] {
        &self.bytes[entry.value_start as usize..entry.end as usize]
    }

    #[inline]
    pub fn records(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.entries.iter().map(|entry| (self.key(entry), self.value(entry)))
    }

    /// The bytes of its keys and values.
    pub fn byte_len(&self) -> usize {
        self.bytes.len() + self.short_key_bytes
    }
}

/// Fills batches, and hands each to a sink. [`finish`](Self::finish) hands over the last.
pub struct Collector<'a> {
    batch: Batch,
    sink: &'a mut dyn Sink,
    records: u64,
    progress: Option<&'a Progress>,
}

impl<'a> Collector<'a> {
    pub fn new(sink: &'a mut dyn Sink) -> Self {
        Self { batch: Batch::default(), sink, records: 0, progress: None }
    }

    /// Makes each batch a sign of life.
    pub fn stirring(self, progress: &'a Progress) -> Self {
        Self { progress: Some(progress), ..self }
    }

    #[inline(always)]
    pub fn push<K: Datum, V: Datum>(&mut self, key: K::Ref<'_>, value: V::Ref<'_>) -> Result<()> {
        let Batch { entries, bytes, short_key_bytes } = &mut self.batch;
        let key_start = bytes.len();
        let head = if let Some(key) = K::as_encoded(key) {
            if key.len() > INLINE_BYTES {
                bytes.extend_from_slice(key);
            } else {
                *short_key_bytes += key.len();
            }
            Head::of(key)
        } else {
            K::encode(key, Position::Last, bytes);
            Head::of(&bytes[key_start..])
        };
        let value_start = bytes.len();
        V::encode(value, Position::Last, bytes);
        let end = bytes.len();
        entries.push(Entry { head, key_start: key_start as u32, value_start: value_start as u32, end: end as u32 });
        if entries.len() == BATCH_RECORDS || end >= BATCH_BYTES { self.flush() } else { Ok(()) }
    }

    /// Adds a record that is encoded already.
    #[inline]
    pub fn push_encoded(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        self.push::<crate::Text, crate::Text>(key, value)
    }

    /// Returns the number of records collected.
    pub fn finish(mut self) -> Result<u64> {
        self.flush()?;
        Ok(self.records)
    }

    #[inline(never)]
    fn flush(&mut self) -> Result<()> {
        if self.batch.bytes.len() > MAX_RECORD_BYTES + BATCH_BYTES {
            return Err(Error::RecordTooLarge { limit_bytes: MAX_RECORD_BYTES });
        }
        self.sink.accept(&self.batch)?;
        self.progress.inspect(|progress| progress.stir());
        self.records += self.batch.entries.len() as u64;
        self.batch.entries.clear();
        self.batch.bytes.clear();
        self.batch.short_key_bytes = 0;
        Ok(())
    }
}

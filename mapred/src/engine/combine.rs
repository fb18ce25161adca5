//! A job's combiner, and its use on sorted records.

use std::marker::PhantomData;

use super::head::HeldKey;
use super::table::{HashTable, Table};
use crate::datum::{Datum, Position, Scratch};
use crate::{Result, cpu};

/// A [`Fold`] of any value.
pub trait Combiner: Send + Sync {
    fn table(&self, limit_bytes: usize) -> Box<dyn Table + '_>;
    fn accumulator(&self) -> Box<dyn Accumulator + '_>;
}

/// Folds the encoded values of one key.
pub trait Accumulator {
    fn add(&mut self, value: &[u8]);

    /// Appends the result, and starts afresh.
    fn finish(&mut self, out: &mut Vec<u8>);
}

/// An associative and commutative function that adds a `V` to a total.
pub struct Fold<V, F>(F, PhantomData<fn(V)>);

impl<V, F> Fold<V, F> {
    pub fn new(fold: F) -> Self {
        Self(fold, PhantomData)
    }
}

impl<V: Datum, F: Fn(&mut V::Owned, V::Ref<'_>) + Send + Sync> Combiner for Fold<V, F> {
    fn table(&self, limit_bytes: usize) -> Box<dyn Table + '_> {
        Box::new(HashTable::<V, F>::new(&self.0, limit_bytes))
    }

    fn accumulator(&self) -> Box<dyn Accumulator + '_> {
        Box::new(Total::<V, F> { fold: &self.0, total: None, scratch: Scratch::default() })
    }
}

struct Total<'a, V: Datum, F> {
    fold: &'a F,
    total: Option<V::Owned>,
    scratch: Scratch,
}

impl<V: Datum, F: Fn(&mut V::Owned, V::Ref<'_>)> Accumulator for Total<'_, V, F> {
    fn add(&mut self, value: &[u8]) {
        let value = self.scratch.decode::<V>(value);
        match &mut self.total {
            Some(total) => (self.fold)(total, value),
            None => self.total = Some(V::own(value)),
        }
    }

    fn finish(&mut self, out: &mut Vec<u8>) {
        let total = self.total.take().expect("a value was added");
        V::encode(V::borrow(&total), Position::Last, out);
    }
}

/// Passes sorted records on to `out`. With a combiner, those of one key become one.
pub struct Folding<'a, Out> {
    accumulator: Option<Box<dyn Accumulator + 'a>>,
    out: Out,
    key: HeldKey,
    /// The key's first value. It is decoded only if a second one comes.
    value: Vec<u8>,
    values_seen: u64,
}

impl<'a, Out: FnMut(&[u8], &[u8]) -> Result<()>> Folding<'a, Out> {
    pub fn new(combiner: Option<&'a dyn Combiner>, out: Out) -> Self {
        Self {
            accumulator: combiner.map(Combiner::accumulator),
            out,
            key: HeldKey::default(),
            value: vec![],
            values_seen: 0,
        }
    }

    #[inline(always)]
    pub fn push(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        let Some(accumulator) = &mut self.accumulator else { return (self.out)(key, value) };
        if self.key.is(key) {
            if self.values_seen == 1 {
                accumulator.add(&self.value);
            }
            accumulator.add(value);
        } else {
            self.flush()?;
            self.key.set(key);
            self.value.clear();
            cpu::append(&mut self.value, value);
        }
        self.values_seen += 1;
        Ok(())
    }

    /// Passes on the key that is held back.
    pub fn finish(mut self) -> Result<()> {
        self.flush()
    }

    #[inline]
    fn flush(&mut self) -> Result<()> {
        match (std::mem::take(&mut self.values_seen), &mut self.accumulator) {
            (0, _) | (_, None) => return Ok(()),
            (1, _) => {}
            (_, Some(accumulator)) => {
                self.value.clear();
                accumulator.finish(&mut self.value);
            }
        }
        (self.out)(self.key.bytes(), &self.value)
    }
}

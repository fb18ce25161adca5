//! Reducers, and the loop that feeds one its groups.

use std::marker::PhantomData;

use crate::datum::{Datum, Scratch};
use crate::engine::{Merge, Sink};
use crate::{Emitter, Result, Task, cpu};

/// Turns each key `K` and its values `V` into output records.
///
/// ```
/// use tusk_mapred::{Emitter, Lines, Reducer, Result, Text, TextOutput, Values, read};
///
/// /// Numbers the distinct keys.
/// #[derive(Clone)]
/// struct Number(u64);
///
/// impl Reducer<Text, ()> for Number {
///     type Key = u64;
///     type Value = Text;
///
///     fn reduce(&mut self, key: &[u8], _: &mut Values<Text, ()>, out: &mut Emitter<u64, Text>) -> Result<()> {
///         self.0 += 1;
///         out.emit(self.0, key)
///     }
/// }
///
/// let job = read(Lines).map::<Text, ()>(|line, out| out.emit(line.bytes, ())).reducer(Number(0)).write(TextOutput);
/// ```
pub trait Reducer<K: Datum, V: Datum>: Clone + Send + Sync + 'static {
    /// The type of the keys that it emits.
    type Key: Datum;
    /// The type of the values that it emits.
    type Value: Datum;

    /// Runs before the task's first key.
    fn set_up(&mut self, _out: &mut Emitter<Self::Key, Self::Value>) -> Result<()> {
        Ok(())
    }

    /// Runs for each key. Values that it leaves unread are skipped.
    fn reduce(
        &mut self,
        key: K::Ref<'_>,
        values: &mut Values<K, V>,
        out: &mut Emitter<Self::Key, Self::Value>,
    ) -> Result<()>;

    /// Runs after the task's last key.
    fn finish(&mut self, _out: &mut Emitter<Self::Key, Self::Value>) -> Result<()> {
        Ok(())
    }
}

/// How many of an encoded key's bytes decide its group.
pub(super) type GroupLen = fn(&mut Scratch, &[u8]) -> usize;

/// The values of one key. They stream from the shuffle, so there may be more than fit in memory, and each is valid
/// until the next is asked for.
///
/// ```
/// # use tusk_mapred::{Lines, Text, TextOutput, read};
/// # let mapped = read(Lines).map::<Text, u64>(|line, out| out.emit(line.bytes, 1));
/// let job = mapped.reduce::<Text, u64>(|key, values, out| {
///     let mut sum = 0;
///     while let Some(value) = values.next_value()? {
///         sum += value;
///     }
///     out.emit(key, sum)
/// });
/// ```
pub struct Values<'a, K, V> {
    task: &'a Task,
    merge: &'a mut Merge,
    /// What the group's keys start with, unless they are all the same.
    start: Option<&'a [u8]>,
    cursor: Cursor,
    scratch: &'a mut [Scratch; 2],
    types: PhantomData<fn(K, V)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Cursor {
    BeforeFirst,
    Within,
    Past,
}

impl<K: Datum, V: Datum> Values<'_, K, V> {
    /// The next value.
    #[inline]
    pub fn next_value(&mut self) -> Result<Option<V::Ref<'_>>> {
        let record = if self.step()? { self.merge.peek() } else { None };
        Ok(record.map(|(_, value)| self.scratch[1].decode::<V>(value)))
    }

    /// The next value with its own key, which differs from the group's first after
    /// [`group_by_first`](crate::Mapped::group_by_first).
    #[inline]
    pub fn next_record(&mut self) -> Result<Option<(K::Ref<'_>, V::Ref<'_>)>> {
        let record = if self.step()? { self.merge.peek() } else { None };
        let [for_key, for_value] = self.scratch;
        Ok(record.map(|(key, value)| (for_key.decode::<K>(key), for_value.decode::<V>(value))))
    }

    /// Moves the merge to the group's next record, if it has one.
    #[inline]
    fn step(&mut self) -> Result<bool> {
        self.task.keep_alive();
        match self.cursor {
            Cursor::BeforeFirst => self.cursor = Cursor::Within,
            Cursor::Within => {
                self.merge.advance()?;
                let starts_alike = |start| self.merge.peek().is_some_and(|(key, _)| key.starts_with(start));
                if !self.merge.repeats_key() && !self.start.is_some_and(starts_alike) {
                    self.cursor = Cursor::Past;
                }
            }
            Cursor::Past => {}
        }
        Ok(self.cursor == Cursor::Within)
    }
}

pub(super) struct ReduceFn<F, OutK, OutV>(pub F, pub PhantomData<fn(OutK, OutV)>);

impl<F: Clone, OutK, OutV> Clone for ReduceFn<F, OutK, OutV> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<K: Datum, V: Datum, OutK: Datum, OutV: Datum, F> Reducer<K, V> for ReduceFn<F, OutK, OutV>
where
    F: FnMut(K::Ref<'_>, &mut Values<K, V>, &mut Emitter<OutK, OutV>) -> Result<()> + Clone + Send + Sync + 'static,
{
    type Key = OutK;
    type Value = OutV;

    #[inline(always)]
    fn reduce(&mut self, key: K::Ref<'_>, values: &mut Values<K, V>, out: &mut Emitter<OutK, OutV>) -> Result<()> {
        self.0(key, values, out)
    }
}

/// A [`Reducing`] of any types.
pub(crate) trait ReduceStage: Send + Sync {
    /// Returns the numbers of groups read and of records emitted.
    fn run(&self, task: &Task, merge: &mut Merge, sink: &mut dyn Sink) -> Result<(u64, u64)>;
}

pub(super) struct Reducing<K, V, R> {
    pub reducer: R,
    pub group_len: Option<GroupLen>,
    pub types: PhantomData<fn(K, V)>,
}

impl<K: Datum, V: Datum, R: Reducer<K, V>> ReduceStage for Reducing<K, V, R> {
    fn run(&self, task: &Task, merge: &mut Merge, sink: &mut dyn Sink) -> Result<(u64, u64)> {
        let (mut reducer, mut out, mut groups) = (self.reducer.clone(), Emitter::new(task, sink), 0);
        let (mut key, mut key_scratch, mut scratch) = (Vec::new(), Scratch::default(), Default::default());
        reducer.set_up(&mut out)?;
        while let Some((first_key, _)) = merge.peek() {
            key.clear();
            cpu::append(&mut key, first_key);
            let start = self.group_len.map(|group_len| &key[..group_len(&mut key_scratch, &key)]);
            let mut values =
                Values { task, merge, start, cursor: Cursor::BeforeFirst, scratch: &mut scratch, types: PhantomData };
            reducer.reduce(key_scratch.decode::<K>(&key), &mut values, &mut out)?;
            while values.step()? {}
            groups += 1;
        }
        reducer.finish(&mut out)?;
        Ok((groups, out.finish()?))
    }
}

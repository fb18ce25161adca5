//! Lists. Their items lie end to end as Java stores them, so a list is borrowed whole and needs no allocation.

use std::fmt;
use std::marker::PhantomData;

use super::{Datum, Decoder, Position, Text};

/// A list of `D`: Hadoop's `ArrayWritable`. Text output shows it as `[a, b]`. As keys, shorter lists come first.
///
/// It is also the buffer in which a list is built, and what a combiner adds to.
///
/// ```
/// use tusk_mapred::{Array, Lines, Text, TextOutput, read, words};
///
/// // Lists the offsets of the lines that each word is on.
/// let mut offsets = Array::default();
/// let job = read(Lines)
///     .map::<Text, Array<u64>>(move |line, out| {
///         offsets.clear();
///         offsets.push(line.offset);
///         words(line.bytes).try_for_each(|word| out.emit(word, offsets.items()))
///     })
///     .combine(|all, more| all.append(more))
///     .write(TextOutput);
/// ```
pub struct Array<D> {
    pub(super) len: u32,
    pub(super) stored: Vec<u8>,
    items: PhantomData<fn(D)>,
}

/// A borrowed [`Array`].
pub struct Items<'a, D> {
    len: u32,
    stored: &'a [u8],
    items: PhantomData<fn(D)>,
}

impl<D: Datum> Array<D> {
    /// Adds an item at the end.
    pub fn push(&mut self, item: D::Ref<'_>) {
        self.len += 1;
        D::store(item, &mut self.stored);
    }

    /// Adds all of `items` at the end.
    pub fn append(&mut self, items: Items<'_, D>) {
        self.len += items.len;
        self.stored.extend_from_slice(items.stored);
    }

    /// Empties it, and keeps its memory.
    pub fn clear(&mut self) {
        self.len = 0;
        self.stored.clear();
    }

    /// The form in which it is emitted and read.
    pub fn items(&self) -> Items<'_, D> {
        Items { len: self.len, stored: &self.stored, items: PhantomData }
    }
}

impl<'a, D: Datum> Items<'a, D> {
    /// The number of items.
    pub fn len(self) -> usize {
        self.len as usize
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The items, in order.
    pub fn iter(mut self) -> impl ExactSizeIterator<Item = D::Ref<'a>> {
        (0..self.len).map(move |_| D::load(&mut self.stored).expect("a datum loads what it stored"))
    }
}

impl<D: Datum> Datum for Array<D> {
    type Ref<'a> = Items<'a, D>;
    type Owned = Self;

    const CLASS: Option<&'static str> =
        if D::CLASS.is_some() { Some("org.apache.hadoop.io.ArrayWritable") } else { None };

    #[inline]
    fn encode(items: Items<'_, D>, position: Position, out: &mut Vec<u8>) {
        <(u32, Text)>::encode((items.len, items.stored), position, out);
    }

    #[inline]
    fn decode<'a>(from: &mut Decoder<'a>, position: Position) -> Items<'a, D> {
        let (len, stored) = <(u32, Text)>::decode(from, position);
        Items { len, stored, items: PhantomData }
    }

    fn store(items: Items<'_, D>, out: &mut Vec<u8>) {
        u32::store(items.len, out);
        out.extend_from_slice(items.stored);
    }

    fn load<'a>(stored: &mut &'a [u8]) -> Option<Items<'a, D>> {
        let (len, start) = (u32::load(stored)?, *stored);
        (0..len).try_for_each(|_| D::load(stored).map(drop))?;
        Some(Items { len, stored: &start[..start.len() - stored.len()], items: PhantomData })
    }

    fn hash_code(items: Items<'_, D>) -> i32 {
        items.iter().fold(1, |hash: i32, item| hash.wrapping_mul(31).wrapping_add(D::hash_code(item)))
    }

    fn write_text(items: Items<'_, D>, out: &mut Vec<u8>) {
        write_list(*b"[]", items.iter(), D::write_text, out);
    }

    fn own(items: Items<'_, D>) -> Self {
        Self { len: items.len, stored: items.stored.to_vec(), items: PhantomData }
    }

    fn borrow(owned: &Self) -> Items<'_, D> {
        owned.items()
    }

    fn heap_bytes(owned: &Self) -> usize {
        owned.stored.capacity()
    }
}

pub(super) fn write_list<T>(
    [open, close]: [u8; 2],
    items: impl Iterator<Item = T>,
    write: impl Fn(T, &mut Vec<u8>),
    out: &mut Vec<u8>,
) {
    out.push(open);
    for (index, item) in items.enumerate() {
        out.extend_from_slice(if index == 0 { b"" } else { b", " });
        write(item, out);
    }
    out.push(close);
}

// Deriving these would ask the same of `D`, which only names a type.

impl<D> Default for Array<D> {
    fn default() -> Self {
        Self { len: 0, stored: Vec::new(), items: PhantomData }
    }
}

impl<D> Clone for Array<D> {
    fn clone(&self) -> Self {
        Self { stored: self.stored.clone(), ..*self }
    }
}

impl<D> Clone for Items<'_, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D> Copy for Items<'_, D> {}

impl<'a, D: Datum<Ref<'a>: fmt::Debug>> fmt::Debug for Items<'a, D> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

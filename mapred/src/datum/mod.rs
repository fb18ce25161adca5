//! The types of keys and values.
//!
//! A [`Datum`] names a type; jobs handle its borrowed form, so that no record needs an allocation. The engine sees
//! only encoded bytes, and sorts them as bytes: that is why every encoding preserves order.

mod array;
mod bytes;
mod floats;
mod map;
mod numbers;
mod structs;
mod text;
mod tuples;

pub use array::{Array, Items};
pub use bytes::Bytes;
pub use map::{Entries, Map};
pub use text::Text;

use crate::{Error, Result};

/// A type of key or value: [`Text`], [`Bytes`], a number, `bool`, `()`, an [`Array`], a [`Map`], a tuple of these, or a
/// struct of them made with [`datum!`](crate::datum!).
pub trait Datum: Sized + 'static {
    /// What mappers emit and reducers receive.
    type Ref<'a>: Copy;

    /// What a combiner accumulates into.
    type Owned: Default;

    /// Whether this is Hadoop's `NullWritable`, which text output leaves out together with its separator.
    const IS_NULL: bool = false;

    /// The Java class that stands for this type in a SequenceFile, if there is one.
    const CLASS: Option<&'static str> = None;

    /// Appends bytes that sort as the values do.
    fn encode(value: Self::Ref<'_>, position: Position, out: &mut Vec<u8>);

    /// Reads back what [`encode`](Self::encode) wrote at the same position.
    fn decode<'a>(from: &mut Decoder<'a>, position: Position) -> Self::Ref<'a>;

    /// The encoding at [`Position::Last`], for a type that holds it already. It saves a copy.
    #[inline]
    fn as_encoded<'a>(_value: Self::Ref<'a>) -> Option<&'a [u8]> {
        None
    }

    /// Appends the value as the `write` of its Java class would. SequenceFiles and arrays hold it in this form.
    fn store(value: Self::Ref<'_>, out: &mut Vec<u8>);

    /// Takes what [`store`](Self::store) wrote from the front of `stored`, unless that is malformed.
    fn load<'a>(stored: &mut &'a [u8]) -> Option<Self::Ref<'a>>;

    /// Java's `hashCode` of the matching `Writable`, so that a key goes to the same reducer as in Hadoop.
    fn hash_code(value: Self::Ref<'_>) -> i32;

    /// Appends the value as text output shows it.
    fn write_text(value: Self::Ref<'_>, out: &mut Vec<u8>);

    /// Copies a borrowed value.
    fn own(value: Self::Ref<'_>) -> Self::Owned;

    /// Borrows an owned value.
    fn borrow(owned: &Self::Owned) -> Self::Ref<'_>;

    /// What an owned value holds on the heap, which counts against the task's memory.
    #[inline]
    fn heap_bytes(_owned: &Self::Owned) -> usize {
        0
    }

    /// Where on the heap a combiner is likely to look, so that it can be fetched ahead. It is never dereferenced.
    #[inline]
    fn heap_end(_owned: &Self::Owned) -> Option<*const u8> {
        None
    }
}

pub(crate) fn class_of<D: Datum>() -> Result<&'static str> {
    D::CLASS.ok_or(Error::NotWritable(std::any::type_name::<D>()))
}

#[inline]
fn take_array<const N: usize>(stored: &mut &[u8]) -> Option<[u8; N]> {
    stored.split_off(..N)?.try_into().ok()
}

/// Where a datum stands within a key or a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// Other fields follow, so the encoding must show where it ends.
    Inner,
    /// Nothing follows.
    Last,
}

/// The encoded bytes of a key or a value, consumed field by field.
pub struct Decoder<'a> {
    bytes: &'a [u8],
    /// Room for fields that cannot be borrowed as they are encoded. Never shorter than `bytes`.
    spare: &'a mut [u8],
}

impl<'a> Decoder<'a> {
    /// Takes the next `N` bytes.
    ///
    /// # Panics
    /// If fewer are left, which means that `decode` does not mirror `encode`.
    #[inline]
    pub fn take<const N: usize>(&mut self) -> [u8; N] {
        let (taken, rest) = self.bytes.split_first_chunk().expect("a datum decodes no more than it encoded");
        self.bytes = rest;
        *taken
    }
}

/// Memory that decoded values may borrow from, reused from one record to the next.
#[derive(Default)]
pub(crate) struct Scratch(Vec<u8>);

impl Scratch {
    /// Decodes a whole key or value.
    #[inline]
    pub fn decode<'a, D: Datum>(&'a mut self, bytes: &'a [u8]) -> D::Ref<'a> {
        D::decode(&mut self.decoder(bytes), Position::Last)
    }

    /// How many of a tuple's bytes belong to its first field, a `D`.
    pub fn first_field_len<D: Datum>(&mut self, tuple: &[u8]) -> usize {
        let mut decoder = self.decoder(tuple);
        D::decode(&mut decoder, Position::Inner);
        tuple.len() - decoder.bytes.len()
    }

    #[inline]
    fn decoder<'a>(&'a mut self, bytes: &'a [u8]) -> Decoder<'a> {
        if self.0.len() < bytes.len() {
            self.0 = vec![0; bytes.len().next_power_of_two()];
        }
        Decoder { bytes, spare: &mut self.0 }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn encoded<D: Datum>(value: D::Ref<'_>) -> Vec<u8> {
        let mut out = Vec::new();
        D::encode(value, Position::Last, &mut out);
        out
    }

    fn awkward_text() -> impl Strategy<Value = Vec<u8>> {
        prop::collection::vec(prop::sample::select(vec![0, 1, b'a', 0xff]), 0..4)
    }

    proptest! {
        #[test]
        fn tuples_sort_as_their_bytes_and_come_back_whole(
            a in (awkward_text(), -2..2i64, awkward_text()),
            b in (awkward_text(), any::<i64>(), awkward_text()),
        ) {
            type Key = (Text, i64, Text);
            let (a, b) = (Key::borrow(&a), Key::borrow(&b));
            let bytes = encoded::<Key>(a);
            prop_assert_eq!(bytes.cmp(&encoded::<Key>(b)), a.cmp(&b));
            let mut scratch = Scratch::default();
            prop_assert_eq!(scratch.decode::<Key>(&bytes), a);
        }
    }

    #[test]
    fn hash_codes_are_javas() {
        assert_eq!(Text::hash_code(b""), 1);
        assert_eq!(Text::hash_code(b"a"), 128);
        assert_eq!(Text::hash_code("é".as_bytes()), 31 * (31 - 61) - 87, "Java's bytes are signed");
        assert_eq!(i64::hash_code(1 << 32 | 7), 7, "unlike Long, LongWritable drops the high half");
        assert_eq!(i32::hash_code(-5), -5);
        assert_eq!([true, false].map(bool::hash_code), [0, 1]);
        assert_eq!(f32::hash_code(1.0), 0x3f80_0000);
    }

    #[test]
    fn floats_sort_as_their_bytes_and_are_shown_as_java_shows_them() {
        let numbers = [f64::NEG_INFINITY, -2.5e-4, -0.0, 0.0, 0.001, 100.0, 1e7, f64::NAN];
        assert!(numbers.map(encoded::<f64>).is_sorted_by(|a, b| a < b));
        let mut shown = Vec::new();
        for number in numbers {
            f64::write_text(Scratch::default().decode::<f64>(&encoded::<f64>(number)), &mut shown);
            shown.push(b' ');
        }
        assert_eq!(shown, b"-Infinity -2.5E-4 -0.0 0.0 0.001 100.0 1.0E7 NaN ");
    }
}

//! Integers, truth values, and the datum that holds nothing.

use super::{Datum, Decoder, Position, take_array};
use crate::cpu;

macro_rules! integers {
    ($($int:ty: $class:literal),*) => {$(
        impl Datum for $int {
            type Ref<'a> = $int;
            type Owned = $int;

            const CLASS: Option<&'static str> = Some(concat!("org.apache.hadoop.io.", $class));

            #[inline]
            fn encode(value: $int, _: Position, out: &mut Vec<u8>) {
                // Flipping the sign bit, if there is one, puts negative numbers first.
                out.extend_from_slice(&(value ^ <$int>::MIN).to_be_bytes());
            }

            #[inline]
            fn decode(from: &mut Decoder<'_>, _: Position) -> $int {
                <$int>::from_be_bytes(from.take()) ^ <$int>::MIN
            }

            #[inline]
            fn store(value: $int, out: &mut Vec<u8>) {
                out.extend_from_slice(&value.to_be_bytes());
            }

            #[inline]
            fn load(stored: &mut &[u8]) -> Option<$int> {
                take_array(stored).map(<$int>::from_be_bytes)
            }

            #[inline]
            fn hash_code(value: $int) -> i32 {
                value as i32
            }

            #[inline]
            fn write_text(value: $int, out: &mut Vec<u8>) {
                cpu::append(out, itoa::Buffer::new().format(value).as_bytes());
            }

            #[inline]
            fn own(value: $int) -> $int {
                value
            }

            #[inline]
            fn borrow(owned: &$int) -> $int {
                *owned
            }
        }
    )*};
}

integers!(i8: "ByteWritable", i32: "IntWritable", u32: "IntWritable", i64: "LongWritable", u64: "LongWritable");

impl Datum for bool {
    type Ref<'a> = bool;
    type Owned = bool;

    const CLASS: Option<&'static str> = Some("org.apache.hadoop.io.BooleanWritable");

    fn encode(value: bool, _: Position, out: &mut Vec<u8>) {
        out.push(value.into());
    }

    fn decode(from: &mut Decoder<'_>, _: Position) -> bool {
        from.take() != [0]
    }

    fn store(value: bool, out: &mut Vec<u8>) {
        out.push(value.into());
    }

    fn load(stored: &mut &[u8]) -> Option<bool> {
        take_array(stored).map(|byte| byte != [0])
    }

    fn hash_code(value: bool) -> i32 {
        (!value).into()
    }

    fn write_text(value: bool, out: &mut Vec<u8>) {
        out.extend_from_slice(if value { b"true" } else { b"false" });
    }

    fn own(value: bool) -> bool {
        value
    }

    fn borrow(owned: &bool) -> bool {
        *owned
    }
}

/// Hadoop's `NullWritable`.
impl Datum for () {
    type Ref<'a> = ();
    type Owned = ();

    const IS_NULL: bool = true;
    const CLASS: Option<&'static str> = Some("org.apache.hadoop.io.NullWritable");

    fn encode((): (), _: Position, _: &mut Vec<u8>) {}

    fn decode(_: &mut Decoder<'_>, _: Position) {}

    fn store((): (), _: &mut Vec<u8>) {}

    fn load(_: &mut &[u8]) -> Option<()> {
        Some(())
    }

    fn hash_code((): ()) -> i32 {
        0
    }

    fn write_text((): (), _: &mut Vec<u8>) {}

    fn own((): ()) {}

    fn borrow((): &()) {}
}

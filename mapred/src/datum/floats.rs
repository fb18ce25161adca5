//! Floating-point numbers. They sort as in Java: -0.0 before 0.0, and NaN last.

use tusk_client::sequence::float_text;

use super::{Datum, Decoder, Position, take_array};

macro_rules! floats {
    ($($float:ty as $int:ty: $class:literal),*) => {$(
        impl Datum for $float {
            type Ref<'a> = $float;
            type Owned = $float;

            const CLASS: Option<&'static str> = Some(concat!("org.apache.hadoop.io.", $class));

            #[inline]
            fn encode(value: $float, position: Position, out: &mut Vec<u8>) {
                let bits = if value.is_nan() { <$float>::NAN.abs() } else { value }.to_bits().cast_signed();
                // Of two negative numbers, the one with the greater magnitude comes first.
                <$int>::encode(if bits < 0 { bits ^ <$int>::MAX } else { bits }, position, out);
            }

            #[inline]
            fn decode(from: &mut Decoder<'_>, position: Position) -> $float {
                let bits = <$int>::decode(from, position);
                <$float>::from_bits(if bits < 0 { bits ^ <$int>::MAX } else { bits }.cast_unsigned())
            }

            #[inline]
            fn store(value: $float, out: &mut Vec<u8>) {
                out.extend_from_slice(&value.to_be_bytes());
            }

            #[inline]
            fn load(stored: &mut &[u8]) -> Option<$float> {
                take_array(stored).map(<$float>::from_be_bytes)
            }

            fn hash_code(value: $float) -> i32 {
                value.to_bits() as i32
            }

            fn write_text(value: $float, out: &mut Vec<u8>) {
                out.extend_from_slice(float_text(value).as_bytes());
            }

            #[inline]
            fn own(value: $float) -> $float {
                value
            }

            #[inline]
            fn borrow(owned: &$float) -> $float {
                *owned
            }
        }
    )*};
}

floats!(f32 as i32: "FloatWritable", f64 as i64: "DoubleWritable");

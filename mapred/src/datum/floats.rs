//! Floating-point numbers. They sort as in Java: -0.0 before 0.0, and NaN last.

use std::fmt::{Display, LowerExp};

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
                out.extend_from_slice(as_java_shows(value).as_bytes());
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

/// Always with a point, and with an exponent outside 0.001 to 10,000,000.
fn as_java_shows(value: impl Display + LowerExp + Into<f64> + Copy) -> String {
    let with_point = |digits: &str| if digits.contains('.') { digits.to_owned() } else { format!("{digits}.0") };
    let magnitude = value.into().abs();
    if magnitude == 0.0 || (1e-3..1e7).contains(&magnitude) {
        return with_point(&value.to_string());
    }
    match format!("{value:e}").split_once('e') {
        Some((digits, exponent)) => format!("{}E{exponent}", with_point(digits)),
        None => value.to_string().replace("inf", "Infinity"),
    }
}

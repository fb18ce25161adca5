//! Tuples sort field by field, hash as a Java list does, and are shown with tabs between their fields.

use super::{Datum, Decoder, Position};

macro_rules! tuple {
    ($($Inner:ident . $inner:tt),+ ; $Last:ident . $last:tt) => {
        impl<$($Inner: Datum,)+ $Last: Datum> Datum for ($($Inner,)+ $Last) {
            type Ref<'a> = ($($Inner::Ref<'a>,)+ $Last::Ref<'a>);
            type Owned = ($($Inner::Owned,)+ $Last::Owned);

            #[inline]
            fn encode(value: Self::Ref<'_>, position: Position, out: &mut Vec<u8>) {
                $($Inner::encode(value.$inner, Position::Inner, out);)+
                $Last::encode(value.$last, position, out);
            }

            #[inline]
            fn decode<'a>(from: &mut Decoder<'a>, position: Position) -> Self::Ref<'a> {
                ($($Inner::decode(from, Position::Inner),)+ $Last::decode(from, position))
            }

            #[inline]
            fn store(value: Self::Ref<'_>, out: &mut Vec<u8>) {
                $($Inner::store(value.$inner, out);)+
                $Last::store(value.$last, out);
            }

            #[inline]
            fn load<'a>(stored: &mut &'a [u8]) -> Option<Self::Ref<'a>> {
                Some(($($Inner::load(stored)?,)+ $Last::load(stored)?))
            }

            fn hash_code(value: Self::Ref<'_>) -> i32 {
                [$($Inner::hash_code(value.$inner),)+ $Last::hash_code(value.$last)]
                    .into_iter()
                    .fold(1, |hash: i32, field| hash.wrapping_mul(31).wrapping_add(field))
            }

            fn write_text(value: Self::Ref<'_>, out: &mut Vec<u8>) {
                $(
                    $Inner::write_text(value.$inner, out);
                    out.push(b'\t');
                )+
                $Last::write_text(value.$last, out);
            }

            #[inline]
            fn own(value: Self::Ref<'_>) -> Self::Owned {
                ($($Inner::own(value.$inner),)+ $Last::own(value.$last))
            }

            #[inline]
            fn borrow(owned: &Self::Owned) -> Self::Ref<'_> {
                ($($Inner::borrow(&owned.$inner),)+ $Last::borrow(&owned.$last))
            }

            #[inline]
            fn heap_bytes(owned: &Self::Owned) -> usize {
                $($Inner::heap_bytes(&owned.$inner) +)+ $Last::heap_bytes(&owned.$last)
            }
        }
    };
}

tuple!(A.0; B.1);
tuple!(A.0, B.1; C.2);
tuple!(A.0, B.1, C.2; D.3);

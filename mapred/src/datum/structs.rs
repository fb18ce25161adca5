//! Users' own types.

/// Declares a struct of [`Datum`](crate::Datum)s that is one itself. Like a tuple, it sorts field by field and is shown
/// with tabs between its fields.
///
/// Mappers and reducers see each field in its borrowed form, such as `&[u8]` for `Text`, and a combiner's total has the
/// same fields in their owned form. With `as "CLASS"` it can be in a SequenceFile, as a Java class whose `write` writes
/// these fields in this order.
///
/// ```
/// use tusk_mapred::{Lines, Text, TextOutput, datum, read, words};
///
/// datum! {
///     /// What is known of a word.
///     pub struct Seen as "com.example.Seen" {
///         times: u64,
///         first_file: Text,
///     }
/// }
///
/// let job = read(Lines)
///     .map::<Text, Seen>(|line, out| {
///         words(line.bytes).try_for_each(|word| out.emit(word, Seen { times: 1, first_file: line.path.as_bytes() }))
///     })
///     .combine(|total, seen| {
///         total.times += seen.times;
///         if seen.first_file < &total.first_file[..] {
///             total.first_file = seen.first_file.to_vec();
///         }
///     })
///     .write(TextOutput);
/// ```
#[macro_export]
macro_rules! datum {
    (
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident $(as $class:literal)? {
            $($(#[$field_meta:meta])* $field:ident: $type:ty),+ $(,)?
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy)]
        $visibility struct $name<'a> {
            $($(#[$field_meta])* pub $field: <$type as $crate::Datum>::Ref<'a>,)+
        }

        const _: () = {
            use $crate::{Datum, Decoder, Position};

            #[derive(Default)]
            $visibility struct OwnedFields {
                $(pub $field: <$type as Datum>::Owned,)+
            }

            impl Datum for $name<'static> {
                type Ref<'a> = $name<'a>;
                type Owned = OwnedFields;

                $(const CLASS: Option<&'static str> = Some($class);)?

                #[inline]
                fn encode(value: $name<'_>, _: Position, out: &mut Vec<u8>) {
                    $(<$type as Datum>::encode(value.$field, Position::Inner, out);)+
                }

                #[inline]
                fn decode<'a>(from: &mut Decoder<'a>, _: Position) -> $name<'a> {
                    $name { $($field: <$type as Datum>::decode(from, Position::Inner),)+ }
                }

                fn store(value: $name<'_>, out: &mut Vec<u8>) {
                    $(<$type as Datum>::store(value.$field, out);)+
                }

                fn load<'a>(stored: &mut &'a [u8]) -> Option<$name<'a>> {
                    Some($name { $($field: <$type as Datum>::load(stored)?,)+ })
                }

                fn hash_code(value: $name<'_>) -> i32 {
                    1i32 $(.wrapping_mul(31).wrapping_add(<$type as Datum>::hash_code(value.$field)))+
                }

                fn write_text(value: $name<'_>, out: &mut Vec<u8>) {
                    $(
                        <$type as Datum>::write_text(value.$field, out);
                        out.push(b'\t');
                    )+
                    out.pop();
                }

                #[inline]
                fn own(value: $name<'_>) -> OwnedFields {
                    OwnedFields { $($field: <$type as Datum>::own(value.$field),)+ }
                }

                #[inline]
                fn borrow(owned: &OwnedFields) -> $name<'_> {
                    $name { $($field: <$type as Datum>::borrow(&owned.$field),)+ }
                }

                #[inline]
                fn heap_bytes(owned: &OwnedFields) -> usize {
                    0 $(+ <$type as Datum>::heap_bytes(&owned.$field))+
                }
            }
        };
    };
}

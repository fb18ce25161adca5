//! Binary data.

use tusk_client::sequence::put_bytes_text;

use super::{Datum, Decoder, Position, Text};

/// Hadoop's `BytesWritable`. It is like [`Text`], except that text output shows it in hexadecimal.
pub enum Bytes {}

impl Datum for Bytes {
    type Ref<'a> = &'a [u8];
    type Owned = Vec<u8>;

    const CLASS: Option<&'static str> = Some("org.apache.hadoop.io.BytesWritable");

    #[inline]
    fn encode(bytes: &[u8], position: Position, out: &mut Vec<u8>) {
        Text::encode(bytes, position, out);
    }

    #[inline]
    fn decode<'a>(from: &mut Decoder<'a>, position: Position) -> &'a [u8] {
        Text::decode(from, position)
    }

    #[inline]
    fn as_encoded<'a>(bytes: Self::Ref<'a>) -> Option<&'a [u8]> {
        Some(bytes)
    }

    #[inline]
    fn store(bytes: &[u8], out: &mut Vec<u8>) {
        u32::store(bytes.len() as u32, out);
        out.extend_from_slice(bytes);
    }

    #[inline]
    fn load<'a>(stored: &mut &'a [u8]) -> Option<&'a [u8]> {
        let len = u32::load(stored)?;
        stored.split_off(..len as usize)
    }

    fn hash_code(bytes: &[u8]) -> i32 {
        Text::hash_code(bytes)
    }

    fn write_text(bytes: &[u8], out: &mut Vec<u8>) {
        put_bytes_text(bytes, out);
    }

    fn own(bytes: &[u8]) -> Vec<u8> {
        bytes.to_vec()
    }

    fn borrow(owned: &Vec<u8>) -> &[u8] {
        owned
    }

    fn heap_bytes(owned: &Vec<u8>) -> usize {
        owned.capacity()
    }
}

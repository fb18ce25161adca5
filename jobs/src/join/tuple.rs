//! Hadoop's `TupleWritable`, as a model for a `Datum` with a layout of its own. Java stores one as:
//!
//! ```text
//! vint count, vlong with a bit for each value that is present, the class of each, the values that are present
//! ```

use std::marker::PhantomData;

use tusk_mapred::writable::{put_vlong, read_vlong};
use tusk_mapred::{Datum, Decoder, Position, Text};

use super::{Blob, Row};

/// More would need further bytes of bits.
pub const MAX_LEN: usize = 64;

/// Values of type `D`, some of which may be absent. It is borrowed in the form that Java stores.
pub struct Tuple<D>(PhantomData<D>);

impl<D: Blob> Tuple<D> {
    pub fn of<'a>(row: &Row, buffer: &'a mut Vec<u8>) -> &'a [u8] {
        buffer.clear();
        put_vlong(buffer, row.values().len() as i64);
        put_vlong(buffer, row.values().enumerate().map(|(index, value)| i64::from(value.is_some()) << index).sum());
        row.values().for_each(|_| Text::store(D::CLASS.unwrap_or_default().as_bytes(), buffer));
        row.values().flatten().for_each(|value| D::store(value, buffer));
        buffer
    }

    /// Takes a tuple from the front of `stored`.
    fn parse<'a>(stored: &mut &'a [u8], mut each: impl FnMut(Option<&'a [u8]>)) -> Option<()> {
        let (len, present) = (read_vlong(stored).ok()?, read_vlong(stored).ok()?);
        (0..len).try_for_each(|_| Text::load(stored).map(drop))?;
        for index in 0..len {
            each(if present.checked_shr(index as u32)? & 1 == 1 { Some(D::load(stored)?) } else { None });
        }
        Some(())
    }
}

impl<D: Blob> Datum for Tuple<D> {
    type Ref<'a> = &'a [u8];
    type Owned = Vec<u8>;

    const CLASS: Option<&'static str> = Some("org.apache.hadoop.mapreduce.lib.join.TupleWritable");

    fn encode(tuple: &[u8], position: Position, out: &mut Vec<u8>) {
        Text::encode(tuple, position, out);
    }

    fn decode<'a>(from: &mut Decoder<'a>, position: Position) -> &'a [u8] {
        Text::decode(from, position)
    }

    fn store(tuple: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(tuple);
    }

    fn load<'a>(stored: &mut &'a [u8]) -> Option<&'a [u8]> {
        let start = *stored;
        Self::parse(stored, |_| {}).map(|()| &start[..start.len() - stored.len()])
    }

    fn hash_code(tuple: &[u8]) -> i32 {
        Text::hash_code(tuple)
    }

    /// Such as `[a,,c]`.
    fn write_text(mut tuple: &[u8], out: &mut Vec<u8>) {
        let mut lead = b'[';
        Self::parse(&mut tuple, |value| {
            out.push(std::mem::replace(&mut lead, b','));
            D::write_text(value.unwrap_or_default(), out);
        });
        out.push(b']');
    }

    fn own(tuple: &[u8]) -> Vec<u8> {
        tuple.to_vec()
    }

    fn borrow(owned: &Vec<u8>) -> &[u8] {
        owned
    }
}

//! Byte strings.

use std::mem;

use tusk_protocol::writable::{put_bytes, take_bytes};

use super::{Datum, Decoder, Position};
use crate::cpu;

/// Bytes of any length, borrowed as `&[u8]`: Hadoop's `Text`. They need not be UTF-8, and are never changed.
pub enum Text {}

// Before another field, text ends with `00 00`, and its own zeros are written `00 ff`. So it sorts before any longer
// text that starts with it, whatever follows.
const END: [u8; 2] = [0, 0];
const ZERO: [u8; 2] = [0, 0xff];

impl Datum for Text {
    type Ref<'a> = &'a [u8];
    type Owned = Vec<u8>;

    const CLASS: Option<&'static str> = Some("org.apache.hadoop.io.Text");

    #[inline]
    fn encode(mut text: &[u8], position: Position, out: &mut Vec<u8>) {
        if position == Position::Last {
            return cpu::append(out, text);
        }
        while let Some(zero) = memchr::memchr(0, text) {
            out.extend_from_slice(&text[..zero]);
            out.extend_from_slice(&ZERO);
            text = &text[zero + 1..];
        }
        cpu::append(out, text);
        out.extend_from_slice(&END);
    }

    #[inline]
    fn decode<'a>(from: &mut Decoder<'a>, position: Position) -> &'a [u8] {
        if position == Position::Last {
            return mem::take(&mut from.bytes);
        }
        match take_piece(from) {
            (whole, END) => whole,
            (start, _) => unescape(start, from),
        }
    }

    #[inline]
    fn as_encoded<'a>(text: Self::Ref<'a>) -> Option<&'a [u8]> {
        Some(text)
    }

    #[inline]
    fn store(text: &[u8], out: &mut Vec<u8>) {
        put_bytes(out, text);
    }

    #[inline]
    fn load<'a>(stored: &mut &'a [u8]) -> Option<&'a [u8]> {
        take_bytes(stored).ok()
    }

    #[inline]
    fn hash_code(text: &[u8]) -> i32 {
        text.iter().fold(1, |hash: i32, &byte| hash.wrapping_mul(31).wrapping_add(byte.cast_signed().into()))
    }

    #[inline]
    fn write_text(text: &[u8], out: &mut Vec<u8>) {
        cpu::append(out, text);
    }

    #[inline]
    fn own(text: &[u8]) -> Vec<u8> {
        text.to_vec()
    }

    #[inline]
    fn borrow(owned: &Vec<u8>) -> &[u8] {
        owned
    }

    #[inline]
    fn heap_bytes(owned: &Vec<u8>) -> usize {
        owned.capacity()
    }

    #[inline]
    fn heap_end(owned: &Vec<u8>) -> Option<*const u8> {
        Some(owned.as_ptr_range().end)
    }
}

/// Takes the bytes up to the next marker, and the marker.
#[inline]
fn take_piece<'a>(from: &mut Decoder<'a>) -> (&'a [u8], [u8; 2]) {
    let len = memchr::memchr(0, from.bytes).expect("inner text has an end marker");
    let piece;
    (piece, from.bytes) = from.bytes.split_at(len);
    (piece, from.take())
}

#[cold]
fn unescape<'a>(start: &[u8], from: &mut Decoder<'a>) -> &'a [u8] {
    let spare = mem::take(&mut from.spare);
    spare[..start.len()].copy_from_slice(start);
    let mut len = start.len();
    loop {
        let (piece, marker) = take_piece(from);
        spare[len] = 0;
        spare[len + 1..][..piece.len()].copy_from_slice(piece);
        len += 1 + piece.len();
        if marker == END {
            let text;
            (text, from.spare) = spare.split_at_mut(len);
            return text;
        }
    }
}

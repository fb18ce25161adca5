//! The framing that logs and images share.
//!
//! ```text
//! file:   8 bytes of magic, u32 format version, frames
//! frame:  u32 length, u32 CRC of the payload, u32 check, payload
//! ```
//!
//! Numbers are little-endian, and a payload is a run of postcard records. The check is a CRC of the frame's offset and
//! its first two fields, with the lowest bit set. So zeros are never a frame, nor are bytes that belong elsewhere.

use std::ops::Range;
use std::{io, iter};

use serde::{Deserialize, Serialize};
use tusk_protocol::net::malformed;

pub const HEADER_LEN: usize = 12;

pub struct Format {
    pub magic: &'static [u8; 8],
    pub version: u32,
}

impl Format {
    pub const LEN: usize = 12;

    pub fn preamble(&self) -> Vec<u8> {
        [&self.magic[..], &self.version.to_le_bytes()].concat()
    }

    pub fn check(&self, file: &[u8]) -> io::Result<()> {
        let version = file.strip_prefix(self.magic).and_then(|rest| rest.first_chunk().copied());
        match version.map(u32::from_le_bytes) {
            Some(version) if version == self.version => Ok(()),
            Some(version) => Err(malformed(format!("it has format {version}, which this tusk does not know"))),
            None => Err(malformed("it does not start as it should")),
        }
    }
}

/// A frame that is being filled.
pub struct Frame(Vec<u8>);

impl Frame {
    pub fn new() -> Self {
        Self(vec![0; HEADER_LEN])
    }

    pub fn push(&mut self, record: &impl Serialize) {
        self.0 = postcard::to_extend(record, std::mem::take(&mut self.0)).expect("every record can be serialized");
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Its bytes, for that place in a file.
    pub fn finish(mut self, offset: u64) -> Vec<u8> {
        let (header, payload) = self.0.split_at_mut(HEADER_LEN);
        let len = u32::try_from(payload.len()).expect("a frame is far below 4 GiB");
        let crc = crc32fast::hash(payload);
        header.copy_from_slice([len, crc, check(offset, len, crc)].map(u32::to_le_bytes).as_flattened());
        self.0
    }
}

pub struct Header {
    pub len: usize,
    crc: u32,
}

impl Header {
    pub fn parse(bytes: &[u8; HEADER_LEN], offset: u64) -> Option<Self> {
        let &[len, crc, stored] = bytes.as_chunks().0 else { return None };
        let [len, crc, stored] = [len, crc, stored].map(u32::from_le_bytes);
        (stored & 1 == 1 && stored == check(offset, len, crc)).then_some(Self { len: len as usize, crc })
    }

    pub fn matches(&self, payload: &[u8]) -> bool {
        payload.len() == self.len && crc32fast::hash(payload) == self.crc
    }
}

pub fn header_at(file: &[u8], offset: usize) -> Option<Header> {
    Header::parse(file.get(offset..)?.first_chunk()?, offset as u64)
}

/// Where the payload of the frame at `offset` lies, if that frame is sound.
pub fn payload_at(file: &[u8], offset: usize) -> Option<Range<usize>> {
    let header = header_at(file, offset)?;
    let payload = offset + HEADER_LEN..offset + HEADER_LEN + header.len;
    header.matches(file.get(payload.clone())?).then_some(payload)
}

pub fn records<'a, R: Deserialize<'a>>(mut payload: &'a [u8]) -> impl Iterator<Item = io::Result<R>> {
    iter::from_fn(move || {
        let bytes = std::mem::take(&mut payload);
        let taken = (!bytes.is_empty()).then(|| postcard::take_from_bytes(bytes))?;
        Some(taken.map_err(|error| malformed(format!("a record is unreadable: {error}"))).map(|(record, rest)| {
            payload = rest;
            record
        }))
    })
}

fn check(offset: u64, len: u32, crc: u32) -> u32 {
    let fields = u128::from(offset) | u128::from(len) << 64 | u128::from(crc) << 96;
    crc32fast::hash(&fields.to_le_bytes()) | 1
}

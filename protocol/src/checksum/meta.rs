//! A replica's `.meta` file, as Hadoop has it. All of it is big-endian.
//!
//! ```text
//! u16 version (1)   u8 checksum type   u32 bytes per chunk   then one u32 CRC per chunk
//! ```

use std::io;

use super::Checksum;
use crate::net::malformed;

pub const HEADER_BYTES: usize = 7;
const VERSION: [u8; 2] = [0, 1];

pub fn header(checksum: Checksum) -> Vec<u8> {
    [&VERSION[..], &[checksum.kind() as u8], &(checksum.chunk_bytes() as u32).to_be_bytes()].concat()
}

pub fn parse_header(header: [u8; HEADER_BYTES]) -> io::Result<Checksum> {
    let [major, minor, kind, chunk_bytes @ ..] = header;
    if [major, minor] != VERSION {
        return Err(malformed(format!(
            "version {} of the .meta file is not known",
            u16::from_be_bytes([major, minor])
        )));
    }
    Checksum::new(kind.into(), u32::from_be_bytes(chunk_bytes))
}

/// Where the checksum of the chunk that holds `offset` is.
pub fn sum_offset(checksum: Checksum, offset: u64) -> u64 {
    HEADER_BYTES as u64 + checksum.sums_len(checksum.chunk_start(offset))
}

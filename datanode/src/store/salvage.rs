//! What a `.meta` file still vouches for after a crash.

use std::io::{self, Read};

use tusk_protocol::checksum::ChecksumKind;
use tusk_protocol::checksum::meta::{parse_header, sum_offset};

const SECTOR_BYTES: u64 = 512;

/// How much of a replica that was open in a crash its checksums vouch for, and the CRC of the chunk that ends there.
///
/// Either file may be ahead of the other, so the last checksum may be that of any start of its chunk. The chunks
/// before the one that ends at `floor` were on disk long before, so damage to them is left for readers to report.
pub fn salvageable_len(mut data: impl Read, mut meta: impl Read, floor: u64) -> io::Result<(u64, [u8; 4])> {
    let Some(Ok(checksum)) = read_array(&mut meta)?.map(parse_header) else { return Ok((0, [0; 4])) };
    let kind = checksum.kind();
    if kind == ChecksumKind::Null {
        return Ok((io::copy(&mut data, &mut io::sink())?, [0; 4]));
    }
    let (mut len, mut last_sum, mut chunk) = (0, [0; 4], Vec::new());
    while let Some(stored) = read_array::<4>(&mut meta)? {
        chunk.clear();
        data.by_ref().take(checksum.chunk_bytes() as u64).read_to_end(&mut chunk)?;
        // A checksum that lies across two sectors may have been torn after its first byte.
        let sure = usize::from((sum_offset(checksum, len) + 1).is_multiple_of(SECTOR_BYTES));
        let vouches = |crc: u32| crc.to_be_bytes()[sure..] == stored[sure..];
        let whole = kind.crc(&chunk);
        let is_trusted = len + (chunk.len() as u64) < floor;
        if chunk.len() == checksum.chunk_bytes() && (is_trusted || whole.to_be_bytes() == stored) {
            (len, last_sum) = (len + chunk.len() as u64, stored);
            continue;
        }
        let starts = (1..).zip(kind.running_crcs(&chunk));
        return Ok(match starts.filter(|&(_, crc)| vouches(crc)).last() {
            Some((count, crc)) => (len + count, crc.to_be_bytes()),
            None => (len, last_sum),
        });
    }
    Ok((len, last_sum))
}

fn read_array<const N: usize>(source: &mut impl Read) -> io::Result<Option<[u8; N]>> {
    let mut bytes = [0; N];
    match source.read_exact(&mut bytes) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
        outcome => outcome.map(|()| Some(bytes)),
    }
}

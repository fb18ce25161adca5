//! The checksums that travel with block data and lie beside it on disk: one big-endian CRC per chunk.

mod crc32c;
pub mod meta;

use std::io;

use crc_fast::CrcAlgorithm;
use tusk_config::{Config, ConfigError, keys};

use self::crc32c::LANES;
use crate::net::malformed;
use crate::proto::hdfs::ChecksumProto;

/// Far above Hadoop's 512, and small enough that a packet can always hold whole chunks.
const MAX_CHUNK_BYTES: u32 = 1 << 20;

/// The numbers are those of the wire and of `.meta` files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChecksumKind {
    Null = 0,
    Crc32 = 1,
    Crc32c = 2,
}

impl ChecksumKind {
    pub fn crc(self, data: &[u8]) -> u32 {
        match self {
            Self::Null => 0,
            Self::Crc32 => crc32fast::hash(data),
            Self::Crc32c => crc_fast::crc32_iscsi(data),
        }
    }

    /// The CRC of two runs of bytes, one after the other, from the CRC of each.
    pub fn combine(self, first: u32, second: u32, second_len: u64) -> u32 {
        let combine = |algorithm| crc_fast::checksum_combine(algorithm, first.into(), second.into(), second_len);
        self.algorithm().map_or(0, combine) as u32
    }

    /// The CRCs of the first byte of `data`, of the first two, and so on.
    pub fn running_crcs(self, data: &[u8]) -> impl Iterator<Item = u32> {
        let mut digest = self.algorithm().map(crc_fast::Digest::new);
        data.iter().map(move |&byte| {
            digest.iter_mut().for_each(|digest| digest.update(&[byte]));
            digest.as_ref().map_or(0, |digest| digest.finalize() as u32)
        })
    }

    fn algorithm(self) -> Option<CrcAlgorithm> {
        match self {
            Self::Null => None,
            Self::Crc32 => Some(CrcAlgorithm::Crc32IsoHdlc),
            Self::Crc32c => Some(CrcAlgorithm::Crc32Iscsi),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checksum {
    kind: ChecksumKind,
    chunk_bytes: u32,
}

/// Data that does not match its checksum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// Where the first bad chunk starts, within the data that was checked.
    pub offset: usize,
}

impl Checksum {
    pub const DEFAULT: Self = Self { kind: ChecksumKind::Crc32c, chunk_bytes: 512 };

    pub fn new(kind_number: i32, chunk_bytes: u32) -> io::Result<Self> {
        let kinds = [ChecksumKind::Null, ChecksumKind::Crc32, ChecksumKind::Crc32c];
        let kind = kinds.into_iter().find(|&kind| kind as i32 == kind_number);
        let kind = kind.ok_or_else(|| malformed(format!("checksum type {kind_number} is not known")))?;
        if !(1..=MAX_CHUNK_BYTES).contains(&chunk_bytes) {
            return Err(malformed(format!("a checksum covers from 1 to {MAX_CHUNK_BYTES} bytes, not {chunk_bytes}")));
        }
        Ok(Self { kind, chunk_bytes })
    }

    /// The checksum of new files.
    pub fn from_config(config: &Config) -> Result<Self, ConfigError> {
        let kind = match config.get(&keys::CHECKSUM_TYPE)?.to_ascii_uppercase().as_str() {
            "NULL" => ChecksumKind::Null,
            "CRC32" => ChecksumKind::Crc32,
            "CRC32C" => ChecksumKind::Crc32c,
            _ => return Err(config.invalid(&keys::CHECKSUM_TYPE, "CRC32C, CRC32 or NULL")),
        };
        Self::new(kind as i32, config.get(&keys::BYTES_PER_CHECKSUM)?)
            .map_err(|_| config.invalid(&keys::BYTES_PER_CHECKSUM, format!("a number from 1 to {MAX_CHUNK_BYTES}")))
    }

    pub fn kind(self) -> ChecksumKind {
        self.kind
    }

    pub fn chunk_bytes(self) -> usize {
        self.chunk_bytes as usize
    }

    /// The same chunks, with no checksums.
    pub fn unchecked(self) -> Self {
        Self { kind: ChecksumKind::Null, ..self }
    }

    /// The start of the chunk that holds `offset`.
    pub fn chunk_start(self, offset: u64) -> u64 {
        offset - offset % u64::from(self.chunk_bytes)
    }

    /// The size of the checksums of `data_len` bytes, a partial last chunk included.
    pub fn sums_len(self, data_len: u64) -> u64 {
        if self.kind == ChecksumKind::Null { 0 } else { data_len.div_ceil(self.chunk_bytes.into()) * 4 }
    }

    /// Appends the checksums of `data`, whose first chunk starts at its first byte.
    pub fn compute(self, data: &[u8], sums: &mut Vec<u8>) {
        if self.kind != ChecksumKind::Null {
            sums.reserve(self.sums_len(data.len() as u64) as usize);
            self.crcs(data).for_each(|crc| sums.extend(crc.to_be_bytes()));
        }
    }

    fn crcs(self, data: &[u8]) -> impl Iterator<Item = u32> {
        let groups = data.chunks_exact(LANES * self.chunk_bytes());
        let rest = groups.remainder().chunks(self.chunk_bytes()).map(move |chunk| self.kind.crc(chunk));
        let of_group = move |group: &[u8]| {
            let alone = |lane| self.kind.crc(&group[lane * self.chunk_bytes()..][..self.chunk_bytes()]);
            let together = (self.kind == ChecksumKind::Crc32c).then(|| crc32c::side_by_side(group)).flatten();
            together.unwrap_or_else(|| std::array::from_fn(alone))
        };
        groups.flat_map(of_group).chain(rest)
    }

    /// The CRC of `len` bytes, from the CRCs of their chunks.
    pub fn composite(self, crcs: impl Iterator<Item = u32>, len: u64) -> u32 {
        // Moving a CRC past a whole chunk is linear in its bits, so the slow way is needed only once for each.
        let chunk = u64::from(self.chunk_bytes);
        let moved_bits: [u32; 32] = std::array::from_fn(|bit| self.kind.combine(1 << bit, 0, chunk));
        let past_chunk = |crc: u32| (0..32).filter(|bit| crc >> bit & 1 == 1).fold(0, |sum, bit| sum ^ moved_bits[bit]);
        crcs.zip((0..len).step_by(chunk as usize)).fold(0, |sum, (crc, offset)| match len - offset {
            partial if partial < chunk => self.kind.combine(sum, crc, partial),
            _ => past_chunk(sum) ^ crc,
        })
    }

    pub fn verify(self, data: &[u8], sums: &[u8]) -> Result<(), Mismatch> {
        if sums.len() as u64 != self.sums_len(data.len() as u64) {
            return Err(Mismatch { offset: 0 });
        }
        let mut sums = sums.as_chunks().0.iter();
        match self.crcs(data).position(|crc| sums.next().is_some_and(|&sum| crc != u32::from_be_bytes(sum))) {
            Some(index) => Err(Mismatch { offset: index * self.chunk_bytes() }),
            None => Ok(()),
        }
    }
}

impl TryFrom<ChecksumProto> for Checksum {
    type Error = io::Error;

    fn try_from(checksum: ChecksumProto) -> io::Result<Self> {
        Self::new(checksum.r#type, checksum.bytes_per_checksum)
    }
}

impl From<Checksum> for ChecksumProto {
    fn from(checksum: Checksum) -> Self {
        Self { r#type: checksum.kind as i32, bytes_per_checksum: checksum.chunk_bytes }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crcs_are_the_standard_ones_and_combine() {
        for (kind, expected) in [(ChecksumKind::Crc32, 0xcbf4_3926), (ChecksumKind::Crc32c, 0xe306_9283)] {
            assert_eq!(kind.crc(b"123456789"), expected);
            assert_eq!(kind.combine(kind.crc(b"1234"), kind.crc(b"56789"), 5), expected);
        }
    }

    #[test]
    fn chunks_side_by_side_have_the_crcs_that_they_have_alone() {
        let data: Vec<u8> = (0..5000u32).map(|index| (index * index / 7) as u8).collect();
        for chunk_bytes in [1, 16, 48, 64, 100, 192, 512] {
            let checksum = Checksum { chunk_bytes, ..Checksum::DEFAULT };
            assert!(checksum.crcs(&data).eq(data.chunks(chunk_bytes as usize).map(crc_fast::crc32_iscsi)));
        }
    }

    #[test]
    fn a_flipped_byte_or_a_missing_sum_is_found() {
        let (mut data, mut sums) = (vec![7; 1300], Vec::new());
        Checksum::DEFAULT.compute(&data, &mut sums);
        assert_eq!(Checksum::DEFAULT.verify(&data, &sums), Ok(()));
        assert!(Checksum::DEFAULT.verify(&data, &sums[..8]).is_err());
        let crcs = sums.as_chunks().0.iter().map(|&sum| u32::from_be_bytes(sum));
        assert_eq!(Checksum::DEFAULT.composite(crcs, 1300), ChecksumKind::Crc32c.crc(&data));
        data[1299] ^= 1;
        assert_eq!(Checksum::DEFAULT.verify(&data, &sums), Err(Mismatch { offset: 1024 }));
    }
}

//! Whole-file checksums, put together from those of the blocks. They equal Hadoop's.

use std::io;

use futures_util::future::try_join_all;
use md5::{Digest, Md5};
use tusk_protocol::checksum::{Checksum, ChecksumKind};
use tusk_protocol::net::malformed;
use tusk_protocol::proto::hdfs::*;
use tusk_protocol::transfer::{Request, accepted};

use super::Hdfs;
use super::namespace::refuse_special;
use super::reader::missing;
use crate::{Error, FsPath, Result};

const BLOCKS_AT_ONCE: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChecksumMode {
    /// Equal only between files with the same block size and chunk size.
    Md5OfCrcs,
    /// The CRC of all the bytes, however they are laid out.
    CompositeCrc,
}

impl tusk_config::Value for ChecksumMode {
    fn parse(text: &str) -> Result<Self, String> {
        match text {
            "MD5MD5CRC" => Ok(Self::Md5OfCrcs),
            "COMPOSITE_CRC" => Ok(Self::CompositeCrc),
            _ => Err("MD5MD5CRC or COMPOSITE_CRC".into()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChecksum {
    /// Such as `MD5-of-0MD5-of-512CRC32C` or `COMPOSITE-CRC32C`.
    pub algorithm: String,
    pub bytes: Vec<u8>,
}

impl Hdfs {
    /// The DataNodes work it out from their stored checksums, so no data is read.
    pub async fn checksum(&self, path: &FsPath, mode: ChecksumMode) -> Result<FileChecksum> {
        let located = self.blocks(path).await?;
        refuse_special(path, false, located.ec_policy.is_some())?;
        if located.under_construction {
            let problem = format!("Fail to get checksum, since file {} is under construction.", path.path());
            return Err(Error::Unsupported(problem));
        }
        let mut parts = Vec::new();
        for blocks in located.blocks.chunks(BLOCKS_AT_ONCE) {
            let sums = try_join_all(blocks.iter().map(|block| self.block_checksum(path, block, mode))).await?;
            parts.extend(sums.into_iter().zip(blocks.iter().map(|block| block.b.num_bytes())));
        }
        combine(&parts, mode).map_err(Error::at(path))
    }

    async fn block_checksum(
        &self,
        path: &FsPath,
        block: &LocatedBlockProto,
        mode: ChecksumMode,
    ) -> Result<OpBlockChecksumResponseProto> {
        let kind = match mode {
            ChecksumMode::Md5OfCrcs => BlockChecksumTypeProto::Md5crc,
            ChecksumMode::CompositeCrc => BlockChecksumTypeProto::CompositeCrc,
        };
        let request = Request::Checksum(OpBlockChecksumProto {
            header: BaseHeaderProto { block: block.b.clone(), token: Some(block.block_token.clone()) },
            block_checksum_options: Some(BlockChecksumOptionsProto {
                block_checksum_type: Some(kind.into()),
                stripe_length: None,
            }),
        });
        let mut causes = Vec::new();
        for node in &block.locs {
            let ask = async {
                let (_, response) = self.ask(node, &request, self.0.settings.timeout).await?;
                accepted(response)?.checksum_response.ok_or_else(|| malformed("the answer has no checksum"))
            };
            match ask.await {
                Ok(checksum) => return Ok(checksum),
                Err(error) => causes.push(self.blame(node, &error)),
            }
        }
        Err(missing(path, block, &causes))
    }
}

/// Takes each block's checksum and length.
fn combine(parts: &[(OpBlockChecksumResponseProto, u64)], mode: ChecksumMode) -> io::Result<FileChecksum> {
    let Some((first, _)) = parts.first() else { return Ok(md5_of_md5s(0, 0, "CRC32", Vec::new())) };
    if parts.iter().any(|(part, _)| part.crc_type != first.crc_type) {
        return Err(io::Error::other("its blocks have different types of checksum"));
    }
    let kind = Checksum::new(first.crc_type.unwrap_or(ChecksumKind::Crc32 as i32), first.bytes_per_crc)?.kind();
    let name = match kind {
        ChecksumKind::Crc32 => "CRC32",
        ChecksumKind::Crc32c => "CRC32C",
        ChecksumKind::Null => return Err(io::Error::other("it was written without checksums")),
    };
    if mode == ChecksumMode::Md5OfCrcs {
        let crcs_per_block = if parts.len() > 1 { first.crc_per_block } else { 0 };
        let md5s = parts.iter().flat_map(|(part, _)| part.block_checksum.iter().copied()).collect();
        return Ok(md5_of_md5s(first.bytes_per_crc, crcs_per_block, name, md5s));
    }
    let crc = parts.iter().try_fold(0, |crc, (part, len)| {
        let part = part.block_checksum[..].try_into().map_err(malformed)?;
        io::Result::Ok(kind.combine(crc, u32::from_be_bytes(part), *len))
    })?;
    Ok(FileChecksum { algorithm: format!("COMPOSITE-{name}"), bytes: crc.to_be_bytes().into() })
}

fn md5_of_md5s(chunk_bytes: u32, crcs_per_block: u64, crc_name: &str, mut md5s: Vec<u8>) -> FileChecksum {
    // Hadoop hashes the whole of a buffer that starts at 32 bytes and doubles.
    md5s.resize(md5s.len().next_power_of_two().max(32), 0);
    FileChecksum {
        algorithm: format!("MD5-of-{crcs_per_block}MD5-of-{chunk_bytes}{crc_name}"),
        bytes: [&chunk_bytes.to_be_bytes()[..], &crcs_per_block.to_be_bytes(), &Md5::digest(md5s)].concat(),
    }
}

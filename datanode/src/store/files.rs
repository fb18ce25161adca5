//! The two files of a replica, open, and the order of writes that keeps them usable through a power cut.

use std::io;
use std::sync::Arc;

use tusk_daemon::{Disk, DiskFile};
use tusk_protocol::BlockId;
use tusk_protocol::checksum::{Checksum, ChecksumKind, meta};

use super::layout::Paths;
use super::{Result, Volume};
use crate::error::ReplicaError::{self, Corrupt, Disk as DiskError};

const COPY_BYTES: usize = 1 << 20;

pub struct Files {
    pub id: BlockId,
    pub data: Arc<DiskFile>,
    pub meta: DiskFile,
    pub checksum: Checksum,
}

impl Files {
    pub fn create(disk: &Disk, id: BlockId, paths: &Paths, checksum: Checksum) -> io::Result<Self> {
        let (data, meta) = (disk.create(&paths.data)?, disk.create(&paths.meta)?);
        meta.write_at(0, &meta::header(checksum))?;
        Ok(Self { id, data: Arc::new(data), meta, checksum })
    }

    /// `open` is one of [`Disk`]'s ways to open a file.
    pub fn open(
        volume: &Volume,
        id: BlockId,
        paths: &Paths,
        open: fn(&Disk, &std::path::Path) -> io::Result<DiskFile>,
    ) -> Result<Self> {
        volume.note_use();
        let open = |path| {
            open(&volume.disk, path).map_err(|error| match error.kind() {
                io::ErrorKind::NotFound if volume.is_present().is_ok() => Corrupt { id, problem: error.to_string() },
                _ => DiskError(error),
            })
        };
        let (data, meta) = (open(&paths.data)?, open(&paths.meta)?);
        let mut header = [0; meta::HEADER_BYTES];
        read_from(id, &meta, 0, &mut header)?;
        let checksum = meta::parse_header(header).map_err(|error| Corrupt { id, problem: error.to_string() })?;
        Ok(Self { id, data: Arc::new(data), meta, checksum })
    }

    pub fn read_data(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        read_from(self.id, &self.data, offset, out)
    }

    /// Appends the checksums of `len` bytes from `offset`, which is the start of a chunk.
    pub fn read_sums(&self, offset: u64, len: u64, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        out.resize(start + self.checksum.sums_len(len) as usize, 0);
        read_from(self.id, &self.meta, meta::sum_offset(self.checksum, offset), &mut out[start..])
    }

    /// The stored checksum of the chunk in which a replica of `len` bytes ends.
    pub fn read_last_sum(&self, len: u64) -> Result<[u8; 4]> {
        let mut sum = Vec::new();
        self.read_sums(self.checksum.chunk_start(len.saturating_sub(1)), len.min(1), &mut sum)?;
        Ok(sum.try_into().unwrap_or_default())
    }

    /// The bytes of the last chunk of a replica of `len` bytes, if they match `sum`. Checksums are only ever computed
    /// over verified bytes, or damage would become invisible.
    pub fn read_last_chunk(&self, len: u64, sum: [u8; 4]) -> Result<Vec<u8>> {
        let start = self.checksum.chunk_start(len.saturating_sub(1));
        let mut chunk = vec![0; (len - start) as usize];
        self.read_data(start, &mut chunk)?;
        let kind = self.checksum.kind();
        if kind != ChecksumKind::Null && len > 0 && kind.crc(&chunk).to_be_bytes() != sum {
            return Err(self.mismatch_at(start));
        }
        Ok(chunk)
    }

    pub fn mismatch_at(&self, offset: u64) -> ReplicaError {
        Corrupt { id: self.id, problem: format!("checksum error at offset {offset}") }
    }

    /// Durably cuts both files to `len` bytes of data, which end with `last_chunk`. The checksums go first, so that a
    /// power cut leaves bytes without checksums, which are dropped, and never a checksum without its bytes.
    pub fn cut(&self, len: u64, last_chunk: &[u8]) -> io::Result<()> {
        let mut sum = Vec::new();
        self.checksum.compute(last_chunk, &mut sum);
        self.meta.write_at(meta::sum_offset(self.checksum, len.saturating_sub(1)), &sum)?;
        self.meta.set_len(meta::HEADER_BYTES as u64 + self.checksum.sums_len(len))?;
        self.meta.sync()?;
        self.data.set_len(len)?;
        self.data.sync()
    }

    /// Writes all that can be read again, and syncs it. After a failed sync the kernel serves pages that it has given
    /// up writing, and nothing tells a later process so.
    pub fn rewrite(&self) -> io::Result<()> {
        let mut buffer = vec![0; COPY_BYTES];
        for file in [&self.data, &self.meta] {
            let len = file.size()?;
            for offset in (0..len).step_by(COPY_BYTES) {
                let piece = &mut buffer[..COPY_BYTES.min((len - offset) as usize)];
                file.read_at(offset, piece)?;
                file.write_at(offset, piece)?;
            }
            file.sync()?;
        }
        Ok(())
    }
}

fn read_from(id: BlockId, file: &DiskFile, offset: u64, out: &mut [u8]) -> Result<()> {
    file.read_at(offset, out).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => Corrupt { id, problem: format!("{} is too short", file.path().display()) },
        _ => DiskError(error),
    })
}

/// Renames a replica's files. A crash between the two is mended by the scan at the next start.
pub fn rename(disk: &Disk, from: &Paths, to: &Paths) -> io::Result<()> {
    [(&from.meta, &to.meta), (&from.data, &to.data)]
        .into_iter()
        .filter(|(from, to)| from != to)
        .try_for_each(|(from, to)| disk.rename(from, to))
}

pub fn remove(disk: &Disk, paths: &Paths) -> io::Result<()> {
    [&paths.data, &paths.meta].into_iter().try_for_each(|path| match disk.remove(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    })
}

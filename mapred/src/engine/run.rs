//! A run: sorted records in a file or in memory. Spills and map outputs are runs, one per partition.
//!
//! A run is a row of blocks, each of whole records. It lives only as long as its job. A key leaves out the
//! [columns](super::order) that it shares with the key before it.
//!
//! ```text
//! block:   length of the rest: u32 | its CRC32: u32 | records, compressed if the job says so
//! record:  1 + columns left out, or 0 for the same key again | length of the key's rest | of the value | both
//! ```

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use tusk_client::codec::Codec;
use tusk_protocol::net::malformed;

use super::order::{COLUMN_BYTES, Code, first_difference};
use super::varint;
use crate::progress::Progress;
use crate::{Error, Result, cpu};

const BLOCK_BYTES: usize = 64 << 10;
const HEADER_BYTES: usize = 8;

/// The path of a file of runs. A temporary one is deleted with the last run in it.
pub type SharedPath = Arc<dyn AsRef<Path> + Send + Sync>;

pub struct Run {
    place: Place,
    /// The map task that made it, if it came through the shuffle: the one to run again if it is damaged.
    map: Option<u32>,
}

enum Place {
    Memory(Vec<u8>),
    File(SharedPath, Range<u64>),
}

impl Run {
    pub fn in_memory(bytes: Vec<u8>) -> Self {
        Self { place: Place::Memory(bytes), map: None }
    }

    pub fn in_file(path: SharedPath, range: Range<u64>) -> Self {
        Self { place: Place::File(path, range), map: None }
    }

    pub fn made_by(self, map: u32) -> Self {
        Self { map: Some(map), ..self }
    }

    pub fn map(&self) -> Option<u32> {
        self.map
    }

    pub fn len_bytes(&self) -> u64 {
        match &self.place {
            Place::Memory(bytes) => bytes.len() as u64,
            Place::File(_, range) => range.end - range.start,
        }
    }

    pub(super) fn open(self, codec: Option<Codec>, progress: Progress) -> Result<RunReader> {
        let unread_bytes = self.len_bytes();
        let input: Box<dyn Read> = match self.place {
            Place::Memory(bytes) => Box::new(Cursor::new(bytes)),
            Place::File(path, range) => Box::new(open_at(&path, range.start).map_err(|error| blame(self.map, error))?),
        };
        Ok(RunReader {
            input,
            unread_bytes,
            codec,
            progress,
            map: self.map,
            block: Vec::new(),
            key: Vec::new(),
            value: 0..0,
        })
    }
}

fn open_at(path: &SharedPath, offset: u64) -> io::Result<File> {
    let mut file = File::open((**path).as_ref())?;
    file.seek(SeekFrom::Start(offset))?;
    Ok(file)
}

fn blame(map: Option<u32>, error: io::Error) -> Error {
    match map {
        Some(map) => Error::MapOutputLost { map, cause: error.to_string() },
        None => Error::Scratch(error),
    }
}

/// A position in a run. It starts before the first record.
pub(super) struct RunReader {
    input: Box<dyn Read>,
    unread_bytes: u64,
    codec: Option<Codec>,
    progress: Progress,
    map: Option<u32>,
    block: Vec<u8>,
    key: Vec<u8>,
    value: Range<usize>,
}

impl RunReader {
    #[inline]
    pub fn key(&self) -> &[u8] {
        &self.key
    }

    #[inline]
    pub fn value(&self) -> &[u8] {
        &self.block[self.value.clone()]
    }

    /// Moves to the next record, and returns its code relative to the one before.
    #[inline(always)]
    pub fn advance(&mut self, run: usize) -> Result<Code> {
        let mut start = self.value.end;
        if start == self.block.len() {
            if self.unread_bytes == 0 {
                return Ok(Code::end(run));
            }
            self.read_block().map_err(|error| blame(self.map, error))?;
            start = 0;
        }
        let mark = varint::take(&self.block, &mut start);
        let (rest_len, value_len) = (varint::take(&self.block, &mut start), varint::take(&self.block, &mut start));
        self.value = start + rest_len..start + rest_len + value_len;
        // The processor does not follow this many runs by itself.
        cpu::prefetch(self.block.as_ptr().wrapping_add(self.value.end + 64));
        cpu::prefetch(self.block.as_ptr().wrapping_add(self.value.end + 128));
        let Some(column) = mark.checked_sub(1) else { return Ok(Code::repeat(run)) };
        let rest = &self.block[start..self.value.start];
        self.key.truncate(column * COLUMN_BYTES);
        cpu::append(&mut self.key, rest);
        Ok(Code::new(column, rest, run))
    }

    #[cold]
    fn read_block(&mut self) -> io::Result<()> {
        let damaged = || malformed("sorted records fail their checksum");
        let mut header = [[0; 4]; 2];
        self.input.read_exact(header.as_flattened_mut())?;
        let [len, checksum] = header.map(u32::from_le_bytes);
        self.unread_bytes = self.unread_bytes.checked_sub(HEADER_BYTES as u64 + u64::from(len)).ok_or_else(damaged)?;
        self.progress.advance(len.into());
        self.block.resize(len as usize, 0);
        self.input.read_exact(&mut self.block)?;
        if len == 0 || crc32fast::hash(&self.block) != checksum {
            return Err(damaged());
        }
        let Some(codec) = self.codec else { return Ok(()) };
        let packed = std::mem::replace(&mut self.block, Vec::with_capacity(2 * BLOCK_BYTES));
        codec.decompress(&packed, u32::MAX.into(), &mut self.block)
    }
}

/// Writes runs to a file, one after the other.
pub(super) struct RunWriter {
    file: File,
    codec: Option<Codec>,
    /// Room for the header, then records.
    block: Vec<u8>,
    /// The run that is being written, as far as it is in the file.
    run: Range<u64>,
    /// The run's latest key, if it has begun.
    key: Vec<u8>,
    has_begun: bool,
    digest: crc32fast::Hasher,
    pub records: u64,
}

impl RunWriter {
    pub fn new(file: File, codec: Option<Codec>) -> Self {
        Self {
            file,
            codec,
            block: vec![0; HEADER_BYTES],
            run: 0..0,
            key: Vec::new(),
            has_begun: false,
            digest: crc32fast::Hasher::new(),
            records: 0,
        }
    }

    #[inline(always)]
    pub fn write(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        let column =
            if std::mem::replace(&mut self.has_begun, true) { first_difference(&self.key, key) } else { Some(0) };
        let (kept, rest) = key.split_at(column.map_or(key.len(), |column| column * COLUMN_BYTES));
        for number in [column.map_or(0, |column| column + 1), rest.len(), value.len()] {
            varint::append(&mut self.block, number);
        }
        cpu::append(&mut self.block, rest);
        cpu::append(&mut self.block, value);
        self.key.truncate(kept.len());
        cpu::append(&mut self.key, rest);
        self.records += 1;
        if self.block.len() >= BLOCK_BYTES { self.write_block() } else { Ok(()) }
    }

    /// Ends a run, and says where it lies.
    pub fn end_run(&mut self) -> Result<Range<u64>> {
        if self.block.len() > HEADER_BYTES {
            self.write_block()?;
        }
        self.has_begun = false;
        // The same records in other partitions are another output.
        self.digest.update(&self.run.end.to_le_bytes());
        let next = self.run.end..self.run.end;
        Ok(std::mem::replace(&mut self.run, next))
    }

    /// A checksum of all the runs so far.
    pub fn digest(&self) -> u32 {
        self.digest.clone().finalize()
    }

    fn write_block(&mut self) -> Result<()> {
        if let Some(codec) = self.codec {
            let records = self.block.split_off(HEADER_BYTES);
            codec.compress(&records, &mut self.block).map_err(Error::Scratch)?;
        }
        let (header, records) = self.block.split_at_mut(HEADER_BYTES);
        header.copy_from_slice([records.len() as u32, crc32fast::hash(records)].map(u32::to_le_bytes).as_flattened());
        self.digest.update(header);
        self.file.write_all(&self.block).map_err(Error::Scratch)?;
        self.run.end += self.block.len() as u64;
        self.block.truncate(HEADER_BYTES);
        Ok(())
    }
}

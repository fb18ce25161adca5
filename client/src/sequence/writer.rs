use std::io::{self, ErrorKind, Write};

use tusk_protocol::random_bytes;
use tusk_protocol::writable::{put_bytes, put_vlong};

use super::{Compression, Header, MAX_BYTES, Mark, SYNC_ESCAPE};
use crate::codec::Codec;

/// Hadoop's distance between syncs, and its default size of a block before compression.
const SYNC_INTERVAL_BYTES: usize = 100 << 10;
const BLOCK_BYTES: usize = 1_000_000;
/// The two lengths that start a record.
const LENGTHS_BYTES: usize = 8;

/// Writes a SequenceFile. It has a buffer of its own.
#[must_use = "a file is complete only once its writer is finished"]
pub struct Writer<W> {
    output: W,
    encoder: Encoder,
    buffer: Vec<u8>,
}

impl<W: Write> Writer<W> {
    pub fn new(output: W, header: &Header) -> Self {
        Self { output, encoder: Encoder::new(header), buffer: Vec::new() }
    }

    pub fn append(&mut self, key: &[u8], value: &[u8]) -> io::Result<()> {
        self.encoder.append(|out| out.extend(key), |out| out.extend(value), &mut self.buffer)?;
        if self.buffer.len() >= SYNC_INTERVAL_BYTES {
            self.output.write_all(&self.buffer)?;
            self.buffer.clear();
        }
        Ok(())
    }

    /// Writes what it still holds, and gives the output back, not flushed.
    pub fn finish(mut self) -> io::Result<W> {
        self.encoder.finish(&mut self.buffer)?;
        self.output.write_all(&self.buffer)?;
        Ok(self.output)
    }
}

/// Makes the bytes of a SequenceFile in the caller's buffer, where keys and values are written in place.
#[must_use = "a file is complete only once its encoder is finished"]
pub struct Encoder {
    /// Empty once it is written.
    header: Vec<u8>,
    compression: Compression,
    mark: Mark,
    bytes_since_sync: usize,
    /// A value that is about to be compressed, or a part of a block that has been.
    spare: Vec<u8>,
    block_records: usize,
    /// The lengths of the keys, the keys, the lengths of the values, and the values.
    block: [Vec<u8>; 4],
}

impl Encoder {
    pub fn new(header: &Header) -> Self {
        let (mark, compression, spare, block) = (random_bytes(), header.compression, Vec::new(), Default::default());
        Self { header: header.encode(&mark), compression, mark, bytes_since_sync: 0, spare, block_records: 0, block }
    }

    /// Adds the record whose parts `key` and `value` append to a buffer. After an error, the file is of no use.
    #[inline]
    pub fn append(
        &mut self,
        key: impl FnOnce(&mut Vec<u8>),
        value: impl FnOnce(&mut Vec<u8>),
        out: &mut Vec<u8>,
    ) -> io::Result<()> {
        out.append(&mut self.header);
        if let Compression::Block(codec) = self.compression {
            let [key_lengths, keys, value_lengths, values] = &mut self.block;
            put_vlong(key_lengths, appended(keys, key)? as i64);
            put_vlong(value_lengths, appended(values, value)? as i64);
            self.block_records += 1;
            let is_full = self.block.iter().map(Vec::len).sum::<usize>() >= BLOCK_BYTES;
            return if is_full { self.put_block(codec, out) } else { Ok(()) };
        }
        if self.bytes_since_sync >= SYNC_INTERVAL_BYTES {
            self.put_sync(out);
        }
        let start = out.len();
        out.extend([0; LENGTHS_BYTES]);
        let key_len = appended(out, key)?;
        if let Compression::Record(codec) = self.compression {
            self.spare.clear();
            appended(&mut self.spare, value)?;
            codec.compress(&self.spare, out)?;
        } else {
            appended(out, value)?;
        }
        let lengths = [out.len() - start - LENGTHS_BYTES, key_len].map(|len| (len as u32).to_be_bytes());
        out[start..][..LENGTHS_BYTES].copy_from_slice(lengths.as_flattened());
        self.bytes_since_sync += out.len() - start;
        Ok(())
    }

    /// Appends what it still holds.
    pub fn finish(mut self, out: &mut Vec<u8>) -> io::Result<()> {
        out.append(&mut self.header);
        match self.compression {
            Compression::Block(codec) if self.block_records > 0 => self.put_block(codec, out),
            _ => Ok(()),
        }
    }

    fn put_block(&mut self, codec: Codec, out: &mut Vec<u8>) -> io::Result<()> {
        self.put_sync(out);
        put_vlong(out, std::mem::take(&mut self.block_records) as i64);
        for part in &mut self.block {
            self.spare.clear();
            codec.compress(part, &mut self.spare)?;
            put_bytes(out, &self.spare);
            part.clear();
        }
        Ok(())
    }

    fn put_sync(&mut self, out: &mut Vec<u8>) {
        out.extend(SYNC_ESCAPE.to_be_bytes());
        out.extend(self.mark);
        self.bytes_since_sync = 0;
    }
}

/// The length of what `put` appends.
#[inline]
fn appended(out: &mut Vec<u8>, put: impl FnOnce(&mut Vec<u8>)) -> io::Result<usize> {
    let start = out.len();
    put(out);
    match out.len() - start {
        // Leaves room for the record's other part or a block's other records, and for growth in compression.
        len if len <= MAX_BYTES / 3 => Ok(len),
        _ => Err(io::Error::new(ErrorKind::InvalidInput, "a key or value of a SequenceFile has at most 680 MiB")),
    }
}

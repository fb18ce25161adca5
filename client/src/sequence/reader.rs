use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::ops::Range;

use super::{Compression, Header, MAX_BYTES, Mark, SYNC_ESCAPE, damaged, read_len};
use crate::binary::{read_array, read_exactly, read_u32};
use crate::codec::Codec;

/// Reads a SequenceFile, or one split of it.
pub struct Reader<R> {
    input: Counted<R>,
    header: Header,
    mark: Mark,
    /// Reading stops at the first sync that starts here or later.
    end: u64,
    has_ended: bool,
    /// The latest record, or part of a block, as it is stored.
    stored: Vec<u8>,
    /// In a file of compressed records, only the latest value is here.
    values: Column,
    keys: Column,
    left_in_block: usize,
}

/// The keys or the values of a block.
#[derive(Default)]
struct Column {
    lengths: io::Cursor<Vec<u8>>,
    bytes: Vec<u8>,
    taken: usize,
}

impl<R: BufRead> Reader<R> {
    /// Reads the header. `input` is at the start of the file.
    pub fn new(input: R) -> io::Result<Self> {
        let mut input = Counted { inner: input, position: 0, lent: 0 };
        let (header, mark) = Header::decode(&mut input)?;
        let (values, keys) = (Column::default(), Column::default());
        let (end, stored) = (u64::MAX, Vec::new());
        Ok(Self { input, header, mark, end, has_ended: false, stored, values, keys, left_in_block: 0 })
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    /// How far into the file it has read.
    pub fn position(&self) -> u64 {
        self.input.position
    }

    /// The next key and value.
    pub fn next_record(&mut self) -> io::Result<Option<(&[u8], &[u8])>> {
        self.input.inner.consume(std::mem::take(&mut self.input.lent));
        if let Compression::Block(codec) = self.header.compression {
            while self.left_in_block == 0 {
                if !self.next_block(codec)? {
                    return Ok(None);
                }
            }
            self.left_in_block -= 1;
            return Ok(Some((self.keys.take()?, self.values.take()?)));
        }
        let len = loop {
            match self.next_length()? {
                None => return Ok(None),
                Some(SYNC_ESCAPE) => {}
                Some(len) => break len as usize,
            }
        };
        let key_len = read_u32(&mut self.input)? as usize;
        if len > MAX_BYTES || key_len > len {
            return Err(damaged(&format!("a record of {len} bytes has a key of {key_len}")));
        }
        let (key, value) = self.input.lend(len, &mut self.stored)?.split_at(key_len);
        let Compression::Record(codec) = self.header.compression else { return Ok(Some((key, value))) };
        unpack(codec, value, &mut self.values.bytes)?;
        Ok(Some((key, &self.values.bytes)))
    }

    /// A record's length, or the escape once its mark is checked. `None` at the end of the file or the split.
    fn next_length(&mut self) -> io::Result<Option<u32>> {
        let start = self.position();
        if self.has_ended || self.input.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let len = read_u32(&mut self.input)?;
        if len == SYNC_ESCAPE {
            if read_array(&mut self.input)? != self.mark {
                return Err(damaged(&format!("the sync mark at offset {start} is not the header's")));
            }
            self.has_ended = start >= self.end;
        }
        Ok((!self.has_ended).then_some(len))
    }

    fn next_block(&mut self, codec: Codec) -> io::Result<bool> {
        match self.next_length()? {
            None => return Ok(false),
            Some(SYNC_ESCAPE) => {}
            Some(_) => return Err(damaged("a block does not start with a sync mark")),
        }
        let records = read_len(&mut self.input)?;
        for column in [&mut self.keys, &mut self.values] {
            column.lengths.set_position(0);
            column.taken = 0;
            for part in [column.lengths.get_mut(), &mut column.bytes] {
                let len = read_len(&mut self.input)?;
                read_exactly(&mut self.input, len, &mut self.stored)?;
                unpack(codec, &self.stored, part)?;
            }
        }
        self.left_in_block = records;
        Ok(true)
    }
}

impl<R: BufRead + Seek> Reader<R> {
    /// Reads the records that follow the syncs which start in `range`, and from offset 0 those before the first sync.
    /// However a file is cut into ranges, each record is in exactly one.
    pub fn split(input: R, range: Range<u64>) -> io::Result<Self> {
        let mut reader = Self { end: range.end, has_ended: range.is_empty(), ..Self::new(input)? };
        if range.start > 0 {
            reader.seek(range.start.max(reader.position()))?;
            match reader.find_sync()? {
                Some(offset) => reader.seek(offset)?,
                None => reader.has_ended = true,
            }
        }
        Ok(reader)
    }

    fn seek(&mut self, offset: u64) -> io::Result<()> {
        self.input.position = self.input.inner.seek(SeekFrom::Start(offset))?;
        Ok(())
    }

    /// Where the next sync starts, if that is before the end of the split.
    fn find_sync(&mut self) -> io::Result<Option<u64>> {
        const STEP_BYTES: u64 = 16 << 10;
        let sync = [&SYNC_ESCAPE.to_be_bytes()[..], &self.mark].concat();
        let (mut window, mut window_start) = (Vec::new(), self.position());
        while window_start < self.end && self.input.by_ref().take(STEP_BYTES).read_to_end(&mut window)? > 0 {
            if let Some(index) = memchr::memmem::find(&window, &sync) {
                return Ok(Some(window_start + index as u64));
            }
            // What is kept may be the start of a sync.
            window_start += window.drain(..window.len().saturating_sub(sync.len())).len() as u64;
        }
        Ok(None)
    }
}

fn unpack(codec: Codec, packed: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    out.clear();
    codec.decompress(packed, MAX_BYTES as u64, out)
}

impl Column {
    fn take(&mut self) -> io::Result<&[u8]> {
        let start = self.taken;
        self.taken += read_len(&mut self.lengths)?;
        self.bytes.get(start..self.taken).ok_or_else(|| damaged("a block is shorter than its records"))
    }
}

struct Counted<R> {
    inner: R,
    position: u64,
    /// What the latest record borrows from the buffer, to be consumed before the next.
    lent: usize,
}

impl<R: BufRead> Counted<R> {
    /// The next `len` bytes. Only those that cross the end of the buffer are copied.
    fn lend<'a>(&'a mut self, len: usize, spare: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
        if self.fill_buf()?.len() < len {
            return read_exactly(self, len, spare).map(|()| &spare[..]);
        }
        self.lent = len;
        self.position += len as u64;
        Ok(&self.fill_buf()?[..len])
    }
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.inner.read(out).inspect(|&count| self.position += count as u64)
    }
}

impl<R: BufRead> BufRead for Counted<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.inner.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.position += count as u64;
        self.inner.consume(count);
    }
}

//! Hadoop's TFile, unsorted: keys and values in blocks, with the indexes at the end.
//!
//! ```text
//! file     MAGIC, data blocks, meta blocks, meta index, its offset (8 bytes), VERSION, MAGIC
//! data     for each entry: key (length, bytes), then the value in chunks, whose lengths are negative but for the last
//! region   a block's offset, stored length and raw length
//! index    a count, then for each meta block: "data:NAME", its compression, its region
//! ```
//!
//! The meta block `BCFile.index` has the data's compression, a count and the regions. Numbers have an encoding of their
//! own, which is neither protobuf's nor `Writable`'s.

use std::io::{self, BufRead, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use tusk_protocol::net::malformed;

use crate::binary::{read_array, read_exactly};
use crate::codec::Codec;

const MAGIC: [u8; 16] = 0xd111d368_91b5d7b6_39df4140_92bae150_u128.to_be_bytes();
const VERSION: [u8; 4] = [0, 1, 0, 0];
const DATA_INDEX: &[u8] = b"data:BCFile.index";
const UNCOMPRESSED: &[u8] = b"none";
const MAX_KEY_BYTES: u64 = 64 << 10;
const CHUNK_BYTES: usize = 64 << 10;

/// Writes one data block, uncompressed.
pub struct Writer<W> {
    out: W,
    position: u64,
    entries: i64,
    first_key: Vec<u8>,
    last_key: Vec<u8>,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W) -> io::Result<Self> {
        let mut writer = Self { out, position: 0, entries: 0, first_key: Vec::new(), last_key: Vec::new() };
        writer.put(&MAGIC)?;
        Ok(writer)
    }

    pub fn append(&mut self, key: &[u8], fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        self.put(&sized(key))?;
        let mut value = BufWriter::with_capacity(CHUNK_BYTES, ChunkWriter(self));
        fill(&mut value)?;
        value.into_inner().map_err(io::IntoInnerError::into_error)?.0.put(&number(0))?;
        if self.entries == 0 {
            self.first_key = key.to_vec();
        }
        (self.last_key, self.entries) = (key.to_vec(), self.entries + 1);
        Ok(())
    }

    /// There must be an entry.
    pub fn finish(mut self) -> io::Result<()> {
        let (entries, data) = (number(self.entries), region(MAGIC.len() as u64..self.position));
        let no_comparator = sized(b"");
        let keys = [sized(&sized(&self.first_key)), sized(&[sized(&self.last_key), entries.clone()].concat())];
        let blocks = [
            (&b"data:TFile.meta"[..], [&VERSION[..], &entries, &no_comparator].concat()),
            (b"data:TFile.index", keys.concat()),
            (DATA_INDEX, [sized(UNCOMPRESSED), number(1), data].concat()),
        ];
        let mut index = number(blocks.len() as i64);
        for (name, block) in blocks {
            let start = self.position;
            self.put(&block)?;
            index.extend([sized(name), sized(UNCOMPRESSED), region(start..self.position)].concat());
        }
        self.put(&[&index[..], &self.position.to_be_bytes(), &VERSION, &MAGIC].concat())
    }

    fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.position += bytes.len() as u64;
        self.out.write_all(bytes)
    }
}

struct ChunkWriter<'a, W>(&'a mut Writer<W>);

impl<W: Write> Write for ChunkWriter<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !bytes.is_empty() {
            self.0.put(&number(-(bytes.len() as i64)))?;
            self.0.put(bytes)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Gives `each` every key with its value, which it need not read.
pub fn read<R: BufRead + Seek>(
    mut input: R,
    mut each: impl FnMut(&[u8], &mut dyn Read) -> io::Result<()>,
) -> io::Result<()> {
    let (compression, regions) = read_data_index(&mut input)?;
    for region in regions {
        let mut block = open(&mut input, &compression, region)?;
        while !block.fill_buf()?.is_empty() {
            let key = read_sized(&mut block)?;
            let mut value = ChunkReader { input: &mut block, left_bytes: 0, is_last: false };
            each(&key, &mut value)?;
            io::copy(&mut value, &mut io::sink())?;
        }
    }
    Ok(())
}

fn read_data_index(input: &mut (impl BufRead + Seek)) -> io::Result<(Vec<u8>, Vec<Range<u64>>)> {
    input.seek(SeekFrom::End(-((8 + VERSION.len() + MAGIC.len()) as i64)))?;
    let index_offset = u64::from_be_bytes(read_array(input)?);
    if (read_array(input)?, read_array(input)?) != (VERSION, MAGIC) {
        return Err(malformed("it is not a TFile, or not a whole one"));
    }
    input.seek(SeekFrom::Start(index_offset))?;
    for _ in 0..read_number(input)? {
        let (name, compression, region) = (read_sized(input)?, read_sized(input)?, read_region(input)?);
        if name == DATA_INDEX {
            let mut block = open(input, &compression, region)?;
            let compression = read_sized(&mut block)?;
            let regions = (0..read_number(&mut block)?).map(|_| read_region(&mut block));
            return Ok((compression, regions.collect::<io::Result<_>>()?));
        }
    }
    Err(malformed("the TFile has no index"))
}

fn open<'a>(
    input: &'a mut (impl BufRead + Seek),
    compression: &[u8],
    region: Range<u64>,
) -> io::Result<Box<dyn BufRead + 'a>> {
    input.seek(SeekFrom::Start(region.start))?;
    let stored = input.take(region.end - region.start);
    match compression {
        UNCOMPRESSED => Ok(Box::new(stored)),
        // In spite of the name.
        b"gz" => Ok(Box::new(Codec::Deflate.reader(stored)?)),
        other => Err(malformed(format!("tusk does not read {} in a TFile", other.escape_ascii()))),
    }
}

struct ChunkReader<R> {
    input: R,
    left_bytes: u64,
    is_last: bool,
}

impl<R: Read> Read for ChunkReader<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.left_bytes == 0 && !self.is_last {
            let len = read_number(&mut self.input)?;
            (self.left_bytes, self.is_last) = (len.unsigned_abs(), len >= 0);
        }
        let len = self.left_bytes.min(out.len() as u64) as usize;
        self.input.read_exact(&mut out[..len])?;
        self.left_bytes -= len as u64;
        Ok(len)
    }
}

fn region(Range { start, end }: Range<u64>) -> Vec<u8> {
    [start, end - start, end - start].map(|value| number(value as i64)).concat()
}

fn read_region(input: &mut impl Read) -> io::Result<Range<u64>> {
    let mut next = || u64::try_from(read_number(input)?).map_err(malformed);
    let (offset, stored_len, _raw_len) = (next()?, next()?, next()?);
    Ok(offset..offset + stored_len)
}

fn sized(bytes: &[u8]) -> Vec<u8> {
    [&number(bytes.len() as i64), bytes].concat()
}

fn read_sized(input: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let (len, mut bytes) = (read_number(input)? as u64, Vec::new());
    if len > MAX_KEY_BYTES {
        return Err(malformed("the TFile has a key that is too long"));
    }
    read_exactly(input, len as usize, &mut bytes).map(|()| bytes)
}

/// In the shortest form or the longest. Readers take any.
fn number(value: i64) -> Vec<u8> {
    if (-32..128).contains(&value) { vec![value as u8] } else { [&[-121i8 as u8][..], &value.to_be_bytes()].concat() }
}

/// The first byte says how many follow, and in the short forms holds the highest bits too.
fn read_number(input: &mut impl Read) -> io::Result<i64> {
    let next = |input: &mut dyn Read| read_array(&mut &mut *input).map(|[byte]| byte);
    let (high, count) = match i64::from(next(input)? as i8) {
        first @ -32.. => (first, 0),
        first @ -72.. => (first + 52, 1),
        first @ -104.. => (first + 88, 2),
        first @ -120.. => (first + 112, 3),
        first @ -125.. => (i64::from(next(input)? as i8), first + 128),
        _ => return Err(malformed("the TFile has a bad number")),
    };
    (0..count).try_fold(high, |value, _| Ok(value << 8 | i64::from(next(input)?)))
}

#[test]
fn numbers_are_read_in_each_of_hadoops_forms() {
    let cases: [(&[u8], i64); 6] = [
        (&[0xe0], -32),
        (&[0xcc, 0x80], 128),
        (&[0xcb, 0x00], -256),
        (&[0xa9, 0, 0], 1 << 16),
        (&[0x91, 0, 0, 0], 1 << 24),
        (&[0x83, 0xc0, 0, 0, 0], -1 << 30),
    ];
    for (bytes, value) in cases {
        assert_eq!([bytes, &number(value)].map(|mut bytes| read_number(&mut bytes).unwrap()), [value; 2]);
    }
}

//! Reading a bzip2 file from the middle.
//!
//! ```text
//! stream:  "BZh", a digit, blocks, the end mark, u32 checksum of the blocks' checksums, bits to fill the byte
//! block:   the block mark, u32 checksum, data
//! ```
//!
//! Marks have 48 bits and start at any bit. Each block is cut out, wrapped as a stream of its own, and decoded. Data can
//! look like a mark by chance, about once in 16 TB, so what fails to decode is tried again up to a later mark.

use std::cell::Cell;
use std::io::{self, BufRead, Read};
use std::ops::Range;
use std::rc::Rc;

use tusk_protocol::net::malformed;

const BLOCK_MARK: u64 = 0x3141_5926_5359;
const END_MARK: u64 = 0x1772_4538_5090;
const MARK_BITS: u64 = 48;
const CHECKSUM_BITS: u64 = 32;
/// It names the greatest size of block.
const HEADER: &[u8; 4] = b"BZh9";
/// A block holds 900 kB, and grows only a little if they are random.
const MAX_BLOCK_BYTES: usize = 4 << 20;
const MAX_FALSE_MARKS: usize = 2;

/// The text of the blocks that start in a range of a file, followed by that of all later ones.
pub struct Bzip2Blocks<R> {
    input: R,
    /// The file's bytes from `window_start` on. Positions are in bits from the start of the file.
    window: Vec<u8>,
    window_start: u64,
    range: Range<u64>,
    /// Where the next mark starts, once one is known.
    next: Option<u64>,
    text: io::Cursor<Vec<u8>>,
    decoded_bytes: u64,
    own_bytes: Rc<Cell<u64>>,
}

impl<R: BufRead> Bzip2Blocks<R> {
    /// `input` is at the start of `range`.
    pub fn new(input: R, range: Range<u64>) -> Self {
        let range = range.start * 8..range.end.saturating_mul(8);
        let (window, text, own_bytes) = (Vec::new(), io::Cursor::default(), Rc::new(Cell::new(u64::MAX)));
        Self { input, window, window_start: range.start, range, next: None, text, decoded_bytes: 0, own_bytes }
    }

    /// How much of the text comes from the range's own blocks. It is `u64::MAX` until the reader has looked past them.
    pub fn own_bytes(&self) -> Rc<Cell<u64>> {
        self.own_bytes.clone()
    }

    /// Decodes the next block, if there is one.
    fn advance(&mut self) -> io::Result<()> {
        let mut start = match self.next {
            Some(next) => next,
            None if self.range.start == 0 => self.first_mark_of_stream(0)?,
            None => return self.find_first_block(),
        };
        while self.bits(start, MARK_BITS)? == Some(END_MARK) {
            let end = (start + MARK_BITS + CHECKSUM_BITS).next_multiple_of(8);
            if self.has(end)? && !self.has(end + 1)? {
                self.next = Some(start);
                return Ok(());
            }
            start = self.first_mark_of_stream(end)?;
        }
        match self.bits(start, MARK_BITS)? == Some(BLOCK_MARK) && self.decode(start)? {
            true => Ok(()),
            false => Err(damaged(start)),
        }
    }

    /// Passes over what only looks like a block. If it was a damaged one, the reader of the range before it finds out,
    /// since it reads on to finish its last record.
    fn find_first_block(&mut self) -> io::Result<()> {
        let mut from = self.range.start;
        while let Some(start) = self.find_mark(from)?.filter(|&start| start < self.range.end) {
            if self.bits(start, MARK_BITS)? == Some(BLOCK_MARK) && self.decode(start)? {
                return Ok(());
            }
            from = start + 1;
        }
        self.own_bytes.set(0);
        Ok(())
    }

    fn first_mark_of_stream(&mut self, start: u64) -> io::Result<u64> {
        match self.bits(start, 32)?.map(|header| (header as u32).to_be_bytes()) {
            Some([b'B', b'Z', b'h', b'1'..=b'9']) => Ok(start + 32),
            _ => Err(damaged(start)),
        }
    }

    /// False if no whole block starts at `start`.
    fn decode(&mut self, start: u64) -> io::Result<bool> {
        self.window.drain(..((start - self.window_start) / 8) as usize);
        self.window_start = start / 8 * 8;
        let mut end = start + MARK_BITS + CHECKSUM_BITS - 1;
        for _ in 0..=MAX_FALSE_MARKS {
            let Some(mark) = self.find_mark(end + 1)? else { break };
            end = mark;
            let (stream, mut text) = (self.wrap(start..end), std::mem::take(self.text.get_mut()));
            text.clear();
            if bzip2::bufread::BzDecoder::new(&stream[..]).read_to_end(&mut text).is_ok() {
                if start >= self.range.end {
                    self.own_bytes.set(self.own_bytes.get().min(self.decoded_bytes));
                }
                self.decoded_bytes += text.len() as u64;
                (self.next, self.text) = (Some(end), io::Cursor::new(text));
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A stream of just this block, whose checksum is then the stream's too.
    fn wrap(&self, block: Range<u64>) -> Vec<u8> {
        let (whole_bytes, last_bits) = ((block.end - block.start) / 8, (block.end - block.start) % 8);
        let mut stream = HEADER.to_vec();
        let shifted =
            self.window.windows(2).map(|two| (u16::from_be_bytes([two[0], two[1]]) << (block.start % 8) >> 8) as u8);
        stream.extend(shifted.take(whole_bytes as usize));
        let tail = u128::from(self.peek(block.end - last_bits, last_bits)) << (MARK_BITS + CHECKSUM_BITS)
            | u128::from(END_MARK) << CHECKSUM_BITS
            | u128::from(self.peek(block.start + MARK_BITS, CHECKSUM_BITS));
        stream.extend(&(tail << (128 - last_bits - MARK_BITS - CHECKSUM_BITS)).to_be_bytes()[..11]);
        stream
    }

    /// The first mark of either kind at or after `from`, unless the file ends first or a block could not be so long.
    fn find_mark(&mut self, from: u64) -> io::Result<Option<u64>> {
        let (first_byte, mut recent) = (((from - self.window_start) / 8) as usize, 0u64);
        for index in first_byte..first_byte + MAX_BLOCK_BYTES {
            let end = self.window_start + 8 * (index as u64 + 1);
            if index >= self.window.len() && !self.has(end)? {
                break;
            }
            recent = recent << 8 | u64::from(self.window[index]);
            let is_mark = |shift: &u64| matches!(recent >> shift & ((1 << MARK_BITS) - 1), BLOCK_MARK | END_MARK);
            let mut starts = (0..8).rev().filter(is_mark).filter_map(|shift| end.checked_sub(shift + MARK_BITS));
            if let Some(start) = starts.find(|&start| start >= from) {
                return Ok(Some(start));
            }
        }
        Ok(None)
    }

    fn bits(&mut self, start: u64, count: u64) -> io::Result<Option<u64>> {
        Ok(self.has(start + count)?.then(|| self.peek(start, count)))
    }

    /// Up to 56 bits that are in the window.
    fn peek(&self, start: u64, count: u64) -> u64 {
        let (start, end) = (start - self.window_start, start - self.window_start + count);
        let bytes = &self.window[(start / 8) as usize..end.div_ceil(8) as usize];
        let all = bytes.iter().fold(0, |all, &byte| all << 8 | u64::from(byte));
        all >> (end.next_multiple_of(8) - end) & ((1 << count) - 1)
    }

    /// Extends the window to `end`, if the file is that long.
    fn has(&mut self, end: u64) -> io::Result<bool> {
        while self.window_start + 8 * (self.window.len() as u64) < end {
            if self.input.by_ref().take(64 << 10).read_to_end(&mut self.window)? == 0 {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl<R: BufRead> BufRead for Bzip2Blocks<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        // A range in which no block starts has no text at all.
        let is_empty = self.next.is_none() && self.own_bytes.get() == 0;
        if self.text.fill_buf()?.is_empty() && !is_empty {
            self.advance()?;
        }
        self.text.fill_buf()
    }

    fn consume(&mut self, len: usize) {
        self.text.consume(len);
    }
}

impl<R: BufRead> Read for Bzip2Blocks<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(out)?;
        self.consume(len);
        Ok(len)
    }
}

fn damaged(bit: u64) -> io::Error {
    malformed(format!("the bzip2 data is damaged or cut short after byte {}", bit / 8))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn packed(text: &[u8]) -> Vec<u8> {
        let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
        encoder.write_all(text).unwrap();
        encoder.finish().unwrap()
    }

    /// The own text of each range.
    fn texts(file: &[u8], range_bytes: usize) -> io::Result<Vec<Vec<u8>>> {
        let own_text = |start: usize| {
            let mut blocks = Bzip2Blocks::new(&file[start..], start as u64..(start + range_bytes) as u64);
            let (own_bytes, mut text) = (blocks.own_bytes(), Vec::new());
            while !blocks.fill_buf()?.is_empty() && (text.len() as u64) < own_bytes.get() {
                blocks.read_until(b'\n', &mut text)?;
            }
            text.truncate(own_bytes.get() as usize);
            Ok(text)
        };
        (0..file.len()).step_by(range_bytes).map(own_text).collect()
    }

    #[test]
    fn each_block_belongs_to_one_range_though_it_starts_at_any_bit() {
        let numbers: String = (1..=200_000).map(|number| format!("{number}\n")).collect();
        let texts = texts(&packed(numbers.as_bytes()), 9_000).unwrap();
        assert!(texts.concat() == numbers.as_bytes());
        assert_eq!(texts.iter().filter(|text| !text.is_empty()).count(), 13);
        assert!(texts.iter().any(Vec::is_empty));
    }

    /// A block's header lists the byte values that it has, as maps of 16 bits. These spell a mark there.
    #[test]
    fn data_that_looks_like_a_mark_changes_nothing() {
        let text: Vec<u8> = (0..48).filter(|bit| BLOCK_MARK >> (47 - bit) & 1 == 1).collect();
        let file = [packed(&text), packed(b"next")].concat();
        let mut blocks = Bzip2Blocks::new(&file[..], 0..u64::MAX);
        assert_eq!(blocks.find_mark(33).unwrap(), Some(153));
        for range_bytes in 1..file.len() {
            assert_eq!(texts(&file, range_bytes).unwrap().concat(), [&text[..], b"next"].concat());
        }
    }

    #[test]
    fn damage_anywhere_is_an_error_or_harmless_and_so_is_a_cut() {
        let streams = [packed(b"one\n"), packed(b""), packed(b"two\n"), packed(b"three\n")];
        let file = streams.concat();
        for at in 0..file.len() {
            let mut flipped = file.clone();
            flipped[at] ^= 0x10;
            assert!(texts(&flipped, 25).ok().is_none_or(|texts| texts.concat() == b"one\ntwo\nthree\n"), "byte {at}");
            let is_whole = (0..4).any(|count| streams[..count].concat().len() == at);
            assert_eq!(texts(&file[..at], 25).is_ok(), is_whole, "cut at {at}");
        }
    }
}

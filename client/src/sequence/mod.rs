//! SequenceFiles, Hadoop's files of binary keys and values.
//!
//! Keys and values are handed over as Java's `Writable`s wrote them, so a `Text` starts with its length.
//!
//! ```
//! use tusk_client::codec::Codec;
//! use tusk_client::sequence::{Compression, Header, Reader, Writer};
//!
//! let int = "org.apache.hadoop.io.IntWritable";
//! let mut file = Writer::new(Vec::new(), &Header::new(int, int, Compression::Block(Codec::Zstd)));
//! file.append(&3i32.to_be_bytes(), &9i32.to_be_bytes())?;
//! let bytes = file.finish()?;
//!
//! let mut records = Reader::new(&bytes[..])?;
//! assert_eq!(records.next_record()?, Some((&[0, 0, 0, 3][..], &[0, 0, 0, 9][..])));
//! assert_eq!(records.next_record()?, None);
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! The format, with big-endian numbers and `vint`s as in [`tusk_protocol::writable`]:
//!
//! ```text
//! header:  "SEQ" 6, key class, value class, is compressed, is in blocks, [codec class], u32 count, metadata, mark
//! sync:    u32 -1, then the header's mark of 16 random bytes, by which a reader finds its place
//! record:  [sync], u32 length of key and value, u32 length of key, key, value (compressed, if records are)
//! block:   sync, vint records, then compressed, each after its vint length: key lengths, keys, value lengths, values
//! ```

mod reader;
mod text;
mod writer;

use std::io::{self, BufRead};

pub use reader::Reader;
pub use text::{TextReader, float_text, put_bytes_text};
use tusk_protocol::net::malformed;
use tusk_protocol::writable::{put_bytes, read_vlong};
pub use writer::{Encoder, Writer};

use crate::binary::{read_array, read_exactly, read_u32};
use crate::codec::Codec;

/// What every SequenceFile starts with.
pub const MAGIC: &[u8; 3] = b"SEQ";
const VERSION: u8 = 6;
/// Stands where a record's length would, before a mark.
const SYNC_ESCAPE: u32 = u32::MAX;
/// Java's limit on a record, and on each part of a block.
const MAX_BYTES: usize = i32::MAX as usize;

type Mark = [u8; 16];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// Such as `org.apache.hadoop.io.Text`.
    pub key_class: String,
    pub value_class: String,
    pub compression: Compression,
    pub metadata: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    None,
    /// Each value by itself.
    Record(Codec),
    /// Many keys and values together, which is smaller and faster.
    Block(Codec),
}

impl Header {
    pub fn new(key_class: &str, value_class: &str, compression: Compression) -> Self {
        Self { key_class: key_class.into(), value_class: value_class.into(), compression, metadata: Vec::new() }
    }

    fn encode(&self, mark: &Mark) -> Vec<u8> {
        let mut out = [&MAGIC[..], &[VERSION]].concat();
        put_bytes(&mut out, self.key_class.as_bytes());
        put_bytes(&mut out, self.value_class.as_bytes());
        match self.compression {
            Compression::None => out.extend([0, 0]),
            Compression::Record(codec) | Compression::Block(codec) => {
                out.extend([1, u8::from(self.compression == Compression::Block(codec))]);
                put_bytes(&mut out, codec.class_name().as_bytes());
            }
        }
        out.extend((self.metadata.len() as u32).to_be_bytes());
        for text in self.metadata.iter().flat_map(|(name, value)| [name, value]) {
            put_bytes(&mut out, text.as_bytes());
        }
        out.extend(mark);
        out
    }

    fn decode(input: &mut impl BufRead) -> io::Result<(Self, Mark)> {
        let [magic @ .., version] = read_array::<4>(input)?;
        if magic != *MAGIC {
            return Err(malformed("it is not a SequenceFile"));
        }
        if version != VERSION {
            return Err(malformed(format!("it is a SequenceFile of version {version}, and only {VERSION} is known")));
        }
        let (key_class, value_class) = (read_text(input)?, read_text(input)?);
        let compression = match read_array(input)? {
            [0, _] => Compression::None,
            [_, 0] => Compression::Record(read_text(input)?.parse().map_err(malformed)?),
            [_, _] => Compression::Block(read_text(input)?.parse().map_err(malformed)?),
        };
        let pairs = (0..read_u32(input)?).map(|_| Ok((read_text(input)?, read_text(input)?)));
        let metadata = pairs.collect::<io::Result<_>>()?;
        Ok((Self { key_class, value_class, compression, metadata }, read_array(input)?))
    }
}

fn read_len(input: &mut impl BufRead) -> io::Result<usize> {
    let len = read_vlong(input)?;
    usize::try_from(len).ok().filter(|&len| len <= MAX_BYTES).ok_or_else(|| damaged(&format!("a length is {len}")))
}

fn read_text(input: &mut impl BufRead) -> io::Result<String> {
    let (len, mut bytes) = (read_len(input)?, Vec::new());
    read_exactly(input, len, &mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn damaged(problem: &str) -> io::Error {
    malformed(format!("the SequenceFile is damaged: {problem}"))
}

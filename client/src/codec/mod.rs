//! Hadoop's compressed formats.
//!
//! ```
//! use std::io::{Read, Write};
//!
//! use tusk_client::codec::Codec;
//!
//! let codec = Codec::of_file("part-00000.snappy").unwrap();
//! let mut file = codec.writer(Vec::new())?;
//! file.write_all(b"hello")?;
//! let packed = file.finish()?;
//!
//! let mut text = String::new();
//! codec.reader(&packed[..])?.read_to_string(&mut text)?;
//! assert_eq!(text, "hello");
//! # Ok::<(), std::io::Error>(())
//! ```

mod bzip2_blocks;
mod framed;
mod zlib;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::str::FromStr;

use bzip2::write::BzEncoder;
pub use bzip2_blocks::Bzip2Blocks;
use flate2::write::{GzEncoder, ZlibEncoder};
use framed::{FramedReader, FramedWriter, Packer};

const BUFFER_BYTES: usize = 128 << 10;
const PACKAGE: &str = "org.apache.hadoop.io.compress.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Codec {
    /// Hadoop's default. It is the zlib format.
    Deflate,
    Gzip,
    Bzip2,
    Snappy,
    Lz4,
    Zstd,
}

impl Codec {
    pub const ALL: [Self; 6] = [Self::Deflate, Self::Gzip, Self::Bzip2, Self::Snappy, Self::Lz4, Self::Zstd];

    /// As in Hadoop, a file's name says how it is compressed.
    pub fn of_file(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|codec| name.ends_with(codec.suffix()))
    }

    /// With its dot.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Deflate => ".deflate",
            Self::Gzip => ".gz",
            Self::Bzip2 => ".bz2",
            Self::Snappy => ".snappy",
            Self::Lz4 => ".lz4",
            Self::Zstd => ".zst",
        }
    }

    /// The name of its Java class, which is what settings and SequenceFiles call it.
    pub fn class_name(self) -> String {
        let stem = match self {
            Self::Deflate => "Default",
            Self::Gzip => "Gzip",
            Self::Bzip2 => "BZip2",
            Self::Snappy => "Snappy",
            Self::Lz4 => "Lz4",
            Self::Zstd => "ZStandard",
        };
        format!("{PACKAGE}{stem}Codec")
    }

    /// Reads streams that follow one another as one. No input at all is empty, but a stream that is cut short fails.
    pub fn reader<'a>(self, input: impl BufRead + 'a) -> io::Result<impl BufRead + 'a> {
        Ok(BufReader::with_capacity(BUFFER_BYTES, self.decoder(input)?))
    }

    fn decoder<'a>(self, mut input: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
        Ok(match self {
            _ if input.fill_buf()?.is_empty() => Box::new(io::empty()),
            Self::Deflate => Box::new(zlib::Streams::new(input)),
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
            Self::Snappy => Box::new(FramedReader::new(Packer::Snappy, input)),
            Self::Lz4 => Box::new(FramedReader::new(Packer::Lz4, input)),
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(input)?),
        })
    }

    /// Compresses at Hadoop's default level. Put a buffer in front of it for small writes.
    pub fn writer<W: Write>(self, output: W) -> io::Result<Encoder<W>> {
        Ok(Encoder(match self {
            Self::Deflate => Stream::Deflate(ZlibEncoder::new(output, flate2::Compression::default())),
            Self::Gzip => Stream::Gzip(GzEncoder::new(output, flate2::Compression::default())),
            Self::Bzip2 => Stream::Bzip2(BzEncoder::new(output, bzip2::Compression::best())),
            Self::Snappy => Stream::Framed(FramedWriter::new(Packer::Snappy, output)),
            Self::Lz4 => Stream::Framed(FramedWriter::new(Packer::Lz4, output)),
            Self::Zstd => Stream::Zstd(zstd::Encoder::new(output, zstd::DEFAULT_COMPRESSION_LEVEL)?),
        }))
    }

    /// Appends `data` to `out`, as one whole stream.
    pub fn compress(self, data: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        if self == Self::Deflate {
            return zlib::compress(data, out);
        }
        let mut stream = self.writer(out)?;
        stream.write_all(data)?;
        stream.finish().map(drop)
    }

    /// Appends what `packed` holds to `out`, and fails if that is over `limit_bytes`.
    pub fn decompress(self, packed: &[u8], limit_bytes: u64, out: &mut Vec<u8>) -> io::Result<()> {
        if self.decoder(packed)?.take(limit_bytes.saturating_add(1)).read_to_end(out)? as u64 > limit_bytes {
            return Err(tusk_protocol::net::malformed(format!("compressed data holds over {limit_bytes} bytes")));
        }
        Ok(())
    }
}

/// Takes a Java class, with or without its package, or a short name such as `gzip`.
impl FromStr for Codec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        <Self as tusk_config::Value>::parse(text).map_err(|known| format!("the codec {text} is not {known}"))
    }
}

impl tusk_config::Value for Codec {
    fn parse(text: &str) -> Result<Self, String> {
        let name = text.strip_prefix(PACKAGE).unwrap_or(text).to_ascii_lowercase();
        Ok(match name.strip_suffix("codec").unwrap_or(&name) {
            "default" | "deflate" => Self::Deflate,
            "gzip" => Self::Gzip,
            "bzip2" => Self::Bzip2,
            "snappy" => Self::Snappy,
            "lz4" => Self::Lz4,
            "zstandard" | "zstd" => Self::Zstd,
            _ => return Err("one of deflate, gzip, bzip2, snappy, lz4 and zstd, or Hadoop's class for it".into()),
        })
    }
}

/// A stream that is being compressed.
#[must_use = "a stream is complete only once it is finished"]
pub struct Encoder<W: Write>(Stream<W>);

enum Stream<W: Write> {
    Deflate(ZlibEncoder<W>),
    Gzip(GzEncoder<W>),
    Bzip2(BzEncoder<W>),
    Framed(FramedWriter<W>),
    Zstd(zstd::Encoder<'static, W>),
}

impl<W: Write> Encoder<W> {
    /// Writes the end of the stream, and gives the output back, not flushed.
    pub fn finish(self) -> io::Result<W> {
        match self.0 {
            Stream::Deflate(stream) => stream.finish(),
            Stream::Gzip(stream) => stream.finish(),
            Stream::Bzip2(stream) => stream.finish(),
            Stream::Framed(stream) => stream.finish(),
            Stream::Zstd(stream) => stream.finish(),
        }
    }

    fn stream(&mut self) -> &mut dyn Write {
        match &mut self.0 {
            Stream::Deflate(stream) => stream,
            Stream::Gzip(stream) => stream,
            Stream::Bzip2(stream) => stream,
            Stream::Framed(stream) => stream,
            Stream::Zstd(stream) => stream,
        }
    }
}

impl<W: Write> Write for Encoder<W> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.stream().write(data)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream().flush()
    }
}

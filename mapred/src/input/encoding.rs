//! Compressed and UTF-16 files, which can only be read from their start.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytes;
use tusk_client::codec::Codec;

const BUFFER_BYTES: usize = 128 << 10;
const UTF16_MARKS: [&[u8]; 2] = [b"\xff\xfe", b"\xfe\xff"];

/// Compressed files for which there is no [`Codec`].
const UNREADABLE: [&str; 4] = [".lzo", ".lzo_deflate", ".xz", ".zip"];

/// The starts of files that are not text, whatever their names say.
const SIGNATURES: [(&[u8], &str); 7] = [
    (b"\x1f\x8b\x08", "gzip data, but its name does not end in .gz"),
    (b"\x28\xb5\x2f\xfd", "zstd data, but its name does not end in .zst"),
    (b"\xfd7zXZ\0", "xz data"),
    (b"PK\x03\x04", "a zip archive"),
    (b"SEQ\x06", "a SequenceFile"),
    (b"\xff\xfe\0\0", "UTF-32"),
    (b"\0\0\xfe\xff", "UTF-32"),
];

/// How much of a file's start tells its encoding.
pub const SIGNATURE_BYTES: u64 = 6;

pub fn check_name(name: &str) -> io::Result<()> {
    match UNREADABLE.iter().find(|suffix| name.ends_with(*suffix)) {
        Some(suffix) => Err(unreadable(format!("{suffix} files are not supported"))),
        None => Ok(()),
    }
}

/// As in Hadoop, the name says whether a file is compressed.
pub fn is_compressed(name: &str) -> bool {
    Codec::of_file(name).is_some()
}

/// The text of a file, in UTF-8 if the file is in UTF-16, and else as it is.
pub struct Decoded<'a> {
    pub text: Box<dyn BufRead + 'a>,
    pub is_utf16: bool,
}

/// Decodes the file that `input` is at the start of.
pub fn decode<'a>(name: &str, input: impl BufRead + 'a) -> io::Result<Decoded<'a>> {
    let mut text: Box<dyn BufRead> = match Codec::of_file(name) {
        Some(codec) => Box::new(codec.reader(input)?),
        None => Box::new(input),
    };
    let mut start = Vec::new();
    text.by_ref().take(SIGNATURE_BYTES).read_to_end(&mut start)?;
    if let Some((_, what)) = SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature)) {
        return Err(unreadable(format!("it is {what}")));
    }
    let is_utf16 = UTF16_MARKS.iter().any(|mark| start.starts_with(mark));
    let text = Cursor::new(start).chain(text);
    Ok(Decoded {
        text: if is_utf16 {
            Box::new(BufReader::with_capacity(BUFFER_BYTES, DecodeReaderBytes::new(text)))
        } else {
            Box::new(text)
        },
        is_utf16,
    })
}

fn unreadable(cause: String) -> io::Error {
    let hint = "hint: text input is UTF-8 or UTF-16, plain or in a .gz, .bz2, .deflate, .lz4, .snappy or .zst file";
    io::Error::new(io::ErrorKind::Unsupported, format!("{cause}\n{hint}"))
}

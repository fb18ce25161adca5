//! The records of a SequenceFile, as Java's `toString` shows them.

use std::fmt::{Display, LowerExp};
use std::io::{self, BufRead, Write};

use tusk_protocol::net::malformed;
use tusk_protocol::writable::{read_vlong, take_bytes};

use super::Reader;

/// Appends the text, or gives `None` for bytes that are not of its class.
type Show = fn(&[u8], &mut Vec<u8>) -> Option<()>;

/// Reads a SequenceFile of Hadoop's plain types as text.
pub struct TextReader<R> {
    records: Reader<R>,
    key: (Show, Vec<u8>),
    value: (Show, Vec<u8>),
}

impl<R: BufRead> TextReader<R> {
    pub fn new(records: Reader<R>) -> io::Result<Self> {
        let (key, value) = (show(&records.header().key_class)?, show(&records.header().value_class)?);
        Ok(Self { records, key: (key, Vec::new()), value: (value, Vec::new()) })
    }

    /// How far into the file it has read.
    pub fn position(&self) -> u64 {
        self.records.position()
    }

    /// The next key and value.
    pub fn next_record(&mut self) -> io::Result<Option<(&[u8], &[u8])>> {
        let Some((key, value)) = self.records.next_record()? else { return Ok(None) };
        for ((show, text), stored) in [(&mut self.key, key), (&mut self.value, value)] {
            text.clear();
            show(stored, text).ok_or_else(|| malformed("a record is not of the classes that its file names"))?;
        }
        Ok(Some((&self.key.1, &self.value.1)))
    }
}

fn show(class: &str) -> io::Result<Show> {
    Ok(match class.strip_prefix("org.apache.hadoop.io.").unwrap_or_default() {
        "Text" => |mut bytes, out| take_bytes(&mut bytes).ok().map(|text| out.extend(text)),
        "NullWritable" => |_, out| put("(null)", out),
        "BooleanWritable" => |bytes, out| put(*bytes.first()? != 0, out),
        "ByteWritable" => |bytes, out| put(i8::from_be_bytes(bytes.try_into().ok()?), out),
        "ShortWritable" => |bytes, out| put(i16::from_be_bytes(bytes.try_into().ok()?), out),
        "IntWritable" => |bytes, out| put(i32::from_be_bytes(bytes.try_into().ok()?), out),
        "LongWritable" => |bytes, out| put(i64::from_be_bytes(bytes.try_into().ok()?), out),
        "VIntWritable" | "VLongWritable" => |mut bytes, out| put(read_vlong(&mut bytes).ok()?, out),
        "FloatWritable" => |bytes, out| put(float_text(f32::from_be_bytes(bytes.try_into().ok()?)), out),
        "DoubleWritable" => |bytes, out| put(float_text(f64::from_be_bytes(bytes.try_into().ok()?)), out),
        "BytesWritable" => |bytes, out| bytes.get(4..).map(|bytes| put_bytes_text(bytes, out)),
        "MD5Hash" => |bytes, out| put(tusk_protocol::hex(bytes), out),
        _ => return Err(malformed(format!("its records are of {class}, which only its Java code can print"))),
    })
}

fn put(value: impl Display, out: &mut Vec<u8>) -> Option<()> {
    write!(out, "{value}").ok()
}

/// Appends bytes as Java shows them: `00 7f ff`.
pub fn put_bytes_text(bytes: &[u8], out: &mut Vec<u8>) {
    let digit = |half: u8| b"0123456789abcdef"[usize::from(half)];
    out.extend(bytes.iter().flat_map(|byte| [b' ', digit(byte >> 4), digit(byte & 15)]).skip(1));
}

/// A number as Java shows it: `1.0`, `0.001`, `1.0E-4`, `1.2345E7`.
pub fn float_text(number: impl Copy + Display + LowerExp + Into<f64>) -> String {
    let with_point = |digits: &str| if digits.contains('.') { digits.to_owned() } else { format!("{digits}.0") };
    match (number.into().abs(), format!("{number:e}").split_once('e')) {
        (_, None) => number.to_string().replace("inf", "Infinity"),
        (0.0 | 1e-3..1e7, _) => with_point(&number.to_string()),
        (_, Some((digits, exponent))) => format!("{}E{exponent}", with_point(digits)),
    }
}

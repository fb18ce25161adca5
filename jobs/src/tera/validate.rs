//! `teravalidate IN OUT`: the sum of all rows' checksums, and a line for each row that is out of order.

use tusk_mapred::{
    Bytes, Config, Datum, Emitter, Error, FixedLength, Job, Mapper, Program, Reducer, Result, Split, Text, TextOutput,
    Values, read,
};

use super::{KEY_BYTES, ROWS};

pub fn drive(program: &Program, mut config: Config, operands: &[&str]) -> Result<()> {
    let &[input, output] = operands else {
        return Err(Error::Usage("teravalidate needs an input and an output folder".to_owned()));
    };
    config.set(&crate::options::REDUCES, 1);
    program.submit("teravalidate", config, &[input], output).map(drop)
}

pub fn job(_: Config) -> impl Job {
    read(ROWS).mapper(CheckSplit::default()).reducer(CheckBorders::default()).write(TextOutput)
}

/// What the value is: `checksum`, `error`, or else a row's key, under its file's path. Then the row's place there.
type Label = (Text, u64);

#[derive(Clone, Default)]
struct CheckSplit {
    path: String,
    start: u64,
    last: Option<[u8; KEY_BYTES]>,
    checksum: u64,
}

impl Mapper<FixedLength> for CheckSplit {
    type Key = Label;
    type Value = Text;

    fn set_up(&mut self, split: &Split, _: &mut Emitter<Label, Text>) -> Result<()> {
        (self.path, self.start) = (split.file.path().to_owned(), split.start);
        Ok(())
    }

    fn map(&mut self, row: &[u8], out: &mut Emitter<Label, Text>) -> Result<()> {
        let key = *row.first_chunk().expect("a row starts with its key");
        self.checksum += u64::from(crc32fast::hash(row));
        match self.last.replace(key) {
            None => out.emit((self.path.as_bytes(), 2 * self.start), &key),
            Some(last) if key < last => out.emit((b"error", 0), &misorder(self.path.as_bytes(), &last, &key)),
            Some(_) => Ok(()),
        }
    }

    fn finish(&mut self, out: &mut Emitter<Label, Text>) -> Result<()> {
        let Some(last) = &self.last else { return Ok(()) };
        out.emit((self.path.as_bytes(), 2 * self.start + 1), last)?;
        out.emit((b"checksum", 0), &self.checksum.to_be_bytes())
    }
}

/// Meets the first and the last key of each split, in the order of the files.
#[derive(Clone, Default)]
struct CheckBorders {
    last: Vec<u8>,
}

impl Reducer<Label, Text> for CheckBorders {
    type Key = Text;
    type Value = Text;

    fn reduce(
        &mut self,
        (label, _): (&[u8], u64),
        values: &mut Values<Label, Text>,
        out: &mut Emitter<Text, Text>,
    ) -> Result<()> {
        let mut checksum = 0;
        while let Some(mut value) = values.next_value()? {
            match label {
                b"checksum" => checksum += u64::load(&mut value).map_or(0, u128::from),
                b"error" => out.emit(label, value)?,
                path => {
                    if value < &self.last[..] {
                        out.emit(b"error", &misorder(path, &self.last, value))?;
                    }
                    value.clone_into(&mut self.last);
                }
            }
        }
        if label == b"checksum" { out.emit(label, format!("{checksum:x}").as_bytes()) } else { Ok(()) }
    }
}

fn misorder(path: &[u8], before: &[u8], after: &[u8]) -> Vec<u8> {
    let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or(path);
    let mut message = [b"misorder in ", name, b" between "].concat();
    Bytes::write_text(before, &mut message);
    message.extend(b" and ");
    Bytes::write_text(after, &mut message);
    message
}

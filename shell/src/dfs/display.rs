//! Commands that print the content of files.

use std::io::{BufRead, Read, Seek, SeekFrom};
use std::thread;
use std::time::Duration;

use tusk_client::blocking::Reader;
use tusk_client::codec::Codec;
use tusk_client::sequence::{self, TextReader};

use super::{Command, Entry, Failure, Result, Shell, Words};
use crate::options::{Args, MANY, takes};

/// How much `-head` and `-tail` print.
const GLIMPSE_BYTES: u64 = 1024;

pub const CAT: Command = Command {
    name: "cat",
    usage: "[-ignoreCrc] <src> ...",
    help: "Prints files.
-ignoreCrc  Print bytes that fail their checksums too.",
    run: cat,
};

fn cat(shell: &Shell, words: Words) -> Result {
    let args = takes(&["ignoreCrc"], 1..=MANY).parse(words)?;
    shell.each_existing(&args.operands, |entry| print(shell, open(shell, &entry, &args)?))
}

pub const TEXT: Command = Command {
    name: "text",
    usage: "[-ignoreCrc] <src> ...",
    help: "Prints files as text. A SequenceFile gives a key, a tab and a value on each line. Files in gzip, and those
named *.deflate, *.bz2, *.snappy, *.lz4 or *.zst, are decompressed.
-ignoreCrc  Print bytes that fail their checksums too.",
    run: text,
};

fn text(shell: &Shell, words: Words) -> Result {
    let args = takes(&["ignoreCrc"], 1..=MANY).parse(words)?;
    shell.each_existing(&args.operands, |entry| {
        let mut file = open(shell, &entry, &args)?;
        let printed = match (file.fill_buf()?, Codec::of_file(entry.path().name())) {
            ([0x1f, 0x8b, ..], _) => print(shell, Codec::Gzip.reader(file)?),
            // Its version is no character, which tells it from text that starts with the same letters.
            ([b'S', b'E', b'Q', 1..=8, ..], _) => print_records(shell, file),
            ([b'O', b'b', b'j', 1, ..], _) => Err(Failure::Other("it is an Avro file, which tusk cannot print".into())),
            (_, Some(codec)) => print(shell, codec.reader(file)?),
            (_, None) => print(shell, file),
        };
        printed.map_err(|failure| failure.reworded(|cause| format!("`{entry}': {cause}")))
    })
}

fn print_records(shell: &Shell, file: Reader) -> Result {
    let mut records = TextReader::new(sequence::Reader::new(file)?)?;
    while let Some((key, value)) = records.next_record()? {
        shell.say(format!("{}\t{}", String::from_utf8_lossy(key), String::from_utf8_lossy(value)))?;
    }
    Ok(())
}

pub const HEAD: Command =
    Command { name: "head", usage: "<file>", help: "Prints the first kilobyte of a file.", run: head };

fn head(shell: &Shell, words: Words) -> Result {
    let entry = shell.literal(&takes(&[], 1..=1).parse(words)?.operands[0])?.existing()?;
    let mut file = shell.fs.open(entry.file()?)?;
    file.expect_end(GLIMPSE_BYTES);
    print(shell, file.take(GLIMPSE_BYTES))
}

pub const TAIL: Command = Command {
    name: "tail",
    usage: "[-f] [-s <sleep interval>] <file>",
    help: "Prints the last kilobyte of a file.
-f  Go on printing what is added to it.
-s  With -f, the milliseconds between looks (1000).",
    run: tail,
};

fn tail(shell: &Shell, words: Words) -> Result {
    let args = takes(&["f"], 1..=1).and_valued(&["s"]).parse(words)?;
    let pause = Duration::from_millis(args.number("s")?.filter(|&millis| millis > 0).unwrap_or(1000));
    let entry = shell.literal(&args.operands[0])?.existing()?;
    let mut printed_to = None;
    loop {
        let mut file = shell.fs.open(entry.file()?)?;
        file.seek(SeekFrom::Start(printed_to.unwrap_or(file.len().saturating_sub(GLIMPSE_BYTES)).min(file.len())))?;
        print(shell, &mut file)?;
        if !args.has("f") {
            return Ok(());
        }
        printed_to = Some(file.position());
        shell.flush()?;
        thread::sleep(pause);
    }
}

fn open(shell: &Shell, entry: &Entry, args: &Args) -> Result<Reader> {
    let mut file = shell.fs.open(entry.file()?)?;
    if args.has("ignoreCrc") {
        file.ignore_checksums();
    }
    Ok(file)
}

fn print(shell: &Shell, source: impl BufRead) -> Result {
    pour(source, |bytes| shell.write(bytes))
}

/// Hands all that `source` has to `sink`, straight from its buffer.
pub fn pour(mut source: impl BufRead, mut sink: impl FnMut(&[u8]) -> Result) -> Result {
    loop {
        let bytes = source.fill_buf()?;
        if bytes.is_empty() {
            return Ok(());
        }
        sink(bytes)?;
        let count = bytes.len();
        source.consume(count);
    }
}

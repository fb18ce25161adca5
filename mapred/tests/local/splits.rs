//! However a file is split, each record is read once.

use std::fs;
use std::io::{Seek, SeekFrom, Write};

use tusk_mapred::{Codec, Config, Lines, Pipeline, SequenceInput, SequenceOutput, Text, TextOutput, read};

use crate::{Folder, MAP_ONLY, assert_contains, compressed, split_size};

fn copy(_: Config) -> Pipeline {
    read(Lines).map::<Text, ()>(|line, out| out.emit(line.bytes, ())).write(TextOutput)
}

fn lengths(_: Config) -> Pipeline {
    read(Lines).map::<u64, u64>(|line, out| out.emit(line.offset, line.bytes.len() as u64)).write(TextOutput)
}

/// A block for each piece.
fn bzip2<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    pieces.into_iter().flat_map(|piece| compressed(Codec::Bzip2, piece)).collect()
}

#[test]
fn a_bzip2_block_may_end_inside_a_line_end_or_a_delimiter() {
    for (text, delimiter, expected) in
        [("a\r\nb\rc\n\nd", "", "a\nb\nc\n\nd\n"), ("a<=>b<=><=>c", "<=>", "a\nb\n\nc\n")]
    {
        let delimiter = format!("textinputformat.record.delimiter={delimiter}");
        for block_bytes in 1..=4 {
            let file = bzip2(text.as_bytes().chunks(block_bytes));
            for size in [15, 37, 90] {
                let output = Folder::with(&[("a.bz2", &file)]).run(copy, &[&delimiter, &split_size(size), MAP_ONLY]);
                assert_eq!(output, expected, "blocks of {block_bytes}, splits of {size}");
            }
        }
    }
}

#[test]
fn bzip2_is_split_and_a_split_in_which_no_block_starts_is_empty() {
    let numbers: String = (1..=20_000).map(|number| format!("{number}\n")).collect();
    let file = bzip2(numbers.as_bytes().chunks(25_000));
    let folder = Folder::with(&[("a.bz2", &file)]);
    assert!(folder.run(copy, &[&split_size(2_000), MAP_ONLY]) == numbers);
    let (full, empty): (Vec<_>, Vec<_>) = folder.output().into_values().partition(|text| !text.is_empty());
    assert!(full.len() == 5 && empty.len() > 5, "{} and {}", full.len(), empty.len());

    let mut damaged = file.clone();
    damaged[file.len() / 2] ^= 1;
    for file in [&damaged, &file[..file.len() / 2]] {
        let message = Folder::with(&[("a.bz2", file)]).error(copy, "in", &[&split_size(2_000)]);
        assert_contains(&message, "in/a.bz2: the bzip2 data is damaged or cut short");
    }
}

#[test]
fn a_sequence_file_is_split_at_its_syncs() {
    let load = |_| {
        read(SequenceInput::<Text, ()>::default()).map::<Text, ()>(|(k, ()), out| out.emit(k, ())).write(TextOutput)
    };
    let store = |_| read(Lines).map::<Text, ()>(|line, out| out.emit(line.bytes, ())).write(SequenceOutput);
    let text: String = (0..300).map(|number| format!("{number:1000}\n")).collect();
    let first = Folder::with(&[("a", text.as_bytes())]);
    first.try_run(store, "in", &[MAP_ONLY]).unwrap();
    let second = Folder::with(&[("a", &fs::read(first.path("out/part-m-00000")).unwrap())]);
    assert!(second.run(load, &[&split_size(50_000), MAP_ONLY]) == text);
    assert_eq!(second.output().values().filter(|text| !text.is_empty()).count(), 3);
}

#[test]
fn a_line_longer_than_a_split_and_the_sort_buffer_arrives_whole() {
    let long = "x".repeat(3 << 20);
    let folder = Folder::with(&[("a", format!("z\n{long}\na\n").as_bytes())]);
    assert!(folder.run(copy, &[&split_size(1 << 20), "mapreduce.task.io.sort.mb=1"]) == format!("a\n{long}\nz\n"));
}

#[test]
fn a_line_that_reaches_the_limit_with_its_end_is_skipped() {
    let limit = "mapreduce.input.linerecordreader.line.maxlength=5";
    for size in 1..=12 {
        let folder = Folder::with(&[("a", b"abc\nabcd\nabc\r\nabcdefgh\ra\nabcd")]);
        assert_eq!(folder.run(lengths, &[limit, &split_size(size)]), "0\t3\n23\t1\n25\t4\n", "splits of {size}");
        let settings = [limit, &split_size(size), "textinputformat.record.delimiter=<>"];
        assert_eq!(
            Folder::with(&[("a", b"a<>bcd>efg<>h")]).run(lengths, &settings),
            "0\t1\n12\t1\n",
            "splits of {size}"
        );
    }
}

#[test]
fn a_split_may_be_over_2_gib() {
    let folder = Folder::with(&[]);
    let mut sparse = fs::File::create(folder.path("in/a")).unwrap();
    sparse.seek(SeekFrom::Start(1 << 31)).unwrap();
    sparse.write_all(b"\nend").unwrap();
    let settings = ["mapreduce.input.linerecordreader.line.maxlength=100", "mapred.min.split.size=4g", MAP_ONLY];
    assert_eq!(folder.run(lengths, &settings), "2147483649\t3\n");
}

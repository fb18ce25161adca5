//! Formats other than plain lines.

use std::fs;
use std::io::Read;
use std::num::NonZero;

use tusk_mapred::{
    Bytes, Codec, FixedLength, KeyValueLines, Lines, NLines, SequenceInput, SequenceOutput, Text, TextOutput, read,
};

use crate::{Folder, MAP_ONLY, TINY_SPLITS, assert_contains, count, gzip, split_size};

const COMPRESS: &str = "mapreduce.output.fileoutputformat.compress=true";

#[test]
fn each_delimited_record_is_read_once_wherever_the_borders_fall() {
    let records = |_| read(Lines).map::<u64, Text>(|line, out| out.emit(line.offset, line.bytes)).write(TextOutput);
    for (delimiter, text, expected) in
        [("<=>", "a<=><=>b><<=>c", "0\ta\n4\t\n7\tb><\n13\tc\n"), ("--", "a---b----", "0\ta\n3\t-b\n7\t\n")]
    {
        let delimiter = format!("textinputformat.record.delimiter={delimiter}");
        for size in 1..=text.len() {
            let folder = Folder::with(&[("a", text.as_bytes())]);
            assert_eq!(folder.run(records, &[&delimiter, &split_size(size)]), expected, "splits of {size}");
        }
        assert_eq!(
            Folder::with(&[("a.gz", &gzip(text.as_bytes()))]).run(records, &[&delimiter, TINY_SPLITS]),
            expected
        );
    }
}

#[test]
fn a_key_ends_at_the_first_separator() {
    let swap = |_| read(KeyValueLines).map::<Text, Text>(|(key, value), out| out.emit(value, key)).write(TextOutput);
    let comma = "mapreduce.input.keyvaluelinerecordreader.key.value.separator=,";
    assert_eq!(Folder::with(&[("a", b"a,b,c\nd\n")]).run(swap, &[MAP_ONLY, comma]), "b,c\ta\n\td\n");
}

#[test]
fn each_map_gets_n_lines() {
    let by_task =
        |_| read(NLines).map::<u32, Text>(|line, out| out.emit(out.task().index(), line.bytes)).write(TextOutput);
    let two = "mapreduce.input.lineinputformat.linespermap=2";
    assert_eq!(
        Folder::with(&[("a", b"\na\r\nb\rc\nd")]).run(by_task, &[two, MAP_ONLY]),
        "0\t\n0\ta\n1\tb\n1\tc\n2\td\n"
    );
    let counters = Folder::with(&[("a", b"a\nb\nc\n")]).try_run(by_task, "in", &[]).unwrap();
    assert_eq!(counters.get("Job Counters", "Launched map tasks"), 3);
}

#[test]
fn records_of_fixed_length_are_read_once_and_must_be_whole() {
    let threes = |_| {
        read(FixedLength(NonZero::new(3).unwrap()))
            .map::<Text, ()>(|record, out| out.emit(record, ()))
            .write(TextOutput)
    };
    for size in 1..=9 {
        assert_eq!(Folder::with(&[("a", b"aaabbbccc")]).run(threes, &[&split_size(size)]), "aaa\nbbb\nccc\n");
    }
    assert_eq!(Folder::with(&[("a.gz", &gzip(b"aaabbb"))]).run(threes, &[TINY_SPLITS]), "aaa\nbbb\n");
    assert_contains(&Folder::with(&[("a", b"aaab")]).error(threes, "in", &[]), "in/a: its last record has 1 bytes");
}

#[test]
fn output_is_compressed_with_the_codec_that_is_named() {
    for codec in Codec::ALL {
        let folder = Folder::with(&[("a", b"b a b")]);
        let name = format!("mapred.output.compression.codec={}", codec.class_name());
        let counters = folder.try_run(count, "in", &[COMPRESS, &name]).unwrap();
        let stored = fs::read(folder.path(&format!("out/part-r-00000{}", codec.suffix()))).unwrap();
        let mut text = String::new();
        codec.reader(&stored[..]).unwrap().read_to_string(&mut text).unwrap();
        assert_eq!(text, "a\t1\nb\t2\n");
        assert_eq!(counters.get("File Output Format Counters", "Bytes Written"), stored.len() as u64);
    }
    let lzo = "mapreduce.output.fileoutputformat.compress.codec=lzo";
    assert_contains(&Folder::with(&[]).error(count, "in", &[COMPRESS, lzo]), "compress.codec");
}

#[test]
fn sequence_files_come_back_whole_and_only_as_their_own_types() {
    let store = |_| {
        read(Lines).map::<f64, Bytes>(|line, out| out.emit(line.offset as f64 / 2.0, line.bytes)).write(SequenceOutput)
    };
    let load = |_| {
        read(SequenceInput::<f64, Bytes>::default()).map::<f64, Bytes>(|(k, v), out| out.emit(k, v)).write(TextOutput)
    };
    let mistake = |_| read(SequenceInput::<Text, Text>::default()).map::<(), ()>(|_, _| Ok(())).write(TextOutput);
    for kind in ["NONE", "RECORD", "BLOCK"] {
        let first = Folder::with(&[("a", b"ab\n\n")]);
        first.run(store, &[COMPRESS, &format!("mapreduce.output.fileoutputformat.compress.type={kind}")]);
        let second = Folder::with(&[("a", &fs::read(first.path("out/part-r-00000")).unwrap())]);
        assert_contains(&second.error(mistake, "in", &[]), "it holds org.apache.hadoop.io.DoubleWritable and");
        assert_eq!(second.run(load, &[&split_size(20)]), "0.0\t61 62\n1.5\t\n", "{kind}");
    }
    let tuples = |_| read(Lines).map::<(i32, i32), ()>(|_, _| Ok(())).write(SequenceOutput);
    assert_contains(&Folder::with(&[]).error(tuples, "in", &[]), "only Hadoop's types");
}

//! Several inputs, and named outputs.

use std::fs;

use tusk_mapred::{Config, Error, KeyValueLines, Lines, NLines, Pipeline, SequenceOutput, Text, TextOutput, read};

use crate::{Folder, TINY_SPLITS, assert_contains};

fn tagged(_: Config) -> Pipeline {
    read(NLines)
        .map::<(Text, i8), Text>(|line, out| out.emit((line.bytes, 0), b"wanted"))
        .and_map(KeyValueLines, |(item, shelf), out| out.emit((item, 1), shelf))
        .write(TextOutput)
}

#[test]
fn each_input_has_its_own_format_and_mapper_even_if_the_file_is_the_same() {
    let folder = Folder::with(&[("a", b"nut\tB\nbolt\n")]);
    let counters = folder.try_run(tagged, "in/a|in", &[TINY_SPLITS]).unwrap();
    assert_eq!(folder.output()["part-r-00000"], "bolt\t0\twanted\nbolt\t1\t\nnut\t1\tB\nnut\tB\t0\twanted\n");
    assert_eq!(counters.get("Job Counters", "Launched map tasks"), 3, "one for each line, and one for the rest");
    assert_contains(&Folder::with(&[]).error(tagged, "in", &[]), "a mapper for each of 2 inputs, but was given 1");
}

#[test]
fn a_comma_parts_a_list_unless_it_is_in_a_name_or_in_braces() {
    let copy = |_| read(Lines).map::<Text, ()>(|line, out| out.emit(line.bytes, ())).write(TextOutput);
    for (input, expected) in [("in/a,b", "3\n"), ("in/{a,b}", "1\n2\n"), ("in/a,@in/b", "1\n2\n")] {
        let folder = Folder::with(&[("a", b"1"), ("b", b"2"), ("a,b", b"3")]);
        folder.try_run(copy, &input.replace('@', &folder.path("")), &[]).unwrap();
        assert_eq!(folder.output()["part-r-00000"], expected);
    }
}

/// The mapper writes each line to the output that it names, and the reducer to one of its own.
fn routed(_: Config) -> Pipeline {
    read(Lines)
        .map::<Text, ()>(|line, out| {
            let name = str::from_utf8(line.bytes).map_err(Error::job)?;
            out.task().write_to::<u64, ()>(name, TextOutput, line.offset, ())?;
            out.emit(line.bytes, ())
        })
        .total_order()
        .reduce::<(), ()>(|name, _, out| out.task().write_to::<Text, i32>("names", SequenceOutput, name, 1))
        .write(TextOutput)
}

#[test]
fn maps_and_reduces_write_named_outputs_with_formats_of_their_own() {
    let folder = Folder::with(&[("a", b"x\ny/z/part\nx\n")]);
    folder.try_run(routed, "in", &["mapreduce.job.reduces=2"]).unwrap();
    assert_eq!(folder.names("out"), ["_SUCCESS", "names-r-00001", "part-r-00000", "part-r-00001", "x-m-00000", "y"]);
    let read = |name: &str| fs::read(folder.path(&format!("out/{name}"))).unwrap();
    assert_eq!([read("x-m-00000"), read("y/z/part-m-00000")], [&b"0\n11\n"[..], b"2\n"]);
    assert!(read("names-r-00001").starts_with(b"SEQ"));
    assert_eq!(folder.names(""), ["in", "out"]);
}

#[test]
fn a_name_that_leaves_the_folder_or_is_taken_fails_the_job_and_nothing_is_left() {
    for (name, cause) in
        [("../up", "a name has"), ("/root", "a name has"), ("a:b", "a name has"), ("part", "main output")]
    {
        let folder = Folder::with(&[("a", format!("fine\n{name}").as_bytes())]);
        assert_contains(&folder.error(routed, "in", &["mapreduce.job.reduces=0"]), cause);
    }
}

//! The examples, in local mode.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use tusk_mapred::Config;

/// The output of `job` on two small files, with their folder's path left out.
fn output_of(job: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| format!("{}/{name}", folder.path().display());
    fs::write(path("b.txt"), "the cat\tand\x0cthe Cat\r\nthe\u{a0}end\n").unwrap();
    fs::write(path("a.txt"), "the dog\nthe end").unwrap();
    let config = Config::from_iter([("fs.defaultFS", "file:///")]);
    // Named twice, so that a word's records from one file do not all come from one split.
    let inputs = [&*path("b.txt"), &path("a.txt"), &path("a.txt")];
    tusk_jobs::program().quiet().submit(job, config, &inputs, &path("out")).unwrap();
    fs::read_to_string(path("out/part-r-00000")).unwrap().replace(&path(""), "/")
}

#[test]
fn wordcount_splits_as_java_does() {
    assert_eq!(output_of("wordcount"), "Cat\t1\nand\t1\ncat\t1\ndog\t2\nend\t2\nthe\t6\nthe\u{a0}end\t1\n");
}

#[test]
fn invertedindex_lists_each_file_once_and_in_order() {
    let expected =
        "Cat\t/b.txt\nand\t/b.txt\ncat\t/b.txt\ndog\t/a.txt\nend\t/a.txt\nthe\t/a.txt,/b.txt\nthe\u{a0}end\t/b.txt\n";
    assert_eq!(output_of("invertedindex"), expected);
}

/// Runs a command line in which `@` stands for `folder`.
fn status(folder: &Path, line: &str) -> ExitCode {
    let words = line.split(' ').map(|word| word.replace('@', &folder.to_string_lossy()));
    tusk_jobs::program().quiet().run(words.chain(["-fs", "file:///"].map(String::from)))
}

#[track_caller]
fn run(folder: &Path, line: &str) {
    assert_eq!(status(folder, line), ExitCode::SUCCESS);
}

#[test]
fn grep_ranks_its_matches_and_leaves_only_its_output() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in"), "id=7 id=12\nid=x id=12\n").unwrap();
    run(folder.path(), r"grep @/in @/out id=(\d+) 1");
    assert_eq!(fs::read_to_string(folder.path().join("out/part-r-00000")).unwrap(), "2\t12\n1\t7\n");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn terasort_sorts_what_teragen_writes_and_teravalidate_can_tell() {
    let folder = tempfile::tempdir().unwrap();
    run(folder.path(), "teragen -Dmapreduce.job.maps=3 1k @/rows");
    run(folder.path(), "terasort -Dmapreduce.job.reduces=3 @/rows @/sorted");
    run(folder.path(), "teravalidate @/rows @/before");
    run(folder.path(), "teravalidate @/sorted @/after");
    let report = |name: &str| fs::read_to_string(folder.path().join(name).join("part-r-00000")).unwrap();
    // Apache's teragen counts this checksum for the same rows.
    assert_eq!(report("after"), "checksum\t1f9ffe645ec\n");
    assert!(
        report("before").contains("error\tmisorder in part-m-00000") && report("before").contains(&report("after"))
    );
}

#[test]
fn secondarysort_orders_each_group_by_its_second_numbers() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in"), "2 10\n\n-1\n2 9\n").unwrap();
    run(folder.path(), "secondarysort @/in @/out");
    let output = fs::read_to_string(folder.path().join("out/part-r-00000")).unwrap();
    assert_eq!(output.replace(&"-".repeat(48), "="), "=\n-1\t0\n=\n2\t9\n2\t10\n");
}

/// The first part file that a command line writes to `@/out`, given these files.
fn first_part(files: &[(&str, &str)], line: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    run(folder.path(), line);
    fs::read_to_string(folder.path().join("out/part-r-00000")).unwrap()
}

#[test]
fn grep_takes_classes_and_characters_as_java_does() {
    assert_eq!(first_part(&[("in", "<é1> é_a\n")], r"grep @/in @/out \<..|[\w]+"), "1\t<é1\n1\t_a\n");
}

#[test]
fn ngrams_stay_within_a_line() {
    let output = first_part(&[("in", "a b  a\tb\nb\n")], "ngrams -Dtusk.examples.ngrams.words=2 @/in @/out");
    assert_eq!(output, "a b\t2\nb a\t1\n");
}

#[test]
fn sortlines_keeps_repeats_and_takes_a_list_of_inputs() {
    assert_eq!(first_part(&[("a", "b\n\na\n"), ("b", "b")], "sortlines @/a,@/b @/out"), "\na\nb\nb\n");
}

#[test]
fn the_histogram_counts_empty_fields_as_java_does() {
    let output = first_part(&[("in", "a  a \n\n \nb a\n")], "aggregatewordhist @/in @/out 1 textinputformat");
    assert_eq!(output, "WORD_HISTOGRAM\t3\t1\t2\t3\t2.0\t0.816496580927726\n");
}

const AS_TEXT: &str = "-inFormat KeyValueTextInputFormat -outKey Text -outFormat TextOutputFormat";

#[test]
fn join_pairs_every_value_of_a_key_with_every_other() {
    let files = [("a", "j\t1\nk\t2\nk\t3\n\n"), ("b", "\u{feff}k\tx\r\nk\ty\r\nl\tz")];
    let join = |operation| {
        let output = first_part(&files, &format!("join {AS_TEXT} -joinOp {operation} @/a @/b @/out"));
        let mut lines: Vec<_> = output.lines().map(|line| line.replace('\t', "")).collect();
        lines.sort();
        lines.join(" ")
    };
    assert_eq!(join("inner"), "k[2,x] k[2,y] k[3,x] k[3,y]");
    assert_eq!(join("outer"), "j[1,] k[2,x] k[2,y] k[3,x] k[3,y] l[,z]");
    assert_eq!(join("override"), "j1 kx ky lz");
}

#[test]
fn what_an_example_cannot_do_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in"), "b\na\n").unwrap();
    for line in [
        &format!("join {AS_TEXT} @/in @/in @/out"),
        "sort -joinOp inner @/in @/out",
        "sort -outKey my.Key @/in @/out",
        "randomwriter -Dmapreduce.randomwriter.maxkey=9 @/out",
        "bbp 1 7 1 @/out",
        "pi 2 0",
    ] {
        assert_ne!(status(folder.path(), line), ExitCode::SUCCESS, "{line}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "{line}");
    }
}

#[test]
fn random_text_is_sorted_into_files_that_are_in_order_among_each_other() {
    let folder = tempfile::tempdir().unwrap();
    let sizes = "-Dmapreduce.randomtextwriter.totalbytes=250000 -Dmapreduce.randomtextwriter.bytespermap=120000";
    run(folder.path(), &format!("randomtextwriter {sizes} @/random"));
    let types = "-outKey Text -outValue Text -outFormat TextOutputFormat";
    run(folder.path(), &format!("sort -r 2 {types} -totalOrder 0.1 100 10 @/random @/out"));
    let parts =
        ["0", "1"].map(|index| fs::read_to_string(folder.path().join(format!("out/part-r-0000{index}"))).unwrap());
    assert!(parts.iter().all(|part| (90_000..150_000).contains(&part.len())));
    assert!(parts.concat().lines().is_sorted());
}

#[test]
fn bbp_finds_digits_from_any_place() {
    let folder = tempfile::tempdir().unwrap();
    run(folder.path(), "bbp 1 20 3 @/first");
    let report = fs::read_to_string(folder.path().join("first/pi.txt")).unwrap();
    assert!(report.contains("0x3.243F6A8885 A308D31319\n") && report.contains("3.1415926535 8979323846\n"), "{report}");
    run(folder.path(), "bbp 10 8 1 @/later");
    assert_eq!(fs::read(folder.path().join("later/pi_10_8.hex")).unwrap(), [0x5a, 0x30, 0x8d, 0x31]);
}

//! Whole jobs through the public API, on local files.

mod formats;
mod several;
mod splits;
mod tasks;
mod types;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;

use tempfile::TempDir;
use tusk_client::codec::Codec;
use tusk_mapred::{
    Config, Counters, Emitter, Error, FileSystem, FsPath, InputFormat, Job, Line, Lines, Mapper, Pipeline, Program,
    Result, Split, Task, Text, TextOutput, read, words,
};

/// A folder with input under `in`, whose jobs write to `out`.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::create_dir(folder.path("in")).unwrap();
        for (name, content) in files {
            let path = std::path::PathBuf::from(folder.path(&format!("in/{name}")));
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.0.path().display())
    }

    /// Bars part the inputs.
    fn try_run<J: Job + 'static>(&self, job: fn(Config) -> J, inputs: &str, settings: &[&str]) -> Result<Counters> {
        let mut config = Config::from_iter([("fs.defaultFS", "file:///")]);
        settings.iter().for_each(|setting| config.define(setting).unwrap());
        let inputs: Vec<_> = inputs.split('|').map(|input| self.path(input)).collect();
        let inputs: Vec<_> = inputs.iter().map(String::as_str).collect();
        Program::new().quiet().job("job", job).submit("job", config, &inputs, &self.path("out"))
    }

    /// The text of all part files.
    fn run<J: Job + 'static>(&self, job: fn(Config) -> J, settings: &[&str]) -> String {
        self.try_run(job, "in", settings).unwrap();
        self.output().into_values().collect()
    }

    /// The message of a job that must fail and leave nothing behind.
    fn error<J: Job + 'static>(&self, job: fn(Config) -> J, input: &str, settings: &[&str]) -> String {
        let before = self.names("");
        let error = self.try_run(job, input, settings).unwrap_err();
        assert_eq!(self.names(""), before);
        error.to_string().replace(&format!("file:{}", self.path("")), "")
    }

    fn names(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn output(&self) -> BTreeMap<String, String> {
        let text = |name: &str| fs::read(self.path(&format!("out/{name}"))).unwrap().escape_ascii().to_string();
        let plain = |name: &str| text(name).replace("\\t", "\t").replace("\\n", "\n");
        self.names("out").into_iter().map(|name| (name.clone(), plain(&name))).collect()
    }
}

fn count(_: Config) -> Pipeline {
    read(Lines)
        .map::<Text, u64>(|line, out| words(line.bytes).try_for_each(|word| out.emit(word, 1)))
        .combine(|sum, n| *sum += n)
        .write(TextOutput)
}

fn compressed(codec: Codec, text: &[u8]) -> Vec<u8> {
    let mut encoder = codec.writer(Vec::new()).unwrap();
    encoder.write_all(text).unwrap();
    encoder.finish().unwrap()
}

fn gzip(text: &[u8]) -> Vec<u8> {
    compressed(Codec::Gzip, text)
}

#[track_caller]
fn assert_contains(message: &str, part: &str) {
    assert!(message.contains(part), "{part:?} is not in {message:?}");
}

fn split_size(bytes: usize) -> String {
    format!("mapreduce.input.fileinputformat.split.maxsize={bytes}")
}

const MAP_ONLY: &str = "mapreduce.job.reduces=0";
const TINY_SPLITS: &str = "mapreduce.input.fileinputformat.split.maxsize=3";

#[test]
fn a_job_leaves_its_part_files_a_success_mark_and_nothing_else() {
    let folder = Folder::with(&[("a", b"a b c\nb c\nc")]);
    let counters = folder.try_run(count, "in", &["mapreduce.job.reduces=4"]).unwrap();
    // Java hashes "a" to 128.
    let parts =
        [("part-r-00000", "a\t1\n"), ("part-r-00001", "b\t2\n"), ("part-r-00002", "c\t3\n"), ("part-r-00003", "")];
    let expected = parts.into_iter().chain([("_SUCCESS", "")]).map(|(name, text)| (name.into(), text.into()));
    assert_eq!(folder.output(), expected.collect());
    assert_eq!(folder.names(""), ["in", "out"]);
    let names = ["Map input records", "Map output records", "Reduce input groups", "Reduce output records"];
    assert_eq!(names.map(|name| counters.get("Map-Reduce Framework", name)), [3, 6, 3, 3]);
}

#[test]
fn with_no_reducers_each_split_has_a_file_of_what_was_emitted() {
    let folder = Folder::with(&[("1", b"b a b\n"), ("2", b"c\n")]);
    assert_eq!(folder.run(count, &["mapred.reduce.tasks=0"]), "b\t1\na\t1\nb\t1\nc\t1\n");
    assert_eq!(folder.names("out"), ["_SUCCESS", "part-m-00000", "part-m-00001"]);
}

#[test]
fn an_empty_folder_gives_an_empty_part_file() {
    let folder = Folder::with(&[]);
    assert_eq!(folder.run(count, &[]), "");
    assert_eq!(folder.names("out"), ["_SUCCESS", "part-r-00000"]);
}

#[test]
fn output_settings_are_honoured() {
    let folder = Folder::with(&[("a", b"x")]);
    let settings = [
        "mapreduce.output.textoutputformat.separator= ",
        "mapreduce.output.basename=words",
        "mapreduce.fileoutputcommitter.marksuccessfuljobs=false",
    ];
    assert_eq!(folder.run(count, &settings), "x 1\n");
    assert_eq!(folder.names("out"), ["words-r-00000"]);
}

#[test]
fn text_gives_the_same_words_however_it_was_saved() {
    let text = "\u{feff}café au\r\nlait café\r";
    let little: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<_> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let two_members = [gzip(&text.as_bytes()[..6]), gzip(&text.as_bytes()[6..])].concat();
    let packed = compressed(Codec::Bzip2, &big);
    let files: [(_, &[u8]); _] = [
        ("a.bz2", &packed),
        ("a", text.as_bytes()),
        ("a", &little),
        ("a", &big),
        ("a.gz", &two_members),
        ("a.gz", &gzip(&little)),
    ];
    for file in files {
        let expected = "au\t1\ncaf\\xc3\\xa9\t2\nlait\t1\n";
        assert_eq!(Folder::with(&[file]).run(count, &[TINY_SPLITS]), expected, "{file:?}");
    }
}

#[test]
fn every_codec_is_read_once_however_small_the_splits() {
    for codec in Codec::ALL {
        let folder = Folder::with(&[(&format!("a{}", codec.suffix()), &compressed(codec, b"b a\nb\n"))]);
        assert_eq!(folder.run(count, &[TINY_SPLITS]), "a\t1\nb\t2\n", "{codec:?}");
    }
}

#[test]
fn a_reader_that_is_made_to_start_inside_a_gzip_file_fails() {
    struct Reckless;

    impl InputFormat for Reckless {
        type Record<'a> = Line<'a>;

        fn is_splittable(&self, _: &FileSystem, _: &Config, _: &FsPath) -> Result<bool> {
            Ok(true)
        }

        fn read(&self, task: &Task, split: &Split, each: impl FnMut(Line) -> Result<()>) -> Result<()> {
            if split.start == 0 { Ok(()) } else { Lines.read(task, split, each) }
        }
    }

    let job = |_| read(Reckless).map::<(), ()>(|_, _| Ok(())).write(TextOutput);
    assert_contains(&Folder::with(&[("a.gz", &gzip(b"a"))]).error(job, "in", &[TINY_SPLITS]), "can only be read whole");
}

#[test]
fn bytes_that_are_not_utf8_stay_as_they_are() {
    assert_eq!(Folder::with(&[("a", b"caf\xe9 caf\xe8 \0")]).run(count, &[]), "\\x00\t1\ncaf\\xe8\t1\ncaf\\xe9\t1\n");
}

#[test]
fn empty_files_have_no_records_and_hidden_ones_are_skipped() {
    let files: [(_, &[u8]); _] = [
        ("a.txt", b""),
        ("b.gz", b""),
        ("12:30.log", b"seen"),
        ("_SUCCESS", b"no"),
        (".crc", b"no"),
        ("_logs/a", b"no"),
    ];
    assert_eq!(Folder::with(&files).run(count, &[]), "seen\t1\n");
}

#[test]
fn inputs_may_be_globs_or_only_look_like_them() {
    for (input, expected) in [("in/*.txt", "a\t1\nb\t1\n"), ("in/{a.txt,d}", "a\t1\nd\t1\n"), ("in/[c]", "c\t1\n")] {
        let folder = Folder::with(&[("a.txt", b"a"), ("b.txt", b"b"), ("_x.txt", b"x"), ("[c]", b"c"), ("d/e", b"d")]);
        folder.try_run(count, input, &[]).unwrap();
        assert_eq!(folder.output()["part-r-00000"], expected, "{input}");
    }
}

#[test]
fn a_folder_inside_the_input_is_never_left_out_in_silence() {
    let folder = Folder::with(&[("a", b"a"), ("sub/b", b"b")]);
    let recursive = "mapreduce.input.fileinputformat.input.dir.recursive=true";
    let message = folder.error(count, "in", &[]);
    assert_contains(&message, "in/sub");
    assert_contains(&message, recursive);
    assert_eq!(folder.run(count, &[recursive]), "a\t1\nb\t1\n");
}

#[test]
fn input_that_cannot_be_read_is_named() {
    let whole = gzip(&b"some text\n".repeat(1000));
    let files: [(_, &[u8]); _] = [(".notes", b"a"), ("cut.gz", &whole[..40]), ("a.xz", b"a"), ("packed", &whole)];
    let folder = Folder::with(&files);
    assert_eq!(folder.error(count, "in/none", &[]), "Input path does not exist: in/none");
    assert_contains(&folder.error(count, "in/.notes", &[]), "Input path is hidden: in/.notes");
    assert_contains(&folder.error(count, "in/cut.gz", &[]), "cannot read in/cut.gz");
    assert_contains(&folder.error(count, "in/a.xz", &[]), "cannot read in/a.xz: .xz files are not supported");
    assert_contains(&folder.error(count, "in/packed", &[]), "cannot read in/packed: it is gzip data");
}

#[test]
fn an_existing_output_is_left_alone() {
    let folder = Folder::with(&[("a", b"a")]);
    folder.run(count, &[]);
    assert_contains(&folder.error(count, "in", &[]), "Output directory out already exists");
    assert_eq!(folder.output()["part-r-00000"], "a\t1\n");
}

#[test]
fn settings_that_cannot_be_honoured_are_refused_by_name() {
    let folder = Folder::with(&[("a", b"a")]);
    for setting in [
        "mapreduce.job.map.class=Mine",
        "mapreduce.map.failures.maxpercent=5",
        "mapreduce.job.reduces=-1",
        "mapreduce.task.io.sort.factor=1",
        "mapreduce.framework.name=classic",
    ] {
        assert_contains(&folder.error(count, "in", &[setting]), setting.split('=').next().unwrap());
    }
    assert_contains(&folder.error(count, "in", &["mapred.max.map.failures.percent=5"]), "failures.maxpercent");
    assert_eq!(folder.run(count, &["mapreduce.output.fileoutputformat.compress=false"]), "a\t1\n");
}

#[test]
fn a_failed_job_says_where_it_failed_and_leaves_nothing() {
    let folder = Folder::with(&[("a", b"1\nten\n")]);
    let parse = |_| {
        read(Lines)
            .map::<i64, ()>(|line, out| out.emit(String::from_utf8_lossy(line.bytes).parse().map_err(Error::job)?, ()))
            .write(TextOutput)
    };
    let message = folder.error(parse, "in", &["mapreduce.job.reduces=0"]);
    assert_contains(&message, "map task 0 failed: invalid digit found in string\n\tat byte 2 of in/a");

    let panic = |_| {
        let check = |line: Line| assert!(line.offset == 0, "on purpose");
        read(Lines)
            .map::<(), ()>(move |line, out| {
                check(line);
                out.emit((), ())
            })
            .write(TextOutput)
    };
    let message = folder.error(panic, "in", &[]);
    assert_contains(&message, "map task 0 failed: the task panicked at mapred/tests/local/main.rs:");
    assert_contains(&message, ": on purpose\n\tat byte 2 of in/a");

    let stray = |_| read(Lines).map::<(), ()>(|_, out| out.emit((), ())).partition(|(), all| all).write(TextOutput);
    assert_contains(&folder.error(stray, "in", &["mapreduce.job.reduces=2"]), "the partitioner chose 2");
}

#[test]
fn a_mapper_is_set_up_and_finished_for_each_split() {
    #[derive(Clone)]
    struct LinesPerFile(String, u64);

    impl Mapper<Lines> for LinesPerFile {
        type Key = Text;
        type Value = u64;

        fn set_up(&mut self, split: &Split, out: &mut Emitter<Text, u64>) -> Result<()> {
            self.0 += split.file.name();
            out.task().count("Test", "Splits", 1);
            Ok(())
        }

        fn map(&mut self, _: Line, _: &mut Emitter<Text, u64>) -> Result<()> {
            self.1 += 1;
            Ok(())
        }

        fn finish(&mut self, out: &mut Emitter<Text, u64>) -> Result<()> {
            out.emit(self.0.as_bytes(), self.1)
        }
    }

    let folder = Folder::with(&[("a", b"1\n2\n"), ("b", b"1\n")]);
    let job = |_| read(Lines).mapper(LinesPerFile(String::new(), 0)).write(TextOutput);
    assert_eq!(folder.try_run(job, "in", &[]).unwrap().get("Test", "Splits"), 2);
    assert_eq!(folder.output()["part-r-00000"], "a\t2\nb\t1\n");
}

#[test]
fn a_secondary_sort_groups_by_the_first_field_and_skips_unread_values() {
    let lowest_two = |_| {
        read(Lines)
            .map::<(Text, i32), ()>(|line, out| {
                let (name, number) = str::from_utf8(line.bytes).unwrap().split_once(' ').unwrap();
                out.emit((name.as_bytes(), number.parse().unwrap()), ())
            })
            .group_by_first()
            .reduce::<Text, (i32, i32)>(|(name, _), records, out| {
                let mut next = || Ok::<_, Error>(records.next_record()?.map_or(0, |((_, number), ())| number));
                out.emit(name, (next()?, next()?))
            })
            .write(TextOutput)
    };
    let folder = Folder::with(&[("a", b"a 10\nab 1\na -3\na 9\na 11\n")]);
    assert_eq!(folder.run(lowest_two, &[]), "a\t-3\t9\nab\t1\t0\n");
}

#[test]
fn more_keys_than_memory_holds_are_all_counted() {
    let text: String = (0..120_000u64).map(|n| format!("{:05}\n", n * 7919 % 60_000)).collect();
    let folder = Folder::with(&[("a", text.as_bytes())]);
    let settings = ["mapreduce.task.io.sort.mb=1", "mapreduce.task.io.sort.factor=2"];
    let counters = folder.try_run(count, "in", &settings).unwrap();
    assert!(counters.get("Map-Reduce Framework", "Spilled Records") > 120_000);
    let expected: String = (0..60_000).map(|n| format!("{n:05}\t2\n")).collect();
    assert!(folder.output()["part-r-00000"] == expected);
}

#[test]
fn map_output_is_compressed_and_spilled_as_the_settings_say() {
    let text: String = (0..20_000).map(|n| format!("{n:05}{}\n", "x".repeat(20))).collect();
    let run = |settings: &[&str]| {
        let folder = Folder::with(&[("a", text.as_bytes())]);
        let counters = folder.try_run(count, "in", settings).unwrap();
        assert!(folder.output()["part-r-00000"] == text.replace('\n', "\t1\n"), "{settings:?}");
        ["Map output materialized bytes", "Spilled Records"].map(|name| counters.get("Map-Reduce Framework", name))
    };
    let [plain_bytes, spilled] = run(&[]);
    for codec in ["deflate", "gzip", "bzip2", "snappy", "lz4", "zstd"] {
        let codec = format!("mapreduce.map.output.compress.codec={codec}");
        assert!(run(&["mapred.compress.map.output=true", &codec])[0] < plain_bytes / 2, "{codec}");
    }
    assert!(run(&["mapreduce.map.sort.spill.percent=0.0001", "mapreduce.task.io.sort.factor=2"])[1] > spilled);
}

#[test]
fn values_that_grow_as_they_combine_are_spilled_too() {
    let total_length = |_| {
        read(Lines)
            .map::<(), Text>(|line, out| out.emit((), line.bytes))
            .combine(|all, more| all.extend_from_slice(more))
            .reduce::<(), u64>(|(), values, out| {
                let mut len = 0;
                while let Some(value) = values.next_value()? {
                    len += value.len() as u64;
                }
                out.emit((), len)
            })
            .write(TextOutput)
    };
    let text = format!("{}\n", "x".repeat(1000)).repeat(3000);
    assert_eq!(
        Folder::with(&[("a", text.as_bytes())]).run(total_length, &["mapreduce.task.io.sort.mb=1"]),
        "3000000\n"
    );
}

//! tusk and Apache side by side, in local mode and in one folder.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use tusk_client::codec::Codec;
use tusk_client::sequence::{MAGIC, Reader};

use crate::harness::{Outcome, Site, apache_script, tusk_command};

const COMPARED_COUNTERS: [&str; 4] =
    ["Map input records", "Map output records", "Reduce input groups", "Reduce output records"];

pub struct Pair {
    pub site: Site,
    java: Child,
    answers: BufReader<ChildStdout>,
    jobs: usize,
}

/// The lines or records of each file in a folder.
pub type Files = BTreeMap<String, Vec<String>>;

impl Pair {
    pub fn new() -> Self {
        let site = Site::new();
        let mut command = site.apache_command();
        command.arg(apache_script().with_file_name("Jobs.java")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut java = command.spawn().unwrap();
        Self { site, answers: BufReader::new(java.stdout.take().unwrap()), java, jobs: 0 }
    }

    /// Runs `streaming` or an example, whose arguments bars part, and returns all that it prints.
    pub fn tusk(&self, line: &str) -> String {
        let (command, arguments) = line.split_once('|').unwrap();
        let mut tusk = tusk_command(self.site.dir());
        tusk.args((command != "streaming").then_some("example")).args([command, "-fs", "file:///"]);
        let outcome = Outcome::of(tusk.args(arguments.split('|')));
        outcome.stderr.clone() + &outcome.ok()
    }

    pub fn apache(&mut self, line: &str) -> String {
        writeln!(self.java.stdin.as_ref().unwrap(), "{line}").unwrap();
        let mut log = String::new();
        loop {
            let start = log.len();
            assert!(self.answers.read_line(&mut log).unwrap() > 0, "the JVM ended: {log}");
            if let Some(status) = log[start..].strip_prefix("exit ") {
                assert_eq!(status.trim(), "0", "{line}\n{log}");
                return log;
            }
        }
    }

    /// Runs a job on both sides and compares the counters. Returns tusk's log and output, then Apache's. `@` is an
    /// output folder, and `@NAME` is `tusk/NAME` or `apache/NAME`, which later jobs can read.
    pub fn run(&mut self, line: &str) -> [(String, Files); 2] {
        self.jobs += 1;
        let output = line.split('|').find(|word| word.starts_with('@')).unwrap_or("@");
        let folder =
            |side| if output == "@" { format!("{side}/{}", self.jobs) } else { format!("{side}/{}", &output[1..]) };
        let folders = ["tusk", "apache"].map(folder);
        let logs = [self.tusk(&line.replace(output, &folders[0])), self.apache(&line.replace(output, &folders[1]))];
        assert_eq!(counters(&logs[0]), counters(&logs[1]), "{line}");
        assert!(!counters(&logs[0]).is_empty());
        [0, 1].map(|side| (logs[side].clone(), self.files(&folders[side])))
    }

    /// Both sides must write the same files.
    pub fn same(&mut self, line: &str) {
        let [(_, ours), (_, theirs)] = self.run(line);
        assert!(ours.values().any(|records| !records.is_empty()), "{line}");
        assert_eq!(ours, theirs, "{line}");
    }

    /// The same, for a job that leaves the order of some records to chance.
    pub fn same_in_any_order(&mut self, line: &str) {
        let mut sides = self.run(line);
        sides.iter_mut().flat_map(|(_, files)| files.values_mut()).for_each(|records| records.sort());
        assert!(sides[0].1.values().any(|records| !records.is_empty()), "{line}");
        assert_eq!(sides[0].1, sides[1].1, "{line}");
    }

    pub fn files(&self, folder: &str) -> Files {
        let paths = fs::read_dir(self.site.dir().join(folder)).into_iter().flatten().map(|entry| entry.unwrap().path());
        let named = paths.map(|path| (path.file_name().unwrap().to_string_lossy().into_owned(), path));
        let shown = named.filter(|(name, path)| !name.starts_with(['.', '_']) && path.is_file());
        shown.map(|(name, path)| (name, records(&path))).collect()
    }
}

impl Drop for Pair {
    fn drop(&mut self) {
        self.java.kill().unwrap();
        self.java.wait().unwrap();
    }
}

/// Leaves out what differs by chance: the bytes of a compressed stream, and a SequenceFile's mark.
fn records(file: &Path) -> Vec<String> {
    let mut bytes = fs::read(file).unwrap();
    if let Some(codec) = Codec::of_file(&file.to_string_lossy()) {
        codec.decompress(&std::mem::take(&mut bytes), u64::MAX, &mut bytes).unwrap();
    }
    if !bytes.starts_with(MAGIC) {
        return bytes.split_inclusive(|&byte| byte == b'\n').map(|line| line.escape_ascii().to_string()).collect();
    }
    let mut reader = Reader::new(&bytes[..]).unwrap();
    let mut records = vec![format!("{:?}", reader.header())];
    while let Some((key, value)) = reader.next_record().unwrap() {
        records.push(format!("{} {}", key.escape_ascii(), value.escape_ascii()));
    }
    records
}

/// The counts of records and the job's own counters, for each job in a log. Neither side shows every count of 0.
pub fn counters(log: &str) -> Vec<String> {
    let (mut group, mut found) = ("", Vec::new());
    for line in log.lines() {
        match line.strip_prefix("\t\t").and_then(|counter| counter.split_once('=')) {
            Some((name, value)) if value != "0" && (COMPARED_COUNTERS.contains(&name) || is_users(group)) => {
                found.push(format!("{group}: {name}={value}"));
            }
            Some(_) => {}
            None => group = line.trim(),
        }
    }
    found
}

fn is_users(group: &str) -> bool {
    !(group.ends_with(" Counters") || ["Map-Reduce Framework", "Shuffle Errors"].contains(&group))
}

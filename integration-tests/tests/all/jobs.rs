//! Jobs on whole clusters: where their maps run, how they fail, and that they agree with Hadoop.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tusk_client::blocking::FileSystem;
use tusk_client::{CreateOptions, yarn};
use tusk_config::keys::CLIENT_SOURCE_ADDRESS;
use tusk_protocol::proto::hdfs::{DatanodeReportTypeProto, GetDatanodeReportRequestProto};
use tusk_protocol::yarn::FinalStatus;

use crate::harness::{Cluster, Outcome, Site};

const BLOCK_BYTES: usize = 32 << 10;
const BLOCKS: usize = 24;
pub const SMALL_BLOCKS: &str = "-D dfs.blocksize=32k -D dfs.namenode.fs-limits.min-block-size=512";
/// For tests that count attempts. A slow task gets a twin, so their number would depend on the machine's load.
pub const NO_TWINS: &str = "-D mapreduce.map.speculative=false -D mapreduce.reduce.speculative=false";

/// Real text that fills [`BLOCKS`] blocks: this project's own source.
pub fn text() -> Vec<u8> {
    let mut paths = Vec::from(
        ["mapred", "namenode", "yarn", "client", "shell", "datanode"]
            .map(|name| Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name).join("src")),
    );
    let mut text = String::new();
    while let Some(path) = paths.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => paths.extend(entries.map(|entry| entry.unwrap().path()).collect::<BTreeSet<_>>()),
            Err(_) => text += &fs::read_to_string(path).unwrap(),
        }
    }
    // A cut through a character would not be UTF-8, which Hadoop changes.
    text.truncate(text.floor_char_boundary(BLOCKS * BLOCK_BYTES));
    assert_eq!(text.len().div_ceil(BLOCK_BYTES), BLOCKS);
    text.into_bytes()
}

/// What word count should write, with its lines in order.
fn word_counts(text: &[u8]) -> String {
    let mut counts = BTreeMap::<_, u32>::new();
    str::from_utf8(text).unwrap().split_ascii_whitespace().for_each(|word| *counts.entry(word).or_default() += 1);
    counts.iter().map(|(word, count)| format!("{word}\t{count}\n")).collect()
}

pub fn sorted_lines(text: &str) -> String {
    text.split_inclusive('\n').collect::<BTreeSet<_>>().into_iter().collect()
}

/// The log of a job that must succeed.
#[track_caller]
pub fn log_of(job: Outcome) -> String {
    assert_eq!(job.code, 0, "{}", job.stderr);
    job.stderr
}

#[track_caller]
pub fn counter(log: &str, name: &str) -> u64 {
    let value = log.lines().find_map(|line| line.strip_prefix("\t\t")?.strip_prefix(name)?.strip_prefix('='));
    value.unwrap_or_else(|| panic!("no {name} in {log}")).parse().unwrap()
}

/// Every file there is, and the folders outside the user's home, apart from the logs and the history in `/tmp`.
pub fn paths(site: &Site) -> Vec<String> {
    let listing = site.tusk("dfs -ls -R /").ok();
    let kept =
        listing.lines().filter(|line| !(line.starts_with('d') && line.contains(" /user") || line.contains(" /tmp")));
    kept.map(|line| line.rsplit(' ').next().unwrap().to_owned()).collect()
}

/// One counter of each DataNode.
fn datanode_counts(cluster: &Cluster, name: &str) -> Vec<u64> {
    let (fs, request) = (cluster.fs(), GetDatanodeReportRequestProto { r#type: DatanodeReportTypeProto::Live.into() });
    let nodes = fs.block_on(fs.as_async().hdfs(&cluster.path("/")).unwrap().call(&request)).unwrap().di;
    let count = |address: String| {
        let beans = cluster.get_json(&address, "/jmx");
        beans["beans"].as_array().unwrap().iter().find_map(|bean| bean[name].as_u64()).unwrap()
    };
    nodes.iter().map(|node| count(format!("{}:{}", node.id.ip_addr, node.id.info_port))).collect()
}

/// Writes each block of a file from the next worker in turn, which is where its one replica then lies.
pub fn write_round_robin(cluster: &Cluster, path: &str, text: &[u8], workers: usize) {
    let path = cluster.path(path);
    cluster.fs().create(&path, &CreateOptions::default()).unwrap().close().unwrap();
    for (index, block) in text.chunks(BLOCK_BYTES).enumerate() {
        let mut config = cluster.config();
        config.set(&CLIENT_SOURCE_ADDRESS, format!("127.0.0.{}", index % workers + 1));
        let mut writer = FileSystem::new(&config).unwrap().append(&path).unwrap();
        writer.write_all(block).unwrap();
        writer.close().unwrap();
    }
}

#[test]
fn every_worker_maps_the_blocks_that_it_holds() {
    let one_core = "-D yarn.nodemanager.resource.cpu-vcores=1";
    let cluster =
        Cluster::up(&format!("--workers 4 --racks 2 -D dfs.replication=1 {one_core} {SMALL_BLOCKS} {NO_TWINS}"));
    let text = text();
    write_round_robin(&cluster, "/in", &text, 4);

    let log = log_of(cluster.tusk("example wordcount -D mapreduce.job.reduces=3 /in /out"));
    let maps = ["Launched map tasks", "Data-local map tasks", "Nodes that ran map tasks"];
    assert_eq!(maps.map(|name| counter(&log, name)), [4, 4, 4]);
    assert_eq!(counter(&log, "Data-local map input bytes"), text.len() as u64);

    // These also count what is read past each block's end, the job file, and the submitter's look at the input.
    let (read, remote) = (datanode_counts(&cluster, "BytesRead"), datanode_counts(&cluster, "RemoteBytesRead"));
    assert!(read.iter().all(|&bytes| bytes >= text.len() as u64 / 5), "{read:?}");
    assert!(remote.iter().sum::<u64>() * 100 <= read.iter().sum::<u64>() * 5, "{remote:?} of {read:?}");

    assert!(sorted_lines(&cluster.tusk("dfs -cat /out/part-*").ok()) == word_counts(&text));
}

#[test]
fn map_outputs_larger_than_memory_are_spilled_and_fetched_to_disk() {
    let cluster = Cluster::up(&format!("--workers 2 -D dfs.replication=1 {SMALL_BLOCKS}"));
    let text = String::from_iter((0..200_000).map(|number| format!("{number}\n"))).into_bytes();
    write_round_robin(&cluster, "/in", &text, 2);
    let log = log_of(cluster.tusk("example wordcount -D mapreduce.task.io.sort.mb=1 /in /out"));
    assert_eq!([counter(&log, "Nodes that ran map tasks"), counter(&log, "Spilled Records")], [2, 200_000]);
    assert!(counter(&log, "Reduce shuffle bytes") > 3_000_000);
    assert!(cluster.tusk("dfs -cat /out/part-r-00000").ok() == word_counts(&text));
}

#[test]
fn a_local_job_may_merge_more_files_than_the_soft_limit_allows() {
    let (site, lines) = (Site::new(), String::from_iter((0..1_000_000).map(|number| format!("{number:06}\n"))));
    site.write_local("in", &lines);
    log_of(site.tusk_after("ulimit -Sn 40", "example sortlines -fs file:/// -D mapreduce.task.io.sort.mb=1 in out"));
    assert!(site.read_local("out/part-r-00000") == lines.as_bytes());
}

#[test]
fn a_small_job_runs_in_its_master_and_leaves_only_its_output() {
    let cluster = Cluster::up("--workers 2");
    cluster.write_local("in/a.txt", "to be or\n");
    cluster.write_local("in/b.txt", "not to be\n");
    cluster.tusk("dfs -put in /in").ok();

    let log = log_of(cluster.tusk("example invertedindex /in /out"));
    let expected = "be\t/in/a.txt,/in/b.txt\nnot\t/in/b.txt\nor\t/in/a.txt\nto\t/in/a.txt,/in/b.txt\n";
    assert_eq!(cluster.tusk("dfs -cat /out/part-r-00000").ok(), expected);
    assert_eq!(paths(&cluster), ["/in", "/in/a.txt", "/in/b.txt", "/out", "/out/_SUCCESS", "/out/part-r-00000"]);
    assert_eq!(counter(&log, "Launched map tasks"), 1);
    for line in ["Submitted application application_", "Running job: job_", " map 100% reduce 100%", "Counters: "] {
        assert!(log.contains(&format!(" INFO mapreduce.Job: {line}")), "no {line:?} in {log}");
    }
}

#[test]
fn a_job_without_reducers_writes_a_file_for_each_block() {
    let cluster = Cluster::up(&format!("--workers 2 {SMALL_BLOCKS} {NO_TWINS}"));
    let text = text();
    cluster.fs().write(&cluster.path("/in"), &text).unwrap();
    let log = log_of(cluster.tusk("example wordcount -D mapreduce.job.reduces=0 /in /out"));
    assert_eq!(counter(&log, "Launched map tasks"), BLOCKS as u64);
    let words = str::from_utf8(&text).unwrap().split_ascii_whitespace();
    assert!(
        cluster.tusk("dfs -cat /out/part-m-*").ok() == words.map(|word| format!("{word}\t1\n")).collect::<String>()
    );
}

#[test]
fn a_job_that_cannot_run_says_why_and_changes_nothing() {
    let mut cluster = Cluster::up("");
    cluster.fs().write(&cluster.path("/in"), b"word").unwrap();
    cluster.write_local("broken.xml", "<configuration><property>");
    for (arguments, message) in [
        ("wordcount /none /out", "Input path does not exist: hdfs://"),
        ("wordcount /in /in", "/in already exists"),
        ("wordcount /in", "Usage: "),
        ("wordcont /in /out", "there is no job called `wordcont`"),
        ("wordcount -conf broken.xml /in /out", "broken.xml, line 1"),
        ("wordcount -D mapred.skip.map.max.skip.records=1 /in /out", "mapreduce.map.skip.maxrecords"),
        ("wordcount -files a /in /out", "/a to the tasks: it does not exist"),
        ("wordcount -D mapreduce.map.memory.mb=999999999 /in /out", "lower mapreduce.map.memory.mb"),
        ("wordcount -D mapreduce.job.queuename=none /in /out", "none"),
    ] {
        cluster.tusk(&format!("example {arguments}")).fails_with(message);
        assert_eq!(paths(&cluster), ["/in"], "{arguments}");
    }

    cluster.kill();
    cluster.tusk("example wordcount /in /out").fails_with("cannot reach the namenode");
    let local = format!("file:{}", cluster.dir().display());
    cluster
        .tusk(&format!("example wordcount {local}/broken.xml {local}/out"))
        .fails_with("cannot reach the resourcemanager");
}

#[test]
fn a_failed_job_shows_its_tasks_error_and_leaves_nothing() {
    let cluster = Cluster::up("");
    cluster.fs().write(&cluster.path("/cut.gz"), b"\x1f\x8b\x08").unwrap();
    let job = cluster.tusk("example wordcount /cut.gz /out");
    assert_eq!(job.stderr.matches("Status : FAILED").count(), 3, "{}", job.stderr);
    job.fails_with(&format!("map task 0 failed 4 times: cannot read {}", cluster.path("/cut.gz")));
    assert_eq!(paths(&cluster), ["/cut.gz"]);
}

#[test]
fn ctrl_c_kills_the_job_and_leaves_nothing() {
    let cluster = Cluster::up("");
    cluster.fs().write(&cluster.path("/in"), &text().repeat(10)).unwrap();
    let mut command = cluster.command();
    command.args(["example", "wordcount"]).args(["/in"; 2000]).arg("/out").stderr(Stdio::piped());
    let mut job = command.spawn().unwrap();
    let mut log = BufReader::new(job.stderr.take().unwrap()).lines().map(Result::unwrap);
    let application = log.next().unwrap().rsplit(' ').next().unwrap().parse().unwrap();
    assert!(log.any(|line| line.contains("map 0%")));

    kill_process(Pid::from_child(&job), Signal::INT).unwrap();
    assert!(log.any(|line| line.ends_with("was killed")));
    assert_eq!(job.wait().unwrap().code(), Some(130));
    let report = cluster.fs().block_on(yarn::Cluster::new(&cluster.config()).unwrap().report(application)).unwrap();
    assert_eq!(report.final_status, FinalStatus::Killed);
    assert_eq!(paths(&cluster), ["/in"]);
}

#[test]
#[ignore = "needs Java and Maven"]
fn word_count_writes_hadoops_bytes_from_blocks_on_both_racks() {
    let cluster = Cluster::up(&format!("--workers 4 --racks 2 {SMALL_BLOCKS}"));
    cluster.write_local("text", text());
    cluster.tusk("dfs -put text /in").ok();
    let blocks = cluster.fs().block_locations(&cluster.path("/in")).unwrap();
    let racks =
        blocks.iter().map(|block| BTreeSet::from_iter(block.replicas.iter().map(|replica| &replica.rack)).len());
    assert_eq!(Vec::from_iter(racks), [2; BLOCKS]);

    for reduces in [1, 5] {
        let job = format!("example wordcount -D mapreduce.job.reduces={reduces}");
        let ours = log_of(cluster.tusk(&format!("{job} /in /ours{reduces}")));
        let hadoops = log_of(cluster.apache(&format!("{job} -fs file:/// -jt local text hadoops{reduces}")));
        for part in (0..reduces).map(|index| format!("part-r-{index:05}")) {
            let written = cluster.fs().read(&cluster.path(&format!("/ours{reduces}/{part}"))).unwrap();
            assert!(written == cluster.read_local(&format!("hadoops{reduces}/{part}")), "{part} of {reduces}");
        }
        for name in ["Map input records", "Map output records", "Reduce input groups", "Reduce output records"] {
            assert_eq!(counter(&ours, name), counter(&hadoops, name), "{name}");
        }
    }
}

#[test]
fn streaming_ships_its_scripts_retries_a_hung_one_and_shows_why_one_failed() {
    let cluster = Cluster::up("--workers 2");
    cluster.fs().write(&cluster.path("/in"), b"b\na\n").unwrap();
    let hang_once = "case $mapreduce_task_attempt_id in *_0) read -r line; exec tail -f /dev/null;; esac";
    cluster.write_local(
        "map.sh",
        format!("#!/bin/sh\n{hang_once}\necho reporter:counter:Mine,Runs,1 >&2\ncat - data/extra\n"),
    );
    cluster.write_local("fail.sh", "#!/bin/sh\necho out of cheese >&2\nexit 3\n");
    cluster.write_local("extra", "c\n");
    Outcome::of(Command::new("tar").args(["cf", "extra.tar", "extra"]).current_dir(cluster.dir())).ok();

    let job =
        "streaming -D mapreduce.task.timeout=3s -files map.sh -archives extra.tar#data -mapper map.sh -reducer cat";
    let log = log_of(cluster.tusk(&format!("{job} -input /in -output /out")));
    assert!(log.contains("no sign of life"), "{log}");
    assert_eq!(counter(&log, "Runs"), 1);
    assert_eq!(cluster.tusk("dfs -cat /out/part-00000").ok(), "a\t\nb\t\nc\t\n");

    let failed = cluster.tusk("streaming -file fail.sh -mapper ./fail.sh -input /in -output /none");
    assert!(
        failed.code == 1 && failed.stderr.contains("/in from byte 0, ended with exit status: 3\nout of cheese"),
        "{}",
        failed.stderr
    );
    assert_eq!(paths(&cluster), ["/in", "/out", "/out/_SUCCESS", "/out/part-00000"]);
}

#[test]
fn users_share_a_nodes_copy_of_a_cached_file_only_if_everyone_may_read_it() {
    let cluster = Cluster::up("");
    for file in ["/in", "/open/a", "/closed/b"] {
        cluster.fs().write(&cluster.path(file), b"x").unwrap();
    }
    for line in ["-mkdir -p /user/ann /user/bob", "-chmod -R 777 /user", "-chmod 750 /closed"] {
        cluster.tusk(&format!("dfs {line}")).ok();
    }
    cluster.tusk("dfs -setfacl -m user:ann:r-x,user:bob:r-x /closed").ok();
    let copies = ["ann", "bob"].map(|user| {
        let line = format!("streaming -files hdfs:///open/a,hdfs:///closed/b -input /in -output /user/{user}/out");
        let mut job = cluster.command();
        job.env("HADOOP_USER_NAME", user).args(line.split(' ')).args(["-mapper", "readlink a b", "-reducer", "NONE"]);
        Outcome::of(&mut job).ok();
        Vec::from_iter(cluster.tusk(&format!("dfs -cat /user/{user}/out/part-00000")).ok().lines().map(String::from))
    });
    assert!(copies[0][0] == copies[1][0] && copies[0][1] != copies[1][1], "{copies:?}");
}

#[test]
fn a_job_outlives_its_master() {
    let cluster = Cluster::up("");
    cluster.fs().write(&cluster.path("/in"), b"b\na\n").unwrap();
    // In a small job, the master is the parent of the worker that starts the script.
    let kill_first_master = "case $mapreduce_task_attempt_id in *_0) kill -9 $(cut -d' ' -f4 /proc/$PPID/stat);; esac";
    cluster.write_local("reduce.sh", format!("#!/bin/sh\n{kill_first_master}\ncat\n"));
    let log = log_of(cluster.tusk("streaming -files reduce.sh -mapper cat -reducer reduce.sh -input /in -output /out"));
    assert!(log.contains("master is gone"), "{log}");
    assert_eq!(counter(&log, "Reduce output records"), 2);
    assert_eq!(cluster.tusk("dfs -cat /out/part-00000").ok(), "a\t\nb\t\n");
    assert_eq!(paths(&cluster), ["/in", "/out", "/out/_SUCCESS", "/out/part-00000"]);
}

//! Tasks that are slow, greedy or badly placed, and servers that go away.

use std::process::Command;

use rustix::process::Signal;

use super::{Submitter, release, script, wait_for_exit, wait_for_hold};
use crate::harness::{Cluster, Compute, RESOURCE_MANAGER, Site, tusk_command, wait_until};
use crate::jobs::{counter, log_of, paths};

const ONE_MAP_EACH: &str = "-D mapreduce.job.ubertask.enable=false -D mapreduce.job.reduces=0";

/// Writes `/in`, with files that hold the numbers below `count`. Returns what `cat` makes of them.
fn numbers(site: &Site, count: usize) -> String {
    (0..count).for_each(|it| site.fs().write(&site.path(&format!("/in/{it}")), format!("{it}\n").as_bytes()).unwrap());
    (0..count).map(|it| format!("{it}\t\n")).collect()
}

#[test]
fn a_straggler_is_overtaken_by_its_twin_and_then_stopped() {
    let cluster = Cluster::up("--workers 2");
    let expected = numbers(&cluster, 2);
    script(&cluster, "map", "[ $A = m_000001_0 ] && hold slow\ncat");
    let log = log_of(cluster.tusk(&format!("streaming {ONE_MAP_EACH} -files map -mapper map -input /in -output /out")));
    assert!(counter(&log, "Killed map tasks") >= 1 && !log.contains("FAILED"), "{log}");
    assert_eq!(cluster.tusk("dfs -cat /out/part-*").ok(), expected);
    wait_for_exit(&wait_for_hold(&cluster, "slow"));
}

#[test]
fn a_node_on_which_every_task_fails_does_not_fail_the_job() {
    let cluster = Cluster::up("--workers 2 -D yarn.nodemanager.resource.cpu-vcores=1");
    let expected = numbers(&cluster, 8);
    script(
        &cluster,
        "map",
        "[ $NM_HOST = 127.0.0.2 ] && touch $SITE/tried && exit 1\nuntil [ -e $SITE/tried ]; do sleep 0.05; done; cat",
    );
    let log = log_of(cluster.tusk(&format!("streaming {ONE_MAP_EACH} -files map -mapper map -input /in -output /out")));
    assert!((1..8).contains(&counter(&log, "Failed map tasks")), "{log}");
    assert_eq!(cluster.tusk("dfs -cat /out/part-*").ok(), expected);
}

#[test]
fn a_task_whose_grandchild_outgrows_the_container_is_stopped() {
    let cluster = Cluster::up("");
    numbers(&cluster, 1);
    // `sort` keeps its one endless line in memory.
    script(
        &cluster,
        "reduce",
        "(head -c 200M /dev/zero; hold fed) | sort -S 1G > /dev/null & echo $! > $SITE/sort; wait",
    );
    let job = "streaming -D mapreduce.reduce.memory.mb=128 -D mapreduce.reduce.maxattempts=1 -files reduce -mapper cat";
    let failed = cluster.tusk(&format!("{job} -reducer reduce -input /in -output /out"));
    failed.fails_with("MB, but its container has 128 MB\nhint: raise mapreduce.reduce.memory.mb");
    wait_for_exit(&wait_for_hold(&cluster, "sort"));
}

#[test]
fn each_kind_of_task_runs_in_a_process_with_its_own_variables() {
    let cluster = Cluster::up("");
    numbers(&cluster, 1);
    // The script's parent is where a Rust job's code would run.
    script(&cluster, "show", "cat; tr '\\0' '\\n' < /proc/$PPID/environ | grep '^X_' | sed \"s/^/$A /\"");
    let variables = "-D mapreduce.map.env=X_A=1,X_B=$NM_HOST -D mapreduce.reduce.env.X_A=2";
    log_of(
        cluster.tusk(&format!("streaming {variables} -files show -mapper show -reducer show -input /in -output /out")),
    );
    let expected = "0\t\nm_000000_0 X_A=1\t\nm_000000_0 X_B=localhost\t\nr_000000_0 X_A=2\t\n";
    assert_eq!(cluster.tusk("dfs -cat /out/part-*").ok(), expected);
}

#[test]
fn a_panic_and_a_scripts_death_are_traced_to_the_input() {
    let cluster = Cluster::up("-D mapreduce.map.maxattempts=1");
    let (text, path) = (String::from_iter((0..100_000).map(|number| format!("{number:09}\n"))), cluster.path("/in"));
    cluster.fs().write(&path, text.as_bytes()).unwrap();
    let panicked = cluster.tusk("test-job fussy -D mapreduce.map.env=DISLIKED=000000007 /in /out");
    assert!(panicked.stderr.contains("the task panicked at integration-tests/src/main.rs:"), "{}", panicked.stderr);
    panicked.fails_with(&format!(": not that one\n\tat byte 70 of {path}\n"));

    script(&cluster, "map", "grep -q 000030000; echo not that one >&2; exit 1");
    let log = cluster.tusk("streaming -files map -mapper map -input /in -output /out").stderr;
    let offset = log.split_once("not that one\n\tat or before byte ").unwrap().1.split(' ').next().unwrap();
    assert!((300_000..700_000).contains(&offset.parse::<u64>().unwrap()), "{log}");
}

#[test]
fn ctrl_c_in_local_mode_leaves_no_file() {
    let site = Site::new();
    site.write_local("in", String::from_iter((0..1_000_000).map(|number| format!("{number}\n"))));
    let scratch = tempfile::tempdir().unwrap();
    let mut command = tusk_command(site.dir());
    command.args("example wordcount -fs file:/// -D mapreduce.task.io.sort.mb=1".split(' ')).args(["in"; 100]);
    let job = Submitter::spawn(command.arg("out").env("TMPDIR", scratch.path()));
    let files = || Command::new("find").arg(scratch.path()).args(["-type", "f"]).output().unwrap().stdout;
    wait_until("a spill", || !files().is_empty());
    job.signal(Signal::INT);
    assert_eq!(job.wait().code, 130);
    assert_eq!([scratch.path(), site.dir()].map(|folder| folder.read_dir().unwrap().count()), [0, 1]);
}

#[test]
fn a_job_says_what_it_waits_for_and_can_be_given_up_meanwhile() {
    let cluster = Cluster::up("-D yarn.nodemanager.resource.memory-mb=256 -D mapreduce.map.memory.mb=256");
    numbers(&cluster, 1);
    script(&cluster, "map", "hold first; cat");
    let first = Submitter::start(&cluster, "streaming -files map -mapper map -input /in -output /first");
    wait_for_hold(&cluster, "first");
    let [second, third] =
        ["second", "third"].map(|out| Submitter::start(&cluster, &format!("example wordcount /in /{out}")));
    let reason = "Waiting, as the masters in root.default hold as much memory as they may";
    wait_until("the reason", || second.log().contains(reason));
    let status = cluster.tusk(&format!("job -status {}", second.job())).ok();
    assert!(status.contains("Job state: PREP") && status.contains(reason), "{status}");

    let abandoned = Submitter::start(&cluster, "example wordcount /in /fourth").job();
    cluster.tusk(&format!("job -kill {abandoned}")).ok();
    third.job();
    third.signal(Signal::INT);
    assert_eq!(third.wait().code, 130);
    release(&cluster, "first");
    [first, second].map(Submitter::wait).into_iter().for_each(|job| drop(log_of(job)));
    assert!(!paths(&cluster).iter().any(|path| path.contains("third") || path.contains("job_")));
}

#[test]
fn ctrl_c_leaves_no_process_and_no_file() {
    let cluster = Compute::start(2, "");
    numbers(&cluster, 2);
    script(&cluster, "map", "sleep 1000 & echo $! > $SITE/child_$A; hold $A");
    let job =
        Submitter::start(&cluster, &format!("streaming {ONE_MAP_EACH} -files map -mapper map -input /in -output /out"));
    let pids =
        ["m_000000_0", "m_000001_0", "child_m_000000_0", "child_m_000001_0"].map(|it| wait_for_hold(&cluster, it));
    job.signal(Signal::INT);
    job.wait().fails_with("was killed");
    assert_eq!(paths(&cluster), ["/in", "/in/0", "/in/1"]);
    pids.iter().for_each(|pid| wait_for_exit(pid));
    let find = || Command::new("find").arg(cluster.cluster_dir()).args(["-name", "application_*"]).output().unwrap();
    wait_until("the nodes to tidy up", || find().stdout.is_empty());
    assert!(cluster.processes("--master").is_empty() && cluster.processes("--worker").is_empty());
}

#[test]
fn a_job_goes_on_through_a_restart_of_the_resource_manager() {
    let mut cluster = Compute::start(2, "mapreduce.map.speculative=false");
    let expected = numbers(&cluster, 2);
    script(&cluster, "map", "hold $A; cat");
    let job =
        Submitter::start(&cluster, &format!("streaming {ONE_MAP_EACH} -files map -mapper map -input /in -output /out"));
    // Maps may run before the submission is stored, but the job is named only after.
    job.job();
    ["m_000000_0", "m_000001_0"].iter().for_each(|name| drop(wait_for_hold(&cluster, name)));
    cluster.kill(RESOURCE_MANAGER);
    release(&cluster, "m_000000_0");
    wait_for_exit(&wait_for_hold(&cluster, "m_000000_0"));
    cluster.restart(RESOURCE_MANAGER);
    release(&cluster, "m_000001_0");
    assert_eq!(counter(&log_of(job.wait()), "Launched map tasks"), 2);
    assert_eq!(cluster.tusk("dfs -cat /out/part-*").ok(), expected);
}

//! What reaches the output when attempts, masters, map outputs and disks fail at the worst moment.

use rustix::process::{Signal, kill_process};

use super::{Submitter, release, script, wait_for_hold};
use crate::harness::{Cluster, Compute, Site, wait_until};
use crate::jobs::{NO_TWINS, SMALL_BLOCKS, counter, log_of, paths, write_round_robin};

fn lines(count: usize) -> String {
    (0..count).map(|number| format!("{number:07}\n")).collect()
}

#[test]
fn a_failed_job_shows_no_part_file_even_with_the_second_committer() {
    let cluster = Cluster::up("");
    ["/in/a", "/in/b"].iter().for_each(|path| cluster.fs().write(&cluster.path(path), b"x\n").unwrap());
    script(&cluster, "map", "cat; case $A in m_000001_*) exit 1;; esac");
    let job = "streaming -D mapreduce.fileoutputcommitter.algorithm.version=2 -files map -numReduceTasks 0 -mapper map";
    cluster.tusk(&format!("{job} -input /in -output /out")).fails_with("map task 1 failed 4 times");
    assert_eq!(paths(&cluster), ["/in", "/in/a", "/in/b"]);
}

#[test]
fn a_job_whose_master_dies_after_the_commit_is_not_run_again() {
    let cluster = Compute::start(1, "");
    cluster.fs().write(&cluster.path("/in"), b"x\n").unwrap();
    script(&cluster, "map", "echo $A >> $SITE/runs; hold held; cat");
    let job = Submitter::start(&cluster, "streaming -files map -mapper map -input /in -output /out");
    wait_for_hold(&cluster, "held");
    // A master waits a while for its submitter before it unregisters.
    job.signal(Signal::STOP);
    release(&cluster, "held");
    let (fs, master) = (cluster.fs(), cluster.processes("--master")[0]);
    wait_until("the commit", || fs.status(&cluster.path("/out")).unwrap().is_some());
    kill_process(master, Signal::KILL).unwrap();
    job.signal(Signal::CONT);
    log_of(job.wait());
    assert_eq!(cluster.read_local("runs"), b"m_000000_0\n");
    assert_eq!(paths(&cluster), ["/in", "/out", "/out/_SUCCESS", "/out/part-00000"]);
}

#[test]
fn no_record_is_lost_or_doubled_when_a_map_with_random_keys_runs_again() {
    let cluster = Cluster::up("");
    cluster.fs().write(&cluster.path("/in"), lines(100).as_bytes()).unwrap();
    script(&cluster, "map", "while read -r line; do printf '%s\\t%s\\n' $(od -An -N2 -tu2 /dev/urandom) $line; done");
    // In a small job the reducers run in turn, so the first has read the output that the second finds gone.
    script(&cluster, "reduce", "cut -f2; [ $A != r_000000_0 ] || rm -r $LOCAL_DIRS/output");
    let job = "streaming -files map,reduce -numReduceTasks 2 -mapper map -reducer reduce -input /in -output /out";
    let log = log_of(cluster.tusk(job));
    assert_eq!(["Launched map tasks", "Launched reduce tasks"].map(|name| counter(&log, name)), [2, 4]);
    let mut found = Vec::from_iter(cluster.tusk("dfs -cat /out/part-*").ok().lines().map(|it| it.replace('\t', "\n")));
    found.sort();
    assert_eq!(found.concat(), lines(100));
}

#[test]
fn a_flipped_byte_in_an_output_that_is_fetched_to_disk_has_the_map_run_again() {
    let one_core = "-D yarn.nodemanager.resource.cpu-vcores=1";
    let cluster = Cluster::up(&format!("--workers 2 -D dfs.replication=1 {one_core} {SMALL_BLOCKS} {NO_TWINS}"));
    write_round_robin(&cluster, "/in", lines(8192).as_bytes(), 2);
    // The reduce runs beside the first map, which ends last.
    let flip =
        "until index=$(find $SITE/cluster -path '*m_000001_0*' -name file.out.index | grep -m1 .); do sleep 0.05; done
        printf '?' | dd of=${index%.index} bs=1 seek=1000 conv=notrunc";
    script(&cluster, "map", &format!("if [ $A = m_000000_0 ]; then {flip}; fi\nsed \"s/$/\\t$(printf %0500d 0)/\""));
    let job = "streaming -D mapreduce.task.io.sort.mb=1 -files map -mapper map -reducer cat -input /in -output /out";
    let log = log_of(cluster.tusk(job));
    assert_eq!(["Failed Shuffles", "IO_ERROR", "Launched map tasks"].map(|name| counter(&log, name)), [1, 1, 3]);
    assert!(cluster.tusk("dfs -cat /out/part-*").ok() == lines(8192).replace('\n', &format!("\t{:0500}\n", 0)));
}

#[test]
fn a_disk_that_fills_as_a_file_is_closed_fails_the_job() {
    let site = Site::new();
    site.write_local("in", lines(300));
    // These few bytes stay in a buffer until the map output, or the part file, is closed.
    for reduces in [1, 0] {
        let job = format!("example wordcount -fs file:/// -D mapreduce.job.reduces={reduces} in out");
        site.tusk_after("trap '' XFSZ; ulimit -f 1", &job).fails_with("File too large");
        assert_eq!(site.dir().read_dir().unwrap().count(), 1);
    }
}

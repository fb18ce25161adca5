//! The jar of Apache's examples.

use tusk_client::blocking::FileSystem;
use tusk_config::keys::CLIENT_SOURCE_ADDRESS;

use super::{POEMS_COUNTS, cluster};
use crate::jobs::{counter, log_of};

#[test]
#[ignore = "needs Java and Maven"]
fn word_count_runs_its_maps_where_their_blocks_lie() {
    let cluster = cluster("--workers 4 --racks 2 -D dfs.replication=1");
    // Without a wish for a host, the scheduler would spread the maps.
    let mut config = cluster.config();
    config.set(&CLIENT_SOURCE_ADDRESS, "127.0.0.3");
    let on_third = FileSystem::new(&config).unwrap();
    on_third.write(&cluster.path("/lines/1"), b"to be or\n").unwrap();
    on_third.write(&cluster.path("/lines/2"), b"not to be\n").unwrap();

    let log = log_of(cluster.apache("example wordcount /lines /out"));
    assert_eq!(cluster.tusk("dfs -cat /out/part-r-00000").ok(), POEMS_COUNTS);
    assert_eq!(["Launched map tasks", "Data-local map tasks"].map(|name| counter(&log, name)), [2, 2], "{log}");
}

#[test]
#[ignore = "needs Java and Maven"]
fn terasort_and_pi_give_what_ours_give() {
    let cluster = cluster("");
    cluster.tusk("example teragen -D mapreduce.job.maps=1 20000 /rows").ok();
    cluster.apache("example terasort -D mapreduce.job.reduces=2 /rows /theirs").ok();
    cluster.tusk("example terasort /rows /ours").ok();
    let part = |path: &str| cluster.fs().read(&cluster.path(path)).unwrap();
    let theirs = [part("/theirs/part-r-00000"), part("/theirs/part-r-00001")];
    assert!(theirs.iter().all(|part| !part.is_empty()) && theirs.concat() == part("/ours/part-r-00000"));

    let estimate = |printed: String| printed.lines().find(|line| line.starts_with("Estimated")).unwrap().to_owned();
    let theirs = cluster.apache("example pi -D mapreduce.job.ubertask.enable=true 2 1000");
    assert_eq!(estimate(theirs.ok()), estimate(cluster.tusk("example pi 2 1000").ok()));
}

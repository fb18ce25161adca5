//! tusk's jobs on Apache's YARN and HDFS, whose nodes have nothing of tusk's.

use std::net::TcpListener;

use crate::harness::{Apache, Cluster, Site};
use crate::jobs::{counter, log_of, text};

const JOBS: [&str; 3] = [
    "example wordcount -D mapreduce.job.reduces=2 /in /out",
    "example invertedindex /in /out",
    "streaming -files shout -mapper shout -reducer uniq -input /in/small -output /out",
];

/// Each job's log, and its output without the NameNode's address.
fn run_all(site: &Site) -> [(String, String); 3] {
    site.fs().write(&site.path("/in/large"), &text().repeat(12)).unwrap();
    site.fs().write(&site.path("/in/small"), &text()).unwrap();
    site.write_local("shout", "#!/bin/sh\ntr a-z A-Z\n");
    JOBS.map(|job| {
        let log = log_of(site.tusk(job));
        let output = site.tusk("dfs -cat /out/part-*").ok().replace(&site.path("/in").to_string(), "");
        site.tusk("dfs -rm -r -skipTrash /out").ok();
        (log, output)
    })
}

#[test]
#[ignore = "needs Java and Maven"]
fn our_jobs_write_the_same_bytes_on_apache() {
    let roles = "--only namenode,datanode,resourcemanager,nodemanager";
    let theirs = run_all(&Apache::up(&format!("{roles} dfs.blocksize=1m yarn.nodemanager.vmem-check-enabled=true")));
    for ((_, theirs), (log, ours)) in theirs.iter().zip(run_all(&Cluster::up("-D dfs.blocksize=1m"))) {
        assert!(ours.len() > 100_000 && ours == *theirs, "{log}");
    }
    let maps = ["Launched map tasks", "Data-local map tasks"].map(|name| counter(&theirs[0].0, name));
    assert!(maps[0] > 1 && maps[0] == maps[1], "{maps:?}");
}

#[test]
fn the_active_one_of_several_resource_managers_is_found() {
    let cluster = Cluster::up("");
    cluster.fs().write(&cluster.path("/in"), b"word").unwrap();
    let standby = TcpListener::bind("127.0.0.254:0").unwrap().local_addr().unwrap();
    let mut options = "-D yarn.resourcemanager.ha.enabled=true -D yarn.resourcemanager.ha.rm-ids=a,b".to_owned();
    for key in ["yarn.resourcemanager.address", "yarn.resourcemanager.scheduler.address"] {
        let active = cluster.config().lookup(key).unwrap().unwrap();
        options += &format!(" -D {key}={standby} -D {key}.a={standby} -D {key}.b={active}");
    }
    cluster.tusk(&format!("example wordcount {options} /in /out")).ok();
    assert_eq!(cluster.tusk("dfs -cat /out/part-*").ok(), "word\t1\n");
}

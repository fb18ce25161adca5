//! Jobs that share a cluster, and the commands and the REST API that look at it.

use std::fs;

use serde_json::Value;
use tusk_client::Config;

use super::{Submitter, release, script, wait_for_exit, wait_for_hold};
use crate::harness::{Cluster, Outcome, Site, wait_until};
use crate::jobs::counter;

/// One node, with room for a master, which runs a map itself, and two more workers.
const SMALL: &str = "-D yarn.nodemanager.resource.memory-mb=3072 -D yarn.nodemanager.resource.cpu-vcores=3
    -D yarn.app.mapreduce.am.resource.mb=1024 -D mapreduce.map.memory.mb=1024 -D mapreduce.reduce.memory.mb=1024";
const STREAMING: &str = "streaming -D mapreduce.job.ubertask.enable=false -D mapreduce.job.reduces=0
    -D mapreduce.map.speculative=false -D mapreduce.map.maxattempts=1 -D mapreduce.am.max-attempts=1";

/// `settings` are `key=value` words, less `yarn.scheduler.capacity.`.
fn write_capacities(site: &Site, settings: &str) {
    let mut config = Config::new();
    settings.split_whitespace().for_each(|it| config.define(&format!("yarn.scheduler.capacity.{it}")).unwrap());
    site.write_local("cluster/conf/capacity-scheduler.xml", config.to_xml());
}

fn rest(site: &Site, path: &str) -> Value {
    let address = site.config().lookup("yarn.resourcemanager.webapp.address").unwrap().unwrap();
    site.get_json(&address, &format!("/ws/v1/cluster{path}"))
}

fn inputs(site: &Site, count: usize) {
    (0..count).for_each(|it| site.fs().write(&site.path(&format!("/in/{it}")), format!("{it}\n").as_bytes()).unwrap());
}

#[test]
fn a_job_that_loses_its_workers_and_its_master_to_preemption_still_succeeds() {
    let preempting = "-D yarn.resourcemanager.scheduler.monitor.enable=true
        -D yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill=0";
    let cluster = Cluster::up(&format!("{SMALL} {preempting}"));
    let queues = "root.queues=owner,guest root.owner.capacity=100 root.guest.capacity=0 user-limit-factor=-1";
    write_capacities(&cluster, &format!("{queues} maximum-am-resource-percent=1"));
    cluster.tusk("rmadmin -refreshQueues").ok();
    inputs(&cluster, 3);
    script(&cluster, "map", "hold $mapreduce_job_queuename-${A%_*}\ncat");
    let job = |queue: &str| {
        let options = format!("-D mapreduce.job.queuename={queue} -files map -mapper map -input /in -output /{queue}");
        (
            Submitter::start(&cluster, &format!("{STREAMING} {options}")),
            [0, 1, 2].map(|map| format!("{queue}-m_00000{map}")),
        )
    };
    let (guest, guests_maps) = job("guest");
    let preempted = guests_maps.each_ref().map(|map| wait_for_hold(&cluster, map));
    let (owner, owners_maps) = job("owner");
    owners_maps.iter().for_each(|map| _ = wait_for_hold(&cluster, map));
    preempted.iter().for_each(|process| wait_for_exit(process));

    let id = guest.job().replace("job", "application");
    assert_eq!(rest(&cluster, &format!("/apps/{id}"))["app"]["numNonAMContainerPreempted"], 3);
    owners_maps.iter().chain(&guests_maps).for_each(|map| release(&cluster, map));
    for (queue, job) in [("owner", owner), ("guest", guest)] {
        let outcome = job.wait();
        assert!(outcome.code == 0 && counter(&outcome.stderr, "Map input records") == 3, "{}", outcome.stderr);
        assert_eq!(cluster.tusk(&format!("dfs -cat /{queue}/part-*")).ok(), "0\t\n1\t\n2\t\n");
    }
    let attempts = &rest(&cluster, &format!("/apps/{id}/appattempts"))["appAttempts"]["appAttempt"];
    assert_eq!([&attempts[0]["appAttemptState"], &attempts[1]["appAttemptState"]], ["FAILED", "FINISHED"]);
}

#[test]
fn operators_see_reload_move_and_kill() {
    let mut cluster = Cluster::up(&format!("{SMALL} -D yarn.admin.acl=boss"));
    let queues = "root.queues=default,dev root.default.capacity=75 root.dev.capacity=25 root.dev.maximum-capacity=50";
    write_capacities(&cluster, &format!("{queues} root.acl_submit_applications= root.dev.acl_submit_applications=*"));
    let as_eve = |cluster: &Cluster, line: &str| {
        Outcome::of(cluster.command().env("HADOOP_USER_NAME", "eve").args(line.split(' ')))
    };
    as_eve(&cluster, "rmadmin -refreshQueues").fails_with("eve may not reload the queues");
    cluster.tusk("rmadmin -refreshQueues").ok();
    let listing = cluster.tusk("queue -list all").ok();
    assert!(
        listing.contains("|    dev     |   root.dev   | RUNNING |  25.00%  |       .00%       |      50.00%      |"),
        "{listing}"
    );

    inputs(&cluster, 1);
    script(&cluster, "map", "hold map");
    let line = |queue: &str| {
        format!("{STREAMING} -D mapreduce.job.queuename={queue} -files map -mapper map -input /in -output /out")
    };
    cluster.tusk(&line("default")).fails_with("may not submit to root.default");
    cluster.tusk(&line("absent")).fails_with("there is no queue \"absent\"");
    let job = Submitter::start(&cluster, &line("dev"));
    let (id, map) = (job.job().replace("job", "application"), wait_for_hold(&cluster, "map"));
    wait_until("the master to register", || rest(&cluster, "/metrics")["clusterMetrics"]["appsRunning"] == 1);
    let listing = cluster.tusk("application -list").ok();
    assert!(listing.contains("):1\n") && listing.contains("\t  root.dev\t           RUNNING\t"), "{listing}");
    let dev = &rest(&cluster, "/scheduler")["scheduler"]["schedulerInfo"]["queues"]["queue"][1];
    assert_eq!([&dev["absoluteMaxCapacity"], &dev["resourcesUsed"]["memory"]], [50.0, 1024.0]);
    let node = rest(&cluster, "/nodes?states=running")["nodes"]["node"][0]["id"].as_str().unwrap().to_owned();
    assert!(cluster.tusk("node -list").ok().contains(&node));
    assert!(cluster.tusk(&format!("node -status {node}")).ok().contains("\tMemory-Used : 1024MB\n"));

    write_capacities(&cluster, &format!("{queues} root.dev.user-limit=3"));
    cluster.tusk("rmadmin -refreshQueues").fails_with("root.dev.user-limit is \"3\" in ");
    std::fs::remove_file(cluster.conf_dir().join("capacity-scheduler.xml")).unwrap();
    cluster.tusk("rmadmin -refreshQueues").fails_with("capacity-scheduler.xml is gone");
    write_capacities(&cluster, queues);
    cluster.tusk("rmadmin -refreshQueues").ok();
    cluster.tusk(&format!("application -changeQueue default -appId {id}")).ok();
    as_eve(&cluster, &format!("application -kill {id}")).fails_with("eve may not kill");
    cluster.tusk(&format!("application -kill {id}")).ok();
    wait_for_exit(&map);

    cluster.up_again("");
    let status = cluster.tusk(&format!("application -status {id}")).ok();
    assert!(status.contains("Queue : root.default\n") && status.contains("\tState : KILLED\n"), "{status}");
    assert!(
        rest(&cluster, "/apps?queue=default&finalStatus=killed")["apps"]["app"][0]["amHostHttpAddress"].is_string()
    );
    assert_eq!(rest(&cluster, "/apps?states=RUNNING")["apps"].to_string(), "{}");
    assert_eq!(rest(&cluster, "/apps/application_1_1")["RemoteException"]["exception"], "NotFoundException");

    fs::remove_file(cluster.conf_dir().join("capacity-scheduler.xml")).unwrap();
    cluster.write_local("cluster/conf/fair-scheduler.xml", "<allocations><queue name='night'/></allocations>");
    wait_until("the file to be noticed", || cluster.tusk("queue -status night").stdout.contains("<memory : 1536,"));
}

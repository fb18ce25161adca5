//! Apache's job master, when tusk's servers die under it.

use tusk_client::jobs::{Jobs, State};
use tusk_protocol::yarn::ApplicationId;

use super::LIGHT_JVMS;
use crate::harness::{Compute, RESOURCE_MANAGER, Server, wait_until};
use crate::jobs::NO_TWINS;
use crate::running_jobs::{Submitter, release, script, wait_for_hold};

/// What docs/java.md gives for a configuration that `tusk up` did not write, with a class path for one machine.
const SETTINGS: &str = "dfs.replication=2 mapreduce.framework.name=yarn yarn.application.classpath=${java.class.path}
    yarn.resourcemanager.connect.retry-interval.ms=1000 yarn.client.nodemanager-connect.max-wait-ms=1
    ipc.client.connect.retry.interval=100";

#[test]
#[ignore = "needs Java and Maven"]
fn a_job_survives_a_restart_of_the_resource_manager_and_the_loss_of_a_worker() {
    let mut cluster = Compute::start(2, &format!("{SETTINGS} {LIGHT_JVMS}"));
    let _history = Server::start(cluster.command().args(["serve", "historyserver"])).unwrap();
    let fs = cluster.fs();
    for name in ["a", "b", "c"] {
        fs.write(&cluster.path(&format!("/in/{name}")), format!("{name}\n").as_bytes()).unwrap();
    }
    // The worker without the master gets two of the three maps. One ends and leaves its output there, and one waits.
    script(&cluster, "map", "mkdir $SITE/$NM_HOST || { echo $NM_HOST > $SITE/victim; hold held; }\ncat");
    let options = "-D mapreduce.job.reduce.slowstart.completedmaps=1 -files map";
    let line = format!("streaming {NO_TWINS} {options} -mapper ./map -input /in -output /out");
    let submitter = Submitter::spawn(cluster.apache_command().args(line.split(' ')));
    let job = ApplicationId::parse_with_prefix(&submitter.job(), "job").unwrap();

    wait_for_hold(&cluster, "held");
    let jobs = Jobs::new(fs.as_async()).unwrap();
    let is_one_container_on_each = || {
        let nodes = fs.block_on(jobs.cluster.nodes()).unwrap();
        nodes.iter().map(|node| node.containers).eq([1, 1])
    };
    wait_until("the other maps to end", is_one_container_on_each);
    cluster.restart(RESOURCE_MANAGER);
    wait_until("the nodes to rejoin", is_one_container_on_each);
    cluster.kill(if cluster.read_local("victim") == b"127.0.0.2\n" { 1 } else { 2 });
    release(&cluster, "held");

    submitter.wait().ok();
    assert_eq!(cluster.tusk("dfs -cat /out/part-00000").ok(), "a\t\nb\t\nc\t\n");
    let details = fs.block_on(jobs.find(job)).unwrap().unwrap().details;
    let count = |state| details.attempts.iter().filter(|attempt| attempt.state == state).count();
    assert_eq!((details.master.as_ref().unwrap().number, count(State::Killed), count(State::Failed)), (1, 2, 0));
}

//! `tusk job` and `tusk logs`.

use super::{Submitter, job_id, release, script, wait_for_exit, wait_for_hold};
use crate::harness::{Apache, Cluster, Outcome, Site, wait_for, wait_until};
use crate::jobs::{counter, log_of, paths};

const JOB: &str = "streaming -D mapreduce.job.name=demo -files map -mapper map -input /in -output /out";
const TASK_COUNTERS: &str = "org.apache.hadoop.mapreduce.TaskCounter";

fn prepare(site: &Site, then: &str) {
    site.fs().write(&site.path("/in"), b"b\na\n").unwrap();
    let report = "echo reporter:counter:Mine,Runs,7 >&2; echo reporter:status:half way >&2";
    script(site, "map", &format!("echo said by $A >&2; {report}\n{then}\ncat"));
}

/// The output of `tusk logs`, once the job's logs have left the nodes.
fn gathered_logs(site: &Site, job: &str) -> String {
    let logs = || Some(site.tusk(&format!("logs -applicationId {job}")).stdout);
    wait_for("the logs to be gathered", || {
        logs().filter(|logs| logs.contains("AGGREGATED") && !logs.contains("Type: LOCAL"))
    })
}

#[test]
fn a_job_is_seen_while_it_runs_and_as_soon_as_it_has_ended() {
    let cluster = Cluster::up("--workers 2");
    prepare(&cluster, "hold held");
    let submitter = Submitter::start(&cluster, JOB);
    let job = submitter.job();
    let (status, attempt) = (format!("job -status {job}"), job.replace("job", "attempt") + "_m_000000_0");
    wait_until("the task's status", || cluster.tusk(&status).ok().contains("\thalf way\n"));
    assert!(cluster.tusk(&status).ok().contains("Job state: RUNNING\n"));
    let list = cluster.tusk("job -list").ok();
    assert!(list.starts_with("Total jobs:1\n") && list.contains(&job) && list.contains("demo\t   RUNNING"), "{list}");
    assert_eq!(cluster.tusk(&format!("job -counter {job} Mine Runs")).ok(), "7\n");
    let logs = cluster.tusk(&format!("job -logs {job} {attempt}")).ok();
    assert!(
        logs.contains("Type: LOCAL") && logs.contains(&format!("Running {attempt}\nsaid by m_000000_0\n")),
        "{logs}"
    );

    release(&cluster, "held");
    let log = log_of(submitter.wait());
    let status = cluster.tusk(&status).ok();
    assert!(status.contains("map() completion: 1.0\nreduce() completion: 1.0\nJob state: SUCCEEDED\n"), "{status}");
    assert!(log.contains(&status[status.find("Counters: ").unwrap()..]), "{status}");
    let bytes = ["HDFS: Number of bytes read", "HDFS: Number of bytes written"].map(|name| counter(&log, name));
    assert_eq!(bytes, [4, 6]);
    assert_eq!(cluster.tusk(&format!("job -counter {job} {TASK_COUNTERS} MAP_INPUT_RECORDS")).ok(), "2\n");
    assert!(cluster.tusk("job -list").ok().starts_with("Total jobs:0\n"));
    assert!(cluster.tusk("job -list all").ok().contains("SUCCEEDED"));
    assert!(gathered_logs(&cluster, &job).contains("said by m_000000_0\n"));
    let end = cluster.tusk(&format!("logs -applicationId {job} -log_files worker-0.stderr -size -5")).ok();
    assert!(end.contains("LogContents:\n00_0\n\nEnd of") && end.matches("Container: ").count() == 1, "{end}");

    cluster.tusk(&format!("job -kill {job}")).fails_with("it has already succeeded");
    cluster.tusk("job -status job_1_0001").fails_with("Could not find job job_1_0001");
    cluster.tusk("job -status 17").fails_with("is not an id");
    cluster.tusk("logs -applicationId application_1_0001").fails_with("Can not find");
}

#[test]
fn a_killed_job_is_tidied_up_and_recorded_even_if_its_submitter_is_gone() {
    let cluster = Cluster::up("");
    prepare(&cluster, "hold held");
    // Dropping the submitter kills it.
    let (job, pid) = (Submitter::start(&cluster, JOB).job(), wait_for_hold(&cluster, "held"));
    let mapred = cluster.dir().join("mapred");
    std::os::unix::fs::symlink(cluster.command().get_program(), &mapred).unwrap();
    let mut kill = std::process::Command::new(mapred);
    kill.args(["job", "-kill", &job]).env("HADOOP_CONF_DIR", cluster.conf_dir()).env_remove("HADOOP_USER_NAME");
    assert_eq!(Outcome::of(&mut kill).ok(), format!("Killed job {job}\n"));
    assert_eq!(paths(&cluster), ["/in"]);
    wait_for_exit(&pid);
    let status = cluster.tusk(&format!("job -status {job}")).ok();
    assert!(status.contains("Job state: KILLED") && status.contains("Killed map tasks=1"), "{status}");
}

#[test]
fn the_first_job_of_an_ordinary_user_is_recorded_and_private() {
    let cluster = Cluster::up("");
    cluster.fs().write(&cluster.path("/user/ann/in"), b"word").unwrap();
    cluster.tusk("dfs -chown -R ann /user/ann").ok();
    let run_as = |user, line: &str| Outcome::of(cluster.command().env("HADOOP_USER_NAME", user).args(line.split(' ')));
    let job = job_id(&log_of(run_as("ann", "example wordcount in out"))).unwrap();
    assert!(run_as("ann", &format!("job -status {job}")).ok().contains("Map input records=1"));
    gathered_logs(&cluster, &job);
    assert!(run_as("ann", &format!("job -logs {job}")).ok().contains("Running attempt_"));
    for folder in ["/tmp/logs/ann", "/tmp/hadoop-yarn/staging/history/done_intermediate/ann"] {
        run_as("bob", &format!("dfs -touchz {folder}/forged")).fails_with("Permission denied");
    }
    for command in ["-status", "-logs"] {
        run_as("bob", &format!("job {command} {job}")).fails_with("Permission denied");
    }
}

#[test]
#[ignore = "needs Java and Maven"]
fn apaches_command_reads_the_logs_that_we_gather() {
    let cluster = Cluster::up("");
    prepare(&cluster, "seq 30000 >&2");
    let job = job_id(&log_of(cluster.tusk(JOB))).unwrap();
    let ours = gathered_logs(&cluster, &job);
    let apaches = cluster.apache(&format!("logs -applicationId {}", job.replace("job", "application"))).ok();
    let lines = apaches.split_inclusive('\n').filter(|line| !line.starts_with("LogLastModifiedTime:"));
    assert!(ours.contains("\n30000\n") && String::from_iter(lines) == ours, "{apaches:.2000}");
}

#[test]
#[ignore = "needs Java and Maven"]
fn on_apache_our_jobs_status_and_logs_are_found() {
    let apache = Apache::up(
        "--only namenode,datanode,resourcemanager,nodemanager yarn.nodemanager.log-aggregation.compression-type=gz",
    );
    prepare(&apache, "seq 30000 >&2");
    let job = job_id(&log_of(apache.tusk(JOB))).unwrap();
    assert_eq!(apache.tusk(&format!("job -counter {job} Mine Runs")).ok(), "7\n");
    let logs = gathered_logs(&apache, &job);
    assert!(logs.contains("said by m_000000_0\n") && logs.contains("\n30000\n"), "{logs:.2000}");
}

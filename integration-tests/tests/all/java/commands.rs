//! Looking at a job of Apache's Streaming jar, while it runs and afterwards: with Apache's commands, ours, and REST.

use serde_json::json;

use super::{apache_prints, cluster};
use crate::harness::{Site, wait_until};
use crate::running_jobs::history::{column, get, with};
use crate::running_jobs::{Submitter, release, script, wait_for_hold};

const RECORDS: &str = "org.apache.hadoop.mapreduce.TaskCounter MAP_INPUT_RECORDS";

#[test]
#[ignore = "needs Java and Maven"]
fn a_job_can_be_looked_at_while_it_runs_and_afterwards() {
    let mut cluster = cluster("");
    script(&cluster, "map", "[ $A = m_000000_0 ] && exit 1\necho said by $A >&2\nhold held\ncat");
    let line =
        "streaming -D mapreduce.job.maps=1 -D db.password=hunter2 -files map -mapper ./map -input /in -output /out";
    let submitter = Submitter::spawn(cluster.apache_command().args(line.split(' ')));
    let job = submitter.job();
    let [application, task, attempt] = ["application", "task", "attempt"].map(|kind| job.replace("job", kind));
    let [task, failed, succeeded] = [task + "_m_000000", format!("{attempt}_m_000000_0"), attempt + "_m_000000_1"];

    wait_for_hold(&cluster, "held");
    apache_prints(
        &cluster,
        &[
            ("job -list".into(), &[&job, "RUNNING"]),
            (format!("job -status {job}"), &["Job state: RUNNING"]),
            ("application application -list".into(), &[&application, "MAPREDUCE", "RUNNING"]),
            (format!("application applicationattempt -list {application}"), &["_000001", "RUNNING"]),
            (
                format!("application container -list {}_000001", job.replace("job", "appattempt")),
                &["Total number of containers :2"],
            ),
            ("node -list".into(), &["Total Nodes:1", "RUNNING"]),
            ("queue -status default".into(), &["State : RUNNING"]),
            ("rmadmin -refreshQueues".into(), &[]),
            (format!("logs -applicationId {application} -am 1 -log_files syslog"), &["Created MRAppMaster"]),
            (format!("logs -applicationId {application}"), &["LogAggregationType: LOCAL", "said by m_000000_1"]),
        ],
    );
    release(&cluster, "held");
    submitter.wait().ok();
    assert_eq!(cluster.tusk("dfs -cat /out/part-00000").ok(), "not to be\t\nto be or\t\n");

    // First from the files that the master left, then from the history server's record.
    let ours_tell = |site: &Site| {
        assert!(site.tusk(&format!("job -status {job}")).ok().contains(&format!("{failed}\tFAILED")));
        assert_eq!(site.tusk(&format!("job -counter {job} {RECORDS}")).ok(), "2\n");
        assert!(site.tusk(&format!("job -logs {job} {succeeded}")).ok().contains("said by m_000000_1"));
    };
    ours_tell(&cluster);
    assert_eq!(column(&get(&cluster, "")["jobs"]["job"], "id"), json!([job]));
    let logs = format!("logs -applicationId {application}");
    wait_until("the logs to be gathered", || cluster.tusk(&logs).ok().contains("AGGREGATED"));
    cluster.up_again("");
    ours_tell(&cluster);

    let about = |path: &str| get(&cluster, &format!("/{job}{path}"));
    let facts = ["mapsTotal", "reducesCompleted", "failedMapAttempts", "successfulMapAttempts"];
    assert_eq!(facts.map(|fact| about("")["job"][fact].as_u64().unwrap()), [1; 4]);
    assert_eq!(with(&about("/conf")["conf"]["property"], "name", "db.password")["value"], "<redacted>");
    let attempts = &about(&format!("/tasks/{task}/attempts"))["taskAttempts"]["taskAttempt"];
    assert_eq!((column(attempts, "state"), &attempts[1]["rack"]), (json!(["FAILED", "SUCCEEDED"]), &json!("/rack1")));
    assert!(attempts[0]["diagnostics"].as_str().unwrap().contains("subprocess failed with code 1"));

    apache_prints(
        &cluster,
        &[
            ("job -list all".into(), &[&job, "SUCCEEDED"]),
            (format!("job -status {job}"), &["Number of maps: 1", "Job state: SUCCEEDED", "Map input records=2"]),
            (format!("job -counter {job} {RECORDS}"), &["2\n"]),
            (format!("job -events {job} 0 10"), &[&format!("FAILED {failed}"), &format!("SUCCEEDED {succeeded}")]),
            (format!("job -list-attempt-ids {job} MAP completed"), &[&succeeded]),
            (format!("job -history {job}"), &["Status: SUCCEEDED", "Task Summary"]),
            (format!("job -config {job} job.xml"), &[]),
            (format!("job -logs {job} {succeeded}"), &["said by m_000000_1"]),
            (logs, &["said by m_000000_1", "MRAppMaster"]),
            (format!("application application -status {application}"), &["Final-State : SUCCEEDED"]),
        ],
    );
    assert!(String::from_utf8(cluster.read_local("job.xml")).unwrap().contains("stream.map.streamprocessor"));
}

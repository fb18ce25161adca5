//! The history server.

use serde_json::{Value, json};

use super::{job_id, script};
use crate::harness::{Cluster, wait_until};
use crate::jobs::log_of;

/// `path` follows that of the list of jobs.
pub fn get(cluster: &Cluster, path: &str) -> Value {
    let address = cluster.config().lookup("mapreduce.jobhistory.webapp.address").unwrap().unwrap();
    cluster.get_json(&address, &format!("/ws/v1/history/mapreduce/jobs{path}"))
}

/// One field of each element.
pub fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|element| element[field].clone()).collect()
}

pub fn with<'a>(list: &'a Value, field: &str, value: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|element| element[field] == value).unwrap()
}

fn files_in(cluster: &Cluster, folder: &str) -> Vec<String> {
    let listing = cluster.tusk(&format!("dfs -ls -R {folder}")).stdout;
    listing.lines().filter(|line| line.starts_with('-')).map(|line| line.rsplit(' ').next().unwrap().into()).collect()
}

#[test]
fn finished_jobs_are_served_with_hadoops_api_and_outlive_the_resource_managers_memory() {
    let mut cluster = Cluster::up("-D mapreduce.jobhistory.done-dir=/done");
    cluster.fs().write(&cluster.path("/in"), b"b\na\n").unwrap();
    script(&cluster, "map", "[ $A = m_000000_0 ] && echo out of cheese >&2 && exit 1\ncat");
    let secrets = "-D db.password=hunter2 -D db.user=ann -files map -cmdenv API_SECRET=hunter2";
    let job =
        job_id(&log_of(cluster.tusk(&format!("streaming {secrets} -mapper map -input /in -output /out")))).unwrap();
    // The master is the parent of the worker that starts the script, and leaves no record.
    script(&cluster, "doom", "kill -9 $(cut -d' ' -f4 /proc/$PPID/stat); cat");
    cluster.tusk("streaming -files doom -mapper doom -input /in -output /none").fails_with("failed");
    assert_eq!(column(&get(&cluster, "")["jobs"]["job"], "state"), json!(["SUCCEEDED", "FAILED"]));

    let files = files_in(&cluster, "/done");
    assert!(files.len() == 2 && files[0].ends_with(&format!("/000000/{job}.json")), "{files:?}");
    let stored = cluster.tusk(&format!("dfs -cat {}", files[0])).ok();
    assert!(stored.starts_with("{\"Version1\":") && !stored.contains("hunter2"));
    cluster.kill();
    std::fs::remove_dir_all(cluster.cluster_dir().join("data/yarn/resourcemanager")).unwrap();
    cluster.up_again("");

    assert!(cluster.tusk(&format!("job -status {job}")).ok().contains("_m_000000_0\tFAILED"));
    assert_eq!(column(&get(&cluster, "?state=SUCCEEDED&startedTimeBegin=1")["jobs"]["job"], "id"), json!([job]));
    assert_eq!(get(&cluster, "?user=nobody")["jobs"]["job"], json!([]));
    let about = |path: &str| get(&cluster, &format!("/{job}{path}"));
    let facts = ["mapsTotal", "reducesCompleted", "failedMapAttempts", "successfulMapAttempts"];
    assert_eq!(facts.map(|fact| about("")["job"][fact].as_u64().unwrap()), [1; 4]);
    assert_eq!(about("/jobattempts")["jobAttempts"]["jobAttempt"][0]["id"], 1);
    let settings = &about("/conf")["conf"]["property"];
    assert_eq!(["db.password", "db.user"].map(|name| &with(settings, "name", name)["value"]), ["<redacted>", "ann"]);
    let groups = &about("/counters")["jobCounters"]["counterGroup"];
    let counters = &with(groups, "counterGroupName", "org.apache.hadoop.mapreduce.TaskCounter")["counter"];
    let expected =
        json!({"name": "MAP_INPUT_RECORDS", "totalCounterValue": 2, "mapCounterValue": 2, "reduceCounterValue": 0});
    assert_eq!(counters[0], expected);

    let [task, attempt] = [("task", ""), ("attempt", "_1")].map(|(it, end)| job.replace("job", it) + "_m_000000" + end);
    assert_eq!(column(&about("/tasks")["tasks"]["task"], "type"), json!(["MAP", "REDUCE"]));
    assert_eq!(column(&about("/tasks?type=m")["tasks"]["task"], "id"), json!([task]));
    let of_task = |path: &str| about(&format!("/tasks/{task}{path}"));
    assert_eq!(of_task("")["task"]["successfulAttempt"], attempt);
    let attempts = &of_task("/attempts")["taskAttempts"]["taskAttempt"];
    assert_eq!((column(attempts, "state"), &attempts[1]["rack"]), (json!(["FAILED", "SUCCEEDED"]), &json!("/rack1")));
    assert!(attempts[0]["diagnostics"].as_str().unwrap().contains("out of cheese"));
    assert_eq!(of_task(&format!("/attempts/{attempt}"))["taskAttempt"], attempts[1]);
    let groups =
        &of_task(&format!("/attempts/{attempt}/counters"))["jobTaskAttemptCounters"]["taskAttemptCounterGroup"];
    assert!(groups.is_array() && *groups == of_task("/counters")["jobTaskCounters"]["taskCounterGroup"]);

    for (path, error) in [("/job_1_0001", "NotFound"), ("/x/conf", "NotFound"), ("?limit=0", "BadRequest")] {
        assert_eq!(get(&cluster, path)["RemoteException"]["exception"], format!("{error}Exception"));
    }
}

#[test]
fn history_and_logs_expire() {
    let mut cluster = Cluster::up("");
    cluster.fs().write(&cluster.path("/in"), b"word").unwrap();
    let job = job_id(&log_of(cluster.tusk("example wordcount /in /out"))).unwrap();
    wait_until("the record and the logs", || {
        files_in(&cluster, "/tmp").iter().filter(|file| !file.ends_with(".tmp")).count() == 2
    });
    let timers = "-D mapreduce.jobhistory.move.interval-ms=50 -D mapreduce.jobhistory.cleaner.interval-ms=50";
    cluster
        .up_again(&format!("{timers} -D mapreduce.jobhistory.max-age-ms=1 -D yarn.log-aggregation.retain-seconds=0"));
    wait_until("both to go", || files_in(&cluster, "/tmp").is_empty());
    assert_eq!(get(&cluster, "")["jobs"]["job"], json!([]));
    assert_eq!(get(&cluster, &format!("/{job}"))["RemoteException"]["exception"], "NotFoundException");
}

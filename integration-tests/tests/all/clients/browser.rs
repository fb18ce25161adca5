//! The web pages, in Chromium. With `TUSK_SCREENSHOTS` set to a folder, a picture of each is left there.

use tusk_client::jobs::{Attempt, Jobs, TaskKind};
use tusk_daemon::pages::Owner;
use tusk_protocol::yarn::ApplicationId;

use super::python;
use crate::harness::{Cluster, Outcome};

/// It is a legal name for a file, a job and a user alike.
const HTML: &str = "<img src=x onerror=alert(1)>\"'&amp;#?%2e";
const MANY_TASKS: u32 = 10_000;

#[test]
#[ignore = "needs Python and Chromium"]
fn every_page_works_in_a_browser() {
    let cluster = Cluster::up("--workers 4 --racks 2 -D dfs.blocksize=1m");
    let (fs, home) = (cluster.fs(), cluster.path("/user").join(HTML));
    fs.mkdirs(&home).unwrap();
    fs.set_owner(&home, Some(HTML), None).unwrap();
    let namenode = &Owner::NameNode.addresses(&cluster.config()).unwrap()[0];
    let mut script = python(&cluster, "with_chromium.py");
    script.arg(cluster.command().get_program()).args([format!("http://{namenode}"), record_a_large_job(&cluster)]);
    Outcome::of(script.arg(HTML)).ok();
}

/// Runs a small job, and records it again under another id with its map many times over.
fn record_a_large_job(cluster: &Cluster) -> String {
    cluster.fs().write(&cluster.path("/small"), b"word").unwrap();
    cluster.tusk("example wordcount /small /counted").ok();
    let fs = cluster.fs();
    fs.block_on(async {
        let jobs = Jobs::new(fs.as_async()).unwrap();
        let small = jobs.reports().await.unwrap()[0].id;
        let (mut record, id) = (jobs.find(small).await.unwrap().unwrap(), ApplicationId { number: 9999, ..small });
        let map = record.details.attempts.iter().find(|attempt| attempt.kind == TaskKind::Map).unwrap().clone();
        let copy = |task| {
            let started_ms = map.started_ms + u64::from(task);
            Attempt { task, started_ms, finished_ms: started_ms + 4, ..map.clone() }
        };
        record.details.attempts = (0..MANY_TASKS).map(copy).collect();
        (record.summary.id, record.summary.maps.total) = (id.with_prefix("job"), MANY_TASKS);
        record.summary.maps.completed = MANY_TASKS;
        jobs.history.publish(id, &record).await.unwrap();
        record.summary.id
    })
}

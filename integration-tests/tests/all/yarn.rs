//! YARN in a whole cluster whose process crashes.

use std::fs;

use tusk_client::yarn;
use tusk_protocol::yarn::{ContainerRequest, LaunchContext, Resource, Submission, shell};

use crate::harness::{Cluster, is_alive, wait_for, wait_until};

#[test]
fn containers_die_with_a_killed_cluster_and_their_application_resumes() {
    let mut cluster = Cluster::up("-D yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms=100");
    let pids = cluster.dir().join("pids");
    let script = format!("trap '' TERM HUP IO; sleep 600 & echo $$ $! >> '{}'; wait", pids.display());
    let master = LaunchContext { command: format!("bash -c {}", shell::literal(&script)), ..LaunchContext::default() };
    let client = yarn::Cluster::new(&cluster.config()).unwrap();
    cluster.fs().block_on(async {
        let (id, size) = (client.new_application().await.unwrap(), Resource::new(128, 1));
        client.submit(&Submission::new(id, "sleep", "TEST", &ContainerRequest::new(size), master)).await.unwrap();
    });

    let line = |number| fs::read_to_string(&pids).ok()?.lines().nth(number).map(str::to_owned);
    let first = wait_for("the first master", || line(0));
    assert!(first.split(' ').all(is_alive));
    cluster.kill();
    wait_until("its processes to die", || !first.split(' ').any(is_alive));

    cluster.up_again("");
    assert!(wait_for("the second master", || line(1)).split(' ').all(is_alive));
}

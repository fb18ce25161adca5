//! Apache's Java client, hdfs-native and the Go client, while leaders are killed.
//!
//! Each program holds one file open, and writes and reads others until a file `stop` appears. For each of those it
//! prints `ok` or why it failed.

use std::fs::{self, File};
use std::process::Command;
use std::time::{Duration, Instant};

use super::{PROGRAMS, as_client, python};
use crate::harness::{Group, wait_until};

/// The Go client will not try a NameNode again any sooner, whatever has become of the others.
const GO_BACKOFF: Duration = Duration::from_secs(5);
const KILLS: usize = 2;

#[test]
#[ignore = "needs Java, Python and Go"]
fn each_client_works_on_while_the_leader_is_killed() {
    // An election that a starved machine brought about would be one more failure for each client.
    let mut group = Group::start(None, "dfs.blocksize=1048576 tusk.namenode.election.timeout=2s");
    let mut java = group.apache_command();
    java.arg(format!("{PROGRAMS}/Failover.java"));
    let mut go = as_client(&group, "go");
    go.args(["run", "-C", &format!("{PROGRAMS}/go"), "./failover"]).arg(group.dir());
    let programs = [("java", java, 0), ("native", python(&group, "failover_hdfs_native.py"), 1), ("go", go, 1)];
    let dir = group.dir().to_owned();
    let start = |(name, mut command, failures_per_kill): (&'static str, Command, usize)| {
        (name, command.stdout(File::create(dir.join(name)).unwrap()).spawn().unwrap(), failures_per_kill)
    };
    let mut clients = programs.map(start);
    let output = |name| fs::read_to_string(dir.join(name)).unwrap();
    let mut await_progress = || {
        for (name, process, _) in &mut clients {
            let goal = output(*name).matches("ok\n").count() + 5;
            wait_until(&format!("{name} to get on"), || {
                assert_eq!(process.try_wait().unwrap(), None, "{name} has ended: {}", output(*name));
                output(*name).matches("ok\n").count() >= goal
            });
        }
    };

    for _ in 0..KILLS {
        await_progress();
        let start = Instant::now();
        while start.elapsed() < GO_BACKOFF {
            await_progress();
        }
        let (leader, _) = group.settled();
        group.kill(leader);
        await_progress();
        group.restart(leader);
    }
    group.write_local("stop", "");
    for (name, mut process, failures_per_kill) in clients {
        let (status, output) = (process.wait().unwrap(), output(name));
        let failures = Vec::from_iter(output.lines().filter(|&line| line != "ok"));
        println!("{name}: {} rounds, and these failures: {failures:?}", output.lines().count());
        assert!(status.success() && failures.len() <= KILLS * failures_per_kill);
        assert_eq!(group.tusk(&format!("dfs -cat /{name}/open")).ok(), "before and after");
    }
    assert_eq!(group.apache("haadmin -getAllServiceState").ok().matches(" standby").count(), 2);
}

//! What clients see of followers, and of a failover.

use std::io::Write;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use tusk_client::CreateOptions;
use tusk_protocol::proto::hdfs::*;
use tusk_protocol::proto::tusk::HandOverRequest;
use tusk_protocol::{class, protocols};

use super::others;
use crate::harness::{Cluster, Group, MEMBERS, noise, wait_until};

#[test]
fn a_follower_sends_callers_on_and_holds_them_during_an_election() {
    let mut group = Group::start(None, "");
    let (leader, _) = group.settled();
    let followers = others(leader).map(|member| group.client_of(member, protocols::CLIENT_NAMENODE));
    let stat = GetFileInfoRequestProto { src: "/".into() };
    group.runtime.block_on(async {
        let unknown = followers[0].call(&HandOverRequest::default()).await;
        assert!(unknown.unwrap_err().is(class::NO_SUCH_METHOD));
        assert!(followers[0].call(&stat).await.unwrap_err().is(class::STANDBY));
        let mkdirs = MkdirsRequestProto { src: "/d".into(), ..Default::default() };
        assert!(followers[0].call(&mkdirs).await.unwrap_err().is(class::STANDBY));
    });
    for operation in ["GETFILESTATUS", "OPEN", "GETHOMEDIRECTORY"] {
        let address = group.http_address(others(leader)[0]).to_string();
        let answer = group.http_get(&address, &format!("/webhdfs/v1/?op={operation}"), "");
        assert!(answer.contains(" 403 ") && answer.contains(&format!(r#""javaClassName":"{}""#, class::STANDBY)));
    }

    group.kill(leader);
    // One round, with no second try, is all that some clients make.
    let served = followers.iter().filter(|follower| group.runtime.block_on(follower.call(&stat)).is_ok());
    assert_eq!(served.count(), 1);
}

#[test]
fn writers_leases_and_retries_carry_on_and_every_member_comes_to_the_same_state() {
    let mut group = Group::start(None, "");
    let (fs, content) = (group.fs(), noise(1, 300_000));
    let [log, abandoned, old, new] = ["/log", "/abandoned", "/old", "/new"].map(|name| fs.resolve(name).unwrap());
    let [mut writer, mut quitter] = [&log, &abandoned].map(|path| fs.create(path, &CreateOptions::default()).unwrap());
    quitter.write_all(b"flushed").unwrap();
    quitter.hflush().unwrap();
    drop(quitter);
    fs.write(&old, b"").unwrap();
    let (leader, _) = group.settled();
    let client = group.client_of(leader, protocols::CLIENT_NAMENODE);
    let mut rename = client.prepare(&RenameRequestProto { src: old.path().into(), dst: new.path().into() });
    assert!(group.runtime.block_on(client.send(&mut rename)).unwrap().result);

    for (round, piece) in content.chunks(100_000).enumerate() {
        let (leader, _) = group.settled();
        match round {
            0 => group.kill(leader),
            1 => group.signal(leader, Signal::STOP),
            _ => group.stop(leader),
        }
        writer.write_all(piece).unwrap();
        writer.hsync().unwrap();
        assert!(fs.append(&log).err().unwrap().to_string().contains("this file lease is currently owned by"));
        let successor = client.sibling(group.rpc_address(group.leader_among(&others(leader)).0));
        assert!(group.runtime.block_on(successor.send(&mut rename)).unwrap().result, "it gets its first answer again");
        // The first of these starts a recovery, which may still be running at the next failover.
        fs.recover_lease(&abandoned).unwrap();
        group.revive(leader);
        group.signal(leader, Signal::CONT);
    }
    writer.close().unwrap();
    wait_until("the recovery", || fs.is_file_closed(&abandoned).unwrap());
    assert!(fs.read(&log).unwrap() == content && fs.read(&abandoned).unwrap() == b"flushed");
    group.assert_agreement();

    MEMBERS.into_iter().for_each(|member| group.kill(member));
    MEMBERS.into_iter().for_each(|member| group.revive(member));
    group.settled();
    group.assert_agreement();
    assert!(fs.read(&log).unwrap() == content && group.tusk("fsck /").ok().contains("is HEALTHY"));
}

#[test]
fn an_operator_sees_each_member_and_moves_the_lead() {
    let mut group = Group::start(None, "");
    assert_eq!(group.tusk("haadmin -failover nn0 nn2").ok(), "Failover to nn2 successful\n");
    assert_eq!(group.tusk("haadmin -getServiceState nn2").ok(), "active\n");
    group.tusk("haadmin -failover nn9").fails_with("nn9 is not a voting member");

    assert_eq!(group.tusk("dfsadmin -safemode enter").ok().matches("Safe mode is ON in 127.").count(), 3);
    group.kill(2);
    group.tusk("dfs -mkdir /d").fails_with("Name node is in safe mode");
    group.tusk("dfsadmin -safemode leave").fails_with("cannot reach");
    group.tusk("dfs -mkdir /d").ok();
    group.tusk("haadmin -failover nn2").fails_with("nn2 does not answer");
    let table = group.tusk("haadmin").ok();
    let mut states = Vec::from_iter(table.lines().map(|line| line.split_whitespace().nth(2).unwrap()));
    states.sort_unstable();
    assert_eq!(states, ["STATE", "active", "down", "standby"]);
    assert!(group.tusk("dfsadmin -fetchImage .").ok().starts_with("Saved"));
}

#[test]
fn a_job_runs_on_while_the_leader_of_tusk_up_is_killed() {
    let mut cluster = Cluster::up("--workers 2");
    cluster.fs().write(&cluster.path("in"), b"a\nb\n").unwrap();
    cluster.up_again("--namenodes 3");
    let (started, go) = (cluster.dir().join("started"), cluster.dir().join("go"));
    let mapper =
        format!("sh -c 'touch {}; until [ -e {} ]; do sleep 0.01; done; cat'", started.display(), go.display());
    let mut command = cluster.command();
    command.args(["streaming", "-input", "in", "-output", "out", "-reducer", "cat", "-mapper", &mapper]);
    let job = command.stderr(Stdio::piped()).spawn().unwrap();
    wait_until("the mapper to start", || started.exists());

    let table = cluster.tusk("haadmin").ok();
    let leader = table.lines().find(|line| line.contains(" active ")).unwrap().split(' ').next().unwrap();
    let pid = String::from_utf8(cluster.read_local(&format!("cluster/{leader}.pid"))).unwrap();
    kill_process(Pid::from_raw(pid.trim().parse().unwrap()).unwrap(), Signal::KILL).unwrap();
    cluster.write_local("go", "");
    let outcome = job.wait_with_output().unwrap();
    assert!(outcome.status.success(), "{}", String::from_utf8_lossy(&outcome.stderr));
    assert_eq!(cluster.tusk("dfs -cat out/part-00000").ok(), "a\t\nb\t\n");
    wait_until("it to be started again", || !cluster.tusk("haadmin").ok().contains(" down "));
}

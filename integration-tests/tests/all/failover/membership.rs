//! Growing a group, replacing members, and keeping it from splitting.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use crate::harness::{Group, MEMBERS, WORKERS, wait_until};

/// Runs `change` while a client writes files, none of which may fail or be lost.
fn while_writing(group: &mut Group, folder: &str, change: impl FnOnce(&mut Group) + Send) {
    let (fs, is_over) = (group.fs(), AtomicBool::new(false));
    let path = |number| fs.resolve(&format!("{folder}/{number}")).unwrap();
    let write = || {
        let numbers = (0..).take_while(|&number| number == 0 || !is_over.load(Relaxed));
        numbers.inspect(|&number: &usize| fs.write(&path(number), &number.to_le_bytes()).unwrap()).count()
    };
    let count = thread::scope(|scope| {
        let writer = scope.spawn(write);
        let changed = scope.spawn(|| change(group)).join();
        is_over.store(true, Relaxed);
        changed.and(writer.join()).unwrap()
    });
    let reader = group.fs();
    (0..count).for_each(|number| assert_eq!(reader.read(&path(number)).unwrap(), number.to_le_bytes()));
}

#[test]
fn one_namenode_grows_into_three_with_no_restart() {
    let mut group = Group::start_with(None, "", &[0]);
    WORKERS.for_each(|worker| group.restart(worker));
    while_writing(&mut group, "/growing", |group| {
        group.configure(&MEMBERS);
        group.restart(1);
        wait_until("it to be taken in", || group.status(1, false).unwrap().members.len() == 2);
        assert!(!group.status(1, false).unwrap().votes, "two voters would be worse than one");
        group.restart(2);
        group.settled();
        let knows_workers = |member| group.status(member, false).unwrap().live_datanodes as usize == WORKERS.len();
        wait_until("the DataNodes to find the newcomers", || MEMBERS.into_iter().all(knows_workers));
    });
    while_writing(&mut group, "/rolling", |group| {
        for member in MEMBERS {
            group.stop(member);
            group.restart(member);
            group.settled();
        }
    });
    group.assert_agreement();
}

#[test]
fn a_dead_member_is_replaced_under_its_own_name_or_another() {
    let mut group = Group::start(None, "");
    while_writing(&mut group, "/files", |group| {
        group.wipe(0);
        group.restart(0);
        group.settled();

        group.tusk("haadmin -remove nn1").fails_with("nn1 is running. Stop it first");
        group.wipe(1);
        group.tusk("haadmin -remove nn1").fails_with("nn1 would leave two");
        group.configure(&[0, 2, 3]);
        group.restart(3);
        group.settled();
        assert_eq!(group.tusk("haadmin -remove nn1").ok(), "nn1 is no longer a member\n");
    });
    // Neither of the two that are left was there at the start.
    group.kill(2);
    while_writing(&mut group, "/more", |group| group.assert_agreement());
    let members = group.status(3, false).unwrap().members;
    assert!(members.len() == 3 && members.iter().all(|member| member.votes && member.name != "nn1"), "{members:?}");
}

#[test]
fn a_follower_that_is_far_behind_catches_up_from_an_image() {
    let mut group = Group::start(None, "dfs.namenode.checkpoint.txns=50");
    group.tusk("dfs -put cluster/conf/racks /early").ok();
    group.kill(2);
    let (fs, newest_image) = (group.fs(), |member| {
        let names = fs::read_dir(group.data_dir(member).join("current")).unwrap().map(|it| it.unwrap().file_name());
        names.filter_map(|name| name.to_str()?.strip_prefix("fsimage_")?.parse::<u64>().ok()).max().unwrap()
    });
    let mut numbers = 0..;
    wait_until("two checkpoints", || {
        numbers.by_ref().take(20).for_each(|number| fs.mkdirs(&fs.resolve(&format!("/{number}")).unwrap()).unwrap());

        newest_image(0).min(newest_image(1)) > 200
    });
    // Raft's log now starts at the image.
    [0, 1, 2].into_iter().for_each(|member| group.restart(member));
    group.settled();
    group.assert_agreement();
    group.tusk("haadmin -failover nn2").ok();
    assert_eq!(group.tusk("dfs -cat /early").ok().as_bytes(), group.read_local("cluster/conf/racks"));
    group.restart(2);
    group.assert_agreement();
}

#[test]
fn a_second_filesystem_is_not_made_or_served_beside_the_group() {
    let mut group = Group::start_with(None, "", &MEMBERS);
    group.settled();
    group.wipe(0);
    group.on(0, "format").fails_with("already holds a filesystem");
    assert!(!group.data_dir(0).exists());

    [1, 2].into_iter().for_each(|member| group.kill(member));
    group.on(0, "format").ok();
    group.restart(0);
    [1, 2].into_iter().for_each(|member| group.restart(member));
    wait_until("the one that leads alone to give way", || group.status(0, false).is_none());
    group.kill(0);
    group.on(0, "serve namenode").fails_with("holds a filesystem that this NameNode's folders are not part of");
    group.configure(&[0, 1]);
    group.on(0, "serve namenode").fails_with("neither of two could go on without the other");
}

#[test]
fn a_namenode_without_the_secret_gets_nothing() {
    let mut group = Group::start_with(None, "", &MEMBERS);
    group.settled();
    group.wipe(2);
    group.write_local("other-secret", "0123456789abcdef0123456789abcdef");
    let mut command = group.command_on(2, "serve namenode -Dtusk.secret.file=other-secret");
    let mut stranger = command.stderr(Stdio::piped()).spawn().unwrap();
    let complaint = BufReader::new(stranger.stderr.take().unwrap()).lines().next();
    stranger.kill().and_then(|()| stranger.wait()).unwrap();
    assert!(complaint.unwrap().unwrap().contains("The token or secret is not valid here"));
    assert!(!group.data_dir(2).exists());
}

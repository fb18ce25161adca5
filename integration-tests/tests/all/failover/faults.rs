//! Seeded faults, with each server on a machine of its own, while clients note all that they are told.
//!
//! `TUSK_FAILOVERS` and `TUSK_SEED` set the length and the seed of a run.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::{env, panic, thread};

use fastrand::Rng;
use rustix::process::Signal;
use tusk_history::NAMES;
use tusk_protocol::proto::hdfs::GetFileInfoRequestProto;
use tusk_protocol::{class, protocols};

use super::others;
use super::workload::{Kept, Workload, pattern, racing_path};
use crate::harness::{Group, MEMBERS, Network, WORKERS, noise, wait_until};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Kill,
    Wipe,
    Pause,
    HandOver,
    CutFromAll,
    /// Clients and DataNodes still reach it.
    CutFromMembers,
    /// From one member and one DataNode, which is no cause for a failover.
    CutFromSome,
    /// It hears the members and the DataNodes, and they do not hear it.
    Mute,
    /// They hear it, and it does not hear them.
    Deafen,
}

use Fault::*;

const FAULTS: [Fault; 9] = [Kill, Wipe, Pause, HandOver, CutFromAll, CutFromMembers, CutFromSome, Mute, Deafen];

fn start(settings: &str) -> Group {
    Group::start(Some(Network::new(WORKERS.end)), settings)
}

#[test]
#[ignore = "needs root"]
fn histories_are_linearizable_and_no_block_is_lost() {
    let number = |name, default| env::var(name).map_or(default, |text| text.parse().unwrap());
    let (goal, seed): (u64, u64) = (number("TUSK_FAILOVERS", 12), number("TUSK_SEED", 1));
    let (mut group, workload) = (start("dfs.namenode.checkpoint.txns=1000"), &Workload::default());
    let random = |number: u64| Rng::with_seed(seed << 8 | number);

    let (faults, kept) = thread::scope(|scope| {
        let fs = group.fs();
        let keeper = scope.spawn(move || workload.keep(fs, random(1)));
        let mut clients = Vec::new();
        for member in MEMBERS {
            let (racer, watcher, client) =
                (group.fs(), group.fs(), group.client_of(member, protocols::CLIENT_NAMENODE));
            clients.push(scope.spawn(move || workload.race(racer, random(2 + member as u64))));
            clients.push(scope.spawn(move || workload.watch(watcher, client)));
        }
        let await_progress = || {
            let goal = workload.steps.load(Relaxed) + 15;
            wait_until("the clients to get on", || {
                assert!(!keeper.is_finished() && !clients.iter().any(|client| client.is_finished()), "a client failed");
                workload.steps.load(Relaxed) >= goal
            });
        };
        let faults =
            panic::catch_unwind(panic::AssertUnwindSafe(|| inflict(&mut group, goal, random(0), await_progress)));
        workload.is_over.store(true, Relaxed);
        (faults.unwrap(), keeper.join().unwrap())
    });

    let calls = workload.history.check().unwrap_or_else(|failure| panic!("{failure}"));
    let fs = group.fs();
    for path in (0..NAMES).map(|name| racing_path(&fs, name)).filter(|path| fs.status(path).unwrap().is_some()) {
        let content = fs.read(&path).unwrap();
        assert!(content == pattern(0, content.len() as u64), "{path} has wrong bytes");
    }
    for Kept { path, content, replication } in &kept {
        let is_right =
            || fs.block_locations(path).unwrap().iter().all(|it| it.replicas.len() == usize::from(*replication));
        wait_until(&format!("{replication} replicas of {path}"), is_right);
        assert!(fs.read(path).unwrap() == *content);
    }
    assert!(group.tusk("fsck /").ok().contains("is HEALTHY"));
    group.assert_agreement();
    println!("seed {seed}: {goal} failovers in {faults:?}; {calls} calls linearizable; {} files whole", kept.len());
}

/// Goes on until the lead has moved `goal` times.
fn inflict(group: &mut Group, goal: u64, mut random: Rng, await_progress: impl Fn()) -> BTreeMap<Fault, u64> {
    let (mut counts, mut failovers, mut deck) = (BTreeMap::new(), 0, Vec::new());
    while failovers < goal {
        if deck.is_empty() {
            deck.extend(FAULTS);
            random.shuffle(&mut deck);
        }
        let (fault, (leader, _)) = (deck.pop().unwrap(), group.settled());
        let victim = if fault == HandOver || random.u8(..6) > 0 { leader } else { others(leader)[random.usize(..2)] };
        let (peer, worker) = (others(victim)[random.usize(..2)], random.usize(WORKERS));
        let servers = others(victim).into_iter().chain(WORKERS);
        eprintln!("after {failovers} failovers: {fault:?} {victim}, while {leader} leads");
        let network = group.network.as_mut().unwrap();
        match fault {
            Kill => group.kill(victim),
            Wipe => group.wipe(victim),
            Pause => group.signal(victim, Signal::STOP),
            // It may fail, if the successor has yet to notice that a cut has healed.
            HandOver => drop(group.tusk(&format!("haadmin -failover nn{peer}"))),
            CutFromAll => servers.chain([Network::CLIENT]).for_each(|other| network.cut_both_ways(victim, other)),
            CutFromMembers => others(victim).into_iter().for_each(|other| network.cut_both_ways(victim, other)),
            CutFromSome => [peer, worker].into_iter().for_each(|other| network.cut_both_ways(victim, other)),
            Mute => servers.for_each(|other| network.cut(victim, other)),
            Deafen => servers.for_each(|other| network.cut(other, victim)),
        }
        let candidates = if matches!(fault, HandOver | CutFromSome) { &MEMBERS[..] } else { &others(victim) };
        failovers += u64::from(group.leader_among(candidates).0 != leader);
        await_progress();
        group.network.as_mut().unwrap().heal();
        group.revive(victim);
        group.signal(victim, Signal::CONT);
        await_progress();
        *counts.entry(fault).or_default() += 1;
    }
    group.settled();
    counts
}

#[test]
#[ignore = "needs root"]
fn one_cut_link_stops_no_write_and_allows_no_stale_read() {
    let mut group = start("dfs.client.socket-timeout=1000");
    let (fs, content) = (group.fs(), noise(1, 1000));
    let [near, far, new] = ["/near", "/far", "/new"].map(|name| fs.resolve(name).unwrap());
    let (leader, _) = group.settled();

    // The client reaches the NameNodes, but not one rack.
    let rack: Vec<_> = WORKERS.filter(|worker| worker % 2 == 1).collect();
    rack.iter().for_each(|&worker| group.network.as_mut().unwrap().cut_both_ways(Network::CLIENT, worker));
    fs.write(&near, &content).unwrap();
    assert_eq!(fs.read(&near).unwrap(), content);
    group.network.as_mut().unwrap().heal();

    // A DataNode's calls reach the leader, and no reply comes back.
    group.network.as_mut().unwrap().cut(leader, WORKERS.start);
    fs.write(&far, &noise(2, 300_000)).unwrap();
    assert!(fs.read(&far).unwrap() == noise(2, 300_000));
    group.network.as_mut().unwrap().heal();

    // The old leader still reaches clients.
    let (leader, _) = group.settled();
    others(leader).into_iter().for_each(|other| group.network.as_mut().unwrap().cut(leader, other));
    group.leader_among(&others(leader));
    fs.mkdirs(&new).unwrap();
    let (old_leader, stat) =
        (group.client_of(leader, protocols::CLIENT_NAMENODE), GetFileInfoRequestProto { src: "/new".into() });
    assert!(group.runtime.block_on(old_leader.call(&stat)).unwrap_err().is(class::STANDBY));
}

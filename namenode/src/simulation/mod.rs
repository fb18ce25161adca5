//! Three real NameNodes with no sockets, under seeded faults, with simulated DataNodes and clients.
//!
//! A seed fixes the faults, the network's delays and each client's choices, but not how threads interleave.

mod clients;
mod datanodes;
mod members;
mod network;

use std::sync::Arc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use tusk_protocol::proto::tusk::GroupStatus;

use self::clients::Clients;
use self::members::Members;
use self::network::{DATANODES, Network};

const LEASE: Duration = Duration::from_millis(180);
const MEMBERS: [usize; 3] = [0, 1, 2];

#[derive(Clone, Copy, Debug)]
enum Fault {
    Kill,
    Wipe,
    Pause,
    /// From the other members, while clients and DataNodes still reach it.
    Isolate,
    /// From one other member, and from one DataNode.
    CutPartly,
    Mute,
    Deafen,
}

const FAULTS: [Fault; 7] =
    [Fault::Kill, Fault::Wipe, Fault::Pause, Fault::Isolate, Fault::CutPartly, Fault::Mute, Fault::Deafen];

#[test]
fn a_group_under_faults_is_linearizable_loses_no_block_and_agrees() {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (count, seed): (u64, u64) = (number("TUSK_FAULTS", 21), number("TUSK_SEED", 1));
    let (mut random, network) = (Rng::with_seed(seed), Arc::new(Network::new(seed)));
    let mut members = Members::start(&network);
    let first_term = settled(&members).1;
    let clients = Clients::start(&network, seed);
    let mut faults = Vec::from_iter(FAULTS.into_iter().cycle().take(count as usize));
    random.shuffle(&mut faults);

    for fault in faults {
        let (leader, term) = settled(&members);
        let victim = if random.u8(..4) > 0 { leader } else { random.usize(..3) };
        let others = MEMBERS.into_iter().filter(|&other| other != victim);
        eprintln!("{fault:?} {victim}, while {leader} leads");
        match fault {
            Fault::Kill | Fault::Wipe => members.kill(victim),
            Fault::Pause => members.pause(victim, 3 * LEASE),
            Fault::Isolate => others.for_each(|other| network.cut(&[(victim, other), (other, victim)])),
            Fault::CutPartly => {
                let (other, node) = ((victim + random.usize(1..3)) % 3, random.usize(DATANODES));
                network.cut(&[(victim, other), (other, victim), (victim, node)]);
            }
            Fault::Mute => others.for_each(|other| network.cut(&[(victim, other)])),
            Fault::Deafen => others.for_each(|other| network.cut(&[(other, victim)])),
        }
        if victim == leader && !matches!(fault, Fault::CutPartly | Fault::Pause) {
            wait_for("a new leader", || members.statuses(false).find(|(_, it)| it.is_active && it.term > term));
        }
        clients.await_progress();
        network.heal();
        if let Fault::Wipe = fault {
            members.wipe(victim);
        }
        members.revive(victim);
        clients.await_progress();
    }

    let calls = clients.finish();
    let terms = settled(&members).1 - first_term;
    let digest = agreed_digest(&members);
    // A replay from the disk must give the same.
    members.kill((settled(&members).0 + 1) % 3);
    MEMBERS.into_iter().for_each(|member| members.revive(member));
    agreed_digest(&members);
    println!("seed {seed}: {count} faults, {terms} terms, {calls} calls, digest {digest:08x}");
}

/// The leader and its term, once every member has its vote.
fn settled(members: &Members) -> (usize, u64) {
    wait_for("three voters and a leader", || {
        let voters = Vec::from_iter(members.statuses(false).filter(|(_, status)| status.votes));
        voters.iter().find(|(_, status)| status.is_active && voters.len() == 3).map(|(at, status)| (*at, status.term))
    })
}

fn agreed_digest(members: &Members) -> u32 {
    let statuses = wait_for("every member to catch up", || {
        let statuses: Vec<GroupStatus> = members.statuses(true).map(|(_, status)| status).collect();
        (statuses.len() == 3 && statuses.iter().all(|it| it.applied_index == statuses[0].applied_index))
            .then_some(statuses)
    });
    assert!(statuses.iter().all(|status| status.digest == statuses[0].digest), "{statuses:#?}");
    statuses[0].digest()
}

#[track_caller]
fn wait_for<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

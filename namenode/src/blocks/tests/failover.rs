//! A follower's block map, and what becomes of it when that member leads.

use super::*;
use crate::namespace::operations::{Append, Holders, IssueStamp, UpdatePipeline};
use crate::namespace::tests::applicant;

/// A follower that has applied the log so far, and has every node's report. Returns it with its sessions.
fn follower_of(cluster: &Cluster) -> (State, Vec<Session>) {
    let mut state = State::new(cluster.state.namespace.clone(), POLICY, SAFE_MODE, 2, cluster.now);
    state.safe_mode.await_reports();
    let join = |(node, fake): (usize, &FakeNode)| {
        let (contact, rack, usage) = (fake.contact.clone(), fake.rack.as_str().into(), cluster.usage(node));
        let session = state.blocks.register(contact, rack, usage, false, cluster.now).unwrap();
        let replicas = Vec::from_iter(fake.disk.values().copied());
        let report = Report { replicas: &replicas, starts_full: true, ends_full: true };
        state.blocks.report(&state.namespace, session, report, cluster.now).unwrap();
        state.settle(cluster.now);
        session
    };
    let sessions = cluster.nodes.iter().enumerate().map(join).collect();
    (state, sessions)
}

fn elect(cluster: &mut Cluster, follower: State) {
    cluster.state = follower;
    cluster.apply(OpenRange);
    cluster.state.take_office(2);
    cluster.think();
}

#[test]
fn a_new_leader_deletes_nothing_on_the_word_of_a_node_that_has_not_reported_to_it_afresh() {
    for straggler_has_deleted in [false, true] {
        let mut cluster = Cluster::new(2, 1, 1);
        let block = cluster.put("/f", 2, 0);
        cluster.set_replication("/f", 1);
        let (mut follower, sessions) = follower_of(&cluster);
        let orders = |&session: &Session| follower.blocks.take_commands(follower.namespace.tree(), session).unwrap();
        assert!(sessions.iter().map(orders).all(|commands| commands.is_empty()), "a follower orders nothing");

        let told = (0..2).find(|&node| !cluster.take_commands(node).is_empty()).unwrap();
        if straggler_has_deleted {
            cluster.nodes[told].disk.clear();
        }
        cluster.nodes[told].is_up = false;
        elect(&mut cluster, follower);
        assert!(!cluster.state.is_in_safe_mode(), "its map is warm");
        cluster.run(2);
        assert!(cluster.holders(block).contains(&(1 - told)));
        cluster.nodes[told].is_up = true;
        cluster.run(3);
        assert_eq!(cluster.holders(block).len(), 1, "a delete that was forgotten is decided again");
    }
}

#[test]
fn reports_before_or_after_a_followers_log_get_no_replica_condemned() {
    for edits_applied_first in 0..=8 {
        let mut cluster = Cluster::new(1, 1, 1);
        let mut versions = vec![cluster.put("/f", 1, 0)];
        let ((mut follower, sessions), now) = (follower_of(&cluster), cluster.now);
        let mut log = Vec::<Operation>::new();
        for stamp in (cluster.state.namespace.serials().next()..).take(2) {
            let (old, nodes) = (versions[versions.len() - 1], vec!["0".to_owned()]);
            let new = Block { gen_stamp: GenStamp(stamp), ..old };
            let holders = Holders { block: Some(old), nodes: nodes.clone() };
            log.push(Append { path: path("/f"), applicant: applicant(), in_new_block: false, holders }.into());
            log.push(IssueStamp { block: old.id, holder: applicant().holder }.into());
            log.push(UpdatePipeline { block: new, holder: applicant().holder, pipeline: nodes }.into());
            log.push(Complete { writer: writer("/f"), last: Some(new) }.into());
            versions.push(new);
        }
        let later = log.split_off(edits_applied_first);
        log.into_iter().for_each(|operation| _ = follower.apply(&edit(operation), now).unwrap());
        for &block in &versions {
            let report = Report { replicas: &[Replica { block, state: ReplicaState::Finalized }], ..Report::default() };
            follower.blocks.report(&follower.namespace, sessions[0], report, now).unwrap();
        }
        later.into_iter().for_each(|operation| _ = follower.apply(&edit(operation), now).unwrap());

        elect(&mut cluster, follower);
        let (blocks, tree) = (&cluster.state.blocks, cluster.state.namespace.tree());
        assert_eq!(blocks.census(tree.block(versions[2].id).unwrap()).serving.len(), 1, "{edits_applied_first}");
        assert_eq!((blocks.unhealthy_count(), blocks.totals(tree).deletes_pending), (0, 0));
        assert!(blocks.foreign_blocks().is_empty() && !cluster.state.is_in_safe_mode());
    }
}

#[test]
fn a_report_that_the_log_never_catches_up_with_keeps_a_new_leader_in_safe_mode() {
    let mut cluster = Cluster::new(1, 1, 1);
    let backup = cluster.state.namespace.clone();
    let lost = cluster.put("/f", 1, 0);
    cluster.state.namespace = backup;
    let (follower, _) = follower_of(&cluster);
    assert!(!follower.is_in_safe_mode(), "so far it may only be behind");
    cluster.now += Duration::from_secs(1);
    elect(&mut cluster, follower);
    cluster.run(3);
    assert!(cluster.state.is_in_safe_mode() && cluster.holders(lost) == [0]);
}

#[test]
fn a_deposed_leader_that_hears_of_its_successors_blocks_does_not_stay_in_safe_mode() {
    let mut cluster = Cluster::new(1, 1, 1);
    let mut deposed = State::new(cluster.state.namespace.clone(), POLICY, SAFE_MODE, 2, cluster.now);
    deposed.take_office(1);
    let block = cluster.put("/f", 1, 0);
    cluster.state = deposed;
    cluster.beat(0);
    assert!(cluster.state.is_in_safe_mode());

    cluster.state.leave_office();
    cluster.apply(create("/f", 1));
    cluster.apply(AddBlock { writer: writer("/f"), previous: None, pipeline: vec!["0".into()] });
    cluster.apply(Complete { writer: writer("/f"), last: Some(block) });
    cluster.state.take_office(3);
    assert!(!cluster.state.is_in_safe_mode() && cluster.state.blocks.missing_count() == 0);
}

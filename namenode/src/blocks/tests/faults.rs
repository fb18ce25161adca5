use super::*;
use crate::namespace::operations::{Append, Holders, IssueStamp, RecoverLease, UpdatePipeline};
use crate::namespace::tests::{applicant, delete};

#[test]
fn readers_get_the_nearest_replica_first_and_a_stale_one_last() {
    let mut cluster = Cluster::new(4, 2, 1);
    let block = cluster.put("/f", 3, 0);
    assert_eq!(cluster.holders(block), [0, 1, 3]);
    let order_for = |cluster: &Cluster, reader: usize| {
        let blocks = &cluster.state.blocks;
        let mut nodes = blocks.locations(cluster.state.namespace.tree().block(block.id).unwrap()).0;
        blocks
            .nodes
            .sort_for(&blocks.nodes.site_at(cluster.nodes[reader].contact.transfer_address.ip()).unwrap(), &mut nodes);
        nodes.into_iter().map(|id| cluster.number(id)).collect::<Vec<_>>()
    };
    assert_eq!((order_for(&cluster, 3), order_for(&cluster, 2)[0]), (vec![3, 1, 0], 0));
    cluster.nodes[3].is_up = false;
    cluster.run(4);
    assert_eq!((order_for(&cluster, 3), cluster.copies_made), (vec![1, 0, 3], 0));
}

#[test]
fn the_most_endangered_blocks_are_copied_first_and_only_a_window_at_a_time() {
    let mut cluster = Cluster::new(2, 1, 1);
    (0..300).for_each(|number| _ = cluster.put(&format!("/f{number}"), 3, 0));
    let endangered = cluster.put("/last", 3, 0);
    cluster.store(1, endangered, ReplicaState::Gone);
    cluster.nodes[1].is_up = false;
    cluster.run(4);
    cluster.add_node(0);
    cluster.beat(2);
    cluster.think();
    let commands = cluster.take_commands(0);
    assert_eq!((commands.copies.len(), commands.copies[0].0), (64, endangered));

    cluster.store(2, endangered, ReplicaState::Finalized);
    assert_eq!(cluster.take_commands(0).copies.len(), 1, "each arrival starts the next copy, with no tick between");
}

#[test]
fn replication_goes_up_and_down_and_a_second_rack_gets_its_share() {
    let mut cluster = Cluster::new(5, 1, 1);
    let block = cluster.put("/f", 1, 0);
    cluster.set_replication("/f", 4);
    cluster.run(1);
    assert_eq!(cluster.holders(block).len(), 4);
    cluster.add_node(1);
    cluster.run(2);
    cluster.set_replication("/f", 2);
    cluster.run(1);
    assert!(matches!(cluster.holders(block)[..], [_, 5]));
    cluster.apply(delete("/f"));
    cluster.run(1);
    assert!(cluster.holders(block).is_empty());
}

#[test]
fn a_corrupt_source_gives_way_to_a_good_one_and_goes_last() {
    for seed in 0..8 {
        let mut cluster = Cluster::new(4, 1, seed);
        let block = cluster.put("/f", 2, 0);
        cluster.nodes[0].rotten.insert(block.id);
        cluster.set_replication("/f", 4);
        cluster.run(5);
        let is_undetected = cluster.nodes[0].rotten.contains(&block.id)
            && cluster.nodes[0].disk[&block.id].state == ReplicaState::Finalized;
        assert_eq!(cluster.holders(block).len(), if is_undetected { 3 } else { 4 }, "seed {seed}");
    }
}

#[test]
fn replicas_that_are_all_corrupt_are_kept() {
    let mut cluster = Cluster::new(3, 1, 1);
    let block = cluster.put("/f", 2, 0);
    for node in cluster.holders(block) {
        cluster.store(node, block, ReplicaState::Corrupt);
    }
    cluster.run(40);
    assert_eq!((cluster.placement()[&block.id].len(), cluster.state.blocks.missing_count()), (2, 1));
}

#[test]
fn a_damaged_replica_stays_until_a_whole_copy_replaces_it() {
    let flaws = [(ReplicaState::Corrupt, 0), (ReplicaState::Finalized, 1), (ReplicaState::Unfinished, 0)];
    for ((state, lost_bytes), is_source_sound) in flaws.into_iter().flat_map(|flaw| [(flaw, true), (flaw, false)]) {
        let mut cluster = Cluster::new(2, 1, 1);
        let block = cluster.put("/f", 2, 0);
        if !is_source_sound {
            cluster.nodes[0].rotten.insert(block.id);
        }
        cluster.store(1, Block { len_bytes: block.len_bytes - lost_bytes, ..block }, state);
        cluster.run(40);
        let expected = if is_source_sound { (2, 0) } else { (0, 1) };
        assert_eq!((cluster.holders(block).len(), cluster.state.blocks.unhealthy_count()), expected);
        assert_eq!(cluster.placement()[&block.id].len(), 2);
    }
}

#[test]
fn a_readers_verdict_outlasts_a_report_during_the_copy() {
    let mut cluster = Cluster::new(2, 1, 1);
    let block = cluster.put("/f", 2, 0);
    cluster.nodes[1].rotten.insert(block.id);
    cluster.state.blocks.report_corrupt(cluster.state.namespace.tree(), block, "1", cluster.now);
    cluster.think();
    let commands = cluster.take_commands(0);
    assert_eq!(commands.copies.len(), 1);
    cluster.send_full_report(1);
    assert_eq!(cluster.state.blocks.unhealthy_count(), 1);
    cluster.obey(0, commands);
    assert_eq!((cluster.holders(block).len(), cluster.state.blocks.unhealthy_count()), (2, 0));
}

#[test]
fn a_replica_counts_again_when_its_volume_returns() {
    let mut cluster = Cluster::new(2, 1, 1);
    let block = cluster.put("/f", 1, 0);
    cluster.store(0, block, ReplicaState::Gone);
    cluster.run(6);
    assert_eq!(cluster.state.blocks.missing_count(), 1);
    cluster.store(0, block, ReplicaState::Finalized);
    cluster.run(1);
    assert_eq!((cluster.holders(block), cluster.state.blocks.missing_count()), (vec![0], 0));
}

#[test]
fn a_node_justifies_no_delete_until_it_has_reported_afresh() {
    let mut cluster = Cluster::new(2, 1, 1);
    let block = cluster.put("/f", 2, 0);
    // The other node is then the fuller one, whose replica would be the first to go.
    cluster.run(1);
    cluster.nodes[0].disk.clear();
    cluster.register(0);
    cluster.set_replication("/f", 1);
    cluster.think();
    assert!(cluster.take_commands(0).is_empty() && cluster.take_commands(1).is_empty());
    cluster.send_full_report(0);
    assert!(cluster.take_commands(1).is_empty(), "nor until what it did not report is off the record");
    cluster.run(3);
    assert_eq!(cluster.holders(block), [1]);
}

#[test]
fn a_replica_whose_delete_is_on_its_way_never_counts_and_a_lost_delete_is_decided_again() {
    let mut cluster = Cluster::new(2, 1, 1);
    let block = cluster.put("/f", 2, 0);
    cluster.set_replication("/f", 1);
    let told = (0..2).find(|&node| !cluster.take_commands(node).is_empty()).unwrap();
    cluster.send_full_report(told);
    cluster.run(3);
    assert_eq!(cluster.holders(block).len(), 2);
    cluster.run(40);
    assert_eq!(cluster.holders(block).len(), 1);
}

#[test]
fn a_waiting_delete_is_dropped_if_its_replica_has_become_the_last() {
    let mut cluster = Cluster::new(2, 1, 1);
    let block = cluster.put("/f", 2, 0);
    cluster.set_replication("/f", 1);
    let kept = (0..2).find(|&node| cluster.view(node).commands.is_empty()).unwrap();
    cluster.store(kept, block, ReplicaState::Gone);
    cluster.run(3);
    assert_eq!((cluster.holders(block), cluster.state.blocks.missing_count()), (vec![1 - kept], 0));
}

#[test]
fn changes_between_the_slices_of_a_full_report_stand() {
    let mut cluster = Cluster::new(1, 1, 1);
    let [listed, lost, unlisted] = ["/a", "/b", "/c"].map(|name| cluster.put(name, 1, 0));
    let slice = [listed, lost].map(|block| Replica { block, state: ReplicaState::Finalized });
    for _ in 0..2 {
        cluster.send(0, Report { replicas: &slice, starts_full: true, ends_full: false });
    }
    cluster.store(0, lost, ReplicaState::Gone);
    let gained = cluster.put("/d", 1, 0);
    cluster.send(0, Report { replicas: &slice[..1], starts_full: false, ends_full: true });
    cluster.think();
    let is_missing =
        |block: Block| cluster.state.blocks.is_missing(cluster.state.namespace.tree().block(block.id).unwrap().slot());
    assert_eq!([listed, lost, unlisted, gained].map(is_missing), [false, true, true, false]);
}

#[test]
fn reports_that_trail_two_appends_get_no_replica_deleted() {
    let mut cluster = Cluster::new(2, 1, 1);
    let mut versions = vec![cluster.put("/f", 2, 0)];
    for _ in 0..2 {
        let (old, nodes) = (versions[versions.len() - 1], vec!["0".to_owned(), "1".to_owned()]);
        let new = Block { gen_stamp: GenStamp(cluster.state.namespace.serials().next()), ..old };
        let holders = Holders { block: Some(old), nodes: nodes.clone() };
        cluster.apply(Append { path: path("/f"), applicant: applicant(), in_new_block: false, holders });
        cluster.apply(IssueStamp { block: old.id, holder: applicant().holder });
        cluster.apply(UpdatePipeline { block: new, holder: applicant().holder, pipeline: nodes });
        cluster.store(0, new, ReplicaState::Finalized);
        cluster.apply(Complete { writer: writer("/f"), last: Some(new) });
        versions.push(new);
    }
    for version in versions {
        cluster.store(1, version, ReplicaState::Finalized);
        assert!(cluster.take_commands(0).is_empty() && cluster.take_commands(1).is_empty());
    }
    assert_eq!(
        (
            cluster.state.blocks.unhealthy_count(),
            cluster.state.blocks.totals(cluster.state.namespace.tree()).with_corrupt_replica
        ),
        (0, 0)
    );
}

#[test]
fn a_node_that_was_declared_dead_is_made_to_report_again() {
    let mut cluster = Cluster::new(1, 1, 1);
    cluster.put("/f", 1, 0);
    cluster.nodes[0].is_up = false;
    cluster.run_until_silent_nodes_are_dead();
    assert_eq!(cluster.state.blocks.missing_count(), 1);
    cluster.nodes[0].is_up = true;
    cluster.run(1);
    assert_eq!(cluster.state.blocks.missing_count(), 0);
}

#[test]
fn a_namenode_that_was_paused_blames_no_node() {
    let mut cluster = Cluster::new(2, 1, 1);
    cluster.now += 2 * POLICY.dead_after;
    cluster.think();
    assert!(cluster.view(0).is_responsive());
}

#[test]
fn a_node_that_is_decommissioned_while_down_is_not_done_until_it_is_copied_off() {
    let mut cluster = Cluster::new(2, 1, 1);
    let block = cluster.put("/f", 1, 0);
    cluster.nodes[0].is_up = false;
    cluster.exclude(0);
    cluster.run_until_silent_nodes_are_dead();
    cluster.run(5);
    assert_eq!(cluster.view(0).duty, Duty::Decommissioning);
    cluster.nodes[0].is_up = true;
    cluster.run(2);
    assert_eq!((cluster.holders(block), cluster.view(0).duty), (vec![0, 1], Duty::Decommissioned));
}

#[test]
fn closing_a_file_and_decommissioning_its_node_do_not_wait_on_each_other() {
    let mut cluster = Cluster::new(3, 1, 1);
    let (alone, _shared) = (cluster.begin("/alone", 1, 0), cluster.begin("/shared", 3, 0));
    cluster.exclude(0);
    cluster.run(5);
    assert_eq!(cluster.view(0).duty, Duty::Decommissioning);
    assert_eq!(cluster.state.blocks.confirmation(cluster.state.namespace.tree(), alone), Confirmation::Full);
    cluster.apply(Complete { writer: writer("/alone"), last: Some(alone) });
    cluster.run(2);
    assert_eq!((cluster.holders(alone).len(), cluster.view(0).duty), (2, Duty::Decommissioned));
}

#[test]
fn a_slow_recovery_gets_more_time_and_dead_nodes_are_left_out() {
    let mut cluster = Cluster::new(2, 1, 1);
    let block = cluster.begin("/f", 2, 0);
    cluster.nodes[1].is_up = false;
    cluster.run_until_silent_nodes_are_dead();
    let file = cluster.state.namespace.tree().block(block.id).unwrap().file().id();
    for seconds in [9, 18, 36] {
        cluster.apply(RecoverLease::new(file, cluster.state.namespace.tree().inode(file).unwrap().lease().unwrap()));
        assert_eq!(cluster.take_commands(0).recoveries[0].holders, [cluster.view(0).id]);
        let is_due_after = |seconds| cluster.state.is_recovery_due(file, cluster.now + Duration::from_secs(seconds));
        assert!(!is_due_after(seconds - 1) && is_due_after(seconds));
    }
}

#[test]
fn safe_mode_ends_with_the_last_block_and_copying_waits_for_stragglers() {
    let mut cluster = Cluster::new(3, 1, 1);
    (0..9).for_each(|number| _ = cluster.put(&format!("/f{number}"), 2, 0));
    cluster.put("/rare", 1, 1);
    cluster.restart_namenode();
    cluster.beat(0);
    assert!(cluster.state.is_in_safe_mode(), "the threshold is met, but a block is still out");
    cluster.beat(1);
    assert!(!cluster.state.is_in_safe_mode());
    cluster.nodes[2].is_up = false;
    cluster.run(2);
    assert_eq!(cluster.copies_made, 0);
    cluster.run(1);
    assert_eq!(cluster.copies_made, cluster.nodes[2].disk.len());

    cluster.nodes[1].is_up = false;
    cluster.restart_namenode();
    cluster.run(4);
    assert!(!cluster.state.is_in_safe_mode(), "a block that stays lost holds it up only for the extension");
}

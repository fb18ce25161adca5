use tusk_protocol::proto::hdfs::*;
use tusk_protocol::proto::tusk::*;
use tusk_protocol::{Block, GenStamp, class};

use crate::harness::*;

#[tokio::test]
async fn a_closed_file_is_back_after_each_restart_and_its_delete_reaches_the_nodes() {
    let home = Home::new(&[]);
    let server = home.start().await;
    let nodes = [server.join(1, &[]).await, server.join(2, &[]).await];
    let block = server.superuser().put("/a/b", 700, &[&nodes[0], &nodes[1]]).await;
    server.stop().await.unwrap();

    for _ in 0..2 {
        let server = home.start().await;
        assert!(server.superuser().safe_mode(SafeModeActionProto::SafemodeGet).await.unwrap());
        let _nodes = [server.join(2, &[block]).await, server.join(1, &[block]).await];
        let located = server.superuser().locate("/a/b").await.unwrap();
        assert_eq!((located.file_length, uuids(&located.blocks[0])), (700, vec!["dn1", "dn2"]));
        eventually("the replayed edits are in an image", async || home.files("dfs/name", "fsimage").len() == 2).await;
        server.stop().await.unwrap();
    }

    let server = home.start().await;
    let node = server.join(1, &[block]).await;
    assert!(server.superuser().delete("/a").await.unwrap());
    assert_eq!(node.commands().await.deletes[0].block_id, block.id.0);
}

#[tokio::test]
async fn a_writer_is_held_until_its_block_is_reported() {
    let server = Home::new(&[]).start().await;
    let (node, user) = (server.join(1, &[]).await, server.superuser());
    let first = user.begin("/f", 1, BLOCK_SIZE).await;
    let report_later = async |block| {
        // A call on the same connection is handled after the one that is held.
        assert!(user.locate("/f").await.unwrap().under_construction);
        node.report(block, ReplicaState::Finalized).await;
    };
    let (second, ()) = tokio::join!(user.add_block("/f", Some(first)), report_later(first));
    let second = second.unwrap();
    assert_eq!(second.offset, BLOCK_SIZE);
    assert_eq!(user.add_block("/f", Some(first)).await.unwrap(), second, "a repeat gets the same block");

    let last = Block { len_bytes: 5, ..Block::from(&second.b) };
    assert!(tokio::join!(user.complete("/f", Some(last)), report_later(last)).0.unwrap());
    assert!(user.complete("/f", Some(last)).await.unwrap());
    assert!(refused(user.complete("/f", None).await).is(class::LEASE_EXPIRED));
    assert_eq!(user.status("/f").await.unwrap().length, BLOCK_SIZE + 5);
}

#[tokio::test]
async fn a_rebuilt_pipeline_outdates_the_old_stamp_and_the_node_left_behind() {
    let server = Home::new(&[]).start().await;
    let (nodes, user) = ([server.join(1, &[]).await, server.join(2, &[]).await], server.superuser());
    let (old, client_name) = (user.begin("/f", 2, 700).await, user.lease.clone());
    nodes[1].report(old, ReplicaState::BeingWritten).await;

    let spare = server.join(3, &[]).await;
    let info = |node: &Node| vec![DatanodeInfoProto { id: node.id.clone(), ..Default::default() }];
    let more = GetAdditionalDatanodeRequestProto {
        src: "/f".into(),
        blk: old.to_proto(""),
        existings: info(&nodes[0]),
        excludes: info(&nodes[1]),
        num_additional_nodes: 1,
        client_name: client_name.clone(),
        ..Default::default()
    };
    assert_eq!(uuids(&user.rpc.call(&more).await.unwrap().block), ["dn1", "dn3"]);
    let stamp = UpdateBlockForPipelineRequestProto { block: old.to_proto(""), client_name: client_name.clone() };
    let new = Block::from(&user.rpc.call(&stamp).await.unwrap().block.b);
    let (old_block, new_block, new_nodes) =
        (old.to_proto(""), new.to_proto(""), vec![nodes[0].id.clone(), spare.id.clone()]);
    user.rpc
        .call(&UpdatePipelineRequestProto { client_name, old_block, new_block, new_nodes, ..Default::default() })
        .await
        .unwrap();

    let whole = Block { len_bytes: 900, ..new };
    nodes[0].report(whole, ReplicaState::Finalized).await;
    spare.report(whole, ReplicaState::Finalized).await;
    for wrong in [Block { len_bytes: 900, ..old }, new, Block { len_bytes: 10, ..new }] {
        assert!(refused(user.complete("/f", Some(wrong)).await).is(class::IO));
    }
    assert!(user.complete("/f", Some(whole)).await.unwrap());
    assert_eq!(nodes[1].commands().await.deletes, [DeleteCommand { block_id: old.id.0, gen_stamp: old.gen_stamp.0 }]);
}

#[tokio::test]
async fn appends_need_no_new_stamp() {
    let server = Home::new(&[]).start().await;
    let (node, user) = (server.join(1, &[]).await, server.superuser());
    let mut block = user.put("/f", 100, &[&node]).await;
    let append = |user: &User| AppendRequestProto { src: "/f".into(), client_name: user.lease.clone(), flag: None };
    for len_bytes in [150, BLOCK_SIZE] {
        let located = user.rpc.call(&append(&user)).await.unwrap().block.unwrap();
        assert_eq!((Block::from(&located.b), uuids(&located)), (block, vec!["dn1"]));
        let rival = User { lease: "rival".into(), ..server.superuser() };
        assert!(refused(rival.rpc.call(&append(&rival)).await).is(class::ALREADY_BEING_CREATED));
        block.len_bytes = len_bytes;
        node.report(block, ReplicaState::Finalized).await;
        assert!(user.complete("/f", Some(block)).await.unwrap());
    }
    assert_eq!(user.rpc.call(&append(&user)).await.unwrap().block, None, "the last block is full");
    assert_eq!(user.add_block("/f", None).await.unwrap().offset, BLOCK_SIZE);
}

/// Plays the DataNode that leads a recovery.
async fn recover(node: &Node, len_bytes: u64) -> RecoverCommand {
    let command = node.commands().await.recoveries.remove(0);
    let block = Block { gen_stamp: GenStamp(command.new_gen_stamp), len_bytes, ..Block::from(&command.block) };
    if len_bytes > 0 {
        node.report(block, ReplicaState::Finalized).await;
    }
    let finish = FinishRecoveryRequest {
        block_id: block.id.0,
        new_gen_stamp: block.gen_stamp.0,
        len_bytes,
        holder_uuids: vec![],
    };
    node.rpc.call(&finish).await.unwrap();
    command
}

#[tokio::test]
async fn asking_again_does_not_cancel_a_recovery_and_the_old_writer_is_shut_out() {
    let server = Home::new(&[]).start().await;
    let (node, user) = (server.join(1, &[]).await, server.superuser());
    let block = user.begin("/f", 1, 700).await;
    let fsync =
        FsyncRequestProto { src: "/f".into(), client: user.lease.clone(), last_block_length: Some(700), file_id: None };
    user.rpc.call(&fsync).await.unwrap();
    assert_eq!((user.status("/f").await.unwrap().length, user.locate("/f").await.unwrap().file_length), (700, 0));

    let request = RecoverLeaseRequestProto { src: "/f".into(), client_name: "other".into() };
    for _ in 0..3 {
        assert!(!user.rpc.call(&request).await.unwrap().result);
    }
    assert!(refused(user.complete("/f", Some(block)).await).is(class::LEASE_EXPIRED));
    assert!(refused(user.create("/f", 1).await).is(class::RECOVERY_IN_PROGRESS));
    recover(&node, 800).await;
    assert!(user.rpc.call(&IsFileClosedRequestProto { src: "/f".into() }).await.unwrap().result);
    assert_eq!(user.locate("/f").await.unwrap().file_length, 800);
}

#[tokio::test]
async fn a_recovery_ends_even_if_its_only_replica_is_corrupt() {
    let server = Home::new(&[]).start().await;
    let (node, user) = (server.join(1, &[]).await, server.superuser());
    let block = user.begin("/f", 1, 700).await;
    user.rpc.call(&RecoverLeaseRequestProto { src: "/f".into(), client_name: "other".into() }).await.unwrap();
    let new_gen_stamp = node.commands().await.recoveries[0].new_gen_stamp;
    node.report(Block { gen_stamp: GenStamp(new_gen_stamp), ..block }, ReplicaState::Corrupt).await;
    node.rpc
        .call(&FinishRecoveryRequest { block_id: block.id.0, new_gen_stamp, len_bytes: 700, holder_uuids: vec![] })
        .await
        .unwrap();
    let located = user.locate("/f").await.unwrap();
    assert!(!located.under_construction && located.blocks[0].corrupt);
}

#[tokio::test]
async fn the_hard_limit_closes_each_file_whatever_holds_up_another() {
    let home = Home::new(&[]);
    let server = home.start().await;
    let (user, lost) = (server.superuser(), server.join(2, &[]).await);
    user.begin("/stuck", 1, 0).await;
    drop(lost);
    let _node = server.join(1, &[]).await;
    user.begin("/empty-block", 1, 0).await;
    user.create("/no-block", 1).await.unwrap();
    server.stop().await.unwrap();

    let mut impatient = home.clone();
    impatient.config.set("dfs.namenode.lease-hard-limit-sec", "50ms");
    let server = impatient.start().await;
    let (node, user) = (server.join(1, &[]).await, server.superuser());
    let is_closed =
        async |src: &str| user.rpc.call(&IsFileClosedRequestProto { src: src.into() }).await.unwrap().result;
    recover(&node, 0).await;
    assert_eq!(user.locate("/empty-block").await.unwrap().last_block, None);
    eventually("the file with no block is closed", async || is_closed("/no-block").await).await;

    assert!(!is_closed("/stuck").await, "its only node may have flushed bytes");
    recover(&server.join(2, &[]).await, 30).await;
    assert!(is_closed("/stuck").await);
}

#[tokio::test]
async fn a_truncate_inside_a_block_ends_when_the_replicas_are_cut() {
    let server = Home::new(&[]).start().await;
    let (node, user) = (server.join(1, &[]).await, server.superuser());
    user.put("/f", 1000, &[&node]).await;
    let truncate = async |new_length| {
        let request = TruncateRequestProto { src: "/f".into(), new_length, client_name: user.lease.clone() };
        user.rpc.call(&request).await.map(|reply| reply.result)
    };
    assert!(refused(truncate(1001).await).is(class::ILLEGAL_ARGUMENT));
    assert!(!truncate(400).await.unwrap() && !truncate(400).await.unwrap());
    assert_eq!(recover(&node, 400).await.truncate_to_bytes, Some(400));
    assert_eq!(user.locate("/f").await.unwrap().file_length, 400);
    assert!(truncate(0).await.unwrap());
    assert_eq!(node.commands().await.deletes.len(), 1);
}

#[tokio::test]
async fn a_write_avoids_excluded_nodes_and_those_that_hung_up() {
    let server = Home::new(&[]).start().await;
    let (local, _other, gone) = (server.join(1, &[]).await, server.join(2, &[]).await, server.join(3, &[]).await);
    let user = server.superuser();
    drop(gone);
    eventually("the node that hung up is avoided", async || {
        user.delete("/f").await.unwrap();
        user.create("/f", 3).await.unwrap();
        uuids(&user.add_block("/f", None).await.unwrap()) == ["dn1", "dn2"]
    })
    .await;

    user.create("/g", 3).await.unwrap();
    let exclude_nodes = vec![DatanodeInfoProto { id: local.id.clone(), ..Default::default() }];
    let request =
        AddBlockRequestProto { src: "/g".into(), client_name: user.lease.clone(), exclude_nodes, ..Default::default() };
    assert_eq!(uuids(&user.rpc.call(&request).await.unwrap().block), ["dn2"]);
}

#[tokio::test]
async fn an_append_takes_the_file_that_a_rename_has_just_put_there() {
    let server = Home::new(&[]).start().await;
    let (node, user) = (server.join(1, &[]).await, server.superuser());
    for round in 0..10 {
        let (src, dst) = (format!("/new{round}"), format!("/old{round}"));
        user.put(&src, 10, &[&node]).await;
        user.put(&dst, 20, &[&node]).await;
        let append = AppendRequestProto { src: dst.clone(), client_name: user.lease.clone(), flag: None };
        let rename = Rename2RequestProto { src, dst, overwrite_dest: true, ..Default::default() };
        // The append looks at the old file while the rename waits for its sync.
        let (renamed, appended) = tokio::join!(user.rpc.call(&rename), user.rpc.call(&append));
        renamed.unwrap();
        // If it came first, its file may be gone by the time of its answer.
        assert!(appended.as_ref().err().is_none_or(|error| error.is(class::FILE_NOT_FOUND)), "{appended:?}");
    }
}

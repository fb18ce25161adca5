use std::fs;

use tusk_daemon::Disk;
use tusk_namenode::Error;
use tusk_protocol::proto::hdfs::SafeModeActionProto::*;
use tusk_protocol::proto::hdfs::*;
use tusk_protocol::proto::tusk::ReplicaState;
use tusk_protocol::{Block, class};

use crate::harness::*;

#[tokio::test]
async fn a_filesystem_is_formatted_once_and_served_by_one_namenode() {
    let home = Home::unformatted(&[]);
    assert!(matches!(home.try_start(Disk::default()).await, Err(Error::NotFormatted(_))));
    assert!(!tusk_namenode::is_formatted(&home.config).unwrap());
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 0);

    tusk_namenode::format(&home.config, &Disk::default()).unwrap();
    assert!(matches!(tusk_namenode::format(&home.config, &Disk::default()), Err(Error::AlreadyFormatted(_))));
    let _server = home.start().await;
    assert!(matches!(home.try_start(Disk::default()).await, Err(Error::Daemon(tusk_daemon::Error::Locked(_)))));
}

#[tokio::test]
async fn a_setting_that_tusk_would_not_honour_is_refused_by_name() {
    for (key, value) in
        [("dfs.namenode.max.objects", "9"), ("dfs.encrypt.data.transfer", "True"), ("dfs.ls.limit", "0")]
    {
        let error = Home::unformatted(&[(key, value)]).try_start(Disk::default()).await.map(drop).unwrap_err();
        assert!(error.to_string().starts_with(key), "{error}");
    }
    Home::new(&[("dfs.encrypt.data.transfer", "False")]).start().await;
}

#[tokio::test]
async fn images_are_written_by_count_and_by_time_and_two_are_kept() {
    for setting in [("dfs.namenode.checkpoint.txns", "2"), ("dfs.namenode.checkpoint.period", "20ms")] {
        let home = Home::new(&[setting]);
        let server = home.start().await;
        for round in 0..3 {
            let newest = home.files("dfs/name", "fsimage").pop();
            server.superuser().mkdirs(&format!("/a{round}"), 0o755).await.unwrap();
            server.superuser().mkdirs(&format!("/b{round}"), 0o755).await.unwrap();
            eventually("there is a new image", async || home.files("dfs/name", "fsimage").pop() > newest).await;
        }
        eventually("the old ones are gone", async || home.files("dfs/name", "fsimage").len() == 2).await;
        eventually("the first segment is gone", async || home.files("dfs/name", "edits").len() == 1).await;
    }
}

#[tokio::test]
async fn manual_safe_mode_refuses_edits_and_serves_reads() {
    let server = Home::new(&[]).start().await;
    let user = server.superuser();
    assert!(user.safe_mode(SafemodeEnter).await.unwrap());
    let refusal = refused(user.mkdirs("/a", 0o755).await);
    assert!(
        refusal.is(class::SAFE_MODE)
            && refusal.message.starts_with("Cannot create directory /a. Name node is in safe mode.")
    );
    assert!(user.status("/").await.is_some());
    assert!(!user.safe_mode(SafemodeLeave).await.unwrap());
    assert!(user.mkdirs("/a", 0o755).await.unwrap());
}

#[tokio::test]
async fn a_restored_namenode_deletes_nothing_newer_than_its_backup_until_it_is_forced() {
    let home = Home::new(&[]);
    let server = home.start().await;
    let (node, user) = (server.join(1, &[]).await, server.superuser());
    let kept = user.put("/yesterday", 100, &[&node]).await;
    let (status, image) = server.http_get("/imagetransfer?getimage=1&txid=latest", "").await;
    assert_eq!(status, 200);
    let (lost, lost_too) = (user.put("/today", 2345, &[&node]).await, user.put("/also", 1, &[&node]).await);
    user.delete("/also").await.unwrap();
    assert_eq!(node.commands().await.deletes.len(), 1);
    let old_term = node.term;
    server.stop().await.unwrap();

    let backup = home.path().join("backup");
    fs::write(&backup, image).unwrap();
    assert!(matches!(tusk_namenode::restore(&home.config, &Disk::default(), &backup), Err(Error::AlreadyFormatted(_))));
    fs::remove_dir_all(home.path().join("dfs/name")).unwrap();
    tusk_namenode::restore(&home.config, &Disk::default(), &backup).unwrap();

    let server = home.start().await;
    let (node, user) = (server.join(1, &[kept, lost]).await, server.superuser());
    assert!(refused(user.safe_mode(SafemodeLeave).await).message.contains("loss of 2345 byte(s)"));
    assert!(refused(user.create("/new", 1).await).is(class::SAFE_MODE));
    assert_eq!(user.rpc.call(&GetFsStatusRequestProto {}).await.unwrap().pending_deletion_blocks(), 0);

    assert!(!user.safe_mode(SafemodeForceExit).await.unwrap());
    let commands = node.commands().await;
    assert!(node.term > old_term);
    assert_eq!(commands.deletes.iter().map(|delete| delete.block_id).collect::<Vec<_>>(), [lost.id.0]);
    assert!(user.put("/new", 1, &[&node]).await.id > lost_too.id);
    assert_eq!(server.join(2, &[lost_too]).await.commands().await.deletes.len(), 1, "a late node is not asked about");
}

#[tokio::test]
async fn the_hosts_files_admit_and_decommission_nodes() {
    let home =
        Home::new(&[("dfs.hosts", "${hadoop.tmp.dir}/include"), ("dfs.hosts.exclude", "${hadoop.tmp.dir}/exclude")]);
    let write = |name: &str, text: &str| fs::write(home.path().join(name), text).unwrap();
    write("include", "\u{feff}# Workers\r\n127.0.0.1 127.0.0.2:9866\r\n127.0.0.3:1\r\n");
    write("exclude", "");
    let server = home.start().await;
    assert!(refused(server.try_join(3, &[]).await.map(drop)).message.contains("dfs.hosts"));
    let (leaving, user) = (server.join(1, &[]).await, server.superuser());
    let block = user.put("/f", 100, &[&leaving]).await;
    let staying = server.join(2, &[]).await;

    write("exclude", "127.0.0.1, 127.0.0.2");
    assert!(refused(user.rpc.call(&RefreshNodesRequestProto {}).await).message.contains("line 1"));
    write("exclude", "127.0.0.1\n");
    user.rpc.call(&RefreshNodesRequestProto {}).await.unwrap();
    let state = async || {
        let request = GetDatanodeReportRequestProto { r#type: DatanodeReportTypeProto::Live.into() };
        user.rpc.call(&request).await.unwrap().di[0].admin_state()
    };
    assert_eq!(leaving.commands().await.copies[0].target.datanode_uuid, "dn2");
    assert_eq!(state().await, datanode_info_proto::AdminState::DecommissionInprogress);
    staying.report(block, ReplicaState::Finalized).await;
    eventually("it is done", async || state().await == datanode_info_proto::AdminState::Decommissioned).await;
}

#[tokio::test]
async fn fsck_tells_of_lost_blocks_and_moves_or_deletes_their_files() {
    let server = Home::new(&[]).start().await;
    let (node, user) = (server.join(1, &[]).await, server.superuser());
    let good = user.put("/d/good", 10, &[&node]).await;
    let (missing, corrupt) = (user.put("/d/missing", 20, &[&node]).await, user.put("/e/corrupt", 30, &[&node]).await);
    user.begin("/d/open", 1, 0).await;
    let report = server.fsck("path=%2Fd&files=1&blocks=1&racks=1&openforwrite=1").await;
    assert!(report.contains(&format!(":{good} len=10 Live_repl=1  [/default-rack/127.0.0.1:9866]\n")), "{report}");
    assert!(report.contains("/d/open 0 bytes, replicated: replication=1, 1 block(s), OPENFORWRITE:  OK"), "{report}");
    assert!(report.ends_with("'/d' is HEALTHY"));
    assert!(server.fsck("path=/none").await.ends_with("does not exist"));

    node.report(missing, ReplicaState::Gone).await;
    let blocks = user.locate("/e/corrupt").await.unwrap().blocks;
    user.rpc.call(&ReportBadBlocksRequestProto { blocks }).await.unwrap();
    node.report(corrupt, ReplicaState::Finalized).await;
    let located = user.locate("/e/corrupt").await.unwrap().blocks.remove(0);
    assert_eq!((located.corrupt, Block::from(&located.b), uuids(&located)), (true, corrupt, vec!["dn1"]));
    let report = server.fsck("path=/").await;
    assert!(
        report.contains("/d/missing: MISSING 1 blocks of total size 20 B.") && report.contains("CORRUPT SIZE:\t\t30 B")
    );
    assert!(report.ends_with("is CORRUPT"));
    let listed = server.fsck("path=/d&listcorruptfileblocks=1").await;
    assert!(listed.contains(&format!("\n{}\t/d/missing\n", missing.id)) && listed.contains("has 1 CORRUPT files"));

    assert_eq!(
        server.http_get("/fsck?ugi=root&delete=1", "Sec-Fetch-Mode: navigate\r\nSec-Fetch-Site: none\r\n").await.0,
        403
    );
    assert!(server.http_get("/fsck?ugi=bob&delete=1", "").await.1.ends_with(b"FAILED"));
    server.fsck("path=/e&move=1").await;
    server.fsck("path=/d&delete=1").await;
    assert!(user.status("/lost+found/e/corrupt").await.is_some() && user.status("/d/missing").await.is_none());
    assert!(server.fsck("path=/d").await.ends_with("is HEALTHY"));
}

#[tokio::test]
async fn images_and_logs_print_as_json_lines() {
    let home = Home::new(&[]);
    let server = home.start().await;
    server.superuser().put("/a/f", 7, &[&server.join(1, &[]).await]).await;
    server.superuser().save_namespace().await;
    let lines = |prefix| {
        let mut out = Vec::new();
        tusk_namenode::dump(&home.files("dfs/name", prefix).pop().unwrap(), &mut out).unwrap();
        str::from_utf8(&out).unwrap().lines().map(|line| line.parse().unwrap()).collect::<Vec<serde_json::Value>>()
    };
    let file = lines("fsimage").pop().unwrap();
    assert_eq!((file["path"].as_str(), file["len_bytes"].as_u64()), (Some("/a/f"), Some(7)));
    assert!(
        lines("edits").iter().any(|line| line["Entry"]["payload"]["Edit"]["operation"]["Create"]["path"] == "/a/f")
    );
    assert!(tusk_namenode::dump(&home.path().join("secret"), &mut Vec::new()).is_err());
}

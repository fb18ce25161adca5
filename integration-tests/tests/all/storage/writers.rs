use std::io::Write;
use std::process::Stdio;

use tusk_client::blocking::Writer;
use tusk_client::{CreateOptions, FsPath};
use tusk_protocol::proto::hdfs::{IsFileClosedRequestProto, RecoverLeaseRequestProto};

use super::store_sample;
use crate::harness::{NAMENODE, Storage, noise, wait_for, wait_until};

/// An open file whose first `flushed` bytes are with its DataNodes.
fn open_file(storage: &Storage, flushed: &[u8]) -> (FsPath, Writer) {
    let path = storage.path("/f");
    let mut writer = storage.fs().create(&path, &CreateOptions::default()).unwrap();
    writer.write_all(flushed).unwrap();
    writer.hflush().unwrap();
    (path, writer)
}

fn pipeline(storage: &Storage, path: &FsPath) -> Vec<usize> {
    Storage::holders(&storage.locations(path).last_block.unwrap())
}

fn is_closed(storage: &Storage) -> bool {
    storage.call(&IsFileClosedRequestProto { src: "/f".into() }).unwrap().result
}

#[test]
fn a_failed_node_of_a_pipeline_is_replaced_while_the_block_is_open() {
    let mut storage = Storage::start(4, "");
    let content = noise(1, 60_000);
    let (path, mut writer) = open_file(&storage, &content[..700]);
    for (round, piece) in content[700..].chunks(20_000).enumerate() {
        let victim = pipeline(&storage, &path)[round];
        storage.kill(victim);
        writer.write_all(piece).unwrap();
        writer.hsync().unwrap();
        let nodes = pipeline(&storage, &path);
        assert!(nodes.len() == 3 && !nodes.contains(&victim), "{nodes:?} after losing {victim}");
        storage.restart(5 + round);
    }
    writer.close().unwrap();
    storage.wait_until_whole(&path, &content, 3);
}

#[test]
fn the_node_whose_disk_stalls_is_the_one_that_is_dropped() {
    for stalled in 1..=3 {
        let mut storage = Storage::start(3, "dfs.datanode.disk.check.timeout=10m");
        let (path, mut writer) = open_file(&storage, b"before");
        storage.dirs(stalled).iter().for_each(|dir| storage.set_disk(dir, Some("hang")));
        writer.write_all(b", after").unwrap();
        writer.hflush().unwrap();
        let nodes = pipeline(&storage, &path);
        assert!(nodes.len() == 2 && !nodes.contains(&stalled), "{nodes:?} after {stalled} stalled");
    }
}

#[test]
fn flushed_bytes_are_readable_and_outlive_their_writer_and_every_server() {
    let mut storage = Storage::start(3, "");
    let content = noise(1, 70_800);
    let (path, mut writer) = open_file(&storage, &content[..70_700]);
    assert!(storage.fs().read(&path).unwrap() == content[..70_700]);
    writer.write_all(&content[70_700..]).unwrap();
    writer.hflush().unwrap();
    assert!(storage.fs().read(&path).unwrap() == content);
    assert!(storage.tusk("fsck / -openforwrite").ok().contains("OPENFORWRITE"));
    storage.write_local("more", "more");
    storage.tusk("dfs -appendToFile more /f").fails_with("lease is currently owned by");

    drop(writer);
    (0..=3).for_each(|server| storage.kill(server));
    // One of its nodes stays away.
    (0..=2).for_each(|server| storage.restart(server));
    wait_for("safe mode to end", || {
        storage.call(&RecoverLeaseRequestProto { src: "/f".into(), client_name: "heir".into() }).ok()
    });
    wait_until("the file to be closed", || is_closed(&storage));
    storage.restart(3);
    storage.wait_until_whole(&path, &content, 3);
}

#[test]
fn the_hard_limit_closes_a_silent_writers_file_and_fences_it_out() {
    let storage = Storage::start(3, "dfs.namenode.lease-hard-limit-sec=2");
    let (path, mut writer) = open_file(&storage, b"kept");
    wait_until("the file to be closed", || is_closed(&storage));
    writer.write_all(b", too late").unwrap();
    assert!(writer.close().is_err());
    storage.wait_until_whole(&path, b"kept", 3);
}

#[test]
fn a_writer_rides_out_a_namenode_restart() {
    let mut storage = Storage::start(3, "");
    let content = noise(1, 300_000);
    let (path, mut writer) = open_file(&storage, &content[..100_000]);
    storage.kill(NAMENODE);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            writer.write_all(&content[100_000..]).unwrap();
            writer.close().unwrap();
        });
        storage.restart(NAMENODE);
    });
    storage.wait_until_whole(&path, &content, 3);
}

#[test]
fn append_and_truncate_work_at_and_inside_block_borders() {
    let storage = Storage::start(3, "");
    let (path, mut content) = store_sample(&storage, "/f", 3);
    storage.write_local("more", noise(2, 777));
    for (len, flag) in [(150_001, ""), (131_072, ""), (513, "-n"), (0, "")] {
        assert!(storage.tusk(&format!("dfs -truncate -w {len} /f")).ok().ends_with(&format!("to length: {len}\n")));
        storage.tusk(&format!("dfs -appendToFile {flag} more /f")).ok();
        content.splice(len.., noise(2, 777));
        storage.wait_until_whole(&path, &content, 3);
    }
}

#[test]
#[ignore = "needs Java and Maven"]
fn javas_writer_replaces_a_failed_node() {
    let policy = "-Ddfs.client.block.write.replace-datanode-on-failure.policy=ALWAYS";
    let mut storage = Storage::start(4, "");
    let content = noise(1, 3 << 20);
    let mut java =
        storage.apache_command().args(["dfs", policy, "-put", "-d", "-", "/f"]).stdin(Stdio::piped()).spawn().unwrap();
    let (mut input, path) = (java.stdin.take().unwrap(), storage.path("/f"));
    input.write_all(&content[..1 << 20]).unwrap();
    wait_until("data to flow", || storage.fs().open(&path).is_ok_and(|file| file.len() > 500_000));

    let victim = pipeline(&storage, &path)[1];
    storage.kill(victim);
    input.write_all(&content[1 << 20..2 << 20]).unwrap();
    wait_until("a new pipeline of three", || {
        let nodes = pipeline(&storage, &path);
        nodes.len() == 3 && !nodes.contains(&victim)
    });
    input.write_all(&content[2 << 20..]).unwrap();
    drop(input);
    assert!(java.wait().unwrap().success());
    storage.wait_until_whole(&path, &content, 3);
}

use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use tusk_protocol::proto::hdfs::Status;
use tusk_protocol::transfer::PacketHeader;

use super::store_sample;
use crate::harness::{Cluster, Outcome, RawWriter, Storage, wait_until};

#[test]
fn a_bad_packet_is_never_acknowledged_and_a_huge_one_is_refused_at_once() {
    let storage = Storage::start(1, "dfs.replication=1");
    let ack = RawWriter::start(&storage, "/bad", 1).send(PacketHeader::default(), b"sums", b"data");
    assert_eq!(ack.reply, [Status::ErrorChecksum as i32]);
    assert_eq!(storage.fs().read(&storage.path("/bad")).unwrap(), b"");

    let mut stream = RawWriter::start(&storage, "/huge", 1).stream;
    stream.write_all(b"\x7f\xff\xff\xff\0\0").unwrap();
    assert_eq!(stream.read(&mut [0]).unwrap(), 0);
}

#[test]
fn stalled_and_malformed_clients_hold_nobody_up() {
    let storage = Storage::start(1, "dfs.replication=1");
    let mut nuisances = vec![RawWriter::start(&storage, "/stalled", 1).stream];
    for address in [storage.config().namenode_address().unwrap().to_string(), storage.data_address(1)] {
        for bytes in
            [&b""[..], b"hrpc\x09\0\0\0\0\xff\xff", b"\0\x1c\x50\xff\xff", b"GET / HTTP/1.1\r\n\r\n"].repeat(20)
        {
            nuisances.push(TcpStream::connect(&address).unwrap());
            nuisances.last().unwrap().write_all(bytes).unwrap();
        }
    }
    store_sample(&storage, "/f", 1);
}

#[test]
fn what_is_past_a_limit_is_refused_by_name() {
    let storage = Storage::start(0, "tusk.max.connections=8 dfs.namenode.fs-limits.max-directory-items=2");
    storage.tusk(&format!("dfs -mkdir /{}", "n".repeat(256))).fails_with("limit=255 length=256");
    storage.tusk(&format!("dfs -mkdir -p {}", "/d".repeat(1001))).fails_with("1000");
    storage.tusk("dfs -mkdir /1 /2 /3").fails_with("limit=2 items=2");

    let address = storage.config().namenode_address().unwrap().to_string();
    let mut crowd = Vec::new();
    wait_until("a refusal", || {
        crowd.extend((0..8).map(|_| TcpStream::connect(&address).unwrap()));
        storage.tusk("dfs -ls /").stderr.contains("the limit in tusk.max.connections")
    });
    drop(crowd);
    wait_until("room", || storage.tusk("dfs -ls /").code == 0);
}

#[test]
#[ignore = "needs root, to act as another account"]
fn another_account_may_connect_only_from_a_trusted_network() {
    let mut cluster = Cluster::up("");
    // A copy that the other account can reach. If this process wrote it, another test's child might hold it open.
    let public = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o755)).tempdir().unwrap();
    Outcome::of(Command::new("cp").arg(cluster.command().get_program()).arg(public.path().join("tusk"))).ok();
    let as_nobody = |cluster: &Cluster| {
        let mut command = Command::new(public.path().join("tusk"));
        command.uid(65534).gid(65534).current_dir(public.path()).env_clear().env("HADOOP_USER_NAME", "root");
        Outcome::of(command.args(["dfs", "-ls", &cluster.path("/").to_string()]))
    };
    as_nobody(&cluster).fails_with("add it to tusk.trusted.networks");
    cluster.up_again("-D tusk.trusted.networks=127.0.0.0/8");
    assert!(as_nobody(&cluster).ok().contains("/user"));
}

//! Help with a configuration: `tusk doctor`, mistyped keys, and the reference of keys.

use std::io::{Read, Write};
use std::net::TcpListener;

use crate::harness::{Cluster, Outcome, Site, tusk_command};

#[track_caller]
fn assert_finds(outcome: Outcome, code: i32, findings: &[&str]) {
    assert!(outcome.code == code && findings.iter().all(|it| outcome.stdout.contains(it)), "{outcome:#?}");
}

#[test]
fn a_sound_cluster_has_no_problem_and_each_fault_gets_its_advice() {
    let mut cluster = Cluster::up("");
    assert_finds(cluster.tusk("doctor"), 0, &["configuration: ok\n", "jobs: ok\n"]);
    assert_finds(
        cluster.tusk("doctor -D dfs.replication=3 -D dfs.replicaton=1"),
        0,
        &["did you mean dfs.replication?", "is 3, but only 1 can be placed"],
    );
    assert_finds(
        cluster.tusk(
            "doctor -D dfs.ls.limit=many -D dfs.namenode.shared.edits.dir=x -D hadoop.security.group.mapping=Ldap",
        ),
        1,
        &["dfs.ls.limit is \"many\"", "edits.dir is \"x\"", "mapping is \"Ldap\""],
    );
    let script = format!("ulimit -n 600; export HADOOP_CONF_DIR='{}'", cluster.conf_dir().display());
    assert_finds(cluster.tusk_after(&script, "doctor"), 0, &["may open only 600 files"]);
    cluster.tusk("dfsadmin -safemode enter").ok();
    assert_finds(cluster.tusk("doctor"), 1, &["is in safe mode"]);
    cluster.kill();
    assert_finds(cluster.tusk("doctor"), 1, &["cannot reach a NameNode", "hint: start it with `tusk up`"]);
}

#[test]
fn an_address_that_clients_cannot_reach_and_a_wrong_clock_are_found() {
    // Stands for the web port of a DataNode on another machine. Nothing listens on the port that it gives for data.
    let web = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = web.local_addr().unwrap().port();
    let cluster =
        Cluster::up(&format!("-D tusk.datanode.advertised.port=1 -D tusk.datanode.advertised.http.port={port}"));
    let server = std::thread::spawn(move || {
        let (mut stream, _) = web.accept().unwrap();
        assert!(stream.read(&mut [0; 1000]).unwrap() > 0);
        stream.write_all(b"HTTP/1.1 204 No Content\r\nDate: Thu, 01 Jan 2015 00:00:00 GMT\r\n\r\n").unwrap();
    });
    assert_finds(cluster.tusk("doctor"), 1, &["cannot reach a DataNode at 127.0.0.1:1", "s behind this machine's"]);
    server.join().unwrap();
}

#[test]
fn a_mistyped_key_of_tusks_is_refused_with_the_nearest() {
    let site = Site::new();
    let key = "-D tusk.trusted.network=10.0.0.0/8";
    for line in ["up --dir cluster", "serve datanode", "format", "dfs", "example wordcount in out"] {
        let outcome = Outcome::of(tusk_command(site.dir()).args(format!("{line} {key}").split(' ')));
        outcome.fails_with("did you mean tusk.trusted.networks?");
    }
    assert!(!site.cluster_dir().exists());
    let property = "<property><name>tusk.secret.File</name><value>x</value></property>";
    site.write_local("cluster/conf/core-site.xml", format!("<configuration>{property}</configuration>"));
    site.tusk("dfs -ls").fails_with("core-site.xml\nhint: did you mean tusk.secret.file?");
}

#[test]
fn the_reference_of_keys_is_current() {
    let printed = Outcome::of(tusk_command(Site::new().dir()).arg("keys").current_dir("/")).ok();
    assert!(printed == include_str!("../../../docs/keys.md"), "run `cargo run -- keys > docs/keys.md`");
}

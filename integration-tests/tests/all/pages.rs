//! The web pages' guards and redirects. `clients/browser.rs` looks at the pages themselves.

use std::io::{Read, Write};
use std::net::TcpStream;

use tusk_config::account_name;
use tusk_daemon::pages::Owner;

use crate::harness::{Cluster, wait_until};

fn addresses(cluster: &Cluster, owner: Owner) -> Vec<String> {
    owner.addresses(&cluster.config()).unwrap().iter().map(ToString::to_string).collect()
}

/// Sends a `PUT` of five bytes, but for those bytes.
fn begin_upload(namenode: &str, path: &str, user: &str, origin: &str) -> TcpStream {
    let mut stream = TcpStream::connect(namenode).unwrap();
    let headers = format!("Host: {namenode}\r\nOrigin: http://{origin}\r\nContent-Length: 5\r\n");
    write!(stream, "PUT /files{path}?user.name={user} HTTP/1.0\r\n{headers}\r\n").unwrap();
    stream
}

#[test]
fn the_file_browser_may_do_only_what_its_user_may_and_only_from_its_own_pages() {
    let cluster = Cluster::up("");
    let (namenode, owner) = (&addresses(&cluster, Owner::NameNode)[0], &account_name());
    let upload = |path, user, origin| {
        let (mut stream, mut answer) = (begin_upload(namenode, path, user, origin), String::new());
        stream.write_all(b"hello").unwrap();
        // A server that refuses the origin may close with the body unread, which resets the connection.
        let _ = stream.read_to_string(&mut answer);
        answer
    };
    let names = || cluster.tusk("dfs -ls -C /d").ok();
    cluster.tusk("dfs -mkdir /d").ok();

    assert!(upload("/d/f", owner, "localhost:3000").contains("Pages of other sites"));
    assert!(upload("/d/f", "", namenode).contains("Permission denied: user=dr.who"));
    let broken = begin_upload(namenode, "/d/f", owner, namenode);
    wait_until("the upload to begin", || names().contains("/d/.upload"));
    drop(broken);
    wait_until("a broken upload to leave nothing", || names().is_empty());
    assert!(upload("/d/f", owner, namenode).contains(" 201 "));
    assert!(upload("/d/f", owner, namenode).contains("File exists"));
    assert_eq!(names(), "/d/f\n");

    let get = |target: &str| cluster.http_get(namenode, target, "");
    assert!(get("/files/d/f").contains("hello") && get("/files/d/g").contains(" 404 "));
    for (closed, target) in [("/d/f", "/files/d/f"), ("/d", "/files/d")] {
        cluster.tusk(&format!("dfs -chmod 700 {closed}")).ok();
        assert!(get(target).contains(" 403 ") && get(target).contains("Permission denied"));
        assert!(get(&format!("{target}?user.name={owner}")).contains(" 200 "));
    }
}

#[test]
fn every_namenode_serves_the_pages_and_every_server_leads_to_the_others() {
    let cluster = Cluster::up("--namenodes 3");
    cluster.fs().write(&cluster.path("/f"), b"hello").unwrap();
    let (namenodes, history) = (addresses(&cluster, Owner::NameNode), &addresses(&cluster, Owner::HistoryServer)[0]);
    for namenode in &namenodes {
        let page = cluster.http_get(namenode, "/overview", "");
        assert_eq!([">Active<", ">Standby<"].map(|state| page.matches(state).count()), [1, 2]);
        let page = cluster.http_get(namenode, "/files/f", "");
        let before = page.split_once("/webhdfs/v1/f?").unwrap().0.rsplit('"').next().unwrap();
        let active = before.strip_prefix("http://").unwrap_or(namenode);
        assert!(page.contains("hello") && cluster.http_get(active, "/webhdfs/v1/f?op=OPEN", "").contains(" 307 "));
        let answer = cluster.http_get(namenode, "/jobhistory/job/x?a=b", "");
        assert!(answer.contains(&format!("location: http://{history}/jobhistory/job/x?a=b\r\n")));
    }
    let answer = cluster.http_get(history, "/files", "");
    assert!(namenodes.iter().any(|namenode| answer.contains(&format!("location: http://{namenode}/files\r\n"))));
}

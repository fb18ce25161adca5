//! What operators watch: metrics, beans, readiness, logs and the audit log.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tusk_client::CreateOptions;

use crate::harness::{Cluster, Compute, Outcome, RESOURCE_MANAGER, Server, Site, is_alive, wait_for, wait_until};

const NAMENODE: &str = "dfs.namenode.http-address";
const RESOURCE_MANAGER_WEB: &str = "yarn.resourcemanager.webapp.address";

fn address(site: &Site, key: &str) -> String {
    site.config().lookup(key).unwrap().unwrap()
}

/// The status and the body.
fn get(site: &Site, address: &str, target: &str) -> (u16, String) {
    let answer = site.http_get(address, target, "");
    (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
}

fn json(site: &Site, address: &str, target: &str) -> Value {
    serde_json::from_str(&get(site, address, target).1).unwrap()
}

fn node_manager(site: &Site) -> String {
    let nodes = json(site, &address(site, RESOURCE_MANAGER_WEB), "/ws/v1/cluster/nodes");
    nodes["nodes"]["node"][0]["nodeHTTPAddress"].as_str().unwrap().to_owned()
}

fn audit_log(site: &Site, ending: &str) -> String {
    fs::read_to_string(site.cluster_dir().join(format!("data/logs/hdfs-audit.log{ending}"))).unwrap_or_default()
}

#[test]
fn every_server_gives_its_figures_to_prometheus_and_as_beans() {
    let cluster = Cluster::up("-D yarn.nodemanager.resource.memory-mb=4096");
    cluster.fs().write(&cluster.path("/in"), b"a b a\n").unwrap();
    cluster.tusk("example wordcount /in /out").ok();
    cluster.tusk("dfs -truncate 0 /absent").fails_with("No such file");
    let keys = [NAMENODE, "dfs.datanode.http.address", RESOURCE_MANAGER_WEB, "mapreduce.jobhistory.webapp.address"];
    let [namenode, datanode, manager, history] = keys.map(|key| address(&cluster, key));
    let node = node_manager(&cluster);
    get(&cluster, &history, "/ws/v1/history/info");

    for (address, line) in [
        (&namenode, "tusk_namenode_datanodes{state=\"live\"} 1\n"),
        (&namenode, "tusk_namenode_rpc_seconds_bucket{le=\"+Inf\",protocol=\"ClientProtocol\",method=\"create\"} "),
        (&datanode, "tusk_datanode_write_seconds_count "),
        (&manager, "tusk_resourcemanager_applications_submitted_total 1\n"),
        (&manager, "tusk_resourcemanager_queue_guaranteed_megabytes{queue=\"root.default\"} 4096\n"),
        (&node, "tusk_nodemanager_capacity_megabytes 4096\n"),
        (&history, "tusk_jobhistoryserver_http_seconds_count 1\n"),
    ] {
        let (_, page) = get(&cluster, address, "/metrics");
        assert!(page.contains(line) && page.ends_with("# EOF\n"), "{line} is not in\n{page}");
        assert_eq!([get(&cluster, address, "/health").0, get(&cluster, address, "/ready").0], [200, 200]);
    }
    for (address, bean, attribute, value) in [
        (&namenode, "NameNode,name=FSNamesystemState", "NumLiveDataNodes", Value::from(1)),
        (&namenode, "NameNode,name=FSNamesystem", "MissingBlocks", 0.into()),
        (&namenode, "NameNode,name=NameNodeStatus", "State", "active".into()),
        (&datanode, "DataNode,name=FSDatasetState", "NumFailedVolumes", 0.into()),
        (&manager, "ResourceManager,name=ClusterMetrics", "NumActiveNMs", 1.into()),
        (&manager, "ResourceManager,name=QueueMetrics,q0=root", "AppsCompleted", 1.into()),
        (&manager, "ResourceManager,name=QueueMetrics,q0=root,q1=default", "AppsRunning", 0.into()),
        (&node, "NodeManager,name=NodeManagerMetrics", "ContainersFailed", 0.into()),
    ] {
        let beans = &json(&cluster, address, &format!("/jmx?qry=Hadoop:service={bean}"))["beans"];
        assert_eq!((&beans[0][attribute], &beans[1]), (&value, &Value::Null), "{beans}");
    }
    let info = json(&cluster, &namenode, "/jmx?get=Hadoop:service=NameNode,name=NameNodeInfo::LiveNodes");
    let live: Value = serde_json::from_str(info["beans"][0]["LiveNodes"].as_str().unwrap()).unwrap();
    assert_eq!(live.as_object().unwrap().values().next().unwrap()["adminState"], "In Service");
}

#[test]
fn a_server_that_cannot_work_is_healthy_but_not_ready() {
    let mut cluster = Compute::start(1, "");
    let (namenode, node) = (address(&cluster, NAMENODE), node_manager(&cluster));
    cluster.tusk("dfsadmin -safemode enter").ok();
    cluster.kill(RESOURCE_MANAGER);
    for (address, reason) in [(&namenode, "In safe mode"), (&node, "Out of touch")] {
        wait_until(reason, || matches!(get(&cluster, address, "/ready"), (503, text) if text.starts_with(reason)));
        assert_eq!(get(&cluster, address, "/health").0, 200);
    }
    cluster.tusk("dfsadmin -safemode leave").ok();
    cluster.restart(RESOURCE_MANAGER);
    wait_until("both to be ready", || {
        [&namenode, &node].iter().all(|address| get(&cluster, address, "/ready").0 == 200)
    });
}

#[test]
fn the_audit_log_has_changes_and_refusals_keeps_text_as_text_and_is_bounded() {
    let cluster = Cluster::up("-D tusk.audit.max.size=8k");
    let fs = cluster.fs();
    fs.mkdirs(&cluster.path("/a\tcmd=x\nallowed=true")).unwrap();
    for line in ["-touchz /f", "-mv /f /g", "-chmod 640 /g", "-rm -f /absent", "-ls /", "-rm -skipTrash /g"] {
        cluster.tusk(&format!("dfs {line}")).ok();
    }
    Outcome::of(cluster.command().env("HADOOP_USER_NAME", "eve").args(["dfs", "-mkdir", "/e"])).fails_with("denied");
    let log = wait_for("the last line", || Some(audit_log(&cluster, "")).filter(|log| log.contains("eve")));
    let commands =
        log.lines().skip_while(|line| !line.contains("src=/a")).map(|line| line.split_once("\tcmd=").unwrap().1);
    let expected = [
        "mkdirs\tsrc=/a\\tcmd=x\\nallowed=true\tdst=null\tperm=null",
        "create\tsrc=/f\tdst=null\tperm=null",
        "rename\tsrc=/f\tdst=/g\tperm=null",
        "setPermission\tsrc=/g\tdst=null\tperm=::rw-r-----",
        "delete\tsrc=/g\tdst=null\tperm=null",
        "mkdirs\tsrc=/e\tdst=null\tperm=null",
    ];
    assert_eq!(Vec::from_iter(commands), expected);
    assert!(log.contains("Z INFO FSNamesystem.audit: allowed=false\tugi=eve (auth:SIMPLE)\tip=/127.0.0.1\t"), "{log}");

    (0..100).for_each(|index| fs.mkdirs(&cluster.path(&format!("/many/{index}"))).unwrap());
    wait_until("the last line", || audit_log(&cluster, "").contains("/many/99\t"));
    let [older, newer] = [".1", ""].map(|ending| audit_log(&cluster, ending));
    assert!((3800..=4096).contains(&older.len()) && older.ends_with("null\n") && newer.len() <= 4096);
}

#[test]
fn sigterm_stops_a_busy_cluster_in_silence_and_loses_nothing() {
    let site = Site::new();
    let start = |level: &str| {
        let mut up = site.command();
        up.args(["up", "--free-ports", "--workers", "2", "--dir"]).arg(site.cluster_dir()).env("TUSK_LOG", level);
        let mut server =
            Server(up.stdout(Stdio::piped()).stderr(File::create(site.dir().join("log")).unwrap()).spawn().unwrap());
        BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        server
    };
    let log = || String::from_utf8(site.read_local("log")).unwrap();
    let mut server = start("warn");
    site.fs().write(&site.path("/in"), b"a\n").unwrap();
    site.write_local("map", format!("#!/bin/sh\necho $$ > {}/task; exec sleep 600", site.dir().display()));
    let _job =
        Server::spawn(site.command().args("streaming -files map -mapper map -input /in -output /out".split(' ')));
    let task =
        wait_for("the task", || fs::read_to_string(site.dir().join("task")).ok()?.trim_end().parse::<u32>().ok());
    let mut open = site.fs().create(&site.path("/open"), &CreateOptions::default()).unwrap();
    open.write_all(b"flushed").unwrap();
    open.hflush().unwrap();
    site.fs().mkdirs(&site.path("/last")).unwrap();

    kill_process(Pid::from_child(&server.0), Signal::TERM).unwrap();
    assert_eq!(wait_for("the exit", || server.0.try_wait().unwrap()).code(), Some(0));
    assert!(!log().contains("level="), "{}", log());
    assert!(audit_log(&site, "").contains("src=/last"));
    wait_until("the task to end", || !is_alive(task));

    let _server = start("info");
    assert_eq!(site.tusk("dfs -cat /in /open").ok(), "a\nflushed");
    assert!(
        log().contains(" level=info target=tusk_namenode::office message=\"this NameNode is active\" term="),
        "{}",
        log()
    );
}

//! Other people's clients, unmodified, doing real work. Their programs are in `clients/`, and assert for themselves.

mod browser;
mod failover;
mod quirks;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use tusk_client::hdfs::ChecksumMode;

use crate::harness::{Cluster, Outcome, Site};

pub const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/clients");
/// Kept between runs.
const DOWNLOADS: &str = env!("CARGO_TARGET_TMPDIR");

fn cluster() -> Cluster {
    Cluster::up("--workers 3 -D dfs.blocksize=1048576")
}

pub fn as_client(cluster: &Site, program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(cluster.dir()).env("HADOOP_CONF_DIR", cluster.conf_dir()).env_remove("HADOOP_USER_NAME");
    command
}

/// A Python with the packages of `requirements.txt`.
pub static PYTHON: LazyLock<PathBuf> = LazyLock::new(|| {
    let venv = Path::new(DOWNLOADS).join("venv");
    Outcome::of(Command::new("python3").args(["-m", "venv"]).arg(&venv)).ok();
    let mut pip = Command::new(venv.join("bin/python"));
    pip.args(["-m", "pip"]);
    Outcome::of(pip.args(["install", "-q", "--no-compile", "-r", &format!("{PROGRAMS}/requirements.txt")])).ok();
    venv.join("bin/python")
});

/// The class path of Hadoop 2.7.1's client.
pub static HADOOP_2: LazyLock<String> = LazyLock::new(|| {
    let mut mvn = Command::new("mvn");
    mvn.args(["-B", "-q", "-f", &format!("{PROGRAMS}/hadoop2/pom.xml"), "dependency:copy-dependencies"]);
    Outcome::of(mvn.arg(format!("-DoutputDirectory={DOWNLOADS}/hadoop2"))).ok();
    format!("{DOWNLOADS}/hadoop2/*")
});

fn python(cluster: &Site, script: &str) -> Command {
    let mut command = as_client(cluster, &*PYTHON);
    command.arg(format!("{PROGRAMS}/{script}"));
    command
}

/// Where Cargo has put `libhdfs.so` and `libjvm.so`: beside this test.
fn libraries() -> PathBuf {
    env::current_exe().unwrap().with_file_name("")
}

#[test]
fn a_c_program_works_through_libhdfs() {
    let cluster = Cluster::up("-D dfs.blocksize=1m");
    let include = concat!(env!("CARGO_MANIFEST_DIR"), "/../client/libhdfs/include");
    let mut cc = as_client(&cluster, "cc");
    cc.args(["-Wall", "-Werror", "-I", include, &format!("{PROGRAMS}/libhdfs.c"), "-lhdfs", "-L"]).arg(libraries());
    // Whatever the header declares must be there to link.
    let header = fs::read_to_string(format!("{include}/hdfs.h")).unwrap();
    let declared = header.lines().filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next());
    let functions = Vec::from_iter(declared.filter(|name| name.starts_with("hdfs") || name.starts_with("hadoop")));
    assert!(functions.len() > 80);
    cluster.write_local("all.c", format!("#include <hdfs.h>\nvoid *all[] = {{{}}};\n", functions.join(", ")));
    Outcome::of(cc.arg("all.c")).ok();

    Outcome::of(as_client(&cluster, cluster.dir().join("a.out")).env("LD_LIBRARY_PATH", libraries())).ok();
    assert!(cluster.read_local("moved/f").into_iter().eq((0..2_500_000).map(|index| (index % 251) as u8)));
}

#[test]
#[ignore = "needs Python"]
fn pyarrow_works_through_libhdfs_with_no_jdk() {
    let cluster = Cluster::up("--namenodes 3 --workers 3 -D dfs.blocksize=1048576");
    let mut command = python(&cluster, "with_pyarrow.py");
    command.env_clear().env("HADOOP_CONF_DIR", cluster.conf_dir());
    Outcome::of(command.env("ARROW_LIBHDFS_DIR", libraries()).env("JAVA_HOME", libraries())).ok();
    assert_eq!(cluster.tusk("dfs -cat /a/moved").ok(), "one\ntwo\n");
}

#[test]
#[ignore = "needs Python"]
fn hdfs_native_works() {
    let cluster = cluster();
    Outcome::of(python(&cluster, "with_hdfs_native.py").arg(cluster.path("/").to_string().trim_end_matches('/'))).ok();
    assert_eq!(cluster.fs().read(&cluster.path("/n/d/g")).unwrap().len(), 2_500_000);
}

#[test]
#[ignore = "needs Python"]
fn fsspec_and_hdfscli_work_over_webhdfs() {
    let cluster = cluster();
    let address = cluster.config().get(&tusk_config::keys::NAMENODE_HTTP_ADDRESS).unwrap();
    Outcome::of(python(&cluster, "with_webhdfs.py").arg(address.to_string())).ok();
    assert_eq!(cluster.fs().read(&cluster.path("/t/day=1/f")).unwrap().len(), 5_000_000);
}

#[test]
#[ignore = "needs Python and Java"]
fn spark_writes_and_reads_parquet() {
    let cluster = cluster();
    Outcome::of(
        python(&cluster, "with_spark.py").arg(cluster.path("/").to_string()).env("SPARK_LOCAL_IP", "127.0.0.1"),
    )
    .ok();
    assert_eq!(
        cluster.tusk("dfs -ls -C /events").ok(),
        "/events/_SUCCESS\n/events/day=0\n/events/day=1\n/events/day=2\n"
    );
}

#[test]
#[ignore = "needs Go"]
fn the_go_client_works() {
    let cluster = cluster();
    let mut go = as_client(&cluster, "go");
    go.current_dir(format!("{PROGRAMS}/go"))
        .args(["run", "."])
        .arg(cluster.config().namenode_address().unwrap().to_string());
    let (theirs, fs, path) = (Outcome::of(&mut go).ok(), cluster.fs(), cluster.path("/go/f"));
    let ours = fs.block_on(fs.as_async().hdfs(&path).unwrap().checksum(&path, ChecksumMode::Md5OfCrcs)).unwrap();
    assert_eq!(theirs.trim(), tusk_protocol::hex(&ours.bytes[12..]));
}

#[test]
#[ignore = "needs Java and Maven"]
fn hadoop_2s_client_works() {
    let cluster = cluster();
    let mut java = as_client(&cluster, "java");
    java.args(["-ea:Old", "-cp", &HADOOP_2, &format!("{PROGRAMS}/hadoop2/Old.java")]);
    Outcome::of(java.arg(cluster.path("/").to_string())).ok();
    assert_eq!(cluster.fs().read(&cluster.path("/old/d/g")).unwrap().len(), 1 << 20);
}

#[test]
#[ignore = "needs Python"]
fn mrjob_runs_two_steps_through_a_link_named_hadoop() {
    let cluster = cluster();
    cluster.write_local("in", "b a\nc a b\na\n");
    // mrjob only looks for the jar, and passes its path on.
    cluster.write_local("home/hadoop-streaming.jar", "");
    let (home, mut mrjob) = (cluster.dir().join("home"), python(&cluster, "with_mrjob.py"));
    fs::create_dir(home.join("bin")).unwrap();
    std::os::unix::fs::symlink(cluster.command().get_program(), home.join("bin/hadoop")).unwrap();
    let outcome = Outcome::of(mrjob.env("HADOOP_HOME", home).args(["--no-conf", "-r", "hadoop", "in"]));
    assert!(outcome.stderr.contains("lines=3"), "mrjob shows the counters: {outcome:#?}");
    assert_eq!(outcome.ok(), "3\t\"a\"\n");
}

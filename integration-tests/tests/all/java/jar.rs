//! `tusk jar`.

use std::fs;
use std::os::unix::fs::symlink;

use super::cluster;
use crate::clients::{HADOOP_2, PROGRAMS, as_client};
use crate::harness::{Outcome, Site, apache_home};
use crate::jobs::log_of;
use crate::running_jobs::job_id;

#[test]
#[ignore = "needs Java and Maven"]
fn a_jar_built_for_hadoop_2_runs_with_its_library_in_both_apis() {
    let cluster = cluster("");
    let sources = ["BothApis", "Shout"].map(|name| format!("{PROGRAMS}/hadoop2/{name}.java"));
    let tool = |name: &str, words: &str| {
        let mut command = as_client(&cluster, name);
        command.args(words.split(' '));
        command
    };
    Outcome::of(tool("javac", "-proc:none -d . -cp").arg(&*HADOOP_2).args(sources)).ok();
    Outcome::of(&mut tool("jar", "cf job.jar BothApis.class BothApis$Count.class BothApis$Shouter.class")).ok();
    Outcome::of(&mut tool("jar", "cf library.jar Shout.class")).ok();
    fs::create_dir_all(cluster.dir().join("hadoop/share/hadoop")).unwrap();
    symlink(apache_home().join("lib"), cluster.dir().join("hadoop/share/hadoop/common")).unwrap();

    // The history is in the encoding that Hadoop 2 had.
    let line = "jar job.jar BothApis -D mapreduce.jobhistory.jhist.format=json -libjars library.jar /in /counts /out";
    let log = log_of(Outcome::of(cluster.command().env("HADOOP_HOME", "hadoop").args(line.split(' '))));
    assert_eq!(cluster.tusk("dfs -cat /out/part-m-00000").ok(), "NOT TO BE\t1\nTO BE OR\t1\n");
    let second = job_id(&log[log.rfind("Running job").unwrap()..]).unwrap();
    assert_eq!(cluster.tusk(&format!("job -counter {second} Ours owed")).ok(), "-2\n");
}

#[test]
fn what_is_missing_is_named() {
    let site = Site::new();
    site.write_local("job.jar", "");
    let run = |variables: &[(&str, &str)]| {
        let mut tusk = site.command();
        tusk.env_remove("JAVA_HOME").env_remove("HADOOP_HOME").env_remove("HADOOP_CLASSPATH").env("PATH", "");
        Outcome::of(tusk.envs(variables.iter().copied()).args(["jar", "job.jar"]))
    };
    let (java, jars) = (("JAVA_HOME", "jdk"), ("HADOOP_CLASSPATH", "jars/*"));
    site.tusk("jar other.jar").fails_with("there is no file other.jar");
    run(&[]).fails_with("install Java");
    run(&[java, jars]).fails_with("set HADOOP_HOME");
    site.write_local("jars/hadoop-common-3.4.2.jar", "");
    run(&[java, jars]).fails_with("run `tusk up`");
    fs::create_dir_all(site.conf_dir()).unwrap();
    run(&[java, jars]).fails_with("check JAVA_HOME");
}

//! `tusk jar` and `tusk classpath`, which do what Hadoop's launcher script does, with the user's Java and jars.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, anyhow, bail};
use tusk_client::yarn::Java;
use tusk_config::Config;

use crate::options::asks_for_help;
use crate::text::print_page;

const USAGE: &str = "\
Usage: tusk jar <jar> [<main class>] [<arguments>...]
Runs a Java program that is written for Hadoop, against the cluster of HADOOP_CONF_DIR or of `tusk up`.

  JAVA_HOME                         the Java to use, if not the one on the PATH
  HADOOP_HOME                       an unpacked release of Apache Hadoop, for its jars
  HADOOP_CLASSPATH                  more jars, or all of them, as in '/opt/jars/*'
  HADOOP_OPTS, HADOOP_CLIENT_OPTS   options for the JVM";

/// The folders in `share/hadoop` of a release.
const PARTS: [&str; 4] = ["common", "hdfs", "mapreduce", "yarn"];
/// Either has the class that runs a jar.
const CORE_JARS: [&str; 2] = ["hadoop-common-", "hadoop-client-api-"];

pub fn jar(words: Vec<String>) -> Result<ExitCode> {
    let Some(jar) = words.first() else { bail!("name a jar\n{USAGE}") };
    if asks_for_help(&words) {
        return Ok(print_page(USAGE));
    } else if !Path::new(jar).is_file() {
        bail!("there is no file {jar}");
    }
    let java = Java::find().context(
        "Java is needed to run a jar\nhint: install Java 17 (on Debian, openjdk-17-jre-headless), or set JAVA_HOME",
    )?;
    let own_options = ["HADOOP_OPTS", "HADOOP_CLIENT_OPTS"].map(|name| env::var(name).unwrap_or_default()).join(" ");
    let mut command = Command::new(java.program());
    command.args(java.options()).args(own_options.split_whitespace()).env("CLASSPATH", class_path()?);
    let error = command.arg("org.apache.hadoop.util.RunJar").args(words).exec();
    bail!("cannot run {}: {error}\nhint: check JAVA_HOME", java.program().display())
}

pub fn classpath() -> Result<ExitCode> {
    Ok(print_page(&class_path()?.to_string_lossy()))
}

/// Its paths are absolute, since containers inherit it.
fn class_path() -> Result<OsString> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let mut jars = Vec::new();
    if let Some(home) = variable("HADOOP_HOME") {
        let parts = PARTS.map(|part| Path::new(&home).join("share/hadoop").join(part));
        jars.extend(parts.iter().flat_map(|part| [part.join("lib/*"), part.join("*")]));
    }
    jars.extend(variable("HADOOP_CLASSPATH").iter().flat_map(env::split_paths).filter(|it| it != Path::new("")));
    if !jars.iter().any(|entry| has_core_jar(entry)) {
        bail!(
            "Hadoop's jars are needed, and neither HADOOP_HOME nor HADOOP_CLASSPATH leads to hadoop-common\n\
             hint: unpack Apache Hadoop 3.4 (https://hadoop.apache.org/releases.html), and set HADOOP_HOME to its folder"
        );
    }
    // Java would run without a word on local files, where tusk would try the usual ports.
    let conf_dir = Config::dir_from_env().filter(|dir| dir.is_dir());
    let conf_dir =
        conf_dir.ok_or(anyhow!("there is no configuration\nhint: run `tusk up`, or check HADOOP_CONF_DIR"))?;
    let entries = [conf_dir].into_iter().chain(jars).map(std::path::absolute);
    Ok(env::join_paths(entries.collect::<Result<Vec<PathBuf>, _>>()?)?)
}

fn has_core_jar(entry: &Path) -> bool {
    let is_core = |file: &Path| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        CORE_JARS.iter().any(|start| name.starts_with(start)) && file.is_file()
    };
    if entry.ends_with("*") {
        entry.with_file_name(".").read_dir().into_iter().flatten().flatten().any(|file| is_core(&file.path()))
    } else {
        is_core(entry)
    }
}

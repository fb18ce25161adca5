//! `mapreduce.map.env` and `mapreduce.reduce.env`.
//!
//! A process cannot safely change its own environment, and the loader reads it only once. So a worker whose next attempt
//! needs other variables replaces itself with a process that has them.

use std::collections::BTreeMap;
use std::env;
use std::os::unix::process::CommandExt;
use std::process::Command;

use tusk_config::Config;
use tusk_protocol::yarn::shell::{is_name_char, is_variable_name};

use crate::ids::TaskKind;
use crate::{Error, Result};

/// Holds the values that variables had before a task's replaced them, as JSON.
const ORIGINALS: &str = "TUSK_ORIGINAL_ENV";

type Originals = BTreeMap<String, Option<String>>;

/// The variables that a configuration gives the tasks of one side, `map` or `reduce`.
///
/// They are the `NAME=VALUE` pairs of `mapreduce.SIDE.env`, between commas, and the settings `mapreduce.SIDE.env.NAME`.
/// `$NAME` in a value is what that variable was before. On a cluster a task's process has them already.
pub fn task_variables(config: &Config, side: &str) -> Result<BTreeMap<String, String>> {
    let (key, originals) = (format!("mapreduce.{side}.env"), originals());
    let mut pairs: Vec<(String, String)> = Vec::new();
    for part in config.lookup(&key)?.unwrap_or_default().split(',').map(str::trim).filter(|part| !part.is_empty()) {
        match (part.split_once('=').filter(|(name, _)| is_variable_name(name)), pairs.last_mut()) {
            (Some((name, value)), _) => pairs.push((name.to_owned(), value.to_owned())),
            (None, Some((_, value))) => *value += &format!(",{part}"),
            (None, None) => return Err(config.invalid(&key, "NAME=VALUE pairs between commas").into()),
        }
    }
    pairs.extend(config.below(&key)?);
    let before = |name: &str| originals.get(name).cloned().unwrap_or_else(|| env::var(name).ok()).unwrap_or_default();
    Ok(pairs.into_iter().map(|(name, value)| (name, expand(&value, before))).collect())
}

/// Returns only if this process has the variables for a task of `kind`, or cannot be replaced.
pub fn adopt(config: &Config, kind: TaskKind) -> Result<()> {
    let (variables, mut originals) = (task_variables(config, side(kind))?, originals());
    for name in variables.keys() {
        originals.entry(name.clone()).or_insert_with(|| env::var(name).ok());
    }
    let wanted = Vec::from_iter(originals.iter().map(|(name, value)| (name, variables.get(name).or(value.as_ref()))));
    if wanted.iter().all(|(name, value)| env::var(name).ok().as_ref() == *value) {
        return Ok(());
    }
    let mut arguments = env::args_os();
    let mut command = Command::new(arguments.next().unwrap_or_default());
    for (name, value) in wanted {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    let originals = serde_json::to_string(&originals).expect("they are plain data");
    Err(Error::cannot("start the task with its variables")(command.args(arguments).env(ORIGINALS, originals).exec()))
}

/// Refuses a list that makes no sense, and one that cannot reach tasks because they run in the submitter's process.
pub fn check(config: &Config, runs_here: bool) -> Result<()> {
    for side in [TaskKind::Map, TaskKind::Reduce].map(side) {
        // Many sites set `HADOOP_MAPRED_HOME` this way, for Java alone.
        let is_missing = |(name, value): &(String, String)| {
            runs_here && !name.starts_with("HADOOP_") && env::var(name).ok().as_ref() != Some(value)
        };
        if let Some((name, _)) = task_variables(config, side)?.into_iter().find(is_missing) {
            let expected = format!("variables that this process has, since a local job runs in it: export {name}");
            return Err(config.invalid(format!("mapreduce.{side}.env"), expected).into());
        }
    }
    Ok(())
}

fn side(kind: TaskKind) -> &'static str {
    if kind == TaskKind::Map { "map" } else { "reduce" }
}

fn originals() -> Originals {
    env::var(ORIGINALS).ok().and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
}

fn expand(value: &str, look_up: impl Fn(&str) -> String) -> String {
    let mut parts = value.split('$');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |done, part| match part.split_at(part.find(|it| !is_name_char(it)).unwrap_or(part.len())) {
        (name, rest) if is_variable_name(name) => done + &look_up(name) + rest,
        _ => done + "$" + part,
    })
}

#[test]
fn variables_are_read_from_the_list_and_from_settings_of_their_own() {
    let settings = [("mapreduce.map.env", "A=1,2, B=$PATH:/x,C=$5"), ("mapreduce.map.env.D", "a=b,c=d")];
    let variables = task_variables(&Config::from_iter(settings), "map").unwrap();
    let path = format!("{}:/x", env::var("PATH").unwrap());
    assert_eq!(Vec::from_iter(variables.values()), ["1,2", &path, "$5", "a=b,c=d"]);
    assert!(task_variables(&Config::from_iter([("mapreduce.map.env", "A")]), "map").is_err());
}

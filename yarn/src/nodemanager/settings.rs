use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::Duration;
use std::{env, thread};

use tusk_client::yarn::Java;
use tusk_config::{Config, ConfigError, Key};
use tusk_protocol::shuffle;
use tusk_protocol::yarn::Resource;
use tusk_protocol::yarn::shell::is_variable_name;

use super::script::JAVA_OPTIONS;
use crate::keys;

/// A NodeManager's [`keys`], checked.
pub struct Settings {
    pub capacity: Resource,
    pub kill_delay: Duration,
    pub checks_memory: bool,
    pub memory_interval: Duration,
    pub gathers_logs: bool,
    pub log_retention: Duration,
    /// Variables that a launch context may replace.
    pub inherited_variables: BTreeMap<String, OsString>,
    /// Variables that replace those of a launch context.
    pub admin_variables: BTreeMap<String, String>,
}

impl Settings {
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        config.refuse_unsupported(keys::UNSUPPORTED)?;
        if config.get(&keys::AUX_SERVICES)?.iter().any(|service| service != shuffle::SERVICE) {
            return Err(config.invalid(&keys::AUX_SERVICES, "mapreduce_shuffle, the only service that tusk has"));
        }
        for key in [&keys::LOCAL_DIRS, &keys::LOG_DIRS] {
            if config.get(key)?.is_empty() {
                return Err(config.invalid(key, "at least one folder"));
            }
        }
        let amount = |key: &Key<i64>, of_machine| match config.get(key)? {
            -1 => Ok(of_machine),
            amount if (1..=i32::MAX.into()).contains(&amount) => Ok(amount as u64),
            _ => Err(config.invalid(key, "a positive number, or -1 for the machine's")),
        };
        let Resource { memory_mb, vcores } = machine_resources();
        Ok(Self {
            capacity: Resource::new(amount(&keys::NODE_MEMORY_MB, memory_mb)?, amount(&keys::NODE_VCORES, vcores)?),
            kill_delay: config.get(&keys::KILL_DELAY)?.0,
            checks_memory: config.get(&keys::CHECK_MEMORY)?,
            memory_interval: config.get(&keys::MEMORY_INTERVAL)?.0,
            gathers_logs: config.get(&keys::GATHER_LOGS)?,
            log_retention: config.get(&keys::LOG_RETENTION)?.0,
            inherited_variables: inherited_variables(config.get(&keys::INHERITED_VARIABLES)?),
            admin_variables: admin_variables(config)?,
        })
    }
}

/// This machine's memory and cores.
pub fn machine_resources() -> Resource {
    // SAFETY: `sysconf` takes no pointers and changes nothing.
    let [pages, page_bytes] = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    let cores = thread::available_parallelism().map_or(1, usize::from);
    Resource::new((pages as u64 * page_bytes as u64) >> 20, cores as u64)
}

/// Those that are not set are worked out as Hadoop's scripts do, since Java's default commands and class paths use them.
fn inherited_variables(names: Vec<String>) -> BTreeMap<String, OsString> {
    let java = Java::find();
    let value = |name: &str| match name {
        "JAVA_HOME" => java.as_ref().map(|java| java.home.clone().into()),
        "HADOOP_COMMON_HOME" | "HADOOP_HDFS_HOME" | "HADOOP_MAPRED_HOME" | "HADOOP_YARN_HOME" => {
            env::var_os(name).or_else(|| env::var_os("HADOOP_HOME"))
        }
        _ => env::var_os(name),
    };
    let options = java.iter().map(|java| (JAVA_OPTIONS.to_owned(), java.options().join(" ").into()));
    names.into_iter().filter_map(|name| value(&name).map(|value| (name, value))).chain(options).collect()
}

fn admin_variables(config: &Config) -> Result<BTreeMap<String, String>, ConfigError> {
    let key = &keys::ADMIN_VARIABLES;
    let mut variables = BTreeMap::new();
    for pair in config.get_opt(key)?.unwrap_or_default() {
        let (name, value) =
            pair.split_once('=').ok_or_else(|| config.invalid(key, "NAME=VALUE pairs between commas"))?;
        variables.insert(name.to_owned(), value.to_owned());
    }
    variables.extend(config.below(key.name)?);
    match variables.keys().all(|name| is_variable_name(name)) {
        true => Ok(variables),
        false => Err(config.invalid(key, "names of letters, digits and underscores")),
    }
}

#[test]
fn a_format_of_logs_that_would_not_be_written_is_refused() {
    let key = "yarn.log-aggregation.file-formats";
    assert!(Settings::new(&Config::from_iter([(key, "IFile")])).is_err_and(|error| error.to_string().contains(key)));
}

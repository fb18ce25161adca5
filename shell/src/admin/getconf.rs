//! `tusk getconf`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use tusk_config::{Config, Declared, HostPort, keys};

use super::Admin;
use crate::options::{UsageError, takes};

pub const USAGE: &str = "\
Usage: tusk getconf [generic options] <command>
  -confKey <key>     print a setting
  -namenodes         print the NameNodes' hosts
  -nnRpcAddresses    print their hosts and ports
  -includeFile       print the file of the DataNodes that may join
  -excludeFile       print the file of those to decommission";

pub fn run(admin: &Admin, mut words: Vec<String>) -> Result<ExitCode> {
    let (config, rest) = (admin.fs.as_async().config(), words.split_off(words.len().min(1)));
    let command = words.concat().to_ascii_lowercase();
    let count = usize::from(command == "-confkey");
    let operands = takes(&[], count..=count).parse(rest)?.operands;
    let text = match command.as_str() {
        "-confkey" => setting(config, &operands[0])?,
        "-includefile" => setting(config, "dfs.hosts")?,
        "-excludefile" => setting(config, "dfs.hosts.exclude")?,
        "-namenodes" => Vec::from_iter(admin.namenodes()?.into_iter().map(|address| address.host)).join(" "),
        "-nnrpcaddresses" => Vec::from_iter(admin.namenodes()?.iter().map(HostPort::to_string)).join("\n"),
        // tusk has none of these servers.
        "-secondarynamenodes" | "-backupnodes" | "-journalnodes" => String::new(),
        "" => bail!(UsageError("name a command".into())),
        _ => bail!(UsageError(format!("{}: Unknown command", words[0]))),
    };
    writeln!(io::stdout(), "{text}")?;
    Ok(ExitCode::SUCCESS)
}

fn setting(config: &Config, name: &str) -> Result<String> {
    let mut config = config.clone();
    if !config.is_set(name) {
        config.extend(default(name).map(|value| (name, value)));
    }
    Ok(config.lookup(name)?.with_context(|| format!("Configuration {name} is missing."))?.trim().into())
}

fn default(name: &str) -> Option<String> {
    if name == keys::BLOCK_SIZE.name {
        // Scripts do sums with it.
        return Some(Config::new().get(&keys::BLOCK_SIZE).ok()?.0.to_string());
    }
    let default = Declared::find(name).and_then(|key| key.default);
    default.or((name == "hadoop.security.authentication").then_some("simple")).map(String::from)
}

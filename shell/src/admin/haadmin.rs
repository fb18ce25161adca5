//! `tusk haadmin`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use tusk_client::hdfs::group::{Member, leader, survey};
use tusk_protocol::proto::tusk::*;
use tusk_protocol::protocols;
use tusk_protocol::rpc::Call;

use super::Admin;
use crate::options::{UsageError, takes};

pub const USAGE: &str = "\
Usage: tusk haadmin [generic options] [<command>]
  -status [-digest]          show each NameNode's state and lag, and a checksum of its namespace; the default
  -failover [<from>] <to>    hand the lead to another NameNode
  -remove <name>             take a NameNode that has stopped out of the group
  -getServiceState <name>    print active or standby
  -getAllServiceState        print that for each";

pub fn run(admin: &Admin, words: Vec<String>) -> Result<ExitCode> {
    let mut words = words.into_iter();
    let command = words.next().unwrap_or_else(|| "-status".into());
    let survey = |with_digest| admin.fs.block_on(survey(admin.fs.as_async().config(), admin.user(), with_digest));
    let text = match command.as_str() {
        "-status" => {
            let members = survey(takes(&["digest"], 0..=0).parse(words)?.has("digest"))?;
            io::stdout().write_all(table(&members).as_bytes())?;
            leader(&members).context("no NameNode is active\nhint: a majority of the voters must run, and meet")?;
            String::new()
        }
        "-failover" => {
            let successor = takes(&[], 1..=2).parse(words)?.operands.pop().unwrap_or_default();
            admin.tell_leader(&HandOverRequest { successor: successor.clone() })?;
            // It is elected, and active a moment later.
            admin.active_namenode()?;
            format!("Failover to {successor} successful\n")
        }
        "-remove" => {
            let name = takes(&[], 1..=1).parse(words)?.operands.remove(0);
            admin.tell_leader(&RemoveMemberRequest { name: name.clone() })?;
            format!("{name} is no longer a member\n")
        }
        "-getServiceState" => {
            let name = takes(&[], 1..=1).parse(words)?.operands.remove(0);
            let member = survey(false)?.into_iter().find(|member| member.name == name);
            format!("{}\n", hadoop_state(&member.with_context(|| format!("there is no NameNode {name}"))?.status?))
        }
        "-getAllServiceState" => {
            takes(&[], 0..=0).parse(words)?;
            let line = |Member { address, status, .. }: Member| {
                let state =
                    status.map_or_else(|error| format!("Failed to connect: {error}"), |it| hadoop_state(&it).into());
                format!("{:<50} {state:<10}\n", address.to_string())
            };
            survey(false)?.into_iter().map(line).collect()
        }
        "-transitionToActive" | "-transitionToStandby" | "-transitionToObserver" => {
            bail!("tusk's NameNodes elect their leader\nhint: choose one with -failover")
        }
        _ => bail!(UsageError(format!("{command}: Unknown command"))),
    };
    io::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn hadoop_state(status: &GroupStatus) -> &'static str {
    if status.is_active { "active" } else { "standby" }
}

fn table(members: &[Member]) -> String {
    let mut rows = vec![["NAME", "ADDRESS", "STATE", "TERM", "APPLIED", "LAG", "DATANODES", ""].map(String::from)];
    for member @ Member { name, address, status } in members {
        let mut row: [String; 8] = Default::default();
        (row[0], row[1]) = (if name.is_empty() { "-" } else { name }.into(), address.to_string());
        row[2] = member.state(members).into();
        match status {
            Err(error) => row[7] = error.to_string(),
            Ok(status) => {
                let lag = member.lag(members).unwrap_or(0);
                let numbers = [status.term, status.applied_index, lag, status.live_datanodes.into()];
                row[3..7].clone_from_slice(&numbers.map(|number| number.to_string()));
                let digest = status.digest.map(|digest| format!("digest {digest:08x}"));
                let notes = digest.into_iter().chain(status.is_in_safe_mode.then(|| "in safe mode".into()));
                row[7] = Vec::from_iter(notes).join(", ");
            }
        }
        rows.push(row);
    }
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let line = |row: &[String; 8]| {
        let cells = row.iter().enumerate().map(|(column, cell)| format!("{cell:<0$}  ", width(column)));
        format!("{}\n", String::from_iter(cells).trim_end())
    };
    rows.iter().map(line).collect()
}

impl Admin {
    fn tell_leader<C: Call>(&self, request: &C) -> Result<C::Reply> {
        Ok(self.fs.block_on(self.client_of(self.active_namenode()?, protocols::GROUP).call(request))?)
    }
}

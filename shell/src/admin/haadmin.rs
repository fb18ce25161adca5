//! `tusk haadmin`.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use futures_util::future::join_all;
use tusk_config::{Config, ConfigError, HostPort};
use tusk_protocol::net::within;
use tusk_protocol::proto::tusk::*;
use tusk_protocol::protocols;
use tusk_protocol::rpc::{Call, Client, Identity};

use super::Admin;
use crate::options::{UsageError, takes};

pub const USAGE: &str = "\
Usage: tusk haadmin [generic options] [<command>]
  -status [-digest]          show each NameNode's state and lag, and a checksum of its namespace; the default
  -failover [<from>] <to>    hand the lead to another NameNode
  -remove <name>             take a NameNode that has stopped out of the group
  -getServiceState <name>    print active or standby
  -getAllServiceState        print that for each";

const STATUS_PATIENCE: Duration = Duration::from_secs(2);
const DIGEST_PATIENCE: Duration = Duration::from_secs(120);

/// A NameNode, and what it says of itself.
pub struct Member {
    pub name: String,
    pub address: HostPort,
    pub status: io::Result<GroupStatus>,
}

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

/// Asks the NameNodes of the settings, then any others that those tell of.
pub async fn survey(config: &Config, user: &str, with_digest: bool) -> Result<Vec<Member>, ConfigError> {
    let ask = async |(name, address): (String, HostPort)| {
        let client = Client::new(address.clone(), protocols::GROUP, Identity::User(user.into()));
        let call = async |with_digest| client.call(&GroupStatusRequest { with_digest }).await.map_err(io::Error::other);
        let mut status = within(STATUS_PATIENCE, call(false)).await;
        if with_digest && status.is_ok() {
            status = within(DIGEST_PATIENCE, call(true)).await;
        }
        let name = status.as_ref().ok().filter(|_| name.is_empty()).map_or(name, |status| status.name.clone());
        Member { name, address, status }
    };
    let configured = match config.own_nameservice()? {
        Some(service) => service.members.into_iter().map(|member| (member.name, member.rpc_address)).collect(),
        None => vec![(String::new(), config.namenode_address()?)],
    };
    let mut members = join_all(configured.into_iter().map(ask)).await;
    let newest = members.iter().flat_map(|member| &member.status).max_by_key(|status| status.applied_index);
    let others = newest.into_iter().flat_map(|status| &status.members).filter_map(|other| {
        let is_new = members.iter().all(|member| member.name != other.name);
        Some((other.name.clone(), other.address.parse().ok().filter(|_| is_new)?))
    });
    let others = join_all(others.map(ask)).await;
    members.extend(others);
    Ok(members)
}

fn leader(members: &[Member]) -> Option<&GroupStatus> {
    members.iter().flat_map(|member| &member.status).find(|status| status.is_active)
}

fn hadoop_state(status: &GroupStatus) -> &'static str {
    if status.is_active { "active" } else { "standby" }
}

fn table(members: &[Member]) -> String {
    let newest = members.iter().flat_map(|member| &member.status).map(|status| status.applied_index).max();
    let mut rows = vec![["NAME", "ADDRESS", "STATE", "TERM", "APPLIED", "LAG", "DATANODES", ""].map(String::from)];
    for Member { name, address, status } in members {
        let mut row: [String; 8] = Default::default();
        (row[0], row[1]) = (if name.is_empty() { "-" } else { name }.into(), address.to_string());
        match status {
            Err(error) => (row[2], row[7]) = ("down".into(), error.to_string()),
            Ok(status) => {
                let is_stranger = leader(members).is_some_and(|leader| leader.group_id != status.group_id);
                let state = if status.votes { hadoop_state(status) } else { "joining" };
                row[2] = if is_stranger { "stranger" } else { state }.into();
                let lag = newest.unwrap_or(0) - status.applied_index;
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

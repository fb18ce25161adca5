//! What each NameNode of a group says of itself.

use std::io;
use std::time::Duration;

use futures_util::future::join_all;
use tusk_config::{Config, ConfigError, HostPort};
use tusk_protocol::net::within;
use tusk_protocol::proto::tusk::{GroupStatus, GroupStatusRequest};
use tusk_protocol::protocols;
use tusk_protocol::rpc::{Client, Identity};

const STATUS_PATIENCE: Duration = Duration::from_secs(2);
const DIGEST_PATIENCE: Duration = Duration::from_secs(120);

/// A NameNode, and what it says of itself.
pub struct Member {
    pub name: String,
    pub address: HostPort,
    pub status: io::Result<GroupStatus>,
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

pub fn leader(members: &[Member]) -> Option<&GroupStatus> {
    members.iter().flat_map(|member| &member.status).find(|status| status.is_active)
}

impl Member {
    /// `active`, `standby`, `joining` until it has its vote, `stranger` if it has another filesystem, or `down`.
    pub fn state(&self, members: &[Member]) -> &'static str {
        match &self.status {
            Err(_) => "down",
            Ok(status) if leader(members).is_some_and(|leader| leader.group_id != status.group_id) => "stranger",
            Ok(status) if !status.votes => "joining",
            Ok(status) if status.is_active => "active",
            Ok(_) => "standby",
        }
    }

    /// How many edits it is behind the foremost.
    pub fn lag(&self, members: &[Member]) -> Option<u64> {
        let newest = members.iter().flat_map(|member| &member.status).map(|status| status.applied_index).max();
        newest?.checked_sub(self.status.as_ref().ok()?.applied_index)
    }
}

//! What a master or a worker learns from the container that it runs in.

use std::path::PathBuf;

use tusk_client::jobs::Site;
use tusk_client::yarn::container_credentials;
use tusk_config::keys::CLIENT_SOURCE_ADDRESS;
use tusk_config::{Config, HostPort};
use tusk_protocol::shuffle::{self, Key};
use tusk_protocol::token::Credentials;
use tusk_protocol::yarn::{ContainerId, env};

use super::launch::SECRET_ALIAS;
use crate::plan::{JobSpec, Plan};
use crate::{Error, Result};

pub struct ThisContainer {
    pub id: ContainerId,
    pub host: String,
    pub port: u16,
    pub http_port: u16,
    pub shuffle_port: u16,
    pub credentials: Credentials,
    pub secret: Key,
    /// The application's folders on this node. There is at least one.
    pub local_dirs: Vec<PathBuf>,
    pub log_dir: PathBuf,
}

impl ThisContainer {
    pub fn read() -> Result<Self> {
        let credentials = container_credentials()?;
        let folders = |list: &str| Some(list.split(',').map(PathBuf::from).collect::<Vec<_>>());
        Ok(Self {
            id: variable(env::CONTAINER_ID, |id| id.parse().ok())?,
            host: variable(env::NODE_HOST, |host| Some(host.to_owned()))?,
            port: variable(env::NODE_PORT, |port| port.parse().ok())?,
            http_port: variable(env::NODE_HTTP_PORT, |port| port.parse().ok())?,
            shuffle_port: variable(shuffle::PORT_VARIABLE, shuffle::port_from_variable)?,
            secret: Key(credentials.secret(SECRET_ALIAS).ok_or(Error::BadContainer("the job's secret"))?.clone()),
            credentials,
            local_dirs: variable(env::LOCAL_DIRS, folders)?,
            log_dir: variable(env::LOG_DIRS, folders)?.swap_remove(0),
        })
    }

    pub fn site(&self, plan: &Plan) -> Site {
        let (host, http_address) = (self.host.clone(), HostPort::new(&self.host, self.http_port).to_string());
        Site { container: self.id.to_string(), rack: plan.rack_of(&host), host, port: self.port, http_address }
    }

    /// The job's configuration, as it applies on this node.
    pub fn config(&self, job: &JobSpec) -> Config {
        let mut config = job.config();
        config.unset(&CLIENT_SOURCE_ADDRESS);
        // Several nodes on one machine differ in their loopback addresses, by which a NameNode tells what is local.
        if self.host.parse().is_ok_and(|address: std::net::IpAddr| address.is_loopback()) {
            config.set(&CLIENT_SOURCE_ADDRESS, &self.host);
        }
        config
    }
}

fn variable<T>(name: &'static str, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
    std::env::var(name).ok().as_deref().and_then(parse).ok_or(Error::BadContainer(name))
}

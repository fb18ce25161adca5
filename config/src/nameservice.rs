//! Hadoop's keys for a group of NameNodes that goes by one name.

use std::net::UdpSocket;

use crate::keys::{DEFAULT_FS, NAMENODE_HTTP_ADDRESS, NAMENODE_ID, NAMENODE_RPC_ADDRESS, NAMESERVICE_ID};
use crate::{Config, ConfigError, HostPort, Value};

const HTTP_PORT: u16 = 9870;

#[derive(Clone, Debug)]
pub struct Nameservice {
    pub name: String,
    /// Never empty.
    pub members: Vec<Member>,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: String,
    pub rpc_address: HostPort,
    pub http_address: HostPort,
}

impl Config {
    /// `None` if there is no nameservice of this name.
    pub fn nameservice(&self, name: &str) -> Result<Option<Nameservice>, ConfigError> {
        let list_key = Nameservice::list_key(name);
        let names: Vec<String> = self.parsed(&list_key)?.unwrap_or_default();
        let mut members = Vec::<Member>::new();
        for member in names {
            let [rpc_key, http_key] =
                [&NAMENODE_RPC_ADDRESS, &NAMENODE_HTTP_ADDRESS].map(|key| format!("{key}.{name}.{member}"));
            let rpc_address: HostPort = self.parsed(&rpc_key)?.ok_or_else(|| self.invalid(&rpc_key, "HOST:PORT"))?;
            if members.iter().any(|other| other.name == member || other.rpc_address == rpc_address) {
                return Err(self.invalid(list_key, "NameNodes that each have a name and an address of their own"));
            }
            let http_address = self.parsed(&http_key)?.unwrap_or_else(|| HostPort::new(&rpc_address.host, HTTP_PORT));
            members.push(Member { name: member, rpc_address, http_address });
        }
        Ok((!members.is_empty()).then(|| Nameservice { name: name.into(), members }))
    }

    /// The nameservice that this cluster's servers belong to. Any others are only for clients to reach.
    pub fn own_nameservice(&self) -> Result<Option<Nameservice>, ConfigError> {
        if let Some(name) = self.get_opt(&NAMESERVICE_ID)? {
            return self.nameservice(&name);
        }
        let uri = self.get(&DEFAULT_FS)?;
        self.nameservice(uri.strip_prefix("hdfs://").and_then(|rest| rest.split('/').next()).unwrap_or_default())
    }

    /// Where servers find the NameNode, or each of the group.
    pub fn namenode_addresses(&self) -> Result<Vec<HostPort>, ConfigError> {
        match self.own_nameservice()? {
            Some(service) => Ok(service.members.into_iter().map(|member| member.rpc_address).collect()),
            None => Ok(vec![self.namenode_address()?]),
        }
    }

    /// The web port of the NameNode at `rpc_address`. Where the settings give no host, it is that address's.
    pub fn namenode_http_address(&self, rpc_address: &HostPort) -> Result<HostPort, ConfigError> {
        let mut members = self.own_nameservice()?.into_iter().flat_map(|service| service.members);
        let address = match members.find(|member| member.rpc_address == *rpc_address) {
            Some(member) => member.http_address,
            None if self.is_set(&NAMENODE_HTTP_ADDRESS) => self.get(&NAMENODE_HTTP_ADDRESS)?,
            None => HostPort::new(&rpc_address.host, HTTP_PORT),
        };
        Ok(if address.host == "0.0.0.0" { HostPort::new(&rpc_address.host, address.port) } else { address })
    }

    /// What stands in `hdfs://AUTHORITY/` for this cluster.
    pub fn own_authority(&self) -> Result<String, ConfigError> {
        self.own_nameservice()?.map_or_else(|| Ok(self.namenode_address()?.to_string()), |service| Ok(service.name))
    }

    /// The settings of the NameNode on this machine: `KEY.SERVICE.MEMBER` and `KEY.SERVICE` take the place of `KEY`.
    pub fn for_own_namenode(&self) -> Result<Self, ConfigError> {
        let mut config = self.clone();
        let Some(service) = self.own_nameservice()? else { return Ok(config) };
        let member = service.own_member(self)?;
        for suffix in [format!(".{}", service.name), format!(".{}.{}", service.name, member.name)] {
            let settings = self.iter().filter(|(key, _)| key.starts_with("dfs.namenode."));
            config.extend(settings.filter_map(|(key, value)| Some((key.strip_suffix(&suffix)?, value))));
        }
        config.set(&NAMENODE_ID, &member.name);
        config.set(&NAMENODE_HTTP_ADDRESS, &member.http_address);
        Ok(config)
    }

    fn parsed<T: Value>(&self, key: &str) -> Result<Option<T>, ConfigError> {
        let text = self.lookup(key)?.filter(|text| !text.trim().is_empty());
        text.map(|text| T::parse(text.trim()).map_err(|expected| self.invalid(key, expected))).transpose()
    }
}

impl Nameservice {
    /// The key that names the members.
    pub fn list_key(name: &str) -> String {
        format!("dfs.ha.namenodes.{name}")
    }

    /// The one that `dfs.ha.namenode.id` names, or else the only one whose address is this machine's.
    pub fn own_member(&self, config: &Config) -> Result<&Member, ConfigError> {
        let chosen = config.get_opt(&NAMENODE_ID)?;
        let is_own = |member: &&Member| match &chosen {
            Some(name) => member.name == *name,
            None => UdpSocket::bind((member.rpc_address.host.as_str(), 0)).is_ok(),
        };
        if let [member] = Vec::from_iter(self.members.iter().filter(is_own))[..] {
            return Ok(member);
        }
        let names = Vec::from_iter(self.members.iter().map(|member| member.name.as_str())).join(", ");
        Err(config.invalid(&NAMENODE_ID, format!("the NameNode that runs on this machine, which is one of {names}")))
    }
}

//! Clients of YARN, tusk's or Apache's: [`Cluster`] for a submitter, and [`Master`] for an application's master.

mod cluster;
mod java;
pub mod keys;
mod master;
mod node_managers;
mod orders;
mod resource_manager;

use std::path::PathBuf;
use std::{env, fs, io};

pub use cluster::Cluster;
pub use java::Java;
pub use master::{Event, Master};
pub use node_managers::{NodeManagers, Started};
pub use orders::RequestId;
use tusk_config::{ConfigError, HostPort};
use tusk_protocol::RemoteError;
use tusk_protocol::rpc::RpcError;
use tusk_protocol::token::Credentials;
use tusk_protocol::yarn::{self, BadMessage, NodeId};

use self::resource_manager::ResourceManager;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(
        "cannot reach the resourcemanager at {address}: {source}\n\
         hint: start one with `tusk up`, or check yarn.resourcemanager.address"
    )]
    Unreachable { address: HostPort, source: io::Error },
    #[error(transparent)]
    Rpc(#[from] RpcError),
    #[error("YARN's reply cannot be used: {0}")]
    BadReply(#[from] BadMessage),
    #[error("cannot read this container's tokens from {}: {source}", file.display())]
    TokenFile { file: PathBuf, source: io::Error },
    #[error("this process is not in a YARN container: {} is not set", yarn::env::TOKEN_FILE)]
    NotInContainer,
    #[error("the resourcemanager gave no token for {0}")]
    NoNodeToken(NodeId),
    #[error("this master's link to the resourcemanager has ended")]
    Disconnected,
}

impl Error {
    /// Whether a server answered with an error of this Java [class](tusk_protocol::yarn::class).
    pub fn is(&self, class: &str) -> bool {
        matches!(self, Self::Rpc(error) if error.is(class))
    }
}

impl From<RemoteError> for Error {
    fn from(error: RemoteError) -> Self {
        Self::Rpc(error.into())
    }
}

/// The credentials of the container that this process runs in. A master's include its token.
pub fn container_credentials() -> Result<Credentials, Error> {
    let file = PathBuf::from(env::var_os(yarn::env::TOKEN_FILE).ok_or(Error::NotInContainer)?);
    fs::read(&file).and_then(|bytes| Credentials::decode(&bytes)).map_err(|source| Error::TokenFile { file, source })
}

//! `tusk serve`: some of a cluster's servers, on one machine of several.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, ValueEnum};
use tusk_config::Config;
use tusk_daemon::Server;
use tusk_datanode::DataNode;
use tusk_namenode::NameNode;
use tusk_yarn::{HistoryServer, NodeManager, ResourceManager};

use super::Definitions;
use super::running::{Rank, Running, server_process};

#[derive(Args)]
pub struct Serve {
    #[arg(required = true, value_name = "ROLE")]
    roles: Vec<Role>,
    #[command(flatten)]
    settings: Definitions,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
#[value(rename_all = "lower")]
pub enum Role {
    NameNode,
    ResourceManager,
    DataNode,
    NodeManager,
    HistoryServer,
}

/// A server that has its ports and has changed nothing yet.
pub struct Bound(Box<Start>);

type Start = dyn FnOnce(&mut Running, &Config);

impl Role {
    pub fn bind(self, config: &mut Config) -> Result<Bound> {
        fn bind<S: Server>(config: &mut Config, rank: Rank) -> Result<Bound> {
            let server = S::bind(config)?;
            Ok(Bound(Box::new(move |running, config| running.start(server, config, rank))))
        }
        match self {
            Self::NameNode => bind::<NameNode>(config, Rank::Master),
            Self::ResourceManager => bind::<ResourceManager>(config, Rank::Master),
            Self::DataNode => bind::<DataNode>(config, Rank::Worker),
            Self::NodeManager => bind::<NodeManager>(config, Rank::Worker),
            Self::HistoryServer => bind::<HistoryServer>(config, Rank::Worker),
        }
    }
}

impl Bound {
    pub fn start(self, running: &mut Running, config: &Config) {
        self.0(running, config);
    }
}

impl Serve {
    pub fn run(mut self) -> Result<ExitCode> {
        self.roles.sort();
        self.roles.dedup();
        let mut config = self.settings.apply(Config::from_env()?)?;
        let servers: Vec<Bound> = self.roles.iter().map(|role| role.bind(&mut config)).collect::<Result<_>>()?;
        server_process(async |running| {
            servers.into_iter().for_each(|server| server.start(running, &config));
            running.all_ready().await?;
            let names = self.roles.iter().filter_map(|role| Some(role.to_possible_value()?.get_name().to_owned()));
            println!("Serving: {}", Vec::from_iter(names).join(", "));
            running.until_stopped().await
        })
    }
}

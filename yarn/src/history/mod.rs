//! The history server: keeps finished jobs' records until they expire, and serves them.
//!
//! It holds no state of its own, and does nothing until it is asked or its timer is due.

mod archive;
mod json;
mod pages;
mod reports;
mod rest;
mod service;

use std::sync::Arc;

use tusk_config::Config;
use tusk_daemon::monitor::{Monitor, Monitored, Report};
use tusk_daemon::{Context, Listener, Server, serve_http, serve_rpc};

use self::archive::{Archive, Settings};
use crate::{Error, keys};

pub struct HistoryServer {
    listener: Listener,
    job_clients: Listener,
    settings: Settings,
}

impl Server for HistoryServer {
    type Error = Error;

    fn bind(config: &mut Config) -> Result<Self, Error> {
        let settings = Settings::new(config)?;
        let mut bind = |key| Listener::bind(config, key, Some(&keys::HISTORY_BIND_HOST));
        Ok(Self { listener: bind(&keys::HISTORY_ADDRESS)?, job_clients: bind(&keys::HISTORY_RPC_ADDRESS)?, settings })
    }

    async fn run(self, Context { config, shutdown, ready, .. }: Context) -> Result<(), Error> {
        let archive = Arc::new(Archive::new(&config, self.settings)?);
        ready.signal();
        let routes = rest::routes(archive.clone()).merge(pages::routes(archive.clone(), &config));
        let service = service::routes(archive.clone());
        let monitor = Monitor::new(archive.clone()).with_calls(&self.job_clients, &service);
        let serve = serve_http(self.listener, monitor.beside(routes), shutdown.clone());
        let answer = serve_rpc(self.job_clients, service, shutdown.clone());
        tokio::join!(serve, answer, shutdown.run_until_cancelled(archive.keep_tidy()));
        Ok(())
    }
}

impl Monitored for Archive {
    const SERVICE: &str = "JobHistoryServer";

    /// It has only the figures that every server has.
    fn report(&self, _: &mut Report) {}
}

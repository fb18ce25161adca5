//! The history server: keeps finished jobs' records until they expire, and serves them.
//!
//! It holds no state of its own, and does nothing until it is asked or its timer is due.

mod archive;
mod json;
mod pages;
mod rest;

use std::sync::Arc;

use tusk_config::Config;
use tusk_daemon::{Context, Listener, Server, serve_http};

use self::archive::{Archive, Settings};
use crate::{Error, keys};

pub struct HistoryServer {
    listener: Listener,
    settings: Settings,
}

impl Server for HistoryServer {
    type Error = Error;

    fn bind(config: &mut Config) -> Result<Self, Error> {
        let settings = Settings::new(config)?;
        Ok(Self { listener: Listener::bind(config, &keys::HISTORY_ADDRESS, Some(&keys::HISTORY_BIND_HOST))?, settings })
    }

    async fn run(self, Context { config, shutdown, ready, .. }: Context) -> Result<(), Error> {
        let archive = Arc::new(Archive::new(&config, self.settings)?);
        ready.signal();
        let routes = rest::routes(archive.clone()).merge(pages::routes(archive.clone(), &config));
        let serve = serve_http(self.listener, routes, shutdown.clone());
        tokio::join!(serve, shutdown.run_until_cancelled(archive.keep_tidy()));
        Ok(())
    }
}

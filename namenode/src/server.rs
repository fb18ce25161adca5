use std::io;
use std::sync::Arc;

use tokio::task::spawn_blocking;
use tusk_config::{Config, keys as shared_keys};
use tusk_daemon::monitor::Monitor;
use tusk_daemon::{CancellationToken, Context, Disk, Listener, Ready, Secret, Server, Topology, serve_http, serve_rpc};

use crate::audit::Audit;
use crate::hosts::Hosts;
use crate::journal::{self, Journal, Link, RpcLink};
use crate::service::{self, Core};
use crate::settings::Settings;
use crate::storage::{self, Recovered};
use crate::users::Users;
use crate::{Error, background, http, keys};

/// A NameNode that has its ports. It runs on the filesystem that [`format`](crate::format) made, here or on another
/// member of its group.
pub struct NameNode {
    rpc: Listener,
    http: Listener,
}

impl NameNode {
    fn listen(config: &mut Config) -> Result<Self, Error> {
        let rpc = Listener::bind(config, &shared_keys::NAMENODE_RPC_ADDRESS, Some(&keys::RPC_BIND_HOST))?;
        let http = Listener::bind(config, &shared_keys::NAMENODE_HTTP_ADDRESS, Some(&keys::HTTP_BIND_HOST))?;
        Ok(Self { rpc, http })
    }
}

impl Server for NameNode {
    type Error = Error;

    fn bind(config: &mut Config) -> Result<Self, Error> {
        *config = config.for_own_namenode()?;
        Settings::load(config)?;
        Users::load(config)?;
        Hosts::load(config)?;
        Audit::new(config)?;
        let address = config.namenode_address()?;
        let is_default_fs = config.get(&shared_keys::DEFAULT_FS)?.trim_end_matches('/') == format!("hdfs://{address}");
        config.set(&shared_keys::NAMENODE_RPC_ADDRESS, address);
        let server = Self::listen(config)?;
        if is_default_fs {
            config.set(&shared_keys::DEFAULT_FS, format!("hdfs://{}", server.rpc.address()));
        }
        Ok(server)
    }

    async fn run(self, context: Context) -> Result<(), Error> {
        let Context { mut config, disk, shutdown, ready } = context;
        // While a member loads or joins, its callers should find the port closed and try the next.
        let ports = Settings::load(&config)?.group.others.is_empty().then_some(self);
        let connect = || Ok(Arc::new(RpcLink::new(&Secret::load(&config)?)) as Arc<dyn Link>);
        let Some(core) = open(&config, &disk, connect, &shutdown).await? else { return Ok(()) };
        let serve = async {
            let Self { rpc, http } = ports.map_or_else(|| Self::listen(&mut config), Ok)?;
            let service = service::routes(core.clone(), &Secret::load(&config)?).build();
            let web = Monitor::new(core.clone())
                .with_calls(&rpc, &service)
                .beside(http::routes(core.clone(), service.clone()));
            let closed = CancellationToken::new();
            let answer = async {
                tokio::join!(serve_rpc(rpc, service, core.stop.clone()), serve_http(http, web, core.stop.clone()));
                closed.cancel();
            };
            let (.., worked) = tokio::join!(answer, core.audit.write_until(&closed), work(&core, &ready, &shutdown));
            worked
        };
        let served = serve.await;
        core.journal.stop().await.and(served)
    }
}

/// All of a NameNode but its ports. `None` if it is shut down while it waits for its group.
pub(crate) async fn open(
    config: &Config,
    disk: &Disk,
    connect: impl FnOnce() -> Result<Arc<dyn Link>, Error>,
    shutdown: &CancellationToken,
) -> Result<Option<Arc<Core>>, Error> {
    let (settings, users, topology) = (Settings::load(config)?, Users::load(config)?, Topology::load(config)?);
    let (recovered, link) = match recover(config, disk, &settings).await {
        Err(cause @ (Error::NotFormatted(_) | Error::Damaged(_))) if !settings.group.others.is_empty() => {
            let link = connect()?;
            let joined = shutdown.run_until_cancelled(journal::join(&*link, &settings, disk, &cause)).await;
            if joined.transpose()?.is_none() {
                return Ok(None);
            }
            (recover(config, disk, &settings).await?, link)
        }
        recovered => (recovered?, connect()?),
    };
    let (recovered, hosts) = recovered;
    let identity = recovered.image.identity.clone();
    if recovered.is_sole_voter() {
        journal::refuse_rivals(&*link, &settings.group, &identity.node_uuid).await?;
    }
    let audit = Audit::new(config)?;
    let (journal, shared) = Journal::start(recovered, &settings, link).await?;
    let parts =
        service::Parts { config: config.clone(), settings, identity, users, topology, hosts, journal, shared, audit };
    Ok(Some(Arc::new(Core::new(parts))))
}

async fn recover(config: &Config, disk: &Disk, settings: &Settings) -> Result<(Recovered, Hosts), Error> {
    let (config, disk, dirs) = (config.clone(), disk.clone(), settings.name_dirs.clone());
    let read = move || Ok((storage::recover(&disk, &dirs)?, Hosts::load(&config)?));
    spawn_blocking(read).await.map_err(io::Error::from)?
}

/// Does all but answer calls, until `shutdown` or the failure of the log. Then it stops the core.
pub(crate) async fn work(core: &Core, ready: &Ready, shutdown: &CancellationToken) -> Result<(), Error> {
    let _stop_serving = core.stop.drop_guard_ref();
    let until_shutdown = async {
        if core.journal.is_alone() {
            shutdown.run_until_cancelled(core.office.subscribe().wait_for(Option::is_some)).await;
        }
        ready.signal();
        shutdown.cancelled().await;
        // This spares callers the wait for an election.
        if core.is_active()
            && !core.journal.is_alone()
            && let Err(refusal) = core.journal.hand_over(None).await
        {
            tracing::info!("stopping without a successor: {refusal}");
        }
    };
    tokio::select! {
        () = until_shutdown => {}
        () = core.journal.broken() => {}
        () = background::run(core) => {}
        error = core.journal.rivalled() => return Err(error),
    }
    Ok(())
}

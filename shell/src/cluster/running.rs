//! The servers of this process, from their start until a signal or a failure stops them all.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::task::JoinSet;
use tusk_config::Config;
use tusk_daemon::{CancellationToken, Context, Ready, Server};

/// Masters stop after workers, who would otherwise complain of losing them.
#[derive(Clone, Copy)]
pub enum Rank {
    Worker,
    Master,
}

pub struct Running {
    ranks: [(CancellationToken, JoinSet<Result<()>>); 2],
    ready: Vec<Ready>,
    signals: [Signal; 2],
}

/// Sets up what a process of servers needs, and runs `work` in it.
pub fn server_process(work: impl AsyncFnOnce(&mut Running) -> Result<()>) -> Result<ExitCode> {
    super::log::start()?;
    tusk_protocol::process::allow_many_open_files()?;

    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        let signals = [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?];
        let mut running = Running { ranks: Default::default(), ready: Vec::new(), signals };
        let outcome = work(&mut running).await;
        let stopped = running.stop().await;
        match outcome {
            Err(error) if error.is::<Interrupted>() => stopped,
            outcome => outcome.and(stopped),
        }
    });
    // A thread that is stuck on a disk must not keep the process alive.
    runtime.shutdown_background();
    outcome.map(|()| ExitCode::SUCCESS)
}

#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
struct Interrupted;

impl Running {
    pub fn start<S: Server>(&mut self, server: S, config: &Config, rank: Rank) {
        let (config, disk) = (config.clone(), super::disk());
        self.spawn(rank, |shutdown, ready| async { Ok(server.run(Context { config, disk, shutdown, ready }).await?) });
    }

    pub fn spawn<F>(&mut self, rank: Rank, server: impl FnOnce(CancellationToken, Ready) -> F)
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let ((shutdown, servers), ready) = (&mut self.ranks[rank as usize], Ready::default());
        self.ready.push(ready.clone());
        servers.spawn(server(shutdown.clone(), ready));
    }

    /// Waits until every server that was started is serving.
    pub async fn all_ready(&mut self) -> Result<()> {
        let pending = std::mem::take(&mut self.ready);
        let ready = async {
            for server in pending {
                server.wait().await;
            }
            Ok(())
        };
        self.meanwhile(ready).await
    }

    /// Runs `work`, unless a signal comes or a server ends first.
    pub async fn meanwhile<T>(&mut self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let ([(_, workers), (_, masters)], [interrupt, terminate]) = (&mut self.ranks, &mut self.signals);
        let ended = tokio::select! {
            outcome = work => return outcome,
            _ = interrupt.recv() => return Err(Interrupted.into()),
            _ = terminate.recv() => return Err(Interrupted.into()),
            Some(ended) = workers.join_next() => ended,
            Some(ended) = masters.join_next() => ended,
        };
        Err(ended?.err().unwrap_or_else(|| anyhow!("a server stopped by itself")))
    }

    pub async fn until_stopped(&mut self) -> Result<()> {
        if io::stderr().is_terminal() {
            eprintln!("Press Ctrl-C to stop.");
        }
        self.meanwhile(std::future::pending()).await
    }

    /// A second signal cuts it short.
    async fn stop(self) -> Result<()> {
        let Self { ranks, signals: [mut interrupt, mut terminate], .. } = self;
        let mut outcomes = Vec::new();
        for (shutdown, servers) in ranks {
            shutdown.cancel();
            tokio::select! {
                ended = servers.join_all() => outcomes.extend(ended),
                _ = interrupt.recv() => return Err(Interrupted.into()),
                _ = terminate.recv() => return Err(Interrupted.into()),
            }
        }
        outcomes.into_iter().collect()
    }
}

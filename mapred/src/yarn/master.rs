//! The master process.

use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::Notify;
use tokio::time::timeout;
use tusk_client::FileSystem;
use tusk_client::jobs::{History, MasterRun};
use tusk_client::yarn::Master;
use tusk_config::HostPort;
use tusk_protocol::yarn::{FinalStatus, token_kind};

use super::chronicle::Chronicle;
use super::container::ThisContainer;
use super::fleet::Fleet;
use super::rpc::MasterServer;
use super::staging::JobFile;
use crate::master::{Coordinator, Defeat};
use crate::output::Legacy;
use crate::submit::Console;
use crate::{Counters, Error, Result};

/// How long a finished master waits for a submitter that has not collected the verdict, and may be gone.
const LINGER: Duration = Duration::from_secs(5);

/// As in Hadoop, a second master numbers its attempts from 1000.
const ATTEMPT_NUMBERS_PER_MASTER: u32 = 1000;

pub async fn run_master() -> Result<()> {
    let container = ThisContainer::read()?;
    let JobFile { staged, summary, launch, mut plan, .. } = JobFile::read_localized()?;
    let config = container.config(&plan.job);
    let fs = FileSystem::new(&config)?;
    let generation = container.id.attempt.number;
    plan.first_attempt = (generation - 1) * ATTEMPT_NUMBERS_PER_MASTER;
    let legacy = if generation > 1 { plan.job.committer.take_over(&fs, generation).await? } else { Legacy::Unfinished };
    if legacy == Legacy::Committed {
        // This leaves no task to run.
        (plan.maps, plan.job.reduces) = (Vec::new(), 0);
    }
    let listener = TcpListener::bind((container.host.as_str(), 0)).await.map_err(Error::cannot("listen"))?;
    let address = HostPort::new(&container.host, listener.local_addr().map_err(Error::cannot("listen"))?.port());
    let chronicle = Chronicle::new(summary, MasterRun { number: generation, site: container.site(&plan) });
    let server = Arc::new(MasterServer { coordinator: Coordinator::new(plan), chronicle, goodbye: Notify::new() });

    let run = async {
        let coordinator = &server.coordinator;
        let mut fleet = Fleet::new(coordinator, &server.chronicle, &launch, &container, &address);
        let token =
            container.credentials.token_of_kind(token_kind::MASTER).ok_or(Error::BadContainer("a master's token"))?;
        let mut master = Master::register(&config, token.clone(), Some(address.clone())).await?;
        let committer = &coordinator.plan.job.committer;
        let verdict = match legacy {
            // The counters went with the master that committed.
            Legacy::Committed => Ok(Counters::default()),
            Legacy::Unfinished => tokio::select! {
                verdict = coordinator.conclude(&fs) => verdict,
                Err(error) = fleet.run(&mut master) => return Err(error),
            },
        };
        // This ends the resident worker, whose attempt may still be writing.
        drop(fleet);
        if verdict.is_err() && committer.is_replaced(&fs).await {
            return Err(Error::Replaced);
        }
        let (status, diagnostics) = match &verdict {
            Ok(_) => (FinalStatus::Succeeded, String::new()),
            Err(Defeat::Failed(cause)) => (FinalStatus::Failed, cause.clone()),
            Err(Defeat::Killed) => (FinalStatus::Killed, String::new()),
        };
        coordinator.announce(verdict);
        if status != FinalStatus::Killed {
            let _ = timeout(LINGER, server.goodbye.notified()).await;
        }
        master.finish(status, &diagnostics).await?;
        // Until now, another master might have needed these. What stays behind is no reason to fail.
        committer.clean_up(&fs).await;
        for path in &staged {
            let _ = fs.delete(path, true).await;
        }
        // Last, so that nobody waits for it.
        let record = server.chronicle.record(coordinator)?;
        if let Err(error) = History::new(&fs)?.publish(container.id.attempt.application, &record).await {
            Console::StandardError.log(format_args!("Could not write the job's history: {error}"));
        }
        Ok(())
    };
    tokio::select! {
        outcome = run => outcome,
        Err(error) = server.clone().serve(listener, &container.secret) => Err(error),
    }
}

//! Local mode: the master, a worker for each core and the submitter, all in this process.

use std::num::NonZero;
use std::sync::Arc;
use std::thread;

use futures_util::future::try_join_all;

use super::{Interrupts, Request};
use crate::ids::{JobId, WorkerId};
use crate::master::{Coordinator, Event};
use crate::plan::{Node, Place, Plan};
use crate::task::{self, Runner, Shuffle};
use crate::{Counters, Error, Result, cache, keys};

pub fn run(request: Request) -> Result<(JobId, Counters)> {
    // Where that is refused, the old limit does for most jobs.
    let _ = tusk_protocol::process::allow_many_open_files();
    let (job, slots) = (JobId::local(), thread::available_parallelism().map_or(1, NonZero::get) as u32);
    let memory_mb = keys::task_memory_mb(&request.config)?.unwrap_or(keys::DEFAULT_MEMORY_MB);
    let plan = request.plan(job.clone(), vec![Node { place: Place::default(), slots }], memory_mb)?;
    // What failed once in this process would fail again.
    let coordinator = Coordinator::new(Plan { map_attempts: 1, reduce_attempts: 1, ..plan });

    let Request { config, pipeline, fs, console, cached, .. } = request;
    let cache = cache::copy_here(&fs, &cached)?;
    let folder = tempfile::TempDir::with_prefix("tusk-").map_err(Error::Scratch)?;
    let scratch = folder.path().join("job");
    std::fs::create_dir(&scratch).map_err(Error::Scratch)?;
    let shuffle = Shuffle { job: job.clone(), folder: scratch.clone(), service: None };
    // With no cached files, a script that was named by a relative path is found where the user meant it.
    let here = if cached.is_empty() { std::env::current_dir().map_err(Error::Scratch)? } else { cache.path().into() };
    let spec = coordinator.plan.job.clone();
    let runner = Arc::new(Runner { job: spec, pipeline, config, fs, shuffle, folder: here });
    let (fs, committer) = (runner.fs.as_async(), &runner.job.committer);

    let work = async |worker| {
        coordinator.handle(Event::WorkerAdded { worker, node: None, resident: true });
        task::work(runner.clone(), async |report| Ok(coordinator.exchange(worker, report).await)).await
    };
    let run = async {
        committer.prepare(fs).await?;
        console.log(format_args!("Running job: {job}"));
        let follow = console.follow(&job, async |shown| Ok(coordinator.news(shown).await));
        let conclude = async {
            coordinator.announce(coordinator.conclude(fs).await);
            Ok(())
        };
        let (verdict, ..) = tokio::try_join!(follow, conclude, try_join_all((0..slots).map(WorkerId).map(work)))?;
        verdict.map_err(|defeat| defeat.of(&job))
    };
    runner.fs.block_on(async {
        let interrupts = Interrupts::take_over();
        let outcome = tokio::select! {
            biased;
            () = interrupts.pressed(1) => Err(Error::Killed { job: job.to_string() }),
            outcome = run => outcome,
        };
        // Attempts that are still running would add files while the folder is being deleted.
        let _ = std::fs::rename(&scratch, folder.path().join("over"));
        committer.clean_up(fs).await;
        Ok((job.clone(), outcome?))
    })
}

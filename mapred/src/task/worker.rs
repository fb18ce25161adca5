//! The life of a worker: ask the master for an attempt, run it, report, and ask again.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use tokio::sync::oneshot;
use tokio::time::timeout;

use super::usage::{self, Usage};
use super::{Assignment, Reply, Report, Runner, environment, panics};
use crate::ids::TaskKind;
use crate::progress::Progress;
use crate::{Error, Result, keys};

/// Between reports of progress, and looks at the memory. An attempt's end is reported at once.
const REPORT_INTERVAL: Duration = Duration::from_millis(250);

/// As much as a main thread has, since a job's own code runs on it.
const STACK_BYTES: usize = 8 << 20;

/// Runs attempts until the master has no more, or cannot be reached, or one has to be stopped. Only the end of the
/// process stops an attempt's thread.
pub async fn work(runner: Arc<Runner>, tell_master: impl AsyncFn(Report) -> Result<Reply>) -> Result<()> {
    let mut report = Report::Idle;
    loop {
        report = match tell_master(report).await? {
            Reply::GoOn => Report::Idle,
            Reply::Exit => return Ok(()),
            Reply::Run(assignment) => match run(&runner, assignment, &tell_master).await {
                Ok(Some(ended @ Report::Ended { .. })) => ended,
                last => {
                    if runner.has_own_process() {
                        usage::kill_descendants();
                    }
                    let Some(last) = last? else { return Ok(()) };
                    return tell_master(last).await.map(drop);
                }
            },
        };
    }
}

/// Returns the attempt's last report, or `None` if the master stopped wanting it.
async fn run(
    runner: &Arc<Runner>,
    assignment: Assignment,
    tell_master: &impl AsyncFn(Report) -> Result<Reply>,
) -> Result<Option<Report>> {
    let (attempt, progress) = (assignment.attempt, Progress::default());
    let name = runner.job.id.attempt_name(attempt);
    let mut usage = None;
    if runner.has_own_process() {
        // The master repeats the assignment to a worker that has started again.
        environment::adopt(&runner.config, attempt.task.kind)?;
        // A container's log is that of all its attempts.
        eprintln!("Running {name}");
        usage = Some(Usage::start());
    }
    let (finish, mut finished) = oneshot::channel();
    let body = {
        let (runner, progress) = (runner.clone(), progress.clone());
        move || _ = finish.send(panics::catch(&progress, || runner.run(&assignment, progress.clone())))
    };
    thread::Builder::new().name(name).stack_size(STACK_BYTES).spawn(body).map_err(Error::cannot("start a thread"))?;

    let (supervision, silence, mut alive_at) = (runner.job.supervision, runner.job.limits.silence, Instant::now());
    let (trouble, hint) = loop {
        match timeout(REPORT_INTERVAL, &mut finished).await.map(|ended| ended.expect("a panic is caught")) {
            Ok(Ok(result)) => {
                let mut pulse = progress.pulse();
                usage.into_iter().for_each(|usage| usage.count(attempt.task.kind, &mut pulse.counters));
                return Ok(Some(Report::Ended { attempt, pulse, result }));
            }
            Ok(Err(panic)) => break (format!("the task {panic}"), String::new()),
            Err(_) if progress.is_alive() => alive_at = Instant::now(),
            Err(_) if alive_at.elapsed() > silence => {
                let hint = format!("\nhint: if it is just slow, raise {}", keys::TASK_TIMEOUT);
                break (format!("the task showed no sign of life for {silence:?}"), hint);
            }
            Err(_) => {}
        }
        let limit_mb = supervision.memory_mb;
        if let Some(used_mb) = usage.as_mut().and_then(|it| it.excess(limit_mb)).filter(|_| supervision.checks_memory) {
            let key = if attempt.task.kind == TaskKind::Map { &keys::MAP_MEMORY_MB } else { &keys::REDUCE_MEMORY_MB };
            let trouble = format!("the task and its processes used {used_mb} MB, but its container has {limit_mb} MB");
            break (trouble, format!("\nhint: raise {key}"));
        }
        if let Reply::Exit = tell_master(Report::Running { attempt, pulse: progress.pulse() }).await? {
            return Ok(None);
        }
    };
    let cause = format!("{trouble}{}{hint}", progress.whereabouts());
    Ok(Some(Report::Leaving { cause: super::shortened(cause) }))
}

//! Submitting a job to YARN, and following it to its end.

use std::time::Duration;

use tokio::time::timeout;
use tusk_client::FileSystem;
use tusk_client::jobs::{self, APPLICATION_TYPE, Jobs, Sensitive, Summary};
use tusk_client::yarn::Cluster;
use tusk_config::{Config, user_name};
use tusk_protocol::shuffle::Key;
use tusk_protocol::yarn::{
    ApplicationId, ApplicationReport, ApplicationState, FinalStatus, NodeReport, Resource, Submission, Visibility,
};

use super::launch::Launch;
use super::rpc::MasterClient;
use super::staging::{JobFile, Staging};
use crate::ids::JobId;
use crate::master::Verdict;
use crate::plan::{Node, Place};
use crate::submit::{Console, Interrupts, Request};
use crate::{Counters, Error, Result, keys};

const LEAST_MEMORY_MB: u64 = 128;

/// After this long without a master, the user is told what the job waits for.
const QUIET_WAIT: Duration = Duration::from_secs(3);

const MASTER_IS_GONE: &str = "The job's master is gone. Another will carry on.";

/// `built_in` is the prefix of the arguments of a program that is part of tusk's own binary.
pub fn submit(request: &Request, built_in: Option<&[String]>) -> Result<(JobId, Counters)> {
    let config = &request.config;
    if config.is_set(&jobs::keys::SENSITIVE_KEYS) {
        Sensitive::new(config)?;
    }
    let jobs = Jobs::new(request.fs.as_async())?;
    let cluster = jobs.cluster.clone();
    let inquire = async { tokio::try_join!(cluster.nodes(), cluster.runs_this_build(), cluster.new_application()) };
    let (reports, runs_this_build, application) = request.fs.block_on(inquire)?;
    let size = container_size(config, &reports)?;
    let plan = request.plan(JobId::on_cluster(application), nodes(&reports, size)?, size.memory_mb)?;

    let fs = request.fs.as_async();
    let staging = Staging::new(fs)?;
    let (job, committer) = (plan.job.id.clone(), plan.job.committer.clone());
    let summary = Summary {
        id: job.to_string(),
        name: config.get_opt(&keys::JOB_NAME)?.unwrap_or_else(|| plan.job.name.clone()),
        user: user_name(),
        queue: config.get(&keys::QUEUE)?,
        submitted_ms: tusk_protocol::now_millis(),
        ..Summary::default()
    };
    let copies = request.cached.iter().any(|cached| cached.file.path.is_local()).then(|| staging.copies(&job));
    let submitter =
        Submitter { cluster, application, job: job.clone(), secret: Key::random(), console: request.console };
    let submit = async {
        let binary =
            if built_in.is_some() && runs_this_build { None } else { Some(staging.upload_binary(&job).await?) };
        let (prefix, user) = (built_in.unwrap_or_default().to_vec(), user_name());
        let cached = staging.share(&job, &request.cached).await?;
        let launch = Launch { binary, cached, prefix, user, memory_mb: size.memory_mb, vcores: size.vcores };
        let staged = copies.into_iter().chain([staging.job_file(&job)]).collect();
        let (secret, work_folder) = (submitter.secret.0.to_vec(), committer.work_folder().clone());
        submitter.submit(config, fs, &staging, JobFile { secret, staged, work_folder, summary, launch, plan }).await
    };
    let killed = || Err(Error::Killed { job: job.to_string() });
    let run = async |interrupts: &Interrupts| {
        tokio::select! {
            biased;
            () = interrupts.pressed(1) => return killed(),
            submitted = submit => submitted?,
        }
        // The job is followed to its end even so, since it may be committing.
        let kill = async {
            interrupts.pressed(1).await;
            request.console.log("Killing the job. Press Ctrl-C again not to wait for that.");
            jobs.kill(application).await?;
            std::future::pending().await
        };
        tokio::select! {
            outcome = submitter.follow() => outcome,
            outcome = kill => outcome,
            () = interrupts.pressed(2) => killed(),
        }
    };
    request.fs.block_on(async {
        let interrupts = Interrupts::take_over();
        let outcome = run(&interrupts).await;
        if matches!(outcome, Err(Error::Failed { .. })) {
            request.console.log(format_args!("Job {job} failed. `tusk job -logs {job}` shows its logs."));
        }
        if outcome.is_err() {
            // Its error would only hide the first.
            let _ = submitter.cluster.kill(application, "The submitter gave up the job.").await;
        }
        // The master does this too, but only later, and it may be gone or never have started.
        tokio::join!(committer.clean_up(fs), staging.clean_up(&job));
        Ok((job.clone(), outcome?))
    })
}

/// One size for all containers, since each runs tasks of both kinds.
fn container_size(config: &Config, nodes: &[NodeReport]) -> Result<Resource> {
    let memory_per_core = nodes.iter().map(|node| node.capacity.memory_mb / node.capacity.vcores.max(1));
    let default_mb = memory_per_core.min().ok_or(Error::NoNodes)?.clamp(LEAST_MEMORY_MB, keys::DEFAULT_MEMORY_MB);
    Ok(Resource::new(keys::task_memory_mb(config)?.unwrap_or(default_mb), keys::task_vcores(config)?))
}

/// The nodes that have room for a container of `size`.
fn nodes(reports: &[NodeReport], size: Resource) -> Result<Vec<Node>> {
    let node = |NodeReport { id, rack, capacity, .. }: &NodeReport| {
        let slots = (capacity.vcores / size.vcores).max(1).min(capacity.memory_mb / size.memory_mb) as u32;
        (slots > 0).then(|| Node { place: Place { host: id.host.clone(), rack: rack.clone() }, slots })
    };
    let nodes: Vec<_> = reports.iter().filter_map(node).collect();
    if nodes.is_empty() { Err(Error::TaskTooLarge(size.memory_mb)) } else { Ok(nodes) }
}

struct Submitter {
    cluster: Cluster,
    application: ApplicationId,
    job: JobId,
    secret: Key,
    console: Console,
}

impl Submitter {
    async fn submit(&self, config: &Config, fs: &FileSystem, staging: &Staging, file: JobFile) -> Result<()> {
        let JobFile { launch, plan, summary: Summary { name, queue, .. }, .. } = &file;
        let max_attempts = Some(config.get(&keys::MASTER_ATTEMPTS)?.max(1));
        // Not `try_join`: the cleaning up after one must not overtake the other.
        let (prepared, staged) = tokio::join!(plan.job.committer.prepare(fs), staging.write(&file));
        prepared?;

        let mut context = launch.context(&launch.master_arguments(), &self.secret);
        context.resources.insert(JobFile::LINK.to_owned(), staged?.resource(Visibility::Application));
        let request = launch.request(plan.master_node().map(|node| &plan.nodes[node]));
        let submission = Submission::new(self.application, name, APPLICATION_TYPE, &request, context);
        self.cluster.submit(&Submission { queue: queue.clone(), max_attempts, ..submission }).await?;
        self.console.log(format_args!("Submitted application {}", self.application));
        self.console.log(format_args!("Running job: {}", self.job));
        Ok(())
    }

    async fn follow(&self) -> Result<Counters> {
        let (mut report, mut verdict) = (self.wait_for_master().await?, None);
        if report.attempt.is_some_and(|attempt| attempt.number > 1) {
            self.console.log(MASTER_IS_GONE);
        }
        let mut followed = self.follow_master(&mut report, &mut verdict).await;
        while followed.is_ok() && !report.state.is_over() {
            // A success stands, and has the counters that the next master lacks. Any other job is run again.
            verdict.take_if(|verdict| verdict.is_err());
            self.console.log(MASTER_IS_GONE);
            report = self.wait_for_master().await?;
            followed = self.follow_master(&mut report, &mut verdict).await;
        }
        let job = self.job.to_string();
        if let Some(verdict) = verdict {
            return verdict.map_err(|defeat| defeat.of(&self.job));
        }
        followed?;
        match report.final_status {
            FinalStatus::Succeeded => Ok(Counters::default()),
            FinalStatus::Killed => Err(Error::Killed { job }),
            _ => Err(Error::Failed { job, cause: report.diagnostics.trim().to_owned() }),
        }
    }

    /// Shows the news of the master that `report` names, until the application is over or has dropped that master.
    async fn follow_master(&self, report: &mut ApplicationReport, verdict: &mut Option<Verdict>) -> Result<()> {
        let master = report.master.clone().map(|address| MasterClient::new(address, &self.secret));
        // If the master dies or is out of reach, the ResourceManager still knows how the job ended.
        let follow_master = async {
            let master = master.as_ref()?;
            if verdict.is_none() {
                *verdict = self.console.follow(&self.job, async |shown| master.news(shown).await).await.ok();
            }
            master.goodbye().await.ok()
        };
        let follow_application = async {
            let attempt = report.attempt;
            while !report.state.is_over() && report.attempt == attempt {
                *report = self.cluster.watch(report).await?;
            }
            Ok(())
        };
        tokio::select! {
            followed = follow_application => followed,
            never = async { follow_master.await; std::future::pending().await } => never,
        }
    }

    async fn wait_for_master(&self) -> Result<ApplicationReport> {
        let mut report = self.cluster.report(self.application).await?;
        let mut told = String::new();
        while report.state == ApplicationState::Accepted {
            match timeout(QUIET_WAIT, self.cluster.watch(&report)).await {
                Ok(later) => report = later?,
                Err(_) if report.diagnostics != told => {
                    told.clone_from(&report.diagnostics);
                    self.console.log(told.trim());
                }
                Err(_) => {}
            }
        }
        Ok(report)
    }
}

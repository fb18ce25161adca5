//! `tusk job`, with the words and the layout of `mapred job`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use tusk_client::jobs::{Attempt, JobRecord, Jobs, State, Summary};
use tusk_mapred::Counters;

use super::logs::{self, Selection};
use super::parse_id;
use crate::admin::Admin;
use crate::options::{UsageError, takes};
use crate::text::{one_line, plain};

pub const USAGE: &str = "\
Usage: tusk job [generic options] <command>
  -list [all]                     list the unfinished jobs, or all that the ResourceManager remembers
  -status <job>                   show a job's progress, counters, and running and failed attempts
  -counter <job> <group> <name>   print one counter
  -kill <job>                     stop a job, and remove what it has written
  -logs <job> [<attempt>]         print the logs of a job, or of the container that ran one attempt";

/// `-status` shows no more attempts than this, the latest ones.
const ATTEMPTS_SHOWN: usize = 20;

pub fn run(admin: &Admin, mut words: Vec<String>) -> Result<ExitCode> {
    let (jobs, rest) = (Jobs::new(admin.fs.as_async())?, words.split_off(words.len().min(1)));
    let command = words.concat();
    let count = match command.as_str() {
        "-list" => 0..=1,
        "-status" | "-kill" => 1..=1,
        "-counter" => 3..=3,
        "-logs" => 1..=2,
        "" => bail!(UsageError("name a command".into())),
        _ => bail!(UsageError(format!("{command}: Unknown command"))),
    };
    let (operands, out) = (takes(&[], count).parse(rest)?.operands, &mut io::stdout());
    if command == "-list" {
        return list(admin, &jobs, operands.first());
    }
    let id = parse_id(&operands[0])?;
    let find = || admin.fs.block_on(jobs.find(id))?.with_context(|| format!("Could not find job {}", operands[0]));
    let job = find()?;
    match (command.as_str(), &operands[1..]) {
        ("-status", _) => out.write_all(status(&job).as_bytes())?,
        ("-counter", [group, name]) => writeln!(out, "{}", counter(&job, group, name)?.cast_signed())?,
        ("-kill", _) => {
            refuse_if_over(&job.summary)?;
            admin.fs.block_on(jobs.kill(id))?;
            match find()?.summary {
                Summary { state: State::Killed, id, .. } => writeln!(out, "Killed job {id}")?,
                ended_first => refuse_if_over(&ended_first)?,
            }
        }
        (_, attempt) => {
            let container = attempt.first().map(|id| {
                let attempt = job.details.attempts.iter().find(|attempt| job.attempt_id(attempt) == *id);
                attempt.map(|it| it.site.container.clone()).with_context(|| format!("Could not find attempt {id}"))
            });
            let selection = Selection { container: container.transpose()?, ..Selection::default() };
            logs::print(admin, &jobs, id, &job.summary.user, &selection)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn list(admin: &Admin, jobs: &Jobs, which: Option<&String>) -> Result<ExitCode> {
    if let Some(other) = which.filter(|word| *word != "all") {
        bail!(UsageError(format!("-list takes `all` or nothing, not {other:?}")));
    }
    let mut reports = admin.fs.block_on(jobs.reports())?;
    reports.retain(|report| which.is_some() || !report.state.is_over());
    let row = |[id, name, state, start, user, queue, priority]: [&str; 7]| {
        format!("{id:>23}\t{name:>40.40}\t{state:>10}\t{start:>14}\t{user:>12}\t{queue:>12}\t{priority:>10}\n")
    };
    let mut page = format!("Total jobs:{}\n", reports.len());
    page += &row(["JobId", "JobName", "State", "StartTime", "UserName", "Queue", "Priority"]);
    for Summary { id, name, state, submitted_ms, user, queue, .. } in reports.iter().map(Summary::from) {
        let [name, user, queue] = [name, user, queue].map(|text| one_line(&text));
        page += &row([&id, &name, &state.to_string(), &submitted_ms.to_string(), &user, &queue, "DEFAULT"]);
    }
    io::stdout().write_all(page.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn status(job: &JobRecord) -> String {
    let Summary { id, name, state, maps, reduces, is_uber, diagnostics, .. } = &job.summary;
    let (reason, waiting) = if state.is_over() { (&**diagnostics, "") } else { ("", &**diagnostics) };
    let mut page = format!("\nJob: {id}\nJob name: {}\n", one_line(name));
    if job.details.master.is_some() {
        page +=
            &format!("Uber job : {is_uber}\nNumber of maps: {}\nNumber of reduces: {}\n", maps.total, reduces.total);
        page += &format!("map() completion: {:?}\nreduce() completion: {:?}\n", maps.progress, reduces.progress);
    }
    page += &format!("Job state: {state}\nreason for failure: {}\n", plain(reason));
    if job.details.master.is_none() {
        return page + &one_line(waiting) + "\nCounters not available: no master has told of the job.\n";
    }
    let counters = job.counters(&job.details.counts).map(|(name, value)| (&*name.group_title, &*name.title, value));
    page += &format!("{}\n", Counters::from_iter(counters));

    let notable = Vec::from_iter(job.details.attempts.iter().filter(|attempt| attempt.state != State::Succeeded));
    for attempt @ Attempt { state, progress, site, status, diagnostics, .. } in
        notable.iter().rev().take(ATTEMPTS_SHOWN).rev()
    {
        let note = one_line(diagnostics.lines().next().unwrap_or(status));
        page += &format!("{}\t{state}\t{:.0}%\t{}\t{note}\n", job.attempt_id(attempt), progress * 100.0, site.host);
    }
    page
}

/// By Hadoop's names, or by those that are shown. As in Hadoop, a counter that nothing counted is 0.
fn counter(job: &JobRecord, group: &str, name: &str) -> Result<u64> {
    if job.details.master.is_none() {
        bail!("Counters not available for job {}: no master has told of it", job.summary.id);
    }
    let is_among = |wanted: &str, names: [&String; 2]| names.iter().any(|name| name.trim() == wanted.trim());
    let mut counters = job.counters(&job.details.counts);
    let found =
        counters.find(|(it, _)| is_among(group, [&it.group, &it.group_title]) && is_among(name, [&it.name, &it.title]));
    Ok(found.map_or(0, |(_, value)| value))
}

fn refuse_if_over(Summary { id, state, .. }: &Summary) -> Result<()> {
    match state {
        State::Waiting | State::Running => Ok(()),
        State::Succeeded => bail!("Could not kill the job {id}, as it has already succeeded."),
        State::Failed => bail!("Could not mark the job {id} as killed, as it has already failed."),
        State::Killed => bail!("The job {id} has already been killed."),
    }
}

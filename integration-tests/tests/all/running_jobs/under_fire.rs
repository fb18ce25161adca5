//! Jobs whose tasks, masters, workers and ResourceManager are killed must write the bytes of undisturbed ones.
//!
//! `TUSK_JOBS` says how many jobs to run, and `TUSK_SEED` which faults they meet.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rustix::process::{Signal, kill_process};

use super::Submitter;
use crate::harness::{Compute, RESOURCE_MANAGER, wait_for};
use crate::jobs::{log_of, paths, text};

const WORKERS: usize = 3;
/// A round is one of each job, all at once.
const FAULTS_PER_ROUND: u32 = 10;

/// Enough attempts for all of a round's faults to hit the same task or master.
const SETTINGS: &str = "mapreduce.map.maxattempts=20 mapreduce.reduce.maxattempts=20 mapreduce.am.max-attempts=20
    yarn.resourcemanager.am.max-attempts=20";

const JOBS: [&str; 4] = [
    "example wordcount -D mapreduce.job.reduces=4 /in /out0",
    "example sortlines -D mapreduce.job.reduces=4 /in /out1",
    "streaming -numReduceTasks 4 -mapper rev -reducer uniq -input /in -output /out2",
    "streaming -numReduceTasks 0 -mapper rev -input /in -output /out3",
];

/// What the log of a job that met a fault has one of.
const SCARS: [&str; 4] = ["Status : FAILED", "master is gone", "Killed map tasks", "Killed reduce tasks"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Victim {
    Task,
    Master,
    Worker,
    ResourceManager,
}

#[test]
fn jobs_under_fire_write_the_bytes_of_undisturbed_ones() {
    let setting = |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let (count, mut random) = (setting("TUSK_JOBS", 8), fastrand::Rng::with_seed(setting("TUSK_SEED", 1)));
    let mut cluster = Compute::start(WORKERS, SETTINGS);
    cluster.fs().write(&cluster.path("/in"), &text()[..128 << 10]).unwrap();
    let (start, jobs) = (Instant::now(), JOBS.map(|line| Submitter::start(&cluster, line)));
    jobs.into_iter().for_each(|job| drop(log_of(job.wait())));
    let (time, expected) = (start.elapsed().min(Duration::from_secs(2)), take_outputs(&cluster));

    let (rounds, mut kills, mut scarred) = ((count as usize).div_ceil(JOBS.len()), BTreeMap::<_, u32>::new(), 0);
    for round in 0..rounds {
        let (mut jobs, mut victims) = (JOBS.map(|line| Submitter::start(&cluster, line)), Vec::new());
        jobs.iter().for_each(|job| drop(job.job()));
        for _ in 0..FAULTS_PER_ROUND {
            victims.extend(strike(&mut cluster, &mut jobs, &mut random));
            // This spreads the faults over the round. Nothing is waited for.
            std::thread::sleep(time.mul_f64(random.f64() * 0.3));
        }
        let logs = jobs.map(|job| log_of(job.wait()));
        assert!(take_outputs(&cluster) == expected, "round {round}, after {victims:?}: {logs:#?}");
        scarred += logs.iter().filter(|log| SCARS.iter().any(|scar| log.contains(scar))).count();
        victims.into_iter().for_each(|victim| *kills.entry(victim).or_default() += 1);
    }
    println!(
        "{} jobs gave the right bytes, {scarred} of them after losing work. Kills: {kills:?}",
        rounds * JOBS.len()
    );
    assert!(scarred > 0);
    assert_eq!(paths(&cluster), ["/in"]);
    let list = cluster.tusk("job -list all").ok();
    assert!(list.lines().skip(2).all(|line| line.contains("SUCCEEDED")), "{list}");
}

/// Returns `None` if the jobs ended first.
fn strike(cluster: &mut Compute, jobs: &mut [Submitter], random: &mut fastrand::Rng) -> Option<Victim> {
    use Victim::*;
    let victim = random.choice([Task, Task, Task, Master, Master, Worker, Worker, ResourceManager]).unwrap();
    let word = if victim == Task { "--worker" } else { "--master" };
    let process = wait_for("a process to kill", || match jobs.iter_mut().all(Submitter::has_ended) {
        true => Some(None),
        false => random.choice(cluster.processes(word)).map(Some),
    })?;
    match victim {
        Task | Master => kill_process(process, Signal::KILL).ok()?,
        Worker => cluster.restart(random.usize(1..=WORKERS)),
        ResourceManager => cluster.restart(RESOURCE_MANAGER),
    }
    Some(victim)
}

fn take_outputs(cluster: &Compute) -> BTreeMap<String, Vec<u8>> {
    let fs = cluster.fs();
    let files = fs.glob(&cluster.path("/out?/*")).unwrap().into_iter();
    let outputs = files.map(|file| (file.path.path().into(), fs.read(&file.path).unwrap())).collect();
    fs.glob(&cluster.path("/out?")).unwrap().iter().for_each(|folder| assert!(fs.delete(&folder.path, true).unwrap()));
    outputs
}

//! Jobs whose tasks, masters, workers and ResourceManager are killed must write the bytes of undisturbed ones.
//!
//! `TUSK_JOBS` says how many jobs to run, and `TUSK_SEED` which faults they meet.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rustix::process::{Signal, kill_process};

use super::Submitter;
use crate::harness::{Compute, RESOURCE_MANAGER, wait_for, wait_until};
use crate::jobs::{log_of, paths, text};

const WORKERS: usize = 3;
const FAULTS_PER_JOB: u32 = 3;

/// Enough attempts for all of a job's faults to hit the same task or master.
const SETTINGS: &str = "mapreduce.map.maxattempts=9 mapreduce.reduce.maxattempts=9 mapreduce.am.max-attempts=9
    yarn.resourcemanager.am.max-attempts=9";

const JOBS: [&str; 4] = [
    "example wordcount -D mapreduce.job.reduces=4 /in /out",
    "example sortlines -D mapreduce.job.reduces=4 /in /out",
    "streaming -numReduceTasks 4 -mapper rev -reducer uniq -input /in -output /out",
    "streaming -numReduceTasks 0 -mapper rev -input /in -output /out",
];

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
    cluster.fs().write(&cluster.path("/in"), &text()[..256 << 10]).unwrap();
    let undisturbed = JOBS.map(|line| {
        let start = Instant::now();
        log_of(cluster.tusk(line));
        (start.elapsed(), take_output(&cluster))
    });

    let (mut kills, mut hit_jobs) = (BTreeMap::<_, u32>::new(), 0);
    for (number, (line, (time, expected))) in JOBS.iter().zip(&undisturbed).cycle().take(count as usize).enumerate() {
        let (mut job, mut victims) = (Submitter::start(&cluster, line), Vec::new());
        job.job();
        for _ in 0..FAULTS_PER_JOB {
            // This spreads the faults over the job. Nothing is waited for.
            std::thread::sleep(time.min(&Duration::from_secs(2)).mul_f64(random.f64() * 0.6));
            victims.extend(strike(&mut cluster, &mut job, &mut random));
        }
        let outcome = job.wait();
        assert_eq!(outcome.code, 0, "job {number}, after {victims:?}: {}", outcome.stderr);
        assert!(take_output(&cluster) == *expected, "job {number}, after {victims:?}: {}", outcome.stderr);
        hit_jobs += u64::from(!victims.is_empty());
        victims.into_iter().for_each(|victim| *kills.entry(victim).or_default() += 1);
    }
    println!("{count} jobs gave the right bytes. {hit_jobs} met faults: {kills:?}");
    assert!(hit_jobs * 2 >= count);
    wait_until("the jobs' files to go", || paths(&cluster) == ["/in"]);
}

/// Returns `None` if the job ended first.
fn strike(cluster: &mut Compute, job: &mut Submitter, random: &mut fastrand::Rng) -> Option<Victim> {
    use Victim::*;
    let victim = random.choice([Task, Task, Task, Master, Master, Worker, Worker, ResourceManager]).unwrap();
    let word = if victim == Task { "--worker" } else { "--master" };
    let process = wait_for("a process to kill", || match job.has_ended() {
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

fn take_output(cluster: &Compute) -> BTreeMap<String, Vec<u8>> {
    let (fs, folder) = (cluster.fs(), cluster.path("/out"));
    let files =
        fs.list(&folder).unwrap().into_iter().map(|file| (file.path.name().into(), fs.read(&file.path).unwrap()));
    let output = files.collect();
    fs.delete(&folder, true).unwrap();
    output
}

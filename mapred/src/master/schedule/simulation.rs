//! The schedule on a made-up cluster, whose workers are slow, fail, freeze and vanish with their nodes' map outputs.

use std::collections::BTreeSet;

use super::*;
use crate::plan::fixtures::{nodes, plan};

const STEP: Duration = Duration::from_millis(500);
/// What a task takes on a sound node.
const STEPS_PER_TASK: f32 = 20.0;
const NODES: usize = 6;

#[derive(Default)]
struct Trouble {
    /// Node 1 takes this many times as long.
    slowdown: Option<f32>,
    /// Every attempt on node 1 fails.
    bad_node: bool,
    /// The chance in each step that an attempt fails, and so for each other accident.
    accidents: f32,
    /// Every attempt of a map gives another output.
    random_maps: bool,
}

struct Process {
    node: usize,
    is_frozen: bool,
    work: Option<(Assignment, f32)>,
}

struct World {
    schedule: Schedule,
    trouble: Trouble,
    random: fastrand::Rng,
    now: Instant,
    /// Accidents stop then, so that the job has no excuse not to end.
    calm_from: Instant,
    processes: BTreeMap<WorkerId, Process>,
    next_worker: u32,
    /// The digest and the node of each map output that can be fetched.
    outputs: Vec<(AttemptId, u32, usize)>,
    /// The digests that each reduce attempt read, by the name of its file.
    read: BTreeMap<String, Vec<u32>>,
}

impl World {
    fn run(seed: u64, trouble: Trouble, settings: &[(&str, &str)]) -> (Self, Duration) {
        let homes = Vec::from_iter((0..3 * NODES).map(|map| map % NODES));
        let mut plan = Plan { map_attempts: 100, reduce_attempts: 100, ..plan(nodes(NODES, 2), &homes, 8) };
        let config = settings.iter().copied().collect();
        plan.job.supervision = crate::plan::Supervision::new(&config, 1024).unwrap();
        let (start, random) = (Instant::now(), fastrand::Rng::with_seed(seed));
        let (schedule, (processes, outputs, read)) = (Schedule::new(Arc::new(plan), start), Default::default());
        let calm_from = start + Duration::from_secs(300);
        let mut world =
            Self { schedule, trouble, random, now: start, calm_from, processes, next_worker: 0, outputs, read };
        while !world.schedule.is_over() {
            assert!(world.now - start < Duration::from_secs(2000), "seed {seed} never ends");
            world.step();
        }
        let time = world.now - start;
        (world, time)
    }

    fn handle(&mut self, event: Event) {
        self.schedule.handle(self.now, event);
    }

    fn happens(&mut self) -> bool {
        self.now < self.calm_from && self.random.f32() < self.trouble.accidents
    }

    fn step(&mut self) {
        self.now += STEP;
        self.handle(Event::Tick);
        for node in self.schedule.wanted_workers() {
            self.next_worker += 1;
            self.processes.insert(WorkerId(self.next_worker), Process { node, is_frozen: false, work: None });
            self.handle(Event::WorkerAdded { worker: WorkerId(self.next_worker), node: Some(node), resident: false });
        }
        if self.happens() {
            let node = self.random.usize(..NODES);
            self.outputs.retain(|output| output.2 != node);
            for (worker, _) in Vec::from_iter(self.processes.extract_if(.., |_, process| process.node == node)) {
                self.handle(Event::WorkerLost { worker, cause: "its node is gone".into(), is_at_fault: false });
            }
        }
        for (worker, mut process) in std::mem::take(&mut self.processes) {
            match self.schedule.order(worker) {
                Order::Exit => continue,
                Order::Run(attempt) if !process.is_frozen => self.work(worker, &mut process, attempt),
                _ => {}
            }
            self.processes.insert(worker, process);
        }
    }

    fn work(&mut self, worker: WorkerId, process: &mut Process, attempt: AttemptId) {
        let work = process.work.take().or_else(|| Some((self.schedule.assignment(attempt)?, 0.0)));
        let Some((assignment, done)) = work else { return };
        let slowdown = self.trouble.slowdown.filter(|_| process.node == 1).unwrap_or(1.0);
        let pulse = Pulse { fraction: done + 1.0 / STEPS_PER_TASK / slowdown, input_bytes: 100, ..Pulse::default() };
        let result = if self.trouble.bad_node && process.node == 1 || self.happens() {
            Err(Failure { message: "no luck".into(), lost_output: None })
        } else if pulse.fraction < 1.0 {
            (process.work, process.is_frozen) = (Some((assignment, pulse.fraction)), self.happens());
            return self.handle(Event::Progressed { worker, attempt, pulse });
        } else {
            self.produce(assignment, process.node).map(|product| Success { product, named_files: Vec::new() })
        };
        self.handle(Event::Ended { worker, attempt, pulse, result });
    }

    fn produce(&mut self, Assignment { attempt, work }: Assignment, node: usize) -> Result<Product, Failure> {
        let Work::Reduce(outputs) = work else {
            let digest = if self.trouble.random_maps { self.random.u32(..) } else { attempt.task.index };
            self.outputs.push((attempt, digest, node));
            return Ok(Product::MapOutput { server: None, files: Default::default(), digest });
        };
        let fetch = |wanted: &MapOutput| match self.outputs.iter().find(|output| output.0 == wanted.attempt) {
            Some(output) => Ok(output.1),
            None => Err(Failure { message: "gone".into(), lost_output: Some(wanted.attempt) }),
        };
        let name = format!("{}.{}", attempt.task.index, attempt.number);
        self.read.insert(name.clone(), outputs.iter().map(fetch).collect::<Result<_, _>>()?);
        Ok(Product::File(name))
    }

    fn counter(&self, name: &str) -> u64 {
        self.schedule.counters().get("Job Counters", name)
    }
}

#[test]
fn whatever_happens_each_reduce_commits_once_and_all_read_the_same_maps() {
    let mut twins = 0;
    for seed in 0..100 {
        let trouble = Trouble { accidents: 0.01, random_maps: seed % 2 == 0, slowdown: Some(4.0), bad_node: false };
        let (world, _) = World::run(seed, trouble, &[]);
        let files = world.schedule.outcome().unwrap();
        assert!(files.iter().map(|(attempt, _)| attempt.task.index).eq(0..8), "seed {seed}");
        assert_eq!(BTreeSet::from_iter(files.iter().map(|(_, name)| &world.read[name])).len(), 1, "seed {seed}");
        let attempts = world.schedule.attempts();
        assert_eq!(attempts.iter().filter(|it| it.state == State::Succeeded).count(), 3 * NODES + 8, "seed {seed}");
        twins += attempts.iter().filter(|it| it.is_twin && it.state == State::Succeeded).count();
    }
    assert!(twins > 100, "{twins}");
}

#[test]
fn twins_overtake_a_slow_node_and_a_sound_cluster_gets_none() {
    let slow = || Trouble { slowdown: Some(20.0), ..Trouble::default() };
    let off = [("mapreduce.map.speculative", "false"), ("mapreduce.reduce.speculative", "false")];
    let (sound, sound_time) = World::run(0, Trouble::default(), &[]);
    let ((with, time_with), (_, time_without)) = (World::run(0, slow(), &[]), World::run(0, slow(), &off));
    assert_eq!(sound.schedule.attempts().len(), 3 * NODES + 8);
    assert!(time_with < 2 * sound_time && time_without > 10 * sound_time, "{time_with:?}, {time_without:?}");
    assert!(with.counter("Killed map tasks") > 0 && with.counter("Failed map tasks") == 0);
}

#[test]
fn a_bad_node_fails_no_task_twice_and_is_soon_left_alone() {
    let (world, _) = World::run(0, Trouble { bad_node: true, ..Trouble::default() }, &[]);
    let tasks = world.schedule.maps.all.iter().chain(&world.schedule.reduces.all);
    assert_eq!(tasks.map(|task| task.failures).max(), Some(1));
    assert!(world.schedule.failures().len() <= 6, "{:?}", world.schedule.failures());
}

#[test]
fn a_frozen_worker_is_given_up_even_without_twins() {
    let off = [("mapreduce.map.speculative", "false"), ("mapreduce.reduce.speculative", "false")];
    let (world, _) = World::run(1, Trouble { accidents: 0.005, ..Trouble::default() }, &off);
    assert!(world.schedule.outcome().is_ok());
    assert!(world.schedule.failures().iter().any(|(_, cause)| cause.contains("not been heard from")));
}

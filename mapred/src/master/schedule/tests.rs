use super::*;
use crate::plan::fixtures::{nodes, plan};

/// A schedule whose worker `n` is on node `n % 10`. Worker 0 is the resident one.
struct Story {
    schedule: Schedule,
    now: Instant,
}

impl Story {
    fn new(plan: Plan) -> Self {
        let now = Instant::now();
        let mut story = Self { schedule: Schedule::new(Arc::new(plan), now), now };
        story.add(0);
        story
    }

    fn handle(&mut self, event: Event) {
        self.schedule.handle(self.now, event);
    }

    fn pass(&mut self, seconds: u64) {
        self.now += Duration::from_secs(seconds);
        self.handle(Event::Tick);
    }

    fn lose(&mut self, worker: u32, is_at_fault: bool) {
        self.handle(Event::WorkerLost { worker: WorkerId(worker), cause: "killed".to_owned(), is_at_fault });
    }

    fn tell(&mut self, worker: u32, fraction: f32, input_bytes: u64) {
        let pulse = Pulse { fraction, input_bytes, ..Pulse::default() };
        self.handle(Event::Progressed { worker: WorkerId(worker), attempt: self.attempt(worker), pulse });
    }

    fn add(&mut self, worker: u32) {
        let node = Some(worker as usize % 10);
        self.handle(Event::WorkerAdded { worker: WorkerId(worker), node, resident: worker == 0 });
    }

    fn attempt(&self, worker: u32) -> AttemptId {
        let Order::Run(attempt) = self.schedule.order(WorkerId(worker)) else { panic!("{worker} has no attempt") };
        attempt
    }

    /// A worker's order: `m2.0` is the first attempt of map 2.
    fn order(&self, worker: u32) -> String {
        match self.schedule.order(WorkerId(worker)) {
            Order::Run(AttemptId { task, number }) => format!("{}{}.{number}", task.kind.letter(), task.index),
            Order::Wait => "wait".to_owned(),
            Order::Exit => "exit".to_owned(),
        }
    }

    fn end(&mut self, worker: u32, result: Result<Success, Failure>) {
        let counters = Counters::from_iter([("Test", "Successes", 1)]);
        let pulse = Pulse { counters, input_bytes: 100, ..Pulse::default() };
        self.handle(Event::Ended { worker: WorkerId(worker), attempt: self.attempt(worker), pulse, result });
    }

    fn succeed(&mut self, worker: u32) {
        self.succeed_with(worker, 0);
    }

    fn succeed_with(&mut self, worker: u32, digest: u32) {
        let product = match self.attempt(worker).task.kind {
            TaskKind::Map => Product::MapOutput { server: None, files: Default::default(), digest },
            TaskKind::Reduce => Product::File(self.order(worker)),
        };
        self.end(worker, Ok(Success { product, named_files: Vec::new() }));
    }

    fn fail(&mut self, worker: u32, lost_output: Option<AttemptId>) {
        self.end(worker, Err(Failure { message: "no luck".to_owned(), lost_output }));
    }

    fn counter(&self, name: &str) -> u64 {
        self.schedule.counters().get("Job Counters", name)
    }

    fn files(&self) -> Vec<String> {
        assert!(self.schedule.is_over());
        self.schedule.outcome().unwrap().into_iter().map(|(_, name)| name).collect()
    }
}

#[test]
fn maps_run_at_home_and_their_workers_stay_for_the_reduces() {
    let mut story = Story::new(plan(nodes(3, 1), &[2, 1, 0], 2));
    assert_eq!((story.order(0), story.schedule.wanted_workers()), ("m2.0".into(), vec![1, 2]));
    story.add(1);
    story.add(2);
    assert_eq!([story.order(1), story.order(2)], ["m1.0", "m0.0"]);

    (0..3).for_each(|worker| story.succeed(worker));
    assert_eq!([story.order(0), story.order(1), story.order(2)], ["r0.0", "r1.0", "exit"]);
    assert_eq!(story.schedule.wanted_workers(), [0; 0]);
    (0..2).for_each(|worker| story.succeed(worker));
    assert_eq!(story.files(), ["r0.0", "r1.0"]);
    assert_eq!([story.counter("Launched map tasks"), story.counter("Data-local map tasks")], [3, 3]);
}

#[test]
fn no_more_tasks_run_at_once_than_the_job_allows() {
    let mut plan = plan(nodes(3, 1), &[0, 1, 2], 2);
    let limits = [("mapreduce.job.running.map.limit", "2"), ("mapreduce.job.running.reduce.limit", "1")];
    plan.job.supervision = crate::plan::Supervision::new(&limits.into_iter().collect(), 1024).unwrap();
    let mut story = Story::new(plan);
    assert_eq!(story.schedule.wanted_workers().len(), 1);
    story.add(1);
    story.add(2);
    assert_eq!([story.order(0), story.order(1), story.order(2)], ["m0.0", "m1.0", "wait"]);
    (0..3).for_each(|worker| story.succeed(worker));
    assert_eq!([story.order(0), story.order(1)], ["r0.0", "wait"]);
    story.succeed(0);
    assert_eq!(story.order(0), "r1.0");
}

#[test]
fn a_map_waits_for_its_home_but_not_for_ever() {
    let mut story = Story::new(plan(nodes(2, 1), &[1], 1));
    assert_eq!(story.order(0), "wait");
    story.pass(3);
    assert_eq!((story.order(0), story.schedule.wanted_workers()), ("m0.0".into(), vec![]));
    assert_eq!([story.counter("Data-local map tasks"), story.counter("Rack-local map tasks")], [0, 1]);
}

#[test]
fn maps_that_their_home_has_no_room_for_go_elsewhere_at_once() {
    let story = Story::new(plan(nodes(4, 1), &[3, 3, 3], 1));
    assert_eq!((story.order(0), story.schedule.wanted_workers()), ("m0.0".into(), vec![1, 3]));
    assert_eq!(story.counter("Other local map tasks"), 1);
}

#[test]
fn a_node_gets_no_more_workers_than_it_has_slots() {
    assert_eq!(Story::new(plan(nodes(1, 3), &[0; 100], 0)).schedule.wanted_workers(), [0, 0]);
}

#[test]
fn a_map_is_data_local_only_if_all_its_splits_are() {
    let mut plan = plan(nodes(2, 1), &[0], 1);
    plan.maps[0].pieces.push(crate::plan::fixtures::piece(5, &[1]));
    let story = Story::new(plan);
    assert_eq!(story.counter("Data-local map tasks"), 0);
    assert_eq!([story.counter("Data-local map input bytes"), story.counter("Map input bytes")], [100, 105]);
}

#[test]
fn a_task_is_retried_elsewhere_until_it_has_failed_too_often() {
    let mut story = Story::new(plan(nodes(2, 1), &[1], 1));
    story.add(1);
    story.lose(1, true);
    assert_eq!((story.schedule.failures().len(), story.order(0)), (1, "m0.1".into()));
    story.fail(0, None);
    assert_eq!(story.schedule.outcome(), Err(Defeat::Failed("map task 0 failed 2 times: no luck".into())));
    assert_eq!(story.order(0), "exit");
}

#[test]
fn a_retry_waits_for_another_node_but_not_for_ever() {
    let mut story = Story::new(plan(nodes(2, 1), &[0], 1));
    story.fail(0, None);
    assert_eq!((story.order(0), story.schedule.wanted_workers()), ("wait".into(), vec![1]));
    story.pass(3);
    assert_eq!(story.order(0), "m0.1");
}

#[test]
fn attempts_that_are_lost_with_their_nodes_are_not_failures() {
    let mut story = Story::new(plan(nodes(2, 1), &[1], 1));
    for worker in [1, 11, 21] {
        story.add(worker);
        story.lose(worker, false);
    }
    assert_eq!([story.counter("Killed map tasks"), story.counter("Failed map tasks")], [3, 0]);
    assert_eq!(story.schedule.wanted_workers(), [1]);
}

#[test]
fn a_node_that_keeps_failing_rests_while_others_try() {
    let mut story = Story::new(plan(nodes(2, 1), &[0, 0, 0], 1));
    (0..2).for_each(|_| story.fail(0, None));
    assert_eq!((story.order(0), story.schedule.wanted_workers()), ("wait".into(), vec![1]));
    story.pass(4);
    assert_eq!(story.order(0), "wait");
    story.pass(1);
    assert_eq!(story.order(0), "m1.1");
}

/// Reduce 0 took four seconds. Reduce 1, on worker 1, is a fifth through `input_bytes` after ten.
fn with_a_slow_reduce(input_bytes: u64) -> Story {
    let mut story = Story::new(plan(nodes(2, 1), &[0], 2));
    story.succeed(0);
    story.add(1);
    story.pass(4);
    story.succeed(0);
    story.pass(6);
    story.tell(1, 0.2, input_bytes);
    story.pass(0);
    story
}

#[test]
fn of_twins_that_end_together_one_commits_and_the_other_has_not_failed() {
    for (winner, loser, file) in [(0, 1, "r1.1"), (1, 0, "r1.0")] {
        let mut story = with_a_slow_reduce(100);
        assert_eq!([story.order(0), story.order(1)], ["r1.1", "r1.0"]);
        let (attempt, product) = (story.attempt(loser), Product::File("late".into()));
        story.succeed(winner);
        let result = Ok(Success { product, named_files: Vec::new() });
        story.handle(Event::Ended { worker: WorkerId(loser), attempt, pulse: Pulse::default(), result });
        assert_eq!(story.files(), ["r0.0", file]);
        assert_eq!([story.counter("Killed reduce tasks"), story.counter("Failed reduce tasks")], [1, 0]);
        assert_eq!(story.schedule.counters().get("Test", "Successes"), 3);
    }
}

#[test]
fn a_task_that_is_only_larger_gets_no_twin() {
    assert_eq!(with_a_slow_reduce(1000).order(0), "wait");
}

#[test]
fn a_twin_that_fails_leaves_the_first_attempt_to_go_on() {
    let mut story = with_a_slow_reduce(100);
    story.fail(0, None);
    story.pass(60);
    assert_eq!([story.order(0), story.order(1)], ["wait", "r1.0"]);
}

#[test]
fn a_node_that_has_lost_two_outputs_is_taken_to_have_lost_all() {
    let mut story = Story::new(plan(nodes(1, 1), &[0; 4], 1));
    let maps = [(); 4].map(|()| (story.attempt(0), story.succeed(0)).0);
    story.fail(0, Some(maps[0]));
    story.succeed(0);
    story.fail(0, Some(maps[1]));
    assert_eq!((story.schedule.phase(TaskKind::Map).completed, story.counter("Failed map tasks")), (0, 2));
    assert_eq!(story.schedule.counters().get("Map-Reduce Framework", "Failed Shuffles"), 2);
}

#[test]
fn a_repeated_report_counts_once() {
    let mut story = Story::new(plan(nodes(1, 1), &[0], 1));
    let map = story.attempt(0);
    story.succeed(0);
    let result = Err(Failure { message: "late".to_owned(), lost_output: None });
    story.handle(Event::Ended { worker: WorkerId(0), attempt: map, pulse: Pulse::default(), result });
    assert_eq!((story.order(0), story.schedule.failures().len()), ("r0.0".into(), 0));
}

/// Reduce 0 succeeds, reduce 1 finds the map's output gone, and the map runs again.
fn after_a_lost_output(second_digest: u32) -> Story {
    let mut story = Story::new(plan(nodes(1, 1), &[0], 2));
    let map = story.attempt(0);
    story.succeed_with(0, 1);
    story.succeed(0);
    story.fail(0, Some(map));
    assert_eq!(story.order(0), "m0.1");
    story.succeed_with(0, second_digest);
    while !story.schedule.is_over() {
        story.succeed(0);
    }
    assert_eq!(story.schedule.counters().get("Test", "Successes"), 3);
    story
}

#[test]
fn a_lost_map_output_is_made_again() {
    assert_eq!(after_a_lost_output(1).files(), ["r0.0", "r1.1"]);
}

#[test]
fn reduces_that_read_a_different_output_are_run_again() {
    assert_eq!(after_a_lost_output(2).files(), ["r0.1", "r1.1"]);
}

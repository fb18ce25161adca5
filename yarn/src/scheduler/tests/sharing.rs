//! Who gets the next container, and who loses one.

use super::*;
use crate::queues::tests::{capacity, fair};

const GB: u64 = 1024;
const SECOND: Duration = Duration::from_secs(1);
const HALVES: &str = "root.queues=a,b root.a.capacity=50 root.b.capacity=50 user-limit-factor=-1";
const PREEMPTING: &str = "yarn.resourcemanager.scheduler.monitor.enable=true";

impl Story {
    /// An attempt whose master takes no room, and that wants so many containers of 1 GB.
    fn wanting(&mut self, user: &str, queue: &str, containers: usize) -> AttemptId {
        let id = attempt(self.scheduler.attempts.len() as u32 + 1);
        self.scheduler.resume_attempt(id, 0, Seat { user, queue });
        self.ask(id, containers, GB, &[]);
        id
    }

    fn held<const N: usize>(&mut self, ids: [AttemptId; N]) -> [u64; N] {
        self.grants();
        ids.map(|id| self.scheduler.held(id).1)
    }

    /// Lets time pass. Returns what was preempted.
    fn wait(&mut self, seconds: u32) -> Vec<ContainerId> {
        let mut preempted = Vec::new();
        for _ in 0..seconds {
            self.grants();
            self.now += SECOND;
            preempted.extend(self.scheduler.review(self.now).preempted.iter().map(|victim| victim.id));
        }
        preempted
    }

    fn release_one(&mut self, id: AttemptId) {
        let oldest = self.scheduler.allocations(id).next().unwrap().id;
        self.scheduler.release(oldest);
    }
}

#[test]
fn busy_queues_get_their_capacities_level_by_level_and_an_idle_ones_goes_to_its_sibling() {
    let queues = "root.queues=a,b root.a.capacity=75 root.b.capacity=25 user-limit-factor=-1
        root.a.queues=x,y,z root.a.x.capacity=2w root.a.y.capacity=1w root.a.z.capacity=7w";
    let mut story = Story::with(capacity(queues), 4, 4 * GB);
    let jobs = ["root.a.x", "root.a.y", "root.b"].map(|queue| story.wanting("ann", queue, 99));
    assert_eq!(story.held(jobs), [8, 4, 4]);
}

#[test]
fn a_queue_borrows_up_to_its_maximum_and_takes_any_node_when_it_falls_below() {
    let mut story = Story::with(capacity(&format!("{HALVES} root.a.maximum-capacity=75")), 4, GB);
    let first = story.wanting("ann", "root.a", 3);
    assert_eq!(story.held([first]), [3]);
    let second = story.wanting("ann", "root.a", 0);
    story.ask(second, 1, GB, &[3]);
    assert_eq!(story.held([second]), [0]);
    assert_eq!(story.scheduler.headroom(second).memory_mb, 0);
    story.release_one(first);
    assert_eq!(story.hosts(), ["h3"]);
}

#[test]
fn minimums_come_before_weights() {
    let queues =
        r#"<queue name="a"><weight>3</weight></queue><queue name="b"><minResources>6144mb</minResources></queue>"#;
    let mut story = Story::with(fair(queues), 3, 4 * GB);
    let jobs = ["root.a", "root.b", "root.c"].map(|queue| story.wanting("ann", queue, 99));
    assert_eq!(story.held(jobs), [4, 6, 2]);
}

#[test]
fn the_oldest_goes_first_within_the_limits_on_users() {
    let queues = "root.queues=a,b root.a.capacity=50 root.b.capacity=50 root.b.minimum-user-limit-percent=25
        root.b.user-limit-factor=2";
    let mut story = Story::with(capacity(queues), 3, 4 * GB);
    let jobs = ["ann", "ann", "bob", "cy"].map(|user| story.wanting(user, "root.a", 99));
    assert_eq!(story.held(jobs), [6, 0, 6, 0]);

    let mut story = Story::with(capacity(queues), 3, 4 * GB);
    let jobs = ["ann", "bob", "cy", "di", "ed"].map(|user| story.wanting(user, "root.b", 99));
    assert_eq!(story.held(jobs), [3, 3, 3, 3, 0]);

    let mut story = Story::with(capacity(queues), 3, 4 * GB);
    let jobs = [("ann", 99), ("bob", 2)].map(|(user, containers)| story.wanting(user, "root.b", containers));
    assert_eq!(story.held(jobs), [10, 2]);
}

#[test]
fn applications_past_a_limit_wait_their_turn_and_say_why() {
    let queues = r#"<queue name="a"><maxRunningApps>2</maxRunningApps></queue><userMaxAppsDefault>1</userMaxAppsDefault>
        <queue name="b"><maxAMShare>0.01</maxAMShare></queue>"#;
    let mut story = Story::with(fair(queues), 4, 4 * GB);
    let seats = [("ann", "a"), ("bob", "a"), ("cy", "a"), ("ann", "c"), ("di", "b"), ("ed", "b")];
    let mut numbers = 1..;
    let jobs = seats.map(|(user, queue)| {
        story.submit_to(Seat { user, queue: &format!("root.{queue}") }, numbers.next().unwrap(), GB)
    });
    assert_eq!(story.held(jobs), [1, 1, 0, 0, 1, 0]);
    let obstacles = [
        Obstacle::MaxRunning("root.a".into()),
        Obstacle::MaxRunning("ann".into()),
        Obstacle::MasterShare("root.b".into()),
    ];
    assert_eq!(Vec::from_iter(jobs.iter().filter_map(|id| story.scheduler.obstacle(*id))), obstacles);
    story.end(jobs[0]);
    assert_eq!(story.held(jobs), [0, 1, 1, 1, 1, 0]);
}

#[test]
fn a_queue_takes_back_its_capacity_and_no_more_newest_first() {
    let mut story = Story::with(capacity(&format!("{HALVES} {PREEMPTING}")), 2, 4 * GB);
    let borrower = story.wanting("ann", "root.a", 99);
    story.grants();
    let owner = story.wanting("bob", "root.b", 99);
    assert_eq!(story.wait(15), []);
    let mut numbers = Vec::from_iter(story.wait(1).iter().map(|id| id.number));
    numbers.sort_unstable();
    assert_eq!(numbers, [6, 7, 8, 9]);
    assert_eq!((story.held([borrower, owner]), story.wait(60)), ([4, 4], vec![]));
}

#[test]
fn nothing_is_preempted_unless_that_is_turned_on_and_allowed_and_of_use() {
    let protected = format!("{HALVES} {PREEMPTING} root.a.disable_preemption=true");
    for (queues, size_gb) in [(HALVES, 1), (&protected, 1), (&format!("{HALVES} {PREEMPTING}"), 3)] {
        let mut story = Story::with(capacity(queues), 1, 4 * GB);
        story.wanting("ann", "root.a", 99);
        story.grants();
        let owner = story.wanting("bob", "root.b", 0);
        story.ask(owner, 1, size_gb * GB, &[]);
        assert_eq!(story.wait(60), [], "{queues}");
    }
}

#[test]
fn a_master_is_preempted_last() {
    let queues = format!("root.queues=a,b root.a.capacity=0 root.b.capacity=100 {PREEMPTING}");
    let mut story = Story::with(capacity(&queues), 1, 2 * GB);
    let borrower = story.submit_to(Seat { user: "ann", queue: "root.a" }, 1, GB);
    story.grants();
    story.ask(borrower, 1, GB, &[]);
    story.grants();
    let owner = story.wanting("bob", "root.b", 1);
    assert_eq!(Vec::from_iter(story.wait(20).into_iter().map(is_master)), [false]);
    story.ask(owner, 1, GB, &[]);
    assert_eq!(Vec::from_iter(story.wait(20).into_iter().map(is_master)), [true]);
}

#[test]
fn with_no_configuration_a_late_job_gets_its_master_and_its_half_from_one_that_never_lets_go() {
    let mut story = Story::new(2, 4 * GB);
    let early = story.wanting("ann", "root.default", 99);
    story.grants();
    let late = story.submit(2, 256);
    assert_eq!((story.wait(16).len(), story.held([late])), (1, [1]));
    story.ask(late, 99, GB, &[]);
    story.wait(60);
    assert_eq!((story.held([early, late]), story.wait(60)), ([4, 4], vec![]));
}

#[test]
fn a_large_container_gets_a_node_although_small_ones_fill_every_gap() {
    let mut story = Story::with(fair(""), 2, 4 * GB);
    let small = story.wanting("ann", "root.ann", 999);
    story.grants();
    let large = story.wanting("bob", "root.bob", 0);
    story.ask(large, 1, 4 * GB, &[]);
    for _ in 0..15 {
        story.release_one(small);
        assert_eq!(story.wait(1), []);
    }
    assert_eq!(story.held([small, large]), [4, 1]);
}

#[test]
fn a_new_layout_applies_to_what_is_running() {
    let mut story = Story::with(capacity(&format!("{HALVES} root.a.maximum-capacity=50")), 1, 4 * GB);
    let [kept, dropped] = [("root.a", 99), ("root.b", 1)].map(|(queue, count)| story.wanting("ann", queue, count));
    assert_eq!(story.held([kept, dropped]), [2, 1]);
    let split = capacity("root.queues=a root.a.capacity=100 root.a.queues=x root.a.x.capacity=100");
    assert_eq!(story.scheduler.rearrange(split), Err(NoQueue::NotALeaf("root.a".into())));
    story.scheduler.rearrange(capacity("root.queues=a root.a.capacity=100")).unwrap();
    assert_eq!(story.held([kept, dropped]), [3, 1]);

    let queues = story.scheduler.queues();
    assert!(queues[queues.find("root.b").unwrap()].rules.is_stopped);
    story.scheduler.move_attempt(dropped, "root.a");
    let queues = story.scheduler.queues();
    assert_eq!((queues.find("root.b"), queues[queues.find("root.a").unwrap()].usage.held.memory_mb), (None, 4 * GB));
}

#[test]
fn of_two_masters_that_leave_room_for_no_task_the_younger_gives_way() {
    let mut story = Story::new(1, 8 * GB);
    let [older, younger] = [1, 2].map(|number| story.submit(number, 1536));
    story.grants();
    story.ask(older, 1, 6 * GB, &[]);
    assert!(story.wait(2).is_empty(), "the younger may be about to end");
    story.ask(younger, 1, 6 * GB, &[]);
    assert_eq!(Vec::from_iter(story.wait(1).iter().map(|container| container.attempt)), [younger]);
    story.end(younger);
    let again = AttemptId { number: 2, ..younger };
    story.scheduler.add_attempt(again, 0, DEFAULT, &request(1536, &[]).asks(0));
    assert_eq!(story.held([older, again]), [2, 0]);
    assert_eq!(story.scheduler.obstacle(again), Some(Obstacle::GivingWay(older.application)));
    story.end(older);
    assert_eq!(story.held([again]), [1]);
}

#[test]
fn small_masters_pass_a_large_one_only_while_older_ones_are_in_its_way() {
    let mut story = Story::new(1, 16 * GB);
    let [old, large, small] = [(1, 3 * GB), (2, 6 * GB), (3, 3 * GB)].map(|(number, mb)| story.submit(number, mb));
    assert_eq!(story.held([old, large, small]), [1, 0, 1]);
    story.end(old);
    let late = story.submit(4, 3 * GB);
    assert_eq!(story.held([large, late]), [0, 0]);
    story.end(small);
    assert_eq!(story.held([large, late]), [1, 0]);
}

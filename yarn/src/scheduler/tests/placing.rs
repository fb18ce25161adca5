//! Where a container goes.

use super::*;

#[test]
fn a_task_goes_to_its_host_then_its_rack_then_anywhere() {
    let mut story = Story::new(4, 1024);
    let job = story.running(1);
    story.ask(job, 3, 1024, &[2]);
    assert_eq!(story.hosts(), ["h2"]);
    assert!(story.hosts_after(DELAY / 2).is_empty());
    assert_eq!(story.hosts_after(DELAY / 2), ["h3"]);
    assert_eq!(story.hosts_after(DELAY), ["h0"]);
}

#[test]
fn a_host_that_frees_up_during_the_wait_is_taken() {
    let mut story = Story::new(2, 1024);
    let job = story.running(1);
    let first = story.fill(job, 1);
    story.ask(job, 1, 1024, &[1]);
    assert!(story.hosts().is_empty());
    story.scheduler.release(first);
    assert_eq!(story.hosts(), ["h1"]);
}

#[test]
fn the_wait_begins_when_a_node_is_first_passed_up() {
    let mut story = Story::new(2, 1024);
    let job = story.running(1);
    let [other, local] = [0, 1].map(|node| story.fill(job, node));
    story.ask(job, 1, 1024, &[1]);
    assert!(story.hosts().is_empty());
    story.scheduler.release(other);
    assert!(story.hosts_after(10 * DELAY).is_empty());
    story.scheduler.release(local);
    assert_eq!(story.hosts(), ["h1"]);
}

#[test]
fn nobody_waits_for_a_host_that_is_not_in_the_cluster() {
    let mut story = Story::new(3, 1024);
    let job = story.running(1);
    story.ask(job, 1, 1024, &[3]);
    story.ask(job, 1, 1024, &[99]);
    assert_eq!(story.hosts(), ["h2", "h0"]);
}

#[test]
fn strict_locality_is_never_relaxed() {
    let mut story = Story::new(4, 1024);
    let job = story.running(1);
    story.fill(job, 0);
    let mut asks = request(1024, &[0]).asks(7);
    asks.iter_mut().for_each(|ask| ask.relax_locality = matches!(ask.place, Place::Host(_)));
    story.scheduler.ask(job, &asks);
    assert!((0..5).all(|_| story.hosts_after(DELAY).is_empty()));
}

#[test]
fn an_ask_replaces_the_count_and_only_the_count_for_anywhere_is_demand() {
    let mut story = Story::new(1, 8192);
    let job = story.running(1);
    let ask = |place, count| Ask { place, count, ..request(100, &[]).asks(0).remove(0) };
    story.scheduler.ask(job, &[ask(Place::Host(host(0)), 3)]);
    assert!(story.grants().is_empty());
    story.scheduler.ask(job, &[ask(Place::Anywhere, 5)]);
    story.scheduler.ask(job, &[ask(Place::Anywhere, 2)]);
    assert_eq!(story.grants().iter().map(|grant| grant.size.memory_mb).collect::<Vec<_>>(), [128, 128]);
}

#[test]
fn a_lower_priority_number_goes_first() {
    let mut story = Story::new(1, 1024);
    let job = story.running(1);
    for priority in [20, 5, 10] {
        story.scheduler.ask(job, &ContainerRequest { priority, ..request(512, &[]) }.asks(0));
    }
    assert_eq!(story.grants().iter().map(|grant| grant.ask.priority).collect::<Vec<_>>(), [5, 10]);
}

#[test]
fn tasks_spread_over_idle_cores_and_masters_take_none() {
    let mut story = Story::new(2, 8192);
    let job = story.submit(1, 128);
    assert_eq!(story.hosts(), ["h0"]);
    story.ask(job, 4, 1024, &[]);
    assert_eq!(story.hosts(), ["h1", "h0", "h1", "h0"]);
}

#[test]
fn an_avoided_host_is_used_again_once_allowed() {
    let mut story = Story::new(1, 1024);
    let job = story.running(1);
    story.scheduler.set_avoided(job, host(0), true);
    story.ask(job, 1, 128, &[]);
    assert!(story.hosts().is_empty());
    story.scheduler.set_avoided(job, host(0), false);
    assert_eq!(story.hosts(), ["h0"]);
}

#[test]
fn a_late_job_gets_every_freed_container_until_it_has_its_share() {
    let mut story = Story::new(4, 2048);
    let [early, late] = [1, 2].map(|number| story.running(number));
    story.ask(early, 100, 1024, &[]);
    let held = story.grants();
    story.ask(late, 100, 1024, &[]);
    held.iter().for_each(|allocation| _ = (story.scheduler.release(allocation.id), story.grants()));
    assert_eq!([early, late].map(|id| story.scheduler.allocations(id).count()), [4, 4]);
}

#[test]
fn masters_never_fill_the_cluster() {
    let mut story = Story::new(2, 2048);
    let jobs: Vec<_> = (1..=5).map(|number| story.submit(number, 1024)).collect();
    assert_eq!(story.hosts(), ["h0", "h1"]);
    story.end(jobs[0]);
    assert_eq!(story.grants().iter().map(|grant| grant.id.attempt).collect::<Vec<_>>(), [jobs[2]]);
}

#[test]
fn an_ask_that_can_never_fit_is_refused() {
    let mut story = Story::new(1, 2048);
    let job = story.submit(1, 512);
    story.grants();
    let check = |story: &Story, asker, memory_mb| story.scheduler.check_size(asker, Resource::new(memory_mb, 1));
    assert_eq!(check(&story, None, 2048), Ok(()));
    assert_eq!(check(&story, None, u64::MAX), Err(NeverFits { asked_mb: u64::MAX, most_mb: 2048 }));
    assert_eq!(check(&story, Some(job), 2048), Err(NeverFits { asked_mb: 2048, most_mb: 1536 }));
    story.add_node(1, 2048);
    assert_eq!(check(&story, Some(job), 2048), Ok(()));
}

//! A cluster that one queue has filled when the others' jobs begin to arrive. As in the ResourceManager, each event is
//! followed by a round of scheduling.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use tusk_config::Config;
use tusk_protocol::yarn::{Ask, ContainerId, ContainerRequest, NodeId, Resource};
use tusk_yarn::queues::Layout;
use tusk_yarn::scheduler::{Allocation, NodeKey, Policy, REVIEW_INTERVAL, Review, Scheduler, Seat, is_master};

use crate::job::{Job, host, rack};

const NODE: Resource = Resource::new(16 << 10, 8);
const MASTER: Resource = Resource::new(1536, 1);
const QUEUES: &str = "root.queues=prod,research,adhoc root.prod.queues=etl,reports user-limit-factor=-1
    root.prod.capacity=50 root.prod.etl.capacity=60 root.prod.reports.capacity=40
    root.research.capacity=30 root.adhoc.capacity=20";
/// With the part of the cluster that each should get. The first has the cluster to itself at the start.
const LEAVES: [(&str, f64); 4] =
    [("root.adhoc", 0.2), ("root.prod.etl", 0.3), ("root.prod.reports", 0.2), ("root.research", 0.3)];
/// The others' jobs arrive in this time.
const ARRIVALS_MS: std::ops::Range<u64> = 5_000..30_000;
/// When shares are first measured.
const SETTLED: Duration = Duration::from_secs(60);
/// Long enough for any job that is not starving.
const GIVE_UP: Duration = Duration::from_secs(7200);

#[derive(Default)]
pub struct Findings {
    pub placements: u64,
    pub preemptions: u64,
    pub maps: u64,
    pub local_maps: u64,
    /// For each second in which every queue was busy, how far each was from its share, as a part of that share.
    pub share_errors: Vec<[f64; LEAVES.len()]>,
    /// The longest that a job had maps to run and none running, from its submission on.
    pub longest_wait: Duration,
    pub simulated: Duration,
    /// Real time, in all calls of the scheduler.
    pub in_scheduler: Duration,
    /// Of that, in the rounds that place containers.
    pub in_rounds: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Arrival(usize),
    End(ContainerId),
    /// The ResourceManager's clock, which ends waits for locality.
    Tick,
    Review,
}

struct Cluster {
    scheduler: Scheduler,
    nodes: HashMap<NodeKey, usize>,
    jobs: Vec<Job>,
    events: BTreeSet<(Instant, Event)>,
    random: fastrand::Rng,
    start: Instant,
    now: Instant,
    unfinished: usize,
    is_past_peak: bool,
    findings: Findings,
}

pub fn simulate(nodes: usize, jobs: usize, seed: u64) -> Findings {
    let mut cluster = Cluster::new(nodes, jobs, seed);
    while cluster.unfinished > 0 {
        let (now, event) = cluster.events.pop_first().expect("the clock never stops");
        assert!(now - cluster.start < GIVE_UP, "{} jobs starve", cluster.unfinished);
        cluster.now = now;
        cluster.handle(event);
        let (before, grants) = (cluster.findings.in_scheduler, cluster.timed(|scheduler| scheduler.schedule(now)));
        cluster.findings.in_rounds += cluster.findings.in_scheduler - before;
        grants.into_iter().for_each(|grant| cluster.start_container(grant));
    }
    Findings { simulated: cluster.now - cluster.start, ..cluster.findings }
}

impl Cluster {
    fn new(node_count: usize, job_count: usize, seed: u64) -> Self {
        let mut config = Config::from_iter([("yarn.resourcemanager.scheduler.monitor.enable", "true")]);
        let orders = LEAVES.map(|(path, _)| format!("{path}.ordering-policy=fair"));
        for setting in QUEUES.split_whitespace().chain(orders.iter().map(String::as_str)) {
            config.define(&format!("yarn.scheduler.capacity.{setting}")).expect("it has a value");
        }
        let delay = Duration::from_secs(1);
        let policy = Policy { min_container_mb: 128, max_container_mb: u64::MAX, host_delay: delay, rack_delay: delay };
        let mut scheduler = Scheduler::new(policy, Layout::load(&config).expect("the queues are valid"));
        let nodes =
            (0..node_count).map(|it| (scheduler.add_node(NodeId::new(host(it), 1), rack(it), NODE), it)).collect();

        let (mut random, start) = (fastrand::Rng::with_seed(seed), Instant::now());
        let jobs = (0..job_count)
            .map(|index| Job::new(index, node_count, node_count / job_count.max(1), &mut random))
            .collect();
        let arrival = |index: usize| {
            let wait_ms = if index.is_multiple_of(LEAVES.len()) { 0 } else { random.u64(ARRIVALS_MS) };
            (start + Duration::from_millis(wait_ms), Event::Arrival(index))
        };
        let events = (0..job_count).map(arrival).chain([(start, Event::Tick), (start, Event::Review)]).collect();
        let (is_past_peak, findings) = Default::default();
        Self {
            scheduler,
            nodes,
            jobs,
            events,
            random,
            start,
            now: start,
            unfinished: job_count,
            is_past_peak,
            findings,
        }
    }

    fn handle(&mut self, event: Event) {
        let now = self.now;
        match event {
            Event::Arrival(index) => {
                let (id, asks) = (self.jobs[index].id, ContainerRequest::new(MASTER).asks(0));
                let seat = Seat { user: &format!("user{}", index % 25), queue: LEAVES[index % LEAVES.len()].0 };
                self.jobs[index].idle_since = Some(now);
                self.timed(|scheduler| scheduler.add_attempt(id, 0, seat, &asks));
            }
            Event::End(container) if self.timed(|scheduler| scheduler.release(container)).is_some() => {
                self.job(container).end(container, now);
                if self.job(container).is_done() {
                    self.unfinished -= 1;
                    self.timed(|scheduler| {
                        scheduler.release(ContainerId { number: 1, ..container });
                        scheduler.remove_attempt(container.attempt);
                    });
                }
            }
            Event::End(_) => {}
            Event::Tick => _ = self.events.insert((now + Duration::from_millis(100), event)),
            Event::Review => {
                self.events.insert((now + REVIEW_INTERVAL, event));
                let Review { preempted, granted } = self.timed(|scheduler| scheduler.review(now));
                granted.into_iter().for_each(|grant| self.start_container(grant));
                for Allocation { id, .. } in preempted {
                    self.findings.preemptions += 1;
                    let asks = self.job(id).lose(id, now);
                    self.ask(id, &asks);
                }
                self.measure_shares();
            }
        }
    }

    fn start_container(&mut self, Allocation { id, node, ask, .. }: Allocation) {
        let (node, now) = (self.nodes[&node], self.now);
        self.findings.placements += 1;
        if is_master(id) {
            let asks = self.job(id).first_asks();
            return self.ask(id, &asks);
        }
        let waited = self.job(id).idle_since.take().map(|since| now - since);
        self.findings.longest_wait = self.findings.longest_wait.max(waited.unwrap_or_default());
        let (is_local, asks) = self.job(id).assign(id, ask.request_id, node);
        self.findings.maps += 1;
        self.findings.local_maps += u64::from(is_local);
        self.ask(id, &asks);
        self.events.insert((now + Duration::from_millis(self.random.u64(10_000..50_000)), Event::End(id)));
    }

    /// Until some queue no longer wants twice its share.
    fn measure_shares(&mut self) {
        let (queues, total_mb) = (self.scheduler.queues(), self.scheduler.nodes().totals().capacity.memory_mb as f64);
        if self.now - self.start < SETTLED || self.is_past_peak {
            return;
        }
        let errors = LEAVES.map(|(path, share)| {
            let queue = &queues[queues.find(path).expect("it is declared")];
            let wanted_mb: u64 = queue.attempts.iter().map(|id| self.scheduler.wanted(*id).0.memory_mb).sum();
            self.is_past_peak |= (wanted_mb as f64) < share * total_mb;
            (queue.usage.held.memory_mb as f64 / (share * total_mb) - 1.0).abs()
        });
        self.findings.share_errors.push(errors);
    }

    fn job(&mut self, container: ContainerId) -> &mut Job {
        &mut self.jobs[container.attempt.application.number as usize]
    }

    fn ask(&mut self, container: ContainerId, asks: &[Ask]) {
        self.timed(|scheduler| scheduler.ask(container.attempt, asks));
    }

    fn timed<T>(&mut self, call: impl FnOnce(&mut Scheduler) -> T) -> T {
        let (start, outcome) = (Instant::now(), call(&mut self.scheduler));
        self.findings.in_scheduler += start.elapsed();
        outcome
    }
}

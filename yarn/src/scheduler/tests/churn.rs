//! The scheduler's invariants, while jobs and nodes come and go.

use super::*;
use crate::queues::tests::fair;

const QUEUES: &str = r#"
    <queue name="a">
      <maxResources>20480 mb</maxResources>
      <queue name="x"><maxResources>8 vcores</maxResources><weight>3</weight></queue>
      <queue name="y"><maxRunningApps>2</maxRunningApps><schedulingPolicy>fifo</schedulingPolicy></queue>
    </queue>
    <queue name="b"><minResources>30%</minResources></queue>"#;

/// Jobs of tasks with three replicas each arrive on a cluster too small for them, while nodes come and go.
struct Simulation {
    story: Story,
    random: fastrand::Rng,
    /// By job, the hosts of each task that has not finished, under its request id.
    jobs: BTreeMap<AttemptId, BTreeMap<i64, Vec<usize>>>,
    ends: BTreeSet<(Instant, ContainerId)>,
    placed: usize,
    local: usize,
}

impl Simulation {
    const NODES: usize = 12;
    const NODE_MB: u64 = 4096;

    fn new(seed: u64) -> Self {
        let (story, random) = (Story::with(fair(QUEUES), Self::NODES, Self::NODE_MB), fastrand::Rng::with_seed(seed));
        Self { story, random, jobs: BTreeMap::new(), ends: BTreeSet::new(), placed: 0, local: 0 }
    }

    fn submit(&mut self, number: u32) {
        let seat = Seat { user: "ann", queue: ["root.a.x", "root.a.y", "root.b", "root.made.up"][number as usize % 4] };
        let job = self.story.submit_to(seat, number, 256 * self.random.u64(1..=8));
        let tasks = 0..self.random.i64(1..40);
        let mut replicas = || (0..3).map(|_| self.random.usize(..Self::NODES)).collect();
        self.jobs.insert(job, tasks.map(|task| (task, replicas())).collect());
    }

    fn ask_for(&mut self, job: AttemptId, task: i64) {
        let memory_mb = 512 << (job.application.number % 2);
        self.story.scheduler.ask(job, &request(memory_mb, &self.jobs[&job][&task]).asks(task));
    }

    fn step(&mut self) {
        self.story.now += Duration::from_millis(100);
        while let Some(&(end, container)) = self.ends.first()
            && end <= self.story.now
        {
            self.ends.pop_first();
            self.finish(container);
        }
        let grants = self.story.grants();
        self.story.scheduler.changed.extend(self.jobs.keys());
        assert_eq!(self.story.grants(), [], "offering every node to every job finds what following the changes missed");
        grants.into_iter().for_each(|grant| self.start(grant));
    }

    fn start(&mut self, Allocation { id, node, ask, .. }: Allocation) {
        if is_master(id) {
            let tasks: Vec<_> = self.jobs[&id.attempt].keys().copied().collect();
            return tasks.into_iter().for_each(|task| self.ask_for(id.attempt, task));
        }
        let on_host = &self.story.scheduler.nodes[node].id.host;
        self.placed += 1;
        self.local += usize::from(self.jobs[&id.attempt][&ask.request_id].iter().any(|&n| host(n) == *on_host));
        self.ends.insert((self.story.now + Duration::from_millis(self.random.u64(500..3000)), id));
    }

    fn finish(&mut self, container: ContainerId) {
        let Some(allocation) = self.story.scheduler.release(container) else { return };
        let tasks = self.jobs.get_mut(&container.attempt).unwrap();
        tasks.remove(&allocation.ask.request_id).expect("a task ran twice");
        if tasks.is_empty() {
            self.jobs.remove(&container.attempt);
            self.story.end(container.attempt);
        }
    }

    fn restart_a_node_without_masters(&mut self) {
        let n = self.random.usize(..Self::NODES);
        let key = self.story.scheduler.nodes.find(&NodeId::new(host(n), 1)).unwrap();
        let lost = self.story.scheduler.nodes[key].containers.clone();
        if !lost.iter().copied().any(is_master) {
            for container in lost {
                let allocation = self.story.scheduler.release(container).unwrap();
                self.ask_for(container.attempt, allocation.ask.request_id);
            }
            self.story.scheduler.remove_node(key);
            self.story.add_node(n, Self::NODE_MB);
        }
    }

    fn check(&self) {
        let scheduler = &self.story.scheduler;
        let mut masters_mb = 0;
        for (_, node) in scheduler.nodes.iter() {
            let sizes = || node.containers.iter().map(|id| (*id, scheduler.allocation(*id).unwrap().size.memory_mb));
            assert_eq!(sizes().map(|(_, mb)| mb).sum::<u64>(), node.used.memory_mb);
            assert!(node.used.memory_mb <= node.capacity.memory_mb);
            masters_mb += sizes().filter(|(id, _)| is_master(*id)).map(|(_, mb)| mb).sum::<u64>();
        }
        for (_, queue) in scheduler.queues.iter() {
            let below = queue.children.iter().map(|child| scheduler.queues[*child].usage.held.memory_mb);
            let own = queue.attempts.iter().flat_map(|id| scheduler.allocations(*id)).map(|it| it.size.memory_mb);
            assert_eq!(below.chain(own).sum::<u64>(), queue.usage.held.memory_mb);
            assert!(queue.usage.held.fits_in(queue.maximum), "{} is past its maximum", queue.path);
            assert!(queue.rules.max_running.is_none_or(|limit| queue.usage.admitted <= limit));
        }
        assert!(masters_mb <= scheduler.nodes.totals().capacity.memory_mb / 2);
    }
}

#[test]
fn simulated_jobs_all_finish_near_their_data_without_overfilling_a_node() {
    for seed in 0..3 {
        let mut simulation = Simulation::new(seed);
        for step in 1.. {
            assert!(step < 5000, "seed {seed}: jobs starve");
            if step <= 25 {
                simulation.submit(step);
            } else if simulation.jobs.is_empty() {
                break;
            }
            if step % 25 == 0 {
                simulation.restart_a_node_without_masters();
            }
            simulation.step();
            simulation.check();
        }
        let Simulation { placed, local, story, .. } = simulation;
        assert!(local * 100 >= placed * 95, "seed {seed}: {local} of {placed} tasks were local");
        assert_eq!(story.scheduler.nodes.totals().used, Resource::default());
    }
}

mod churn;
mod placing;
mod sharing;

use tusk_config::Config;
use tusk_protocol::yarn::{ContainerRequest, Place};

use super::*;

const DELAY: Duration = Duration::from_secs(1);
const DEFAULT: Seat = Seat { user: "ann", queue: "root.default" };
const POLICY: Policy =
    Policy { min_container_mb: 128, max_container_mb: u64::MAX, host_delay: DELAY, rack_delay: DELAY };

/// A scheduler with a clock. Node `n` is the host `hN`, and each rack has two nodes.
struct Story {
    scheduler: Scheduler,
    now: Instant,
    requests: i64,
}

impl Story {
    fn new(nodes: usize, memory_mb: u64) -> Self {
        Self::with(Layout::load(&Config::new()).unwrap(), nodes, memory_mb)
    }

    fn with(layout: Layout, nodes: usize, memory_mb: u64) -> Self {
        let mut story = Self { scheduler: Scheduler::new(POLICY, layout), now: Instant::now(), requests: 0 };
        (0..nodes).for_each(|n| story.add_node(n, memory_mb));
        story
    }

    fn add_node(&mut self, n: usize, memory_mb: u64) {
        self.scheduler.add_node(NodeId::new(host(n), 1), rack(n), Resource::new(memory_mb, 2));
    }

    fn submit(&mut self, number: u32, master_mb: u64) -> AttemptId {
        self.submit_to(DEFAULT, number, master_mb)
    }

    fn submit_to(&mut self, seat: Seat, number: u32, master_mb: u64) -> AttemptId {
        let id = attempt(number);
        self.scheduler.add_attempt(id, 0, seat, &request(master_mb, &[]).asks(0));
        id
    }

    /// An attempt whose master takes no room.
    fn running(&mut self, number: u32) -> AttemptId {
        self.scheduler.resume_attempt(attempt(number), 0, DEFAULT);
        attempt(number)
    }

    fn ask(&mut self, id: AttemptId, containers: usize, memory_mb: u64, near: &[usize]) {
        for _ in 0..containers {
            self.requests += 1;
            self.scheduler.ask(id, &request(memory_mb, near).asks(self.requests));
        }
    }

    fn grants(&mut self) -> Vec<Allocation> {
        self.scheduler.schedule(self.now)
    }

    fn hosts_after(&mut self, wait: Duration) -> Vec<String> {
        self.now += wait;
        self.grants().iter().map(|grant| self.scheduler.nodes[grant.node].id.host.clone()).collect()
    }

    fn hosts(&mut self) -> Vec<String> {
        self.hosts_after(Duration::ZERO)
    }

    fn fill(&mut self, id: AttemptId, node: usize) -> ContainerId {
        self.ask(id, 1, 1024, &[node]);
        self.grants()[0].id
    }

    fn end(&mut self, id: AttemptId) {
        let held: Vec<_> = self.scheduler.allocations(id).map(|allocation| allocation.id).collect();
        held.into_iter().for_each(|container| _ = self.scheduler.release(container));
        self.scheduler.remove_attempt(id);
    }
}

fn host(node: usize) -> String {
    format!("h{node}")
}

fn rack(node: usize) -> String {
    format!("/r{}", node / 2)
}

fn attempt(number: u32) -> AttemptId {
    AttemptId { application: ApplicationId { cluster_timestamp: 1, number }, number: 1 }
}

fn request(memory_mb: u64, near: &[usize]) -> ContainerRequest {
    let (hosts, racks) = near.iter().map(|&node| (host(node), rack(node))).unzip();
    ContainerRequest { priority: 1, size: Resource::new(memory_mb, 1), hosts, racks }
}

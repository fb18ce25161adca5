//! Getting the schedule the workers that it wants, and telling it of those that die.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{interval, sleep};
use tusk_client::jobs::Site;
use tusk_client::yarn::{self, Master, RequestId};
use tusk_config::HostPort;
use tusk_protocol::yarn::{Container, ContainerId, ContainerStatus, NodeId, exit_status};

use super::chronicle::Chronicle;
use super::container::ThisContainer;
use super::launch::Launch;
use super::resident;
use crate::ids::WorkerId;
use crate::master::{Coordinator, Event};
use crate::{Error, Result};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// Keeps a resident worker that dies at once from being restarted in a tight loop.
const RESTART_PAUSE: Duration = Duration::from_millis(100);

pub struct Fleet<'a> {
    coordinator: &'a Coordinator,
    chronicle: &'a Chronicle,
    launch: &'a Launch,
    home: &'a ThisContainer,
    address: &'a HostPort,
    next_worker: u32,
    /// Open requests, each with the node that it names.
    requests: Vec<(RequestId, usize)>,
    containers: HashMap<ContainerId, WorkerId>,
    starts: JoinSet<(ContainerId, Result<yarn::Started, yarn::Error>)>,
    resident: JoinSet<(WorkerId, std::io::Result<String>)>,
}

impl<'a> Fleet<'a> {
    /// Starts the resident worker, which needs no word from the ResourceManager. Workers call `address`.
    pub fn new(
        coordinator: &'a Coordinator,
        chronicle: &'a Chronicle,
        launch: &'a Launch,
        home: &'a ThisContainer,
        address: &'a HostPort,
    ) -> Self {
        let (next_worker, requests, containers, starts, resident) = Default::default();
        let mut fleet =
            Self { coordinator, chronicle, launch, home, address, next_worker, requests, containers, starts, resident };
        fleet.start_resident();
        fleet
    }

    /// Runs until it is dropped, or until YARN disowns this master.
    pub async fn run(&mut self, master: &mut Master) -> Result<Infallible> {
        let mut progress = interval(PROGRESS_INTERVAL);
        loop {
            let mut requested: Vec<_> = self.requests.iter().map(|(_, node)| *node).collect();
            requested.sort_unstable();
            tokio::select! {
                biased;
                event = master.next_event() => match event? {
                    yarn::Event::Granted(request, container) => self.granted(master, request, container),
                    yarn::Event::Completed(ContainerStatus { id, exit_status, diagnostics }) => {
                        let cause = format!("{id} ended with status {exit_status}\n{}", diagnostics.trim());
                        self.ended(id, cause, ![exit_status::ABORTED, exit_status::PREEMPTED].contains(&exit_status));
                    }
                },
                wanted = self.coordinator.wanted_workers(&requested) => self.request(master, wanted),
                Some(Ok((container, started))) = self.starts.join_next() => {
                    if let Err(error) = started {
                        master.release(container);
                        self.ended(container, format!("{container} did not start: {error}"), true);
                    }
                }
                Some(Ok((worker, ended))) = self.resident.join_next() => {
                    let cause = ended.map_err(Error::cannot("run a worker"))?;
                    self.coordinator.handle(Event::WorkerLost { worker, cause, is_at_fault: true });
                    sleep(RESTART_PAUSE).await;
                    self.start_resident();
                }
                _ = progress.tick() => master.set_progress(self.coordinator.progress()),
            }
        }
    }

    /// Cancels and adds requests until the open ones name the `wanted` nodes.
    fn request(&mut self, master: &Master, mut wanted: Vec<usize>) {
        self.requests.retain(|(request, node)| {
            let kept = wanted.binary_search(node).map(|index| wanted.remove(index));
            kept.inspect_err(|_| master.cancel(*request)).is_ok()
        });
        for node in wanted {
            let request = self.launch.request(Some(&self.coordinator.plan.nodes[node]));
            self.requests.push((master.request(request), node));
        }
    }

    fn granted(&mut self, master: &Master, request: RequestId, container: Container) {
        if self.requests.extract_if(.., |(open, _)| *open == request).next().is_none() {
            return master.release(container.id);
        }
        let (NodeId { host, port }, http_address) = (container.node.clone(), container.http_address.clone());
        let rack = self.coordinator.plan.rack_of(&host);
        let worker =
            self.add_worker(Site { container: container.id.to_string(), host, port, http_address, rack }, false);
        self.containers.insert(container.id, worker);
        let context = self.launch.context(&self.launch.worker_arguments(self.address, worker), &self.home.secret);
        let node_managers = master.node_managers();
        self.starts.spawn(async move { (container.id, node_managers.start(&container, &context).await) });
    }

    fn ended(&mut self, container: ContainerId, cause: String, is_at_fault: bool) {
        if let Some(worker) = self.containers.remove(&container) {
            self.coordinator.handle(Event::WorkerLost { worker, cause, is_at_fault });
        }
    }

    fn start_resident(&mut self) {
        if self.coordinator.is_over() {
            return;
        }
        let worker = self.add_worker(self.chronicle.master_site(), true);
        let arguments = self.launch.worker_arguments(self.address, worker);
        let stderr = self.home.log_dir.join(format!("worker-{}.stderr", worker.0));
        self.resident.spawn(async move { (worker, resident::run(arguments, &stderr).await) });
    }

    fn add_worker(&mut self, site: Site, resident: bool) -> WorkerId {
        let worker = WorkerId(self.next_worker);
        self.next_worker += 1;
        let node = self.coordinator.plan.node_of(&site.host);
        self.chronicle.place(worker, site);
        self.coordinator.handle(Event::WorkerAdded { worker, node, resident });
        worker
    }
}

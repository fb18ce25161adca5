//! An application master's side of YARN.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc};
use tokio::task::JoinSet;
use tusk_config::{Config, HostPort};
use tusk_protocol::class::NO_SUCH_METHOD;
use tusk_protocol::proto::yarn::{
    AllocateResponseProto, FinalApplicationStatusProto, FinishApplicationMasterRequestProto, NmTokenProto,
    RegisterApplicationMasterRequestProto,
};
use tusk_protocol::rpc::Identity;
use tusk_protocol::token::Token;
use tusk_protocol::yarn::extension::WatchContainers;
use tusk_protocol::yarn::{
    BadMessage, Container, ContainerId, ContainerRequest, ContainerStatus, FinalStatus, MASTER_PROTOCOL, Resource,
    class, required,
};

use super::orders::{Orders, RequestId};
use super::{Error, NodeManagers, ResourceManager, keys};

/// A registered master. A background task sends its orders at once, keeps it alive, and registers it again if the
/// ResourceManager restarts.
pub struct Master {
    link: Arc<Link>,
    events: mpsc::UnboundedReceiver<Result<Event, Error>>,
    largest_container: Resource,
    task: JoinSet<()>,
}

#[derive(Debug)]
pub enum Event {
    Granted(RequestId, Container),
    /// A container has ended, other than by [`Master::release`]. After a restart, one may be reported twice.
    Completed(ContainerStatus),
}

struct Link {
    server: Mutex<ResourceManager>,
    registration: RegisterApplicationMasterRequestProto,
    poll_interval: Duration,
    orders: Mutex<Orders>,
    ordered: Notify,
    node_managers: NodeManagers,
}

impl Master {
    /// `token` is that of kind [`MASTER`](tusk_protocol::yarn::token_kind::MASTER) among the
    /// [`container_credentials`](super::container_credentials). Submitters find `address` in the application's report.
    pub async fn register(config: &Config, token: Token, address: Option<HostPort>) -> Result<Self, Error> {
        let server = ResourceManager::new(config, &keys::SCHEDULER_ADDRESS, MASTER_PROTOCOL, Identity::Token(token))?;
        let link = Arc::new(Link {
            server: Mutex::new(server),
            registration: RegisterApplicationMasterRequestProto {
                rpc_port: Some(address.as_ref().map_or(-1, |address| address.port.into())),
                host: Some(address.map(|address| address.host).unwrap_or_default()),
                ..RegisterApplicationMasterRequestProto::default()
            },
            poll_interval: config.get(&keys::POLL_INTERVAL)?.0,
            orders: Mutex::default(),
            ordered: Notify::new(),
            node_managers: NodeManagers::default(),
        });
        let largest_container = link.register().await?;
        let (sender, events) = mpsc::unbounded_channel();
        let mut task = JoinSet::new();
        let background = link.clone();
        task.spawn(async move {
            let Err(error) = background.run(|event| _ = sender.send(Ok(event))).await;
            let _ = sender.send(Err(error));
        });
        Ok(Self { link, events, largest_container, task })
    }

    /// A request for more is refused, which ends the master's link.
    pub fn largest_container(&self) -> Resource {
        self.largest_container
    }

    pub fn node_managers(&self) -> NodeManagers {
        self.link.node_managers.clone()
    }

    pub fn request(&self, request: ContainerRequest) -> RequestId {
        self.order(|orders| orders.request(request))
    }

    /// A grant that was received before this call is still delivered.
    pub fn cancel(&self, request: RequestId) {
        self.order(|orders| orders.cancel(request));
    }

    /// Gives a container back, and stops whatever runs in it.
    pub fn release(&self, container: ContainerId) {
        self.order(|orders| orders.release(container));
    }

    /// Takes no more containers on this host.
    pub fn avoid(&self, host: impl Into<String>) {
        self.order(|orders| orders.avoid(host.into()));
    }

    /// From 0 to 1.
    pub fn set_progress(&self, progress: f32) {
        self.order(|orders| orders.progress = progress);
    }

    /// Cancel-safe. After an error no more events come: this attempt was killed or replaced, or a request was refused.
    pub async fn next_event(&mut self) -> Result<Event, Error> {
        self.events.recv().await.unwrap_or(Err(Error::Disconnected))
    }

    /// Ends the application. Its other containers are stopped, and submitters see `status` and `diagnostics`.
    pub async fn finish(mut self, status: FinalStatus, diagnostics: &str) -> Result<(), Error> {
        self.task.shutdown().await;
        let request = FinishApplicationMasterRequestProto {
            final_application_status: Some(FinalApplicationStatusProto::from(status).into()),
            diagnostics: Some(diagnostics.into()),
            tracking_url: None,
        };
        loop {
            match self.link.server().call_patiently(&request).await {
                Ok(reply) if reply.is_unregistered() => return Ok(()),
                Ok(_) => tokio::time::sleep(self.link.poll_interval).await,
                Err(error) if error.is(class::MASTER_NOT_REGISTERED) => _ = self.link.register().await?,
                Err(error) => return Err(error),
            }
        }
    }

    fn order<T>(&self, change: impl FnOnce(&mut Orders) -> T) -> T {
        let outcome = change(&mut self.link.orders.lock());
        self.link.ordered.notify_one();
        outcome
    }
}

impl Link {
    fn server(&self) -> ResourceManager {
        self.server.lock().clone()
    }

    async fn register(&self) -> Result<Resource, Error> {
        let reply = self.server().call_patiently(&self.registration).await?;
        Ok(required(reply.maximum_capability, "largest container")?)
    }

    /// Calls `allocate` whenever either side has something to say.
    async fn run(self: Arc<Self>, deliver: impl Fn(Event)) -> Result<Infallible, Error> {
        let (mut response_id, mut lacks_watch) = (0, false);
        // Outlives orders, so that the server holds one call for this master and not one for each order.
        let mut news = JoinSet::new();
        loop {
            if !self.orders.lock().has_unsent() {
                if news.is_empty() {
                    news.spawn(self.clone().await_news(lacks_watch));
                }
                tokio::select! {
                    () = self.ordered.notified() => {}
                    Some(Ok(must_poll)) = news.join_next() => lacks_watch = must_poll,
                }
            }
            let request = self.orders.lock().take_unsent(response_id);
            response_id = match self.server().call_patiently(&request).await {
                Err(error) if error.is(class::MASTER_NOT_REGISTERED) => {
                    self.register().await?;
                    self.orders.lock().resend_all();
                    0
                }
                reply => self.receive(reply?, &deliver)?,
            };
        }
    }

    /// Returns when `allocate` may have news, or is due as a sign of life, with whether the server has to be polled.
    async fn await_news(self: Arc<Self>, lacks_watch: bool) -> bool {
        if lacks_watch {
            tokio::time::sleep(self.poll_interval).await;
            return true;
        }
        // `allocate` will meet any other error too, and deal with it.
        self.server().call(&WatchContainers {}).await.is_err_and(|error| error.is(NO_SUCH_METHOD))
    }

    fn receive(&self, reply: AllocateResponseProto, deliver: impl Fn(Event)) -> Result<i32, BadMessage> {
        let response_id = reply.response_id();
        if let Some(token) = reply.am_rm_token {
            self.server.lock().set_identity(Identity::Token(token.into()));
        }
        for NmTokenProto { node_id, token } in reply.nm_tokens {
            let token = token.ok_or(BadMessage::Missing("node's token"))?;
            self.node_managers.add_token(required(node_id, "node id")?, token.into());
        }
        let mut orders = self.orders.lock();
        for container in reply.allocated_containers {
            let container = container.try_into()?;
            if let Some(request) = orders.granted(&container) {
                deliver(Event::Granted(request, container));
            }
        }
        for status in reply.completed_container_statuses {
            let status = ContainerStatus::try_from(status)?;
            if orders.completed(status.id) {
                deliver(Event::Completed(status));
            }
        }
        Ok(response_id)
    }
}

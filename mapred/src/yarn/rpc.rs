//! The calls that workers and the submitter make to the master.
//!
//! Both ends are the same binary, so a call is JSON inside Hadoop's RPC. Only bearers of the job's secret get in.
//! The calls of `tusk job`, which is another binary, are those of [`tusk_client::jobs::master`].

use std::convert::Infallible;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tusk_client::jobs::master::{self, GetRecord, Kill, PROTOCOL, RecordReply};
use tusk_config::HostPort;
use tusk_protocol::rpc::{Auth, Call, Caller, Client, Router, RpcError};
use tusk_protocol::shuffle::Key;
use tusk_protocol::{RemoteError, class};

use super::chronicle::Chronicle;
use crate::ids::WorkerId;
use crate::master::{Coordinator, Event, News, Shown};
use crate::plan::JobSpec;
use crate::task::{Reply, Report};
use crate::{Error, Result};

#[derive(Serialize, Deserialize)]
enum Request {
    Job,
    Report(WorkerId, Report),
    News(Shown),
    Goodbye,
}

#[derive(Clone, prost::Message)]
struct Envelope {
    #[prost(bytes = "vec", tag = "1")]
    json: Vec<u8>,
}

impl Call for Envelope {
    const METHOD: &'static str = "call";
    type Reply = Self;
}

impl Envelope {
    fn of(message: &impl Serialize) -> Self {
        Self { json: serde_json::to_vec(message).expect("messages are plain data") }
    }

    fn open<T: DeserializeOwned>(&self) -> Result<T, RemoteError> {
        serde_json::from_slice(&self.json).map_err(|error| RemoteError::new(class::RPC_SERVER, error))
    }
}

pub struct MasterClient(Client);

impl MasterClient {
    pub fn new(address: HostPort, secret: &Key) -> Self {
        Self(master::connect(address, &secret.0))
    }

    pub async fn job(&self) -> Result<JobSpec> {
        self.call(Request::Job).await
    }

    pub async fn report(&self, worker: WorkerId, report: Report) -> Result<Reply> {
        self.call(Request::Report(worker, report)).await
    }

    pub async fn news(&self, shown: Shown) -> Result<News> {
        self.call(Request::News(shown)).await
    }

    /// Tells the master that the submitter has the verdict, so that it need not stay.
    pub async fn goodbye(&self) -> Result<()> {
        self.call(Request::Goodbye).await
    }

    async fn call<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        Ok(self.0.call(&Envelope::of(&request)).await?.open().map_err(RpcError::Remote)?)
    }
}

pub struct MasterServer {
    pub coordinator: Coordinator,
    pub chronicle: Chronicle,
    pub goodbye: Notify,
}

impl MasterServer {
    pub async fn serve(self: Arc<Self>, listener: TcpListener, secret: &Key) -> Result<Infallible> {
        let password = master::token(&secret.0).password;
        let auth = Auth::token(move |_| Some(password.to_vec()));
        let router = Router::new(self).protocol(PROTOCOL, auth);
        let service = router.route(Self::answer).route(Self::record).route(Self::kill).build();
        loop {
            let (stream, peer) = listener.accept().await.map_err(Error::cannot("accept a connection"))?;
            let service = service.clone();
            tokio::spawn(async move {
                if stream.set_nodelay(true).is_ok() {
                    service.serve(stream, peer).await;
                }
            });
        }
    }

    async fn record(self: Arc<Self>, _: Caller, _: GetRecord) -> Result<RecordReply, RemoteError> {
        let record = self.chronicle.record(&self.coordinator).map_err(|it| RemoteError::new(class::RPC_SERVER, it))?;
        Ok(RecordReply { json: Envelope::of(&record).json })
    }

    async fn kill(self: Arc<Self>, _: Caller, _: Kill) -> Result<(), RemoteError> {
        self.coordinator.handle(Event::Killed);
        Ok(())
    }

    async fn answer(self: Arc<Self>, _: Caller, request: Envelope) -> Result<Envelope, RemoteError> {
        Ok(match request.open()? {
            Request::Job => Envelope::of(&self.coordinator.plan.job),
            Request::Report(worker, report) => Envelope::of(&self.coordinator.exchange(worker, report).await),
            Request::News(shown) => Envelope::of(&self.coordinator.news(shown).await),
            Request::Goodbye => {
                self.goodbye.notify_one();
                Envelope::of(&())
            }
        })
    }
}

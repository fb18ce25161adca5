//! WebHDFS. Each operation is put as the RPC call that it stands for, so the two ways in cannot differ.
//!
//! What `GET` reaches is in `queries` and `redirect`, and changes nothing.

mod changes;
mod json;
mod queries;
mod redirect;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::response::Response;
use axum::routing::any;
use axum::{Extension, Router};
use tusk_client::hdfs::xattr_named;
use tusk_daemon::Peer;
use tusk_daemon::webhdfs::{self, Call, Result};
use tusk_protocol::proto::hdfs::XAttrProto;
use tusk_protocol::rpc::{self, Caller, Service};
use tusk_protocol::{RemoteError, class};

use crate::refusal::Refusal;
use crate::service::Core;

/// Each feature that tusk lacks, after a word that the names of its operations have.
const ABSENT: [(&str, &str); 7] = [
    ("SNAPSHOT", "snapshots"),
    ("ECPOLICY", "erasure coding"),
    ("SYMLINK", "symbolic links"),
    ("LINKTARGET", "symbolic links"),
    ("DELEGATIONTOKEN", "delegation tokens"),
    ("SATISFYSTORAGEPOLICY", "the storage policy satisfier"),
    ("QUOTABYSTORAGETYPE", "quotas by storage type"),
];

pub fn routes(core: Arc<Core>, service: Service) -> Router {
    webhdfs::routes(any(handle)).with_state((core, service))
}

async fn handle(
    State((core, service)): State<(Arc<Core>, Service)>,
    Extension(Peer(peer)): Extension<Peer>,
    request: Request,
) -> Response {
    webhdfs::serve(request, async move |call, _| Exchange::new(core, service, call, peer).answer().await).await
}

/// One request, and all that it takes to answer it.
struct Exchange {
    core: Arc<Core>,
    service: Service,
    caller: Caller,
    call: Call,
}

impl Exchange {
    fn new(core: Arc<Core>, service: Service, call: Call, peer: SocketAddr) -> Self {
        let caller = match call.text("doas").filter(|&other| other != call.user()) {
            Some(other) => Caller::new(other, Some(call.user().into()), peer),
            None => Caller::new(call.user(), None, peer),
        };
        Self { core, service, caller, call }
    }

    async fn answer(self) -> Result<Response> {
        self.core.admit(&self.caller).await?;
        self.core.user(&self.caller).await?;
        match (self.call.head.method.as_str(), self.call.op.as_str()) {
            ("GET", "OPEN" | "GETFILECHECKSUM") | ("PUT", "CREATE") | ("POST", "APPEND") => self.redirect().await,
            ("GET", "LISTSTATUS") => self.list_all().await,
            ("GET", "CHECKACCESS") => self.check_access().await,
            ("GET", _) => self.query().await.map(webhdfs::json),
            _ => self.change().await,
        }
    }

    async fn rpc<C: rpc::Call>(&self, request: C) -> Result<C::Reply> {
        self.service.call(self.caller.clone(), &request).await
    }

    fn src(&self) -> String {
        self.call.path.to_string()
    }

    fn unknown(&self) -> RemoteError {
        let absent = ABSENT.iter().find(|(word, _)| self.call.op.contains(word));
        absent.map_or_else(|| self.call.unknown(), |(_, feature)| Refusal::Unsupported(feature).into())
    }

    fn not_found(&self) -> RemoteError {
        Refusal::FileNotFound(self.call.path.clone()).into()
    }
}

fn xattr(name: &str) -> Result<XAttrProto> {
    xattr_named(name).map_err(|error| RemoteError::new(class::ILLEGAL_ARGUMENT, error))
}

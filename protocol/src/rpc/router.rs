//! Which function answers which call, and who may make it.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use prost::Message;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::{Call, Service};
use crate::{Latency, RemoteError, class};

/// Builds a [`Service`] out of async functions that share a state.
///
/// ```
/// # use std::sync::Arc;
/// # use tusk_protocol::proto::hdfs::{MsyncRequestProto, MsyncResponseProto};
/// # use tusk_protocol::rpc::{Auth, Caller, Router};
/// # use tusk_protocol::{RemoteError, protocols};
/// async fn msync(_: Arc<()>, _: Caller, _: MsyncRequestProto) -> Result<MsyncResponseProto, RemoteError> {
///     Ok(MsyncResponseProto {})
/// }
///
/// let service = Router::new(Arc::new(())).protocol(protocols::CLIENT_NAMENODE, Auth::Simple).route(msync).build();
/// ```
pub struct Router<S> {
    state: Arc<S>,
    protocols: Vec<Protocol>,
    guard: Option<Guard<S>>,
}

/// Lets a call through at once, or gives the wait that decides.
pub type Guard<S> = fn(&Arc<S>, &Caller) -> Option<BoxFuture<'static, Result<(), RemoteError>>>;

/// Who may call a protocol.
#[derive(Clone)]
pub enum Auth {
    /// Whoever may connect, under the name that they give.
    Simple,
    /// The bearer of a token. Make this with [`Auth::token`].
    Token(Arc<PasswordLookup>),
}

type PasswordLookup = dyn Fn(&[u8]) -> Option<Vec<u8>> + Send + Sync;
type Handler = dyn Fn(Caller, Bytes) -> BoxFuture<'static, Result<Vec<u8>, RemoteError>> + Send + Sync;

impl Auth {
    /// `password_of` gives the password that belongs to an identifier, or `None` if the token is no good.
    pub fn token(password_of: impl Fn(&[u8]) -> Option<Vec<u8>> + Send + Sync + 'static) -> Self {
        Self::Token(Arc::new(password_of))
    }
}

pub(super) struct Protocol {
    pub name: &'static str,
    pub auth: Auth,
    pub methods: HashMap<&'static str, Method>,
    /// For the large requests of the connections that were opened for it.
    pub turns: Arc<Mutex<()>>,
}

pub(super) struct Method {
    pub handler: Box<Handler>,
    pub calls: Arc<Calls>,
}

/// What a method has answered so far.
#[derive(Default)]
pub struct Calls {
    pub latency: Latency,
    pub errors: AtomicU64,
}

impl<S: Send + Sync + 'static> Router<S> {
    pub fn new(state: Arc<S>) -> Self {
        Self { state, protocols: Vec::new(), guard: None }
    }

    /// The routes that follow belong to this protocol.
    pub fn protocol(mut self, name: &'static str, auth: Auth) -> Self {
        self.protocols.push(Protocol { name, auth, methods: HashMap::new(), turns: Arc::default() });
        Self { guard: None, ..self }
    }

    /// The rest of this protocol's routes are reached only through `guard`.
    pub fn guard(self, guard: Guard<S>) -> Self {
        Self { guard: Some(guard), ..self }
    }

    /// A handler runs to its end even if the caller hangs up. It shares a task with its connection's other calls, so
    /// it must not block.
    pub fn route<C, E, F>(self, handler: impl Fn(Arc<S>, Caller, C) -> F + Send + Sync + 'static) -> Self
    where
        C: Call,
        E: Into<RemoteError>,
        F: Future<Output = Result<C::Reply, E>> + Send + 'static,
    {
        let calls = Arc::new(Calls::default());
        let route = Arc::new((handler, self.state.clone(), self.guard, calls.clone()));
        let handler: Box<Handler> = Box::new(move |caller, body| {
            let route = route.clone();
            Box::pin(async move {
                let ((handler, state, guard, calls), start) = (&*route, Instant::now());
                let answer = async {
                    if let Some(admission) = guard.and_then(|guard| guard(state, &caller)) {
                        admission.await?;
                    }
                    let reply = handler(state.clone(), caller, decode::<C>(body)?).await.map_err(Into::into)?;
                    Ok(reply.encode_length_delimited_to_vec())
                };
                let outcome = answer.await;
                calls.latency.record_since(start);
                outcome.inspect_err(|_| _ = calls.errors.fetch_add(1, Relaxed))
            })
        });
        self.add(C::METHOD, Method { handler, calls })
    }

    /// Answers every call of `method` with `error`, without reading the request.
    pub fn refuse(self, method: &'static str, error: RemoteError) -> Self {
        let handler: Box<Handler> = Box::new(move |_, _| Box::pin(std::future::ready(Err(error.clone()))));
        self.add(method, Method { handler, calls: Arc::default() })
    }

    pub fn build(self) -> Service {
        Service { protocols: self.protocols.into() }
    }

    fn add(mut self, name: &'static str, method: Method) -> Self {
        let protocol = self.protocols.last_mut().expect("a protocol is named before its routes");
        assert!(protocol.methods.insert(name, method).is_none(), "{name} has two routes");
        self
    }
}

impl<S: Send + Sync + 'static> From<Router<S>> for Service {
    fn from(router: Router<S>) -> Self {
        router.build()
    }
}

fn decode<C: Call>(body: Bytes) -> Result<C, RemoteError> {
    let len = prost::decode_length_delimiter(&body[..]).unwrap_or_default();
    let problem = match C::decode_length_delimited(body) {
        // prost fills in a missing required field with zero, which then makes the message longer than what came.
        Ok(request) if request.encoded_len() > len => "a required field is missing".to_owned(),
        Ok(request) => return Ok(request),
        Err(error) => error.to_string(),
    };
    Err(RemoteError::new(class::RPC_SERVER, format!("The request of {} is malformed: {problem}", C::METHOD)))
}

/// What a connection established before its first call.
pub(super) struct Session {
    pub user: Arc<str>,
    pub real_user: Option<String>,
    pub peer: SocketAddr,
    pub token_identifier: Option<Vec<u8>>,
    /// The protocols that it may call.
    pub protocols: Vec<&'static str>,
    pub turns: Arc<Mutex<()>>,
    pub hung_up: CancellationToken,
}

/// Who made a call.
#[derive(Clone)]
pub struct Caller {
    pub(super) session: Arc<Session>,
    /// With `call_id`, tells a retry from a new call. Absent if the client sent none.
    pub client_id: Option<[u8; 16]>,
    pub call_id: i32,
}

impl Caller {
    /// A caller that did not come through RPC, such as an HTTP request's.
    pub fn new(user: &str, real_user: Option<String>, peer: SocketAddr) -> Self {
        let (token_identifier, protocols, turns, hung_up) = Default::default();
        let session = Session { user: user.into(), real_user, peer, token_identifier, protocols, turns, hung_up };
        Self { session: Arc::new(session), client_id: None, call_id: 0 }
    }

    /// The name that the caller gave. Empty for the bearer of a token.
    pub fn user(&self) -> &Arc<str> {
        &self.session.user
    }

    /// The user who acts on behalf of [`Self::user`], if another does.
    pub fn real_user(&self) -> Option<&str> {
        self.session.real_user.as_deref()
    }

    pub fn peer(&self) -> SocketAddr {
        self.session.peer
    }

    /// The identifier of the token whose password the caller proved to know.
    pub fn token_identifier(&self) -> Option<&[u8]> {
        self.session.token_identifier.as_deref()
    }

    /// Completes when the connection ends. A handler that holds its call waits on this too.
    pub async fn hung_up(&self) {
        self.session.hung_up.cancelled().await;
    }
}

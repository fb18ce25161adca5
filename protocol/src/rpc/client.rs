//! Makes calls, many at a time, over one connection.

use std::collections::HashMap;
use std::io;
use std::marker::PhantomData;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;

use bytes::Bytes;
use prost::Message;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::sync::{Mutex, mpsc, oneshot};
use tusk_config::HostPort;

use super::Call;
use super::frame::{self, MAX_REPLY_BYTES, Reply};
use super::handshake::{Failure, Wire};
use crate::proto::common::{RequestHeaderProto, RpcRequestHeaderProto};
use crate::token::Token;
use crate::{RemoteError, net, random_bytes};

/// Java's too. Servers hold a call for much less.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Debug)]
pub enum Identity {
    User(String),
    /// `real_user` acts as `user`, if the server allows that.
    Proxy {
        user: String,
        real_user: String,
    },
    Token(Token),
}

#[derive(Debug, thiserror::Error)]
pub enum RpcError {
    /// Nothing was sent.
    #[error("cannot reach {address}: {source}")]
    Connect { address: HostPort, source: io::Error },
    /// The call may or may not have been carried out.
    #[error("the call to {address} failed: {source}")]
    Broken { address: HostPort, source: io::Error },
    #[error(transparent)]
    Remote(#[from] RemoteError),
}

impl RpcError {
    /// Whether the server answered with an error of this Java class.
    pub fn is(&self, class: &str) -> bool {
        matches!(self, Self::Remote(error) if error.is(class))
    }
}

/// Connects on first use, and again after a break. Clones share the connection. It never repeats a call by itself.
#[derive(Clone)]
pub struct Client {
    address: HostPort,
    protocol: &'static str,
    identity: Identity,
    source: Option<IpAddr>,
    timeout: Duration,
    client_id: Bytes,
    next_call_id: Arc<AtomicI32>,
    connection: Arc<Mutex<Option<Connection>>>,
}

/// A call with its id. A server that has carried it out answers a repeat from its retry cache.
pub struct Prepared<C> {
    call_id: i32,
    sends: i32,
    body: Bytes,
    call: PhantomData<fn(C)>,
}

/// It is sent `None` to hang up.
type Connection = mpsc::UnboundedSender<Option<Outgoing>>;

struct Outgoing {
    header: RpcRequestHeaderProto,
    body: Bytes,
    reply: oneshot::Sender<Result<Bytes, Failure>>,
}

impl Client {
    pub fn new(address: HostPort, protocol: &'static str, identity: Identity) -> Self {
        let client_id = random_bytes::<16>().to_vec().into();
        let (source, next_call_id, connection) = Default::default();
        Self { address, protocol, identity, source, timeout: DEFAULT_TIMEOUT, client_id, next_call_id, connection }
    }

    /// The same client at another server, which can be sent a call that this one prepared.
    pub fn sibling(&self, address: HostPort) -> Self {
        Self { address, connection: Arc::default(), ..self.clone() }
    }

    /// Sets the local address to connect from.
    pub fn with_source(self, source: Option<IpAddr>) -> Self {
        Self { source, ..self }
    }

    /// Sets how long a call may take.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    pub fn address(&self) -> &HostPort {
        &self.address
    }

    pub async fn call<C: Call>(&self, request: &C) -> Result<C::Reply, RpcError> {
        self.send(&mut self.prepare(request)).await
    }

    pub fn prepare<C: Call>(&self, request: &C) -> Prepared<C> {
        let method = RequestHeaderProto {
            method_name: C::METHOD.to_owned(),
            declaring_class_protocol_name: self.protocol.to_owned(),
            client_protocol_version: 1,
        };
        let mut body = method.encode_length_delimited_to_vec();
        request.encode_length_delimited(&mut body).expect("a Vec grows as needed");
        let call_id = self.next_call_id.fetch_add(1, Ordering::Relaxed) & i32::MAX;
        Prepared { call_id, sends: 0, body: body.into(), call: PhantomData }
    }

    pub async fn send<C: Call>(&self, call: &mut Prepared<C>) -> Result<C::Reply, RpcError> {
        let header = frame::request_header(&self.client_id, call.call_id, call.sends);
        call.sends += 1;
        let mut reply = self.exchange(header, call.body.clone()).await?;
        frame::next_message(&mut reply).map_err(|error| self.broken(error.into()))
    }

    /// Fails the calls in flight. One that is repeated elsewhere must not reach this server long afterwards.
    pub fn hang_up(&self) {
        // Whoever has the lock is making a new connection, or just passing.
        if let Some(connection) = self.connection.try_lock().ok().and_then(|mut current| current.take()) {
            let _ = connection.send(None);
        }
    }

    async fn exchange(&self, header: RpcRequestHeaderProto, body: Bytes) -> Result<Bytes, RpcError> {
        let (reply, answer) = oneshot::channel();
        let connection = self.connection().await?;
        // If the connection has just ended, this drops `reply`, and the wait below fails.
        let _ = connection.send(Some(Outgoing { header, body, reply }));
        let closed = |_| io::Error::new(io::ErrorKind::ConnectionAborted, "the connection was closed");
        match net::within(self.timeout, async { answer.await.map_err(closed) }).await {
            Ok(outcome) => outcome.map_err(|failure| self.broken(failure)),
            Err(error) => {
                // A silent peer may be gone for good, so the next call gets a new connection.
                self.connection.lock().await.take_if(|current| current.same_channel(&connection));
                Err(self.broken(error.into()))
            }
        }
    }

    async fn connection(&self) -> Result<Connection, RpcError> {
        let mut current = self.connection.lock().await;
        if let Some(connection) = current.as_ref().filter(|connection| !connection.is_closed()) {
            return Ok(connection.clone());
        }
        let unreachable = |source| RpcError::Connect { address: self.address.clone(), source };
        let mut wire = Wire::new(net::connect(&self.address, self.source).await.map_err(unreachable)?);
        let opening = async { Ok(wire.open(self.protocol, &self.identity, &self.client_id).await) };
        match net::within(self.timeout, opening).await.map_err(unreachable)? {
            Ok(()) => {}
            Err(Failure::Io(error)) => return Err(unreachable(error)),
            Err(Failure::Remote(error)) => return Err(error.into()),
        }
        let (sender, calls) = mpsc::unbounded_channel();
        tokio::spawn(carry(wire, calls));
        Ok(current.insert(sender).clone())
    }

    fn broken(&self, failure: Failure) -> RpcError {
        match failure {
            Failure::Io(source) => RpcError::Broken { address: self.address.clone(), source },
            Failure::Remote(error) => error.into(),
        }
    }
}

/// Runs one connection until it breaks or its last client is dropped.
async fn carry(mut wire: Wire<TcpStream>, mut calls: mpsc::UnboundedReceiver<Option<Outgoing>>) {
    let (mut reader, mut writer) = wire.stream.split();
    let mut waiting = HashMap::new();
    // A refusal can come before the first call is queued, and that call must hear it.
    let mut has_called = false;
    let failure = loop {
        tokio::select! {
            biased;
            call = calls.recv() => {
                let Some(call) = call else { return };
                let Some(Outgoing { header, body, reply }) = call else {
                    // After an ordinary close, the system would go on trying to deliver what was sent.
                    let reset = reader.as_ref().set_zero_linger();
                    break Failure::Io(reset.err().unwrap_or(io::ErrorKind::ConnectionAborted.into()));
                };
                frame::put(&mut wire.output, &header, &body);
                waiting.insert(header.call_id, reply);
                has_called = true;
            }
            frame = frame::read(&mut reader, &mut wire.input, MAX_REPLY_BYTES), if has_called => {
                match frame.and_then(Reply::parse) {
                    Err(error) => break Failure::Io(error),
                    Ok(Reply { is_fatal: true, outcome: Err(error), .. }) => break Failure::Remote(error),
                    Ok(Reply { call_id, outcome, .. }) => {
                        // The caller may have stopped waiting.
                        let _ = waiting.remove(&call_id).map(|reply| reply.send(outcome.map_err(Failure::Remote)));
                    }
                }
            }
            written = writer.write_buf(&mut wire.output), if has_called && !wire.output.is_empty() => {
                if let Err(error) = written {
                    break Failure::Io(error);
                }
            }
        }
    };
    calls.close();
    for reply in waiting.into_values() {
        let _ = reply.send(Err(match &failure {
            Failure::Io(error) => Failure::Io(io::Error::new(error.kind(), error.to_string())),
            Failure::Remote(error) => Failure::Remote(error.clone()),
        }));
    }
}

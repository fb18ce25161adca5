//! Serves the calls of one connection.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use prost::Message;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::time::timeout;

use super::Call;
use super::frame::{self, PING_CALL};
use super::handshake::{Failure, Wire};
use super::router::{Caller, Calls, Method, Protocol, Session};
use crate::proto::common::{RequestHeaderProto, RpcRequestHeaderProto};
use crate::{RemoteError, class};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(30);
/// Past either of these a connection is not read, so a client that takes no replies only holds itself up.
const MAX_CALLS_IN_FLIGHT: usize = 1024;
const MAX_UNSENT_BYTES: usize = 1 << 20;

type Answer = BoxFuture<'static, Result<Vec<u8>, RemoteError>>;

/// The protocols of one port, as a [`Router`](super::Router) built them.
#[derive(Clone)]
pub struct Service {
    pub(super) protocols: Arc<[Protocol]>,
}

/// What to send, before closing, to a peer that may not connect.
pub fn refusal(message: &str) -> Vec<u8> {
    let mut out = BytesMut::new();
    frame::put_fatal(&mut out, RemoteError::new(class::ACCESS_CONTROL, message));
    out.into()
}

impl Service {
    /// Returns when the connection has ended and so has each of its calls.
    pub async fn serve(&self, stream: impl AsyncRead + AsyncWrite + Unpin, peer: SocketAddr) {
        let mut wire = Wire::new(stream);
        let failure = match timeout(HANDSHAKE_TIMEOUT, wire.accept(&self.protocols, peer)).await {
            Ok(Ok(session)) => self.serve_calls(&mut wire, Arc::new(session)).await.into(),
            Ok(Err(failure)) => failure,
            Err(_) => return,
        };
        let error = match failure {
            Failure::Remote(error) => error,
            Failure::Io(error) if error.kind() == io::ErrorKind::InvalidData => {
                RemoteError::new(class::RPC_SERVER, error)
            }
            Failure::Io(_) => return,
        };
        tracing::debug!(%peer, %error, "closing an RPC connection");
        frame::put_fatal(&mut wire.output, error);
        // The peer may be gone, and there is nobody else to tell.
        let _ = timeout(HANDSHAKE_TIMEOUT, wire.stream.write_all_buf(&mut wire.output)).await;
    }

    /// Each method, after its protocol's name and its own.
    pub fn calls(&self) -> impl Iterator<Item = (&'static str, &'static str, &Calls)> {
        let protocols = self.protocols.iter();
        protocols.flat_map(|it| it.methods.iter().map(|(name, method)| (it.name, *name, &*method.calls)))
    }

    /// Makes a call from within the process, for a caller that came in some other way.
    pub async fn call<C: Call>(&self, caller: Caller, request: &C) -> Result<C::Reply, RemoteError> {
        let handler = self.protocols.iter().find_map(|protocol| protocol.methods.get(C::METHOD));
        let Method { handler, .. } = handler.ok_or_else(|| RemoteError::new(class::NO_SUCH_METHOD, C::METHOD))?;
        let reply = handler(caller, request.encode_length_delimited_to_vec().into()).await?;
        C::Reply::decode_length_delimited(Bytes::from(reply))
            .map_err(|error| RemoteError::new(class::RPC_SERVER, error))
    }

    async fn serve_calls(
        &self,
        Wire { stream, input, output }: &mut Wire<impl AsyncRead + AsyncWrite + Unpin>,
        session: Arc<Session>,
    ) -> io::Error {
        let (mut reader, mut writer) = tokio::io::split(stream);
        let mut calls = FuturesUnordered::new();
        let error = loop {
            let has_room = calls.len() < MAX_CALLS_IN_FLIGHT && output.len() < MAX_UNSENT_BYTES;
            // In this order, every call that can be answered at once is, before one write sends all the replies.
            let step = tokio::select! {
                biased;
                Some((header, outcome)) = calls.next() => {
                    frame::put_reply(output, header, outcome);
                    Ok(())
                }
                frame = frame::read_request(&mut reader, input, &session.turns), if has_room => {
                    frame.and_then(|frame| self.start(frame, &session)).map(|call| {
                        calls.extend(call.map(|(header, answer)| async move { (header, answer.await) }));
                    })
                }
                written = writer.write_buf(output), if !output.is_empty() => written.map(drop),
            };
            if let Err(error) = step {
                break error;
            }
        };
        session.hung_up.cancel();
        while calls.next().await.is_some() {}
        error
    }

    fn start(&self, mut frame: Bytes, session: &Arc<Session>) -> io::Result<Option<(RpcRequestHeaderProto, Answer)>> {
        let header: RpcRequestHeaderProto = frame::next_message(&mut frame)?;
        if header.call_id == PING_CALL {
            return Ok(None);
        }
        let method = frame::next_message(&mut frame)?;
        let client_id = header.client_id[..].try_into().ok();
        let caller = Caller { session: session.clone(), client_id, call_id: header.call_id };
        let answer = self.dispatch(method, caller, frame).unwrap_or_else(|error| Box::pin(async { Err(error) }));
        Ok(Some((header, answer)))
    }

    fn dispatch(&self, method: RequestHeaderProto, caller: Caller, body: Bytes) -> Result<Answer, RemoteError> {
        let RequestHeaderProto { method_name, declaring_class_protocol_name: name, client_protocol_version } = method;
        let protocol = self.protocols.iter().find(|protocol| protocol.name == name);
        let protocol =
            protocol.ok_or_else(|| RemoteError::new(class::NO_SUCH_PROTOCOL, format!("Unknown protocol: {name}")))?;
        if client_protocol_version != 1 {
            let message = format!("Protocol {name} version mismatch. (client = {client_protocol_version}, server = 1)");
            return Err(RemoteError::new(class::VERSION_MISMATCH, message));
        }
        if !caller.session.protocols.contains(&protocol.name) {
            let message = format!("This connection's authentication does not allow calls of {name}");
            return Err(RemoteError::new(class::ACCESS_CONTROL, message));
        }
        let Method { handler, .. } = protocol.methods.get(method_name.as_str()).ok_or_else(|| {
            RemoteError::new(class::NO_SUCH_METHOD, format!("Unknown method {method_name} called on {name} protocol."))
        })?;
        Ok(handler(caller, body))
    }
}

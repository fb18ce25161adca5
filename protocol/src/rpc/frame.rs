use std::io;

use bytes::{Buf, BufMut, Bytes, BytesMut};
use prost::Message;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::Mutex;
use tokio::task::yield_now;

use crate::net::malformed;
use crate::proto::common::rpc_response_header_proto::{RpcErrorCodeProto, RpcStatusProto};
use crate::proto::common::{RpcKindProto, RpcRequestHeaderProto, RpcResponseHeaderProto};
use crate::{RemoteError, class};

pub const MAX_REQUEST_BYTES: usize = 16 << 20;
pub const MAX_REPLY_BYTES: usize = 128 << 20;
/// The limit until the caller has said who it is.
pub const MAX_HANDSHAKE_BYTES: usize = 64 << 10;
const LARGE_FRAME_BYTES: usize = 16 << 10;

pub const MAGIC: &[u8; 4] = b"hrpc";
pub const VERSION: u8 = 9;
pub const AUTH_NONE: u8 = 0;
pub const AUTH_SASL: u8 = 0xdf;

pub const NO_CALL: i32 = -1;
pub const CONTEXT_CALL: i32 = -3;
pub const PING_CALL: i32 = -4;
pub const SASL_CALL: i32 = -33;

/// Takes one frame off `input`, if all of it is there.
pub fn take(input: &mut BytesMut, limit: usize) -> io::Result<Option<Bytes>> {
    let Some(len) = claimed_len(input) else { return Ok(None) };
    if len > limit {
        return Err(malformed(format!("an RPC frame of {len} bytes is over the limit of {limit}")));
    }
    Ok((input.len() >= 4 + len).then(|| {
        input.advance(4);
        let frame = input.split_to(len).freeze();
        if len > LARGE_FRAME_BYTES && input.is_empty() {
            // Or each of thousands of connections would keep room for the largest frame that it ever had.
            *input = BytesMut::new();
        }
        frame
    }))
}

fn claimed_len(input: &[u8]) -> Option<usize> {
    input.first_chunk().map(|&len| u32::from_be_bytes(len) as usize)
}

/// Reads whatever has arrived. The buffer grows with the bytes that come, not with the length that a frame claims.
pub async fn fill(source: &mut (impl AsyncRead + Unpin), input: &mut BytesMut) -> io::Result<()> {
    if input.capacity() - input.len() < 1024 {
        input.reserve(input.len().max(8192));
    }
    match source.read_buf(input).await? {
        0 => Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the connection was closed")),
        _ => Ok(()),
    }
}

pub async fn read(source: &mut (impl AsyncRead + Unpin), input: &mut BytesMut, limit: usize) -> io::Result<Bytes> {
    loop {
        match take(input, limit)? {
            Some(frame) => return Ok(frame),
            None => fill(source, input).await?,
        }
    }
}

/// A large request waits for its turn before it is read and decoded, so that a small one never queues behind a thousand.
/// The turn is over before any wait for bytes, so a slow sender holds up no other.
pub async fn read_request(
    source: &mut (impl AsyncRead + Unpin),
    input: &mut BytesMut,
    turns: &Mutex<()>,
) -> io::Result<Bytes> {
    while claimed_len(input).is_none() {
        fill(source, input).await?;
    }
    if claimed_len(input) > Some(LARGE_FRAME_BYTES) {
        let _turn = turns.lock().await;
        yield_now().await;
    }
    read(source, input, MAX_REQUEST_BYTES).await
}

pub fn next_message<M: Message + Default>(frame: &mut Bytes) -> io::Result<M> {
    Ok(M::decode_length_delimited(frame)?)
}

/// Appends a frame. `body` is delimited already.
pub fn put(out: &mut BytesMut, header: &impl Message, body: &[u8]) {
    let header_len = header.encoded_len();
    out.put_u32((prost::length_delimiter_len(header_len) + header_len + body.len()) as u32);
    header.encode_length_delimited(out).expect("a BytesMut grows as needed");
    out.put_slice(body);
}

pub fn request_header(client_id: &Bytes, call_id: i32, retry_count: i32) -> RpcRequestHeaderProto {
    RpcRequestHeaderProto {
        rpc_kind: Some(RpcKindProto::RpcProtocolBuffer.into()),
        rpc_op: Some(0),
        call_id,
        client_id: client_id.clone(),
        retry_count: Some(retry_count),
    }
}

pub fn put_reply(out: &mut BytesMut, request: RpcRequestHeaderProto, outcome: Result<Vec<u8>, RemoteError>) {
    let header = RpcResponseHeaderProto {
        call_id: request.call_id as u32,
        status: RpcStatusProto::Success.into(),
        server_ipc_version_num: Some(VERSION.into()),
        client_id: Some(request.client_id),
        retry_count: request.retry_count,
        ..Default::default()
    };
    match outcome {
        Ok(body) => put(out, &header, &body),
        Err(error) => {
            let code = match &*error.class {
                class::NO_SUCH_METHOD => RpcErrorCodeProto::ErrorNoSuchMethod,
                class::NO_SUCH_PROTOCOL => RpcErrorCodeProto::ErrorNoSuchProtocol,
                class::VERSION_MISMATCH => RpcErrorCodeProto::ErrorRpcVersionMismatch,
                _ => RpcErrorCodeProto::ErrorApplication,
            };
            put(out, &failed(header, RpcStatusProto::Error, code, error), &[]);
        }
    }
}

/// The last frame of a connection that the server gives up on.
pub fn put_fatal(out: &mut BytesMut, error: RemoteError) {
    let code = match &*error.class {
        class::ACCESS_CONTROL | class::INVALID_TOKEN => RpcErrorCodeProto::FatalUnauthorized,
        _ => RpcErrorCodeProto::FatalInvalidRpcHeader,
    };
    let header = RpcResponseHeaderProto { call_id: NO_CALL as u32, ..Default::default() };
    put(out, &failed(header, RpcStatusProto::Fatal, code, error), &[]);
}

fn failed(
    header: RpcResponseHeaderProto,
    status: RpcStatusProto,
    code: RpcErrorCodeProto,
    error: RemoteError,
) -> RpcResponseHeaderProto {
    RpcResponseHeaderProto {
        status: status.into(),
        error_detail: Some(code.into()),
        exception_class_name: Some(error.class.into_owned()),
        error_msg: Some(error.message),
        ..header
    }
}

/// A reply frame, taken apart.
pub struct Reply {
    pub call_id: i32,
    pub is_fatal: bool,
    pub outcome: Result<Bytes, RemoteError>,
}

impl Reply {
    pub fn parse(mut frame: Bytes) -> io::Result<Self> {
        let header: RpcResponseHeaderProto = next_message(&mut frame)?;
        let outcome = if header.status == RpcStatusProto::Success as i32 {
            Ok(frame)
        } else {
            Err(RemoteError::received(header.exception_class_name().to_owned(), header.error_msg()))
        };
        Ok(Self { call_id: header.call_id as i32, is_fatal: header.status == RpcStatusProto::Fatal as i32, outcome })
    }
}

//! Hadoop RPC.
//!
//! ```text
//! opening:  "hrpc" 09 00 AUTH          AUTH is 00, or DF when a SASL exchange comes first
//! frame:    u32 length, then delimited messages
//! request:  RpcRequestHeaderProto, RequestHeaderProto, the call's message
//! reply:    RpcResponseHeaderProto, then the reply's message unless the call failed
//! ```

mod client;
mod digest;
mod frame;
mod handshake;
mod router;
mod server;
#[cfg(test)]
mod tests;

pub use client::{Client, Identity, Prepared, RpcError};
pub use frame::{MAX_REPLY_BYTES, MAX_REQUEST_BYTES};
pub use router::{Auth, Caller, Calls, Router};
pub use server::{Service, refusal};

pub use crate::proto::Call;

//! Requests to the servers' HTTP ports.

use std::io;

use anyhow::{Context, Result, anyhow, bail};
use http_body_util::{BodyExt, Empty};
use hyper::body::{Bytes, Incoming};
use hyper::{HeaderMap, Request, Response, header};
use hyper_util::rt::TokioIo;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tusk_config::keys::NAMENODE_HTTP_ADDRESS;
use tusk_config::{Config, HostPort};
use tusk_protocol::net;

use super::Admin;

pub async fn get(address: &HostPort, uri: &str) -> io::Result<Response<Incoming>> {
    let request = Request::get(uri).header(header::HOST, address.to_string()).body(Empty::<Bytes>::new());
    let stream = TokioIo::new(net::connect(address, None).await?);
    let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await.map_err(io::Error::other)?;
    tokio::spawn(connection);
    sender.send_request(request.map_err(io::Error::other)?).await.map_err(io::Error::other)
}

impl Admin {
    /// Hands the body of `GET path?query` to `sink` as it arrives, and returns the headers.
    pub fn download(
        &self,
        path: &str,
        query: &[(&str, &str)],
        mut sink: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<HeaderMap> {
        let address = self.http_address()?;
        let pair = |(name, value): &(&str, &str)| format!("{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC));
        let uri = format!("{path}?{}", Vec::from_iter(query.iter().map(pair)).join("&"));
        self.fs.block_on(async {
            let answer = get(&address, &uri).await.map_err(|error| {
                anyhow!(
                    "cannot reach the namenode's web port at {address}: {error}\nhint: check {NAMENODE_HTTP_ADDRESS}"
                )
            })?;
            let (head, mut body) = answer.into_parts();
            if !head.status.is_success() {
                let reason = body.collect().await?.to_bytes();
                bail!("the namenode answered {}: {}", head.status, String::from_utf8_lossy(&reason).trim());
            }
            while let Some(frame) = body.frame().await {
                frame?.data_ref().map(|bytes| sink(bytes)).transpose()?;
            }
            Ok(head.headers)
        })
    }

    pub(super) fn http_address(&self) -> Result<HostPort> {
        let config = self.fs.as_async().config();
        let Some(service) = config.own_nameservice()? else { return http_address(config) };
        let active = self.active_namenode()?;
        let member = service.members.into_iter().find(|member| member.rpc_address == active);
        let address = member.context("the active NameNode is not in this nameservice")?.http_address;
        Ok(if address.host == "0.0.0.0" { HostPort::new(active.host, address.port) } else { address })
    }
}

/// A server's configuration may give only the port, and leave the host to be that of the RPC address.
fn http_address(config: &Config) -> Result<HostPort> {
    let address = config.get(&NAMENODE_HTTP_ADDRESS)?;
    if config.is_set(&NAMENODE_HTTP_ADDRESS) && address.host != "0.0.0.0" {
        return Ok(address);
    }
    Ok(HostPort::new(config.namenode_address()?.host, address.port))
}

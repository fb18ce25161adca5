//! Requests to the servers' web ports.

use std::io;

use http_body_util::Empty;
use hyper::body::{Bytes, Incoming};
use hyper::{Request, Response, header};
use hyper_util::rt::TokioIo;
use tusk_config::HostPort;
use tusk_protocol::net;

pub async fn get(address: &HostPort, uri: &str) -> io::Result<Response<Incoming>> {
    let request = Request::get(uri).header(header::HOST, address.to_string()).body(Empty::<Bytes>::new());
    let stream = TokioIo::new(net::connect(address, None).await?);
    let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await.map_err(io::Error::other)?;
    tokio::spawn(connection);
    sender.send_request(request.map_err(io::Error::other)?).await.map_err(io::Error::other)
}

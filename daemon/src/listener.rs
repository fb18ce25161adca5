//! A port: bound early, then served until shutdown, to those who may connect.

use std::io;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::time::Duration;

use rustix::net::sockopt;
use rustix::process::{Resource, getrlimit};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tusk_config::{Config, HostPort, Key};
use tusk_protocol::rpc;

use crate::admission::Admission;
use crate::{Error, keys};

const BACKLOG: i32 = 4096;
const KEEPALIVE_IDLE: Duration = Duration::from_secs(120);
/// How long a refused peer has to read why, and how many may be doing so.
const REFUSAL_TIME: Duration = Duration::from_secs(1);
const MAX_REFUSALS: usize = 64;

pub struct Listener {
    socket: TcpListener,
    address: HostPort,
    local_addr: SocketAddr,
    admission: Admission,
    max_connections: usize,
    pub(crate) config: Config,
}

impl Listener {
    /// A transfer takes up to four descriptors, and some must be left for everything else.
    pub const FILES_PER_CONNECTION: u64 = 6;

    /// Binds the address in `key`, and writes it back with its real port. `bind_host`, where it is set, names the
    /// interface to listen on, and the address in `key` is then only what others are told.
    pub fn bind(config: &mut Config, key: &Key<HostPort>, bind_host: Option<&Key<String>>) -> Result<Self, Error> {
        let HostPort { host, port } = config.get(key)?;
        let interface = bind_host.map(|key| config.get_opt(key)).transpose()?.flatten();
        let mut listener = Self::bind_at(config, key.name, HostPort::new(interface.unwrap_or(host.clone()), port))?;
        listener.address.host = host;
        config.set(key, &listener.address);
        Ok(listener)
    }

    /// Binds an address that the caller worked out from `setting`.
    pub fn bind_at(config: &Config, setting: &str, address: HostPort) -> Result<Self, Error> {
        let admission = Admission::from_config(config)?;
        let descriptors = getrlimit(Resource::Nofile).maximum.unwrap_or(u64::MAX);
        let max_connections =
            config.get(&keys::MAX_CONNECTIONS)?.min((descriptors / Self::FILES_PER_CONNECTION) as usize);
        let (socket, local_addr) = listen(&address).map_err(|source| Error::Bind {
            address: address.clone(),
            setting: setting.into(),
            source,
        })?;
        let address = HostPort::new(address.host, local_addr.port());
        Ok(Self { socket, address, local_addr, admission, max_connections, config: config.clone() })
    }

    /// The address to give to others: the configured host, with the real port.
    pub fn address(&self) -> &HostPort {
        &self.address
    }

    pub fn local_addr(&self) -> SocketAddr {
        self.local_addr
    }

    /// Runs `handle` for each connection that is admitted, and sends the others what `refusal` makes of the reason.
    /// At shutdown it drops every connection's future before it returns.
    pub async fn serve<F>(
        self,
        shutdown: CancellationToken,
        refusal: fn(&str) -> Vec<u8>,
        mut handle: impl FnMut(TcpStream, SocketAddr) -> F,
    ) where
        F: Future<Output = ()> + Send + 'static,
    {
        let socket = tokio::net::TcpListener::from_std(self.socket).expect("the socket is non-blocking");
        let (mut connections, mut refusals) = (JoinSet::new(), JoinSet::new());
        loop {
            let accepted = tokio::select! {
                biased;
                () = shutdown.cancelled() => break,
                Some(_) = connections.join_next() => continue,
                Some(_) = refusals.join_next() => continue,
                accepted = socket.accept() => accepted,
            };
            let (stream, local, peer) = match accepted.and_then(|(stream, peer)| prepare(stream, peer)) {
                Ok(connection) => connection,
                Err(error) => {
                    // Most likely out of descriptors, and an immediate retry would only spin.
                    tracing::warn!(address = %self.address, %error, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(50)).await;
                    continue;
                }
            };
            let reason = if connections.len() >= self.max_connections {
                format!(
                    "{} has {} connections, the limit in {}",
                    self.address,
                    connections.len(),
                    keys::MAX_CONNECTIONS
                )
            } else if !self.admission.admits(local, peer) {
                format!(
                    "{} admits only the account that runs it, and root. To let {} in, add it to {} there",
                    self.address,
                    peer.ip(),
                    keys::TRUSTED_NETWORKS
                )
            } else {
                connections.spawn(handle(stream, peer));
                continue;
            };
            tracing::debug!(%peer, reason, "refused a connection");
            if refusals.len() < MAX_REFUSALS {
                refusals.spawn(tokio::time::timeout(REFUSAL_TIME, turn_away(stream, refusal(&reason))));
            }
        }
        connections.shutdown().await;
    }
}

/// Serves Hadoop RPC until shutdown.
pub async fn serve_rpc(listener: Listener, service: impl Into<rpc::Service>, shutdown: CancellationToken) {
    let service = service.into();
    let handle = |stream, peer| {
        let service = service.clone();
        async move { service.serve(stream, peer).await }
    };
    listener.serve(shutdown, rpc::refusal, handle).await;
}

fn listen(address: &HostPort) -> io::Result<(TcpListener, SocketAddr)> {
    // One address, so that a port in use is not hidden by another family's being free. Java prefers IPv4 too.
    let resolved = (address.host.as_str(), address.port).to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6);
    let socket = TcpListener::bind(resolved.ok_or(io::ErrorKind::AddrNotAvailable)?)?;
    rustix::net::listen(&socket, BACKLOG)?;
    socket.set_nonblocking(true)?;
    let local_addr = socket.local_addr()?;
    Ok((socket, local_addr))
}

fn prepare(stream: TcpStream, peer: SocketAddr) -> io::Result<(TcpStream, SocketAddr, SocketAddr)> {
    let canonical = |address: SocketAddr| SocketAddr::new(address.ip().to_canonical(), address.port());
    stream.set_nodelay(true)?;
    // Or each client whose machine vanishes would hold a place for ever.
    sockopt::set_socket_keepalive(&stream, true)?;
    sockopt::set_tcp_keepidle(&stream, KEEPALIVE_IDLE)?;
    let local = stream.local_addr()?;
    Ok((stream, canonical(local), canonical(peer)))
}

async fn turn_away(mut stream: TcpStream, message: Vec<u8>) -> io::Result<u64> {
    stream.write_all(&message).await?;
    stream.shutdown().await?;
    // Closing with bytes unread would reset the connection, and the peer might never see the message.
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
}

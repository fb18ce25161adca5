//! Opening a connection, and waiting on one.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::time::Duration;

use tokio::net::{TcpSocket, TcpStream, lookup_host};
use tokio::time::Instant;
use tusk_config::HostPort;

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Connects from `source`, if given. Host names are looked up afresh, and IPv4 addresses are tried first.
pub async fn connect(address: &HostPort, source: Option<IpAddr>) -> io::Result<TcpStream> {
    let mut candidates: Vec<SocketAddr> = match address.host.as_str() {
        // The name is reserved for loopback, and a look-up would cost a short command a tenth of its time.
        "localhost" => vec![SocketAddr::from(([127, 0, 0, 1], address.port))],
        host => lookup_host((host, address.port)).await?.collect(),
    };
    candidates.sort_by_key(SocketAddr::is_ipv6);
    let mut outcome = Err(io::Error::new(io::ErrorKind::NotFound, "the name has no address"));
    for candidate in candidates {
        outcome = within(CONNECT_TIMEOUT, connect_to(candidate, source)).await;
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

async fn connect_to(address: SocketAddr, source: Option<IpAddr>) -> io::Result<TcpStream> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // A loopback address cannot reach another machine.
    let usable = |ip: &IpAddr| ip.is_ipv4() == address.is_ipv4() && ip.is_loopback() == address.ip().is_loopback();
    if let Some(source) = source.filter(usable) {
        socket.bind(SocketAddr::new(source, 0))?;
    }
    let stream = socket.connect(address).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// Fails `action` with [`io::ErrorKind::TimedOut`] once `limit` has passed.
pub async fn within<T>(limit: Duration, action: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    let timed_out = |_| io::Error::new(io::ErrorKind::TimedOut, format!("no answer in {limit:?}"));
    tokio::time::timeout(limit, action).await.map_err(timed_out)?
}

/// Pauses between tries, each as long as all before it, up to half a second.
pub struct Backoff {
    start: Instant,
    patience: Duration,
}

impl Backoff {
    pub fn lasting(patience: Duration) -> Self {
        Self { start: Instant::now(), patience }
    }

    pub fn endless() -> Self {
        Self::lasting(Duration::MAX)
    }

    pub fn waited(&self) -> Duration {
        self.start.elapsed()
    }

    /// Returns false, at once, when the time is up.
    pub async fn wait(&mut self) -> bool {
        let goes_on = self.waited() < self.patience;
        if goes_on {
            tokio::time::sleep(self.waited().clamp(Duration::from_millis(1), Duration::from_millis(500))).await;
        }
        goes_on
    }
}

/// The error for bytes that break a protocol or a format.
pub fn malformed(problem: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, problem.to_string())
}

/// Puts a path into an error's message.
pub fn at(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

//! Whether servers can be reached from here, and what time they keep.

use std::io;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use hyper::header::DATE;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use tusk_client::http;
use tusk_config::HostPort;
use tusk_protocol::net::{connect, within};

use super::{Admin, Findings};

const PATIENCE: Duration = Duration::from_secs(3);
const AT_ONCE: usize = 64;
/// HTTP gives the time in whole seconds, and the answer may take all of `PATIENCE`.
const TOLERATED_SKEW_SECONDS: u64 = 5;

pub struct Port {
    /// Such as "a DataNode's web port".
    pub role: &'static str,
    pub address: HostPort,
    pub is_http: bool,
    /// What to do if it cannot be reached.
    pub hint: &'static str,
}

/// Returns how many could be reached.
pub fn check(admin: &Admin, ports: impl Iterator<Item = Port>, findings: &mut Findings) -> usize {
    let visits = stream::iter(ports).map(async |port| (within(PATIENCE, visit(&port)).await, port));
    let visits: Vec<_> = admin.fs.block_on(visits.buffered(AT_ONCE).collect());
    for (outcome, Port { role, address, hint, .. }) in &visits {
        match outcome {
            Err(error) => findings.problem(format!("cannot reach {role} at {address}: {error}"), hint),
            Ok(Some(ahead)) if ahead.unsigned_abs() > TOLERATED_SKEW_SECONDS => {
                let way = if *ahead > 0 { "ahead of" } else { "behind" };
                findings.warning(
                    format!("the clock of {} is {} s {way} this machine's", address.host, ahead.abs()),
                    "run NTP on every machine: times of files and tasks, and the expiry of tokens, depend on it",
                );
            }
            Ok(_) => {}
        }
    }
    visits.iter().filter(|(outcome, _)| outcome.is_ok()).count()
}

/// By how many seconds the server's clock is ahead, if it says.
async fn visit(port: &Port) -> io::Result<Option<i64>> {
    if !port.is_http {
        return connect(&port.address, None).await.map(|_| None);
    }
    let answer = http::get(&port.address, "/health").await?;
    let time = answer.headers().get(DATE).and_then(|date| DateTimeParser::new().parse_timestamp(date).ok());
    Ok(time.map(|time| time.as_second() - Timestamp::now().as_second()))
}

//! The audit log: who changed the namespace, and who was refused. No call waits for its disk.

mod file;
mod line;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::task::spawn_blocking;
use tusk_config::{Config, ConfigError};
use tusk_daemon::CancellationToken;
use tusk_protocol::rpc::Caller;

use self::file::AuditFile;
use self::line::Line;
use crate::namespace::{Edit, Outcome};
use crate::refusal::Refusal;

/// How long lines gather before one write takes them all.
const GATHER_TIME: Duration = Duration::from_millis(50);
/// Past this, the disk has stalled, and lines are counted and dropped.
const MAX_UNWRITTEN_BYTES: usize = 32 << 20;

pub struct Audit {
    /// `None` if it is turned off.
    file: Option<Arc<AuditFile>>,
    unwritten: Mutex<String>,
    has_lines: Notify,
    lost_lines: AtomicU64,
}

impl Audit {
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        let (unwritten, has_lines, lost_lines) = Default::default();
        Ok(Self { file: AuditFile::new(config)?.map(Arc::new), unwritten, has_lines, lost_lines })
    }

    /// The line for an edit that is about to be tried, if it is of a kind that is logged.
    pub fn line(&self, edit: &Edit, caller: Option<&Caller>) -> Option<Line> {
        self.file.as_ref().and_then(|_| Line::new(edit, caller))
    }

    pub fn record(&self, line: Line, outcome: &Result<Outcome, Refusal>) {
        let mut unwritten = self.unwritten.lock();
        if unwritten.is_empty() {
            self.has_lines.notify_one();
        }
        match unwritten.len() < MAX_UNWRITTEN_BYTES {
            true => line.write(outcome, &mut unwritten),
            false => _ = self.lost_lines.fetch_add(1, Relaxed),
        }
    }

    pub fn lost_lines(&self) -> u64 {
        self.lost_lines.load(Relaxed)
    }

    /// Returns after `stop`, once all that was recorded until then is written.
    pub async fn write_until(&self, stop: &CancellationToken) {
        let (Some(file), mut is_failing, mut goes_on) = (&self.file, false, true) else { return };
        while goes_on {
            let gather = async {
                self.has_lines.notified().await;
                tokio::time::sleep(GATHER_TIME).await;
            };
            goes_on = stop.run_until_cancelled(gather).await.is_some();
            let (file, text) = (file.clone(), std::mem::take(&mut *self.unwritten.lock()));
            let append = move || file.append(&text).map_err(|error| (error, text.lines().count()));
            let failure = spawn_blocking(append).await.ok().and_then(Result::err);
            if let Some((error, lines)) = &failure {
                self.lost_lines.fetch_add(*lines as u64, Relaxed);
                if !is_failing {
                    tracing::warn!(%error, "cannot write the audit log");
                }
            }
            is_failing = failure.is_some();
        }
    }
}

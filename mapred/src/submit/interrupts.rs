//! Ctrl-C. Once a process has handled the signal it always does, so one listener serves all of a driver's jobs.

use std::sync::LazyLock;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

/// How long a driver that is between jobs has to reach the next, whose refusal lets it tidy up.
const GRACE: Duration = Duration::from_secs(2);

static PRESSES: LazyLock<watch::Sender<u32>> = LazyLock::new(|| {
    // Without a handler, Ctrl-C just ends the process.
    if let Ok(mut signals) = signal(SignalKind::interrupt()) {
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                PRESSES.send_modify(|presses| *presses += 1);
                tokio::spawn(exit_once_no_job_runs());
            }
        });
    }
    watch::Sender::new(0)
});

async fn exit_once_no_job_runs() {
    loop {
        PRESSES.closed().await;
        tokio::time::sleep(GRACE).await;
        if PRESSES.is_closed() {
            std::process::exit(130);
        }
    }
}

/// While one exists, Ctrl-C is its holder's to act on.
pub struct Interrupts(watch::Receiver<u32>);

impl Interrupts {
    pub fn take_over() -> Self {
        Self(PRESSES.subscribe())
    }

    /// Completes once Ctrl-C has been pressed so many times, in this job or before it.
    pub async fn pressed(&self, times: u32) {
        self.0.clone().wait_for(|&presses| presses >= times).await.map(drop).expect("the sender is never dropped");
    }
}

//! Reads the queues again while the ResourceManager runs. A file that cannot be used changes nothing.

use std::time::Duration;

use super::Shared;
use crate::error::Refusal;
use crate::queues::{Layout, fair_file};

const LOOK_INTERVAL: Duration = Duration::from_secs(2);

impl Shared {
    pub(super) async fn reload_queues(&self) -> Result<(), Refusal> {
        self.recovered.wait().await;
        let layout = Layout::load(&self.config).map_err(|error| Refusal::BadQueues(error.to_string()))?;
        self.update(|state, _| state.rearrange(layout))?;
        tracing::info!("reloaded the queues");
        Ok(())
    }

    /// The Fair scheduler takes up a change in its file unasked.
    pub(super) async fn follow_fair_file(&self) {
        let Ok(Some(file)) = fair_file(&self.config) else { return };
        let stamp = || file.metadata().and_then(|metadata| Ok((metadata.modified()?, metadata.len()))).ok();
        let mut seen = stamp();
        loop {
            tokio::time::sleep(LOOK_INTERVAL).await;
            // A file that is gone is most likely being replaced.
            if let Some(now) = stamp()
                && seen.replace(now) != Some(now)
                && let Err(error) = self.reload_queues().await
            {
                tracing::warn!(%error, "cannot reload the queues");
            }
        }
    }
}

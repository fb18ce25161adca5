//! Leading the group, and what callers get from a member that does not.

use std::time::{Duration, Instant};

use tokio::time::{sleep, timeout};
use tusk_protocol::rpc::Caller;

use crate::background;
use crate::leases::Leases;
use crate::namespace::operations::OpenRange;
use crate::refusal::Refusal;
use crate::service::Core;

/// For how many leases a member that knows no leader holds a call. An election takes less than two.
const HOLD_LEASES: u32 = 5;

/// A stretch of time in which this NameNode serves.
#[derive(Clone, Copy)]
pub struct Office {
    pub term: u64,
    pub since: Instant,
}

impl Core {
    /// Never returns.
    pub async fn lead_when_elected(&self) {
        loop {
            let term = self.journal.elected().await;
            tokio::select! {
                () = self.journal.deposed(term) => {}
                () = self.lead(term) => sleep(self.settings.group.beat()).await,
            }
            if self.office.send_replace(None).is_some() {
                self.shared.update(|state, _| state.leave_office());
                tracing::info!(term, "this NameNode stands by");
            }
        }
    }

    /// Returns only if it cannot begin.
    async fn lead(&self, term: u64) {
        // Once this is applied, so is every edit that an earlier leader acknowledged.
        if self.journal.propose(self.own_edit(OpenRange)).await.is_ok() {
            let since = Instant::now();
            *self.leases.lock() = Leases::new(since);
            self.shared.update(|state, _| state.take_office(term));
            self.office.send_replace(Some(Office { term, since }));
            tracing::info!(term, "this NameNode is active");
            background::lead(self).await;
        }
    }

    /// Whether the state has every acknowledged edit, and no other member can be acknowledging any.
    pub fn is_active(&self) -> bool {
        let office = *self.office.borrow();
        office.is_some_and(|office| self.journal.leased_term() == Some(office.term))
    }

    /// Lets a call in, or sends its caller on. Some clients try each member once, so none is sent on during an election.
    pub async fn admit(&self, caller: &Caller) -> Result<(), Refusal> {
        if self.is_active() {
            return Ok(());
        }
        let mut changes = self.office.subscribe();
        let decide = async {
            while !self.is_active() {
                if self.journal.is_led_by_another().await {
                    return Err(Refusal::Standby);
                }
                let _ = timeout(self.settings.group.beat() / 10, changes.changed()).await;
            }
            Ok(())
        };
        let limit = if self.journal.is_alone() { Duration::MAX } else { HOLD_LEASES * self.settings.group.lease };
        tokio::select! {
            biased;
            // It may be repeating the call elsewhere.
            () = caller.hung_up() => Err(Refusal::Standby),
            decided = timeout(limit, decide) => decided.unwrap_or(Err(Refusal::Standby)),
        }
    }
}

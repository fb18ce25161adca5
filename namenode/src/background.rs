//! What a NameNode does unasked.

use std::time::{Duration, Instant};

use foldhash::HashSet;
use futures_util::future::{join_all, join4};
use tokio::time::sleep;

use crate::namespace::operations::{MarkAccessed, RecoverLease};
use crate::service::Core;
use crate::trash;

const RETRY_CHECKPOINT_AFTER: Duration = Duration::from_secs(60);
/// Keeps an edit short enough to apply under the lock.
const ACCESSES_PER_EDIT: usize = 500;

/// What every member does. Never returns.
pub async fn run(core: &Core) {
    let in_group = join4(
        core.lead_when_elected(),
        warm_up(core),
        core.journal.greet_others(),
        core.journal.replace_dead_leaders(),
    );
    tokio::join!(in_group, tick(core), do_chores(core), checkpoint(core));
}

/// What only the leader does. Never returns.
pub async fn lead(core: &Core) {
    tokio::join!(make_own_edits(core), trash::empty_regularly(core), core.journal.admit_applicants());
}

async fn tick(core: &Core) {
    loop {
        sleep(core.settings.tick).await;
        core.shared.update(|state, now| state.blocks.tick(state.namespace.tree(), now));
    }
}

/// A follower knows all blocks once it has caught up, and can then leave safe mode before it is needed.
async fn warm_up(core: &Core) {
    loop {
        let is_loading = core.shared.read().safe_mode.is_loading();
        if is_loading && core.journal.has_caught_up() {
            core.shared.update(|state, _| state.safe_mode.await_reports());
        }
        sleep(if is_loading { core.settings.group.beat() / 10 } else { core.settings.tick }).await;
    }
}

async fn make_own_edits(core: &Core) {
    loop {
        sleep(core.settings.tick).await;
        if !core.shared.read().is_in_safe_mode() {
            expire_leases(core).await;
            // Reads are scattered, and each chunk of the tables that changes under a checkpoint is copied.
            if !core.journal.is_writing_image() {
                log_access_times(core).await;
            }
        }
    }
}

async fn do_chores(core: &Core) {
    loop {
        core.shared.chores.notified().await;
        core.shared.update(|state, now| state.do_chores(now));
        core.shared.give_way().await;
    }
}

async fn checkpoint(core: &Core) {
    // Edits that a start had to replay need not be replayed again.
    let mut is_due = core.journal.unsaved().0 > 0;
    loop {
        if is_due && let Err(error) = core.journal.checkpoint().await {
            tracing::error!("cannot write an image: {error}");
            sleep(RETRY_CHECKPOINT_AFTER.min(core.settings.checkpoint_period)).await;
        }
        sleep(core.settings.tick).await;
        let (edits, age) = core.journal.unsaved();
        is_due = edits >= core.settings.checkpoint_edits || edits > 0 && age >= core.settings.checkpoint_period;
    }
}

/// Takes files from writers that are gone, and tries again the recoveries that came to nothing.
async fn expire_leases(core: &Core) {
    let now = Instant::now();
    let overdue: Vec<_> = {
        let (state, mut leases) = (core.shared.read(), core.leases.lock());
        let tree = state.namespace.tree();
        let holders: HashSet<_> = tree.open_files().map(|(_, lease)| lease.holder.as_str()).collect();
        leases.prune(|holder| holders.contains(holder), now);
        let overdue = tree.open_files().filter(|&(file, lease)| match lease.recovery() {
            Some(_) => state.is_recovery_due(file, now),
            None => leases.silence(&lease.holder, now) > core.settings.lease_hard_limit,
        });
        overdue.map(|(file, lease)| RecoverLease::new(file, lease)).collect()
    };
    for refusal in join_all(overdue.into_iter().map(|recover| core.recover(recover))).await {
        refusal.map(drop).unwrap_or_else(|refusal| tracing::warn!("cannot recover a lease: {refusal}"));
    }
}

async fn log_access_times(core: &Core) {
    let accessed = Vec::from_iter(std::mem::take(&mut *core.accessed.lock()));
    for files in accessed.chunks(ACCESSES_PER_EDIT) {
        let logged = core.submit(core.own_edit(MarkAccessed { files: files.into() })).await;
        logged.map(drop).unwrap_or_else(|refusal| tracing::debug!("access times are lost: {refusal}"));
    }
}

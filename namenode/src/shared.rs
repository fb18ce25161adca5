//! The state behind its lock, and waiting for it to change.

use std::time::{Duration, Instant};

use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};
use tokio::sync::Notify;
use tokio::task::yield_now;
use tokio::time::{sleep, timeout};
use tusk_protocol::BlockId;

use crate::blocks::{self, NodeId};
use crate::namespace::Namespace;
use crate::safe_mode;
use crate::settings::Settings;
use crate::state::State;

/// Waiters share so many signals, so that an event wakes few that it does not concern.
const STRIPES: usize = 512;
const RECLAIM_PAUSE: Duration = Duration::from_millis(1);

pub struct Shared {
    state: RwLock<State>,
    policies: (blocks::Policy, safe_mode::Policy),
    /// Signalled by every update.
    pub changed: Notify,
    /// Has a permit while the state has chores.
    pub chores: Notify,
    /// For large reports, and for handing out commands.
    pub report_turns: Turns,
    pub command_turns: Turns,
    by_block: Vec<Notify>,
    by_node: Vec<Notify>,
}

/// Lets a crowd of DataNodes through one at a time, so that a client's call queues behind one and not a thousand.
pub type Turns = tokio::sync::Mutex<()>;

impl Shared {
    pub fn new(namespace: Namespace, settings: &Settings) -> Self {
        let policies = (settings.blocks.clone(), settings.safe_mode);
        let stripes = || (0..STRIPES).map(|_| Notify::new()).collect();
        let (state, changed, chores) = (fresh_state(namespace, &policies).into(), Notify::new(), Notify::new());
        let (report_turns, command_turns) = Default::default();
        Self { state, policies, changed, chores, report_turns, command_turns, by_block: stripes(), by_node: stripes() }
    }

    /// Never hold it across an `await`, or for more than about a millisecond.
    pub fn read(&self) -> RwLockReadGuard<'_, State> {
        self.state.read()
    }

    /// Changes the state, and wakes whoever that concerns.
    pub fn update<T>(&self, change: impl FnOnce(&mut State, Instant) -> T) -> T {
        let mut state = self.state.write();
        let now = Instant::now();
        let result = change(&mut state, now);
        state.settle(now);
        let (woken, has_chores) = (state.blocks.take_woken(), state.has_chores());
        // Handing the lock over keeps a long run of chores from starving the calls that wait.
        if has_chores {
            RwLockWriteGuard::unlock_fair(state);
            self.chores.notify_one();
        } else {
            drop(state);
        }
        woken.into_iter().for_each(|node| self.commands_for(node).notify_waiters());
        self.changed.notify_waiters();
        result
    }

    /// Lets clients' calls go first, between two steps of work for the DataNodes. A large delete could keep every core
    /// busy, and nobody waits for its end, so during one this also leaves the cores idle.
    pub async fn give_way(&self) {
        let is_reclaiming = self.read().is_reclaiming();
        if is_reclaiming { sleep(RECLAIM_PAUSE).await } else { yield_now().await }
    }

    /// Starts over from another namespace. DataNodes find their sessions gone, and report again.
    pub fn replace(&self, namespace: Namespace) {
        let fresh = fresh_state(namespace, &self.policies);
        drop(self.update(|state, _| std::mem::replace(state, fresh)));
        self.by_node.iter().for_each(Notify::notify_waiters);
    }

    /// Signalled when a replica of the block is reported.
    pub fn reports_of(&self, block: BlockId) -> &Notify {
        &self.by_block[block.0 as usize % STRIPES]
    }

    pub fn announce_reports(&self, blocks: impl ExactSizeIterator<Item = BlockId>) {
        if blocks.len() < STRIPES {
            blocks.for_each(|block| self.reports_of(block).notify_waiters());
        } else {
            self.by_block.iter().for_each(Notify::notify_waiters);
        }
    }

    pub fn commands_for(&self, node: NodeId) -> &Notify {
        &self.by_node[node.index() % STRIPES]
    }
}

fn fresh_state(namespace: Namespace, (blocks, safe_mode): &(blocks::Policy, safe_mode::Policy)) -> State {
    State::new(namespace, blocks.clone(), *safe_mode, fastrand::u64(..), Instant::now())
}

/// Asks `probe` now and after each signal, until it has an answer or `limit` has passed.
pub async fn wait_for<T>(signal: &Notify, limit: Duration, mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let answer = async {
        loop {
            let signalled = signal.notified();
            if let Some(answer) = probe() {
                return answer;
            }
            signalled.await;
        }
    };
    timeout(limit, answer).await.ok()
}

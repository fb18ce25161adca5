//! Who leads, and for how long that is certain.
//!
//! A follower that has heard from its leader votes for no other until a lease has run out. So a leader that a majority
//! has answered knows that there is no other for that long, and serves reads without asking again.

use std::io::ErrorKind;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::select_ok;
use openraft::async_runtime::WatchReceiver;
use openraft::{Instant as _, LinearizerOption};
use tokio::time::{Instant, sleep, timeout};

use super::Journal;
use crate::refusal::Refusal;

/// The share of its lease that a leader counts on, since no two clocks run at quite the same rate.
const TRUSTED_SHARE: f64 = 0.9;
/// A leader gives up once it finds itself without a lease so often in a row. A count, not a time, forgives one long stall.
const MAX_LAPSES: u32 = 4;

impl Journal {
    /// This member's term, if it is certain to be the only leader now.
    pub fn leased_term(&self) -> Option<u64> {
        let lease = Duration::from_millis(self.peers.shortest_lease_ms.load(Relaxed));
        let option = LinearizerOption::new(Some(lease.mul_f64(TRUSTED_SHARE)), false);
        // With a lease the answer is there at once.
        let answer = self.raft.get_local_read_linearizer(option.with_wait_timeout(Duration::ZERO)).now_or_never()?;
        Some(answer.ok()?.read_log_id().committed_leader_id().term)
    }

    pub fn term(&self) -> u64 {
        self.raft.metrics().borrow_watched().current_term
    }

    /// Whether no other NameNode has a vote.
    pub fn is_alone(&self) -> bool {
        self.raft.voter_ids().eq([self.peers.member])
    }

    /// Whether the state has all that some leader has said is committed.
    pub fn has_caught_up(&self) -> bool {
        let metrics = self.raft.metrics();
        let metrics = metrics.borrow_watched();
        metrics.cluster_committed.is_some() && metrics.last_applied >= metrics.cluster_committed
    }

    /// Returns the term.
    pub async fn elected(&self) -> u64 {
        let mut changes = self.raft.server_metrics();
        loop {
            if !changes.borrow_and_update().state.is_leader() {
                if changes.changed().await.is_err() {
                    return std::future::pending().await;
                }
            } else if let Some(term) = self.leased_term() {
                return term;
            } else if !self.await_lease().await {
                // Followers that hear it but cannot answer would otherwise never elect another.
                self.peers.is_muted.store(true, Relaxed);
                let _ = timeout(3 * self.group.lease, self.await_leader(|it| it != Some(self.peers.member))).await;
                self.peers.is_muted.store(false, Relaxed);
            }
        }
    }

    /// False if this member still takes itself for the leader, though no majority has answered for two leases.
    async fn await_lease(&self) -> bool {
        let start = Instant::now();
        while self.leased_term().is_none() && self.raft.is_leader() {
            if start.elapsed() > 2 * self.group.lease {
                return false;
            }
            sleep((start.elapsed() / 4).min(self.group.beat())).await;
        }
        // The library's two sets of metrics may be a moment apart.
        tokio::task::yield_now().await;
        true
    }

    /// Completes when another leads, or may well do: a leader that is cut off is never told.
    pub async fn deposed(&self, term: u64) {
        let (mut changes, mut lapses) = (self.raft.server_metrics(), 0);
        while changes.borrow_and_update().vote.leader_id.term == term && lapses < MAX_LAPSES {
            match timeout(self.group.lease / 2, changes.changed()).await {
                Ok(Ok(())) => {}
                Ok(Err(_)) => break,
                Err(_) => lapses = if self.leased_term() == Some(term) { 0 } else { lapses + 1 },
            }
        }
        self.deposed.notify_waiters();
    }

    /// Whether another member says, from now on, that it leads. One that has just died is still known as the leader.
    pub async fn is_led_by_another(&self) -> bool {
        let (asked, mut last_probe) = (Instant::now(), self.last_probe.lock().await);
        match *last_probe {
            Some((at, leads)) if at >= asked || !leads && at.elapsed() < self.group.beat() / 10 => leads,
            _ => {
                let Some(leader) = self.other_leader() else { return false };
                let at = Instant::now();
                let leads = tokio::select! {
                    standing = self.peers.probe(leader) => standing.is_ok_and(|standing| standing.leads),
                    () = self.await_leader(|other| other != Some(leader)) => false,
                };
                last_probe.insert((at, leads)).1
            }
        }
    }

    fn other_leader(&self) -> Option<u64> {
        self.raft.server_metrics().borrow_watched().current_leader.filter(|&leader| leader != self.peers.member)
    }

    async fn await_leader(&self, is_it: impl Fn(Option<u64>) -> bool) {
        let mut changes = self.raft.server_metrics();
        while !is_it(changes.borrow_and_update().current_leader) && changes.changed().await.is_ok() {}
    }

    /// How long ago a leader last called.
    pub(super) fn leader_silence(&self) -> Duration {
        self.raft.server_metrics().borrow_watched().last_leader_contact.map_or(Duration::MAX, |at| at.elapsed())
    }

    /// Never returns. A leader whose port is closed is not merely slow, so its followers stand as soon as the lease is
    /// over. They do so in turn, which keeps them from splitting the vote.
    pub async fn replace_dead_leaders(&self) {
        loop {
            self.await_leader(|leader| leader.is_some_and(|leader| leader != self.peers.member)).await;
            let Some(leader) = self.other_leader() else {
                sleep(self.group.beat()).await;
                continue;
            };
            let rank = self.raft.voter_ids().filter(|&voter| voter != leader && voter < self.peers.member).count();
            let due = self.group.lease + self.group.beat() * rank as u32 + self.group.beat() / 10;
            if let Some(rest) = due.checked_sub(self.leader_silence()) {
                sleep(rest).await;
                continue;
            }
            if self.peers.probe(leader).await.is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused) {
                // Its only failure is a Raft that has stopped.
                let _ = self.raft.trigger().elect(true).await;
            }
            sleep(self.group.beat() * 3 / 2).await;
        }
    }

    /// Has another voter lead: the one of that name, or the first that answers.
    pub async fn hand_over(&self, successor: Option<&str>) -> Result<(), Refusal> {
        let (members, me) = (self.members(), self.peers.member);
        let is_named = |id: &u64| successor.map_or(*id != me, |name| members.seats[id].name == name);
        let voters = Vec::from_iter(members.voter_ids().into_iter().filter(is_named));
        let fail = |problem| Refusal::Failed(format!("{} {problem}", successor.unwrap_or("The successor")));
        match voters[..] {
            [] => return Err(fail("is not a voting member of this group")),
            [only] if only == me => return Ok(()),
            _ => {}
        }
        let probes = voters.iter().map(|&id| self.peers.probe(id).map(move |it| it.map(|_| id)).boxed());
        let (chosen, _) = select_ok(probes).await.map_err(|_| fail("does not answer"))?;
        self.raft.trigger().transfer_leader(chosen).await.map_err(|_| Refusal::Standby)?;
        let successor_stops = async {
            while self.peers.probe(chosen).await.is_ok() {
                sleep(self.group.beat() / 10).await;
            }
        };
        tokio::select! {
            () = self.await_leader(|leader| leader == Some(chosen)) => Ok(()),
            _ = timeout(2 * self.group.lease, successor_stops) => Err(fail("did not take the lead")),
        }
    }
}

//! Who is in the group.
//!
//! A member's id is made with its log and lost with it. So a NameNode whose disk was wiped or damaged cannot vote as
//! the one that acknowledged entries before. It applies as a stranger, is sent the log, and only then takes the seat of
//! its name, by a change that a majority of the old members must agree to.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;

use futures_util::future::join_all;
use openraft::async_runtime::WatchReceiver;
use openraft::{ChangeMembers, Instant};
use tokio::time::{sleep, timeout};

use super::Journal;
use super::messages::{Request, Sender};
use super::types::stored_members;
use crate::refusal::Refusal;
use crate::storage::{Members, Seat};

/// A newcomer that lacks no more entries than this gets its vote.
const CAUGHT_UP_LAG: u64 = 5000;

impl Journal {
    /// As the log has them, committed or not.
    pub(super) fn members(&self) -> Members {
        stored_members(self.raft.server_metrics().borrow_watched().membership_config.membership())
    }

    pub fn seat(&self) -> (u64, Seat) {
        (self.peers.member, self.peers.seat.lock().clone())
    }

    /// Never returns. It tells the others where this member is, whenever they may not know.
    pub async fn greet_others(&self) {
        let mut complained_of = BTreeSet::new();
        loop {
            let (members, (id, own)) = (self.members(), self.seat());
            let is_settled = members.seats.get(&id) == Some(&own) && self.leader_silence() < self.group.lease;
            if is_settled || self.leased_term().is_some() || self.is_alone() {
                sleep(self.group.lease).await;
                continue;
            }
            let known = members
                .seats
                .values()
                .chain(&self.group.others)
                .filter(|seat| !seat.address.is_empty() && seat.address != own.address);
            let known = BTreeMap::from_iter(known.map(|seat| (&seat.address, seat)));
            let greet = async |seat: &Seat| {
                let hello = self.peers.seal(None, Request::Hello { known_as: seat.clone() });
                self.peers.link.exchange(&seat.address, hello, 3 * self.peers.patience).await
            };
            let greetings = Vec::from_iter(known.values().map(|seat| greet(seat)));
            for (seat, answer) in known.values().zip(join_all(greetings).await) {
                if let Some(error) = answer.err().filter(|error| error.kind() == ErrorKind::PermissionDenied)
                    && complained_of.insert(error.to_string())
                {
                    tracing::warn!("{} at {} turns this NameNode away: {error}", seat.name, seat.address);
                }
            }
            sleep(self.group.beat()).await;
        }
    }

    pub(super) async fn greeted(&self, Sender { member, seat, .. }: Sender, known_as: Seat) -> Result<(), String> {
        if self.leased_term().is_none() {
            return Ok(());
        }
        if self.is_alone() && self.peers.probe(member).await.map_or(true, |standing| standing.has_several_voters) {
            // This may be an old copy of a member, which must not overwrite the logs of the group.
            return Ok(());
        }
        if self.seat().1.name.is_empty() {
            *self.peers.seat.lock() = known_as;
        }
        for (other, held) in self.members().seats {
            let is_namesake = other != member && held.name == seat.name;
            if seat.name == self.seat().1.name || is_namesake && self.peers.probe(other).await.is_ok() {
                return Err(format!("{} is running already. Stop that one first", seat.name));
            }
        }
        self.applicants.lock().insert(member, seat);
        self.applied_for.notify_one();
        Ok(())
    }

    /// Never returns. The leader takes applicants in, and gives them their votes.
    pub async fn admit_applicants(&self) {
        loop {
            match self.next_change() {
                Some(change) => {
                    if let Err(error) = self.raft.change_membership(change, false).await {
                        tracing::info!("the group stays as it is for now: {error}");
                        sleep(self.group.beat()).await;
                    }
                }
                None if self.raft.learner_ids().next().is_none() => self.applied_for.notified().await,
                None => drop(timeout(self.group.beat() / 4, self.applied_for.notified()).await),
            }
        }
    }

    fn next_change(&self) -> Option<ChangeMembers<u64, Seat>> {
        let (members, (own_id, own_seat)) = (self.members(), self.seat());
        let voters = members.voters.last()?;
        if members.voters.len() > 1 {
            // The last leader got halfway.
            return Some(ChangeMembers::ReplaceAllVoters(voters.clone()));
        }
        let mut applicants = self.applicants.lock();
        applicants.insert(own_id, own_seat);
        applicants.retain(|id, seat| members.seats.get(id) != Some(seat));
        if let Some((&id, seat)) = applicants.first_key_value() {
            let is_abandoned = |other: &u64| *other != id && !voters.contains(other);
            let abandoned = BTreeSet::from_iter(members.named(&seat.name).filter(is_abandoned));
            if !abandoned.is_empty() {
                return Some(ChangeMembers::RemoveNodes(abandoned));
            }
            return Some(ChangeMembers::SetNodes(applicants.pop_first().into_iter().collect()));
        }
        let mut next = voters.clone();
        for (id, seat) in members.seats.iter().filter(|(id, _)| !voters.contains(id) && self.is_caught_up(**id)) {
            next.retain(|voter| members.seats[voter].name != seat.name);
            next.insert(*id);
        }
        // Two voters stop if either does, which is worse than one.
        let is_worse = voters.len() == 1 && next.len() == 2;
        (next != *voters && !is_worse).then_some(ChangeMembers::ReplaceAllVoters(next))
    }

    fn is_caught_up(&self, member: u64) -> bool {
        let metrics = self.raft.metrics();
        let metrics = metrics.borrow_watched();
        let matched = metrics.replication.as_ref().and_then(|all| *all.get(&member)?);
        let heard = metrics.heartbeat.as_ref().and_then(|all| *all.get(&member)?);
        let needed = metrics.last_log_index.unwrap_or(0).saturating_sub(CAUGHT_UP_LAG);
        matched.is_some_and(|last| last.index >= needed) && heard.is_some_and(|at| at.elapsed() < self.group.lease)
    }

    /// Takes a member out for good. One that is running would only apply again.
    pub async fn remove_member(&self, name: &str) -> Result<(), Refusal> {
        let members = self.members();
        let (ids, fail) = (Vec::from_iter(members.named(name)), |problem| Refusal::Failed(format!("{name} {problem}")));
        if ids.is_empty() {
            return Err(fail("is not a member of this group".to_owned()));
        }
        for id in ids {
            if id == self.peers.member || self.peers.probe(id).await.is_ok() {
                return Err(fail("is running. Stop it first".to_owned()));
            }
            let change = match members.voter_ids().contains(&id) {
                true if members.voter_ids().len() <= 3 => {
                    return Err(fail("would leave two. Add its successor first".to_owned()));
                }
                true => ChangeMembers::RemoveVoters([id].into()),
                false => ChangeMembers::RemoveNodes([id].into()),
            };
            self.raft.change_membership(change, false).await.map_err(|error| fail(format!("stays: {error}")))?;
        }
        Ok(())
    }
}

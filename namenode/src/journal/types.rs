//! The Raft library's types, and the stored ones that they map to.

use std::io;

use openraft::impls::leader_id_std::LeaderId;
use openraft::type_config::alias::{EntryOf, LogIdOf, MembershipOf, SnapshotMetaOf, VoteOf};
use openraft::{EntryPayload, LogId, Membership, SnapshotMeta, StoredMembership};
use tusk_protocol::net::malformed;

use crate::namespace::Outcome;
use crate::refusal::Refusal;
use crate::storage::{Entry, ImageMeta, Members, Payload, Position, Seat, SharedEdit, Vote};

openraft::declare_raft_types!(
    pub Types:
        D = SharedEdit,
        R = Result<Outcome, Refusal>,
        Node = Seat,
        // The default allows several leaders in one term, and DataNodes tell leaders apart by their terms.
        LeaderId = LeaderId<u64, u64>,
);

pub fn log_id(position: Position) -> LogIdOf<Types> {
    LogId::new_term_index(position.term, position.index)
}

pub fn position(id: LogIdOf<Types>) -> Position {
    Position { term: id.leader_id.term, index: id.index }
}

pub fn raft_vote(vote: Vote) -> VoteOf<Types> {
    openraft::Vote { leader_id: LeaderId { term: vote.term, voted_for: vote.member }, committed: vote.is_won }
}

pub fn stored_vote(vote: &VoteOf<Types>) -> Vote {
    Vote { term: vote.leader_id.term, member: vote.leader_id.voted_for, is_won: vote.committed }
}

pub fn raft_entry(entry: &Entry) -> io::Result<EntryOf<Types>> {
    let payload = match &entry.payload {
        Payload::Blank => EntryPayload::Blank,
        Payload::Edit(edit) => EntryPayload::Normal(edit.clone()),
        Payload::Members(members) => EntryPayload::Membership(membership(members)?),
    };
    Ok(openraft::Entry { log_id: log_id(entry.position), payload })
}

pub fn stored_entry(entry: EntryOf<Types>) -> Entry {
    let payload = match entry.payload {
        EntryPayload::Blank => Payload::Blank,
        EntryPayload::Normal(edit) => Payload::Edit(edit),
        EntryPayload::Membership(membership) => Payload::Members(stored_members(&membership)),
    };
    Entry { position: position(entry.log_id), payload }
}

pub fn snapshot_meta(meta: &ImageMeta) -> io::Result<SnapshotMetaOf<Types>> {
    let last_membership = StoredMembership::new(meta.members_since.map(log_id), membership(&meta.members)?);
    Ok(SnapshotMeta { last_log_id: meta.applied.map(log_id), last_membership })
}

pub fn image_meta(meta: &SnapshotMetaOf<Types>) -> ImageMeta {
    let (members, since) = (stored_members(meta.last_membership.membership()), meta.last_membership.log_id());
    ImageMeta { applied: meta.last_log_id.map(position), members, members_since: since.map(position) }
}

pub fn stored_members(membership: &MembershipOf<Types>) -> Members {
    let seats = membership.nodes().map(|(&id, seat)| (id, seat.clone())).collect();
    Members { voters: membership.get_joint_config().clone(), seats }
}

fn membership(members: &Members) -> io::Result<MembershipOf<Types>> {
    if members.voters.is_empty() {
        return Ok(Membership::default());
    }
    Membership::new(members.voters.clone(), members.seats.clone()).map_err(malformed)
}

//! What the log's segments hold. These types are a stored format: add variants at the end, and change none.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::SegmentId;
use crate::namespace::Edit;

#[derive(Debug, Serialize, Deserialize)]
pub enum Record {
    /// Opens each segment, so that the newest one alone gives the vote.
    Start {
        segment: SegmentId,
        vote: Option<Vote>,
    },
    Vote(Vote),
    Entry(Entry),
    /// Follows the start of each segment, in the log of any member but the founder.
    Joiner(u64),
}

impl Record {
    pub fn entry_index(&self) -> Option<u64> {
        if let Self::Entry(entry) = self { Some(entry.position.index) } else { None }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub position: Position,
    pub payload: Payload,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub term: u64,
    pub index: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Payload {
    /// What a new leader commits first.
    Blank,
    Edit(SharedEdit),
    Members(Members),
}

/// The NameNodes of a group.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Members {
    /// Two sets while the group is changing.
    pub voters: Vec<BTreeSet<u64>>,
    /// Of the voters, and of those that are still catching up.
    pub seats: BTreeMap<u64, Seat>,
}

/// What a member is called in the settings, and where it is. It is stored as `NAME=HOST:PORT`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Seat {
    pub name: String,
    pub address: String,
}

impl From<String> for Seat {
    fn from(text: String) -> Self {
        let (name, address) = text.rsplit_once('=').unwrap_or_default();
        Self { name: name.into(), address: address.into() }
    }
}

impl From<Seat> for String {
    fn from(seat: Seat) -> Self {
        if seat.address.is_empty() { Self::new() } else { format!("{}={}", seat.name, seat.address) }
    }
}

impl Members {
    /// The member that `format` makes.
    pub const FOUNDER: u64 = 1;

    pub fn founder_alone() -> Self {
        Self { voters: vec![[Self::FOUNDER].into()], seats: [(Self::FOUNDER, Seat::default())].into() }
    }

    pub fn voter_ids(&self) -> BTreeSet<u64> {
        self.voters.iter().flatten().copied().collect()
    }

    /// There are two while one takes the other's place.
    pub fn named(&self, name: &str) -> impl Iterator<Item = u64> {
        self.seats.iter().filter(move |(_, seat)| seat.name == name).map(|(&id, _)| id)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vote {
    pub term: u64,
    pub member: u64,
    /// Whether a quorum has granted it.
    pub is_won: bool,
}

/// An edit that the log's writer and the state machine hold at once.
#[derive(Clone, Debug)]
pub struct SharedEdit(pub Arc<Edit>);

impl Serialize for SharedEdit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Edit::serialize(&self.0, serializer)
    }
}

impl<'de> Deserialize<'de> for SharedEdit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Edit::deserialize(deserializer).map(|edit| Self(edit.into()))
    }
}

impl fmt::Display for SharedEdit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.operation.purpose())
    }
}

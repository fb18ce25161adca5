//! What NameNodes say to each other. Add variants at the end, and change none, or a group cannot be upgraded in turn.

use std::io;

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tusk_protocol::net::malformed;

use crate::storage::{Entry, ImageMeta, Position, Seat, Vote};

#[derive(Serialize, Deserialize)]
pub struct Envelope {
    /// Absent from a NameNode that is not in a group yet.
    pub from: Option<Sender>,
    /// Whoever has that member's address now must not answer for it.
    pub to: Option<u64>,
    pub request: Request,
}

#[derive(Serialize, Deserialize)]
pub struct Sender {
    pub group_id: String,
    pub member: u64,
    pub seat: Seat,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Gets a [`Standing`].
    Probe,
    /// Gets a piece of an image, which is empty at its end.
    ReadImage {
        index: u64,
        offset: u64,
    },
    /// From a member that hears no leader or has no seat. It says what its settings call the one that it greets.
    Hello {
        known_as: Seat,
    },
    /// Gets an [`Appended`], and the follower's lease in milliseconds.
    Append {
        vote: Vote,
        previous: Option<Position>,
        entries: Vec<Entry>,
        committed: Option<Position>,
    },
    /// Gets a [`Ballot`].
    Vote {
        vote: Vote,
        last: Option<Position>,
        on_behalf_of: Option<Vote>,
        is_trial: bool,
    },
    /// Has the follower fetch this image and start over from it. Gets the follower's [`Vote`].
    Install {
        vote: Vote,
        meta: ImageMeta,
    },
    HandOver {
        vote: Vote,
        successor: u64,
        last: Option<Position>,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Standing {
    pub group_id: String,
    pub filesystem_id: String,
    /// Whether a majority has just confirmed that it does.
    pub leads: bool,
    /// Whether the group has ever got beyond one voter, as far as this member knows.
    pub has_several_voters: bool,
    pub newest_image: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub enum Appended {
    UpTo(Option<Position>),
    /// With samples of the follower's log.
    Conflict(Position, Option<Vec<Position>>),
    HigherVote(Vote),
}

#[derive(Serialize, Deserialize)]
pub struct Ballot {
    pub vote: Vote,
    pub last: Option<Position>,
    pub is_granted: bool,
}

pub fn encode(message: &impl Serialize) -> Bytes {
    postcard::to_stdvec(message).expect("every message can be serialized").into()
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    postcard::from_bytes(bytes).map_err(malformed)
}

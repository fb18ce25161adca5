//! One file of the log, and how a write that a crash tore is told from damage.
//!
//! Bad bytes with no sound frame after them, and beyond the [seal](super::seal), were never acknowledged. Any others
//! are damage.

use std::io;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use tusk_protocol::net::malformed;

use super::frames::{self, Format, Frame, HEADER_LEN};
use super::{Members, Record, Vote};

pub(super) const FORMAT: Format = Format { magic: b"tusk log", version: 1 };

/// A segment overrides what earlier ones hold from its first index on, which is how the log is ever cut back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SegmentId {
    pub number: u64,
    pub first_index: u64,
}

impl SegmentId {
    pub(super) fn file_name(self) -> String {
        format!("edits_{:010}_{:019}", self.number, self.first_index)
    }

    pub(super) fn from_file_name(name: &str) -> Option<Self> {
        let (number, first_index) = name.strip_prefix("edits_")?.split_once('_')?;
        Some(Self { number: number.parse().ok()?, first_index: first_index.parse().ok()? })
    }

    /// The content of a new segment.
    pub(super) fn opening(self, member: u64, vote: Option<Vote>) -> Vec<u8> {
        let mut frame = Frame::new();
        frame.push(&Record::Start { segment: self, vote });
        if member != Members::FOUNDER {
            frame.push(&Record::Joiner(member));
        }
        [FORMAT.preamble(), frame.finish(Format::LEN as u64)].concat()
    }
}

/// A segment's bytes, and how far they are sound.
pub(super) struct Scan {
    bytes: Vec<u8>,
    payloads: Vec<Range<usize>>,
    /// How much of the file is shown to have been durable.
    pub durable_len: usize,
}

impl Scan {
    pub fn new(bytes: Vec<u8>) -> Self {
        let mut scan = Self { bytes, payloads: Vec::new(), durable_len: 0 };
        let mut offset = Format::LEN;
        if FORMAT.check(&scan.bytes).is_ok() {
            while let Some(payload) = frames::payload_at(&scan.bytes, offset) {
                offset = payload.end;
                scan.payloads.push(payload);
            }
        }
        // The opening was synced before the file got its name.
        scan.durable_len = Format::LEN + HEADER_LEN;
        let end = scan.bytes.iter().rposition(|&byte| byte != 0).unwrap_or(0);
        while offset < end {
            // A header is proof enough, and trusting its length keeps this linear on any input.
            let header = frames::header_at(&scan.bytes, offset);
            scan.durable_len = if header.is_some() { offset } else { scan.durable_len };
            offset += header.map_or(1, |header| HEADER_LEN + header.len);
        }
        scan
    }

    /// The file, up to the end of its last sound frame.
    pub fn sound_bytes(&self) -> &[u8] {
        &self.bytes[..self.payloads.last().map_or(0, |payload| payload.end)]
    }

    /// Fails if this copy lacks some of the first `durable_len` bytes.
    pub fn check_reaches(&self, durable_len: usize) -> io::Result<()> {
        FORMAT.check(&self.bytes)?;
        match self.sound_bytes().len() {
            len if len < durable_len => Err(malformed(format!("it has bad bytes after offset {len}"))),
            _ => Ok(()),
        }
    }

    pub fn records(&self) -> impl Iterator<Item = io::Result<Record>> {
        self.payloads.iter().flat_map(|payload| frames::records(&self.bytes[payload.clone()]))
    }
}

/// The number of records in a segment of the log.
pub fn parse_log(bytes: &[u8]) -> io::Result<usize> {
    let scan = Scan::new(bytes.to_vec());
    scan.check_reaches(scan.durable_len)?;
    scan.records().try_fold(0, |count, record| record.map(|_| count + 1))
}

//! Writing the log, to every folder at once, and reading it back.

use std::io;
use std::path::Path;

use tusk_daemon::DiskFile;
use tusk_protocol::net::malformed;

use super::frames::Frame;
use super::seal::Seal;
use super::segment::Scan;
use super::{Entry, Folders, Record, SegmentId, Vote};

/// Small, since a start rewrites the last segment and a reader decodes whole ones.
const SEGMENT_BYTES: u64 = 4 << 20;
/// Files grow by zeros in steps of this, since a sync that need not change a file's size is several times faster.
const GROWTH_BYTES: u64 = 128 << 10;

pub struct EditLog {
    folders: Folders,
    /// Oldest first. The last is being written.
    segments: Vec<SegmentId>,
    /// Its copies. One that fails is never written again, and its folder is next tried with a new segment.
    copies: Vec<OpenCopy>,
    len: u64,
    allocated: u64,
    next_index: u64,
    member: u64,
    vote: Option<Vote>,
}

struct OpenCopy {
    segment: DiskFile,
    seal: DiskFile,
}

impl EditLog {
    /// Goes on in a new segment after `segments`.
    pub(super) fn resume(
        folders: Folders,
        segments: Vec<SegmentId>,
        next_index: u64,
        member: u64,
        vote: Option<Vote>,
    ) -> io::Result<Self> {
        let mut log = Self { folders, segments, copies: Vec::new(), len: 0, allocated: 0, next_index, member, vote };
        log.start_segment(next_index)?;
        Ok(log)
    }

    pub fn segments(&self) -> &[SegmentId] {
        &self.segments
    }

    /// Makes votes and consecutive entries durable, with one sync per folder. After an error the log must not be used.
    pub fn append(&mut self, records: &[Record]) -> io::Result<()> {
        let mut indexes = records.iter().filter_map(Record::entry_index);
        // The first index jumps when an image from another member has replaced the entries before it.
        let first_index = indexes.clone().next().unwrap_or(self.next_index);
        if first_index != self.next_index || self.len >= SEGMENT_BYTES {
            self.start_segment(first_index)?;
        }
        self.next_index = indexes.next_back().map_or(first_index, |last| last + 1);
        let mut frame = Frame::new();
        for record in records {
            frame.push(record);
            if let Record::Vote(vote) = record {
                self.vote = Some(*vote);
            }
        }
        let mut bytes = frame.finish(self.len);
        let (offset, end) = (self.len, self.len + bytes.len() as u64);
        if end > self.allocated {
            self.allocated = end.next_multiple_of(GROWTH_BYTES);
            bytes.resize((self.allocated - offset) as usize, 0);
        }
        self.len = end;
        Folders::retain_working(&mut self.copies, |copy| copy.segment.write_at(offset, &bytes))?;
        Folders::retain_working(&mut self.copies, |copy| copy.segment.sync())
    }

    /// Leaves proof that the last append was durable. Callers need not wait for it.
    pub fn seal(&mut self) -> io::Result<()> {
        let segment = *self.segments.last().expect("a log has a segment");
        let seal = Seal { segment, durable_len: self.len }.bytes();
        Folders::retain_working(&mut self.copies, |copy| copy.seal.write_at(0, &seal))
    }

    /// Durably drops every entry from `first_index` on, if there are any.
    pub fn start_segment(&mut self, first_index: u64) -> io::Result<()> {
        let number = self.segments.last().map_or(0, |last| last.number + 1);
        let segment = SegmentId { number, first_index };
        let (disk, opening) = (&self.folders.disk, segment.opening(self.member, self.vote));
        self.copies = self.folders.in_each(|dir| {
            let path = dir.join(segment.file_name());
            disk.replace(&path, &opening)?;
            Ok(OpenCopy { segment: disk.open(&path)?, seal: Seal::create_file(disk, dir)? })
        })?;
        self.segments.push(segment);
        (self.len, self.allocated, self.next_index) = (opening.len() as u64, 0, first_index);
        self.seal()
    }

    /// Removes the segments that hold nothing from `index` on.
    pub fn remove_before(&mut self, index: u64) {
        let Some(keep) = self.segments.iter().rposition(|segment| segment.first_index <= index) else { return };
        self.segments.drain(..keep);
        let oldest = self.segments[0];
        self.folders.remove_where(|name| SegmentId::from_file_name(name).is_some_and(|segment| segment < oldest));
    }
}

/// The entries of a segment, from a copy that has the one at `index`.
pub fn read_entries(folders: &Folders, segment: SegmentId, index: u64) -> io::Result<Vec<Entry>> {
    let read = |dir: &Path| {
        let path = dir.join(segment.file_name());
        let mut entries = Vec::new();
        for record in Scan::new(folders.disk.read(&path)?).records() {
            if let Record::Entry(entry) = record? {
                entries.push(entry);
            }
        }
        match entries.last() {
            Some(last) if last.position.index >= index => Ok(entries),
            _ => Err(malformed(format!("{} has lost entry {index}", path.display()))),
        }
    };
    folders.in_any(read)
}

//! Writing the log, to every folder at once, and reading it back.

use std::io;
use std::path::Path;

use tusk_daemon::DiskFile;
use tusk_protocol::net::malformed;

use super::frames::Frame;
use super::segment::{Scan, seal};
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
    files: Vec<DiskFile>,
    len: u64,
    allocated: u64,
    next_index: u64,
    member: u64,
    vote: Option<Vote>,
}

impl EditLog {
    /// Goes on in a new segment after `segments`, whose last is `len` bytes long.
    pub(super) fn resume(
        folders: Folders,
        segments: Vec<SegmentId>,
        len: u64,
        next_index: u64,
        member: u64,
        vote: Option<Vote>,
    ) -> io::Result<Self> {
        let name = segments.last().expect("a log has a segment").file_name();
        let files = folders.in_each(|dir| folders.disk.open(&dir.join(&name)))?;
        let mut log = Self { folders, segments, files, len, allocated: len, next_index, member, vote };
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
        self.on_each_file(|file| file.write_at(offset, &bytes))?;
        self.on_each_file(DiskFile::sync)
    }

    /// Leaves proof that the last append was durable. Callers need not wait for it.
    pub fn seal(&mut self) -> io::Result<()> {
        let (offset, seal) = (self.len, seal(self.len));
        self.on_each_file(|file| file.write_at(offset, &seal))
    }

    /// Durably drops every entry from `first_index` on, if there are any.
    pub fn start_segment(&mut self, first_index: u64) -> io::Result<()> {
        let number = self.segments.last().map_or(0, |last| last.number + 1);
        let segment = SegmentId { number, first_index };
        let (disk, opening) = (&self.folders.disk, segment.opening(self.member, self.vote));
        let files = self.folders.in_each(|dir| {
            let path = dir.join(segment.file_name());
            disk.replace(&path, &opening)?;
            disk.open(&path)
        })?;

        let mut frame = Frame::new();
        frame.push(&Record::Continued);
        let continued = frame.finish(self.len);
        for old in std::mem::replace(&mut self.files, files) {
            // Only a safeguard, which the log is whole without.
            old.write_at(self.len, &continued).unwrap_or_else(|error| tracing::warn!("{error}"));
        }
        self.segments.push(segment);
        (self.len, self.allocated, self.next_index) = (opening.len() as u64, 0, first_index);
        Ok(())
    }

    /// Removes the segments that hold nothing from `index` on.
    pub fn remove_before(&mut self, index: u64) {
        let Some(keep) = self.segments.iter().rposition(|segment| segment.first_index <= index) else { return };
        self.segments.drain(..keep);
        let oldest = self.segments[0];
        self.folders.remove_where(|name| SegmentId::from_file_name(name).is_some_and(|segment| segment < oldest));
    }

    fn on_each_file(&mut self, action: impl Fn(&DiskFile) -> io::Result<()>) -> io::Result<()> {
        Folders::retain_working(&mut self.files, |file| action(file))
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

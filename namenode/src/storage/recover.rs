//! Opening the name folders after a stop of any kind.
//!
//! Nothing is written until an image and a log are found that hold every acknowledged edit between them. Then each
//! copy that is missing, short or damaged is made again from a sound one.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use tusk_daemon::{Disk, Identity, StorageDir};
use tusk_protocol::net::{at, malformed};

use super::folders::{ROLE, first_in_use};
use super::image;
use super::seal::Seal;
use super::segment::Scan;
use super::{EditLog, Entry, Folders, Image, Members, Payload, Position, Record, SegmentId, Vote, read_image};
use crate::Error;

pub struct Recovered {
    /// They keep other servers out until they are dropped.
    pub locks: Vec<StorageDir>,
    pub folders: Folders,
    pub image: Image,
    pub image_path: PathBuf,
    pub log: EditLog,
    /// The last entry after the image, if there is one.
    pub last_entry: Option<Position>,
    pub vote: Option<Vote>,
    /// This NameNode's id in its group.
    pub member: u64,
    /// The last that the log names, committed or not.
    pub members: Members,
}

impl Recovered {
    pub fn is_sole_voter(&self) -> bool {
        self.members.voter_ids() == [self.member].into()
    }
}

pub fn recover(disk: &Disk, roots: &[PathBuf]) -> Result<Recovered, Error> {
    let identities = read_identities(roots)?;
    if first_in_use(roots)?.is_none() {
        return Err(Error::NotFormatted(roots[0].clone()));
    }
    let locks = roots.iter().map(|root| StorageDir::lock(disk, root)).collect::<Result<Vec<_>, _>>()?;
    let folders = Folders::new(disk, roots);
    let damaged = |error: io::Error| Error::Damaged(error.to_string());

    let image_indexes = folders.list(image::index_of)?;
    let (image, image_path) = load_newest(&folders, image_indexes.iter().rev().copied()).map_err(damaged)?;
    for (root, identity) in roots.iter().zip(&identities) {
        if identity.as_ref().is_some_and(|identity| identity.filesystem_id != image.identity.filesystem_id) {
            let problem = format!("belongs to another filesystem than {}", image_path.display());
            return Err(tusk_daemon::Error::ForeignStorage { dir: root.clone(), problem }.into());
        }
    }
    let segments = Vec::from_iter(folders.list(SegmentId::from_file_name)?);
    let mut members = image.meta.members.clone();
    let note_members = |entry: Entry| {
        if let Payload::Members(later) = entry.payload {
            members = later;
        }
    };
    let tail = Tail::read(&folders, &segments, image.meta.index(), note_members).map_err(damaged)?;
    tail.check_reaches(image_indexes.last()).map_err(damaged)?;

    // Another folder may have failed before this one was emptied, and a voter must have all that it acknowledged.
    for root in roots.iter().filter(|_| members.voter_ids().len() > 1) {
        if first_in_use(std::slice::from_ref(root))?.is_none() {
            return Err(Error::Damaged(format!("{} is empty, and may have had the newest edits", root.display())));
        }
    }

    folders.remove_where(|name| name.ends_with(".new"));
    if roots.len() > 1 {
        image_indexes.into_iter().try_for_each(|index| repair_image(&folders, index))?;
    }
    repair_log(&folders, &segments)?;
    for (dir, _) in locks.iter().zip(&identities).filter(|(_, identity)| identity.is_none()) {
        dir.write_identity(disk, &image.identity)?;
    }
    let Tail { next_index, last_entry, member, vote } = tail;
    let log = EditLog::resume(folders.clone(), segments, next_index, member, vote)?;
    Ok(Recovered { locks, folders, image, image_path, log, last_entry, vote, member, members })
}

/// The namespace after every entry in a name folder, which is only read. Any of them may have been acknowledged.
pub(super) fn replay(disk: &Disk, root: &Path) -> Result<Image, Error> {
    let roots = [root.to_owned()];
    first_in_use(&roots)?.ok_or_else(|| Error::NotFormatted(root.into()))?;
    let (_lock, folders) = (StorageDir::lock(disk, root)?, Folders::new(disk, &roots));
    let read = || {
        let image_indexes = folders.list(image::index_of)?;
        let (mut image, _) = load_newest(&folders, image_indexes.iter().rev().copied())?;
        let segments = Vec::from_iter(folders.list(SegmentId::from_file_name)?);
        let tail = Tail::read(&folders, &segments, image.meta.index(), |entry| {
            image.meta.applied = Some(entry.position);
            if let Payload::Edit(edit) = entry.payload {
                // One that is refused now was refused then.
                drop((image.namespace.apply(&edit.0), image.namespace.take_block_events()));
            }
        })?;
        tail.check_reaches(image_indexes.last()).map(|()| image)
    };
    read().map_err(|error| Error::Damaged(error.to_string()))
}

/// A `VERSION` file that is missing or damaged can be made again, since each image says the same.
fn read_identities(roots: &[PathBuf]) -> Result<Vec<Option<Identity>>, tusk_daemon::Error> {
    let read = |root: &PathBuf| match StorageDir::inspect(root, ROLE) {
        Err(tusk_daemon::Error::DamagedVersion { .. }) => Ok(None),
        identity => identity,
    };
    roots.iter().map(read).collect()
}

fn load_newest(folders: &Folders, newest_first: impl Iterator<Item = u64>) -> io::Result<(Image, PathBuf)> {
    let mut first_error = None;
    for index in newest_first {
        let load = |dir: &Path| {
            let path = dir.join(image::file_name(index));
            read_image(&folders.disk, &path).map(|image| (image, path))
        };
        match folders.in_any(load) {
            Ok(loaded) => return Ok(loaded),
            Err(error) => {
                tracing::warn!("{error}");
                first_error.get_or_insert(error);
            }
        }
    }
    Err(first_error.unwrap_or_else(|| malformed("there is no image")))
}

/// What the log says after an image.
#[derive(Default)]
struct Tail {
    next_index: u64,
    last_entry: Option<Position>,
    member: u64,
    vote: Option<Vote>,
}

impl Tail {
    /// `visit` is given each entry after the image.
    fn read(
        folders: &Folders,
        segments: &[SegmentId],
        image_index: u64,
        mut visit: impl FnMut(Entry),
    ) -> io::Result<Self> {
        let lost = |index: u64| malformed(format!("the segment of the log with entry {index} is missing"));
        let start = segments.iter().rposition(|segment| segment.first_index <= image_index + 1);
        let needed = &segments[start.ok_or_else(|| lost(image_index + 1))?..];
        let mut tail = Self { next_index: needed[0].first_index, member: Members::FOUNDER, ..Self::default() };
        let seal = Seal::furthest(folders);
        for (place, &segment) in needed.iter().enumerate() {
            if segment.first_index > tail.next_index || segment.number != needed[0].number + place as u64 {
                return Err(lost(tail.next_index));
            }
            let overridden_from = needed[place + 1..].iter().map(|later| later.first_index).min().unwrap_or(u64::MAX);
            let (path, scan) = best_copy(folders, segment)?;
            let sealed_len = seal.filter(|seal| seal.segment == segment).map_or(0, |seal| seal.durable_len);
            scan.check_reaches(sealed_len as usize)
                .and_then(|()| tail.follow(segment, &scan, image_index + 1..overridden_from, &mut visit))
                .map_err(at(&path))?;
        }
        if seal.map(|seal| seal.segment) > needed.last().copied() {
            return Err(lost(tail.next_index));
        }
        tail.next_index = tail.next_index.max(image_index + 1);
        Ok(tail)
    }

    fn check_reaches(&self, newest_image: Option<&u64>) -> io::Result<()> {
        let Some(&index) = newest_image.filter(|&&index| index >= self.next_index) else { return Ok(()) };
        Err(malformed(format!("{} is unreadable, and the log ends before it", image::file_name(index))))
    }

    /// Visits the entries in `wanted`.
    fn follow(
        &mut self,
        id: SegmentId,
        scan: &Scan,
        wanted: Range<u64>,
        visit: &mut impl FnMut(Entry),
    ) -> io::Result<()> {
        self.next_index = id.first_index;
        for record in scan.records() {
            match record? {
                Record::Start { segment, vote } if segment == id => self.vote = vote,
                Record::Joiner(member) => self.member = member,
                Record::Vote(vote) => self.vote = Some(vote),
                Record::Entry(entry) if entry.position.index == self.next_index => {
                    if wanted.contains(&self.next_index) {
                        self.last_entry = Some(entry.position);
                        visit(entry);
                    }
                    self.next_index += 1;
                }
                Record::Start { .. } | Record::Entry(_) => return Err(malformed("a record is out of place")),
            }
        }
        Ok(())
    }
}

/// The longest copy of a segment, provided that no copy shows there was more.
fn best_copy(folders: &Folders, segment: SegmentId) -> io::Result<(PathBuf, Scan)> {
    let mut copies = Vec::new();
    for path in folders.dirs.iter().map(|dir| dir.join(segment.file_name())) {
        match folders.disk.read(&path) {
            Ok(bytes) => copies.push((path, Scan::new(bytes))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => tracing::warn!("{error}"),
        }
    }
    let durable_len = copies.iter().map(|(_, scan)| scan.durable_len).max().unwrap_or(0);
    let best = copies.into_iter().max_by_key(|(_, scan)| scan.sound_bytes().len());
    let (path, scan) = best.ok_or_else(|| malformed(format!("no copy of {} can be read", segment.file_name())))?;
    scan.check_reaches(durable_len).map_err(at(&path))?;
    Ok((path, scan))
}

fn repair_log(folders: &Folders, segments: &[SegmentId]) -> io::Result<()> {
    let (&last, earlier) = segments.split_last().expect("a log has a segment");
    for &segment in earlier.iter().filter(|_| folders.dirs.len() > 1) {
        // One that has no sound copy is older than the image, or the start would have been refused.
        let Ok((_, best)) = best_copy(folders, segment) else { continue };
        for path in folders.dirs.iter().map(|dir| dir.join(segment.file_name())) {
            if !folders.disk.read(&path).is_ok_and(|bytes| bytes.starts_with(best.sound_bytes())) {
                tracing::warn!("repairing {}", path.display());
                folders.disk.replace(&path, best.sound_bytes())?;
            }
        }
    }
    // After a sync that failed, the cache still gives back bytes that the disk lacks. So the last is always rewritten.
    let (_, best) = best_copy(folders, last)?;
    folders.dirs.iter().try_for_each(|dir| folders.disk.replace(&dir.join(last.file_name()), best.sound_bytes()))
}

fn repair_image(folders: &Folders, index: u64) -> io::Result<()> {
    let (disk, paths) = (&folders.disk, folders.dirs.iter().map(|dir| dir.join(image::file_name(index))));
    let (sound, unsound): (Vec<_>, Vec<_>) = paths.partition(|path| image::verify(disk, path).is_ok());
    let Some(source) = sound.first() else { return Ok(()) };
    for path in unsound {
        tracing::warn!("repairing {}", path.display());
        let copy = disk.create(&path.with_added_extension("new"))?;
        let mut input = io::BufReader::with_capacity(1 << 20, std::fs::File::open(source)?);
        io::copy(&mut input, &mut copy.cursor(0))?;
        copy.sync()?;
        disk.rename(copy.path(), &path)?;
        disk.sync_dir(&path.with_file_name(""))?;
    }
    Ok(())
}

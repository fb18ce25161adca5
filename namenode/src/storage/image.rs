//! The FsImage: a frame that says where in the log it stands, frames of the namespace's records, and an empty frame.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tusk_daemon::{CancellationToken, Disk, DiskFile, Identity};
use tusk_protocol::net::{at, malformed};

use super::frames::{self, Format, Frame, HEADER_LEN, Header};
use super::{Folders, Members, Position};
use crate::namespace::Namespace;
use crate::namespace::image::Loader;

pub(super) const FORMAT: Format = Format { magic: b"tusk img", version: 1 };
const FRAME_BYTES: usize = 1 << 20;

pub struct Image {
    pub identity: Identity,
    pub meta: ImageMeta,
    pub namespace: Namespace,
}

/// Where in the log a namespace stands.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageMeta {
    pub applied: Option<Position>,
    pub members: Members,
    pub members_since: Option<Position>,
}

impl ImageMeta {
    pub fn index(&self) -> u64 {
        self.applied.map_or(0, |position| position.index)
    }
}

pub(super) fn file_name(index: u64) -> String {
    format!("fsimage_{index:019}")
}

pub(super) fn index_of(file_name: &str) -> Option<u64> {
    file_name.strip_prefix("fsimage_")?.parse().ok()
}

impl Image {
    /// Writes it to every folder that takes it, and returns one of the copies.
    pub fn write(&self, folders: &Folders, stop: &CancellationToken) -> io::Result<PathBuf> {
        let name = file_name(self.meta.index());
        let temporary = format!("{name}.new");
        let written = self.write_as(&temporary, &name, folders, stop);
        // What is left of a copy that failed may be what fills the disk.
        folders.remove_where(|other| other == temporary);
        written
    }

    fn write_as(
        &self,
        temporary: &str,
        name: &str,
        folders: &Folders,
        stop: &CancellationToken,
    ) -> io::Result<PathBuf> {
        let disk = &folders.disk;
        let mut out = Copies { files: folders.in_each(|dir| disk.create(&dir.join(temporary)))?, len: 0 };
        out.write(FORMAT.preamble())?;
        let mut frame = Frame::new();
        frame.push(&(&self.identity, &self.meta));
        out.write_frame(&mut frame)?;
        self.namespace.save(|record| {
            if frame.len() >= FRAME_BYTES {
                if stop.is_cancelled() {
                    return Err(io::Error::other("the NameNode is stopping"));
                }
                out.write_frame(&mut frame)?;
            }
            frame.push(record);
            Ok(())
        })?;
        out.write_frame(&mut frame)?;
        out.write_frame(&mut frame)?;
        Folders::retain_working(&mut out.files, |file| {
            file.sync()?;
            disk.rename(file.path(), &file.path().with_file_name(name))?;
            disk.sync_dir(&file.path().with_file_name(""))
        })?;
        Ok(out.files[0].path().with_file_name(name))
    }
}

struct Copies {
    files: Vec<DiskFile>,
    len: u64,
}

impl Copies {
    /// Leaves `frame` empty.
    fn write_frame(&mut self, frame: &mut Frame) -> io::Result<()> {
        self.write(std::mem::replace(frame, Frame::new()).finish(self.len))
    }

    fn write(&mut self, bytes: Vec<u8>) -> io::Result<()> {
        let (offset, len) = (self.len, bytes.len() as u64);
        self.len += len;
        Folders::retain_working(&mut self.files, |file| {
            // Gigabytes left for the final sync would stall the log's syncs on the same disk.
            file.write_at(offset, &bytes).map(|()| file.start_writeback(offset, len))
        })
    }
}

pub fn read_image(disk: &Disk, path: &Path) -> io::Result<Image> {
    load(disk.open_read_only(path)?.cursor(0)).map_err(at(path))
}

/// Checks an image's checksums, without building its namespace.
pub fn verify(disk: &Disk, path: &Path) -> io::Result<()> {
    let file = disk.open_read_only(path)?;
    let skim = || {
        let mut reader = Reader::open(file.cursor(0))?.0;
        while reader.next_payload()?.is_some() {}
        Ok(())
    };
    skim().map_err(at(path))
}

/// The number of inodes in an image.
pub fn parse_image(bytes: &[u8]) -> io::Result<usize> {
    Ok(load(bytes)?.namespace.tree().root().walk().count())
}

fn load(input: impl Read) -> io::Result<Image> {
    let (mut reader, identity, meta) = Reader::open(input)?;
    let mut loader = Loader::default();
    while let Some(payload) = reader.next_payload()? {
        frames::records(payload).try_for_each(|record| loader.add(record?).map_err(malformed))?;
    }
    Ok(Image { identity, meta, namespace: loader.finish().map_err(malformed)? })
}

pub(super) struct Reader<R> {
    input: R,
    offset: u64,
    buffer: Vec<u8>,
}

impl<R: Read> Reader<R> {
    pub fn open(input: R) -> io::Result<(Self, Identity, ImageMeta)> {
        let mut reader = Self { input, offset: 0, buffer: Vec::new() };
        FORMAT.check(reader.read(Format::LEN)?)?;
        let first = frames::records(reader.next_payload()?.unwrap_or_default()).next();
        let (identity, meta) = first.unwrap_or_else(|| Err(malformed("it is empty")))?;
        Ok((reader, identity, meta))
    }

    /// None at the end.
    pub fn next_payload(&mut self) -> io::Result<Option<&[u8]>> {
        let offset = self.offset;
        let damaged = || malformed(format!("it has bad bytes, or none, after offset {offset}"));
        let header = self.read(HEADER_LEN)?.first_chunk().and_then(|bytes| Header::parse(bytes, offset));
        let header = header.ok_or_else(damaged)?;
        let payload = self.read(header.len)?;
        if header.matches(payload) { Ok(Some(payload).filter(|payload| !payload.is_empty())) } else { Err(damaged()) }
    }

    /// Gives fewer bytes at the end of the input, so a length that lies costs no memory.
    fn read(&mut self, len: usize) -> io::Result<&[u8]> {
        self.buffer.clear();
        self.offset += self.input.by_ref().take(len as u64).read_to_end(&mut self.buffer)? as u64;
        Ok(&self.buffer)
    }
}

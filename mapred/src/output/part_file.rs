//! The file that one attempt writes.

use std::io::{self, Write};

use tusk_client::blocking::{FileSystem, Writer};
use tusk_client::codec::{Codec, Encoder};
use tusk_client::{CreateOptions, FsPath};

use super::BatchWriter;
use crate::engine::{Batch, Sink};
use crate::{Error, Result};

const BUFFER_BYTES: usize = 256 << 10;

pub struct PartFile {
    path: FsPath,
    stream: Stream,
    format: Box<dyn BatchWriter>,
    buffer: Vec<u8>,
    has_records: bool,
}

enum Stream {
    Plain(Box<Writer>),
    Compressed(Box<Encoder<Writer>>),
}

impl PartFile {
    pub fn create(fs: &FileSystem, path: FsPath, format: Box<dyn BatchWriter>, codec: Option<Codec>) -> Result<Self> {
        let file = fs.create(&path, &CreateOptions { needs_parent: true, ..CreateOptions::default() })?;
        let stream = match codec {
            Some(codec) => Stream::Compressed(Box::new(codec.writer(file).map_err(Error::writing(&path))?)),
            None => Stream::Plain(Box::new(file)),
        };
        Ok(Self { path, stream, format, buffer: Vec::new(), has_records: false })
    }

    pub fn has_records(&self) -> bool {
        self.has_records
    }

    /// Adds a record that is encoded already.
    #[inline]
    pub fn push(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        self.has_records = true;
        self.format.write_one(key, value, &mut self.buffer)?;
        self.drain_if_full()
    }

    #[inline]
    fn drain_if_full(&mut self) -> Result<()> {
        if self.buffer.len() >= BUFFER_BYTES {
            self.stream.drain(&mut self.buffer).map_err(Error::writing(&self.path))?;
        }
        Ok(())
    }

    /// Makes the file durable, and returns its length.
    pub fn close(self) -> Result<u64> {
        let Self { path, mut stream, format, mut buffer, .. } = self;
        format.finish(&mut buffer)?;
        let file = stream.drain(&mut buffer).and_then(|()| stream.finish()).map_err(Error::writing(&path))?;
        let len_bytes = file.position();
        file.close()?;
        Ok(len_bytes)
    }
}

impl Sink for PartFile {
    fn accept(&mut self, batch: &Batch) -> Result<()> {
        self.has_records |= !batch.entries().is_empty();
        self.format.write(batch, &mut self.buffer)?;
        self.drain_if_full()
    }
}

impl Stream {
    fn drain(&mut self, buffer: &mut Vec<u8>) -> io::Result<()> {
        match self {
            Self::Plain(file) => file.write_all(buffer)?,
            Self::Compressed(encoder) => encoder.write_all(buffer)?,
        }
        buffer.clear();
        Ok(())
    }

    fn finish(self) -> io::Result<Writer> {
        match self {
            Self::Plain(file) => Ok(*file),
            Self::Compressed(encoder) => encoder.finish(),
        }
    }
}

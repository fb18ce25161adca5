//! Merging sorted runs into one stream, with one block of each in memory.

use std::path::Path;
use std::sync::Arc;

use tempfile::{NamedTempFile, TempPath};
use tusk_client::codec::Codec;

use super::combine::{Combiner, Folding};
use super::head::Head;
use super::run::{Run, RunReader, RunWriter};
use crate::progress::Progress;
use crate::{Error, Result};

/// The records of several runs, in the order of their keys.
pub struct Merge {
    readers: Vec<RunReader>,
    /// A binary heap of the readers that are at a record, with the least key on top.
    heap: Vec<(Head, usize)>,
    records_passed: u64,
}

impl Merge {
    fn new(runs: Vec<Run>, codec: Option<Codec>, progress: &Progress) -> Result<Self> {
        progress.expect(runs.iter().map(Run::len_bytes).sum());
        let mut merge = Self { readers: Vec::new(), heap: Vec::new(), records_passed: 0 };
        for run in runs {
            let mut reader = run.open(codec, progress.clone())?;
            if reader.advance()? {
                merge.heap.push((Head::of(reader.key()), merge.readers.len()));
                merge.readers.push(reader);
            }
        }
        (0..merge.heap.len() / 2).rev().for_each(|index| merge.sift_down(index));
        Ok(merge)
    }

    /// The current key and value.
    #[inline]
    pub fn peek(&self) -> Option<(&[u8], &[u8])> {
        let reader = &self.readers[self.heap.first()?.1];
        Some((reader.key(), reader.value()))
    }

    /// Moves past the current record, which must exist.
    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        let reader = &mut self.readers[self.heap[0].1];
        if reader.advance()? {
            self.heap[0].0 = Head::of(reader.key());
        } else {
            self.heap.swap_remove(0);
        }
        self.sift_down(0);
        self.records_passed += 1;
        Ok(())
    }

    pub fn records_passed(&self) -> u64 {
        self.records_passed
    }

    #[inline]
    fn sift_down(&mut self, mut parent: usize) {
        loop {
            let mut child = 2 * parent + 1;
            if child + 1 < self.heap.len() {
                child += usize::from(self.precedes(child + 1, child));
            }
            if child >= self.heap.len() || !self.precedes(child, parent) {
                return;
            }
            self.heap.swap(parent, child);
            parent = child;
        }
    }

    #[inline]
    fn precedes(&self, a: usize, b: usize) -> bool {
        let ((head_a, reader_a), (head_b, reader_b)) = (self.heap[a], self.heap[b]);
        if head_a.is_long() && head_a == head_b {
            return self.readers[reader_a].key() < self.readers[reader_b].key();
        }
        head_a.rank() < head_b.rank()
    }
}

/// Merges any number of runs while holding a bounded number open.
#[derive(Clone, Copy)]
pub struct Merger<'a> {
    /// The most runs to read at once. At least 2.
    pub factor: usize,
    /// The folder for temporary files.
    pub scratch: &'a Path,
    pub combiner: Option<&'a dyn Combiner>,
    /// What the job's runs are compressed with.
    pub codec: Option<Codec>,
}

impl Merger<'_> {
    /// Opens a merge of `runs`. If they are too many, the smallest are first merged on disk.
    pub fn open(&self, mut runs: Vec<Run>, progress: &Progress) -> Result<Merge> {
        runs.retain(|run| run.len_bytes() > 0);
        while runs.len() > self.factor {
            runs.sort_by_key(Run::len_bytes);
            let count = self.factor.min(runs.len() - self.factor + 1);
            let (mut writer, path) = self.temporary_file()?;
            self.write(runs.drain(..count).collect(), &mut writer)?;
            runs.push(Run::in_file(Arc::new(path), writer.end_run()?));
        }
        Merge::new(runs, self.codec, progress)
    }

    pub(super) fn write(&self, runs: Vec<Run>, writer: &mut RunWriter) -> Result<()> {
        let mut merge = self.open(runs, &Progress::default())?;
        let mut folding = Folding::new(self.combiner, |key, value| writer.write(key, value));
        while let Some((key, value)) = merge.peek() {
            folding.push(key, value)?;
            merge.advance()?;
        }
        folding.finish()
    }

    pub(super) fn temporary_file(&self) -> Result<(RunWriter, TempPath)> {
        let (file, path) = NamedTempFile::new_in(self.scratch).map_err(Error::Scratch)?.into_parts();
        Ok((RunWriter::new(file, self.codec), path))
    }
}

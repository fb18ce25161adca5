//! Merging sorted runs into one stream, with one block of each in memory.

use std::path::Path;
use std::sync::Arc;

use tempfile::{NamedTempFile, TempPath};
use tusk_client::codec::Codec;

use super::combine::{Combiner, Folding};
use super::order::Code;
use super::run::{Run, RunReader, RunWriter};
use crate::progress::Progress;
use crate::{Error, Result};

/// The records of several runs, in the order of their keys, and of their runs where keys are equal.
pub struct Merge {
    readers: Vec<RunReader>,
    /// A tournament among the readers: the winner, then each match's loser, with its code relative to who beat it.
    /// Reader `n` enters at `(readers + n) / 2`, and the winner at `n` goes on to `n / 2`.
    tree: Vec<Code>,
    records_passed: u64,
}

impl Merge {
    fn new(runs: Vec<Run>, codec: Option<Codec>, progress: &Progress) -> Result<Self> {
        progress.expect(runs.iter().map(Run::len_bytes).sum());
        let mut readers = runs.into_iter().map(|run| run.open(codec, progress.clone())).collect::<Result<Vec<_>>>()?;
        let mut tree = vec![Code::end(0); readers.len().max(1)];
        let mut winners = tree.clone();
        for (run, reader) in readers.iter_mut().enumerate() {
            winners.push(reader.advance(run)?);
        }
        for node in (1..readers.len()).rev() {
            (winners[node], tree[node]) = winners[2 * node].play(winners[2 * node + 1], |run| readers[run].key());
        }
        tree[0] = winners.get(1).copied().unwrap_or(Code::end(0));
        Ok(Self { readers, tree, records_passed: 0 })
    }

    /// The current key and value.
    #[inline(always)]
    pub fn peek(&self) -> Option<(&[u8], &[u8])> {
        let reader = (!self.tree[0].is_end()).then(|| &self.readers[self.tree[0].run()])?;
        Some((reader.key(), reader.value()))
    }

    /// Whether there is a current record, with the key of the one before.
    #[inline(always)]
    pub fn repeats_key(&self) -> bool {
        self.tree[0].is_repeat()
    }

    /// Moves past the current record, which must exist.
    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        let run = self.tree[0].run();
        let mut winner = self.readers[run].advance(run)?;
        if !winner.is_repeat() {
            let mut node = (self.readers.len() + run) / 2;
            while node > 0 {
                (winner, self.tree[node]) = winner.play(self.tree[node], |run| self.readers[run].key());
                node /= 2;
            }
        }
        self.tree[0] = winner;
        self.records_passed += 1;
        Ok(())
    }

    pub fn records_passed(&self) -> u64 {
        self.records_passed
    }

    /// Passes on all that is left, and returns the number of keys. With a combiner, those of one key become one.
    #[inline]
    pub fn drain(
        &mut self,
        combiner: Option<&dyn Combiner>,
        out: impl FnMut(&[u8], &[u8]) -> Result<()>,
    ) -> Result<u64> {
        let (mut folding, mut keys) = (Folding::new(combiner, out), 0);
        while let Some((key, value)) = self.peek() {
            keys += u64::from(!self.repeats_key());
            folding.push(key, value)?;
            self.advance()?;
        }
        folding.finish().map(|()| keys)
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
    pub memory_bytes: usize,
    pub progress: &'a Progress,
}

impl Merger<'_> {
    /// One that stays within its memory while every run is at a record of this size, with a copy of its key.
    pub fn for_records_of(self, largest_bytes: usize) -> Self {
        Self { factor: (self.memory_bytes / (2 * largest_bytes).max(1)).clamp(2, self.factor), ..self }
    }

    /// Opens a merge of `runs`. If they are too many, small neighbours are first merged on disk.
    pub fn open(&self, mut runs: Vec<Run>) -> Result<Merge> {
        runs.retain(|run| run.len_bytes() > 0);
        while runs.len() > self.factor {
            let count = self.factor.min(runs.len() - self.factor + 1);
            let cost = |&start: &usize| runs[start..start + count].iter().map(Run::len_bytes).sum::<u64>();
            let start = (0..=runs.len() - count).min_by_key(cost).unwrap_or_default();
            let (mut writer, path) = self.temporary_file()?;
            self.write(runs.drain(start..start + count).collect(), &mut writer)?;
            runs.insert(start, Run::in_file(Arc::new(path), writer.end_run()?));
        }
        Merge::new(runs, self.codec, self.progress)
    }

    pub(super) fn write(&self, runs: Vec<Run>, writer: &mut RunWriter) -> Result<()> {
        self.open(runs)?.drain(self.combiner, |key, value| writer.write(key, value)).map(drop)
    }

    pub(super) fn temporary_file(&self) -> Result<(RunWriter, TempPath)> {
        let (file, path) = NamedTempFile::new_in(self.scratch).map_err(Error::Scratch)?.into_parts();
        Ok((RunWriter::new(file, self.codec), path))
    }
}

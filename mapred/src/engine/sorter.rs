//! The map side from end to end: emitted batches go in, and files with one sorted run per partition come out.

use std::ops::Range;
use std::sync::Arc;

use tempfile::TempPath;

use super::batch::{Batch, Collector, Sink};
use super::combine::Folding;
use super::merge::Merger;
use super::run::{Run, RunWriter, SharedPath};
use super::sort::SortBuffer;
use super::table::Table;
use crate::Result;

/// Appends the partition of each of a batch's records.
pub type Partition<'a> = Box<dyn FnMut(&Batch, &mut Vec<u32>) -> Result<()> + 'a>;

/// A table that fills up with fewer records than this per key costs more than it saves the sort.
const WORTHWHILE_RECORDS_PER_KEY: u64 = 2;

/// Such a table is passed by for this many times the records that filled it. Then it is tried again: data changes.
const BYPASS_FACTOR: u64 = 16;

/// What counts as spilled before the first spill.
const HEAD_START_BYTES: usize = 200 << 20;

/// When a [`Sorter`] spills.
#[derive(Clone, Copy)]
pub struct Memory {
    pub limit_bytes: usize,
    /// It spills early, at this share of all that it has spilled so far. A small buffer sorts faster and needs no fresh
    /// pages, and as it grows by a share, the spills stay few enough for one merge.
    pub growth: f64,
}

pub struct Sorter<'a> {
    table: Option<Box<dyn Table + 'a>>,
    records_in_table: u64,
    records_to_bypass: u64,
    spiller: Spiller<'a>,
}

/// What a [`Sorter`] wrote.
#[derive(Default)]
pub struct Sorted {
    pub files: Vec<SortedFile>,
    /// Records written to disk, each as often as it was.
    pub spilled_records: u64,
    /// Of the keys and values that went in.
    pub input_bytes: u64,
    /// No record is larger.
    pub largest_bytes: usize,
}

pub struct SortedFile {
    pub path: TempPath,
    /// Where each partition lies in it.
    pub runs: Vec<Range<u64>>,
    pub records: u64,
    pub digest: u32,
}

impl Sorted {
    /// Every partition's runs. The files go with the last of them.
    pub fn into_runs(self, partitions: usize) -> Vec<Vec<Run>> {
        let mut all: Vec<Vec<Run>> = (0..partitions).map(|_| Vec::new()).collect();
        for SortedFile { path, runs, .. } in self.files {
            let path: SharedPath = Arc::new(path);
            all.iter_mut().zip(runs).for_each(|(partition, run)| partition.push(Run::in_file(path.clone(), run)));
        }
        all
    }

    fn add_file(
        &mut self,
        merger: Merger,
        partitions: usize,
        mut fill: impl FnMut(usize, &mut RunWriter) -> Result<()>,
    ) -> Result<()> {
        let (mut writer, path) = merger.temporary_file()?;
        let write_run = |partition| fill(partition, &mut writer).and_then(|()| writer.end_run());
        let runs = (0..partitions).map(write_run).collect::<Result<_>>()?;
        self.spilled_records += writer.records;
        self.files.push(SortedFile { path, runs, records: writer.records, digest: writer.digest() });
        Ok(())
    }
}

impl<'a> Sorter<'a> {
    pub fn new(partitions: u32, partition: Partition<'a>, memory: Memory, merger: Merger<'a>) -> Self {
        let limit_bytes = memory.limit_bytes;
        // A small sort buffer only spills more often, but a table that is too small stops combining.
        let table_bytes = if merger.combiner.is_some() { limit_bytes - limit_bytes / 4 } else { 0 };
        Self {
            table: merger.combiner.map(|combiner| combiner.table(table_bytes)),
            records_in_table: 0,
            records_to_bypass: 0,
            spiller: Spiller {
                buffer: SortBuffer::new(partitions, limit_bytes - table_bytes),
                partition,
                partition_of: Vec::new(),
                partitions: partitions as usize,
                memory,
                spilled_bytes: 0,
                sorted: Sorted::default(),
                merger,
            },
        }
    }

    pub fn finish(mut self) -> Result<Sorted> {
        self.drain_table()?;
        drop(self.table);
        self.spiller.finish()
    }

    /// Moves the table's keys to the sort buffer, and returns their number.
    fn drain_table(&mut self) -> Result<u64> {
        let Some(table) = &mut self.table else { return Ok(0) };
        let progress = self.spiller.merger.progress;
        let mut collector = Collector::new(&mut self.spiller).stirring(progress);
        table.drain(&mut collector)?;
        collector.finish()
    }
}

impl Sink for Sorter<'_> {
    fn accept(&mut self, batch: &Batch) -> Result<()> {
        let records = batch.entries().len() as u64;
        self.spiller.sorted.input_bytes += batch.byte_len() as u64;
        if self.records_to_bypass > 0 {
            self.records_to_bypass = self.records_to_bypass.saturating_sub(records);
        } else if self.table.as_mut().is_some_and(|table| table.try_absorb(batch)) {
            self.records_in_table += records;
            return Ok(());
        } else if self.records_in_table > 0 {
            let absorbed = std::mem::take(&mut self.records_in_table);
            if absorbed < self.drain_table()? * WORTHWHILE_RECORDS_PER_KEY {
                self.records_to_bypass = absorbed * BYPASS_FACTOR;
            }
        }
        self.spiller.accept(batch)
    }
}

/// The sort buffer, and the runs that it has overflowed into.
struct Spiller<'a> {
    buffer: SortBuffer,
    partition: Partition<'a>,
    partition_of: Vec<u32>,
    partitions: usize,
    memory: Memory,
    spilled_bytes: usize,
    sorted: Sorted,
    merger: Merger<'a>,
}

impl Sink for Spiller<'_> {
    fn accept(&mut self, batch: &Batch) -> Result<()> {
        self.sorted.largest_bytes = self.sorted.largest_bytes.max(batch.byte_len());
        self.partition_of.clear();
        (self.partition)(batch, &mut self.partition_of)?;
        self.buffer.extend(self.partition_of.iter().copied().zip(batch.records()));
        let is_due =
            self.buffer.len_bytes() as f64 >= (HEAD_START_BYTES + self.spilled_bytes) as f64 * self.memory.growth;
        if is_due || self.buffer.is_full() { self.spill() } else { Ok(()) }
    }
}

impl Spiller<'_> {
    fn spill(&mut self) -> Result<()> {
        self.spilled_bytes += self.buffer.len_bytes();
        self.sorted.add_file(self.merger, self.partitions, |partition, writer| {
            let mut folding = Folding::new(self.merger.combiner, |key, value| writer.write(key, value));
            self.buffer.drain(partition, |key, value| folding.push(key, value))?;
            folding.finish()
        })
    }

    /// The spills stay as they are, since reducers merge anyway, unless one merge could not take them all.
    fn finish(mut self) -> Result<Sorted> {
        if self.buffer.len_bytes() > 0 || self.sorted.files.is_empty() {
            self.spill()?;
        }
        let Self { buffer, sorted, merger, partitions, .. } = self;
        drop(buffer);
        let merger = merger.for_records_of(sorted.largest_bytes);
        if sorted.files.len() <= merger.factor {
            return Ok(sorted);
        }
        let mut merged = Sorted { files: Vec::new(), ..sorted };
        let mut runs = sorted.into_runs(partitions);
        merged.add_file(merger, partitions, |partition, writer| {
            merger.write(std::mem::take(&mut runs[partition]), writer)
        })?;
        Ok(merged)
    }
}

#[cfg(test)]
mod tests;

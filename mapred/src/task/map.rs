//! A map attempt.

use super::messages::Files;
use super::{Attempt, Product, Runner};
use crate::engine::{Batch, Memory, Merger, Partition, Sink, Sorter};
use crate::job::ReduceStage;
use crate::{Error, Result, Split, counters};

impl Attempt<'_> {
    pub(super) fn map(&self, splits: &[Split]) -> Result<Product> {
        let Runner { job, pipeline, shuffle, .. } = self.runner;
        if job.reduces == 0 {
            return self.write_part(|file| self.map_into(splits, file));
        }
        let partition = pipeline.partitioner.start(&self.task, job.reduces, &job.boundaries)?;
        let mut sorter = self.sorter(job.reduces, partition);
        match &pipeline.map_reduce {
            Some(reducer) => self.map_and_reduce_into(splits, &**reducer, &mut sorter)?,
            None => self.map_into(splits, &mut sorter)?,
        }
        let sorted = sorter.finish()?;
        let files = &sorted.files;
        if pipeline.combiner.is_some() || pipeline.map_reduce.is_some() {
            self.task.add(counters::COMBINE_INPUT_RECORDS, self.task.counted(counters::MAP_OUTPUT_RECORDS));
            self.task.add(counters::COMBINE_OUTPUT_RECORDS, files.iter().map(|file| file.records).sum());
        }
        self.task.add(counters::SPILLED_RECORDS, sorted.spilled_records);
        self.task.add(counters::MAP_OUTPUT_RAW_BYTES, sorted.input_bytes);
        self.task.add(counters::MAP_OUTPUT_BYTES, files.iter().filter_map(|file| Some(file.runs.last()?.end)).sum());
        let digest = crc32fast::hash(&Vec::from_iter(files.iter().flat_map(|file| file.digest.to_le_bytes())));
        let files = Files { count: files.len() as u32, largest_record_bytes: sorted.largest_bytes };
        let product = Product::MapOutput { server: shuffle.server().cloned(), files, digest };
        shuffle.publish(self.task.attempt(), sorted.files).map_err(Error::Scratch)?;
        Ok(product)
    }

    fn sorter<'a>(&'a self, partitions: u32, partition: Partition<'a>) -> Sorter<'a> {
        let merger = Merger { combiner: self.runner.pipeline.combiner.as_deref(), ..self.merger() };
        let limits = self.runner.job.limits;
        Sorter::new(
            partitions,
            partition,
            Memory { limit_bytes: limits.spill_bytes, growth: limits.spill_growth },
            merger,
        )
    }

    /// Sorts the map's output as one partition, so that the reducer starts once. Its memory is free before `sink` fills.
    fn map_and_reduce_into(&self, splits: &[Split], reducer: &dyn ReduceStage, sink: &mut dyn Sink) -> Result<()> {
        let all_in_one = |batch: &Batch, out: &mut Vec<u32>| {
            out.resize(batch.entries().len(), 0);
            Ok(())
        };
        let mut sorter = self.sorter(1, Box::new(all_in_one));
        self.map_into(splits, &mut sorter)?;
        let sorted = sorter.finish()?;
        self.task.add(counters::SPILLED_RECORDS, sorted.spilled_records);
        let merger = self.merger().for_records_of(sorted.largest_bytes);
        reducer.run(&self.task, &mut merger.open(sorted.into_runs(1).swap_remove(0))?, sink).map(drop)
    }

    fn map_into(&self, splits: &[Split], sink: &mut dyn Sink) -> Result<()> {
        let progress = self.task.progress();
        progress.expect(splits.iter().map(Split::len_bytes).sum());
        splits.iter().try_for_each(|split| self.runner.pipeline.map.run(&self.task, split, sink))?;
        self.task.add(counters::BYTES_READ, progress.done_bytes());
        Ok(())
    }
}

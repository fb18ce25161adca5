//! A reduce attempt.

use super::{Attempt, MapOutput, Product, Runner};
use crate::engine::{Merge, Run};
use crate::output::PartFile;
use crate::{Result, counters};

impl Attempt<'_> {
    pub(super) fn reduce(&self, outputs: &[MapOutput]) -> Result<Product> {
        let Runner { job, pipeline, shuffle, .. } = self.runner;
        let progress = self.task.progress();
        let runs = progress
            .excused(|| shuffle.gather(outputs, self.task.index(), job.limits, self.scratch.path(), progress))?;
        self.task.add(counters::SHUFFLED_MAPS, outputs.len() as u64);
        self.task.add(counters::REDUCE_SHUFFLE_BYTES, runs.iter().map(Run::len_bytes).sum());

        let largest_bytes = outputs.iter().map(|output| output.files.largest_record_bytes).max().unwrap_or(0);
        let mut merge = self.merger().for_records_of(largest_bytes).open(runs)?;
        let product = self.write_part(|file| {
            let (groups, records) = match &pipeline.reduce {
                Some(reducer) => reducer.run(&self.task, &mut merge, file)?,
                None => self.pass_on(&mut merge, file)?,
            };
            self.task.add(counters::REDUCE_INPUT_GROUPS, groups);
            self.task.add(counters::REDUCE_OUTPUT_RECORDS, records);
            Ok(())
        })?;
        self.task.add(counters::REDUCE_INPUT_RECORDS, merge.records_passed());
        Ok(product)
    }

    /// Stands in for the reducer of a job that has none: records pass through the combiner, or as they are.
    fn pass_on(&self, merge: &mut Merge, file: &mut PartFile) -> Result<(u64, u64)> {
        let mut records = 0;
        let groups = merge.drain(self.runner.pipeline.combiner.as_deref(), |key, value| {
            records += 1;
            file.push(key, value)
        })?;
        Ok((groups, records))
    }
}

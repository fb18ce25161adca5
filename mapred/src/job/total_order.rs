//! Partitioning by ranges of keys. Encoded keys sort as their values do, so none of this needs to know their type.

use super::partitioner::PartitionStage;
use super::{GroupLen, MapStages};
use crate::datum::Scratch;
use crate::engine::{Batch, Head, Partition, Sink};
use crate::{Error, Result, Split, Task};

/// The most splits that are sampled, evenly spread over the input.
const SAMPLED_SPLITS: usize = 32;
const SAMPLED_KEYS: usize = 100_000;
/// Any prefix of a key is a boundary too, so long keys need not be kept whole.
const MAX_BOUNDARY_BYTES: usize = 256;

pub(super) struct TotalOrder {
    pub group_len: Option<GroupLen>,
}

impl PartitionStage for TotalOrder {
    fn needs_sample(&self) -> bool {
        true
    }

    fn boundaries(&self, map: &MapStages, task: &Task, splits: &[Split], partitions: u32) -> Result<Vec<Vec<u8>>> {
        let sampled = splits.iter().step_by(splits.len().div_ceil(SAMPLED_SPLITS).max(1));
        let keys_per_split = SAMPLED_KEYS / sampled.len().max(1);
        let mut sample = Sample { keys: Vec::new(), wanted: 0, group_len: self.group_len, scratch: Scratch::default() };
        for split in sampled {
            sample.wanted = sample.keys.len() + keys_per_split;
            let outcome = map.run(task, split, &mut sample);
            if !sample.is_full() {
                outcome?;
            }
        }
        sample.keys.sort_unstable();
        let quantile = |index| sample.keys.get(sample.keys.len() * index / partitions as usize).cloned();
        Ok((1..partitions as usize).filter_map(quantile).collect())
    }

    fn start<'a>(&self, _: &Task, _: u32, boundaries: &'a [Vec<u8>]) -> Result<Partition<'a>> {
        let ranked = Vec::from_iter(boundaries.iter().map(|low| (Head::of(low).rank(), &low[..])));
        Ok(Box::new(move |batch: &Batch, out: &mut Vec<u32>| {
            out.extend(batch.entries().iter().map(|entry| {
                let rank = entry.head.rank();
                ranked.partition_point(|&(at, low)| if at == rank { low <= batch.key(entry) } else { at < rank }) as u32
            }));
            Ok(())
        }))
    }
}

struct Sample {
    keys: Vec<Vec<u8>>,
    wanted: usize,
    group_len: Option<GroupLen>,
    scratch: Scratch,
}

impl Sample {
    fn is_full(&self) -> bool {
        self.keys.len() >= self.wanted
    }
}

impl Sink for Sample {
    fn accept(&mut self, batch: &Batch) -> Result<()> {
        for (key, _) in batch.records() {
            // A boundary must not fall inside a group.
            let len = self.group_len.map_or(key.len(), |group_len| group_len(&mut self.scratch, key));
            self.keys.push(key[..len.min(MAX_BOUNDARY_BYTES)].to_vec());
        }
        // An error is the one way to stop a mapper.
        if self.is_full() { Err(Error::job("the sample is complete")) } else { Ok(()) }
    }
}

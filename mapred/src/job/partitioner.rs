//! Partitioners, which choose the reduce task of each key.

use std::marker::PhantomData;

use super::MapStages;
use crate::datum::{Datum, Scratch};
use crate::engine::{Batch, Partition};
use crate::{Error, Result, Split, Task};

/// Chooses the reduce task of each key. It must choose the same for equal keys.
///
/// ```
/// use tusk_mapred::{Lines, Text, TextOutput, read};
///
/// // Sorts lines into part files that are in order among each other, too.
/// let job = read(Lines)
///     .map::<Text, ()>(|line, out| out.emit(line.bytes, ()))
///     .partition(|line, partitions| line.first().map_or(0, |&byte| u32::from(byte) * partitions / 256))
///     .write(TextOutput);
/// ```
pub trait Partitioner<K: Datum>: Clone + Send + Sync + 'static {
    /// Runs once in each map task, before the first key.
    fn set_up(&mut self, _task: &Task) -> Result<()> {
        Ok(())
    }

    /// A number below `partitions`.
    fn partition(&self, key: K::Ref<'_>, partitions: u32) -> u32;
}

/// The default: Hadoop's `HashPartitioner`, which sends every key where Hadoop would.
#[derive(Clone, Copy, Debug)]
pub struct HashPartitioner;

impl<K: Datum> Partitioner<K> for HashPartitioner {
    #[inline]
    fn partition(&self, key: K::Ref<'_>, partitions: u32) -> u32 {
        (K::hash_code(key) & i32::MAX).cast_unsigned() % partitions
    }
}

#[derive(Clone)]
pub(super) struct ByFirstField;

impl<A: Datum, B: Datum> Partitioner<(A, B)> for ByFirstField {
    #[inline]
    fn partition(&self, (first, _): <(A, B) as Datum>::Ref<'_>, partitions: u32) -> u32 {
        Partitioner::<A>::partition(&HashPartitioner, first, partitions)
    }
}

#[derive(Clone)]
pub(super) struct PartitionFn<F>(pub F);

impl<K: Datum, F: Fn(K::Ref<'_>, u32) -> u32 + Clone + Send + Sync + 'static> Partitioner<K> for PartitionFn<F> {
    #[inline]
    fn partition(&self, key: K::Ref<'_>, partitions: u32) -> u32 {
        self.0(key, partitions)
    }
}

/// A [`Partitioning`] of any types.
pub(crate) trait PartitionStage: Send + Sync {
    fn needs_sample(&self) -> bool {
        false
    }

    /// Runs in the submitter. What it returns reaches [`start`](Self::start) in every map task.
    fn boundaries(&self, _: &MapStages, _: &Task, _: &[Split], _partitions: u32) -> Result<Vec<Vec<u8>>> {
        Ok(Vec::new())
    }

    fn start<'a>(&self, task: &Task, partitions: u32, boundaries: &'a [Vec<u8>]) -> Result<Partition<'a>>;
}

pub(super) struct Partitioning<K, P>(pub P, pub PhantomData<fn(K)>);

impl<K: Datum, P: Partitioner<K>> PartitionStage for Partitioning<K, P> {
    fn start<'a>(&self, task: &Task, partitions: u32, _: &'a [Vec<u8>]) -> Result<Partition<'a>> {
        let (mut partitioner, mut scratch) = (self.0.clone(), Scratch::default());
        partitioner.set_up(task)?;
        Ok(Box::new(move |batch: &Batch, out: &mut Vec<u32>| {
            if partitions == 1 {
                out.resize(batch.entries().len(), 0);
                return Ok(());
            }
            for (key, _) in batch.records() {
                match partitioner.partition(scratch.decode::<K>(key), partitions) {
                    chosen if chosen < partitions => out.push(chosen),
                    chosen => return Err(Error::BadPartition { chosen, partitions }),
                }
            }
            Ok(())
        }))
    }
}

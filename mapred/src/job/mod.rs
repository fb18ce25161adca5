//! Putting a job together: [`read`], then `map`, optionally `combine`, `partition` and `reduce`, then `write`.
//!
//! Each step compiles its loop for the job's types and keeps it behind a trait object, so the rest of the crate is
//! not generic, and pays for a dynamic call only once per split or batch.

mod emitter;
mod mapper;
mod partitioner;
mod reducer;
mod total_order;

use std::marker::PhantomData;
use std::sync::Arc;

pub use emitter::Emitter;
pub use mapper::Mapper;
pub use partitioner::{HashPartitioner, Partitioner};
pub use reducer::{Reducer, Values};

use crate::datum::{Datum, Scratch};
use crate::engine::{Combiner, Fold};
use crate::output::{OutputFormat, OutputStage, Writing};
use crate::{InputFormat, Result};
pub(crate) use mapper::MapStages;
use mapper::{MapFn, Mapping};
use partitioner::{ByFirstField, PartitionStage, Partitioning};
pub(crate) use reducer::ReduceStage;
use reducer::{GroupLen, ReduceFn, Reducing};

/// A finished job: what `write` returns, or a `Result` of that, for a job that checks its configuration.
pub trait Job {
    /// The job's steps, or the reason why it cannot run.
    fn into_pipeline(self) -> Result<Pipeline>;
}

impl Job for Pipeline {
    fn into_pipeline(self) -> Result<Pipeline> {
        Ok(self)
    }
}

impl<J: Job> Job for Result<J> {
    fn into_pipeline(self) -> Result<Pipeline> {
        self?.into_pipeline()
    }
}

/// All the steps of a job.
pub struct Pipeline {
    pub(crate) map: MapStages,
    pub(crate) combiner: Option<Box<dyn Combiner>>,
    /// A reducer that runs over each map's sorted output.
    pub(crate) map_reduce: Option<Box<dyn ReduceStage>>,
    pub(crate) partitioner: Box<dyn PartitionStage>,
    pub(crate) reduce: Option<Box<dyn ReduceStage>>,
    /// With no reduce tasks, what the mapper emits is the output, as in Hadoop.
    map_output: Box<dyn OutputStage>,
    reduce_output: Box<dyn OutputStage>,
    pub(crate) names_task_kind: bool,
    pub(crate) keeps_empty_parts: bool,
}

impl Pipeline {
    /// Names the output files `part-00000`, as Hadoop's older API does, and not `part-r-00000`.
    pub fn short_part_names(self) -> Self {
        Self { names_task_kind: false, ..self }
    }

    /// Leaves out the part files that get no record, as Hadoop's `LazyOutputFormat` does.
    pub fn no_empty_parts(self) -> Self {
        Self { keeps_empty_parts: false, ..self }
    }

    /// What writes the output of a job with this many reduce tasks.
    pub(crate) fn output(&self, reduces: u32) -> &dyn OutputStage {
        if reduces == 0 { &*self.map_output } else { &*self.reduce_output }
    }
}

/// Starts a job that reads its input in `format`.
pub fn read<I: InputFormat>(format: I) -> Input<I> {
    Input(format)
}

/// A job that still needs its mapper.
#[must_use]
pub struct Input<I>(I);

impl<I: InputFormat> Input<I> {
    /// Turns each record into any number of keys and values.
    pub fn map<K: Datum, V: Datum>(
        self,
        map: impl FnMut(I::Record<'_>, &mut Emitter<K, V>) -> Result<()> + Clone + Send + Sync + 'static,
    ) -> Mapped<K, V> {
        self.mapper(MapFn(map, PhantomData))
    }

    /// Like [`map`](Self::map), for a [`Mapper`] that keeps state. Each split gets a clone.
    pub fn mapper<M: Mapper<I>>(self, mapper: M) -> Mapped<M::Key, M::Value> {
        Mapped {
            map: MapStages(vec![Box::new(Mapping { format: self.0, mapper })]),
            combiner: None,
            map_reduce: None,
            partitioner: Box::new(Partitioning::<M::Key, _>(HashPartitioner, PhantomData)),
            group_len: None,
            types: PhantomData,
        }
    }
}

/// A job whose mapper emits keys `K` and values `V`.
#[must_use]
pub struct Mapped<K, V> {
    map: MapStages,
    combiner: Option<Box<dyn Combiner>>,
    map_reduce: Option<Box<dyn ReduceStage>>,
    partitioner: Box<dyn PartitionStage>,
    group_len: Option<GroupLen>,
    types: PhantomData<fn(K, V)>,
}

impl<K: Datum, V: Datum> Mapped<K, V> {
    /// Adds an input with a format and a mapper of its own. The job then takes just as many inputs, in this order.
    ///
    /// ```
    /// use tusk_mapred::{KeyValueLines, Lines, Text, TextOutput, read};
    ///
    /// // Run as `missing WANTED STOCK OUT`.
    /// let missing = read(Lines)
    ///     .map::<Text, bool>(|wanted, out| out.emit(wanted.bytes, false))
    ///     .and_map(KeyValueLines, |(item, _shelf), out| out.emit(item, true))
    ///     .combine(|is_stocked, here| *is_stocked |= here)
    ///     .write(TextOutput);
    /// ```
    pub fn and_map<I: InputFormat>(
        self,
        format: I,
        map: impl FnMut(I::Record<'_>, &mut Emitter<K, V>) -> Result<()> + Clone + Send + Sync + 'static,
    ) -> Self {
        self.and_mapper(format, MapFn(map, PhantomData))
    }

    /// Like [`and_map`](Self::and_map), for a [`Mapper`] that keeps state.
    pub fn and_mapper<I: InputFormat>(mut self, format: I, mapper: impl Mapper<I, Key = K, Value = V>) -> Self {
        self.map.0.push(Box::new(Mapping { format, mapper }));
        self
    }

    /// Adds up the values of a key before they are shuffled. `fold` must be associative and commutative, since it
    /// meets values and partial totals in any order.
    ///
    /// A reducer then gets a few totals per key from each map task. Without one, the fold is the reducer too.
    pub fn combine(mut self, fold: impl Fn(&mut V::Owned, V::Ref<'_>) + Send + Sync + 'static) -> Self {
        self.combiner = Some(Box::new(Fold::<V, _>::new(fold)));
        self
    }

    /// Runs `reducer` once over the sorted output of each map task, and shuffles what it emits. Where a fold will do,
    /// [`combine`](Self::combine) is much faster.
    pub fn combiner(mut self, reducer: impl Reducer<K, V, Key = K, Value = V>) -> Self {
        self.map_reduce = Some(Box::new(Reducing { reducer, group_len: self.group_len, types: PhantomData }));
        self
    }

    /// Gives each reduce task a range of keys, so that the part files are in order among each other, too.
    ///
    /// To make the ranges even, the submitter runs the mapper on samples of the input.
    pub fn total_order(mut self) -> Self {
        self.partitioner = Box::new(total_order::TotalOrder { group_len: self.group_len });
        self
    }

    /// Chooses each key's reduce task, in place of the [`HashPartitioner`].
    pub fn partition(self, partition: impl Fn(K::Ref<'_>, u32) -> u32 + Clone + Send + Sync + 'static) -> Self {
        self.partitioner(partitioner::PartitionFn(partition))
    }

    /// Like [`partition`](Self::partition), for a [`Partitioner`] that keeps state. Each map task gets a clone.
    pub fn partitioner(mut self, partitioner: impl Partitioner<K>) -> Self {
        self.partitioner = Box::new(Partitioning(partitioner, PhantomData));
        self
    }

    /// Turns each key and its values into any number of output records. Keys come in sorted order.
    pub fn reduce<OutK: Datum, OutV: Datum>(
        self,
        reduce: impl FnMut(K::Ref<'_>, &mut Values<K, V>, &mut Emitter<OutK, OutV>) -> Result<()>
        + Clone
        + Send
        + Sync
        + 'static,
    ) -> Reduced<K, V, OutK, OutV> {
        self.reducer(ReduceFn(reduce, PhantomData))
    }

    /// Like [`reduce`](Self::reduce), for a [`Reducer`] that keeps state. Each reduce task gets a clone.
    pub fn reducer<R: Reducer<K, V>>(self, reducer: R) -> Reduced<K, V, R::Key, R::Value> {
        let reduce = Box::new(Reducing { reducer, group_len: self.group_len, types: PhantomData });
        Reduced { mapped: self, reduce, types: PhantomData }
    }

    /// Writes the mapper's records in `format`, sorted and combined unless there are no reduce tasks.
    pub fn write(self, format: impl OutputFormat) -> Pipeline {
        self.finish::<K, V>(None, format)
    }

    fn finish<OutK: Datum, OutV: Datum>(
        self,
        reduce: Option<Box<dyn ReduceStage>>,
        format: impl OutputFormat,
    ) -> Pipeline {
        let format = Arc::new(format);
        Pipeline {
            map: self.map,
            combiner: self.combiner,
            map_reduce: self.map_reduce,
            names_task_kind: true,
            keeps_empty_parts: true,
            partitioner: self.partitioner,
            reduce,
            map_output: Box::new(Writing::<_, K, V>(format.clone(), PhantomData)),
            reduce_output: Box::new(Writing::<_, OutK, OutV>(format, PhantomData)),
        }
    }
}

impl<A: Datum, B: Datum, V: Datum> Mapped<(A, B), V> {
    /// Secondary sort: partitions and groups by the first field of the key alone, so that one call of the reducer
    /// meets all its records, in the order of the second field. [`Values::next_record`] shows their whole keys.
    pub fn group_by_first(mut self) -> Self {
        self.group_len = Some(Scratch::first_field_len::<A>);
        self.partitioner(ByFirstField)
    }
}

/// A job whose reducer turns keys `K` and values `V` into `OutK` and `OutV`.
#[must_use]
pub struct Reduced<K, V, OutK, OutV> {
    mapped: Mapped<K, V>,
    reduce: Box<dyn ReduceStage>,
    types: PhantomData<fn(OutK, OutV)>,
}

impl<K: Datum, V: Datum, OutK: Datum, OutV: Datum> Reduced<K, V, OutK, OutV> {
    /// Writes the reducer's records in `format`.
    pub fn write(self, format: impl OutputFormat) -> Pipeline {
        self.mapped.finish::<OutK, OutV>(Some(self.reduce), format)
    }
}

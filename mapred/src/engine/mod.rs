//! The data path between a mapper and a reducer. It knows bytes and local files, and nothing of jobs or clusters.
//!
//! ```text
//! emit -> Batch -> Table -> SortBuffer -> spills, each with one Run per partition -> Merge -> reduce
//!              \____________/
//!               without a combiner, or while combining does not pay
//! ```
//!
//! Records travel in batches, so that each stage is a tight loop compiled for the job's types, and stages meet through
//! one dynamic call per batch. Every stage that holds records has a limit, and spills when it gets there.

mod batch;
mod combine;
mod head;
mod index;
mod merge;
mod order;
mod radix;
mod run;
mod sort;
mod sorter;
mod table;
mod varint;

pub(crate) use batch::{Batch, Collector, Sink};
pub(crate) use combine::{Combiner, Fold};
pub(crate) use head::Head;
pub(crate) use merge::{Merge, Merger};
pub(crate) use run::Run;
pub(crate) use sorter::{Memory, Partition, SortedFile, Sorter};

/// Once `buffer` is no longer small, gives it all the room that it may ever need. Untouched pages cost nothing, while
/// growing by steps would copy the contents and hold them twice.
fn reserve<T>(buffer: &mut Vec<T>, limit_bytes: usize) {
    const SMALL_BYTES: usize = 256 << 10;
    let limit = limit_bytes / size_of::<T>();
    if size_of_val(&buffer[..]) > SMALL_BYTES && buffer.capacity() < limit {
        buffer.reserve_exact(limit);
        crate::cpu::prefer_huge_pages(buffer.spare_capacity_mut());
    }
}

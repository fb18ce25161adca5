//! Flat containers for hundreds of millions of small records.
//!
//! Each is a list of shared chunks. So a record costs no heap object, growing never moves more than one chunk, and a
//! clone, which is what a checkpoint writes out, copies only pointers.

mod id_index;
mod interner;
mod names;
mod runs;
mod slab;

pub use id_index::IdIndex;
pub use interner::Interner;
pub use names::{NameRef, Names};
pub use runs::SortedRuns;
pub use slab::{Slab, Slot};

//! MapReduce for Rust. A job is an ordinary binary, which is its own submitter, job master and task.
//!
//! ```no_run
//! use std::process::ExitCode;
//!
//! use tusk_mapred::{Config, Job, Lines, Program, Text, TextOutput, read, words};
//!
//! fn wordcount(_: Config) -> impl Job {
//!     read(Lines)
//!         .map::<Text, u64>(|line, out| words(line.bytes).try_for_each(|word| out.emit(word, 1)))
//!         .combine(|sum, n| *sum += n) // Without a `.reduce`, the fold is the reducer too.
//!         .write(TextOutput)
//! }
//!
//! fn main() -> ExitCode {
//!     Program::new().job("wordcount", wordcount).main()
//! }
//! ```
//!
//! `cargo run --release -- wordcount IN OUT` runs this on the cluster, which may be tusk's or Apache's, and with
//! `-fs file:///` on local files in one process. Start at [`read`] for the steps of a job, and at [`Datum`] for the
//! types of its keys and values.

#![warn(missing_docs)]

mod cache;
mod counters;
mod cpu;
mod datum;
mod engine;
mod error;
mod ids;
mod input;
mod job;
mod keys;
mod master;
mod output;
mod plan;
mod program;
mod progress;
mod submit;
mod task;
mod words;
mod yarn;

pub use cache::{add_cached_archive, add_cached_file};
pub use counters::Counters;
pub use datum::{Array, Bytes, Datum, Decoder, Entries, Items, Map, Position, Text};
pub use error::{Error, Result};
pub use input::{
    FixedLength, InputFormat, KeyValueLines, Line, Lines, NLines, RecordReader, SequenceAsText, SequenceInput, Split,
    list_input,
};
pub use job::{
    Emitter, HashPartitioner, Input, Job, Mapped, Mapper, Partitioner, Pipeline, Reduced, Reducer, Values, read,
};
pub use output::{OutputFormat, RecordWriter, SequenceOutput, TextOutput};
pub use program::{Program, Trial};
pub use submit::node_count;
pub use task::{Task, task_variables};
pub use tusk_client::FsPath;
pub use tusk_client::blocking::FileSystem;
pub use tusk_client::codec::Codec;
pub use tusk_config::Config;
pub use tusk_protocol::writable;
pub use words::{Words, words};

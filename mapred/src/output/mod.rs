//! A job's output: how records become bytes, and how files become the output folder.

mod committer;
mod named;
mod part_file;
mod sequence;
mod text;

use std::marker::PhantomData;
use std::sync::Arc;

use tusk_client::codec::Codec;
use tusk_config::Config;

pub(crate) use committer::{Committer, Legacy};
pub(crate) use named::NamedOutputs;
pub(crate) use part_file::PartFile;
pub use sequence::SequenceOutput;
pub use text::TextOutput;

use crate::datum::{Datum, Scratch};
use crate::engine::Batch;
use crate::{Result, keys};

/// How to write records to files.
///
/// ```
/// use tusk_mapred::{Config, Datum, OutputFormat, RecordWriter, Result};
///
/// /// Writes lines of `KEY=VALUE`.
/// struct Properties;
///
/// impl OutputFormat for Properties {
///     fn writer<K: Datum, V: Datum>(&self, _: &Config) -> Result<impl RecordWriter<K, V> + 'static> {
///         Ok(Properties)
///     }
/// }
///
/// impl<K: Datum, V: Datum> RecordWriter<K, V> for Properties {
///     fn write(&mut self, key: K::Ref<'_>, value: V::Ref<'_>, out: &mut Vec<u8>) -> Result<()> {
///         K::write_text(key, out);
///         out.push(b'=');
///         V::write_text(value, out);
///         out.push(b'\n');
///         Ok(())
///     }
/// }
/// ```
pub trait OutputFormat: Send + Sync + 'static {
    /// Whether the format heeds the compression settings itself. If not, its files are compressed as a whole.
    const COMPRESSES: bool = false;

    /// A writer for one part file. The submitter makes one too, so an error here refuses the job.
    fn writer<K: Datum, V: Datum>(&self, config: &Config) -> Result<impl RecordWriter<K, V> + 'static>;
}

/// Turns the records of one part file into its bytes.
pub trait RecordWriter<K: Datum, V: Datum>: Sized {
    /// Appends one record.
    fn write(&mut self, key: K::Ref<'_>, value: V::Ref<'_>, out: &mut Vec<u8>) -> Result<()>;

    /// Appends whatever follows the last record.
    fn finish(self, _out: &mut Vec<u8>) -> Result<()> {
        Ok(())
    }
}

/// A [`Writing`] of any types.
pub(crate) trait OutputStage: Send + Sync {
    fn start(&self, config: &Config) -> Result<Box<dyn BatchWriter>>;
    /// What each file is compressed with as a whole.
    fn file_codec(&self, config: &Config) -> Result<Option<Codec>>;
}

pub(crate) struct Writing<O, K, V>(pub Arc<O>, pub PhantomData<fn(K, V)>);

impl<O: OutputFormat, K: Datum, V: Datum> OutputStage for Writing<O, K, V> {
    fn start(&self, config: &Config) -> Result<Box<dyn BatchWriter>> {
        let writer = self.0.writer::<K, V>(config)?;
        Ok(Box::new(Typed::<_, K, V> { writer, scratch: Default::default(), types: PhantomData }))
    }

    fn file_codec(&self, config: &Config) -> Result<Option<Codec>> {
        if O::COMPRESSES { Ok(None) } else { configured_codec(config) }
    }
}

fn configured_codec(config: &Config) -> Result<Option<Codec>> {
    Ok(config.get(&keys::COMPRESS)?.then(|| config.get(&keys::CODEC)).transpose()?)
}

/// A [`RecordWriter`] that knows the types in its batches.
pub(crate) trait BatchWriter {
    fn write(&mut self, batch: &Batch, out: &mut Vec<u8>) -> Result<()>;
    fn write_one(&mut self, key: &[u8], value: &[u8], out: &mut Vec<u8>) -> Result<()>;
    fn finish(self: Box<Self>, out: &mut Vec<u8>) -> Result<()>;
}

struct Typed<W, K, V> {
    writer: W,
    scratch: [Scratch; 2],
    types: PhantomData<fn(K, V)>,
}

impl<W: RecordWriter<K, V>, K: Datum, V: Datum> BatchWriter for Typed<W, K, V> {
    fn write(&mut self, batch: &Batch, out: &mut Vec<u8>) -> Result<()> {
        batch.records().try_for_each(|(key, value)| self.write_one(key, value, out))
    }

    #[inline(always)]
    fn write_one(&mut self, key: &[u8], value: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let [for_key, for_value] = &mut self.scratch;
        self.writer.write(for_key.decode::<K>(key), for_value.decode::<V>(value), out)
    }

    fn finish(self: Box<Self>, out: &mut Vec<u8>) -> Result<()> {
        self.writer.finish(out)
    }
}

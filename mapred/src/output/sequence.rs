//! SequenceFile output.

use tusk_client::sequence::{Compression, Encoder, Header};
use tusk_config::Config;

use super::{OutputFormat, RecordWriter, configured_codec};
use crate::datum::class_of;
use crate::{Datum, Error, Result, keys};

/// Writes SequenceFiles that Java reads. Keys and values must have a Java [class](Datum::CLASS), which tuples lack.
#[derive(Clone, Copy, Debug)]
pub struct SequenceOutput;

impl OutputFormat for SequenceOutput {
    const COMPRESSES: bool = true;

    fn writer<K: Datum, V: Datum>(&self, config: &Config) -> Result<impl RecordWriter<K, V> + 'static> {
        let compression = match (configured_codec(config)?, &*config.get(&keys::COMPRESSION_TYPE)?.to_uppercase()) {
            (None, _) | (_, "NONE") => Compression::None,
            (Some(codec), "RECORD") => Compression::Record(codec),
            (Some(codec), "BLOCK") => Compression::Block(codec),
            _ => return Err(config.invalid(&keys::COMPRESSION_TYPE, "RECORD, BLOCK or NONE").into()),
        };
        Ok(SequenceWriter(Encoder::new(&Header::new(class_of::<K>()?, class_of::<V>()?, compression))))
    }
}

struct SequenceWriter(Encoder);

impl<K: Datum, V: Datum> RecordWriter<K, V> for SequenceWriter {
    #[inline]
    fn write(&mut self, key: K::Ref<'_>, value: V::Ref<'_>, out: &mut Vec<u8>) -> Result<()> {
        self.0.append(|out| K::store(key, out), |out| V::store(value, out), out).map_err(unencodable)
    }

    fn finish(self, out: &mut Vec<u8>) -> Result<()> {
        self.0.finish(out).map_err(unencodable)
    }
}

fn unencodable(source: std::io::Error) -> Error {
    Error::cannot("encode a SequenceFile")(source)
}

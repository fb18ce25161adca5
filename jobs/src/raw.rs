//! An output format of the examples' own.

use tusk_mapred::{Config, Datum, OutputFormat, RecordWriter, Result};

/// Writes keys and values with nothing between them.
pub struct Raw;

impl OutputFormat for Raw {
    fn writer<K: Datum, V: Datum>(&self, _: &Config) -> Result<impl RecordWriter<K, V> + 'static> {
        Ok(Self)
    }
}

impl<K: Datum, V: Datum> RecordWriter<K, V> for Raw {
    fn write(&mut self, key: K::Ref<'_>, value: V::Ref<'_>, out: &mut Vec<u8>) -> Result<()> {
        K::write_text(key, out);
        V::write_text(value, out);
        Ok(())
    }
}

//! SequenceFile input.

use std::io::BufRead;
use std::marker::PhantomData;

use tusk_client::FsPath;
use tusk_client::blocking::FileSystem;
use tusk_client::sequence::{Header, Reader};
use tusk_config::Config;
use tusk_protocol::net::malformed;

use super::{InputFormat, RecordReader, Split};
use crate::datum::class_of;
use crate::{Datum, Error, Result, Task};

/// Reads SequenceFiles of keys `K` and values `V`, however they are compressed. A file of other classes is an error.
pub struct SequenceInput<K, V>(PhantomData<fn(K, V)>);

impl<K, V> Default for SequenceInput<K, V> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<K: Datum, V: Datum> InputFormat for SequenceInput<K, V> {
    type Record<'a> = (K::Ref<'a>, V::Ref<'a>);

    fn is_splittable(&self, _: &FileSystem, _: &Config, _: &FsPath) -> Result<bool> {
        Ok(true)
    }

    fn read(&self, task: &Task, split: &Split, mut each: impl FnMut(Self::Record<'_>) -> Result<()>) -> Result<()> {
        let mut reader = Self::reader(task, split)?;
        loop {
            let offset = reader.records.as_ref().map_or(0, Reader::position);
            task.reach(offset);
            let Some(record) = reader.next_record()? else { return Ok(()) };
            each(record).map_err(Error::in_record(&split.file, offset))?;
        }
    }
}

impl<K: Datum, V: Datum> SequenceInput<K, V> {
    /// Opens a split, for its records to be asked for one by one.
    pub fn open<'a>(&self, task: &'a Task, split: &Split) -> Result<impl RecordReader<K, V> + use<'a, K, V>> {
        Self::reader(task, split)
    }

    fn reader<'a>(task: &'a Task, split: &Split) -> Result<Typed<impl BufRead + use<'a, K, V>, K, V>> {
        let (file, keys, values) = (split.file.clone(), class_of::<K>()?, class_of::<V>()?);
        if split.len_bytes() == 0 {
            return Ok(Typed { records: None, file, types: PhantomData });
        }
        let input = task.open(&Split { start: 0, ..split.clone() })?;
        let records = Reader::split(input, split.start..split.end).map_err(Error::reading(&file))?;
        let Header { key_class, value_class, .. } = records.header();
        if key_class != keys || value_class != values {
            let problem = format!("it holds {key_class} and {value_class}, not {keys} and {values}");
            return Err(Error::reading(&file)(malformed(problem)));
        }
        Ok(Typed { records: Some(records), file, types: PhantomData })
    }
}

struct Typed<R, K, V> {
    /// An empty file has not even a header.
    records: Option<Reader<R>>,
    file: FsPath,
    types: PhantomData<fn(K, V)>,
}

impl<R: BufRead, K: Datum, V: Datum> RecordReader<K, V> for Typed<R, K, V> {
    #[inline]
    fn next_record(&mut self) -> Result<Option<(K::Ref<'_>, V::Ref<'_>)>> {
        let Some(records) = &mut self.records else { return Ok(None) };
        let offset = records.position();
        let Some((mut key, mut value)) = records.next_record().map_err(Error::reading(&self.file))? else {
            return Ok(None);
        };
        match K::load(&mut key).zip(V::load(&mut value)) {
            Some(record) if key.is_empty() && value.is_empty() => Ok(Some(record)),
            _ => Err(Error::reading(&self.file)(malformed(format!(
                "the record at byte {offset} does not fit its class"
            )))),
        }
    }
}

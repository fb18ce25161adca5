//! `-reducer aggregate`: each key is `FUNCTION:NAME`, and becomes `NAME` with that function of its values.

use std::collections::HashMap;
use std::str::FromStr;

use tusk_mapred::{Datum, Emitter, Error, Reducer, Result, Text, Values};

use super::order::StreamKey;
use crate::histogram::{Summary, summarize};

#[derive(Clone)]
pub struct Aggregate;

impl<K: StreamKey> Reducer<K, Text> for Aggregate {
    type Key = Text;
    type Value = Text;

    fn reduce(&mut self, key: K::Ref<'_>, values: &mut Values<K, Text>, out: &mut Emitter<Text, Text>) -> Result<()> {
        let key = K::text(key);
        let (function, name) = memchr::memchr(b':', key).map_or((&[][..], key), |at| (&key[..at], &key[at + 1..]));
        let report = match function {
            b"LongValueSum" => text::<i64>(fold(values, parse, i64::wrapping_add)?),
            b"LongValueMax" => text::<i64>(fold(values, parse, i64::max)?),
            b"LongValueMin" => text::<i64>(fold(values, parse, i64::min)?),
            b"DoubleValueSum" => text::<f64>(fold(values, parse, |sum: f64, next| sum + next)?),
            b"StringValueMax" => fold(values, |value| Ok(value.to_vec()), Vec::max)?,
            b"StringValueMin" => fold(values, |value| Ok(value.to_vec()), Vec::min)?,
            b"UniqValueCount" => text::<u64>(tally(values, |value| Ok((value, 1)))?.len() as u64),
            b"ValueHistogram" => text::<Summary>(summarize(tally(values, weighted)?)),
            _ => {
                return Err(Error::job(format!(
                    "the key `{}` starts with no function, such as `LongValueSum:`",
                    key.escape_ascii()
                )));
            }
        };
        out.emit(name, &report)
    }
}

fn fold<K: Datum, T: Default>(
    values: &mut Values<K, Text>,
    read: impl Fn(&[u8]) -> Result<T>,
    join: impl Fn(T, T) -> T,
) -> Result<T> {
    let mut total = values.next_value()?.map(&read).transpose()?.unwrap_or_default();
    while let Some(value) = values.next_value()? {
        total = join(total, read(value)?);
    }
    Ok(total)
}

/// The total weight of each distinct value.
fn tally<K: Datum>(values: &mut Values<K, Text>, weigh: impl Fn(&[u8]) -> Result<(&[u8], i64)>) -> Result<Vec<i64>> {
    let mut totals = HashMap::<Vec<u8>, i64>::new();
    while let Some(value) = values.next_value()? {
        let (value, weight) = weigh(value)?;
        *totals.entry(value.to_vec()).or_default() += weight;
    }
    Ok(totals.into_values().collect())
}

/// A histogram's value may end with a tab and a count.
fn weighted(value: &[u8]) -> Result<(&[u8], i64)> {
    memchr::memrchr(b'\t', value).map_or(Ok((value, 1)), |at| Ok((&value[..at], parse(&value[at + 1..])?)))
}

fn parse<T: FromStr>(value: &[u8]) -> Result<T> {
    let number = str::from_utf8(value).ok().and_then(|text| text.trim().parse().ok());
    number.ok_or_else(|| {
        Error::job(format!("cannot aggregate `{}`, which is not that kind of number", value.escape_ascii()))
    })
}

fn text<D: Datum>(value: D::Ref<'_>) -> Vec<u8> {
    let mut out = Vec::new();
    D::write_text(value, &mut out);
    out
}

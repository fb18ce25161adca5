//! Walking through sorted files in step.

use std::ops::Range;

use tusk_mapred::{Error, FsPath, Result};

use super::{Blob, Reader};

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    /// The keys that every input has.
    Inner,
    /// The keys that any input has.
    Outer,
    /// Each key with its values from the last input that has it.
    Override,
}

impl Operation {
    pub fn named(name: &str) -> Result<Self> {
        match name {
            "inner" => Ok(Self::Inner),
            "outer" => Ok(Self::Outer),
            "override" => Ok(Self::Override),
            _ => Err(Error::Usage(format!("-joinOp is inner, outer or override, not {name}"))),
        }
    }
}

/// A key, with one of its values from each input that has any.
pub struct Row<'a> {
    pub key: &'a [u8],
    groups: &'a [Group],
}

impl<'a> Row<'a> {
    pub fn values(&self) -> impl ExactSizeIterator<Item = Option<&'a [u8]>> + use<'a> {
        self.groups.iter().map(|group| group.values.get(group.chosen).map(|range| &group.bytes[range.clone()]))
    }
}

/// One input's values for the current key. Like Hadoop's, the join holds them in memory.
#[derive(Default)]
struct Group {
    bytes: Vec<u8>,
    values: Vec<Range<usize>>,
    chosen: usize,
}

/// A file, and the record at which it stands.
struct Cursor<'a, D> {
    reader: Reader<'a, D>,
    file: FsPath,
    has_record: bool,
    key: Vec<u8>,
    value: Vec<u8>,
}

/// Passes on a row for each way to choose among the values of each key.
pub fn merge<D: Blob>(
    operation: Operation,
    files: Vec<(Reader<D>, FsPath)>,
    mut each: impl FnMut(Row) -> Result<()>,
) -> Result<()> {
    let start = |(reader, file)| Cursor { reader, file, has_record: false, key: Vec::new(), value: Vec::new() };
    let mut cursors: Vec<_> = files.into_iter().map(start).collect();
    cursors.iter_mut().try_for_each(Cursor::advance)?;
    let (mut key, mut groups) = (Vec::new(), Vec::from_iter(cursors.iter().map(|_| Group::default())));
    while let Some(least) = cursors.iter().filter(|cursor| cursor.has_record).map(|cursor| &cursor.key).min() {
        key.clone_from(least);
        cursors.iter_mut().zip(&mut groups).try_for_each(|(cursor, group)| cursor.take(&key, group))?;
        match operation {
            Operation::Inner if groups.iter().any(|group| group.values.is_empty()) => continue,
            Operation::Inner | Operation::Outer => {}
            Operation::Override => {
                let overridden = groups.iter_mut().rev().filter(|group| !group.values.is_empty()).skip(1);
                overridden.for_each(|group| group.values.clear());
            }
        }
        // The choices count like an odometer, which ends where it began.
        loop {
            each(Row { key: &key, groups: &groups })?;
            if !groups.iter_mut().rev().any(Group::choose_next) {
                break;
            }
        }
    }
    Ok(())
}

impl Group {
    /// False if that takes it back to its first value.
    fn choose_next(&mut self) -> bool {
        self.chosen = if self.chosen + 1 < self.values.len() { self.chosen + 1 } else { 0 };
        self.chosen > 0
    }
}

impl<D: Blob> Cursor<'_, D> {
    /// Makes `group` this file's values for `key`, and moves past them.
    fn take(&mut self, key: &[u8], group: &mut Group) -> Result<()> {
        group.bytes.clear();
        group.values.clear();
        while self.has_record && self.key == key {
            group.values.push(group.bytes.len()..group.bytes.len() + self.value.len());
            if group.bytes.is_empty() {
                // Most keys have one value, which needs no second copy.
                std::mem::swap(&mut group.bytes, &mut self.value);
            } else {
                group.bytes.extend_from_slice(&self.value);
            }
            self.advance()?;
        }
        Ok(())
    }

    fn advance(&mut self) -> Result<()> {
        self.has_record = false;
        while let Some((key, value)) = self.reader.next_record()? {
            if key >= &self.key[..] {
                key.clone_into(&mut self.key);
                value.clone_into(&mut self.value);
                self.has_record = true;
                break;
            }
            // Blank lines are common at the end of a text file.
            if !(key.trim_ascii().is_empty() && value.trim_ascii().is_empty()) {
                let [before, after] = [&self.key[..], key].map(|key| key[..key.len().min(60)].escape_ascii());
                let problem = format!("{} is not sorted by key: `{after}` follows `{before}`", self.file);
                return Err(Error::job(problem + "\nhint: run `sort` on each input first"));
            }
        }
        Ok(())
    }
}

//! `invertedindex IN... OUT`: each word, a tab, and the sorted paths of the files that contain it, between commas.

use std::collections::BTreeSet;

use tusk_mapred::{Config, Job, Lines, Text, TextOutput, read, words};

/// Lies between the paths of a list until it is written. Unlike a comma, it is in no file's name.
const SEPARATOR: u8 = 0;

pub fn job(_: Config) -> impl Job {
    let mut list = Vec::new();
    read(Lines)
        .map::<Text, Text>(|line, out| words(line.bytes).try_for_each(|word| out.emit(word, line.path.as_bytes())))
        .combine(append)
        .reduce::<Text, Text>(move |word, lists, out| {
            list.clear();
            while let Some(more) = lists.next_value()? {
                append(&mut list, more);
            }
            if !paths(&list).is_sorted_by(|a, b| a < b) {
                list = Vec::from_iter(BTreeSet::from_iter(paths(&list))).join(&SEPARATOR);
            }
            list.iter_mut().for_each(|byte| *byte = if *byte == SEPARATOR { b',' } else { *byte });
            out.emit(word, &list)
        })
        .write(TextOutput)
}

/// A map reads one file at a time, so nearly every repeat is at the list's end. The reducer drops the others.
fn append(list: &mut Vec<u8>, more: &[u8]) {
    if !matches!(list.strip_suffix(more), Some([] | [.., SEPARATOR])) {
        list.extend((!list.is_empty()).then_some(SEPARATOR));
        list.extend_from_slice(more);
    }
}

fn paths(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr_iter(SEPARATOR, list)
        .chain([list.len()])
        .map(move |end| &list[std::mem::replace(&mut start, end + 1)..end])
}

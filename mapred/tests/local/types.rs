//! Arrays, maps and structs.

use std::fs;

use tusk_mapred::{Array, Datum, Lines, Map, SequenceInput, SequenceOutput, Text, TextOutput, datum, read, words};

use crate::Folder;

datum! {
    struct Place {
        row: i32,
        name: Text,
    }
}

datum! {
    struct Stock as "com.example.Stock" {
        names: Array<Text>,
        weights: Map<Text, f64>,
        count: u64,
    }
}

#[test]
fn a_struct_sorts_by_its_fields() {
    let places = |_| {
        read(Lines)
            .map::<Place, ()>(|line, out| out.emit(Place { row: 2 - line.bytes.len() as i32, name: line.bytes }, ()))
            .write(TextOutput)
    };
    assert_eq!(Folder::with(&[("a", b"b\nccc\na\n")]).run(places, &[]), "-1\tccc\n1\ta\n1\tb\n");
}

#[test]
fn arrays_and_maps_are_combined_stored_and_read_back() {
    let store = |_| {
        read(Lines)
            .map::<(), Stock>(|line, out| {
                let (mut names, mut weights) = (Array::default(), Map::default());
                for word in words(line.bytes) {
                    names.push(word);
                    weights.insert(word, line.offset as f64);
                }
                out.emit((), Stock { names: names.items(), weights: weights.entries(), count: 1 })
            })
            .combine(|total, more| {
                total.names.append(more.names);
                more.weights.iter().for_each(|(name, weight)| total.weights.insert(name, weight));
                total.count += more.count;
            })
            .write(SequenceOutput)
    };
    let load = |_| {
        read(SequenceInput::<(), Stock>::default()).map::<(), Stock>(|((), it), out| out.emit((), it)).write(TextOutput)
    };
    let first = Folder::with(&[("a", b"a\0 b\na\0\n")]);
    first.run(store, &[]);
    let second = Folder::with(&[("a", &fs::read(first.path("out/part-r-00000")).unwrap())]);
    assert_eq!(second.run(load, &[]), "[a\\x00, b, a\\x00]\t{b=0.0, a\\x00=5.0}\t2\n");
}

#[test]
fn a_map_of_other_classes_or_one_that_is_cut_short_is_malformed() {
    let (mut map, mut stored) = (Map::<i32, i32>::default(), Vec::new());
    map.insert(1, 2);
    Map::store(map.entries(), &mut stored);
    assert_eq!(stored, [0, 0, 0, 0, 1, 0x85, 0, 0, 0, 1, 0x85, 0, 0, 0, 2]);
    assert!(Map::<i32, f32>::load(&mut &stored[..]).is_none());
    assert!((0..stored.len()).all(|len| Map::<i32, i32>::load(&mut &stored[..len]).is_none()));
}

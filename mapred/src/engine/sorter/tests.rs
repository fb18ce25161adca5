use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use proptest::prelude::*;
use tempfile::TempDir;
use tusk_client::codec::Codec;

use super::*;
use crate::engine::{Combiner, Fold};
use crate::{Error, Text};

type Record = (Vec<u8>, u64);

/// The files that a sorter made of some records, with keys partitioned by their length.
struct Output {
    sorted: Sorted,
    codec: Option<Codec>,
    folder: TempDir,
}

impl Output {
    fn of(records: &[Record], partitions: u32, limit_bytes: usize, combiner: Option<&dyn Combiner>) -> Self {
        let (folder, codec) = (TempDir::new().unwrap(), (limit_bytes % 2 == 1).then_some(Codec::Lz4));
        let by_length: Partition = Box::new(move |batch, out| {
            out.extend(batch.records().map(|(key, _)| key.len() as u32 % partitions));
            Ok(())
        });
        let merger = Merger {
            factor: 3,
            scratch: folder.path(),
            combiner,
            codec,
            memory_bytes: 1 << 30,
            progress: &Default::default(),
        };
        let mut sorter = Sorter::new(partitions, by_length, Memory { limit_bytes, growth: 0.1 }, merger);
        let mut collector = Collector::new(&mut sorter);
        records.iter().for_each(|(key, value)| collector.push::<Text, u64>(key, *value).unwrap());
        collector.finish().unwrap();
        let sorted = sorter.finish().unwrap();
        assert!(sorted.files.len() <= merger.factor);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), sorted.files.len(), "merged spills are deleted");
        Self { sorted, codec, folder }
    }

    fn path(&self) -> PathBuf {
        self.sorted.files[0].path.to_path_buf()
    }

    fn read(&self, partition: usize) -> Result<Vec<Record>> {
        let run = |file: &SortedFile| Run::in_file(Arc::new(file.path.to_path_buf()), file.runs[partition].clone());
        let runs = self.sorted.files.iter().map(|file| run(file).made_by(7)).collect();
        let merger = Merger {
            factor: 2,
            scratch: self.folder.path(),
            combiner: None,
            codec: self.codec,
            memory_bytes: 1 << 30,
            progress: &Default::default(),
        };
        let mut merge = merger.open(runs)?;
        let mut records = Vec::new();
        while let Some((key, value)) = merge.peek() {
            assert_eq!(merge.repeats_key(), records.last().is_some_and(|(last, _): &Record| last == key));
            records.push((key.to_vec(), u64::from_be_bytes(value.try_into().unwrap())));
            merge.advance()?;
        }
        Ok(records)
    }
}

fn sum() -> impl Combiner {
    Fold::<u64, _>::new(|sum: &mut u64, n: u64| *sum += n)
}

/// Keys that share starts of about the lengths of heads and prefixes, and differ in zeros, which also pad those.
fn records() -> impl Strategy<Value = Vec<Record>> {
    (0..4000usize, any::<u64>(), 1..9usize).prop_map(|(count, seed, tail)| {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut record = || {
            let mut key = vec![b'k'; [0, 0, 6, 9, 13, 21, 200][random.usize(..7)]];
            key.extend((0..random.usize(..=tail)).map(|_| [0, b'k', 0xff][random.usize(..3)]));
            (key, random.u64(..100))
        };
        (0..count).map(|_| record()).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(40))]

    #[test]
    fn every_record_comes_out_in_order(records in records(), partitions in 1..4u32, limit in 1..400_000usize) {
        let output = Output::of(&records, partitions, limit, None);
        for partition in 0..partitions as usize {
            let mut expected = records.clone();
            expected.retain(|(key, _)| key.len() % partitions as usize == partition);
            expected.sort_by(|a, b| a.0.cmp(&b.0));
            prop_assert_eq!(output.read(partition).unwrap(), expected);
        }
    }

    #[test]
    fn a_combiner_leaves_one_total_per_key_and_file(records in records(), limit in 1..500_000usize) {
        let mut totals = BTreeMap::new();
        records.iter().for_each(|(key, n)| *totals.entry(key.clone()).or_default() += n);
        let output = Output::of(&records, 1, limit, Some(&sum()));
        let parts = output.read(0).unwrap();
        let groups = parts.chunk_by(|a, b| a.0 == b.0).inspect(|group| assert!(group.len() <= output.sorted.files.len()));
        let found: Vec<Record> = groups.map(|group| (group[0].0.clone(), group.iter().map(|(_, n)| n).sum())).collect();
        prop_assert_eq!(found, Vec::from_iter(totals));
    }
}

#[test]
fn repeated_keys_never_reach_the_disk() {
    let records: Vec<_> = (0..50_000u32).map(|n| ((n % 100).to_string().into_bytes(), 1)).collect();
    assert_eq!(Output::of(&records, 1, 100_000, Some(&sum())).sorted.spilled_records, 100);
}

#[test]
fn a_record_larger_than_all_memory_arrives_whole() {
    let records = [(vec![b'a'; 3 << 20], 1), (b"b".to_vec(), 2)];
    assert_eq!(Output::of(&records, 1, 100_000, Some(&sum())).read(0).unwrap(), records);
}

#[test]
fn the_same_record_in_another_partition_has_another_digest() {
    let digest = |chosen| {
        let mut writer = RunWriter::new(tempfile::tempfile().unwrap(), None);
        for partition in 0..2 {
            if partition == chosen {
                writer.write(b"key", b"value").unwrap();
            }
            writer.end_run().unwrap();
        }
        writer.digest()
    };
    assert_ne!(digest(0), digest(1));
}

#[test]
fn fewer_runs_are_merged_at_once_if_records_are_large() {
    let largest_bytes = Output::of(&[(vec![b'a'; 3 << 20], 1)], 1, 100_000, None).sorted.largest_bytes;
    let (scratch, progress) = (std::path::Path::new(""), &Default::default());
    let merger = Merger { factor: 100, scratch, combiner: None, codec: None, memory_bytes: 62 << 20, progress };
    assert_eq!([100, largest_bytes, 1 << 30].map(|bytes| merger.for_records_of(bytes).factor), [100, 10, 2]);
}

#[test]
fn any_flipped_byte_is_blamed_on_the_map() {
    let output = Output::of(&[(b"key".to_vec(), 1)], 1, 100_000, None);
    let whole = fs::read(output.path()).unwrap();
    for index in 0..whole.len() {
        let mut damaged = whole.clone();
        damaged[index] ^= 1;
        fs::write(output.path(), damaged).unwrap();
        assert!(matches!(output.read(0), Err(Error::MapOutputLost { map: 7, .. })), "byte {index}");
    }
}

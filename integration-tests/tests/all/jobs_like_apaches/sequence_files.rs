use tusk_mapred::{
    Array, Bytes, Config, Datum, Lines, Map, Program, SequenceInput, SequenceOutput, Text, TextOutput, read,
};

use super::Pair;

pub fn every_type_both_ways(pair: &mut Pair) {
    let (mut array, mut map) = (Array::default(), Map::default());
    array.push(&b"a"[..]);
    array.push(&b"bc"[..]);
    map.insert(&b"pi"[..], 3.25);
    pair.site.write_local("one", "line");
    both_ways::<bool, i8>(pair, (true, -3), "true -3");
    both_ways::<i32, i64>(pair, (-1, 1 << 40), "-1 1099511627776");
    both_ways::<f32, f64>(pair, (0.5, 1e-9), "0.5 1.0E-9");
    both_ways::<Text, Bytes>(pair, (b"text".to_vec(), vec![0, 255]), "text 00 ff");
    both_ways::<i32, Array<Text>>(pair, (1, array), "1 [a, bc]");
    both_ways::<i32, Map<Text, f64>>(pair, (2, map), "2 {pi=3.25}");
}

/// tusk writes the record in each compression, Java reads it and writes it again, and tusk reads that.
fn both_ways<K, V>(pair: &mut Pair, record: (K::Owned, V::Owned), shown: &str)
where
    K: Datum<Owned: Clone + Send + Sync>,
    V: Datum<Owned: Clone + Send + Sync>,
{
    let store = move |_| {
        let (key, value) = record.clone();
        read(Lines).map::<K, V>(move |_, out| out.emit(K::borrow(&key), V::borrow(&value))).write(SequenceOutput)
    };
    let load = |_| read(SequenceInput::<K, V>::default()).map::<K, V>(|(k, v), out| out.emit(k, v)).write(TextOutput);
    let program = Program::new().quiet().job("store", store).job("load", load);
    for kind in ["NONE", "RECORD", "BLOCK"] {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| format!("{}/{name}", folder.path().display());
        let plain = Config::from_iter([("fs.defaultFS", "file:///")]);
        let mut config = plain.clone();
        config.set("mapreduce.output.fileoutputformat.compress", true);
        config.set("mapreduce.output.fileoutputformat.compress.type", kind);
        program.submit("store", config, &[&pair.site.dir().join("one").to_string_lossy()], &path("ours")).unwrap();
        let log = pair.apache(&format!("copy|{}|{}", path("ours/part-r-00000"), path("theirs")));
        assert!(log.contains(&format!("record {shown}\n")), "{log}");
        program.submit("load", plain, &[&path("theirs")], &path("back")).unwrap();
        assert_eq!(std::fs::read_to_string(path("back/part-r-00000")).unwrap().replace('\t', " ").trim(), shown);
    }
}

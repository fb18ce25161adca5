//! `-text`, and with it the codecs and SequenceFiles.

use tusk_client::codec::Codec;
use tusk_client::sequence::{Compression, Header, Writer};

use super::{Line, through_apache};
use crate::harness::{Cluster, Site};

/// Writes the same lines in each of these formats into `/ours`. Returns what `-text` should print for all of them.
fn write_samples(site: &Site, codecs: &[Codec]) -> String {
    let store = |name: String, bytes: &[u8]| site.fs().write(&site.path(&format!("/ours/{name}")), bytes).unwrap();
    let line = |n: i32| format!("{n}\t{}\n", "x".repeat(n as usize % 100));
    let (text, mut expected) = (String::from_iter((0..5000).map(line)), String::new());
    for (index, &codec) in codecs.iter().enumerate() {
        let mut packed = Vec::new();
        codec.compress(text.as_bytes(), &mut packed).unwrap();
        store(format!("{index}a{}", codec.suffix()), &packed);
        expected += &text;
        let kinds = [(Compression::None, 5000), (Compression::Record(codec), 3), (Compression::Block(codec), 5000)];
        for (kind, (compression, count)) in kinds.into_iter().enumerate() {
            let header = Header::new("org.apache.hadoop.io.IntWritable", "org.apache.hadoop.io.Text", compression);
            let mut file = Writer::new(Vec::new(), &header);
            for n in 0..count {
                let len = n as usize % 100;
                file.append(&i32::to_be_bytes(n), &[vec![len as u8], vec![b'x'; len]].concat()).unwrap();
                expected += &line(n);
            }
            store(format!("{index}b{kind}"), &file.finish().unwrap());
        }
    }
    expected
}

#[test]
fn text_prints_every_format_and_names_a_file_that_it_cannot() {
    let cluster = Cluster::up("");
    let expected = write_samples(&cluster, &Codec::ALL);
    assert!(cluster.tusk("dfs -text /ours/*").ok() == expected);

    cluster.tusk("dfs -truncate -w 100 /ours/1a.gz").ok();
    cluster.tusk("dfs -text /ours/1a.gz").fails_with("text: `/ours/1a.gz': ");
    let custom = Writer::new(Vec::new(), &Header::new("com.example.Key", "com.example.Value", Compression::None));
    for (content, message) in [(custom.finish().unwrap(), "com.example.Key"), (b"Obj\x01".into(), "Avro")] {
        cluster.fs().write(&cluster.path("/odd"), &content).unwrap();
        cluster.tusk("dfs -text /odd").fails_with(message);
    }
}

#[test]
#[ignore = "needs Java and Maven"]
fn java_and_tusk_read_each_others_files() {
    let cluster = Cluster::up("");
    // Java needs its native library for zstd.
    let expected = write_samples(&cluster, &Vec::from_iter(Codec::ALL.into_iter().filter(|&it| it != Codec::Zstd)));
    let lines = ["dfs -text /ours/*", "samples /theirs", "dfs -text /theirs/*"].map(Line::new);
    let printed = Vec::from_iter(through_apache(&cluster, &lines).into_iter().map(|outcome| outcome.ok()));
    assert!(printed[0] == expected);
    let ours = cluster.tusk("dfs -text /theirs/*").ok();
    assert_eq!(ours.lines().zip(printed[2].lines()).find(|(ours, theirs)| ours != theirs), None);
    assert!(ours == printed[2] && ours.len() > 2_000_000);
}

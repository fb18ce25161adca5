use super::Pair;
use super::pair::counters;

const TEXT: &str = "org.apache.hadoop.io.Text";
const TO_TEXT: &str = "-outFormat|org.apache.hadoop.mapreduce.lib.output.TextOutputFormat";
const FROM_TEXT: &str = "-inFormat|org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat";

pub fn on_text(pair: &mut Pair) {
    pair.site.write_local("books/a", "the cat  and\tthe caf\u{e9} \n\n \nid=12 \u{1f418} id=7\r\nthe id=12 end");
    pair.site.write_local("books/b", "and the\x0cend\n");
    pair.site.write_local("pairs", "2 10\n\n-1\n2 9\n7 -3\n2 9\n");
    pair.same("wordcount|-Dmapreduce.job.reduces=3|books|@");
    pair.same("wordmean|books|@");
    pair.same("secondarysort|-Dmapreduce.job.reduces=2|pairs|@");
    pair.same("aggregatewordcount|books|@|3|textinputformat");
    pair.same("aggregatewordhist|books|@|2|textinputformat");
    pair.same(r"grep|books|@|id=(\d+)|1");
    pair.same_in_any_order(r"grep|books|@|\b\w+.");
}

pub fn sorts_and_joins(pair: &mut Pair) {
    for (job, name) in [("randomwriter", "bytes"), ("randomtextwriter", "text")] {
        // In local mode, Apache runs one map however many are asked for.
        let line = format!("{job}|-Dmapreduce.{job}.totalbytes=300000");
        let logs = [pair.tusk(&format!("{line}|tusk/{name}")), pair.apache(&format!("{line}|apache/{name}"))];
        // Their records are random, so only the names of counters and files and the files' headers can agree.
        let names = logs.map(|log| Vec::from_iter(counters(&log).iter().map(|it| it.replace(char::is_numeric, ""))));
        assert_eq!(names[0], names[1]);
        let headers = |side| {
            let files = pair.files(&format!("{side}/{name}"));
            Vec::from_iter(files.into_iter().map(|(name, mut records)| (name, records.swap_remove(0))))
        };
        assert_eq!(headers("tusk"), headers("apache"));
    }
    let texts = format!("-outKey|{TEXT}|-outValue|{TEXT}");
    for kind in ["NONE", "RECORD", "BLOCK"] {
        let compress = "-Dmapreduce.output.fileoutputformat.compress";
        pair.same(&format!("sort|{compress}=true|{compress}.type={kind}|-r|1|{texts}|tusk/text|@text-{kind}"));
        pair.same(&format!("aggregatewordcount|tusk/text-{kind},apache/text-{kind}|@"));
    }
    pair.same("sort|-r|3|apache/bytes|@");
    pair.same("sort|-r|1|tusk/bytes|@sorted");
    pair.same("join|-r|2|tusk/sorted|apache/sorted|@");

    pair.site.write_local("left", "j\t1\nk\t2\nk\t3\nm\n");
    pair.site.write_local("middle", "k\tx\nk\ty\nl\tz\nm\tw\n");
    pair.site.write_local("right", "a\t-\nk\t+\nm\t*\n");
    let join = |options: &str| format!("join|-r|1|{FROM_TEXT}|-outKey|{TEXT}|{options}|left|middle|right|@");
    pair.same_in_any_order(&join(&format!("-joinOp|inner|{TO_TEXT}")));
    pair.same_in_any_order(&join(&format!("-joinOp|outer|{TO_TEXT}")));
    pair.same_in_any_order(&join(&format!("-joinOp|override|-outValue|{TEXT}")));
    pair.same(&format!("sort|-r|2|{FROM_TEXT}|{TO_TEXT}|{texts}|right|@"));
}

pub fn tera(pair: &mut Pair) {
    pair.same("teragen|-Dmapreduce.job.maps=1|1000|@rows");
    pair.same("terasort|apache/rows|@");
    pair.tusk("terasort|-Dmapreduce.job.reduces=3|apache/rows|terasorted");
    pair.same("teravalidate|terasorted|@verdict");
    assert_eq!(pair.files("apache/verdict")["part-r-00000"], [r"checksum\t1f9ffe645ec\n"]);
    // Of rows that are out of order, both report the same ones.
    pair.run("teravalidate|apache/rows|@");
}

pub fn pi(pair: &mut Pair) {
    let estimates =
        pair.run("pi|3|100001").map(|(log, _)| log.lines().find(|it| it.starts_with("Estimated")).map(String::from));
    assert!(estimates[0].is_some() && estimates[0] == estimates[1], "{estimates:?}");
    pair.same("bbp|1|212|3|@");
    pair.same("bbp|5002|40|1|@");
}

use super::Pair;

const INPUT: &str = "b\t10\tx\na\t9\ty\n\u{e9}\t-1.5\tz\nc.d.e\r\nb\t007\n";
const AGGREGATES: &str = "LongValueSum:a\t2\nLongValueSum:a\t3\nDoubleValueSum:b\t1e9\nUniqValueCount:c\tx\n\
    UniqValueCount:c\ty\nValueHistogram:d\tx\t3\nValueHistogram:d\ty\nStringValueMax:e\tm\nStringValueMax:e\tn\n";
const COUNTING: &str = r#"while read -r line; do
  echo "reporter:counter:Mine,lines,1" >&2
  echo "reporter:status:at $line" >&2
  echo "$line $GREETING $my_key ${mapreduce_map_input_file##*/}"
done"#;

const JOBS: [&str; 16] = [
    "-Dstream.num.map.output.key.fields=2|-input|in|-mapper|cat|-reducer|cat|-numReduceTasks|3",
    "-Dstream.map.output.field.separator=.|-input|in|-mapper|cat|-reducer|NONE",
    "-Dstream.reduce.output.field.separator=.|-Dstream.num.reduce.output.key.fields=2|\
     -Dmapreduce.output.textoutputformat.separator=,|-input|in|-mapper|cut -f1|-reducer|uniq",
    "-Dstream.num.map.output.key.fields=2|-Dmapreduce.partition.keypartitioner.options=-k1,1|\
     -Dmapreduce.job.output.key.comparator.class=org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator|\
     -Dmapreduce.partition.keycomparator.options=-k2,2nr|-input|in|-mapper|cat|-reducer|cat|\
     -partitioner|org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner|-numReduceTasks|2",
    "-input|in|-mapper|cut -f1|-combiner|uniq|-reducer|uniq -c",
    "-input|in|-mapper|sed 1!d|-numReduceTasks|3|-lazyOutput",
    "-input|aggregates|-mapper|cat|-reducer|aggregate",
    "-input|in,aggregates|-mapper|cut -f1|-reducer|uniq -c",
    "-Dmy.key=set|-cmdenv|GREETING=hello|-input|in|-mapper|sh counting.sh|-reducer|NONE",
    "-Dtextinputformat.record.delimiter=.|-input|in|-mapper|cat|-reducer|NONE",
    "-Dmapreduce.input.linerecordreader.line.maxlength=7|-input|in|-mapper|cat|-reducer|NONE",
    "-input|in|-mapper|cat|-reducer|NONE|-inputformat|org.apache.hadoop.mapred.KeyValueTextInputFormat",
    "-Dmapreduce.input.lineinputformat.linespermap=2|-input|in|-mapper|cat|\
     -inputformat|org.apache.hadoop.mapred.lib.NLineInputFormat",
    "-Dmapreduce.output.fileoutputformat.compress=true|-input|in|-mapper|cat|-reducer|NONE|\
     -outputformat|org.apache.hadoop.mapred.SequenceFileOutputFormat",
    "-input|apache/text-BLOCK|-mapper|cat|-reducer|NONE|-inputformat|SequenceFileAsTextInputFormat",
    "-input|tusk/text-RECORD|-mapper|cat|-reducer|NONE|-inputformat|SequenceFileAsTextInputFormat",
];

pub fn table(pair: &mut Pair) {
    for (name, text) in [("in", INPUT), ("aggregates", AGGREGATES), ("counting.sh", COUNTING)] {
        pair.site.write_local(name, text);
    }
    JOBS.iter().for_each(|job| pair.same(&format!("streaming|{job}|-output|@")));
    // Apache's jars cannot do zstd.
    for codec in ["Default", "Gzip", "BZip2", "Snappy", "Lz4"] {
        let compress = "-Dmapreduce.output.fileoutputformat.compress";
        let settings = format!("{compress}=true|{compress}.codec=org.apache.hadoop.io.compress.{codec}Codec");
        pair.same(&format!("streaming|{settings}|-input|in|-mapper|cat|-reducer|NONE|-output|@{codec}"));
        pair.same(&format!("streaming|-input|tusk/{codec},apache/{codec}|-mapper|cut -f1|-output|@"));
    }
}

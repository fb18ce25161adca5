//! Streaming, in local mode.

use std::fs;
use std::process::ExitCode;

/// The part files of a job on `input`, read as Latin-1, or `None` if it fails. `|` parts the arguments.
fn parts(input: &[u8], arguments: &str) -> Option<Vec<String>> {
    let folder = tempfile::tempdir().unwrap();
    let (from, to) = (folder.path().join("in"), folder.path().join("out"));
    fs::write(&from, input).unwrap();
    let line = format!("-fs|file:///|-input|{}|-output|{}|{arguments}", from.display(), to.display());
    if tusk_jobs::streaming::main(line.split('|').map(str::to_owned).collect()) != ExitCode::SUCCESS {
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "a failed job leaves nothing");
        return None;
    }
    let names = (0..).map(|index| format!("part-{index:05}"));
    let texts = names.map_while(|name| fs::read(to.join(name)).ok());
    Some(texts.map(|text| text.into_iter().map(char::from).collect()).collect())
}

#[track_caller]
fn output(input: &[u8], arguments: &str) -> String {
    parts(input, arguments).unwrap().concat()
}

const TWO_KEY_FIELDS: &str = "-Dstream.num.map.output.key.fields=2";

#[test]
fn bytes_pass_unchanged_and_a_line_without_a_tab_is_all_key() {
    assert_eq!(output(b"caf\xe9\ncaf\xe8\n", "-mapper|cat|-reducer|cat"), "caf\u{e8}\t\ncaf\u{e9}\t\n");
    assert_eq!(output(b"", r"-mapper|printf 'b\r\na\rc'|-reducer|NONE"), "b\t\na\t\nc\t\n");
}

#[test]
fn the_key_is_as_many_fields_as_asked_for() {
    let arguments = format!("-mapper|cat|-Dstream.map.output.field.separator=.|{TWO_KEY_FIELDS}");
    assert_eq!(output(b"a.b.c\nd.e\n", &arguments), "a.b\tc\nd.e\t\n");
}

#[test]
fn keys_are_partitioned_by_their_fields_under_either_name_of_the_option() {
    for option in ["mapreduce.partition.keypartitioner.options", "mapred.text.key.partitioner.options"] {
        let arguments = format!("-mapper|cat|-numReduceTasks|3|{TWO_KEY_FIELDS}|-D{option}=-k1,1");
        assert_eq!(parts(b"", &arguments), None, "without the partitioner, the option would be ignored");
        let arguments = arguments + "|-partitioner|org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner";
        assert_eq!(parts(b"a\t2\na\t1\n", &arguments).unwrap(), ["", "a\t1\t\na\t2\t\n", ""]);
    }
}

#[test]
fn keys_are_sorted_by_their_fields() {
    let arguments = format!(
        "-mapper|cat|-combiner|cat|-reducer|cut -f2|{TWO_KEY_FIELDS}|-Dmapreduce.partition.keycomparator.options=-k2,2nr|\
         -Dmapreduce.job.output.key.comparator.class=org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator"
    );
    assert_eq!(output(b"a\t9\nb\t10\nc\t-1\nd\t1.5\ne\t007\n", &arguments), "10\t\n9\t\n007\t\n1.5\t\n-1\t\n");
}

#[test]
fn lazy_output_has_no_empty_part_files() {
    assert_eq!(parts(b"a\n", "-mapper|cat|-numReduceTasks|2|-lazyOutput").unwrap(), ["a\t\n"]);
}

#[test]
fn a_combiner_gets_sorted_lines() {
    assert_eq!(output(b"b\na\nb\n", "-mapper|cat|-combiner|uniq"), "a\t\nb\t\n");
}

#[test]
fn aggregate_applies_the_function_that_each_key_names() {
    let input =
        b"LongValueSum:a\t2\nLongValueSum:a\t3\nDoubleValueSum:b\t1\nUniqValueCount:c\tx\nUniqValueCount:c\tx\n\
                  ValueHistogram:d\tx\t3\nValueHistogram:d\ty\n";
    assert_eq!(output(input, "-mapper|cat|-reducer|aggregate"), "b\t1.0\na\t5\nc\t1\nd\t2\t1\t3\t3\t2.0\t1.0\n");
    assert_eq!(parts(b"Mean:a\t1\n", "-mapper|cat|-reducer|aggregate"), None);
}

#[test]
fn commands_see_the_configuration_and_their_split() {
    let mapper = "sh -c 'echo $A $my_key $mapreduce_task_partition ${mapreduce_map_input_file##*/}'";
    assert_eq!(output(b"x", &format!("-cmdenv|A=b=c|-Dmy.key=d|-mapper|{mapper}")), "b=c d 0 in\t\n");
}

#[test]
fn a_command_may_print_more_than_a_pipe_holds_or_read_less_than_it_is_given() {
    let input = "a line\n".repeat(50_000);
    assert_eq!(output(input.as_bytes(), "-mapper|sed p|-reducer|wc -l").trim(), "100000");
    assert_eq!(output(input.as_bytes(), "-mapper|head -1"), "a line\t\n");
}

#[test]
fn what_cannot_be_done_fails_the_job() {
    for arguments in [
        "-mapper|false",
        "-mapper|no-such-command",
        "-mapper|cat|-io|typedbytes",
        "-mapper|cat|-partitioner|my.Partitioner",
        "-mapper|cat|-inputformat|my.Format",
        "-reducer|cat",
    ] {
        assert_eq!(parts(b"x", arguments), None, "{arguments}");
    }
    assert_eq!(output(b"x", "-mapper|false|-Dstream.non.zero.exit.is.failure=false"), "");
}

//! What tasks are given, and how long they may take.

use std::{fs, thread};

use tusk_mapred::{Error, Lines, Text, TextOutput, read};

use crate::{Folder, assert_contains};

#[test]
fn a_total_order_spreads_keys_evenly_and_keeps_groups_whole() {
    let text: String = (0..3000).map(|n| format!("{:03}\n", n * 7 % 300)).collect();
    let distinct = |_| {
        read(Lines)
            .map::<(Text, u64), ()>(|line, out| out.emit((line.bytes, line.offset), ()))
            .group_by_first()
            .total_order()
            .reduce::<Text, ()>(|(line, _), _, out| out.emit(line, ()))
            .write(TextOutput)
    };
    let folder = Folder::with(&[("a", text.as_bytes())]);
    let expected: String = (0..300).map(|n| format!("{n:03}\n")).collect();
    assert_eq!(folder.run(distinct, &["mapreduce.job.reduces=7"]), expected);
    assert!(folder.output().values().skip(1).all(|part| (42..=43).contains(&part.lines().count())));
    assert_eq!(Folder::with(&[]).run(distinct, &["mapreduce.job.reduces=2"]), "");
}

#[test]
fn cached_files_are_found_by_their_names() {
    let look_up = |_| {
        read(Lines)
            .map::<Text, ()>(|_, out| out.emit(&fs::read(out.task().folder().join("list")).map_err(Error::job)?, ()))
            .write(TextOutput)
    };
    let folder = Folder::with(&[("a", b"x"), ("_words", b"found")]);
    let cache = |list: &str| format!("mapreduce.job.cache.files={}", list.replace('@', &folder.path("in")));
    for (list, problem) in
        [("@/none", "does not exist"), ("@/a#../b", "plain file name"), ("@/a,@/_words#a", "another file")]
    {
        assert_contains(&folder.error(look_up, "in", &[&cache(list)]), problem);
    }
    assert_eq!(folder.run(look_up, &[&cache("@/_words#list")]), "found\n");
}

#[test]
fn a_cached_archive_is_unpacked_under_its_name() {
    let look_up = |_| {
        read(Lines)
            .map::<Text, ()>(|_, out| out.emit(&fs::read(out.task().folder().join("lib/_a")).map_err(Error::job)?, ()))
            .write(TextOutput)
    };
    let folder = Folder::with(&[("a", b"x"), ("_a", b"found")]);
    let mut tar = std::process::Command::new("tar");
    assert!(tar.current_dir(folder.path("in")).args(["czf", "_all.tgz", "_a"]).status().unwrap().success());
    let archives = format!("mapreduce.job.cache.archives={}#lib", folder.path("in/_all.tgz"));
    assert_eq!(folder.run(look_up, &[&archives]), "found\n");
}

#[test]
fn a_hung_task_fails_with_the_setting_to_raise() {
    let hang = |_| {
        read(Lines)
            .map::<(), ()>(|_, _| {
                loop {
                    thread::park();
                }
            })
            .write(TextOutput)
    };
    let message = Folder::with(&[("a", b"x")]).error(hang, "in", &["mapreduce.task.timeout=1"]);
    assert_contains(&message, "raise mapreduce.task.timeout");
}

#[test]
fn a_variable_that_a_local_task_would_lack_is_refused() {
    let copy = |_| read(Lines).map::<Text, ()>(|line, out| out.emit(line.bytes, ())).write(TextOutput);
    let folder = Folder::with(&[("a", b"x")]);
    assert_contains(&folder.error(copy, "in", &["mapreduce.reduce.env=NOT_SET_HERE=1"]), "export NOT_SET_HERE");
    assert_eq!(folder.run(copy, &["mapreduce.map.env=PATH=$PATH,HADOOP_MAPRED_HOME=/opt"]), "x\n");
}

//! A job as a program of its own: `cargo run --release --example word_count -- wordcount IN... OUT`.

use std::process::ExitCode;

use tusk_mapred::{Config, Job, Lines, Program, Text, TextOutput, read, words};

fn word_count(_: Config) -> impl Job {
    read(Lines)
        .map::<Text, u64>(|line, out| words(line.bytes).try_for_each(|word| out.emit(word, 1)))
        .combine(|sum, n| *sum += n)
        .write(TextOutput)
}

fn main() -> ExitCode {
    Program::new().job("wordcount", word_count).main()
}

//! `aggregatewordcount`, which counts words, and `aggregatewordhist`, which sums up how often they occur.
//!
//! Hadoop's have keys such as `LongValueSum:word`. These need no such label, but send each key where Hadoop would.

use tusk_mapred::{
    Config, Datum, Emitter, Error, Job, Lines, Mapped, Program, Result, SequenceInput, Text, TextOutput, read, words,
};

use crate::histogram::{Summary, summarize};
use crate::options::REDUCES;

pub const USAGE: &str = "IN OUT [REDUCES [textinputformat|seq [SETTINGS_FILE [NAME]]]]";

tusk_config::keys! {
    READS_TEXT: bool = "tusk.examples.aggregate.text", default "false";
}

pub fn drive(job: &'static str) -> impl Fn(&Program, Config, &[&str]) -> Result<()> {
    move |program, mut config, operands| {
        let (&[input, output, ..], ..=6) = (operands, operands.len()) else {
            return Err(Error::Usage(format!("{job} needs {USAGE}")));
        };
        if let Some(file) = operands.get(4) {
            config.load_file(file.as_ref())?;
        }
        operands.get(2).inspect(|reduces| config.set(&REDUCES, reduces));
        config.set(&READS_TEXT, operands.get(3).is_some_and(|format| format.eq_ignore_ascii_case("textinputformat")));
        operands.get(5).inspect(|name| config.set("mapreduce.job.name", format!("ValueAggregatorJob: {name}")));
        program.submit(job, config, &[input], output).map(drop)
    }
}

pub fn count(config: Config) -> Result<impl Job> {
    Ok(read_text::<Text>(&config, |text, out| words(text).try_for_each(|word| out.emit(word, 1)))?
        .partition(|word, partitions| partition(b"LongValueSum:", word, partitions))
        .write(TextOutput))
}

pub fn histogram(config: Config) -> Result<impl Job> {
    // The empty first field puts all words in one group, where they are counted in order.
    Ok(read_text::<((), Text)>(&config, |text, out| fields(text).try_for_each(|word| out.emit(((), word), 1)))?
        .group_by_first()
        .partition(|_, partitions| partition(b"ValueHistogram:", b"WORD_HISTOGRAM", partitions))
        .reduce::<Text, Summary>(|_, records, out| {
            let (mut counts, mut last) = (Vec::new(), Vec::new());
            while let Some((((), word), count)) = records.next_record()? {
                match counts.last_mut() {
                    Some(total) if word == last => *total += count,
                    _ => {
                        counts.push(count);
                        word.clone_into(&mut last);
                    }
                }
            }
            out.emit(b"WORD_HISTOGRAM", summarize(counts))
        })
        .write(TextOutput))
}

/// Maps each line, or each value of a SequenceFile, and adds up the counts.
fn read_text<K: Datum>(
    config: &Config,
    map: impl Fn(&[u8], &mut Emitter<K, i64>) -> Result<()> + Copy + Send + Sync + 'static,
) -> Result<Mapped<K, i64>> {
    let job = match config.get(&READS_TEXT)? {
        true => read(Lines).map::<K, i64>(move |line, out| map(line.bytes, out)),
        false => read(SequenceInput::<Text, Text>::default()).map::<K, i64>(move |(_, text), out| map(text, out)),
    };
    Ok(job.combine(|sum, n| *sum += n))
}

/// Splits as Java does at each space or tab: empty fields count, except at the end of a line that has separators.
fn fields(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_separator = |byte: &u8| matches!(byte, b' ' | b'\t');
    let len = text.iter().rposition(|byte| !is_separator(byte)).map_or(0, |last| last + 1);
    text[..len].split(is_separator).skip(usize::from(len == 0 && !text.is_empty()))
}

fn partition(label: &[u8], key: &[u8], partitions: u32) -> u32 {
    let add = |hash: i32, byte: &u8| hash.wrapping_mul(31).wrapping_add(byte.cast_signed().into());
    (key.iter().fold(Text::hash_code(label), add) & i32::MAX).cast_unsigned() % partitions
}

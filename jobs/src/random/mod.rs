//! `randomwriter` and `randomtextwriter`: jobs with no input and no reducer, whose maps each write a file.

mod vocabulary;

use std::ops::Range;

use fastrand::Rng;
use tusk_config::Key;
use tusk_mapred::{
    Bytes, Config, Datum, Error, Job, Mapped, Pipeline, Program, Result, SequenceOutput, Text, TextOutput, node_count,
    read,
};

use crate::options;
use crate::ranges::{self, Ranges};
use vocabulary::Vocabulary;

tusk_config::keys! {
    MIN_KEY_BYTES: usize = "mapreduce.randomwriter.minkey", default "10";
    MAX_KEY_BYTES: usize = "mapreduce.randomwriter.maxkey", default "1000";
    MIN_VALUE_BYTES: usize = "mapreduce.randomwriter.minvalue", default "0";
    MAX_VALUE_BYTES: usize = "mapreduce.randomwriter.maxvalue", default "20000";
    MIN_KEY_WORDS: usize = "mapreduce.randomtextwriter.minwordskey", default "5";
    MAX_KEY_WORDS: usize = "mapreduce.randomtextwriter.maxwordskey", default "10";
    MIN_VALUE_WORDS: usize = "mapreduce.randomtextwriter.minwordsvalue", default "10";
    MAX_VALUE_WORDS: usize = "mapreduce.randomtextwriter.maxwordsvalue", default "100";
}

/// The most bytes or words in a key or a value.
const MAX_SIZE: usize = 32 << 20;

pub fn drive(job: &'static str) -> impl Fn(&Program, Config, &[&str]) -> Result<()> {
    move |program, mut config, operands| {
        let &[output] = &options::take(&mut config, operands)?[..] else {
            return Err(Error::Usage(format!("{job} needs an output folder")));
        };
        let setting = |name| {
            let key = format!("mapreduce.{job}.{name}");
            let number = |text: String| text.trim().parse().ok().filter(|&number: &u64| number > 0);
            config
                .lookup(&key)?
                .map(|text| number(text).ok_or_else(|| config.invalid(&key, "a number above 0")))
                .transpose()
        };
        let map_bytes = setting("bytespermap")?.unwrap_or(1 << 30);
        let (maps, map_bytes) = match setting("totalbytes")? {
            Some(total_bytes) => ((total_bytes / map_bytes).max(1), map_bytes.min(total_bytes)),
            None => (setting("mapsperhost")?.unwrap_or(10).saturating_mul(node_count(&config)?.into()), map_bytes),
        };
        config.set(&options::REDUCES, 0);
        ranges::submit(program, job, config, (0..maps).map(|_| 0..map_bytes), output)
    }
}

pub fn bytes(config: Config) -> Result<impl Job> {
    let sizes = sizes(&config, [[&MIN_KEY_BYTES, &MAX_KEY_BYTES], [&MIN_VALUE_BYTES, &MAX_VALUE_BYTES]])?;
    let fill = |random: &mut Rng, len, out: &mut Vec<u8>| {
        out.resize(len, 0);
        random.fill(out);
    };
    Ok(records::<Bytes>("RandomWriter", sizes, fill).write(SequenceOutput))
}

pub fn text(config: Config) -> Result<Pipeline> {
    let sizes = sizes(&config, [[&MIN_KEY_WORDS, &MAX_KEY_WORDS], [&MIN_VALUE_WORDS, &MAX_VALUE_WORDS]])?;
    let vocabulary = Vocabulary::new();
    let job = records::<Text>("RandomTextWriter", sizes, move |random, len, out| vocabulary.sentence(random, len, out));
    Ok(if options::writes_text(&config)? { job.write(TextOutput) } else { job.write(SequenceOutput) })
}

/// `fill` replaces the contents of a buffer with a key or a value of a given size.
fn records<D: for<'a> Datum<Ref<'a> = &'a [u8]>>(
    class: &'static str,
    [key_sizes, value_sizes]: [Range<usize>; 2],
    fill: impl Fn(&mut Rng, usize, &mut Vec<u8>) + Clone + Send + Sync + 'static,
) -> Mapped<D, D> {
    read(Ranges::Whole).map::<D, D>(move |wanted, out| {
        let (mut random, mut key, mut value) = (Rng::new(), Vec::new(), Vec::new());
        let (mut records, mut written_bytes) = (0, 0);
        while written_bytes < wanted.end {
            let (key_size, value_size) = (random.usize(key_sizes.clone()), random.usize(value_sizes.clone()));
            fill(&mut random, key_size, &mut key);
            fill(&mut random, value_size, &mut value);
            out.emit(&key, &value)?;
            records += 1;
            written_bytes += (key.len() + value.len()) as u64;
        }
        let group = format!("org.apache.hadoop.examples.{class}$Counters");
        out.task().count(&group, "RECORDS_WRITTEN", records);
        out.task().count(&group, "BYTES_WRITTEN", written_bytes);
        Ok(())
    })
}

/// The sizes of keys and of values. As in Hadoop, the greatest is left out unless it is the least too.
fn sizes(config: &Config, [keys, values]: [[&Key<usize>; 2]; 2]) -> Result<[Range<usize>; 2]> {
    let range = |[least, greatest]: [&Key<usize>; 2]| match (config.get(least)?, config.get(greatest)?) {
        (start, end) if start <= end && end <= MAX_SIZE => Ok(start..end.max(start + 1)),
        _ => Err(config.invalid(greatest, format!("a number from {least} to {MAX_SIZE}"))),
    };
    match [range(keys)?, range(values)?] {
        [keys, values] if keys.end == 1 && values.end == 1 => Err(Error::job("every key and value would be empty")),
        sizes => Ok(sizes),
    }
}

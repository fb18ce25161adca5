//! `sort` and `sortlines`. Their mappers change nothing and they have no reducer: the shuffle does all the work.

use tusk_mapred::{
    Bytes, Config, Datum, Error, Job, KeyValueLines, Lines, Mapped, Pipeline, Program, Result, SequenceInput,
    SequenceOutput, Text, TextOutput, read,
};

use crate::options::{self, IN_FORMAT, OUT_KEY, OUT_VALUE};

pub const USAGE: &str = "[-r REDUCES] [-inFormat CLASS] [-outFormat CLASS] [-outKey CLASS] [-outValue CLASS] \
                         [-totalOrder SHARE SAMPLES SPLITS] IN OUT";

tusk_config::keys! {
    REDUCES_PER_NODE: u32 = "mapreduce.sort.reducesperhost";
    TOTAL_ORDER: bool = "tusk.examples.totalOrder", default "false";
}

/// `sortlines IN... OUT`: the part files, one after another, are what `LC_ALL=C sort` prints.
pub fn lines(_: Config) -> impl Job {
    read(Lines).map::<Text, ()>(|line, out| out.emit(line.bytes, ())).total_order().write(TextOutput)
}

pub fn drive(program: &Program, mut config: Config, operands: &[&str]) -> Result<()> {
    let mut operands = options::take(&mut config, operands)?;
    if let Some(at) = operands.iter().position(|word| *word == "-totalOrder") {
        // They tune Hadoop's sampler. tusk's sizes its own sample.
        let numbers = operands.drain(at..operands.len().min(at + 4)).skip(1);
        numbers.map(options::number::<f64>).try_for_each(|number| number.map(drop))?;
        config.set(&TOTAL_ORDER, true);
    }
    let &[input, output] = &operands[..] else {
        return Err(Error::Usage("sort needs an input and an output folder".to_owned()));
    };
    options::choose_reduces(&mut config, &REDUCES_PER_NODE)?;
    program.submit("sort", config, &[input], output).map(drop)
}

pub fn job(config: Config) -> Result<Pipeline> {
    let values = config.get_opt(&OUT_VALUE)?.unwrap_or_else(|| "BytesWritable".to_owned());
    match (&*config.get(&IN_FORMAT)?, &*config.get(&OUT_KEY)?, &*values) {
        ("SequenceFileInputFormat", "BytesWritable", "BytesWritable") => sequence::<Bytes, Bytes>(&config),
        ("SequenceFileInputFormat", "Text", "Text") => sequence::<Text, Text>(&config),
        ("SequenceFileInputFormat", "IntWritable", "Text") => sequence::<i32, Text>(&config),
        ("SequenceFileInputFormat", "LongWritable", "Text") => sequence::<i64, Text>(&config),
        ("KeyValueTextInputFormat", "Text", "Text") => {
            finish(&config, read(KeyValueLines).map::<Text, Text>(|(key, value), out| out.emit(key, value)))
        }
        (format, keys, values) => Err(Error::job(format!(
            "sort cannot read {keys} and {values} with {format}\nhint: it reads SequenceFiles of BytesWritables, or of \
             Text values under Text, IntWritable or LongWritable keys, and KeyValueTextInputFormat with -outKey Text \
             -outValue Text; sortlines sorts lines"
        ))),
    }
}

fn sequence<K: Datum, V: Datum>(config: &Config) -> Result<Pipeline> {
    finish(config, read(SequenceInput::<K, V>::default()).map::<K, V>(|(key, value), out| out.emit(key, value)))
}

fn finish<K: Datum, V: Datum>(config: &Config, job: Mapped<K, V>) -> Result<Pipeline> {
    let job = if config.get(&TOTAL_ORDER)? { job.total_order() } else { job };
    Ok(if options::writes_text(config)? { job.write(TextOutput) } else { job.write(SequenceOutput) })
}

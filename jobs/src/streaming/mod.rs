//! Hadoop Streaming: a job whose mapper, combiner and reducer are commands that read and write lines.
//!
//! The command line becomes settings (`options`), from which every process builds the same job (here). Each `Step`
//! of that runs a `Process`.

mod aggregate;
mod input;
mod key_fields;
mod keys;
mod options;
mod order;
mod process;
mod stderr;
mod step;

use std::process::ExitCode;

use tusk_mapred::{Config, Datum, Error, Mapped, Pipeline, Program, Result, SequenceOutput, Text, TextOutput, read};

use crate::options::class_name;
use aggregate::Aggregate;
use input::Input;
use key_fields::KeyFields;
use order::{ByBytes, ByFields, Order, StreamKey};
use step::{Side, Step};

const JOB: &str = "streamjob";

/// Runs `tusk streaming` with these arguments.
pub fn main(words: Vec<String>) -> ExitCode {
    if words.iter().any(|word| matches!(&**word, "-h" | "-help" | "--help" | "-info")) {
        println!("{}", options::HELP);
        return ExitCode::SUCCESS;
    }
    match options::translate(words) {
        Ok(words) => Program::new().built_in(&["streaming"]).driver(JOB, "", drive).step(JOB, job).run(words),
        Err(problem) => {
            eprintln!("tusk streaming: {problem}\nhint: `tusk streaming -help` lists the options");
            ExitCode::from(2)
        }
    }
}

fn drive(program: &Program, mut config: Config, paths: &[&str]) -> Result<()> {
    let (output, inputs) = paths.split_last().expect("the options name an output");
    keys::adopt(&mut config)?;
    program.submit(JOB, config, inputs, output).map(drop)
}

fn job(config: Config) -> Result<Pipeline> {
    let pipeline = match config.get_opt(&keys::SORT_FIELDS)? {
        Some(spec) if config.get(&keys::REDUCES)? > 0 => {
            ordered_job(&config, ByFields::new(KeyFields::parse(&spec, &config)?))
        }
        _ => ordered_job(&config, ByBytes),
    };
    let pipeline = pipeline?.short_part_names();
    Ok(if config.get(&keys::LAZY_OUTPUT)? { pipeline.no_empty_parts() } else { pipeline })
}

fn ordered_job<O: Order>(config: &Config, order: O) -> Result<Pipeline> {
    let mapper = Step::new(config, Side::Map, &config.get(&keys::MAPPER)?, order.clone())?;
    let mut mapped = O::group(read(Input::of(config)?).mapper(mapper));
    if let Some(command) = config.get_opt(&keys::COMBINER)? {
        mapped = mapped.combiner(Step::new(config, Side::Combine, &command, order)?);
    }
    let fields = config.lookup(keys::PARTITION_FIELDS.name)?.map(|spec| KeyFields::parse(&spec, config)).transpose()?;
    let mapped = mapped.partition(move |key, partitions| {
        let key = O::Key::text(key);
        let hash = fields.as_ref().map_or_else(|| Text::hash_code(key), |of| of.hash(key));
        (hash & i32::MAX).cast_unsigned() % partitions
    });
    reduce_and_write(config, mapped)
}

fn reduce_and_write<K: StreamKey>(config: &Config, mapped: Mapped<K, Text>) -> Result<Pipeline> {
    let reduced = match config.get_opt(&keys::REDUCER)?.as_deref() {
        Some("aggregate") => mapped.reducer(Aggregate),
        Some(command) if class_name(command) != "IdentityReducer" => {
            mapped.reducer(Step::new(config, Side::Reduce, command, ByBytes)?)
        }
        _ => mapped.reduce::<Text, Text>(|_, records, out| {
            while let Some((key, value)) = records.next_record()? {
                out.emit(K::text(key), value)?;
            }
            Ok(())
        }),
    };
    match class_name(&config.get(&keys::OUTPUT_FORMAT)?) {
        "TextOutputFormat" => Ok(reduced.write(TextOutput)),
        "SequenceFileOutputFormat" => Ok(reduced.write(SequenceOutput)),
        other => Err(Error::Unsupported(format!("-outputformat {other}"))),
    }
}

//! Streaming's settings.

use tusk_config::Key;
use tusk_mapred::{Config, Error, Result};

pub use crate::options::REDUCES;
use crate::options::class_name;

tusk_config::keys! {
    pub MAPPER: String = "tusk.streaming.mapper";
    pub COMBINER: String = "tusk.streaming.combiner";
    pub REDUCER: String = "tusk.streaming.reducer";
    pub INPUT_FORMAT: String = "tusk.streaming.inputformat", default "TextInputFormat";
    pub OUTPUT_FORMAT: String = "tusk.streaming.outputformat", default "TextOutputFormat";
    pub LAZY_OUTPUT: bool = "tusk.streaming.lazyOutput", default "false";
    // The key fields to sort by, if not by all bytes.
    pub SORT_FIELDS: String = "tusk.streaming.sort.fields";
    // The key fields to partition by, if not by all bytes.
    pub PARTITION_FIELDS: String = "tusk.streaming.partition.fields";
    // The start of the settings that hold `-cmdenv`'s variables.
    pub ENVIRONMENT: String = "tusk.streaming.env.";
    /// How many fields of a Streaming mapper's line are its key.
    pub MAP_KEY_FIELDS: usize = "stream.num.map.output.key.fields", default "1";
    /// How many fields of a Streaming reducer's line are its key.
    pub REDUCE_KEY_FIELDS: usize = "stream.num.reduce.output.key.fields", default "1";
    /// For Streaming: `HashPartitioner` or `KeyFieldBasedPartitioner`.
    pub PARTITIONER: String = "mapreduce.job.partitioner.class";
    /// Whether a Streaming command that exits with an error fails its task.
    pub EXIT_CODE_MATTERS: bool = "stream.non.zero.exit.is.failure", default "true";
    /// For Streaming: `KeyFieldBasedComparator`.
    COMPARATOR: String = "mapreduce.job.output.key.comparator.class";
    /// The fields that `KeyFieldBasedComparator` sorts by, such as `-k2,2nr`.
    COMPARATOR_OPTIONS: String = "mapreduce.partition.keycomparator.options";
    /// The fields that `KeyFieldBasedPartitioner` goes by, such as `-k1,1`.
    PARTITIONER_OPTIONS: String = "mapreduce.partition.keypartitioner.options";
    /// Has `KeyFieldBasedPartitioner` go by this many leading fields.
    LEADING_FIELDS: u32 = "num.key.fields.for.partition", default "0";
}

/// Each with the values that ask for nothing.
const UNSUPPORTED: &[(&str, &[&str])] = &[
    ("stream.map.input", &["text"]),
    ("stream.map.input.ignoreKey", &[]),
    ("stream.map.output", &["text"]),
    ("stream.recordreader.class", &[]),
    ("stream.reduce.input", &["text"]),
    ("stream.reduce.output", &["text"]),
    ("stream.stderr.reporter.prefix", &["reporter:"]),
];

/// Turns the Java classes that Streaming stands in for into settings of its own. The submitter refuses all others.
pub fn adopt(config: &mut Config) -> Result<()> {
    config.refuse_unsupported(UNSUPPORTED)?;
    if let fields @ 1.. = config.get(&LEADING_FIELDS)? {
        config.set(&PARTITIONER_OPTIONS, format!("-k1,{fields}"));
    }
    if let Some(class) = config.lookup("mapred.partitioner.class")? {
        config.unset("mapred.partitioner.class");
        config.set(&PARTITIONER, class);
    }
    if config.get_opt(&PARTITIONER)?.is_some_and(|class| class_name(&class) == "HashPartitioner") {
        config.unset(&PARTITIONER);
    }
    adopt_class(config, &PARTITIONER, "KeyFieldBasedPartitioner", &PARTITIONER_OPTIONS, &PARTITION_FIELDS)?;
    adopt_class(config, &COMPARATOR, "KeyFieldBasedComparator", &COMPARATOR_OPTIONS, &SORT_FIELDS)?;
    // Scripts read it from their environment.
    config.set(&REDUCES, config.get(&REDUCES)?);
    Ok(())
}

fn adopt_class(
    config: &mut Config,
    key: &Key<String>,
    class: &str,
    options: &Key<String>,
    ours: &Key<String>,
) -> Result<()> {
    match (config.get_opt(key)?, config.get_opt(options)?) {
        (Some(given), spec) if class_name(&given) == class => {
            config.set(ours, spec.unwrap_or_default());
            config.unset(key);
            config.unset(options);
            Ok(())
        }
        (None, Some(_)) => Err(Error::job(format!("{options} would have no effect\nhint: add -D {key}={class}"))),
        _ => Ok(()),
    }
}

/// A separator of fields, which is a tab unless the setting says otherwise.
pub fn separator(config: &Config, key: &str) -> Result<Vec<u8>> {
    match config.lookup(key)? {
        Some(text) if text.is_empty() => Err(config.invalid(key, "at least one character").into()),
        text => Ok(text.map_or_else(|| b"\t".to_vec(), String::into_bytes)),
    }
}

//! The operands and options of the examples' drivers.

use std::str::FromStr;

use tusk_config::Key;
use tusk_mapred::{Config, Error, Result, node_count};

tusk_config::keys! {
    pub REDUCES: u32 = "mapreduce.job.reduces", default "1";
    pub IN_FORMAT: String = "tusk.examples.inFormat", default "SequenceFileInputFormat";
    pub OUT_FORMAT: String = "tusk.examples.outFormat", default "SequenceFileOutputFormat";
    pub OUT_KEY: String = "tusk.examples.outKey", default "BytesWritable";
    pub OUT_VALUE: String = "tusk.examples.outValue";
    pub JOIN_OP: String = "tusk.examples.joinOp", default "inner";
}

/// Turns options into settings, which is how they reach the tasks, and returns the other operands. The program has
/// refused those that the example's usage does not name.
pub fn take<'a>(config: &mut Config, operands: &[&'a str]) -> Result<Vec<&'a str>> {
    let (mut words, mut others) = (operands.iter().copied(), Vec::new());
    while let Some(word) = words.next() {
        let key = match word {
            "-r" => REDUCES.name,
            "-inFormat" => IN_FORMAT.name,
            "-outFormat" => OUT_FORMAT.name,
            "-outKey" => OUT_KEY.name,
            "-outValue" => OUT_VALUE.name,
            "-joinOp" => JOIN_OP.name,
            _ => {
                others.push(word);
                continue;
            }
        };
        config.set(key, class_name(words.next().ok_or_else(|| Error::Usage(format!("{word} needs a value")))?));
    }
    Ok(others)
}

/// Unless the user has chosen, asks for as many reduce tasks as Hadoop's examples do.
pub fn choose_reduces(config: &mut Config, per_node: &Key<u32>) -> Result<()> {
    if !config.is_set(&REDUCES) {
        let nodes = node_count(config)?;
        config.set(&REDUCES, config.get_opt(per_node)?.map_or(nodes * 18 / 10, |each| each.saturating_mul(nodes)));
    }
    Ok(())
}

/// One of Hadoop's Java classes, without its package.
pub fn class_name(class: &str) -> &str {
    class.strip_prefix("org.apache.hadoop.").and_then(|rest| rest.rsplit('.').next()).unwrap_or(class)
}

/// Whether the output is text, and not a SequenceFile.
pub fn writes_text(config: &Config) -> Result<bool> {
    match &*config.get(&OUT_FORMAT)? {
        "SequenceFileOutputFormat" => Ok(false),
        "TextOutputFormat" => Ok(true),
        other => Err(Error::Usage(format!("-outFormat is SequenceFileOutputFormat or TextOutputFormat, not {other}"))),
    }
}

pub fn number<T: FromStr>(operand: &str) -> Result<T> {
    operand.parse().map_err(|_| Error::Usage(format!("`{operand}` is not a number that fits there")))
}

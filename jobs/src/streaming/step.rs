//! A command as a mapper, a combiner or a reducer.

use std::process::Command;

use memchr::memmem::Finder;
use tusk_mapred::{Config, Emitter, Error, Mapper, Reducer, Result, Split, Task, Text, Values};

use super::input::Input;
use super::keys;
use super::order::{Order, StreamKey};
use super::process::Process;

/// What a command does in the job. As in Hadoop, a combiner has the reducer's separators and variables.
#[derive(Clone, Copy)]
pub enum Side {
    Map,
    Combine,
    Reduce,
}

pub struct Step<O> {
    script: Script,
    parser: Parser<O>,
    process: Option<Process>,
}

/// How to start a command, and what it is given.
#[derive(Clone)]
struct Script {
    words: Vec<String>,
    variables: Vec<(String, String)>,
    separator: Vec<u8>,
    exit_code_matters: bool,
}

/// Turns the lines that a command prints into records.
#[derive(Clone)]
struct Parser<O> {
    separator: Finder<'static>,
    key_fields: usize,
    order: O,
}

impl<O: Order> Step<O> {
    pub fn new(config: &Config, side: Side, command: &str, order: O) -> Result<Self> {
        let key_fields = key_fields(config, side)?;
        let side = if let Side::Map = side { "map" } else { "reduce" };
        let separator = |end| keys::separator(config, &format!("stream.{side}.{end}.field.separator"));
        let script = Script {
            words: split_words(command)?,
            variables: own_variables(config, side)?,
            separator: separator("input")?,
            exit_code_matters: config.get(&keys::EXIT_CODE_MATTERS)?,
        };
        let parser = Parser { separator: Finder::new(&separator("output")?).into_owned(), key_fields, order };
        Ok(Self { script, parser, process: None })
    }

    fn start(&mut self, task: &Task, split: Option<&Split>) -> Result<()> {
        let Script { words, variables, .. } = &self.script;
        let cached = task.folder().join(&words[0]);
        let mut command = Command::new(if cached.is_file() { cached } else { words[0].clone().into() });
        command.args(&words[1..]).current_dir(task.folder());
        let config = task.config();
        for (name, text) in config.iter() {
            let value = config.lookup(name).ok().flatten().unwrap_or_else(|| text.to_owned());
            command.env(name.replace(|character: char| !character.is_ascii_alphanumeric(), "_"), value);
        }
        let mut name = format!("`{}`", words.join(" "));
        if let Some(split @ Split { file, start, .. }) = split {
            let facts =
                [("file", file.to_string()), ("start", start.to_string()), ("length", split.len_bytes().to_string())];
            for (fact, value) in facts {
                command.env(format!("mapreduce_map_input_{fact}"), &value).env(format!("map_input_{fact}"), value);
            }
            name += &format!(", given {file} from byte {start},");
        }
        self.process = Some(Process::start(command.envs(variables.iter().cloned()), name, split)?);
        Ok(())
    }

    fn send(&mut self, key: Option<&[u8]>, value: &[u8], out: &mut Emitter<O::Key, Text>) -> Result<()> {
        let process = self.process.as_mut().expect("set-up starts it");
        let (key, separator) = key.map_or((&[][..], &[][..]), |key| (key, &self.script.separator));
        process.send(&[key, separator, value], out.task(), |line| self.parser.emit(line, out))
    }

    fn stop(&mut self, out: &mut Emitter<O::Key, Text>) -> Result<()> {
        let process = self.process.take().expect("set-up starts it");
        process.finish(self.script.exit_code_matters, out.task(), |line| self.parser.emit(line, out))
    }
}

/// A clone starts a process of its own.
impl<O: Clone> Clone for Step<O> {
    fn clone(&self) -> Self {
        Self { script: self.script.clone(), parser: self.parser.clone(), process: None }
    }
}

impl<O: Order> Mapper<Input> for Step<O> {
    type Key = O::Key;
    type Value = Text;

    fn set_up(&mut self, split: &Split, out: &mut Emitter<O::Key, Text>) -> Result<()> {
        self.start(out.task(), Some(split))
    }

    fn map(&mut self, (key, value): (Option<&[u8]>, &[u8]), out: &mut Emitter<O::Key, Text>) -> Result<()> {
        self.send(key, value, out)
    }

    fn finish(&mut self, out: &mut Emitter<O::Key, Text>) -> Result<()> {
        self.stop(out)
    }
}

impl<K: StreamKey, O: Order> Reducer<K, Text> for Step<O> {
    type Key = O::Key;
    type Value = Text;

    fn set_up(&mut self, out: &mut Emitter<O::Key, Text>) -> Result<()> {
        self.start(out.task(), None)
    }

    fn reduce(&mut self, _: K::Ref<'_>, records: &mut Values<K, Text>, out: &mut Emitter<O::Key, Text>) -> Result<()> {
        while let Some((key, value)) = records.next_record()? {
            self.send(Some(K::text(key)), value, out)?;
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Emitter<O::Key, Text>) -> Result<()> {
        self.stop(out)
    }
}

impl<O: Order> Parser<O> {
    /// A line with too few separators is all key.
    fn emit(&mut self, line: &[u8], out: &mut Emitter<O::Key, Text>) -> Result<()> {
        match self.separator.find_iter(line).nth(self.key_fields - 1) {
            Some(at) => self.order.emit(&line[..at], &line[at + self.separator.needle().len()..], out),
            None => self.order.emit(line, &[], out),
        }
    }
}

fn key_fields(config: &Config, side: Side) -> Result<usize> {
    let separator = |side| keys::separator(config, &format!("stream.{side}.output.field.separator"));
    let key = match side {
        Side::Map => &keys::MAP_KEY_FIELDS,
        // What a combiner prints is shuffled, so it has the map's keys wherever its lines have the map's form.
        Side::Combine if separator("map")? == separator("reduce")? => &keys::MAP_KEY_FIELDS,
        Side::Combine | Side::Reduce => &keys::REDUCE_KEY_FIELDS,
    };
    match config.get(key)? {
        0 => Err(config.invalid(key, "at least 1").into()),
        count => Ok(count),
    }
}

/// Those of `mapreduce.map.env` or `mapreduce.reduce.env`, then those of `-cmdenv`.
fn own_variables(config: &Config, side: &str) -> Result<Vec<(String, String)>> {
    let own = config.iter().filter_map(|(key, value)| Some((key.strip_prefix(keys::ENVIRONMENT.name)?, value)));
    let own = own.map(|(name, value)| (name.to_owned(), value.to_owned()));
    Ok(tusk_mapred::task_variables(config, side)?.into_iter().chain(own).collect())
}

/// As in Hadoop, no shell is involved: white space parts words, quotes keep one together, and nothing else is special.
fn split_words(command: &str) -> Result<Vec<String>> {
    if command.starts_with("org.apache.hadoop.") {
        return Err(Error::job(format!(
            "{command} is a Java class, and Streaming runs only commands\nhint: `cat` changes nothing"
        )));
    }
    let (mut words, mut rest) = (Vec::new(), command.trim());
    while let Some(first) = rest.chars().next() {
        let (word, after) = match first {
            '"' | '\'' => {
                rest[1..].split_once(first).ok_or_else(|| Error::job(format!("a quote is left open in: {command}")))?
            }
            _ => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
        };
        words.push(word.to_owned());
        rest = after.trim_start();
    }
    Ok(words)
}

//! `join IN... OUT`: a join on the map side. The inputs are sorted and partitioned alike, as `sort` leaves them, so each
//! map walks through the matching file of every input in step. Only what matches is shuffled.
//!
//! To join inputs that are in no order, give each a mapper with `and_map`, and let the shuffle bring the keys together.

mod merge;
mod tuple;

use tusk_mapred::{
    Bytes, Config, Datum, Error, FileSystem, FsPath, InputFormat, KeyValueLines, Mapped, Pipeline, Program,
    RecordReader, Result, SequenceInput, SequenceOutput, Split, Task, Text, TextOutput, list_input, read,
};

use crate::options::{self, IN_FORMAT, JOIN_OP, OUT_KEY, OUT_VALUE};
use merge::{Operation, Row};
use tuple::Tuple;

pub const USAGE: &str = "[-r REDUCES] [-inFormat CLASS] [-outFormat CLASS] [-outKey CLASS] [-outValue CLASS] \
                         [-joinOp inner|outer|override] IN... OUT";

tusk_config::keys! {
    REDUCES_PER_NODE: u32 = "mapreduce.join.reduces_per_host";
}

/// With an input's number after it, the setting that holds its path.
const INPUT: &str = "tusk.examples.join.input.";

/// `Text` or `Bytes`.
pub trait Blob: for<'a> Datum<Ref<'a> = &'a [u8]> {}
impl Blob for Text {}
impl Blob for Bytes {}

pub fn drive(program: &Program, mut config: Config, operands: &[&str]) -> Result<()> {
    let operands = options::take(&mut config, operands)?;
    let Some((output, inputs)) =
        operands.split_last().filter(|(_, inputs)| (1..=tuple::MAX_LEN).contains(&inputs.len()))
    else {
        return Err(Error::Usage(format!("join needs 1 to {} inputs and an output folder", tuple::MAX_LEN)));
    };
    let (fs, mut counts) = (FileSystem::new(&config)?, Vec::new());
    for (index, input) in inputs.iter().enumerate() {
        let files = list_input(&fs, &config, input)?;
        counts.push(files.len());
        // In full, since a task may have another working folder.
        let paths: Vec<_> = files.iter().map(|whole| whole.file.to_string()).collect();
        config.set(format!("{INPUT}{index}"), paths.join("\n"));
    }
    if counts.iter().any(|count| *count != counts[0]) {
        return Err(Error::job(format!("the inputs have {counts:?} files\nhint: `sort` each with the same -r")));
    }
    options::choose_reduces(&mut config, &REDUCES_PER_NODE)?;
    program.submit("join", config, &inputs[..1], output).map(drop)
}

pub fn job(config: Config) -> Result<Pipeline> {
    match (&*config.get(&IN_FORMAT)?, &*config.get(&OUT_KEY)?) {
        ("SequenceFileInputFormat", "BytesWritable") => join::<Bytes>(&config, open_sequence),
        ("SequenceFileInputFormat", "Text") => join::<Text>(&config, open_sequence),
        ("KeyValueTextInputFormat", "Text") => {
            join(&config, |task, file| Ok(Box::new(KeyValueLines.open(task, file)?)))
        }
        (format, keys) => Err(Error::job(format!(
            "join cannot read {keys} keys with {format}\nhint: it reads SequenceFiles whose keys and values are both \
             BytesWritable or both Text, and KeyValueTextInputFormat with -outKey Text"
        ))),
    }
}

fn join<D: Blob>(config: &Config, open: Open<D>) -> Result<Pipeline> {
    let operation = Operation::named(&config.get(&JOIN_OP)?)?;
    let class = if operation == Operation::Override { config.get(&OUT_KEY)? } else { "TupleWritable".to_owned() };
    if let Some(other) = config.get_opt(&OUT_VALUE)?.filter(|given| *given != class) {
        return Err(Error::Usage(format!("-outValue must be {class} for this join, not {other}")));
    }
    let rows = read(Joined { operation, open });
    if operation == Operation::Override {
        return write(
            config,
            rows.map::<D, D>(|row, out| row.values().flatten().try_for_each(|it| out.emit(row.key, it))),
        );
    }
    let mut tuple = Vec::new();
    write(config, rows.map::<D, Tuple<D>>(move |row, out| out.emit(row.key, Tuple::<D>::of(&row, &mut tuple))))
}

fn write<K: Datum, V: Datum>(config: &Config, job: Mapped<K, V>) -> Result<Pipeline> {
    Ok(if options::writes_text(config)? { job.write(TextOutput) } else { job.write(SequenceOutput) })
}

type Reader<'a, D> = Box<dyn RecordReader<D, D> + 'a>;
type Open<D> = for<'a> fn(&'a Task, &Split) -> Result<Reader<'a, D>>;

fn open_sequence<'a, D: Blob>(task: &'a Task, file: &Split) -> Result<Reader<'a, D>> {
    Ok(Box::new(SequenceInput::default().open(task, file)?))
}

/// A format whose split is a file of the first input, and stands for the files with the same rank in the others.
struct Joined<D> {
    operation: Operation,
    open: Open<D>,
}

impl<D: Blob> InputFormat for Joined<D> {
    type Record<'a> = Row<'a>;

    /// Each file is a task's work, however small: the others may be large.
    fn cuts(&self, _: &FileSystem, _: &Config, _: &FsPath) -> Result<Option<Vec<u64>>> {
        Ok(Some(Vec::new()))
    }

    fn read(&self, task: &Task, split: &Split, each: impl FnMut(Row<'_>) -> Result<()>) -> Result<()> {
        let (config, first) = (task.config(), split.file.to_string());
        let lists = (0..).map_while(|index| config.lookup(&format!("{INPUT}{index}")).transpose());
        let lists = lists.collect::<Result<Vec<_>, _>>()?;
        let changed = || Error::job("the inputs changed while the job was submitted");
        let rank = lists[0].lines().position(|path| path == first).ok_or_else(changed)?;
        let open = |list: &String| {
            let path = list.lines().nth(rank).ok_or_else(changed)?;
            let file = list_input(task.fs(), config, path)?.pop().ok_or_else(changed)?;
            Ok(((self.open)(task, &file)?, file.file))
        };
        merge::merge(self.operation, lists.iter().map(open).collect::<Result<_>>()?, each)
    }
}

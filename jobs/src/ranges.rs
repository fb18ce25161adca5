//! Input for jobs that make their own data: each map gets a range of numbers to work on.

use std::ops::Range;

use tusk_mapred::{Config, Error, FileSystem, FsPath, InputFormat, NLines, Program, Result, Split, Task};

use crate::scratch::Scratch;

/// Part files are numbered with five digits.
const MAX_MAPS: usize = 100_000;

/// Runs `job` with a map task for each range.
pub fn submit(
    program: &Program,
    job: &str,
    mut config: Config,
    ranges: impl Iterator<Item = Range<u64>>,
    output: &str,
) -> Result<()> {
    let lines: Vec<_> = ranges.take(MAX_MAPS + 1).map(|range| format!("{} {}\n", range.start, range.end)).collect();
    if lines.len() > MAX_MAPS {
        return Err(Error::job(format!("{job} would have over {MAX_MAPS} map tasks\nhint: give each more to do")));
    }
    let input = Scratch::beside(output, &config)?;
    input.fs.write(&input.path, lines.concat().as_bytes())?;
    config.set("mapreduce.input.lineinputformat.linespermap", 1);
    // The input is tiny, but the work is not.
    config.set("mapreduce.job.ubertask.enable", false);
    program.submit(job, config, &[&input.path.to_string()], output).map(drop)
}

/// Reads what [`submit`] wrote.
pub enum Ranges {
    /// A map's range is its one record.
    Whole,
    /// Each number is a record.
    Singly,
}

impl InputFormat for Ranges {
    type Record<'a> = Range<u64>;

    fn cuts(&self, fs: &FileSystem, config: &Config, file: &FsPath) -> Result<Option<Vec<u64>>> {
        NLines.cuts(fs, config, file)
    }

    fn read(&self, task: &Task, split: &Split, mut each: impl FnMut(Range<u64>) -> Result<()>) -> Result<()> {
        NLines.read(task, split, |line| {
            let line = String::from_utf8_lossy(line.bytes);
            let (start, end) = line.split_once(' ').unwrap_or_default();
            let mut range = start.parse().map_err(Error::job)?..end.parse().map_err(Error::job)?;
            match self {
                Self::Whole => each(range),
                Self::Singly => range.try_for_each(|number| each(number..number + 1)),
            }
        })
    }
}

//! `secondarysort IN... OUT`: pairs of integers, grouped by the first and in the order of the second.

use tusk_mapred::{Config, Datum, Error, Job, Lines, Result, Text, TextOutput, read, words};

const RULE: [u8; 48] = [b'-'; 48];

pub fn job(_: Config) -> impl Job {
    let mut line = Vec::new();
    read(Lines)
        .map::<(i32, i32), ()>(|line, out| {
            let mut numbers = words(line.bytes).map(parse);
            let Some(first) = numbers.next() else { return Ok(()) };
            out.emit((first?, numbers.next().unwrap_or(Ok(0))?), ())
        })
        .group_by_first()
        // Where Hadoop's example sends them.
        .partition(|(first, _), partitions| first.wrapping_mul(127).unsigned_abs() % partitions)
        .reduce::<Text, ()>(move |_, pairs, out| {
            out.emit(&RULE, ())?;
            while let Some((pair, ())) = pairs.next_record()? {
                line.clear();
                <(i32, i32)>::write_text(pair, &mut line);
                out.emit(&line, ())?;
            }
            Ok(())
        })
        .write(TextOutput)
}

fn parse(word: &[u8]) -> Result<i32> {
    let number = str::from_utf8(word).ok().and_then(|text| text.parse().ok());
    number.ok_or_else(|| Error::job(format!("`{}` is not an integer of 32 bits", word.escape_ascii())))
}

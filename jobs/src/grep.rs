//! `grep IN OUT REGEX [GROUP]`: how often each match occurs, the most frequent first. It is a chain of two jobs.

use regex::bytes::Regex;
use tusk_mapred::{Config, Error, Job, Lines, Program, Result, SequenceInput, SequenceOutput, Text, TextOutput, read};

use crate::scratch::Scratch;

tusk_config::keys! {
    PATTERN: String = "mapreduce.mapper.regex";
    GROUP: usize = "mapreduce.mapper.regexmapper..group", default "0";
}

pub fn drive(program: &Program, mut config: Config, operands: &[&str]) -> Result<()> {
    let (&[input, output, pattern] | &[input, output, pattern, _]) = operands else {
        return Err(Error::Usage("grep needs an input, an output folder and a regular expression".to_owned()));
    };
    config.set(&PATTERN, pattern);
    config.set(&GROUP, operands.get(3).unwrap_or(&"0"));
    // One file holds the whole ranking.
    config.set(&crate::options::REDUCES, 1);
    let counts = Scratch::beside(output, &config)?;
    program.submit("grep-search", config.clone(), &[input], &counts.path.to_string())?;
    program.submit("grep-sort", config, &[&counts.path.to_string()], output).map(drop)
}

pub fn search(config: Config) -> Result<impl Job> {
    let regex = Regex::new(&with_ascii_classes(&config.lookup(PATTERN.name)?.unwrap_or_default()));
    let regex = regex.map_err(|error| Error::job(format!("cannot use the regular expression: {error}")))?;
    let group = config.get(&GROUP)?;
    if group >= regex.captures_len() {
        return Err(Error::job(format!("the regular expression has no group {group}")));
    }
    let mut groups = regex.capture_locations();
    Ok(read(Lines)
        .map::<Text, i64>(move |line, out| {
            regex.find_iter(line.bytes).try_for_each(|found| {
                if group == 0 {
                    return out.emit(found.as_bytes(), 1);
                }
                regex.captures_read_at(&mut groups, line.bytes, found.start());
                groups.get(group).map_or(Ok(()), |(start, end)| out.emit(&line.bytes[start..end], 1))
            })
        })
        .combine(|sum, n| *sum += n)
        .write(SequenceOutput))
}

pub fn sort(_: Config) -> impl Job {
    read(SequenceInput::<Text, i64>::default())
        .map::<(i64, Text), ()>(|(text, count), out| out.emit((-count, text), ()))
        .group_by_first()
        .reduce::<i64, Text>(|_, ties, out| {
            while let Some(((negated, text), ())) = ties.next_record()? {
                out.emit(-negated, text)?;
            }
            Ok(())
        })
        .write(TextOutput)
}

/// In Java `.` is any character, but `\w`, `\d`, `\s` and `\b` know only ASCII.
fn with_ascii_classes(pattern: &str) -> String {
    let (mut rest, mut out) = (pattern.chars(), String::new());
    while let Some(character) = rest.next() {
        match (character == '\\').then(|| rest.next()).flatten() {
            Some('w') => out += "[[:word:]]",
            Some('W') => out += "[[:^word:]]",
            Some('d') => out += "[[:digit:]]",
            Some('D') => out += "[[:^digit:]]",
            Some('s') => out += "[[:space:]]",
            Some('S') => out += "[[:^space:]]",
            Some(border @ ('b' | 'B')) => out += &format!(r"(?-u:\{border})"),
            // Rust alone takes these for the borders of a word.
            Some(plain @ ('<' | '>')) => out.push(plain),
            escaped => out.extend([character].into_iter().chain(escaped)),
        }
    }
    out
}

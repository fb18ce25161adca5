//! `wordmean IN OUT`: the number of words and their total length. The driver reads both back, and prints the mean.

use tusk_mapred::{Config, Error, FileSystem, Job, Lines, Program, Result, Text, TextOutput, read, words};

pub fn drive(program: &Program, mut config: Config, operands: &[&str]) -> Result<()> {
    let &[input, output] = operands else {
        return Err(Error::Usage("wordmean needs an input and an output folder".to_owned()));
    };
    config.set(&crate::options::REDUCES, 1);
    let fs = FileSystem::new(&config)?;
    program.submit("wordmean", config, &[input], output)?;
    let totals = fs.read(&fs.resolve(output)?.join("part-r-00000"))?;
    let mut numbers = words(&totals).filter_map(|word| str::from_utf8(word).ok()?.parse::<f64>().ok());
    let mean = numbers.next().zip(numbers.next()).map_or(f64::NAN, |(count, length)| length / count);
    println!("The mean is: {mean:?}");
    Ok(())
}

pub fn job(_: Config) -> impl Job {
    read(Lines)
        .map::<Text, u64>(|line, out| {
            words(line.bytes).try_for_each(|word| {
                out.emit(b"count", 1)?;
                out.emit(b"length", java_len(word) as u64)
            })
        })
        .combine(|sum, n| *sum += n)
        .write(TextOutput)
}

/// In UTF-16 units.
fn java_len(word: &[u8]) -> usize {
    if word.is_ascii() { word.len() } else { String::from_utf8_lossy(word).encode_utf16().count() }
}

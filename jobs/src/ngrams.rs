//! `ngrams IN... OUT`: each run of words within a line, and how often it occurs.
//!
//! Few runs repeat, so the keys soon outgrow a task's memory. The job need do nothing about that: the engine spills.

use std::num::NonZero;

use tusk_mapred::{Config, Job, Lines, Result, Text, TextOutput, read, words};

tusk_config::keys! {
    /// The words in each run that the `ngrams` example counts.
    WORDS: usize = "tusk.examples.ngrams.words", default "3";
}

pub fn job(config: Config) -> Result<impl Job> {
    let n = NonZero::new(config.get(&WORDS)?).ok_or_else(|| config.invalid(&WORDS, "at least 1"))?.get();
    // The line with a space after each word, and where the words start. Each line reuses their memory.
    let (mut text, mut starts) = (Vec::new(), Vec::new());
    Ok(read(Lines)
        .map::<Text, u64>(move |line, out| {
            text.clear();
            starts.clear();
            words(line.bytes).try_for_each(|word| {
                starts.push(text.len());
                text.extend_from_slice(word);
                if let Some(first) = starts.len().checked_sub(n) {
                    out.emit(&text[starts[first]..], 1)?;
                }
                text.push(b' ');
                Ok(())
            })
        })
        .combine(|sum, n| *sum += n)
        .write(TextOutput))
}

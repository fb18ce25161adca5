//! Streaming, and the example jobs of `tusk example`. They use only the public API of [`tusk_mapred`], so each is a model
//! for a job of your own.

mod aggregate;
mod grep;
mod histogram;
mod inverted_index;
mod join;
mod ngrams;
mod options;
mod pi;
mod random;
mod ranges;
mod raw;
mod scratch;
mod secondary_sort;
mod sort;
pub mod streaming;
mod tera;
mod word_count;
mod word_mean;

use tusk_mapred::Program;

/// All the examples.
pub fn program() -> Program {
    Program::new()
        .job("wordcount", word_count::job)
        .job("invertedindex", inverted_index::job)
        .driver("grep", "IN OUT REGEX [GROUP]", grep::drive)
        .step("grep-search", grep::search)
        .step("grep-sort", grep::sort)
        .job("ngrams", ngrams::job)
        .job("sortlines", sort::lines)
        .driver("sort", sort::USAGE, sort::drive)
        .step("sort", sort::job)
        .driver("join", join::USAGE, join::drive)
        .step("join", join::job)
        .job("secondarysort", secondary_sort::job)
        .driver("wordmean", "IN OUT", word_mean::drive)
        .step("wordmean", word_mean::job)
        .driver("aggregatewordcount", aggregate::USAGE, aggregate::drive("aggregatewordcount"))
        .step("aggregatewordcount", aggregate::count)
        .driver("aggregatewordhist", aggregate::USAGE, aggregate::drive("aggregatewordhist"))
        .step("aggregatewordhist", aggregate::histogram)
        .driver("pi", "MAPS SAMPLES", pi::estimate::drive)
        .step("pi", pi::estimate::job)
        .driver("bbp", "START DIGITS MAPS FOLDER", pi::bbp::drive)
        .step("bbp", pi::bbp::job)
        .driver("randomwriter", "OUT", random::drive("randomwriter"))
        .step("randomwriter", random::bytes)
        .driver("randomtextwriter", "[-outFormat CLASS] OUT", random::drive("randomtextwriter"))
        .step("randomtextwriter", random::text)
        .driver("teragen", "ROWS OUT", tera::generate::drive)
        .step("teragen", tera::generate::job)
        .job("terasort", tera::sort)
        .driver("teravalidate", "IN OUT", tera::validate::drive)
        .step("teravalidate", tera::validate::job)
}

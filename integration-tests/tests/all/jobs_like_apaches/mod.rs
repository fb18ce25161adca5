//! The same command lines, given to tusk and to Apache, write the same files and count the same records.

mod examples;
mod pair;
mod sequence_files;
mod streaming;

use pair::Pair;

/// One JVM serves them all, since it takes long to warm up.
#[test]
#[ignore = "needs Java"]
fn streaming_and_the_examples_do_what_apaches_do() {
    let mut pair = Pair::new();
    examples::on_text(&mut pair);
    examples::sorts_and_joins(&mut pair);
    examples::tera(&mut pair);
    examples::pi(&mut pair);
    sequence_files::every_type_both_ways(&mut pair);
    streaming::table(&mut pair);
}

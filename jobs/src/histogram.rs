//! The report of Hadoop's `ValueHistogram`.

/// How many counts there are, their least, median and greatest, their mean and their standard deviation.
pub type Summary = ((u64, i64, i64, i64), f64, f64);

/// There is at least one count.
pub fn summarize(mut counts: Vec<i64>) -> Summary {
    counts.sort_unstable();
    let len = counts.len();
    let mean = counts.iter().sum::<i64>() as f64 / len as f64;
    let variance = counts.iter().map(|&count| (count as f64 - mean).powi(2)).sum::<f64>() / len as f64;
    ((len as u64, counts[0], counts[len / 2], counts[len - 1]), mean, variance.sqrt())
}

//! Sizes as Hadoop writes them, in listings and in errors.

/// `1.5 K`, `3 M`, or a bare `1023`. A size that the unit divides has no decimals.
pub fn human_size(bytes: u64, decimals: usize) -> String {
    const PREFIXES: &[u8] = b"KMGTPE";
    let Some(mut index) = (bytes.max(1).ilog2() as usize / 10).checked_sub(1) else { return bytes.to_string() };
    let unit = |index: usize| 1u64 << (10 * (index + 1));
    if bytes.is_multiple_of(unit(index)) {
        return format!("{} {}", bytes / unit(index), PREFIXES[index] as char);
    }
    if round(bytes as f64 / unit(index) as f64, decimals) >= 1024.0 {
        index += 1;
    }
    format!("{:.decimals$} {}", round(bytes as f64 / unit(index) as f64, decimals), PREFIXES[index] as char)
}

/// `1.5 KB`, or `1023 B`.
pub fn human_bytes(bytes: u64, decimals: usize) -> String {
    human_size(bytes, decimals) + if bytes < 1024 { " B" } else { "B" }
}

/// Halves go up, as in Java, where Rust's formatting would take the even neighbour.
pub fn round(value: f64, decimals: usize) -> f64 {
    let scale = 10f64.powi(decimals as i32);
    (value * scale).round() / scale
}

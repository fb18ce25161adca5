//! The `pi.txt` of `bbp`, in Hadoop's layout.

/// `fraction` is pi's first digits after the point, two in each byte.
pub fn of(fraction: &[u8]) -> String {
    let hexadecimal: String = fraction.iter().map(|byte| format!("{byte:02X}")).collect();
    let decimal = to_decimal(fraction, hexadecimal.len());
    section("Pi = 0x3.", &hexadecimal, "hexadecimal") + &section("Pi = 3.", &decimal, "decimal")
}

/// Five groups of ten digits on each line.
fn section(lead: &str, digits: &str, kind: &str) -> String {
    let groups: Vec<_> = digits.as_bytes().chunks(10).map(String::from_utf8_lossy).collect();
    let lines: Vec<_> = groups.chunks(5).map(|line| line.join(" ")).collect();
    let lines = lines.join(&format!("\n{}", " ".repeat(lead.len())));
    format!("\n{lead}{lines}\nTotal number of {kind} digits is {}.\n", digits.len())
}

/// Each multiplication by a billion carries nine digits over the point.
fn to_decimal(fraction: &[u8], len: usize) -> String {
    let word = |bytes: &[u8]| (0..4).fold(0, |word, at| word << 8 | u64::from(bytes.get(at).copied().unwrap_or(0)));
    let (mut words, mut digits): (Vec<_>, _) = (fraction.chunks(4).map(word).collect(), String::new());
    while digits.len() < len {
        let carried = words.iter_mut().rfold(0, |carry, word| {
            let product = *word * 1_000_000_000 + carry;
            *word = product & u64::from(u32::MAX);
            product >> 32
        });
        digits += &format!("{carried:09}");
    }
    digits.truncate(len);
    digits
}

//! A stable sort of numbers by their top bits, in a few passes where comparing would take twenty.

/// Up to here, comparing is quicker.
const FEW: usize = 40;

/// Sorts `numbers`, whose low 32 bits rise already. `spare` is as long.
pub fn sort(numbers: &mut [u128], spare: &mut [u128]) {
    if !numbers.is_sorted() {
        sort_across(numbers, spare, false);
    }
}

/// Each pass moves the numbers to the other slice. They end up in `there` if they are to `cross`, or else `here`.
#[inline(always)]
fn sort_across(here: &mut [u128], there: &mut [u128], cross: bool) {
    if here.len() <= FEW {
        here.sort_unstable();
    } else if let differing @ 0x1_0000_0000.. = here.iter().fold(0, |bits, number| bits | (number ^ here[0])) {
        return deal(here, there, cross, differing);
    }
    if cross {
        there.copy_from_slice(here);
    }
}

/// Deals the numbers out by their first digit, and sorts each pile.
fn deal(here: &mut [u128], there: &mut [u128], cross: bool, differing: u128) {
    // Bits that all share are skipped, and a digit is the wider the more numbers pay for its counters.
    let width = here.len().ilog2().clamp(8, 13);
    let shift = (u128::BITS - differing.leading_zeros() - width).max(32);
    let mut ends = vec![0; 1 << width];
    // Knowing which word a digit starts in makes its shift much cheaper.
    match shift {
        ..64 => scatter(here, there, &mut ends, |number| (number >> shift) as usize),
        _ => scatter(here, there, &mut ends, |number| ((number >> 64) as u64 >> (shift - 64)) as usize),
    }
    let mut start = 0;
    for end in ends.into_iter().map(|end| end as usize) {
        if end > start {
            sort_across(&mut there[start..end], &mut here[start..end], !cross);
        }
        start = end;
    }
}

/// A number's pile is named by the low bits of its `digit`. Each of `ends` goes from zero to where its pile ends.
#[inline(always)]
fn scatter(numbers: &[u128], piles: &mut [u128], ends: &mut [u32], digit: impl Fn(u128) -> usize) {
    let mask = ends.len() - 1;
    numbers.iter().for_each(|&number| ends[digit(number) & mask] += 1);
    ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for &number in numbers {
        let end = &mut ends[digit(number) & mask];
        piles[*end as usize] = number;
        *end += 1;
    }
}

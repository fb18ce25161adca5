//! A stable sort of numbers by their top bits, in a few passes where comparing would take twenty.

/// Up to here, comparing is quicker.
const FEW: usize = 40;

/// Sorts `numbers`, whose low 32 bits rise already. `spare` is as long.
pub fn sort(numbers: &mut [u128], spare: &mut [u128]) {
    if numbers.len() <= FEW {
        return numbers.sort_unstable();
    }
    if numbers.is_sorted() {
        return;
    }
    // Bits that all share are skipped, and a digit is the wider the more numbers pay for its counters.
    let differing = numbers.iter().fold(0, |bits, number| bits | (number ^ numbers[0]));
    let width = numbers.len().ilog2().clamp(8, 13);
    let shift = (u128::BITS - differing.leading_zeros() - width).max(32);
    let digit = |number: u128| (number >> shift) as usize & ((1 << width) - 1);

    let mut ends = vec![0u32; 1 << width];
    numbers.iter().for_each(|&number| ends[digit(number)] += 1);
    ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    spare.copy_from_slice(numbers);
    for &number in &*spare {
        let end = &mut ends[digit(number)];
        numbers[*end as usize] = number;
        *end += 1;
    }
    let mut start = 0;
    for end in ends.into_iter().map(|end| end as usize) {
        if end - start > 1 {
            sort(&mut numbers[start..end], &mut spare[..end - start]);
        }
        start = end;
    }
}

//! `bbp START DIGITS MAPS FOLDER`: exact hexadecimal digits of pi, from any place on, by the formula of Bailey, Borwein
//! and Plouffe: pi is the sum over `k` of `(4/(8k+1) - 2/(8k+4) - 1/(8k+5) - 1/(8k+6)) / 16^k`.

use std::ops::Range;

use tusk_mapred::{Config, Error, FileSystem, Job, Program, Result, Task, Text, TextOutput, read};

use super::report;
use crate::options::{REDUCES, number};
use crate::ranges::{self, Ranges};
use crate::raw::Raw;

/// Keeps each denominator below 2^30, and each sum below 2^63.
const LAST_PLACE: u64 = 100_000_004;
/// Words of 32 bits past the last digit, which take up the error of cutting each term short.
const GUARD_WORDS: usize = 3;

pub fn drive(program: &Program, mut config: Config, operands: &[&str]) -> Result<()> {
    let usage = |problem: &str| Err(Error::Usage(format!("bbp needs {problem}")));
    let &[start, digits, maps, folder] = operands else { return usage("three numbers and a folder") };
    let [start, digits, maps] = [number::<u32>(start)?, number(digits)?, number(maps)?].map(u64::from);
    if start == 0 || digits == 0 || maps == 0 || digits % 4 != 0 || start - 1 + digits > LAST_PLACE {
        return usage("numbers above 0, and digits that are a multiple of 4 and among the first 100 million");
    }
    // A digit's cost grows with its place, so later maps get fewer.
    let (first, end) = ((start - 1) as f64, (start - 1 + digits) as f64);
    let border = |map: u64| {
        let place = (first.powi(2) + (end.powi(2) - first.powi(2)) * map as f64 / maps as f64).sqrt();
        start - 1 + ((place - first) / 4.0).round() as u64 * 4
    };

    let fs = FileSystem::new(&config)?;
    let folder = fs.resolve(folder)?;
    if fs.status(&folder)?.is_some() {
        return Err(Error::OutputExists(folder.to_string()));
    }
    config.set(&REDUCES, 1);
    config.set("mapreduce.output.fileoutputformat.compress", false);
    let (output, hex_file) = (folder.join("out"), folder.join(&format!("pi_{start}_{digits}.hex")));
    ranges::submit(program, "bbp", config, (0..maps).map(|map| border(map)..border(map + 1)), &output.to_string())?;
    fs.rename(&output.join("digits-r-00000"), &hex_file)?;
    if start == 1 {
        fs.write(&folder.join("pi.txt"), report::of(&fs.read(&hex_file)?).as_bytes())?;
    }
    println!("Output file: {hex_file}");
    Ok(())
}

pub fn job(_: Config) -> impl Job {
    read(Ranges::Whole)
        .map::<u64, Text>(|places, out| out.emit(places.start, &digits(places, out.task())))
        .reduce::<(), ()>(|_, runs, out| {
            while let Some(digits) = runs.next_value()? {
                out.task().write_to::<Text, ()>("digits", Raw, digits, ())?;
            }
            Ok(())
        })
        .write(TextOutput)
}

/// The digits at these places after the point, two in each byte.
fn digits(Range { start, end }: Range<u64>, task: &Task) -> Vec<u8> {
    // The fraction of `16^start * pi`, in words of 32 bits whose carries are left for the end.
    let mut sums = vec![0i64; (end - start).div_ceil(8) as usize + GUARD_WORDS];
    for k in 0..=start + 8 * sums.len() as u64 {
        let denominators = [1, 4, 5, 6].map(|offset| 8 * k + offset);
        // Long division. Modular arithmetic skips the digits before `start`, and a small term starts late.
        let (first_word, mut dividends) = match k.checked_sub(start + 1) {
            None => (0, denominators.map(|modulus| power_of_16(start - k, modulus) << 32)),
            Some(zeros) => (zeros as usize / 8, [1 << (28 - zeros % 8 * 4); 4]),
        };
        for sum in &mut sums[first_word..] {
            for ((dividend, denominator), weight) in dividends.iter_mut().zip(denominators).zip([4, -2, -1, -1]) {
                *sum += weight * (*dividend / denominator).cast_signed();
                *dividend = (*dividend % denominator) << 32;
            }
        }
        task.keep_alive();
    }
    for word in (1..sums.len()).rev() {
        sums[word - 1] += sums[word] >> 32;
    }
    sums.iter().flat_map(|&sum| (sum as u32).to_be_bytes()).take((end - start) as usize / 2).collect()
}

fn power_of_16(exponent: u64, modulus: u64) -> u64 {
    // The square is below 2^60, so it can be multiplied by 16 before it is reduced.
    let bits = (0..u64::BITS - exponent.leading_zeros()).rev();
    bits.fold(1 % modulus, |power, bit| ((power * power) << (4 * (exponent >> bit & 1))) % modulus)
}

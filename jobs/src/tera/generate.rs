//! `teragen ROWS OUT`. Each map writes a range of the rows.

use std::ops::Range;

use tusk_mapred::{Config, Emitter, Error, Job, Mapper, Program, Result, Text, read};

use super::{KEY_BYTES, ROW_BYTES};
use crate::ranges::{self, Ranges};
use crate::raw::Raw;

tusk_config::keys! {
    MAPS: u32 = "mapreduce.job.maps", default "2";
}

// The benchmark's generator of random numbers: `x * MULTIPLIER + INCREMENT`, from 0.
const MULTIPLIER: u128 = 0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645;
const INCREMENT: u128 = 0x4a69_6d47_7261_7952_4950_2020_2020_2001;

pub fn drive(program: &Program, mut config: Config, operands: &[&str]) -> Result<()> {
    let usage = || Error::Usage("teragen needs a number of rows, such as 1000 or 10m, and an output folder".to_owned());
    let &[rows, output] = operands else { return Err(usage()) };
    let (rows, maps) = (parse_count(rows).ok_or_else(usage)?, config.get(&MAPS)?.max(1));
    let first_row = |map: u32| (u128::from(rows) * u128::from(map)).div_ceil(maps.into()) as u64;
    config.set(&crate::options::REDUCES, 0);
    ranges::submit(program, "teragen", config, (0..maps).map(|map| first_row(map)..first_row(map + 1)), output)
}

pub fn job(_: Config) -> impl Job {
    read(Ranges::Singly).mapper(Generate { random: None, checksum: 0 }).write(Raw)
}

#[derive(Clone)]
struct Generate {
    random: Option<u128>,
    checksum: u64,
}

impl Mapper<Ranges> for Generate {
    type Key = Text;
    type Value = ();

    #[inline]
    fn map(&mut self, Range { start: number, .. }: Range<u64>, out: &mut Emitter<Text, ()>) -> Result<()> {
        let random = self.random.get_or_insert_with(|| random_after(number));
        *random = random.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
        let row = row(number, *random);
        self.checksum += u64::from(crc32fast::hash(&row));
        out.emit(&row, ())
    }

    fn finish(&mut self, out: &mut Emitter<Text, ()>) -> Result<()> {
        out.task().count("org.apache.hadoop.examples.terasort.TeraGen$Counters", "CHECKSUM", self.checksum);
        Ok(())
    }
}

fn parse_count(text: &str) -> Option<u64> {
    let units = [('k', 3), ('m', 6), ('b', 9), ('t', 12)];
    let scaled = units.into_iter().find_map(|(unit, zeros)| Some((text.strip_suffix(unit)?, zeros)));
    let (digits, zeros) = scaled.unwrap_or((text, 0));
    digits.parse::<u64>().ok()?.checked_mul(10u64.pow(zeros))
}

/// The generator's state after `steps`, found by doubling its stride.
fn random_after(steps: u64) -> u128 {
    let (mut random, mut multiplier, mut increment) = (0u128, MULTIPLIER, INCREMENT);
    for bit in 0..u64::BITS {
        if steps >> bit & 1 == 1 {
            random = random.wrapping_mul(multiplier).wrapping_add(increment);
        }
        increment = increment.wrapping_mul(multiplier.wrapping_add(1));
        multiplier = multiplier.wrapping_mul(multiplier);
    }
    random
}

/// The key, a mark, the row's number in 32 hex digits, a mark, 12 random digits four times each, and a mark.
fn row(number: u64, random: u128) -> [u8; ROW_BYTES] {
    let digit = |of: u128, place: usize| b"0123456789ABCDEF"[(of >> (4 * (31 - place))) as usize & 15];
    let mut row = [0; ROW_BYTES];
    row[..KEY_BYTES].copy_from_slice(&random.to_be_bytes()[..KEY_BYTES]);
    row[10..12].copy_from_slice(&[0x00, 0x11]);
    (0..32).for_each(|place| row[12 + place] = digit(number.into(), place));
    row[44..48].copy_from_slice(&[0x88, 0x99, 0xaa, 0xbb]);
    (0..12).for_each(|place| row[48 + 4 * place..][..4].fill(digit(random, 20 + place)));
    row[96..].copy_from_slice(&[0xcc, 0xdd, 0xee, 0xff]);
    row
}

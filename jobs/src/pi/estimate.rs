//! `pi MAPS SAMPLES`: spreads points evenly over a square, of which the inscribed circle gets pi / 4.

use tusk_mapred::{Config, Error, Job, Program, Result, TextOutput, read, words};

use crate::options::{REDUCES, number};
use crate::ranges::{self, Ranges};
use crate::scratch::Scratch;

pub fn drive(program: &Program, mut config: Config, operands: &[&str]) -> Result<()> {
    let usage = || Error::Usage("pi needs a number of maps and of samples for each, both above 0".to_owned());
    let &[maps, samples] = operands else { return Err(usage()) };
    let (maps, samples): (u64, u64) = (number(maps)?, number(samples)?);
    let points = maps.checked_mul(samples).filter(|points| (1..1 << 62).contains(points)).ok_or_else(usage)?;
    println!("Number of Maps  = {maps}\nSamples per Map = {samples}");

    config.set(&REDUCES, 1);
    config.set("mapreduce.output.fileoutputformat.compress", false);
    let output = Scratch::at_home(&config)?;
    let shares = (0..maps).map(|map| map * samples..(map + 1) * samples);
    ranges::submit(program, "pi", config, shares, &output.path.to_string())?;
    let inside = output.fs.read(&output.path.join("inside-r-00000"))?;
    let inside: u128 = number(&String::from_utf8_lossy(words(&inside).next().unwrap_or_default()))?;

    // Rounded to 20 places.
    let (points, half) = (u128::from(points), 10u128.pow(10));
    let (high, rest) = (4 * inside * half / points, 4 * inside * half % points);
    let scaled = high * half + (rest * half + points / 2) / points;
    println!("Estimated value of Pi is {}.{:020}", scaled / half.pow(2), scaled % half.pow(2));
    Ok(())
}

pub fn job(_: Config) -> impl Job {
    read(Ranges::Whole)
        .map::<bool, u64>(|points, out| {
            let (mut thirds, mut inside) = (Thirds::at(points.start), 0);
            for index in points.start + 1..=points.end {
                // The Halton sequence: the index with its digits mirrored at the point, in the bases 2 and 3.
                let x = (index.reverse_bits() >> 1).cast_signed() as f64 / (1u64 << 63) as f64 - 0.5;
                let y = thirds.advance() - 0.5;
                inside += u64::from(x * x + y * y <= 0.25);
                out.task().keep_alive();
            }
            out.emit(true, inside)?;
            out.emit(false, points.end - points.start - inside)
        })
        .reduce::<(), ()>(|is_inside, counts, out| {
            let mut total = 0;
            while let Some(count) = counts.next_value()? {
                total += count;
            }
            out.task().write_to::<u64, ()>(if is_inside { "inside" } else { "outside" }, TextOutput, total, ())
        })
        .write(TextOutput)
}

const PLACES: usize = 40;

/// Counts in base 3, and keeps up the mirrored value. The order of the sums is Hadoop's, so they round alike.
struct Thirds {
    digits: [u8; PLACES],
    /// 1, 1/3, 1/9 and so on.
    weights: [f64; PLACES + 1],
    value: f64,
}

impl Thirds {
    fn at(mut index: u64) -> Self {
        let mut this = Self { digits: [0; PLACES], weights: [1.0; PLACES + 1], value: 0.0 };
        for place in 0..PLACES {
            this.weights[place + 1] = this.weights[place] / 3.0;
            this.digits[place] = (index % 3) as u8;
            this.value += f64::from(this.digits[place]) * this.weights[place + 1];
            index /= 3;
        }
        this
    }

    fn advance(&mut self) -> f64 {
        for place in 0..PLACES {
            self.digits[place] += 1;
            self.value += self.weights[place + 1];
            if self.digits[place] < 3 {
                break;
            }
            self.digits[place] = 0;
            self.value -= self.weights[place];
        }
        self.value
    }
}

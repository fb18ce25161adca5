//! `random_reads FILE`: for each line of input, reads 50,000 scattered pieces of 4 KB and prints a sum over them.

use tusk_client::Config;
use tusk_client::blocking::FileSystem;

const READS: u64 = 50_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let fs = FileSystem::new(&Config::from_env()?)?;
    let file = fs.open(&fs.resolve(&std::env::args().nth(1).ok_or("usage: random_reads FILE")?)?)?;
    let mut piece = [0; 4096];
    let offsets = file.len().saturating_sub(piece.len() as u64).max(1);
    for _ in std::io::stdin().lines() {
        let mut sum = 0;
        for index in 0..READS {
            file.read_at(index * 2_654_435_761 % offsets, &mut piece)?;
            sum += u64::from(piece[index as usize % piece.len()]);
        }
        println!("{sum}");
    }
    Ok(())
}

//! Cutting files into splits, by Hadoop's rule: one per block, within the configured least and greatest sizes.

use std::collections::hash_map::{Entry, HashMap};

use tusk_client::FsPath;
use tusk_config::Config;

use super::{Piece, Place};
use crate::input::InputFile;
use crate::{Result, Split, keys};

pub struct Splitter<F> {
    min_bytes: u64,
    max_bytes: u64,
    /// Whether a file's last split may be a tenth larger, to save a tiny one. That costs locality, so it is done only
    /// where each split has an output file, which must be Hadoop's.
    lenient: bool,
    ask_format: F,
    /// Asking may cost a read.
    answers: HashMap<(usize, FsPath), bool>,
}

impl<F: FnMut(&Split) -> Result<bool>> Splitter<F> {
    pub fn new(config: &Config, lenient: bool, is_splittable: F) -> Result<Self> {
        let min_bytes = config.get(&keys::MIN_SPLIT)?.0.max(1);
        let max_bytes = config.get_opt(&keys::MAX_SPLIT)?.map_or(u64::MAX, |size| size.0);
        Ok(Self { min_bytes, max_bytes, lenient, ask_format: is_splittable, answers: HashMap::new() })
    }

    /// Whether the file of `split` can be split.
    pub fn is_splittable(&mut self, split: &Split) -> Result<bool> {
        Ok(match self.answers.entry((split.input, split.file.clone())) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(unknown) => *unknown.insert((self.ask_format)(split)?),
        })
    }

    pub fn split(&mut self, file: &InputFile) -> Result<Vec<Piece>> {
        let split_bytes = file.block_bytes.min(self.max_bytes).max(self.min_bytes);
        let last_split_bytes = split_bytes.saturating_add(if self.lenient { split_bytes / 10 } else { 0 });
        let (mut pieces, mut start) = (Vec::new(), 0);
        while file.len_bytes - start > last_split_bytes && self.is_splittable(&file.split(start..file.len_bytes))? {
            pieces.push(piece(file, start, start + split_bytes));
            start += split_bytes;
        }
        pieces.push(piece(file, start, file.len_bytes));
        Ok(pieces)
    }
}

/// The splits of a file that its format has cut itself.
pub fn at_cuts(file: &InputFile, cuts: &[u64]) -> Vec<Piece> {
    let borders = [&[0], cuts, &[file.len_bytes]].concat();
    borders.windows(2).map(|pair| piece(file, pair[0], pair[1])).collect()
}

/// A split that spans blocks is at home wherever most of it is.
fn piece(file: &InputFile, start: u64, end: u64) -> Piece {
    let mut held: Vec<(&Place, u64)> = Vec::new();
    let first = file.blocks.partition_point(|(range, _)| range.end <= start);
    for (range, replicas) in file.blocks[first..].iter().take_while(|(range, _)| range.start < end) {
        let overlap_bytes = range.end.min(end) - range.start.max(start);
        for replica in replicas {
            match held.iter_mut().find(|(place, _)| *place == replica) {
                Some((_, bytes)) => *bytes += overlap_bytes,
                None => held.push((replica, overlap_bytes)),
            }
        }
    }
    held.retain(|(_, bytes)| *bytes > (end - start) / 2);
    Piece { split: file.split(start..end), replicas: held.into_iter().map(|(place, _)| place.clone()).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::fixtures::place;

    /// The start, end and hosts of the splits of 205 bytes in blocks of 100, of which block `n` is on node `n`.
    fn splits(lenient: bool, splittable: bool) -> Vec<String> {
        let blocks = [0..100, 100..200, 200..205].into_iter().enumerate().map(|(n, range)| (range, vec![place(n)]));
        let path = "file:///in".parse().unwrap();
        let file = InputFile { path, input: 0, len_bytes: 205, block_bytes: 100, blocks: blocks.collect() };
        let pieces = Splitter::new(&Config::new(), lenient, |_: &Split| Ok(splittable)).unwrap().split(&file).unwrap();
        let hosts = |piece: &Piece| piece.replicas.iter().map(|place| place.host.clone()).collect::<String>();
        pieces.iter().map(|piece| format!("{}..{} {}", piece.split.start, piece.split.end, hosts(piece))).collect()
    }

    #[test]
    fn a_split_is_a_block() {
        assert_eq!(splits(false, true), ["0..100 host0", "100..200 host1", "200..205 host2"]);
    }

    #[test]
    fn a_short_tail_may_join_the_split_before_it() {
        assert_eq!(splits(true, true), ["0..100 host0", "100..205 host1"]);
    }

    #[test]
    fn an_unsplittable_file_that_is_spread_out_is_local_nowhere() {
        assert_eq!(splits(false, false), ["0..205 "]);
    }
}

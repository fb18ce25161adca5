//! A thousand made-up words.

use fastrand::Rng;

const STARTS: [&str; 10] = ["bel", "cra", "dun", "fi", "glo", "harb", "mo", "quen", "stra", "tusk"];
const MIDDLES: [&str; 10] = ["a", "ber", "co", "dil", "femb", "li", "nor", "pha", "rist", "vu"];
const ENDS: [&str; 10] = ["ble", "dom", "fy", "gate", "lous", "ment", "nic", "ry", "tion", "wick"];

/// Copying this many bytes takes one instruction, so a word is copied with its padding.
const SLOT_BYTES: usize = 16;

/// Each word with the spaces that fill its slot, and its length with one of them.
#[derive(Clone)]
pub struct Vocabulary(Vec<([u8; SLOT_BYTES], usize)>);

impl Vocabulary {
    pub fn new() -> Self {
        let word = |number: usize| {
            let word = [STARTS[number / 100], MIDDLES[number / 10 % 10], ENDS[number % 10]].concat();
            let mut slot = [b' '; SLOT_BYTES];
            slot[..word.len()].copy_from_slice(word.as_bytes());
            (slot, word.len() + 1)
        };
        Self((0..1000).map(word).collect())
    }

    /// Makes `out` this many random words, each with a space after it.
    pub fn sentence(&self, random: &mut Rng, words: usize, out: &mut Vec<u8>) {
        out.resize(words * SLOT_BYTES, 0);
        let mut end = 0;
        for _ in 0..words {
            let (slot, len) = &self.0[random.usize(..self.0.len())];
            out[end..][..SLOT_BYTES].copy_from_slice(slot);
            end += len;
        }
        out.truncate(end);
    }
}

//! Offset-value codes, with which a merge compares keys of any length as single numbers.
//!
//! A key is a row of columns of eight bytes. Its code, relative to a key that does not follow it, is the first column in
//! which the two differ and its own bytes there. Two codes relative to the same key sort as their keys do, unless they
//! tie; and the greater one is also right relative to the lesser's key. So a start that keys share is never read twice.

use crate::cpu;

pub const COLUMN_BYTES: usize = 8;

/// From the top: the column's number, inverted (31 bits); its bytes, filled up with zeros (64); how many they are, or
/// 9 if more follow (8); and the number of the key's run (24), which keeps equal keys in the order of their runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Code(u128);

impl Code {
    const RUN_BITS: u32 = 24;
    /// In place of a column. The top bit stays clear, so the sign of a difference says which code is less.
    const END: u32 = u32::MAX >> 1;

    /// `rest` is the key from that column on.
    #[inline(always)]
    pub fn new(column: usize, rest: &[u8], run: usize) -> Self {
        let kept = !u64::MAX.unbounded_shr(8 * rest.len().min(COLUMN_BYTES) as u32);
        let bytes = (u128::from_be_bytes(cpu::window(rest)) >> 64) as u64 & kept;
        let (column, len) = (Self::END - 1 - column as u32, rest.len().min(COLUMN_BYTES + 1));
        Self(u128::from(column) << 96 | u128::from(bytes) << 32 | (len << Self::RUN_BITS | run) as u128)
    }

    /// Of a key that equals the one before it.
    #[inline(always)]
    pub fn repeat(run: usize) -> Self {
        Self(run as u128)
    }

    /// Of a run that has no more keys. It ties with no other.
    pub fn end(run: usize) -> Self {
        Self(u128::from(Self::END) << 96 | (run as u128) << 32 | run as u128)
    }

    #[inline(always)]
    pub fn run(self) -> usize {
        self.0 as usize & ((1 << Self::RUN_BITS) - 1)
    }

    #[inline(always)]
    pub fn is_repeat(self) -> bool {
        self.0 >> 96 == 0
    }

    #[inline(always)]
    pub fn is_end(self) -> bool {
        (self.0 >> 96) as u32 == Self::END
    }

    /// The winner, and the loser with its code relative to the winner. Only if the codes tie and the keys go on is
    /// `key_of` asked for a run's key.
    #[inline(always)]
    pub fn play<'a>(self, other: Self, key_of: impl Fn(usize) -> &'a [u8]) -> (Self, Self) {
        // A comparison would be compiled to a branch, which is mispredicted half of the time.
        let differing = self.0 ^ other.0;
        let swap = differing & (other.0.wrapping_sub(self.0).cast_signed() >> 127).cast_unsigned();
        let (winner, loser) = (Self(self.0 ^ swap), Self(other.0 ^ swap));
        if differing >> Self::RUN_BITS != 0 {
            (winner, loser)
        } else if usize::from((self.0 >> Self::RUN_BITS) as u8) > COLUMN_BYTES {
            winner.break_tie(key_of(winner.run()), loser, key_of(loser.run()))
        } else {
            (winner, Self::repeat(loser.run()))
        }
    }

    #[inline(never)]
    fn break_tie(self, key: &[u8], other: Self, other_key: &[u8]) -> (Self, Self) {
        let settled = (Self::END - (self.0 >> 96) as u32) as usize;
        let from = settled * COLUMN_BYTES;
        let Some(column) = first_difference(&key[from..], &other_key[from..]) else {
            return (self, Self::repeat(other.run()));
        };
        let column = settled + column;
        let ours = Self::new(column, &key[column * COLUMN_BYTES..], self.run());
        let theirs = Self::new(column, &other_key[column * COLUMN_BYTES..], other.run());
        std::hint::select_unpredictable(ours < theirs, (self, theirs), (other, ours))
    }
}

/// The first column in which two keys differ, if they do.
#[inline(always)]
pub fn first_difference(a: &[u8], b: &[u8]) -> Option<usize> {
    let len = a.len().min(b.len());
    let mut start = 0;
    let shared = loop {
        let differing = u128::from_le_bytes(cpu::window(&a[start..])) ^ u128::from_le_bytes(cpu::window(&b[start..]));
        if differing != 0 || start + 16 >= len {
            break len.min(start + differing.trailing_zeros() as usize / 8);
        }
        start += 16;
    };
    // A key that ends with a column differs there from one that goes on.
    (shared < a.len().max(b.len())).then(|| shared.min(len.saturating_sub(1)) / COLUMN_BYTES)
}

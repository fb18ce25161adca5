//! The start of a key in one machine word, so that most comparisons never touch the key itself.

use crate::cpu;

/// A key's first 15 bytes, filled up with zeros, then one byte for its length.
///
/// The last byte is the length, capped at [`LONG`]. So a short key is whole in its head.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(8))]
pub struct Head([u8; 16]);

pub const INLINE_BYTES: usize = 15;
pub const LONG: u8 = INLINE_BYTES as u8 + 1;

/// For each length, ones over the key's bytes and then the length's byte.
static MASKS: [[u8; 16]; INLINE_BYTES + 2] = {
    let mut masks = [[0; 16]; INLINE_BYTES + 2];
    let mut len = 0;
    while len < masks.len() {
        masks[len] = u128::MAX.unbounded_shr(128 - 8 * len as u32).to_le_bytes();
        masks[len][INLINE_BYTES] = len as u8;
        len += 1;
    }
    masks
};

impl Head {
    #[inline(always)]
    pub fn of(key: &[u8]) -> Self {
        let window = u128::from_le_bytes(cpu::window(key)) | 0xff << 120;
        Self::from_bits(window & u128::from_le_bytes(MASKS[key.len().min(INLINE_BYTES + 1)]))
    }

    #[inline(always)]
    pub fn from_bits(bits: u128) -> Self {
        Self(bits.to_le_bytes())
    }

    /// The bytes as one number, with the length on top.
    #[inline(always)]
    pub fn bits(&self) -> u128 {
        u128::from_le_bytes(self.0)
    }

    /// Keys sort as their ranks do, unless those are equal.
    #[inline(always)]
    pub fn rank(&self) -> u128 {
        u128::from_be_bytes(self.0)
    }

    #[inline(always)]
    pub fn is_long(&self) -> bool {
        self.bits() >= u128::from(LONG) << 120
    }

    /// The key, unless it is long.
    #[inline(always)]
    pub fn whole(&self) -> Option<&[u8]> {
        self.0[..INLINE_BYTES].get(..usize::from(self.0[INLINE_BYTES]))
    }
}

/// A copy of one key, to compare the keys that follow it with. For a short key, neither takes a call or a branch on
/// its length.
#[derive(Default)]
pub struct HeldKey {
    head: Option<Head>,
    long: Vec<u8>,
}

impl HeldKey {
    #[inline]
    pub fn set(&mut self, key: &[u8]) {
        self.head = Some(Head::of(key));
        if key.len() > INLINE_BYTES {
            key.clone_into(&mut self.long);
        }
    }

    /// Whether it holds `key`. At first it holds none.
    #[inline]
    pub fn is(&self, key: &[u8]) -> bool {
        self.head == Some(Head::of(key)) && (key.len() <= INLINE_BYTES || key == self.long)
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        self.head.as_ref().and_then(Head::whole).unwrap_or(&self.long)
    }
}

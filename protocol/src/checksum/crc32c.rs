//! CRC32C of several chunks side by side. A library takes one chunk at a time, and on chunks this short spends more on
//! splitting each into lanes and joining them than on its bytes.

pub const LANES: usize = 4;

/// The CRCs of the `LANES` chunks that `data` consists of, if this processor has a quick way.
#[cfg(target_arch = "x86_64")]
pub fn side_by_side(data: &[u8]) -> Option<[u32; LANES]> {
    use std::arch::x86_64::_mm_crc32_u64;

    #[target_feature(enable = "sse4.2")]
    fn with_sse(words: &[[u8; 8]]) -> [u32; LANES] {
        let len = words.len() / LANES;
        let chunks: [_; LANES] = std::array::from_fn(|lane| &words[lane * len..][..len]);
        let mut crcs = [u64::from(u32::MAX); LANES];
        for index in 0..len {
            for (crc, chunk) in crcs.iter_mut().zip(chunks) {
                *crc = _mm_crc32_u64(*crc, u64::from_le_bytes(chunk[index]));
            }
        }
        crcs.map(|crc| !crc as u32)
    }

    let suits = data.len().is_multiple_of(8 * LANES) && is_x86_feature_detected!("sse4.2");
    // SAFETY: the processor has the feature.
    suits.then(|| unsafe { with_sse(data.as_chunks().0) })
}

#[cfg(not(target_arch = "x86_64"))]
pub fn side_by_side(_data: &[u8]) -> Option<[u32; LANES]> {
    None
}

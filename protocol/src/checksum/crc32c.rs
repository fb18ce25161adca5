//! CRC32C of several chunks side by side. A library takes one chunk at a time, and on chunks this short spends more on
//! splitting each into lanes and joining them than on its bytes.

pub const LANES: usize = 4;

/// The CRCs of the `LANES` chunks that `data` consists of, if this processor has a quick way.
#[cfg(target_arch = "x86_64")]
pub fn side_by_side(data: &[u8]) -> Option<[u32; LANES]> {
    let has_features = is_x86_feature_detected!("sse4.2") && is_x86_feature_detected!("pclmulqdq");
    let is_wide = is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("vpclmulqdq");
    let folded;
    let data = if is_wide && data.len().is_multiple_of(64 * LANES) {
        // SAFETY: the processor has the features.
        folded = unsafe { fold_wide(data.as_chunks().0) };
        folded.as_flattened()
    } else {
        data
    };
    // SAFETY: the processor has the features.
    (data.len().is_multiple_of(16 * LANES) && has_features).then(|| unsafe { on_two_units(data.as_chunks().0) })
}

/// Folds each chunk into 64 bytes with the same CRC.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,vpclmulqdq")]
fn fold_wide(rows: &[[u8; 64]]) -> [[u8; 64]; LANES] {
    use std::arch::x86_64::*;

    // x^479 and x^543 modulo the polynomial, which move the two halves of each word past a row.
    let shift = _mm512_broadcast_i32x4(_mm_set_epi64x(0x9e4a_ddf8, 0x740e_ef02));
    // A CRC starts by inverting the first four bytes. That moves with them, and is done again to what is left.
    let start = _mm512_maskz_set1_epi32(1, -1);
    let len = rows.len() / LANES;
    // SAFETY: any 64 bytes are a valid vector.
    let row = |lane, index| unsafe { std::mem::transmute::<[u8; 64], __m512i>(rows[lane * len + index]) };
    let mut sums: [_; LANES] = std::array::from_fn(|lane| _mm512_xor_si512(row(lane, 0), start));
    for index in 1..len {
        for (lane, sum) in sums.iter_mut().enumerate() {
            let low = _mm512_xor_si512(_mm512_clmulepi64_epi128::<0x00>(*sum, shift), row(lane, index));
            *sum = _mm512_xor_si512(_mm512_clmulepi64_epi128::<0x11>(*sum, shift), low);
        }
    }
    // SAFETY: any vector is 64 valid bytes.
    sums.map(|sum| unsafe { std::mem::transmute(_mm512_xor_si512(sum, start)) })
}

/// Two chunks go through the CRC instruction, while the multiplier, which would be idle, folds each of the other two
/// into one word with the same CRC.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "sse4.2,pclmulqdq")]
fn on_two_units(words: &[[u8; 16]]) -> [u32; LANES] {
    use std::arch::x86_64::*;

    // x^95 and x^159 modulo the polynomial, which move the two halves of a word past the next.
    let shift = _mm_set_epi64x(0x493c_7d27, 0xf20c_0dfe);
    let load = |word: u128| _mm_set_epi64x((word >> 64) as i64, word as i64);
    let unload = |word| u128::from(_mm_extract_epi64::<1>(word) as u64) << 64 | _mm_cvtsi128_si64(word) as u64 as u128;
    let feed = |crc, word: u128| _mm_crc32_u64(_mm_crc32_u64(crc, word as u64), (word >> 64) as u64);
    let fold = |sum, word| {
        let halves = _mm_xor_si128(_mm_clmulepi64_si128::<0x00>(sum, shift), _mm_clmulepi64_si128::<0x11>(sum, shift));
        _mm_xor_si128(halves, load(word))
    };

    let (len, start) = (words.len() / LANES, u64::from(u32::MAX));
    let chunks: [_; LANES] = std::array::from_fn(|lane| &words[lane * len..][..len]);
    let word = |lane: usize, index: usize| u128::from_le_bytes(chunks[lane][index]);
    let mut crcs = [feed(start, word(0, 0)), feed(start, word(1, 0))];
    let mut sums = [load(word(2, 0) ^ u128::from(start)), load(word(3, 0) ^ u128::from(start))];
    for index in 1..len {
        crcs = [feed(crcs[0], word(0, index)), feed(crcs[1], word(1, index))];
        sums = [fold(sums[0], word(2, index)), fold(sums[1], word(3, index))];
    }
    [crcs[0], crcs[1], feed(0, unload(sums[0])), feed(0, unload(sums[1]))].map(|crc| !crc as u32)
}

#[cfg(not(target_arch = "x86_64"))]
pub fn side_by_side(_data: &[u8]) -> Option<[u32; LANES]> {
    None
}

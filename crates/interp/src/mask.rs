//! Sets of a wave's lanes.

use std::ops::Range;

/// A bit for each lane.
pub type Mask = u128;

/// The first `count` lanes, of which there is at least one.
pub fn first(count: usize) -> Mask {
    Mask::MAX >> (Mask::BITS as usize - count)
}

pub fn has(mask: Mask, lane: usize) -> bool {
    lane < Mask::BITS as usize && mask >> lane & 1 != 0
}

pub fn lowest(mask: Mask) -> usize {
    mask.trailing_zeros() as usize
}

/// The shortest run of lanes that holds a mask which is not empty.
pub fn extent(mask: Mask) -> Range<usize> {
    lowest(mask)..(Mask::BITS - mask.leading_zeros()) as usize
}

/// The lanes, in increasing order.
pub fn lanes(mask: Mask) -> impl Iterator<Item = usize> + Clone {
    let (mut word, mut next, mut base) = (mask as u64, (mask >> 64) as u64, 0);
    std::iter::from_fn(move || {
        if word == 0 {
            (word, next, base) = (next, 0, 64);
        }
        let lane = (word != 0).then(|| base + word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        lane
    })
}

/// The lanes whose value passes a test.
pub fn of(values: &[u64], test: impl Fn(u64) -> bool) -> Mask {
    let word = |chunk: &[u64]| chunk.iter().rfold(0, |bits, &v| bits << 1 | u64::from(test(v)));
    values.chunks(64).rfold(0, |mask, chunk| mask << 64 | Mask::from(word(chunk)))
}

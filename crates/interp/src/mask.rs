//! Sets of a wave's lanes.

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

/// The lanes before the lowest of a mask: all, if it has none.
pub fn before(mask: Mask) -> Mask {
    !mask & mask.wrapping_sub(1)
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

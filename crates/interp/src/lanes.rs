//! The loops over all of a wave's lanes. Each is also compiled for wide vectors with `fma`.

use multiversion::multiversion;

use crate::mask::Mask;

#[multiversion(targets("x86_64+avx2+fma"))]
pub fn compute<F: Fn(u64, u64, u64) -> u64>(results: &mut [u64], args: [&[u64]; 3], operation: F) {
    let [a, b, c] = args;
    for (((result, a), b), c) in results.iter_mut().zip(a).zip(b).zip(c) {
        *result = operation(*a, *b, *c);
    }
}

/// The lanes that hold a value.
#[multiversion(targets("x86_64+avx2+fma"))]
pub fn holding(values: &[u64], wanted: u64) -> Mask {
    let mut found = 0;
    for chunk in values.chunks(64).rev() {
        let mut word = 0;
        for (lane, &value) in chunk.iter().enumerate() {
            word |= u64::from(value == wanted) << lane;
        }
        found = found << 64 | Mask::from(word);
    }
    found
}

/// Copies the lanes of a mask, and leaves the others as they are.
#[multiversion(targets("x86_64+avx2+fma"))]
pub fn copy(from: &[u64], to: &mut [u64], mut mask: Mask) {
    for (from, to) in from.chunks(64).zip(to.chunks_mut(64)) {
        for (lane, (from, to)) in from.iter().zip(to).enumerate() {
            *to ^= (*to ^ *from) & (mask as u64 >> lane & 1).wrapping_neg();
        }
        mask >>= 64;
    }
}

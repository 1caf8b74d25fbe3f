//! Proves that indices are in range, from the loops that make them.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use raddle_ir::{Builder, Function, Op, Value};

use super::control::number;

/// The sizes, none of them a `broadcast`, that were broadcast to make one.
pub(super) fn broadcast_leaves(function: &Function, size: Value) -> BTreeSet<Value> {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![size]);
    while let Some(size) = pending.pop() {
        if let (true, Some((Op::Broadcast, sizes))) = (seen.insert(size), function.expression(size))
        {
            pending.extend(sizes);
        }
    }
    seen.retain(|&size| !matches!(function.expression(size), Some((Op::Broadcast, _))));
    seen
}

/// Whether `part` is either 1 or at least `whole`, and is 1 if that is.
fn goes_into(function: &Function, part: Value, whole: Value) -> bool {
    part == whole || broadcast_leaves(function, part).is_subset(&broadcast_leaves(function, whole))
}

/// A length for rows that does not put them all in the same few sets of a cache.
pub(super) fn padded(b: &mut Builder, size: Value) -> Value {
    let low = b.op_with(Op::And, size, 255);
    let is_round = b.op_with(Op::Eq, low, 0);
    let [line, none] = [16, 0].map(|extra| number(b, size, extra));
    let extra = b.op(Op::Select, &[is_round, line, none]);
    b.op(Op::Add, &[size, extra])
}

/// Whether `larger` is `size` plus one of two small constants, as [`padded`] makes it.
fn pads(function: &Function, size: Value, larger: Value) -> bool {
    let is_small = |&value: &Value| function.as_bits(value).is_some_and(|bits| bits < 1 << 16);
    let Some((Op::Add, &[base, extra])) = function.expression(larger) else { return false };
    base == size
        && matches!(function.expression(extra), Some((Op::Select, [_, arms @ ..])) if arms.iter().all(is_small))
}

fn is_at_most(function: &Function, a: Value, b: Value) -> bool {
    match (function.as_bits(a), function.as_bits(b), function.expression(a)) {
        (Some(a), Some(b), _) => a <= b,
        (.., Some((Op::UMin, &[x, y]))) if a != b => {
            is_at_most(function, x, b) || is_at_most(function, y, b)
        }
        _ => a == b || pads(function, a, b),
    }
}

/// For values of a function that is being built: a size that each is below.
#[derive(Default)]
pub(super) struct Ranges(SecondaryMap<Value, Option<Value>>);

impl Ranges {
    /// Notes the sizes that some new indices stay below wherever they are used.
    pub fn assume(&mut self, function: &Function, indices: &[Value], sizes: &[Value]) {
        let pairs =
            indices.iter().zip(sizes).filter(|(index, _)| function.as_const(**index).is_none());
        pairs.for_each(|(&index, &size)| self.0[index] = Some(size));
    }

    fn bound(&self, function: &Function, index: Value) -> Option<Value> {
        self.0[index].or_else(|| match function.expression(index)? {
            (Op::Stretch, &[inner, size]) => {
                goes_into(function, size, self.bound(function, inner)?).then_some(size)
            }
            (op @ (Op::UDiv | Op::URem), &[whole, divisor]) => {
                let (Op::Mul, &[a, b]) = function.expression(self.bound(function, whole)?)? else {
                    return None;
                };
                let other = if b == divisor { a } else { (a == divisor).then_some(b)? };
                Some(if op == Op::UDiv { other } else { divisor })
            }
            (Op::UMin, &[row, last]) => {
                let (Op::Sub, &[size, one]) = function.expression(last)? else { return None };
                (function.as_bits(one) == Some(1) && self.is_in_piece_of(function, row, size))
                    .then_some(size)
            }
            _ => None,
        })
    }

    /// Whether an index is made from the number of a piece of `size`, which therefore is not zero.
    fn is_in_piece_of(&self, function: &Function, index: Value, size: Value) -> bool {
        let Some(pieces) = self.0[index] else {
            return matches!(function.expression(index), Some((Op::Add | Op::Mul, &[from, _])) if self.is_in_piece_of(function, from, size));
        };
        let Some((Op::UDiv, &[padded, length])) = function.expression(pieces) else { return false };
        let is_less = |spare| {
            function
                .as_bits(spare)
                .zip(function.as_bits(length))
                .is_some_and(|(spare, length)| spare < length)
        };
        matches!(function.expression(padded), Some((Op::Add, &[whole, spare])) if whole == size && is_less(spare))
    }

    /// Whether every index is below its size.
    pub fn all_within(&self, b: &mut Builder, indices: &[Value], sizes: &[Value]) -> Value {
        indices.iter().zip(sizes).fold(b.bool(true), |within, (&index, &size)| {
            if self.bound(b, index).is_some_and(|bound| is_at_most(b, bound, size)) {
                return within;
            }
            let is_below = b.op(Op::ULt, &[index, size]);
            b.op(Op::And, &[within, is_below])
        })
    }

    /// The least that `stretch index, size` needs to be applied to; `None` if it changes nothing.
    pub fn unstretched(&self, function: &Function, index: Value, size: Value) -> Option<Value> {
        match function.expression(index) {
            _ if self.bound(function, index) == Some(size) => None,
            Some((Op::Stretch, &[inner, earlier])) if goes_into(function, size, earlier) => {
                Some(inner)
            }
            _ => Some(index),
        }
    }
}

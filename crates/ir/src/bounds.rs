//! What clamps tell of a float.

use std::ops::RangeInclusive;

use crate::{Function, Op, Value, eval};

/// How many operations back a clamp is looked for.
const DEPTH: u32 = 6;

impl Function {
    /// The least and the most that a float may be, if it is sure not to be NaN.
    pub fn float_bounds(&self, value: Value) -> Option<RangeInclusive<f64>> {
        self.bounds_within(value, DEPTH).map(|[low, high]| low..=high)
    }

    fn bounds_within(&self, value: Value, depth: u32) -> Option<[f64; 2]> {
        let scalar = self.scalar(value);
        if let Some(bits) = self.as_bits(value) {
            return Some([eval::float_value(scalar, bits); 2]).filter(|ends| !ends[0].is_nan());
        }
        let ((op, args), depth) = (self.expression(value)?, depth.checked_sub(1)?);
        let operand = |position: usize| self.bounds_within(args[position], depth);
        let bounds = match op {
            Op::FMin | Op::FMax => {
                let pick = if op == Op::FMin { f64::min } else { f64::max };
                return Some(match (operand(0), operand(1)) {
                    (Some(a), Some(b)) => [pick(a[0], b[0]), pick(a[1], b[1])],
                    // The other may be anything, and gives way if it is NaN.
                    (a, b) if op == Op::FMin => [f64::NEG_INFINITY, a.or(b)?[1]],
                    (a, b) => [a.or(b)?[0], f64::INFINITY],
                });
            }
            Op::Floor | Op::Ceil | Op::Trunc | Op::Round | Op::FAdd | Op::FMul | Op::MulAdd => {
                // With constants for the rest, each of these rises or falls with its first operand.
                let at = |end: f64| {
                    let rest = args[1..].iter().map(|&arg| self.as_bits(arg));
                    let bits = [Some(eval::float_bits(scalar, end))].into_iter().chain(rest);
                    let bits: Vec<u64> = bits.collect::<Option<_>>()?;
                    Some(eval::float_value(scalar, eval::scalar(op, scalar, scalar, &bits)?))
                };
                let [low, high] = operand(0)?;
                [at(low)?, at(high)?]
            }
            _ => return None,
        };
        // Between finite ends, nothing can have made a NaN.
        let is_finite = bounds.iter().all(|end| end.is_finite());
        is_finite.then(|| [bounds[0].min(bounds[1]), bounds[0].max(bounds[1])])
    }
}

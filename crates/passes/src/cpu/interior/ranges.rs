//! Builds the test of whether a gang is in the interior, as ranges of its tile's x.

use std::collections::BTreeMap;

use raddle_ir::{Builder, Op, Scalar, Type, Value};

use super::Interior;
use crate::cpu::loops::Counter;

/// That `terms + c` is on one side of `limit` for every thread, for some constants `c`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Bound {
    pub terms: Vec<(Value, i64)>,
    pub stride: i64,
    pub compare: Op,
    pub is_below: bool,
    pub limit: Value,
}

/// An atom's value in a row's first column is `start + step * x`, where `x` is the tile's.
pub(crate) struct Linear {
    pub start: Value,
    pub step: i64,
}

/// For each step: the least and the most that `step * x` may be, as `i64`s. Most of this is the
/// same for a whole row of tiles, and so is worked out once.
pub(crate) type Ranges = BTreeMap<i64, [Value; 2]>;

impl Interior<'_> {
    /// Narrows the ranges to the tiles in which every bound holds on one row of a gang.
    pub fn narrow(
        &self,
        builder: &mut Builder,
        ranges: &mut Ranges,
        columns: u32,
        atom: &mut dyn FnMut(&mut Builder, Value) -> Linear,
    ) {
        for (bound, [lowest, highest]) in &self.bounds {
            let across = bound.stride * i64::from(columns - 1);
            let (mut least, mut step) = (builder.i32((lowest + across.min(0)) as u32), 0);
            let mut spread = builder.bits(Type::I64, (highest - lowest + across.abs()) as u64);
            for &(term, times) in &bound.terms {
                let term = match self.counters.get(&term) {
                    None => atom(builder, term),
                    Some(&counter) => {
                        let ends =
                            [counter.first, counter.limit].map(|end| atom(builder, end).start);
                        let (start, reach) = sweep(builder, counter, ends, times);
                        spread = builder.op(Op::Add, &[spread, reach]);
                        Linear { start, step: 0 }
                    }
                };
                let multiple = builder.op_with(Op::Mul, term.start, times as u64);
                (least, step) = (builder.op(Op::Add, &[least, multiple]), step + term.step * times);
            }
            // The sum's 32 bits are those of this exact one, wherever that is within the limits.
            let least = builder.typed(Op::SExt, &[least], Type::I64);
            let most = builder.op(Op::Add, &[least, spread]);
            let limit = atom(builder, bound.limit).start;
            let [low, high] = bound.limits(builder, limit);
            let range = [builder.op(Op::Sub, &[low, least]), builder.op(Op::Sub, &[high, most])];
            let narrowed = ranges.get(&step).map_or(range, |&[from, to]| {
                [builder.op(Op::SMax, &[from, range[0]]), builder.op(Op::SMin, &[to, range[1]])]
            });
            ranges.insert(step, narrowed);
        }
    }
}

/// For a multiple of a counter: the value of the counter that makes it least, and by how much it
/// can exceed that, as an `i64`. A counter that would wrap can exceed it by anything.
fn sweep(builder: &mut Builder, counter: Counter, ends: [Value; 2], times: i64) -> (Value, Value) {
    let [first, limit] = ends.map(|end| builder.typed(counter.widening(), &[end], Type::I64));
    // The last value is seen by what comes before the test.
    let last = builder.op_with(Op::Add, limit, (counter.step - counter.gap()) as u64);
    let last = builder.op(Op::SMax, &[first, last]);
    let distance = builder.op(Op::Sub, &[last, first]);
    let (fits, endless) =
        (builder.op_with(Op::SLe, last, i32::MAX as u64), builder.bits(Type::I64, 1 << 33));
    let distance = builder.op(Op::Select, &[fits, distance, endless]);
    let start = if times < 0 { builder.resize(last, Scalar::I32) } else { ends[0] };
    (start, builder.op_with(Op::Mul, distance, times.unsigned_abs()))
}

impl Bound {
    /// The least and the most that the sum may be, as `i64`s.
    fn limits(&self, builder: &mut Builder, limit: Value) -> [Value; 2] {
        let (widen, least, most) = match self.compare {
            Op::SLt | Op::SLe => (Op::SExt, i64::from(i32::MIN), i64::from(i32::MAX)),
            _ => (Op::ZExt, 0, i64::from(u32::MAX)),
        };
        let limit = builder.typed(widen, &[limit], Type::I64);
        let gap = u64::from(matches!(self.compare, Op::SLt | Op::ULt));
        if self.is_below {
            [builder.bits(Type::I64, least as u64), builder.op_with(Op::Sub, limit, gap)]
        } else {
            [builder.op_with(Op::Add, limit, gap), builder.bits(Type::I64, most as u64)]
        }
    }
}

//! Computes affine values as scalars, one for each segment.

use raddle_ir::{Builder, Builtin, InstData, Op, Rewriter, Value, Values};

use super::Vectoriser;
use crate::cpu::shapes::{Shape, moving_first};

/// The value in a segment's first lane is `base + offset`. Neighbouring segments often share a
/// base, which shows that they are consecutive and lets them share a `splat`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Segment {
    pub base: Value,
    pub offset: i64,
    /// For a mostly affine value, whether it is affine in this segment.
    pub holds: Option<Value>,
}

impl Segment {
    pub fn sure(base: Value) -> Segment {
        Segment { base, offset: 0, holds: None }
    }

    pub fn first(self, builder: &mut Builder) -> Value {
        self.plus(builder, 0)
    }

    /// The value of the first lane, plus a constant.
    pub fn plus(self, builder: &mut Builder, constant: i64) -> Value {
        match self.offset.wrapping_add(constant) {
            0 => self.base,
            offset => builder.op_with(Op::Add, self.base, offset as u64),
        }
    }

    fn provided(
        self,
        builder: &mut Builder,
        conditions: impl IntoIterator<Item = Value>,
    ) -> Segment {
        let all = self.holds.into_iter().chain(conditions);
        Segment { holds: all.reduce(|a, b| builder.op(Op::And, &[a, b])), ..self }
    }
}

impl Vectoriser<'_, '_> {
    /// The segments of a value that has a stride.
    pub(super) fn segments_of(&self, rewriter: &mut Rewriter<'_>, value: Value) -> Vec<Segment> {
        match self.shapes.of(value) {
            Shape::Uniform => vec![Segment::sure(rewriter.get(value)); self.gang.segments()],
            _ => self.segments[value].clone(),
        }
    }

    pub(super) fn affine(&self, rewriter: &mut Rewriter<'_>, data: &InstData) -> Vec<Segment> {
        let is_level = |&arg: &Value| self.shapes.of(arg).stride() == Some(0);
        match data.op {
            Op::Thread(builtin) => return self.place_in_gang(rewriter, builtin),
            Op::Select if !data.args.iter().all(is_level) => return self.select(rewriter, data),
            _ => {}
        }
        let operands: Vec<Vec<Segment>> =
            data.args.iter().map(|&arg| self.segments_of(rewriter, arg)).collect();
        let mut results: Vec<Segment> = Vec::new();
        // The last scalar operation, which the next segment can often use again.
        let mut previous: Option<(Values, Value)> = None;
        for position in 0..self.gang.segments() {
            let args: Vec<Segment> = operands.iter().map(|operand| operand[position]).collect();
            let offset = linear_offset(rewriter, data.op, &args);
            let result = if offset.is_some() || data.args.iter().all(is_level) {
                let scalar =
                    |arg: &Segment| if offset.is_some() { arg.base } else { arg.first(rewriter) };
                let scalars: Values = args.iter().map(scalar).collect();
                let ty = rewriter.old.ty(data.results[0]).clone();
                let again = previous.take().filter(|(before, _)| *before == scalars);
                let base =
                    again.map_or_else(|| rewriter.typed(data.op, &scalars, ty), |(_, base)| base);
                previous = Some((scalars, base));
                Segment { base, offset: offset.unwrap_or(0), holds: None }
            } else {
                self.monotone(rewriter, data, position)
            };
            results.push(result.provided(rewriter, args.iter().filter_map(|arg| arg.holds)));
        }
        results
    }

    fn place_in_gang(&self, builder: &mut Builder, builtin: Builtin) -> Vec<Segment> {
        let (base, gang) = (builder.i32(0), self.gang);
        let place = |lane: u32| {
            if builtin == Builtin::GangRow { lane / gang.columns } else { lane % gang.columns }
        };
        let lanes = (0..gang.lanes()).step_by(gang.span() as usize);
        lanes.map(|lane| Segment { base, offset: place(lane).into(), holds: None }).collect()
    }

    /// An operation that never rises faster than its operand, or than the result's stride allows.
    /// It is affine in a segment that it rises fully across, so only the two ends need a test.
    fn monotone(&self, rewriter: &mut Rewriter<'_>, data: &InstData, position: usize) -> Segment {
        let (moving, fixed) = moving_first(data, &self.shapes);
        let steps = i64::from(self.gang.span() - 1);
        let rise = |value| self.shapes.of(value).stride().unwrap_or(0) * steps;
        let segment = self.segments_of(rewriter, moving)[position];
        let (first, last) = (segment.first(rewriter), segment.plus(rewriter, rise(moving)));
        let other = fixed.map(|fixed| (self.segments_of(rewriter, fixed)[position], rise(fixed)));
        let fixed = other.map(|(segment, _)| segment.first(rewriter));

        let is_signed =
            matches!(data.op, Op::SMin | Op::SMax | Op::SExt | Op::AShr | Op::SDiv | Op::SRem);
        let at_most = if is_signed { Op::SLe } else { Op::ULe };
        let mut conditions = vec![rewriter.op(at_most, &[first, last])];
        if let Some((segment, fall @ ..0)) = other {
            let ends = [segment.plus(rewriter, fall), segment.first(rewriter)];
            conditions.push(rewriter.op(at_most, &ends));
        }
        let result = match (data.op, fixed) {
            (Op::SMin | Op::UMin | Op::SMax | Op::UMax, Some(limit)) => {
                let ordered = if matches!(data.op, Op::SMin | Op::UMin) {
                    [last, limit]
                } else {
                    [limit, first]
                };
                conditions.push(rewriter.op(at_most, &ordered));
                Segment { holds: None, ..segment }
            }
            _ => {
                let ty = rewriter.old.ty(data.results[0]);
                let [first, last] = [first, last].map(|end| {
                    let args: Values = [end].into_iter().chain(fixed).collect();
                    rewriter.typed(data.op, &args, ty.clone())
                });
                let expected = rewriter.op_with(Op::Add, first, rise(data.results[0]) as u64);
                conditions.extend(fixed.map(|_| rewriter.op(Op::Eq, &[last, expected])));
                Segment::sure(first)
            }
        };
        if let (Op::Or, Some(bits)) = (data.op, fixed) {
            // It is a sum while the lanes stay below the lowest of those bits.
            let (less, others) =
                (rewriter.op_with(Op::Sub, bits, 1), rewriter.op_with(Op::Xor, bits, u64::MAX));
            let below = rewriter.op(Op::And, &[less, others]);
            conditions.push(rewriter.op(Op::ULe, &[last, below]));
        }
        if let (Op::And, Some(bits)) = (data.op, fixed) {
            // Only a run of low bits makes it a remainder.
            let next = rewriter.op_with(Op::Add, bits, 1);
            let gaps = rewriter.op(Op::And, &[bits, next]);
            conditions.push(rewriter.op_with(Op::Eq, gaps, 0));
        }
        result.provided(rewriter, conditions)
    }

    /// A `select` is affine in a part whose lanes all take one arm that has the stride.
    fn select(&self, rewriter: &mut Rewriter<'_>, data: &InstData) -> Vec<Segment> {
        let stride = self.shapes.of(data.results[0]).stride();
        let tests = self.vectors(rewriter, data.args[0]);
        let [then, otherwise] = [data.args[1], data.args[2]].map(|arm| {
            (self.shapes.of(arm).stride() == stride).then(|| self.segments_of(rewriter, arm))
        });
        let mut results = Vec::new();
        for (part, &test) in tests.iter().enumerate() {
            let (all, any) = (rewriter.op(Op::All, &[test]), rewriter.op(Op::Any, &[test]));
            let none = rewriter.not(any);
            for position in self.gang.segments_of(part) {
                let mut taken = |arm: &Option<Vec<Segment>>, when| {
                    Some(arm.as_ref()?[position].provided(rewriter, [when]))
                };
                results.push(match (taken(&then, all), taken(&otherwise, none)) {
                    (Some(a), Some(b)) => {
                        let args = [all, a.first(rewriter), b.first(rewriter)];
                        let holds = a.holds.zip(b.holds).map(|(a, b)| rewriter.op(Op::Or, &[a, b]));
                        Segment { base: rewriter.op(Op::Select, &args), offset: 0, holds }
                    }
                    (a, b) => a.or(b).expect("one arm has the stride"),
                });
            }
        }
        results
    }
}

/// The result's offset, if `op` can work on bases and offsets apart.
fn linear_offset(builder: &Builder, op: Op, args: &[Segment]) -> Option<i64> {
    let constant = |arg: &Segment| builder.as_bits(arg.base).filter(|_| arg.offset == 0);
    match (op, args) {
        (Op::Add, [a, b]) => Some(a.offset.wrapping_add(b.offset)),
        (Op::Sub, [a, b]) => Some(a.offset.wrapping_sub(b.offset)),
        (Op::Mul, [a, b]) => Some(a.offset.wrapping_mul(constant(b)? as i64)),
        (Op::Shl, [a, b]) => {
            Some(a.offset << (constant(b)? % u64::from(builder.scalar(a.base).bits())))
        }
        (Op::Narrow, [a]) => Some(a.offset),
        _ => None,
    }
}

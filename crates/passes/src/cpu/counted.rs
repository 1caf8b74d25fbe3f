//! Checks a counted loop's indices once, ahead of it, and gives it a copy with no such checks.
//!
//! Needs tidy vector code with invariants hoisted. Only small innermost loops are copied.

use raddle_ir::{
    Builder, Function, Inst, InstData, Module, Op, Rewrite, Rewriter, Scalar, Type, Value, rewrite,
};
use rustc_hash::FxHashSet;

use super::loops::{Counter, Trip};
use crate::Target;

/// The most instructions in a loop that is copied.
const MAX_SIZE: usize = 1400;

/// A check among more instructions than this adds too little to their time to matter.
const INSTRUCTIONS_PER_CHECK: usize = 40;

pub(crate) fn check_loops_once(module: &mut Module, _: &Target) {
    for id in module.callees_first() {
        module.functions[id] = rewrite(&module.functions[id], &mut Copier);
    }
}

struct Counted<'a> {
    function: &'a Function,
    counter: Counter,
    /// The values that are defined in the loop.
    inner: FxHashSet<Value>,
    /// Those of them that are `a + b * counter`, with `a` and `b` fixed.
    linear: FxHashSet<Value>,
    checks: Vec<Check>,
}

/// `result` is whether `index + c` is below `length`, for each lane's constant `c`.
struct Check {
    result: Value,
    index: Value,
    constants: [i64; 2],
    length: Value,
}

impl<'a> Counted<'a> {
    fn of(function: &'a Function, data: &InstData) -> Option<Counted<'a>> {
        let (body, mut size) = (data.regions[0], 0);
        let mut inner: FxHashSet<Value> = function.params(body).iter().copied().collect();
        for inst in function.walk(body).map(|inst| &function[inst]) {
            size += 1;
            if size > MAX_SIZE || matches!(inst.op, Op::Loop(_) | Op::Barrier) {
                return None;
            }
            inner.extend(inst.results.iter().copied());
        }
        let (counter, insts) = (Counter::of(function, data)?, function.insts(body));
        let linear = FxHashSet::from_iter([counter.value]);
        let mut counted = Counted { function, counter, inner, linear, checks: Vec::new() };
        for (at, &inst) in insts.iter().enumerate() {
            let nested = function[inst].regions.iter().flat_map(|&region| function.walk(region));
            for data in [inst].into_iter().chain(nested).map(|inst| &function[inst]) {
                counted.classify(data);
                counted.checks.extend(counted.check(data).filter(|_| at > counter.test));
            }
        }
        (counted.checks.len() * INSTRUCTIONS_PER_CHECK >= size).then_some(counted)
    }

    fn classify(&mut self, data: &InstData) {
        let is_fixed = |value: Value| !self.inner.contains(&value);
        let is_known = |value: Value| is_fixed(value) || self.linear.contains(&value);
        let is_linear = match (data.op, &data.args[..]) {
            (Op::Add | Op::Sub, &[a, b]) => is_known(a) && is_known(b),
            (Op::Mul | Op::Shl, &[a, b]) if is_fixed(b) => is_known(a),
            (Op::Mul, &[a, b]) => is_fixed(a) && is_known(b),
            _ => false,
        };
        if is_linear && *self.function.ty(data.results[0]) == Type::I32 {
            self.linear.insert(data.results[0]);
        }
    }

    fn check(&self, data: &InstData) -> Option<Check> {
        let function = self.function;
        let (Op::ULt, &[index, length]) = (data.op, &data.args[..]) else { return None };
        let spread = |value| match function.expression(value)? {
            (Op::Splat, &[scalar]) => Some(scalar),
            _ => None,
        };
        let (index, constants, length) =
            match (function.ty(index).lanes(), function.expression(index)) {
                (None, _) => (index, [0, 0], length),
                (Some(lanes), Some((Op::Add, &[base, offsets]))) => {
                    let offset = |lane: u8| {
                        Some(Scalar::I32.signed(function.lane_bits(offsets, lane.into())?))
                    };
                    let offsets: Vec<i64> = (0..lanes).map(offset).collect::<Option<_>>()?;
                    (
                        spread(base)?,
                        [*offsets.iter().min()?, *offsets.iter().max()?],
                        spread(length)?,
                    )
                }
                _ => return None,
            };
        let is_check = self.linear.contains(&index) && !self.inner.contains(&length);
        is_check.then_some(Check { result: data.results[0], index, constants, length })
    }

    /// Works in 64 bits, where an index that is in bounds at both ends cannot have wrapped between.
    fn holds(&self, rewriter: &mut Rewriter<'_>, data: &InstData) -> Value {
        let widen = |builder: &mut Builder, op, value| builder.typed(op, &[value], Type::I64);
        let Counter { step, .. } = self.counter;
        let [first, limit] =
            [self.counter.first, self.counter.limit].map(|value| rewriter.get(value));
        let [from, to] = [first, limit].map(|end| widen(rewriter, self.counter.widening(), end));
        let distance = rewriter.op(Op::Sub, &[to, from]);
        let distance = rewriter.op_with(Op::Sub, distance, self.counter.gap() as u64);
        let distance = rewriter.op_with(Op::And, distance, !((1 << step.trailing_zeros()) - 1));
        let mut holds = rewriter.op_with(Op::SLe, to, (i64::from(i32::MAX) - step) as u64);
        let second = rewriter.op_with(Op::Add, first, 1);
        let mut trips = [first, second].map(|at| Trip::new(data, [(self.counter.value, at)]));
        for (index, [least, most], length) in self.merged_checks() {
            let [start, next] =
                trips.each_mut().map(|trip| trip.value(rewriter, index).expect("it is linear"));
            let slope = rewriter.op(Op::Sub, &[next, start]);
            let (start, slope) =
                (widen(rewriter, Op::SExt, start), widen(rewriter, Op::SExt, slope));
            let rise = rewriter.op(Op::Mul, &[slope, distance]);
            let ends = [start, rewriter.op(Op::Add, &[start, rise])];
            let length = rewriter.get(length);
            let length = widen(rewriter, Op::ZExt, length);
            for (end, constant) in ends.into_iter().flat_map(|end| [(end, least), (end, most)]) {
                let index = rewriter.op_with(Op::Add, end, constant as u64);
                let is_within = rewriter.op(Op::ULt, &[index, length]);
                holds = rewriter.op(Op::And, &[holds, is_within]);
            }
        }
        rewriter.op(Op::Usually, &[holds])
    }

    /// Checks that differ only by a constant need only their extremes tested.
    fn merged_checks(&self) -> Vec<(Value, [i64; 2], Value)> {
        let mut merged: Vec<(Value, [i64; 2], Value)> = Vec::new();
        for check in &self.checks {
            let (base, offset) = self.function.split_constant(check.index);
            let [least, most] = check.constants.map(|constant| constant + offset);
            match merged.iter_mut().find(|other| (other.0, other.2) == (base, check.length)) {
                Some((_, range, _)) => *range = [range[0].min(least), range[1].max(most)],
                None => merged.push((base, [least, most], check.length)),
            }
        }
        merged
    }
}

struct Copier;

impl Rewrite for Copier {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (rewriter.old, &rewriter.old[inst]);
        let counted = matches!(data.op, Op::Loop(_)).then(|| Counted::of(old, data)).flatten();
        let Some(counted) = counted else { return rewriter.copy(self, inst) };
        let (holds, label) = (counted.holds(rewriter, data), rewriter.label());
        let arms = [&counted.checks[..], &[]].map(|passed| {
            rewriter.open(&[]);
            rewriter.copy(&mut Unchecked { passed }, inst);
            let results = rewriter.get_all(&data.results);
            rewriter.effect(Op::Break(label), &results);
            rewriter.close()
        });
        let results = rewriter.enclose(Op::If(label), &[holds], &arms, &old.types(&data.results));
        rewriter.set_all(&data.results, &results);
    }
}

struct Unchecked<'a> {
    passed: &'a [Check],
}

impl Rewrite for Unchecked<'_> {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        match self.passed.iter().find(|check| rewriter.old[inst].results[..] == [check.result]) {
            Some(check) => {
                let ty = rewriter.old.ty(check.result).clone();
                let yes = rewriter.bits(ty, 1);
                rewriter.set(check.result, yes);
            }
            None => rewriter.copy(self, inst),
        }
    }
}

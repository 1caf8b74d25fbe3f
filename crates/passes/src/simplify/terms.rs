//! Builds pure operations in their simplest form, each at most once, and takes in conditions.

use raddle_ir::interface::POINTER_OFFSET_BITS;
use raddle_ir::{Builder, Builtin, Op, Scalar, Space, Type, Value, Values};
use smallvec::SmallVec;

use super::comparisons::opposite;
use super::knowledge::Knowledge;
use super::range::{Range, Reading};
use super::{comparisons, conversions, floats, integers, logic};
use crate::context::Context;

/// How a value was made, in a form for rules to match on.
#[derive(Clone, Copy)]
pub(super) enum Term {
    /// A constant.
    K(u64),
    Unary(Op, Value),
    /// An operation whose second operand is a constant.
    With(Op, Value, u64),
    Binary(Op, Value, Value),
    Choice(Value, Value, Value),
    Other,
}

/// How many operations deep a condition is taken apart for what it implies.
const ASSUMPTION_DEPTH: u32 = 6;
/// The largest wave of any device.
const MAX_WAVE: u32 = 128;

pub(super) struct Terms<'a> {
    pub(super) b: &'a mut Builder,
    pub(super) known: &'a mut Knowledge,
    pub(super) context: &'a Context<'a>,
}

impl Terms<'_> {
    pub(super) fn term(&self, value: Value) -> Term {
        match self.b.expression(value) {
            None => self.b.as_bits(value).map_or(Term::Other, Term::K),
            Some((op, &[a])) => Term::Unary(op, a),
            Some((op, &[a, b])) => match self.b.as_bits(b) {
                Some(bits) => Term::With(op, a, bits),
                None => Term::Binary(op, a, b),
            },
            Some((Op::Select, &[test, a, b])) => Term::Choice(test, a, b),
            Some(_) => Term::Other,
        }
    }

    /// The range of a value that is known to be an integer or a `bool`.
    pub(super) fn range(&self, value: Value) -> Range {
        self.known.range(self.b, value).expect("the value has a range")
    }

    /// The value, or the constant or the arm of a `select` that it is known to be here.
    pub(super) fn settled(&mut self, mut value: Value) -> Value {
        loop {
            if let Some(bits) = self.known.exact(value) {
                return self.like(value, bits);
            }
            value = match self.b.expression(value) {
                Some((Op::Select, &[test, a, b])) if let Some(bit) = self.known.exact(test) => {
                    if bit == 1 {
                        a
                    } else {
                        b
                    }
                }
                _ => return value,
            };
        }
    }

    /// A constant of a value's type.
    pub(super) fn like(&mut self, value: Value, bits: u64) -> Value {
        self.b.bits(self.b.ty(value).clone(), bits)
    }

    pub(super) fn op(&mut self, op: Op, args: &[Value]) -> Value {
        let types: SmallVec<[&Type; 3]> = args.iter().map(|&arg| self.b.ty(arg)).collect();
        let ty = op.result_type(&types).expect("a rule keeps the types right");
        drop(types);
        self.make(op, args, ty)
    }

    pub(super) fn with(&mut self, op: Op, value: Value, bits: u64) -> Value {
        let constant = self.like(value, bits);
        self.op(op, &[value, constant])
    }

    pub(super) fn not(&mut self, value: Value) -> Value {
        self.with(Op::Xor, value, u64::MAX)
    }

    /// Operands in the order that makes equal operations look alike, with a constant second.
    fn ordered(&self, op: Op, args: &[Value]) -> Values {
        let mut args = Values::from_slice(args);
        let rank =
            |value| (self.b.as_bits(value).is_some(), self.b.as_const(value).is_some(), value);
        if op.commutes() && rank(args[0]) > rank(args[1]) {
            args.swap(0, 1);
        }
        args
    }

    pub(super) fn make(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        if let Some(value) = self.b.fold(op, args, &ty) {
            return value;
        }
        let key = (op, self.ordered(op, args), ty);
        if let Some(seen) = self.known.recall(&key) {
            return self.settled(seen.values[0]);
        }
        let (_, args, ty) = &key;
        let range = self.range_of(op, args, ty);
        if let Some(bits) = range.and_then(Range::exact) {
            return self.b.bits(ty.clone(), bits);
        }
        if let Some(value) = self.by_rule(op, args, ty) {
            return value;
        }
        let results = self.b.append(op, args, &[], std::slice::from_ref(ty));
        self.known.define(results[0], range);
        self.known.remember(key, &results, None);
        results[0]
    }

    fn by_rule(&mut self, op: Op, args: &[Value], ty: &Type) -> Option<Value> {
        let first = args.first().and_then(|&first| self.b.ty(first).scalar());
        match (op, args) {
            (Op::Select, &[test, a, b]) => logic::select(self, test, a, b),
            (Op::Construct, _) => conversions::reassembly(self, args, ty),
            _ if !op.is_lanewise() => conversions::unary(self, op, *args.first()?, ty),
            (Op::FNeg | Op::FAbs | Op::Floor | Op::Ceil | Op::Trunc | Op::Round, &[a]) => {
                floats::unary(self, op, a)
            }
            (_, &[a]) => conversions::unary(self, op, a, ty),
            (Op::MulAdd, &[a, b, c]) => floats::muladd(self, a, b, c, ty),
            (_, &[a, b]) if first?.is_float() => floats::binary(self, op, a, b),
            (Op::And | Op::Or | Op::Xor, &[a, b]) => logic::bitwise(self, op, a, b),
            (_, &[a, b]) if opposite(op).is_some() => comparisons::compare(self, op, a, b, ty),
            (_, &[a, b]) => integers::arithmetic(self, op, a, b),
            _ => None,
        }
    }

    fn range_of(&self, op: Op, args: &[Value], ty: &Type) -> Option<Range> {
        let to = ty.scalar().filter(|scalar| !scalar.is_float())?;
        let below = |count: u64| Range::between(to, 0, i128::from(count) - 1);
        let global = || self.b.as_global(args[0]).map(|global| &self.context.globals[global]);
        match op {
            Op::Thread(builtin) => self.count_of(builtin).map(|count| below(count.into())),
            Op::Size => Some(match global().and_then(|global| global.size()) {
                Some(size) => Range::exactly(to, size & to.ones()),
                None if to == Scalar::I32 => below(1 << 31),
                None => below(1 << POINTER_OFFSET_BITS),
            }),
            Op::FToS | Op::FToU => self.b.float_bounds(args[0]).map(|bounds| {
                let convert = |bound: f64| {
                    let (least, most) =
                        if op == Op::FToS { Reading::Signed } else { Reading::Unsigned }.limits(to);
                    (bound as i128).clamp(least, most)
                };
                Range::between(to, convert(*bounds.start()), convert(*bounds.end()))
            }),
            Op::Length if !self.context.target.wide_indices => Some(below(1 << 31)),
            _ => {
                let ranges = args.iter().map(|&arg| self.known.range(self.b, arg));
                Some(Range::of(op, &ranges.collect::<Option<SmallVec<[Range; 3]>>>()?, to))
            }
        }
    }

    fn count_of(&self, builtin: Builtin) -> Option<u32> {
        let kernel = &self.context.kernel;
        match builtin {
            Builtin::LocalIndex => Some(kernel.group_size.iter().product()),
            Builtin::Lane => Some(kernel.wave_size.unwrap_or(MAX_WAVE)),
            _ => Some(kernel.group_size[builtin.axis_in(Builtin::LOCAL)?]),
        }
    }

    /// The buffer with an id, if the module has a global for it.
    pub(super) fn buffer(&mut self, id: u64) -> Option<Value> {
        let mut globals = self.context.globals.iter();
        let (global, _) =
            globals.find(|(_, global)| global.buffer_id().map(u64::from) == Some(id))?;
        Some(self.b.global(global, Space::Device))
    }

    /// Takes it, until the scope ends, that a value has these bits.
    pub(super) fn assume(&mut self, value: Value, bits: u64) {
        self.assume_to_depth(value, bits, ASSUMPTION_DEPTH);
    }

    fn assume_to_depth(&mut self, value: Value, bits: u64, depth: u32) {
        if self.b.as_const(value).is_some() || depth == 0 {
            return;
        }
        self.known.narrow(value, Range::exactly(self.b.scalar(value), bits));
        let Some((op, &[a, b])) = self.b.expression(value) else { return };
        match (op, bits) {
            _ if *self.b.ty(value) != Type::BOOL => {}
            (Op::And, 1) | (Op::Or, 0) => {
                self.assume_to_depth(a, bits, depth - 1);
                self.assume_to_depth(b, bits, depth - 1);
            }
            (Op::Xor, _) if self.b.as_bits(b) == Some(1) => {
                self.assume_to_depth(a, bits ^ 1, depth - 1);
            }
            (_, 1) => self.assume_comparison(op, a, b),
            _ => opposite(op).into_iter().for_each(|op| self.assume_comparison(op, b, a)),
        }
    }

    fn assume_comparison(&mut self, op: Op, a: Value, b: Value) {
        let Some(contrary) = opposite(op) else { return };
        for (op, args, answer) in [(op, [a, b], true), (contrary, [b, a], false)] {
            let answer = self.b.bool(answer);
            self.known.remember((op, self.ordered(op, &args), Type::BOOL), &[answer], None);
        }
        let (reading, gap) = (Reading::of(op), i128::from(matches!(op, Op::ULt | Op::SLt)));
        let (least, greatest) = reading.limits(self.b.scalar(a));
        let (left, right) = (self.range(a).read(reading), self.range(b).read(reading));
        let bounds = match op {
            Op::Ne if right == (0, 0) => [(1, greatest), right],
            Op::Ne if left == (0, 0) => [left, (1, greatest)],
            Op::Ne => return,
            Op::Eq => [right, left],
            _ => [(least, right.1 - gap), (left.0 + gap, greatest)],
        };
        for (value, (low, high)) in [a, b].into_iter().zip(bounds) {
            if self.b.as_const(value).is_none() {
                self.known.narrow(value, self.range(value).within(reading, low, high));
            }
        }
    }
}

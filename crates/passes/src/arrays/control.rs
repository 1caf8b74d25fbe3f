//! Loops and branches that are built in steps, so that what fills them may borrow a whole pass.

use std::ops::DerefMut;

use raddle_ir::{Builder, Label, Op, Value, Values};

/// A loop over `first, first + step, …` below `end`, with carried values.
pub(super) struct Counting {
    pub index: Value,
    pub carried: Values,
    label: Label,
    args: Values,
}

impl Counting {
    pub fn begin(b: &mut Builder, first: Value, end: Value, carried: &[Value]) -> Counting {
        let (label, args) = (b.label(), Values::from_vec([&[first], carried].concat()));
        let params = b.open(&b.types(&args));
        let is_done = b.op(Op::ULe, &[end, params[0]]);
        b.when(is_done, |b| b.effect(Op::Break(label), &params[1..]));
        Counting { index: params[0], carried: params[1..].into(), label, args }
    }

    pub fn below(b: &mut Builder, end: Value, carried: &[Value]) -> Counting {
        let zero = b.zero(b.ty(end).clone());
        Counting::begin(b, zero, end, carried)
    }

    /// Gives the carried values after the last trip.
    pub fn end(self, b: &mut Builder, next: &[Value]) -> Values {
        let one = b.bits(b.ty(self.index).clone(), 1);
        self.end_by(b, one, next)
    }

    pub fn end_by(self, b: &mut Builder, step: Value, next: &[Value]) -> Values {
        let index = b.op(Op::Add, &[self.index, step]);
        b.effect(Op::Continue(self.label), &[&[index], next].concat());
        let region = b.close();
        b.enclose(Op::Loop(self.label), &self.args, &[region], &b.types(&self.carried))
    }
}

/// An `if`, whose first arm is open.
pub(super) struct Guarded {
    label: Label,
    condition: Value,
}

impl Guarded {
    pub fn begin(b: &mut Builder, condition: Value) -> Guarded {
        b.open(&[]);
        Guarded { label: b.label(), condition }
    }

    pub fn end(self, b: &mut Builder, values: &[Value], otherwise: &[Value]) -> Values {
        self.end_or(&mut &mut *b, values, |_| otherwise.into())
    }

    pub fn end_or<B: DerefMut<Target = Builder>>(
        self,
        b: &mut B,
        values: &[Value],
        otherwise: impl FnOnce(&mut B) -> Values,
    ) -> Values {
        b.effect(Op::Break(self.label), values);
        let first = b.close();
        b.open(&[]);
        let others = otherwise(b);
        b.effect(Op::Break(self.label), &others);
        let (regions, types) = ([first, b.close()], b.types(&others));
        b.enclose(Op::If(self.label), &[self.condition], &regions, &types)
    }
}

/// A constant of the type of another value.
pub(super) fn number(b: &mut Builder, like: Value, bits: u64) -> Value {
    b.bits(b.ty(like).clone(), bits)
}

/// How many pieces of a size it takes to hold `count`.
pub(super) fn pieces(b: &mut Builder, count: Value, size: Value) -> Value {
    let spare = b.op_with(Op::Sub, size, 1);
    let padded = b.op(Op::Add, &[count, spare]);
    b.op(Op::UDiv, &[padded, size])
}

pub(super) fn pieces_of(b: &mut Builder, count: Value, size: u64) -> Value {
    let size = b.bits(b.ty(count).clone(), size);
    pieces(b, count, size)
}

/// Where the piece of some number starts and ends, when `count` is cut into pieces of a size.
pub(super) fn piece(b: &mut Builder, number: Value, size: Value, count: Value) -> (Value, Value) {
    let start = b.op(Op::Mul, &[number, size]);
    let end = b.op(Op::Add, &[start, size]);
    (start, b.op(Op::UMin, &[end, count]))
}

/// How many indices a space of one or more axes has.
pub(super) fn product(b: &mut Builder, sizes: &[Value]) -> Value {
    sizes[1..].iter().fold(sizes[0], |count, &size| b.op(Op::Mul, &[count, size]))
}

/// Some indices or sizes, with another along one axis.
pub(super) fn replaced(all: &[Value], axis: usize, value: Value) -> Values {
    let mut all = Values::from_slice(all);
    all[axis] = value;
    all
}

/// How many bits it takes to write a number.
pub(super) fn bit_length(b: &mut Builder, number: Value) -> Value {
    let zeros = b.op(Op::LeadingZeros, &[number]);
    let width = b.bits(b.ty(number).clone(), b.scalar(number).bits().into());
    b.op(Op::Sub, &[width, zeros])
}

/// The indices that make a flat one, with the last axis fastest.
pub(super) fn unflatten(b: &mut Builder, mut flat: Value, sizes: &[Value]) -> Values {
    let mut indices = Values::new();
    for &size in sizes.iter().skip(1).rev() {
        indices.push(b.op(Op::URem, &[flat, size]));
        flat = b.op(Op::UDiv, &[flat, size]);
    }
    indices.extend((!sizes.is_empty()).then_some(flat));
    indices.reverse();
    indices
}

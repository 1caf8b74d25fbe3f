//! Rules for floats. They keep every bit, a NaN's aside, unless they say `fast`.

use raddle_ir::Op::{self, *};
use raddle_ir::{Type, Value, eval};

use super::terms::Term::{Binary, Unary};
use super::terms::Terms;

#[derive(Clone, Copy, PartialEq)]
enum Float {
    Zero,
    MinusZero,
    One,
    MinusOne,
    Constant,
    Variable,
}

fn classify(t: &Terms<'_>, value: Value) -> Float {
    match t.b.as_bits(value).map(|bits| eval::float_value(t.b.scalar(value), bits)) {
        Some(zero @ 0.0) if zero.is_sign_negative() => Float::MinusZero,
        Some(0.0) => Float::Zero,
        Some(1.0) => Float::One,
        Some(-1.0) => Float::MinusOne,
        Some(_) => Float::Constant,
        None => Float::Variable,
    }
}

pub(super) fn unary(t: &mut Terms<'_>, op: Op, a: Value) -> Option<Value> {
    Some(match (op, t.term(a)) {
        (FNeg, Unary(FNeg, x)) => x,
        (FAbs, Unary(FNeg | FAbs, x)) => t.op(FAbs, &[x]),
        (Floor | Ceil | Trunc | Round, Unary(Floor | Ceil | Trunc | Round | SToF | UToF, _)) => a,
        _ => return None,
    })
}

pub(super) fn binary(t: &mut Terms<'_>, op: Op, a: Value, b: Value) -> Option<Value> {
    use Float::*;
    let fast = t.context.target.fast_math;
    Some(match (op, t.term(a), t.term(b), classify(t, b)) {
        (FAdd, .., MinusZero) | (FSub, .., Zero) | (FMul | FDiv, .., One) => a,
        (FAdd | FSub, .., Zero | MinusZero) if fast => a,
        (FMul, .., Zero | MinusZero) if fast => b,
        (FMul | FDiv, .., MinusOne) => t.op(FNeg, &[a]),
        (FDiv, .., Constant) => {
            let factor = reciprocal(t, b)?;
            t.op(FMul, &[a, factor])
        }
        (FAdd, _, Unary(FNeg, y), _) => t.op(FSub, &[a, y]),
        (FAdd, Unary(FNeg, x), ..) => t.op(FSub, &[b, x]),
        (FSub, _, Unary(FNeg, y), _) => t.op(FAdd, &[a, y]),
        (FMul | FDiv, Unary(FNeg, x), Unary(FNeg, y), _) => t.op(op, &[x, y]),
        (FMul, Unary(FNeg, x), _, Constant) => {
            let factor = t.op(FNeg, &[b]);
            t.op(FMul, &[x, factor])
        }
        (FMin | FMax, ..) if a == b => a,
        // What has met a constant is no NaN, and so is cheaper to compare with.
        (FMin | FMax, Binary(inner, x, y), ..)
            if inner == op && t.b.as_bits(b).is_some() && is_number(t, b) && !is_number(t, y) =>
        {
            let bounded = t.op(op, &[y, b]);
            t.op(op, &[x, bounded])
        }
        (FSub, ..) if a == b && fast => t.like(a, 0),
        _ => return None,
    })
}

fn is_number(t: &Terms<'_>, value: Value) -> bool {
    t.b.float_bounds(value).is_some()
}

/// The inverse of a constant, if multiplying by that is as good as dividing.
fn reciprocal(t: &mut Terms<'_>, constant: Value) -> Option<Value> {
    let scalar = t.b.scalar(constant);
    let divisor = eval::float_value(scalar, t.b.as_bits(constant)?);
    let bits = eval::float_bits(scalar, divisor.recip());
    let factor = eval::float_value(scalar, bits);
    let is_power_of_two = divisor.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
    let is_exact = is_power_of_two && factor == divisor.recip();
    (factor.is_normal() && (is_exact || t.context.target.fast_math)).then(|| t.like(constant, bits))
}

pub(super) fn muladd(t: &mut Terms<'_>, a: Value, b: Value, c: Value, ty: &Type) -> Option<Value> {
    use Float::*;
    let fast = t.context.target.fast_math;
    if let Some(constant) = t.b.evaluate(MulAdd, &[a, b, c], ty) {
        return Some(constant);
    }
    Some(match (classify(t, b), classify(t, c)) {
        (One, _) => t.op(FAdd, &[a, c]),
        (MinusOne, _) => t.op(FSub, &[c, a]),
        (_, MinusZero) => t.op(FMul, &[a, b]),
        (_, Zero) if fast => t.op(FMul, &[a, b]),
        (Zero | MinusZero, _) if fast => c,
        _ => return None,
    })
}

//! Rules for comparisons of integers and of `bool`s. `c` and `d` are constants.

use raddle_ir::Op::{self, *};
use raddle_ir::{Scalar, Type, Value};

use super::terms::Term::{Binary, Choice, K, Unary, With};
use super::terms::Terms;

/// The comparison that is true of `b, a` just when this one is false of `a, b`.
pub(crate) fn opposite(op: Op) -> Option<Op> {
    let pairs = [(Eq, Ne), (Ne, Eq), (ULt, ULe), (ULe, ULt), (SLt, SLe), (SLe, SLt)];
    pairs.into_iter().find(|pair| pair.0 == op).map(|pair| pair.1)
}

pub(super) fn compare(t: &mut Terms<'_>, op: Op, a: Value, b: Value, ty: &Type) -> Option<Value> {
    let scalar = t.b.scalar(a);
    let is_constant = |value| t.b.as_bits(value).is_some();
    Some(match (op, t.term(a), t.term(b)) {
        _ if a == b => t.b.bits(ty.clone(), matches!(op, Eq | ULe | SLe).into()),
        (Eq | Ne, _, K(c)) if scalar == Scalar::Bool => t.with(Xor, a, c ^ u64::from(op == Eq)),
        (_, Choice(test, x, y), K(_)) if is_constant(x) && is_constant(y) => {
            let answers = [x, y].map(|arm| t.op(op, &[arm, b]));
            t.op(Select, &[test, answers[0], answers[1]])
        }
        (Eq | Ne, With(Add, x, c), K(d)) => t.with(op, x, d.wrapping_sub(c)),
        (Eq | Ne, With(Xor, x, c), K(d)) => t.with(op, x, d ^ c),
        (Eq | Ne, Binary(Sub | Xor, x, y), K(0)) => t.op(op, &[x, y]),
        (ULt, K(c), With(LShr, x, d)) if d < scalar.bits().into() && c < scalar.ones() >> d => {
            let bound = t.like(a, ((c + 1) << d) - 1);
            t.op(ULt, &[bound, x])
        }
        (ULt, K(c), With(UMin, x, d)) if c < d => t.op(ULt, &[a, x]),
        (_, Unary(ZExt, x), _) | (_, _, Unary(ZExt, x)) => in_narrower(t, op, a, b, x)?,
        _ => return None,
    })
}

/// Compares two values that are zero-extended from the type of `like`, in that type.
fn in_narrower(t: &mut Terms<'_>, op: Op, a: Value, b: Value, like: Value) -> Option<Value> {
    let scalar = t.b.scalar(like);
    let op = match op {
        Eq | Ne => op,
        // A `bool` has no order, and machines compare nothing narrower than a word any faster.
        _ if scalar.bits() < 32 => return None,
        SLt | ULt => ULt,
        _ => ULe,
    };
    let mut narrowed = |value| match t.term(value) {
        Unary(ZExt, x) if t.b.scalar(x) == scalar => Some(x),
        K(c) if c <= scalar.ones() => Some(t.like(like, c)),
        _ => None,
    };
    let args = [narrowed(a)?, narrowed(b)?];
    Some(t.op(op, &args))
}

//! Rules for `and`, `or`, `xor` and `select`. `c` and `d` are constants.

use raddle_ir::Op::{self, *};
use raddle_ir::{Scalar, Value, eval};

use super::comparisons::opposite;
use super::terms::Term::{Choice, K, With};
use super::terms::Terms;

/// An `or` that sets only clear bits below this is an offset, and reads better as a sum.
const MAX_OFFSET: u64 = 256;

pub(super) fn bitwise(t: &mut Terms<'_>, op: Op, a: Value, b: Value) -> Option<Value> {
    let (scalar, ones) = (t.b.scalar(a), t.range(a).ones());
    Some(match (op, t.term(a), t.term(b)) {
        (Xor, ..) if a == b => t.like(a, 0),
        _ if a == b => a,
        (_, With(inner, x, c), K(d)) if inner == op => {
            t.with(op, x, eval::scalar(op, scalar, scalar, &[c, d])?)
        }
        (And, _, K(c)) if ones & !c == 0 => a,
        (Or, _, K(c)) if ones & c == 0 && c < MAX_OFFSET && scalar.is_int() => t.with(Add, a, c),
        (Xor, _, K(1)) if scalar == Scalar::Bool => inverted(t, a)?,
        _ => repeated(t, op, a, b).or_else(|| repeated(t, op, b, a))?,
    })
}

fn inverted(t: &mut Terms<'_>, comparison: Value) -> Option<Value> {
    let (op, &[x, y]) = t.b.expression(comparison)? else { return None };
    Some(match op {
        FEq => t.op(FNe, &[x, y]),
        FNe => t.op(FEq, &[x, y]),
        _ => t.op(opposite(op)?, &[y, x]),
    })
}

/// `a op b`, where `a` is made from `b`.
fn repeated(t: &mut Terms<'_>, op: Op, a: Value, b: Value) -> Option<Value> {
    let (inner, other) = match t.b.expression(a)? {
        (inner, &[x, y]) if x == b => (inner, y),
        (inner, &[x, y]) if y == b => (inner, x),
        _ => return None,
    };
    Some(match (op, inner) {
        (Xor, Xor) => other,
        (And, And) | (Or, Or) => a,
        (And, Or) | (Or, And) => b,
        (And, Xor) if t.b.as_bits(other) == Some(t.b.scalar(a).ones()) => t.like(a, 0),
        (Or, Xor) if t.b.as_bits(other) == Some(t.b.scalar(a).ones()) => other,
        _ => return None,
    })
}

pub(super) fn select(t: &mut Terms<'_>, test: Value, a: Value, b: Value) -> Option<Value> {
    let is_logic = t.b.ty(test) == t.b.ty(a);
    Some(match (t.term(test), t.term(a), t.term(b)) {
        (With(Xor, inverse, 1), ..) => t.op(Select, &[inverse, b, a]),
        (_, Choice(inner, x, _), _) if inner == test => t.op(Select, &[test, x, b]),
        (_, _, Choice(inner, _, y)) if inner == test => t.op(Select, &[test, a, y]),
        (_, K(1), _) if is_logic => t.op(Or, &[test, b]),
        (_, _, K(0)) if is_logic => t.op(And, &[test, a]),
        _ if a == test => t.op(Or, &[test, b]),
        _ if b == test => t.op(And, &[test, a]),
        (_, K(_), _) if is_logic => {
            let inverse = t.not(test);
            t.op(And, &[inverse, b])
        }
        (_, _, K(_)) if is_logic => {
            let inverse = t.not(test);
            t.op(Or, &[inverse, a])
        }
        _ => by_comparison(t, test, a, b)?,
    })
}

/// A choice between the two things that its test compares.
fn by_comparison(t: &mut Terms<'_>, test: Value, a: Value, b: Value) -> Option<Value> {
    let (comparison, &[x, y]) = t.b.expression(test)? else { return None };
    let in_order = (x, y) == (a, b);
    let (least, greatest) = match comparison {
        _ if !in_order && (x, y) != (b, a) => return None,
        Eq => return Some(b),
        Ne => return Some(a),
        SLt | SLe => (SMin, SMax),
        ULt | ULe => (UMin, UMax),
        _ => return None,
    };
    Some(t.op(if in_order { least } else { greatest }, &[a, b]))
}

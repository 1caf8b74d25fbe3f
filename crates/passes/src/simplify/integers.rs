//! Rules for integer arithmetic, which wraps. `c` and `d` are constants.

use raddle_ir::Op::{self, *};
use raddle_ir::Value;

use super::range::Reading;
use super::terms::Term::{Binary, K, Unary, With};
use super::terms::Terms;

pub(super) fn arithmetic(t: &mut Terms<'_>, op: Op, a: Value, b: Value) -> Option<Value> {
    match op {
        Add | Sub => sum(t, op, a, b),
        Mul => product(t, a, b),
        Shl | LShr | AShr => shift(t, op, a, b),
        SDiv | UDiv | SRem | URem => quotient(t, op, a, b),
        SMin | SMax | UMin | UMax => extreme(t, op, a, b),
        _ => None,
    }
}

/// `(x op y) + c`
fn plus(t: &mut Terms<'_>, op: Op, x: Value, y: Value, c: u64) -> Value {
    let inner = t.op(op, &[x, y]);
    t.with(Add, inner, c)
}

/// `c - x`
fn from(t: &mut Terms<'_>, c: u64, x: Value) -> Value {
    let c = t.like(x, c);
    t.op(Sub, &[c, x])
}

fn sum(t: &mut Terms<'_>, op: Op, a: Value, b: Value) -> Option<Value> {
    Some(match (op, t.term(a), t.term(b)) {
        (Add, With(Add, x, c), K(d)) => t.with(Add, x, c.wrapping_add(d)),
        (Sub, _, K(c)) => t.with(Add, a, c.wrapping_neg()),
        (Sub, K(c), With(Add, y, d)) => from(t, c.wrapping_sub(d), y),
        (_, With(Add, x, c), _) => plus(t, op, x, b, c),
        (Add, _, With(Add, y, c)) => plus(t, op, a, y, c),
        (Sub, _, With(Add, y, c)) => plus(t, op, a, y, c.wrapping_neg()),
        (Add, Binary(Sub, c, x), K(d)) => from(t, t.b.as_bits(c)?.wrapping_add(d), x),
        (Sub, ..) if a == b => t.like(a, 0),
        (Sub, Binary(Add, x, y), _) if y == b => x,
        (Sub, Binary(Add, x, y), _) if x == b => y,
        (Sub, _, Binary(Sub, x, y)) if x == a => y,
        (Add, Binary(Sub, x, y), _) if y == b => x,
        (Add, _, Binary(Sub, x, y)) if y == a => x,
        (Add, _, Binary(Sub, zero, y)) if t.b.as_bits(zero) == Some(0) => t.op(Sub, &[a, y]),
        _ => return None,
    })
}

fn product(t: &mut Terms<'_>, a: Value, b: Value) -> Option<Value> {
    let (d, scalar) = (t.b.as_bits(b)?, t.b.scalar(a));
    Some(match t.term(a) {
        With(Add, x, c) => plus(t, Mul, x, b, c.wrapping_mul(d)),
        With(Mul, x, c) => t.with(Mul, x, c.wrapping_mul(d)),
        _ if d.is_power_of_two() => t.with(Shl, a, d.ilog2().into()),
        With(Shl, x, c) if c < scalar.bits().into() => t.with(Mul, x, d << c),
        _ => return None,
    })
}

fn shift(t: &mut Terms<'_>, op: Op, a: Value, b: Value) -> Option<Value> {
    let scalar = t.b.scalar(a);
    let (width, ones) = (u64::from(scalar.bits()), scalar.ones());
    Some(match (op, t.term(a), t.term(b)) {
        (_, _, K(d)) if d >= width => t.with(op, a, d % width),
        (_, _, With(And, count, mask)) if mask % width == width - 1 => t.op(op, &[a, count]),
        (AShr, ..) if t.range(a).is_natural() => t.op(LShr, &[a, b]),
        (Shl, With(Add, x, c), K(d)) => plus(t, Shl, x, b, c << d),
        (Shl, With(Mul, x, c), K(d)) => t.with(Mul, x, c << d),
        (_, With(inner, x, c), K(d)) if inner == op && c < width - d => t.with(op, x, c + d),
        (LShr, With(Shl, x, c), K(d)) if c == d => t.with(And, x, ones >> d),
        (LShr, With(And, x, c), K(d)) if c >> d == ones >> d => t.op(LShr, &[x, b]),
        (Shl, With(LShr | AShr, x, c), K(d)) if c == d => t.with(And, x, ones << d),
        (LShr, With(Shl, x, c), K(d)) if d < c && c < width && t.range(x).ones() <= ones >> c => {
            t.with(Shl, x, c - d)
        }
        (LShr, With(Add, x, c), K(d))
            if c % (1 << d) == 0 && t.range(x).unsigned().1 + i128::from(c) <= ones.into() =>
        {
            plus(t, LShr, x, b, c >> d)
        }
        _ => return None,
    })
}

fn quotient(t: &mut Terms<'_>, op: Op, a: Value, b: Value) -> Option<Value> {
    let (dividend, divisor) = (t.range(a), t.range(b));
    Some(match (op, t.term(b)) {
        (SDiv, K(1)) => a,
        (SDiv, _) if dividend.is_natural() && divisor.is_natural() => t.op(UDiv, &[a, b]),
        (SRem, _) if dividend.is_natural() && divisor.is_natural() => t.op(URem, &[a, b]),
        (UDiv, K(d)) if d.is_power_of_two() => t.with(LShr, a, d.ilog2().into()),
        (URem, K(d)) if d.is_power_of_two() => t.with(And, a, d - 1),
        (URem, _) if dividend.compare(ULt, divisor) == Some(true) => a,
        _ => return None,
    })
}

fn extreme(t: &mut Terms<'_>, op: Op, a: Value, b: Value) -> Option<Value> {
    let at_most = if Reading::of(op) == Reading::Signed { SLe } else { ULe };
    let is_at_most = |x, y| x == y || t.range(x).compare(at_most, t.range(y)) == Some(true);
    let wins = |x, y| if matches!(op, SMin | UMin) { is_at_most(x, y) } else { is_at_most(y, x) };
    Some(match (t.term(a), t.term(b)) {
        _ if wins(a, b) => a,
        _ if wins(b, a) => b,
        // A float that is known to be a number and not negative is cheaper to convert.
        (Unary(FToS, x), K(0)) if op == SMax => {
            let natural = t.with(FMax, x, 0);
            t.make(FToS, &[natural], t.b.ty(a).clone())
        }
        (With(inner, x, c), K(_)) if inner == op => {
            let bound = t.with(op, b, c);
            t.op(op, &[x, bound])
        }
        _ => return None,
    })
}

//! Rules for operations that undo or continue the one before them.

use std::cmp::Ordering;

use raddle_ir::Op::{self, *};
use raddle_ir::{Scalar, Space, Type, Value};

use super::terms::Term::{K, Unary};
use super::terms::Terms;
use super::views;

/// An operation whose first operand is `a`, and that has no other that matters here.
pub(super) fn unary(t: &mut Terms<'_>, op: Op, a: Value, ty: &Type) -> Option<Value> {
    let convert = |t: &mut Terms<'_>, op, x| t.make(op, &[x], ty.clone());
    Some(match (op, t.term(a)) {
        (SExt, _) if t.range(a).is_natural() => convert(t, ZExt, a),
        (ZExt, Unary(ZExt, x)) | (SExt, Unary(SExt, x)) => convert(t, op, x),
        (Narrow, Unary(Narrow, x)) | (Bitcast, Unary(Bitcast, x)) => convert(t, op, x),
        (Narrow, Unary(widen @ (ZExt | SExt), x)) => {
            match t.b.scalar(x).bits().cmp(&ty.scalar()?.bits()) {
                Ordering::Less => convert(t, widen, x),
                Ordering::Equal => x,
                Ordering::Greater => convert(t, Narrow, x),
            }
        }
        (Narrow, _) => narrowed_operation(t, a, ty)?,
        (ZExt, Unary(Narrow, x))
            if t.b.ty(x) == ty && t.range(x).ones() <= t.b.scalar(a).ones() =>
        {
            x
        }
        // Machines convert from signed integers more cheaply.
        (UToF, _) if t.range(a).is_natural() => convert(t, SToF, a),
        (FConvert, Unary(FConvert, x)) if t.b.ty(x) == ty && ty.size() < t.b.ty(a).size() => x,
        (FromInteger, Unary(ToInteger, x)) if t.b.ty(x) == ty => x,
        (Any | All | Lane, Unary(Splat, x)) => x,
        (MemoryOf, K(id)) if *ty == Type::Memory(Space::Device) => t.buffer(id)?,
        (Known, _) => views::sole_constant(t, a)?,
        (Length, _) => t.b.bits(Type::I64, views::length(t, a)?),
        (Unpack(table), Unary(Pack(held), x)) if table == held => x,
        (Holds(table), Unary(Pack(held), _)) => t.b.bool(table == held),
        _ => return None,
    })
}

/// The low half of 64-bit arithmetic on widened values is arithmetic on the values.
fn narrowed_operation(t: &mut Terms<'_>, a: Value, ty: &Type) -> Option<Value> {
    let (op @ (Add | Sub | Mul | And | Or | Xor), &[x, y]) = t.b.expression(a)? else {
        return None;
    };
    let is_free = |value| match t.term(value) {
        Unary(ZExt | SExt, narrow) => t.b.ty(narrow) == ty,
        term => matches!(term, K(_)),
    };
    (t.b.scalar(a) == Scalar::I64 && is_free(x) && is_free(y)).then(|| {
        let args = [x, y].map(|wide| t.make(Narrow, &[wide], ty.clone()));
        t.op(op, &args)
    })
}

/// An aggregate that is put together from all the members of another.
pub(super) fn reassembly(t: &Terms<'_>, members: &[Value], ty: &Type) -> Option<Value> {
    let Unary(Extract(0), whole) = t.term(*members.first()?) else { return None };
    let is_in_place = |(index, &member): (u32, &Value)| matches!(t.term(member), Unary(Extract(at), of) if at == index && of == whole);
    (t.b.ty(whole) == ty && (0..).zip(members).all(is_in_place)).then_some(whole)
}

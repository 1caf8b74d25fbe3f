//! Atomic operations on one scalar.

use raddle_ir::{AtomicOp, Op};

use super::arithmetic::min_or_max;
use super::writer::{Ty, Val, Writer};

pub(crate) fn load(out: &mut Writer, ty: Ty, address: &Val) -> Val {
    out.assign(ty, format_args!("load atomic {ty}, {address} acquire, align {}", ty.bytes()))
}

pub(crate) fn store(out: &mut Writer, value: &Val, address: &Val) {
    out.line(format_args!("store atomic {value}, {address} release, align {}", value.ty.bytes()));
}

/// What an update leaves in memory that held `old`.
fn combine(out: &mut Writer, op: AtomicOp, old: &Val, operands: &[Val]) -> Val {
    let operand = &operands[0];
    match op.combiner() {
        Some(op @ (Op::FMin | Op::FMax)) => min_or_max(out, op, old, operand),
        Some(op @ (Op::SMin | Op::SMax | Op::UMin | Op::UMax)) => {
            out.intrinsic(op.name(), &[old, operand])
        }
        Some(op) => out.binary(op.name(), old, operand),
        None if op == AtomicOp::Exchange => operand.clone(),
        None => {
            let [held, expected] =
                [old, operand].map(|value| out.cast("bitcast", value, value.ty.as_int()));
            let matches = out.compare("icmp eq", &held, &expected);
            out.select(&matches, &operands[1], old)
        }
    }
}

/// An update of memory that no other worker uses.
pub(crate) fn update_alone(out: &mut Writer, op: AtomicOp, address: &Val, operands: &[Val]) -> Val {
    let old = out.load(operands[0].ty, address);
    let new = combine(out, op, &old, operands);
    out.store(&new, address);
    old
}

pub(crate) fn update(out: &mut Writer, op: AtomicOp, address: &Val, operands: &[Val]) -> Val {
    let (operand, ty) = (&operands[0], operands[0].ty);
    let name = match op {
        AtomicOp::CompareExchange => {
            return compare_exchange(out, address, operand, &operands[1]).0;
        }
        AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => {
            let (first, mut old) = (load(out, ty, address), ty.poison());
            out.repeat(&first, |out, expected| {
                let new = combine(out, op, expected, operands);
                let (held, swapped) = compare_exchange(out, address, expected, &new);
                old = held.clone();
                (held, out.binary("xor", &swapped, &Ty::I1.constant(1)))
            });
            return old;
        }
        AtomicOp::SMin => "min",
        AtomicOp::SMax => "max",
        AtomicOp::Exchange => "xchg",
        _ => op.word(),
    };
    out.assign(
        ty,
        format_args!("atomicrmw {name} {address}, {operand} acq_rel, align {}", ty.bytes()),
    )
}

/// Gives what the memory held, and whether it was replaced.
fn compare_exchange(out: &mut Writer, address: &Val, expected: &Val, new: &Val) -> (Val, Val) {
    let (ty, bits) = (new.ty, new.ty.as_int());
    let [expected, new] = [expected, new].map(|value| out.cast("bitcast", value, bits));
    let pair =
        out.assign(bits, format_args!("cmpxchg {address}, {expected}, {new} acq_rel acquire")).name;
    let held = out.assign(bits, format_args!("extractvalue {{ {bits}, i1 }} {pair}, 0"));
    let swapped = out.assign(Ty::I1, format_args!("extractvalue {{ {bits}, i1 }} {pair}, 1"));
    (out.cast("bitcast", &held, ty), swapped)
}

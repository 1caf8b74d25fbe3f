//! A pointer that is made from `base + index * stride`, as `p[i]` is.
//!
//! In general each such integer has its own memory to look up, in 64 bits. But a 32-bit index cannot
//! carry a pointer from one memory into another, since they lie much further apart. So the memory
//! and the valid indices are worked out from the base alone, and the access is like a buffer's.

use raddle_ir::interface::POINTER_OFFSET_BITS;
use raddle_ir::{Builder, Op, Scalar, Type, Value};

use super::places::{GENERIC, Place};

/// Keeps `index * stride` within a quarter of the distance between two memories.
const MAX_STRIDE: u64 = 1 << (POINTER_OFFSET_BITS - 34);
const HALF_WAY: u64 = 1 << (POINTER_OFFSET_BITS - 1);

struct Step {
    index: Value,
    is_signed: bool,
    stride: u64,
}

/// The pointer, with an `i32` index, if its integer has that form.
pub(super) fn indexed(b: &mut Builder, bits: Value, pointee: &Type) -> Option<Place> {
    let (sum, extra) = b.split_constant(bits);
    let (Op::Add, &[x, y]) = b.expression(sum)? else { return None };
    let (base, step) = step(b, y).map(|step| (x, step)).or_else(|| Some((y, step(b, x)?)))?;
    let fits = step.stride % pointee.align() == 0 && (1..=step.stride).contains(&pointee.size());
    fits.then(|| {
        let base = b.op_with(Op::Add, base, extra as u64);
        place(b, base, &step, pointee)
    })
}

fn step(b: &Builder, distance: Value) -> Option<Step> {
    let (wide, stride) = match b.expression(distance)? {
        (Op::Shl, &[wide, count]) => (wide, 1 << b.as_bits(count).filter(|&count| count < 32)?),
        (Op::Mul, &[wide, stride]) => (wide, b.as_bits(stride)?),
        _ => (distance, 1),
    };
    let (op @ (Op::ZExt | Op::SExt), &[index]) = b.expression(wide)? else { return None };
    let step = Step { index, is_signed: op == Op::SExt, stride };
    (*b.ty(index) == Type::I32 && stride <= MAX_STRIDE).then_some(step)
}

fn place(b: &mut Builder, base: Value, step: &Step, pointee: &Type) -> Place {
    // The base may lie before its memory, so the id is that of the nearest.
    let raised = b.op_with(Op::Add, base, HALF_WAY);
    let id = b.op_with(Op::LShr, raised, POINTER_OFFSET_BITS.into());
    let id = b.resize(id, Scalar::I32);
    let offset = b.op_with(Op::And, raised, 2 * HALF_WAY - 1);
    let offset = b.op_with(Op::Sub, offset, HALF_WAY);
    let memory = b.typed(Op::MemoryOf, &[id], GENERIC);
    let size = b.typed(Op::Size, &[memory], Type::I32);
    let size = b.resize(size, Scalar::I64);
    let (zero, past_last) = (b.zero(Type::I64), b.op_with(Op::Sub, size, pointee.size() - 1));
    let [first, end] = [zero, past_last].map(|byte| first_index_at(b, byte, offset, step));
    let end = b.op(Op::SMax, &[first, end]);
    let count = b.op(Op::Sub, &[end, first]);
    let [first, count] = [first, count].map(|wide| b.resize(wide, Scalar::I32));
    let within = b.op(Op::Sub, &[step.index, first]);
    let start = b.op_with(Op::AShr, offset, pointee.align().ilog2().into());
    let start = b.resize(start, Scalar::I32);
    let distance = b.op_with(Op::Mul, step.index, step.stride / pointee.align());
    Place {
        memory,
        index: b.op(Op::Add, &[start, distance]),
        extent: b.op(Op::ULt, &[within, count]),
    }
}

/// The least index whose element starts at `byte` or later, or the end of those that 32 bits hold.
fn first_index_at(b: &mut Builder, byte: Value, offset: Value, step: &Step) -> Value {
    // Adding this many strides makes the dividend positive, so that the quotient rounds one way.
    const BIAS: u64 = 1 << POINTER_OFFSET_BITS;
    let distance = b.op(Op::Sub, &[byte, offset]);
    let raised = b.op_with(Op::Add, distance, BIAS * step.stride + step.stride - 1);
    let strides = b.op_with(Op::UDiv, raised, step.stride);
    let index = b.op_with(Op::Sub, strides, BIAS);
    let least = if step.is_signed { i64::from(i32::MIN) } else { 0 };
    let index = b.op_with(Op::SMax, index, least as u64);
    b.op_with(Op::SMin, index, (least + (1 << 32)) as u64)
}

//! Atomic operations that a device lacks, as loops of exchanges.

use raddle_ir::{AtomicOp, Builder, Op, Scalar, Type, Value, Values};

/// Atomically replaces the `scalar` at `memory, index, guard` with what `change` makes of it, and
/// gives the old value. The old value is held in an `i32`.
pub(crate) fn update_by_retrying(
    builder: &mut Builder,
    place: &[Value],
    scalar: Scalar,
    change: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let label = builder.label();
    let guess = builder.open(&[Type::I32])[0];
    let changed = change(builder, guess);
    let mut args = Values::from_slice(place);
    args.extend([guess, changed].map(|value| builder.resize(value, scalar)));
    let seen = builder.op(Op::Update(AtomicOp::CompareExchange), &args);
    let seen = builder.resize(seen, Scalar::I32);
    let done = builder.op(Op::Eq, &[seen, guess]);
    builder.when(done, |builder| builder.effect(Op::Break(label), &[seen]));
    builder.effect(Op::Continue(label), &[seen]);
    let body = builder.close();
    // A false guard gives zero, which must end the loop.
    let first = builder.i32(0);
    builder.enclose(Op::Loop(label), &[first], &[body], &[Type::I32])[0]
}

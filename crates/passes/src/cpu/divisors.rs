//! Multiplies in place of dividing many integers by one that is known only at run time.
//!
//! Needs vector code. What depends on the divisor alone is scalar, and left for `hoist` to move.
//! The method is Granlund and Montgomery's, in "Division by invariant integers using multiplication".

use raddle_ir::{
    Builder, Function, Inst, Module, Op, Rewrite, Rewriter, Scalar, Type, Value, rewrite,
};

use super::pattern::reads_parameter;
use crate::Target;
use crate::context::functions_with;

pub(crate) fn multiply_by_reciprocals(module: &mut Module, _: &Target) {
    for id in functions_with(module, divides) {
        let is_kernel = id == module.kernel.function;
        module.functions[id] = rewrite(&module.functions[id], &mut Multiplier { is_kernel });
    }
}

fn divides(op: Op) -> bool {
    matches!(op, Op::UDiv | Op::URem | Op::SDiv | Op::SRem)
}

struct Multiplier {
    /// A kernel is a loop over tiles, so a parameter serves many divisions even of scalars.
    is_kernel: bool,
}

impl Multiplier {
    fn shared_divisor(&self, function: &Function, divisor: Value) -> Option<Value> {
        let data =
            function.producer(divisor).filter(|_| function.scalar(divisor) == Scalar::I32)?;
        match data.op {
            Op::Splat => Some(data.args[0]),
            Op::Read(_) if self.is_kernel && reads_parameter(function, data) => {
                function.ty(divisor).lanes().is_none().then_some(divisor)
            }
            _ => None,
        }
    }
}

impl Rewrite for Multiplier {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (rewriter.old, &rewriter.old[inst]);
        let divisor = divides(data.op).then(|| self.shared_divisor(old, data.args[1])).flatten();
        let Some(divisor) = divisor else { return rewriter.copy(self, inst) };
        let (dividend, divisor) = (rewriter.get(data.args[0]), rewriter.get(divisor));
        let mut result = match data.op {
            Op::UDiv | Op::URem => quotient(rewriter, dividend, divisor),
            _ => signed_quotient(rewriter, dividend, divisor),
        };
        if matches!(data.op, Op::URem | Op::SRem) {
            let whole = with_scalar(rewriter, Op::Mul, result, divisor);
            result = rewriter.op(Op::Sub, &[dividend, whole]);
        }
        let is_zero = rewriter.op_with(Op::Eq, divisor, 0);
        let ones_if_zero = rewriter.typed(Op::SExt, &[is_zero], Type::I32);
        let result = with_scalar(rewriter, Op::Or, result, ones_if_zero);
        rewriter.set(data.results[0], result);
    }
}

/// An operation on each lane of `value`, if it has lanes, and a scalar.
fn with_scalar(builder: &mut Builder, op: Op, value: Value, scalar: Value) -> Value {
    let ty = builder.ty(value).clone();
    let other = if ty.lanes().is_some() { builder.typed(Op::Splat, &[scalar], ty) } else { scalar };
    builder.op(op, &[value, other])
}

fn quotient(builder: &mut Builder, dividend: Value, divisor: Value) -> Value {
    let less = builder.op_with(Op::Sub, divisor, 1);
    let (zeros, width) = (builder.op(Op::LeadingZeros, &[less]), builder.i32(32));
    let bits = builder.op(Op::Sub, &[width, zeros]);
    // The reciprocal, scaled by 2^(32 + bits) and rounded up, has 33 bits. These are the lower 32.
    let [wide_bits, wide] = [bits, divisor].map(|value| builder.resize(value, Scalar::I64));
    let one = builder.bits(Scalar::I64, 1);
    let power = builder.op(Op::Shl, &[one, wide_bits]);
    let excess = builder.op(Op::Sub, &[power, wide]);
    let scaled = builder.op_with(Op::Shl, excess, 32);
    let fraction = builder.op(Op::UDiv, &[scaled, wide]);
    let fraction = builder.resize(fraction, Scalar::I32);
    let reciprocal = builder.op_with(Op::Add, fraction, 1);

    // The 33rd adds the dividend itself, which is done by halves so as not to overflow.
    let halving = builder.op_with(Op::UMin, bits, 1);
    let rest = builder.op(Op::Sub, &[bits, halving]);
    let high = with_scalar(builder, Op::MulHigh, dividend, reciprocal);
    let difference = builder.op(Op::Sub, &[dividend, high]);
    let half = with_scalar(builder, Op::LShr, difference, halving);
    let mean = builder.op(Op::Add, &[high, half]);
    with_scalar(builder, Op::LShr, mean, rest)
}

fn signed_quotient(builder: &mut Builder, dividend: Value, divisor: Value) -> Value {
    let [a, b] = [dividend, divisor].map(|value| {
        let zero = builder.zero(builder.ty(value).clone());
        let negated = builder.op(Op::Sub, &[zero, value]);
        builder.op(Op::SMax, &[value, negated])
    });
    let magnitude = quotient(builder, a, b);
    let signs = with_scalar(builder, Op::Xor, dividend, divisor);
    let ones_if_negative = builder.op_with(Op::AShr, signs, 31);
    let flipped = builder.op(Op::Xor, &[magnitude, ones_if_negative]);
    builder.op(Op::Sub, &[flipped, ones_if_negative])
}

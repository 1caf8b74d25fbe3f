//! Lowers half-precision arithmetic to single precision, between conversions.
//!
//! One more rounding changes no result, since an `f32` has more than twice the digits of an `f16`.
//!
//! Needs: only scalars.
//! Leaves: halves that are only moved, selected, bitcast, exchanged, and converted to and from
//! `f32`. For wgpu, or a CPU that cannot convert them, that is integer code too.

use raddle_ir::{
    Builder, DeviceKind, Inst, Module, Op, Rewrite, Rewriter, Scalar, Type, Value, Values, rewrite,
};

use super::update_by_retrying;
use crate::Target;

pub(crate) fn halves(module: &mut Module, target: &Target) {
    // An adapter may round as it likes in its own conversions.
    let converts = match target.device {
        DeviceKind::Cpu => target.isa.converts_halves(),
        device => device != DeviceKind::Wgpu,
    };
    let mut pass = match converts {
        true => Halves {
            widen: |b, half| b.typed(Op::FConvert, &[half], Type::F32),
            narrow: |b, single| b.typed(Op::FConvert, &[single], Type::F16),
        },
        false => Halves { widen: widen_by_hand, narrow: narrow_by_hand },
    };
    for id in module.callees_first() {
        let function = &module.functions[id];
        if function.values().any(|value| *function.ty(value) == Type::F16) {
            module.functions[id] = rewrite(function, &mut pass);
        }
    }
}

struct Halves {
    widen: fn(&mut Builder, Value) -> Value,
    narrow: fn(&mut Builder, Value) -> Value,
}

impl Rewrite for Halves {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        let has_half = data.args.iter().chain(&data.results).any(|&v| *old.ty(v) == Type::F16);
        let combiner = if let Op::Update(op) = data.op { op.combiner() } else { None };
        let computes = data.op.is_lanewise() && !matches!(data.op, Op::Select | Op::Bitcast);
        if !has_half || !computes && combiner.is_none() {
            return r.copy(self, inst);
        }
        let args = r.get_all(&data.args);
        let result = match combiner {
            Some(op) => self.update(r, op, &args),
            None => self.compute(r, data.op, &args, old.ty(data.results[0])),
        };
        r.set(data.results[0], result);
    }
}

impl Halves {
    fn compute(&self, b: &mut Builder, op: Op, args: &[Value], ty: &Type) -> Value {
        if let Op::FNeg | Op::FAbs = op {
            let bits = b.typed(Op::Bitcast, args, Type::I16);
            let (logic, mask) = if op == Op::FNeg { (Op::Xor, 0x8000) } else { (Op::And, 0x7fff) };
            let bits = b.op_with(logic, bits, mask);
            return b.typed(Op::Bitcast, &[bits], Type::F16);
        }
        let widen = |&arg: &Value| if *b.ty(arg) == Type::F16 { (self.widen)(b, arg) } else { arg };
        let args: Values = args.iter().map(widen).collect();
        let wide_ty = if *ty == Type::F16 { Type::F32 } else { ty.clone() };
        let wide = match (op, b.scalar(args[0])) {
            (Op::FConvert, Scalar::F64) => round_to_odd(b, args[0]),
            (Op::FConvert, _) if wide_ty == Type::F32 => args[0],
            _ => b.typed(op, &args, wide_ty),
        };
        if *ty == Type::F16 { (self.narrow)(b, wide) } else { wide }
    }

    /// An atomic operation, as a loop of exchanges.
    fn update(&self, b: &mut Builder, op: Op, args: &[Value]) -> Value {
        let as_half = |b: &mut Builder, word| {
            let bits = b.resize(word, Scalar::I16);
            b.typed(Op::Bitcast, &[bits], Type::F16)
        };
        let old = update_by_retrying(b, &args[..3], Scalar::I16, |b, word| {
            let before = as_half(b, word);
            let after = self.compute(b, op, &[before, args[3]], &Type::F16);
            b.typed(Op::Bitcast, &[after], Type::I16)
        });
        as_half(b, old)
    }
}

/// An `f64` as an `f32` whose last bit is set if it is inexact, so that it can be rounded again.
fn round_to_odd(b: &mut Builder, double: Value) -> Value {
    let near = b.typed(Op::FConvert, &[double], Type::F32);
    let back = b.typed(Op::FConvert, &[near], Type::F64);
    let [size, near_size] = [double, back].map(|value| b.op(Op::FAbs, &[value]));
    let [is_above, is_below] = [[size, near_size], [near_size, size]].map(|pair| {
        let is_less = b.op(Op::FLt, &pair);
        b.resize(is_less, Scalar::I32)
    });
    let bits = b.typed(Op::Bitcast, &[near], Type::I32);
    let towards_zero = b.op(Op::Sub, &[bits, is_above]);
    let inexact = b.op(Op::Or, &[is_above, is_below]);
    let odd = b.op(Op::Or, &[towards_zero, inexact]);
    b.typed(Op::Bitcast, &[odd], Type::F32)
}

/// The bits of an `f32` infinity.
const INFINITY: u64 = 0x7f80_0000;
/// How many more digits an `f32` has, and how much greater the bias of its exponent is.
const EXTRA_DIGITS: u64 = 13;
const EXTRA_BIAS: u64 = 112 << 23;

/// `if magnitude < bound { below } else { otherwise }`
fn choose(b: &mut Builder, magnitude: Value, bound: u64, below: Value, otherwise: Value) -> Value {
    let is_below = b.op_with(Op::SLt, magnitude, bound);
    b.op(Op::Select, &[is_below, below, otherwise])
}

fn widen_by_hand(b: &mut Builder, half: Value) -> Value {
    let bits = b.typed(Op::Bitcast, &[half], Type::I16);
    let bits = b.resize(bits, Scalar::I32);
    let (sign, magnitude) = (b.op_with(Op::And, bits, 0x8000), b.op_with(Op::And, bits, 0x7fff));
    let moved = b.op_with(Op::Shl, magnitude, EXTRA_DIGITS);
    let (normal, special) =
        (b.op_with(Op::Add, moved, EXTRA_BIAS), b.op_with(Op::Or, moved, INFINITY));
    let (units, unit) =
        (b.typed(Op::SToF, &[magnitude], Type::F32), b.float(Type::F32, 2f64.powi(-24)));
    let subnormal = b.op(Op::FMul, &[units, unit]);
    let subnormal = b.typed(Op::Bitcast, &[subnormal], Type::I32);
    let finite = choose(b, magnitude, 0x400, subnormal, normal);
    let (unsigned, sign) =
        (choose(b, magnitude, 0x7c00, finite, special), b.op_with(Op::Shl, sign, 16));
    let bits = b.op(Op::Or, &[unsigned, sign]);
    b.typed(Op::Bitcast, &[bits], Type::F32)
}

fn narrow_by_hand(b: &mut Builder, single: Value) -> Value {
    let bits = b.typed(Op::Bitcast, &[single], Type::I32);
    let magnitude = b.op_with(Op::And, bits, 0x7fff_ffff);
    // Just under half a unit, and one more if the last digit is odd, rounds ties to even.
    let last_digit = b.op_with(Op::LShr, magnitude, EXTRA_DIGITS);
    let is_odd = b.op_with(Op::And, last_digit, 1);
    let rounded = b.op(Op::Add, &[magnitude, is_odd]);
    let rounded = b.op_with(Op::Add, rounded, 0xfff_u64.wrapping_sub(EXTRA_BIAS));
    let normal = b.op_with(Op::LShr, rounded, EXTRA_DIGITS);
    let normal = b.op_with(Op::UMin, normal, 0x7c00);
    // The last digit of 0.5 is the least subnormal `f16`, so adding it does the rounding.
    let (size, one_half) = (b.op(Op::FAbs, &[single]), b.float(Type::F32, 0.5));
    let sum = b.op(Op::FAdd, &[size, one_half]);
    let sum = b.typed(Op::Bitcast, &[sum], Type::I32);
    let subnormal = b.op_with(Op::And, sum, 0x7ff);
    let number = choose(b, magnitude, EXTRA_BIAS + (1 << 23), subnormal, normal);
    let not_a_number = b.i32(0x7e00);
    let unsigned = choose(b, magnitude, INFINITY + 1, number, not_a_number);
    let sign = b.op_with(Op::LShr, bits, 16);
    let sign = b.op_with(Op::And, sign, 0x8000);
    let bits = b.op(Op::Or, &[unsigned, sign]);
    let bits = b.resize(bits, Scalar::I16);
    b.typed(Op::Bitcast, &[bits], Type::F16)
}

//! Specialises a program for its accelerator.
//!
//! Leaves: no `on_device`; no `wave_size` if the size is known; no `assert` or `aligned` if asserts
//! are off; no `muladd` or `scale` for a machine without it; no `anyone` or `least` but on `cpu`.
//! `check` keeps `in_bounds` and unwritten values, which are zero on the other devices, and loses
//! the hints that only an optimiser reads.

use raddle_ir::{
    Builder, Const, DeviceKind, Inst, Isa, Module, Op, Region, Rewrite, Rewriter, Type, Value,
    rewrite,
};

use crate::Target;

pub(crate) fn specialise(module: &mut Module, target: &Target) {
    module.kernel.wave_size = module.kernel.wave_size.or(target.wave_size);
    let mut pass = Specialiser { target, wave_size: module.kernel.wave_size };
    for id in module.callees_first() {
        module.functions[id] = rewrite(&module.functions[id], &mut pass);
    }
}

struct Specialiser<'a> {
    target: &'a Target,
    wave_size: Option<u32>,
}

impl Rewrite for Specialiser<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data, target) = (r.old, &r.old[inst], self.target);
        let result = match (data.op, self.wave_size) {
            (Op::OnDevice(device), _) => r.bool(device == target.device),
            (Op::Anyone | Op::Least, _) if target.device != DeviceKind::Cpu => r.get(data.args[0]),
            (Op::WaveSize, Some(size)) => r.i32(size),
            (Op::MulAdd, _) if !target.is_gpu() && !target.isa.has_fma() => {
                let args = r.get_all(&data.args);
                let product = r.op(Op::FMul, &args[..2]);
                r.op(Op::FAdd, &[product, args[2]])
            }
            (Op::Scale, _) if target.device != DeviceKind::Cpu || target.isa != Isa::Avx512 => {
                let args = r.get_all(&data.args);
                scale_in_two_steps(r, args[0], args[1])
            }
            (Op::Assert(_) | Op::Aligned(_), _) if !target.asserts => return,
            (Op::InBounds, _) if !target.checks() => return r.copy_as(Op::ULt, inst),
            (Op::Unroll(_), _) if target.checks() => return,
            (Op::Known, _) if target.checks() => r.zero(old.ty(data.results[0]).clone()),
            _ => return r.copy(self, inst),
        };
        r.set(data.results[0], result);
    }

    fn region(&mut self, r: &mut Rewriter<'_>, region: Region) {
        let old = r.old;
        if region == old.body() && !self.target.checks() {
            for value in old.values().filter(|&v| old.as_const(v) == Some(&Const::Unwritten)) {
                let zero = r.zero(old.ty(value).clone());
                r.set(value, zero);
            }
        }
        r.walk(self, region);
    }
}

/// With two factors, a result that is subnormal or overflows needs no case of its own.
fn scale_in_two_steps(b: &mut Builder, x: Value, power: Value) -> Value {
    let float = b.ty(x).clone();
    let (word, fraction_bits, bias) =
        if float == Type::F32 { (Type::I32, 23, 127.0) } else { (Type::I64, 52, 1023.0) };
    // Adding this leaves the sum of the factors' exponent fields in the low bits.
    let shift = b.float(float.clone(), 1.5 * (1u64 << fraction_bits) as f64 + 2.0 * bias);
    let shifted = b.op(Op::FAdd, &[power, shift]);
    let sum = b.typed(Op::Bitcast, &[shifted], word);
    let first = b.op_with(Op::LShr, sum, 1);
    let second = b.op(Op::Sub, &[sum, first]);
    [first, second].into_iter().fold(x, |product, field| {
        let bits = b.op_with(Op::Shl, field, fraction_bits);
        let factor = b.typed(Op::Bitcast, &[bits], float.clone());
        b.op(Op::FMul, &[product, factor])
    })
}

//! What x86 does better in its own way than through LLVM's generic operations.

use std::ops::Range;

use raddle_ir::{Function, InstData, Isa, Op, Value};

use crate::emit::Emitter;
use crate::emit::arithmetic::pick;
use crate::emit::writer::{Ty, Val, Writer};

/// A saturating conversion of lanes, which `llvm.fptosi.sat` would do one at a time.
pub(super) fn float_to_int(emitter: &mut Emitter<'_>, inst: &InstData) -> Option<Val> {
    let is_signed = match inst.op {
        Op::FToS => true,
        Op::FToU => false,
        _ => return None,
    };
    let (value, ty) = (emitter.value(inst.args[0]), emitter.type_of(inst.results[0]));
    ty.lanes?;
    let (bounds, out) = (emitter.function.float_bounds(inst.args[0]), &mut *emitter.out);
    let magnitude_bits = ty.bits() - u32::from(is_signed);
    let limit = 2f64.powi(magnitude_bits as i32);
    let least = if is_signed { -limit } else { 0.0 };
    let floored = match &bounds {
        Some(bounds) if *bounds.start() >= least => value.clone(),
        // This also takes NaN to the least value.
        _ => pick(out, Op::FMax, &value, &value.ty.float(least)),
    };
    let mut result = out.cast(if is_signed { "fptosi" } else { "fptoui" }, &floored, ty);
    if bounds.as_ref().is_none_or(|bounds| *bounds.end() >= limit) {
        let overflows = out.compare("fcmp oge", &value, &value.ty.float(limit));
        result = out.select(&overflows, &ty.constant(u64::MAX >> (64 - magnitude_bits)), &result);
    }
    if is_signed && bounds.is_none() {
        let is_number = out.compare("fcmp ord", &value, &value);
        result = out.select(&is_number, &result, &ty.constant(0));
    }
    Some(result)
}

/// AVX-512's `vscalef`, for operands of any width.
pub(super) fn scale(out: &mut Writer, x: &Val, power: &Val) -> Val {
    const CURRENT_ROUNDING: u64 = 4;
    let (count, register) = (x.ty.count(), 512 / x.ty.bits());
    let of_lanes = |out: &mut Writer, lanes: Range<u32>| {
        let [x, power] =
            [x, power].map(|arg| out.shuffle(arg, arg, lanes.clone().map(|lane| lane % count)));
        scale(out, &x, &power)
    };
    if x.ty.lanes.is_none() {
        let [x, power] = [x, power].map(|arg| out.splat(arg, register));
        let scaled = scale(out, &x, &power);
        out.lane(&scaled, 0)
    } else if count < register {
        let scaled = of_lanes(out, 0..register);
        out.shuffle(&scaled, &scaled, 0..count)
    } else if count > register {
        let [low, high] = [0..count / 2, count / 2..count].map(|half| of_lanes(out, half));
        out.shuffle(&low, &high, 0..count)
    } else {
        let name =
            format!("llvm.x86.avx512.mask.scalef.p{}.512", if count == 16 { 's' } else { 'd' });
        let all = Ty::int(count).constant((1 << count) - 1);
        out.call(x.ty, &name, &[x, power, x, &all, &Ty::I32.constant(CURRENT_ROUNDING)])
    }
}

/// A choice of fixed lanes from some arithmetic, which AVX-512 makes as part of that arithmetic.
/// LLVM would make a shuffle of it, if it could see the mask.
pub(super) fn select_by_constant(emitter: &mut Emitter<'_>, inst: &InstData) -> Option<Val> {
    let (function, args) = (emitter.function, emitter.values(&inst.args));
    let is_arithmetic = |&arm: &Value| {
        emitter.uses.count(arm) == 1
            && function.expression(arm).is_some_and(|(op, _)| op.is_lanewise())
    };
    let is_fixed = args[0].is_constant() && args[0].ty.count() == 16;
    (is_fixed && inst.args[1..].iter().all(is_arithmetic)).then(|| {
        let (mask, ty) = (&args[0], args[0].ty);
        let call = format!(r#"call {ty} asm "", "=^Yk,0"({mask}) memory(none)"#);
        let mask = emitter.out.at_entry(ty, call);
        emitter.out.select(&mask, &args[1], &args[2])
    })
}

/// A vector that is safe to shuffle.
///
/// LLVM 22.1 folds an AVX-512 masked load into a shuffle that has the same mask, as if that worked
/// lane by lane, so lanes that were off are read. It cannot see through inline assembly.
pub(super) fn shuffle_source(emitter: &mut Emitter<'_>, isa: Isa, source: Value) -> Val {
    let vector = emitter.value(source);
    let is_safe = isa != Isa::Avx512 || !may_be_masked_load(emitter.function, source);
    if is_safe { vector } else { opaque(emitter.out, &vector) }
}

fn may_be_masked_load(function: &Function, value: Value) -> bool {
    use Op::*;
    let computes = |value| {
        let op = function.expression(value).map(|(op, _)| op);
        matches!(op, Some(FAdd | FSub | FMul | FDiv | MulAdd | SMin | SMax | UMin | UMax))
    };
    match function.expression(value) {
        Some((Read(_), args)) => function.as_bits(args[2]) != Some(1),
        Some((Select, &[_, a, b])) => !computes(a) || !computes(b),
        _ => !computes(value) && function.as_const(value).is_none(),
    }
}

fn opaque(out: &mut Writer, vector: &Val) -> Val {
    let (ty, lanes) = (vector.ty, vector.ty.count());
    match ty.bits() * lanes {
        ..128 => vector.clone(),
        128..=512 => {
            out.assign(ty, format_args!(r#"call {ty} asm "", "=v,0"({vector}) memory(none)"#))
        }
        _ => {
            let [low, high] = [0..lanes / 2, lanes / 2..lanes].map(|half| {
                let half = out.shuffle(vector, vector, half);
                opaque(out, &half)
            });
            out.shuffle(&low, &high, 0..lanes)
        }
    }
}

/// A permutation of whole registers of 32-bit lanes, by indices known only at run time.
pub(super) fn permute(out: &mut Writer, isa: Isa, indices: &Val, sources: &[Val]) -> Option<Val> {
    let ty = sources[0].ty;
    if !isa.masks_memory() || ty.bits() != 32 || ty.count() != isa.lanes() {
        return None;
    }
    let words = Ty::I32.times(ty.count());
    let sources: Vec<Val> =
        sources.iter().map(|source| out.cast("bitcast", source, words)).collect();
    let result = permute_words(out, isa, indices, &sources);
    Some(out.cast("bitcast", &result, ty))
}

fn permute_words(out: &mut Writer, isa: Isa, indices: &Val, sources: &[Val]) -> Val {
    let ty = indices.ty;
    match (isa, sources) {
        (Isa::Avx512, [only]) => out.call(ty, "llvm.x86.avx512.permvar.si.512", &[only, indices]),
        (Isa::Avx512, [a, b]) => out.call(ty, "llvm.x86.avx512.vpermi2var.d.512", &[a, indices, b]),
        (_, [only]) => out.call(ty, "llvm.x86.avx2.permd", &[only, indices]),
        _ => {
            let (low, high) = sources.split_at(sources.len() / 2);
            let half = ty.constant(low.len() as u64 * u64::from(ty.count()));
            let [low, high] = [low, high].map(|sources| permute_words(out, isa, indices, sources));
            let side = out.binary("and", indices, &half);
            let is_low = out.compare("icmp eq", &side, &ty.constant(0));
            out.select(&is_low, &low, &high)
        }
    }
}

//! Operations across the lanes of a vector, and what LLVM would otherwise do a lane at a time.

use raddle_ir::{Const, InstData, Isa, Op, Scalar};

use super::x86;
use crate::emit::writer::{Element, Ty, Val, Writer};
use crate::emit::{Emitter, arithmetic};

pub(super) fn emit(emitter: &mut Emitter<'_>, isa: Isa, inst: &InstData) -> Val {
    let (mut args, ty) = (emitter.values(&inst.args), emitter.type_of(inst.results[0]));
    if inst.op == Op::Permute {
        for (arg, &source) in args.iter_mut().zip(&inst.args).skip(1) {
            *arg = x86::shuffle_source(emitter, isa, source);
        }
    }
    let is_mask = emitter.function.scalar(inst.args[0]) == Scalar::Bool;
    let first = if is_mask { emitter.condition(inst.args[0]) } else { args[0].clone() };
    let out = &mut *emitter.out;
    match inst.op {
        Op::Splat => {
            let element = out.cast("sext", &first, ty.scalar());
            out.splat(&element, ty.count())
        }
        Op::Lane => {
            let lane =
                out.binary("and", &args[1], &Ty::I32.constant((first.ty.count() - 1).into()));
            out.extract(&first, &lane)
        }
        Op::Any => any(out, &first),
        Op::All => all(out, &first),
        Op::MaskBits => {
            let bits = mask_bits(out, &first);
            out.cast("zext", &bits, Ty::I32)
        }
        _ => {
            let (sources, total) = (&args[1..], ty.count() * (args.len() as u32 - 1));
            match emitter.function.as_const(inst.args[0]) {
                Some(Const::Bits(_) | Const::Lanes(_)) => {
                    let index = |lane| emitter.function.lane_bits(inst.args[0], lane).unwrap_or(0);
                    let indices: Vec<u32> =
                        (0..ty.count() as usize).map(|lane| index(lane) as u32 % total).collect();
                    permute_known(out, sources, &indices)
                }
                _ => x86::permute(out, isa, &first, sources)
                    .unwrap_or_else(|| permute_in_memory(out, &first, sources)),
            }
        }
    }
}

fn mask_bits(out: &mut Writer, mask: &Val) -> Val {
    out.cast("bitcast", mask, Ty::int(mask.ty.count()))
}

pub(super) fn any(out: &mut Writer, mask: &Val) -> Val {
    let bits = mask_bits(out, mask);
    out.compare("icmp ne", &bits, &bits.ty.constant(0))
}

pub(super) fn all(out: &mut Writer, mask: &Val) -> Val {
    if mask.is_all_ones() {
        return Ty::I1.constant(1);
    }
    let bits = mask_bits(out, mask);
    out.compare("icmp eq", &bits, &bits.ty.constant(u64::MAX))
}

/// A tree of two-source shuffles, which leaves out the sources that no lane wants.
fn permute_known(out: &mut Writer, sources: &[Val], indices: &[u32]) -> Val {
    let width = indices.len() as u32;
    if sources.len() <= 2 {
        return out.shuffle(&sources[0], &sources[sources.len() - 1], indices.iter().copied());
    }
    let (low, high) = sources.split_at(sources.len() / 2);
    let half = low.len() as u32 * width;
    let within: Vec<u32> = indices.iter().map(|index| index % half).collect();
    match indices.iter().filter(|&&index| index < half).count() {
        0 => permute_known(out, high, &within),
        all if all == indices.len() => permute_known(out, low, &within),
        _ => {
            let [low, high] = [low, high].map(|sources| permute_known(out, sources, &within));
            let blend = (0..).zip(indices).map(|(lane, &index)| lane + index / half * width);
            out.shuffle(&low, &high, blend)
        }
    }
}

fn permute_in_memory(out: &mut Writer, indices: &Val, sources: &[Val]) -> Val {
    let ty = sources[0].ty;
    let total = ty.count() * sources.len() as u32;
    let table = out.alloca("table", total * ty.bytes());
    for (position, source) in (0..).zip(sources) {
        let address = out.offset(&table, ty, &Ty::I32.constant(position * u64::from(ty.count())));
        out.store(source, &address);
    }
    let indices = out.binary("and", indices, &indices.ty.constant((total - 1).into()));
    (0..ty.count()).fold(ty.poison(), |result, lane| {
        let index = out.lane(&indices, lane);
        let address = out.offset(&table, ty, &index);
        let value = out.load(ty.scalar(), &address);
        out.insert(&result, &value, lane)
    })
}

/// Each lane of some indices, as an `i64`.
pub(super) fn indices_apart(out: &mut Writer, indices: &Val) -> Vec<Val> {
    let count = indices.ty.count();
    if indices.ty.bits() == 64 || count == 1 {
        return (0..count).map(|lane| out.lane(indices, lane)).collect();
    }
    let pairs = pairs_apart(out, indices);
    split_pairs(out, &pairs, "zext")
}

/// Only one scalar can leave the vector registers in a cycle, so each holds two 32-bit lanes.
pub(super) fn pairs_apart(out: &mut Writer, words: &Val) -> Vec<Val> {
    let count = words.ty.count() / 2;
    let pairs = out.cast("bitcast", words, Ty::I64.times(count));
    let scalar = |pair| {
        let pair = out.lane(&pairs, pair);
        opaque(out, &pair)
    };
    (0..count).map(scalar).collect()
}

fn opaque(out: &mut Writer, scalar: &Val) -> Val {
    out.assign(Ty::I64, format_args!(r#"call i64 asm "", "=r,0"({scalar}) memory(none)"#))
}

/// `widening` is the cast that makes an `i64` of a lane.
pub(super) fn split_pairs(out: &mut Writer, pairs: &[Val], widening: &str) -> Vec<Val> {
    let split = |pair: &Val| {
        let high = out.binary("lshr", pair, &Ty::I64.constant(32));
        [pair, &high].map(|half| {
            let word = out.cast("trunc", half, Ty::I32);
            out.cast(widening, &word, Ty::I64)
        })
    };
    pairs.iter().flat_map(split).collect()
}

/// Runs `scalar` for each lane of the mask, in order, on that lane's number and inputs. Gives
/// vectors of what it gave, with zero in the other lanes.
pub(super) fn each_active(
    out: &mut Writer,
    mask: &Val,
    inputs: &[Val],
    results: &[Ty],
    scalar: impl Fn(&mut Writer, &Val, &[Val]) -> Vec<Val>,
) -> Vec<Val> {
    let zeros = results.iter().map(|ty| ty.constant(0));
    let spill = |(position, vector): (usize, Val)| {
        let slot = out.alloca(&format!("lanes{position}"), vector.ty.count() * vector.ty.bytes());
        out.store(&vector, &slot);
        (slot, vector.ty)
    };
    let slots: Vec<(Val, Ty)> =
        inputs.iter().cloned().chain(zeros).enumerate().map(spill).collect();
    let (input_slots, result_slots) = slots.split_at(inputs.len());
    let bits = mask_bits(out, mask);
    let bits = out.cast("zext", &bits, Ty::I64);
    let visit = |out: &mut Writer, lane: &Val| {
        let fetch = |(input, (slot, ty)): (&Val, &(Val, Ty))| {
            if input.is_splat() {
                return out.lane(input, 0);
            }
            let address = out.offset(slot, *ty, lane);
            // LLVM would otherwise take each lane out of the register, which is slower.
            out.assign(ty.scalar(), format_args!("load volatile {}, {address}", ty.scalar()))
        };
        let inputs: Vec<Val> = inputs.iter().zip(input_slots).map(fetch).collect();
        for (value, (slot, ty)) in scalar(out, lane, &inputs).iter().zip(result_slots) {
            let address = out.offset(slot, *ty, lane);
            out.store(value, &address);
        }
    };
    let visit_each = |out: &mut Writer| {
        out.repeat(&bits, |out, left| {
            let lane = out.intrinsic("cttz", &[left, &Ty::I1.constant(1)]);
            visit(out, &lane);
            let lowered = out.binary("sub", left, &Ty::I64.constant(1));
            let left = out.binary("and", left, &lowered);
            let more = out.compare("icmp ne", &left, &Ty::I64.constant(0));
            (left, more)
        });
        Vec::new()
    };
    let any = out.compare("icmp ne", &bits, &Ty::I64.constant(0));
    out.either(&any, visit_each, |_| Vec::new());
    result_slots.iter().map(|(slot, ty)| out.load(*ty, slot)).collect()
}

/// Divides lanes of up to 32 bits as floats wide enough to be exact, since no CPU divides vectors
/// of integers. LLVM itself multiplies in place of dividing by a constant.
pub(super) fn divide(emitter: &mut Emitter<'_>, inst: &InstData) -> Option<Val> {
    let (to_float, to_int) = match inst.op {
        Op::SDiv | Op::SRem => ("sitofp", "fptosi"),
        Op::UDiv | Op::URem => ("uitofp", "fptoui"),
        _ => return None,
    };
    let [a, b] = [0, 1].map(|position| emitter.value(inst.args[position]));
    let ty = a.ty;
    if ty.lanes.is_none() || ty.bits() > 32 || emitter.function.as_bits(inst.args[1]).is_some() {
        return None;
    }
    let float = ty.with(Element::Float(if ty.bits() == 32 { 64 } else { 32 }));
    Some(arithmetic::divide(emitter.out, inst.op, &a, &b, |out, a, b| {
        let [dividend, divisor] = [a, b].map(|value| out.cast(to_float, value, float));
        let exact = out.binary("fdiv", &dividend, &divisor);
        let quotient = out.cast(to_int, &exact, ty);
        if matches!(inst.op, Op::SDiv | Op::UDiv) {
            return quotient;
        }
        let whole = out.binary("mul", &quotient, b);
        out.binary("sub", a, &whole)
    }))
}

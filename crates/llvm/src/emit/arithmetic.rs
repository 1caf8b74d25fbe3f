//! The scalar operations, on scalars or lanes, with none of LLVM's undefined cases left open.

use raddle_ir::{InstData, Op, Scalar};

use super::Emitter;
use super::writer::{Element, Ty, Val, Writer};

pub(super) fn emit(emitter: &mut Emitter<'_>, inst: &InstData) -> Val {
    let args = emitter.values(&inst.args);
    let ty = emitter.type_of(inst.results[0]);
    if let Some(test) = comparison(inst.op) {
        let condition = emitter.out.compare(test, &args[0], &args[1]);
        return emitter.mask(&condition);
    }
    let function = emitter.function;
    let from = function.ty(inst.args[0]).scalar();
    let first = match inst.op {
        Op::Select | Op::ZExt | Op::SExt if from == Some(Scalar::Bool) => {
            emitter.condition(inst.args[0])
        }
        _ => args[0].clone(),
    };
    let constant = inst.args.get(1).and_then(|&second| function.as_bits(second));
    let negates = |result, value| {
        matches!(function.expression(result), Some((Op::Sub, &[zero, operand]))
            if operand == value && function.as_bits(zero) == Some(0))
    };
    let (out, all): (_, Vec<&Val>) = (&mut *emitter.out, args.iter().collect());
    match inst.op {
        Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => {
            out.binary(inst.op.name(), &first, &args[1])
        }
        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv => out.binary(inst.op.name(), &first, &args[1]),
        Op::MulHigh => {
            let wide = ty.with(Element::Int(2 * ty.bits()));
            let [a, b] = [&first, &args[1]].map(|factor| out.cast("zext", factor, wide));
            let product = out.binary("mul", &a, &b);
            let high = out.binary("lshr", &product, &wide.constant(ty.bits().into()));
            out.cast("trunc", &high, ty)
        }
        Op::SMax if let Some(at) = (0..2).find(|&at| negates(inst.args[1 - at], inst.args[at])) => {
            out.intrinsic("abs", &[&args[at], &Ty::I1.constant(0)])
        }
        Op::Shl | Op::LShr | Op::AShr => {
            let limit = u64::from(ty.bits() - 1);
            let count = match constant {
                Some(count) => ty.constant(count & limit),
                None => out.binary("and", &args[1], &ty.constant(limit)),
            };
            out.binary(inst.op.name(), &first, &count)
        }
        Op::SDiv | Op::UDiv | Op::SRem | Op::URem => match constant {
            Some(divisor) if divisor != 0 && !args[1].is_all_ones() => {
                out.binary(inst.op.name(), &first, &args[1])
            }
            _ => {
                divide(out, inst.op, &first, &args[1], |out, a, b| out.binary(inst.op.name(), a, b))
            }
        },
        Op::SMin | Op::SMax | Op::UMin | Op::UMax | Op::FAbs | Op::Sqrt => {
            out.intrinsic(inst.op.name(), &all)
        }
        Op::Floor | Op::Ceil | Op::Trunc => out.intrinsic(inst.op.name(), &all),
        Op::Round => out.intrinsic("roundeven", &all),
        Op::MulAdd => out.intrinsic("fma", &all),
        Op::PopCount => out.intrinsic("ctpop", &all),
        Op::ReverseBits => out.intrinsic("bitreverse", &all),
        Op::LeadingZeros => out.intrinsic("ctlz", &[&first, &Ty::I1.constant(0)]),
        Op::TrailingZeros => out.intrinsic("cttz", &[&first, &Ty::I1.constant(0)]),
        Op::FNeg => out.assign(ty, format_args!("fneg {first}")),
        Op::FMin | Op::FMax => {
            if function.float_bounds(inst.args[1]).is_some() {
                pick(out, inst.op, &first, &args[1])
            } else {
                min_or_max(out, inst.op, &first, &args[1])
            }
        }
        Op::Select => out.select(&first, &args[1], &args[2]),
        Op::ZExt | Op::SExt | Op::Bitcast => out.cast(inst.op.name(), &first, ty),
        Op::Narrow => out.cast("trunc", &first, ty),
        Op::SToF => out.cast("sitofp", &first, ty),
        Op::UToF => out.cast("uitofp", &first, ty),
        Op::FToS | Op::FToU => {
            let name = if inst.op == Op::FToS { "fptosi" } else { "fptoui" };
            out.call(ty, &format!("llvm.{name}.sat.{}.{}", ty.suffix(), first.ty.suffix()), &all)
        }
        Op::FConvert => {
            let as_float = |ty: Ty| ty.with(Element::Float(ty.bits()));
            let float = out.cast("bitcast", &first, as_float(first.ty));
            let name = if ty.bits() > first.ty.bits() { "fpext" } else { "fptrunc" };
            let converted = out.cast(name, &float, as_float(ty));
            out.cast("bitcast", &converted, ty)
        }
        op => unreachable!("the passes leave no `{}` for this machine", op.name()),
    }
}

fn comparison(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::Eq => "icmp eq",
        Op::Ne => "icmp ne",
        Op::SLt => "icmp slt",
        Op::SLe => "icmp sle",
        Op::ULt => "icmp ult",
        Op::ULe => "icmp ule",
        Op::FEq => "fcmp oeq",
        Op::FNe => "fcmp une",
        Op::FLt => "fcmp olt",
        Op::FLe => "fcmp ole",
        _ => return None,
    })
}

/// `fmin` or `fmax` where `b` is not NaN: one instruction on x86.
pub(crate) fn pick(out: &mut Writer, op: Op, a: &Val, b: &Val) -> Val {
    let first_wins = out.compare(if op == Op::FMin { "fcmp olt" } else { "fcmp ogt" }, a, b);
    out.select(&first_wins, a, b)
}

pub(crate) fn min_or_max(out: &mut Writer, op: Op, a: &Val, b: &Val) -> Val {
    let picked = pick(out, op, a, b);
    let is_number = out.compare("fcmp ord", b, b);
    out.select(&is_number, &picked, a)
}

/// A division or remainder, of which `compute` sees only the cases that cannot trap.
pub(crate) fn divide(
    out: &mut Writer,
    op: Op,
    a: &Val,
    b: &Val,
    compute: impl FnOnce(&mut Writer, &Val, &Val) -> Val,
) -> Val {
    let ty = a.ty;
    let by_zero = out.compare("icmp eq", b, &ty.constant(0));
    let mut traps = by_zero.clone();
    if matches!(op, Op::SDiv | Op::SRem) {
        // `MIN / 1` gives what `MIN / -1` wraps to.
        let is_least = out.compare("icmp eq", a, &ty.constant(1 << (ty.bits() - 1)));
        let negates = out.compare("icmp eq", b, &ty.constant(u64::MAX));
        let overflows = out.binary("and", &is_least, &negates);
        traps = out.binary("or", &traps, &overflows);
    }
    let divisor = out.select(&traps, &ty.constant(1), b);
    let result = compute(out, a, &divisor);
    out.select(&by_zero, &ty.constant(u64::MAX), &result)
}

//! Replaces each `i64` with its low and high `i32`, for an adapter that has no 64-bit integers.
//!
//! Needs: what `narrow` leaves. A module with doubles or 64-bit atomics is left alone: no such
//! adapter can run it, and the back end says so.

mod pair;

use raddle_ir::{
    Builder, Inst, InstData, Module, Op, Region, Rewrite, Rewriter, Scalar, Type, Types, Value,
    Values,
};

use super::{rewrite_users, walk_converting};
use crate::Target;
use pair::Pair;

pub(crate) fn split_wide_integers(module: &mut Module, _: &Target) {
    let needs_more = module.callees_first().into_iter().any(|id| {
        let function = &module.functions[id];
        function.walk(function.body()).map(|inst| &function[inst]).any(|inst| {
            let has = |ty| inst.args.iter().chain(&inst.results).any(|&it| *function.ty(it) == ty);
            has(Type::F64)
                || matches!(inst.op, Op::Update(_)) && *function.ty(inst.results[0]) == Type::I64
        })
    });
    if !needs_more {
        rewrite_users(module, &[Scalar::I64], &mut Pairs);
    }
}

struct Pairs;

impl Rewrite for Pairs {
    fn types(&self, ty: &Type) -> Types {
        if *ty == Type::I64 { Types::from([Type::I32; 2]) } else { Types::from_iter([ty.clone()]) }
    }

    fn region(&mut self, rewriter: &mut Rewriter<'_>, region: Region) {
        walk_converting(rewriter, self, region, |builder, bits| {
            Pair::constant(builder, bits).into()
        });
    }

    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (rewriter.old, &rewriter.old[inst]);
        let is_wide = |&value: &Value| *old.ty(value) == Type::I64;
        let results = match data.op {
            _ if !data.args.iter().chain(&data.results).any(is_wide) => {
                return rewriter.copy(self, inst);
            }
            Op::Read(_) | Op::Write(_) | Op::Update(_) => self.access(rewriter, data),
            Op::Size => {
                let memory = rewriter.get(data.args[0]);
                let size = rewriter.typed(Op::Size, &[memory], Type::I32);
                Pair::unsigned(rewriter, size).into()
            }
            op if op.is_lanewise() => {
                let args = rewriter.get_all(&data.args);
                compute(rewriter, op, &args)
            }
            _ => return rewriter.copy(self, inst),
        };
        rewriter.distribute(self, &data.results, &results);
    }
}

impl Pairs {
    /// No memory on such an adapter needs the high word of an index.
    fn access(&self, rewriter: &mut Rewriter<'_>, data: &InstData) -> Values {
        let old = rewriter.old;
        let mut args: Values = data.args[..3].iter().map(|&arg| rewriter.parts(arg)[0]).collect();
        let moved = data.results.first().unwrap_or_else(|| &data.args[3]);
        if *old.ty(*moved) == Type::I64 {
            args[1] = rewriter.op_with(Op::Shl, args[1], 1);
        }
        args.extend(rewriter.get_all(&data.args[3..]));
        let types: Types = old.types(&data.results).iter().flat_map(|ty| self.types(ty)).collect();
        rewriter.emit(data.op, &args, &types)
    }
}

fn compute(builder: &mut Builder, op: Op, args: &[Value]) -> Values {
    let pair = |at: usize| Pair { low: args[at], high: args[at + 1] };
    let one = |value| Values::from_slice(&[value]);
    match op {
        Op::ZExt => Pair::unsigned(builder, args[0]).into(),
        Op::SExt => Pair::signed(builder, args[0]).into(),
        Op::Narrow => one(args[0]),
        Op::Bitcast => args.into(),
        Op::FToU => Pair::from_unsigned_float(builder, args[0]).into(),
        Op::FToS => Pair::from_float(builder, args[0]).into(),
        Op::UToF => one(pair(0).to_unsigned_float(builder)),
        Op::SToF => one(pair(0).to_float(builder)),
        Op::Select => Pair::select(builder, args[0], pair(1), pair(3)).into(),
        Op::PopCount | Op::LeadingZeros | Op::TrailingZeros => {
            let count = pair(0).count(builder, op);
            Pair::unsigned(builder, count).into()
        }
        Op::ReverseBits => args.iter().rev().map(|&word| builder.op(op, &[word])).collect(),
        Op::Eq | Op::Ne | Op::SLt | Op::SLe | Op::ULt | Op::ULe | Op::InBounds => {
            one(pair(0).compare(builder, op, pair(2)))
        }
        _ => binary(builder, op, pair(0), pair(2)).into(),
    }
}

fn binary(builder: &mut Builder, op: Op, a: Pair, b: Pair) -> Pair {
    match op {
        Op::Add => a.add(builder, b),
        Op::Sub => a.sub(builder, b),
        Op::Mul => a.mul(builder, b),
        Op::UDiv | Op::URem | Op::SDiv | Op::SRem => a.divide(builder, op, b),
        Op::Shl | Op::LShr | Op::AShr => a.shift(builder, op, b.low),
        Op::SMin | Op::SMax | Op::UMin | Op::UMax => {
            let order = if matches!(op, Op::SMin | Op::SMax) { Op::SLt } else { Op::ULt };
            let less = a.compare(builder, order, b);
            let (if_less, otherwise) =
                if matches!(op, Op::SMin | Op::UMin) { (a, b) } else { (b, a) };
            Pair::select(builder, less, if_less, otherwise)
        }
        _ => a.wordwise(builder, op, b),
    }
}

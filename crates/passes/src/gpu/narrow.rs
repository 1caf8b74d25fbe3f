//! Replaces each 8- and 16-bit value with an `i32` whose other bits are zero.
//!
//! Needs: halves that are only moved and bitcast.
//! Leaves: no `f16`; `i8` and `i16` only on their way to and from memory; every `switch` on an `i32`.

use raddle_ir::{
    Builder, Inst, InstData, Module, Op, Region, Rewrite, Rewriter, Scalar, Type, Types, Value,
    Values,
};

use super::{rewrite_users, walk_converting};
use crate::Target;
use crate::lower::update_by_retrying;

pub(crate) fn widen_narrow(module: &mut Module, _: &Target) {
    rewrite_users(module, &[Scalar::I8, Scalar::I16, Scalar::F16, Scalar::I64], &mut Narrow);
}

struct Narrow;

fn is_narrow(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::I8 | Scalar::I16 | Scalar::F16)
}

fn widened(scalar: Scalar) -> Scalar {
    if is_narrow(scalar) { Scalar::I32 } else { scalar }
}

impl Rewrite for Narrow {
    fn types(&self, ty: &Type) -> Types {
        Types::from_iter([ty.scalar().map_or(ty.clone(), |scalar| widened(scalar).into())])
    }

    fn region(&mut self, rewriter: &mut Rewriter<'_>, region: Region) {
        walk_converting(rewriter, self, region, |builder, bits| {
            Values::from_slice(&[builder.bits(Type::I32, bits)])
        });
    }

    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (rewriter.old, &rewriter.old[inst]);
        let mut scalars =
            data.args.iter().chain(&data.results).filter_map(|&it| old.ty(it).scalar());
        let args = rewriter.get_all(&data.args);
        let results = match (data.op, scalars.find(|&scalar| is_narrow(scalar))) {
            (Op::Switch(_), _) if old.scalar(data.args[0]) == Scalar::I64 => {
                self.number_cases(rewriter, inst, &args)
            }
            (Op::Read(_) | Op::Write(_) | Op::Update(_), Some(scalar)) => {
                access(rewriter, data, &args, scalar.as_int())
            }
            (op, Some(_)) if op.is_lanewise() && op != Op::Select => {
                let (from, to) = (old.scalar(data.args[0]), old.scalar(data.results[0]));
                Values::from_slice(&[compute(rewriter, op, &args, from, to)])
            }
            _ => return rewriter.copy(self, inst),
        };
        rewriter.set_all(&data.results, &results);
    }
}

impl Narrow {
    /// A `switch` on the number of the case that matches.
    fn number_cases(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst, args: &[Value]) -> Values {
        let data = &rewriter.old[inst];
        let mut numbers: Values = (0..args.len() as u32).map(|at| rewriter.i32(at)).collect();
        for at in 1..args.len() {
            let matches = rewriter.op(Op::Eq, &[args[0], args[at]]);
            numbers[0] = rewriter.op(Op::Select, &[matches, numbers[at], numbers[0]]);
        }
        let op = Op::Switch(rewriter.relabel(data.op.label().expect("a switch has a label")));
        let arms: Vec<_> =
            data.regions.iter().map(|&arm| rewriter.copy_region(self, arm)).collect();
        let types = rewriter.old.types(&data.results);
        let types: Types = types.iter().flat_map(|ty| self.types(ty)).collect();
        rewriter.locate(inst);
        rewriter.enclose(op, &numbers, &arms, &types)
    }
}

fn access(builder: &mut Builder, data: &InstData, args: &[Value], scalar: Scalar) -> Values {
    let (place, values) = args.split_at(3);
    if let Op::Update(op) = data.op
        && let Some(combine) = op.combiner()
    {
        let change = |builder: &mut Builder, old| {
            compute(builder, combine, &[old, values[0]], scalar, scalar)
        };
        return Values::from_slice(&[update_by_retrying(builder, place, scalar, change)]);
    }
    let mut args = Values::from_slice(place);
    args.extend(values.iter().map(|&value| builder.resize(value, scalar)));
    let results = builder.emit(data.op, &args, &vec![scalar.into(); data.results.len()]);
    results.into_iter().map(|value| builder.resize(value, Scalar::I32)).collect()
}

/// What `op` makes of operands that had type `from`, for a result that had type `to`.
fn compute(builder: &mut Builder, op: Op, args: &[Value], from: Scalar, to: Scalar) -> Value {
    use Op::*;
    let spare = u64::from(32u32.saturating_sub(from.bits()));
    let mut args = Values::from_slice(args);
    if matches!(op, Shl | LShr | AShr) {
        args[1] = builder.op_with(And, args[1], u64::from(from.bits() - 1));
    }
    if is_narrow(from) && matches!(op, SDiv | SRem | SMin | SMax | AShr | SLt | SLe | SExt | SToF) {
        for arg in &mut args {
            let raised = builder.op_with(Shl, *arg, spare);
            *arg = builder.op_with(AShr, raised, spare);
        }
    }
    if op == TrailingZeros {
        args[0] = builder.op_with(Or, args[0], !from.ones());
    }
    let result = match op {
        ZExt | SExt | Narrow if widened(from) == widened(to) => args[0],
        _ => builder.typed(op, &args, widened(to).into()),
    };
    let most = to.ones() >> 1;
    let result = match op {
        LeadingZeros => return builder.op_with(Sub, result, spare),
        ReverseBits => return builder.op_with(LShr, result, spare),
        FToU => return builder.op_with(UMin, result, to.ones()),
        And | Or | Xor | LShr | UMin | UMax | PopCount | TrailingZeros | ZExt | Bitcast => {
            return result;
        }
        FToS => {
            let capped = builder.op_with(SMin, result, most);
            builder.op_with(SMax, capped, !most)
        }
        _ => result,
    };
    if is_narrow(to) { builder.op_with(And, result, to.ones()) } else { result }
}

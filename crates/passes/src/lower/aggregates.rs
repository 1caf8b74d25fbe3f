//! Lowers structs, matrices and arrays to their leaves.
//!
//! Needs: no large values, and no loads or stores.
//! Leaves: no value that is an aggregate.

use raddle_ir::{Inst, Module, Op, Rewriter, Type, Types};

use super::types::{Handled, Lowering, lower_types};
use crate::Target;

pub(crate) fn aggregates(module: &mut Module, _: &Target) {
    for id in module.callees_first() {
        module.functions[id] = lower_types(&module.functions[id], &mut Aggregates);
    }
}

struct Aggregates;

impl Lowering for Aggregates {
    fn types(&self, ty: &Type) -> Types {
        match ty.member_count() {
            None => Types::from_iter([ty.clone()]),
            Some(_) => ty.leaf_layout().into_iter().map(|(leaf, _)| leaf).collect(),
        }
    }

    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) -> Handled {
        let (old, data) = (r.old, &r.old[inst]);
        let first = match data.op {
            Op::Construct => 0,
            Op::Extract(index) => old.ty(data.args[0]).leaves_before(index) as usize,
            _ => return Handled::No,
        };
        let (leaves, result) = (r.get_all(&data.args), data.results[0]);
        r.set_parts(result, &leaves[first..][..old.ty(result).leaves() as usize]);
        Handled::Yes
    }
}

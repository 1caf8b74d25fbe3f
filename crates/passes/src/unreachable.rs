//! Removes what no thread can reach.
//!
//! Needs: no witness tables.
//! Leaves: no `if` or `switch` on a constant, and only the functions that the kernel calls, each
//! after its callees.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use raddle_ir::{FuncId, Function, Inst, Module, Op, Rewrite, Rewriter, rewrite};

use crate::Target;
use crate::analysis::taken;

pub(crate) fn remove_unreachable(module: &mut Module, _: &Target) {
    for id in module.callees_first() {
        let function = &module.functions[id];
        if function.walk(function.body()).any(|inst| decision(function, inst).is_some()) {
            module.functions[id] = rewrite(function, &mut Decided);
        }
    }
    let (mut functions, mut ids) = (PrimaryMap::new(), Renumbered(SecondaryMap::new()));
    for id in module.callees_first() {
        let function = &module.functions[id];
        let calls = function.ops().any(|op| matches!(op, Op::Call(_)));
        let function = if calls { rewrite(function, &mut ids) } else { function.clone() };
        ids.0[id] = Some(functions.push(function));
    }
    module.kernel.function = ids.new_id(module.kernel.function);
    module.functions = functions;
}

fn decision(function: &Function, inst: Inst) -> Option<u64> {
    let data = &function[inst];
    matches!(data.op, Op::If(_) | Op::Switch(_)).then(|| function.as_bits(data.args[0]))?
}

/// Makes a block of each `if` or `switch` on a constant.
pub(crate) struct Decided;

impl Rewrite for Decided {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        let Some((bits, label)) = decision(old, inst).zip(data.op.label()) else {
            return r.copy(self, inst);
        };
        let block = Op::Block(r.relabel(label));
        let region = r.copy_region(self, taken(old, data, bits));
        let results = r.enclose(block, &[], &[region], &old.types(&data.results));
        r.set_all(&data.results, &results);
    }
}

struct Renumbered(SecondaryMap<FuncId, Option<FuncId>>);

impl Renumbered {
    fn new_id(&self, old: FuncId) -> FuncId {
        self.0[old].expect("callees come first")
    }
}

impl Rewrite for Renumbered {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        match r.old[inst].op {
            Op::Call(callee) => r.copy_as(Op::Call(self.new_id(callee)), inst),
            _ => r.copy(self, inst),
        }
    }
}

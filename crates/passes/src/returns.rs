//! Gives each function a single exit.
//!
//! Leaves: no `return` but at the end of a function's body. On `check` the kernel keeps its own,
//! which tell a thread that has finished from one that has only missed a barrier.

use raddle_ir::{Inst, Label, Module, Op, Region, Rewrite, Rewriter, rewrite};

use crate::Target;

pub(crate) fn lower_returns(module: &mut Module, target: &Target) {
    for id in module.callees_first() {
        let function = &module.functions[id];
        let returns = function.ops().filter(|&op| op == Op::Return).count();
        let has_one_exit = returns == 1 && function.exit(function.body()).op == Op::Return;
        if !(has_one_exit || target.checks() && id == module.kernel.function) {
            module.functions[id] = rewrite(function, &mut Returns { end: None });
        }
    }
}

struct Returns {
    /// The block around the whole body.
    end: Option<Label>,
}

impl Rewrite for Returns {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        match (r.old[inst].op, self.end) {
            (Op::Return, Some(end)) => {
                let results = r.get_all(&r.old[inst].args);
                r.effect(Op::Break(end), &results);
            }
            _ => r.copy(self, inst),
        }
    }

    fn region(&mut self, r: &mut Rewriter<'_>, region: Region) {
        if self.end.is_some() {
            return r.walk(self, region);
        }
        let (old, end) = (r.old, r.label());
        self.end = Some(end);
        r.open(&[]);
        r.walk(self, region);
        let body = r.close();
        let results = r.enclose(Op::Block(end), &[], &[body], &old.results);
        r.effect(Op::Return, &results);
    }
}

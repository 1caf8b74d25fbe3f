//! A gang's calls.

use raddle_ir::{FuncId, InstData, Op, Rewriter, Value, Values};

use super::Vectoriser;
use crate::cpu::shapes::Shape;

impl Vectoriser<'_, '_> {
    /// A rare callee is made for one part and called for each, which keeps it small.
    pub(super) fn call(&mut self, rewriter: &mut Rewriter<'_>, data: &InstData, callee: FuncId) {
        self.skip_if_idle(rewriter);
        let is_rare = self.program.analysis.module.is_rare_call(data.op);
        let gang = if is_rare { self.gang.part() } else { self.gang };
        let instance = self.shapes.instance(callee, &data.args);
        let passed = |(&arg, &is_uniform): (&Value, &bool)| {
            self.carried(rewriter, arg, if is_uniform { Shape::Uniform } else { Shape::Varying })
        };
        let mut args: Vec<Values> = data.args.iter().zip(&instance.1).map(passed).collect();
        args.push(self.mask.clone());
        let callee = self.program.instance(instance, gang);
        let types = self.program.functions[callee].results.clone();
        if gang == self.gang {
            let args: Values = args.into_iter().flatten().collect();
            let results = rewriter.emit(Op::Call(callee), &args, &types);
            self.receive(rewriter, &data.results, &results);
            return;
        }
        let call = |part: usize| {
            let args: Values = args.iter().map(|arg| arg[part % arg.len()]).collect();
            rewriter.emit(Op::Call(callee), &args, &types)
        };
        let by_part: Vec<Values> = (0..self.gang.parts()).map(call).collect();
        for (position, &result) in data.results.iter().enumerate() {
            let count = if self.shapes.of(result) == Shape::Uniform { 1 } else { by_part.len() };
            let parts: Values = by_part[..count].iter().map(|part| part[position]).collect();
            rewriter.set_parts(result, &parts);
        }
    }
}

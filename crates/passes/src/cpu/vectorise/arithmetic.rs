//! A gang's arithmetic, and the order in which its parts do it.

use raddle_ir::{Effect, Function, Inst, InstData, Op, Rewriter, Values};

use super::Vectoriser;
use crate::cpu::shapes::Shape;

impl Vectoriser<'_, '_> {
    /// Whether an instruction only computes a vector for each part, so that it can be put off.
    pub(super) fn can_wait(&self, old: &Function, inst: Inst) -> bool {
        old[inst].op.is_lanewise()
            && old[inst].op.effect() == Effect::Pure
            && self.shapes.of(old[inst].results[0]) == Shape::Varying
    }

    /// Whether an instruction can go ahead of those that have been put off.
    pub(super) fn is_independent(&self, data: &InstData) -> bool {
        data.op.effect() == Effect::Pure
            && data.args.iter().all(|&arg| self.shapes.of(arg) != Shape::Varying)
    }

    pub(super) fn compute(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let data = &rewriter.old[inst];
        let (result, shape) = (data.results[0], self.shapes.of(data.results[0]));
        if shape != Shape::Varying {
            self.segments[result] = self.affine(rewriter, data);
        }
        if !matches!(shape, Shape::Affine(_)) {
            self.compute_all(rewriter, &[inst]);
        }
    }

    /// Each part runs a little behind the one before. In step, all would want the same unit of the
    /// processor at once, such as the divider, and leave the others idle.
    pub(super) fn compute_all(&mut self, rewriter: &mut Rewriter<'_>, insts: &[Inst]) {
        let parts = self.gang.parts();
        let mut order: Vec<_> =
            (0..insts.len()).flat_map(|at| (0..parts).map(move |part| (at, part))).collect();
        order.sort_by_key(|&(at, part)| at * parts + part * insts.len());
        let mut done = vec![Values::new(); insts.len()];
        for (at, part) in order {
            let data = &rewriter.old[insts[at]];
            rewriter.locate(insts[at]);
            let operand = |(position, &arg)| match (data.op, position, self.shapes.of(arg)) {
                (Op::Select, 0, Shape::Uniform) => rewriter.get(arg),
                _ => self.vector(rewriter, arg, part),
            };
            let args: Values = data.args.iter().enumerate().map(operand).collect();
            done[at].push(match rewriter.old.ty(data.results[0]).scalar() {
                Some(scalar) if !matches!(data.op, Op::MemoryId | Op::Usually) => {
                    rewriter.typed(data.op, &args, self.lanes_of(scalar))
                }
                // A varying memory is the lanes of its id, and lanes carry no hint.
                _ => args[0],
            });
            rewriter.set_parts(data.results[0], &done[at]);
        }
    }
}

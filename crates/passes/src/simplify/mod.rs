//! Simplifies a function in one walk: constants, algebra, value numbering, ranges, control flow and
//! redundant reads. It leaves what it makes dead for DCE.
//!
//! Leaves: constants on the right and outermost in sums, so that neighbouring indices are
//! `base + constant`. Floats are rewritten exactly, unless the target has `fast_math`.
//!
//! A guard may be folded because of the conditions around it, so that a `read` is then safe only
//! where it stands.

mod comparisons;
mod control;
mod conversions;
mod floats;
mod induction;
mod integers;
mod knowledge;
mod logic;
mod loose;
mod memory;
mod range;
mod speculate;
mod terms;
mod views;

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{
    Access, Builder, Effect, Function, Inst, Label, Op, Region, Rewrite, Rewriter, Types, Value,
    Values, rewrite,
};

use crate::analysis::Writes;
use crate::context::Context;
pub(crate) use comparisons::opposite;
use control::Join;
use knowledge::Knowledge;
pub(crate) use loose::has_loose_control;
use terms::Terms;

pub(crate) fn simplify(function: &Function, context: &mut Context<'_>) -> Option<Function> {
    let (known, joins, around) = Default::default();
    let mut left = EntitySet::new();
    left.extend(function.ops().filter(|op| matches!(op, Op::Break(_))).filter_map(Op::label));
    let mut simplifier = Simplifier { context, left, writes: None, known, joins, around };
    Some(rewrite(function, &mut simplifier))
}

struct Simplifier<'a> {
    context: &'a Context<'a>,
    /// The old labels that a `break` leaves.
    left: EntitySet<Label>,
    /// Of the old function, once a read has needed it.
    writes: Option<Writes<'a>>,
    known: Knowledge,
    /// By new label.
    joins: SecondaryMap<Label, Join>,
    /// The new labels that are open, with the types of their results.
    around: Vec<(Label, Types)>,
}

impl Rewrite for Simplifier<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        match data.op {
            Op::Block(_) | Op::If(_) | Op::Switch(_) | Op::Loop(_) => self.control(r, inst, None),
            Op::Break(label) => {
                let (label, values) = (r.get_label(label), r.get_all(&data.args));
                self.leave(r, label, &values);
            }
            Op::For(label) => self.side_by_side(r, inst, label),
            op if op.is_array_loop() => {
                let around = std::mem::take(&mut self.around);
                r.copy(self, inst);
                self.around = around;
            }
            Op::Load(Access::Plain) | Op::Read(Access::Plain) => self.read(r, inst),
            Op::Store(Access::Plain) | Op::Write(Access::Plain) => self.write(r, inst),
            Op::Assert(_) if self.is_known(r, data.args[0], 1) => {}
            op if op.effect() == Effect::Pure => {
                let args = self.operands(r, &data.args);
                let value = self.terms(r).make(op, &args, old.ty(data.results[0]).clone());
                r.set(data.results[0], value);
            }
            op if self.context.summaries.of_call(op).is_some_and(|callee| callee.is_pure()) => {
                self.pure_call(r, inst);
            }
            op if op.label().is_some() => r.copy(self, inst),
            op => {
                let args = self.operands(r, &data.args);
                let results = r.emit(op, &args, &old.types(&data.results));
                r.set_all(&data.results, &results);
            }
        }
    }

    fn region(&mut self, r: &mut Rewriter<'_>, region: Region) {
        let scope = self.known.scope();
        self.walk(r, r.old.insts(region));
        self.known.forget(scope);
    }
}

impl Simplifier<'_> {
    fn terms<'s>(&'s mut self, b: &'s mut Builder) -> Terms<'s> {
        Terms { b, known: &mut self.known, context: self.context }
    }

    /// What stands for some old operands, as constants where they are known here.
    fn operands(&mut self, r: &mut Rewriter<'_>, old: &[Value]) -> Values {
        let mut values = r.get_all(old);
        values.iter_mut().for_each(|value| *value = self.terms(r).settled(*value));
        values
    }

    fn is_known(&mut self, r: &mut Rewriter<'_>, old: Value, bits: u64) -> bool {
        let value = self.operands(r, &[old])[0];
        r.as_bits(value) == Some(bits)
    }

    fn pure_call(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        let (args, types) = (self.operands(r, &data.args), old.types(&data.results));
        let Some(ty) = types.first() else { return };
        let key = (data.op, args, ty.clone());
        let results =
            self.known.recall(&key).map(|seen| seen.values.clone()).unwrap_or_else(|| {
                let results = r.emit(data.op, &key.1, &types);
                self.known.remember(key, &results, None);
                results
            });
        r.set_all(&data.results, &results);
    }
}

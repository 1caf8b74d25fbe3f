//! Replaces a small tree of branches by running all of it, and selecting among the results.

use raddle_ir::{Access, Effect, Function, Inst, InstData, Label, Op, Rewriter, Value, Values};

use super::Simplifier;
use crate::analysis::takes_time;
use crate::context::Context;

/// What is worth running to save a branch, selects included, and what operations count as.
const BUDGET: u64 = 32;
/// What more is worth it for each branch whose arms would both run anyway, under masks.
const DIVERGENT_BUDGET: u64 = 14;
const OPERATION: u64 = 2;
const SLOW_OPERATION: u64 = 24;

/// Where some instructions lead. `None` is to whatever follows them.
type Way = Option<Label>;

pub(super) fn is_speculable(old: &Function, inst: Inst, context: &Context<'_>) -> bool {
    let mut budget = BUDGET;
    way(old, context, &[inst], &mut budget).is_some()
}

/// `None` if the instructions cost too much, have an effect, or lead two ways.
fn way(old: &Function, context: &Context<'_>, insts: &[Inst], budget: &mut u64) -> Option<Way> {
    for (at, &inst) in insts.iter().enumerate() {
        let data = &old[inst];
        if matches!(data.op, Op::If(_)) && context.divergent.contains(data.args[0]) {
            *budget += DIVERGENT_BUDGET;
        }
        *budget = budget.checked_sub(cost(old, context, data)?)?;
        let mut inner = |region: usize| way(old, context, old.insts(data.regions[region]), budget);
        let (own, first, second) = match data.op {
            Op::Break(label) => return Some(Some(label)),
            Op::Block(own) => inner(0).map(|way| (Some(own), way, way))?,
            Op::If(own) => (Some(own), inner(0)?, inner(1)?),
            _ => continue,
        };
        if first == second && first != own {
            return Some(first);
        } else if first != second {
            let other =
                if first == own { second } else { Some(first).filter(|_| second == own)? };
            return way(old, context, &insts[at + 1..], budget).filter(|&rest| rest == other);
        }
    }
    Some(None)
}

fn cost(old: &Function, context: &Context<'_>, data: &InstData) -> Option<u64> {
    let leaves = |values: &[Value]| values.iter().map(|&value| old.ty(value).leaves()).sum();
    // Whoever made lanes has already chosen which branches are worth keeping.
    if data.args.iter().chain(&data.results).any(|&value| old.ty(value).lanes().is_some()) {
        return None;
    }
    Some(match data.op {
        // Two exits make one select.
        Op::Break(_) => leaves(&data.args),
        Op::If(_) if matches!(old.expression(data.args[0]), Some((Op::Usually, _))) => return None,
        Op::If(_) | Op::Block(_) => 1,
        Op::SDiv | Op::UDiv | Op::SRem | Op::URem | Op::FDiv | Op::Sqrt => SLOW_OPERATION,
        Op::Read(Access::Plain) if is_always_safe(old, context, data) => OPERATION,
        op if op.effect() == Effect::Pure => OPERATION * u64::from(takes_time(op)),
        _ => return None,
    })
}

fn is_always_safe(old: &Function, context: &Context<'_>, read: &InstData) -> bool {
    let global = old.as_global(read.args[0]).filter(|&global| context.is_fixed(global));
    let size = global.and_then(|global| context.globals[global].size());
    let scalars = size.map(|size| size / old.ty(read.results[0]).size());
    let end = old.as_bits(read.args[1]).and_then(|at| at.checked_add(read.results.len() as u64));
    end.zip(scalars).is_some_and(|(end, scalars)| end <= scalars)
}

impl Simplifier<'_> {
    /// Says whether it has replaced the instruction.
    pub(super) fn speculate(&mut self, r: &mut Rewriter<'_>, inst: Inst) -> bool {
        if !is_speculable(r.old, inst, self.context) {
            return false;
        }
        if let (Some(label), values) = self.flatten(r, &[inst]) {
            self.leave(r, r.get_label(label), &values);
        }
        true
    }

    /// Builds instructions for which [`way`] has an answer, and gives that with its values.
    fn flatten(&mut self, r: &mut Rewriter<'_>, insts: &[Inst]) -> (Way, Values) {
        let old = r.old;
        for (at, &inst) in insts.iter().enumerate() {
            let data = &old[inst];
            let (way, values) = match data.op {
                Op::Break(label) => return (Some(label), r.get_all(&data.args)),
                Op::Block(_) => self.flatten(r, old.insts(data.regions[0])),
                Op::If(own) => {
                    let mut arms = [0, 1].map(|arm| self.flatten(r, old.insts(data.regions[arm])));
                    if arms[0].0 != arms[1].0 {
                        let staying = &mut arms[usize::from(arms[1].0 == Some(own))];
                        r.set_all(&data.results, &staying.1);
                        *staying = self.flatten(r, &insts[at + 1..]);
                    }
                    r.locate(inst);
                    let test = self.operands(r, &data.args)[0];
                    let pairs = arms[0].1.iter().zip(&arms[1].1);
                    let chosen = pairs.map(|(&a, &b)| self.terms(r).op(Op::Select, &[test, a, b]));
                    (arms[0].0, chosen.collect())
                }
                _ => {
                    r.visit(self, inst);
                    continue;
                }
            };
            if way != data.op.label() {
                return (way, values);
            }
            r.set_all(&data.results, &values);
        }
        (None, Values::new())
    }
}

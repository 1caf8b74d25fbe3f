//! Simplifies instructions with regions, and the exits that leave them.

use raddle_ir::{
    Function, Inst, InstData, Label, Op, Region, Rewriter, Scalar, Type, Types, Value, Values,
};
use smallvec::SmallVec;

use super::range::Range;
use super::terms::Term;
use super::{Simplifier, induction};
use crate::analysis::taken;

/// The most tests that replace one `switch`.
const MAX_CHAIN: usize = 8;

/// What the `break`s to a new label have had in common so far.
#[derive(Clone, Default)]
pub(super) struct Join {
    count: u32,
    values: Vec<(Option<Value>, Option<Range>)>,
    /// An inner label that takes the `break`s instead, since nothing runs between the two ends.
    through: Option<Label>,
}

/// An instruction with regions that is being built.
struct Shell<'a> {
    inst: Inst,
    data: &'a InstData,
    label: Label,
    types: Types,
    /// The values before this one are defined outside it.
    first_inside: Value,
}

/// For a `select` with a constant arm: its test, the truth that picks the constant, the constant
/// and the other arm.
fn first_choice(function: &Function, value: Value) -> Option<(Value, u64, u64, Value)> {
    let (Op::Select, &[test, a, b]) = function.expression(value)? else { return None };
    let picked = |passes, arm, rest| Some((test, passes, function.as_bits(arm)?, rest));
    picked(1, a, b).or_else(|| picked(0, b, a))
}

/// Whether a selector is a short chain of `select`s among constants, no two with the same region.
fn picks_each_once(r: &Rewriter<'_>, switch: &InstData, mut selector: Value) -> bool {
    let mut picked = SmallVec::<[Region; MAX_CHAIN]>::new();
    while picked.len() < MAX_CHAIN {
        let choice = first_choice(r, selector);
        let Some(case) = choice.map(|choice| choice.2).or(r.as_bits(selector)) else { break };
        let region = taken(r.old, switch, case);
        match choice {
            _ if picked.contains(&region) => break,
            None => return true,
            Some((.., rest)) => selector = rest,
        }
        picked.push(region);
    }
    false
}

impl Simplifier<'_> {
    /// Simplifies a region's instructions into the open region.
    pub(super) fn walk(&mut self, r: &mut Rewriter<'_>, insts: &[Inst]) {
        let old = r.old;
        for (at, &inst) in insts.iter().enumerate() {
            let joins =
                matches!(old[inst].op, Op::Block(_) | Op::If(_) | Op::Switch(_) | Op::Loop(_));
            if let &[exit] = &insts[at + 1..]
                && joins
                && !r.has_ended()
            {
                let outer = self.ends_with(r, &old[inst], &old[exit]);
                r.locate(inst);
                self.control(r, inst, outer);
            } else {
                r.visit(self, inst);
            }
        }
    }

    /// The label around an instruction that is left as soon as that one is, and its types.
    fn ends_with(
        &self,
        r: &Rewriter<'_>,
        last: &InstData,
        exit: &InstData,
    ) -> Option<(Label, Types)> {
        match exit.op {
            Op::Unreachable if !self.left.contains(last.op.label()?) => self.around.last().cloned(),
            Op::Break(label) if exit.args == last.results => {
                Some((r.get_label(label), r.old.types(&last.results)))
            }
            _ => None,
        }
    }

    pub(super) fn leave(&mut self, r: &mut Rewriter<'_>, label: Label, values: &[Value]) {
        if r.has_ended() {
            return;
        }
        let label = self.destination(label);
        let join = &mut self.joins[label];
        let arriving = values.iter().map(|&value| (Some(value), self.known.range(r, value)));
        if join.count == 0 {
            join.values = arriving.collect();
        } else {
            for ((same, range), (value, other)) in join.values.iter_mut().zip(arriving) {
                *same = same.filter(|_| *same == value);
                *range = range.zip(other).map(|(a, b)| a.union(b));
            }
        }
        join.count += 1;
        r.effect(Op::Break(label), values);
    }

    fn destination(&self, mut label: Label) -> Label {
        while let Some(inner) = self.joins[label].through {
            label = inner;
        }
        label
    }

    /// `outer` is a label to which the instruction gives its results straight away.
    pub(super) fn control(
        &mut self,
        r: &mut Rewriter<'_>,
        inst: Inst,
        outer: Option<(Label, Types)>,
    ) {
        let (old, data) = (r.old, &r.old[inst]);
        let args = self.operands(r, &data.args);
        let decision = match data.op {
            Op::Switch(_) if args.len() == 1 => Some(0),
            Op::If(_) | Op::Switch(_) => r.as_bits(args[0]),
            _ => None,
        };
        if decision.is_none() && self.speculate(r, inst) {
            return;
        }
        let old_label = data.op.label().expect("it has regions");
        let outer = outer.map(|(outer, types)| (self.destination(outer), types));
        let types =
            outer.as_ref().map_or_else(|| old.types(&data.results), |outer| outer.1.clone());
        let label = r.relabel(old_label);
        let shell = Shell { inst, data, label, types, first_inside: r.next_value() };
        outer.iter().for_each(|(outer, _)| self.joins[*outer].through = Some(label));
        self.around.push((label, shell.types.clone()));
        let results = match (data.op, decision) {
            (_, Some(bits)) => self.block(r, &shell, taken(old, data, bits)),
            (Op::If(_), _) => self.branch(r, &shell, args[0]),
            (Op::Switch(_), _) if args.len() == 2 => {
                let is_case = self.terms(r).op(Op::Eq, &args);
                self.branch(r, &shell, is_case)
            }
            (Op::Switch(_), _) if picks_each_once(r, data, args[0]) => {
                let region = self.threaded(r, data, args[0]);
                self.enclose(r, &shell, Op::Block(label), &[], &[region])
            }
            (Op::Switch(_), _) => self.switch(r, &shell, &args),
            (Op::Loop(_), _) if old.exit(data.regions[0]).op == Op::Continue(old_label) => {
                self.repeat(r, &shell, &args)
            }
            _ => {
                r.set_all(old.params(data.regions[0]), &args);
                self.block(r, &shell, data.regions[0])
            }
        };
        self.around.pop();
        match outer {
            Some((outer, _)) => {
                self.joins[outer].through = None;
                self.leave(r, outer, &results);
            }
            None if r.has_ended() => {}
            None => r.set_all(&data.results, &results),
        }
    }

    /// Builds the instruction, and gives what is known to stand for its results.
    fn enclose(
        &mut self,
        r: &mut Rewriter<'_>,
        shell: &Shell<'_>,
        op: Op,
        args: &[Value],
        regions: &[Region],
    ) -> Values {
        r.locate(shell.inst);
        let mut results = r.enclose(op, args, regions, &shell.types);
        for (result, &(same, range)) in results.iter_mut().zip(&self.joins[shell.label].values) {
            self.known.define(*result, range);
            let is_outside = |&v: &Value| v < shell.first_inside || r.as_const(v).is_some();
            *result = same.filter(is_outside).unwrap_or(*result);
        }
        results
    }

    /// Whether all that leaves an instruction is the exit of this one of its regions.
    fn is_only_way_out(&self, r: &Rewriter<'_>, label: Label, region: Region) -> bool {
        self.joins[label].count == 1 && r.exit(region).op == Op::Break(label)
    }

    fn block(&mut self, r: &mut Rewriter<'_>, shell: &Shell<'_>, region: Region) -> Values {
        let (old, scope) = (r.old, self.known.scope());
        let insts = old.insts(region);
        let hints = usize::from(matches!(old[insts[0]].op, Op::Unroll(_)));
        r.open(&[]);
        self.walk(r, &insts[hints..]);
        let region = r.close();
        if self.is_only_way_out(r, shell.label, region) {
            return r.dissolve(region).args;
        } else if self.joins[shell.label].count == 0 {
            let exit = r.dissolve(region);
            r.effect(exit.op, &exit.args);
            return Values::new();
        }
        self.known.forget(scope);
        self.enclose(r, shell, Op::Block(shell.label), &[], &[region])
    }

    /// A region that runs only when a value has some bits.
    fn arm(&mut self, r: &mut Rewriter<'_>, region: Region, given: Option<(Value, u64)>) -> Region {
        let scope = self.known.scope();
        r.open(&[]);
        given.into_iter().for_each(|(value, bits)| self.terms(r).assume(value, bits));
        self.walk(r, r.old.insts(region));
        self.known.forget(scope);
        r.close()
    }

    fn branch(&mut self, r: &mut Rewriter<'_>, shell: &Shell<'_>, mut test: Value) -> Values {
        let mut arms = [shell.data.regions[0], shell.data.regions[1]];
        if let Term::With(Op::Xor, inverse, 1) = self.terms(r).term(test) {
            test = inverse;
            arms.reverse();
        }
        let mut arms =
            [self.arm(r, arms[0], Some((test, 1))), self.arm(r, arms[1], Some((test, 0)))];
        let (label, op) = (shell.label, Op::If(shell.label));
        let Some(survivor) = arms.iter().position(|&arm| self.is_only_way_out(r, label, arm))
        else {
            return self.enclose(r, shell, op, &[test], &arms);
        };
        // The other arm goes elsewhere, so this one can follow the `if`.
        r.locate(shell.inst);
        let empty = r.region(|b| b.effect(Op::Break(label), &[]));
        let rest = std::mem::replace(&mut arms[survivor], empty);
        r.enclose(op, &[test], &arms, &[]);
        self.terms(r).assume(test, u64::from(survivor == 0));
        r.dissolve(rest).args
    }

    fn switch(&mut self, r: &mut Rewriter<'_>, shell: &Shell<'_>, args: &[Value]) -> Values {
        let mut arms = SmallVec::<[Region; 4]>::new();
        for (at, &region) in shell.data.regions.iter().enumerate() {
            let case = args.get(at + 1).and_then(|&case| r.as_bits(case));
            arms.push(self.arm(r, region, case.map(|bits| (args[0], bits))));
        }
        self.enclose(r, shell, Op::Switch(shell.label), args, &arms)
    }

    /// A `switch` on a chain of `select`s among constants, as branches on their tests.
    fn threaded(&mut self, r: &mut Rewriter<'_>, switch: &InstData, mut selector: Value) -> Region {
        let (old, scope) = (r.old, self.known.scope());
        r.open(&[]);
        while let Some((test, passes, case, rest)) = first_choice(r, selector) {
            let label = r.label();
            let mut arms = [
                r.region(|b| b.effect(Op::Break(label), &[])),
                self.arm(r, taken(old, switch, case), Some((test, passes))),
            ];
            arms.rotate_left(passes as usize);
            r.enclose(Op::If(label), &[test], &arms, &[]);
            self.terms(r).assume(test, 1 - passes);
            selector = rest;
        }
        let last = r.as_bits(selector).expect("the chain ends with a constant");
        self.walk(r, old.insts(taken(old, switch, last)));
        self.known.forget(scope);
        r.close()
    }

    fn repeat(&mut self, r: &mut Rewriter<'_>, shell: &Shell<'_>, first: &[Value]) -> Values {
        let (old, region) = (r.old, shell.data.regions[0]);
        let (old_params, next) = (old.params(region), &old.exit(region).args);
        let params = r.open(&old.types(old_params));
        for (at, &old_param) in old_params.iter().enumerate() {
            // A value from inside the loop has not been set yet.
            let outside = |value: Value| match old.as_const(value) {
                Some(_) => self.known.range(old, value),
                None => self.known.range(r, r.peek(value)?),
            };
            let start = self.known.range(r, first[at]);
            let range = start.and_then(|start| induction::range(old, region, at, start, &outside));
            self.known.define(params[at], range);
            let is_invariant = next[at] == old_param || next[at] == shell.data.args[at];
            r.set(old_param, if is_invariant { first[at] } else { params[at] });
        }
        let scope = self.known.scope();
        self.walk(r, old.insts(region));
        self.known.forget(scope);
        let region = r.close();
        self.enclose(r, shell, Op::Loop(shell.label), first, &[region])
    }

    pub(super) fn side_by_side(&mut self, r: &mut Rewriter<'_>, inst: Inst, label: Label) {
        let (old, data) = (r.old, &r.old[inst]);
        let (count, label) = (self.operands(r, &data.args)[0], r.relabel(label));
        let (scope, most) = (self.known.scope(), self.terms(r).range(count).unsigned().1);
        let index = r.open(&[Type::I32])[0];
        self.known.define(index, Some(Range::between(Scalar::I32, 0, most - 1)));
        r.set(old.params(data.regions[0])[0], index);
        self.around.push((label, Types::new()));
        self.walk(r, old.insts(data.regions[0]));
        self.around.pop();
        self.known.forget(scope);
        let region = r.close();
        r.locate(inst);
        r.enclose(Op::For(label), &[count], &[region], &[]);
    }
}

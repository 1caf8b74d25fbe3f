//! Makes a `break` stop at certain instructions on its way out.
//!
//! Such an instruction gains, for each label that is left through it, a flag and that label's values
//! as results. An `if` on the flag follows it, and takes the exit one step further.

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{
    Builder, Function, Inst, Label, Module, Op, Region, Rewrite, Rewriter, Type, Types, Value,
    Values, rewrite,
};

use super::zeros;
use crate::Target;

/// How many `else if`s may stay nested.
const LONGEST_CHAIN: usize = 8;

/// Leaves only the exits that WGSL has: a `break` ends an arm of its own `if`, or else leaves the
/// innermost `loop`, `switch` or `block`.
pub(crate) fn shorten_exits(module: &mut Module, _: &Target) {
    for id in module.callees_first() {
        let old = &module.functions[id];
        let function = &rewrite(old, &mut WrapIfs(left_from_afar(old)));
        module.functions[id] = stop_exits(function, |inst| !matches!(function[inst].op, Op::If(_)));
    }
}

/// The labels with a `break` that is not at the end of one of their own regions.
fn left_from_afar(function: &Function) -> EntitySet<Label> {
    let mut labels = EntitySet::new();
    for owner in function.walk(function.body()).map(|inst| &function[inst]) {
        for &region in &owner.regions {
            if let Op::Break(label) = function.exit(region).op
                && owner.op.label() != Some(label)
            {
                labels.insert(label);
            }
        }
    }
    labels
}

/// An `if`, and each that ends the second arm of the one before, as `else if` does.
fn chain(function: &Function, first: Inst) -> impl Iterator<Item = Inst> {
    std::iter::successors(Some(first), |&link| {
        let &[.., last, exit] = function.insts(function[link].regions[1]) else { return None };
        let gives_its_results = function[exit].op.label() == function[link].op.label()
            && function[exit].args == function[last].results;
        (matches!(function[last].op, Op::If(_)) && gives_its_results).then_some(last)
    })
}

/// Puts each `if` that has one of these labels, or starts a long chain, in a block that takes over
/// its exits. The links of the chain then stand one after another, since WGSL limits nesting.
struct WrapIfs(EntitySet<Label>);

impl Rewrite for WrapIfs {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (rewriter.old, &rewriter.old[inst]);
        let is_long = || chain(old, inst).nth(LONGEST_CHAIN).is_some();
        if !matches!(data.op, Op::If(label) if self.0.contains(label) || is_long()) {
            return rewriter.copy(self, inst);
        }
        let (block, mut links) = (rewriter.label(), chain(old, inst).peekable());
        rewriter.open(&[]);
        while let Some(link) = links.next() {
            let (data, skip) = (&old[link], rewriter.label());
            rewriter.set_label(data.op.label().expect("an `if` has a label"), block);
            let (test, then) =
                (rewriter.get(data.args[0]), rewriter.copy_region(self, data.regions[0]));
            rewriter.locate(link);
            let otherwise = rewriter.region(|builder| builder.effect(Op::Break(skip), &[]));
            rewriter.enclose(Op::If(skip), &[test], &[then, otherwise], &[]);
            for &inner in
                old.insts(data.regions[1]).iter().take_while(|&it| Some(it) != links.peek())
            {
                rewriter.locate(inner);
                self.inst(rewriter, inner);
            }
        }
        let (body, types) = (rewriter.close(), old.types(&data.results));
        let results = rewriter.enclose(Op::Block(block), &[], &[body], &types);
        rewriter.set_all(&data.results, &results);
    }
}

/// The same function, in which no `break` passes through an instruction that `stops` it.
pub(super) fn stop_exits(function: &Function, stops: impl Fn(Inst) -> bool) -> Function {
    let mut pass = Relay::default();
    pass.survey(function, function.body(), &stops);
    rewrite(function, &mut pass)
}

#[derive(Default)]
struct Relay {
    /// The types of each label's own results.
    results: SecondaryMap<Label, Types>,
    stops: EntitySet<Label>,
    /// For each instruction that stops exits, the labels that are left through it.
    passing: SecondaryMap<Label, Vec<Label>>,
    open: Vec<Label>,
}

impl Relay {
    fn survey(&mut self, function: &Function, region: Region, stops: &impl Fn(Inst) -> bool) {
        for &inst in function.insts(region) {
            let data = &function[inst];
            match (data.op, data.op.label()) {
                (Op::Break(target), _) => {
                    for label in self.stops_before(target).collect::<Vec<_>>() {
                        if !self.passing[label].contains(&target) {
                            self.passing[label].push(target);
                        }
                    }
                }
                (op, Some(label)) if !op.is_exit() => {
                    self.results[label] = function.types(&data.results);
                    if stops(inst) {
                        self.stops.insert(label);
                    }
                    self.open.push(label);
                    data.regions.iter().for_each(|&inner| self.survey(function, inner, stops));
                    self.open.pop();
                }
                _ => {}
            }
        }
    }

    /// What stops an exit from here to `target`, innermost first.
    fn stops_before(&self, target: Label) -> impl Iterator<Item = Label> {
        let between = self.open.iter().rev().copied().take_while(move |&label| label != target);
        between.filter(|&label| self.stops.contains(label))
    }

    fn leave(&self, rewriter: &mut Rewriter<'_>, target: Label, values: &[Value]) {
        let next = self.stops_before(target).next().unwrap_or(target);
        let for_label = |builder: &mut Builder, label| match label == target {
            true => Values::from_slice(values),
            false => zeros(builder, &self.results[label]),
        };
        let mut args = for_label(rewriter, next);
        for &label in &self.passing[next] {
            args.push(rewriter.bool(label == target));
            args.extend(for_label(rewriter, label));
        }
        let op = Op::Break(rewriter.get_label(next));
        rewriter.effect(op, &args);
    }

    fn construct(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst, label: Label) {
        let data = &rewriter.old[inst];
        let (args, op) =
            (rewriter.get_all(&data.args), data.op.with_label(rewriter.relabel(label)));
        self.open.push(label);
        let regions: Vec<_> =
            data.regions.iter().map(|&it| rewriter.copy_region(self, it)).collect();
        self.open.pop();
        let mut types = self.results[label].clone();
        for &target in &self.passing[label] {
            types.push(Type::BOOL);
            types.extend(self.results[target].iter().cloned());
        }
        rewriter.locate(inst);
        let results = rewriter.enclose(op, &args, &regions, &types);
        let (own, mut rest) = results.split_at(data.results.len());
        rewriter.set_all(&data.results, own);
        for &target in &self.passing[label] {
            let (exit, later) = rest.split_at(1 + self.results[target].len());
            let test = rewriter.label();
            rewriter.open(&[]);
            self.leave(rewriter, target, &exit[1..]);
            let arms = [rewriter.close(), rewriter.region(|it| it.effect(Op::Break(test), &[]))];
            rewriter.enclose(Op::If(test), &exit[..1], &arms, &[]);
            rest = later;
        }
    }
}

impl Rewrite for Relay {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let data = &rewriter.old[inst];
        match (data.op, data.op.label()) {
            (Op::Break(target), _) => {
                let values = rewriter.get_all(&data.args);
                self.leave(rewriter, target, &values);
            }
            (op, Some(label)) if !op.is_exit() => self.construct(rewriter, inst, label),
            _ => rewriter.copy(self, inst),
        }
    }
}

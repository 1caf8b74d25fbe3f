//! Control flow for a gang. Where its lanes agree, a branch stays a branch.
//!
//! Where they may not, every arm runs under its own mask. A lane that exits to a divergent label
//! leaves its results in variables and is switched off until the rest reach that label's end.

use raddle_ir::{
    Builder, Function, Inst, InstData, Label, Op, Region, Rewrite, Rewriter, Type, Value, Values,
};

use super::Vectoriser;
use super::values::{any, zip};
use crate::cpu::shapes::Shape;

/// How many instructions make it worth testing whether any lane needs them.
const WORTH_A_TEST: usize = 12;

/// What the exits to one old label need to know.
#[derive(Clone, Default)]
pub(super) struct Meeting {
    /// The instruction's results, and for a loop its parameters.
    results: Values,
    params: Values,
    /// If it is divergent, variables for each part of each result.
    variables: Values,
    /// If it is also leaky, variables for the lanes that have arrived.
    arrived: Values,
    /// Set to the depth of loops around it, until an exit has stored to the variables.
    untouched_at: Option<u32>,
}

fn weight_of(op: Op) -> usize {
    match op {
        Op::Read(_) | Op::Write(_) | Op::Update(_) => 8,
        Op::Sqrt | Op::FDiv => 4,
        op => usize::from(op.label().is_none() && op != Op::Bitcast),
    }
}

pub(super) fn is_worth_skipping(function: &Function, insts: &[Inst]) -> bool {
    let within = |&inst: &Inst| {
        function[inst].regions.iter().flat_map(|&region| function.walk(region)).chain([inst])
    };
    let mut total = 0;
    insts.iter().flat_map(within).any(|inst| {
        total += weight_of(function[inst].op);
        total >= WORTH_A_TEST
    })
}

impl Vectoriser<'_, '_> {
    /// Makes sure that the code to come runs only if some lane is on.
    pub(super) fn skip_if_idle(&mut self, rewriter: &mut Rewriter<'_>) {
        if let (true, Some(end)) = (std::mem::take(&mut self.may_be_idle), self.when_idle) {
            let busy = any(rewriter, &self.mask);
            let skip = |builder: &mut Builder| {
                builder.effect(Op::Break(end), &[]);
                Values::new()
            };
            rewriter.if_else(busy, |_| Values::new(), skip);
        }
    }

    pub(super) fn control(&mut self, rewriter: &mut Rewriter<'_>, data: &InstData) {
        let label = data.op.label().expect("control has a label");
        match data.op {
            Op::Break(_) if self.shapes.is_divergent(label) => {
                self.arrive(rewriter, label, &data.args, &self.mask.clone());
                let end = self.when_idle.expect("a divergent instruction is open");
                rewriter.effect(Op::Break(end), &[]);
            }
            Op::Break(_) | Op::Continue(_) => self.jump(rewriter, data, label),
            _ if self.shapes.is_divergent(label) => self.divergent(rewriter, data, label),
            _ => self.uniform(rewriter, data, label),
        }
    }

    /// Whether lanes can drop out of an instruction, so that its exits say which are left.
    fn carries_mask(&self, label: Label) -> bool {
        self.shapes.is_leaky(label) || self.shapes.is_divergent(label)
    }

    /// An exit that all running lanes take, with none waiting on the way.
    fn jump(&mut self, rewriter: &mut Rewriter<'_>, data: &InstData, label: Label) {
        let repeats = matches!(data.op, Op::Continue(_));
        let carries_mask = self.carries_mask(label);
        if repeats {
            self.skip_if_idle(rewriter);
        }
        let meeting = &self.meetings[label];
        let mut values = self.send(
            rewriter,
            &data.args,
            if repeats { &meeting.params } else { &meeting.results },
        );
        values.extend(self.mask.iter().copied().filter(|_| carries_mask));
        let op = data.op.with_label(rewriter.get_label(label));
        rewriter.effect(op, &values);
    }

    fn uniform(&mut self, rewriter: &mut Rewriter<'_>, data: &InstData, label: Label) {
        self.meetings[label] = Meeting { results: data.results.clone(), ..Meeting::default() };
        let (op, leaks) =
            (data.op.with_label(rewriter.relabel(label)), self.shapes.is_leaky(label));
        let mut types = self.carried_types(rewriter.old, &data.results);
        types.extend(self.mask_types().filter(|_| leaks));
        if matches!(op, Op::Loop(_)) {
            self.skip_if_idle(rewriter);
        }
        let (mask, may_be_idle) = (self.mask.clone(), self.may_be_idle);
        let results = if matches!(op, Op::Loop(_)) {
            self.repeat(rewriter, data, label, &types)
        } else {
            let mut arm = |&region: &Region| {
                (self.mask, self.may_be_idle) = (mask.clone(), may_be_idle);
                rewriter.copy_region(self, region)
            };
            let regions: Vec<Region> = data.regions.iter().map(&mut arm).collect();
            let args = rewriter.get_all(&data.args);
            rewriter.enclose(op, &args, &regions, &types)
        };
        let rest = self.receive(rewriter, &data.results, &results);
        (self.mask, self.may_be_idle) =
            if leaks { (rest.into(), true) } else { (mask, may_be_idle) };
    }

    /// Builds a loop, which carries the mask if lanes can drop out.
    fn repeat(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        data: &InstData,
        label: Label,
        results: &[Type],
    ) -> Values {
        let params = rewriter.old.params(data.regions[0]);
        self.meetings[label].params = params.into();
        let (mut args, mut types) =
            (self.send(rewriter, &data.args, params), self.carried_types(rewriter.old, params));
        if self.carries_mask(label) {
            args.extend(self.mask.clone());
            types.extend(self.mask_types());
        }
        let new_params = rewriter.open(&types);
        if let mask @ [_, ..] = self.receive(rewriter, params, &new_params) {
            self.mask = mask.into();
        }
        self.loop_depth += 1;
        self.region(rewriter, data.regions[0]);
        self.loop_depth -= 1;
        let (region, label) = (rewriter.close(), rewriter.get_label(label));
        rewriter.enclose(Op::Loop(label), &args, &[region], results)
    }

    fn divergent(&mut self, rewriter: &mut Rewriter<'_>, data: &InstData, label: Label) {
        if matches!(data.op, Op::Loop(_)) {
            self.skip_if_idle(rewriter);
        }
        let leaks = self.shapes.is_leaky(label);
        let types = self.carried_types(rewriter.old, &data.results);
        let mut variable = |ty: Type| {
            let (variable, zero) = (rewriter.local(ty.clone()), rewriter.zero(ty));
            rewriter.store(variable, zero);
            variable
        };
        let variables: Values = types.into_iter().map(&mut variable).collect();
        let arrived: Values = self.mask_types().filter(|_| leaks).map(variable).collect();
        self.meetings[label] = Meeting {
            variables: variables.clone(),
            arrived: arrived.clone(),
            untouched_at: Some(self.loop_depth),
            ..Meeting::default()
        };

        let (mask, may_be_idle, when_idle) = (self.mask.clone(), self.may_be_idle, self.when_idle);
        match data.op {
            Op::Loop(_) => {
                self.when_idle = Some(rewriter.relabel(label));
                self.repeat(rewriter, data, label, &[]);
            }
            Op::Block(_) => self.masked(rewriter, data.regions[0]),
            _ => self.arms(rewriter, data),
        }
        let values: Values = variables.iter().map(|&variable| rewriter.load(variable)).collect();
        self.receive(rewriter, &data.results, &values);
        self.mask =
            if leaks { arrived.iter().map(|&part| rewriter.load(part)).collect() } else { mask };
        (self.may_be_idle, self.when_idle) = (may_be_idle || leaks, when_idle);
    }

    /// Runs a region until it has no lane left.
    fn masked(&mut self, rewriter: &mut Rewriter<'_>, region: Region) {
        let end = rewriter.label();
        self.when_idle = Some(end);
        rewriter.open(&[]);
        self.region(rewriter, region);
        let region = rewriter.close();
        rewriter.enclose(Op::Block(end), &[], &[region], &[]);
    }

    /// Runs a region that hardly any gang has a lane for, out of the way of the rest.
    fn rarely(&mut self, rewriter: &mut Rewriter<'_>, region: Region) {
        let (busy, label) = (any(rewriter, &self.mask), rewriter.label());
        let is_idle = rewriter.not(busy);
        let is_idle = rewriter.op(Op::Usually, &[is_idle]);
        let skipped = rewriter.region(|builder| builder.effect(Op::Break(label), &[]));
        rewriter.open(&[]);
        self.may_be_idle = false;
        self.masked(rewriter, region);
        rewriter.effect(Op::Break(label), &[]);
        let run = rewriter.close();
        rewriter.enclose(Op::If(label), &[is_idle], &[skipped, run], &[]);
    }

    fn arms(&mut self, rewriter: &mut Rewriter<'_>, data: &InstData) {
        let (old, entered) = (rewriter.old, self.mask.clone());
        let selector = self.exit_early(rewriter, data);
        let selector = self.vectors(rewriter, selector);
        let mut masks = Vec::new();
        let mut rest = entered.clone();
        for case in 1..data.regions.len() {
            let chosen = match data.args.get(case) {
                Some(&constant) => {
                    let constant = self.vectors(rewriter, constant);
                    zip(rewriter, Op::Eq, &selector, &constant)
                }
                None => selector.clone(),
            };
            masks.push(zip(rewriter, Op::And, &entered, &chosen));
            let others: Values = chosen.iter().map(|&part| rewriter.not(part)).collect();
            rest = zip(rewriter, Op::And, &rest, &others);
        }
        masks.push(rest);

        // An arm that only exits goes first. It may then store for every lane that entered, since
        // those of the other arms will store again before they arrive anywhere. One with a barrier
        // goes last, so that lanes which return from another have done so before it opens.
        let mut arms: Vec<(Region, Values)> = data.regions.iter().copied().zip(masks).collect();
        let waits = |region| old.walk(region).any(|inst| old[inst].op == Op::Barrier);
        let stays = |region| old.exit(region).op.label() == data.op.label();
        arms.sort_by_cached_key(|&(region, _)| {
            (old.insts(region).len() > 1, waits(region), stays(region))
        });
        let is_usual = matches!(old.expression(data.args[0]), Some((Op::Usually, _)));
        for (position, (region, mask)) in arms.into_iter().enumerate() {
            (self.mask, self.may_be_idle) = (mask, true);
            match (old.insts(region).len(), old.exit(region)) {
                (1, InstData { op: Op::Unreachable, .. }) => {}
                (1, InstData { op: Op::Break(target), args, .. }) => {
                    let storing = if position == 0 { entered.clone() } else { self.mask.clone() };
                    self.arrive(rewriter, *target, args, &storing);
                }
                _ if is_usual && region == data.regions[1] => self.rarely(rewriter, region),
                _ => self.masked(rewriter, region),
            }
        }
    }

    /// If a uniform part of an `if`'s condition can send every lane out, as in `i < n && alive`,
    /// makes a real branch of that. Gives the rest of the condition.
    fn exit_early(&mut self, rewriter: &mut Rewriter<'_>, data: &InstData) -> Value {
        let (old, condition) = (rewriter.old, data.args[0]);
        let (Op::If(label), Some((op @ (Op::And | Op::Or), &[a, b]))) =
            (data.op, old.expression(condition))
        else {
            return condition;
        };
        let [uniform, rest] = if self.shapes.of(a) == Shape::Uniform { [a, b] } else { [b, a] };
        let arm = data.regions[usize::from(op == Op::And)];
        let exit = old.exit(arm);
        let leaves =
            matches!(exit.op, Op::Break(target) if target != label) && old.insts(arm).len() == 1;
        if !leaves || self.shapes.of(uniform) != Shape::Uniform || self.when_idle.is_none() {
            return condition;
        }
        let (test, branch) = (rewriter.get(uniform), rewriter.label());
        let stay = rewriter.region(|builder| builder.effect(Op::Break(branch), &[]));
        rewriter.open(&[]);
        self.control(rewriter, exit);
        let leave = rewriter.close();
        let arms = if op == Op::And { [stay, leave] } else { [leave, stay] };
        rewriter.enclose(Op::If(branch), &[test], &arms, &[]);
        rest
    }

    /// Brings the running lanes to a divergent label, and stores values for the lanes of `storing`.
    fn arrive(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        label: Label,
        values: &[Value],
        storing: &[Value],
    ) {
        let parts: Values =
            values.iter().flat_map(|&value| self.vectors(rewriter, value)).collect();
        let meeting = &mut self.meetings[label];
        let is_first = meeting.untouched_at.take() == Some(self.loop_depth);
        for ((&variable, mut value), &mask) in
            meeting.variables.iter().zip(parts).zip(storing.iter().cycle())
        {
            if !is_first {
                let kept = rewriter.load(variable);
                value = rewriter.op(Op::Select, &[mask, value, kept]);
            }
            rewriter.store(variable, value);
        }
        for (&variable, &mask) in meeting.arrived.iter().zip(&self.mask) {
            let before = rewriter.load(variable);
            let arrived = rewriter.op(Op::Or, &[before, mask]);
            rewriter.store(variable, arrived);
        }
    }
}

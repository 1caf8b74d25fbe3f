//! Constructs SSA: each leaf of a small local becomes a variable, whose values travel as the
//! results and carried values of the instructions that assign to it.
//!
//! Leaves: no local that [`Locals`] finds promotable. A run-time index into one becomes selects.

use cranelift_entity::SecondaryMap;
use raddle_ir::{
    Const, Function, Inst, Label, Op, Region, Rewrite, Rewriter, Type, Types, Value, Values,
    rewrite,
};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::Target;
use crate::analysis::{Locals, Order, is_control};
use crate::context::Context;

pub(crate) fn promote_locals(function: &Function, context: &mut Context<'_>) -> Option<Function> {
    let locals = Locals::of(function);
    if !locals.all.iter().any(|local| local.is_promotable) {
        return None;
    }
    let plan = Plan::of(function, locals);
    let current = vec![Value::from_u32(0); plan.variables.len()];
    let (pointers, joins) = Default::default();
    let target = context.target;
    Some(rewrite(function, &mut Promoter { target, plan: &plan, current, pointers, joins }))
}

#[derive(Clone)]
struct Variable {
    /// The last position from which a load can be reached.
    live_until: u32,
    last_assigned: u32,
}

/// The variables, and which of them each instruction with regions assigns to.
struct Plan {
    order: Order,
    locals: Locals,
    variables: Vec<Variable>,
    /// Each local's first variable.
    first: Vec<usize>,
    assigned: FxHashMap<Inst, Vec<usize>>,
}

impl Plan {
    fn of(function: &Function, locals: Locals) -> Plan {
        let (order, mut variables, mut first) = (Order::of(function), Vec::new(), Vec::new());
        for local in &locals.all {
            first.push(variables.len());
            if local.is_promotable {
                let loads =
                    local.users.iter().filter(|&&at| matches!(function[at].op, Op::Load(_)));
                let live_until = loads.map(|&load| order.reach(local.declaration, load)).max();
                let last_assigned = order.start(local.declaration);
                let variable = Variable { live_until: live_until.unwrap_or(0), last_assigned };
                let count = function.pointee(local.pointer).leaves() as usize;
                variables.extend(std::iter::repeat_n(variable, count));
            }
        }
        let mut plan = Plan { order, locals, variables, first, assigned: FxHashMap::default() };
        plan.find_assignments(function, function.body(), &mut Vec::new());
        plan
    }

    fn is_promoted(&self, pointer: Value) -> bool {
        self.locals.behind(pointer).is_some_and(|local| local.is_promotable)
    }

    fn find_assignments(&mut self, function: &Function, region: Region, around: &mut Vec<Inst>) {
        for &inst in function.insts(region) {
            let data = &function[inst];
            if is_control(data.op) {
                around.push(inst);
                data.regions
                    .iter()
                    .for_each(|&inner| self.find_assignments(function, inner, around));
                around.pop();
            } else if data.op.is_array_loop() {
                // Its threads assign only to their own variables.
                for &inner in &data.regions {
                    self.find_assignments(function, inner, &mut Vec::new());
                }
            } else if matches!(data.op, Op::Store(_))
                && self.is_promoted(data.args[0])
                && let Some(place) = self.locals.place(data.args[0])
            {
                for index in
                    place.leaves.clone().map(|leaf| self.first[place.local] + leaf as usize)
                {
                    // Whatever began before the last assignment has the variable already.
                    let variable = &mut self.variables[index];
                    let is_new = |&&outer: &&Inst| self.order.start(outer) > variable.last_assigned;
                    for &outer in around.iter().rev().take_while(is_new) {
                        self.assigned.entry(outer).or_default().push(index);
                    }
                    variable.last_assigned = self.order.start(inst);
                }
            }
        }
    }

    /// Those of some variables that may be loaded after a position.
    fn live_after(&self, variables: &[usize], position: u32) -> Vec<usize> {
        variables.iter().copied().filter(|&v| self.variables[v].live_until > position).collect()
    }
}

/// Where a pointer may point: a first variable, and the condition under which it does.
type Choices = SmallVec<[(usize, Value); 1]>;

/// The variables that the exits to one label pass on.
#[derive(Clone, Default)]
struct Join {
    results: Vec<usize>,
    carried: Vec<usize>,
}

struct Promoter<'a> {
    target: &'a Target,
    plan: &'a Plan,
    current: Vec<Value>,
    pointers: SecondaryMap<Value, Choices>,
    joins: SecondaryMap<Label, Join>,
}

impl Rewrite for Promoter<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let data = &r.old[inst];
        let is_promoted = |pointer| self.plan.is_promoted(pointer);
        match data.op {
            Op::Local if is_promoted(data.results[0]) => self.declare(r, data.results[0]),
            Op::Field(_) | Op::Element if is_promoted(data.args[0]) => self.narrow(r, inst),
            Op::Load(_) if is_promoted(data.args[0]) => self.load(r, inst),
            Op::Store(_) if is_promoted(data.args[0]) => self.store(r, inst),
            Op::Break(label) | Op::Continue(label) => {
                let Join { results, carried } = &self.joins[label];
                let variables = if data.op == Op::Break(label) { results } else { carried };
                let mut args = r.get_all(&data.args);
                args.extend(self.values(variables));
                let op = data.op.with_label(r.get_label(label));
                r.effect(op, &args);
            }
            _ => match (data.op.label(), self.plan.assigned.get(&inst)) {
                (Some(label), Some(assigned)) => self.control(r, inst, label, assigned),
                _ => r.copy(self, inst),
            },
        }
    }
}

impl Promoter<'_> {
    fn values(&self, variables: &[usize]) -> Values {
        variables.iter().map(|&variable| self.current[variable]).collect()
    }

    fn assign(&mut self, variables: &[usize], values: &[Value]) {
        variables.iter().zip(values).for_each(|(&variable, &value)| self.current[variable] = value);
    }

    fn declare(&mut self, r: &mut Rewriter<'_>, pointer: Value) {
        let place = self.plan.locals.place(pointer).expect("a local is a place");
        let first = self.plan.first[place.local];
        let blank = if self.target.checks() { Const::Unwritten } else { Const::Zero };
        for (variable, (ty, _)) in (first..).zip(r.old.pointee(pointer).leaf_layout()) {
            self.current[variable] = r.constant(ty, blank.clone());
        }
        self.pointers[pointer] = smallvec![(first, r.bool(true))];
    }

    fn narrow(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let data = &r.old[inst];
        let whole = r.old.pointee(data.args[0]);
        let mut choices = self.pointers[data.args[0]].clone();
        if let Op::Field(index) = data.op {
            choices.iter_mut().for_each(|(first, _)| *first += whole.leaves_before(index) as usize);
        }
        let mut stride = whole.leaves() as usize;
        for (&index, count) in data.args[1..].iter().zip(whole.dimensions()) {
            let index = r.get(index);
            if self.target.checks() {
                r.op_with(Op::InBounds, index, count.into());
            }
            stride /= count.max(1) as usize;
            let members = match r.as_bits(index) {
                Some(bits) => bits..bits.saturating_add(1).min(count.into()),
                None => 0..count.into(),
            };
            let mut narrower = Choices::new();
            for member in members {
                let is_member = r.op_with(Op::Eq, index, member);
                narrower.extend(choices.iter().map(|&(first, condition)| {
                    (first + member as usize * stride, r.op(Op::And, &[condition, is_member]))
                }));
            }
            choices = narrower;
        }
        self.pointers[data.results[0]] = choices;
    }

    fn load(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (pointer, result) = (r.old[inst].args[0], r.old[inst].results[0]);
        let (ty, choices) = (r.old.ty(result), &self.pointers[pointer]);
        let leaf = |(leaf, (ty, _)): (usize, (Type, u64))| {
            let outside = r.zero(ty);
            choices.iter().fold(outside, |other, &(first, condition)| {
                r.op(Op::Select, &[condition, self.current[first + leaf], other])
            })
        };
        let leaves: Values = ty.leaf_layout().into_iter().enumerate().map(leaf).collect();
        let value = r.put_together(ty, &mut leaves.into_iter());
        r.set(result, value);
    }

    fn store(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (pointer, value) = (r.old[inst].args[0], r.get(r.old[inst].args[1]));
        let leaves = r.take_apart(value);
        for &(first, condition) in &self.pointers[pointer] {
            for (current, &leaf) in self.current[first..].iter_mut().zip(&leaves) {
                *current = r.op(Op::Select, &[condition, leaf, *current]);
            }
        }
    }

    fn control(&mut self, r: &mut Rewriter<'_>, inst: Inst, label: Label, assigned: &[usize]) {
        let (old, data, plan) = (r.old, &r.old[inst], self.plan);
        let results = plan.live_after(assigned, plan.order.end(inst));
        let carried = match data.op {
            Op::Loop(_) => plan.live_after(assigned, plan.order.start(inst)),
            _ => Vec::new(),
        };
        self.joins[label] = Join { results: results.clone(), carried: carried.clone() };
        let widened = |r: &Rewriter<'_>, old_values: &[Value], more: &[Value]| -> Types {
            old.types(old_values).into_iter().chain(r.types(more)).collect()
        };
        let result_types = widened(r, &data.results, &self.values(&results));
        let (on_entry, first_carried) = (self.values(assigned), self.values(&carried));
        let op = data.op.with_label(r.relabel(label));
        let mut regions = Vec::new();
        for &region in &data.regions {
            self.assign(assigned, &on_entry);
            let types = widened(r, old.params(region), &first_carried);
            let params = r.open(&types);
            let (own, added) = params.split_at(old.params(region).len());
            r.set_all(old.params(region), own);
            self.assign(&carried, added);
            r.walk(self, region);
            regions.push(r.close());
        }
        r.locate(inst);
        let mut args = r.get_all(&data.args);
        args.extend(first_carried);
        let values = r.enclose(op, &args, &regions, &result_types);
        let (own, added) = values.split_at(data.results.len());
        r.set_all(&data.results, own);
        self.assign(&results, added);
    }
}

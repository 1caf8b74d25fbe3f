//! Makes the kernel run a range of tiles, a gang at a time.
//!
//! Needs a Low module. The kernel gains the parameters `x_begin, x_end, y, z`, a loop over tiles
//! and, where a tile is a group, a `for` over its gangs. A thread's place becomes arithmetic on
//! those and on its column and row in the gang. Shared memory is cleared for each group. Gangs in
//! the launch's interior may get a copy of the code to themselves.

use std::collections::BTreeSet;
use std::ops::DerefMut;

use cranelift_entity::{EntitySet, SecondaryMap};
use raddle_ir::{
    Builder, Builtin, Def, FuncId, Function, GlobalId, Inst, Label, Module, Op, Rewrite, Rewriter,
    Scalar, Space, Span, Type, Value, Values,
};

use super::interior::{Assumed, Interior, Linear, Ranges};
use super::place::{self, Place, Threads};
use super::plan::Plan;
use crate::Target;
use crate::context::Context;

pub(crate) fn form_gangs(module: &mut Module, target: &Target) {
    let plan = Plan::of(module, target);
    let (context, mut fixed) = (Context::of(module, target).0, EntitySet::new());
    fixed.extend(context.globals.keys().filter(|&global| context.is_fixed(global)));
    let (mut placed, mut shared) = (EntitySet::new(), BTreeSet::new());
    for id in module.callees_first() {
        let old = &module.functions[id];
        shared.extend(
            old.globals().into_iter().filter(|&id| module.globals[id].space() == Space::Shared),
        );
        let asks = |op| {
            matches!(op, Op::Thread(_)) || matches!(op, Op::Call(callee) if placed.contains(callee))
        };
        if id == module.kernel.function {
            module.functions[id] = kernel(old, plan, &placed, &shared, &fixed);
        } else if old.ops().any(asks) {
            module.functions[id] = callee(old, plan, &placed);
            placed.insert(id);
        }
    }
    module.kernel.tiling = Some(plan.tiling);
}

fn kernel(
    old: &Function,
    plan: Plan,
    placed: &EntitySet<FuncId>,
    shared: &BTreeSet<GlobalId>,
    fixed: &EntitySet<GlobalId>,
) -> Function {
    let mut builder = Builder::replacing(old, &[Type::I32; 4], &[]);
    let inputs = builder.inputs();
    let strides = |builtin| place::stride(plan, builtin);
    let interior = Interior::of(old, fixed, &strides, plan.tiling.gang[0]);
    let plan = if interior.spans_loops() { plan.with_wide_edges() } else { plan };
    let interior = (interior.accesses >= plan.checks_worth_a_copy).then_some(&interior);
    let runner = Runner { old, placed, shared, interior };
    count(&mut &mut builder, inputs[0], inputs[1], |builder, x| {
        if plan.gangs() > 1 {
            runner.clear_shared(builder);
        }
        each(builder, plan.gangs(), |builder, gang| {
            let position = [x, inputs[2], inputs[3], gang];
            runner.gang(builder, Place { plan, position, threads: Threads::All });
        });
    });
    builder.effect(Op::Return, &[]);
    builder.finish()
}

/// Builds what one gang of the kernel runs.
struct Runner<'a> {
    old: &'a Function,
    placed: &'a EntitySet<FuncId>,
    shared: &'a BTreeSet<GlobalId>,
    interior: Option<&'a Interior<'a>>,
}

impl Runner<'_> {
    fn clear_shared(&self, builder: &mut Builder) {
        for &global in self.shared {
            let memory = builder.global(global, Space::Shared);
            builder.effect(Op::Clear, &[memory]);
        }
    }

    fn gang(&self, builder: &mut Builder, place: Place) {
        // Each copy of the code clears for itself, so that one can find it has no need to.
        let start = |builder: &mut Builder| {
            if place.plan.gangs() == 1 {
                self.clear_shared(builder);
            }
        };
        let anywhere = |builder: &mut Builder, place: Place| {
            let exists = place.exists(builder);
            builder.when(exists, |builder| self.threads(builder, place, &SecondaryMap::new()));
        };
        let Some(interior) = self.interior else {
            start(builder);
            return anywhere(builder, place);
        };
        let inside = |builder: &mut Builder| {
            start(builder);
            self.threads(builder, place, &interior.assumed);
            Values::new()
        };
        let at_edge = |builder: &mut Builder| {
            match place.plan.edge_parts {
                1 => {
                    start(builder);
                    anywhere(builder, place);
                }
                parts => each(builder, parts, |builder, part| {
                    let is_first = builder.op_with(Op::Eq, part, 0);
                    builder.when(is_first, start);
                    anywhere(builder, Place { threads: Threads::Part(part), ..place });
                }),
            }
            Values::new()
        };
        let is_inside = is_inside(builder, self.old, interior, place);
        builder.if_else(is_inside, inside, at_edge);
    }

    fn threads(
        &self,
        builder: &mut Builder,
        place: Place,
        assumed: &SecondaryMap<Value, Option<Assumed>>,
    ) {
        let end = builder.label();
        let body = builder.region(|builder| {
            let mut placer = Placer { place, placed: self.placed, assumed, end: Some(end) };
            Rewriter::new(self.old, builder).walk(&mut placer, self.old.body());
        });
        // What follows is not the user's code.
        builder.span = Span::NONE;
        builder.enclose(Op::Block(end), &[], &[body], &[]);
    }
}

/// Whether every lane of the gang has a thread, and all that is assumed of the interior holds.
fn is_inside(
    builder: &mut Builder,
    old: &Function,
    interior: &Interior<'_>,
    place: Place,
) -> Value {
    let [columns, rows] = place.plan.tiling.gang;
    let mut ranges = Ranges::new();
    let mut holds =
        Place { threads: Threads::One([columns - 1, rows - 1]), ..place }.exists(builder);
    for row in 0..rows {
        let (place, mut known) =
            (Place { threads: Threads::One([0, row]), ..place }, SecondaryMap::new());
        let mut first =
            |builder: &mut Builder, value| compute(builder, old, value, place, &mut known);
        let is_within = interior.is_within_periods(builder, &mut first);
        holds = builder.op(Op::And, &[holds, is_within]);
        interior.narrow(builder, &mut ranges, columns, &mut |builder, atom| match old
            .expression(atom)
        {
            Some((Op::Thread(Builtin::GlobalX), _)) => {
                let [_, y, z, gang] = place.position;
                let first_tile = Place { position: [builder.i32(0), y, z, gang], ..place };
                Linear {
                    start: first_tile.builtin(builder, Builtin::GlobalX),
                    step: place.plan.tiling.tile[0].into(),
                }
            }
            _ => Linear { start: first(builder, atom), step: 0 },
        });
    }
    let x = builder.resize(place.position[0], Scalar::I64);
    let is_inside = ranges.into_iter().fold(holds, |is_inside, (step, [from, to])| {
        let moved = builder.op_with(Op::Mul, x, step as u64);
        let within = [[from, moved], [moved, to]].map(|pair| builder.op(Op::SLe, &pair));
        let within = builder.op(Op::And, &within);
        builder.op(Op::And, &[is_inside, within])
    });
    builder.op(Op::Usually, &[is_inside])
}

/// Computes a value that depends only on a thread's ids and the launch's parameters.
fn compute(
    builder: &mut Builder,
    old: &Function,
    value: Value,
    place: Place,
    known: &mut SecondaryMap<Value, Option<Value>>,
) -> Value {
    let inst = match (known[value], old.def(value)) {
        (Some(new), _) => return new,
        (_, Def::Const(constant)) => {
            return builder.constant(old.ty(value).clone(), constant.clone());
        }
        (_, Def::Result(inst)) => &old[*inst],
        (_, Def::Param(_)) => {
            unreachable!("a kernel has no parameters, and a loop's are not known at its start")
        }
    };
    if let Op::Thread(builtin) = inst.op {
        return *known[value].insert(place.builtin(builder, builtin));
    }
    let args: Values =
        inst.args.iter().map(|&arg| compute(builder, old, arg, place, known)).collect();
    let results = builder.emit(inst.op, &args, &old.types(&inst.results));
    inst.results.iter().zip(results).for_each(|(&old, new)| known[old] = Some(new));
    compute(builder, old, value, place, known)
}

/// A callee that asks where its thread is takes the position after its own parameters.
fn callee(old: &Function, plan: Plan, placed: &EntitySet<FuncId>) -> Function {
    let params = old.params(old.body());
    let types: Vec<Type> = old.types(params).into_iter().chain([Type::I32; 4]).collect();
    let mut builder = Builder::replacing(old, &types, &old.results);
    let inputs = builder.inputs();
    let (own, &position) = inputs.split_last_chunk().expect("the position was added");
    let mut rewriter = Rewriter::new(old, &mut builder);
    rewriter.set_all(params, own);
    let (place, assumed) = (Place { plan, position, threads: Threads::All }, &SecondaryMap::new());
    rewriter.walk(&mut Placer { place, placed, assumed, end: None }, old.body());
    builder.finish()
}

/// Builds a loop over `first..end`, which is not empty.
pub(super) fn count<B: DerefMut<Target = Builder>>(
    builder: &mut B,
    first: Value,
    end: Value,
    body: impl FnOnce(&mut B, Value),
) {
    let label = builder.label();
    let index = builder.open(&[Type::I32])[0];
    body(builder, index);
    let next = builder.op_with(Op::Add, index, 1);
    let is_last = builder.op(Op::Eq, &[next, end]);
    builder.when(is_last, |builder| builder.effect(Op::Break(label), &[]));
    builder.effect(Op::Continue(label), &[next]);
    let region = builder.close();
    builder.enclose(Op::Loop(label), &[first], &[region], &[]);
}

/// Builds a `for`, unless there is only one gang for it.
fn each(builder: &mut Builder, gangs: u32, body: impl FnOnce(&mut Builder, Value)) {
    if gangs == 1 {
        let only = builder.i32(0);
        return body(builder, only);
    }
    let (label, gangs) = (builder.label(), builder.i32(gangs));
    let gang = builder.open(&[Type::I32])[0];
    body(builder, gang);
    builder.effect(Op::Break(label), &[]);
    let region = builder.close();
    builder.enclose(Op::For(label), &[gangs], &[region], &[]);
}

struct Placer<'a> {
    place: Place,
    /// The functions that take a position.
    placed: &'a EntitySet<FuncId>,
    assumed: &'a SecondaryMap<Value, Option<Assumed>>,
    /// In the kernel, what a `return` leaves.
    end: Option<Label>,
}

impl Placer<'_> {
    fn in_first_column(&self, rewriter: &mut Rewriter<'_>, value: Value) -> Value {
        let (old, place) = (rewriter.old, Place { threads: Threads::FirstColumn, ..self.place });
        compute(rewriter, old, value, place, &mut SecondaryMap::new())
    }
}

impl Rewrite for Placer<'_> {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let data = &rewriter.old[inst];
        let value = match (data.op, data.results.first().and_then(|&result| self.assumed[result])) {
            (_, Some(Assumed::Bool(truth))) => rewriter.bool(truth),
            (_, Some(Assumed::Operand(operand))) => rewriter.get(operand),
            (_, Some(Assumed::Difference)) => {
                let args = rewriter.get_all(&data.args);
                rewriter.op(Op::Sub, &args)
            }
            (_, Some(Assumed::Level)) => self.in_first_column(rewriter, data.results[0]),
            (_, Some(Assumed::Rising)) => {
                let first = self.in_first_column(rewriter, data.results[0]);
                let column = rewriter.op(Op::Thread(Builtin::GangColumn), &[]);
                rewriter.op(Op::Add, &[first, column])
            }
            (Op::Thread(builtin), _) => self.place.builtin(rewriter, builtin),
            (Op::Call(callee), _) if self.placed.contains(callee) => {
                let args: Values =
                    rewriter.get_all(&data.args).into_iter().chain(self.place.position).collect();
                let types = rewriter.old.types(&data.results);
                let results = rewriter.emit(data.op, &args, &types);
                return rewriter.set_all(&data.results, &results);
            }
            (Op::Anyone | Op::Least, _) if self.place.plan.lanes() == 1 => {
                rewriter.get(data.args[0])
            }
            (Op::Barrier, _) if self.place.plan.group == [1; 3] => return,
            (op, _) => match self.end {
                Some(end) if op == Op::Return => return rewriter.effect(Op::Break(end), &[]),
                _ => return rewriter.copy(self, inst),
            },
        };
        rewriter.set(data.results[0], value);
    }
}

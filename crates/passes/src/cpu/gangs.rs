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
    Builder, Def, FuncId, Function, GlobalId, Inst, Label, Module, Op, Rewrite, Rewriter, Space,
    Type, Value, Values,
};

use super::interior::{Assumed, Interior};
use super::place::{self, Place};
use super::plan::Plan;
use crate::Target;

pub(crate) fn form_gangs(module: &mut Module, target: &Target) {
    let plan = Plan::of(module, target);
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
            module.functions[id] = kernel(old, plan, &placed, &shared);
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
) -> Function {
    let mut builder = Builder::replacing(old, &[Type::I32; 4], &[]);
    let inputs = builder.inputs();
    count(&mut &mut builder, inputs[0], inputs[1], |builder, x| {
        for &global in shared {
            let memory = builder.global(global, Space::Shared);
            builder.effect(Op::Clear, &[memory]);
        }
        each_gang(builder, plan.gangs(), |builder, gang| {
            let place = Place { plan, position: [x, inputs[2], inputs[3], gang], only: None };
            run_gang(builder, old, place, placed);
        });
    });
    builder.effect(Op::Return, &[]);
    builder.finish()
}

fn run_gang(builder: &mut Builder, old: &Function, place: Place, placed: &EntitySet<FuncId>) {
    let end = builder.label();
    let threads = |builder: &mut Builder, assumed: &SecondaryMap<Value, Option<Assumed>>| {
        let mut placer = Placer { place, placed, assumed, end: Some(end) };
        Rewriter::new(old, builder).walk(&mut placer, old.body());
    };
    let body = builder.region(|builder| {
        let interior = Interior::of(old, &|builtin| place::stride(place.plan, builtin));
        if interior.accesses >= place.plan.checks_worth_a_copy {
            let is_inside = is_inside(builder, old, &interior, place);
            builder.when(is_inside, |builder| threads(builder, &interior.assumed));
        }
        let exists = place.exists(builder);
        builder.when(exists, |builder| threads(builder, &SecondaryMap::new()));
        builder.effect(Op::Break(end), &[]);
    });
    builder.enclose(Op::Block(end), &[], &[body], &[]);
}

/// Whether every lane of the gang has a thread, and all that is assumed of the interior holds.
fn is_inside(
    builder: &mut Builder,
    old: &Function,
    interior: &Interior<'_>,
    place: Place,
) -> Value {
    let [columns, rows] = place.plan.tiling.gang;
    let last = Place { only: Some([columns - 1, rows - 1]), ..place }.exists(builder);
    let is_inside = (0..rows).fold(last, |is_inside, row| {
        let mut known = [SecondaryMap::new(), SecondaryMap::new()];
        let holds = interior.holds(builder, &mut |builder, value, end| {
            let place = Place { only: Some([end as u32 * (columns - 1), row]), ..place };
            compute(builder, old, value, place, &mut known[end])
        });
        builder.op(Op::And, &[is_inside, holds])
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
    let (place, assumed) = (Place { plan, position, only: None }, &SecondaryMap::new());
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

fn each_gang(builder: &mut Builder, gangs: u32, body: impl FnOnce(&mut Builder, Value)) {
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

impl Rewrite for Placer<'_> {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let data = &rewriter.old[inst];
        let value = match (data.op, data.results.first().and_then(|&result| self.assumed[result])) {
            (_, Some(Assumed::Bool(truth))) => rewriter.bool(truth),
            (_, Some(Assumed::Operand(operand))) => rewriter.get(operand),
            (Op::Thread(builtin), _) => self.place.builtin(rewriter, builtin),
            (Op::Call(callee), _) if self.placed.contains(callee) => {
                let args: Values =
                    rewriter.get_all(&data.args).into_iter().chain(self.place.position).collect();
                let types = rewriter.old.types(&data.results);
                let results = rewriter.emit(data.op, &args, &types);
                return rewriter.set_all(&data.results, &results);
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

//! Makes the kernel run a range of tiles, a gang at a time.
//!
//! Needs a Low module. The kernel gains the parameters `x_begin, x_end, y, z`, a loop over tiles
//! and, where a tile is a group, a `for` over its gangs. A thread's place becomes arithmetic on
//! those and on its column and row in the gang. Shared memory is cleared for each group.

use std::collections::BTreeSet;
use std::ops::DerefMut;

use cranelift_entity::EntitySet;
use raddle_ir::{
    Builder, Builtin, FuncId, Function, GlobalId, Inst, Label, Module, Op, Rewrite, Rewriter,
    Space, Type, Value, Values,
};

use super::plan::Plan;
use crate::Target;

pub(crate) fn form_gangs(module: &mut Module, target: &Target) {
    let plan = Plan::of(module, target);
    let layout = Layout { plan, size: module.kernel.group_size };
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
            module.functions[id] = layout.kernel(old, &placed, &shared);
        } else if old.ops().any(asks) {
            module.functions[id] = layout.callee(old, &placed);
            placed.insert(id);
        }
    }
    module.kernel.tiling = Some(plan.tiling);
}

/// The tile's x, y and z, and the gang's number within it.
type Position = [Value; 4];

#[derive(Clone, Copy)]
struct Layout {
    plan: Plan,
    size: [u32; 3],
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

fn thread(builder: &mut Builder, builtin: Builtin) -> Value {
    builder.op(Op::Thread(builtin), &[])
}

/// `high * scale + low`
fn scaled(builder: &mut Builder, high: Value, scale: u32, low: Value) -> Value {
    let high = builder.op_with(Op::Mul, high, scale.into());
    builder.op(Op::Add, &[high, low])
}

impl Layout {
    fn lanes(self) -> u32 {
        self.plan.tiling.gang.iter().product()
    }

    fn gangs(self) -> u32 {
        self.plan.tiling.tile.iter().product::<u32>().div_ceil(self.lanes())
    }

    fn kernel(
        self,
        old: &Function,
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
            each_gang(builder, self.gangs(), |builder, gang| {
                let position = [x, inputs[2], inputs[3], gang];
                let (exists, end) = (self.exists(builder, position), builder.label());
                let thread = builder.region(|builder| {
                    let mut placer = Placer { layout: self, position, placed, end: Some(end) };
                    Rewriter::new(old, builder).walk(&mut placer, old.body());
                });
                let idle = builder.region(|builder| builder.effect(Op::Break(end), &[]));
                builder.enclose(Op::If(end), &[exists], &[thread, idle], &[]);
            });
        });
        builder.effect(Op::Return, &[]);
        builder.finish()
    }

    /// A callee that asks where its thread is takes the position after its own parameters.
    fn callee(self, old: &Function, placed: &EntitySet<FuncId>) -> Function {
        let params = old.params(old.body());
        let types: Vec<Type> = old.types(params).into_iter().chain([Type::I32; 4]).collect();
        let mut builder = Builder::replacing(old, &types, &old.results);
        let inputs = builder.inputs();
        let (own, &position) = inputs.split_last_chunk().expect("the position was added");
        let mut rewriter = Rewriter::new(old, &mut builder);
        rewriter.set_all(params, own);
        rewriter.walk(&mut Placer { layout: self, position, placed, end: None }, old.body());
        builder.finish()
    }

    /// Whether the lane has a thread, since a gang may reach past the end of a group or launch.
    fn exists(self, builder: &mut Builder, position: Position) -> Value {
        let threads: u32 = self.size.iter().product();
        if self.plan.is_grouped && !threads.is_multiple_of(self.lanes()) {
            let index = self.builtin(builder, position, Builtin::LocalIndex);
            return builder.op_with(Op::ULt, index, threads.into());
        }
        let overhangs =
            |&axis: &usize| !self.size[axis].is_multiple_of(self.plan.tiling.tile[axis]);
        (0..3).filter(overhangs).fold(builder.bool(true), |exists, axis| {
            let global = self.builtin(builder, position, Builtin::GLOBAL[axis]);
            // The number of threads may be 2^32, but the last of them has an id.
            let (groups, minus_one) =
                (thread(builder, Builtin::GROUP_COUNT[axis]), builder.i32(u32::MAX));
            let last = scaled(builder, groups, self.size[axis], minus_one);
            let within = builder.op(Op::ULe, &[global, last]);
            builder.op(Op::And, &[exists, within])
        })
    }

    /// The thread's column and row in the gang.
    fn in_gang(self, builder: &mut Builder) -> [Value; 3] {
        let [columns, rows] = self.plan.tiling.gang;
        let mut along =
            |extent, builtin| if extent > 1 { thread(builder, builtin) } else { builder.i32(0) };
        [along(columns, Builtin::GangColumn), along(rows, Builtin::GangRow), builder.i32(0)]
    }

    fn builtin(self, builder: &mut Builder, position: Position, builtin: Builtin) -> Value {
        let axis_in = |family: [Builtin; 3]| family.iter().position(|&member| member == builtin);
        let mut families =
            [Builtin::GLOBAL, Builtin::GROUP, Builtin::LOCAL].into_iter().enumerate();
        if let Some((family, axis)) =
            families.find_map(|(index, family)| Some((index, axis_in(family)?)))
        {
            return self.place(builder, position, axis)[family];
        }
        let [column, row, _] = self.in_gang(builder);
        let lane = scaled(builder, row, self.plan.tiling.gang[0], column);
        match builtin {
            Builtin::Lane => lane,
            Builtin::LocalIndex if self.plan.is_grouped => {
                scaled(builder, position[3], self.lanes(), lane)
            }
            Builtin::LocalIndex => (0..3).rev().fold(builder.i32(0), |index, axis| {
                let local = self.place(builder, position, axis)[2];
                scaled(builder, index, self.size[axis], local)
            }),
            _ => thread(builder, builtin),
        }
    }

    /// Along one axis: the thread's global id, its group's id, and its id in the group.
    fn place(self, builder: &mut Builder, position: Position, axis: usize) -> [Value; 3] {
        let (size, extent, tile) = (self.size[axis], self.plan.tiling.tile[axis], position[axis]);
        if self.plan.is_grouped {
            let local = self.in_group(builder, position, axis);
            return [scaled(builder, tile, size, local), tile, local];
        }
        let within = self.in_gang(builder)[axis];
        let global = scaled(builder, tile, extent, within);
        if !size.is_multiple_of(extent) {
            let [group, local] =
                [Op::UDiv, Op::URem].map(|op| builder.op_with(op, global, size.into()));
            return [global, group, local];
        }
        let [group, gang] =
            [Op::UDiv, Op::URem].map(|op| builder.op_with(op, tile, (size / extent).into()));
        [global, group, scaled(builder, gang, extent, within)]
    }

    /// Takes apart a count of whole rows where it can, so that the column stays a plain term.
    fn in_group(self, builder: &mut Builder, position: Position, axis: usize) -> Value {
        let [columns, rows] = self.plan.tiling.gang;
        let [column, row, _] = self.in_gang(builder);
        let (mut sizes, has_whole_rows) = (self.size, self.size[0].is_multiple_of(columns));
        let counted = if has_whole_rows {
            sizes[0] /= columns;
            scaled(builder, position[3], rows, row)
        } else {
            self.builtin(builder, position, Builtin::LocalIndex)
        };
        let digits =
            builder.op_with(Op::UDiv, counted, sizes[..axis].iter().product::<u32>().into());
        let digit = match (sizes[axis], sizes[axis + 1..].iter().product::<u32>()) {
            (1, _) => builder.i32(0),
            (_, 1) => digits,
            (size, _) => builder.op_with(Op::URem, digits, size.into()),
        };
        if axis == 0 && has_whole_rows { scaled(builder, digit, columns, column) } else { digit }
    }
}

struct Placer<'a> {
    layout: Layout,
    position: Position,
    /// The functions that take a position.
    placed: &'a EntitySet<FuncId>,
    /// In the kernel, what a `return` leaves.
    end: Option<Label>,
}

impl Rewrite for Placer<'_> {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let data = &rewriter.old[inst];
        match (data.op, self.end) {
            (Op::Thread(builtin), _) => {
                let value = self.layout.builtin(rewriter, self.position, builtin);
                rewriter.set(data.results[0], value);
            }
            (Op::Call(callee), _) if self.placed.contains(callee) => {
                let args: Values =
                    rewriter.get_all(&data.args).into_iter().chain(self.position).collect();
                let types = rewriter.old.types(&data.results);
                let results = rewriter.emit(data.op, &args, &types);
                rewriter.set_all(&data.results, &results);
            }
            // The threads of one gang are in step.
            (Op::Barrier, _) if self.layout.gangs() == 1 => {}
            (Op::Return, Some(end)) => rewriter.effect(Op::Break(end), &[]),
            _ => rewriter.copy(self, inst),
        }
    }
}

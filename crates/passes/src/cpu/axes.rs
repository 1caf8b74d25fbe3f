//! Lets a gang's rows lie along y or z where that is how the kernel's memory runs, as it does for
//! `a[id.x * n + id.y]`.
//!
//! Needs a tidy Low module. That axis and x change places, in the ids and then in each launch.

use raddle_ir::{Builder, Builtin, Inst, Module, Op, Rewrite, Rewriter, Value, rewrite};

use super::gang::Gang;
use super::plan::Plan;
use super::profile::Profile;
use super::shapes::Analysis;
use crate::Target;

/// A group that is shorter than this along an axis suggests a launch with too few threads there to
/// fill a gang, which matters once they have a loop to run.
const SHORTEST_SIDE: u32 = 4;

pub(crate) fn choose_leading_axis(module: &mut Module, target: &Target) {
    let (size, functions) = (module.kernel.group_size, module.callees_first());
    let uses = |test: &dyn Fn(Op) -> bool| {
        functions.iter().any(|&id| module.functions[id].ops().any(test))
    };
    let is_used = |axis: usize| {
        let ids =
            [Builtin::GLOBAL, Builtin::LOCAL, Builtin::GROUP].map(|ids| Op::Thread(ids[axis]));
        uses(&|op| ids.contains(&op))
    };
    let has_loop = uses(&|op| matches!(op, Op::Loop(_)));
    let is_long = |axis: usize| size[axis] >= SHORTEST_SIDE || size == [1; 3] || !has_loop;
    let axes: Vec<usize> = (1..3).filter(|&axis| is_used(axis) && is_long(axis)).collect();
    if axes.is_empty() {
        return;
    }
    let mut least = if size[0] == 1 && !is_used(0) { f64::INFINITY } else { leaps(module, target) };
    if least == 0.0 || Plan::of(module, target).is_ordered {
        return;
    }
    let candidates: Vec<Module> = axes.into_iter().map(|axis| turned(module, axis)).collect();
    for candidate in candidates {
        let leaps = leaps(&candidate, target);
        if leaps < least {
            (*module, least) = (candidate, leaps);
        }
    }
}

fn leaps(module: &Module, target: &Target) -> f64 {
    Profile::of(&mut Analysis::new(module, Gang::typical(module, target.isa))).leaps
}

fn turned(old: &Module, axis: usize) -> Module {
    let (mut module, mut turner) = (old.clone(), Turner { axis, size: old.kernel.group_size });
    for id in old.callees_first() {
        module.functions[id] = rewrite(&old.functions[id], &mut turner);
    }
    module.kernel.group_size.swap(0, axis);
    module.kernel.leading_axis = axis;
    module
}

struct Turner {
    axis: usize,
    /// The program's own size of a group.
    size: [u32; 3],
}

impl Turner {
    fn id(&self, builder: &mut Builder, mut family: [Builtin; 3], axis: usize) -> Value {
        family.swap(0, self.axis);
        builder.op(Op::Thread(family[axis]), &[])
    }

    fn local_index(&self, builder: &mut Builder) -> Value {
        (0..3).rev().fold(builder.i32(0), |index, axis| {
            let rows = builder.op_with(Op::Mul, index, self.size[axis].into());
            let local = self.id(builder, Builtin::LOCAL, axis);
            builder.op(Op::Add, &[rows, local])
        })
    }
}

impl Rewrite for Turner {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        let data = &rewriter.old[inst];
        let Op::Thread(builtin) = data.op else { return rewriter.copy(self, inst) };
        let families = [Builtin::GLOBAL, Builtin::LOCAL, Builtin::GROUP, Builtin::GROUP_COUNT];
        let id = match families.into_iter().find_map(|it| Some((it, builtin.axis_in(it)?))) {
            Some((family, axis)) => self.id(rewriter, family, axis),
            None if builtin == Builtin::LocalIndex => self.local_index(rewriter),
            None => return rewriter.copy(self, inst),
        };
        rewriter.set(data.results[0], id);
    }
}

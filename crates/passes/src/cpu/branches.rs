//! Replaces short branches on which lanes may differ by selects, which need no masks.
//!
//! Needs tidy code whose gangs are formed.

use raddle_ir::{Module, Op};

use super::gang::Gang;
use super::shapes::{Analysis, Shape};
use crate::Target;
use crate::context::Context;
use crate::simplify::{has_loose_control, simplify};

pub(crate) fn flatten_branches(module: &mut Module, target: &Target) {
    let gang = Gang::of(module, target);
    let mut analysis = Analysis::new(module, gang);
    let shapes = analysis.shapes(&analysis.kernel());
    let id = module.kernel.function;
    let (mut context, functions) = Context::of(module, target);
    let kernel = &functions[id];
    let branches = kernel.walk(kernel.body()).filter(|&inst| matches!(kernel[inst].op, Op::If(_)));
    let conditions = branches.map(|inst| kernel[inst].args[0]);
    context.divergent.extend(conditions.filter(|&test| shapes.of(test) != Shape::Uniform));
    if has_loose_control(kernel, &context)
        && let Some(flatter) = simplify(kernel, &mut context)
    {
        functions[id] = flatter;
    }
}

//! The passes that take array operations to loops, and host code to launches of ordinary kernels.
//!
//! Each does nothing to a module that has no arrays and no host code.

mod allocations;
mod control;
mod explain;
mod fuse;
mod invariants;
mod layout;
mod loops;
mod outline;
mod ownership;
mod ranges;
mod scoped;
mod shapes;
mod siblings;
mod tiles;
mod work;

pub(crate) use allocations::hoist_allocations;
pub(crate) use explain::explain_host;
pub(crate) use fuse::fuse;
pub(crate) use invariants::hoist_array_loops;
pub(crate) use layout::transpose_reused;
pub(crate) use loops::lower_to_loops;
pub(crate) use outline::outline_kernels;
pub(crate) use ownership::count_owners;
pub(crate) use shapes::expose_shapes;
pub(crate) use siblings::merge_siblings;
pub(crate) use tiles::tile_rows;

use raddle_ir::{FuncId, Function, Module, Op, Region, Rewrite, Rewriter, Value, Values, rewrite};

use crate::context::Context;
use crate::tidy::tidied;
use crate::unreachable::Decided;
use crate::{Target, dce, split};
use work::Meter;

/// Whether a function has array operations, or any value that holds an array.
pub(crate) fn has_arrays(function: &Function) -> bool {
    function.values().any(|value| function.ty(value).holds_nd_array())
        || function.ops().any(Op::is_array_loop)
}

/// Callees first. A function that only calls one of them counts too.
fn functions_with_arrays(module: &Module) -> Vec<FuncId> {
    let mut ids = Vec::new();
    for id in module.callees_first() {
        let function = &module.functions[id];
        let calls_one = |op| matches!(op, Op::Call(callee) if ids.contains(&callee));
        if has_arrays(function) || !ids.is_empty() && function.ops().any(calls_one) {
            ids.push(id);
        }
    }
    ids
}

/// Those functions and a meter for them, unless there are none.
fn array_code(module: &Module, target: &Target) -> Option<(Vec<FuncId>, Meter)> {
    let ids = functions_with_arrays(module);
    (!ids.is_empty()).then(|| (ids, Meter::of(module, target)))
}

/// Even on `check`, arrays must leave their variables, and those that nothing needs must go.
fn tidied_fully(mut function: Function, context: &mut Context<'_>) -> Function {
    if !context.target.checks() {
        return tidied(function, context);
    }
    function = split::split_structs(&function, context).unwrap_or(function);
    function = tidied(rewrite(&function, &mut Decided), context);
    dce::remove_dead_code(&function, context).unwrap_or(function)
}

/// Builds an old region of an array operation into the open region, and gives what it yields.
fn evaluate(
    pass: &mut impl Rewrite,
    r: &mut Rewriter<'_>,
    region: Region,
    args: &[Value],
) -> Values {
    let (old, span) = (r.old, r.span);
    r.set_all(old.params(region), args);
    let (&exit, insts) = old.insts(region).split_last().expect("a region ends with an exit");
    insts.iter().for_each(|&inst| r.visit(pass, inst));
    r.span = span;
    r.get_all(&old[exit].args)
}

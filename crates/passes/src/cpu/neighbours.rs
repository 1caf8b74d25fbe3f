//! Joins accesses to neighbouring elements of a buffer, as in interpolation or `data[3 * i + 1]`, where
//! the threads' own elements lie apart. A CPU gathers a short run as quickly as a single word.
//!
//! Needs tidy code whose gangs are formed, so that neighbours are visibly `base + constant`.

use raddle_ir::{Function, InstData, Module, Op, Space, Value};

use super::gang::Gang;
use super::pattern::{Pattern, is_in, run_length};
use super::shapes::Analysis;
use crate::Target;
use crate::coalesce::{Guard, join_runs};
use crate::context::Context;

pub(crate) fn join_neighbours(module: &mut Module, target: &Target) {
    let gang = Gang::of(module, target);
    if gang.lanes() == 1 {
        return;
    }
    let mut analysis = Analysis::new(module, gang);
    let (shapes, kernel) = (analysis.shapes(&analysis.kernel()), module.kernel.function);
    let (context, functions) = Context::of(module, target);
    let function = &functions[kernel];
    let guard_of = |access: &InstData| {
        let lie_apart = match Pattern::of(function, &shapes, gang, access) {
            // Longer reads would take more registers than the gang was chosen for.
            Pattern::Strided(_) => run_length(access) == 1,
            pattern => pattern == Pattern::Gathered,
        };
        (lie_apart && is_in(function, access, Space::Device)).then_some(())?;
        let guard = access.args[2];
        match function.as_bits(guard) {
            Some(_) => Some(Guard::Same(guard)),
            None => checked_length(function, access).map(Guard::Below),
        }
    };
    if let Some(joined) = join_runs(function, &context, &guard_of) {
        functions[kernel] = joined;
    }
}

/// For an access to one word whose guard says only that it is within the memory: how many that has.
/// Every index below that is safe, whatever branches have been taken.
pub(super) fn checked_length(function: &Function, access: &InstData) -> Option<Value> {
    let (Op::ULt, &[index, length]) = function.expression(access.args[2])? else { return None };
    let (Op::LShr, &[size, shift]) = function.expression(length)? else { return None };
    let word = *access.results.first().or(access.args.get(3))?;
    let is_checked = index == access.args[1]
        && (run_length(access), function.ty(word).size()) == (1, 4)
        && function.as_bits(shift) == Some(2)
        && function.expression(size) == Some((Op::Size, &[access.args[0]]));
    is_checked.then_some(length)
}

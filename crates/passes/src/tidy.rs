//! Cleans up after other passes: splits and promotes locals, simplifies, and removes dead code.
//!
//! Takes any stage up to Low, with or without lanes. On `check` it only constructs SSA.

use raddle_ir::{Function, Module, Op};

use crate::context::{Context, each_function};
use crate::{Target, copies, dce, simplify, split, ssa};

/// Gives `None` if it has nothing to change.
type Step = fn(&Function, &mut Context<'_>) -> Option<Function>;

pub(crate) const STEPS: [(&str, Step); 5] = [
    ("split", split::split_structs),
    ("promote", ssa::promote_locals),
    ("copies", copies::remove_copies),
    ("simplify", simplify::simplify),
    ("dce", dce::remove_dead_code),
];

/// Programs settle in one or two rounds. The limit keeps the odd one from taking quadratic time.
const MAX_ROUNDS: usize = 8;

pub fn tidy(module: &mut Module, target: &Target) {
    each_function(module, target, |function, context| Some(tidied(function.clone(), context)));
}

pub(crate) fn tidied(mut function: Function, context: &mut Context<'_>) -> Function {
    if context.target.checks() {
        return ssa::promote_locals(&function, context).unwrap_or(function);
    }
    let (for_locals, for_all) = STEPS.split_at(3);
    let mut is_settled = false;
    for _ in 0..MAX_ROUNDS {
        if function.ops().any(|op| op == Op::Local) {
            is_settled &= !run(for_locals, &mut function, context);
        }
        if is_settled {
            break;
        }
        run(for_all, &mut function, context);
        is_settled = !simplify::has_loose_control(&function, context);
    }
    function
}

/// Says whether any step has changed the function.
fn run(steps: &[(&str, Step)], function: &mut Function, context: &mut Context<'_>) -> bool {
    let mut has_changed = false;
    for (_, step) in steps {
        if let Some(new) = step(function, context) {
            (*function, has_changed) = (new, true);
        }
    }
    has_changed
}

//! Cleans up after other passes: splits and promotes locals, simplifies, and removes dead code.
//!
//! Takes any stage up to Low, with or without lanes. On `check` it only constructs SSA.

use raddle_ir::{Function, Module, Op};

use crate::analysis::is_control;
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

/// Programs settle in two or three rounds. The limit keeps the odd one from taking quadratic time.
const MAX_ROUNDS: usize = 8;

pub fn tidy(module: &mut Module, target: &Target) {
    each_function(module, target, |function, context| Some(tidied(function.clone(), context)));
}

pub(crate) fn tidied(mut function: Function, context: &mut Context<'_>) -> Function {
    if context.target.checks() {
        return ssa::promote_locals(&function, context).unwrap_or(function);
    }
    let mut before = Structure::of(&function);
    for _ in 0..MAX_ROUNDS {
        let steps = if before.locals == 0 { &STEPS[3..] } else { &STEPS };
        for (_, step) in steps {
            function = step(&function, context).unwrap_or(function);
        }
        let after = Structure::of(&function);
        if after == before || after == Structure::default() {
            break;
        }
        before = after;
    }
    function
}

/// What one round can leave for the next. Straight-line code without locals is done in one.
#[derive(Default, PartialEq, Eq)]
struct Structure {
    locals: usize,
    /// The instructions with regions, and the values that go into and out of them.
    control: usize,
    /// How many instructions there are, if there is any of the above for that to matter to.
    size: usize,
}

impl Structure {
    fn of(function: &Function) -> Structure {
        let (mut locals, mut control, mut size) = (0, 0, 0);
        for data in function.walk(function.body()).map(|inst| &function[inst]) {
            size += 1;
            locals += usize::from(data.op == Op::Local);
            if is_control(data.op) {
                control += 1 + data.args.len() + data.results.len();
            }
        }
        Structure { locals, control, size: if locals + control > 0 { size } else { 0 } }
    }
}

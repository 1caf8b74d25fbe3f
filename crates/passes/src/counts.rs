//! Compiles a kernel for the values of parameters that say how often its short loops run, such as a
//! filter's radius, so that those loops can be unrolled; and of those that scale a thread's id.
//!
//! Needs tidy code with calls inlined. A parameter is known by its offset in the uniform block.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use cranelift_entity::EntitySet;
use raddle_ir::{
    Builtin, Function, Inst, InstData, Module, Op, Rewrite, Rewriter, Storage, Type, Value, rewrite,
};

use crate::context::{Globals, each_function};
use crate::tidy::tidied;
use crate::{Target, lower_watched};

/// A loop with more instructions than this gains too little from being unrolled.
const MAX_SIZE: usize = 40;

/// The parameters on which short loops' lengths and an id's scales depend, in a module from a front end.
pub fn find_counts(mut module: Module, target: &Target) -> Vec<u64> {
    let mut counts = BTreeSet::new();
    // A fault in the program shows again when it is compiled.
    let _ = lower_watched(&mut module, target, &mut |pass, _, module| {
        if pass != "counts" {
            return ControlFlow::Continue(());
        }
        for function in module.callees_first().into_iter().map(|id| &module.functions[id]) {
            let (mut seen, mut pending) = (EntitySet::new(), Vec::new());
            for inst in function.walk(function.body()) {
                pending.extend(ends_of_counters(function, &function[inst]));
                pending.extend(scale_of_id(function, &function[inst]));
            }
            while let Some(value) = pending.pop() {
                counts.extend(word(&module.globals, function, value));
                let operands = function.expression(value).filter(|(op, _)| op.is_lanewise());
                pending
                    .extend(operands.iter().flat_map(|it| it.1).filter(|&&arg| seen.insert(arg)));
            }
        }
        ControlFlow::Break(())
    });
    counts.into_iter().collect()
}

/// For a short loop: where its counters start, and what it compares them with.
fn ends_of_counters(function: &Function, data: &InstData) -> Vec<Value> {
    let Op::Loop(_) = data.op else { return Vec::new() };
    let (body, mut ends) = (data.regions[0], Vec::new());
    if function.walk(body).nth(MAX_SIZE).is_some() {
        return ends;
    }
    let carried = function.params(body).iter().zip(&data.args).zip(&function.exit(body).args);
    for ((&counter, &first), &next) in carried {
        if function.split_constant(next).0 != counter || function.as_const(next).is_some() {
            continue;
        }
        for test in function.insts(body).iter().map(|&inst| &function[inst]) {
            let is_test =
                matches!(test.op, Op::ULt | Op::ULe | Op::SLt | Op::SLe | Op::Eq | Op::Ne);
            if is_test && test.args.iter().any(|&arg| arg == counter || arg == next) {
                ends.extend(test.args.iter().copied().chain([first]));
            }
        }
    }
    ends
}

/// What a thread's x is multiplied or divided by, such as a number of channels.
fn scale_of_id(function: &Function, data: &InstData) -> Option<Value> {
    let is_id = |value| function.expression(value) == Some((Op::Thread(Builtin::GlobalX), &[]));
    match (data.op, &data.args[..]) {
        (Op::Mul | Op::UDiv | Op::URem | Op::SDiv | Op::SRem, &[id, scale]) if is_id(id) => {
            Some(scale)
        }
        (Op::Mul, &[scale, id]) if is_id(id) => Some(scale),
        _ => None,
    }
}

/// The offset of the 32-bit parameter that a value is.
fn word(globals: &Globals, function: &Function, value: Value) -> Option<u64> {
    (*function.ty(value) == Type::I32).then(|| offset(globals, function, value))?
}

/// Where in the uniform block a value was loaded from, or a pointer points.
fn offset(globals: &Globals, function: &Function, value: Value) -> Option<u64> {
    let (op, &[whole]) = function.expression(value)? else { return None };
    let within = match op {
        Op::Address => {
            let Storage::Uniform { offset, .. } = globals[function.as_global(whole)?].storage
            else {
                return None;
            };
            return Some(offset);
        }
        Op::Load(_) => 0,
        Op::Field(index) => function.pointee(whole).member(index)?.1,
        Op::Extract(index) => function.ty(whole).member(index)?.1,
        _ => return None,
    };
    Some(offset(globals, function, whole)? + within)
}

pub(crate) fn fix_counts(module: &mut Module, target: &Target) {
    if target.counts.is_empty() {
        return;
    }
    each_function(module, target, |function, context| {
        let fixed = rewrite(function, &mut Fixer { globals: context.globals, target });
        Some(tidied(fixed, context))
    });
}

struct Fixer<'a> {
    globals: &'a Globals,
    target: &'a Target,
}

impl Rewrite for Fixer<'_> {
    fn inst(&mut self, rewriter: &mut Rewriter<'_>, inst: Inst) {
        if let [result] = rewriter.old[inst].results[..]
            && let Some(offset) = word(self.globals, rewriter.old, result)
            && let Some(&(_, count)) = self.target.counts.iter().find(|(at, _)| *at == offset)
        {
            let count = rewriter.i32(count);
            return rewriter.set(result, count);
        }
        rewriter.copy(self, inst);
    }
}

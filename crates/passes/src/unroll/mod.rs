//! Unrolls loops whose trip count is a constant, where the code stays small.
//!
//! Leaves: tidy functions, without `unroll` hints or `known`, since no more can become known.

mod trips;

use raddle_ir::{DeviceKind, Function, Inst, Module, Op, Rewrite, Rewriter, Value, rewrite};

use crate::Target;
use crate::analysis::Locals;
use crate::context::each_function;
use crate::tidy::tidied;
use trips::Counter;

/// Unrolling can promote an array, and so make the trip count of another loop a constant.
const MAX_ROUNDS: usize = 3;

/// The most operations that a loop with a barrier may become, over all of a group's threads.
const GROUP_BUDGET: u32 = 1 << 19;

pub(crate) fn unroll(module: &mut Module, target: &Target) {
    let barrier_budget = barrier_budget(module, target);
    each_function(module, target, |function, context| {
        let mut result: Option<Function> = None;
        for _ in 0..MAX_ROUNDS {
            let function = result.as_ref().unwrap_or(function);
            let Some(unrolled) = unroll_once(function, barrier_budget) else { break };
            result = Some(tidied(unrolled, context));
        }
        let function = result.as_ref().unwrap_or(function);
        if function.ops().any(|op| op == Op::Known) {
            return Some(tidied(rewrite(function, &mut WithoutHints), context));
        }
        let has_hints = function.ops().any(|op| matches!(op, Op::Unroll(_)));
        if has_hints { Some(rewrite(function, &mut WithoutHints)) } else { result }
    });
}

/// On a CPU, constant indices let a whole group's shared memory stay in registers.
fn barrier_budget(module: &Module, target: &Target) -> u32 {
    let threads: u32 = module.kernel.group_size.iter().product();
    let can_pay = target.device == DeviceKind::Cpu && target.isa.lanes() >= 8;
    if can_pay { GROUP_BUDGET / threads.max(256) } else { 0 }
}

fn unroll_once(function: &Function, barrier_budget: u32) -> Option<Function> {
    if !function.ops().any(|op| matches!(op, Op::Loop(_))) {
        return None;
    }
    let locals = Locals::of(function);
    let counter = Counter::new(function, &locals, barrier_budget);
    let mut unroller = Unroller { counter, has_unrolled: false };
    let result = rewrite(function, &mut unroller);
    unroller.has_unrolled.then_some(result)
}

struct Unroller<'a> {
    counter: Counter<'a>,
    has_unrolled: bool,
}

impl Rewrite for Unroller<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        let known = |value: Value| r.as_bits(r.peek(value)?);
        let Op::Loop(label) = data.op else { return r.copy(self, inst) };
        // Each copy of an array operation would be another kernel to compile.
        if old.walk(data.regions[0]).any(|inner| old[inner].op.is_array_loop()) {
            return r.copy(self, inst);
        }
        let Some(trips) = self.counter.trips(inst, &known) else { return r.copy(self, inst) };
        self.has_unrolled = true;
        let (region, block) = (data.regions[0], Op::Block(r.relabel(label)));
        let (&exit, body) = old.insts(region).split_last().expect("a region ends with an exit");
        let mut carried = r.get_all(&data.args);
        r.open(&[]);
        for _ in 0..trips {
            r.set_all(old.params(region), &carried);
            for &inst in body.iter().filter(|&&inst| !matches!(old[inst].op, Op::Unroll(_))) {
                r.visit(self, inst);
            }
            if old[exit].op != Op::Continue(label) {
                r.visit(self, exit);
            } else if !r.has_ended() {
                carried = r.get_all(&old[exit].args);
            }
        }
        r.effect(Op::Unreachable, &[]);
        let copies = r.close();
        r.locate(inst);
        let results = r.enclose(block, &[], &[copies], &old.types(&data.results));
        r.set_all(&data.results, &results);
    }
}

struct WithoutHints;

impl Rewrite for WithoutHints {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: Inst) {
        let (old, data) = (r.old, &r.old[inst]);
        match data.op {
            Op::Unroll(_) => {}
            Op::Known => {
                let empty = r.zero(old.ty(data.results[0]).clone());
                r.set(data.results[0], empty);
            }
            _ => r.copy(self, inst),
        }
    }
}

//! What the passes over loops share: a loop's counter, its values on some trip, and a quicker loop before it.

use raddle_ir::{Function, InstData, Op, Rewriter, Type, Value, Values};
use rustc_hash::FxHashMap;

use crate::simplify::opposite;

/// A carried value that grows by a constant step, in a loop that leaves once it is past a limit.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub value: Value,
    pub first: Value,
    /// It comes from outside the loop.
    pub limit: Value,
    pub step: i64,
    /// How the value is compared with the limit, for the loop to go on.
    pub compare: Op,
    /// Where the test is among the loop's own instructions.
    pub test: usize,
}

impl Counter {
    pub fn of(function: &Function, data: &InstData) -> Option<Counter> {
        let body = data.regions[0];
        let (params, repeat) = (function.params(body), function.exit(body));
        matches!(repeat.op, Op::Continue(_)).then_some(())?;
        function.insts(body).iter().enumerate().find_map(|(test, &inst)| {
            let branch = &function[inst];
            let Op::If(own) = branch.op else { return None };
            let (op, &[a, b]) = function.expression(branch.args[0])? else { return None };
            let (value, limit, compare, leaving) = match op {
                Op::ULt | Op::ULe | Op::SLt | Op::SLe if params.contains(&a) => (a, b, op, 1),
                Op::ULt | Op::ULe | Op::SLt | Op::SLe => (b, a, opposite(op)?, 0),
                _ => return None,
            };
            let at = params.iter().position(|&param| param == value)?;
            let (stepped, step) = function.split_constant(repeat.args[at]);
            let mut leaves = function.walk(branch.regions[leaving]);
            let is_counter = stepped == value
                && (1..=1 << 24).contains(&step)
                && *function.ty(value) == Type::I32
                && is_outside(function, data, limit)
                && leaves.all(|inst| function[inst].op != Op::Break(own));
            is_counter.then_some(Counter {
                value,
                first: data.args[at],
                limit,
                step,
                compare,
                test,
            })
        })
    }

    pub fn is_signed(self) -> bool {
        matches!(self.compare, Op::SLt | Op::SLe)
    }

    /// How far below the limit the last value that passes is.
    pub fn gap(self) -> i64 {
        matches!(self.compare, Op::SLt | Op::ULt).into()
    }

    /// The operation that makes an `i64` of it.
    pub fn widening(self) -> Op {
        if self.is_signed() { Op::SExt } else { Op::ZExt }
    }
}

/// Whether a value is defined before a loop that carries something.
pub(super) fn is_outside(function: &Function, data: &InstData, value: Value) -> bool {
    function.as_const(value).is_some() || value < function.params(data.regions[0])[0]
}

/// Works out a loop's values ahead of it, for a trip on which some of what it carries is given.
pub(super) struct Trip<'a> {
    data: &'a InstData,
    known: FxHashMap<Value, Value>,
}

impl<'a> Trip<'a> {
    /// Each of `given` is an old parameter and its new value.
    pub fn new(data: &'a InstData, given: impl IntoIterator<Item = (Value, Value)>) -> Trip<'a> {
        Trip { data, known: given.into_iter().collect() }
    }

    /// `None` unless the value is arithmetic on those and on what is outside the loop.
    pub fn value(&mut self, rewriter: &mut Rewriter<'_>, value: Value) -> Option<Value> {
        let old = rewriter.old;
        if let Some(&new) = self.known.get(&value) {
            return Some(new);
        }
        if is_outside(old, self.data, value) {
            return Some(rewriter.get(value));
        }
        let (op, args) = old.expression(value).filter(|(op, _)| op.is_lanewise())?;
        let args: Values =
            args.iter().map(|&arg| self.value(rewriter, arg)).collect::<Option<_>>()?;
        Some(*self.known.entry(value).or_insert(rewriter.typed(op, &args, old.ty(value).clone())))
    }
}

/// Builds some code that takes as many of a loop's trips as it can, and then the loop itself, for
/// the rest. That code may leave by the loop's exits, and otherwise gives what is carried on.
pub(super) fn with_head_start(
    rewriter: &mut Rewriter<'_>,
    data: &InstData,
    head_start: impl FnOnce(&mut Rewriter<'_>) -> Values,
) {
    let label = data.op.label().expect("a loop has a label");
    let (end, types) = (rewriter.relabel(label), rewriter.old.types(&data.results));
    rewriter.open(&[]);
    let carried = head_start(rewriter);
    let rest = rewriter.relabel(label);
    let region = rewriter.copy_region(&mut (), data.regions[0]);
    let results = rewriter.enclose(Op::Loop(rest), &carried, &[region], &types);
    rewriter.effect(Op::Break(end), &results);
    let region = rewriter.close();
    let results = rewriter.enclose(Op::Block(end), &[], &[region], &types);
    rewriter.set_all(&data.results, &results);
}

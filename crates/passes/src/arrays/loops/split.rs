//! A `tabulate` of a few long reductions, as in the sums of a tall matrix's columns. Its indices
//! alone would leave workers idle, so one launch reduces runs of each, and a second combines those.

use raddle_ir::{ArrayLoop, Function, Inst, Op, Rewriter, Team, Value, Values};

use super::reduce::{BLOCK, Reduction, is_light, run_length};
use super::stored::Stored;
use super::{Body, Lowering};
use crate::arrays::control::{piece, pieces, product};
use crate::arrays::layout::Schedule;
use crate::arrays::work::{Meter, repeats};

/// More indices than this are enough to share out.
const MOST_INDICES: u64 = 1024;
const MOST_RUNS_LOG: u64 = 7;

/// What stands for the reduction in the launch being built.
pub(super) struct Split {
    partials: Vec<Stored>,
    /// The `tabulate`'s.
    indices: Values,
    /// In the first launch: the number and the length of the thread's run.
    run: Option<(Value, Value)>,
}

/// The one loop in a `tabulate`, if that is a light reduction whose length comes from outside.
pub(super) fn sole_reduction(function: &Function, inst: Inst, meter: &Meter) -> Option<Inst> {
    let map = function[inst].regions[0];
    let mut loops = function.walk(map).filter(|&inner| repeats(function[inner].op));
    let (only, None) = (loops.next()?, loops.next()) else { return None };
    let (Op::Reduce(_), Some(parts)) = (function[only].op, ArrayLoop::of(&function[only])) else {
        return None;
    };
    // Values are numbered in order, so one from outside is below all of a region's own.
    let first = *function.params(map).first()?;
    let is_outside = |&value: &Value| value < first || function.as_const(value).is_some();
    (function.insts(map).contains(&only)
        && function[only].args.iter().all(is_outside)
        && is_light(&meter.region(function, parts.map))
        && meter.inst(function, inst).is_pure())
    .then_some(only)
}

impl<'a> Lowering<'a> {
    pub(super) fn is_worth_splitting(
        r: &mut Rewriter<'_>,
        reduction: Inst,
        space: &[Value],
    ) -> Value {
        let (length, indices) = (r.get(r.old[reduction].args[0]), product(r, space));
        let (is_short, are_few) =
            (r.op_with(Op::ULt, length, 8 * BLOCK), r.op_with(Op::ULe, indices, MOST_INDICES));
        let is_long = r.not(is_short);
        r.op(Op::And, &[is_long, are_few])
    }

    /// Runs `fill` for each index of a `tabulate`, once the runs of its reduction have been reduced.
    pub(super) fn split(
        &mut self,
        r: &mut Rewriter<'_>,
        (inst, reduction): (Inst, Inst),
        space: &[Value],
        fill: Body<'_, 'a>,
    ) {
        let (old, args) = (r.old, r.get_all(&r.old[reduction].args));
        let length = run_length(r, args[0], BLOCK, MOST_RUNS_LOG);
        let sizes = [&[pieces(r, args[0], length)], space].concat();
        let partials = self.allocate_for(r, &args[1..], &sizes);
        let split = |indices: &[Value], run| {
            Some(Split { partials: partials.clone(), indices: indices.into(), run })
        };
        let reduce_run: Body<'_, 'a> = &mut |this, r, at| {
            this.split = split(&at[1..], Some((at[0], length)));
            this.evaluate(r, old[inst].regions[0], &at[1..]);
        };
        match Schedule::of(old, inst) {
            Schedule::Waves if self.has_waves() => self.for_each(r, Team::Wave, &sizes, reduce_run),
            _ => self.for_each_column(r, &sizes, reduce_run),
        }
        self.for_each(r, Team::Thread, space, &mut |this, r, indices| {
            this.split = split(indices, None);
            fill(this, r, indices);
        });
    }

    pub(super) fn reduce_split(
        &mut self,
        r: &mut Rewriter<'_>,
        it: &Reduction<'_>,
        Split { partials, indices, run }: Split,
    ) -> Values {
        let Some((number, length)) = run else { return self.gather(r, it, &partials, &indices) };
        let range = piece(r, number, length, it.count);
        let values = self.subtree(r, it, range);
        self.store(r, &partials, &[&[number], &indices[..]].concat(), &values);
        values
    }
}

//! `scatter` and `accumulate`.
//!
//! To accumulate, the first axis is cut into chunks by the sizes alone. Each chunk fills bins of its
//! own in order, and the chunks' bins are then combined in order, so that no atomic can reorder
//! floats. On a GPU, an exact operator that has an atomic takes that instead.

use raddle_ir::{ArrayLoop, AtomicOp, Function, Op, Rewriter, Team, Type, Value};

use super::scan::with_first;
use super::stored::Stored;
use super::{Lowering, Place};
use crate::arrays::control::{Counting, Guarded, piece, pieces};

const MAX_CHUNKS: u64 = 1024;
const LEAST_CHUNK: u64 = 2048;
/// A chunk has this many elements for each bin, so that clearing and combining bins costs little.
const ELEMENTS_PER_BIN: u64 = 8;

/// The atomic that does all that an operator does, on 32-bit integers.
fn as_atomic(function: &Function, parts: ArrayLoop<'_>) -> Option<AtomicOp> {
    let operator = parts.operator?;
    let (&[a, b], &[result]) = (function.params(operator), &function.exit(operator).args[..])
    else {
        return None;
    };
    let (op, args) = function.expression(result)?;
    let is_plain = function.insts(operator).len() == 2 && (args == [a, b] || args == [b, a]);
    let mut atomics = AtomicOp::ALL.iter().copied();
    atomics.find(|atomic| atomic.combiner() == Some(op) && is_plain && *function.ty(a) == Type::I32)
}

impl Lowering<'_> {
    fn fill(&mut self, r: &mut Rewriter<'_>, arrays: &[Stored], values: &[Value]) {
        let Some(first) = arrays.first() else { return };
        self.for_each(r, Team::Thread, &first.sizes, &mut |this, r, at| {
            this.store(r, arrays, at, values)
        });
    }

    /// Runs the map at some indices and, if the place that it gives exists, `land`.
    fn send(
        &mut self,
        r: &mut Rewriter<'_>,
        parts: ArrayLoop<'_>,
        indices: &[Value],
        land: impl FnOnce(&mut Self, &mut Rewriter<'_>, &[Value], &[Value]),
    ) {
        let (sent, bins) = (self.evaluate(r, parts.map, indices), r.get_all(parts.bins.as_slice()));
        let exists = r.op(Op::ULt, &[sent[0], bins[0]]);
        let guarded = Guarded::begin(r, exists);
        land(self, r, &with_first(sent[0], indices), &sent[1..]);
        guarded.end(r, &[], &[]);
    }

    pub(super) fn scatter(
        &mut self,
        r: &mut Rewriter<'_>,
        parts: ArrayLoop<'_>,
        results: &[Stored],
    ) {
        let space = r.get_all(parts.space);
        self.for_each(r, Team::Thread, &space, &mut |this, r, indices| {
            this.send(r, parts, indices, |this, r, place, values| {
                this.store(r, results, place, values)
            });
        });
    }

    pub(super) fn accumulate(
        &mut self,
        r: &mut Rewriter<'_>,
        parts: ArrayLoop<'_>,
        results: &[Stored],
    ) {
        let (space, neutrals) = (r.get_all(parts.space), r.get_all(parts.starts));
        let is_gpu_launch = self.target.is_gpu() && self.place == Place::Host;
        let Some(atomic) = as_atomic(r.old, parts).filter(|_| is_gpu_launch) else {
            return self.accumulate_in_chunks(r, parts, results);
        };
        self.fill(r, results, &neutrals);
        self.for_each(r, Team::Thread, &space, &mut |this, r, indices| {
            this.send(r, parts, indices, |this, r, place, values| {
                let (place, always) = (results[0].place(r, this.target, place), r.bool(true));
                r.op(Op::Update(atomic), &[results[0].memory, place, always, values[0]]);
            });
        });
    }

    fn accumulate_in_chunks(
        &mut self,
        r: &mut Rewriter<'_>,
        parts: ArrayLoop<'_>,
        results: &[Stored],
    ) {
        let (space, neutrals, shape) =
            (r.get_all(parts.space), r.get_all(parts.starts), r.get_all(&parts.shape()));
        let share = r.op_with(Op::UDiv, space[0], ELEMENTS_PER_BIN);
        let divisor = r.op_with(Op::UMax, shape[0], LEAST_CHUNK / ELEMENTS_PER_BIN);
        let chunks = r.op(Op::UDiv, &[share, divisor]);
        let chunks = r.op_with(Op::UMax, chunks, 1);
        let chunks = r.op_with(Op::UMin, chunks, MAX_CHUNKS);
        let length = pieces(r, space[0], chunks);
        let tables = self.allocate_for(r, &neutrals, &[&[chunks], &shape[..]].concat());
        let in_table = |chunk: Value, place: &[Value]| [&[chunk], place].concat();

        self.for_each_column(r, &with_first(chunks, &space), &mut |this, r, at| {
            let bins = Counting::below(r, shape[0], &[]);
            this.store(r, &tables, &in_table(at[0], &with_first(bins.index, at)), &neutrals);
            bins.end(r, &[]);
            let (first, end) = piece(r, at[0], length, space[0]);
            let elements = Counting::begin(r, first, end, &[]);
            let indices = with_first(elements.index, at);
            this.ranges.assume(r, &indices, &space);
            this.send(r, parts, &indices, |this, r, place, values| {
                let place = in_table(at[0], place);
                let so_far = this.load(r, &tables, &place);
                let next = this.combine(r, parts, &so_far, values);
                this.store(r, &tables, &place, &next);
            });
            elements.end(r, &[]);
        });
        self.for_each(r, Team::Thread, &shape, &mut |this, r, place| {
            let counting = Counting::below(r, chunks, &neutrals);
            let values = this.load(r, &tables, &in_table(counting.index, place));
            let next = this.combine(r, parts, &counting.carried, &values);
            let totals = counting.end(r, &next);
            this.store(r, results, place, &totals);
        });
    }
}

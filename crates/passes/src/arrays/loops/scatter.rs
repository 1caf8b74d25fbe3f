//! `scatter` and `accumulate`.
//!
//! To accumulate, the first axis is cut into chunks by the sizes alone. Each chunk fills bins of its
//! own in order, and the chunks' bins are then combined in order, so that no atomic can reorder
//! floats. On a GPU, an exact operator that has an atomic takes that instead.

use raddle_ir::{ArrayLoop, AtomicOp, Function, Op, Rewriter, Team, Type, Value};

use super::stored::Stored;
use super::{Body, Lowering, Place};
use crate::arrays::control::{Counting, Guarded, piece, pieces, replaced};

const MAX_CHUNKS: u64 = 1024;
const LEAST_CHUNK: u64 = 2048;
/// A chunk has this many elements for each bin, so that clearing and combining bins costs little.
const ELEMENTS_PER_BIN: u64 = 8;

/// The atomic that does all that an operator does, on 32-bit integers.
fn as_atomic(function: &Function, parts: ArrayLoop<'_>) -> Option<AtomicOp> {
    let op = plain_operator(function, parts)?;
    let atomic = AtomicOp::ALL.iter().copied().find(|atomic| atomic.combiner() == Some(op));
    atomic.filter(|_| *function.ty(parts.starts[0]) == Type::I32)
}

/// The one operation that an operator consists of, in either order.
pub(super) fn plain_operator(function: &Function, parts: ArrayLoop<'_>) -> Option<Op> {
    let operator = parts.operator?;
    let (&[a, b], &[result]) = (function.params(operator), &function.exit(operator).args[..])
    else {
        return None;
    };
    let (op, args) = function.expression(result)?;
    (function.insts(operator).len() == 2 && (args == [a, b] || args == [b, a])).then_some(op)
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
        land(self, r, &replaced(indices, 0, sent[0]), &sent[1..]);
        guarded.end(r, &[], &[]);
    }

    pub(super) fn scatter(
        &mut self,
        r: &mut Rewriter<'_>,
        parts: ArrayLoop<'_>,
        results: &[Stored],
    ) {
        let (old, space) = (r.old, r.get_all(parts.space));
        let body: Body<'_, '_> = &mut |this, r, indices| {
            let outer = this.scattering.replace((results.into(), indices.into()));
            let sent = this.evaluate(r, parts.map, indices);
            this.put(r, &sent);
            this.scattering = outer;
        };
        let puts = |region| old.walk(region).any(|inst| old[inst].op == Op::Put);
        let mut loops = old.walk(parts.map).filter(|&inst| matches!(old[inst].op, Op::Loop(_)));
        match loops.any(|inst| puts(old[inst].regions[0])) {
            true => self.for_each_solo(r, &space, body),
            false => self.for_each(r, Team::Thread, &space, body),
        }
    }

    /// Stores a place's elements in the results of the `scatter` being built, if it exists.
    pub(super) fn put(&self, r: &mut Rewriter<'_>, sent: &[Value]) {
        let (results, indices) = self.scattering.as_ref().expect("a `put` is in a `scatter`");
        for (result, &value) in results.iter().zip(&sent[1..]) {
            let exists = r.op(Op::ULt, &[sent[0], result.sizes[0]]);
            result.store(r, self.target, &replaced(indices, 0, sent[0]), exists, value);
        }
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

        self.for_each_column(r, &replaced(&space, 0, chunks), &mut |this, r, at| {
            let bins = Counting::below(r, shape[0], &[]);
            this.store(r, &tables, &in_table(at[0], &replaced(at, 0, bins.index)), &neutrals);
            bins.end(r, &[]);
            let (first, end) = piece(r, at[0], length, space[0]);
            let elements = Counting::begin(r, first, end, &[]);
            let indices = replaced(at, 0, elements.index);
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

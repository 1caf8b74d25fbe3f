//! Scans. The axis is cut into chunks by its length alone. One pass totals each chunk, and a second
//! starts each from the totals before it. A sum of integers can take any order, so along the last
//! axis the lanes of a wave share a chunk.

use raddle_ir::{Along, ArrayLoop, Builder, Op, Regrouping, Rewriter, Team, Value, Values};

use super::reduce::{LANES, Reduction, lane, lane_like};
use super::scatter::plain_operator;
use super::stored::Stored;
use super::{Body, Lowering, Place};
use crate::arrays::control::{Counting, Guarded, bit_length, number, piece, pieces, replaced};

/// A scan of up to 2^10 elements is one plain loop.
const LEAST_CHUNK_LOG: u64 = 10;
/// Keeps the chunks of neighbouring threads out of each other's cache sets.
const STAGGER: u64 = 32;

/// About the square root, which makes the two loops of the second pass equally long.
fn chunk_length(b: &mut Builder, count: Value) -> Value {
    let bits = bit_length(b, count);
    let half = b.op_with(Op::LShr, bits, 1);
    let half = b.op_with(Op::Add, half, 1);
    let (one, log) = (number(b, count, 1), b.op_with(Op::UMax, half, LEAST_CHUNK_LOG));
    let power = b.op(Op::Shl, &[one, log]);
    b.op_with(Op::Add, power, STAGGER)
}

struct Scan<'p> {
    parts: ArrayLoop<'p>,
    axis: usize,
    space: Values,
    neutrals: Values,
    chunk_length: Value,
}

impl Scan<'_> {
    /// Where the chunk starts and ends whose number is among some indices.
    fn chunk(&self, b: &mut Builder, at: &[Value]) -> (Value, Value) {
        piece(b, at[self.axis], self.chunk_length, self.space[self.axis])
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn scan(
        &mut self,
        r: &mut Rewriter<'_>,
        along: Along,
        parts: ArrayLoop<'_>,
        results: &[Stored],
    ) {
        let (space, neutrals) = (r.get_all(parts.space), r.get_all(parts.starts));
        let axis = if along == Along::First { 0 } else { space.len() - 1 };
        let chunk_length = chunk_length(r, space[axis]);
        let chunks = pieces(r, space[axis], chunk_length);
        let at_least_one = r.op_with(Op::UMax, chunks, 1);
        let all_but_last = replaced(&space, axis, r.op_with(Op::Sub, at_least_one, 1));
        let totals = self.allocate_for(r, &neutrals, &all_but_last);
        let it = Scan { parts, axis, space, neutrals, chunk_length };
        self.for_each_chunk(r, &it, &all_but_last, &mut |this, r, at| {
            let total = match this.place {
                Place::Wave => this.total_in_lanes(r, &it, at),
                _ => this.scan_in_order(r, &it, at, &it.neutrals, &[]),
            };
            this.store(r, &totals, at, &total);
        });
        self.for_each_chunk(r, &it, &replaced(&it.space, axis, chunks), &mut |this, r, at| {
            let earlier = Counting::below(r, at[axis], &it.neutrals);
            let total = this.load(r, &totals, &replaced(at, axis, earlier.index));
            let next = this.combine(r, parts, &earlier.carried, &total);
            let start = earlier.end(r, &next);
            match this.place {
                Place::Wave => this.scan_in_lanes(r, &it, at, start[0], results),
                _ => _ = this.scan_in_order(r, &it, at, &start, results),
            }
        });
    }

    fn for_each_chunk(
        &mut self,
        r: &mut Rewriter<'_>,
        it: &Scan<'_>,
        chunks: &[Value],
        body: Body<'_, 'a>,
    ) {
        let is_sum = plain_operator(r.old, it.parts) == Some(Op::Add)
            && self.meter.region(r.old, it.parts.map).is_plain();
        if it.axis + 1 < it.space.len() {
            self.for_each(r, Team::Thread, chunks, body);
        } else if is_sum && self.has_waves() && self.place == Place::Host {
            self.for_each(r, Team::Wave, chunks, body);
        } else {
            self.for_each_solo(r, chunks, body);
        }
    }

    /// Goes through a chunk, stores each prefix in the `kept` arrays, and gives the last.
    fn scan_in_order(
        &mut self,
        r: &mut Rewriter<'_>,
        it: &Scan<'_>,
        at: &[Value],
        start: &[Value],
        kept: &[Stored],
    ) -> Values {
        let (first, end) = it.chunk(r, at);
        let counting = Counting::begin(r, first, end, start);
        let indices = replaced(at, it.axis, counting.index);
        self.ranges.assume(r, &indices, &it.space);
        let values = self.evaluate(r, it.parts.map, &indices);
        let next = self.combine(r, it.parts, &counting.carried, &values);
        self.store(r, kept, &indices, &next);
        counting.end(r, &next)
    }

    fn total_in_lanes(&mut self, r: &mut Rewriter<'_>, it: &Scan<'_>, at: &[Value]) -> Values {
        let reduction = Reduction {
            parts: it.parts,
            order: Regrouping::Exact,
            row: at[..it.axis].into(),
            count: it.space[it.axis],
            neutrals: it.neutrals.clone(),
        };
        let chunk = it.chunk(r, at);
        self.subtree(r, &reduction, chunk)
    }

    fn scan_in_lanes(
        &mut self,
        r: &mut Rewriter<'_>,
        it: &Scan<'_>,
        at: &[Value],
        start: Value,
        results: &[Stored],
    ) {
        let (first, end) = it.chunk(r, at);
        let (rounds, own) = (Counting::begin(r, first, end, &[start]), lane_like(r, first));
        let indices = replaced(at, it.axis, r.op(Op::Add, &[rounds.index, own]));
        self.ranges.assume(r, &indices, &it.space);
        let exists = r.op(Op::ULt, &[indices[it.axis], end]);
        let guarded = Guarded::begin(r, exists);
        let values = self.at_threads(|this| this.evaluate(r, it.parts.map, &indices));
        let (value, lane) = (guarded.end(r, &values, &it.neutrals)[0], lane(r));
        // There is no lane before the first, and what is shuffled from none is zero.
        let within = (0..LANES.ilog2()).fold(value, |sum, level| {
            let earlier = r.op_with(Op::Sub, lane, 1 << level);
            let theirs = r.op(Op::Shuffle, &[sum, earlier]);
            r.op(Op::Add, &[sum, theirs])
        });
        let prefix = r.op(Op::Add, &[rounds.carried[0], within]);
        results[0].store(r, self.target, &indices, exists, prefix);
        let last = r.i32(LANES as u32 - 1);
        let total = r.op(Op::Shuffle, &[within, last]);
        let (next, step) = (r.op(Op::Add, &[rounds.carried[0], total]), number(r, first, LANES));
        rounds.end_by(r, step, &[next]);
    }
}

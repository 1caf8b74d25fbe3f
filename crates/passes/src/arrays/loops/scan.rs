//! Scans. The first axis is cut into chunks by its length alone. One pass totals each chunk, and a
//! second starts each from the totals before it.

use raddle_ir::{ArrayLoop, Builder, Op, Rewriter, Team, Value, Values};

use super::Lowering;
use super::stored::Stored;
use crate::arrays::control::{Counting, bit_length, piece, pieces};

/// A scan of up to 2^10 elements is one plain loop.
const LEAST_CHUNK_LOG: u64 = 10;
/// Keeps the chunks of neighbouring lanes out of each other's cache sets.
const STAGGER: u64 = 16;

/// About the square root, which makes the two loops of the second pass equally long.
fn chunk_length(b: &mut Builder, count: Value) -> Value {
    let bits = bit_length(b, count);
    let half = b.op_with(Op::LShr, bits, 1);
    let half = b.op_with(Op::Add, half, 1);
    let (one, log) = (b.bits(b.ty(count).clone(), 1), b.op_with(Op::UMax, half, LEAST_CHUNK_LOG));
    let power = b.op(Op::Shl, &[one, log]);
    b.op_with(Op::Add, power, STAGGER)
}

/// Some indices or sizes, with another first.
pub(super) fn with_first(first: Value, all: &[Value]) -> Values {
    [first].iter().chain(&all[1..]).copied().collect()
}

impl Lowering<'_> {
    pub(super) fn scan(&mut self, r: &mut Rewriter<'_>, parts: ArrayLoop<'_>, results: &[Stored]) {
        let (space, neutrals) = (r.get_all(parts.space), r.get_all(parts.starts));
        let length = chunk_length(r, space[0]);
        let chunks = pieces(r, space[0], length);
        let at_least_one = r.op_with(Op::UMax, chunks, 1);
        let all_but_last = with_first(r.op_with(Op::Sub, at_least_one, 1), &space);
        let totals = self.allocate_for(r, &neutrals, &all_but_last);
        let run = |this: &mut Self,
                   r: &mut Rewriter<'_>,
                   at: &[Value],
                   start: &[Value],
                   kept: &[Stored]| {
            let (first, end) = piece(r, at[0], length, space[0]);
            let counting = Counting::begin(r, first, end, start);
            let indices = with_first(counting.index, at);
            this.ranges.assume(r, &indices, &space);
            let values = this.evaluate(r, parts.map, &indices);
            let next = this.combine(r, parts, &counting.carried, &values);
            this.store(r, kept, &indices, &next);
            counting.end(r, &next)
        };
        self.for_each(r, Team::Thread, &all_but_last, &mut |this, r, at| {
            let total = run(this, r, at, &neutrals, &[]);
            this.store(r, &totals, at, &total);
        });
        self.for_each(r, Team::Thread, &with_first(chunks, &space), &mut |this, r, at| {
            let earlier = Counting::below(r, at[0], &neutrals);
            let total = this.load(r, &totals, &with_first(earlier.index, at));
            let next = this.combine(r, parts, &earlier.carried, &total);
            let start = earlier.end(r, &next);
            run(this, r, at, &start, results);
        });
    }
}

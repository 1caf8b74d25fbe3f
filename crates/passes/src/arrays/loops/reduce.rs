//! Reductions. The tree depends on the length alone, whoever computes it:
//!
//! - The elements are cut into *chains* of up to four *links*, each of up to eight elements. Links
//!   and chains are combined from left to right. The chains are then combined in pairs, the pairs
//!   in pairs, and so on. So no element is rounded more often than in NumPy.
//! - If the operator does not commute, a chain is 32 consecutive elements.
//! - If it does, each *block* of 1,024 elements is dealt out in turn to 32 chains, which suits the
//!   lanes of a wave. A last, shorter block has one chain for every 8 elements, or 32. But fewer than
//!   48 elements in all are one chain, of up to six links.
//!
//! Any aligned run of 2^n blocks is a subtree, so a launch may cut the elements into such runs.

use raddle_ir::{
    ArrayLoop, Builder, Builtin, Global, Inst, Op, Regrouping, Rewriter, Space, Span, Storage,
    Team, Type, Value, Values,
};

use super::stored::Stored;
use super::{Lowering, Place};
use crate::arrays::control::{Counting, Guarded, bit_length, number, piece, pieces, pieces_of};
use crate::arrays::work::{Work, with_inner};

pub(super) const LANES: u64 = 32;
const LINK: u64 = 8;
const CHAIN: u64 = 4 * LINK;
pub(super) const BLOCK: u64 = LANES * CHAIN;
/// A row shorter than this would leave most of a wave idle.
const SHORTEST_ROW: u64 = 48;
/// Beside an element that costs more than this, the test for idle lanes does not matter.
const LIGHT_COST: u64 = 16;

/// Gives the values of the subtree with some number.
type Leaf<'f, 'a> = &'f mut dyn FnMut(&mut Lowering<'a>, &mut Rewriter<'_>, Value) -> Values;

/// Gives the values of the link between two indices.
type Link<'f, 'a> = &'f mut dyn FnMut(&mut Lowering<'a>, &mut Rewriter<'_>, Value, Value) -> Values;

pub(super) fn lane(b: &mut Builder) -> Value {
    b.op(Op::Thread(Builtin::Lane), &[])
}

pub(super) fn lane_like(b: &mut Builder, like: Value) -> Value {
    let lane = lane(b);
    b.resize(lane, b.scalar(like))
}

/// Whether the reductions inside an operation are all short, if that is known before it runs.
pub(super) fn are_short(r: &mut Rewriter<'_>, outer: Inst) -> Option<Value> {
    let old = r.old;
    let inside: Vec<_> = with_inner(old, outer).collect();
    let reductions = inside.iter().filter(|&&inst| matches!(old[inst].op, Op::Reduce(_)));
    let mut all = r.bool(true);
    for count in reductions.map(|&inst| old[inst].args[0]) {
        let is_index =
            |&inst: &Inst| old[inst].regions.iter().any(|&own| old.params(own).contains(&count));
        if old.definer(count).is_some_and(|maker| inside.contains(&maker))
            || inside.iter().any(is_index)
        {
            return None;
        }
        let count = r.get(count);
        let is_short = r.op_with(Op::ULt, count, SHORTEST_ROW);
        all = r.op(Op::And, &[all, is_short]);
    }
    Some(all)
}

#[derive(Clone)]
pub(super) struct Reduction<'p> {
    pub parts: ArrayLoop<'p>,
    pub order: Regrouping,
    /// The indices that the map takes before the one that counts.
    pub row: Values,
    pub count: Value,
    pub neutrals: Values,
}

pub(super) fn is_light(element: &Work) -> bool {
    element.is_plain() && element.cost <= LIGHT_COST
}

/// A power of two, of which up to so many runs cover a count.
pub(super) fn run_length(
    b: &mut Builder,
    count: Value,
    shortest: u64,
    most_runs_log: u64,
) -> Value {
    let bits = bit_length(b, count);
    let bits = b.op_with(Op::UMax, bits, u64::from(shortest.ilog2()) + most_runs_log);
    let (log, one) = (b.op_with(Op::Sub, bits, most_runs_log), number(b, count, 1));
    b.op(Op::Shl, &[one, log])
}

/// How many chains a block of some length has.
fn chains_in(b: &mut Builder, it: &Reduction<'_>, length: Value) -> Value {
    let (chains, is_short) =
        (pieces_of(b, length, LINK), b.op_with(Op::ULt, it.count, SHORTEST_ROW));
    let [one, lanes] = [1, LANES].map(|most| number(b, length, most));
    let most = b.op(Op::Select, &[is_short, one, lanes]);
    b.op(Op::UMin, &[chains, most])
}

/// Where the piece of some number and size starts and ends, within `from..to`.
fn piece_of(
    b: &mut Builder,
    piece_number: Value,
    size: u64,
    (from, to): (Value, Value),
) -> (Value, Value) {
    let skipped = b.op_with(Op::Mul, piece_number, size);
    let start = b.op(Op::Add, &[from, skipped]);
    let end = b.op_with(Op::Add, start, size);
    (start, b.op(Op::UMin, &[end, to]))
}

impl<'a> Lowering<'a> {
    pub(super) fn reduce(
        &mut self,
        r: &mut Rewriter<'_>,
        order: Regrouping,
        parts: ArrayLoop<'_>,
    ) -> Values {
        let (count, neutrals) = (r.get(parts.space[0]), r.get_all(parts.starts));
        let it = Reduction { parts, order, row: Values::new(), count, neutrals };
        if let Some(split) = self.split.take() {
            return self.reduce_split(r, &it, split);
        }
        let zero = number(r, count, 0);
        match r.as_bits(count) {
            Some(length) if length <= LINK => {
                (0..length).fold(it.neutrals.clone(), |so_far, at| {
                    let index = number(r, count, at);
                    self.step(r, &it, &so_far, index)
                })
            }
            _ if self.place == Place::Host => self.launch_reduction(r, &it),
            _ => self.subtree(r, &it, (zero, count)),
        }
    }

    fn launch_reduction(&mut self, r: &mut Rewriter<'_>, it: &Reduction<'_>) -> Values {
        let most_runs_log = if self.target.is_gpu() { 13 } else { 9 };
        // A CPU takes a run to be worth a worker, so cheap elements need a longer one.
        let is_cheap = !self.target.is_gpu() && !self.meter.region(r.old, it.parts.map).loops;
        let shortest_run = if is_cheap { 16 * BLOCK } else { BLOCK };
        let run = run_length(r, it.count, shortest_run, most_runs_log);
        let (runs, one) = (pieces(r, it.count, run), number(r, it.count, 1));
        let partials = self.allocate_for(r, &it.neutrals, &[runs]);
        let shares = self.has_waves() && it.order != Regrouping::Associative;
        self.for_each(
            r,
            if shares { Team::Wave } else { Team::Thread },
            &[runs],
            &mut |this, r, at| {
                let range = piece(r, at[0], run, it.count);
                let values = this.subtree(r, it, range);
                this.store(r, &partials, at, &values);
            },
        );
        if !self.target.is_gpu() {
            return self.gather(r, it, &partials, &[]);
        }
        let totals = self.allocate_for(r, &it.neutrals, &[one]);
        self.for_each(
            r,
            if self.has_waves() { Team::Wave } else { Team::Thread },
            &[one],
            &mut |this, r, at| {
                let values = this.gather(r, it, &partials, &[]);
                this.store(r, &totals, at, &values);
            },
        );
        let first = number(r, one, 0);
        self.load(r, &totals, &[first])
    }

    /// Combines the values of subtrees that lie in memory, down one column.
    pub(super) fn gather(
        &mut self,
        r: &mut Rewriter<'_>,
        it: &Reduction<'_>,
        partials: &[Stored],
        column: &[Value],
    ) -> Values {
        let count = partials.first().map_or(it.count, |partial| partial.sizes[0]);
        let or_neutral = |this: &Self, r: &mut Rewriter<'_>, index| {
            let exists = r.op(Op::ULt, &[index, count]);
            let guarded = Guarded::begin(r, exists);
            let values = this.load(r, partials, &[&[index], column].concat());
            guarded.end(r, &values, &it.neutrals)
        };
        if self.place != Place::Wave {
            return self.pairwise(r, it, count, &mut |this, r, index| or_neutral(this, r, index));
        }
        let waves = pieces_of(r, count, LANES);
        self.pairwise(r, it, waves, &mut |this, r, wave| {
            let (first, lane) = (r.op_with(Op::Mul, wave, LANES), lane_like(r, wave));
            let index = r.op(Op::Add, &[first, lane]);
            let values = or_neutral(this, r, index);
            this.across_lanes(r, it, values)
        })
    }

    /// Reduces a range that starts a block.
    pub(super) fn subtree(
        &mut self,
        r: &mut Rewriter<'_>,
        it: &Reduction<'_>,
        range: (Value, Value),
    ) -> Values {
        let (length, one) = (r.op(Op::Sub, &[range.1, range.0]), number(r, it.count, 1));
        match (it.order, self.place) {
            (Regrouping::Associative, _) => {
                let chains = pieces_of(r, length, CHAIN);
                self.pairwise(r, it, chains, &mut |this, r, chain| {
                    let chain = piece_of(r, chain, CHAIN, range);
                    this.chain(r, it, chain, one)
                })
            }
            (Regrouping::Exact, Place::Wave) => {
                let lanes = number(r, length, LANES);
                self.chains_in_lanes(r, it, range, lanes)
            }
            (Regrouping::Exact, _) => self.in_order(r, it, range, one),
            (Regrouping::Commutative, Place::Wave) => {
                let blocks = pieces_of(r, length, BLOCK);
                self.pairwise(r, it, blocks, &mut |this, r, block| {
                    let (start, end) = piece_of(r, block, BLOCK, range);
                    let length = r.op(Op::Sub, &[end, start]);
                    let chains = chains_in(r, it, length);
                    this.chains_in_lanes(r, it, (start, end), chains)
                })
            }
            (Regrouping::Commutative, _) => self.chains_in_turn(r, it, range, length),
        }
    }

    fn chains_in_turn(
        &mut self,
        r: &mut Rewriter<'_>,
        it: &Reduction<'_>,
        range: (Value, Value),
        length: Value,
    ) -> Values {
        let (blocks, rest) =
            (r.op_with(Op::UDiv, length, BLOCK), r.op_with(Op::URem, length, BLOCK));
        let (whole, last) = (r.op_with(Op::Mul, blocks, LANES), chains_in(r, it, rest));
        let chains = r.op(Op::Add, &[whole, last]);
        self.pairwise(r, it, chains, &mut |this, r, chain| {
            let (block, lane) =
                (r.op_with(Op::UDiv, chain, LANES), r.op_with(Op::URem, chain, LANES));
            let (start, end) = piece_of(r, block, BLOCK, range);
            let (is_whole, lanes) = (r.op(Op::ULt, &[chain, whole]), number(r, chain, LANES));
            let (first, step) =
                (r.op(Op::Add, &[start, lane]), r.op(Op::Select, &[is_whole, lanes, last]));
            this.chain(r, it, (first, end), step)
        })
    }

    fn step(
        &mut self,
        r: &mut Rewriter<'_>,
        it: &Reduction<'_>,
        so_far: &[Value],
        index: Value,
    ) -> Values {
        self.ranges.assume(r, &[index], &[it.count]);
        let values = self.evaluate(r, it.parts.map, &[&it.row[..], &[index]].concat());
        self.combine(r, it.parts, so_far, &values)
    }

    /// Combines the links of a chain, whose elements are a step apart within a range.
    fn links(
        &mut self,
        r: &mut Rewriter<'_>,
        it: &Reduction<'_>,
        (first, end): (Value, Value),
        step: Value,
        link: Link<'_, 'a>,
    ) -> Values {
        let stride = r.op_with(Op::Mul, step, LINK);
        let links = Counting::begin(r, first, end, &it.neutrals);
        let link_end = r.op(Op::Add, &[links.index, stride]);
        let link_end = r.op(Op::UMin, &[link_end, end]);
        let values = link(self, r, links.index, link_end);
        let next = self.at_threads(|this| this.combine(r, it.parts, &links.carried, &values));
        links.end_by(r, stride, &next)
    }

    /// Combines, from left to right, the elements of a range that are a step apart.
    fn in_order(
        &mut self,
        r: &mut Rewriter<'_>,
        it: &Reduction<'_>,
        (first, end): (Value, Value),
        step: Value,
    ) -> Values {
        let counting = Counting::begin(r, first, end, &it.neutrals);
        self.counters.insert(counting.index);
        let next = self.step(r, it, &counting.carried, counting.index);
        counting.end_by(r, step, &next)
    }

    fn chain(
        &mut self,
        r: &mut Rewriter<'_>,
        it: &Reduction<'_>,
        range: (Value, Value),
        step: Value,
    ) -> Values {
        self.links(r, it, range, step, &mut |this, r, first, end| {
            this.in_order(r, it, (first, end), step)
        })
    }

    /// Deals a range out to the first `chains` lanes, a round at a time, which keeps the loop uniform.
    fn chains_in_lanes(
        &mut self,
        r: &mut Rewriter<'_>,
        it: &Reduction<'_>,
        range: (Value, Value),
        chains: Value,
    ) -> Values {
        let is_light = is_light(&self.meter.region(r.old, it.parts.map));
        let values = self.links(r, it, range, chains, &mut |this, r, first, end| {
            if !is_light {
                return this.link_in_lanes(r, it, (first, end), chains);
            }
            let length = r.op(Op::Sub, &[end, first]);
            let is_full = r.op_with(Op::Eq, length, LINK * LANES);
            let guarded = Guarded::begin(r, is_full);
            let values = this.full_link_in_lanes(r, it, first);
            guarded.end_or(r, &values, |r| this.link_in_lanes(r, it, (first, end), chains))
        });
        self.across_lanes(r, it, values)
    }

    fn full_link_in_lanes(
        &mut self,
        r: &mut Rewriter<'_>,
        it: &Reduction<'_>,
        first: Value,
    ) -> Values {
        let lane = lane_like(r, first);
        let own = r.op(Op::Add, &[first, lane]);
        (0..LINK).fold(it.neutrals.clone(), |so_far, round| {
            let index = r.op_with(Op::Add, own, round * LANES);
            self.at_threads(|this| this.step(r, it, &so_far, index))
        })
    }

    fn link_in_lanes(
        &mut self,
        r: &mut Rewriter<'_>,
        it: &Reduction<'_>,
        (first, end): (Value, Value),
        chains: Value,
    ) -> Values {
        let (rounds, lane) = (Counting::begin(r, first, end, &it.neutrals), lane_like(r, chains));
        let left = r.op(Op::Sub, &[end, rounds.index]);
        let busy = r.op(Op::UMin, &[left, chains]);
        let is_busy = r.op(Op::ULt, &[lane, busy]);
        let guarded = Guarded::begin(r, is_busy);
        let index = r.op(Op::Add, &[rounds.index, lane]);
        let next = self.at_threads(|this| this.step(r, it, &rounds.carried, index));
        let next = guarded.end(r, &next, &rounds.carried);
        rounds.end_by(r, chains, &next)
    }

    fn across_lanes(
        &mut self,
        r: &mut Rewriter<'_>,
        it: &Reduction<'_>,
        mut values: Values,
    ) -> Values {
        let shuffled = |r: &mut Rewriter<'_>, values: &[Value], from: Value| -> Values {
            values.iter().map(|&value| r.op(Op::Shuffle, &[value, from])).collect()
        };
        let lane = lane(r);
        for level in 0..LANES.ilog2() {
            let partner = r.op_with(Op::Xor, lane, 1 << level);
            let theirs = shuffled(r, &values, partner);
            values = self.at_threads(|this| this.combine(r, it.parts, &values, &theirs));
        }
        let first = r.i32(0);
        shuffled(r, &values, first)
    }

    /// Combines subtrees in pairs, with a stack that holds one for each set bit of their count.
    /// It asks for at least one, which must be neutral if there are none.
    fn pairwise(
        &mut self,
        r: &mut Rewriter<'_>,
        it: &Reduction<'_>,
        count: Value,
        leaf: Leaf<'_, 'a>,
    ) -> Values {
        let span = std::mem::replace(&mut r.span, Span::NONE);
        let stacks: Vec<_> =
            it.neutrals.iter().map(|&neutral| self.stack(r, neutral, count)).collect();
        let (label, zero) = (r.label(), number(r, count, 0));
        let types = r.types(&[zero, zero]);
        let &[at, depth] = &r.open(&types)[..] else { unreachable!("two are carried") };
        let values = leaf(self, r, at);
        let next = r.op_with(Op::Add, at, 1);
        let (is_last, pairs) = (r.op(Op::ULe, &[count, next]), r.op(Op::TrailingZeros, &[next]));
        let pops = r.op(Op::Select, &[is_last, depth, pairs]);

        let popping = Counting::below(r, pops, &values);
        let above = r.op(Op::Sub, &[depth, popping.index]);
        let top = r.op_with(Op::Sub, above, 1);
        let earlier = self.load(r, &stacks, &[top]);
        let combined = self.combine(r, it.parts, &earlier, &popping.carried);
        let values = popping.end(r, &combined);

        r.when(is_last, |b| b.effect(Op::Break(label), &values));
        let top = r.op(Op::Sub, &[depth, pops]);
        self.at_threads(|this| this.store(r, &stacks, &[top], &values));
        let depth = r.op_with(Op::Add, top, 1);
        r.effect(Op::Continue(label), &[next, depth]);
        let (region, types) = (r.close(), r.types(&values));
        let values = r.enclose(Op::Loop(label), &[zero, zero], &[region], &types);
        r.span = span;
        values
    }

    /// It is not a `local`, which would be cleared for every reduction, however short.
    fn stack(&mut self, b: &mut Builder, neutral: Value, count: Value) -> Stored {
        let (element, depth): (Type, u64) = (b.ty(neutral).clone(), b.scalar(count).bits().into());
        let storage = Storage::Private { size: element.size() * depth };
        let global = self.globals.push(Global { name: "partials".into(), storage, span: b.span });
        let (memory, start, depth) =
            (b.global(global, Space::Private), number(b, count, 0), number(b, count, depth));
        Stored { memory, start, sizes: Values::from_elem(depth, 1), element }
    }
}

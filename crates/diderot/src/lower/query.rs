//! A strand's search of the grid, for `sphere`.
//!
//! It goes through the rows of cells that the sphere's box has. Strands that run together take
//! turns by row: those that are at the same one, and near each other along it, all try the entries
//! of all their cells. So each entry is read once for them all, and nothing is gathered. The extra
//! entries are outside a strand's sphere, so it sees the same neighbours in the same order.

use raddle_ir::{Op, Scalar, Value, Values};

use super::Lowerer;
use super::grid::{Grid, WIDEST_SPAN};
use super::sequence::Visit;
use super::terms::Term;
use crate::tree::Expr;

/// How many cells apart along a row two searches may start, and still share their entries.
const SHARED_SPAN: u64 = 16;
/// How many entries are sifted at a time.
const BATCH: u64 = 32;
/// No row has this key. It stands for the whole grid.
const EVERYWHERE: u64 = 0;

/// What a strand's queries need.
#[derive(Clone, Copy)]
pub struct Search {
    grid: Grid,
    own_entry: Value,
    /// A variable for the widest radius, if the grid goes by that.
    reach: Option<Value>,
}

struct Sphere {
    centre: Vec<Term>,
    radius: Term,
}

impl<'a> Lowerer<'a> {
    pub(super) fn begin_search(&mut self, grid: Grid, slot: Value, reach: Option<Value>) -> Search {
        let zero = self.f.b.zero(self.real.into());
        reach.into_iter().for_each(|reach| self.store(reach, zero));
        Search { grid, own_entry: self.get(grid.places, slot), reach }
    }

    /// Visits the other strands that are nearer to a centre than a radius.
    pub(super) fn query(&mut self, centre: &'a Expr, radius: &'a Expr, visit: Visit<'_, 'a>) {
        let search = self.search.expect("a method that makes queries has a grid");
        let (centre, radius, grid) = (self.data(centre), self.data(radius)[0], search.grid);
        let zero = self.f.terms.real(0.0);
        let radius = self.f.terms.op(Op::FMax, &[radius, zero]);
        let (centre, width) = (self.settle(&centre), self.force(radius));
        search.reach.into_iter().for_each(|reach| self.update(reach, Op::FMax, width));
        let [low, high] = [Op::FSub, Op::FAdd].map(|op| {
            let corner: Vec<_> =
                centre.iter().map(|&part| self.f.terms.op(op, &[part, radius])).collect();
            self.cell_of(grid.density, &corner)
        });
        let (is_vast, sphere) = (self.is_vast(grid, &low, &high), Sphere { centre, radius });
        let row: Values = low[1..].iter().map(|&index| self.cell(index)).collect();
        self.repeat(|l, finished| {
            let here: Values = row.iter().map(|&cell| l.load(cell)).collect();
            let (key, everywhere) = (l.row_key(&here), l.i32(EVERYWHERE as u32));
            let key = l.op(Op::Select, &[is_vast, everywhere, key]);
            l.in_turn(key, 1, |l, key| {
                l.in_turn(low[0], SHARED_SPAN, |l, first| {
                    let flipped = l.not(high[0]);
                    let least = l.op(Op::Least, &[flipped]);
                    let last = l.not(least);
                    l.try_cells(search, key, [first, last], &sphere, visit);
                    let was_last = l.next_row(&row, &low[1..], &high[1..]);
                    let is_over = l.op(Op::Or, &[was_last, is_vast]);
                    l.leave_if(is_over, finished);
                });
            });
        });
    }

    /// Runs `body` on the least value among the threads, if this one's is within a span of that.
    fn in_turn(&mut self, own: Value, span: u64, body: impl FnOnce(&mut Self, Value)) {
        let least = self.op(Op::Least, &[own]);
        let excess = self.op(Op::Sub, &[own, least]);
        let is_due = self.op_with(Op::ULt, excess, span);
        self.only_if(is_due, |l| body(l, least));
    }

    /// Whether a box of cells is too large to go through, so that every entry is to be tried.
    fn is_vast(&mut self, grid: Grid, low: &[Value], high: &[Value]) -> Value {
        let (length, mut rows) = (self.op(Op::Sub, &[high[0], low[0]]), self.i32(1));
        let longest = self.op_with(Op::Sub, grid.mask, SHARED_SPAN);
        let mut is_vast = self.op(Op::ULe, &[longest, length]);
        for (&low, &high) in low.iter().zip(high).skip(1) {
            let (span, limit) = (self.op(Op::Sub, &[high, low]), self.i32(WIDEST_SPAN));
            let is_wide = self.op(Op::ULe, &[limit, span]);
            let count = self.op_with(Op::Add, span, 1);
            (rows, is_vast) =
                (self.op(Op::Mul, &[rows, count]), self.op(Op::Or, &[is_vast, is_wide]));
        }
        let are_many = self.op(Op::ULt, &[grid.count, rows]);
        self.op(Op::Or, &[is_vast, are_many])
    }

    /// Moves the variables of a row's indices on within a box, and gives whether it was the last.
    fn next_row(&mut self, row: &[Value], low: &[Value], high: &[Value]) -> Value {
        let mut carries = self.bool(true);
        for ((&cell, &low), &high) in row.iter().zip(low).zip(high) {
            let index = self.load(cell);
            let is_last = self.op(Op::Eq, &[index, high]);
            let next = self.op_with(Op::Add, index, 1);
            let next = self.op(Op::Select, &[is_last, low, next]);
            let next = self.op(Op::Select, &[carries, next, index]);
            self.store(cell, next);
            carries = self.op(Op::And, &[carries, is_last]);
        }
        carries
    }

    /// Tries the entries of some cells of a row, whose buckets may wrap round.
    fn try_cells(
        &mut self,
        search: Search,
        key: Value,
        columns: [Value; 2],
        sphere: &Sphere,
        visit: Visit<'_, 'a>,
    ) {
        let (grid, is_everywhere) = (search.grid, self.op_with(Op::Eq, key, EVERYWHERE));
        let [first, last] = columns.map(|column| self.bucket(grid.mask, key, column));
        let (after, zero) = (self.op_with(Op::Add, last, 1), self.i32(0));
        let (start, end) = (self.get(grid.starts, first), self.get(grid.starts, after));
        let wraps = self.op(Op::ULt, &[last, first]);
        let lap = self.op(Op::Select, &[wraps, grid.count, zero]);
        let end = self.op(Op::Add, &[end, lap]);
        let [start, end] = [[zero, start], [grid.count, end]]
            .map(|[whole, part]| self.op(Op::Select, &[is_everywhere, whole, part]));
        let cursor = self.cell(start);
        self.repeat(|l, finished| {
            let unwrapped = l.load(cursor);
            let is_over = l.op(Op::Eq, &[unwrapped, end]);
            l.leave_if(is_over, finished);
            let wrapped = l.op(Op::Sub, &[unwrapped, grid.count]);
            let first = l.op(Op::UMin, &[unwrapped, wrapped]);
            let limits = [[end, unwrapped], [grid.count, first]].map(|ends| l.op(Op::Sub, &ends));
            let count = l.op(Op::UMin, &limits);
            let count = l.op_with(Op::UMin, count, BATCH);
            l.update(cursor, Op::Add, count);
            let hits = l.sift(grid, key, [first, count], sphere);
            l.for_each_bit(hits, |l, bit| {
                let entry = l.op(Op::Add, &[first, bit]);
                l.try_entry(search, entry, sphere, visit);
            });
        });
    }

    /// A bit for each of some entries that is in the row, and in the sphere of any of the threads.
    /// Whether one is cannot be foreseen, so this does not branch on it.
    fn sift(
        &mut self,
        grid: Grid,
        key: Value,
        [first, count]: [Value; 2],
        sphere: &Sphere,
    ) -> Value {
        let (none, is_everywhere) = (self.i32(0), self.op_with(Op::Eq, key, EVERYWHERE));
        let hits = self.cell(none);
        self.count_up(count, |l, index| {
            let entry = l.op(Op::Add, &[first, index]);
            let leaves = l.entry(grid, entry);
            // Rows can share buckets.
            let own_key = l.force(leaves[0]);
            let is_in_row = l.op(Op::Eq, &[own_key, key]);
            let is_near = l.contains(sphere, &leaves);
            let tests = [l.op(Op::Or, &[is_in_row, is_everywhere]), l.op(Op::Anyone, &[is_near])];
            let is_hit = l.op(Op::And, &tests);
            let is_hit = l.resize(is_hit, Scalar::I32);
            let hit = l.op(Op::Shl, &[is_hit, index]);
            l.update(hits, Op::Or, hit);
        });
        self.load(hits)
    }

    /// Runs `body` on the number of each bit that is set, from the lowest.
    fn for_each_bit(&mut self, bits: Value, body: impl FnOnce(&mut Self, Value)) {
        let left = self.cell(bits);
        self.repeat(|l, finished| {
            let bits = l.load(left);
            let (is_over, fewer) = (l.op_with(Op::Eq, bits, 0), l.op_with(Op::Sub, bits, 1));
            l.leave_if(is_over, finished);
            l.update(left, Op::And, fewer);
            let lowest = l.op(Op::TrailingZeros, &[bits]);
            body(l, lowest);
        });
    }

    fn entry(&mut self, grid: Grid, entry: Value) -> Vec<Term> {
        let layout = self.entry_layout();
        let start = self.word_of(entry, layout.width(), 0);
        self.read(grid.entries, start, &layout.scalars)
    }

    /// Visits an entry if it is another strand's, and in this one's sphere.
    fn try_entry(&mut self, search: Search, entry: Value, sphere: &Sphere, visit: Visit<'_, 'a>) {
        let (leaves, layout) = (self.entry(search.grid, entry), self.entry_layout());
        let tests = [self.op(Op::Ne, &[entry, search.own_entry]), self.contains(sphere, &leaves)];
        let is_found = self.op(Op::And, &tests);
        self.only_if(is_found, |l| {
            let members = l.members.variables.clone();
            let member = |(id, _)| match layout.find(id) {
                Some(range) => leaves[range].to_vec(),
                None => l.blank(&l.tree.variables[id].ty),
            };
            let strand = members.into_iter().flat_map(member).collect();
            visit(l, strand);
        });
    }

    fn contains(&mut self, Sphere { centre, radius }: &Sphere, entry: &[Term]) -> Value {
        let terms = &mut self.f.terms;
        let away: Vec<_> = entry[1..].iter().zip(centre).map(|(&a, &b)| terms.sub(a, b)).collect();
        let squares = [terms.contract(&away, &away, away.len())[0], terms.mul(*radius, *radius)];
        let is_near = terms.op(Op::FLt, &squares);
        self.force(is_near)
    }
}

//! The spatial index of `sphere`: a hashed grid, rebuilt for each super-step by a counting sort.
//!
//! Its entries are copies of what strands read of each other, so they see the start of the step.
//! Cells that follow each other along x have buckets that do too, so a query reads one run of
//! entries for each row of cells. Within a bucket, entries are in the order of their slots.

use raddle_ir::{AtomicOp, Op, Scalar, Value, Values};

use super::Lowerer;
use super::memory::{load_run, store_run};
use super::population::{LIVING, Layout};
use super::sequence::Visit;
use super::terms::Term;
use crate::facts::Facts;
use crate::tree::{Expr, Role, VarId};

/// How many cells a typical radius spans along x, and along the other axes.
const CELLS_PER_RADIUS: [f64; 2] = [2.0, 0.5];
/// Odd numbers that scatter the rows of cells over the buckets.
const ROW_FACTORS: [u64; 2] = [0x9E37_79B1, 0x85EB_CA77];

#[derive(Clone, Copy)]
pub struct Grid {
    /// Cells to a unit of length along x, and along the other axes.
    density: [Value; 2],
    /// One less than the number of buckets, which is a power of two.
    mask: Value,
    /// For each bucket and one more, the number of entries before it.
    starts: Value,
    entries: Value,
    count: Value,
}

/// What a strand's queries need.
#[derive(Clone, Copy)]
pub struct Search {
    grid: Grid,
    slot: Value,
    /// A variable for the widest radius, if the grid goes by that.
    reach: Option<Value>,
}

impl<'a> Lowerer<'a> {
    /// Whether the radius of every query can be worked out before the strands run.
    pub(super) fn are_radii_global(&self) -> bool {
        let facts = Facts::of_exprs(self.tree, &self.methods.radii);
        let is_global =
            |&id: &VarId| matches!(self.tree.variables[id].role, Role::Global | Role::Constant);
        facts.reads.iter().all(is_global) && !facts.has_effects()
    }

    fn position(&self) -> VarId {
        self.tree.strand.position.expect("a strand that makes queries has a position")
    }

    /// An entry: the slot, the position, and the other state that methods read of other strands.
    fn entry_layout(&self) -> Layout {
        let others = self.methods.members.iter().copied().filter(|&id| id != self.position());
        self.layout(&[Scalar::I32], [self.position()].into_iter().chain(others))
    }

    /// The widest radius if it is global. If not, the mean of those in the last step, or before
    /// there are any, a guess at the distance between strands.
    fn typical_radius(&mut self) -> Term {
        if self.are_radii_global() {
            let radii: Vec<_> =
                self.methods.radii.iter().map(|radius| self.data(radius)[0]).collect();
            let zero = self.f.terms.real(0.0);
            return radii
                .into_iter()
                .fold(zero, |most, radius| self.f.terms.op(Op::FMax, &[most, radius]));
        }
        let (count, dimension) = (self.slot_count(), self.record.range(self.position()).len());
        let [zero, lowest] = [0.0, f64::NEG_INFINITY].map(|value| self.f.terms.real(value));
        let neutral = [vec![zero; 2], vec![lowest; 2 * dimension]].concat();
        let survey = |l: &mut Self, slot| {
            let records = l.records();
            let (reach, position) =
                (l.read_record(records, slot, 1..2)[0], l.stored_state(slot, l.position()));
            let terms = &mut l.f.terms;
            let (has_searched, one) = (terms.op(Op::FLt, &[zero, reach]), terms.real(1.0));
            let tally = [reach, terms.select(has_searched, one, zero)];
            tally
                .into_iter()
                .chain(position.iter().flat_map(|&part| [part, terms.neg(part)]))
                .collect()
        };
        let found = self.combine_in_threads(count, &neutral, survey, |terms, a, b| {
            (0..a.len())
                .map(|at| terms.op(if at < 2 { Op::FAdd } else { Op::FMax }, &[a[at], b[at]]))
                .collect()
        });
        let (count, terms) = (self.term(count), &mut self.f.terms);
        let extent = found[2..].chunks(2).fold(zero, |most, ends| {
            let extent = terms.add(ends[0], ends[1]);
            terms.op(Op::FMax, &[most, extent])
        });
        // This is right for strands on a line or a surface, and errs towards small cells otherwise.
        let count = terms.op(Op::SToF, &[count]);
        let across = if dimension == 1 { count } else { terms.op(Op::Sqrt, &[count]) };
        let (guess, mean) = (terms.div(extent, across), terms.div(found[0], found[1]));
        let has_searched = terms.op(Op::FLt, &[zero, found[1]]);
        terms.select(has_searched, mean, guess)
    }

    pub(super) fn build_grid(&mut self) -> Grid {
        let (slots, radius, layout) =
            (self.slot_count(), self.typical_radius(), self.entry_layout());
        let density = CELLS_PER_RADIUS.map(|cells| {
            let cells = self.f.terms.real(cells);
            let density = self.f.terms.div(cells, radius);
            self.force(density)
        });
        let (bounded, ones) = (self.op_with(Op::UMin, slots, 1 << 27), self.i32(u32::MAX));
        let wanted = self.word_of(bounded, 2, 63);
        let spare_bits = self.op(Op::LeadingZeros, &[wanted]);
        let mask = self.op(Op::LShr, &[ones, spare_bits]);
        let (buckets, zero) = (self.op_with(Op::Add, mask, 2), self.i32(0));
        let tallies = self.new_view(Scalar::I32, buckets);
        self.each(buckets, |l, bucket| l.set(tallies, bucket, zero));

        // Each strand's bucket, and its place there in the order in which threads happen to come.
        let words = self.word_of(slots, 2, 0);
        let tickets = self.new_view(Scalar::I32, words);
        self.each_living(|l, slot| {
            let position = l.stored_state(slot, l.position());
            let cell = l.cell_of(density, &position);
            let bucket = l.bucket(mask, &cell);
            let (after, one) = (l.op_with(Op::Add, bucket, 1), l.i32(1));
            let tally = l.op(Op::Element, &[tallies, after]);
            let (place, at) =
                (l.op(Op::Atomic(AtomicOp::Add), &[tally, one]), l.word_of(slot, 2, 0));
            store_run(l, tickets, at, &[bucket, place]);
        });
        let (starts, count) = self.running_sums(buckets, |l, bucket| l.get(tallies, bucket));
        let ticket = |l: &mut Self, slot| {
            let at = l.word_of(slot, 2, 0);
            let ticket = load_run(l, tickets, at, 2);
            (load_run(l, starts, ticket[0], 2), ticket[1])
        };
        let unordered = self.new_view(Scalar::I32, count);
        self.each_living(|l, slot| {
            let (bounds, place) = ticket(l, slot);
            let at = l.op(Op::Add, &[bounds[0], place]);
            l.set(unordered, at, slot);
        });
        let entries = self.new_records(count, layout.width());
        self.each_living(|l, slot| {
            let bounds = ticket(l, slot).0;
            let rank = l.rank(unordered, &bounds, slot);
            let mut entry = vec![l.term(slot)];
            entry.extend(layout.variables.iter().flat_map(|(id, _)| l.stored_state(slot, *id)));
            let at = l.word_of(rank, layout.width(), 0);
            l.write(entries, at, &entry);
        });
        Grid { density, mask, starts, entries, count }
    }

    fn each_living(&mut self, body: impl FnOnce(&mut Self, Value)) {
        let slots = self.slot_count();
        self.each(slots, |l, slot| {
            let is_living = l.has_status(slot, LIVING);
            l.only_if(is_living, |l| body(l, slot));
        });
    }

    /// Where a slot would be if those between two bounds were sorted.
    fn rank(&mut self, slots: Value, bounds: &[Value], slot: Value) -> Value {
        let (rank, count) = (self.cell(bounds[0]), self.op(Op::Sub, &[bounds[1], bounds[0]]));
        self.count_up(count, |l, index| {
            let at = l.step(bounds[0], index, 1);
            let other = l.get(slots, at);
            let is_earlier = l.op(Op::ULt, &[other, slot]);
            let earlier = l.resize(is_earlier, Scalar::I32);
            l.update(rank, Op::Add, earlier);
        });
        self.load(rank)
    }

    fn cell_of(&mut self, density: [Value; 2], position: &[Term]) -> Values {
        let (density, terms) = (self.terms(&density), &mut self.f.terms);
        let index = |(axis, &part): (usize, &Term)| {
            let scaled = terms.mul(part, density[axis.min(1)]);
            let whole = terms.op(Op::Floor, &[scaled]);
            terms.op(Op::FToS, &[whole])
        };
        let cell: Vec<_> = position.iter().enumerate().map(index).collect();
        self.force_all(&cell)
    }

    fn bucket(&mut self, mask: Value, cell: &[Value]) -> Value {
        let mut hash = self.i32(0);
        for (&index, factor) in cell[1..].iter().zip(ROW_FACTORS) {
            let sum = self.op(Op::Add, &[hash, index]);
            let product = self.op_with(Op::Mul, sum, factor);
            let high = self.op_with(Op::LShr, product, 15);
            hash = self.op(Op::Xor, &[product, high]);
        }
        let bucket = self.op(Op::Add, &[hash, cell[0]]);
        self.op(Op::And, &[bucket, mask])
    }

    pub(super) fn begin_search(&mut self, grid: Grid, slot: Value, reach: Option<Value>) -> Search {
        let zero = self.f.b.zero(self.real.into());
        reach.into_iter().for_each(|reach| self.store(reach, zero));
        Search { grid, slot, reach }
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
        let (rows, is_exhaustive) = self.rows(grid, &low, &high);
        let row: Values = low[1..].iter().map(|&index| self.cell(index)).collect();
        self.count_up(rows, |l, _| {
            let here: Values = row.iter().map(|&cell| l.load(cell)).collect();
            let (first, count) = l.run_of_row(grid, [low[0], high[0]], &here, is_exhaustive);
            l.count_up(count, |l, index| {
                let unwrapped = l.step(first, index, 1);
                let wrapped = l.op(Op::Sub, &[unwrapped, grid.count]);
                let entry = l.op(Op::UMin, &[unwrapped, wrapped]);
                l.try_entry(search, entry, (&centre, radius), (&here, is_exhaustive), visit);
            });
            let mut carries = l.bool(true);
            for (axis, (&cell, &index)) in row.iter().zip(&here).enumerate() {
                let is_last = l.op(Op::Eq, &[index, high[axis + 1]]);
                let next = l.op_with(Op::Add, index, 1);
                let next = l.op(Op::Select, &[is_last, low[axis + 1], next]);
                let next = l.op(Op::Select, &[carries, next, index]);
                l.store(cell, next);
                carries = l.op(Op::And, &[carries, is_last]);
            }
        });
    }

    /// How many rows of cells a box has. If it is quicker to try every entry, that counts as one
    /// row, and the second result is true.
    fn rows(&mut self, grid: Grid, low: &[Value], high: &[Value]) -> (Value, Value) {
        let (length, one) = (self.op(Op::Sub, &[high[0], low[0]]), self.i32(1));
        let (mut rows, mut is_exhaustive) = (one, self.op(Op::ULe, &[grid.mask, length]));
        for (&low, &high) in low.iter().zip(high).skip(1) {
            let (span, limit) = (self.op(Op::Sub, &[high, low]), self.i32(1 << 15));
            let is_wide = self.op(Op::ULe, &[limit, span]);
            let count = self.op_with(Op::Add, span, 1);
            (rows, is_exhaustive) =
                (self.op(Op::Mul, &[rows, count]), self.op(Op::Or, &[is_exhaustive, is_wide]));
        }
        let are_many = self.op(Op::ULt, &[grid.count, rows]);
        is_exhaustive = self.op(Op::Or, &[is_exhaustive, are_many]);
        (self.op(Op::Select, &[is_exhaustive, one, rows]), is_exhaustive)
    }

    /// The first entry of some cells of a row, and how many there are. They may wrap round.
    fn run_of_row(
        &mut self,
        grid: Grid,
        [low, high]: [Value; 2],
        row: &[Value],
        is_exhaustive: Value,
    ) -> (Value, Value) {
        let [first, last] = [low, high].map(|x| self.bucket(grid.mask, &[&[x], row].concat()));
        let (after, zero) = (self.op_with(Op::Add, last, 1), self.i32(0));
        let (start, end) = (self.get(grid.starts, first), self.get(grid.starts, after));
        let wraps = self.op(Op::ULt, &[last, first]);
        let lap = self.op(Op::Select, &[wraps, grid.count, zero]);
        let end = self.op(Op::Add, &[end, lap]);
        let count = self.op(Op::Sub, &[end, start]);
        (start, self.op(Op::Select, &[is_exhaustive, grid.count, count]))
    }

    /// Visits an entry if it is in the sphere. Rows can share buckets, so it must be in the row too.
    fn try_entry(
        &mut self,
        search: Search,
        entry: Value,
        (centre, radius): (&[Term], Term),
        (row, is_exhaustive): (&[Value], Value),
        visit: Visit<'_, 'a>,
    ) {
        let (layout, head) = (self.entry_layout(), 1 + centre.len());
        let start = self.word_of(entry, layout.width(), 0);
        let mut leaves = self.read(search.grid.entries, start, &layout.scalars[..head]);
        let (cell, mut is_in_row) =
            (self.cell_of(search.grid.density, &leaves[1..]), self.bool(true));
        for (&own, &wanted) in cell[1..].iter().zip(row) {
            let agrees = self.op(Op::Eq, &[own, wanted]);
            is_in_row = self.op(Op::And, &[is_in_row, agrees]);
        }
        let counts = self.op(Op::Or, &[is_in_row, is_exhaustive]);
        let (counts, own_slot, terms) =
            (self.term(counts), self.term(search.slot), &mut self.f.terms);
        let away: Vec<_> = leaves[1..].iter().zip(centre).map(|(&a, &b)| terms.sub(a, b)).collect();
        let squares = [terms.contract(&away, &away, away.len())[0], terms.mul(radius, radius)];
        let tests = [terms.op(Op::FLt, &squares), terms.op(Op::Ne, &[leaves[0], own_slot])];
        let is_found = tests.into_iter().fold(counts, |all, test| terms.and(all, test));
        let is_found = self.force(is_found);
        self.only_if(is_found, |l| {
            let rest = l.op_with(Op::Add, start, head as u64);
            leaves.extend(l.read(search.grid.entries, rest, &layout.scalars[head..]));
            let members =
                l.members.variables.clone().into_iter().flat_map(|(id, _)| match layout.find(id) {
                    Some(range) => leaves[range].to_vec(),
                    None => l.blank(&l.tree.variables[id].ty),
                });
            let strand = members.collect();
            visit(l, strand);
        });
    }
}

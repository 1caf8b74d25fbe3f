//! The spatial index of `sphere`: a hashed grid, rebuilt for each super-step by a counting sort.
//!
//! Its entries are copies of what strands read of each other, so they see the start of the step.
//! Cells that follow each other along x have buckets that do too, so a query reads one run of
//! entries for each row of cells. Within a bucket, entries are in the order of their slots.
//! Strands run in the order of their entries, so that neighbouring lanes search the same cells.

use raddle_ir::{AtomicOp, Op, Scalar, Value, Values};

use super::Lowerer;
use super::memory::{load_run, store_run};
use super::population::{LIVING, Layout, List};
use super::terms::Term;
use crate::facts::Facts;
use crate::tree::{Role, VarId};

/// How many cells a typical radius spans along x, and along the other axes.
const CELLS_PER_RADIUS: [f64; 2] = [2.0, 0.5];
/// Rows of cells that are less than this far apart along each axis have different keys.
pub const WIDEST_SPAN: u32 = 1 << 14;
/// An odd number that scatters the rows of cells over the buckets.
const ROW_FACTOR: u64 = 0x9E37_79B1;

#[derive(Clone, Copy)]
pub struct Grid {
    /// Cells to a unit of length along x, and along the other axes.
    pub density: [Value; 2],
    /// One less than the number of buckets, which is a power of two.
    pub mask: Value,
    /// For each bucket and one more, the number of entries before it.
    pub starts: Value,
    pub entries: Value,
    pub count: Value,
    /// For each entry its slot, and for each living slot its entry.
    slots: Value,
    pub places: Value,
}

impl Grid {
    /// The living strands, with neighbours together.
    pub fn strands(self) -> List {
        List { slots: self.slots, count: self.count }
    }
}

impl Lowerer<'_> {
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

    /// An entry: its row's key, the position, and the other state that methods read of other strands.
    pub(super) fn entry_layout(&self) -> Layout {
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
            let key = l.row_key(&cell[1..]);
            let bucket = l.bucket(mask, key, cell[0]);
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
        let [ordered, places] = [count, slots].map(|count| self.new_view(Scalar::I32, count));
        self.each_living(|l, slot| {
            let bounds = ticket(l, slot).0;
            let rank = l.rank(unordered, &bounds, slot);
            l.set(ordered, rank, slot);
            l.set(places, slot, rank);
            let position = l.stored_state(slot, l.position());
            let cell = l.cell_of(density, &position);
            let key = l.row_key(&cell[1..]);
            let mut entry = vec![l.term(key)];
            entry.extend(layout.variables.iter().flat_map(|(id, _)| l.stored_state(slot, *id)));
            let at = l.word_of(rank, layout.width(), 0);
            l.write(entries, at, &entry);
        });
        Grid { density, mask, starts, entries, count, slots: ordered, places }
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

    pub(super) fn cell_of(&mut self, density: [Value; 2], position: &[Term]) -> Values {
        let (density, terms) = (self.terms(&density), &mut self.f.terms);
        let index = |(axis, &part): (usize, &Term)| {
            let scaled = terms.mul(part, density[axis.min(1)]);
            let whole = terms.op(Op::Floor, &[scaled]);
            terms.op(Op::FToS, &[whole])
        };
        let cell: Vec<_> = position.iter().enumerate().map(index).collect();
        self.force_all(&cell)
    }

    pub(super) fn bucket(&mut self, mask: Value, key: Value, column: Value) -> Value {
        let hash = (0..2).fold(key, |hash, _| {
            let product = self.op_with(Op::Mul, hash, ROW_FACTOR);
            let high = self.op_with(Op::LShr, product, 15);
            self.op(Op::Xor, &[product, high])
        });
        let bucket = self.op(Op::Add, &[hash, column]);
        self.op(Op::And, &[bucket, mask])
    }

    /// An odd number that rises with each row of a query.
    pub(super) fn row_key(&mut self, row: &[Value]) -> Value {
        let (zero, one) = (self.i32(0), self.i32(1));
        let pitch = 2 * WIDEST_SPAN as usize;
        let number = row.iter().rfold(zero, |number, &index| self.step(index, number, pitch));
        self.step(one, number, 2)
    }
}

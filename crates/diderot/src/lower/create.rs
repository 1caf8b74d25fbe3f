//! Makes strands: the first ones, and those of `new`.

use raddle_ir::{Op, Scalar, Value};

use super::memory::{load_run, store_run};
use super::population::{ACTIVE, LIVING, List, Population, Status};
use super::sequence::{Accumulator, Indexable, Sequence};
use super::terms::Term;
use super::{Binding, Lowerer};
use crate::facts::Facts;
use crate::tree::{Expr, VarId};

/// A grid's strands are listed by tiles, which have tiles within them: first so that rays which
/// share samples run one after another, and then so that a gang covers a square.
const TILES: [u64; 3] = [32, 4, 1];

/// The values of the iterators, for each strand.
enum Space<'a> {
    /// Every combination of some sequences' elements.
    Grid(Vec<Indexable<'a>>),
    /// Listed one after another, since one iterator's range depends on another.
    Listed(Sequence),
}

impl<'a> Lowerer<'a> {
    /// Makes the first strands, and gives the length of each iterator.
    pub(super) fn create(&mut self) -> Vec<Value> {
        let (tree, create) = (self.tree, &self.tree.create);
        self.span = create.span;
        let space = self.space();
        let sizes: Vec<_> = match &space {
            Space::Grid(axes) => axes.iter().map(|axis| self.count_of(axis)).collect(),
            Space::Listed(list) => vec![list.length],
        };
        let count = self.product(&sizes, "this makes more than 2^31 strands");
        let records = self.new_records(count, self.record.width());
        let is_tiled = sizes.len() > 1 && self.are_independent();
        let active = match is_tiled {
            true => List { slots: self.new_view(Scalar::I32, count), count },
            false => self.first_slots(count),
        };
        self.pin_heap();
        let (mut facts, state) = (
            Facts::of_exprs(tree, &create.args),
            Facts::of_blocks(tree, [&tree.strand.initialize]),
        );
        (facts.prints, facts.allocates) =
            (facts.prints || state.prints, facts.allocates || state.allocates);
        self.launch(count, &facts, |l, slot| {
            l.declare_iterators(&space, slot);
            let record = l.new_record(&create.args);
            l.commit(|l| l.write_record(records, slot, 0, &record));
            if is_tiled {
                let listed = l.tiled(slot, sizes[sizes.len() - 1], count);
                l.set(active.slots, slot, listed);
            }
        });
        let [records, slot_count, slots, count] =
            [records, count, active.slots, count].map(|value| self.cell(value));
        self.population = Some(Population { records, slot_count, active: List { slots, count } });
        sizes
    }

    fn space(&mut self) -> Space<'a> {
        let iterators = &self.tree.create.iterators;
        let reads = Facts::of_exprs(self.tree, iterators.iter().map(|(_, source)| source)).reads;
        if !iterators.iter().any(|(id, _)| reads.contains(id)) {
            return Space::Grid(
                iterators.iter().map(|(_, source)| self.indexable(source)).collect(),
            );
        }
        let list = self.accumulator();
        self.list_iterators(iterators, list);
        Space::Listed(self.accumulated(list))
    }

    fn list_iterators(&mut self, inner: &'a [(VarId, Expr)], list: Accumulator) {
        let Some(((id, source), inner)) = inner.split_first() else {
            let iterators = self.tree.create.iterators.iter();
            let values: Vec<_> = iterators.flat_map(|(id, _)| self.variable(*id)).collect();
            return self.append(list, &values);
        };
        self.iterate(source, &mut |l, value| {
            l.declare(*id, Binding::Data(value));
            l.deeper(|l| l.list_iterators(inner, list));
        });
    }

    fn declare_iterators(&mut self, space: &Space<'a>, slot: Value) {
        let ids = self.tree.create.iterators.iter().map(|(id, _)| *id);
        match space {
            Space::Grid(axes) => {
                let mut rest = slot;
                for (at, (id, axis)) in ids.zip(axes).enumerate().rev() {
                    let size = self.count_of(axis);
                    let outer =
                        if at == 0 { self.i32(0) } else { self.op(Op::UDiv, &[rest, size]) };
                    let passed = self.op(Op::Mul, &[outer, size]);
                    let index = self.op(Op::Sub, &[rest, passed]);
                    let value = self.element_at(axis, index);
                    self.declare(id, Binding::Data(value));
                    rest = outer;
                }
            }
            Space::Listed(list) => {
                let layout = self.layout(&[], ids);
                let (heap, start) =
                    (self.heap_words(), self.step(list.start, slot, layout.width()));
                let leaves = self.read(heap, start, &layout.scalars);
                for (id, range) in layout.variables {
                    self.declare(id, Binding::Data(leaves[range].to_vec()));
                }
            }
        }
    }

    /// The slot that comes at an index, if a grid is gone through by [`TILES`].
    fn tiled(&mut self, mut index: Value, width: Value, count: Value) -> Value {
        let (mut sizes, mut corner) =
            ([self.op(Op::UDiv, &[count, width]), width], [self.i32(0); 2]);
        // Each round takes a strip of what is left: of rows, then of columns, and so on.
        for (tile, axis) in TILES.into_iter().flat_map(|tile| [(tile, 0), (tile, 1)]) {
            let across = self.op(Op::UDiv, &[index, sizes[1 - axis]]);
            let skipped = self.op_with(Op::And, across, !(tile - 1));
            let passed = self.op(Op::Mul, &[skipped, sizes[1 - axis]]);
            let left = self.op(Op::Sub, &[sizes[axis], skipped]);
            index = self.op(Op::Sub, &[index, passed]);
            corner[axis] = self.op(Op::Add, &[corner[axis], skipped]);
            sizes[axis] = self.op_with(Op::UMin, left, tile);
        }
        let above = self.op(Op::Mul, &[corner[0], width]);
        self.op(Op::Add, &[above, corner[1]])
    }

    /// Runs a strand's initialisers, and gives its record.
    fn new_record(&mut self, args: &'a [Expr]) -> Vec<Term> {
        let (strand, values) = (&self.tree.strand, self.all_data(args));
        // A strand that makes another has the same variables.
        let own = strand.params.iter().chain(&strand.state);
        let parent: Vec<_> = own.filter_map(|id| self.f.bindings.remove_entry(id)).collect();
        strand
            .params
            .iter()
            .zip(values)
            .for_each(|(&id, value)| self.declare(id, Binding::Data(value)));
        self.block(&strand.initialize);
        let scalars = self.record.scalars.clone();
        let mut record: Vec<_> =
            scalars.into_iter().map(|scalar| self.f.terms.zero(scalar)).collect();
        record[0] = self.f.terms.int(Status::New as i32);
        for (id, range) in self.record.variables.clone() {
            record.splice(range, self.variable(id));
        }
        self.f.bindings.extend(parent);
        record
    }

    pub(super) fn spawn(&mut self, args: &'a [Expr]) {
        let record = self.new_record(args);
        self.append(self.births.expect("a method that has a `new` collects them"), &record);
    }

    /// Drops the dead, and adds the strands whose records the heap holds. For each slot,
    /// `born` has the start and the length of a sequence of them.
    pub(super) fn admit(&mut self, born: Value) {
        let parents = self.slot_count();
        let litter = |l: &mut Self, parent| {
            let start = l.word_of(parent, 2, 0);
            load_run(l, born, start, 2)
        };
        let (sums, total) = self.running_sums(parents, |l, parent| litter(l, parent)[1]);
        let has_births = self.op_with(Op::Ne, total, 0);
        self.only_if(has_births, |l| {
            let (living, width) = (l.select_from_all(LIVING), l.record.width());
            let count = l.op(Op::Add, &[living.count, total]);
            let (old, new, heap) = (l.records(), l.new_records(count, width), l.heap_words());
            l.each(living.count, |l, index| {
                let slot = l.slot_at(living, index);
                let [from, to] = [slot, index].map(|slot| l.word_of(slot, width, 0));
                let words = load_run(l, old, from, width);
                store_run(l, new, to, &words);
            });
            l.each(parents, |l, parent| {
                let (litter, before) = (litter(l, parent), l.sum_before(sums, parent));
                let slot = l.op(Op::Add, &[living.count, before]);
                let (to, words) = (l.word_of(slot, width, 0), l.word_of(litter[1], width, 0));
                l.copy([new, to], [heap, litter[0]], words);
            });
            let Population { records, slot_count, .. } = l.population();
            l.store(records, new);
            l.store(slot_count, count);
        });
        let active = self.select_from_all(ACTIVE);
        self.set_active(active);
    }
}

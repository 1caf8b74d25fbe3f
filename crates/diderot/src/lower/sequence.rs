//! Dynamic sequences, and iteration over every kind of sequence.
//!
//! A sequence's elements never change. Around them lies spare room, which belongs to one variable:
//! `s = s @ x` fills it in place, and any other use of `s` gives the elements with no room.

use raddle_ir::{Op, Value, Values};

use super::terms::Term;
use super::{Binding, Lowerer};
use crate::tree::{Expr, Operation, VarId};
use crate::types::Ty;

/// The leaves of a dynamic sequence.
#[derive(Clone, Copy)]
pub struct Sequence {
    /// The first word in the heap.
    pub start: Value,
    pub length: Value,
    /// How many more elements fit before the first, and after the last.
    pub room: [Value; 2],
}

impl Sequence {
    pub const LEAVES: usize = 4;

    pub fn of(leaves: &[Value]) -> Sequence {
        Sequence { start: leaves[0], length: leaves[1], room: [leaves[2], leaves[3]] }
    }

    pub fn leaves(self) -> Values {
        [self.start, self.length, self.room[0], self.room[1]].into()
    }
}

/// An index into [`Sequence::room`].
#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Front,
    Back,
}

/// What is done with each element.
pub type Visit<'v, 'a> = &'v mut dyn FnMut(&mut Lowerer<'a>, Vec<Term>);

/// A sequence whose elements can be had in any order.
pub enum Indexable<'a> {
    Range { first: Value, length: Value },
    Fixed(Vec<Term>, u32, &'a Ty),
    Stored(Sequence, &'a Ty),
}

/// A dynamic sequence in variables, to which elements are added.
#[derive(Clone, Copy)]
pub struct Accumulator([Value; Sequence::LEAVES]);

impl<'a> Lowerer<'a> {
    /// A variable's value, for a use that does not own it.
    pub(super) fn shared(&mut self, mut leaves: Vec<Term>, ty: &Ty) -> Vec<Term> {
        if ty.is_dynamic() {
            leaves[2..].fill(self.f.terms.int(0));
        }
        leaves
    }

    pub(super) fn sequence(&mut self, leaves: &[Term]) -> Sequence {
        Sequence::of(&self.force_all(leaves))
    }

    fn empty(&mut self) -> Sequence {
        Sequence::of(&[self.i32(0); Sequence::LEAVES])
    }

    /// A longer sequence, after `fill` has written its new elements from a word on.
    /// If the heap is full, it is empty instead.
    fn extend(
        &mut self,
        old: Sequence,
        width: usize,
        (end, count): (End, Value),
        fill: impl FnOnce(&mut Self, Value),
    ) -> Sequence {
        let (length, fits) = (
            self.op(Op::Add, &[old.length, count]),
            self.op(Op::ULe, &[count, old.room[end as usize]]),
        );
        let in_place = |l: &mut Self| {
            let (mut new, back) =
                (Sequence { length, ..old }, l.op_with(Op::Mul, count, width as u64));
            new.room[end as usize] = l.op(Op::Sub, &[old.room[end as usize], count]);
            if end == End::Front {
                new.start = l.op(Op::Sub, &[old.start, back]);
            }
            new.leaves()
        };
        let moved = |l: &mut Self| {
            let room = l.op_with(Op::LShr, old.length, 1);
            let capacity = l.step(length, room, 2);
            let (block, is_granted) = l.reserve(capacity, width);
            let granted = |l: &mut Self| {
                let (start, heap) = (l.step(block, room, width), l.heap_words());
                let target = if end == End::Front { l.step(start, count, width) } else { start };
                let words = l.op_with(Op::Mul, old.length, width as u64);
                l.copy([heap, target], [heap, old.start], words);
                Sequence { start, length, room: [room; 2] }.leaves()
            };
            l.branch(is_granted, granted, |l| l.empty().leaves())
        };
        let new = Sequence::of(&self.branch(fits, in_place, moved));
        let at =
            if end == End::Front { new.start } else { self.step(new.start, old.length, width) };
        let exists = self.op_with(Op::Ne, new.length, 0);
        self.only_if(exists, |l| fill(l, at));
        new
    }

    fn extend_by(&mut self, old: Sequence, end: End, leaves: &[Term], count: u32) -> Sequence {
        let (width, count) = (leaves.len() / count.max(1) as usize, self.i32(count));
        self.extend(old, width, (end, count), |l, at| {
            let heap = l.heap_words();
            l.write(heap, at, leaves);
        })
    }

    /// A dynamic sequence with the elements of a fixed one.
    pub(super) fn store_elements(&mut self, leaves: &[Term], length: u32) -> Vec<Term> {
        let empty = self.empty();
        let stored = self.extend_by(empty, End::Back, leaves, length);
        self.terms(&stored.leaves())
    }

    /// Any expression. If it is made by `@` from `owner`, it may take that variable's room.
    pub(super) fn concatenation(&mut self, expr: &'a Expr, owner: &mut Option<VarId>) -> Vec<Term> {
        let [left, right] = match (&expr.op, &expr.args[..]) {
            (Operation::Concatenate, [left, right]) => [left, right],
            (&Operation::Variable(id), _) if owner.take_if(|owner| *owner == id).is_some() => {
                return self.variable(id);
            }
            _ => return self.data(expr),
        };
        let (first, second) = (self.concatenation(left, owner), self.concatenation(right, owner));
        let joined = match (&left.ty, &right.ty) {
            (Ty::Fixed(_, m), Ty::Fixed(_, n)) => {
                return self.store_elements(&[first, second].concat(), m + n);
            }
            (Ty::Fixed(_, count), _) => {
                let old = self.sequence(&second);
                self.extend_by(old, End::Front, &first, *count)
            }
            (_, Ty::Fixed(_, count)) => {
                let old = self.sequence(&first);
                self.extend_by(old, End::Back, &second, *count)
            }
            (_, ty) => {
                let (old, more) = (self.sequence(&first), self.sequence(&second));
                let width = ty.element().map_or(0, |element| self.leaves(element).len());
                self.extend(old, width, (End::Back, more.length), |l, at| {
                    let (heap, words) =
                        (l.heap_words(), l.op_with(Op::Mul, more.length, width as u64));
                    l.copy([heap, at], [heap, more.start], words);
                })
            }
        };
        self.terms(&joined.leaves())
    }

    pub(super) fn accumulator(&mut self) -> Accumulator {
        let zero = self.i32(0);
        Accumulator(std::array::from_fn(|_| self.cell(zero)))
    }

    pub(super) fn accumulated(&mut self, accumulator: Accumulator) -> Sequence {
        Sequence::of(&accumulator.0.map(|cell| self.load(cell)))
    }

    pub(super) fn append(&mut self, accumulator: Accumulator, element: &[Term]) {
        let old = self.accumulated(accumulator);
        let new = self.extend_by(old, End::Back, element, 1).leaves();
        accumulator.0.iter().zip(new).for_each(|(&cell, leaf)| self.store(cell, leaf));
    }

    /// A range's length is known, so its room is taken at once.
    fn store_range(&mut self, source: &'a Expr) -> Sequence {
        let (range, empty) = (self.indexable(source), self.empty());
        let count = self.count_of(&range);
        self.extend(empty, 1, (End::Back, count), |l, start| {
            l.count_up(count, |l, index| {
                let (heap, at, element) =
                    (l.heap_words(), l.step(start, index, 1), l.element_at(&range, index));
                l.write(heap, at, &element);
            });
        })
    }

    pub(super) fn collect(&mut self, source: &'a Expr) -> Vec<Term> {
        if matches!(source.op, Operation::Range) {
            let all = self.store_range(source);
            return self.terms(&all.leaves());
        }
        let elements = self.accumulator();
        self.iterate(source, &mut |l, element| l.append(elements, &element));
        let all = self.accumulated(elements);
        self.terms(&all.leaves())
    }

    /// An element of a dynamic sequence, or zero if there is no such.
    pub(super) fn stored_element(
        &mut self,
        leaves: &[Term],
        index: Term,
        element: &Ty,
    ) -> Vec<Term> {
        let (sequence, index) = (self.sequence(leaves), self.force(index));
        let test = |l: &mut Self| [l.op(Op::InBounds, &[index, sequence.length])][..].into();
        // A thread that found the heap full has lost elements, which is no fault of the program's.
        let has_failed = self.has_failed();
        let exists = self.branch(has_failed, |l| [l.bool(false)][..].into(), test)[0];
        let found = |l: &mut Self| {
            let value = l.element_at(&Indexable::Stored(sequence, element), index);
            l.force_all(&value)
        };
        let missing = |l: &mut Self| {
            let blank = l.blank(element);
            l.force_all(&blank)
        };
        let values = self.branch(exists, found, missing);
        self.terms(&values)
    }

    pub(super) fn indexable(&mut self, source: &'a Expr) -> Indexable<'a> {
        match (&source.op, &source.ty) {
            (Operation::Range, _) => {
                let (first, last) =
                    (self.scalar_value(&source.args[0]), self.scalar_value(&source.args[1]));
                let (is_empty, span) =
                    (self.op(Op::SLt, &[last, first]), self.op(Op::Sub, &[last, first]));
                let span = self.op_with(Op::UMin, span, (u32::MAX - 1).into());
                let (zero, length) = (self.i32(0), self.op_with(Op::Add, span, 1));
                Indexable::Range { first, length: self.op(Op::Select, &[is_empty, zero, length]) }
            }
            (_, Ty::Fixed(element, length)) => {
                let leaves = self.data(source);
                Indexable::Fixed(self.settle(&leaves), *length, element)
            }
            (op, ty) => {
                let leaves = if op.is_lazy() { self.collect(source) } else { self.data(source) };
                Indexable::Stored(self.sequence(&leaves), ty.element().expect("it is a sequence"))
            }
        }
    }

    pub(super) fn count_of(&mut self, sequence: &Indexable<'_>) -> Value {
        match sequence {
            Indexable::Range { length, .. } | Indexable::Stored(Sequence { length, .. }, _) => {
                *length
            }
            Indexable::Fixed(_, length, _) => self.i32(*length),
        }
    }

    /// The index must be in range.
    pub(super) fn element_at(&mut self, sequence: &Indexable<'_>, index: Value) -> Vec<Term> {
        match sequence {
            Indexable::Range { first, .. } => {
                let value = self.op(Op::Add, &[*first, index]);
                vec![self.term(value)]
            }
            Indexable::Fixed(leaves, length, element) => {
                let index = self.term(index);
                self.choose(leaves, *length, index, element)
            }
            Indexable::Stored(sequence, element) => {
                let scalars = self.leaves(element);
                let (heap, start) =
                    (self.heap_words(), self.step(sequence.start, index, scalars.len()));
                self.read(heap, start, &scalars)
            }
        }
    }

    pub(super) fn length_of(&mut self, source: &'a Expr) -> Value {
        match source.op {
            Operation::Strands(set) => self.census(set),
            Operation::Sphere | Operation::Comprehension(_) => {
                let (zero, one) = (self.i32(0), self.i32(1));
                let count = self.cell(zero);
                self.iterate(source, &mut |l, _| l.update(count, Op::Add, one));
                self.load(count)
            }
            _ => {
                let sequence = self.indexable(source);
                self.count_of(&sequence)
            }
        }
    }

    /// Goes through a sequence in order, without storing it.
    pub(super) fn iterate(&mut self, source: &'a Expr, visit: Visit<'_, 'a>) {
        match (&source.op, &source.args[..]) {
            (Operation::Comprehension(id), [inner, element]) => {
                self.iterate(inner, &mut |l, value| {
                    l.declare(*id, Binding::Data(value));
                    let element = l.data(element);
                    visit(l, element);
                })
            }
            (Operation::Sphere, [centre, radius]) => self.query(centre, radius, visit),
            (Operation::Strands(set), _) => {
                let count = self.candidates(*set);
                self.count_up(count, |l, index| l.visit_candidate(*set, index, visit));
            }
            _ => {
                let sequence = self.indexable(source);
                let count = self.count_of(&sequence);
                self.count_up(count, |l, index| {
                    let element = l.element_at(&sequence, index);
                    visit(l, element);
                });
            }
        }
    }
}

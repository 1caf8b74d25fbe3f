//! The strands' records, and the list of those that are active.
//!
//! Each strand has a slot, in the order of their making, and a record of words there: its status,
//! the radius of its widest query, and its variables. Threads go through the list, so strands that
//! have finished take up no lanes.

use std::ops::{Range, RangeInclusive};

use raddle_ir::{Op, Regrouping, Scalar, Type, Value, Values};

use super::Lowerer;
use super::control::Helper;
use super::sequence::Visit;
use super::terms::Term;
use crate::tree::{StrandSet, Tree, VarId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// Active, and its `start` method has yet to run.
    New,
    Running,
    Stable,
    Dead,
}

pub const ACTIVE: RangeInclusive<Status> = Status::New..=Status::Running;
pub const STABLE: RangeInclusive<Status> = Status::Stable..=Status::Stable;
pub const LIVING: RangeInclusive<Status> = Status::New..=Status::Stable;

/// Some variables, laid end to end after a header.
#[derive(Clone, Default)]
pub struct Layout {
    pub scalars: Vec<Scalar>,
    pub variables: Vec<(VarId, Range<usize>)>,
}

impl Layout {
    pub fn width(&self) -> usize {
        self.scalars.len()
    }

    pub fn find(&self, id: VarId) -> Option<Range<usize>> {
        self.variables.iter().find(|(other, _)| *other == id).map(|(_, range)| range.clone())
    }

    pub fn range(&self, id: VarId) -> Range<usize> {
        self.find(id).expect("the variable is part of the layout")
    }

    /// The variables that are dynamic sequences.
    pub fn sequences(&self, tree: &Tree) -> Vec<VarId> {
        self.variables
            .iter()
            .map(|(id, _)| *id)
            .filter(|&id| tree.variables[id].ty.is_dynamic())
            .collect()
    }
}

/// Some slots. With no view, they are the first `count`.
#[derive(Clone, Copy)]
pub struct List {
    pub slots: Value,
    pub count: Value,
}

/// Variables of host code.
#[derive(Clone, Copy)]
pub struct Population {
    pub records: Value,
    pub slot_count: Value,
    pub active: List,
}

impl<'a> Lowerer<'a> {
    pub(super) fn layout(
        &self,
        header: &[Scalar],
        variables: impl IntoIterator<Item = VarId>,
    ) -> Layout {
        let mut layout = Layout { scalars: header.to_vec(), variables: Vec::new() };
        for id in variables {
            let start = layout.width();
            layout.scalars.extend(self.leaves(&self.tree.variables[id].ty));
            layout.variables.push((id, start..layout.width()));
        }
        layout
    }

    pub(super) fn population(&self) -> Population {
        self.population.expect("strands are made before any code that can see them")
    }

    pub(super) fn records(&mut self) -> Value {
        let cell = self.population().records;
        self.load(cell)
    }

    pub(super) fn slot_count(&mut self) -> Value {
        let cell = self.population().slot_count;
        self.load(cell)
    }

    pub(super) fn active(&mut self) -> List {
        let List { slots, count } = self.population().active;
        List { slots: self.load(slots), count: self.load(count) }
    }

    pub(super) fn set_active(&mut self, list: List) {
        let List { slots, count } = self.population().active;
        self.store(slots, list.slots);
        self.store(count, list.count);
    }

    pub(super) fn first_slots(&mut self, count: Value) -> List {
        List { slots: self.zero(Type::view(Type::I32)), count }
    }

    pub(super) fn slot_at(&mut self, list: List, index: Value) -> Value {
        let length = self.length(list.slots);
        let is_direct = self.op_with(Op::Eq, length, 0);
        self.branch(is_direct, |_| [index][..].into(), |l| [l.get(list.slots, index)][..].into())[0]
    }

    /// Some of the leaves of a record.
    pub(super) fn read_record(
        &mut self,
        records: Value,
        slot: Value,
        range: Range<usize>,
    ) -> Vec<Term> {
        let start = self.word_of(slot, self.record.width(), range.start);
        let scalars = self.record.scalars[range].to_vec();
        self.read(records, start, &scalars)
    }

    pub(super) fn write_record(
        &mut self,
        records: Value,
        slot: Value,
        first: usize,
        leaves: &[Term],
    ) {
        let start = self.word_of(slot, self.record.width(), first);
        self.write(records, start, leaves);
    }

    pub(super) fn stored_state(&mut self, slot: Value, id: VarId) -> Vec<Term> {
        let records = self.records();
        self.read_record(records, slot, self.record.range(id))
    }

    pub(super) fn set_stored_state(&mut self, slot: Value, id: VarId, leaves: &[Term]) {
        let records = self.records();
        self.write_record(records, slot, self.record.range(id).start, leaves);
    }

    /// Whether a slot's status is from the first of some bounds to the second.
    fn is_between(&mut self, records: Value, slot: Value, [low, high]: [Value; 2]) -> Value {
        let status = self.read_record(records, slot, 0..1)[0];
        let status = self.force(status);
        let tests = [self.op(Op::ULe, &[low, status]), self.op(Op::ULe, &[status, high])];
        self.op(Op::And, &tests)
    }

    fn bounds(&mut self, statuses: RangeInclusive<Status>) -> [Value; 2] {
        [statuses.start(), statuses.end()].map(|&status| self.i32(status as u32))
    }

    pub(super) fn has_status(&mut self, slot: Value, statuses: RangeInclusive<Status>) -> Value {
        if statuses == LIVING && !self.can_die {
            return self.bool(true);
        }
        let (records, bounds) = (self.records(), self.bounds(statuses));
        self.is_between(records, slot, bounds)
    }

    /// Those of a list whose status is in a range, in the same order.
    pub(super) fn select(&mut self, from: List, statuses: RangeInclusive<Status>) -> List {
        let (records, [low, high]) = (self.records(), self.bounds(statuses));
        let (args, results) =
            ([records, from.slots, from.count, low, high], self.types(&[from.slots, from.count]));
        let list = self.call_helper(
            (Helper::SelectStrands, "select_strands"),
            &args,
            &results,
            |l, args| {
                let from = List { slots: args[1], count: args[2] };
                let (sums, count) = l.running_sums(from.count, |l, index| {
                    let slot = l.slot_at(from, index);
                    let is_kept = l.is_between(args[0], slot, [args[3], args[4]]);
                    l.resize(is_kept, Scalar::I32)
                });
                let is_unchanged = l.op(Op::Eq, &[count, from.count]);
                let slots = l.branch(
                    is_unchanged,
                    |_| [from.slots][..].into(),
                    |l| l.pack(from, sums, count),
                );
                [slots[0], count][..].into()
            },
        );
        List { slots: list[0], count: list[1] }
    }

    /// A view of the slots of a list at which some running sums go up.
    fn pack(&mut self, from: List, sums: Value, count: Value) -> Values {
        let slots = self.new_view(Scalar::I32, count);
        self.each(from.count, |l, index| {
            let (before, through) = (l.sum_before(sums, index), l.get(sums, index));
            let is_kept = l.op(Op::Ne, &[before, through]);
            l.only_if(is_kept, |l| {
                let slot = l.slot_at(from, index);
                l.set(slots, before, slot);
            });
        });
        [slots][..].into()
    }

    pub(super) fn select_from_all(&mut self, statuses: RangeInclusive<Status>) -> List {
        let count = self.slot_count();
        let all = self.first_slots(count);
        if statuses == LIVING && !self.can_die { all } else { self.select(all, statuses) }
    }

    /// How many strands a set has.
    pub(super) fn census(&mut self, set: StrandSet) -> Value {
        let (active, slots) = (self.active().count, self.slot_count());
        let living = match set {
            StrandSet::Active => return active,
            _ if !self.can_die => slots,
            _ => {
                let map = self.in_threads(&[Type::I32], |l, slot| {
                    let is_living = l.has_status(slot[0], LIVING);
                    [l.resize(is_living, Scalar::I32)][..].into()
                });
                let add =
                    self.in_threads(&[Type::I32; 2], |l, both| [l.op(Op::Add, both)][..].into());
                let operands = [slots, self.i32(0)];
                self.enclose(
                    Op::Reduce(Regrouping::Commutative),
                    &operands,
                    &[map, add],
                    &[Type::I32],
                )[0]
            }
        };
        if set == StrandSet::All { living } else { self.op(Op::Sub, &[living, active]) }
    }

    /// How many indices must be tried to find all of a set.
    pub(super) fn candidates(&mut self, set: StrandSet) -> Value {
        if set == StrandSet::Active { self.active().count } else { self.slot_count() }
    }

    /// Visits the strand at one such index, if it is in the set.
    pub(super) fn visit_candidate(&mut self, set: StrandSet, index: Value, visit: Visit<'_, 'a>) {
        let (slot, is_member) = match set {
            StrandSet::Active => {
                let active = self.active();
                (self.slot_at(active, index), self.bool(true))
            }
            StrandSet::Stable => (index, self.has_status(index, STABLE)),
            StrandSet::All => (index, self.has_status(index, LIVING)),
        };
        self.only_if(is_member, |l| {
            let members = l.members.variables.clone();
            let strand = members.into_iter().flat_map(|(id, _)| l.stored_state(slot, id)).collect();
            visit(l, strand);
        });
    }
}

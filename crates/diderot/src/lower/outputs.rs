//! Gathers the strands' outputs into arrays.

use raddle_ir::interface::Output;
use raddle_ir::{Op, Type, Value};

use super::Lowerer;
use super::memory::store_run;
use super::population::{List, STABLE};
use super::sequence::Indexable;
use super::terms::Term;
use crate::manifest::{self, ELEMENTS, LENGTHS};
use crate::tree::{VarId, Variable};
use crate::types::Ty;

/// Where one variable of every strand goes.
struct Column {
    variable: VarId,
    values: Value,
    /// For a dynamic sequence, the running sums of its lengths, and where its elements go.
    elements: Option<(Value, Value)>,
}

impl Lowerer<'_> {
    /// `sizes` are those of the iterators that made the strands.
    pub(super) fn write_outputs(&mut self, sizes: &[Value]) {
        let (list, sizes) = if self.tree.create.is_array {
            let count = self.slot_count();
            (self.first_slots(count), sizes.to_vec())
        } else {
            let stable = self.select_from_all(STABLE);
            (stable, vec![stable.count])
        };
        let mut finished = Vec::new();
        let columns =
            self.tree.strand.outputs.iter().map(|&id| self.column(id, list, &sizes, &mut finished));
        let columns: Vec<_> = columns.collect();
        self.each(list.count, |l, index| {
            let slot = l.slot_at(list, index);
            columns.iter().for_each(|column| l.write_cell(column, slot, index));
        });
        for (number, operands) in finished.iter().enumerate() {
            self.effect(Op::Output(number as u32), operands);
        }
    }

    /// Adds the operands of each `output` instruction that it will need to `finished`.
    fn column(
        &mut self,
        variable: VarId,
        list: List,
        sizes: &[Value],
        finished: &mut Vec<Vec<Value>>,
    ) -> Column {
        let Variable { name, ty, .. } = &self.tree.variables[variable];
        let mut array = |l: &mut Self, name: String, element: &Ty, sizes: &[Value]| {
            let (scalar, count) = (l.leaves(element)[0], element.numbers() as u32);
            let memory = l.allocate(&Type::array(scalar.into(), count), sizes);
            let (element, rank) = (l.data_type(element), sizes.len() as u8);
            l.interface.outputs.push(Output { name, element, rank });
            finished.push([&[memory], sizes].concat());
            l.typed(Op::View, &[memory], Type::view(scalar.into()))
        };
        self.manifest.outputs.push(manifest::Output {
            name: name.clone(),
            ty: ty.to_string(),
            is_sequence: ty.is_dynamic(),
        });
        let Ty::Dynamic(element) = ty else {
            return Column {
                variable,
                values: array(self, name.clone(), ty, sizes),
                elements: None,
            };
        };
        let (sums, total) = self.running_sums(list.count, |l, index| {
            let slot = l.slot_at(list, index);
            let leaves = l.stored_state(slot, variable);
            l.sequence(&leaves).length
        });
        let values = array(self, format!("{name}{LENGTHS}"), &Ty::Fixed(Ty::Int.into(), 2), sizes);
        let elements = array(self, format!("{name}{ELEMENTS}"), element, &[total]);
        Column { variable, values, elements: Some((sums, elements)) }
    }

    fn write_cell(&mut self, column: &Column, slot: Value, index: Value) {
        let (leaves, ty) =
            (self.stored_state(slot, column.variable), &self.tree.variables[column.variable].ty);
        let (Some((sums, elements)), Some(element)) = (column.elements, ty.element()) else {
            return self.write_element(column.values, index, &leaves);
        };
        let (sequence, first) = (self.sequence(&leaves), self.sum_before(sums, index));
        let extent = self.terms(&[first, sequence.length]);
        self.write_element(column.values, index, &extent);
        self.count_up(sequence.length, |l, index| {
            let (value, at) = (
                l.element_at(&Indexable::Stored(sequence, element), index),
                l.step(first, index, 1),
            );
            l.write_element(elements, at, &value);
        });
    }

    fn write_element(&mut self, numbers: Value, index: Value, leaves: &[Term]) {
        let (start, values) = (self.word_of(index, leaves.len(), 0), self.force_all(leaves));
        store_run(self, numbers, start, &values);
    }
}

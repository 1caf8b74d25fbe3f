//! Describes a type to the host, which lays values out by that.

use super::parameters::without_resources;
use raddle_ir::Type;
use raddle_ir::interface::{DataField, DataShape, DataType};

use super::Lowerer;
use crate::types::{Term, Ty};

/// How many pointers deep a parameter's type is described.
const MAX_POINTERS: usize = 4;

impl Lowerer<'_, '_> {
    /// `pointers` has the types to which the pointers on the way here point.
    pub(super) fn data_type(&mut self, ty: Ty, pointers: &mut Vec<Ty>) -> DataType {
        self.spend(4);
        let lowered = without_resources(&self.ir_type(ty));
        let layout = self.laid_out(&lowered);
        let shape = match (self.checker.types[ty], &layout, self.number_of(ty)) {
            (Term::Pointer(target), ..)
                if pointers.contains(&target)
                    || pointers.len() == MAX_POINTERS
                    || !self.errors.is_empty() =>
            {
                DataShape::Opaque
            }
            (Term::Pointer(target), ..) => {
                pointers.push(target);
                let target =
                    self.data_type(if target == Ty::VOID { Ty::UINT } else { target }, pointers);
                pointers.pop();
                DataShape::Pointer(Box::new(target))
            }
            (Term::Array(element, _), &Type::Array(_, count), _) => {
                DataShape::Array { element: Box::new(self.data_type(element, pointers)), count }
            }
            (_, &Type::Array(_, count), Some(element)) => DataShape::Vector { element, count },
            (_, Type::Matrix(matrix), Some(element)) => DataShape::Matrix {
                element,
                rows: matrix.rows.into(),
                columns: matrix.columns.into(),
                order: matrix.order,
            },
            (_, _, Some(number)) => DataShape::Number(number),
            _ => self.struct_shape(ty, &layout, pointers),
        };
        DataType { name: self.checker.show(ty), size: layout.size(), shape }
    }

    fn struct_shape(&mut self, ty: Ty, layout: &Type, pointers: &mut Vec<Ty>) -> DataShape {
        let Some(fields) = self.checker.fields(ty) else { return DataShape::Opaque };
        let mut described = Vec::new();
        for (index, field) in fields.iter().enumerate() {
            let Some((_, offset)) =
                layout.member(index as u32).filter(|(member, _)| member.size() > 0)
            else {
                continue;
            };
            let inner = self.data_type(field.ty, pointers);
            match (self.field_name(ty, index, field), inner.shape) {
                (None, shape) if inner.size == layout.size() => return shape,
                (None, DataShape::Struct(inherited)) => {
                    described.extend(
                        inherited
                            .into_iter()
                            .map(|field| DataField { offset: offset + field.offset, ..field }),
                    );
                }
                (None, _) => return DataShape::Opaque,
                (Some(name), shape) => {
                    described.push(DataField { name, offset, ty: DataType { shape, ..inner } })
                }
            }
        }
        DataShape::Struct(described)
    }
}

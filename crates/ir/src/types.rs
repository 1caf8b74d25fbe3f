//! Types, and their natural (C-like) layout in memory.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::interface::MatrixOrder;
use crate::{InterfaceId, NdArray, words};

words! {
    /// Integers have no sign: an operation says how it reads them.
    pub enum Scalar {
        Bool "bool",
        I8 "i8",
        I16 "i16",
        I32 "i32",
        I64 "i64",
        F16 "f16",
        F32 "f32",
        F64 "f64",
    }
}

impl Scalar {
    pub fn bits(self) -> u32 {
        match self {
            Scalar::Bool => 1,
            Scalar::I8 => 8,
            Scalar::I16 | Scalar::F16 => 16,
            Scalar::I32 | Scalar::F32 => 32,
            Scalar::I64 | Scalar::F64 => 64,
        }
    }

    /// Bytes in memory, where a `bool` takes four.
    pub fn size(self) -> u64 {
        if self == Scalar::Bool { 4 } else { u64::from(self.bits() / 8) }
    }

    pub fn is_int(self) -> bool {
        matches!(self, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::F16 | Scalar::F32 | Scalar::F64)
    }

    /// The integer of the same size in memory.
    pub fn as_int(self) -> Scalar {
        match self.size() {
            1 => Scalar::I8,
            2 => Scalar::I16,
            4 => Scalar::I32,
            _ => Scalar::I64,
        }
    }

    /// Every bit of the type set. A value's other bits are always zero.
    pub fn ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// Some bits of this type, read as a signed integer.
    pub fn signed(self, bits: u64) -> i64 {
        let spare = 64 - self.bits();
        ((bits << spare) as i64) >> spare
    }
}

words! {
    /// Where memory lives.
    pub enum Space {
        /// A buffer.
        Device "device",
        /// The launch's read-only block of parameters.
        Uniform "uniform",
        /// Read-only data that is part of the program.
        Constant "constant",
        /// One copy for each group.
        Shared "shared",
        /// One copy for each thread.
        Private "private",
        /// Any of the others.
        Generic "generic",
    }
}

/// A matrix's members are counted row by row, however it lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Matrix {
    pub element: Scalar,
    pub rows: u8,
    pub columns: u8,
    pub order: MatrixOrder,
}

/// A struct's fields, with the layout worked out once.
#[derive(Debug, PartialEq, Eq)]
pub struct Struct {
    fields: Vec<(Type, u64)>,
    size: u64,
    align: u64,
    leaves: u64,
}

/// Leaves the fields out, so that hashing takes no longer for a deeply nested type.
impl std::hash::Hash for Struct {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.fields.len(), self.size, self.align, self.leaves).hash(state);
    }
}

/// Two types of the same structure are the same type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Scalar(Scalar),
    /// One scalar for each of several threads: a machine vector. Only the vectoriser makes these.
    Lanes(Scalar, u8),
    /// Names one global's memory, or none.
    Memory(Space),
    /// A place that holds the type. It may be invalid: then it reads as zero and ignores writes.
    Pointer(Arc<Type>),
    /// A run of elements whose length is known at run time.
    View(Arc<Type>),
    /// Also stands for the source languages' short vectors.
    Array(Arc<Type>, u32),
    Matrix(Matrix),
    Struct(Arc<Struct>),
    /// A value of any type that has a table for the interface. Its size here counts only the
    /// header: [`crate::AnyValues`] has the real layout.
    Any(InterfaceId),
    /// It lies in no memory but a local variable's, and then only until SSA is constructed.
    NdArray(NdArray),
}

pub type Types = SmallVec<[Type; 2]>;

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Type {
        Type::Scalar(scalar)
    }
}

impl Type {
    pub const BOOL: Type = Type::Scalar(Scalar::Bool);
    pub const I8: Type = Type::Scalar(Scalar::I8);
    pub const I16: Type = Type::Scalar(Scalar::I16);
    pub const I32: Type = Type::Scalar(Scalar::I32);
    pub const I64: Type = Type::Scalar(Scalar::I64);
    pub const F16: Type = Type::Scalar(Scalar::F16);
    pub const F32: Type = Type::Scalar(Scalar::F32);
    pub const F64: Type = Type::Scalar(Scalar::F64);

    /// Where a stored view or pointer keeps its memory's id, its offset, and its length or validity.
    pub const VIEW_PART_OFFSETS: [u64; 3] = [0, 8, 16];

    pub fn pointer(to: Type) -> Type {
        Type::Pointer(Arc::new(to))
    }

    pub fn view(of: Type) -> Type {
        Type::View(Arc::new(of))
    }

    pub fn array(of: Type, count: u32) -> Type {
        Type::Array(Arc::new(of), count)
    }

    pub fn structure(fields: impl IntoIterator<Item = Type>) -> Type {
        let mut layout = Struct { fields: Vec::new(), size: 0, align: 1, leaves: 0 };
        let round_up = |size: u64, align| size.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        for field in fields {
            let offset = round_up(layout.size, field.align());
            layout.size = offset.saturating_add(field.size());
            layout.align = layout.align.max(field.align());
            layout.leaves = layout.leaves.saturating_add(field.leaves());
            layout.fields.push((field, offset));
        }
        layout.size = round_up(layout.size, layout.align);
        Type::Struct(Arc::new(layout))
    }

    /// The scalar, or the scalar in each lane.
    pub fn scalar(&self) -> Option<Scalar> {
        match *self {
            Type::Scalar(scalar) | Type::Lanes(scalar, _) => Some(scalar),
            _ => None,
        }
    }

    pub fn lanes(&self) -> Option<u8> {
        match *self {
            Type::Lanes(_, lanes) => Some(lanes),
            _ => None,
        }
    }

    /// Another scalar, in as many lanes as this type has.
    pub fn with_scalar(&self, scalar: Scalar) -> Type {
        self.lanes().map_or(Type::Scalar(scalar), |lanes| Type::Lanes(scalar, lanes))
    }

    /// What a pointer points to, or a view's element.
    pub fn target(&self) -> Option<&Type> {
        match self {
            Type::Pointer(target) | Type::View(target) => Some(target),
            _ => None,
        }
    }

    /// How many members an aggregate (an array, matrix or struct) has.
    pub fn member_count(&self) -> Option<u32> {
        match self {
            Type::Array(_, count) => Some(*count),
            Type::Matrix(matrix) => Some(u32::from(matrix.rows) * u32::from(matrix.columns)),
            Type::Struct(layout) => Some(layout.fields.len() as u32),
            _ => None,
        }
    }

    /// How far each index of an `element` of an array or a matrix can count.
    pub fn dimensions(&self) -> SmallVec<[u32; 2]> {
        match self {
            Type::Array(_, count) => [*count].into_iter().collect(),
            Type::Matrix(matrix) => [matrix.rows.into(), matrix.columns.into()].into(),
            _ => SmallVec::new(),
        }
    }

    /// An aggregate's member, and its offset in bytes.
    pub fn member(&self, index: u32) -> Option<(Type, u64)> {
        if index >= self.member_count()? {
            return None;
        }
        let at = u64::from(index);
        match self {
            Type::Array(element, _) => {
                Some(((**element).clone(), element.size().saturating_mul(at)))
            }
            Type::Matrix(Matrix { element, rows, columns, order }) => {
                let (rows, columns) = (u64::from(*rows), u64::from(*columns));
                let place = match order {
                    MatrixOrder::RowMajor => at,
                    MatrixOrder::ColumnMajor => at % columns * rows + at / columns,
                };
                Some((Type::Scalar(*element), place * element.size()))
            }
            Type::Struct(layout) => Some(layout.fields[index as usize].clone()),
            _ => None,
        }
    }

    /// The types of an aggregate's members; nothing for any other type.
    pub fn members(&self) -> impl Iterator<Item = Type> {
        (0..).map_while(|index| Some(self.member(index)?.0))
    }

    /// The type with what `replace` gives in place of it, or else of its members at any depth.
    pub fn replacing(&self, replace: &dyn Fn(&Type) -> Option<Type>) -> Type {
        replace(self).unwrap_or_else(|| match self {
            _ if !self.contains(&|member| replace(member).is_some()) => self.clone(),
            Type::Array(element, count) => Type::array(element.replacing(replace), *count),
            _ => Type::structure(self.members().map(|member| member.replacing(replace))),
        })
    }

    /// Whether the type, or a member at any depth, is of some kind.
    pub fn contains(&self, wanted: &dyn Fn(&Type) -> bool) -> bool {
        match self {
            _ if wanted(self) => true,
            Type::Array(element, _) => element.contains(wanted),
            Type::Struct(layout) => {
                // Looking at a repeated field once keeps this quick for structs of two of a kind.
                let mut runs = layout.fields.chunk_by(|a, b| a.0 == b.0);
                runs.any(|run| run[0].0.contains(wanted))
            }
            _ => false,
        }
    }

    /// What is left once every aggregate within is taken apart, each with its offset in bytes.
    pub fn leaf_layout(&self) -> Vec<(Type, u64)> {
        fn collect(ty: Type, offset: u64, leaves: &mut Vec<(Type, u64)>) {
            match ty.member_count() {
                None => leaves.push((ty, offset)),
                Some(_) if ty.leaves() == 0 => {}
                Some(count) => (0..count)
                    .filter_map(|index| ty.member(index))
                    .for_each(|(member, at)| collect(member, offset + at, leaves)),
            }
        }
        let mut leaves = Vec::new();
        collect(self.clone(), 0, &mut leaves);
        leaves
    }

    /// How many leaves come before an aggregate's member.
    pub fn leaves_before(&self, index: u32) -> u64 {
        match self {
            Type::Array(element, _) => element.leaves() * u64::from(index),
            _ => self.members().take(index as usize).map(|member| member.leaves()).sum(),
        }
    }

    /// How many values are left once every aggregate within is taken apart.
    pub fn leaves(&self) -> u64 {
        match self {
            Type::Array(element, count) => element.leaves().saturating_mul(u64::from(*count)),
            Type::Struct(layout) => layout.leaves,
            _ => self.member_count().map_or(1, u64::from),
        }
    }

    /// Bytes in memory, which is also the distance between elements of an array. It saturates.
    pub fn size(&self) -> u64 {
        match self {
            Type::Scalar(scalar) => scalar.size(),
            Type::Lanes(scalar, lanes) => scalar.size() * u64::from(*lanes),
            Type::Memory(_) => 4,
            Type::Any(_) => 16,
            Type::Pointer(_) | Type::View(_) | Type::NdArray(_) => 24,
            Type::Array(element, count) => element.size().saturating_mul(u64::from(*count)),
            Type::Matrix(matrix) => matrix.element.size() * self.leaves(),
            Type::Struct(layout) => layout.size,
        }
    }

    pub fn align(&self) -> u64 {
        match self {
            Type::Scalar(_) | Type::Lanes(..) | Type::Memory(_) => self.size(),
            Type::Pointer(_) | Type::View(_) | Type::NdArray(_) => 8,
            Type::Any(_) => 4,
            Type::Array(element, _) => element.align(),
            Type::Matrix(matrix) => matrix.element.size(),
            Type::Struct(layout) => layout.align,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Scalar(scalar) => write!(out, "{scalar}"),
            Type::Lanes(scalar, lanes) => write!(out, "{scalar}x{lanes}"),
            Type::Memory(space) => write!(out, "mem<{space}>"),
            Type::Pointer(target) => write!(out, "ptr<{target}>"),
            Type::Any(interface) => write!(out, "any<{}>", interface.as_u32()),
            Type::View(element) => write!(out, "view<{element}>"),
            Type::NdArray(NdArray { element, rank, size }) => {
                write!(out, "array<{element}, {rank}, {size}>")
            }
            Type::Array(element, count) => write!(out, "[{element}, {count}]"),
            Type::Matrix(Matrix { element, rows, columns, order }) => {
                let order = if *order == MatrixOrder::RowMajor { "row" } else { "column" };
                write!(out, "matrix<{element}, {rows}, {columns}, {order}>")
            }
            Type::Struct(_) => {
                let fields: Vec<_> = self.members().map(|field| field.to_string()).collect();
                write!(out, "({})", fields.join(", "))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structs_are_laid_out_as_in_c() {
        let ty = Type::structure([Type::I8, Type::array(Type::F32, 3), Type::F64, Type::BOOL]);
        let offsets: Vec<_> = (0..4).map(|field| ty.member(field).unwrap().1).collect();
        assert_eq!((offsets, ty.size(), ty.align(), ty.leaves()), (vec![0, 4, 16, 24], 32, 8, 6));
    }

    #[test]
    fn a_column_major_matrix_counts_its_members_by_row() {
        let order = MatrixOrder::ColumnMajor;
        let ty = Type::Matrix(Matrix { element: Scalar::F32, rows: 2, columns: 3, order });
        let offsets: Vec<_> = (0..6).map(|member| ty.member(member).unwrap().1).collect();
        assert_eq!(offsets, [0, 8, 16, 4, 12, 20]);
    }
}

//! Scalars, vectors and matrices as one kind of thing: an element type and dimensions.

use raddle_ir::interface::MatrixOrder;

use super::Checker;
use crate::number;
use crate::types::{Term, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub element: Ty,
    pub dims: Dims,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dims {
    Scalar,
    Vector(Ty),
    Matrix(Ty, Ty, MatrixOrder),
}

impl Checker<'_> {
    /// `None` unless the type is a vector, a matrix, or known to be a scalar.
    pub(super) fn shape(&mut self, ty: Ty) -> Option<Shape> {
        let (element, dims) = match self.types[ty] {
            Term::Scalar(_) => (ty, Dims::Scalar),
            Term::Vector(element, count) => (element, Dims::Vector(count)),
            Term::Matrix(element, rows, columns, order) => {
                (element, Dims::Matrix(rows, columns, order))
            }
            _ => (self.is_generic_scalar(ty).then_some(ty)?, Dims::Scalar),
        };
        Some(Shape { element, dims })
    }

    fn is_generic_scalar(&mut self, ty: Ty) -> bool {
        self.types.has_params(ty)
            && self.is_abstract(ty)
            && self.conforms_to_library(ty, "__BuiltinType")
    }

    /// The shape of an operand, with an enum read as its tag.
    pub(super) fn operand_shape(&mut self, ty: Ty) -> Option<Shape> {
        let ty = self.enum_tag(ty).unwrap_or(ty);
        self.shape(ty)
    }

    pub(super) fn shaped(&mut self, element: Ty, dims: Dims) -> Ty {
        match dims {
            Dims::Scalar => element,
            Dims::Vector(count) => self.types.intern(Term::Vector(element, count)),
            Dims::Matrix(rows, columns, order) => {
                self.types.intern(Term::Matrix(element, rows, columns, order))
            }
        }
    }

    /// Rows and columns, if they are known. A vector is one row.
    pub(super) fn extent(&self, dims: Dims) -> Option<(i128, i128)> {
        match dims {
            Dims::Scalar => Some((1, 1)),
            Dims::Vector(count) => Some((1, self.types.as_int(count)?)),
            Dims::Matrix(rows, columns, _) => {
                self.types.as_int(rows).zip(self.types.as_int(columns))
            }
        }
    }

    pub(super) fn component_count(&self, dims: Dims) -> Option<i128> {
        self.extent(dims).map(|(rows, columns)| rows * columns)
    }

    pub(super) fn is_float_element(&mut self, element: Ty) -> bool {
        match self.types.as_number(element) {
            Some(number) => number::is_float(number),
            None => self.conforms_to_library(element, "IFloat"),
        }
    }

    /// The type in which two scalars meet. A generic one takes in whatever cannot outrank it.
    pub(super) fn common_element(&mut self, a: Ty, b: Ty) -> Option<Ty> {
        let (generic, concrete) = match (self.types.as_number(a), self.types.as_number(b)) {
            _ if a == b => return Some(a),
            (Some(a), Some(b)) => return Some(Ty::scalar(number::common(a, b))),
            (None, Some(_)) => (a, b),
            (Some(_), None) => (b, a),
            (None, None) => return None,
        };
        let keeps = self.is_float_element(generic) || !self.is_float_element(concrete);
        Some(if keeps { generic } else { concrete })
    }

    /// The dimensions in which two operands meet: a single component spreads over the other, and
    /// HLSL cuts the larger down.
    pub(super) fn common_dims(&mut self, a: Dims, b: Dims) -> Option<Dims> {
        let is_single = |dims| self.component_count(dims) == Some(1);
        match (a, b) {
            (_, Dims::Scalar) => Some(a),
            (Dims::Scalar, _) => Some(b),
            (Dims::Vector(m), Dims::Vector(n)) if m == n => Some(a),
            (Dims::Matrix(r, c, _), Dims::Matrix(rows, columns, _))
                if (r, c) == (rows, columns) =>
            {
                Some(a)
            }
            _ if is_single(b) => Some(a),
            _ if is_single(a) => Some(b),
            _ if self.is_hlsl() && self.narrows(a, b) => Some(b),
            _ if self.is_hlsl() && self.narrows(b, a) => Some(a),
            _ => None,
        }
    }

    /// Whether one shape can be had by dropping components of another, or by rearranging them.
    pub(super) fn narrows(&self, from: Dims, to: Dims) -> bool {
        let (Some(have), Some(want)) = (self.extent(from), self.extent(to)) else { return true };
        match (from, to) {
            (Dims::Matrix(..), Dims::Vector(_)) | (Dims::Vector(_), Dims::Matrix(..)) => {
                let is_line = |(rows, columns)| rows == 1 || columns == 1;
                let (have_count, want_count) = (have.0 * have.1, want.0 * want.1);
                have_count == want_count
                    || (is_line(have) && is_line(want) && have_count > want_count)
            }
            _ => have.0 >= want.0 && have.1 >= want.1,
        }
    }

    pub(super) fn common_shape(&mut self, a: Shape, b: Shape) -> Option<Shape> {
        let element = self.common_element(a.element, b.element)?;
        Some(Shape { element, dims: self.common_dims(a.dims, b.dims)? })
    }

    /// The type to which two others both convert, as the arms of `?:` must.
    pub(super) fn common_type(&mut self, a: Ty, b: Ty) -> Option<Ty> {
        if a == b {
            return Some(a);
        }
        if let (Some(a), Some(b)) = (self.operand_shape(a), self.operand_shape(b)) {
            let Shape { element, dims } = self.common_shape(a, b)?;
            return Some(self.shaped(element, dims));
        }
        [(b, a), (a, b)]
            .into_iter()
            .find(|&(from, to)| self.type_conversion(from, to).is_some())
            .map(|(_, to)| to)
    }
}

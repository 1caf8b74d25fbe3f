//! Checks types as they are written, and works out the constants in them.

use raddle_ir::{Op, Scalar, Span, eval};

use super::Checker;
use crate::syntax::ast::{self, TypeKind, Word};
use crate::tree::{Expr, Operation};
use crate::types::{SMOOTH, Shape, Ty};

/// The most numbers in a tensor or a fixed sequence.
const MAX_NUMBERS: usize = 4096;

const NAMED: &[(&str, &[u32])] = &[
    ("real", &[]),
    ("vec2", &[2]),
    ("vec3", &[3]),
    ("vec4", &[4]),
    ("mat2", &[2, 2]),
    ("mat3", &[3, 3]),
    ("mat4", &[4, 4]),
];

impl<'a> Checker<'a> {
    pub(super) fn ty(&mut self, ty: &'a ast::Type<'a>) -> Ty {
        self.written_type(ty).map_or(Ty::Error, |checked| self.limited(checked, ty.span))
    }

    /// The type, unless its values are too large.
    pub(super) fn limited(&mut self, ty: Ty, span: Span) -> Ty {
        if ty.numbers() <= MAX_NUMBERS {
            return ty;
        }
        let message = format!("`{ty}` holds more than {MAX_NUMBERS} numbers");
        self.fail(span, message + ": use a dynamic sequence").ty
    }

    fn written_type(&mut self, ty: &'a ast::Type<'a>) -> Option<Ty> {
        Some(match &ty.kind {
            TypeKind::Named(text) => self.named_type(Word { text, span: ty.span }),
            TypeKind::Tensor(shape) => Ty::Tensor(self.shape(shape)?),
            TypeKind::Kernel(continuity) => Ty::Kernel { continuity: *continuity },
            TypeKind::Image { dimension, shape } => {
                Ty::Image { dimension: self.dimension(dimension)?, shape: self.shape(shape)? }
            }
            TypeKind::Field { continuity, dimension, shape } => Ty::Field {
                continuity: continuity.unwrap_or(SMOOTH),
                dimension: self.dimension(dimension)?,
                shape: self.shape(shape)?,
            },
            TypeKind::Sequence(element, lengths) => {
                let mut checked = self.ty(element);
                for length in lengths {
                    let element = self.element_type(checked, ty.span)?.into();
                    checked = match length {
                        None => Ty::Dynamic(element),
                        Some(length) => Ty::Fixed(element, self.size(length, "a length", 0)?),
                    };
                }
                checked
            }
        })
    }

    /// The type, if a sequence can hold it.
    pub(super) fn element_type(&mut self, ty: Ty, span: Span) -> Option<Ty> {
        if ty.is_static() || ty.is_dynamic() {
            self.fail(span, format!("a sequence cannot hold `{ty}`"));
            return None;
        }
        Some(ty).filter(|ty| *ty != Ty::Error)
    }

    fn named_type(&mut self, name: Word<'a>) -> Ty {
        let strand = self.strand.map(|strand| strand.text);
        match (name.text, NAMED.iter().find(|(known, _)| *known == name.text)) {
            _ if Some(name.text) == strand => Ty::Strand,
            ("bool", _) => Ty::Bool,
            ("int", _) => Ty::Int,
            ("string", _) => Ty::String,
            (_, Some((_, shape))) => Ty::Tensor((*shape).into()),
            _ => {
                let known = NAMED.iter().map(|(name, _)| *name).chain(["bool", "int", "string"]);
                self.unknown("type", name, known.chain(strand)).ty
            }
        }
    }

    pub(super) fn shape(&mut self, sizes: &'a [ast::Expr<'a>]) -> Option<Shape> {
        sizes.iter().map(|size| self.size(size, "a tensor's size", 2)).collect()
    }

    fn dimension(&mut self, written: &'a ast::Expr<'a>) -> Option<u32> {
        let dimension = self.size(written, "a dimension", 1)?;
        if dimension > 3 {
            self.fail(written.span, "the dimension must be 1, 2 or 3");
        }
        Some(dimension).filter(|&dimension| dimension <= 3)
    }

    /// A constant `int` that is at least `least`.
    pub(super) fn size(
        &mut self,
        written: &'a ast::Expr<'a>,
        what: &str,
        least: i32,
    ) -> Option<u32> {
        let size = Some(self.expr_as(written, &Ty::Int)).filter(|size| size.ty != Ty::Error)?;
        let message = match self.constant_int(&size) {
            Some(size) if size >= least => return Some(size as u32),
            Some(size) => format!("{what} must be at least {least}, not {size}"),
            None => format!("{what} must be a constant"),
        };
        self.fail(written.span, message);
        None
    }

    pub(super) fn constant_int(&self, expr: &Expr) -> Option<i32> {
        match self.constant(expr)? {
            Operation::Int(value) if expr.ty == Ty::Int => Some(value),
            _ => None,
        }
    }

    /// The literal that a `bool`, an `int` or a `string` comes to, if that can be told now.
    pub(super) fn constant(&self, expr: &Expr) -> Option<Operation> {
        let evaluate = |op: Op, args: [&Expr; 2]| {
            let bits = args.map(|arg| match self.constant(arg)? {
                Operation::Int(value) => Some(u64::from(value as u32)),
                Operation::Bool(value) => Some(u64::from(value)),
                _ => None,
            });
            let bits = eval::scalar(op, Scalar::I32, Scalar::I32, &[bits[0]?, bits[1]?])?;
            Some(if expr.ty == Ty::Int {
                Operation::Int(bits as i32)
            } else {
                Operation::Bool(bits != 0)
            })
        };
        match (&expr.op, &expr.args[..]) {
            (Operation::Int(_) | Operation::Bool(_) | Operation::String(_), _) => {
                Some(expr.op.clone())
            }
            (Operation::Variable(id), _) => self.constants.get(id).cloned(),
            (Operation::Scalar(op), [a, b]) => evaluate(*op, [a, b]),
            (Operation::Reversed(op), [a, b]) => evaluate(*op, [b, a]),
            (Operation::Conditional, [test, a, b]) => {
                self.constant(if self.constant(test)? == Operation::Bool(true) { a } else { b })
            }
            _ => None,
        }
    }
}

//! Checks calls of the built-in functions.

use std::mem::take;

use raddle_ir::{Diagnostic, Op, Span};

use super::expr::collected;
use super::{Checker, Place, any_faulty, faulty, listed};
use crate::syntax::ast::Word;
use crate::tensor::{MATH, Math, TensorOp};
use crate::tree::{Border, Expr, Operation, Reduction, StrandSet};
use crate::types::Ty;

/// Each function that is not in [`MATH`], and what it takes.
const SIGNATURES: &[(&str, &str)] = &[
    ("sqrt floor ceil round trunc int", "a real"),
    ("real", "an int"),
    ("min max", "two numbers, or a sequence of numbers"),
    ("sum product mean variance", "a sequence of numbers"),
    ("all exists", "a sequence of bools"),
    ("clamp", "(low, high, value), or an image"),
    ("lerp clerp", "(a, b, t) or (a, b, x0, x, x1)"),
    ("normalize", "a tensor or a field"),
    ("modulate dist distance", "two tensors or fields of one shape"),
    ("trace", "a square matrix"),
    ("transpose", "a matrix"),
    ("det inv evals evecs principalEvec", "a 2×2 or 3×3 matrix"),
    ("length", "a sequence"),
    ("size mirror wrap", "an image"),
    ("border", "an image, and the value outside it"),
    ("inside", "a position and a field"),
    ("sphere", "a radius, or a centre and a radius"),
    ("numActive numStable numStrands", "nothing"),
];

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    let others = SIGNATURES.iter().flat_map(|(names, _)| names.split(' '));
    MATH.iter().map(|(name, _)| *name).chain(others)
}

fn tensor_op(name: &str) -> Option<TensorOp> {
    Some(match name {
        "sqrt" => TensorOp::Sqrt,
        "floor" => TensorOp::Floor,
        "ceil" => TensorOp::Ceil,
        "round" => TensorOp::Round,
        "trunc" => TensorOp::Trunc,
        "min" => TensorOp::Min,
        "max" => TensorOp::Max,
        "clamp" => TensorOp::Clamp,
        "lerp" => TensorOp::Lerp,
        "clerp" => TensorOp::ClampedLerp,
        "normalize" => TensorOp::Normalize,
        "modulate" => TensorOp::Modulate,
        "dist" | "distance" => TensorOp::Distance,
        "trace" => TensorOp::Trace,
        "transpose" => TensorOp::Transpose,
        "det" => TensorOp::Determinant,
        "inv" => TensorOp::Inverse,
        _ => TensorOp::Math(MATH.iter().find(|(known, _)| *known == name)?.1),
    })
}

fn reduction(name: &str, element: &Ty) -> Option<(Reduction, Ty)> {
    let is_number = element.converts_to(&Ty::REAL);
    let as_real = if *element == Ty::Int { Ty::REAL } else { element.clone() };
    Some(match (name, element) {
        ("all", Ty::Bool) => (Reduction::All, Ty::Bool),
        ("exists", Ty::Bool) => (Reduction::Exists, Ty::Bool),
        ("min", _) if is_number => (Reduction::Min, element.clone()),
        ("max", _) if is_number => (Reduction::Max, element.clone()),
        ("product", _) if is_number => (Reduction::Product, element.clone()),
        ("variance", _) if is_number => (Reduction::Variance, as_real),
        ("sum", Ty::Int | Ty::Tensor(_)) => (Reduction::Sum, element.clone()),
        ("mean", Ty::Int | Ty::Tensor(_)) => (Reduction::Mean, as_real),
        _ => return None,
    })
}

impl Checker<'_> {
    pub(super) fn builtin(&mut self, name: Word<'_>, mut args: Vec<Expr>, span: Span) -> Expr {
        if any_faulty(&args) {
            return faulty(span);
        }
        self.overload(name.text, &mut args, span).unwrap_or_else(|| {
            let signature =
                SIGNATURES.iter().find(|(names, _)| names.split(' ').any(|n| n == name.text));
            let wanted = match (signature, tensor_op(name.text)) {
                (Some((_, wanted)), _) => wanted,
                (_, Some(TensorOp::Math(Math::Atan2 | Math::Pow | Math::Fmod))) => "two reals",
                _ => "a real",
            };
            let given = listed(args.iter().map(|arg| &arg.ty));
            self.fail(span, format!("`{}` takes {wanted}, but is given ({given})", name.text))
        })
    }

    /// It takes the arguments only if they fit.
    fn overload(&mut self, name: &str, args: &mut Vec<Expr>, span: Span) -> Option<Expr> {
        let types: Vec<_> = args.iter().map(|arg| arg.ty.clone()).collect();
        let (op, ty) = match (name, &types[..]) {
            ("real", [ty]) if ty.converts_to(&Ty::REAL) => {
                return Some(self.convert(args.pop()?, &Ty::REAL));
            }
            ("int", [Ty::Int]) => return args.pop(),
            ("int", [ty]) if *ty == Ty::REAL => (Operation::Truncate, Ty::Int),
            ("min", [Ty::Int, Ty::Int]) => (Operation::Scalar(Op::SMin), Ty::Int),
            ("max", [Ty::Int, Ty::Int]) => (Operation::Scalar(Op::SMax), Ty::Int),
            ("evals" | "evecs" | "principalEvec", [Ty::Tensor(shape)]) => {
                return eigen(name, shape, args, span);
            }
            (_, [Ty::Fixed(element, _) | Ty::Dynamic(element)]) => {
                let (op, ty) = match name {
                    "length" => (Operation::Length, Ty::Int),
                    _ => {
                        reduction(name, element).map(|(kind, ty)| (Operation::Reduce(kind), ty))?
                    }
                };
                return Some(Expr::new(op, [args.pop()?.iterated()], ty, span));
            }
            ("size", [Ty::Image { dimension, .. }]) => {
                (Operation::Size, Ty::Fixed(Ty::Int.into(), *dimension))
            }
            ("clamp", [image @ Ty::Image { .. }]) => {
                (Operation::Border(Border::Clamp), image.clone())
            }
            ("mirror", [image @ Ty::Image { .. }]) => {
                (Operation::Border(Border::Mirror), image.clone())
            }
            ("wrap", [image @ Ty::Image { .. }]) => {
                (Operation::Border(Border::Wrap), image.clone())
            }
            ("border", [image @ Ty::Image { shape, .. }, _]) => {
                let value = self.convert(args.pop()?, &Ty::Tensor(shape.clone()));
                args.push(value);
                (Operation::Border(Border::Constant), image.clone())
            }
            ("inside", [_, Ty::Field { dimension, .. }]) => {
                let position = self.convert(args.remove(0), &Ty::position(*dimension));
                args.push(position);
                (Operation::Inside, Ty::Bool)
            }
            ("sphere", [_] | [_, _]) => return Some(self.sphere(take(args), span)),
            ("numActive", []) => return Some(self.census(StrandSet::Active, span)),
            ("numStable", []) => return Some(self.census(StrandSet::Stable, span)),
            ("numStrands", []) => return Some(self.census(StrandSet::All, span)),
            _ => return self.lifted(tensor_op(name)?, args, span),
        };
        Some(Expr::new(op, take(args), ty, span))
    }

    fn census(&mut self, set: StrandSet, span: Span) -> Expr {
        Expr::new(Operation::Length, [self.strands(set, span).iterated()], Ty::Int, span)
    }

    fn sphere(&mut self, mut args: Vec<Expr>, span: Span) -> Expr {
        if !matches!(self.place, Place::StrandStep | Place::StrandStabilize) {
            return self
                .fail(span, "`sphere` belongs in a strand's `start`, `update` or `stabilize`");
        }
        let position = self.tree.strand.position.map(|id| self.variable(id, span));
        let Some(position) =
            position.filter(|pos| pos.ty.dimension().is_some() || pos.ty == Ty::Error)
        else {
            let error = Diagnostic::error(span, "`sphere` finds strands by their position");
            return self
                .report(error.with_help("give the strand a `real`, `vec2` or `vec3` named `pos`"));
        };
        let radius = self.convert(args.remove(args.len() - 1), &Ty::REAL);
        let centre = match args.pop() {
            Some(centre) => self.convert(centre, &position.ty),
            None => position,
        };
        collected(Operation::Sphere, [centre, radius], &Ty::Dynamic(Ty::Strand.into()), span)
    }
}

fn eigen(name: &str, shape: &[u32], args: &mut Vec<Expr>, span: Span) -> Option<Expr> {
    let &([size @ 2, 2] | [size @ 3, 3]) = shape else { return None };
    let (op, element) = match name {
        "evals" => (Operation::Eigenvalues, Ty::REAL),
        _ => (Operation::Eigenvectors, Ty::position(size)),
    };
    let all = Expr::new(op, take(args), Ty::Fixed(element.clone().into(), size), span);
    if name != "principalEvec" {
        return Some(all);
    }
    let first = Expr::new(Operation::Int(0), [], Ty::Int, span);
    Some(Expr::new(Operation::Subscript, [all, first], element, span))
}

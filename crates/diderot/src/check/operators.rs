//! Checks operators, and lifts those of tensors to fields.

use std::mem::take;

use raddle_ir::{Diagnostic, Op, Span};

use super::expr::collected;
use super::{Checker, any_faulty, faulty};
use crate::syntax::ast::Word;
use crate::tensor::{Math, TensorOp};
use crate::tree::{Expr, Operation};
use crate::types::{SMOOTH, Ty, position_shape};

/// The largest exponent that is worked out by multiplying.
const MAX_EXPONENT: u32 = 64;

impl Checker<'_> {
    pub(super) fn operate(&mut self, operator: Word<'_>, mut args: Vec<Expr>, span: Span) -> Expr {
        if any_faulty(&args) {
            return faulty(span);
        }
        let checked = match operator.text {
            "&&" | "||" | "!" => Some(self.logic(operator.text, take(&mut args), span)),
            "<" | "<=" | ">" | ">=" | "==" | "!=" => {
                self.comparison(operator.text, &mut args, span)
            }
            ".." => {
                let ends =
                    args.drain(..).map(|end| self.convert(end, &Ty::Int)).collect::<Vec<_>>();
                Some(collected(Operation::Range, ends, &Ty::Dynamic(Ty::Int.into()), span))
            }
            "@" => self.concatenation(&mut args, span),
            "^" => self.power(&mut args, span),
            "⊛" | "∘" => field_maker(operator.text, &mut args, span),
            "∇" | "∇⊗" | "∇•" | "∇×" => {
                self.derivative(operator.text, &mut args, span)
            }
            _ => self.arithmetic(operator.text, &mut args, span),
        };
        checked.unwrap_or_else(|| self.report(inapplicable(operator, &args)))
    }

    fn logic(&mut self, operator: &str, args: Vec<Expr>, span: Span) -> Expr {
        let mut args: Vec<_> = args.into_iter().map(|arg| self.convert(arg, &Ty::Bool)).collect();
        let literal = Expr::new(Operation::Bool(operator != "&&"), [], Ty::Bool, span);
        args.insert(if operator == "&&" { 2 } else { 1 }, literal);
        let op = if operator == "!" { Operation::Scalar(Op::Xor) } else { Operation::Conditional };
        Expr::new(op, args, Ty::Bool, span)
    }

    fn comparison(&mut self, operator: &str, args: &mut Vec<Expr>, span: Span) -> Option<Expr> {
        let ty = args[0].ty.join(&args[1].ty)?;
        let (whole, real) = match operator {
            "==" => (Op::Eq, Op::FEq),
            "!=" => (Op::Ne, Op::FNe),
            "<" | ">" => (Op::SLt, Op::FLt),
            _ => (Op::SLe, Op::FLe),
        };
        let op = match ty {
            Ty::Bool | Ty::String if whole.commutes() => whole,
            Ty::Int => whole,
            _ if ty == Ty::REAL => real,
            _ => return None,
        };
        let op =
            if operator.starts_with('>') { Operation::Reversed(op) } else { Operation::Scalar(op) };
        let args: Vec<_> = args.drain(..).map(|arg| self.convert(arg, &ty)).collect();
        Some(Expr::new(op, args, Ty::Bool, span))
    }

    fn arithmetic(&mut self, operator: &str, args: &mut Vec<Expr>, span: Span) -> Option<Expr> {
        let are_ints = args.iter().all(|arg| arg.ty == Ty::Int);
        let (whole, op) = match (operator, args.len()) {
            ("-", 1) if are_ints => {
                args.insert(0, Expr::new(Operation::Int(0), [], Ty::Int, span));
                (Some(Operation::Scalar(Op::Sub)), None)
            }
            ("-", 1) => (None, Some(TensorOp::Negate)),
            ("-", _) => (Some(Operation::Scalar(Op::Sub)), Some(TensorOp::Subtract)),
            ("+", _) => (Some(Operation::Scalar(Op::Add)), Some(TensorOp::Add)),
            ("*", _) => (Some(Operation::Scalar(Op::Mul)), Some(TensorOp::Scale)),
            ("/", _) => (Some(Operation::Scalar(Op::SDiv)), Some(TensorOp::Divide)),
            ("%", _) => (Some(Operation::Scalar(Op::SRem)), None),
            ("|", _) => (Some(Operation::Magnitude), Some(TensorOp::Norm)),
            ("×", _) => (None, Some(TensorOp::Cross)),
            ("⊗", _) => (None, Some(TensorOp::Contract(0))),
            ("•", _) => (None, Some(TensorOp::Contract(1))),
            _ => (None, Some(TensorOp::Contract(2))),
        };
        match whole.filter(|_| are_ints) {
            Some(whole) => Some(Expr::new(whole, take(args), Ty::Int, span)),
            None => self.lifted(op?, args, span),
        }
    }

    fn power(&mut self, args: &mut Vec<Expr>, span: Span) -> Option<Expr> {
        match self.constant_int(&args[1]).filter(|power| power.unsigned_abs() <= MAX_EXPONENT) {
            Some(power) if args[0].ty.shape() == Some(&[]) => {
                args.pop();
                self.lifted(TensorOp::Power(power), args, span)
            }
            _ => self.lifted(TensorOp::Math(Math::Pow), args, span),
        }
    }

    /// An operation on numbers, tensors and fields. It takes the operands only if they fit.
    pub(super) fn lifted(
        &mut self,
        op: TensorOp,
        args: &mut Vec<Expr>,
        span: Span,
    ) -> Option<Expr> {
        let shapes: Option<Vec<_>> = args.iter().map(|arg| arg.ty.shape()).collect();
        let mut ty = Ty::Tensor(op.shape(&shapes?)?);
        for arg in args.iter() {
            ty = match (ty, &arg.ty) {
                (Ty::Tensor(shape), &Ty::Field { continuity, dimension, .. }) if op.lifts() => {
                    Ty::Field { continuity, dimension, shape }
                }
                (
                    Ty::Field { continuity, dimension, shape },
                    &Ty::Field { continuity: other, dimension: d, .. },
                ) if dimension == d => {
                    Ty::Field { continuity: continuity.min(other), dimension, shape }
                }
                (ty, Ty::Int | Ty::Tensor(_)) => ty,
                _ => return None,
            };
        }
        let as_real =
            |arg: Expr| if arg.ty == Ty::Int { self.convert(arg, &Ty::REAL) } else { arg };
        let args: Vec<_> = args.drain(..).map(as_real).collect();
        Some(Expr::new(Operation::Tensor(op), args, ty, span))
    }

    fn derivative(&mut self, operator: &str, args: &mut Vec<Expr>, span: Span) -> Option<Expr> {
        let Ty::Field { continuity, dimension, mut shape } = args[0].ty.clone() else {
            return None;
        };
        let (fits, then) = match operator {
            "∇" => (shape.is_empty(), None),
            "∇⊗" => (!shape.is_empty() || dimension == 1, None),
            "∇•" => (shape.last() == Some(&dimension), Some(TensorOp::Trace)),
            _ => (shape[..] == [dimension], Some(TensorOp::Curl)),
        };
        if !fits {
            return None;
        } else if continuity == 0 {
            let message = format!("`{}` has no derivative left to take", args[0].ty);
            let help =
                "`tent` allows 0 derivatives, `ctmr` 1, `bspln3` 2, `bspln5` and `c4hexic` 4";
            return Some(self.report(Diagnostic::error(span, message).with_help(help)));
        }
        shape.extend(position_shape(dimension));
        let continuity = if continuity == SMOOTH { SMOOTH } else { continuity - 1 };
        let ty = Ty::Field { continuity, dimension, shape };
        let derivative = Expr::new(Operation::Derivative, take(args), ty, span);
        match then {
            Some(op) => self.lifted(op, &mut vec![derivative], span),
            None => Some(derivative),
        }
    }

    /// `@`, of which one operand may be a single element.
    fn concatenation(&mut self, args: &mut Vec<Expr>, span: Span) -> Option<Expr> {
        let single = |ty: &Ty| Ty::Fixed(ty.clone().into(), 1);
        let (a, b) = (&args[0].ty, &args[1].ty);
        let readings = [
            (a.element().and(b.element()).is_some(), None, a.join(b)),
            (a.element().is_some(), Some(1), a.join(&single(b))),
            (b.element().is_some(), Some(0), single(a).join(b)),
        ];
        let (lone, joined) = readings.into_iter().find_map(|(applies, lone, joined)| {
            let element = joined.filter(|_| applies)?.element()?.clone();
            (!element.is_static() && !element.is_dynamic()).then_some((lone, element))
        })?;
        let ty = Ty::Dynamic(joined.clone().into());
        let operands = args.drain(..).enumerate().map(|(side, arg)| match arg.ty {
            _ if lone == Some(side) => {
                Expr::new(Operation::List, [self.convert(arg, &joined)], single(&joined), span)
            }
            Ty::Fixed(_, length) => self.convert(arg, &Ty::Fixed(joined.clone().into(), length)),
            _ => self.convert(arg, &ty),
        });
        Some(Expr::new(Operation::Concatenate, operands.collect::<Vec<_>>(), ty, span))
    }
}

/// A convolution or a composition.
fn field_maker(operator: &str, args: &mut Vec<Expr>, span: Span) -> Option<Expr> {
    let (op, ty) = match (operator, args[0].ty.clone(), args[1].ty.clone()) {
        ("⊛", Ty::Image { dimension, shape }, Ty::Kernel { continuity })
        | ("⊛", Ty::Kernel { continuity }, Ty::Image { dimension, shape }) => {
            args.sort_by_key(|arg| matches!(arg.ty, Ty::Kernel { .. }));
            (Operation::Convolve, Ty::Field { continuity, dimension, shape })
        }
        (
            "∘",
            Ty::Field { continuity: outer, dimension: between, shape },
            Ty::Field { continuity, dimension, shape: inner },
        ) if inner == position_shape(between) => {
            (Operation::Compose, Ty::Field { continuity: continuity.min(outer), dimension, shape })
        }
        _ => return None,
    };
    Some(Expr::new(op, take(args), ty, span))
}

fn inapplicable(operator: Word<'_>, args: &[Expr]) -> Diagnostic {
    let types: Vec<_> = args.iter().map(|arg| format!("`{}`", arg.ty)).collect();
    let text = if operator.text == "|" { "|…|" } else { operator.text };
    let message = format!("`{text}` does not apply to {}", types.join(" and "));
    let mut error = Diagnostic::error(operator.span, message);
    let is_shaped = |arg: &Expr| arg.ty.shape().is_some_and(|shape| !shape.is_empty());
    let is_field = matches!(args[0].ty, Ty::Field { .. });
    let help = match text {
        "*" if args.iter().all(is_shaped) => {
            "use `•`, `×` or `⊗`, or `modulate` to go part by part"
        }
        "%" => "`%` takes ints; `fmod` takes reals",
        "==" | "!=" if args.iter().all(is_shaped) => {
            "compare the norm of the difference: `|a - b| == 0`"
        }
        "∇" | "∇⊗" if is_field => "`∇` takes a scalar field, and `∇⊗` any other",
        "∇" | "∇⊗" | "∇•" | "∇×" if !is_field => {
            "only a field has derivatives: `∇F(x)` is `(∇F)(x)`"
        }
        _ => return error,
    };
    error.help = Some(help.into());
    error
}

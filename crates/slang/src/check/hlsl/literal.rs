//! Numbers without a suffix. They are computed in 64 bits, and then take the type of what they meet.

use raddle_ir::interface::Number::{self, *};

use crate::check::Checker;
use crate::check::lookup::Found;
use crate::number;
use crate::syntax::ast::{self, BinaryOp, ExprKind as Syntax, FloatWidth, IntWidth, UnaryOp};
use crate::tree::{Expr, ExprKind};
use crate::types::Ty;

#[derive(Clone, Copy)]
enum Literal {
    Int(i64),
    Float(f64),
}

impl Literal {
    fn real(self) -> f64 {
        match self {
            Literal::Int(value) => value as f64,
            Literal::Float(value) => value,
        }
    }
}

/// The value of an expression that is made of such numbers alone.
fn fold(syntax: &ast::Expr) -> Option<Literal> {
    use Literal::{Float, Int};
    match &*syntax.kind {
        Syntax::Int(int) if !int.is_unsigned && int.width == IntWidth::Unspecified => {
            int.value.try_into().ok().map(Int)
        }
        Syntax::Float(float) if float.width == FloatWidth::Unspecified => Some(Float(float.value)),
        Syntax::Paren(inner) | Syntax::Unary { op: UnaryOp::Plus, operand: inner } => fold(inner),
        Syntax::Unary { op, operand } => match (op, fold(operand)?) {
            (UnaryOp::Negate, Int(value)) => Some(Int(value.wrapping_neg())),
            (UnaryOp::Negate, Float(value)) => Some(Float(-value)),
            (UnaryOp::BitNot, Int(value)) => Some(Int(!value)),
            _ => None,
        },
        // Chains lean left, so the right side is the quicker to rule out.
        Syntax::Binary { op, left, right } => match (fold(right)?, fold(left)?) {
            (Int(b), Int(a)) => integer(*op, a, b).map(Int),
            (b, a) => real(*op, a.real(), b.real()).map(Float),
        },
        _ => None,
    }
}

fn integer(op: BinaryOp, a: i64, b: i64) -> Option<i64> {
    match op {
        BinaryOp::Add => Some(a.wrapping_add(b)),
        BinaryOp::Sub => Some(a.wrapping_sub(b)),
        BinaryOp::Mul => Some(a.wrapping_mul(b)),
        BinaryOp::Div => a.checked_div(b),
        BinaryOp::Rem => a.checked_rem(b),
        BinaryOp::Shl => Some(a.wrapping_shl(b as u32)),
        BinaryOp::Shr => Some(a.wrapping_shr(b as u32)),
        BinaryOp::BitAnd => Some(a & b),
        BinaryOp::BitOr => Some(a | b),
        BinaryOp::BitXor => Some(a ^ b),
        _ => None,
    }
}

fn real(op: BinaryOp, a: f64, b: f64) -> Option<f64> {
    match op {
        BinaryOp::Add => Some(a + b),
        BinaryOp::Sub => Some(a - b),
        BinaryOp::Mul => Some(a * b),
        BinaryOp::Div => Some(a / b),
        BinaryOp::Rem => Some(a % b),
        _ => None,
    }
}

/// Whether an expression has no type of its own yet.
fn is_untyped(syntax: &ast::Expr) -> bool {
    match &*syntax.kind {
        Syntax::Paren(inner) => is_untyped(inner),
        Syntax::Conditional { then, otherwise, .. } => is_untyped(then) && is_untyped(otherwise),
        _ => fold(syntax).is_some(),
    }
}

fn holds(number: Number, value: i64) -> bool {
    number::wrap(number, value.into()) == value.into()
}

impl Checker<'_> {
    /// Whether a function's arguments meet as the operands of an operator do.
    pub(in crate::check) fn is_like_operator(&mut self, found: &Found) -> bool {
        let is_intrinsic =
            self.is_hlsl() && found.owner.is_none() && self.decls[found.decl].is_library();
        is_intrinsic
            && !self.generics(found.decl).params.iter().any(|&param| self.is_pack_param(param))
    }

    /// The constant that such an expression gives, with the type that it has on its own.
    pub(in crate::check) fn folded_literal(&mut self, syntax: &ast::Expr) -> Option<Expr> {
        Some(match self.is_hlsl().then(|| fold(syntax))?? {
            Literal::Float(value) => Expr::new(ExprKind::Float(value), Ty::FLOAT, syntax.span),
            Literal::Int(value) => {
                let number =
                    [I32, U32].into_iter().find(|&number| holds(number, value)).unwrap_or(I64);
                self.constant(value.into(), Ty::scalar(number), syntax.span)
            }
        })
    }

    /// Gives the untyped among some operands the type of the others, where that can hold them.
    pub(in crate::check) fn adapt_literals<'s>(
        &mut self,
        syntax: impl IntoIterator<Item = &'s ast::Expr>,
        operands: &mut [Expr],
    ) {
        if !self.is_hlsl() {
            return;
        }
        let (untyped, typed): (Vec<_>, Vec<_>) =
            syntax.into_iter().zip(operands).partition(|(syntax, _)| is_untyped(syntax));
        let shapes: Vec<_> = typed.iter().filter_map(|(_, typed)| self.shape(typed.ty)).collect();
        let numbers = shapes.iter().filter_map(|shape| self.types.as_number(shape.element));
        let Some(met) = numbers.reduce(number::common) else { return };
        for (syntax, operand) in untyped {
            let adapts = match self.types.as_number(operand.ty) {
                Some(F32) => met == F16,
                Some(I32 | U32) if let Some(Literal::Int(value)) = fold(syntax) => {
                    number::scalar(met).is_int() && holds(met, value)
                }
                _ => false,
            };
            if adapts {
                let literal = std::mem::replace(operand, Expr::error(operand.span));
                *operand = self.coerce(literal, Ty::scalar(met));
            }
        }
    }
}

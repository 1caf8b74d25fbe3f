//! Lowers operators and conversions, one component at a time.

use raddle_ir::interface::Number;
use raddle_ir::{Op, Type, Value, Values};

use super::Lowerer;
use super::place::Place;
use crate::number::{self, is_float, is_signed};
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::tree::{Expr, ExprKind};
use crate::types::{DeclRef, Ty};

/// Whether an operand is the place that `+=` or the like changes, which is read last.
fn is_updated(operand: &Expr) -> bool {
    match &*operand.kind {
        ExprKind::Convert(inner) => is_updated(inner),
        kind => matches!(kind, ExprKind::Current),
    }
}

/// Picks among operations for signed integers, unsigned ones and floats, in that order.
pub fn kind_index(number: Number) -> usize {
    if is_float(number) { 2 } else { usize::from(!is_signed(number)) }
}

impl Lowerer<'_, '_> {
    /// Applies `each` to the corresponding components of some values.
    pub(super) fn zip_components(
        &mut self,
        operands: &[Value],
        ty: Ty,
        mut each: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Value {
        let result = self.ir_type(ty);
        if self.is_stopped() {
            return self.b.zero(result);
        } else if result.scalar().is_some() {
            return each(self, operands);
        }
        let operands: Vec<Values> =
            operands.iter().map(|&operand| self.b.take_apart(operand)).collect();
        let component = |index: usize| {
            each(self, &operands.iter().map(|parts| parts[index]).collect::<Values>())
        };
        let components: Values = (0..result.leaves() as usize).map(component).collect();
        self.b.put_together(&result, &mut components.into_iter())
    }

    fn operand_number(&mut self, operand: &Expr) -> Number {
        let ty = self.concrete(operand.ty);
        self.number_of(ty).unwrap_or_else(|| {
            let message = format!("`{}` is not made of numbers", self.checker.show(ty));
            self.error(message);
            Number::I32
        })
    }

    pub(super) fn unary(&mut self, op: UnaryOp, operand: &Expr, ty: Ty) -> Value {
        let (number, value) = (self.operand_number(operand), self.value(operand));
        self.zip_components(&[value], ty, |this, parts| match op {
            UnaryOp::Negate if is_float(number) => this.b.op(Op::FNeg, parts),
            UnaryOp::Negate if number != Number::Bool => {
                let zero = this.b.bits(number::scalar(number), 0);
                this.b.op(Op::Sub, &[zero, parts[0]])
            }
            UnaryOp::Not | UnaryOp::BitNot if !is_float(number) => this.b.not(parts[0]),
            _ => parts[0],
        })
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr, ty: Ty) -> Value {
        let number = self.operand_number(left);
        if is_float(number)
            && !self.frame.is_precise
            && let Some(fused) = self.fused(op, left, right, ty)
        {
            return fused;
        }
        let operands = if is_updated(left) {
            let right = self.value(right);
            [self.value(left), right]
        } else {
            [self.value(left), self.value(right)]
        };
        self.zip_components(&operands, ty, |this, parts| {
            this.scalar_binary(op, number, parts[0], parts[1])
        })
    }

    /// The operator of a built-in operation, or of the library's generic one used on numbers.
    pub(super) fn as_operation<'e>(
        &mut self,
        expr: &'e Expr,
    ) -> Option<(BinaryOp, &'e Expr, &'e Expr)> {
        match &*expr.kind {
            ExprKind::Binary(op, left, right) => Some((*op, left, right)),
            ExprKind::Call(call)
                if self.checker.decls[call.callee.decl].is_marked("__arithmetic") =>
            {
                let symbol =
                    self.checker.decls[call.callee.decl].name.as_str().strip_prefix("operator");
                let op = [BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul]
                    .into_iter()
                    .find(|op| Some(op.symbol()) == symbol)?;
                let ty = self.concrete(expr.ty);
                self.number_of(ty).map(|_| (op, &call.args[0], &call.args[1]))
            }
            _ => None,
        }
    }

    fn as_product<'e>(&mut self, expr: &'e Expr) -> Option<[&'e Expr; 2]> {
        self.as_operation(expr).filter(|(op, ..)| *op == BinaryOp::Mul).map(|(_, a, b)| [a, b])
    }

    /// `a * b + c`, `c + a * b` and their subtracting forms, each rounded once.
    fn fused(&mut self, op: BinaryOp, left: &Expr, right: &Expr, ty: Ty) -> Option<Value> {
        if !matches!(op, BinaryOp::Add | BinaryOp::Sub) {
            return None;
        }
        let (operands, negated) = match (self.as_product(left), self.as_product(right)) {
            (Some([a, b]), _) => ([a, b, right].map(|operand| self.value(operand)), 2),
            (_, Some([a, b])) if is_updated(left) => {
                ([a, b, left].map(|operand| self.value(operand)), 0)
            }
            (_, Some([a, b])) => {
                let [c, a, b] = [left, a, b].map(|operand| self.value(operand));
                ([a, b, c], 0)
            }
            (None, None) => return None,
        };
        Some(self.zip_components(&operands, ty, |this, parts| {
            let mut parts = [parts[0], parts[1], parts[2]];
            if op == BinaryOp::Sub {
                parts[negated] = this.b.op(Op::FNeg, &[parts[negated]]);
            }
            this.b.op(Op::MulAdd, &parts)
        }))
    }

    fn scalar_binary(&mut self, op: BinaryOp, number: Number, a: Value, b: Value) -> Value {
        use BinaryOp::*;
        if number == Number::Bool && !matches!(op, And | Or | BitAnd | BitOr | BitXor | Eq | Ne) {
            let [a, b] = [a, b].map(|operand| self.convert_scalar(operand, number, Number::I32));
            let result = self.scalar_binary(op, Number::I32, a, b);
            let is_bool = *self.b.ty(result) == Type::BOOL;
            return if is_bool { result } else { self.convert_scalar(result, Number::I32, number) };
        }
        let choices = match op {
            Gt => return self.scalar_binary(Lt, number, b, a),
            Ge => return self.scalar_binary(Le, number, b, a),
            Rem if is_float(number) => return self.remainder(number, a, b),
            Add => [Op::Add, Op::Add, Op::FAdd],
            Sub => [Op::Sub, Op::Sub, Op::FSub],
            Mul => [Op::Mul, Op::Mul, Op::FMul],
            Div => [Op::SDiv, Op::UDiv, Op::FDiv],
            Eq => [Op::Eq, Op::Eq, Op::FEq],
            Ne => [Op::Ne, Op::Ne, Op::FNe],
            Lt => [Op::SLt, Op::ULt, Op::FLt],
            Le => [Op::SLe, Op::ULe, Op::FLe],
            _ if is_float(number) => {
                return self.fail(
                    Ty::scalar(number),
                    format!("`{}` does not apply to floats", op.symbol()),
                );
            }
            Rem => [Op::SRem, Op::URem, Op::URem],
            Shl => [Op::Shl; 3],
            Shr => [Op::AShr, Op::LShr, Op::LShr],
            BitAnd | And => [Op::And; 3],
            BitOr | Or | Coalesce => [Op::Or; 3],
            BitXor => [Op::Xor; 3],
        };
        self.b.op(choices[kind_index(number)], &[a, b])
    }

    fn remainder(&mut self, number: Number, a: Value, b: Value) -> Value {
        let args = self.checker.types.list(&[Ty::scalar(number)]);
        let callee = DeclRef { decl: self.checker.library("__remainder"), args };
        let result = self.invoke(callee, vec![Place::Value(a), Place::Value(b)]);
        self.load(&result)
    }

    /// Converts each component, spreading a single one and dropping those that have no place.
    pub(super) fn convert(&mut self, value: Value, from: Ty, to: Ty) -> Value {
        if from == to {
            return value;
        } else if to == Ty::VOID || self.is_stopped() {
            return self.zero(to);
        }
        let (source, target) = (self.ir_type(from), self.ir_type(to));
        let mut parts = self.b.take_apart(value);
        if let (Type::Matrix(have), Type::Matrix(want), true) = (&source, &target, parts.len() > 1)
        {
            let rows = parts.chunks(have.columns.into());
            parts = rows.flat_map(|row| row.iter().take(want.columns.into())).copied().collect();
        }
        let is_enough = parts.len() == 1 || parts.len() as u64 >= target.leaves();
        let (Some(from_number), Some(to_number), true) =
            (self.number_of(from), self.number_of(to), is_enough)
        else {
            let message = format!(
                "cannot convert `{}` to `{}`",
                self.checker.show(from),
                self.checker.show(to)
            );
            return self.fail(to, message);
        };
        parts.truncate(target.leaves() as usize);
        let parts: Values = parts
            .into_iter()
            .map(|part| self.convert_scalar(part, from_number, to_number))
            .collect();
        self.b.put_together(&target, &mut parts.into_iter().cycle())
    }

    fn convert_scalar(&mut self, value: Value, from: Number, to: Number) -> Value {
        let (source, target) = (number::scalar(from), number::scalar(to));
        let op = match (is_float(from), is_float(to)) {
            _ if source == target => return value,
            (is_float, _) if to == Number::Bool => {
                return self.b.op_with(if is_float { Op::FNe } else { Op::Ne }, value, 0);
            }
            (_, true) if from == Number::Bool => {
                let (one, zero) = (self.b.float(target, 1.0), self.b.float(target, 0.0));
                return self.b.op(Op::Select, &[value, one, zero]);
            }
            (true, true) => Op::FConvert,
            (true, false) => [Op::FToS, Op::FToU][kind_index(to)],
            (false, true) => [Op::SToF, Op::UToF][kind_index(from)],
            (false, false) if target.bits() < source.bits() => Op::Narrow,
            (false, false) => [Op::SExt, Op::ZExt][kind_index(from)],
        };
        self.b.typed(op, &[value], target.into())
    }
}

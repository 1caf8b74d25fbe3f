//! The integer expressions of `#if`.

use raddle_ir::Diagnostic;

use super::{Kind, Language, Preprocessor, Token};
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, UnaryOp};
use crate::syntax::parser::Parser;

impl<'a> Preprocessor<'a, '_> {
    pub(super) fn condition(&mut self, directive: Token<'a>, line: &[Token<'a>]) -> bool {
        let mut tokens = self.expand_with(line, Self::next_in_condition);
        tokens.push(line.last().unwrap_or(&directive).replaced(Kind::End, ""));
        let Ok(expr) = Parser::new(tokens, Language::Hlsl, self.diagnostics).only_expression()
        else {
            return false;
        };
        evaluate(&expr).map_err(|error| self.report(*error)).is_ok_and(Value::is_true)
    }

    /// The next token, with any word that is left after expansion replaced by its value.
    fn next_in_condition(&mut self) -> Option<Token<'a>> {
        let token = self.next_expanded()?;
        let value = match token.text {
            _ if token.kind != Kind::Word => return Some(token),
            "defined" => self.operand(token).is_some_and(|name| self.is_defined(name)),
            "__has_feature" | "__has_extension" | "__has_builtin" | "__has_attribute" => {
                self.operand(token);
                false
            }
            word => word == "true",
        };
        Some(token.replaced(Kind::Number, if value { "1" } else { "0" }))
    }

    /// The name after `defined`, in parentheses or not.
    fn operand(&mut self, operator: Token<'a>) -> Option<&'a str> {
        let mut name = self.next_unexpanded();
        if name.is_some_and(|open| open.text == "(") {
            name = self.next_unexpanded();
            if self.next_unexpanded().is_none_or(|close| close.text != ")") {
                self.error(operator.span, format!("`{}` lacks its `)`", operator.text));
            }
        }
        self.macro_name(operator, name.as_slice())
    }
}

/// C computes in the widest signed or unsigned integer.
#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    is_unsigned: bool,
}

impl Value {
    fn truth(holds: bool) -> Value {
        Value { bits: holds.into(), is_unsigned: false }
    }

    fn is_true(self) -> bool {
        self.bits != 0
    }

    fn number(self) -> i128 {
        if self.is_unsigned { self.bits.into() } else { (self.bits as i64).into() }
    }
}

fn evaluate(expr: &Expr) -> Result<Value, Box<Diagnostic>> {
    let error = |message| Box::new(Diagnostic::error(expr.span, message));
    let not_allowed = || error("`#if` takes only integers and their operators");
    match &*expr.kind {
        ExprKind::Int(literal) => {
            let is_unsigned = literal.is_unsigned || i64::try_from(literal.value).is_err();
            Ok(Value { bits: literal.value, is_unsigned })
        }
        ExprKind::Paren(inner) => evaluate(inner),
        ExprKind::Conditional { condition, then, otherwise } => {
            evaluate(if evaluate(condition)?.is_true() { then } else { otherwise })
        }
        ExprKind::Unary { op, operand } => unary(*op, evaluate(operand)?).ok_or_else(not_allowed),
        ExprKind::Binary { op, left, right } => match (op, evaluate(left)?) {
            (BinaryOp::And, left) if !left.is_true() => Ok(Value::truth(false)),
            (BinaryOp::Or, left) if left.is_true() => Ok(Value::truth(true)),
            (BinaryOp::Coalesce, _) => Err(not_allowed()),
            (_, left) => {
                binary(*op, left, evaluate(right)?).ok_or_else(|| error("division by zero"))
            }
        },
        // It has been reported.
        ExprKind::Error => Ok(Value::truth(false)),
        _ => Err(not_allowed()),
    }
}

fn unary(op: UnaryOp, value: Value) -> Option<Value> {
    match op {
        UnaryOp::Plus => Some(value),
        UnaryOp::Negate => Some(Value { bits: value.bits.wrapping_neg(), ..value }),
        UnaryOp::BitNot => Some(Value { bits: !value.bits, ..value }),
        UnaryOp::Not => Some(Value::truth(!value.is_true())),
        _ => None,
    }
}

/// `None` for a division by zero. Of `&&` and `||`, the left side has not decided the result.
fn binary(op: BinaryOp, left: Value, right: Value) -> Option<Value> {
    let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr);
    let is_unsigned = left.is_unsigned || (right.is_unsigned && !is_shift);
    let [a, b] = [left, right].map(|side| Value { is_unsigned, ..side }.number());
    let number = |value: i128| Value { bits: value as u64, is_unsigned };
    Some(match op {
        BinaryOp::Add => number(a + b),
        BinaryOp::Sub => number(a - b),
        BinaryOp::Mul => number(a.wrapping_mul(b)),
        BinaryOp::Div => number(a.checked_div(b)?),
        BinaryOp::Rem => number(a.checked_rem(b)?),
        BinaryOp::Shl => number(a << (b & 63)),
        BinaryOp::Shr => number(a >> (b & 63)),
        BinaryOp::BitAnd => number(a & b),
        BinaryOp::BitOr => number(a | b),
        BinaryOp::BitXor => number(a ^ b),
        BinaryOp::And | BinaryOp::Or | BinaryOp::Coalesce => Value::truth(b != 0),
        BinaryOp::Eq => Value::truth(a == b),
        BinaryOp::Ne => Value::truth(a != b),
        BinaryOp::Lt => Value::truth(a < b),
        BinaryOp::Le => Value::truth(a <= b),
        BinaryOp::Gt => Value::truth(a > b),
        BinaryOp::Ge => Value::truth(a >= b),
    })
}

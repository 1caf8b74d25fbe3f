//! Checks expressions that can only be values: literals, `?:`, casts, `is`, `sizeof` and the like.

use raddle_ir::Span;
use raddle_ir::interface::Number;

use super::Checker;
use super::meaning::Meaning;
use super::shape::Dims;
use crate::number;
use crate::syntax::ast::{
    self, ExprKind as Syntax, FloatWidth, IntLiteral, IntWidth, Name, Query, UnaryOp,
};
use crate::tree::{Expr, ExprKind};
use crate::types::{Computation, Ty, Tys};

impl<'a> Checker<'a> {
    pub(super) fn expr(&mut self, syntax: &'a ast::Expr) -> Expr {
        let meaning = self.meaning(syntax);
        self.meaning_as_value(meaning, syntax.span)
    }

    pub(super) fn exprs(&mut self, syntax: &'a [ast::Expr]) -> Vec<Expr> {
        syntax.iter().map(|syntax| self.expr(syntax)).collect()
    }

    pub(super) fn expr_as(&mut self, syntax: &'a ast::Expr, ty: Ty) -> Expr {
        let value = self.expr(syntax);
        self.coerce(value, ty)
    }

    pub(super) fn meaning_as_value(&mut self, meaning: Meaning, span: Span) -> Expr {
        match meaning {
            Meaning::Value(value) => value,
            Meaning::Functions(overloads) => self.function_value(overloads, span),
            Meaning::Type(term) if let Some(value) = self.dependent_value(term, span) => value,
            other if other.is_error() => Expr::error(span),
            other => self.fail(span, format!("expected a value, found {}", other.describe())),
        }
    }

    pub(super) fn operation(&mut self, syntax: &'a ast::Expr) -> Expr {
        let span = syntax.span;
        let mut blank = |name| Expr::new(ExprKind::Zero, self.library_type(name, &[]), span);
        match &*syntax.kind {
            Syntax::None => blank("__None"),
            Syntax::Null => blank("__Null"),
            Syntax::String(text) => {
                Expr { kind: Box::new(ExprKind::String(text.clone())), ..blank("String") }
            }
            &Syntax::Int(literal) => self.integer_literal(literal, literal.value.into(), span),
            Syntax::Float(literal) => float_literal(literal, span),
            &Syntax::Bool(value) => self.constant(value.into(), Ty::BOOL, span),
            Syntax::This => {
                let this = self.local(Name::new("this"), span);
                this.unwrap_or_else(|| self.fail(span, "there is no `this` outside a method"))
            }
            Syntax::Unary { op, operand } => match (op, &*operand.kind) {
                (UnaryOp::Negate, &Syntax::Int(literal))
                    if literal.is_decimal && !literal.is_unsigned =>
                {
                    self.integer_literal(literal, -i128::from(literal.value), span)
                }
                (UnaryOp::Negate, Syntax::Float(literal)) => {
                    float_literal(&ast::FloatLiteral { value: -literal.value, ..*literal }, span)
                }
                _ => {
                    let operand = self.expr(operand);
                    self.unary(*op, operand, span)
                }
            },
            Syntax::Assign { op, target, value } => {
                let (target, value) = (self.expr(target), self.expr(value));
                match op {
                    None => self.assign(target, value, span),
                    Some(op) => self.compound_assign(*op, target, value, span),
                }
            }
            Syntax::Conditional { condition, then, otherwise } => {
                let (test, mut arms) =
                    (self.expr(condition), [self.expr(then), self.expr(otherwise)]);
                self.adapt_literals([then, otherwise], &mut arms);
                let [a, b] = arms;
                self.conditional(test, a, b, span)
            }
            Syntax::Comma(parts) => {
                let parts = self.exprs(parts);
                let ty = parts.last().map_or(Ty::VOID, |last| last.ty);
                Expr::new(ExprKind::Sequence(parts), ty, span)
            }
            Syntax::Tuple(items) => {
                let items = self.exprs(items);
                let ty = self.tuple_type(&items.iter().map(|item| item.ty).collect::<Tys>());
                Expr::new(ExprKind::Pack(items), ty, span)
            }
            Syntax::Cast { ty, value } => {
                let (target, value) = (self.meaning(ty), self.expr(value));
                // The parser takes `(a::f)(x)` for a cast.
                if matches!(target, Meaning::Functions(_)) {
                    let args = match *value.kind {
                        ExprKind::Sequence(args) => args,
                        ExprKind::Pack(args) => args,
                        _ => vec![value],
                    };
                    return self.call_meaning(target, args, span);
                }
                let ty = self.meaning_as_type(target, ty.span);
                self.cast(value, ty, span)
            }
            Syntax::InitList(items) => {
                Expr::new(ExprKind::Braces(self.arguments(items)), Ty::BRACES, span)
            }
            Syntax::Is { value, ty } => self.type_test(value, ty, span),
            Syntax::As { value, ty } => {
                let (value, target) = (self.expr(value), self.ty(ty));
                Expr::new(ExprKind::As(value), self.library_type("Optional", &[target]), span)
            }
            Syntax::Query { query, args } => self.query(*query, args, span),
            Syntax::Lambda { params, body } => self.lambda(params, body, span),
            Syntax::New(_) => self.fail(span, "`new` is not supported: a shader has no heap"),
            Syntax::Foreign(name) => Expr::new(
                ExprKind::Unsupported(format!("`{name}` is code for another compiler")),
                Ty::ERROR,
                span,
            ),
            _ => Expr::error(span),
        }
    }

    /// A literal has the first type that its suffix and base allow and that holds it.
    fn integer_literal(&mut self, literal: IntLiteral, value: i128, span: Span) -> Expr {
        use Number::*;
        let is_long = match literal.width {
            IntWidth::Unspecified => false,
            IntWidth::Long => self.is_hlsl(),
            IntWidth::LongLong | IntWidth::Pointer => true,
        };
        let types: &[Number] = match (literal.is_unsigned, is_long) {
            (true, true) => &[],
            (true, false) => &[U32],
            (false, true) => &[I64],
            (false, false) if literal.is_decimal => &[I32, I64],
            (false, false) => &[I32, U32, I64],
        };
        let number =
            types.iter().copied().find(|&n| number::wrap(n, value) == value).unwrap_or(U64);
        self.constant(number::wrap(number, value), Ty::scalar(number), span)
    }

    pub(super) fn conditional(&mut self, test: Expr, a: Expr, b: Expr, span: Span) -> Expr {
        if [&test, &a, &b].iter().any(|part| self.types.has_error(part.ty)) {
            return Expr::error(span);
        }
        let common = match (a.ty, b.ty) {
            (Ty::BRACES, other) | (other, Ty::BRACES) => Some(other),
            _ => self.common_type(a.ty, b.ty).or_else(|| self.optional_of(a.ty, b.ty)),
        };
        let Some(mut ty) = common else {
            let message =
                format!("the arms of `?:` differ: `{}` and `{}`", self.show(a.ty), self.show(b.ty));
            return self.fail(span, message);
        };
        let mut test_ty = Ty::BOOL;
        if let (Some(test), Some(arms)) = (self.shape(test.ty), self.shape(ty))
            && test.dims != Dims::Scalar
        {
            let dims = self.common_dims(arms.dims, test.dims).unwrap_or(arms.dims);
            (ty, test_ty) = (self.shaped(arms.element, dims), self.shaped(Ty::BOOL, dims));
        }
        let kind = ExprKind::Conditional(
            self.coerce(test, test_ty),
            self.coerce(a, ty),
            self.coerce(b, ty),
        );
        Expr::new(kind, ty, span)
    }

    /// `Optional<T>`, if one type is `T` and the other is that of `none`.
    fn optional_of(&mut self, a: Ty, b: Ty) -> Option<Ty> {
        let (_, value) = [(a, b), (b, a)]
            .into_iter()
            .find(|&(none, _)| self.as_library_type(none, "__None").is_some())?;
        Some(self.library_type("Optional", &[value]))
    }

    fn type_test(&mut self, subject: &'a ast::Expr, target: &'a ast::Expr, span: Span) -> Expr {
        let (value, subject) = match self.meaning(subject) {
            Meaning::Value(value) => (Some(value.clone()), value.ty),
            other => (None, self.meaning_as_type(other, subject.span)),
        };
        Expr::new(ExprKind::Is { value, subject, target: self.ty(target) }, Ty::BOOL, span)
    }

    fn query(&mut self, query: Query, args: &'a [ast::Expr], span: Span) -> Expr {
        let Some(operand) = args.first() else {
            return self.fail(span, "this needs a type or a value");
        };
        let ty = match self.meaning(operand) {
            Meaning::Value(value) => value.ty,
            other => self.meaning_as_type(other, operand.span),
        };
        let term = match (query, self.tuple_pack(ty), self.indexed(ty)) {
            _ if self.types.has_error(ty) => return Expr::error(span),
            (Query::SizeOf, ..) => self.compute(Computation::SizeOf, &[ty]),
            (Query::AlignOf, ..) => self.compute(Computation::AlignOf, &[ty]),
            (Query::CountOf, Some(pack), _) => self.compute(Computation::CountOf, &[pack]),
            (Query::CountOf, _, Some((_, count))) => count,
            (Query::CountOf, ..) => {
                return self.fail(span, "`countof` needs a pack, a tuple or an array");
            }
        };
        let is_unsigned = self.is_hlsl() && query != Query::CountOf;
        Expr::new(ExprKind::Constant(term), if is_unsigned { Ty::UINT } else { Ty::INT }, span)
    }
}

/// A `float` literal keeps all its digits, in case it is converted to `double`.
fn float_literal(literal: &ast::FloatLiteral, span: Span) -> Expr {
    let (number, value) = match literal.width {
        FloatWidth::Unspecified => (Number::F32, literal.value),
        FloatWidth::Float => (Number::F32, f64::from(literal.value as f32)),
        FloatWidth::Half => (Number::F16, literal.value),
        FloatWidth::Double => (Number::F64, literal.value),
    };
    Expr::new(ExprKind::Float(value), Ty::scalar(number), span)
}

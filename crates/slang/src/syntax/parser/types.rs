//! Types, in the places where the grammar calls for one.

use super::lookahead::is_builtin_type;
use super::{ANGLES, BRACKETS, Language, Name, PARENTHESES, Parsed, Parser};
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Ident, Keywords, Param};

/// Whether `word(…)` is a type.
pub fn is_type_operator(word: &str) -> bool {
    matches!(word, "__first" | "__last" | "__trimFirst" | "__trimLast" | "__packBranch")
        || matches!(word, "decltype" | "__decltype")
        || word.starts_with("__shape")
}

impl Parser<'_, '_> {
    pub(super) fn ty(&mut self) -> Parsed<Expr> {
        self.nested(|parser| {
            let mut left = parser.prefixed_type()?;
            while parser.language == Language::Slang && parser.eat("&") {
                let (start, right) = (left.span, parser.prefixed_type()?);
                left = parser.finish(ExprKind::Binary { op: BinaryOp::BitAnd, left, right }, start);
                parser.grow()?;
            }
            Ok(left)
        })
    }

    fn prefixed_type(&mut self) -> Parsed<Expr> {
        let start = self.peek().span;
        let keywords = self.keywords();
        if !keywords.is_empty() {
            let ty = self.ty()?;
            return Ok(self.finish(ExprKind::Modified { keywords, ty }, start));
        }
        let wrap = match self.text() {
            "expand" if self.is_prefix(self.at, "expand") => ExprKind::Expand,
            "each" if self.is_prefix(self.at, "each") => ExprKind::Each,
            "some" if self.is_prefix(self.at, "some") => ExprKind::Some,
            _ => return self.suffixed_type(),
        };
        self.advance();
        let operand = self.ty()?;
        Ok(self.finish(wrap(operand), start))
    }

    fn suffixed_type(&mut self) -> Parsed<Expr> {
        let start = self.peek().span;
        let mut base = self.primary_type()?;
        loop {
            base = self.with_matrix_order(base);
            let kind = match self.text() {
                "<" => ExprKind::Generic { base, args: self.generic_arguments()? },
                "." | "::" => ExprKind::Member { base, member: self.member_name()? },
                "[" => ExprKind::Index { base, args: self.list(BRACKETS, Self::assignment)? },
                "*" => {
                    self.advance();
                    ExprKind::Pointer(base)
                }
                _ => return Ok(base),
            };
            base = self.finish(kind, start);
            self.grow()?;
        }
    }

    /// Marks the name of a matrix type with the order of the last `#pragma pack_matrix`, if any.
    pub(super) fn with_matrix_order(&self, ty: Expr) -> Expr {
        let earlier = self.matrix_orders.partition_point(|&(from, _)| from < self.at);
        let Some(&(_, order)) = self.matrix_orders[..earlier].last() else { return ty };
        let is_matrix = match &*ty.kind {
            ExprKind::Name(name) => is_builtin_type(name) && name.contains('x'),
            ExprKind::Generic { base, .. } => base.as_name().is_some_and(|name| name == "matrix"),
            _ => false,
        };
        let (span, keywords) = (ty.span, Keywords::default().with(order));
        if is_matrix { Expr::new(ExprKind::Modified { keywords, ty }, span) } else { ty }
    }

    fn primary_type(&mut self) -> Parsed<Expr> {
        let start = self.peek().span;
        if matches!(self.text(), "typename" | "struct" | "enum") && self.is_name(self.at + 1) {
            self.advance();
        }
        let kind = match self.text() {
            "functype" => self.function_type()?,
            "(" => {
                let mut items = self.list(PARENTHESES, Self::ty)?;
                if items.len() == 1 {
                    ExprKind::Paren(items.remove(0))
                } else {
                    ExprKind::Tuple(items)
                }
            }
            "::" => ExprKind::Global(self.member_name()?.name),
            word if is_type_operator(word) => {
                let callee = Expr::new(ExprKind::Name(self.word().name), start);
                ExprKind::Call { callee, args: self.arguments()? }
            }
            _ if self.is_name(self.at) => ExprKind::Name(self.type_name()),
            _ => return Err(self.expected("a type")),
        };
        Ok(self.finish(kind, start))
    }

    /// A name, or C's spelling of an integer type in several words.
    pub(super) fn type_name(&mut self) -> Name {
        let is_unsigned = self.eat("unsigned");
        let is_signed = self.is_at("signed") && self.is_name(self.at + 1) && self.eat("signed");
        let is_long = self.is_at("long") && self.text_ahead(1) == "long";
        if is_long {
            self.jump(self.at + 2);
            self.eat("int");
            return Name::new(if is_unsigned { "uint64_t" } else { "int64_t" });
        }
        if !is_unsigned && !is_signed {
            return self.word().name;
        }
        let sign = if is_unsigned { "u" } else { "" };
        let size = self.text().strip_prefix('u').unwrap_or(self.text());
        let is_sized = size.strip_prefix("int").is_some_and(|rest| {
            rest.bytes().all(|byte| byte.is_ascii_digit() || b"x_t".contains(&byte))
        });
        if is_sized {
            self.advance();
        }
        Name::new(&format!("{sign}{}", if is_sized { size } else { "int" }))
    }

    /// `functype(A, B) -> R`.
    pub(super) fn function_type(&mut self) -> Parsed<ExprKind> {
        self.advance();
        let params = self.list(PARENTHESES, |parser| {
            let (modifiers, ty) = (parser.modifiers()?, parser.ty()?);
            let name = Ident { name: Name::new(""), span: ty.span };
            Ok(Param { name, modifiers, ty, default: None })
        })?;
        self.expect("->")?;
        Ok(ExprKind::FunctionType { params, result: self.ty()? })
    }

    pub(super) fn generic_arguments(&mut self) -> Parsed<Vec<Expr>> {
        self.list(ANGLES, Self::type_or_value)
    }

    pub(super) fn type_or_value(&mut self) -> Parsed<Expr> {
        if self.is_modifier(self.at) || self.is_at("typename") || self.is_prefix(self.at, "some") {
            return self.ty();
        }
        self.conditional()
    }

    /// Applies the `[2][3]` after a declared name to its type, the last one first.
    pub(super) fn array_suffixes(&mut self, element: Expr) -> Parsed<Expr> {
        if !self.is_at("[") {
            return Ok(element);
        }
        let (start, args) = (element.span, self.list(BRACKETS, Self::assignment)?);
        let base = self.nested(|parser| parser.array_suffixes(element))?;
        Ok(self.finish(ExprKind::Index { base, args }, start))
    }
}

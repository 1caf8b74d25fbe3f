//! Parses expressions, by precedence climbing.

use raddle_ir::Diagnostic;

use super::{Parsed, Parser};
use crate::syntax::Version;
use crate::syntax::ast::*;
use crate::syntax::lexer::{Kind, unquote};

/// How tightly the operand of `-` or `!` binds.
const PREFIX: u8 = 8;

/// How tightly an infix operator binds what is on its left, and what is on its right.
fn precedence(operator: &str) -> Option<(u8, u8)> {
    let level = match operator {
        ".." => 1,
        "||" => 2,
        "&&" => 3,
        "<" | "<=" | "==" | "!=" | ">=" | ">" => 4,
        "+" | "-" | "@" => 5,
        "*" | "/" | "%" | "⊛" | "•" | "×" | "⊗" | ":" => 6,
        "∘" => 7,
        "^" => return Some((PREFIX, PREFIX)),
        _ => return None,
    };
    Some((level, level + 1))
}

impl<'a> Parser<'a, '_> {
    pub(super) fn expr(&mut self) -> Parsed<Expr<'a>> {
        self.nested(|parser| {
            let value = parser.operation(0)?;
            if !parser.eat("if") {
                return Ok(value);
            }
            let condition = parser.expr()?;
            parser.expect("else")?;
            let (start, parts) = (value.span, [condition, value, parser.expr()?]);
            Ok(Expr { kind: ExprKind::Conditional(parts.into()), span: parser.since(start) })
        })
    }

    pub(super) fn parenthesised(&mut self) -> Parsed<Expr<'a>> {
        self.expect("(")?;
        let inner = self.expr()?;
        self.expect(")").map(|()| inner)
    }

    pub(super) fn arguments(&mut self) -> Parsed<Vec<Expr<'a>>> {
        self.expect("(")?;
        self.list(")", Self::expr)
    }

    pub(super) fn iteration(&mut self) -> Parsed<Iteration<'a>> {
        let name = self.name()?;
        self.expect("in")?;
        Ok(Iteration { name, source: self.expr()? })
    }

    pub(super) fn string(&mut self) -> Parsed<String> {
        if self.peek().kind != Kind::String {
            return self.expected("a string");
        }
        let Word { text, span } = self.next();
        unquote(text).map_err(|message| self.report(Diagnostic::error(span, message)))
    }

    /// An expression whose infix operators all bind at least this tightly.
    fn operation(&mut self, least: u8) -> Parsed<Expr<'a>> {
        let start = self.peek().span;
        let mut left = match self.fixed() {
            "-" | "!" => self.prefixed(|parser| parser.operation(PREFIX))?,
            _ => self.suffixed()?,
        };
        while let Some((_, right)) = precedence(self.fixed()).filter(|(left, _)| *left >= least) {
            self.check_depth(self.deepest + 1)?;
            let operator = self.next();
            let operands = vec![left, self.nested(|parser| parser.operation(right))?];
            left = Expr { kind: ExprKind::Operator(operator, operands), span: self.since(start) };
        }
        Ok(left)
    }

    fn prefixed(&mut self, operand: fn(&mut Self) -> Parsed<Expr<'a>>) -> Parsed<Expr<'a>> {
        let operator = self.next();
        let kind = ExprKind::Operator(operator, vec![self.nested(operand)?]);
        Ok(Expr { kind, span: self.since(operator.span) })
    }

    fn suffixed(&mut self) -> Parsed<Expr<'a>> {
        let start = self.peek().span;
        let mut base = self.derivative()?;
        while matches!(self.fixed(), "(" | "[" | "{" | ".") {
            self.check_depth(self.deepest + 1)?;
            let kind = match self.next().text {
                "(" => ExprKind::Call(base.into(), self.list(")", Self::expr)?),
                "[" => ExprKind::Index(base.into(), self.list("]", Self::index)?),
                "{" => self.braced_suffix(base)?,
                _ => ExprKind::Member(base.into(), self.name()?),
            };
            base = Expr { kind, span: self.since(start) };
        }
        Ok(base)
    }

    fn index(&mut self) -> Parsed<Option<Expr<'a>>> {
        if self.eat(":") { Ok(None) } else { self.expr().map(Some) }
    }

    /// The rest of `sum { e | x in s }`, or of version 1's `s{i}`.
    fn braced_suffix(&mut self, base: Expr<'a>) -> Parsed<ExprKind<'a>> {
        let first = self.expr()?;
        if self.version == Version::One && self.eat("}") {
            return Ok(ExprKind::Index(base.into(), vec![Some(first)]));
        }
        let start = first.span;
        let argument = Expr { kind: self.comprehension(first)?, span: self.since(start) };
        Ok(ExprKind::Call(base.into(), vec![argument]))
    }

    fn comprehension(&mut self, element: Expr<'a>) -> Parsed<ExprKind<'a>> {
        self.expect("|")?;
        let iteration = self.iteration()?;
        self.expect("}").map(|()| ExprKind::Comprehension(element.into(), iteration.into()))
    }

    fn derivative(&mut self) -> Parsed<Expr<'a>> {
        if self.fixed().starts_with('∇') {
            return self.prefixed(Self::derivative);
        }
        let start = self.peek().span;
        let kind = match self.peek().kind {
            Kind::Int => ExprKind::Int(self.next().text.parse().unwrap_or(u64::MAX)),
            Kind::Real => ExprKind::Real(self.next().text.parse().unwrap_or(f64::NAN)),
            Kind::String => ExprKind::String(self.string()?),
            Kind::Name if self.ahead(1).text == "#" => {
                ExprKind::Kernel(self.next().text, self.continuity()?)
            }
            Kind::Name => ExprKind::Name(self.next().text),
            _ => self.atom()?,
        };
        Ok(Expr { kind, span: self.since(start) })
    }

    fn atom(&mut self) -> Parsed<ExprKind<'a>> {
        let (start, is_call) = (self.at, self.ahead(1).text == "(");
        let word = self.next();
        Ok(match word.text {
            "true" | "false" => ExprKind::Bool(word.text == "true"),
            "π" => ExprKind::Real(std::f64::consts::PI),
            "inf" => ExprKind::Real(f64::INFINITY),
            "nan" if self.fixed() != "[" => ExprKind::Real(f64::NAN),
            "nan" | "zeros" | "identity" => ExprKind::Filled(word.text, self.shape()?),
            "real" | "int" if is_call => ExprKind::Name(word.text),
            "image" if self.version == Version::Two => {
                let message = "version 2 loads an image with `load_image`";
                return Err(self.report(Diagnostic::error(word.span, message)));
            }
            "image" | "load_image" => ExprKind::LoadImage(self.parenthesised()?.into()),
            "load" | "load_sequence" => ExprKind::LoadSequence(self.parenthesised()?.into()),
            "(" => {
                let inner = self.expr()?;
                self.expect(")").map(|()| inner.kind)?
            }
            "|" => {
                let inner = self.expr()?;
                self.expect("|").map(|()| ExprKind::Operator(word, vec![inner]))?
            }
            "[" if self.fixed() != "]" => ExprKind::Tensor(self.list("]", Self::expr)?),
            "{" if self.eat("}") => ExprKind::Sequence(Vec::new()),
            "{" => match (self.expr()?, self.fixed()) {
                (element, "|") => self.comprehension(element)?,
                (first, _) => ExprKind::Sequence(self.rest_of_list(first, "}", Self::expr)?),
            },
            _ => {
                self.at = start;
                return self.expected("an expression");
            }
        })
    }
}

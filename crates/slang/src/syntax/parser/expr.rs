//! Expressions, from the loosest operators to the tightest.

use super::{BRACES, BRACKETS, Kind, PARENTHESES, Parsed, Parser, Reported};
use crate::syntax::ast::{BinaryOp, Block, Expr, ExprKind, Ident, Query, Stmt, StmtKind, UnaryOp};
use crate::syntax::literal;

/// How tightly `<`, `is` and `as` bind.
pub const RELATIONAL: u8 = 8;

/// An operator, and how tightly it binds.
fn binary_operator(symbol: &str) -> Option<(BinaryOp, u8)> {
    Some(match symbol {
        "??" => (BinaryOp::Coalesce, 1),
        "||" => (BinaryOp::Or, 2),
        "&&" => (BinaryOp::And, 3),
        "|" => (BinaryOp::BitOr, 4),
        "^" => (BinaryOp::BitXor, 5),
        "&" => (BinaryOp::BitAnd, 6),
        "==" => (BinaryOp::Eq, 7),
        "!=" => (BinaryOp::Ne, 7),
        "<" => (BinaryOp::Lt, RELATIONAL),
        "<=" => (BinaryOp::Le, RELATIONAL),
        ">" => (BinaryOp::Gt, RELATIONAL),
        ">=" => (BinaryOp::Ge, RELATIONAL),
        "<<" => (BinaryOp::Shl, 9),
        ">>" => (BinaryOp::Shr, 9),
        "+" => (BinaryOp::Add, 10),
        "-" => (BinaryOp::Sub, 10),
        "*" => (BinaryOp::Mul, 11),
        "/" => (BinaryOp::Div, 11),
        "%" => (BinaryOp::Rem, 11),
        _ => return None,
    })
}

fn prefix_operator(symbol: &str) -> Option<UnaryOp> {
    Some(match symbol {
        "+" => UnaryOp::Plus,
        "-" => UnaryOp::Negate,
        "!" => UnaryOp::Not,
        "~" => UnaryOp::BitNot,
        "*" => UnaryOp::Deref,
        "&" => UnaryOp::AddressOf,
        "++" => UnaryOp::PreIncrement,
        "--" => UnaryOp::PreDecrement,
        _ => return None,
    })
}

impl<'a> Parser<'a, '_> {
    /// An expression that is all of the input.
    pub fn only_expression(mut self) -> Parsed<Expr> {
        let expr = self.expression()?;
        if self.is_at_end() { Ok(expr) } else { Err(self.expected("an operator")) }
    }

    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        let first = self.assignment()?;
        if !self.eat(",") {
            return Ok(first);
        }
        let (start, mut items) = (first.span, vec![first]);
        items.extend(self.separated(Self::assignment)?);
        Ok(self.finish(ExprKind::Comma(items), start))
    }

    /// What `rule` gives, or an [`ExprKind::Error`] for all up to the next `,` or `;`.
    pub(super) fn or_error(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<Expr>) -> Expr {
        let start = self.peek().span;
        rule(self).unwrap_or_else(|Reported| {
            while !matches!(self.text(), "," | ";" | "}" | "") {
                self.skip_tree();
            }
            self.quiet_until = self.quiet_until.max(self.at + 1);
            self.finish(ExprKind::Error, start)
        })
    }

    /// The next operator, with the parts of a split `>>=` joined, and its number of tokens.
    pub(super) fn operator(&self) -> (&'a str, usize) {
        let part =
            |distance| Some(self.token(self.at + distance)).filter(|next| !next.follows_space);
        if !self.is_at(">") {
            return (self.text(), 1);
        }
        match (part(1).map(|next| next.text), part(2)) {
            (None, _) => (">", 1),
            (Some("="), _) => (">=", 2),
            (Some(_), None) => (">>", 2),
            (Some(_), Some(_)) => (">>=", 3),
        }
    }

    pub(super) fn assignment(&mut self) -> Parsed<Expr> {
        let target = self.conditional()?;
        let (symbol, length) = self.operator();
        let op = match symbol.strip_suffix('=') {
            Some("") => None,
            Some(op) if !self.in_angles => binary_operator(op).map(|(op, _)| op),
            _ => return Ok(target),
        };
        self.jump(self.at + length);
        let (start, value) = (target.span, self.nested(Self::assignment)?);
        Ok(self.finish(ExprKind::Assign { op, target, value }, start))
    }

    pub(super) fn conditional(&mut self) -> Parsed<Expr> {
        let start = self.peek().span;
        if self.is_prefix(self.at, "expand") {
            self.advance();
            let pattern = self.nested(Self::assignment)?;
            return Ok(self.finish(ExprKind::Expand(pattern), start));
        }
        let condition = self.binary(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = self.nested(Self::expression)?;
        self.expect(":")?;
        let otherwise = self.nested(Self::assignment)?;
        Ok(self.finish(ExprKind::Conditional { condition, then, otherwise }, start))
    }

    /// An expression of operators that bind more tightly than `level`.
    pub(super) fn binary(&mut self, level: u8) -> Parsed<Expr> {
        self.nested(|parser| {
            let mut left = parser.unary()?;
            loop {
                let (start, (symbol, length)) = (left.span, parser.operator());
                let kind = match binary_operator(symbol) {
                    _ if parser.in_angles && parser.is_at(">") => return Ok(left),
                    Some((op, tightness)) if tightness > level => {
                        parser.jump(parser.at + length);
                        // `??` alone groups to the right.
                        let right =
                            parser.binary(tightness - u8::from(op == BinaryOp::Coalesce))?;
                        ExprKind::Binary { op, left, right }
                    }
                    None if RELATIONAL > level && parser.eat("is") => {
                        ExprKind::Is { value: left, ty: parser.ty()? }
                    }
                    None if RELATIONAL > level && parser.eat("as") => {
                        ExprKind::As { value: left, ty: parser.ty()? }
                    }
                    _ => return Ok(left),
                };
                left = parser.finish(kind, start);
                parser.grow()?;
            }
        })
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let (start, word) = (self.peek().span, self.text());
        let kind = if let Some(op) = prefix_operator(word) {
            self.advance();
            ExprKind::Unary { op, operand: self.nested(Self::unary)? }
        } else if let Some(wrap) = self.prefix_keyword() {
            self.advance();
            wrap(self.nested(Self::unary)?)
        } else if word == "(" && self.is_at_cast() {
            let ty = self.enclosed(PARENTHESES, Self::ty)?;
            ExprKind::Cast { ty, value: self.nested(Self::unary)? }
        } else {
            return self.postfix();
        };
        Ok(self.finish(kind, start))
    }

    fn prefix_keyword(&self) -> Option<fn(Expr) -> ExprKind> {
        let wrap: fn(Expr) -> ExprKind = match self.text() {
            "try" => ExprKind::Try,
            "each" => ExprKind::Each,
            "no_diff" => ExprKind::NoDiff,
            "new" => ExprKind::New,
            _ => return None,
        };
        self.is_prefix(self.at, self.text()).then_some(wrap)
    }

    fn postfix(&mut self) -> Parsed<Expr> {
        let start = self.peek().span;
        let mut base = self.primary()?;
        loop {
            base = self.with_matrix_order(base);
            let kind = match self.text() {
                "(" => ExprKind::Call { callee: base, args: self.arguments()? },
                "[" => ExprKind::Index { base, args: self.list(BRACKETS, Self::assignment)? },
                "." | "::" => ExprKind::Member { base, member: self.member_name()? },
                "->" => {
                    let base =
                        self.finish(ExprKind::Unary { op: UnaryOp::Deref, operand: base }, start);
                    ExprKind::Member { base, member: self.member_name()? }
                }
                "<" if self.is_at_generic_arguments() => {
                    ExprKind::Generic { base, args: self.generic_arguments()? }
                }
                "{" if self.is_at_braced_constructor() => {
                    ExprKind::Cast { ty: base, value: self.primary()? }
                }
                "*" if self.is_at_pointer_suffix() && is_named_type(&base) && self.eat("*") => {
                    ExprKind::Pointer(base)
                }
                "++" | "--" => {
                    let is_increment = self.advance().text == "++";
                    let op =
                        if is_increment { UnaryOp::PostIncrement } else { UnaryOp::PostDecrement };
                    ExprKind::Unary { op, operand: base }
                }
                _ => return Ok(base),
            };
            base = self.finish(kind, start);
            self.grow()?;
        }
    }

    /// The name after the `.`, `::` or `->` that is next.
    pub(super) fn member_name(&mut self) -> Parsed<Ident> {
        self.advance();
        if self.is_at("template") && self.is_name(self.at + 1) {
            self.advance();
        }
        if self.is_at_operator_name() { self.operator_name() } else { self.ident() }
    }

    pub(super) fn arguments(&mut self) -> Parsed<Vec<Expr>> {
        self.list(PARENTHESES, Self::assignment)
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let token = *self.peek();
        let kind = match (token.kind, token.text) {
            (Kind::Number | Kind::Char | Kind::String, _) => self.literal(),
            (_, "(") if self.is_at_lambda() => self.scoped(Self::lambda)?,
            (_, "(") => self.parenthesised()?,
            (_, "{") => ExprKind::InitList(self.list(BRACES, Self::assignment)?),
            (_, "::") => ExprKind::Global(self.member_name()?.name),
            (Kind::Word, _) => self.named()?,
            _ => return Err(self.expected("an expression")),
        };
        Ok(self.finish(kind, token.span))
    }

    fn literal(&mut self) -> ExprKind {
        let token = self.advance();
        let value = match token.kind {
            Kind::Number => literal::number(token.text),
            Kind::Char => literal::character(token.text),
            _ => {
                let mut parts = vec![literal::string(token.text)];
                while self.peek().kind == Kind::String {
                    parts.push(literal::string(self.advance().text));
                }
                parts.into_iter().collect::<Result<_, _>>().map(ExprKind::String)
            }
        };
        value.unwrap_or_else(|message| {
            self.error(token.span, message);
            ExprKind::Error
        })
    }

    fn named(&mut self) -> Parsed<ExprKind> {
        let constant = match (self.text(), self.text_ahead(1)) {
            ("true", _) => ExprKind::Bool(true),
            ("false", _) => ExprKind::Bool(false),
            ("this", _) => ExprKind::This,
            ("nullptr", _) => ExprKind::Null,
            ("none", _) if self.names.meaning("none").is_none() => ExprKind::None,
            ("sizeof", _) => return self.query(Query::SizeOf),
            ("alignof", "(") => return self.query(Query::AlignOf),
            ("countof", "(") => return self.query(Query::CountOf),
            ("functype", "(") => return self.function_type(),
            (name, "=>") => {
                let advice = format!(
                    "a lambda's parameters need types and brackets, as in `(int {name}) => …`"
                );
                return Err(self.error(self.peek().span, advice));
            }
            ("static_cast", "<") => return self.static_cast(),
            ("spirv_asm", "{") => {
                let name = self.word().name;
                self.skip_tree();
                return Ok(ExprKind::Foreign(name));
            }
            _ if self.is_at_operator_name() => {
                return Ok(ExprKind::Name(self.operator_name()?.name));
            }
            _ if self.is_name(self.at) => return Ok(ExprKind::Name(self.type_name())),
            _ => return Err(self.expected("an expression")),
        };
        self.advance();
        Ok(constant)
    }

    fn query(&mut self, query: Query) -> Parsed<ExprKind> {
        self.advance();
        let args = match self.text() {
            "(" => self.list(PARENTHESES, Self::type_or_value)?,
            _ => vec![self.nested(Self::unary)?],
        };
        Ok(ExprKind::Query { query, args })
    }

    fn static_cast(&mut self) -> Parsed<ExprKind> {
        self.advance();
        let ty = self.enclosed(super::ANGLES, Self::ty)?;
        Ok(ExprKind::Cast { ty, value: self.enclosed(PARENTHESES, Self::expression)? })
    }

    fn parenthesised(&mut self) -> Parsed<ExprKind> {
        if !self.has_tuple_syntax {
            return self.enclosed(PARENTHESES, Self::expression).map(ExprKind::Paren);
        }
        let mut items = self.arguments()?;
        Ok(if items.len() == 1 { ExprKind::Paren(items.remove(0)) } else { ExprKind::Tuple(items) })
    }

    fn lambda(&mut self) -> Parsed<ExprKind> {
        let params = self.parameters()?;
        self.expect("=>")?;
        if self.is_at("{") {
            return Ok(ExprKind::Lambda { params, body: self.block()? });
        }
        let value = self.assignment()?;
        let (span, kind) = (value.span, StmtKind::Return(Some(value)));
        let stmts = vec![Stmt { kind, attributes: Vec::new(), span }];
        Ok(ExprKind::Lambda { params, body: Block { stmts, span } })
    }
}

/// Whether the expression has the form of a type.
fn is_named_type(expr: &Expr) -> bool {
    use ExprKind::{Generic, Global, Index, Member, Name, Pointer};
    matches!(
        *expr.kind,
        Name(_) | Global(_) | Generic { .. } | Member { .. } | Index { .. } | Pointer(_)
    )
}

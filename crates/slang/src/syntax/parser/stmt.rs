//! Statements.

use super::decl::Place;
use super::{Meaning, PARENTHESES, Parsed, Parser, Reported};
use crate::syntax::ast::{
    Attribute, Block, Case, CaseLabel, Condition, Expr, ExprKind, Handler, Stmt, StmtKind,
};

impl Parser<'_, '_> {
    pub fn block(&mut self) -> Parsed<Block> {
        let (start, mut stmts) = (self.peek().span, Vec::new());
        self.scoped(|parser| {
            parser.braced(|parser| parser.statement().map(|stmt| stmts.push(stmt)))
        })?;
        Ok(Block { stmts, span: self.since(start) })
    }

    pub(super) fn statement(&mut self) -> Parsed<Stmt> {
        let start = self.peek().span;
        let mut attributes = self.attributes()?;
        let kind = self.nested(|parser| parser.statement_kind(&mut attributes))?;
        Ok(Stmt { kind, attributes, span: self.since(start) })
    }

    fn substatement(&mut self) -> Parsed<Box<Stmt>> {
        self.scoped(Self::statement).map(Box::new)
    }

    /// A declaration takes the attributes for itself.
    fn statement_kind(&mut self, attributes: &mut Vec<Attribute>) -> Parsed<StmtKind> {
        if let Some(rule) = self.keyword_statement() {
            self.advance();
            return rule(self);
        }
        match (self.text(), self.text_ahead(1)) {
            ("{", _) => self.block().map(StmtKind::Block),
            ("let" | "var", "(") => self.unpack(),
            ("case", _) | ("default", ":") => {
                Err(self.error(self.peek().span, "this label is not directly inside a `switch`"))
            }
            (_, ":") if self.is_name(self.at) => {
                let label = self.word();
                self.advance();
                Ok(StmtKind::Labelled { label, body: self.substatement()? })
            }
            _ if self.is_at_local_declaration() => {
                let mut decls = Vec::new();
                self.declaration(std::mem::take(attributes), Place::Function, &mut decls)?;
                Ok(StmtKind::Decls(decls))
            }
            _ => self.terminated(Self::expression).map(StmtKind::Expr),
        }
    }

    /// The rule for the rest of the statement, if the next token starts one kind alone.
    pub(super) fn keyword_statement(&self) -> Option<fn(&mut Self) -> Parsed<StmtKind>> {
        Some(match (self.text(), self.text_ahead(1)) {
            (";", _) => |_| Ok(StmtKind::Empty),
            ("if", _) => Self::if_chain,
            ("for", _) => |parser| parser.scoped(Self::for_loop),
            ("$", "for") => Self::static_for,
            ("while", _) => |parser| {
                Ok(StmtKind::While { condition: parser.header()?, body: parser.substatement()? })
            },
            ("do", _) => Self::do_statement,
            ("switch", _) => {
                |parser| Ok(StmtKind::Switch { value: parser.header()?, cases: parser.cases()? })
            }
            ("__target_switch", _) => |parser| parser.cases().map(StmtKind::TargetSwitch),
            ("__stage_switch", _) => |parser| parser.cases().map(StmtKind::StageSwitch),
            ("break", _) => |parser| parser.optional_operand(Self::ident).map(StmtKind::Break),
            ("continue", _) => {
                |parser| parser.optional_operand(Self::ident).map(StmtKind::Continue)
            }
            ("return", _) => |parser| {
                let value = |parser: &mut Self| Ok(parser.or_error(Self::expression));
                parser.optional_operand(value).map(StmtKind::Return)
            },
            ("discard", ";") => |parser| parser.expect(";").map(|()| StmtKind::Discard),
            ("defer", _) if self.names.meaning("defer").is_none() => {
                |parser| parser.substatement().map(StmtKind::Defer)
            }
            ("throw", _) => |parser| parser.terminated(Self::expression).map(StmtKind::Throw),
            ("__intrinsic_asm", _) => Self::foreign_code,
            _ => return None,
        })
    }

    pub(super) fn terminated<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let result = rule(self)?;
        self.expect_semicolon()?;
        Ok(result)
    }

    fn optional_operand<T>(
        &mut self,
        rule: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        self.terminated(|parser| match parser.text() {
            ";" | "}" => Ok(None),
            _ => rule(parser).map(Some),
        })
    }

    /// Runs `rule` inside parentheses. After an error in a matched pair this gives `None`, so that
    /// the body of the statement is still parsed.
    fn in_header<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        let is_closed = self.is_at("(") && self.partner(self.at).is_some();
        match self.enclosed(PARENTHESES, rule) {
            Err(Reported) if is_closed => Ok(None),
            result => result.map(Some),
        }
    }

    fn header(&mut self) -> Parsed<Expr> {
        let start = self.peek().span;
        Ok(self.in_header(Self::expression)?.unwrap_or_else(|| self.finish(ExprKind::Error, start)))
    }

    fn condition(&mut self) -> Parsed<Condition> {
        if self.text_ahead(1) != "let" || !self.is_name(self.at + 2) {
            return self.header().map(Condition::Expr);
        }
        self.enclosed(PARENTHESES, |parser| {
            parser.advance();
            let name = parser.new_name(Meaning::Value)?;
            parser.expect("=")?;
            Ok(Condition::Let { name, value: parser.expression()? })
        })
    }

    /// A loop, so that a long run of `else if` does not count as nesting.
    fn if_chain(&mut self) -> Parsed<StmtKind> {
        let (condition, then) = (self.condition()?, self.substatement()?);
        let mut links = Vec::new();
        while self.is_at("else") && self.text_ahead(1) == "if" {
            self.advance();
            links.push((self.advance().span, self.condition()?, self.substatement()?));
            self.grow()?;
        }
        let mut otherwise = self.after("else", Self::substatement)?;
        for (start, condition, then) in links.into_iter().rev() {
            let kind = StmtKind::If { condition, then, otherwise };
            otherwise =
                Some(Box::new(Stmt { kind, attributes: Vec::new(), span: self.since(start) }));
        }
        Ok(StmtKind::If { condition, then, otherwise })
    }

    fn for_loop(&mut self) -> Parsed<StmtKind> {
        let header = self.in_header(|parser| {
            let init = if parser.eat(";") { None } else { Some(Box::new(parser.statement()?)) };
            let condition = parser.optional_operand(Self::expression)?;
            let step = if parser.is_at(")") { None } else { Some(parser.expression()?) };
            Ok((init, condition, step))
        })?;
        let body = self.substatement()?;
        // Without its header, the body would only give errors about the loop's variables.
        Ok(header.map_or(StmtKind::Empty, |(init, condition, step)| StmtKind::For {
            init,
            condition,
            step,
            body,
        }))
    }

    fn static_for(&mut self) -> Parsed<StmtKind> {
        self.advance();
        let (variable, first, second) = self.enclosed(PARENTHESES, |parser| {
            let variable = parser.new_name(Meaning::Value)?;
            parser.expect("in")?;
            parser.expect("Range")?;
            parser.enclosed(PARENTHESES, |parser| {
                Ok((variable, parser.assignment()?, parser.after(",", Self::assignment)?))
            })
        })?;
        let (start, end) = match second {
            Some(end) => (Some(first), end),
            None => (None, first),
        };
        Ok(StmtKind::StaticFor { variable, start, end, body: self.substatement()? })
    }

    fn do_statement(&mut self) -> Parsed<StmtKind> {
        let body = self.substatement()?;
        if !self.is_at("catch") {
            self.expect("while")?;
            return Ok(StmtKind::DoWhile { body, condition: self.terminated(Self::header)? });
        }
        let mut handlers = Vec::new();
        while self.eat("catch") {
            let is_typed = self.is_at("(");
            let error =
                is_typed.then(|| self.enclosed(PARENTHESES, Self::parameter)).transpose()?;
            handlers.push(Handler { error, body: *self.substatement()? });
        }
        Ok(StmtKind::DoCatch { body, handlers })
    }

    fn cases(&mut self) -> Parsed<Vec<Case>> {
        let mut cases: Vec<Case> = Vec::new();
        self.scoped(|parser| {
            parser.braced(|parser| {
                let label = parser.case_label()?;
                let case = match cases.last_mut() {
                    Some(last) if label.is_none() || last.body.is_empty() => last,
                    _ => cases.push_mut(Case { labels: Vec::new(), body: Vec::new() }),
                };
                match label {
                    Some(label) => case.labels.push(label),
                    None => case.body.push(parser.statement()?),
                }
                Ok(())
            })
        })?;
        Ok(cases)
    }

    fn case_label(&mut self) -> Parsed<Option<CaseLabel>> {
        let start = self.peek().span;
        let value = self.after("case", Self::conditional)?;
        if value.is_none() && !(self.text_ahead(1) == ":" && self.eat("default")) {
            return Ok(None);
        }
        self.expect(":")?;
        Ok(Some(CaseLabel { value, span: self.since(start) }))
    }

    fn unpack(&mut self) -> Parsed<StmtKind> {
        let is_mutable = self.advance().text == "var";
        let names = self.list(PARENTHESES, |parser| parser.new_name(Meaning::Value))?;
        self.expect("=")?;
        Ok(StmtKind::Unpack { names, is_mutable, value: self.terminated(Self::assignment)? })
    }

    fn foreign_code(&mut self) -> Parsed<StmtKind> {
        let start = self.previous_span();
        self.terminated(Self::expression)?;
        let kind = ExprKind::Foreign(super::Name::new("__intrinsic_asm"));
        Ok(StmtKind::Return(Some(self.finish(kind, start))))
    }
}

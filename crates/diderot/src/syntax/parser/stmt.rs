//! Parses statements.

use raddle_ir::Diagnostic;

use super::{Parsed, Parser};
use crate::syntax::ast::*;
use crate::syntax::lexer::Kind;

impl<'a> Parser<'a, '_> {
    pub(super) fn block(&mut self) -> Parsed<Stmt<'a>> {
        let (open, mut stmts) = (self.peek().span, Vec::new());
        self.expect("{")?;
        while !self.eat("}") {
            let (start, span, errors) = (self.at, self.peek().span, self.errors.len());
            if self.is_done() {
                return Err(self.report(Diagnostic::error(open, "this `{` is never closed")));
            }
            let stmt = self.stmt();
            if self.is_done() && self.errors.len() > errors {
                return Err(super::Reported);
            }
            stmts.push(stmt.unwrap_or_else(|_| {
                self.recover(start);
                Stmt { kind: StmtKind::Error, span }
            }));
        }
        Ok(Stmt { kind: StmtKind::Block(stmts), span: self.since(open) })
    }

    fn stmt(&mut self) -> Parsed<Stmt<'a>> {
        let start = self.peek().span;
        let kind = self.nested(|parser| match parser.fixed() {
            "{" => Ok(parser.block()?.kind),
            "if" => parser.conditional(),
            "foreach" => parser.foreach(),
            _ if parser.at_type() => Ok(StmtKind::Declare(parser.declaration()?)),
            _ => parser.simple().and_then(|kind| parser.semicolon().map(|()| kind)),
        })?;
        Ok(Stmt { kind, span: self.since(start) })
    }

    fn conditional(&mut self) -> Parsed<StmtKind<'a>> {
        self.next();
        let (condition, then) = (self.parenthesised()?, self.stmt()?);
        let otherwise = if self.eat("else") { Some(self.stmt()?.into()) } else { None };
        Ok(StmtKind::If(condition, then.into(), otherwise))
    }

    fn foreach(&mut self) -> Parsed<StmtKind<'a>> {
        self.next();
        self.expect("(")?;
        let (ty, iteration) = (self.ty()?, self.iteration()?);
        self.expect(")")?;
        Ok(StmtKind::Foreach(ty, iteration, self.stmt()?.into()))
    }

    /// A statement that ends with `;`, short of that.
    fn simple(&mut self) -> Parsed<StmtKind<'a>> {
        Ok(if self.eat("print") {
            StmtKind::Print(self.arguments()?)
        } else if self.eat("new") {
            StmtKind::New(self.name()?, self.arguments()?)
        } else if self.eat("stabilize") {
            StmtKind::Stabilize
        } else if self.eat("die") {
            StmtKind::Die
        } else if self.eat("continue") {
            StmtKind::Continue
        } else if self.eat("return") {
            StmtKind::Return(self.expr()?)
        } else if self.peek().kind == Kind::Name {
            self.assignment()?
        } else {
            return self.expected("a statement");
        })
    }

    fn assignment(&mut self) -> Parsed<StmtKind<'a>> {
        let name = self.next();
        let message = match (name.text, self.fixed()) {
            (_, "=" | "+=" | "-=" | "*=" | "/=" | "%=") => {
                let Word { text, span } = self.next();
                let operator = (text != "=").then(|| Word { text: &text[..1], span });
                return Ok(StmtKind::Assign(name, operator, self.expr()?));
            }
            ("for" | "while", "(") => "the only loop is `foreach (int i in 0..n) { … }`",
            (_, "(") => "a call is not a statement: assign its result to a variable",
            (_, "[" | "{" | ".") => "only a whole variable can be assigned",
            (_, "+" | "-") => {
                "a variable is changed by `=`, `+=` and the like; there is no `++` or `--`"
            }
            _ => return self.expected("`=`"),
        };
        Err(self.report(Diagnostic::error(name.span.to(self.peek().span), message)))
    }
}

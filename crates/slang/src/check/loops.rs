//! Checks loops. Each becomes one that runs until a `break`, or else a copy of its body for each trip.

use std::ops::Range;

use raddle_ir::Span;

use super::Checker;
use super::locals::Target;
use crate::load::ModuleId;
use crate::syntax::ast::{self, BinaryOp, ExprKind as Syntax, Ident, Name, StmtKind, UnaryOp};
use crate::tree::{Label, Stmt};
use crate::types::Ty;

/// The most copies that the checker makes of a loop's body.
const MAX_UNROLLED: i128 = 1024;

/// The parts of any loop.
pub struct Loop<'a> {
    pub before: Option<&'a ast::Expr>,
    pub body: &'a ast::Stmt,
    pub step: Option<&'a ast::Expr>,
    pub after: Option<&'a ast::Expr>,
}

impl<'a> Checker<'a> {
    pub(super) fn for_stmt(
        &mut self,
        syntax: &'a ast::Stmt,
        init: Option<&'a ast::Stmt>,
        parts: Loop<'a>,
        label: Option<Name>,
    ) -> Stmt {
        let is_forced = ast::find_attribute(&syntax.attributes, "ForceUnroll").is_some();
        if self.cx.module == ModuleId::LIBRARY
            && is_forced
            && let Ok(Some((variable, ty, range))) =
                self.attempt(|this| this.counted(init?, &parts))
        {
            return self.unrolled(variable, ty, range, parts.body, label);
        }
        let mut stmts = Vec::new();
        if let Some(init) = init {
            self.stmt(init, None, &mut stmts);
        }
        stmts.push(self.loop_stmt(syntax, parts, label));
        Stmt::Block(stmts)
    }

    pub(super) fn static_for(
        &mut self,
        variable: Ident,
        range: Option<Range<i128>>,
        body: &'a ast::Stmt,
        label: Option<Name>,
        span: Span,
    ) -> Stmt {
        let Some(range) = range.filter(|range| range.end - range.start <= MAX_UNROLLED) else {
            let message = format!("`$for` needs a known range of at most {MAX_UNROLLED}");
            return Stmt::Expr(self.fail(span, message));
        };
        self.unrolled(variable, Ty::INT, range, body, label)
    }

    /// The variable and range of `for (T i = a; i < b; i++)`, if `a` and `b` are known.
    fn counted(
        &mut self,
        init: &'a ast::Stmt,
        parts: &Loop<'a>,
    ) -> Option<(Ident, Ty, Range<i128>)> {
        let StmtKind::Decls(decls) = &init.kind else { return None };
        let [ast::Decl { name, kind: ast::DeclKind::Var(var), .. }] = &decls[..] else {
            return None;
        };
        let Syntax::Binary { op: BinaryOp::Lt, left, right } = &*parts.before?.kind else {
            return None;
        };
        let Syntax::Unary { op: UnaryOp::PreIncrement | UnaryOp::PostIncrement, operand } =
            &*parts.step?.kind
        else {
            return None;
        };
        if [left, operand].iter().any(|part| part.as_name() != Some(name.name)) {
            return None;
        }
        let (start, end) = (self.known_integer(var.init.as_ref()?)?, self.known_integer(right)?);
        (end - start <= MAX_UNROLLED).then_some((*name, self.ty(var.ty.as_ref()?), start..end))
    }

    /// Checks a loop's body once for each value of its variable, which is a constant there.
    fn unrolled(
        &mut self,
        variable: Ident,
        ty: Ty,
        range: Range<i128>,
        body: &'a ast::Stmt,
        name: Option<Name>,
    ) -> Stmt {
        let exit = self.function().label();
        let turn = |value| {
            self.scoped(|this| {
                this.declare_constant(variable, ty, value);
                this.loop_body(body, exit, name)
            })
        };
        Stmt::Labelled(exit, range.map(turn).collect())
    }

    fn loop_body(&mut self, body: &'a ast::Stmt, exit: Label, name: Option<Name>) -> Stmt {
        let next = self.function().label();
        let target = Target { name, exit, next: Some(next), is_breakable: true };
        Stmt::Labelled(next, self.with_target(target, |this| this.nested(body)))
    }

    pub(super) fn loop_stmt(
        &mut self,
        syntax: &'a ast::Stmt,
        parts: Loop<'a>,
        name: Option<Name>,
    ) -> Stmt {
        let exit = self.function().label();
        let test = |this: &mut Self, test| {
            Stmt::If(this.expr_as(test, Ty::BOOL), Vec::new(), vec![Stmt::Break(exit)])
        };
        let mut stmts = Vec::from_iter(parts.before.map(|before| test(self, before)));
        stmts.push(self.loop_body(parts.body, exit, name));
        stmts.extend(parts.step.map(|step| Stmt::Expr(self.expr(step))));
        stmts.extend(parts.after.map(|after| test(self, after)));
        let has = |name| ast::find_attribute(&syntax.attributes, name).is_some();
        let unrolling = match () {
            _ if has("unroll") || has("ForceUnroll") => Some(raddle_ir::Unrolling::Always),
            _ => has("loop").then_some(raddle_ir::Unrolling::Never),
        };
        Stmt::Loop { exit, unrolling, body: stmts, span: syntax.span }
    }
}

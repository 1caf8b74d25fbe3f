//! Checks statements.

use raddle_ir::Span;

use super::Checker;
use super::locals::{Role, Target};
use super::loops::Loop;
use crate::decls::DeclKind;
use crate::syntax::ast::{self, Condition, Ident, Keyword, Name, StmtKind};
use crate::tree::{Expr, ExprKind, Handler, Label, Stmt, Storage, any_stmt};
use crate::types::{Term, Ty};

impl<'a> Checker<'a> {
    pub(super) fn block(&mut self, syntax: &'a [ast::Stmt]) -> Vec<Stmt> {
        self.scoped(|this| this.stmts(syntax))
    }

    pub(super) fn stmts(&mut self, syntax: &'a [ast::Stmt]) -> Vec<Stmt> {
        let mut stmts = Vec::with_capacity(syntax.len());
        for stmt in syntax {
            self.stmt(stmt, None, &mut stmts);
        }
        stmts
    }

    /// The body of an `if`, a loop or the like.
    pub(super) fn nested(&mut self, syntax: &'a ast::Stmt) -> Vec<Stmt> {
        match &syntax.kind {
            StmtKind::Block(block) => self.block(&block.stmts),
            _ => self.block(std::slice::from_ref(syntax)),
        }
    }

    pub(super) fn stmt(&mut self, syntax: &'a ast::Stmt, label: Option<Name>, out: &mut Vec<Stmt>) {
        let checked = self.deeper(syntax.span, |this| this.read_stmt(syntax, label, out));
        out.extend(checked.flatten());
    }

    /// Gives the statement, unless it becomes several or none, which are added to `out`.
    fn read_stmt(
        &mut self,
        syntax: &'a ast::Stmt,
        label: Option<Name>,
        out: &mut Vec<Stmt>,
    ) -> Option<Stmt> {
        let span = syntax.span;
        Some(match &syntax.kind {
            StmtKind::Empty => return None,
            StmtKind::Block(block) => Stmt::Block(self.block(&block.stmts)),
            StmtKind::Decls(decls) => {
                out.extend(decls.iter().filter_map(|decl| self.local_declaration(decl)));
                return None;
            }
            StmtKind::Unpack { names, is_mutable, value } => {
                self.unpack(
                    names,
                    if *is_mutable { Storage::Mutable } else { Storage::Immutable },
                    value,
                    out,
                );
                return None;
            }
            StmtKind::Expr(value) => match self.expr(value) {
                Expr { ty: Ty::BRACES, .. } => {
                    Stmt::Expr(self.fail(span, "a list in braces needs a type"))
                }
                value => Stmt::Expr(value),
            },
            StmtKind::If { condition, then, otherwise } => {
                self.if_stmt(condition, then, otherwise.as_deref())
            }
            StmtKind::For { init, condition, step, body } => {
                let parts =
                    Loop { before: condition.as_ref(), body, step: step.as_ref(), after: None };
                match self.scoped(|this| this.for_stmt(syntax, init.as_deref(), parts, label)) {
                    Stmt::Block(stmts) if self.is_hlsl() => {
                        self.keep_loop_variables(&stmts);
                        out.extend(stmts);
                        return None;
                    }
                    stmt => stmt,
                }
            }
            StmtKind::StaticFor { variable, start, end, body } => {
                let start = start.as_ref().map_or(Some(0), |start| self.known_integer(start));
                let range = start.zip(self.known_integer(end)).map(|(start, end)| start..end);
                self.static_for(*variable, range, body, label, span)
            }
            StmtKind::While { condition, body } => self.loop_stmt(
                syntax,
                Loop { before: Some(condition), body, step: None, after: None },
                label,
            ),
            StmtKind::DoWhile { body, condition } => self.loop_stmt(
                syntax,
                Loop { before: None, body, step: None, after: Some(condition) },
                label,
            ),
            StmtKind::Switch { value, cases } => self.switch(value, cases, label),
            StmtKind::TargetSwitch(cases) => self.target_switch(cases, span),
            StmtKind::StageSwitch(cases) => self.stage_switch(cases),
            StmtKind::Labelled { label, body } => self.labelled(label.name, body),
            StmtKind::Break(label) => self.jump("break", *label, span, |target| Some(target.exit)),
            StmtKind::Continue(label) => self.jump("continue", *label, span, |target| target.next),
            StmtKind::Return(value) => self.return_stmt(value.as_ref(), span),
            StmtKind::Discard => {
                let kind = ExprKind::Unsupported("`discard` is for a graphics stage".into());
                Stmt::Expr(Expr::new(kind, Ty::VOID, span))
            }
            StmtKind::Defer(body) => self.defer(body, span),
            StmtKind::Throw(error) => {
                let error = self.expr(error);
                self.check_handled(error.ty, span);
                Stmt::Throw(error)
            }
            StmtKind::DoCatch { body, handlers } => self.catch(body, handlers),
        })
    }

    fn local_declaration(&mut self, decl: &'a ast::Decl) -> Option<Stmt> {
        let ast::DeclKind::Var(var) = &decl.kind else {
            // The first such declaration in a block makes the scope that holds them all.
            if Some(self.cx.scope) == self.function().outer_scope {
                let name = Ident { name: Name::new(""), span: decl.span };
                self.cx.scope =
                    self.decls.add_hidden(self.cx.scope, self.cx.module, name, DeclKind::Block);
            }
            self.decls.collect(self.cx.scope, self.cx.module, decl);
            return None;
        };
        let written = var.ty.as_ref().map(|ty| self.qualified_type(ty, &decl.modifiers));
        let value = var.init.as_ref().map(|init| self.initial_value(written, init));
        let is_open = |ty: &Ty| matches!(self.types[*ty], Term::Array(_, Ty::UNSIZED));
        let ty = match written.filter(|ty| !is_open(ty)).or(value.as_ref().map(|value| value.ty)) {
            Some(Ty::VOID) => self.fail_type(decl.name.span, "a variable cannot be `void`"),
            Some(ty) => ty,
            None => self.fail_type(
                decl.name.span,
                format!("`{}` needs a whole type or a value", decl.name.name),
            ),
        };
        let has = |keyword| decl.modifiers.has(keyword);
        let storage = match () {
            _ if has(Keyword::GroupShared) => Storage::GroupShared,
            _ if has(Keyword::Const) || has(Keyword::Constexpr) => Storage::Immutable,
            _ if has(Keyword::Static) => Storage::Static,
            _ => Storage::Mutable,
        };
        let local = self.declare(decl.name, ty, storage);
        self.function().body.locals[local].is_precise = has(Keyword::Precise);
        if let (Storage::Immutable, Some(value)) = (storage, &value) {
            self.function().remember_initialiser(local, value);
        }
        Some(Stmt::Declare(local, value))
    }

    /// Evaluates an expression into a variable with no name, and gives a way to read it.
    fn temporary(&mut self, value: Expr, out: &mut Vec<Stmt>) -> Expr {
        let span = value.span;
        let local = self.function().add_local(
            Ident { name: Name::new(""), span },
            value.ty,
            Storage::Immutable,
        );
        out.push(Stmt::Declare(local, Some(value)));
        self.function().read(local, span)
    }

    fn unpack(
        &mut self,
        names: &[Ident],
        storage: Storage,
        value: &'a ast::Expr,
        out: &mut Vec<Stmt>,
    ) {
        let tuple = self.expr(value);
        let items = self.tuple_pack(tuple.ty).and_then(|pack| self.types.pack_items(pack));
        let items = items.filter(|items| items.len() == names.len()).unwrap_or_else(|| {
            if !self.types.has_error(tuple.ty) {
                self.error(value.span, format!("expected a tuple of {} elements", names.len()));
            }
            names.iter().map(|_| Ty::ERROR).collect()
        });
        let tuple = self.temporary(tuple, out);
        for ((index, &name), ty) in (0..).zip(names).zip(items) {
            out.push(Stmt::Declare(
                self.declare(name, ty, storage),
                Some(tuple.clone().field(index, ty)),
            ));
        }
    }

    fn if_stmt(
        &mut self,
        condition: &'a Condition,
        then: &'a ast::Stmt,
        otherwise: Option<&'a ast::Stmt>,
    ) -> Stmt {
        let otherwise = |this: &mut Self| otherwise.map_or(Vec::new(), |body| this.nested(body));
        let (name, value) = match condition {
            Condition::Let { name, value } => (*name, value),
            Condition::Expr(test) => {
                let test = self.expr_as(test, Ty::BOOL);
                // In an instance of a template, the branch that is not taken need not make sense.
                let known = self
                    .cx
                    .bound
                    .and_then(|_| self.term(&test))
                    .and_then(|term| self.types.as_int(term));
                return match known {
                    Some(0) => Stmt::Block(otherwise(self)),
                    Some(_) => Stmt::Block(self.nested(then)),
                    None => Stmt::If(test, self.nested(then), otherwise(self)),
                };
            }
        };
        let mut stmts = Vec::new();
        let optional = self.optional(value);
        let ty = self.as_library_type(optional.ty, "Optional").map_or(Ty::ERROR, |args| args[0]);
        let optional = self.temporary(optional, &mut stmts);
        let then = self.scoped(|this| {
            let local = this.declare(name, ty, Storage::Immutable);
            vec![
                Stmt::Declare(local, Some(optional.clone().field(0, ty))),
                Stmt::Block(this.nested(then)),
            ]
        });
        stmts.push(Stmt::If(optional.field(1, Ty::BOOL), then, otherwise(self)));
        Stmt::Block(stmts)
    }

    fn optional(&mut self, syntax: &'a ast::Expr) -> Expr {
        let value = self.expr(syntax);
        let args = self
            .as_library_type(value.ty, "Optional")
            .or(self.as_library_type(value.ty, "Conditional"));
        match args.map(|args| args[0]) {
            Some(inner) => {
                let ty = self.library_type("Optional", &[inner]);
                self.coerce(value, ty)
            }
            None if self.types.has_error(value.ty) => value,
            None => self.fail(syntax.span, "`if (let …)` needs an `Optional`"),
        }
    }

    pub(super) fn with_target<T>(
        &mut self,
        target: Target,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.function().targets.push(target);
        let result = check(self);
        self.function().targets.pop();
        result
    }

    fn labelled(&mut self, name: Name, body: &'a ast::Stmt) -> Stmt {
        use StmtKind::*;
        let mut stmts = Vec::new();
        if matches!(body.kind, For { .. } | While { .. } | DoWhile { .. } | Switch { .. }) {
            self.stmt(body, Some(name), &mut stmts);
            return Stmt::Block(stmts);
        }
        let exit = self.function().label();
        let target = Target { name: Some(name), exit, next: None, is_breakable: false };
        Stmt::Labelled(exit, self.with_target(target, |this| this.nested(body)))
    }

    fn jump(
        &mut self,
        word: &str,
        label: Option<Ident>,
        span: Span,
        pick: fn(&Target) -> Option<Label>,
    ) -> Stmt {
        let is_meant = |target: &&Target| {
            label.map_or(target.is_breakable, |label| target.name == Some(label.name))
        };
        let found = self.function().targets.iter().rev().filter(is_meant).find_map(pick);
        found.map(Stmt::Break).unwrap_or_else(|| {
            Stmt::Expr(match label {
                Some(label) => self.fail(
                    label.span,
                    format!("no statement to `{word}` is labelled `{}`", label.name),
                ),
                None => self.fail(span, format!("there is nothing here for `{word}` to leave")),
            })
        })
    }

    fn return_stmt(&mut self, value: Option<&'a ast::Expr>, span: Span) -> Stmt {
        let Some(value) = value else {
            let function = self.function();
            return match (function.role, *function.result.get_or_insert(Ty::VOID)) {
                (Role::Constructor(this), _) => Stmt::Return(Some(function.read(this, span))),
                (_, Ty::VOID | Ty::ERROR) => Stmt::Return(None),
                (_, ty) => {
                    let message = format!("this must return `{}`", self.show(ty));
                    Stmt::Return(Some(self.fail(span, message)))
                }
            };
        };
        let value = self.expr(value);
        let result = *self.function().result.get_or_insert(value.ty);
        Stmt::Return(Some(self.coerce(value, result)))
    }

    /// Deferred code runs while its block is being left, so it cannot leave that block itself.
    fn defer(&mut self, body: &'a ast::Stmt, span: Span) -> Stmt {
        let function = self.function();
        let outer = (std::mem::take(&mut function.targets), std::mem::take(&mut function.catches));
        let stmts = self.nested(body);
        let function = self.function();
        (function.targets, function.catches) = outer;
        if any_stmt(&stmts, &|stmt| matches!(stmt, Stmt::Return(_))) {
            self.error(span, "deferred code cannot `return`");
        }
        Stmt::Defer(stmts)
    }

    fn catch(&mut self, body: &'a ast::Stmt, handlers: &'a [ast::Handler]) -> Stmt {
        let caught: Vec<Option<Ty>> = handlers
            .iter()
            .map(|handler| handler.error.as_ref().map(|error| self.ty(&error.ty)))
            .collect();
        let outer = self.function().catches.len();
        self.function().catches.extend(&caught);
        let body = self.nested(body);
        self.function().catches.truncate(outer);
        let handler = |(syntax, ty): (&'a ast::Handler, Option<Ty>)| {
            self.scoped(|this| {
                let error = syntax
                    .error
                    .as_ref()
                    .zip(ty)
                    .map(|(error, ty)| this.declare(error.name, ty, Storage::Mutable));
                Handler { error, body: this.nested(&syntax.body) }
            })
        };
        Stmt::Catch(body, handlers.iter().zip(caught).map(handler).collect())
    }
}

/// Whether control can come out of the end of some statements.
pub fn can_finish(stmts: &[Stmt]) -> bool {
    let is_left = |stmt: &Stmt, label: Label| {
        any_stmt(
            std::slice::from_ref(stmt),
            &|stmt| matches!(stmt, Stmt::Break(to) if *to == label),
        )
    };
    stmts.iter().all(|stmt| match stmt {
        Stmt::Return(_) | Stmt::Throw(_) | Stmt::Break(_) => false,
        Stmt::Expr(value) => !matches!(*value.kind, ExprKind::Unsupported(_) | ExprKind::Error),
        Stmt::Block(_) | Stmt::If(..) | Stmt::Catch(..) => stmt.blocks().any(can_finish),
        Stmt::Labelled(label, body) => can_finish(body) || is_left(stmt, *label),
        // A loop on a constant is taken to be endless.
        Stmt::Loop { exit: label, body, .. } => {
            let is_endless = |stmt: &&Stmt| matches!(stmt, Stmt::If(test, ..) if matches!(*test.kind, ExprKind::Constant(_)));
            body.iter().filter(|stmt| !is_endless(stmt)).any(|stmt| is_left(stmt, *label))
        }
        Stmt::Switch(label, _, cases) => is_left(stmt, *label) || cases.last().is_none_or(|last| can_finish(&last.body)),
        Stmt::Declare(..) | Stmt::Defer(_) => true,
    })
}

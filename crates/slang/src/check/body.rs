//! Checks the bodies of declarations.

use std::sync::Arc;

use raddle_ir::{Diagnostic, Span};

use super::locals::{Function, Role};
use super::signature::Param;
use super::{Checker, Signature};
use crate::decls::{DeclId, DeclKind};
use crate::syntax::ast::{self, Ident, Keyword, Name};
use crate::tree::{Body, Expr, ExprKind, LocalId, Stmt, Storage};
use crate::types::{DeclRef, Term, Ty, Tys};

impl<'a> Checker<'a> {
    pub(super) fn is_in_witness(&self) -> bool {
        self.cx.functions.last().is_some_and(|function| function.role == Role::Witness)
    }

    pub(super) fn is_in_constructor_of(&self, ty: Ty) -> bool {
        self.cx
            .functions
            .last()
            .is_some_and(|f| matches!(f.role, Role::Constructor(_)) && f.result == Some(ty))
    }

    /// Whether a declaration's body is checked for each instance, with concrete types.
    pub fn is_template(&mut self, id: DeclId) -> bool {
        let decl = self.decls[id];
        let is_template = |id| self.decls[id].generics.is_some_and(|generics| generics.is_template);
        !matches!(decl.kind, DeclKind::LambdaCall)
            && (decl.is_library() || self.decls.ancestors(id).any(is_template))
    }

    /// The code that runs for a function, accessor or initialiser; `None` if there is none.
    pub fn body(&mut self, callee: DeclRef) -> Option<Arc<Body>> {
        let is_requirement = self.decls.is_requirement(callee.decl);
        if is_requirement { self.witness(callee) } else { self.written_body(callee) }
    }

    /// As [`Checker::body`], but for a requirement its default.
    pub(super) fn written_body(&mut self, callee: DeclRef) -> Option<Arc<Body>> {
        let definition = self.definition(callee.decl)?;
        let is_out_of_line = self.decls.out_of_line.contains(&definition);
        let decl = if is_out_of_line { callee.decl } else { definition };
        let own = self.own_ref(decl);
        let bound = (self.is_template(decl) && callee.args != own.args).then_some(callee.args);
        let key = DeclRef { decl, args: bound.unwrap_or(own.args) };
        // A variable whose type is inferred has its initialiser checked along with that.
        self.signature(decl);
        let check = |this: &mut Self| {
            Arc::new(this.inside(decl, |this| {
                this.cx.bound = bound;
                this.check_body(key, definition)
            }))
        };
        self.memoised(|memos| &mut memos.bodies, key, check)
    }

    /// The declaration that has the code for a prototype, or the declaration itself.
    pub(super) fn definition(&mut self, id: DeclId) -> Option<DeclId> {
        let decl = self.decls[id];
        if self.decls.is_defined(id) && !(decl.has(Keyword::Extern) && decl.is_overloadable()) {
            return Some(id);
        }
        let DeclKind::Function(_) = decl.kind else { return None };
        let mut others = self.decls.named(decl.parent, decl.name).to_vec();
        others.sort_by_key(|&other| !self.decls[other].has(Keyword::Export));
        let out_of_line = self.decls.out_of_line.clone();
        others.extend(out_of_line.into_iter().filter(|&other| self.decls[other].name == decl.name));
        others.into_iter().find(|&other| self.decls.is_defined(other) && self.defines(other, id))
    }

    fn defines(&mut self, definition: DeclId, prototype: DeclId) -> bool {
        let DeclKind::Function(function) = self.decls[definition].kind else { return false };
        let (parent, identity) = (self.decls[prototype].parent, self.identity(prototype));
        let wanted: Tys = self.signature(prototype).params.iter().map(|param| param.ty).collect();
        let Some(owner) = &function.owner else {
            let params = &self.signature(definition).params;
            return params.iter().map(|param| self.subst(param.ty, identity)).eq(wanted);
        };
        let owner = self.inside(definition, |this| match this.meaning(owner) {
            super::meaning::Meaning::Namespace(namespace) => Some(namespace),
            super::meaning::Meaning::Type(ty) => this.types.as_named(ty).map(|named| named.decl),
            _ => None,
        });
        owner == Some(parent)
            && self.inside(prototype, |this| {
                function
                    .params
                    .iter()
                    .map(|param| this.qualified_type(&param.ty, &param.modifiers))
                    .eq(wanted)
            })
    }

    /// A signature with the arguments of one instance.
    pub fn instance_signature(&mut self, callee: DeclRef) -> Signature {
        let mut signature = (*self.signature(callee.decl)).clone();
        for param in signature.receiver.iter_mut().chain(&mut signature.params) {
            param.ty = self.subst(param.ty, callee.args);
        }
        signature.result = self.subst(signature.result, callee.args);
        signature.throws = signature.throws.map(|error| self.subst(error, callee.args));
        signature
    }

    fn check_body(&mut self, key: DeclRef, definition: DeclId) -> Body {
        let mut signature = self.instance_signature(key);
        let syntax = match self.decls[definition].kind {
            DeclKind::Function(function) | DeclKind::Constructor(function) => {
                signature
                    .params
                    .iter_mut()
                    .zip(&function.params)
                    .for_each(|(param, syntax)| param.name = syntax.name);
                function.body.as_ref()
            }
            DeclKind::Accessor(_, syntax) => syntax.and_then(|syntax| syntax.body.as_ref()),
            DeclKind::Var(ast::Var { init: Some(value), .. })
            | DeclKind::Default(ast::Param { default: Some(value), .. }) => {
                return self.in_function(&signature, |this| {
                    vec![Stmt::Return(Some(this.expr_as(value, signature.result)))]
                });
            }
            _ => None,
        };
        let Some(syntax) = syntax else { return Body::default() };
        self.cx.diagnostics.extend_from_slice(syntax.late_errors());
        let is_constructor = matches!(self.decls[definition].kind, DeclKind::Constructor(_));
        self.in_function(&signature, |this| match is_constructor {
            true => this.constructor_body(syntax, signature.result),
            false => this.function_body(syntax, key.decl),
        })
    }

    /// Checks statements with a signature's parameters in scope.
    pub(super) fn in_function(
        &mut self,
        signature: &Signature,
        check: impl FnOnce(&mut Self) -> Vec<Stmt>,
    ) -> Body {
        let catches = signature.throws.map(Some).into_iter().collect();
        self.cx.functions.push(Function::returning(signature.result, catches));
        for param in signature.inputs() {
            self.declare_param(param);
        }
        let stmts = check(self);
        Body { stmts, ..self.cx.functions.pop().unwrap_or_default().body }
    }

    pub(super) fn declare_param(&mut self, param: &Param) -> LocalId {
        self.declare(
            param.name,
            param.ty,
            if param.is_const { Storage::Immutable } else { Storage::Mutable },
        )
    }

    fn constructor_body(&mut self, syntax: &'a ast::Body, ty: Ty) -> Vec<Stmt> {
        let span = syntax.span;
        let this = self.declare(Ident { name: Name::new("this"), span }, ty, Storage::Mutable);
        self.function().role = Role::Constructor(this);
        let first =
            if self.is_struct(ty) { ExprKind::Construct(Vec::new()) } else { ExprKind::Zero };
        let mut stmts = vec![Stmt::Declare(this, Some(Expr::new(first, ty, span)))];
        stmts.extend(self.block(&syntax.block().stmts));
        stmts.push(Stmt::Return(Some(self.function().read(this, span))));
        stmts
    }

    fn function_body(&mut self, syntax: &'a ast::Body, id: DeclId) -> Vec<Stmt> {
        let mut stmts = self.block(&syntax.block().stmts);
        let function = self.function();
        if let Some(variable) = function.result_variable {
            stmts.insert(0, Stmt::Declare(variable, None));
            stmts.push(Stmt::Return(Some(function.read(variable, syntax.span))));
        }
        let gives_value = function.result.is_some_and(|ty| ty != Ty::VOID && ty != Ty::ERROR);
        let is_intact = self.modules.garbled.is_empty();
        if gives_value
            && is_intact
            && !self.decls[id].is_library()
            && super::stmt::can_finish(&stmts)
        {
            let end = Span { start: syntax.span.end.saturating_sub(1), ..syntax.span };
            let message =
                format!("`{}` can reach its end without returning a value", self.decls[id].name);
            self.diagnostics.push(Diagnostic::warning(end, message));
        }
        stmts
    }

    /// The variable that `__return_val` names.
    pub(super) fn result_variable(&mut self, name: Name, span: Span) -> Option<Expr> {
        let function = self.cx.functions.last_mut().filter(|_| name == "__return_val")?;
        let ty = function.result?;
        let variable = function
            .result_variable
            .unwrap_or_else(|| function.add_local(Ident { name, span }, ty, Storage::Mutable));
        function.result_variable = Some(variable);
        Some(function.read(variable, span))
    }

    /// Checks the initialiser of a global whose type, or whose length, it decides.
    pub(super) fn inferred_initialiser(
        &mut self,
        id: DeclId,
        written: Option<Ty>,
        init: &'a ast::Expr,
    ) -> Ty {
        let body = self.in_function(&Signature::returning(Ty::VOID), |this| {
            vec![Stmt::Return(Some(this.initial_value(written, init)))]
        });
        let (ty, own) = (body.as_expr().map_or(Ty::ERROR, |value| value.ty), self.own_ref(id));
        self.memos.bodies.insert(own, Some(Arc::new(body)));
        ty
    }

    /// An initialiser, as the type that is written for its variable or else as its own.
    pub(super) fn initial_value(&mut self, written: Option<Ty>, init: &'a ast::Expr) -> Expr {
        let value = self.expr(init);
        match (written.map(|ty| self.types[ty]), self.types[value.ty]) {
            (Some(Term::Array(element, Ty::UNSIZED)), Term::Array(_, count)) => {
                let ty = self.types.intern(Term::Array(element, count));
                self.coerce(value, ty)
            }
            (None, Term::Braces) => {
                self.fail(init.span, "a list in braces needs a type to be written")
            }
            _ => {
                let ty = written.unwrap_or(value.ty);
                self.coerce(value, ty)
            }
        }
    }

    /// Reports an error that nothing catches and the function does not declare.
    pub(super) fn check_handled(&mut self, error: Ty, span: Span) {
        let catches = self.cx.functions.last().map_or(&[][..], |function| &function.catches);
        if !self.types.has_error(error)
            && !catches.iter().any(|caught| caught.is_none_or(|ty| ty == error))
        {
            let error = self.show(error);
            let report = Diagnostic::error(span, format!("nothing catches this `{error}`"));
            self.report(
                report
                    .with_help(format!("catch it, or declare that the function `throws {error}`")),
            );
        }
    }
}

//! Lambdas: each is a struct of what it captures, with an `operator()` and so an `IFunc`.

use std::sync::Arc;

use raddle_ir::Span;

use super::fields::Fields;
use super::locals::Function;
use super::lookup::Found;
use super::meaning::Overloads;
use super::signature::Param;
use super::{Checker, Mode, Signature};
use crate::decls::DeclKind;
use crate::syntax::ast::{self, Ident, Name};
use crate::tree::{Body, Expr, ExprKind, LocalId, Stmt, Storage};
use crate::types::{DeclRef, Term, Ty, Tys};

impl<'a> Checker<'a> {
    /// `IFunc<Result, Params...>`, which is also what `functype` means.
    pub(super) fn function_interface(&mut self, result: Ty, params: &[Ty]) -> Ty {
        let params = self.types.pack(params);
        self.library_type("IFunc", &[result, params])
    }

    /// Whether a lambda can be an `IFunc` that has another result type.
    pub(super) fn is_callable_as(&mut self, lambda: Ty, interface: Ty) -> bool {
        let Some(&[result, params]) = self.as_library_type(interface, "IFunc") else {
            return false;
        };
        self.interfaces(lambda).into_iter().any(|own| match self.as_library_type(own, "IFunc") {
            Some(&[own_result, own_params]) => {
                own_params == params && self.type_conversion(own_result, result).is_some()
            }
            _ => false,
        })
    }

    pub(super) fn lambda(
        &mut self,
        params: &'a [ast::Param],
        body: &'a ast::Block,
        span: Span,
    ) -> Expr {
        let params = params
            .iter()
            .map(|param| Param::new(param.name, self.ty(&param.ty), Mode::of(&param.modifiers)));
        let params = params.collect();
        self.closure(params, span, |this, _| this.block(&body.stmts))
    }

    /// A function's name as a value: a lambda that calls it.
    pub(super) fn function_value(&mut self, overloads: Overloads, span: Span) -> Expr {
        let name = overloads.name.name;
        let complete = |&found: &Found| {
            let signature = self.signature(found.decl);
            self.infer_call(found, &overloads.explicit, &signature, &[])
                .ok()
                .filter(|_| signature.receiver.is_none())
        };
        let [callee] = overloads.candidates.iter().filter_map(complete).collect::<Vec<_>>()[..]
        else {
            return self
                .fail(span, format!("`{name}` is not one plain function, so it must be called"));
        };
        let overloads = Overloads { receiver: None, ..overloads };
        let params = self.instance_signature(callee).params;
        self.closure(params, span, |this, args| {
            let args = this.spread(args);
            let call = this.call_overloads(overloads, args, span);
            this.function().result = Some(call.ty);
            vec![Stmt::Return(Some(call))]
        })
    }

    /// Makes a lambda whose statements `check` gives, from expressions for the parameters.
    fn closure(
        &mut self,
        params: Vec<Param>,
        span: Span,
        check: impl FnOnce(&mut Self, Vec<Expr>) -> Vec<Stmt>,
    ) -> Expr {
        let named = |name| Ident { name: Name::new(name), span };
        let (scope, module) = (self.cx.scope, self.cx.module);
        let lambda = self.decls.add_hidden(scope, module, named("lambda"), DeclKind::Lambda);
        let call = self.decls.add(lambda, module, named("operator()"), DeclKind::LambdaCall);
        let args = self.args_in_scope(scope);
        let ty = self.types.intern(Term::Named(DeclRef { decl: lambda, args }));

        self.cx.functions.push(Function::default());
        let closure = self.function().add_local(named(""), ty, Storage::Immutable);
        let locals: Vec<LocalId> = params.iter().map(|param| self.declare_param(param)).collect();
        let reads = locals.into_iter().map(|local| self.function().read(local, span)).collect();
        let stmts = check(self, reads);
        let function = self.cx.functions.pop().unwrap_or_default();

        let captured: Vec<Expr> =
            function.captures.iter().map(|&(outer, _)| self.function().read(outer, span)).collect();
        let copies =
            (0..).zip(&function.captures).zip(&captured).map(|((index, &(_, copy)), value)| {
                Stmt::Declare(copy, Some(function.read(closure, span).field(index, value.ty)))
            });
        let stmts = copies.chain(stmts).collect();
        let result = function.result.unwrap_or(Ty::VOID);
        let interface =
            self.function_interface(result, &params.iter().map(|param| param.ty).collect::<Tys>());
        let receiver = Some(Param::new(named(""), ty, Mode::In));
        let (own, bases) = (self.own_ref(call), self.types.list(&[interface]));
        self.memos.bases.insert(lambda, Some(bases));
        self.memos
            .fields
            .insert(lambda, Some(Arc::new(Fields::unnamed(captured.iter().map(|value| value.ty)))));
        self.memos.signatures.insert(
            call,
            Some(Arc::new(Signature { receiver, params, ..Signature::returning(result) })),
        );
        self.memos.bodies.insert(own, Some(Arc::new(Body { stmts, ..function.body })));
        Expr::new(ExprKind::Construct(captured), ty, span)
    }
}

//! How a type meets a requirement of an interface.
//!
//! The witness is the use that a programmer would write, such as `this.f(a, b)` or `this.x = v`,
//! checked for the concrete type. So a field can meet a property, a static method an ordinary one,
//! and a method with default arguments one without.

use std::sync::Arc;

use raddle_ir::{Diagnostic, Span};

use super::locals::Role;
use super::meaning::{Meaning, Overloads};
use super::{Checker, Signature};
use crate::decls::DeclKind;
use crate::syntax::ast::{AccessorKind, Ident};
use crate::tree::{Body, Expr, ExprKind, Stmt};
use crate::types::{DeclRef, Ty};

impl Checker<'_> {
    pub(super) fn witness(&mut self, requirement: DeclRef) -> Option<Arc<Body>> {
        let find = |this: &mut Self| match this.find_witness(requirement) {
            Ok(Some(body)) => Some(Arc::new(body)),
            Ok(None) => this.written_body(requirement),
            Err(error) => {
                this.diagnostics.push(error);
                None
            }
        };
        self.memoised(|memos| &mut memos.witnesses, requirement, find).flatten()
    }

    /// Code that forwards to the type's own member, or `None` if the requirement's default is used.
    pub(super) fn find_witness(
        &mut self,
        requirement: DeclRef,
    ) -> Result<Option<Body>, Diagnostic> {
        let (owner, interface) =
            (self.conforming_type(requirement), self.declaring_interface(requirement));
        let decl = self.decls[requirement.decl];
        let origin = self.conformance(owner, interface).and_then(|facet| facet.origin);
        let signature = self.instance_signature(requirement);
        let mut uses_default = false;
        let body = self.inside(origin.unwrap_or(requirement.decl), |this| {
            this.attempt(|this| {
                this.in_function(&signature, |this| {
                    this.function().role = Role::Witness;
                    let value = this.forward(requirement, owner, &signature);
                    uses_default = this.leads_to(&value, requirement);
                    let value = if signature.result == Ty::VOID {
                        value
                    } else {
                        this.coerce(value, signature.result)
                    };
                    vec![Stmt::Return(Some(value))]
                })
            })
        });
        match body {
            Ok(body) if !uses_default => Ok(Some(body)),
            _ if self.decls.is_defined(requirement.decl) => Ok(None),
            result => {
                let name =
                    decl.name.replace("__init", "constructor").replace("__subscript", "subscript");
                let (owner, interface) = (self.show(owner), self.show(interface));
                let at = origin.map_or(decl.span, |origin| self.decls[origin].span);
                let mut error = Diagnostic::error(
                    at,
                    format!("`{owner}` lacks the `{name}` that `{interface}` requires"),
                );
                if !decl.is_library() {
                    error = error.with_label(decl.span, "required here");
                }
                let reasons =
                    result.err().unwrap_or_default().into_iter().map(|reason| reason.message);
                Err(reasons.fold(error, Diagnostic::with_note))
            }
        }
    }

    /// Whether an expression is a use of the requirement itself.
    fn leads_to(&self, value: &Expr, requirement: DeclRef) -> bool {
        let member = DeclRef { decl: self.decls.member_of(requirement.decl), ..requirement };
        match &*value.kind {
            ExprKind::Call(call) | ExprKind::Access(call) => call.callee == member,
            ExprKind::Global(global) => *global == member,
            ExprKind::Assign(inner, _) | ExprKind::Through(_, inner) => {
                self.leads_to(inner, requirement)
            }
            _ => false,
        }
    }

    fn forward(&mut self, requirement: DeclRef, owner: Ty, signature: &Signature) -> Expr {
        let span = Span::NONE;
        let function = self.function();
        let mut args: Vec<Expr> =
            function.body.locals.keys().map(|local| function.read(local, span)).collect();
        let object = signature.receiver.is_some().then(|| args.remove(0));
        let kind = self.decls[requirement.decl].kind;
        let new_value =
            matches!(kind, DeclKind::Accessor(AccessorKind::Set, _)).then(|| args.pop()).flatten();
        let args = self.spread(args);
        let member = self.decls.member_of(requirement.decl);
        let name = Ident { name: self.decls[member].name, span };
        let used = match (kind, object) {
            (DeclKind::Constructor(_), _) => self.construct(owner, args, span),
            (_, Some(object)) if name.name == "__subscript" => self.index(object, args, span),
            (_, object) => {
                let base = object.map_or(Meaning::Type(owner), Meaning::Value);
                match (self.member(base, name, span), kind) {
                    (Meaning::Functions(overloads), _) => {
                        let generics = self.generics(member);
                        let explicit = self.types[requirement.args][generics.outer..]
                            [..generics.written]
                            .into();
                        self.call_overloads(Overloads { explicit, ..overloads }, args, span)
                    }
                    (callee, DeclKind::Function(_)) => self.call_meaning(callee, args, span),
                    (other, _) => self.meaning_as_value(other, span),
                }
            }
        };
        match new_value {
            Some(value) => self.assign(used, value, span),
            None => used,
        }
    }
}
